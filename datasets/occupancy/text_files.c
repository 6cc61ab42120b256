#include "datasets/occupancy/text_files.h"

#include "formats/lines.h"
#include "tasks/geometry/mat3.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

static bool parse_row(const char *path, char *line, cairn_voxel_row *row, cairn_error *error) {
    const char *files[4];
    int count = 0;
    for (char *slash = line; (slash = strchr(slash, '\\'));) /* as Windows writes them */
        *slash = '/';
    for (char *rest, *cell = strtok_r(line, BLANKS, &rest); cell; cell = strtok_r(NULL, BLANKS, &rest))
        if (!strcasecmp(cell, "15mm") || !strcasecmp(cell, "35mm"))
            row->lens = cell;
        else if (!cairn_has_suffix(cell, ".pt") && count++ < CAIRN_COUNT(files))
            files[count - 1] = cell;
    if (count != 3 && count != 4)
        return cairn_fail(error,
                          "%s:%d: the row has %d path%s, not counting stored labels\n"
                          "  a row is LEFT RIGHT DISPARITY_OR_DEPTH CALIBRATION, and a path cannot hold a space",
                          path, row->line, count, count == 1 ? "" : "s");
    row->left = files[0];
    row->right = files[1];
    row->truth = count == 4 ? files[2] : NULL;
    row->calibration = files[count - 1];
    return true;
}

bool cairn_voxel_list_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_voxel_rows *rows,
                            cairn_error *error) {
    cairn_lines lines;
    *rows = (cairn_voxel_rows){0};
    if (!cairn_lines_start(path, text, &lines, error))
        return false;
    for (char *line; (line = cairn_lines_next(&lines));) {
        line += strspn(line, BLANKS);
        if (!*line || *line == '#')
            continue;
        cairn_voxel_row row = {.line = lines.number};
        if (!parse_row(path, line, &row, error))
            return false;
        CAIRN_PUSH(arena, rows, row);
    }
    return rows->count || cairn_fail(error, "%s lists no pair", path);
}

/* The next line that is not blank, without the blanks in front. */
static const char *next_text(cairn_lines *lines) {
    for (const char *line; (line = cairn_lines_next(lines));)
        if (line[strspn(line, BLANKS)])
            return line + strspn(line, BLANKS);
    return NULL;
}

typedef struct {
    cairn_mat3 linear;
    cairn_vec3 shift;
} affine;

static bool parse_matrix(const char *line, const char *letter, affine *matrix) {
    if (!line || strncasecmp(line++, letter, 1) != 0)
        return false;
    double m[16];
    for (int i = 0; i < 16; i++) {
        char *end;
        m[i] = strtod(line, &end);
        if (end == line || !(fabs(m[i]) < 1e9))
            return false;
        line = end;
    }
    *matrix = (affine){{{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}}}, {m[3], m[7], m[11]}};
    return !line[strspn(line, BLANKS)] && fabs(cairn_mat3_determinant(matrix->linear)) > 1e-3;
}

static cairn_extrinsics relative_pose(affine left, affine right) {
    cairn_mat3 rotation = cairn_mat3_product(right.linear, cairn_mat3_inverse(left.linear));
    cairn_vec3 moved = cairn_mat3_apply(rotation, left.shift);
    cairn_extrinsics pose = {.translation = {(float)(right.shift.x - moved.x), (float)(right.shift.y - moved.y),
                                             (float)(right.shift.z - moved.z)}};
    cairn_mat3_store(rotation, (float *)pose.rotation, 3);
    return pose;
}

bool cairn_camera_data_parse(const char *path, cairn_bytes text, long frame, cairn_extrinsics *pose,
                             cairn_error *error) {
    cairn_lines lines;
    if (!cairn_lines_start(path, text, &lines, error))
        return false;
    const char *line = next_text(&lines);
    while (line && (strncasecmp(line, "Frame", 5) != 0 || strtol(line + 5, NULL, 10) != frame))
        line = next_text(&lines);
    if (!line)
        return cairn_fail(error, "%s has no line `Frame %ld`", path, frame);
    affine left, right;
    if (!parse_matrix(next_text(&lines), "L", &left) || !parse_matrix(next_text(&lines), "R", &right))
        return cairn_fail(
            error, "%s:%d: `Frame %ld` must be followed by the lines L and R, each with the 16 numbers of a pose", path,
            lines.number, frame);
    *pose = relative_pose(left, right);
    return true;
}
