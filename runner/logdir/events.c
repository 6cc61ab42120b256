#include "runner/logdir/events.h"

#include "formats/tfevents.h"
#include "runner/config/scalar.h"
#include "runner/config/text.h"
#include "runner/logdir/logdir.h"
#include "runner/logdir/metrics.h"
#include "runner/logdir/pictures.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Between the two stands the time. The suffix keeps a resume away from the files that other programs put there. */
#define NAME_PREFIX "events.out.tfevents."
#define NAME_SUFFIX ".cairn"

#define VAL_TAGS "val/"

enum { MAX_PICTURE_BYTES = 256 << 20 };

static bool write_failed(const char *path, cairn_error *error) {
    return cairn_fail(error, "cannot write %s: %s", path, strerror(errno));
}

/* Where a run stands. `validated` counts down over the files, since each validation is one event. */
typedef struct {
    int64_t step;
    int validated;
} position;

static bool is_before(cairn_event_label label, position *end) {
    bool of_validation = label.tag.size >= strlen(VAL_TAGS) && !memcmp(label.tag.data, VAL_TAGS, strlen(VAL_TAGS));
    if (label.step == end->step && of_validation)
        return end->validated-- > 0;
    return !label.tag.size || label.step <= end->step;
}

static bool cut_back(int file, position *end) {
    off_t size = lseek(file, 0, SEEK_END);
    if (size <= 0)
        return !size;
    char *data = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return false;
    cairn_bytes rest = {data, (size_t)size};
    off_t kept = 0;
    for (cairn_event_label label; cairn_event_take(&rest, &label) && is_before(label, end);)
        kept = rest.data - data;
    munmap(data, (size_t)size);
    return kept == size || (!ftruncate(file, kept) && !fsync(file));
}

static bool cut_file(const char *path, position *end, cairn_error *error) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    bool ok = (file >= 0 && cut_back(file, end)) || write_failed(path, error);
    if (file >= 0)
        close(file);
    return ok;
}

static bool append(cairn_events *events, cairn_bytes records, cairn_error *error) {
    return (fwrite(records.data, 1, records.size, events->file) == records.size && !fflush(events->file)) ||
           write_failed(events->path, error);
}

bool cairn_events_open(cairn_events *events, cairn_arena *arena, const char *logdir, int64_t step, int validated,
                       cairn_error *error) {
    cairn_names names = {0};
    if (!cairn_list_folder(arena, logdir, &names, error))
        return false;
    position end = {step, validated};
    int64_t stamp = time(NULL);
    for (int i = 0; i < names.count; i++) {
        int64_t earlier = cairn_logdir_number(names.at[i], NAME_PREFIX, NAME_SUFFIX);
        if (earlier >= 0 && !cut_file(cairn_logdir_join(arena, logdir, names.at[i]), &end, error))
            return false;
        stamp = MAX(stamp, earlier + 1); /* readers go by the names' order, whatever this machine's clock says */
    }
    const char *path = cairn_arena_printf(arena, "%s/" NAME_PREFIX "%010" PRId64 NAME_SUFFIX, logdir, stamp);
    *events = (cairn_events){path, fopen(path, "wxe")};
    return events->file ? append(events, cairn_events_opening(arena, step + 1), error) : write_failed(path, error);
}

/* TensorBoard rejects a tag that is not UTF-8, as the name of a sample's file may be. */
static const char *tag_of(cairn_arena *arena, const char *group, const char *name) {
    char *tag = cairn_arena_printf(arena, "%s%s", group, name);
    for (char *at = cairn_is_utf8(tag) ? "" : tag; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return tag;
}

static bool finish(cairn_events *events, cairn_event *event, cairn_error *error) {
    bool ok = append(events, cairn_event_record(event), error);
    cairn_arena_free(event->arena);
    return ok;
}

/* A user who clears the folder at this moment should not end the run. */
static void add_pictures(cairn_event *event, const char *folder, const char *group) {
    cairn_pictures pictures = cairn_pictures_in(event->arena, folder);
    for (int i = 0; i < pictures.count; i++) {
        const cairn_picture *picture = &pictures.at[i];
        cairn_bytes png;
        if (picture->step == event->step &&
            cairn_read_file(event->arena, picture->path, MAX_PICTURE_BYTES, &png, &(cairn_error){0}))
            cairn_event_add_png(event, tag_of(event->arena, group, picture->name), png);
    }
}

bool cairn_events_add_line(cairn_events *events, const cJSON *line, const char *pictures, cairn_error *error) {
    cairn_arena arena = {0};
    cairn_event event = {.arena = &arena, .step = (int64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(line, "step"))};
    const char *set = cJSON_GetStringValue(cJSON_GetObjectItem(line, "dataset"));
    const char *group = set ? cairn_arena_printf(&arena, VAL_TAGS "%s/", set) : "train/";
    for (const cJSON *item = line->child; item; item = item->next) {
        double value;
        if (cairn_metric_value(item, &value))
            cairn_event_add_scalar(
                &event, tag_of(&arena, cairn_is_cost_key(item->string) ? "cost/" : group, item->string), (float)value);
    }
    if (!event.values.count) /* a set with no ground truth still needs its event */
        cairn_event_add_scalar(&event, tag_of(&arena, group, "loss"), NAN);
    if (pictures)
        add_pictures(&event, pictures, cairn_arena_printf(&arena, "%spictures/", group));
    return finish(events, &event, error);
}

/* Markdown shows indented lines as they are. */
bool cairn_events_add_config(cairn_events *events, int64_t step, const char *yaml, cairn_error *error) {
    cairn_event event = {.arena = &(cairn_arena){0}, .step = step};
    cairn_text text = {0};
    for (const char *at = yaml; *at; at++) {
        if (at == yaml || at[-1] == '\n')
            cairn_text_add(event.arena, &text, "    ");
        cairn_text_add_bytes(event.arena, &text, at, 1);
    }
    cairn_event_add_markdown(&event, "config", cairn_text_take(&text));
    return finish(events, &event, error);
}

bool cairn_events_sync(cairn_events *events, cairn_error *error) {
    return (!ferror(events->file) && !fsync(fileno(events->file))) || write_failed(events->path, error);
}

void cairn_events_close(cairn_events *events) {
    if (events->file)
        fclose(events->file);
    events->file = NULL;
}
