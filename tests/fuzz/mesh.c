/* Any bytes give either a mesh that can be rendered, or an error that names the file. */
#include "formats/mesh.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_sound(const cairn_mesh *mesh) {
    bool sound = mesh->face_count > 0;
    for (int i = 0; i < 3 * mesh->face_count; i++)
        sound = sound && mesh->faces[i / 3][i % 3] >= 0 && mesh->faces[i / 3][i % 3] < mesh->vertex_count;
    for (int i = 0; i < 3 * mesh->vertex_count; i++)
        sound = sound && isfinite(mesh->vertices[i / 3].position[i % 3]);
    return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_bytes bytes = {memcpy(cairn_arena_alloc(&arena, size + 1), data, size), size};
    cairn_mesh mesh;
    const char *texture;
    if (cairn_mesh_parse("object.ply", bytes, &arena, &mesh, &texture, &error) ? !is_sound(&mesh)
                                                                               : !strstr(error.message, "object.ply"))
        abort();
    cairn_arena_free(&arena);
    return 0;
}
