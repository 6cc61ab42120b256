/* A flag or an option that several have alike is described once, with the first of them. */
#include "runner/commands/reference.h"

#include "runner/config/option.h"
#include "runner/config/text.h"
#include "runner/experiment/sections.h"
#include "runner/plugins/plugins.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *value, *accepts, *help;
} row;

/* A command or a component. */
typedef struct {
    const char *title, *summary;
    CAIRN_LIST(row) rows;
} entry;

typedef CAIRN_LIST(entry) entries;

static void print_escaped(const char *text, const char *special) {
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_cell(const char *text, bool code) {
    fputs(code ? " `" : " ", stdout);
    print_escaped(text, code ? "|" : "|*<$");
    fputs(code ? "` |" : " |", stdout);
}

static bool has_row(const entry *owner, const row *wanted) {
    for (const row *r = owner->rows.at; r < owner->rows.at + owner->rows.count; r++)
        if (!strcmp(r->name, wanted->name) && !strcmp(r->accepts, wanted->accepts) && !strcmp(r->help, wanted->help))
            return true;
    return false;
}

static int first_owner(const entries *all, const row *wanted) {
    int owner = 0;
    while (!has_row(&all->at[owner], wanted))
        owner++;
    return owner;
}

static void print_own_rows(const entries *all, int index) {
    const entry *self = &all->at[index];
    int printed = 0;
    for (int i = 0; i < self->rows.count; i++) {
        const row *r = &self->rows.at[i];
        if (first_owner(all, r) != index)
            continue;
        if (!printed++)
            puts(r->value ? "\n| Key | Default | Takes | Meaning |\n|---|---|---|---|"
                          : "\n| Flag | Meaning |\n|---|---|");
        putchar('|');
        print_cell(r->name, true);
        if (r->value) {
            print_cell(r->value, true);
            print_cell(r->accepts, false);
        }
        print_cell(r->help, false);
        putchar('\n');
    }
}

static void print_shared_rows(cairn_arena *arena, const entries *all, int index, int owner) {
    cairn_names shared = {0};
    for (int i = 0; i < all->at[index].rows.count; i++) {
        const row *r = &all->at[index].rows.at[i];
        if (first_owner(all, r) == owner)
            CAIRN_PUSH(arena, &shared, r->value ? cairn_arena_printf(arena, "%s=%s", r->name, r->value) : r->name);
    }
    if (shared.count)
        printf("\nAs in `%s`: `%s`.\n", all->at[owner].title, cairn_text_join(arena, shared.at, shared.count, "`, `"));
}

static void print_entries(cairn_arena *arena, const char *heading, const entries *all) {
    printf("\n## %s\n", heading);
    for (int i = 0; i < all->count; i++) {
        if (strcmp(all->at[i].title, heading))
            printf("\n### %s\n", all->at[i].title);
        printf("\n%s.\n", all->at[i].summary);
        print_own_rows(all, i);
        for (int owner = 0; owner < i; owner++)
            print_shared_rows(arena, all, i, owner);
    }
}

static entry command_entry(cairn_arena *arena, const cairn_command *command) {
    entry made = {.title = cairn_arena_printf(arena, "run %s", command->name),
                  .summary =
                      cairn_arena_printf(arena, "`run %s %s`: %s", command->name, command->usage, command->summary)};
    for (const cairn_flag *flag = command->flags; flag && flag->name; flag++)
        CAIRN_PUSH(arena, &made.rows, (row){cairn_flag_synopsis(arena, flag), NULL, "", flag->help});
    return made;
}

static void add_component(cairn_arena *arena, entries *all, const char *title, const char *summary,
                          const cairn_option *options);

static void add_members(cairn_arena *arena, entries *all, const cairn_registry *registry) {
    for (const cairn_component *const *member = registry->members; *member; member++)
        add_component(arena, all, cairn_arena_printf(arena, "%s=%s", registry->group, (*member)->name),
                      (*member)->summary, (*member)->options);
}

static void add_component(cairn_arena *arena, entries *all, const char *title, const char *summary,
                          const cairn_option *options) {
    entry made = {.title = title, .summary = summary};
    for (const cairn_option *option = options; option && option->name; option++)
        CAIRN_PUSH(arena, &made.rows,
                   (row){option->name,
                         option->kinds ? option->kinds->members[0]->name : cairn_option_default_text(arena, option),
                         cairn_option_describe(arena, option), option->help});
    CAIRN_PUSH(arena, all, made);
    for (const cairn_option *option = options; option && option->name; option++)
        if (option->kinds || option->slot)
            add_members(arena, all, option->kinds ? option->kinds : option->slot);
        else if (option->membership)
            add_component(arena, all, cairn_arena_printf(arena, "%s, %s.NAME", title, option->name),
                          "What each has beside its own options", option->membership->role_options);
}

void cairn_print_reference(const cairn_call *call) {
    cairn_arena *arena = call->arena;
    puts("# Flags and options\n\n"
         "`run list --markdown` writes this page from the program's tables, and `make reference` renews it.\n\n"
         "A key lies under its section: `lr` is `optimizer.lr`. `???` must be given. The defaults are each component's "
         "own;\n"
         "a model's recipe sets others, and `run config` shows those in effect.");
    entries commands = {0};
    for (const cairn_command *const *command = call->commands; *command; command++)
        CAIRN_PUSH(arena, &commands, command_entry(arena, *command));
    print_entries(arena, "Commands", &commands);
    entries root = {0};
    add_component(arena, &root, "The root", "The key that lies in no section", cairn_plugins_options);
    print_entries(arena, "The root", &root);
    for (const cairn_listed_group *group = cairn_listed_groups; cairn_listed_name(group); group++) {
        entries components = {0};
        if (group->registry)
            add_members(arena, &components, group->registry);
        else
            add_component(arena, &components, group->table->name, group->table->summary, group->table->options);
        print_entries(arena, cairn_listed_name(group), &components);
    }
}
