#include "datasets/manifest.h"

#include "formats/csv.h"

#include <libgen.h>
#include <string.h>
#include <strings.h>

enum { ABSENT = -1 };

typedef struct {
    cairn_listing *listing;
    const char *path, *folder;
    const char *const *columns;
    int files, required; /* of a sample */
    int places[CAIRN_MAX_SAMPLE_FILES], split_place;
    cairn_csv_row header;
} manifest;

static bool find_column(const manifest *m, const char *name, bool required, int *place, cairn_error *error) {
    *place = ABSENT;
    for (int i = 0; i < m->header.cells.count; i++) {
        if (strcasecmp(m->header.cells.at[i], name))
            continue;
        if (*place != ABSENT)
            return cairn_refuse(error, "%s:%d: the header has two columns %s", m->path, m->header.line, name);
        *place = i;
    }
    return *place != ABSENT || !required ||
           cairn_refuse(error, "%s:%d: the header has no column %s", m->path, m->header.line, name);
}

static bool read_rows(manifest *m, cairn_csv_rows *rows, cairn_error *error) {
    cairn_arena *arena = m->listing->arena;
    bool ok = cairn_csv_read(m->path, m->columns[0], arena, rows, error);
    if (ok)
        m->header = rows->at[0];
    const char *header = NULL;
    for (int i = 0; i < m->files; i++) {
        ok = ok && find_column(m, m->columns[i], i < m->required, &m->places[i], error);
        header = header ? cairn_arena_printf(arena, "%s,%s", header, m->columns[i]) : m->columns[i];
    }
    ok = ok && (rows->count > 1 || cairn_refuse(error, "%s has no row below its header", m->path));
    if (!ok)
        cairn_error_advise(error, "set %s.path to a CSV file with the header %s and a row of paths for each pair",
                           m->listing->request->key, header);
    return ok && find_column(m, "split", false, &m->split_place, error);
}

static const char *cell_at(const cairn_csv_row *row, int place) {
    return place != ABSENT && place < row->cells.count ? row->cells.at[place] : "";
}

static const char *file_at(const manifest *m, const char *cell) {
    char *path = cairn_arena_printf(m->listing->arena, "%s", cell);
    for (char *slash = path; (slash = strchr(slash, '\\'));) /* as Windows writes them */
        *slash = '/';
    return cairn_path_from(m->folder, path, m->listing->arena);
}

static void add_row(const manifest *m, const cairn_csv_row *row, int number) {
    cairn_listing *listing = m->listing;
    cairn_arena *arena = listing->arena;
    cairn_listed sample = {.label = listing->label, .scene = cell_at(row, m->places[0])};
    for (int i = 0; i < m->files; i++) {
        const char *cell = cell_at(row, m->places[i]);
        sample.files[i] = file_at(m, cell);
        if (i >= m->required || cairn_is_file(sample.files[i]))
            continue;
        cairn_unpaired gap = {cairn_arena_printf(arena, "%s:%d", m->path, row->line),
                              *cell ? sample.files[i]
                                    : cairn_arena_printf(arena, "path in its column %s", m->columns[i])};
        CAIRN_PUSH(arena, &listing->survey.unpaired, gap);
        return;
    }
    sample.name = cairn_arena_printf(arena, "%d_%s", number, cairn_path_stem(arena, sample.files[0]));
    CAIRN_PUSH(arena, &listing->samples, sample);
}

static bool is_wanted(const manifest *m, const cairn_csv_row *row, bool *wanted, cairn_error *error) {
    if (row->cells.count > m->header.cells.count)
        return cairn_refuse(error,
                            "%s:%d has %d cells, but the header has %d\n  name every column, and put quotes around a "
                            "path that holds a separator",
                            m->path, row->line, row->cells.count, m->header.cells.count);
    const char *split = cell_at(row, m->split_place);
    bool training = !strcasecmp(split, "train");
    *wanted = m->split_place == ABSENT || training == (m->listing->request->split == CAIRN_SPLIT_TRAIN);
    return m->split_place == ABSENT || training || !strcasecmp(split, "val") ||
           cairn_refuse(error, "%s:%d: the split is \"%s\", but must be train or val", m->path, row->line, split);
}

static bool check_split(const manifest *m, cairn_error *error) {
    const cairn_listing *listing = m->listing;
    if (((const cairn_listing_config *)listing->request->config)->val_fraction > 0)
        return cairn_refuse(error, "%s has a column split, which decides what is held out\n  set %s.val_fraction=0",
                            m->path, listing->request->key);
    return listing->samples.count || listing->survey.unpaired.count ||
           cairn_refuse(error, "%s has no row whose split is %s", m->path,
                        listing->request->split == CAIRN_SPLIT_TRAIN ? "train" : "val");
}

bool cairn_manifest_list(cairn_listing *listing, const char *const *columns, cairn_error *error) {
    const cairn_dataset_request *request = listing->request;
    cairn_arena *arena = listing->arena;
    const char *path = ((const cairn_listing_config *)request->config)->path;
    manifest m = {
        .listing = listing, .path = path, .folder = dirname(cairn_arena_printf(arena, "%s", path)), .columns = columns};
    while (columns[m.files])
        m.files++;
    m.required = request->split == CAIRN_SPLIT_PREDICT ? listing->inputs : m.files;
    cairn_csv_rows rows;
    if (!read_rows(&m, &rows, error))
        return false;
    for (int i = 1; i < rows.count; i++) {
        bool wanted;
        if (!is_wanted(&m, &rows.at[i], &wanted, error))
            return false;
        if (wanted)
            add_row(&m, &rows.at[i], i);
    }
    listing->separate_splits = m.split_place != ABSENT;
    const char *title = !listing->separate_splits             ? "the rows"
                        : request->split == CAIRN_SPLIT_TRAIN ? "the train rows"
                                                              : "the val rows";
    CAIRN_PUSH(arena, &listing->survey.subsets,
               (cairn_subset_finding){.title = title, .folder = path, .found = listing->samples.count});
    return !listing->separate_splits || check_split(&m, error);
}
