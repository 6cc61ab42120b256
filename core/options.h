/* Options that hold components, and the registries that those come from. */
#pragma once

#include "cairn/options.h"
#include "core/error.h"

/* One of several components under one option, such as a dataset in a mix. */
typedef struct {
    const char *name; /* its key: letters, digits and _ */
    const struct cairn_component *component;
    void *config, *role;
} cairn_nested;

typedef struct {
    int count;
    cairn_nested at[CAIRN_MAX_ITEMS];
} cairn_components;

/* Where such members come from, and the options that each has beside its own. Those fill its `role`. */
typedef struct cairn_membership {
    const struct cairn_registry *registry;
    const struct cairn_option *role_options;
    size_t role_size;
} cairn_membership;

/* A fixed number of equally long lists, such as [[32, 48], [64, 96]], which the field holds one after the other. By
 * default each has one of the values. */
#define CAIRN_INT_ROWS(owner, field, values, low, high, help)                                                          \
    {                                                                                                                  \
        CAIRN_ROW_(owner, field, INT_ROWS, cairn_ints, help), CAIRN_PRESET_(cairn_ints, int, values),                  \
            CAIRN_FIXED_(int, values, low, high)                                                                       \
    }

/* A member's `_target_` names its component, and is its key by default. */
#define CAIRN_COMPONENTS(owner, field, of, help)                                                                       \
    { CAIRN_ROW_(owner, field, COMPONENTS, cairn_components, help), .membership = (of) }

/* A nested node, such as model.backbone. Its `_target_` picks one of the kinds, by default the first; their group is
 * that of their files, "model/backbone". The field is a struct that starts with the chosen `kind`, and each kind's
 * table lists those of its other members that the kind has. */
#define CAIRN_PART(owner, field, of, text)                                                                             \
    {                                                                                                                  \
        .name = #field, .help = (text), .type = CAIRN_OPTION_PART, .bytes = sizeof(((owner *)0)->field), \
      .offset = _Generic(((owner *)0)->field.kind, const cairn_component *: offsetof(owner, field)), .kinds = (of)             \
    }

/* A part that has no node of its own: model.context names it, by default the first, and its options lie beside that
 * key. The field points to a descriptor that starts with its `component`, whose table and check work on the owner's
 * struct. Parts in several slots may share an option. */
#define CAIRN_SLOT(owner, field, of, text)                                                                             \
    {                                                                                                                  \
        .name = #field, .help = (text), .type = CAIRN_OPTION_SLOT, .bytes = sizeof(void *),                            \
        .offset = _Generic(((owner *)0)->field->component, cairn_component                                             \
                           : offsetof(owner, field)),                                                                  \
        .slot = (of)                                                                                                   \
    }

/* The components of one config group. Loading plug-ins replaces the members with a longer list. */
typedef struct cairn_registry {
    const char *group;
    const cairn_component *const *members; /* ends with NULL */
} cairn_registry;

/* Writes every option's default into `config`, which must start as zeros: a part that is not chosen writes nothing. */
void cairn_options_preset(const cairn_option *options, void *config);

/* Puts a part into a slot of `config`, with its options' defaults; and which part is there. */
void cairn_slot_fill(const cairn_option *slot, const cairn_component *part, void *config);
const cairn_component *cairn_slot_part(const cairn_option *slot, const void *config);

/* NULL if there is none of that name. */
const cairn_option *cairn_option_find(const cairn_option *options, const char *name);

/* Ignores letter case. NULL if there is none. */
const cairn_component *cairn_registry_find(const cairn_registry *registry, const char *name);
