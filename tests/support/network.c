#include "tests/support/network.h"

const cairn_model *test_model(const char *name) {
    return (const cairn_model *)cairn_registry_find(&cairn_models, name);
}

cairn_network *test_network(cairn_test *test, const cairn_model *model, const void *config, bool initialised) {
    cairn_network *network = cairn_network_create(model, config, test_backend(), CAIRN_F32, &test->error);
    expect_ok(test, network);
    if (initialised)
        expect_ok(test, cairn_params_initialise(cairn_network_params(network), 7, &test->error));
    return network;
}

cairn_result network_run(cairn_test *test, cairn_network *network, cairn_mode mode, const cairn_fields *batch) {
    cairn_result result;
    expect_ok(test, cairn_network_run(network, mode, batch, &result, &test->error) &&
                        cairn_fields_copy(&result.outputs, &test->arena, &test->error));
    return result;
}

/* The device has no room for those of frozen modules. */
static float *download_gradients(cairn_test *test, const cairn_params *params) {
    float *all = cairn_arena_buffer(&test->arena, cairn_params_bytes(params), &test->error);
    expect_ok(test, all);
    return memcpy(all, test_download(test, params->device_gradients, params->size - params->fixed_size),
                  cairn_params_changing_bytes(params));
}

const float *network_gradients(cairn_test *test, cairn_network *network) {
    return download_gradients(test, cairn_network_params(network));
}

const cairn_param *network_entry(cairn_network *network, const char *name) {
    const cairn_param *param = cairn_params_find(cairn_network_params(network), name);
    expect_that(param, "there is no %s", name);
    return param;
}

static double length(const float *values, int64_t count) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    return sqrt(squares);
}

double network_deviation(cairn_network *network, const char *name) {
    const cairn_param *param = network_entry(network, name);
    return length(cairn_network_params(network)->values + param->offset, param->count) / sqrt((double)param->count);
}

void expect_loss_follows_gradient(cairn_test *test, cairn_network *network, const cairn_fields *batch, double step) {
    cairn_params *params = cairn_network_params(network);
    network_run(test, network, CAIRN_TRAIN, batch);
    float *gradient = download_gradients(test, params);
    for (int i = 0; i < params->entries.count; i++)
        if (params->entries.at[i]->tracked)
            memset(gradient + params->entries.at[i]->offset, 0, (size_t)params->entries.at[i]->count * sizeof(float));
    double slope = length(gradient, params->size), losses[2];
    for (int side = 0; side < 2; side++) {
        double factor = (side ? -2 : 1) * step / slope;
        for (int64_t i = 0; i < params->size; i++)
            params->values[i] += (float)(factor * gradient[i]);
        test_send_params(test, params, NULL);
        losses[side] = network_run(test, network, CAIRN_TRAIN, batch).loss_sum;
    }
    expect_near((losses[0] - losses[1]) / (2 * step) / slope, 1, 0.03);
}

size_t test_workspace_bytes(cairn_test *test, const cairn_model *model, const void *config, cairn_mode mode,
                            const cairn_fields *batch) {
    cairn_network *network = test_network(test, model, config, false);
    cairn_network_cost cost;
    expect_ok(test, cairn_network_plan(network, mode, batch, &test->arena, &cost, &test->error));
    cairn_network_free(network);
    return cost.workspace_bytes;
}

static void expect_format(const cairn_program *program, const char *const *names, cairn_dtype dtype) {
    for (; *names; names++) {
        bool seen = false;
        for (int i = 0; i < program->order.count; i++) {
            const nn_tensor *node = program->order.at[i];
            if (strcmp(node->op->name, *names))
                continue;
            expect_that(node->dtype == dtype, "%s is %s", *names, cairn_dtype_name(node->dtype));
            seen = true;
        }
        expect_that(seen, "there is no %s", *names);
    }
}

void expect_op_formats(cairn_test *test, const cairn_model *model, const void *config, const cairn_fields *batch,
                       test_op_formats ops) {
    cairn_params params = {.backend = test_backend()};
    cairn_graph *graph = cairn_graph_create(&params);
    graph->precision = CAIRN_BF16;
    cairn_planned_mode *planned = cairn_mode_record(graph, model, config, CAIRN_TRAIN, batch, (cairn_portion){0});
    expect_ok(test, cairn_mode_plan(planned, model->task, SIZE_MAX, &test->error));
    expect_format(&planned->plan->program, ops.narrow, CAIRN_BF16);
    expect_format(&planned->plan->program, ops.wide, CAIRN_F32);
    cairn_mode_free(planned);
    cairn_params_free(&params);
}
