#include "tests/support/rig.h"

#include "core/random.h"
#include "kernels/launch.h"
#include "models/transfer.h"

#include <sys/param.h>

test_rig *rig_start(cairn_test *test) {
    test_rig *rig = CAIRN_NEW(&test->arena, test_rig, 1);
    rig->test = test;
    rig->params.backend = test_backend();
    rig->graph = cairn_graph_create(&rig->params);
    return rig;
}

void rig_end(test_rig *rig) {
    cairn_graph_free(rig->graph);
    cairn_params_free(&rig->params);
}

nn_tensor *rig_weight_of(test_rig *rig, cairn_shape shape) {
    const char *name = cairn_arena_printf(&rig->test->arena, "weight%d", rig->params.entries.count);
    return cairn_graph_param(rig->graph, (cairn_param){.name = name, .shape = shape, .init = {CAIRN_INIT_UNIFORM, 1}});
}

nn_tensor *rig_input(test_rig *rig, cairn_shape shape, const float *values) {
    float *data = cairn_fields_add(&rig->batch, &rig->test->arena, "input", CAIRN_F32, shape, &rig->test->error);
    expect_ok(rig->test, data);
    memcpy(data, values, (size_t)cairn_shape_count(shape) * sizeof(float));
    return cairn_graph_input(rig->graph, rig->batch.count - 1, CAIRN_F32, shape);
}

nn_tensor *rig_noise(test_rig *rig, cairn_shape shape, double bound) {
    cairn_random stream = cairn_random_named((uint64_t)rig->batch.count, "noise");
    float *values = CAIRN_NEW(&rig->test->arena, float, cairn_shape_count(shape));
    for (int64_t i = 0; i < cairn_shape_count(shape); i++)
        values[i] = (float)cairn_random_uniform(&stream, -bound, bound);
    return rig_input(rig, shape, values);
}

static cairn_program make_program(test_rig *rig, nn_tensor *y, nn_tensor *dy, bool fused) {
    void (*pass)(cairn_program *) = fused ? cairn_fuse : cairn_program_schedule;
    cairn_program program = {.graph = rig->graph};
    cairn_program_keep(&program, y);
    pass(&program);
    if (dy) {
        nn_differentiate(&program, program.goals.at[0].tensor, dy);
        pass(&program);
    }
    if (fused)
        cairn_lower(&program);
    return program;
}

cairn_program rig_program(test_rig *rig, nn_tensor *y, nn_tensor *dy) {
    return make_program(rig, y, dy, true);
}

int count_ops(const cairn_program *program, const char *name) {
    int count = 0;
    for (int i = 0; i < program->order.count; i++)
        count += !strcmp(program->order.at[i]->op->name, name);
    return count;
}

typedef struct {
    cairn_plan *plan;
    cairn_region workspace;
    cairn_transfer transfer;
} runner;

static runner start_runner(test_rig *rig, nn_tensor *y, nn_tensor *dy, bool optimised) {
    cairn_test *test = rig->test;
    if (!rig->params.values)
        expect_ok(test, cairn_params_initialise(&rig->params, 1, &test->error) &&
                            cairn_params_place(&rig->params, true, &test->error));
    runner r = {cairn_plan_create(make_program(rig, nn_float(y), dy, optimised),
                                  optimised ? CAIRN_REUSE_MEMORY : CAIRN_SEPARATE_BUFFERS, &test->error),
                .transfer = cairn_transfer_start(test_backend())};
    expect_ok(test,
              r.plan && cairn_region_reserve(test_backend(), &r.workspace, r.plan->workspace_bytes, &test->error));
    return r;
}

static void end_runner(runner *r) {
    cairn_plan_release(r->plan);
    cairn_region_free(test_backend(), &r->workspace);
    cairn_transfer_free(&r->transfer);
}

static const float *run(test_rig *rig, runner *r) {
    cairn_test *test = rig->test;
    if (r->workspace.bytes) /* NaN in every format */
        cairn_fill(test_backend(), (cairn_values){r->workspace.memory, CAIRN_BF16}, (int64_t)r->workspace.bytes / 2,
                   NAN);
    cairn_fields inputs = rig->batch;
    cairn_replay replay = {.workspace = r->workspace.memory, .batch = &inputs};
    expect_ok(test, (!inputs.count || cairn_transfer_land(&r->transfer, &inputs, &test->error)) &&
                        cairn_transfer_fix(&r->transfer, &inputs, &test->error) &&
                        cairn_plan_replay(r->plan, &replay, &test->error));
    return test_download(test, cairn_plan_result(r->plan, &replay, 0), nn_count(r->plan->program.goals.at[0].tensor));
}

static void expect_close(const char *what, const float *got, const float *want, int64_t count, double tolerance) {
    for (int64_t i = 0; i < count; i++)
        expect_that(fabs((double)got[i] - want[i]) <= tolerance * fmax(1, fabs((double)want[i])),
                    "%s: element %lld is %.9g, not %.9g", what, (long long)i, got[i], want[i]);
}

const float *rig_run(test_rig *rig, nn_tensor *y, bool optimised) {
    runner r = start_runner(rig, y, NULL, optimised);
    const float *values = run(rig, &r);
    end_runner(&r);
    return values;
}

const float *rig_values(test_rig *rig, nn_tensor *y) {
    const float *values = rig_run(rig, y, false);
    expect_close("optimised against plain", rig_run(rig, y, true), values, nn_count(y), 2e-5);
    return values;
}

void expect_array(test_rig *rig, nn_tensor *y, const float *want, int64_t count) {
    const float *got = rig_values(rig, y);
    assert_int_equal(nn_count(y), count);
    expect_close(y->op->name, got, want, count, 2e-5);
}

const float *rig_gradients(test_rig *rig, nn_tensor *y, nn_tensor *dy, bool optimised) {
    runner r = start_runner(rig, y, dy, optimised);
    cairn_fill(test_backend(), cairn_floats_at(rig->params.device_gradients), rig->params.size, 0);
    run(rig, &r);
    end_runner(&r);
    return test_download(rig->test, rig->params.device_gradients, rig->params.size);
}

/* y . dy, with one weight moved by `step`. */
static double probe(test_rig *rig, runner *forward, const cairn_array *dy, int64_t at, float step) {
    float kept = rig->params.values[at];
    test_copy(rig->params.device_values + at, &(float){kept + step}, sizeof kept);
    const float *y = run(rig, forward);
    double sum = 0;
    for (int64_t i = 0; i < cairn_shape_count(dy->shape); i++)
        sum += (double)y[i] * ((const float *)dy->data)[i];
    test_copy(rig->params.device_values + at, &kept, sizeof kept);
    return sum;
}

void expect_gradients_match_differences(test_rig *rig, nn_tensor *y) {
    enum { PROBES = 24 }; /* for each weight */
    const float step = 0x1p-9F;
    nn_tensor *dy = rig_noise(rig, y->shape, 1);
    const cairn_array *dy_values = &rig->batch.at[rig->batch.count - 1];
    const float *exact = rig_gradients(rig, y, dy, false);
    expect_close("optimised gradient against plain", rig_gradients(rig, y, dy, true), exact, rig->params.size, 1e-4);

    expect(rig->params.entries.count > 0);
    runner forward = start_runner(rig, y, NULL, false);
    for (int i = 0; i < rig->params.entries.count; i++) {
        const cairn_param *weight = rig->params.entries.at[i];
        for (int64_t k = 0, probes = MIN(PROBES, weight->count); k < probes; k++) {
            int64_t index = k * (weight->count - 1) / MAX(probes - 1, 1), at = weight->offset + index;
            double slope =
                (probe(rig, &forward, dy_values, at, step) - probe(rig, &forward, dy_values, at, -step)) / (2 * step);
            expect_that(fabs(slope - exact[at]) <= 5e-3 * fmax(1, fabs(slope)),
                        "%s of %s: the gradient of %s[%lld] is %.6g, but differences give %.6g", y->op->name,
                        cairn_shape_text(y->shape).text, weight->name, (long long)index, exact[at], slope);
        }
    }
    end_runner(&forward);
}
