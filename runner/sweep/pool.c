#include "runner/sweep/pool.h"

#include "core/clock.h"
#include "kernels/device.h"
#include "runner/config/text.h"
#include "runner/logdir/lock.h"
#include "runner/logdir/log.h"
#include "runner/logdir/logdir.h"
#include "runner/sweep/process.h"
#include "runner/sweep/share.h"
#include "runner/sweep/table.h"
#include "runner/train/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

enum { TICK_MS = 100, SUMMARY_SECONDS = 10 };

typedef struct {
    const cairn_queued_job *job;
    bool taken;   /* it runs, or has run */
    bool awaited; /* the user knows that another process holds it */
} pool_entry;

typedef struct {
    pool_entry *entry; /* NULL if the slot is free */
    cairn_arena arena;
    const char *logdir;
    const char *gpus; /* between commas, or NULL */
    cairn_process process;
    cairn_text complaint; /* its output from "error: " on */
    size_t logged;        /* the size of its train.log before it started */
} pool_slot;

typedef struct {
    const cairn_sweep *sweep;
    cairn_pool_options options;
    cairn_pool_result result;
    const char *program;
    cairn_names gpus;
    const pool_slot **holders; /* of each of them, or NULL */
    pool_entry *entries;
    int count, first_waiting;
    pool_slot *slots;
    int live;
    bool summary_is_stale;
    double summarised; /* when */
    cairn_error error; /* the pool's own */
} job_pool;

static bool is_stopping(const job_pool *pool) {
    return cairn_stop_signal() || pool->error.status != CAIRN_OK || (pool->options.fail_fast && pool->result.failed);
}

static size_t log_size(pool_slot *slot) {
    size_t size = 0;
    cairn_file_size(cairn_logdir_join(&slot->arena, slot->logdir, "train.log"), &size, &(cairn_error){0});
    return size;
}

/* Starting */

/* A job with more ranks than there are GPUs gets them all, and says itself that they are too few. */
static int gpus_for(const job_pool *pool, const cairn_queued_job *job) {
    return job->device == CAIRN_DEVICE_CPU ? 0 : MIN(job->ranks, pool->gpus.count);
}

static int count_free_gpus(const job_pool *pool) {
    int count = 0;
    for (int gpu = 0; gpu < pool->gpus.count; gpu++)
        count += !pool->holders[gpu];
    return count;
}

static void take_gpus(job_pool *pool, pool_slot *slot) {
    cairn_names taken = {0};
    for (int gpu = 0; taken.count < gpus_for(pool, slot->entry->job); gpu++)
        if (!pool->holders[gpu]) {
            pool->holders[gpu] = slot;
            CAIRN_PUSH(&slot->arena, &taken, pool->gpus.at[gpu]);
        }
    slot->gpus = taken.count ? cairn_text_join(&slot->arena, taken.at, taken.count, ",") : NULL;
}

/* It may be run by hand, or by a sweep that was killed a moment ago. */
static bool is_held(const job_pool *pool, pool_entry *entry) {
    cairn_arena arena = {0};
    const char *logdir = cairn_sweep_logdir(&arena, pool->sweep, entry->job->number);
    bool held = cairn_lock_test(logdir) == CAIRN_LOCK_HELD;
    if (held && !entry->awaited)
        fprintf(stderr, "job %d is in use by %s; waiting for it\n", entry->job->number,
                cairn_lock_holder(&arena, logdir));
    entry->awaited = entry->awaited || held;
    cairn_arena_free(&arena);
    return held;
}

static pool_entry *next_entry(job_pool *pool) {
    int free_gpus = count_free_gpus(pool);
    while (pool->first_waiting < pool->count && pool->entries[pool->first_waiting].taken)
        pool->first_waiting++;
    for (pool_entry *entry = pool->entries + pool->first_waiting; entry < pool->entries + pool->count; entry++)
        if (!entry->taken && gpus_for(pool, entry->job) <= free_gpus && !is_held(pool, entry))
            return entry;
    return NULL;
}

static cairn_command_line command_for(const job_pool *pool, pool_slot *slot) {
    cairn_arena *arena = &slot->arena;
    cairn_command_line command = {
        .program = cairn_program_to_repeat(pool->program),
        .variable = slot->gpus ? cairn_arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", slot->gpus) : NULL,
        .cores = cairn_share_cores(arena, (int)(slot - pool->slots), pool->options.parallel)};
    const char *words[] = {program_invocation_name, "resume", "--", slot->logdir};
    for (int i = 0; i < CAIRN_COUNT(words); i++)
        CAIRN_PUSH(arena, &command.arguments, words[i]);
    for (int i = 0; i < slot->entry->job->overrides.count; i++)
        CAIRN_PUSH(arena, &command.arguments, slot->entry->job->overrides.at[i]);
    return command;
}

static void release(job_pool *pool, pool_slot *slot) {
    for (int gpu = 0; gpu < pool->gpus.count; gpu++)
        if (pool->holders[gpu] == slot)
            pool->holders[gpu] = NULL;
    cairn_arena_free(&slot->arena);
    *slot = (pool_slot){0};
}

static void start(job_pool *pool, pool_slot *slot, pool_entry *entry) {
    int number = entry->job->number;
    slot->entry = entry;
    take_gpus(pool, slot);
    slot->logdir = cairn_sweep_logdir(&slot->arena, pool->sweep, number);
    slot->logged = log_size(slot);
    cairn_command_line command = command_for(pool, slot);
    if (!cairn_process_start(&slot->process, &command, &pool->error)) {
        release(pool, slot);
        return;
    }
    entry->taken = true;
    pool->live++;
    const char *label = cairn_sweep_label(&slot->arena, pool->sweep, number);
    fprintf(stderr, "job %d starts%s%s%s%s\n", number, slot->gpus ? " on GPU " : "", slot->gpus ? slot->gpus : "",
            *label ? ": " : "", label);
}

static void fill_slots(job_pool *pool) {
    for (pool_slot *slot = pool->slots; slot < pool->slots + pool->options.parallel && !is_stopping(pool); slot++) {
        if (slot->entry)
            continue;
        pool_entry *entry = next_entry(pool);
        if (!entry)
            return;
        start(pool, slot, entry);
    }
}

/* Ending */

/* A job that fails before it opens its log, or that crashes, has recorded nothing. */
static void record_failure(pool_slot *slot, const char *cause) {
    cairn_error reason = {0};
    cairn_log log = {0};
    bool has_logged = log_size(slot) > slot->logged;
    if (cairn_summary_mark_failed(slot->logdir, &reason) &&
        cairn_log_open(&log, cairn_logdir_join(&slot->arena, slot->logdir, "train.log"), &reason))
        cairn_log_keep(&log, "%sthe job failed with %s", has_logged ? "" : cairn_text_take(&slot->complaint), cause);
    else
        fprintf(stderr, "warning: %s\n", reason.message);
    cairn_log_close(&log);
}

static void fail(job_pool *pool, pool_slot *slot, int status) {
    cairn_error reason = {0};
    cairn_lock *lock = cairn_lock_folder(slot->logdir, &reason);
    if (reason.status == CAIRN_REFUSED) { /* another process got there first, so the job itself is not at fault */
        slot->entry->taken = false;
        pool->first_waiting = 0;
        return;
    }
    const char *cause = cairn_process_cause(&slot->arena, status);
    if (lock && cairn_summary_status(&slot->arena, slot->logdir).state != CAIRN_RUN_FINISHED)
        record_failure(slot, cause);
    cairn_lock_release(lock);
    pool->result.failed++;
    fprintf(stderr, "job %d FAILED with %s; see %s/train.log\n", slot->entry->job->number, cause, slot->logdir);
}

/* These come from outside: the job did no wrong, and a resume continues it. */
static bool is_interruption(int status) {
    int number = status < 0 ? -status : status - 128;
    return number == SIGINT || number == SIGTERM || number == SIGUSR1 || number == SIGHUP || number == SIGKILL;
}

static void finish(job_pool *pool, pool_slot *slot) {
    int status = cairn_process_wait(&slot->process), number = slot->entry->job->number;
    if (is_interruption(status)) {
        pool->result.cut_short++;
        if (status == -SIGKILL)
            fprintf(stderr, "job %d was KILLED, perhaps because the machine ran out of memory\n", number);
        else if (!is_stopping(pool))
            fprintf(stderr, "job %d was stopped by a signal\n", number);
    } else if (status)
        fail(pool, slot, status);
    release(pool, slot);
    pool->live--;
    pool->summary_is_stale = true;
}

/* Running */

static void relay(job_pool *pool, pool_slot *slot) {
    cairn_arena scratch = {0};
    cairn_names lines = {0};
    bool more = cairn_process_read(&slot->process, &scratch, &lines);
    for (int i = 0; i < lines.count; i++) {
        fprintf(stderr, "[%d] %s\n", slot->entry->job->number, lines.at[i]);
        if (slot->complaint.length || !strncmp(lines.at[i], "error: ", strlen("error: ")))
            cairn_text_add(&slot->arena, &slot->complaint, cairn_arena_printf(&scratch, "%s\n", lines.at[i]));
    }
    cairn_arena_free(&scratch);
    if (!more)
        finish(pool, slot);
}

/* The request to stop is always SIGTERM, since a job that has had the terminal's Ctrl-C would take ours for a second.
 * It is repeated on every tick, since one that comes between fork and exec is lost. */
static void tick(job_pool *pool) {
    struct pollfd outputs[CAIRN_MAX_PARALLEL];
    for (int i = 0; i < pool->options.parallel; i++) {
        const pool_slot *slot = &pool->slots[i];
        outputs[i] = (struct pollfd){.fd = slot->entry ? slot->process.output : -1, .events = POLLIN};
        if (slot->entry && is_stopping(pool))
            kill(slot->process.pid, SIGTERM);
    }
    if (poll(outputs, (nfds_t)pool->options.parallel, TICK_MS) > 0)
        for (int i = 0; i < pool->options.parallel; i++)
            if (outputs[i].revents)
                relay(pool, &pool->slots[i]);
}

/* It reads every job, so it is not done after each of many short ones. The caller's last one reports errors. */
static void refresh_summary(job_pool *pool) {
    if (!pool->summary_is_stale || cairn_seconds() - pool->summarised < SUMMARY_SECONDS)
        return;
    cairn_arena arena = {0};
    cairn_table_summarise(&(cairn_table){.arena = &arena}, pool->sweep, &(cairn_error){0});
    cairn_arena_free(&arena);
    pool->summary_is_stale = false;
    pool->summarised = cairn_seconds();
}

static void divide_machine(job_pool *pool, const cairn_queue *queue) {
    int on_cpu = 0, threads = 0, cores = cairn_share_core_count(), *parallel = &pool->options.parallel;
    for (const cairn_queued_job *job = queue->jobs.at; job < queue->jobs.at + queue->jobs.count; job++) {
        on_cpu += job->device == CAIRN_DEVICE_CPU;
        int own = job->threads ? job->threads * job->ranks : cores;
        threads = own > threads ? own : threads;
    }
    if (on_cpu < pool->count)
        pool->gpus = cairn_share_gpus(pool->sweep->arena, cairn_gpu_count());
    *parallel = *parallel < pool->count ? *parallel : pool->count;
    if (pool->gpus.count && *parallel > pool->gpus.count + on_cpu) {
        *parallel = pool->gpus.count + on_cpu;
        fprintf(stderr, "warning: each job takes a GPU of its own, so the number at a time is %d\n", *parallel);
    }
    if (!pool->gpus.count && *parallel > 1 && *parallel * threads > cores)
        fprintf(stderr, "warning: %d jobs at a time have %d threads in all, but the number of cores is %d\n", *parallel,
                *parallel * threads, cores);
}

bool cairn_pool_run(const cairn_sweep *sweep, const cairn_queue *queue, cairn_pool_options options,
                    cairn_pool_result *result, cairn_error *error) {
    job_pool pool = {.sweep = sweep, .options = options, .count = queue->jobs.count, .summarised = cairn_seconds()};
    pool.program = cairn_own_program(sweep->arena, &pool.error);
    divide_machine(&pool, queue);
    pool.slots = CAIRN_NEW(sweep->arena, pool_slot, pool.options.parallel);
    pool.holders = CAIRN_NEW(sweep->arena, const pool_slot *, pool.gpus.count);
    pool.entries = CAIRN_NEW(sweep->arena, pool_entry, pool.count);
    for (int i = 0; i < pool.count; i++)
        pool.entries[i].job = &queue->jobs.at[i];
    for (fill_slots(&pool); pool.live || (pool.first_waiting < pool.count && !is_stopping(&pool)); fill_slots(&pool)) {
        refresh_summary(&pool);
        tick(&pool);
    }
    for (int i = 0; i < pool.count; i++)
        pool.result.cut_short += !pool.entries[i].taken;
    *result = pool.result;
    return pool.error.status == CAIRN_OK || cairn_fail(error, "%s", pool.error.message);
}
