/* A job is a number, of which each dimension reads one digit. Its values are worked out when they are asked for. */
#include "runner/config/sweep.h"

#include "core/suggest.h"
#include "runner/config/axes.h"
#include "runner/config/hydra.h"
#include "runner/config/print.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { MOST_EXCLUSIONS = 256 };

typedef struct axis {
    const cairn_override *override;
    const char *key;
    const struct axis *leader; /* the first of those that it is zipped with, or itself */
    int size;                  /* 0 for an interval */
    bool drawn;
    int stride, length; /* its digit of a combination is combination / stride % length */
} axis;

typedef struct cairn_sweep_plan {
    cairn_composer composer;
    cairn_overrides overrides;
    CAIRN_LIST(axis) axes; /* one for each override that sweeps */
    int trials;            /* 0 in a plain grid */
    uint64_t seed;
    const cairn_config *settings; /* hydra.sweeper, as the jobs were made from it */
    CAIRN_LIST(int) combinations; /* of each job */
} sweep_plan;

typedef struct {
    cairn_arena *arena;
    cairn_error *error;
    sweep_plan *plan;
    cairn_composition outline;
} planner;

/* A draw depends only on the seed, the key and the trial, so more trials or axes leave the earlier draws alone. */
static const cairn_config *value_in(cairn_arena *arena, const sweep_plan *plan, const axis *a, int combination) {
    int digit = combination / a->stride % a->length;
    if (!a->drawn)
        return a->override->sweep->value->items.at[digit];
    cairn_random stream = cairn_random_fork(cairn_random_named(plan->seed, a->leader->key), (uint64_t)digit);
    return a->size ? a->override->sweep->value->items.at[cairn_random_below(&stream, a->size)]
                   : cairn_values_draw(arena, a->override->sweep, &stream);
}

/* Settings */

static bool setting(planner *p, const char *key, cairn_config **value) {
    return cairn_composition_setting(p->arena, &p->outline, key, value, p->error);
}

/* Leaves `*value` alone if the setting is absent. */
static bool read_integer(planner *p, const char *key, int64_t low, int64_t high, int64_t *value) {
    cairn_config *given;
    if (!setting(p, key, &given))
        return false;
    if (given && (given->kind != CAIRN_CONFIG_INT || given->integer < low || given->integer > high))
        return cairn_refuse_at(p->error, given->origin,
                               "hydra.%s must be an integer from %" PRId64 " to %" PRId64 ", not %.200s", key, low,
                               high, cairn_config_json(p->arena, given));
    *value = given ? given->integer : *value;
    return true;
}

static bool read_mode(planner *p, bool *multirun) {
    cairn_config *mode;
    if (!setting(p, "mode", &mode))
        return false;
    if (!mode)
        return true;
    const char *name = cairn_config_str(p->arena, mode);
    bool sweeps = !strcasecmp(name, "MULTIRUN");
    *multirun = *multirun || sweeps;
    return sweeps || !strcasecmp(name, "RUN") ||
           cairn_refuse_at(p->error, mode->origin, "hydra.mode must be RUN or MULTIRUN, not %.200s", name);
}

static bool read_search(planner *p) {
    int64_t trials = 0, seed = 0;
    bool ok = read_integer(p, "sweeper.n_trials", 1, CAIRN_MAX_JOBS, &trials) &&
              read_integer(p, "sweeper.sampler.seed", 0, INT64_MAX, &seed) &&
              read_integer(p, "sweeper.seed", 0, INT64_MAX, &seed);
    p->plan->trials = (int)trials;
    p->plan->seed = (uint64_t)seed;
    return ok;
}

/* Axes */

static bool make_axes(planner *p) {
    sweep_plan *plan = p->plan;
    for (int i = 0; i < plan->overrides.count; i++) {
        const cairn_override *override = &plan->overrides.at[i];
        if (!override->sweep)
            continue;
        axis a = {.override = override, .key = cairn_override_name(p->arena, override)};
        a.size = override->sweep->kind == CAIRN_VALUES_INTERVAL ? 0 : override->sweep->value->items.count;
        a.drawn = plan->trials && (!override->sweep->grid || !a.size);
        if (!a.size && !a.drawn)
            return cairn_refuse_at(p->error, override->origin,
                                   "%s is an interval, which only a random search can sweep\n"
                                   "  say how many draws it makes: hydra.sweeper.n_trials=20",
                                   a.key);
        CAIRN_PUSH(p->arena, &plan->axes, a);
    }
    for (int i = 0; i < plan->axes.count; i++)
        plan->axes.at[i].leader = &plan->axes.at[i];
    return true;
}

static axis *find_axis(const sweep_plan *plan, const char *key) {
    for (int i = 0; i < plan->axes.count; i++)
        if (!strcmp(plan->axes.at[i].key, key + strspn(key, "+")))
            return &plan->axes.at[i];
    return NULL;
}

/* The override by which the command line has fixed or narrowed a key that a file is `naming`, or NULL. The file's
 * author could not know of it, so a setting that it leaves idle is no mistake. */
static const cairn_override *narrowing(const planner *p, const cairn_config *naming, const char *key) {
    const cairn_override *override = cairn_overrides_find(&p->plan->overrides, key + strspn(key, "+"));
    return naming->origin.line && override && !override->origin.line ? override : NULL;
}

static bool refuse_unswept(planner *p, const char *setting_name, const char *key, cairn_origin origin) {
    cairn_suggestion suggestion = {.word = key};
    for (int i = 0; i < p->plan->axes.count; i++)
        cairn_suggest(&suggestion, p->plan->axes.at[i].key);
    cairn_origin_error(p->error, origin, "hydra.sweeper.%s names %.200s, which is not swept", setting_name, key);
    if (suggestion.best)
        cairn_error_advise(p->error, "did you mean %s?", suggestion.best);
    return false;
}

static bool zip_pair(planner *p, const axis *a, const axis *b) {
    const axis *first = a->leader < b->leader ? a->leader : b->leader;
    const axis *second = a->leader < b->leader ? b->leader : a->leader;
    if (!a->size || !b->size || a->drawn != b->drawn)
        return cairn_refuse_at(p->error, b->override->origin, "%s and %s cannot be zipped: %s", a->key, b->key,
                               a->size && b->size ? "only one is tagged grid" : "an interval has no list of values");
    if (a->size != b->size)
        return cairn_refuse_at(p->error, b->override->origin, "%s and %s are zipped, but have %d and %d values", a->key,
                               b->key, a->size, b->size);
    for (int i = 0; i < p->plan->axes.count; i++)
        if (p->plan->axes.at[i].leader == second)
            p->plan->axes.at[i].leader = first;
    return true;
}

/* A list of keys, or of such lists. */
static bool zip(planner *p, const cairn_config *list) {
    if (list->kind != CAIRN_CONFIG_LIST)
        return cairn_refuse_at(p->error, list->origin,
                               "hydra.sweeper.zip must be a list of keys: [optimizer.lr,dataloader.batch_size]");
    const axis *previous = NULL;
    for (int i = 0; i < list->items.count; i++) {
        const cairn_config *item = list->items.at[i];
        const axis *next = item->text ? find_axis(p->plan, item->text) : NULL;
        if (item->text && !next && !narrowing(p, item, item->text))
            return refuse_unswept(p, "zip", item->text, item->origin);
        if (item->text ? previous && next && !zip_pair(p, previous, next) : !zip(p, item))
            return false;
        previous = next ? next : previous;
    }
    return true;
}

/* The command line may have fixed some of the `listed` keys. */
static bool zip_axes(planner *p, cairn_names listed) {
    const axis *previous = NULL;
    for (int i = 0; i < listed.count; i++) {
        const axis *next = find_axis(p->plan, listed.at[i]);
        if (previous && next && !zip_pair(p, previous, next))
            return false;
        previous = next ? next : previous;
    }
    cairn_config *sets;
    return setting(p, "sweeper.zip", &sets) && (!sets || zip(p, sets));
}

/* Gives each axis its digit. The trials are one dimension, the slowest. */
static bool count_combinations(planner *p, int *count) {
    sweep_plan *plan = p->plan;
    int grid = 1, trials = plan->trials ? plan->trials : 1;
    bool draws = false;
    for (int i = plan->axes.count - 1; i >= 0; i--) {
        axis *a = &plan->axes.at[i];
        draws = draws || a->drawn;
        if (a->drawn || a->leader != a)
            continue;
        if (a->size > CAIRN_MAX_JOBS / trials / grid)
            return cairn_refuse_at(p->error, a->override->origin,
                                   "the sweep has more than the limit of %d jobs\n"
                                   "  hydra.sweeper.n_trials=N draws N of them at random",
                                   CAIRN_MAX_JOBS);
        a->stride = grid;
        a->length = a->size;
        grid *= a->length;
    }
    for (int i = 0; i < plan->axes.count; i++) {
        axis *a = &plan->axes.at[i];
        a->stride = a->drawn ? grid : a->leader->stride;
        a->length = a->drawn ? trials : a->leader->length;
    }
    *count = grid * trials;
    return draws || !plan->trials ||
           cairn_refuse_at(p->error, cairn_config_get(p->outline.hydra, "sweeper.n_trials")->origin,
                           "hydra.sweeper.n_trials is set, but no key has values to draw from\n"
                           "  give one some: 'optimizer.lr=tag(log,interval(1e-5,1e-3))'");
}

/* Exclusions */

/* A key that is not swept has the same value in every job, and no axis. */
typedef struct {
    const axis *axis;
    const cairn_config *value, *fixed;
    bool last; /* of its rule */
} condition;

typedef CAIRN_LIST(condition) conditions;

static bool takes_value(const axis *a, const cairn_config *value) {
    for (int i = 0; i < a->size; i++)
        if (cairn_config_alike(value, a->override->sweep->value->items.at[i]))
            return true;
    return !a->size;
}

static bool read_condition(planner *p, const cairn_config *value, condition *c) {
    const char *key = value->place.key;
    const cairn_override *narrowed = narrowing(p, value, key);
    *c = (condition){.axis = find_axis(p->plan, key), .value = value, .fixed = narrowed ? narrowed->value : NULL};
    if (!c->axis)
        return c->fixed || refuse_unswept(p, "exclude", key, value->origin);
    return narrowed || takes_value(c->axis, value) ||
           cairn_refuse_at(p->error, value->origin, "hydra.sweeper.exclude cannot match: %s is never %.200s", key,
                           cairn_value_text(p->arena, value));
}

static bool read_rule(planner *p, const cairn_config *rule, conditions *all) {
    if (rule->kind != CAIRN_CONFIG_MAP || !rule->items.count)
        return cairn_refuse_at(p->error, rule->origin,
                               "hydra.sweeper.exclude must be a list of maps: [{optimizer:sgd,scheduler:cosine}]");
    for (int i = 0; i < rule->items.count; i++) {
        condition c;
        if (!read_condition(p, rule->items.at[i], &c))
            return false;
        c.last = i == rule->items.count - 1;
        CAIRN_PUSH(p->arena, all, c);
    }
    return all->count <= MOST_EXCLUSIONS ||
           cairn_refuse_at(p->error, rule->origin, "hydra.sweeper.exclude has more than the limit of %d values",
                           MOST_EXCLUSIONS);
}

static bool is_excluded(const sweep_plan *plan, const conditions *all, int combination) {
    cairn_arena scratch = {0};
    bool excluded = false, matches = true;
    for (int i = 0; !excluded && i < all->count; i++) {
        const condition *c = &all->at[i];
        matches = matches &&
                  cairn_config_alike(c->value, c->axis ? value_in(&scratch, plan, c->axis, combination) : c->fixed);
        excluded = matches && c->last;
        matches = matches || c->last;
    }
    cairn_arena_free(&scratch);
    return excluded;
}

static bool list_jobs(planner *p) {
    int count;
    cairn_config *rules;
    if (!count_combinations(p, &count) || !setting(p, "sweeper.exclude", &rules))
        return false;
    conditions all = {0};
    bool several = rules && rules->kind == CAIRN_CONFIG_LIST;
    for (int i = 0; rules && i < (several ? rules->items.count : 1); i++)
        if (!read_rule(p, several ? rules->items.at[i] : rules, &all))
            return false;
    for (int i = 0; i < count; i++)
        if (!is_excluded(p->plan, &all, i))
            CAIRN_PUSH(p->arena, &p->plan->combinations, i);
    return !rules || p->plan->combinations.count ||
           cairn_refuse_at(p->error, rules->origin, "hydra.sweeper.exclude leaves no job");
}

/* The sweeper */

static bool make_outline(planner *p, const cairn_overrides *arguments) {
    cairn_overrides fixed = {0};
    for (int i = 0; i < arguments->count; i++)
        if (!arguments->at[i].sweep)
            CAIRN_PUSH(p->arena, &fixed, arguments->at[i]);
    return cairn_composer_run(p->arena, &p->plan->composer, fixed, CAIRN_OUTLINE, &p->outline, p->error);
}

bool cairn_sweeper_open(cairn_arena *arena, const cairn_config_source *source, cairn_names arguments, bool multirun,
                        cairn_sweeper *sweeper, cairn_error *error) {
    sweep_plan *plan = CAIRN_NEW(arena, sweep_plan, 1);
    plan->composer = cairn_composer_start(arena, source);
    *sweeper = (cairn_sweeper){.multirun = multirun, .count = 1, .plan = plan};
    planner p = {.arena = arena, .error = error, .plan = plan};
    cairn_overrides given;
    if (!cairn_overrides_parse(arena, arguments, &given, error) || !make_outline(&p, &given) ||
        !read_mode(&p, &sweeper->multirun))
        return false;
    if (!sweeper->multirun) {
        plan->overrides = given;
        return cairn_overrides_refuse_sweeps(&given, error);
    }
    cairn_names listed = {0};
    if (!read_search(&p) || !cairn_axes_collect(arena, &p.outline, &given, &plan->overrides, &listed, error) ||
        !make_axes(&p) || !zip_axes(&p, listed) || !list_jobs(&p))
        return false;
    plan->settings = cairn_config_child(p.outline.hydra, "sweeper");
    sweeper->count = plan->combinations.count;
    for (int i = 0; i < plan->axes.count; i++)
        CAIRN_PUSH(arena, &sweeper->keys, plan->axes.at[i].key);
    return true;
}

static cairn_overrides overrides_of(cairn_arena *arena, const sweep_plan *plan, int job) {
    cairn_overrides overrides = {0};
    for (int i = 0, swept = 0; i < plan->overrides.count; i++) {
        cairn_override override = plan->overrides.at[i];
        if (override.sweep) {
            override.value = value_in(arena, plan, &plan->axes.at[swept++], plan->combinations.at[job]);
            override.argument = cairn_arena_printf(arena, "%.*s=%s", (int)strcspn(override.argument, "="),
                                                   override.argument, cairn_value_text(arena, override.value));
            override.sweep = NULL;
        }
        CAIRN_PUSH(arena, &overrides, override);
    }
    return overrides;
}

cairn_names cairn_sweeper_overrides(cairn_arena *arena, const cairn_sweeper *sweeper, int job) {
    cairn_overrides overrides = overrides_of(arena, sweeper->plan, job);
    cairn_names arguments = {0};
    for (const cairn_override *override = overrides.at; overrides.count--; override++)
        if (!sweeper->multirun || !cairn_override_is_setting(override) || !strcmp(override->key, "hydra.searchpath"))
            CAIRN_PUSH(arena, &arguments, override->argument);
    return arguments;
}

const char *cairn_sweeper_value(const cairn_sweeper *sweeper, int job, int key) {
    const sweep_plan *plan = sweeper->plan;
    cairn_arena *arena = plan->composer.files.arena;
    return cairn_value_text(arena, value_in(arena, plan, &plan->axes.at[key], plan->combinations.at[job]));
}

bool cairn_sweeper_compose(cairn_arena *arena, const cairn_sweeper *sweeper, int job, cairn_composition *composition,
                           cairn_error *error) {
    sweep_plan *plan = sweeper->plan;
    cairn_overrides overrides = overrides_of(arena, plan, job);
    for (int i = 0; sweeper->may_lack && i < overrides.count; i++)
        if (overrides.at[i].action == CAIRN_OVERRIDE_CHANGE && sweeper->may_lack(overrides.at[i].key))
            overrides.at[i].action = CAIRN_OVERRIDE_FORCE;
    if (!cairn_composer_run(arena, &plan->composer, overrides, sweeper->multirun ? job : CAIRN_SINGLE_RUN, composition,
                            error))
        return false;
    const cairn_config *own = cairn_config_child(composition->hydra, "sweeper");
    if (sweeper->multirun && own && (!plan->settings || !cairn_config_equal(own, plan->settings)))
        cairn_composition_warn(arena, composition, own->origin,
                               "hydra.sweeper does nothing in a file that the sweep itself chooses");
    return true;
}
