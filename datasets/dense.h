/* From the files of a stereo or flow pair to its sample. They are the two images, the truth and perhaps a mask. */
#pragma once

#include "tasks/task.h"

enum { CAIRN_TRUTH_FILE = 2, CAIRN_MASK_FILE };

typedef enum { CAIRN_MASK_ALL, CAIRN_MASK_NONOCC } cairn_dense_mask;
extern const char *const cairn_dense_mask_names[];

/* The row of a config with a cairn_dense_mask named `mask`. */
#define CAIRN_MASK_OPTION(owner, value)                                                                                \
    CAIRN_ENUM(owner, mask, value, cairn_dense_mask_names,                                                             \
               "the pixels to train on and to score: all with ground truth, or the non-occluded ones")

/* For a cairn_protocol. */
const char *cairn_dense_mask_text(cairn_dense_mask mask);

/* Makes `sample` the pair with this truth, which is not finite where unknown. If there is a mask, only the pixels that
 * are `visible` in it are valid. `truth` may be NULL. */
bool cairn_dense_assemble(const cairn_task *task, const char *const *files, const cairn_array *truth, uint8_t visible,
                          cairn_arena *arena, cairn_fields *sample, cairn_error *error);

/* Makes a vector unknown if a part of it reaches `limit` in size. */
void cairn_dense_drop_large(const cairn_task *task, float limit, const cairn_fields *sample);
