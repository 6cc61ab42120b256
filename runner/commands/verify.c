#include "runner/commands/command.h"
#include "runner/logdir/checkpoint.h"
#include "runner/logdir/logdir.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    cairn_arena *arena;
    int files, failed;
} tally;

static void verify_file(tally *count, const char *path) {
    cairn_error reason = {0};
    cairn_checkpoint checkpoint;
    cairn_checkpoint_header header;
    bool ok = cairn_checkpoint_open(&checkpoint, path, &reason) &&
              (checkpoint.seal == CAIRN_SEAL_SOUND ||
               cairn_fail(&reason, "%s has no checksum: another program wrote it", path)) &&
              cairn_checkpoint_header_of(count->arena, &checkpoint, &header, &reason);
    cairn_hdf5_close(checkpoint.file);
    if (!ok && access(path, F_OK)) /* a live run has pruned it meanwhile */
        return;
    if (ok)
        printf("ok      %s, step %" PRId64 "\n", path, header.progress.step);
    else
        printf("FAILED  %s\n", reason.message);
    count->files++;
    count->failed += !ok;
}

static bool verify_run(tally *count, const char *logdir, cairn_error *error) {
    cairn_steps steps;
    if (!cairn_logdir_steps(count->arena, logdir, &steps, error))
        return false;
    for (int i = 0; i < steps.count; i++)
        verify_file(count, cairn_logdir_checkpoint(count->arena, logdir, steps.at[i]));
    const char *best = cairn_logdir_best(count->arena, logdir);
    if (cairn_is_file(best))
        verify_file(count, best);
    return true;
}

static bool verify_folder(tally *count, const char *folder, cairn_error *error) {
    cairn_names runs;
    if (!verify_run(count, folder, error) || !cairn_logdir_list(count->arena, folder, &runs, error))
        return false;
    runs = cairn_sorted_set(runs);
    for (int i = 0; i < runs.count; i++)
        if (!verify_folder(count, runs.at[i], error))
            return false;
    return true;
}

static bool verify_path(tally *count, const char *path, cairn_error *error) {
    int before = count->files;
    if (!cairn_is_folder(path))
        verify_file(count, path);
    else if (!verify_folder(count, path, error))
        return false;
    return count->files > before ||
           cairn_fail(error, "there is no checkpoint to verify in %s\n  name a logdir, a folder of them, or .h5 files",
                      path);
}

static bool check_path(const char *path, cairn_error *error) {
    if (access(path, F_OK))
        return cairn_refuse(error, "%s is no file or folder", path);
    return cairn_is_folder(path) || strcasestr(path, ".h5") || cairn_is_checkpoint(path) ||
           cairn_refuse(error, "%s is no checkpoint\n  only Cairn's own .h5 files have a checksum", path);
}

static bool start(cairn_call *call, cairn_error *error) {
    if (!call->words.count)
        return cairn_refuse(error, "there is nothing to verify\n  name a logdir, a folder of them, or .h5 files");
    for (int i = 0; i < call->words.count; i++)
        if (!check_path(call->words.at[i], error))
            return false;
    tally count = {.arena = call->arena};
    bool ok = true;
    for (int i = 0; i < call->words.count; i++)
        ok = verify_path(&count, call->words.at[i], error) && ok;
    return ok && (!count.failed || cairn_fail(error, "%d of %d files failed", count.failed, count.files));
}

const cairn_command cairn_command_verify = {
    .name = "verify",
    .usage = "RUN_OR_FILE...",
    .summary = "Check checkpoints against their checksums",
    .details = "It takes files, logdirs, sweeps and folders of them, prints a line for each checkpoint, and changes\n"
               "nothing. The exit status is 1 if any of them fails.\n",
    .run = start,
};
