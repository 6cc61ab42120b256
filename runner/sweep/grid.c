#include "runner/sweep/grid.h"

#include "runner/config/text.h"

#include <ctype.h>

enum { GAP = 2 };

void cairn_grid_line(cairn_grid *grid) {
    CAIRN_PUSH(grid->arena, &grid->lines, (cairn_names){0});
}

void cairn_grid_cell(cairn_grid *grid, const char *text) {
    cairn_arena *arena = grid->arena;
    cairn_text shown = {0};
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            cairn_text_add(arena, &shown, cairn_arena_printf(arena, "\\x%02x", *text));
        else
            cairn_text_add_bytes(arena, &shown, text, 1);
    cairn_names *line = &grid->lines.at[grid->lines.count - 1];
    CAIRN_PUSH(arena, line, cairn_text_take(&shown));
}

/* In characters of UTF-8. */
static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}

const char *cairn_grid_text(const cairn_grid *grid) {
    cairn_arena *arena = grid->arena;
    CAIRN_LIST(size_t) widths = {0};
    for (int y = 0; y < grid->lines.count; y++)
        for (int x = 0; x < grid->lines.at[y].count; x++) {
            size_t width = width_of(grid->lines.at[y].at[x]);
            if (x >= widths.count)
                CAIRN_PUSH(arena, &widths, width);
            else if (width > widths.at[x])
                widths.at[x] = width;
        }
    cairn_text text = {0};
    for (int y = 0; y < grid->lines.count; y++) {
        size_t owed = 0; /* spaces, written only if more text follows them */
        for (int x = 0; x < grid->lines.at[y].count && x < widths.count; x++) {
            const char *cell = grid->lines.at[y].at[x];
            cairn_text_repeat(arena, &text, ' ', *cell ? owed : 0);
            cairn_text_add(arena, &text, cell);
            owed = (*cell ? 0 : owed) + widths.at[x] - width_of(cell) + GAP;
        }
        cairn_text_add(arena, &text, "\n");
    }
    return cairn_text_take(&text);
}
