/* PNG files of a dense pair. Pixels without ground truth are black. */
#pragma once

#include "tasks/dense/dense.h"

/* With outputs: the first image beside the prediction, above the error beside the truth. Without: the two images, above
 * the second warped onto the first beside the truth. The second row needs ground truth. A small pair is enlarged. */
bool cairn_dense_write_picture(const char *path, cairn_subject subject, cairn_error *error);

/* The prediction alone, at its own size. */
bool cairn_dense_write_colours(const char *path, const cairn_dense *pair, cairn_error *error);
