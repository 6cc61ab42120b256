#include "runner/report/curves.h"

#include "runner/config/text.h"
#include "runner/logdir/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far more than a run writes. A line that would go past either counts as damaged. */
enum { MAX_CURVES = 256, MAX_METRICS = 256 };

/* Of some values. It starts as {0}. */
typedef struct {
    double sum, min, max;
    int finite, bad;
} tally;

typedef struct {
    const char *name;
    tally *points;
    double last;
} metric;

typedef struct {
    const char *set;
    double *first, *last; /* steps */
    int count;            /* of points */
    int64_t lines, lines_per_point;
    CAIRN_LIST(metric) metrics;
} curve;

typedef struct {
    cairn_arena arena;
    int max_points;
    CAIRN_LIST(curve) curves;
} reader;

static tally combined(tally a, tally b) {
    if (!a.finite || !b.finite) {
        tally either = a.finite ? a : b;
        either.bad = a.bad + b.bad;
        return either;
    }
    return (tally){a.sum + b.sum, fmin(a.min, b.min), fmax(a.max, b.max), a.finite + b.finite, a.bad + b.bad};
}

static curve *curve_of(reader *r, const char *set) {
    for (int i = 0; i < r->curves.count; i++) {
        curve *c = &r->curves.at[i];
        if (set && c->set ? !strcmp(set, c->set) : set == c->set)
            return c;
    }
    if (r->curves.count == MAX_CURVES)
        return NULL;
    CAIRN_PUSH(&r->arena, &r->curves,
               (curve){.set = set ? cairn_arena_printf(&r->arena, "%s", set) : NULL,
                       .first = CAIRN_NEW(&r->arena, double, r->max_points),
                       .last = CAIRN_NEW(&r->arena, double, r->max_points),
                       .lines_per_point = 1});
    return &r->curves.at[r->curves.count - 1];
}

static metric *metric_of(reader *r, curve *c, const char *name) {
    for (int i = 0; i < c->metrics.count; i++)
        if (!strcmp(name, c->metrics.at[i].name))
            return &c->metrics.at[i];
    if (c->metrics.count == MAX_METRICS)
        return NULL;
    CAIRN_PUSH(&r->arena, &c->metrics,
               (metric){cairn_arena_printf(&r->arena, "%s", name), CAIRN_NEW(&r->arena, tally, r->max_points), NAN});
    return &c->metrics.at[c->metrics.count - 1];
}

/* Makes one point of every two. */
static void halve(curve *c) {
    c->count /= 2;
    c->lines_per_point *= 2;
    for (int64_t i = 0; i < c->count; i++) {
        c->first[i] = c->first[2 * i];
        c->last[i] = c->last[2 * i + 1];
    }
    for (int k = 0; k < c->metrics.count; k++) {
        tally *points = c->metrics.at[k].points;
        for (int64_t i = 0; i < c->count; i++)
            points[i] = combined(points[2 * i], points[2 * i + 1]);
        memset(points + c->count, 0, (size_t)c->count * sizeof *points);
    }
}

static int point_for(curve *c, double step, int max_points) {
    if (c->lines++ % c->lines_per_point == 0) {
        if (c->count == max_points)
            halve(c);
        c->first[c->count++] = step;
    }
    c->last[c->count - 1] = step;
    return c->count - 1;
}

static bool add_line(reader *r, const cJSON *line) {
    double step = cJSON_GetNumberValue(cJSON_GetObjectItem(line, "step"));
    bool is_metrics = step >= 0 && step < 0x1p52 && cJSON_IsString(cJSON_GetObjectItem(line, "split"));
    curve *c = is_metrics ? curve_of(r, cJSON_GetStringValue(cJSON_GetObjectItem(line, "dataset"))) : NULL;
    if (!c)
        return false;
    int point = point_for(c, step, r->max_points);
    for (const cJSON *item = line->child; item; item = item->next) {
        double value;
        if (!cairn_metric_value(item, &value))
            continue;
        metric *m = metric_of(r, c, item->string);
        if (!m)
            return false;
        m->last = value;
        m->points[point] =
            combined(m->points[point], isfinite(value) ? (tally){value, value, value, 1, 0} : (tally){.bad = 1});
    }
    return true;
}

/* Returns the number of damaged lines. A last line without its newline is one that the run is writing. */
static int read_lines(reader *r, FILE *file) {
    int damaged = 0;
    char *text = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&text, &capacity, file)) > 0 && text[length - 1] == '\n';) {
        cJSON *line = cJSON_Parse(text);
        damaged += !add_line(r, line) && text[strspn(text, " \t\r\n")];
        cJSON_Delete(line);
    }
    free(text);
    return damaged;
}

/* Writing */

enum { VALUE_DIGITS = 5, COUNT_DIGITS = 16 };

static void add_array(cairn_arena *arena, cJSON *object, const char *name, const double *values, int count,
                      int digits) {
    cairn_text text = {0};
    for (int i = 0; i < count; i++) {
        cairn_text_add(arena, &text, i ? "," : "[");
        cairn_text_add(arena, &text,
                       isfinite(values[i]) ? cairn_arena_printf(arena, "%.*g", digits, values[i]) : "null");
    }
    cairn_text_add(arena, &text, "]");
    cJSON_AddRawToObject(object, name, cairn_text_take(&text));
}

typedef enum { MEAN, LOWEST, HIGHEST, BAD, FINITE } figure;

static double figure_of(tally t, figure which) {
    const double figures[] = {t.sum / t.finite, t.min, t.max, t.bad, t.finite};
    return t.finite || which >= BAD ? figures[which] : NAN;
}

static void add_figures(cairn_arena *arena, cJSON *object, const curve *c, const metric *m, figure which) {
    static const char *const names[] = {"mean", "min", "max", "bad", "count"};
    double *values = CAIRN_NEW(arena, double, c->count);
    for (int i = 0; i < c->count; i++)
        values[i] = figure_of(m->points[i], which);
    add_array(arena, object, names[which], values, c->count, which >= BAD ? COUNT_DIGITS : VALUE_DIGITS);
}

/* Of time and memory, the page draws only the whole step's time. */
static bool is_drawn(const curve *c, const metric *m) {
    return c->set || !cairn_is_cost_key(m->name) || !strcmp(m->name, "step_s");
}

static void add_metric(cairn_arena *arena, cJSON *object, const curve *c, const metric *m) {
    tally all = {0};
    for (int i = 0; i < c->count; i++)
        all = combined(all, m->points[i]);
    cJSON *overall = cJSON_AddObjectToObject(object, "overall");
    cairn_json_add_float(overall, "last", m->last);
    cairn_json_add_float(overall, "mean", figure_of(all, MEAN));
    cairn_json_add_float(overall, "max", figure_of(all, HIGHEST));
    cairn_json_add_float(overall, "count", all.finite);
    if (!strcmp(m->name, "skipped")) {
        add_figures(arena, object, c, m, FINITE);
    } else if (is_drawn(c, m)) {
        for (figure which = MEAN; which <= (c->lines_per_point > 1 ? HIGHEST : MEAN); which++)
            add_figures(arena, object, c, m, which);
        if (all.bad)
            add_figures(arena, object, c, m, BAD);
    }
}

static cJSON *curve_json(cairn_arena *arena, const curve *c) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, "set", c->set ? cJSON_CreateString(c->set) : cJSON_CreateNull());
    if (c->lines_per_point > 1)
        add_array(arena, object, "first", c->first, c->count, COUNT_DIGITS);
    add_array(arena, object, "last", c->last, c->count, COUNT_DIGITS);
    cJSON *metrics = cJSON_AddObjectToObject(object, "metrics");
    for (int i = 0; i < c->metrics.count; i++)
        add_metric(arena, cJSON_AddObjectToObject(metrics, c->metrics.at[i].name), c, &c->metrics.at[i]);
    return object;
}

void cairn_add_curves(cJSON *run, const char *path, int max_points) {
    reader r = {.max_points = max_points};
    FILE *file = cairn_is_file(path) ? fopen(path, "re") : NULL;
    cJSON_AddNumberToObject(run, "damaged", file ? read_lines(&r, file) : 0);
    if (file)
        fclose(file);
    cJSON *curves = cJSON_AddArrayToObject(run, "curves");
    for (int i = 0; i < r.curves.count; i++)
        cJSON_AddItemToArray(curves, curve_json(&r.arena, &r.curves.at[i]));
    cairn_arena_free(&r.arena);
}
