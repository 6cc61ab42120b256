#include "core/options.h"

#include <string.h>
#include <strings.h>

void cairn_options_preset(const cairn_option *options, void *config) {
    for (const cairn_option *option = options; option->name; option++) {
        char *field = (char *)config + option->offset;
        if (option->preset)
            memcpy(field, option->preset, option->bytes);
        else
            memset(field, 0, option->bytes);
        if (option->kinds) {
            *(const cairn_component **)field = option->kinds->members[0];
            cairn_options_preset(option->kinds->members[0]->options, field);
        }
        if (option->slot)
            cairn_slot_fill(option, option->slot->members[0], config);
    }
}

void cairn_slot_fill(const cairn_option *slot, const cairn_component *part, void *config) {
    memcpy((char *)config + slot->offset, &part, slot->bytes);
    if (part->options)
        cairn_options_preset(part->options, config);
}

const cairn_component *cairn_slot_part(const cairn_option *slot, const void *config) {
    const cairn_component *part;
    memcpy(&part, (const char *)config + slot->offset, slot->bytes);
    return part;
}

const cairn_option *cairn_option_find(const cairn_option *options, const char *name) {
    for (; options && options->name; options++)
        if (!strcmp(options->name, name))
            return options;
    return NULL;
}

const cairn_component *cairn_registry_find(const cairn_registry *registry, const char *name) {
    for (const cairn_component *const *member = registry->members; *member; member++)
        if (!strcasecmp((*member)->name, name))
            return *member;
    return NULL;
}
