/* Captions in pictures, in a built-in type of capitals, digits and a few signs. */
#pragma once

#include "core/array.h"
#include "tasks/colours.h"

/* Whether the type has every character of the text. It draws any other as a question mark. */
bool cairn_can_letter(const char *text);

/* Writes one line, black on a strip of the colour, into an image, u8 [H,W,3]. The strip's bottom left corner is at
 * (x, y), or as near as keeps it in the image. A dot of the type is `zoom` pixels wide. */
void cairn_draw_caption(const cairn_array *image, int x, int y, int zoom, cairn_colour colour, const char *text);
