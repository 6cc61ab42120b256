#include "runner/commands/command.h"
#include "runner/sweep/find.h"

#include <stdio.h>

static bool ls(cairn_call *call, cairn_error *error) {
    bool json = cairn_call_flag(call, "--json"), csv = cairn_call_flag(call, "--csv");
    if (json && csv)
        return cairn_refuse(error, "give --json or --csv, not both");
    cairn_table table = {.arena = call->arena};
    if (!cairn_find_runs(&table, call->words, error))
        return false;
    if (table.rows.count || json || csv)
        fputs(cairn_table_print(&table, json ? CAIRN_TABLE_JSON : csv ? CAIRN_TABLE_CSV : CAIRN_TABLE_TEXT), stdout);
    else
        fprintf(stderr, "there is no run under %s\n", call->words.count ? call->words.at[0] : "logs");
    return true;
}

static const cairn_flag flags[] = {
    {"--json", NULL, NULL, "print one JSON object"},
    {"--csv", NULL, NULL, "print CSV, as in a sweep's summary.csv"},
    {0},
};

const cairn_command cairn_command_ls = {
    .name = "ls",
    .usage = "[DIR...]",
    .summary = "Compare runs in a table",
    .details =
        "DIR is a logdir, a sweep, or a folder of them; the default is logs. The table has the keys that differ,\n"
        "each run's state and best metric, a * for the best run, and the mean over seeds.\n",
    .flags = flags,
    .run = ls,
};
