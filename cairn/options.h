/* Option tables. One row gives an option's name, type, default, range and help; generic code checks a config against
 * the table and fills the component's struct, so a component never sees YAML. A table ends with {0}. */
#pragma once

#include "cairn/error.h"

#include <stddef.h>

enum { CAIRN_MAX_ITEMS = 64 };

typedef struct {
    int count, at[CAIRN_MAX_ITEMS];
} cairn_ints;

typedef struct {
    int count;
    double at[CAIRN_MAX_ITEMS];
} cairn_floats;

typedef struct {
    int count;
    const char *at[CAIRN_MAX_ITEMS];
} cairn_strings;

typedef struct {
    bool set;
    int value;
} cairn_optional_int;

typedef enum {
    CAIRN_OPTION_BOOL,            /* bool */
    CAIRN_OPTION_INT,             /* int */
    CAIRN_OPTION_OPTIONAL_INT,    /* cairn_optional_int; null by default */
    CAIRN_OPTION_FLOAT,           /* double */
    CAIRN_OPTION_ENUM,            /* an enum, indexing a NULL-terminated list of names; "null" is null */
    CAIRN_OPTION_STRING,          /* const char *; with no default, the user must give it */
    CAIRN_OPTION_OPTIONAL_STRING, /* const char *; null, and so NULL, by default */
    CAIRN_OPTION_INTS,            /* cairn_ints */
    CAIRN_OPTION_FLOATS,          /* cairn_floats */
    CAIRN_OPTION_STRINGS,         /* cairn_strings */
    CAIRN_OPTION_COMPONENTS,      /* for Cairn's own components: several, from a map */
    CAIRN_OPTION_PART,            /* for Cairn's own components: a nested node */
    CAIRN_OPTION_INT_ROWS,        /* cairn_ints: see CAIRN_INT_ROWS */
    CAIRN_OPTION_SLOT,            /* for Cairn's own components: the name of a part, whose options lie beside it */
} cairn_option_type;

typedef struct cairn_option {
    const char *name, *help;
    cairn_option_type type;
    size_t offset, bytes;
    const void *preset; /* the default, in the field's type; NULL stands for all zeros */
    double min, max;    /* of a number, or of each number in a list; inclusive */
    int min_count, max_count;
    const char *const *choices;
    const struct cairn_membership *membership;
    const struct cairn_registry *kinds; /* of a part */
    const struct cairn_registry *slot;  /* the parts that fit it */
} cairn_option;

/* The field's name is the key. A field of the wrong type does not compile. */
#define CAIRN_ROW_(owner, field, kind, c_type, text)                                                                   \
    .name = #field, .help = (text), .type = CAIRN_OPTION_##kind, .bytes = sizeof(c_type),                              \
    .offset = _Generic(((owner *)0)->field, c_type                                                                     \
                       : offsetof(owner, field))
#define CAIRN_ITEMS_(...) __VA_ARGS__
#define CAIRN_PRESET_(list, item, values)                                                                              \
    .preset = &(const list) {                                                                                          \
        sizeof((item[]){CAIRN_ITEMS_ values}) / sizeof(item), {                                                        \
            CAIRN_ITEMS_ values                                                                                        \
        }                                                                                                              \
    }

#define CAIRN_BOOL(owner, field, value, help)                                                                          \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, BOOL, bool, help), .preset = &(const bool) {                                          \
            value                                                                                                      \
        }                                                                                                              \
    }
#define CAIRN_INT(owner, field, value, low, high, help)                                                                \
    { CAIRN_ROW_(owner, field, INT, int, help), .preset = &(const int){value}, .min = (low), .max = (high) }
#define CAIRN_OPTIONAL_INT(owner, field, low, high, help)                                                              \
    { CAIRN_ROW_(owner, field, OPTIONAL_INT, cairn_optional_int, help), .min = (low), .max = (high) }
#define CAIRN_FLOAT(owner, field, value, low, high, help)                                                              \
    { CAIRN_ROW_(owner, field, FLOAT, double, help), .preset = &(const double){value}, .min = (low), .max = (high) }
#define CAIRN_ENUM(owner, field, value, names, help)                                                                   \
    { CAIRN_ROW_(owner, field, ENUM, unsigned, help), .preset = &(const unsigned){value}, .choices = (names) }
#define CAIRN_STRING(owner, field, value, help)                                                                        \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, STRING, const char *, help), .preset = &(const char *const) {                         \
            value                                                                                                      \
        }                                                                                                              \
    }
#define CAIRN_OPTIONAL_STRING(owner, field, help)                                                                      \
    { CAIRN_ROW_(owner, field, OPTIONAL_STRING, const char *, help) }

/* Lists of a fixed length, that of the default: CAIRN_INTS(config, crop, (320, 720), 1, 8192, "..."). */
#define CAIRN_FIXED_(item, values, low, high)                                                                          \
    .min = (low), .max = (high), .min_count = sizeof((item[]){CAIRN_ITEMS_ values}) / sizeof(item),                    \
    .max_count = sizeof((item[]){CAIRN_ITEMS_ values}) / sizeof(item)
#define CAIRN_INTS(owner, field, values, low, high, help)                                                              \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, INTS, cairn_ints, help), CAIRN_PRESET_(cairn_ints, int, values),                      \
            CAIRN_FIXED_(int, values, low, high)                                                                       \
    }
#define CAIRN_FLOATS(owner, field, values, low, high, help)                                                            \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, FLOATS, cairn_floats, help), CAIRN_PRESET_(cairn_floats, double, values),             \
            CAIRN_FIXED_(double, values, low, high)                                                                    \
    }

/* Lists of any length up to CAIRN_MAX_ITEMS, empty by default. */
#define CAIRN_INT_LIST(owner, field, low, high, help)                                                                  \
    { CAIRN_ROW_(owner, field, INTS, cairn_ints, help), .min = (low), .max = (high), .max_count = CAIRN_MAX_ITEMS }
#define CAIRN_FLOAT_LIST(owner, field, low, high, help)                                                                \
    { CAIRN_ROW_(owner, field, FLOATS, cairn_floats, help), .min = (low), .max = (high), .max_count = CAIRN_MAX_ITEMS }
#define CAIRN_STRING_LIST(owner, field, help)                                                                          \
    { CAIRN_ROW_(owner, field, STRINGS, cairn_strings, help), .max_count = CAIRN_MAX_ITEMS }

/* The same, with a default. */
#define CAIRN_INT_LIST_OF(owner, field, values, low, high, help)                                                       \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, INTS, cairn_ints, help), CAIRN_PRESET_(cairn_ints, int, values),                      \
            .min = (low), .max = (high), .max_count = CAIRN_MAX_ITEMS                                                  \
    }
#define CAIRN_STRING_LIST_OF(owner, field, values, help)                                                               \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, STRINGS, cairn_strings, help), CAIRN_PRESET_(cairn_strings, const char *, values),    \
            .max_count = CAIRN_MAX_ITEMS                                                                               \
    }

/* The first member of every model, dataset, optimizer and scheduler descriptor. */
typedef struct cairn_component {
    const char *name, *summary;
    const cairn_option *options;
    size_t config_size;
    /* Optional: rules that span several options. It refuses with a message that names the keys in full. */
    bool (*check)(const void *config, cairn_error *error);
} cairn_component;
