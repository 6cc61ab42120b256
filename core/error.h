/* Errors as values, beyond what cairn.h offers. */
#pragma once

#include "cairn/error.h"

/* Puts text in front of the stored message: "cannot resume from X: ". */
void cairn_error_prefix(cairn_error *error, const char *format, ...) CAIRN_PRINTF(2, 3);
