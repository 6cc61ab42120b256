#include "runner/report/report.h"
#include "runner/commands/command.h"
#include "runner/config/text.h"
#include "runner/sweep/find.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char usual_path[] = "report.html";

/* No file that a run reads or writes has such a name. */
static bool check_output(const char *given, cairn_error *error) {
    if (!given)
        return access(usual_path, F_OK) || cairn_is_report(usual_path) ||
               cairn_refuse(error, "%s is there, and is not a report of Cairn's\n  name the page with -o FILE.html",
                            usual_path);
    if (cairn_is_folder(given))
        return cairn_refuse(error, "%s is a folder\n  name the page with -o FILE.html", given);
    return cairn_has_suffix(given, ".html") || cairn_has_suffix(given, ".htm") ||
           cairn_refuse(error, "-o %s: the name of a page ends in .html", given);
}

static bool report(cairn_call *call, cairn_error *error) {
    cairn_arena *arena = call->arena;
    const char *given = cairn_call_flag(call, "--output"), *path = given ? given : usual_path;
    const char *title = call->words.count ? cairn_text_join(arena, call->words.at, call->words.count, ", ") : "logs";
    cairn_table table = {.arena = arena};
    if (!check_output(given, error) || !cairn_find_runs(&table, call->words, error))
        return false;
    if (!table.rows.count)
        return cairn_refuse(error, "there is no run under %s\n  name a logdir, a sweep, or a folder of them", title);
    const char *page = cairn_report_page(&table, title);
    if (!cairn_make_folders(dirname(cairn_arena_printf(arena, "%s", path)), error) ||
        !cairn_write_file(path, page, strlen(page), error))
        return false;
    puts(path);
    return true;
}

const cairn_command cairn_command_report = {
    .name = "report",
    .usage = "[DIR...] [-o FILE.html]",
    .summary = "Compare runs on one HTML page",
    .details =
        "DIR is a logdir, a sweep, or a folder of them; the default is logs. The page has their curves, the keys\n"
        "that differ, where the time went, and pictures. It needs no other file and no network. The runs may be\n"
        "live: repeat the command to bring the page up to date.\n",
    .flags = (const cairn_flag[]){{"--output", "-o", "FILE", "the page to write (default: report.html)"}, {0}},
    .run = report,
};
