/* What the commands that compose a config share with `run config`. */
#pragma once

#include "runner/commands/command.h"
#include "runner/config/compose.h"

/* What the call's CAIRN_CONFIG_FLAGS say: cairn_compose(call->arena, &source, call->words, ...). */
cairn_config_source cairn_call_source(const cairn_call *call);

/* Prints it as YAML, resolved if the call has --resolve. */
bool cairn_call_print_config(const cairn_call *call, cairn_composition *job, cairn_error *error);
