#include "formats/ply.h"

#include "core/dtype.h"
#include "core/files.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

static char *put_point(char *to, const cairn_ply_point *point) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bits = htole32(cairn_bits_of(point->position[axis]));
        to = mempcpy(to, &bits, sizeof bits);
    }
    return mempcpy(to, point->rgb, sizeof point->rgb);
}

bool cairn_ply_write(const char *path, const cairn_ply_point *points, int64_t count, cairn_error *error) {
    cairn_arena scratch = {0};
    const char *head = cairn_arena_printf(&scratch,
                                          "ply\nformat binary_little_endian 1.0\nelement vertex %" PRId64 "\n"
                                          "property float x\nproperty float y\nproperty float z\n"
                                          "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
                                          count);
    size_t size = strlen(head) + (size_t)count * (sizeof points->position + sizeof points->rgb);
    char *bytes = cairn_arena_buffer(&scratch, size, error);
    char *end = bytes ? mempcpy(bytes, head, strlen(head)) : NULL;
    for (int64_t i = 0; end && i < count; i++)
        end = put_point(end, &points[i]);
    bool ok = bytes && cairn_write_file(path, bytes, size, error);
    cairn_arena_free(&scratch);
    return ok;
}
