#include "runner/train/checkpoint.h"

#include <inttypes.h>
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
    {"/state/threads", INTEGER, offsetof(cairn_progress, threads)},
    {"/state/seconds", REAL, offsetof(cairn_progress, seconds)},
    {"/state/best_value", REAL, offsetof(cairn_progress, best_value)},
    {"/state/best_step", INTEGER, offsetof(cairn_progress, best_step)},
};

static const char best_metric_object[] = "/state/best_metric", updates_object[] = "/state/updates";

static const char *model_object(cairn_arena *arena, const cairn_param *param) {
    return cairn_arena_printf(arena, "/model/%s", param->name);
}

static const char *slot_object(cairn_arena *arena, const char *slot, const cairn_param *param) {
    return cairn_arena_printf(arena, "/optimizer/%s/%s", slot, param->name);
}

static cairn_array part_of(float *flat, const cairn_param *param) {
    return (cairn_array){.name = param->name, .dtype = CAIRN_F32, .shape = param->shape, .data = flat + param->offset};
}

static bool write_number(cairn_hdf5 *file, const char *object, number_kind kind, const void *value,
                         cairn_error *error) {
    if (kind == REAL)
        return cairn_hdf5_write_double(file, object, *(const double *)value, error);
    return (kind == INTEGER ? cairn_hdf5_write_int : cairn_hdf5_write_attribute)(file, object, *(const int64_t *)value,
                                                                                 error);
}

static bool write_header(cairn_hdf5 *file, const cairn_checkpoint_header *header, cairn_error *error) {
    const cairn_progress *progress = &header->progress;
    for (int i = 0; i < CAIRN_COUNT(numbers); i++)
        if (!write_number(file, numbers[i].object, numbers[i].kind, (const char *)progress + numbers[i].offset, error))
            return false;
    if (progress->best_metric && !cairn_hdf5_write_string(file, best_metric_object, progress->best_metric, error))
        return false;
    return cairn_hdf5_write_attribute(file, "format_version", CAIRN_CHECKPOINT_VERSION, error) &&
           cairn_hdf5_write_string(file, "/config", header->config, error);
}

static bool write_entry(cairn_arena *arena, cairn_hdf5 *file, const cairn_optimizer *optimizer,
                        const cairn_param *param, cairn_error *error) {
    if (param->alias_of)
        return cairn_hdf5_link(file, model_object(arena, param->alias_of), model_object(arena, param), error);
    for (int slot = 0; param->trained && slot < optimizer->slot_count; slot++) {
        cairn_array state = part_of(optimizer->slots[slot], param);
        if (!cairn_hdf5_write(file, slot_object(arena, optimizer->slot_names[slot], param), &state, error))
            return false;
    }
    cairn_array values = part_of(optimizer->params->values, param);
    return cairn_hdf5_write(file, model_object(arena, param), &values, error);
}

bool cairn_checkpoint_save(const char *path, const cairn_checkpoint_header *header, const cairn_optimizer *optimizer,
                           cairn_error *error) {
    cairn_hdf5 *file = cairn_hdf5_create(path, error);
    if (!file)
        return false;
    cairn_arena arena = {0};
    bool ok =
        write_header(file, header, error) && cairn_hdf5_write_int(file, updates_object, optimizer->updates, error);
    for (int i = 0; ok && i < optimizer->params->entries.count; i++)
        ok = write_entry(&arena, file, optimizer, optimizer->params->entries.at[i], error);
    cairn_arena_free(&arena);
    if (ok)
        return cairn_hdf5_publish(file, error);
    cairn_hdf5_close(file);
    return false;
}

static bool check_format(cairn_hdf5 *file, const char *path, cairn_error *error) {
    int64_t version = 0;
    cairn_error unversioned = {0}; /* weights that a script wrote need nothing but /model */
    if (cairn_hdf5_read_attribute(file, "format_version", &version, &unversioned) && version > CAIRN_CHECKPOINT_VERSION)
        return cairn_refuse(error,
                            "%s has checkpoint format %" PRId64 ", but this Cairn reads only up to %d\n  update Cairn",
                            path, version, CAIRN_CHECKPOINT_VERSION);
    return cairn_hdf5_has(file, "/model") ||
           cairn_fail(error, "%s is damaged or not a checkpoint: it has no /model", path);
}

cairn_hdf5 *cairn_checkpoint_open(const char *path, cairn_error *error) {
    cairn_hdf5 *file = cairn_hdf5_open(path, error);
    if (file && check_format(file, path, error))
        return file;
    cairn_hdf5_close(file);
    return NULL;
}

static bool read_count(cairn_hdf5 *file, const char *path, const char *object, number_kind kind, int64_t *count,
                       cairn_error *error) {
    if (!(kind == INTEGER ? cairn_hdf5_read_int : cairn_hdf5_read_attribute)(file, object, count, error))
        return false;
    return (*count >= 0 && *count < INT64_MAX / 2) ||
           cairn_fail(error, "%s is damaged: its %s is %" PRId64, path, object, *count);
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
    if (!cairn_hdf5_has(file, best_metric_object))
        return true;
    progress->best_metric = cairn_hdf5_read_string(file, best_metric_object, arena, error);
    return progress->best_metric != NULL;
}

bool cairn_checkpoint_read_header(cairn_arena *arena, const char *path, cairn_checkpoint_header *header,
                                  cairn_error *error) {
    *header = (cairn_checkpoint_header){0};
    cairn_hdf5 *file = cairn_checkpoint_open(path, error);
    if (file && read_progress(arena, file, path, &header->progress, error))
        header->config = cairn_hdf5_read_string(file, "/config", arena, error);
    cairn_hdf5_close(file);
    return header->config != NULL;
}

static bool read_entry(cairn_hdf5 *file, const char *path, const char *object, cairn_array into, cairn_error *error) {
    cairn_hdf5_info info;
    if (!cairn_hdf5_has(file, object))
        return cairn_refuse(error, "%s was saved from another model: it holds no %s", path, into.name);
    if (!cairn_hdf5_describe(file, object, &info, error))
        return false;
    if (!cairn_shape_equal(info.shape, into.shape))
        return cairn_refuse(error, "%s has shape %s, but %s holds %s", into.name, cairn_shape_text(into.shape).text,
                            path, cairn_shape_text(info.shape).text);
    return cairn_hdf5_read(file, object, &into, error);
}

static bool read_model(cairn_arena *arena, cairn_hdf5 *file, const char *path, const cairn_params *params,
                       cairn_error *error) {
    cairn_names names;
    if (!cairn_hdf5_list(file, "/model", arena, &names, error))
        return false;
    for (int i = 0; i < names.count; i++)
        if (!cairn_params_find(params, names.at[i]))
            return cairn_refuse(error, "%s was saved from another model: this one has no %s", path, names.at[i]);
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        if (!read_entry(file, path, model_object(arena, param), part_of(params->values, param), error))
            return false;
    }
    return true;
}

static bool read_slot(cairn_arena *arena, cairn_hdf5 *file, const char *path, const cairn_optimizer *optimizer,
                      int slot, cairn_error *error) {
    const cairn_params *params = optimizer->params;
    const char *name = optimizer->slot_names[slot];
    memset(optimizer->slots[slot], 0, (size_t)params->size * sizeof(float));
    for (int i = 0; i < params->entries.count; i++) {
        const cairn_param *param = params->entries.at[i];
        const char *object = slot_object(arena, name, param);
        cairn_array state = part_of(optimizer->slots[slot], param);
        if (cairn_hdf5_has(file, object)) {
            if (!cairn_hdf5_read(file, object, &state, error))
                return false;
        } else if (param->trained && optimizer->updates > 0) {
            return cairn_refuse(
                error,
                "%s holds no %s for %s: it was saved with another optimizer, or with that weight frozen\n"
                "  to go on from its weights alone, start a new run with trainer.loadckpt",
                path, name, param->name);
        }
    }
    return true;
}

bool cairn_checkpoint_restore(const char *path, cairn_optimizer *optimizer, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_hdf5 *file = cairn_checkpoint_open(path, error);
    bool ok = file && read_model(&arena, file, path, optimizer->params, error) &&
              read_count(file, path, updates_object, INTEGER, &optimizer->updates, error);
    for (int slot = 0; ok && slot < optimizer->slot_count; slot++)
        ok = read_slot(&arena, file, path, optimizer, slot, error);
    cairn_hdf5_close(file);
    cairn_arena_free(&arena);
    return ok;
}
