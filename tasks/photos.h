/* Photographs, and folders of them, as the INPUT arguments of `run predict`. */
#pragma once

#include "tasks/source.h"

#define CAIRN_PHOTO_FIELD "image"

/* A task's `open_inputs`. A sample has that one field. */
cairn_source *cairn_open_photos(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error);

/* Gives every sample of such a source the size of `like`, unless that is NULL or no photo. */
void cairn_resize_photos(cairn_source *photos, const cairn_array *like);

bool cairn_is_photo(const cairn_array *array); /* u8 [H,W,3] */
