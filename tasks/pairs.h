/* Pairs of image files, as the INPUT arguments of `run predict` name them. */
#pragma once

#include "tasks/task.h"

typedef struct {
    const char *name, *first, *second;
} cairn_pair;

typedef CAIRN_LIST(cairn_pair) cairn_pairs;

/* Refuses a path that is neither a file nor a folder. */
bool cairn_check_inputs_exist(cairn_names paths, cairn_error *error);

/* Whether two of these, of which there is at least one, would name one file where letter case is ignored. */
bool cairn_names_clash(cairn_names names, cairn_arena *arena);

/* Adds a pair, named after its first file. Scenes reuse their files' names, so the name starts at the scene's folder:
 * "Teddy_im0" for two files in one folder, "scene_left_0" for files in two. */
bool cairn_pairs_add(cairn_pairs *pairs, const char *first, const char *second, cairn_arena *arena, cairn_error *error);

typedef bool cairn_pair_reader(const char *first, const char *second, cairn_arena *arena, cairn_fields *sample,
                               cairn_error *error);

/* `noun` is for the notice: "stereo pair". If two pairs have one name, every name gets its number in front. */
cairn_source *cairn_pairs_open(cairn_pairs pairs, const char *noun, cairn_pair_reader *read, cairn_arena *arena);
