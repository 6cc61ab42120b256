#include "runner/commands/config.h"

#include "runner/config/print.h"

#include <stdio.h>

cairn_config_source cairn_call_source(const cairn_call *call) {
    return (cairn_config_source){.path = cairn_call_flag(call, "--config-path"),
                                 .name = cairn_call_flag(call, "--config-name"),
                                 .dir = cairn_call_flag(call, "--config-dir")};
}

static bool resolve_if_asked(const cairn_call *call, cairn_composition *job, cairn_error *error) {
    return !cairn_call_flag(call, "--resolve") || cairn_composition_resolve(call->arena, job, error);
}

bool cairn_call_print_config(const cairn_call *call, cairn_composition *job, cairn_error *error) {
    const char *yaml = resolve_if_asked(call, job, error) ? cairn_config_yaml(call->arena, job->root, error) : NULL;
    if (yaml)
        fputs(yaml, stdout);
    return yaml != NULL;
}

static bool print_config(cairn_call *call, cairn_error *error) {
    cairn_config_source source = cairn_call_source(call);
    cairn_composition job;
    if (!cairn_compose(call->arena, &source, call->words, &job, error))
        return false;
    if (!cairn_call_flag(call, "--json"))
        return cairn_call_print_config(call, &job, error);
    if (!resolve_if_asked(call, &job, error))
        return false;
    puts(cairn_config_json(call->arena, job.root));
    return true;
}

static const cairn_flag flags[] = {
    CAIRN_CONFIG_FLAGS,
    {"--resolve", NULL, NULL, "give every ${...} its value"},
    {"--json", NULL, NULL, "print one line of JSON in place of YAML"},
    {0},
};

const cairn_command cairn_command_config = {
    .name = "config",
    .usage = "[OVERRIDE...]",
    .summary = "Compose a config and print it",
    .details = "It does not check options against their components, so it takes any Hydra config tree.\n",
    .flags = flags,
    .run = print_config,
};
