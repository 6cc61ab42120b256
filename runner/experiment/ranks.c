#include "runner/experiment/ranks.h"

#include "core/random.h"
#include "kernels/cpu/parallel.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>

/* A launcher may have given each rank cores of its own. */
static bool divide_cores(cairn_group *group, int *threads, cairn_error *error) {
    struct utsname machine = {0};
    cpu_set_t cores = {0};
    uname(&machine);
    sched_getaffinity(0, sizeof cores, &cores);
    uint64_t mine = cairn_hash(&machine, sizeof machine) ^ cairn_hash(&cores, sizeof cores), first = mine;
    if (!group->broadcast(group, &first, sizeof first, error))
        return false;
    int64_t sharing = mine == first;
    if (!group->sum(group, &sharing, 1, CAIRN_SUM_I64, error))
        return false;
    if (!*threads && !getenv("OMP_NUM_THREADS"))
        *threads = MAX(CPU_COUNT(&cores) / (int)sharing, 1);
    return true;
}

bool cairn_ranks_start_threads(cairn_group *group, int wanted, int *threads, cairn_error *error) {
    if (group->size > 1 && !divide_cores(group, &wanted, error))
        return false;
    *threads = cairn_leads(group) ? cairn_cpu_start(wanted) : 0;
    if (!group->broadcast(group, threads, sizeof *threads, error))
        return false;
    cairn_cpu_start(*threads);
    return true;
}

bool cairn_ranks_compare_data(cairn_group *group, const cairn_source *source, cairn_error *error) {
    int64_t first = source->count;
    if (!group->broadcast(group, &first, sizeof first, error))
        return false;
    bool same =
        first == source->count || cairn_refuse(error,
                                               "its data has %" PRId64 " samples, but rank 0's has %" PRId64 "\n"
                                               "  give every machine the same files",
                                               source->count, first);
    return cairn_group_agree(group, same, error);
}

bool cairn_ranks_compare_sets(cairn_group *group, cairn_source_list sets, cairn_error *error) {
    int first = sets.count;
    if (!group->broadcast(group, &first, sizeof first, error))
        return false;
    bool same = first == sets.count || cairn_refuse(error,
                                                    "its data has %d validation sets, but rank 0's has %d\n"
                                                    "  give every machine the same files",
                                                    sets.count, first);
    bool ok = cairn_group_agree(group, same, error);
    for (int i = 0; ok && i < sets.count; i++)
        ok = cairn_ranks_compare_data(group, sets.at[i], error);
    return ok;
}

static bool share_optimizer(cairn_group *group, cairn_optimizer *optimizer, cairn_error *error) {
    if (!group->broadcast(group, &optimizer->updates, sizeof optimizer->updates, error))
        return false;
    for (int i = 0; optimizer->updates && i < optimizer->slot_count; i++)
        if (!group->broadcast(group, optimizer->slots[i], cairn_params_changing_bytes(optimizer->params), error))
            return false;
    return group->broadcast(group, &optimizer->loss_scale, sizeof optimizer->loss_scale, error);
}

static bool compare_micro_batches(cairn_group *group, int mine, cairn_error *error) {
    int first = mine;
    if (!group->broadcast(group, &first, sizeof first, error))
        return false;
    bool same = first == mine || cairn_refuse(error,
                                              "trainer.memory_limit gives it micro-batches of %d, but rank 0 of %d\n"
                                              "  set trainer.micro_batch_size to the smaller",
                                              mine, first);
    return cairn_group_agree(group, same, error);
}

bool cairn_ranks_share_learner(cairn_learner *learner, cairn_error *error) {
    cairn_group *group = learner->experiment->group;
    cairn_backend *backend = learner->backend;
    if (group->size == 1)
        return true;
    if (!group->broadcast(group, learner->params->values, cairn_params_bytes(learner->params), error))
        return false;
    if (!learner->optimizer)
        return true;
    int64_t on_hosts = backend->on_host;
    if (!compare_micro_batches(group, learner->portion.micro, error) ||
        !share_optimizer(group, learner->optimizer, error) || !group->sum(group, &on_hosts, 1, CAIRN_SUM_I64, error))
        return false;
    if (on_hosts % group->size)
        return cairn_refuse(error,
                            "%d of the %d ranks found no GPU, and the others did\n"
                            "  set trainer.device=cuda to learn why, or trainer.device=cpu",
                            (int)on_hosts, group->size);
    return backend->join(backend, group, error);
}
