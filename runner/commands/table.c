#include "runner/commands/command.h"

const cairn_command *const cairn_commands[] = {
    &cairn_command_train,    &cairn_command_resume, &cairn_command_eval,       &cairn_command_predict,
    &cairn_command_export,   &cairn_command_data,   &cairn_command_config,     &cairn_command_list,
    &cairn_command_schedule, &cairn_command_plan,   &cairn_command_bench,      &cairn_command_ls,
    &cairn_command_report,   &cairn_command_verify, &cairn_command_diff,       &cairn_command_replay,
    &cairn_command_new,      &cairn_command_doctor, &cairn_command_completion, NULL,
};
