/* What a run tells its user: lines on stderr and in train.log, and a live line on a terminal. */
#pragma once

#include "core/array.h"
#include "tasks/task.h"

#include <stdio.h>

/* Start it as {0}. Until it is opened, lines go to stderr alone. */
typedef struct {
    FILE *file;
} cairn_log;

/* Appends to the file. */
bool cairn_log_open(cairn_log *log, const char *path, cairn_error *error);
void cairn_log_close(cairn_log *log);

/* A line for both stderr and the file, where it gets the time in front. */
void cairn_log_say(const cairn_log *log, const char *format, ...) CAIRN_PRINTF(2, 3);

/* A line for the file alone. */
void cairn_log_keep(const cairn_log *log, const char *format, ...) CAIRN_PRINTF(2, 3);

/* Whether stderr is a terminal that can redraw a line. */
bool cairn_has_live_line(void);

/* Replaces the live line, if there is one, with as much of this ASCII text as fits the terminal. */
void cairn_live_line(const char *format, ...) CAIRN_PRINTF(1, 2);
void cairn_live_line_clear(void);

cairn_label cairn_duration_text(double seconds); /* "42s", "3m05s", "2h07m", "3d04h" */
cairn_label cairn_time_text(void);               /* now, as "2026-01-31T09:15:00+0100" */

/* "data:   " and a source's notice, its further lines indented to match. */
const char *cairn_data_text(cairn_arena *arena, const char *notice);

/* "kitti2015, 200 samples" */
const char *cairn_set_text(cairn_arena *arena, const cairn_source *set);

/* "  epe 1.93  d1 7.3": each with two spaces in front. */
const char *cairn_scores_text(cairn_arena *arena, const cairn_scores *scores);

/* A path as a shell must be given it, to stand as one argument that is not a flag. */
const char *cairn_shell_path(cairn_arena *arena, const char *path);
