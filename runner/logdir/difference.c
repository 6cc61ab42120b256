#include "runner/logdir/difference.h"

#include "runner/logdir/logdir.h"
#include "runner/logdir/metrics.h"

#include <cJSON.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    FILE *file;
    char *text;
    size_t capacity;
    cJSON *line;  /* NULL at the end */
    double place; /* the step; a validation comes half a step later */
} line_reader;

static const char *split_of(const cJSON *line) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(line, "split"));
}

/* It passes over what is no line of metrics, such as the torn end that a kill leaves. */
static void read_line(line_reader *reader) {
    do {
        cJSON_Delete(reader->line);
        reader->line = NULL;
        if (getline(&reader->text, &reader->capacity, reader->file) < 0)
            return;
        reader->line = cJSON_Parse(reader->text);
        reader->place = cJSON_GetNumberValue(cJSON_GetObjectItem(reader->line, "step"));
    } while (!(reader->place >= 0 && reader->place < 0x1p52) || !split_of(reader->line));
    reader->place += strcmp(split_of(reader->line), "train") ? 0.5 : 0;
    for (cJSON *item = reader->line->child, *next; item; item = next) {
        next = item->next;
        if (cairn_is_cost_key(item->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(reader->line, item));
    }
}

/* cJSON's own comparison allows numbers a tolerance. */
static bool same_value(const cJSON *a, const cJSON *b) {
    return cJSON_IsNumber(a) && cJSON_IsNumber(b) ? a->valuedouble == b->valuedouble : cJSON_Compare(a, b, true);
}

static const char *value_text(cairn_arena *arena, const cJSON *value) {
    char *printed = value ? cJSON_PrintUnformatted(value) : NULL;
    const char *text = cairn_arena_printf(arena, "%s", printed ? printed : "absent");
    cJSON_free(printed);
    return text;
}

static const char *line_difference(cairn_arena *arena, const line_reader readers[2]) {
    for (int side = 0; side < 2; side++)
        for (const cJSON *item = readers[side].line->child; item; item = item->next) {
            const cJSON *a = cJSON_GetObjectItem(readers[0].line, item->string);
            const cJSON *b = cJSON_GetObjectItem(readers[1].line, item->string);
            if (!same_value(a, b))
                return cairn_arena_printf(arena, "%s %s is %s and %s", split_of(readers[0].line), item->string,
                                          value_text(arena, a), value_text(arena, b));
        }
    return NULL;
}

static void compare_lines(cairn_arena *arena, line_reader readers[2], cairn_difference *difference) {
    read_line(&readers[0]);
    read_line(&readers[1]);
    while (readers[0].line && readers[1].line && !difference->text) {
        if (readers[0].place == readers[1].place) {
            difference->compared++;
            difference->step = (int64_t)readers[0].place;
            difference->text = line_difference(arena, readers);
            read_line(&readers[0]);
            read_line(&readers[1]);
        } else
            read_line(&readers[readers[1].place < readers[0].place]);
    }
}

bool cairn_metrics_difference(cairn_arena *arena, const char *const logdirs[2], cairn_difference *difference,
                              cairn_error *error) {
    *difference = (cairn_difference){0};
    line_reader readers[2] = {0};
    bool ok = true;
    for (int side = 0; side < 2; side++) {
        readers[side].path = cairn_logdir_join(arena, logdirs[side], "metrics.jsonl");
        readers[side].file = fopen(readers[side].path, "re");
        if (!readers[side].file && errno != ENOENT)
            ok = cairn_fail(error, "cannot read %s: %s", readers[side].path, strerror(errno));
    }
    if (readers[0].file && readers[1].file)
        compare_lines(arena, readers, difference);
    for (line_reader *reader = readers; reader < readers + 2; reader++) {
        if (reader->file && ferror(reader->file))
            ok = cairn_fail(error, "cannot read %s to its end", reader->path);
        if (reader->file)
            fclose(reader->file);
        cJSON_Delete(reader->line);
        free(reader->text);
    }
    return ok;
}

static const char *values_difference(cairn_arena *arena, const cairn_array tensors[2]) {
    const uint32_t *bits[] = {tensors[0].data, tensors[1].data};
    const float *a = tensors[0].data, *b = tensors[1].data;
    int64_t count = cairn_shape_count(tensors[0].shape), differing = 0;
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        if (bits[0][i] != bits[1][i]) {
            differing++;
            double gap = fabs((double)a[i] - b[i]);
            largest = isnan(gap) || gap > largest ? gap : largest;
        }
    return differing ? cairn_arena_printf(arena, "differs in %" PRId64 " of %" PRId64 " values, by up to %.3g",
                                          differing, count, largest)
                     : NULL;
}

static bool read_tensor(cairn_arena *arena, cairn_hdf5 *file, const char *object, cairn_array *tensor,
                        cairn_error *error) {
    cairn_hdf5_info info;
    if (!cairn_hdf5_describe(file, object, &info, error))
        return false;
    *tensor = (cairn_array){.dtype = CAIRN_F32, .shape = info.shape};
    tensor->data = cairn_arena_buffer(arena, cairn_array_bytes(tensor), error);
    return tensor->data && cairn_hdf5_read(file, object, tensor, error);
}

static bool compare_tensor(cairn_arena *arena, const cairn_checkpoint files[2], const char *object, const char **text,
                           cairn_error *error) {
    for (int side = 0; side < 2; side++)
        if (!cairn_hdf5_has(files[side].file, object)) {
            *text = cairn_arena_printf(arena, "is not in %s", files[side].path);
            return true;
        }
    cairn_arena scratch = {0};
    cairn_array tensors[2];
    bool ok = read_tensor(&scratch, files[0].file, object, &tensors[0], error) &&
              read_tensor(&scratch, files[1].file, object, &tensors[1], error);
    if (ok && cairn_shape_equal(tensors[0].shape, tensors[1].shape))
        *text = values_difference(arena, tensors);
    else if (ok)
        *text = cairn_arena_printf(arena, "has the shapes %s and %s", cairn_shape_text(tensors[0].shape).text,
                                   cairn_shape_text(tensors[1].shape).text);
    cairn_arena_free(&scratch);
    return ok;
}

static bool add_objects(cairn_arena *arena, cairn_hdf5 *file, const char *group, cairn_names *objects,
                        cairn_error *error) {
    cairn_names names;
    if (!cairn_hdf5_list(file, group, arena, &names, error))
        return false;
    for (int i = 0; i < names.count; i++)
        CAIRN_PUSH(arena, objects, cairn_arena_printf(arena, "%s/%s", group, names.at[i]));
    return true;
}

/* Those of either file, sorted. */
static bool list_tensors(cairn_arena *arena, const cairn_checkpoint files[2], cairn_names *objects,
                         cairn_error *error) {
    bool with_state = cairn_hdf5_has(files[0].file, "/optimizer") && cairn_hdf5_has(files[1].file, "/optimizer");
    for (int side = 0; side < 2; side++) {
        cairn_hdf5 *file = files[side].file;
        cairn_names slots = {0};
        if (!add_objects(arena, file, "/model", objects, error) ||
            (with_state && !cairn_hdf5_list_groups(file, "/optimizer", arena, &slots, error)))
            return false;
        for (int i = 0; i < slots.count; i++)
            if (!add_objects(arena, file, cairn_arena_printf(arena, "/optimizer/%s", slots.at[i]), objects, error))
                return false;
    }
    *objects = cairn_sorted_set(*objects);
    return true;
}

bool cairn_tensors_difference(cairn_arena *arena, const cairn_checkpoint files[2], cairn_difference *difference,
                              cairn_error *error) {
    cairn_names objects = {0};
    if (!list_tensors(arena, files, &objects, error))
        return false;
    const char *first = NULL;
    int differing = 0;
    for (int i = 0; i < objects.count; i++) {
        const char *text = NULL;
        if (!compare_tensor(arena, files, objects.at[i], &text, error))
            return false;
        if (text && !differing++)
            first = cairn_arena_printf(arena, "%s %s", objects.at[i], text);
    }
    *difference = (cairn_difference){.compared = objects.count};
    if (first)
        difference->text = cairn_arena_printf(arena, "%s (%d of %d tensors differ)", first, differing, objects.count);
    return true;
}
