#include "runner/logdir/checkpoint.h"

#include "datasets/loader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef enum { ATTRIBUTE, INTEGER, REAL } number_kind;

/* Where each number of cairn_progress is kept. */
static const struct {
    const char *object;
    number_kind kind;
    size_t offset;
} numbers[] = {
    {"step", ATTRIBUTE, offsetof(cairn_progress, step)},
    {"epoch", ATTRIBUTE, offsetof(cairn_progress, epoch)},
    {"/state/data_position", INTEGER, offsetof(cairn_progress, data_position)},
    {"/state/skipped_steps", INTEGER, offsetof(cairn_progress, skipped_steps)},
    {"/state/skipped_in_a_row", INTEGER, offsetof(cairn_progress, skipped_in_a_row)},
    {"/state/replaced_samples", INTEGER, offsetof(cairn_progress, replaced_samples)},
    {"/state/threads", INTEGER, offsetof(cairn_progress, threads)},
    {"/state/seconds", REAL, offsetof(cairn_progress, seconds)},
    {"/state/best_value", REAL, offsetof(cairn_progress, best_value)},
    {"/state/best_step", INTEGER, offsetof(cairn_progress, best_step)},
};

static const char best_metric_object[] = "/state/best_metric", updates_object[] = "/state/updates";
static const char damaged_object[] = "/state/damaged_samples", classes_object[] = "/classes";
static const char scale_object[] = "/state/loss_scale", good_steps_object[] = "/state/loss_scale_good_steps";

void cairn_progress_take_best(cairn_progress *progress, const cairn_progress *from) {
    progress->best_metric = from->best_metric;
    progress->best_value = from->best_value;
    progress->best_step = from->best_step;
}

/* One flat buffer on its way to or from a file: the values, or a slot of the optimizer. */
typedef struct {
    cairn_arena *arena;
    cairn_hdf5 *file;
    const char *path;
    const cairn_params *params;
    const char *group;
    float *flat;
} section;

static section slot_section(section model, const cairn_optimizer *optimizer, int slot) {
    return (section){model.arena,
                     model.file,
                     model.path,
                     model.params,
                     .group = cairn_arena_printf(model.arena, "/optimizer/%s", optimizer->slot_names[slot]),
                     .flat = optimizer->slots[slot]};
}

static const char *object_of(const section *s, const cairn_param *param) {
    return cairn_arena_printf(s->arena, "%s/%s", s->group, param->name);
}

static cairn_array array_of(const section *s, const cairn_param *param) {
    return (cairn_array){.dtype = CAIRN_F32, .shape = param->shape, .data = s->flat + param->offset};
}

static bool write_number(cairn_hdf5 *file, const char *object, number_kind kind, const void *value,
                         cairn_error *error) {
    if (kind == REAL)
        return cairn_hdf5_write_double(file, object, *(const double *)value, error);
    return (kind == INTEGER ? cairn_hdf5_write_int : cairn_hdf5_write_attribute)(file, object, *(const int64_t *)value,
                                                                                 error);
}

static bool write_header(cairn_arena *arena, cairn_hdf5 *file, const cairn_checkpoint_header *header,
                         cairn_error *error) {
    const cairn_progress *progress = &header->progress;
    for (int i = 0; i < CAIRN_COUNT(numbers); i++)
        if (!write_number(file, numbers[i].object, numbers[i].kind, (const char *)progress + numbers[i].offset, error))
            return false;
    if (progress->best_metric && !cairn_hdf5_write_string(file, best_metric_object, progress->best_metric, error))
        return false;
    if (progress->damaged.count &&
        !cairn_hdf5_write_ints(file, damaged_object, progress->damaged.at, progress->damaged.count, error))
        return false;
    if (header->classes.count &&
        !cairn_hdf5_write_string(file, classes_object, cairn_classes_json(header->classes, arena), error))
        return false;
    return cairn_hdf5_write_attribute(file, "format_version", CAIRN_FORMAT_VERSION, error) &&
           cairn_hdf5_write_string(file, "/config", header->config, error);
}

static bool write_tensor(const section *s, const cairn_param *param, cairn_error *error) {
    if (param->alias_of)
        return cairn_hdf5_link(s->file, object_of(s, param->alias_of), object_of(s, param), error);
    cairn_array array = array_of(s, param);
    return cairn_hdf5_write(s->file, object_of(s, param), &array, error);
}

static bool write_section(section s, bool trained_only, cairn_error *error) {
    for (int i = 0; i < s.params->entries.count; i++) {
        const cairn_param *param = s.params->entries.at[i];
        if ((param->trained || !trained_only) && !write_tensor(&s, param, error))
            return false;
    }
    return true;
}

static bool write_loss_scale(cairn_hdf5 *file, const cairn_loss_scale *scale, cairn_error *error) {
    return !scale->value || (cairn_hdf5_write_double(file, scale_object, scale->value, error) &&
                             cairn_hdf5_write_int(file, good_steps_object, scale->good_steps, error));
}

cairn_hdf5 *cairn_checkpoint_draft(const char *path, const cairn_checkpoint_header *header,
                                   const cairn_optimizer *optimizer, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_hdf5 *file = cairn_hdf5_create_sealed(path, error);
    section model = {&arena, file, path, optimizer->params, .group = "/model", .flat = optimizer->params->values};
    bool ok = file && write_header(&arena, file, header, error) && write_section(model, false, error) &&
              cairn_hdf5_write_int(file, updates_object, optimizer->updates, error) &&
              write_loss_scale(file, &optimizer->loss_scale, error);
    for (int slot = 0; ok && slot < optimizer->slot_count; slot++)
        ok = write_section(slot_section(model, optimizer, slot), true, error);
    cairn_arena_free(&arena);
    if (ok)
        return file;
    cairn_hdf5_close(file);
    return NULL;
}

static bool check_format(cairn_hdf5 *file, const char *path, cairn_error *error) {
    int64_t version = 0;
    cairn_error unversioned = {0}; /* weights that a script wrote need nothing but /model */
    if (cairn_hdf5_read_attribute(file, "format_version", &version, &unversioned) && version > CAIRN_FORMAT_VERSION)
        return cairn_refuse(error,
                            "%s has checkpoint format %" PRId64 ", but this Cairn reads only up to %d\n  update Cairn",
                            path, version, CAIRN_FORMAT_VERSION);
    return cairn_hdf5_has(file, "/model") ||
           cairn_fail(error, "%s is damaged or not a checkpoint: it has no /model", path);
}

static bool open_checked(cairn_checkpoint *checkpoint, const char *path, bool even_broken, cairn_error *error) {
    *checkpoint = (cairn_checkpoint){.path = path};
    if (!cairn_is_file(path))
        return cairn_fail(error, "cannot read %s: there is no such file", path);
    if (!cairn_seal_check(path, &checkpoint->seal, error))
        return false;
    if (checkpoint->seal == CAIRN_SEAL_BROKEN && !even_broken)
        return cairn_fail(error, "%s is damaged or was edited: its checksum does not match", path);
    checkpoint->file = cairn_hdf5_open(path, error);
    if (checkpoint->file && check_format(checkpoint->file, path, error))
        return true;
    cairn_hdf5_close(checkpoint->file);
    checkpoint->file = NULL;
    return false;
}

bool cairn_checkpoint_open(cairn_checkpoint *checkpoint, const char *path, cairn_error *error) {
    return open_checked(checkpoint, path, false, error);
}

bool cairn_checkpoint_open_any(cairn_checkpoint *checkpoint, const char *path, cairn_error *error) {
    return open_checked(checkpoint, path, true, error);
}

bool cairn_is_checkpoint(const char *path) {
    cairn_checkpoint checkpoint;
    cairn_error reason = {0};
    bool opened = cairn_checkpoint_open(&checkpoint, path, &reason);
    cairn_hdf5_close(checkpoint.file);
    return opened || reason.status == CAIRN_REFUSED || (checkpoint.seal == CAIRN_SEAL_BROKEN && cairn_has_seal(path));
}

const char *cairn_checkpoint_caveat(cairn_arena *arena, const cairn_checkpoint *checkpoint) {
    if (checkpoint->seal == CAIRN_SEAL_SOUND)
        return NULL;
    if (checkpoint->seal == CAIRN_SEAL_ABSENT)
        return cairn_arena_printf(arena, "%s has no checksum, so it is taken as it is", checkpoint->path);
    return cairn_arena_printf(arena, "warning: the checksum of %s does not match: unless you edited it, IT IS DAMAGED",
                              checkpoint->path);
}

static bool read_count(cairn_hdf5 *file, const char *path, const char *object, number_kind kind, int64_t *count,
                       cairn_error *error) {
    if (!(kind == INTEGER ? cairn_hdf5_read_int : cairn_hdf5_read_attribute)(file, object, count, error))
        return false;
    return (*count >= 0 && *count < INT64_MAX / 2) ||
           cairn_fail(error, "%s is damaged: its %s is %" PRId64, path, object, *count);
}

static bool read_damaged(cairn_arena *arena, cairn_hdf5 *file, const char *path, cairn_progress *progress,
                         cairn_error *error) {
    cairn_hdf5_info info;
    if (!cairn_hdf5_describe(file, damaged_object, &info, error))
        return false;
    int64_t count = cairn_shape_count(info.shape);
    if (count > CAIRN_MAX_DAMAGED)
        return cairn_fail(error, "%s is damaged: its %s has %" PRId64 " values", path, damaged_object, count);
    progress->damaged.at = CAIRN_NEW(arena, int64_t, count);
    progress->damaged.count = progress->damaged.capacity = (int)count;
    return cairn_hdf5_read_ints(file, damaged_object, progress->damaged.at, count, error);
}

static bool read_progress(cairn_arena *arena, cairn_hdf5 *file, const char *path, cairn_progress *progress,
                          cairn_error *error) {
    for (int i = 0; i < CAIRN_COUNT(numbers); i++) {
        void *value = (char *)progress + numbers[i].offset;
        bool ok = numbers[i].kind == REAL ? cairn_hdf5_read_double(file, numbers[i].object, value, error)
                                          : read_count(file, path, numbers[i].object, numbers[i].kind, value, error);
        if (!ok)
            return false;
    }
    if (cairn_hdf5_has(file, damaged_object) && !read_damaged(arena, file, path, progress, error))
        return false;
    if (!cairn_hdf5_has(file, best_metric_object))
        return true;
    progress->best_metric = cairn_hdf5_read_string(file, best_metric_object, arena, error);
    return progress->best_metric != NULL;
}

static bool read_classes(cairn_arena *arena, const cairn_checkpoint *checkpoint, cairn_classes *classes,
                         cairn_error *error) {
    if (!cairn_hdf5_has(checkpoint->file, classes_object))
        return true;
    const char *json = cairn_hdf5_read_string(checkpoint->file, classes_object, arena, error);
    return json && (cairn_classes_parse(json, arena, classes) ||
                    cairn_fail(error, "%s is damaged: its %s is not a JSON list of ids and names", checkpoint->path,
                               classes_object));
}

bool cairn_checkpoint_header_of(cairn_arena *arena, const cairn_checkpoint *checkpoint, cairn_checkpoint_header *header,
                                cairn_error *error) {
    *header = (cairn_checkpoint_header){.unchecked = checkpoint->seal != CAIRN_SEAL_SOUND};
    if (read_progress(arena, checkpoint->file, checkpoint->path, &header->progress, error) &&
        read_classes(arena, checkpoint, &header->classes, error))
        header->config = cairn_hdf5_read_string(checkpoint->file, "/config", arena, error);
    return header->config != NULL;
}

bool cairn_checkpoint_read_header(cairn_arena *arena, const char *path, cairn_checkpoint_header *header,
                                  cairn_error *error) {
    cairn_checkpoint checkpoint;
    bool ok = cairn_checkpoint_open(&checkpoint, path, error) &&
              cairn_checkpoint_header_of(arena, &checkpoint, header, error);
    cairn_hdf5_close(checkpoint.file);
    return ok;
}

static bool read_tensor(const section *s, const cairn_param *param, cairn_error *error) {
    const char *object = object_of(s, param);
    cairn_array array = array_of(s, param);
    cairn_hdf5_info info;
    if (!cairn_hdf5_describe(s->file, object, &info, error))
        return false;
    if (!cairn_shape_equal(info.shape, param->shape))
        return cairn_refuse(error, "%s has shape %s, but %s holds %s", param->name, cairn_shape_text(param->shape).text,
                            s->path, cairn_shape_text(info.shape).text);
    return cairn_hdf5_read(s->file, object, &array, error);
}

static bool read_model(section s, cairn_error *error) {
    cairn_names names;
    if (!cairn_hdf5_list(s.file, s.group, s.arena, &names, error))
        return false;
    for (int i = 0; i < names.count; i++)
        if (!cairn_params_find(s.params, names.at[i]))
            return cairn_refuse(error, "%s was saved from another model: this one has no %s", s.path, names.at[i]);
    for (int i = 0; i < s.params->entries.count; i++) {
        const cairn_param *param = s.params->entries.at[i];
        if (!cairn_hdf5_has(s.file, object_of(&s, param)))
            return cairn_refuse(error, "%s was saved from another model: it holds no %s", s.path, param->name);
        if (!param->alias_of && !read_tensor(&s, param, error))
            return false;
    }
    return true;
}

/* Before the first update the state is all zeros, and need not have been saved. */
static bool read_slot(section s, int64_t updates, cairn_error *error) {
    memset(s.flat, 0, cairn_params_changing_bytes(s.params));
    if (!updates)
        return true;
    for (int i = 0; i < s.params->entries.count; i++) {
        const cairn_param *param = s.params->entries.at[i];
        bool saved = cairn_hdf5_has(s.file, object_of(&s, param));
        if (param->trained && !saved)
            return cairn_refuse(error,
                                "%s holds no %s: it was saved with another optimizer, or with that weight frozen\n"
                                "  to go on from its weights alone, start a new run with trainer.loadckpt",
                                s.path, object_of(&s, param));
        if (saved && !read_tensor(&s, param, error))
            return false;
    }
    return true;
}

/* A run that turns to fp16 only now keeps the scale that it begins with. */
static bool read_loss_scale(cairn_hdf5 *file, const char *path, cairn_loss_scale *scale, cairn_error *error) {
    if (!scale->value || !cairn_hdf5_has(file, scale_object))
        return true;
    double value = 0;
    if (!cairn_hdf5_read_double(file, scale_object, &value, error))
        return false;
    if (!(value >= 1 && isfinite(value)))
        return cairn_fail(error, "%s is damaged: its %s is %g", path, scale_object, value);
    scale->value = value;
    return read_count(file, path, good_steps_object, INTEGER, &scale->good_steps, error);
}

bool cairn_checkpoint_restore(const char *path, cairn_optimizer *optimizer, cairn_error *error) {
    cairn_checkpoint checkpoint;
    if (!cairn_checkpoint_open(&checkpoint, path, error))
        return false;
    cairn_arena arena = {0};
    cairn_hdf5 *file = checkpoint.file;
    section model = {&arena, file, path, optimizer->params, .group = "/model", .flat = optimizer->params->values};
    bool ok = read_model(model, error) && read_count(file, path, updates_object, INTEGER, &optimizer->updates, error);
    for (int slot = 0; ok && slot < optimizer->slot_count; slot++)
        ok = read_slot(slot_section(model, optimizer, slot), optimizer->updates, error);
    ok = ok && read_loss_scale(file, path, &optimizer->loss_scale, error);
    cairn_hdf5_close(file);
    cairn_arena_free(&arena);
    return ok;
}
