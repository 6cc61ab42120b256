/* Triangle meshes, from PLY files. */
#pragma once

#include "core/array.h"
#include "core/files.h"

enum { CAIRN_MAX_MESH_ITEMS = 1 << 23 }; /* vertices, and triangles */

/* A row of a sample's `vertices`. */
typedef struct {
    float position[3];
    float rgb[3]; /* from 0 to 1; it multiplies the texture */
    float uv[2];  /* (0, 0) is the texture's bottom left corner, and (1, 1) its top right */
} cairn_vertex;

typedef struct {
    int vertex_count, face_count;
    cairn_vertex *vertices;
    int32_t (*faces)[3];
    cairn_array texture; /* u8 [T,U,3]; it may have no data */
} cairn_mesh;

/* ASCII or binary, in the file's own unit. Polygons become fans of triangles. A mesh with texture coordinates and a
 * `comment TextureFile NAME` gets that image and white vertices; one without any colour is grey. */
bool cairn_mesh_read(const char *path, cairn_arena *arena, cairn_mesh *mesh, cairn_error *error);

/* The same from a file's bytes. It gives the texture's name, or NULL, in place of its image. */
bool cairn_mesh_parse(const char *path, cairn_bytes bytes, cairn_arena *arena, cairn_mesh *mesh, const char **texture,
                      cairn_error *error);
