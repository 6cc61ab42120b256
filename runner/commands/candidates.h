/* What the Tab key may make of the last word of a command line. */
#pragma once

#include "runner/commands/command.h"

/* `words` are those after the program's name; the last, which may be empty, is being typed. The result is whole words,
 * sorted. It is empty where a file's name may come, and for a line that makes no sense. */
cairn_names cairn_candidates(cairn_arena *arena, const cairn_command *const *commands, cairn_names words);
