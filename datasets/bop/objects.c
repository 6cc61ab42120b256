#include "datasets/bop/bop.h"

#include "datasets/bop/json.h"

#include <math.h>

enum { MOST_SYMMETRIES = 1 << 16 };

typedef CAIRN_LIST(cairn_pose) poses;

static const cairn_pose identity = {.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};

static const cJSON *first_of(const cJSON *entry, const char *key) {
    return cJSON_GetArrayItem(cJSON_GetObjectItem(entry, key), 0);
}

static bool read_discrete(const cJSON *entry, cairn_arena *arena, poses *found, cairn_error *error) {
    CAIRN_PUSH(arena, found, identity);
    for (const cJSON *item = first_of(entry, "symmetries_discrete"); item; item = item->next) {
        double m[16];
        if (!cairn_json_list(item, "each of symmetries_discrete", 16, m, error))
            return false;
        CAIRN_PUSH(arena, found,
                   (cairn_pose){{{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}}},
                                {m[3] / 1000, m[7] / 1000, m[11] / 1000}});
    }
    return true;
}

static bool read_continuous(const cJSON *entry, int steps, cairn_arena *arena, poses *found, cairn_error *error) {
    CAIRN_PUSH(arena, found, identity);
    for (const cJSON *item = first_of(entry, "symmetries_continuous"); item && found->count <= MOST_SYMMETRIES;
         item = item->next) {
        double axis[3], offset[3];
        if (!cairn_json_numbers(item, "axis", 3, axis, error) || !cairn_json_numbers(item, "offset", 3, offset, error))
            return false;
        if (!axis[0] && !axis[1] && !axis[2])
            return cairn_fail(error, "a continuous symmetry's axis is zero");
        cairn_vec3 centre = {offset[0] / 1000, offset[1] / 1000, offset[2] / 1000};
        cairn_pose to_axis = {identity.rotation, {-centre.x, -centre.y, -centre.z}};
        for (int step = 1; step < steps; step++) {
            cairn_mat3 turn = cairn_rotation_about((cairn_vec3){axis[0], axis[1], axis[2]}, 2 * M_PI * step / steps);
            CAIRN_PUSH(arena, found, cairn_pose_product((cairn_pose){turn, centre}, to_axis));
        }
    }
    return true;
}

static bool read_object(const cJSON *entry, int steps, cairn_arena *arena, cairn_known_object *object,
                        cairn_error *error) {
    *object = (cairn_known_object){.id = cairn_number_in_name(entry->string)};
    poses discrete = {0}, turns = {0};
    if (object->id < 0)
        return cairn_fail(error, "this key is not a number");
    if (!cairn_json_number(entry, "diameter", &object->diameter, error) ||
        !read_discrete(entry, arena, &discrete, error) || !read_continuous(entry, steps, arena, &turns, error))
        return false;
    if ((int64_t)discrete.count * turns.count > MOST_SYMMETRIES)
        return cairn_fail(error, "it has more than %d symmetries", MOST_SYMMETRIES);
    object->diameter /= 1000;
    for (int d = 0; d < discrete.count; d++)
        for (int t = 0; t < turns.count; t++)
            CAIRN_PUSH(arena, &object->symmetries, cairn_pose_product(turns.at[t], discrete.at[d]));
    return object->diameter > 0 || cairn_fail(error, "diameter must be positive");
}

bool cairn_bop_read_objects(const char *folder, int steps, cairn_arena *arena, cairn_known_objects *objects,
                            cairn_error *error) {
    *objects = (cairn_known_objects){0};
    const char *path = cairn_arena_printf(arena, "%s/models_info.json", folder);
    cJSON *top = cairn_json_read(path, cJSON_Object, error);
    bool ok = top != NULL;
    for (const cJSON *entry = top ? top->child : NULL; ok && entry; entry = entry->next) {
        cairn_known_object object;
        ok = read_object(entry, steps, arena, &object, error);
        CAIRN_PUSH(arena, objects, object);
        if (!ok)
            cairn_error_prefix(error, "%s, object %.40s: ", path, entry->string);
    }
    cJSON_Delete(top);
    return ok && (objects->count || cairn_fail(error, "%s lists no object", path));
}

const char *cairn_bop_mesh_path(const char *folder, int object, cairn_arena *arena) {
    return cairn_arena_printf(arena, "%s/obj_%06d.ply", folder, object);
}
