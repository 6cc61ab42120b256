#include "runner/commands/data_report.h"

#include "runner/logdir/json.h"
#include "runner/logdir/log.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 20 };

static bool same_subset(const cairn_subset_finding *a, const cairn_subset_finding *b) {
    bool same = !strcmp(a->title, b->title) && !strcmp(a->folder, b->folder) && a->patterns.count == b->patterns.count;
    for (int i = 0; same && i < a->patterns.count; i++)
        same = !strcmp(a->patterns.at[i], b->patterns.at[i]);
    return same;
}

static int by_files(const void *a, const void *b) {
    const cairn_unpaired *first = a, *second = b;
    int order = strcmp(first->file, second->file);
    return order ? order : strcmp(first->missing, second->missing);
}

static cairn_survey without_repeats(const cairn_survey *all, cairn_arena *arena) {
    cairn_survey survey = {0};
    for (int i = 0; i < all->subsets.count; i++) {
        bool known = false;
        for (int j = 0; j < i && !known; j++)
            known = same_subset(&all->subsets.at[i], &all->subsets.at[j]);
        if (!known)
            CAIRN_PUSH(arena, &survey.subsets, all->subsets.at[i]);
    }
    if (all->unpaired.count)
        qsort(all->unpaired.at, (size_t)all->unpaired.count, sizeof *all->unpaired.at, by_files);
    for (int i = 0; i < all->unpaired.count; i++)
        if (!i || by_files(&all->unpaired.at[i - 1], &all->unpaired.at[i]))
            CAIRN_PUSH(arena, &survey.unpaired, all->unpaired.at[i]);
    return survey;
}

static cJSON *add_item(cJSON *array) {
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(array, item);
    return item;
}

static void add_survey(cJSON *object, const cairn_survey *survey) {
    cJSON *subsets = cJSON_AddArrayToObject(object, "subsets"), *unpaired = cJSON_AddArrayToObject(object, "unpaired");
    for (int i = 0; i < survey->subsets.count; i++) {
        const cairn_subset_finding *subset = &survey->subsets.at[i];
        cJSON *item = add_item(subsets);
        cJSON_AddStringToObject(item, "name", subset->title);
        cJSON_AddNumberToObject(item, "found", subset->found);
        cJSON_AddItemToObject(item, "expected",
                              subset->expected ? cJSON_CreateNumber(subset->expected) : cJSON_CreateNull());
        cJSON_AddBoolToObject(item, "absent", subset->absent);
        cJSON_AddStringToObject(item, "path", subset->folder);
        cJSON_AddItemToObject(item, "patterns", cairn_json_names(subset->patterns));
    }
    for (int i = 0; i < survey->unpaired.count; i++) {
        cJSON *item = add_item(unpaired);
        cJSON_AddStringToObject(item, "file", survey->unpaired.at[i].file);
        cJSON_AddStringToObject(item, "missing", survey->unpaired.at[i].missing);
    }
}

static void print_json(const cairn_data_report *report, const cairn_survey *survey) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "dataset", report->dataset);
    cJSON_AddBoolToObject(object, "ok", report->ok);
    cJSON_AddItemToObject(object, "train_samples",
                          report->train.count ? cJSON_CreateNumber((double)report->train.at[0]->count)
                                              : cJSON_CreateNull());
    cJSON *sets = cJSON_AddArrayToObject(object, "val");
    for (int i = 0; i < report->val.count; i++) {
        cJSON *item = add_item(sets);
        cJSON_AddStringToObject(item, "dataset", report->val.at[i]->label);
        cJSON_AddNumberToObject(item, "samples", (double)report->val.at[i]->count);
    }
    add_survey(object, survey);
    cJSON_AddItemToObject(object, "damaged", report->was_read ? cairn_json_names(report->damaged) : cJSON_CreateNull());
    if (report->samples_per_s > 0) {
        cJSON_AddNumberToObject(object, "samples_per_s", report->samples_per_s);
        cJSON_AddNumberToObject(object, "samples_per_cpu_s", report->samples_per_cpu_s);
    }
    cairn_json_print_line(object, stdout);
}

static void print_subset(const cairn_subset_finding *subset) {
    printf("%s: %s %d", subset->title, subset->absent ? "not there," : "found", subset->found);
    if (subset->expected)
        printf(" of %d", subset->expected);
    printf(" in %s\n", subset->folder);
    for (int i = 0; i < subset->patterns.count; i++)
        printf("    %s\n", subset->patterns.at[i]);
}

static void print_list(const char *title, cairn_names lines) {
    printf("%s: %d\n", title, lines.count);
    for (int i = 0; i < lines.count && i < MOST_LISTED; i++)
        printf("    %.*s\n", (int)strcspn(lines.at[i], "\n"), lines.at[i]);
    if (lines.count > MOST_LISTED)
        printf("    and %d more, which --json lists\n", lines.count - MOST_LISTED);
}

static void print_text(const cairn_data_report *report, const cairn_survey *survey, cairn_arena *arena) {
    for (int i = 0; i < survey->subsets.count; i++)
        print_subset(&survey->subsets.at[i]);
    cairn_names gaps = {0};
    for (int i = 0; i < survey->unpaired.count; i++)
        CAIRN_PUSH(arena, &gaps,
                   cairn_arena_printf(arena, "%s: there is no %s", survey->unpaired.at[i].file,
                                      survey->unpaired.at[i].missing));
    if (survey->subsets.count)
        print_list("unpaired", gaps);
    if (report->was_read)
        print_list("damaged", report->damaged);
    if (report->train.count) {
        puts(cairn_data_text(arena, report->train.at[0]->notice));
        printf("train:  %s\n", cairn_set_text(arena, report->train.at[0]));
    }
    for (int i = 0; i < report->val.count; i++)
        printf("val:    %s\n", cairn_set_text(arena, report->val.at[i]));
    if (report->samples_per_s > 0)
        printf("loader: %.1f samples a second, and %.1f for each second of CPU time\n", report->samples_per_s,
               report->samples_per_cpu_s);
}

void cairn_data_report_print(const cairn_data_report *report, bool json, cairn_arena *arena) {
    cairn_survey survey = without_repeats(&report->survey, arena);
    if (json)
        print_json(report, &survey);
    else
        print_text(report, &survey, arena);
    fflush(stdout); /* so that an error comes after it */
}
