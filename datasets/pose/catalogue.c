#include "datasets/pose/catalogue.h"

#include "formats/image.h"

static void widen(int *size, int least) {
    *size = least > *size ? least : *size;
}

static bool keep_texture(const cairn_array *texture, int side, cairn_arena *arena, cairn_array *kept,
                         cairn_error *error) {
    *kept = (cairn_array){0};
    if (!texture->data || !side)
        return true;
    *kept = (cairn_array){.dtype = CAIRN_U8, .shape = CAIRN_SHAPE(side, side, 3)};
    kept->data = cairn_arena_buffer(arena, cairn_array_bytes(kept), error);
    return kept->data && cairn_resize_image(texture, kept, error);
}

/* The texture at its full size is not kept. */
static bool load_mesh(const char *path, double unit, int texture_side, cairn_arena *arena, cairn_mesh *mesh,
                      cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_mesh read;
    bool ok = cairn_mesh_read(path, &scratch, &read, error);
    if (ok) {
        *mesh = read;
        mesh->vertices = cairn_arena_copy(arena, read.vertices, sizeof *read.vertices * (size_t)read.vertex_count);
        mesh->faces = cairn_arena_copy(arena, read.faces, sizeof *read.faces * (size_t)read.face_count);
        for (int v = 0; v < mesh->vertex_count; v++)
            for (int axis = 0; axis < 3; axis++)
                mesh->vertices[v].position[axis] = (float)(read.vertices[v].position[axis] * unit);
        ok = keep_texture(&read.texture, texture_side, arena, &mesh->texture, error);
    }
    cairn_arena_free(&scratch);
    return ok;
}

bool cairn_catalogue_load(cairn_catalogue *catalogue, const char *folder, double unit, int texture_side,
                          cairn_arena *arena, cairn_error *error) {
    cairn_pose_layout *layout = &catalogue->layout;
    for (int i = 0; i < catalogue->objects.count; i++) {
        cairn_known_object *object = &catalogue->objects.at[i];
        if (!load_mesh(cairn_bop_mesh_path(folder, object->id, arena), unit, texture_side, arena, &object->mesh, error))
            return false;
        widen(&layout->vertices, object->mesh.vertex_count);
        widen(&layout->faces, object->mesh.face_count);
        widen(&layout->texture_side, (int)object->mesh.texture.shape.dim[0]);
        widen(&layout->symmetries, object->symmetries.count);
    }
    layout->points = layout->vertices;
    return true;
}

const cairn_known_object *cairn_catalogue_find(const cairn_catalogue *catalogue, int id) {
    for (int i = 0; i < catalogue->objects.count; i++)
        if (catalogue->objects.at[i].id == id)
            return &catalogue->objects.at[i];
    return NULL;
}

static void fill_object(const cairn_known_object *object, const cairn_pose_sample *view) {
    const cairn_mesh *mesh = &object->mesh;
    memcpy(view->mesh.vertices, mesh->vertices, sizeof *mesh->vertices * (size_t)mesh->vertex_count);
    memcpy(view->mesh.faces, mesh->faces, sizeof *mesh->faces * (size_t)mesh->face_count);
    if (mesh->texture.data)
        memcpy(view->mesh.texture.data, mesh->texture.data, cairn_array_bytes(&mesh->texture));
    else if (view->mesh.texture.data)
        memset(view->mesh.texture.data, UINT8_MAX, cairn_array_bytes(&view->mesh.texture));

    cairn_random repeats = cairn_random_named(0, "repeated points");
    for (int64_t i = 0; i < view->point_count; i++) {
        int64_t vertex = i < mesh->vertex_count ? i : cairn_random_below(&repeats, mesh->vertex_count);
        memcpy(view->points + 3 * i, mesh->vertices[vertex].position, sizeof(float[3]));
    }
    for (int64_t i = 0; i < view->symmetry_count; i++)
        cairn_pose_store_whole(object->symmetries.at[i < object->symmetries.count ? i : 0], view->symmetries + 16 * i);
}

bool cairn_object_sample(const cairn_known_object *object, cairn_pose_layout layout, const cairn_array *photo,
                         cairn_mat3 K, cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    layout.height = (int)photo->shape.dim[0];
    layout.width = (int)photo->shape.dim[1];
    *sample = cairn_pose_shapes(layout);
    if (!cairn_fields_allocate(sample, arena, error))
        return false;
    cairn_pose_sample view = cairn_pose_view(sample, NULL);
    memcpy(view.image, photo->data, cairn_array_bytes(photo));
    cairn_mat3_store(K, view.K, 3);
    fill_object(object, &view);
    return true;
}
