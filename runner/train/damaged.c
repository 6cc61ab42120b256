#include "runner/train/damaged.h"

#include <inttypes.h>

static bool is_known(const cairn_progress *progress, int64_t index) {
    for (int i = 0; i < progress->damaged.count; i++)
        if (progress->damaged.at[i] == index)
            return true;
    return false;
}

static bool enter(const cairn_experiment *experiment, const cairn_damage *damage, cairn_progress *progress,
                  const cairn_log *log, cairn_error *error) {
    progress->replaced_samples++;
    if (is_known(progress, damage->index))
        return true;
    int limit = experiment->loader.skip_damaged;
    if (progress->damaged.count >= limit)
        return cairn_fail(error,
                          "%s\n  that makes %d damaged samples, but dataloader.skip_damaged is %d\n"
                          "  train.log names the others; repair them, or raise the limit",
                          damage->reason, progress->damaged.count + 1, limit);
    CAIRN_PUSH(experiment->arena, &progress->damaged, damage->index);
    cairn_log_say(log, "step %" PRId64 "  warning: another sample takes the place of a damaged one: %s",
                  progress->step + 1, damage->reason);
    return true;
}

static bool enter_all(const cairn_experiment *experiment, const cairn_bytes *of_ranks, cairn_progress *progress,
                      const cairn_log *log, cairn_error *error) {
    cairn_progress entered = *progress;
    for (int rank = 0; rank < experiment->group->size; rank++)
        for (size_t i = 0; i < of_ranks[rank].size / sizeof(cairn_damage); i++)
            if (!enter(experiment, (const cairn_damage *)of_ranks[rank].data + i, &entered, log, error))
                return false;
    *progress = entered;
    return true;
}

bool cairn_count_damaged(const cairn_learner *learner, const cairn_batch *batch, cairn_progress *progress,
                         const cairn_log *log, cairn_error *error) {
    const cairn_experiment *experiment = learner->experiment;
    if (!experiment->loader.skip_damaged)
        return true;
    cairn_group *group = experiment->group;
    size_t count = learner->portion.count ? (size_t)batch->damaged.count : 0; /* a stand-in counts for nothing */
    cairn_bytes mine = {(char *)batch->damaged.at, count * sizeof(cairn_damage)};
    cairn_arena arena = {0};
    cairn_bytes *all = CAIRN_NEW(&arena, cairn_bytes, group->size);
    bool ok = group->gather(group, mine, all, &arena, error) &&
              cairn_group_agree(group, !cairn_leads(group) || enter_all(experiment, all, progress, log, error), error);
    cairn_arena_free(&arena);
    return ok;
}
