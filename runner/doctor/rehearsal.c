#include "runner/doctor/rehearsal.h"

#include "core/random.h"
#include "kernels/nn.h"

#include <sys/param.h>

/* Stands in for a step's kernel, and queues a copy of its result. */
typedef struct {
    cairn_kernel kernel; /* first, so that the two have one address */
    void (*run)(const cairn_op_call *call);
    const cairn_region *memory;
    size_t offset;
} witness;

static const witness *witness_of(const cairn_step *step) {
    return (const witness *)step->kernel;
}

static void run_and_copy(const cairn_op_call *call) {
    _Static_assert(offsetof(cairn_step, call) == 0, "a call has the address of its step");
    const witness *w = witness_of((const cairn_step *)call);
    w->run(call);
    call->backend->copy(call->backend, w->memory->memory + w->offset, call->out, call->out_bytes);
}

/* Returns the bytes of the workspace and the copies. */
static size_t add_witnesses(cairn_rehearsal *r) {
    size_t bytes = r->plan->workspace_bytes;
    for (int i = 0; i < r->plan->program.order.count; i++) {
        cairn_step *step = &r->plan->steps[i];
        if (!step->kernel)
            continue;
        witness *w = CAIRN_NEW(&r->graph->arena, witness, 1);
        *w = (witness){*step->kernel, step->kernel->run, &r->memory, roundup(bytes, CAIRN_BUFFER_ALIGNMENT)};
        w->kernel.run = run_and_copy;
        step->kernel = &w->kernel;
        bytes = w->offset + step->call.out_bytes;
    }
    return bytes;
}

static cairn_program record(const cairn_op_case *op_case, const cairn_case_frame *frame) {
    cairn_program program = {.graph = frame->graph};
    cairn_program_keep(&program, op_case->record(frame));
    cairn_fuse(&program);
    nn_tensor *y = program.goals.at[0].tensor;
    cairn_param noise = {.name = "dy", .shape = y->shape, .kind = CAIRN_BUFFER, .init = {CAIRN_INIT_UNIFORM, 1}};
    nn_differentiate(&program, y, nn_cast(cairn_graph_param(frame->graph, noise), y->dtype));
    cairn_fuse(&program);
    return program;
}

static bool upload_image(cairn_rehearsal *r, cairn_shape shape, cairn_error *error) {
    uint8_t *pixels = cairn_fields_add(&r->batch, &r->params.arena, "image", CAIRN_U8, shape, error);
    if (!pixels)
        return false;
    cairn_array *image = &r->batch.at[0];
    cairn_random stream = cairn_random_named(0, image->name);
    for (int64_t i = 0; i < cairn_shape_count(shape); i++)
        pixels[i] = (uint8_t)cairn_random_bits(&stream);
    image->data = cairn_params_upload(&r->params, pixels, cairn_array_bytes(image), error);
    return image->data != NULL;
}

bool cairn_rehearsal_prepare(cairn_rehearsal *r, const cairn_op_case *op_case, cairn_case_frame size,
                             cairn_dtype precision, cairn_reuse reuse, cairn_error *error) {
    size.graph = r->graph = cairn_graph_create(&r->params);
    r->graph->precision = precision;
    r->plan = cairn_plan_create(record(op_case, &size), reuse, error);
    if (!r->plan)
        return false;
    size_t bytes = add_witnesses(r);
    r->host = cairn_arena_buffer(&r->graph->arena, bytes, error);
    return r->host && cairn_region_reserve(r->params.backend, &r->memory, bytes, error) &&
           cairn_params_initialise(&r->params, 0, error) && cairn_params_place(&r->params, true, error) &&
           upload_image(r, CAIRN_SHAPE(size.batch, size.height, size.width, size.channels), error);
}

bool cairn_rehearsal_run(cairn_rehearsal *r, cairn_error *error) {
    cairn_backend *backend = r->params.backend;
    memset(r->host, 0xFF, r->memory.bytes);
    backend->copy(backend, r->memory.memory, r->host, r->memory.bytes);
    bool ok = backend->wait(backend, error) &&
              cairn_plan_replay(r->plan, &(cairn_replay){.workspace = r->memory.memory, .batch = &r->batch}, error);
    backend->copy(backend, r->host, r->memory.memory, r->memory.bytes);
    return backend->wait(backend, error) && ok;
}

void *cairn_rehearsal_result(const cairn_rehearsal *r, int step) {
    return r->host + witness_of(&r->plan->steps[step])->offset;
}

bool cairn_rehearsal_repeat_step(cairn_rehearsal *r, int step, cairn_error *error) {
    cairn_op_call call = r->plan->steps[step].call;
    call.error = error;
    witness_of(&r->plan->steps[step])->run(&call);
    return error->status == CAIRN_OK;
}

void cairn_rehearsal_free(cairn_rehearsal *r) {
    cairn_plan_release(r->plan);
    cairn_region_free(r->params.backend, &r->memory);
    cairn_graph_free(r->graph);
    cairn_params_free(&r->params);
}
