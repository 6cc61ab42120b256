/* Several datasets as one, for any task. */
#include "datasets/dataset.h"

#include "datasets/join.h"
#include "datasets/pattern.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    cairn_components members;
    const char *root;
    cairn_ints crop;
} mix_config;

typedef struct {
    int repeat;
    bool validate;
} member_role;

extern const cairn_dataset cairn_dataset_mix;

static const cairn_dataset *dataset_of(const cairn_nested *member) {
    return (const cairn_dataset *)member->component;
}

static const member_role *role_of(const cairn_nested *member) {
    return member->role;
}

/* Where the option lies in a config of the member, or NULL if it has none of that name. */
static void *field_of(const cairn_nested *member, char *config, const char *name) {
    const cairn_option *option = cairn_option_find(member->component->options, name);
    return option ? config + option->offset : NULL;
}

/* The member's config, with its data under the mix's root and, for training, the mix's crop. */
static const void *config_for(const mix_config *mix, const cairn_nested *member, cairn_split split,
                              cairn_arena *arena) {
    static const char *const places[] = {"root", "path"};
    char *config = cairn_arena_copy(arena, member->config, member->component->config_size);
    for (int i = 0; mix->root && i < CAIRN_COUNT(places); i++) {
        const char **place = (const char **)field_of(member, config, places[i]);
        if (place && *place)
            *place = cairn_path_from(mix->root, *place, arena);
    }
    cairn_ints *crop = field_of(member, config, "crop");
    if (crop && mix->crop.count && split == CAIRN_SPLIT_TRAIN)
        *crop = mix->crop;
    return config;
}

static cairn_dataset_request request_for(const cairn_nested *member, const cairn_dataset_request *of_mix,
                                         cairn_arena *arena) {
    cairn_dataset_request request = *of_mix;
    request.config = config_for(of_mix->config, member, request.split, arena);
    request.key = cairn_arena_printf(arena, "%s.members.%s", of_mix->key, member->name);
    request.not_validated |= !role_of(member)->validate;
    return request;
}

static bool takes_part(const cairn_nested *member, cairn_split split) {
    return split == CAIRN_SPLIT_TRAIN ? role_of(member)->repeat > 0 : role_of(member)->validate;
}

/* Training shapes */

/* `shapes` starts empty, and is then what the members so far have. */
static bool agrees(const cairn_nested *member, cairn_fields its, cairn_fields *shapes, cairn_error *error) {
    if (!shapes->count)
        *shapes = its;
    if (cairn_fields_alike(&its, shapes))
        return true;
    int i = 0;
    while (i + 1 < MIN(its.count, shapes->count) && cairn_shape_equal(its.at[i].shape, shapes->at[i].shape))
        i++;
    return cairn_refuse(
        error,
        "the training samples of dataset.members.%s have %s of %s, unlike an earlier member's (%s of %s)\n"
        "  a batch needs one size: %s",
        member->name, its.at[i].name, cairn_shape_text(its.at[i].shape).text, shapes->at[i].name,
        cairn_shape_text(shapes->at[i].shape).text,
        i ? "give the members the same options for it" : "set dataset.crop=[HEIGHT,WIDTH]");
}

static cairn_fields train_shapes(const void *config) {
    const mix_config *mix = config;
    cairn_arena arena = {0};
    cairn_fields shapes = {0};
    bool fixed = true;
    for (int i = 0; fixed && i < mix->members.count; i++) {
        const cairn_nested *member = &mix->members.at[i];
        cairn_fields its =
            cairn_dataset_fixed_shapes(dataset_of(member), config_for(mix, member, CAIRN_SPLIT_TRAIN, &arena));
        fixed =
            !takes_part(member, CAIRN_SPLIT_TRAIN) || (its.count && agrees(member, its, &shapes, &(cairn_error){0}));
    }
    cairn_arena_free(&arena);
    return fixed ? shapes : (cairn_fields){0};
}

static bool have_one_shape(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    const cairn_components *members = &((const mix_config *)request->config)->members;
    cairn_fields shapes = {0}, batch;
    for (const cairn_nested *member = members->at; member < members->at + members->count; member++) {
        cairn_dataset_request its = request_for(member, request, arena);
        if (takes_part(member, CAIRN_SPLIT_TRAIN) &&
            !(cairn_dataset_batch_shapes(dataset_of(member), &its, 1, &batch, error) &&
              agrees(member, cairn_fields_sample(&batch, 0), &shapes, error)))
            return false;
    }
    return true;
}

/* Opening */

/* The member's name takes the place of its dataset's: the set sintel_clean of the member `film` is film_clean. */
static const char *label_in_mix(const cairn_nested *member, const char *label, cairn_arena *arena) {
    size_t length = strlen(member->component->name);
    return strncmp(label, member->component->name, length)
               ? cairn_arena_printf(arena, "%s_%s", member->name, label)
               : cairn_arena_printf(arena, "%s%s", member->name, label + length);
}

static bool open_member(const cairn_nested *member, const cairn_dataset_request *of_mix, cairn_arena *arena,
                        cairn_source_list *sets, cairn_error *error) {
    cairn_dataset_request request = request_for(member, of_mix, arena);
    if (request.split == CAIRN_SPLIT_TRAIN && sets->count)
        request.classes = sets->at[sets->count - 1]->classes;
    cairn_source_list own;
    if (!cairn_dataset_open_sets(dataset_of(member), &request, arena, &own, error)) {
        cairn_error_prefix(error, "%s: ", request.key);
        return false;
    }
    for (int i = 0; i < own.count; i++) {
        cairn_source *set = cairn_source_prefixed(own.at[i], cairn_arena_printf(arena, "%s-", member->name), arena);
        set->label = label_in_mix(member, set->label, arena);
        CAIRN_PUSH(arena, sets, set);
    }
    return true;
}

/* It goes on after a failure, so that a survey covers every member. */
static bool open_members(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                         cairn_error *error) {
    const cairn_components *members = &((const mix_config *)request->config)->members;
    bool ok = true;
    for (const cairn_nested *member = members->at; member < members->at + members->count; member++)
        if (takes_part(member, request->split))
            ok = open_member(member, request, arena, sets, ok ? error : &(cairn_error){0}) && ok;
    if (!ok || sets->count)
        return ok;
    if (!members->count)
        return cairn_refuse(
            error, "dataset=mix has no members\n"
                   "  add each like this: +dataset.members.NAME.root=DIR, with a NAME from `run list dataset`");
    return request->split == CAIRN_SPLIT_TRAIN
               ? cairn_refuse(error, "no member of the mix is trained on\n  give one a repeat above 0")
               : cairn_refuse(error, "no member of the mix is validated on\n  give one validate=true, or train with "
                                     "trainer.val_every=0");
}

static bool have_own_labels(cairn_source_list sets, cairn_error *error) {
    for (int i = 0; i < sets.count; i++)
        for (int j = 0; j < i; j++)
            if (!strcmp(sets.at[i]->label, sets.at[j]->label))
                return cairn_refuse(error, "two validation sets of the mix are called %s\n  rename a member",
                                    sets.at[i]->label);
    return true;
}

static cairn_source *join_for_training(const cairn_components *members, cairn_source_list parts, cairn_arena *arena) {
    int repeats[CAIRN_MAX_ITEMS] = {0};
    for (int i = 0, part = 0; i < members->count; i++)
        if (takes_part(&members->at[i], CAIRN_SPLIT_TRAIN))
            repeats[part++] = role_of(&members->at[i])->repeat;
    cairn_source *all = cairn_sources_join(parts, repeats, arena);
    const char *shares = "";
    for (int i = 0; i < parts.count; i++)
        shares = cairn_arena_printf(arena, "%s\n  %5.1f%%  %s, %" PRId64 " x %d", shares,
                                    100.0 * (double)(parts.at[i]->count * repeats[i]) / (double)all->count,
                                    parts.at[i]->label, parts.at[i]->count, repeats[i]);
    all->label = "mix";
    all->notice =
        cairn_arena_printf(arena, "mix: %" PRId64 " samples with their repeats%s\n%s", all->count, shares, all->notice);
    return all;
}

static bool open_mix(const cairn_dataset_request *request, cairn_arena *arena, cairn_source_list *sets,
                     cairn_error *error) {
    if (!open_members(request, arena, sets, error))
        return false;
    if (request->split != CAIRN_SPLIT_TRAIN)
        return have_own_labels(*sets, error);
    if (!have_one_shape(request, arena, error))
        return false;
    cairn_source *all = join_for_training(&((const mix_config *)request->config)->members, *sets, arena);
    *sets = (cairn_source_list){0};
    CAIRN_PUSH(arena, sets, all);
    return true;
}

/* As its first member would. */
static cairn_source *open_inputs(const cairn_dataset_request *of_mix, const void *options, cairn_names paths,
                                 cairn_arena *arena, cairn_error *error) {
    const cairn_components *members = &((const mix_config *)of_mix->config)->members;
    if (!members->count)
        return of_mix->task->open_inputs(options, paths, arena, error);
    cairn_dataset_request request = request_for(members->at, of_mix, arena);
    return cairn_dataset_open_inputs(dataset_of(members->at), &request, options, paths, arena, error);
}

/* The config */

static bool check_member(const mix_config *mix, const cairn_nested *member, cairn_error *error) {
    if (dataset_of(member) == &cairn_dataset_mix)
        return cairn_refuse(error, "dataset.members.%s is a mix itself\n  list its members in the outer one",
                            member->name);
    if (!member->component->check || !takes_part(member, CAIRN_SPLIT_TRAIN))
        return true;
    cairn_arena arena = {0};
    bool ok = member->component->check(config_for(mix, member, CAIRN_SPLIT_TRAIN, &arena), error);
    if (!ok)
        cairn_error_prefix(error, "in dataset.members.%s: ", member->name);
    cairn_arena_free(&arena);
    return ok;
}

static bool check(const void *config, cairn_error *error) {
    const mix_config *mix = config;
    if (mix->crop.count && mix->crop.count != 2)
        return cairn_refuse(error, "dataset.crop must be [HEIGHT,WIDTH], or [] for the members' own");
    for (int i = 0; i < mix->members.count; i++)
        if (!check_member(mix, &mix->members.at[i], error))
            return false;
    return true;
}

static const cairn_option role_options[] = {
    CAIRN_INT(member_role, repeat, 1, 0, 100000, "times that its training samples come in an epoch; 0 only validates"),
    CAIRN_BOOL(member_role, validate, true, "whether the run validates on its validation sets"),
    {0},
};

static const cairn_membership membership = {&cairn_datasets, role_options, sizeof(member_role)};

static const cairn_option options[] = {
    CAIRN_COMPONENTS(
        mix_config, members, &membership,
        "each has its dataset's options, `repeat` (1) and `validate` (true); `_target_` is its name by default"),
    CAIRN_OPTIONAL_STRING(mix_config, root,
                          "the folder at which the members' paths start; null is the working directory"),
    CAIRN_INT_LIST(mix_config, crop, 1, 8192,
                   "height and width of every member's training samples; [] leaves their own"),
    {0},
};

const cairn_dataset cairn_dataset_mix = {
    .component = {.name = "mix",
                  .summary = "Several datasets, each with its own options and number of repeats",
                  .options = options,
                  .config_size = sizeof(mix_config),
                  .check = check},
    .open_sets = open_mix,
    .open_inputs = open_inputs,
    .train_shapes = train_shapes,
};
