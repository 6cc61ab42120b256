/* PNG files of a dense pair. Pixels without ground truth are black. */
#pragma once

#include "tasks/dense/dense.h"

/* The first image beside the prediction. Under them, if there is ground truth, the error beside that. */
bool cairn_dense_write_picture(const char *path, const cairn_dense *pair, cairn_error *error);

/* The two images. Under them, if there is ground truth, the second image warped onto the first, beside that truth. */
bool cairn_dense_write_sample(const char *path, const cairn_dense *pair, cairn_error *error);

/* The prediction alone, at its own size. */
bool cairn_dense_write_colours(const char *path, const cairn_dense *pair, cairn_error *error);
