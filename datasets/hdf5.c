/* One HDF5 file whose root arrays are the task's fields, samples first. */

#include "formats/hdf5.h"
#include "tasks/plain.h"

#include <inttypes.h>

typedef struct {
    const char *path;
} hdf5_config;

typedef struct {
    cairn_source source;
    const cairn_task *task;
    const char *path;
    cairn_hdf5 *file;
    cairn_fields stored; /* the shapes of the whole arrays, in the task's dtypes */
} hdf5_source;

static const double max_sample_bytes = 1 << 30; /* of one field */

static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    (void)random;
    const hdf5_source *self = (const hdf5_source *)source;
    *sample = cairn_fields_sample(&self->stored, 0);
    bool ok = cairn_fields_allocate(sample, arena, error);
    for (int i = 0; ok && i < sample->count; i++)
        ok = cairn_hdf5_read_sample(self->file, sample->at[i].name, index, &sample->at[i], error);
    if (ok && !self->task->complete(sample, arena, error)) {
        cairn_error_prefix(error, "%s, sample %" PRId64 ": ", self->path, index);
        return false;
    }
    return ok;
}

static void close_file(cairn_source *source) {
    cairn_hdf5_close(((hdf5_source *)source)->file);
}

static bool add_stored(hdf5_source *self, const cairn_field_spec *spec, cairn_error *error) {
    cairn_hdf5_info info;
    if (!cairn_hdf5_describe(self->file, spec->name, &info, error))
        return false;
    if (info.kind != CAIRN_HDF5_FLOAT && info.kind != CAIRN_HDF5_INTEGER)
        return cairn_refuse(error, "%s in %s does not hold numbers", spec->name, self->path);
    cairn_array array = {.name = spec->name, .dtype = spec->dtype, .shape = info.shape};
    if (info.shape.rank && (double)cairn_array_bytes(&array) > max_sample_bytes * (double)info.shape.dim[0])
        return cairn_refuse(error, "%s in %s has shape %s; the limit for one sample is %s", spec->name, self->path,
                            cairn_shape_text(info.shape).text, cairn_bytes_text(max_sample_bytes).text);
    self->stored.at[self->stored.count++] = array;
    return true;
}

static void advise_layout(const cairn_field_spec *specs, cairn_error *error) {
    for (const cairn_field_spec *spec = specs; spec->name; spec++)
        cairn_error_advise(error, "  /%s  %s %s%s", spec->name, cairn_dtype_name(spec->dtype),
                           cairn_field_axes_text(spec).text, spec->derived || spec->optional ? " (optional)" : "");
}

static bool find_fields(hdf5_source *self, const cairn_field_spec *specs, cairn_error *error) {
    for (const cairn_field_spec *spec = specs; spec->name; spec++) {
        bool present = cairn_hdf5_has(self->file, spec->name);
        if (!present && !spec->derived && !spec->optional)
            return cairn_refuse(error, "%s has no array named %s", self->path, spec->name);
        if (present && !add_stored(self, spec, error))
            return false;
    }
    return true;
}

/* A model with no task gets every array, in the nearest dtype. */
static bool take_every_array(hdf5_source *self, cairn_error *error) {
    static cairn_arena lasting; /* the names of a sample's fields outlive its source */
    cairn_names names;
    if (!cairn_hdf5_list(self->file, "/", &lasting, &names, error))
        return false;
    if (!names.count || names.count > CAIRN_MAX_PLAIN_FIELDS)
        return cairn_refuse(error, "%s has %d arrays, but must have 1 to %d", self->path, names.count,
                            CAIRN_MAX_PLAIN_FIELDS);
    for (int i = 0; i < names.count; i++) {
        cairn_hdf5_info info;
        if (!cairn_hdf5_describe(self->file, names.at[i], &info, error))
            return false;
        cairn_dtype dtype = info.kind == CAIRN_HDF5_FLOAT ? CAIRN_F32 : info.item_bytes == 1 ? CAIRN_U8 : CAIRN_I32;
        if (!add_stored(self, &(cairn_field_spec){.name = names.at[i], .dtype = dtype}, error))
            return false;
        if (!info.shape.rank || info.shape.dim[0] != self->stored.at[0].shape.dim[0] || !cairn_shape_count(info.shape))
            return cairn_refuse(error,
                                "%s in %s is %s, but all arrays must have the same samples along their first axis",
                                names.at[i], self->path, cairn_shape_text(info.shape).text);
    }
    return true;
}

static bool check_shapes(const hdf5_source *self, cairn_error *error) {
    if (cairn_task_check(self->task, &self->stored, false, error))
        return true;
    cairn_error_prefix(error, "%s: ", self->path);
    return false;
}

static bool take_task_fields(hdf5_source *self, const cairn_dataset_request *request, cairn_error *error) {
    return find_fields(self, self->task->inputs, error) &&
           (request->split == CAIRN_SPLIT_PREDICT || find_fields(self, self->task->truth, error)) &&
           check_shapes(self, error);
}

static void advise_arrays(const cairn_task *task, const char *key, cairn_error *error) {
    cairn_error_advise(error, "set %s.path to an HDF5 file with %s", key,
                       cairn_is_plain(task) ? "an array for each of the model's inputs"
                                            : "these arrays, for N samples:");
    advise_layout(task->inputs, error);
    advise_layout(task->truth, error);
}

static cairn_source *open_hdf5(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const cairn_task *task = request->task;
    hdf5_source *self = CAIRN_NEW(arena, hdf5_source, 1);
    self->task = task;
    self->path = ((const hdf5_config *)request->config)->path;
    self->file = cairn_hdf5_open(self->path, error);
    if (!self->file ||
        !(cairn_is_plain(task) ? take_every_array(self, error) : take_task_fields(self, request, error))) {
        advise_arrays(task, request->key, error);
        cairn_hdf5_close(self->file);
        return NULL;
    }
    int64_t count = self->stored.at[0].shape.dim[0];
    const char *notice = cairn_arena_printf(
        arena, "hdf5: %" PRId64 " sample%s in %s%s", count, count == 1 ? "" : "s", self->path,
        request->split == CAIRN_SPLIT_TRAIN && !request->not_validated ? "; the run validates on its training samples"
                                                                       : "");
    self->source = (cairn_source){.count = count, .notice = notice, .read = read_sample, .close = close_file};
    CAIRN_PUSH(arena, &self->source.files, self->path);
    return &self->source;
}

static const cairn_option options[] = {
    CAIRN_STRING(hdf5_config, path, NULL, "an HDF5 file with one root array for each field, samples first"),
    {0},
};

const cairn_dataset cairn_dataset_hdf5 = {
    .component = {.name = "hdf5",
                  .summary = "Any model's fields from one HDF5 file, with no augmentation",
                  .options = options,
                  .config_size = sizeof(hdf5_config)},
    .open = open_hdf5,
};
