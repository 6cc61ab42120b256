/* Text in aligned columns, for a terminal. */
#pragma once

#include "core/files.h"

/* Start it as {.arena = ...}. */
typedef struct {
    cairn_arena *arena;
    CAIRN_LIST(cairn_names) lines;
} cairn_grid;

void cairn_grid_line(cairn_grid *grid);

/* Adds a cell to the last line. Control characters are shown as \xNN, so that no value can garble the screen. */
void cairn_grid_cell(cairn_grid *grid, const char *text);

const char *cairn_grid_text(const cairn_grid *grid);
