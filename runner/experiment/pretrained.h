/* Loads the modules that start from files of their own. */
#pragma once

#include "runner/experiment/weights_file.h"

/* `whole` is the file of the whole model, which has no path if there is none. A module never mixes two files' tensors,
 * since those that happen to fit may be of another size of it. It then reports what is `left_random`. */
bool cairn_pretrained_load(cairn_arena *arena, const cairn_weights_file *whole, cairn_weights_report *report,
                           cairn_error *error);
