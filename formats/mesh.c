#include "formats/mesh.h"

#include "formats/image.h"
#include "formats/ply_reader.h"

#include <float.h>
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <strings.h>

enum { MAX_FILE_BYTES = 1 << 30, LONGEST_LIST = 512 };

/* What a property is read as. The first eight are a vertex's floats, in order. */
enum { X, Y, Z, RED, GREEN, BLUE, U, V, CORNERS, CORNER_UV, UNUSED };

static const struct {
    const char *element, *name;
    int role;
} roles[] = {
    {"vertex", "x", X},
    {"vertex", "y", Y},
    {"vertex", "z", Z},
    {"vertex", "red", RED},
    {"vertex", "green", GREEN},
    {"vertex", "blue", BLUE},
    {"vertex", "texture_u", U},
    {"vertex", "texture_v", V},
    {"vertex", "s", U},
    {"vertex", "t", V},
    {"vertex", "u", U},
    {"vertex", "v", V},
    {"face", "vertex_indices", CORNERS},
    {"face", "vertex_index", CORNERS},
    {"face", "texcoord", CORNER_UV},
};

typedef struct {
    int32_t corners[3];
    float uv[3][2];
} triangle;

typedef struct {
    int count;
    double at[LONGEST_LIST];
} values;

typedef struct {
    cairn_ply_reader file;
    cairn_arena scratch;
    bool has[UNUSED + 1];
    values row[UNUSED + 1]; /* by role */
    CAIRN_LIST(cairn_vertex) vertices;
    CAIRN_LIST(triangle) triangles;
} parser;

static int role_of(const cairn_ply_element *element, const cairn_ply_property *property) {
    for (int i = 0; i < CAIRN_COUNT(roles); i++)
        if (!strcasecmp(element->name, roles[i].element) && !strcasecmp(property->name, roles[i].name) &&
            (roles[i].role >= CORNERS) == (property->length_type != NULL))
            return roles[i].role;
    return UNUSED;
}

static bool read_values(parser *p, const cairn_ply_property *property, int role, cairn_error *error) {
    double length = 1;
    if (property->length_type && !cairn_ply_number(&p->file, property->length_type, &length, error))
        return false;
    if (!(length >= 0 && length <= LONGEST_LIST))
        return cairn_fail(error, "a list has %g values; the limit is %d", length, LONGEST_LIST);
    values *read = &p->row[role];
    read->count = (int)length;
    for (int i = 0; i < read->count; i++) {
        if (!cairn_ply_number(&p->file, property->type, &read->at[i], error))
            return false;
        if (role != UNUSED && !(fabs(read->at[i]) <= FLT_MAX))
            return cairn_fail(error, "%.40s is %g", property->name, read->at[i]);
    }
    if (role >= RED && role <= BLUE && !property->type->is_float)
        read->at[0] /= property->type->bytes == 2 ? UINT16_MAX : UINT8_MAX;
    return true;
}

static void add_vertex(parser *p) {
    const double grey = 0.7;
    float floats[V + 1];
    for (int role = X; role <= V; role++)
        floats[role] = (float)(p->has[role] ? p->row[role].at[0] : role >= RED && role <= BLUE ? grey : 0);
    cairn_vertex vertex;
    memcpy(&vertex, floats, sizeof vertex);
    CAIRN_PUSH(&p->scratch, &p->vertices, vertex);
}

static bool add_polygon(parser *p, cairn_error *error) {
    const values *corners = &p->row[CORNERS], *uv = &p->row[CORNER_UV];
    if (uv->count && uv->count != 2 * corners->count)
        return cairn_fail(error, "%d corners have %d texture coordinates", corners->count, uv->count);
    for (int i = 0; i < corners->count; i++)
        if (corners->at[i] < 0 || corners->at[i] >= CAIRN_MAX_MESH_ITEMS || corners->at[i] != floor(corners->at[i]))
            return cairn_fail(error, "%g is not the number of a vertex", corners->at[i]);
    for (int last = 2; last < corners->count; last++) {
        const int64_t fan[] = {0, last - 1, last};
        triangle face = {0};
        for (int i = 0; i < 3; i++) {
            face.corners[i] = (int32_t)corners->at[fan[i]];
            for (int axis = 0; uv->count && axis < 2; axis++)
                face.uv[i][axis] = (float)uv->at[2 * fan[i] + axis];
        }
        CAIRN_PUSH(&p->scratch, &p->triangles, face);
    }
    return true;
}

static bool read_row(parser *p, const cairn_ply_element *element, const int *role, cairn_error *error) {
    for (int i = 0; i < element->count; i++)
        if (!read_values(p, &element->at[i], role[i], error))
            return false;
    if (!strcasecmp(element->name, "vertex"))
        add_vertex(p);
    if (!strcasecmp(element->name, "face") && !add_polygon(p, error))
        return false;
    return (p->vertices.count <= CAIRN_MAX_MESH_ITEMS && p->triangles.count <= CAIRN_MAX_MESH_ITEMS) ||
           cairn_fail(error, "the limit is %d vertices, and as many triangles\n  simplify the mesh",
                      CAIRN_MAX_MESH_ITEMS);
}

static bool read_element(parser *p, const cairn_ply_element *element, cairn_error *error) {
    int role[CAIRN_PLY_MOST_PROPERTIES] = {0};
    for (int i = 0; i < element->count; i++) {
        role[i] = role_of(element, &element->at[i]);
        p->has[role[i]] = true;
    }
    for (int64_t row = 0; element->count && row < element->rows; row++)
        if (!read_row(p, element, role, error)) {
            cairn_error_prefix(error, "%.40s %" PRId64 ": ", element->name, row);
            return false;
        }
    return true;
}

static bool check_whole(const parser *p, cairn_error *error) {
    if (!p->has[X] || !p->has[Y] || !p->has[Z])
        return cairn_fail(error, "it has no vertices with x, y and z");
    if (!p->triangles.count)
        return cairn_fail(error, "it has no faces, and a point cloud cannot be rendered");
    if (p->file.texture_count > 1)
        return cairn_fail(error, "it names %d textures\n  bake them into one", p->file.texture_count);
    for (int face = 0; face < p->triangles.count; face++)
        for (int i = 0; i < 3; i++)
            if (p->triangles.at[face].corners[i] >= p->vertices.count)
                return cairn_fail(error, "a face has vertex %d, but there are %d vertices",
                                  p->triangles.at[face].corners[i], p->vertices.count);
    return true;
}

/* Where the faces hold the texture coordinates, each corner becomes a vertex of its own. */
static void assemble(const parser *p, bool textured, cairn_arena *arena, cairn_mesh *mesh) {
    bool split = textured && p->has[CORNER_UV];
    *mesh = (cairn_mesh){split ? 3 * p->triangles.count : p->vertices.count, .face_count = p->triangles.count};
    mesh->vertices = CAIRN_NEW(arena, cairn_vertex, mesh->vertex_count);
    mesh->faces = cairn_arena_alloc(arena, sizeof *mesh->faces * (size_t)mesh->face_count);
    for (int v = 0; v < mesh->vertex_count; v++) {
        mesh->vertices[v] = p->vertices.at[split ? p->triangles.at[v / 3].corners[v % 3] : v];
        if (split)
            memcpy(mesh->vertices[v].uv, p->triangles.at[v / 3].uv[v % 3], sizeof mesh->vertices[v].uv);
        for (int c = 0; textured && c < 3; c++)
            mesh->vertices[v].rgb[c] = 1;
    }
    for (int face = 0; face < mesh->face_count; face++)
        for (int i = 0; i < 3; i++)
            mesh->faces[face][i] = split ? 3 * face + i : p->triangles.at[face].corners[i];
}

bool cairn_mesh_parse(const char *path, cairn_bytes bytes, cairn_arena *arena, cairn_mesh *mesh, const char **texture,
                      cairn_error *error) {
    parser p = {0};
    bool ok = cairn_ply_start(bytes, &p.file, error);
    for (int i = 0; ok && i < p.file.element_count; i++)
        ok = read_element(&p, &p.file.elements[i], error);
    ok = ok && check_whole(&p, error);
    *texture = p.has[CORNER_UV] || (p.has[U] && p.has[V]) ? p.file.texture : NULL;
    if (ok)
        assemble(&p, *texture != NULL, arena, mesh);
    else
        cairn_error_prefix(error, "%s: ", path);
    cairn_arena_free(&p.scratch);
    return ok;
}

bool cairn_mesh_read(const char *path, cairn_arena *arena, cairn_mesh *mesh, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_bytes bytes;
    const char *texture;
    bool ok = cairn_read_file(&scratch, path, MAX_FILE_BYTES, &bytes, error) &&
              cairn_mesh_parse(path, bytes, arena, mesh, &texture, error);
    if (ok && texture) {
        const char *folder = dirname(cairn_arena_printf(&scratch, "%s", path));
        ok = cairn_image_read(cairn_arena_printf(&scratch, "%s/%s", folder, texture), arena, &mesh->texture, error);
        if (!ok)
            cairn_error_prefix(error, "the texture of %s: ", path);
    }
    cairn_arena_free(&scratch);
    return ok;
}
