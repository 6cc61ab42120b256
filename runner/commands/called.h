/* The program is installed as `run` and as `cairn`. Messages are written with the first name. */
#pragma once

#include "core/arena.h"

/* A copy of the text in which commands start with the name that the program was called by. A command follows a
 * backtick, an indent or a colon, as in "see `run list`" and "to go on: run resume". */
char *cairn_as_called(cairn_arena *arena, const char *text);
