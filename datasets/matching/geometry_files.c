#include "datasets/matching/geometry_files.h"

#include "formats/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PAIR_WORDS = 38, MAX_HOMOGRAPHY_BYTES = 1 << 16 };

static const double max_number = 1e15; /* so that float32 holds what follows from it */

typedef struct {
    const char *path, *separators;
    cairn_lines lines;
    int count;               /* of the current line's words */
    char *words[PAIR_WORDS]; /* the first of them */
} reader;

/* Goes to the next line that has words. */
static bool next_line(reader *r) {
    r->count = 0;
    for (char *line, *place; !r->count && (line = cairn_lines_next(&r->lines));)
        for (char *word = strtok_r(line, r->separators, &place); word && *word != '#';
             word = strtok_r(NULL, r->separators, &place))
            if (r->count++ < PAIR_WORDS)
                r->words[r->count - 1] = word;
    return r->count > 0;
}

static bool read_numbers(const reader *r, int first, int count, double *numbers, cairn_error *error) {
    for (int i = 0; i < count; i++) {
        char *end, *word = r->words[first + i];
        numbers[i] = strtod(word, &end);
        if (*end || !(fabs(numbers[i]) <= max_number))
            return cairn_refuse(error, "%s:%d: word %d is '%.40s', but must be a number within %g of 0", r->path,
                                r->lines.number, first + i + 1, word, max_number);
    }
    return true;
}

static cairn_mat3 matrix_of(const double *numbers, int64_t stride) {
    cairn_mat3 m;
    for (int i = 0; i < 3; i++)
        memcpy(m.at[i], numbers + i * stride, sizeof m.at[i]);
    return m;
}

bool cairn_homography_parse(const char *path, cairn_bytes text, cairn_mat3 *homography, cairn_error *error) {
    reader r = {.path = path, .separators = " \t,"}; /* a decimal comma then makes one number too many */
    double numbers[9];
    int count = 0;
    if (!cairn_lines_start(path, text, &r.lines, error))
        return false;
    for (; next_line(&r); count += r.count) {
        if (r.count > 9 - count)
            return cairn_refuse(error, "%s:%d: a homography has only nine numbers", path, r.lines.number);
        if (!read_numbers(&r, 0, r.count, numbers + count, error))
            return false;
    }
    if (count < 9)
        return cairn_refuse(error, "%s holds %d numbers, but a homography has nine", path, count);
    *homography = matrix_of(numbers, 3);
    return isnormal(cairn_mat3_determinant(*homography)) ||
           cairn_refuse(error, "%s holds a singular matrix, which is no homography", path);
}

bool cairn_homography_read(const char *path, cairn_mat3 *homography, cairn_error *error) {
    cairn_arena scratch = {0};
    cairn_bytes text;
    bool ok = cairn_read_file(&scratch, path, MAX_HOMOGRAPHY_BYTES, &text, error) &&
              cairn_homography_parse(path, text, homography, error);
    cairn_arena_free(&scratch);
    return ok;
}

static bool read_camera(const reader *r, int image, cairn_file_pair *pair, cairn_error *error) {
    double turns, k[9];
    if (!read_numbers(r, 2 + image, 1, &turns, error) || !read_numbers(r, 4 + 9 * image, 9, k, error))
        return false;
    if (turns != 0 && turns != 1 && turns != 2 && turns != 3)
        return cairn_refuse(error, "%s:%d: word %d is %g, but must be 0 to 3 quarter turns", r->path, r->lines.number,
                            3 + image, turns);
    pair->files[image] = r->words[image];
    pair->turns[image] = (int)turns;
    pair->intrinsics[image] = matrix_of(k, 3);
    return (k[0] > 0 && k[4] > 0 && k[3] == 0 && k[6] == 0 && k[7] == 0 && k[8] == 1) ||
           cairn_refuse(error,
                        "%s:%d: words %d to %d are no intrinsics\n  write them row by row: fx 0 cx 0 fy cy 0 0 1",
                        r->path, r->lines.number, 5 + 9 * image, 13 + 9 * image);
}

static bool is_rotation(cairn_mat3 m) {
    const double tolerance = 0.01; /* lists round their numbers */
    cairn_mat3 gap = cairn_mat3_mix(1, m, -1, cairn_mat3_cofactors(m));
    return cairn_mat3_dot(gap, gap) < tolerance * tolerance && cairn_mat3_determinant(m) > 0.5;
}

static bool read_pose(const reader *r, cairn_pose *pose, cairn_error *error) {
    double t[16];
    if (!read_numbers(r, 22, 16, t, error))
        return false;
    *pose = (cairn_pose){matrix_of(t, 4), {t[3], t[7], t[11]}};
    if (!is_rotation(pose->rotation) || fabs(t[12]) + fabs(t[13]) + fabs(t[14]) + fabs(t[15] - 1) > 1e-3)
        return cairn_refuse(error,
                            "%s:%d: the last 16 words are no rigid transform\n"
                            "  write it row by row, with the translation in the last column",
                            r->path, r->lines.number);
    return cairn_vec3_dot(pose->translation, pose->translation) > 0 ||
           cairn_refuse(error,
                        "%s:%d: the cameras are at one place, so the translation has no direction to compare with",
                        r->path, r->lines.number);
}

bool cairn_pair_list_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_file_pairs *pairs,
                           cairn_error *error) {
    reader r = {.path = path, .separators = " \t"};
    *pairs = (cairn_file_pairs){0};
    if (!cairn_lines_start(path, text, &r.lines, error))
        return false;
    while (next_line(&r)) {
        if (r.count != PAIR_WORDS)
            return cairn_refuse(error,
                                "%s:%d: a pair has %d words, but this line has %d\n"
                                "  they are two names without spaces, two counts of quarter turns, two 3x3 intrinsics "
                                "and a 4x4 transform",
                                path, r.lines.number, PAIR_WORDS, r.count);
        cairn_file_pair pair = {.geometry = CAIRN_WITH_POSE};
        if (!read_camera(&r, 0, &pair, error) || !read_camera(&r, 1, &pair, error) || !read_pose(&r, &pair.pose, error))
            return false;
        CAIRN_PUSH(arena, pairs, pair);
    }
    return pairs->count || cairn_refuse(error, "%s lists no pairs", path);
}
