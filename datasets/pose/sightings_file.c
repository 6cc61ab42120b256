#include "datasets/pose/sightings.h"

#include "datasets/bop/json.h"
#include "formats/csv.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { SCENE, IMAGE, OBJECT, SCORE, ROTATION, TRANSLATION, X1, Y1, X2, Y2, COLUMNS, ABSENT = -1 };

static const char *const column_names[] = {"scene_id", "im_id", "obj_id", "score", "R", "t", "x1", "y1", "x2", "y2"};

_Static_assert(+SCENE == CAIRN_SCENE_ID && +IMAGE == CAIRN_IMAGE_ID && +OBJECT == CAIRN_OBJECT_ID, "ids are in order");

typedef struct {
    int place[COLUMNS];
    cairn_names cells;
} row;

static const char *cell(const row *r, int column) {
    return r->place[column] < r->cells.count ? r->cells.at[r->place[column]] : "";
}

/* An absent column leaves the values as they are. */
static bool read_numbers(const row *r, int column, int count, double *values, cairn_error *error) {
    if (r->place[column] == ABSENT)
        return true;
    const char *text = cell(r, column);
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        char *end;
        values[i] = strtod(text, &end);
        ok = end > text && fabs(values[i]) < 1e30;
        text = end;
    }
    return (ok && !*text) || cairn_fail(error, "%s is \"%.80s\", but must be %d number%s", column_names[column],
                                        cell(r, column), count, count > 1 ? "s with spaces between" : "");
}

static bool read_pose(const row *r, cairn_pose *pose, cairn_error *error) {
    double R[9] = {0}, t[3] = {0};
    if (!read_numbers(r, ROTATION, 9, R, error) || !read_numbers(r, TRANSLATION, 3, t, error))
        return false;
    memcpy(pose->rotation.at, R, sizeof R);
    pose->translation = (cairn_vec3){t[0] / 1000, t[1] / 1000, t[2] / 1000};
    return fabs(cairn_mat3_determinant(pose->rotation) - 1) < 0.1 || cairn_fail(error, "R is not a rotation");
}

static bool read_box(const row *r, double *box, cairn_error *error) {
    for (int i = 0; i < 4; i++)
        if (!read_numbers(r, X1 + i, 1, &box[i], error))
            return false;
    return (box[0] <= box[2] && box[1] <= box[3]) ||
           cairn_fail(error, "x2 and y2 must be the box's far corner, and not less than x1 and y1");
}

static bool read_row(const row *r, bool posed, cairn_sighting *seen, cairn_error *error) {
    for (int column = SCENE; column <= OBJECT; column++) {
        seen->ids[column] = r->place[column] == ABSENT ? 0 : cairn_number_in_name(cell(r, column));
        if (seen->ids[column] < 0)
            return cairn_fail(error, "%s is \"%.80s\", but must be a whole number", column_names[column],
                              cell(r, column));
    }
    return read_numbers(r, SCORE, 1, &seen->score, error) &&
           (posed ? read_pose(r, &seen->pose, error) : read_box(r, seen->box, error));
}

static row find_columns(cairn_names header) {
    row r = {0};
    for (int column = 0; column < COLUMNS; column++) {
        r.place[column] = header.count - 1;
        while (r.place[column] != ABSENT && strcasecmp(header.at[r.place[column]], column_names[column]))
            r.place[column]--;
    }
    return r;
}

static bool has_columns(const row *r, int first, int last) {
    while (first <= last && r->place[first] != ABSENT)
        first++;
    return first > last;
}

static int by_image(const void *a, const void *b) {
    const cairn_sighting *first = a, *second = b;
    for (int id = CAIRN_SCENE_ID; id <= CAIRN_IMAGE_ID; id++)
        if (first->ids[id] != second->ids[id])
            return first->ids[id] - second->ids[id];
    return first->line - second->line;
}

bool cairn_sightings_read(const char *path, cairn_arena *arena, cairn_sightings *sightings, cairn_error *error) {
    cairn_csv_rows rows;
    if (!cairn_csv_read(path, column_names[OBJECT], arena, &rows, error))
        return false;
    row r = find_columns(rows.at[0].cells);
    *sightings =
        (cairn_sightings){.posed = has_columns(&r, ROTATION, TRANSLATION), .numbered = r.place[IMAGE] != ABSENT};
    if (!sightings->posed && !has_columns(&r, X1, Y2))
        return cairn_fail(error, "%s needs the columns R and t, for poses, or x1, y1, x2 and y2, for boxes", path);
    for (int i = 1; i < rows.count; i++) {
        cairn_sighting seen = {.score = 1, .line = rows.at[i].line};
        r.cells = rows.at[i].cells;
        if (!read_row(&r, sightings->posed, &seen, error)) {
            cairn_error_prefix(error, "%s:%d: ", path, seen.line);
            return false;
        }
        CAIRN_PUSH(arena, &sightings->list, seen);
    }
    if (sightings->list.count)
        qsort(sightings->list.at, (size_t)sightings->list.count, sizeof *sightings->list.at, by_image);
    return true;
}
