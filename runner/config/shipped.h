/* Where Cairn's own configs lie. Beside the program, and beside the library, is `cairn-data`: it leads to the checkout
 * in a build tree, and to share/cairn by a relative link once installed. So neither holds a path, and both can move. */
#pragma once

#include "core/arena.h"

/* "configs" or "experiments" as a path without links; or, if it is missing, the place where it should be. */
const char *cairn_shipped_folder(cairn_arena *arena, const char *name);

/* The folder of CairnConfig.cmake: the build tree, or else that of the installed package. */
const char *cairn_package_folder(cairn_arena *arena);
