#include "datasets/matching/superpoint.h"

#include "core/graph/plan.h"
#include "formats/state_dict.h"
#include "kernels/device.h"
#include "kernels/nn.h"

#include <math.h>
#include <omp.h>

enum { CELL = CAIRN_SUPERPOINT_CELL, DIM = CAIRN_SUPERPOINT_DIM };
enum { CLASSES = CELL * CELL + 1 }; /* a cell's pixels, and "none of them" */

struct cairn_superpoint {
    cairn_params params;
};

static nn_tensor *parameter(cairn_graph *graph, const char *layer, const char *name, cairn_shape shape) {
    return cairn_graph_param(
        graph, (cairn_param){.name = cairn_arena_printf(&graph->arena, "%s.%s", layer, name), .shape = shape});
}

static nn_tensor *conv(const char *name, nn_tensor *x, int out, int kernel) {
    nn_tensor *weight = parameter(x->graph, name, "weight", CAIRN_SHAPE(out, nn_dim(x, NN_CHANNELS), kernel, kernel));
    return nn_convolve(x, weight, parameter(x->graph, name, "bias", CAIRN_SHAPE(out)), 1, kernel / 2);
}

static nn_tensor *stage(const char *first, const char *second, nn_tensor *x, int width) {
    return nn_relu(conv(second, nn_relu(conv(first, x, width, 3)), width, 3));
}

/* Its goals are each cell's logits, and its descriptor. */
static cairn_program record(cairn_graph *graph, cairn_shape image) {
    const nn_window halve = {.size = 2, .stride = 2};
    nn_tensor *x = nn_scale(nn_float(cairn_graph_input(graph, 0, CAIRN_U8, image)), 1.0F / 255);
    x = nn_max_pool(stage("conv1a", "conv1b", x, 64), halve);
    x = nn_max_pool(stage("conv2a", "conv2b", x, 64), halve);
    x = nn_max_pool(stage("conv3a", "conv3b", x, 128), halve);
    x = stage("conv4a", "conv4b", x, 128);
    cairn_program program = {.graph = graph};
    cairn_program_keep(&program, conv("convPb", nn_relu(conv("convPa", x, 256, 3)), CLASSES, 1));
    cairn_program_keep(&program, conv("convDb", nn_relu(conv("convDa", x, 256, 3)), DIM, 1));
    return program;
}

static bool read_entry(cairn_state_dict *file, const cairn_param *entry, float *values, cairn_error *error) {
    if (!cairn_state_dict_get(file, entry->name, entry->shape, values, error))
        return false;
    for (int64_t i = 0; i < entry->count; i++)
        if (!isfinite(values[i]))
            return cairn_fail(error, "%s in %s is not finite", entry->name, file->path);
    return true;
}

static bool read_weights(const char *path, cairn_params *params, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_state_dict file = {0};
    params->values = cairn_params_buffer(params, error);
    bool ok = params->values && cairn_state_dict_open(&scratch, path, &file, error);
    for (int i = 0; ok && i < params->entries.count; i++)
        ok = read_entry(&file, params->entries.at[i], params->values + params->entries.at[i]->offset, error);
    cairn_state_dict_close(&file);
    cairn_arena_free(&scratch);
    return ok;
}

cairn_superpoint *cairn_superpoint_load(const char *path, cairn_arena *arena, cairn_error *error) {
    cairn_superpoint *network = CAIRN_NEW(arena, cairn_superpoint, 1);
    network->params.backend = cairn_cpu_backend();
    cairn_graph *graph = cairn_graph_create(&network->params);
    record(graph, CAIRN_SHAPE(1, CELL, CELL, 1)); /* declares the weights */
    cairn_graph_free(graph);
    if (read_weights(path, &network->params, error) && cairn_params_place(&network->params, false, error))
        return network;
    cairn_superpoint_free(network);
    cairn_error_prefix(error, "cannot load SuperPoint: ");
    error->status = CAIRN_REFUSED;
    return NULL;
}

void cairn_superpoint_free(cairn_superpoint *network) {
    if (network)
        cairn_params_free(&network->params);
}

/* The softmax of a cell's logits gives the scores of its pixels, row by row. */
static void spread_scores(const float *logits, float *corner, int64_t width) {
    float largest = logits[0], total = 0;
    for (int c = 1; c < CLASSES; c++)
        largest = fmaxf(largest, logits[c]);
    for (int c = 0; c < CLASSES; c++)
        total += expf(logits[c] - largest);
    for (int c = 0; c < CELL * CELL; c++)
        corner[c / CELL * width + c % CELL] = expf(logits[c] - largest) / total;
}

static void fill_maps(const float *logits, const float *descriptors, const cairn_superpoint_maps *maps) {
    int64_t cells = (int64_t)maps->rows * maps->columns, width = (int64_t)CELL * maps->columns;
    memcpy(maps->descriptors, descriptors, (size_t)cells * DIM * sizeof(float));
    for (int64_t i = 0; i < cells; i++) {
        spread_scores(logits + i * CLASSES, maps->scores + CELL * (i / maps->columns * width + i % maps->columns),
                      width);
        cairn_superpoint_normalise(maps->descriptors + i * DIM);
    }
}

/* The graph, its plan and its workspace are this call's own, and the weights are only read. */
static bool run_network(cairn_params *params, const cairn_grey *image, const cairn_superpoint_maps *maps,
                        cairn_error *error) {
    cairn_fields batch = {1, {{"image", CAIRN_U8, CAIRN_SHAPE(1, image->height, image->width, 1), image->pixels}}};
    cairn_graph *graph = cairn_graph_create(params);
    cairn_program program = record(graph, batch.at[0].shape);
    cairn_fuse(&program);
    cairn_plan *plan = cairn_plan_create(program, CAIRN_REUSE_MEMORY, error);
    cairn_replay replay = {.batch = &batch};
    replay.workspace = plan ? cairn_arena_buffer(&graph->arena, plan->workspace_bytes, error) : NULL;
    bool ok = replay.workspace && cairn_plan_replay(plan, &replay, error);
    if (ok)
        fill_maps(cairn_plan_result(plan, &replay, 0), cairn_plan_result(plan, &replay, 1), maps);
    cairn_plan_release(plan);
    cairn_graph_free(graph);
    return ok;
}

bool cairn_superpoint_run(cairn_superpoint *network, const cairn_grey *image, cairn_arena *arena,
                          cairn_superpoint_maps *maps, cairn_error *error) {
    *maps = (cairn_superpoint_maps){.rows = image->height / CELL, .columns = image->width / CELL};
    size_t cells = (size_t)maps->rows * (size_t)maps->columns;
    maps->scores = cairn_arena_buffer(arena, cells * CELL * CELL * sizeof(float), error);
    maps->descriptors = cairn_arena_buffer(arena, cells * DIM * sizeof(float), error);
    if (!maps->scores || !maps->descriptors)
        return false;
    int threads = omp_get_max_threads(); /* each thread has its own number */
    omp_set_num_threads(1);
    bool ok = !cells || run_network(&network->params, image, maps, error);
    omp_set_num_threads(threads);
    return ok;
}
