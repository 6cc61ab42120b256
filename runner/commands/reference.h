#pragma once

#include "runner/commands/command.h"

/* Prints docs/options.md, from the tables of flags and options. */
void cairn_print_reference(const cairn_call *call);
