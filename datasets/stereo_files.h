/* What the stereo datasets on disk share. A pair's files are the left image, the right image, the ground truth and
 * perhaps a mask. Each dataset lists them and reads its own kind of ground truth. */
#pragma once

#include "datasets/listing.h"
#include "tasks/stereo/stereo.h"

/* The first member of such a dataset's config. */
typedef struct {
    cairn_listing_config files;
    cairn_ints crop;
} cairn_stereo_config;

#define CAIRN_STEREO_CROP_OPTION(height, width)                                                                        \
    CAIRN_INTS(cairn_stereo_config, crop, (height, width), 1, 8192, "height and width of a training sample")

/* Makes `sample` the two images. Then, if there is ground truth, `read_disparity` gives it as f32 [H,W] in pixels, not
 * finite where unknown. */
typedef bool cairn_disparity_reader(const char *path, cairn_arena *arena, cairn_array *disparity, cairn_error *error);
bool cairn_stereo_read_pair(const char *const *files, cairn_disparity_reader *read_disparity, cairn_arena *arena,
                            cairn_fields *sample, cairn_error *error);

/* A listing that still needs its `protocol` and `read`. */
cairn_listing cairn_stereo_listing(const cairn_dataset_request *request, const char *label, cairn_arena *arena);

/* For a cairn_dataset. */
cairn_fields cairn_stereo_train_shapes(const void *config);
