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
    }
}

const cairn_option *cairn_option_find(const cairn_option *options, const char *name) {
    for (; options->name; options++)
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
