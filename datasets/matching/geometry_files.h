/* The text files that hold the ground truth of matching benchmarks. They may have blank lines, and comments
 * that start with #. The parsers overwrite the text, and their errors name `path` and the line. */
#pragma once

#include "datasets/matching/file_pairs.h"

/* Nine numbers, row by row. */
bool cairn_homography_parse(const char *path, cairn_bytes text, cairn_mat3 *homography, cairn_error *error);
bool cairn_homography_read(const char *path, cairn_mat3 *homography, cairn_error *error);

/* A line is two images' names, their quarter turns, their intrinsics, and the 4x4 transform from the first camera to
 * the second: 38 words. The pairs' files point into the text, and they have no names yet. */
bool cairn_pair_list_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_file_pairs *pairs,
                           cairn_error *error);
