#include "runner/sweep/share.h"

#include "runner/experiment/options.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

int cairn_share_core_count(void) {
    return omp_get_num_procs();
}

int cairn_share_threads(int parallel) {
    const char *chosen = getenv("OMP_NUM_THREADS");
    int threads = chosen && *chosen ? omp_get_max_threads() : cairn_share_core_count() / parallel;
    return threads < 1 ? 1 : threads > CAIRN_MAX_THREADS ? CAIRN_MAX_THREADS : threads;
}

int cairn_share_of_rank(int threads, int ranks) {
    return threads && threads < ranks ? 1 : threads / ranks;
}

const cpu_set_t *cairn_share_cores(cairn_arena *arena, int slot, int parallel) {
    int places = omp_get_num_places(), place = slot * places / parallel;
    if (!places)
        return NULL;
    cpu_set_t *cores = CAIRN_NEW(arena, cpu_set_t, 1);
    do {
        int count = omp_get_place_num_procs(place), *ids = CAIRN_NEW(arena, int, count);
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], cores);
    } while (++place < (slot + 1) * places / parallel);
    return cores;
}

/* CUDA reads the user's list up to its first bad entry, so the GPUs that it counts are the first ones there. */
cairn_names cairn_share_gpus(cairn_arena *arena, int count) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char *rest = visible ? cairn_arena_printf(arena, "%s", visible) : NULL;
    cairn_names gpus = {0};
    for (int i = 0; i < count && (rest || !visible); i++)
        CAIRN_PUSH(arena, &gpus, visible ? strsep(&rest, ",") : cairn_arena_printf(arena, "%d", i));
    return gpus;
}
