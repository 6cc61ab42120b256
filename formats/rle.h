/* COCO's run lengths. They go down each column of a mask in turn, and start with a run of zeros. */
#pragma once

#include "core/arena.h"

#include <stdint.h>

typedef CAIRN_LIST(int64_t) cairn_runs;

/* The compressed form, which is printable ASCII. */
const char *cairn_runs_text(cairn_runs runs, cairn_arena *arena);
bool cairn_runs_parse(const char *text, cairn_arena *arena, cairn_runs *runs, cairn_error *error);

/* Sets the runs of ones in a mask, u8 [H,W]. It fails unless the runs cover just that size. */
bool cairn_runs_paint(cairn_runs runs, int height, int width, uint8_t *mask, cairn_error *error);
