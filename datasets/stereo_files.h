/* What the stereo datasets on disk share. Each lists its pairs and reads its own kind of ground truth; splitting,
 * reading and cropping are done here. */
#pragma once

#include "core/files.h"
#include "datasets/dataset.h"
#include "tasks/stereo/stereo.h"

typedef struct {
    const char *name, *left, *right;
    const char *disparity; /* NULL if there is none */
} cairn_stereo_pair;

typedef struct {
    const char *name;
    const char *layout; /* the files that it looks for, to show when they are not there */
    cairn_averaging averaging;
    /* Gives f32 [H,W] in pixels, not finite where unknown. */
    bool (*read_disparity)(const char *path, cairn_arena *arena, cairn_array *disparity, cairn_error *error);

    const char *folder;
    cairn_ints crop;
    double val_fraction;
    CAIRN_LIST(cairn_stereo_pair) pairs;
} cairn_stereo_files;

#define CAIRN_VAL_FRACTION_OPTION(owner)                                                                               \
    CAIRN_FLOAT(owner, val_fraction, 0, 0, 0.99, "share of the pairs held out; 0 validates on the training pairs")

/* Adds a pair, given the usual paths of its files; an extension may be in upper case on disk. A pair that lacks a file
 * which the split needs is refused; if none of them is there, it is no pair. */
bool cairn_stereo_files_add(cairn_stereo_files *files, cairn_stereo_pair pair, cairn_split split, cairn_arena *arena,
                            cairn_error *error);

/* Refuses a set with no pairs. */
cairn_source *cairn_stereo_files_open(const cairn_stereo_files *files, cairn_split split, cairn_arena *arena,
                                      cairn_error *error);
