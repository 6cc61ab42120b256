#include "runner/commands/advice.h"
#include "runner/commands/command.h"
#include "runner/logdir/difference.h"
#include "runner/logdir/logdir.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int64_t step; /* -1 for weights that have none */
    const char *path;
} saved_step;

typedef CAIRN_LIST(saved_step) saved_steps;

typedef struct {
    cairn_arena *arena;
    const char *const *paths; /* A and B */
    bool compared, differ;
} comparison;

static saved_step step_of(const char *path) {
    cairn_checkpoint checkpoint;
    saved_step saved = {-1, path};
    if (cairn_checkpoint_open_any(&checkpoint, path, &(cairn_error){0})) {
        cairn_hdf5_read_attribute(checkpoint.file, "step", &saved.step, &(cairn_error){0});
        cairn_hdf5_close(checkpoint.file);
    }
    return saved;
}

static int by_step(const void *first, const void *second) {
    const saved_step *a = first, *b = second;
    return (a->step > b->step) - (a->step < b->step);
}

/* A run's checkpoints, best.h5 among them, in rising order; or else the file itself. */
static bool list_saved(cairn_arena *arena, const char *path, saved_steps *saved, cairn_error *error) {
    if (cairn_is_file(path)) {
        CAIRN_PUSH(arena, saved, step_of(path));
        return true;
    }
    cairn_steps steps;
    if (!cairn_logdir_steps(arena, path, &steps, error))
        return false;
    for (int i = 0; i < steps.count; i++)
        CAIRN_PUSH(arena, saved, (saved_step){steps.at[i], cairn_logdir_checkpoint(arena, path, steps.at[i])});
    const char *best = cairn_logdir_best(arena, path);
    cairn_checkpoint_header header;
    if (!cairn_is_file(best))
        return true;
    if (!cairn_checkpoint_read_header(arena, best, &header, error))
        return false;
    if (!cairn_is_file(cairn_logdir_checkpoint(arena, path, header.progress.step))) {
        CAIRN_PUSH(arena, saved, (saved_step){header.progress.step, best});
        qsort(saved->at, (size_t)saved->count, sizeof *saved->at, by_step);
    }
    return true;
}

/* A file that the user names may have been edited. One in a logdir must be sound. */
static bool open_side(const comparison *both, int side, const char *path, cairn_checkpoint *file, cairn_error *error) {
    if (!(path == both->paths[side] ? cairn_checkpoint_open_any : cairn_checkpoint_open)(file, path, error))
        return false;
    if (file->seal == CAIRN_SEAL_BROKEN)
        fprintf(stderr, "%s\n", cairn_checkpoint_caveat(both->arena, file));
    return true;
}

static bool compare_files(comparison *both, const char *a, const char *b, cairn_difference *tensors,
                          cairn_error *error) {
    cairn_checkpoint files[2] = {0};
    bool ok = open_side(both, 0, a, &files[0], error) && open_side(both, 1, b, &files[1], error) &&
              cairn_tensors_difference(both->arena, files, tensors, error);
    cairn_hdf5_close(files[0].file);
    cairn_hdf5_close(files[1].file);
    both->compared = true;
    both->differ |= ok && tensors->text;
    return ok;
}

static void print_tensors(const char *label, const cairn_difference *tensors) {
    if (tensors->text)
        printf("%s: %s\n", label, tensors->text);
    else
        printf("%s: all %" PRId64 " tensors are equal\n", label, tensors->compared);
}

static bool compare_two_files(comparison *both, cairn_error *error) {
    cairn_difference tensors;
    if (!compare_files(both, both->paths[0], both->paths[1], &tensors, error))
        return false;
    int64_t a = step_of(both->paths[0]).step, b = step_of(both->paths[1]).step;
    const char *label = a == b ? cairn_arena_printf(both->arena, "step %" PRId64, a)
                               : cairn_arena_printf(both->arena, "steps %" PRId64 " and %" PRId64, a, b);
    print_tensors(a < 0 || b < 0 ? "weights" : label, &tensors);
    return true;
}

/* The steps that both have saved, up to the first that differs. */
static bool compare_saved(comparison *both, cairn_error *error) {
    saved_steps a = {0}, b = {0};
    if (!list_saved(both->arena, both->paths[0], &a, error) || !list_saved(both->arena, both->paths[1], &b, error))
        return false;
    cairn_difference tensors = {0};
    for (int i = 0, j = 0; i < a.count && !tensors.text; i++) {
        while (j < b.count && b.at[j].step < a.at[i].step)
            j++;
        if (j == b.count || b.at[j].step != a.at[i].step)
            continue;
        if (!compare_files(both, a.at[i].path, b.at[j].path, &tensors, error))
            return false;
        print_tensors(cairn_arena_printf(both->arena, "step %" PRId64, a.at[i].step), &tensors);
    }
    if (!tensors.compared)
        puts("tensors: no step has a checkpoint in both");
    return true;
}

static bool compare_metrics(comparison *both, cairn_error *error) {
    cairn_difference lines;
    if (!cairn_metrics_difference(both->arena, both->paths, &lines, error))
        return false;
    if (lines.text)
        printf("metrics: first differ at step %" PRId64 ", where %s\n", lines.step, lines.text);
    else if (lines.compared)
        printf("metrics: equal in the %" PRId64 " lines that both have, up to step %" PRId64 "\n", lines.compared,
               lines.step);
    else
        puts("metrics: no step has a line in both");
    both->compared |= lines.compared > 0;
    both->differ |= lines.text != NULL;
    return true;
}

static bool compare(comparison *both, cairn_error *error) {
    int files = cairn_is_file(both->paths[0]) + cairn_is_file(both->paths[1]);
    if (files == 2)
        return compare_two_files(both, error);
    return (files || compare_metrics(both, error)) && compare_saved(both, error);
}

static bool start(cairn_call *call, cairn_error *error) {
    if (call->words.count != 2)
        return cairn_refuse(error, "diff takes two logdirs or checkpoints, but was given %d", call->words.count);
    const char *const *paths = call->words.at;
    for (int side = 0; side < 2; side++)
        if (!cairn_is_file(paths[side]) && !cairn_is_logdir(paths[side]))
            return cairn_refuse_path(call->arena, paths[side],
                                     "is neither a logdir, which has a config.yaml, nor a file", error);
    comparison both = {.arena = call->arena, .paths = paths};
    if (!compare(&both, error)) {
        error->status = CAIRN_REFUSED; /* as with diff(1), 1 means only that they differ */
        return false;
    }
    if (!both.compared)
        return cairn_refuse(error, "%s and %s have no step in common", paths[0], paths[1]);
    return !both.differ || cairn_fail(error, "%s and %s differ", paths[0], paths[1]);
}

const cairn_command cairn_command_diff = {
    .name = "diff",
    .usage = "A B",
    .summary = "Name the first step and tensor in which two runs differ",
    .details = "A and B are logdirs or .h5 files. It compares, bit for bit, the lines of metrics.jsonl and the\n"
               "checkpoints of the steps that both have. The exit status is 0 if they agree and 1 if they differ.\n",
    .run = start,
};
