/* Reads Python's pickles, of protocols 2 to 5, as plain data. Nothing is imported or called: a class or a function
 * stays a name, and a call stays that name with its arguments. Values may be shared, and may contain themselves. */
#pragma once

#include "core/arena.h"

#include <stdint.h>
#include <stdio.h>

enum {
    CAIRN_PICKLE_MAX_BYTES = 256 << 20,
    CAIRN_PICKLE_MAX_INSTRUCTIONS = 4 << 20, /* a tensor takes about 35 */
};

typedef enum {
    CAIRN_PICKLE_OTHER,     /* None, a float, an integer of over 64 bits, an extension */
    CAIRN_PICKLE_INTEGER,   /* or a boolean */
    CAIRN_PICKLE_TEXT,      /* or bytes, up to their first NUL */
    CAIRN_PICKLE_SEQUENCE,  /* a tuple, a list or a set */
    CAIRN_PICKLE_DICT,      /* its items are keys and values in turn */
    CAIRN_PICKLE_NAME,      /* its text is `module.name` */
    CAIRN_PICKLE_CALL,      /* its text is what would be called; its items are what was then put into the result */
    CAIRN_PICKLE_REFERENCE, /* to something outside the pickle: a persistent id */
} cairn_pickle_kind;

typedef struct cairn_pickle_value cairn_pickle_value;
typedef CAIRN_LIST(cairn_pickle_value *) cairn_pickle_values;

struct cairn_pickle_value {
    cairn_pickle_kind kind;
    int64_t integer;
    const char *text; /* never NULL */
    cairn_pickle_values items;
    const cairn_pickle_value *arguments; /* of a call; the id of a reference */
};

typedef struct {
    const cairn_pickle_value *root;
    cairn_pickle_values references; /* all, wherever they stand */
} cairn_pickle;

/* Reads one pickle, and leaves the stream just past it. At most `available` bytes are left in the stream. The error
 * starts with "its pickle", for the caller to put the file's name before. */
bool cairn_pickle_read(cairn_arena *arena, FILE *stream, int64_t available, cairn_pickle *pickle, cairn_error *error);

/* An item of a sequence. For any other value, or past the end, it is a value of the kind OTHER. */
const cairn_pickle_value *cairn_pickle_item(const cairn_pickle_value *sequence, int index);
