/* TensorBoard's event files: protocol buffers, each in a record with its length and checksums. */
#pragma once

#include "core/files.h"

#include <stdint.h>

/* Values of one step. Start it as {.arena = ..., .step = ...}. */
typedef struct {
    cairn_arena *arena;
    int64_t step;
    CAIRN_LIST(cairn_bytes) values;
} cairn_event;

void cairn_event_add_scalar(cairn_event *event, const char *tag, float value);
void cairn_event_add_png(cairn_event *event, const char *tag, cairn_bytes png);
void cairn_event_add_markdown(cairn_event *event, const char *tag, const char *text);

/* Its record, stamped with the present time. */
cairn_bytes cairn_event_record(const cairn_event *event);

/* The records that a file begins with. A reader that has seen earlier files forgets their steps from `first_step` on.
 */
cairn_bytes cairn_events_opening(cairn_arena *arena, int64_t first_step);

typedef struct {
    int64_t step;
    cairn_bytes tag; /* of its first value, with no NUL behind it; empty if it has none */
} cairn_event_label;

/* Takes one of these records from the front of `rest`. False at the end, and at a record that is torn. */
bool cairn_event_take(cairn_bytes *rest, cairn_event_label *label);
