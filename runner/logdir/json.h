/* The JSON that runs and commands write, on cJSON. */
#pragma once

#include "core/files.h"
#include "tasks/task.h"

#include <cJSON.h>
#include <stdio.h>

/* Adds a number with the digits that it needs to read back exactly, which cJSON's own printing does not promise. JSON
 * has no NaN or infinity: they become null. */
void cairn_json_add_float(cJSON *object, const char *name, double value);

void cairn_json_add_scores(cJSON *object, const cairn_scores *scores);

cJSON *cairn_json_names(cairn_names names);

/* As a file holds it: indented, with a newline at its end. */
const char *cairn_json_text(cairn_arena *arena, const cJSON *object);

/* Prints the object as one line, and deletes it. A failed write shows in ferror(stream). */
void cairn_json_print_line(cJSON *object, FILE *stream);
