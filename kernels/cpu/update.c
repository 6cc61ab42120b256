#include "kernels/cpu/update.h"

#include "kernels/cpu/parallel.h"

#include <stddef.h>

enum { LANES = 16 };

CAIRN_VECTORISED static double square_sum(const float *values, int64_t count) {
    double lanes[LANES] = {0}, sum = 0;
    int64_t whole = count - count % LANES;
    for (int64_t i = 0; i < whole; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += (double)values[i + lane] * values[i + lane];
    for (int64_t i = whole; i < count; i++)
        sum += (double)values[i] * values[i];
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static void square_sum_task(const void *context, int64_t begin, int64_t end) {
    const cairn_update *update = context;
    for (cairn_block *block = update->blocks + begin; block < update->blocks + end; block++)
        block->square_sum = square_sum(update->gradients + block->offset, block->count);
}

double cairn_gradient_norm_cpu(cairn_update update) {
    cairn_parallel_for(update.block_count, CAIRN_BLOCK_FLOATS, square_sum_task, &update);
    double sum = 0;
    for (int i = 0; i < update.block_count; i++)
        sum += update.blocks[i].square_sum;
    return sqrt(sum);
}

typedef struct {
    cairn_update update;
    cairn_adam_factors factors;
} adam_job;

CAIRN_VECTORISED static void adam_range(const adam_job *job, int64_t begin, int64_t end) {
    cairn_adam_factors k = job->factors;
    const float *gradients = job->update.gradients;
    float *weights = job->update.weights, *mean = job->update.slots[0], *square = job->update.slots[1];
    float *largest = job->update.slots[2];
    if (largest) {
#pragma omp simd
        for (int64_t i = begin; i < end; i++)
            weights[i] = cairn_adam_element(k, weights[i], gradients[i], &mean[i], &square[i], &largest[i]);
    } else {
#pragma omp simd
        for (int64_t i = begin; i < end; i++)
            weights[i] = cairn_adam_element(k, weights[i], gradients[i], &mean[i], &square[i], NULL);
    }
}

static void adam_task(const void *context, int64_t begin, int64_t end) {
    const adam_job *job = context;
    for (const cairn_block *block = job->update.blocks + begin; block < job->update.blocks + end; block++)
        adam_range(job, block->offset, block->offset + block->count);
}

void cairn_adam_cpu(cairn_update update, cairn_adam_factors factors) {
    cairn_parallel_for(update.block_count, CAIRN_BLOCK_FLOATS, adam_task, &(adam_job){update, factors});
}

typedef struct {
    cairn_update update;
    cairn_sgd_factors factors;
} sgd_job;

CAIRN_VECTORISED static void sgd_range(const sgd_job *job, int64_t begin, int64_t end) {
    cairn_sgd_factors k = job->factors;
    const float *gradients = job->update.gradients;
    float *weights = job->update.weights, *velocity = job->update.slots[0];
    if (velocity) {
#pragma omp simd
        for (int64_t i = begin; i < end; i++)
            weights[i] = cairn_sgd_element(k, weights[i], gradients[i], &velocity[i]);
    } else {
#pragma omp simd
        for (int64_t i = begin; i < end; i++)
            weights[i] = cairn_sgd_element(k, weights[i], gradients[i], NULL);
    }
}

static void sgd_task(const void *context, int64_t begin, int64_t end) {
    const sgd_job *job = context;
    for (const cairn_block *block = job->update.blocks + begin; block < job->update.blocks + end; block++)
        sgd_range(job, block->offset, block->offset + block->count);
}

void cairn_sgd_cpu(cairn_update update, cairn_sgd_factors factors) {
    cairn_parallel_for(update.block_count, CAIRN_BLOCK_FLOATS, sgd_task, &(sgd_job){update, factors});
}
