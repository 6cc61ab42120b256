/* RAFT's augmentation of a pair of views with ground truth, for stereo and flow alike. See docs/data.md. */
#pragma once

#include "core/array.h"
#include "core/options.h"
#include "core/random.h"

/* A dataset's config must begin with it: the rows below give offsets from its start. */
typedef struct {
    cairn_ints crop;
    bool augment, do_flip, noyjitter;
    cairn_floats spatial_scale, saturation_range, img_gamma;
} cairn_augment_options;

#define CAIRN_AUGMENT_OPTIONS_(size, scale, saturation, flip, flip_help)                                               \
    CAIRN_INTS(cairn_augment_options, crop, size, 1, 8192, "height and width of a training sample"),                   \
        CAIRN_BOOL(cairn_augment_options, augment, true, "false only crops, at a random place"),                       \
        CAIRN_FLOATS(cairn_augment_options, spatial_scale, scale, -4, 4, "range of the log2 of the scale"),            \
        CAIRN_FLOATS(cairn_augment_options, saturation_range, saturation, 0, 10, "range of the saturation's factor"),  \
        CAIRN_FLOATS(cairn_augment_options, img_gamma, (1, 1), 0.1, 10, "range of the gamma"),                         \
        CAIRN_BOOL(cairn_augment_options, do_flip, flip, flip_help)

/* The rows of a stereo dataset: CAIRN_STEREO_AUGMENT_OPTIONS((320, 720), false). `sparse` is true or false. */
#define CAIRN_STEREO_AUGMENT_OPTIONS(size, sparse)                                                                     \
    CAIRN_AUGMENT_OPTIONS_(size, (-0.2, 0.4), (0, 1.4), false, "turn one pair in ten upside down"),                    \
        CAIRN_BOOL(cairn_augment_options, noyjitter, sparse, "do not shift the right view by up to 2 rows")

/* The rows of a flow dataset: CAIRN_FLOW_AUGMENT_OPTIONS((384, 512), (-0.1, 1.0), false). */
#define CAIRN_FLOW_AUGMENT_OPTIONS(size, scale, sparse)                                                                \
    CAIRN_AUGMENT_OPTIONS_(size, scale, ((sparse) ? 0.7 : 0.6, (sparse) ? 1.3 : 1.4), true,                            \
                           "mirror half of the pairs, and turn one dense pair in ten upside down")

/* A component's `check`, for a config that begins with the options: no range runs backwards. */
bool cairn_augment_check(const void *config, cairn_error *error);

/* Makes `sample` an augmented crop of `whole`, with the same names. Both have four fields, in this order: two images,
 * u8 [H,W,3]; the truth, which is disparity, f32 [H,W], or flow, f32 [H,W,2], and 0 where unknown; and its mask,
 * u8 [H,W]. Dense truth is interpolated; each known value of `sparse` truth moves to its nearest pixel. A pair that is
 * smaller than the crop is scaled up. The images of `whole` are painted over. */
bool cairn_augment(const cairn_augment_options *options, bool sparse, cairn_fields *whole, cairn_random random,
                   cairn_arena *arena, cairn_fields *sample, cairn_error *error);
