#include "formats/flo.h"

#include "formats/decode.h"

#include <assert.h>
#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file's numbers are copied as they are");

typedef struct {
    char tag[4];
    int32_t width, height;
} header;

static void mark_unknown(const cairn_array *flow) {
    float *parts = flow->data;
    for (int64_t i = 0, count = cairn_shape_count(flow->shape); i < count; i += 2)
        if (!(fabsf(parts[i]) <= 1e9F && fabsf(parts[i + 1]) <= 1e9F))
            parts[i] = parts[i + 1] = NAN;
}

bool cairn_decode_flo(cairn_bytes bytes, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    header head;
    if (bytes.size < sizeof head || strncmp(bytes.data, "PIEH", sizeof head.tag) != 0)
        return cairn_fail(error, "it is not a .flo file, which begins with PIEH, a width and a height");
    memcpy(&head, bytes.data, sizeof head);
    cairn_shape shape = CAIRN_SHAPE(head.height, head.width, 2);
    size_t stored = bytes.size - sizeof head;
    if (!cairn_check_pixels(shape, error) ||
        !cairn_check_stored(".flo", (size_t)cairn_shape_count(shape) * sizeof(float), stored, error) ||
        !cairn_allocate_array(CAIRN_F32, shape, arena, flow, error))
        return false;
    memcpy(flow->data, bytes.data + sizeof head, stored);
    mark_unknown(flow);
    return true;
}

bool cairn_flo_read(const char *path, cairn_arena *arena, cairn_array *flow, cairn_error *error) {
    return cairn_decode_file(path, cairn_decode_flo, arena, flow, error);
}

bool cairn_flo_write(const char *path, const cairn_array *flow, cairn_error *error) {
    assert(flow->dtype == CAIRN_F32 && flow->shape.rank == 3 && flow->shape.dim[2] == 2);
    header head = {{'P', 'I', 'E', 'H'}, (int32_t)flow->shape.dim[1], (int32_t)flow->shape.dim[0]};
    return cairn_write_values(path, &head, sizeof head, flow, error);
}
