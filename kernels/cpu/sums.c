#include "kernels/cpu/sums.h"

#include <pthread.h>

typedef struct {
    void *data;
    int64_t count;
    cairn_sum_type type;
} pending_sum;

/* The thread lives from a first sum until they are awaited, so the back end has nothing to close. */
static struct {
    cairn_group *group; /* NULL with one rank */
    cairn_error error;  /* the thread's while it runs */
    pthread_t thread;
    bool running;

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t news;
    cairn_arena arena;
    CAIRN_LIST(pending_sum) queue;
    int taken;
    bool awaited;
} sums = {.lock = PTHREAD_MUTEX_INITIALIZER, .news = PTHREAD_COND_INITIALIZER};

static bool take(pending_sum *next) {
    pthread_mutex_lock(&sums.lock);
    while (sums.taken == sums.queue.count && !sums.awaited)
        pthread_cond_wait(&sums.news, &sums.lock);
    bool any = sums.taken < sums.queue.count;
    if (any)
        *next = sums.queue.at[sums.taken++];
    pthread_mutex_unlock(&sums.lock);
    return any;
}

static void *take_all(void *unused) {
    for (pending_sum next; take(&next);)
        if (sums.error.status == CAIRN_OK)
            sums.group->sum(sums.group, next.data, next.count, next.type, &sums.error);
    return unused;
}

bool cairn_cpu_join(cairn_backend *backend, cairn_group *group, cairn_error *error) {
    (void)error;
    cairn_cpu_await_sums(backend);
    sums.group = group->size > 1 ? group : NULL;
    sums.error = (cairn_error){0};
    return true;
}

void cairn_cpu_start_sum(cairn_backend *backend, void *data, int64_t count, cairn_sum_type type) {
    (void)backend;
    if (!sums.group)
        return;
    pthread_mutex_lock(&sums.lock);
    CAIRN_PUSH(&sums.arena, &sums.queue, (pending_sum){data, count, type});
    pthread_cond_signal(&sums.news);
    pthread_mutex_unlock(&sums.lock);
    sums.running = sums.running || !pthread_create(&sums.thread, NULL, take_all, NULL);
}

void cairn_cpu_await_sums(cairn_backend *backend) {
    (void)backend;
    if (!sums.queue.count)
        return;
    pthread_mutex_lock(&sums.lock);
    sums.awaited = true;
    pthread_cond_signal(&sums.news);
    pthread_mutex_unlock(&sums.lock);
    if (sums.running)
        pthread_join(sums.thread, NULL);
    else /* no thread was to be had */
        take_all(NULL);
    sums.running = sums.awaited = false;
    sums.taken = sums.queue.count = 0;
}

bool cairn_cpu_wait(cairn_backend *backend, cairn_error *error) {
    cairn_cpu_await_sums(backend);
    if (sums.error.status != CAIRN_OK && error->status == CAIRN_OK)
        *error = sums.error;
    return sums.error.status == CAIRN_OK;
}
