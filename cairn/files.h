/* Folders and images. Every error names the path and the reason. */
#pragma once

#include "cairn/array.h"

typedef CAIRN_LIST(const char *) cairn_names;

bool cairn_is_file(const char *path);
bool cairn_is_folder(const char *path);

/* The last part of a path, without its extension. */
char *cairn_path_stem(cairn_arena *arena, const char *path);

/* The names in a folder, sorted by byte value, without hidden ones. */
bool cairn_list_folder(cairn_arena *arena, const char *path, cairn_names *names, cairn_error *error);

/* Whether the name ends in .png, .jpg, .jpeg, .ppm or .pgm, in any letter case. */
bool cairn_is_image_name(const char *path);

/* The paths of a folder's images, in the order in which a person counts: 9.png before 10.png. Refuses if it has none.
 */
bool cairn_list_images(const char *folder, cairn_arena *arena, cairn_names *paths, cairn_error *error);

/* Gives u8 [H,W,3], RGB, in the arena. The contents decide the format. Grey is repeated, alpha is dropped, 16 bits are
 * scaled, and an EXIF orientation is applied. */
bool cairn_image_read(const char *path, cairn_arena *arena, cairn_array *image, cairn_error *error);

/* Fills `into`, as Pillow's bilinear filter does: where an image shrinks, the filter widens. Both are u8 [H,W,3]. */
bool cairn_resize_image(const cairn_array *image, const cairn_array *into, cairn_error *error);
