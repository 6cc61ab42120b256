#include "formats/hdf5_call.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_VALUES 0x1p50 /* in one dataset; it keeps sizes in bytes from overflowing */
enum { MAX_STRING_BYTES = 1 << 26 };

bool cairn_hdf5_has(cairn_hdf5 *file, const char *object) {
    cairn_hdf5_enter();
    bool found = cairn_hdf5_hold(H5Oopen(file->id, object, H5P_DEFAULT)) >= 0;
    return cairn_hdf5_leave(found, file, "find", object, &(cairn_error){0});
}

typedef struct {
    cairn_arena *arena;
    cairn_names *names;
    H5I_type_t type;
} listing;

static herr_t list_object(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    listing *list = context;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return -1;
    if (H5Iget_type(object) == list->type)
        CAIRN_PUSH(list->arena, list->names, cairn_arena_printf(list->arena, "%s", name));
    return H5Oclose(object);
}

static bool list_objects(cairn_hdf5 *file, const char *group, listing list, cairn_error *error) {
    *list.names = (cairn_names){0};
    cairn_hdf5_enter();
    bool ok =
        H5Literate_by_name(file->id, group, H5_INDEX_NAME, H5_ITER_INC, NULL, list_object, &list, H5P_DEFAULT) >= 0;
    return cairn_hdf5_leave(ok, file, "list", group, error);
}

bool cairn_hdf5_list(cairn_hdf5 *file, const char *group, cairn_arena *arena, cairn_names *names, cairn_error *error) {
    return list_objects(file, group, (listing){arena, names, H5I_DATASET}, error);
}

bool cairn_hdf5_list_groups(cairn_hdf5 *file, const char *group, cairn_arena *arena, cairn_names *names,
                            cairn_error *error) {
    return list_objects(file, group, (listing){arena, names, H5I_GROUP}, error);
}

bool cairn_hdf5_inspect(const cairn_hdf5 *file, const char *object, hid_t dataset, cairn_hdf5_info *info,
                        cairn_error *error) {
    hid_t type = cairn_hdf5_hold(H5Dget_type(dataset)), space = cairn_hdf5_hold(H5Dget_space(dataset));
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    if (rank < 0 || type < 0)
        return false;
    if (rank > CAIRN_MAX_RANK)
        return cairn_fail(error, "%s in %s has %d axes; the limit is %d", object, file->path, rank, CAIRN_MAX_RANK);
    if (H5Sget_simple_extent_type(space) == H5S_NULL)
        return cairn_fail(error, "%s in %s holds no value", object, file->path);

    H5T_class_t class = H5Tget_class(type);
    *info = (cairn_hdf5_info){.item_bytes = H5Tget_size(type), .shape.rank = rank};
    info->kind = class == H5T_FLOAT                          ? CAIRN_HDF5_FLOAT
                 : class == H5T_INTEGER || class == H5T_ENUM ? CAIRN_HDF5_INTEGER
                 : class == H5T_STRING                       ? CAIRN_HDF5_STRING
                                                             : CAIRN_HDF5_OTHER;
    double values = 1;
    for (int axis = 0; axis < rank; axis++) {
        info->shape.dim[axis] = (int64_t)dims[axis];
        values *= fmax((double)dims[axis], 1);
    }
    return values <= MAX_VALUES ||
           cairn_fail(error, "%s in %s claims %.3g values; the limit is %.3g", object, file->path, values, MAX_VALUES);
}

/* A dataset that the running call holds open. */
typedef struct {
    const cairn_hdf5 *file;
    const char *object;
    hid_t id;
    cairn_hdf5_info info;
} dataset;

/* The library's own error would speak only of its folder of plug-ins. */
static bool has_filters(const dataset *set, cairn_error *error) {
    hid_t properties = cairn_hdf5_hold(H5Dget_create_plist(set->id));
    for (int i = 0, count = H5Pget_nfilters(properties); i < count; i++) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return cairn_fail(error,
                              "%s in %s is stored with the filter %d (%s), which this HDF5 library lacks\n"
                              "  save it with gzip compression, or with none",
                              set->object, set->file->path, filter, name);
    }
    return true;
}

static bool open_dataset(const cairn_hdf5 *file, const char *object, dataset *set, cairn_error *error) {
    *set = (dataset){.file = file, .object = object, .id = cairn_hdf5_hold(H5Dopen2(file->id, object, H5P_DEFAULT))};
    return set->id >= 0 && cairn_hdf5_inspect(file, object, set->id, &set->info, error) && has_filters(set, error);
}

bool cairn_hdf5_describe(cairn_hdf5 *file, const char *object, cairn_hdf5_info *info, cairn_error *error) {
    dataset set;
    cairn_hdf5_enter();
    bool ok = open_dataset(file, object, &set, error);
    *info = set.info;
    return cairn_hdf5_leave(ok, file, "read", object, error);
}

static bool holds_numbers(const dataset *set, cairn_error *error) {
    return set->info.kind == CAIRN_HDF5_FLOAT || set->info.kind == CAIRN_HDF5_INTEGER ||
           cairn_fail(error, "%s in %s does not hold numbers", set->object, set->file->path);
}

static bool has_shape(const dataset *set, cairn_shape stored, cairn_shape wanted, cairn_error *error) {
    return cairn_shape_equal(stored, wanted) ||
           cairn_fail(error, "%s in %s has shape %s, not %s", set->object, set->file->path,
                      cairn_shape_text(stored).text, cairn_shape_text(wanted).text);
}

/* The library would clamp and truncate in silence, turning an image scaled to [0, 1] black. */
static bool read_as_integers(const dataset *set, hid_t memory, hid_t selection, const cairn_array *into,
                             cairn_error *error) {
    cairn_arena arena = {0};
    bool bytes = into->dtype == CAIRN_U8;
    double low = bytes ? 0 : INT32_MIN, high = bytes ? UINT8_MAX : INT32_MAX;
    size_t count = (size_t)cairn_shape_count(into->shape);
    double *values = cairn_arena_buffer(&arena, count * sizeof *values, error);
    bool ok = values && H5Dread(set->id, H5T_NATIVE_DOUBLE, memory, selection, H5P_DEFAULT, values) >= 0;
    for (size_t i = 0; ok && i < count; i++) {
        if (values[i] < low || values[i] > high || values[i] != floor(values[i]))
            ok = cairn_fail(error, "%s in %s holds %g, but must hold whole numbers from %.0f to %.0f\n  save it as %s",
                            set->object, set->file->path, values[i], low, high, bytes ? "uint8" : "int32");
        else if (bytes)
            ((uint8_t *)into->data)[i] = (uint8_t)values[i];
        else
            ((int32_t *)into->data)[i] = (int32_t)values[i];
    }
    cairn_arena_free(&arena);
    return ok;
}

static bool read_selection(const dataset *set, hid_t selection, const cairn_array *into, cairn_error *error) {
    hid_t memory = cairn_hdf5_space(into->shape), type = cairn_hdf5_type(into->dtype);
    if (into->dtype == CAIRN_F32 || H5Tequal(cairn_hdf5_hold(H5Dget_type(set->id)), type) > 0)
        return H5Dread(set->id, type, memory, selection, H5P_DEFAULT, into->data) >= 0;
    return read_as_integers(set, memory, selection, into, error);
}

bool cairn_hdf5_read(cairn_hdf5 *file, const char *object, const cairn_array *into, cairn_error *error) {
    dataset set;
    cairn_hdf5_enter();
    bool ok = open_dataset(file, object, &set, error) && holds_numbers(&set, error) &&
              has_shape(&set, set.info.shape, into->shape, error) && read_selection(&set, H5S_ALL, into, error);
    return cairn_hdf5_leave(ok, file, "read", object, error);
}

static bool has_sample(const dataset *set, int64_t index, cairn_shape wanted, cairn_error *error) {
    cairn_shape whole = set->info.shape, sample = {.rank = whole.rank - 1};
    if (!whole.rank || index < 0 || index >= whole.dim[0])
        return cairn_fail(error, "%s in %s has shape %s, and so no sample %" PRId64, set->object, set->file->path,
                          cairn_shape_text(whole).text, index);
    memcpy(sample.dim, whole.dim + 1, (size_t)sample.rank * sizeof *sample.dim);
    return has_shape(set, sample, wanted, error);
}

bool cairn_hdf5_read_sample(cairn_hdf5 *file, const char *object, int64_t index, const cairn_array *into,
                            cairn_error *error) {
    dataset set;
    cairn_hdf5_enter();
    bool ok = open_dataset(file, object, &set, error) && holds_numbers(&set, error) &&
              has_sample(&set, index, into->shape, error) &&
              read_selection(&set, cairn_hdf5_select(set.id, index, 1), into, error);
    return cairn_hdf5_leave(ok, file, "read", object, error);
}

static bool open_scalar(const cairn_hdf5 *file, const char *object, dataset *set, cairn_error *error) {
    return open_dataset(file, object, set, error) &&
           (cairn_shape_count(set->info.shape) == 1 || has_shape(set, set->info.shape, (cairn_shape){0}, error));
}

static bool read_number(const cairn_hdf5 *file, const char *object, hid_t type, void *value, cairn_error *error) {
    dataset set;
    return open_scalar(file, object, &set, error) && holds_numbers(&set, error) &&
           H5Dread(set.id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value) >= 0;
}

bool cairn_hdf5_read_int(cairn_hdf5 *file, const char *object, int64_t *value, cairn_error *error) {
    cairn_hdf5_enter();
    return cairn_hdf5_leave(read_number(file, object, H5T_NATIVE_INT64, value, error), file, "read", object, error);
}

bool cairn_hdf5_read_ints(cairn_hdf5 *file, const char *object, int64_t *values, int64_t count, cairn_error *error) {
    dataset set;
    cairn_hdf5_enter();
    bool ok = open_dataset(file, object, &set, error) && holds_numbers(&set, error) &&
              has_shape(&set, set.info.shape, CAIRN_SHAPE(count), error) &&
              H5Dread(set.id, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    return cairn_hdf5_leave(ok, file, "read", object, error);
}

bool cairn_hdf5_read_double(cairn_hdf5 *file, const char *object, double *value, cairn_error *error) {
    cairn_hdf5_enter();
    return cairn_hdf5_leave(read_number(file, object, H5T_NATIVE_DOUBLE, value, error), file, "read", object, error);
}

static const char *read_text(const dataset *set, cairn_arena *arena, cairn_error *error) {
    if (set->info.kind != CAIRN_HDF5_STRING || set->info.item_bytes > MAX_STRING_BYTES) {
        cairn_fail(error, "%s in %s is not a string of at most %d bytes", set->object, set->file->path,
                   MAX_STRING_BYTES);
        return NULL;
    }
    hid_t type = cairn_hdf5_hold(H5Dget_type(set->id));
    void *item = cairn_arena_alloc(arena, set->info.item_bytes + 1);
    if (H5Dread(set->id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, item) < 0)
        return NULL;
    if (H5Tis_variable_str(type) <= 0)
        return item;
    char *owned = *(char **)item;
    const char *text = cairn_arena_printf(arena, "%s", owned ? owned : "");
    H5free_memory(owned);
    return text;
}

const char *cairn_hdf5_read_string(cairn_hdf5 *file, const char *object, cairn_arena *arena, cairn_error *error) {
    dataset set;
    cairn_hdf5_enter();
    const char *text = open_scalar(file, object, &set, error) ? read_text(&set, arena, error) : NULL;
    return cairn_hdf5_leave(text, file, "read", object, error) ? text : NULL;
}

bool cairn_hdf5_read_attribute(cairn_hdf5 *file, const char *name, int64_t *value, cairn_error *error) {
    cairn_hdf5_enter();
    hid_t attribute = cairn_hdf5_hold(H5Aopen(file->id, name, H5P_DEFAULT));
    bool ok = attribute >= 0;
    if (ok && H5Sget_simple_extent_npoints(cairn_hdf5_hold(H5Aget_space(attribute))) != 1)
        ok = cairn_fail(error, "the attribute %s in %s is not a single number", name, file->path);
    ok = ok && H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    return cairn_hdf5_leave(ok, file, "read the attribute", name, error);
}
