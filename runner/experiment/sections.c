#include "runner/experiment/sections.h"

#include "datasets/dataset.h"
#include "datasets/loader.h"
#include "models/model.h"
#include "optim/optimizer.h"
#include "optim/scheduler.h"
#include "runner/config/option.h"
#include "runner/dist/options.h"
#include "runner/experiment/options.h"

#include <string.h>

const cairn_listed_group cairn_listed_groups[] = {
    {.registry = &cairn_models},
    {.registry = &cairn_datasets},
    {.registry = &cairn_optimizers},
    {.registry = &cairn_schedulers},
    {.table = &cairn_trainer},
    {.table = &cairn_dataloader},
    {.table = &cairn_dist},
    {.registry = &cairn_predict_options},
    {0},
};

const char *cairn_listed_name(const cairn_listed_group *group) {
    return group->registry ? group->registry->group : group->table ? group->table->name : NULL;
}

static const cairn_option *options_of_target(const cairn_registry *registry, const cairn_config *map) {
    const cairn_config *target = cairn_config_child(map, CAIRN_TARGET);
    const cairn_component *component = target && target->text ? cairn_registry_find(registry, target->text) : NULL;
    return component ? component->options : NULL;
}

static const cairn_option *options_of_section(const cairn_config *map) {
    for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++)
        if (!strcmp(cairn_listed_name(group), map->place.key))
            return group->registry ? options_of_target(group->registry, map) : group->table->options;
    return NULL;
}

/* Also among the options of the parts that the map puts into its slots. */
static const cairn_option *find(const cairn_option *options, const cairn_config *map, const char *name) {
    const cairn_option *found = cairn_option_find(options, name);
    for (const cairn_option *option = options; !found && option && option->name; option++) {
        const cairn_config *chosen = option->slot ? cairn_config_child(map, option->name) : NULL;
        const cairn_component *part = chosen && chosen->text ? cairn_registry_find(option->slot, chosen->text) : NULL;
        found = part ? cairn_option_find(part->options, name) : NULL;
    }
    return found;
}

const cairn_option *cairn_option_in(const cairn_config *map, const char *name) {
    const cairn_config *parent = map && map->place.key ? map->place.parent : NULL;
    if (!parent)
        return NULL;
    if (!parent->place.parent)
        return find(options_of_section(map), map, name);
    const cairn_option *part = cairn_option_in(parent, map->place.key);
    if (part)
        return part->kinds ? find(options_of_target(part->kinds, map), map, name) : NULL;
    const cairn_option *members = parent->place.key ? cairn_option_in(parent->place.parent, parent->place.key) : NULL;
    if (!members || !members->membership)
        return NULL;
    const cairn_option *role = find(members->membership->role_options, map, name);
    return role ? role : find(options_of_target(members->membership->registry, map), map, name);
}

static bool is_of_a_part(const cairn_option *options, const char *name) {
    for (; options && options->name; options++)
        for (int i = 0; options->slot && options->slot->members[i]; i++)
            if (cairn_option_find(options->slot->members[i]->options, name))
                return true;
    return false;
}

bool cairn_is_key_of_a_part(const char *key) {
    static const char section[] = "model.";
    for (int i = 0; !strncmp(key, section, strlen(section)) && cairn_models.members[i]; i++)
        if (is_of_a_part(cairn_models.members[i]->options, key + strlen(section)))
            return true;
    return false;
}

void cairn_drop_idle_options(cairn_config *section, const cairn_search_path *shipped) {
    for (int i = section && section->kind == CAIRN_CONFIG_MAP ? section->items.count : 0; i-- > 0;) {
        const cairn_config *item = section->items.at[i];
        const char *name = item->place.key;
        if (!cairn_option_in(section, name) && is_of_a_part(options_of_section(section), name) &&
            (!shipped || cairn_search_ships(shipped, item->origin.source)))
            cairn_config_remove(section, name);
    }
}
