#include "runner/evaluate/samples.h"

#include "runner/config/print.h"
#include "runner/logdir/csv.h"

#include <math.h>
#include <string.h>

typedef struct cairn_kept_sample {
    int index; /* in `all` */
    double badness;
    cairn_arena arena;
    cairn_fields sample, outputs;
} kept_sample;

static double badness_of(const cairn_task *task, struct cairn_score score) {
    if (isnan(score.value))
        return INFINITY;
    return cairn_higher_is_better(task, score.name) ? -score.value : score.value;
}

/* Frees a place at `rank`, at the cost of the least bad sample if the list is full. */
static kept_sample *make_room(cairn_samples *samples, int rank) {
    if (samples->worst.count < samples->worst_count)
        CAIRN_PUSH(&samples->arena, &samples->worst, CAIRN_NEW(&samples->arena, kept_sample, 1));
    kept_sample **at = samples->worst.at, *last = at[samples->worst.count - 1];
    cairn_arena_free(&last->arena);
    for (int i = samples->worst.count - 1; i > rank; i--)
        at[i] = at[i - 1];
    return at[rank] = last;
}

bool cairn_samples_add(cairn_samples *samples, const cairn_scored_sample *scored, const cairn_fields *sample,
                       const cairn_fields *outputs, cairn_error *error) {
    cairn_scored_sample row = *scored;
    row.name = cairn_arena_printf(&samples->arena, "%s", row.name);
    CAIRN_PUSH(&samples->arena, &samples->all, row);
    if (!row.scores.count)
        return true;
    double badness = badness_of(samples->task, row.scores.at[0]);
    int rank = samples->worst.count;
    while (rank && samples->worst.at[rank - 1]->badness < badness)
        rank--;
    if (rank == samples->worst_count)
        return true;
    kept_sample *kept = make_room(samples, rank);
    *kept = (kept_sample){.index = samples->all.count - 1, .badness = badness, .sample = *sample, .outputs = *outputs};
    return cairn_fields_copy(&kept->sample, &kept->arena, error) &&
           cairn_fields_copy(&kept->outputs, &kept->arena, error);
}

/* Every score that some sample has. */
static cairn_scores columns_of(const cairn_samples *samples) {
    cairn_scores columns = {0};
    for (int i = 0; i < samples->all.count; i++) {
        const cairn_scores *own = &samples->all.at[i].scores;
        for (int k = 0; k < own->count && columns.count < CAIRN_MAX_SCORES; k++)
            if (!cairn_scores_find(&columns, own->at[k].name))
                columns.at[columns.count++] = own->at[k];
    }
    return columns;
}

static void add_row(cairn_csv *out, const cairn_scored_sample *row, const cairn_scores *columns) {
    cairn_csv_text(out, row->name);
    if (row->width) {
        cairn_csv_int(out, row->width);
        cairn_csv_int(out, row->height);
    }
    for (int k = 0; k < columns->count; k++) {
        const double *value = cairn_scores_find(&row->scores, columns->at[k].name);
        cairn_csv_plain(out, value ? cairn_float_text(*value).text : "");
    }
    cairn_csv_end_line(out);
}

static const char *as_csv(cairn_samples *samples) {
    cairn_csv out = {.arena = &samples->arena};
    cairn_scores columns = columns_of(samples);
    cairn_csv_plain(&out, samples->all.count && samples->all.at[0].width ? "sample,width,height" : "sample");
    for (int k = 0; k < columns.count; k++)
        cairn_csv_plain(&out, columns.at[k].name);
    cairn_csv_end_line(&out);
    for (int i = 0; i < samples->all.count; i++)
        add_row(&out, &samples->all.at[i], &columns);
    return cairn_text_take(&out.text);
}

static const char *picture_path(cairn_samples *samples, const char *prefix, int rank) {
    return cairn_arena_printf(&samples->arena, "%s-worst-%d.png", prefix, rank + 1);
}

bool cairn_samples_write(cairn_samples *samples, const char *prefix, cairn_error *error) {
    const char *table = as_csv(samples);
    bool ok =
        cairn_write_file(cairn_arena_printf(&samples->arena, "%s-samples.csv", prefix), table, strlen(table), error);
    for (int i = 0; ok && i < samples->worst.count; i++) {
        const kept_sample *kept = samples->worst.at[i];
        cairn_subject subject = {samples->task, &kept->sample, &kept->outputs, samples->classes};
        ok = samples->task->write_picture(picture_path(samples, prefix, i), subject, error);
    }
    return ok;
}

const char *cairn_samples_worst_text(const cairn_samples *samples, cairn_arena *arena) {
    cairn_names items = {0};
    for (int i = 0; i < samples->worst.count; i++) {
        const cairn_scored_sample *row = &samples->all.at[samples->worst.at[i]->index];
        CAIRN_PUSH(arena, &items,
                   cairn_arena_printf(arena, "%d. %s (%s %.4g)", i + 1, row->name, row->scores.at[0].name,
                                      row->scores.at[0].value));
    }
    return items.count ? cairn_text_join(arena, items.at, items.count, ", ") : NULL;
}

void cairn_samples_free(cairn_samples *samples) {
    for (int i = 0; i < samples->worst.count; i++)
        cairn_arena_free(&samples->worst.at[i]->arena);
    cairn_arena_free(&samples->arena);
}
