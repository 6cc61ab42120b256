#include "runner/sweep/slurm.h"

#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/sweep/process.h"

#include <string.h>

enum { NOT_FOUND = 127, MAX_LIST_BYTES = 1 << 20 };

static bool run_tool(cairn_arena *arena, cairn_names arguments, cairn_names *lines, int *status, cairn_error *error) {
    cairn_process process;
    if (!cairn_process_start(&process, &(cairn_command_line){.program = arguments.at[0], .arguments = arguments},
                             error))
        return false;
    *lines = (cairn_names){0};
    while (cairn_process_read(&process, arena, lines)) {
    }
    *status = cairn_process_wait(&process);
    return true;
}

static const char *path_in(const cairn_sweep *sweep, const char *name) {
    return cairn_arena_printf(sweep->arena, "%s%s/slurm%s", *sweep->folder == '-' ? "./" : "", sweep->folder, name);
}

/* The numbers of the arrays submitted so far, with commas between them. */
static const char *earlier_arrays(const cairn_sweep *sweep) {
    cairn_bytes text;
    if (!cairn_read_file(sweep->arena, path_in(sweep, "/arrays"), MAX_LIST_BYTES, &text, &(cairn_error){0}))
        return "";
    text.data[strspn(text.data, "0123456789,")] = '\0';
    return text.data;
}

/* squeue fails for an array that it has forgotten, so its status says nothing. */
bool cairn_slurm_drop_submitted(const cairn_sweep *sweep, cairn_queue *queue, int *dropped, cairn_error *error) {
    cairn_arena *arena = sweep->arena;
    const char *arrays = earlier_arrays(sweep);
    const char *words[] = {"squeue", "--noheader", "--array", "--format=%K",
                           cairn_arena_printf(arena, "--jobs=%s", arrays)};
    cairn_names lines = {0};
    if (*arrays && !run_tool(arena, (cairn_names){.at = words, .count = CAIRN_COUNT(words)}, &lines, &(int){0}, error))
        return false;
    bool *submitted = CAIRN_NEW(arena, bool, sweep->jobs.count);
    for (int i = 0; i < lines.count; i++) {
        int64_t number = cairn_logdir_number(lines.at[i], "", "");
        if (number >= 0 && number < sweep->jobs.count)
            submitted[number] = true;
    }
    int kept = 0;
    for (int i = 0; i < queue->jobs.count; i++)
        if (!submitted[queue->jobs.at[i].number])
            queue->jobs.at[kept++] = queue->jobs.at[i];
    *dropped = queue->jobs.count - kept;
    queue->jobs.count = kept;
    return true;
}

/* sbatch prints "NUMBER" or "NUMBER;CLUSTER". All else is for the user. */
static const char *array_number(cairn_arena *arena, cairn_names lines) {
    const char *number = NULL;
    for (int i = 0; i < lines.count; i++) {
        int length = (int)strspn(lines.at[i], "0123456789");
        if (length && (!lines.at[i][length] || lines.at[i][length] == ';'))
            number = cairn_arena_printf(arena, "%.*s", length, lines.at[i]);
        else
            fprintf(stderr, "%s\n", lines.at[i]);
    }
    return number;
}

static bool remember(const cairn_sweep *sweep, const char *number, cairn_error *error) {
    const char *all =
        cairn_arena_printf(sweep->arena, "%s\n", cairn_config_join(sweep->arena, earlier_arrays(sweep), ',', number));
    return cairn_write_file(path_in(sweep, "/arrays"), all, strlen(all), error);
}

const char *cairn_slurm_submit(const cairn_sweep *sweep, const char *script, cairn_error *error) {
    cairn_arena *arena = sweep->arena;
    const char *path = path_in(sweep, "/submit.sh"), *words[] = {"sbatch", "--parsable", path};
    cairn_names lines;
    int status;
    if (!cairn_make_folders(path_in(sweep, ""), error) || !cairn_write_file(path, script, strlen(script), error) ||
        !run_tool(arena, (cairn_names){.at = words, .count = CAIRN_COUNT(words)}, &lines, &status, error))
        return NULL;
    const char *number = array_number(arena, lines), *folder = cairn_shell_path(arena, sweep->folder);
    if (status == NOT_FOUND)
        cairn_error_set(error, CAIRN_FAILED,
                        "cannot run sbatch: is Slurm on PATH?\n"
                        "  the jobs are frozen; `run resume %s` submits them, or with --launcher local runs them here",
                        folder);
    else if (status)
        cairn_error_set(error, CAIRN_FAILED,
                        "sbatch did not accept %s\n"
                        "  the jobs are frozen; to submit them again: run resume %s hydra.launcher.KEY=VALUE",
                        path, folder);
    else if (!number)
        return "of unknown number"; /* some sites wrap sbatch */
    return !status && remember(sweep, number, error) ? number : NULL;
}
