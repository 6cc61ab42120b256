/* Reads samples of public datasets as Cairn does, and compares them with the figures in the folder's expected.tsv.
 * usage: check_samples FOLDER */
#include "datasets/dataset.h"
#include "datasets/matching/geometry_files.h"
#include "datasets/stereo/truth.h"
#include "formats/csv.h"
#include "formats/image.h"
#include "runner/config/bind.h"
#include "runner/config/compose.h"
#include "tests/datasets/bop_samples.h"
#include "tests/datasets/coco_samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A kind of row. Its values come from a dataset's sample, or else straight from a file's reader. */
typedef struct {
    const char *start, *quantity; /* of the row's file, whose first folder is the dataset's root */
    const char *overrides, *field;
    bool (*read)(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error);
    int channel;
    bool positive; /* only values above 0 are valid */
} kind;

/* As one row of nine. */
static bool read_homography(const char *path, cairn_arena *arena, cairn_array *values, cairn_error *error) {
    cairn_mat3 homography;
    if (!cairn_homography_read(path, &homography, error))
        return false;
    *values = (cairn_array){.dtype = CAIRN_F32, .shape = CAIRN_SHAPE(1, 9), .data = CAIRN_NEW(arena, float, 9)};
    cairn_mat3_store(homography, values->data, 3);
    return true;
}

/* Every row under a first folder that is named here must be of one of these kinds, and every kind must have a row. */
static const kind kinds[] = {
    {"sceneflow/", "disparity", .overrides = "dataset=sceneflow", .field = "disparity"},
    {"kitti2015/", "disparity", .overrides = "dataset=kitti2015", .field = "disparity"},
    {"middlebury/", "disparity", .overrides = "dataset=middlebury", .field = "disparity"},
    {"middlebury/", "disparity_nocc", .overrides = "dataset=middlebury dataset.mask=nonocc", .field = "disparity"},
    {"middlebury/", "mask", .read = cairn_image_read, .positive = true},
    {"eth3d/", "disparity", .overrides = "dataset=eth3d", .field = "disparity"},
    {"eth3d/", "disparity_nocc", .overrides = "dataset=eth3d dataset.mask=nonocc", .field = "disparity"},
    {"eth3d/", "mask", .read = cairn_image_read, .positive = true},
    {"tartanair/", "depth_m", .read = cairn_tartanair_depth, .positive = true},
    {"tartanair_v2/", "depth_m", .read = cairn_tartanair_depth, .positive = true},
    {"oxford_affine/", "homography", .read = read_homography},
    {"flyingchairs/", "flow_u", .overrides = "dataset=flyingchairs", .field = "flow"},
    {"flyingchairs/", "flow_v", .overrides = "dataset=flyingchairs", .field = "flow", .channel = 1},
    {"sintel/", "flow_u", .overrides = "dataset=sintel", .field = "flow"},
    {"sintel/", "flow_v", .overrides = "dataset=sintel", .field = "flow", .channel = 1},
    {"kitti2015_flow/training/flow_occ/", "flow_u", .overrides = "dataset=kitti2015_flow", .field = "flow"},
    {"kitti2015_flow/training/flow_occ/", "flow_v", .overrides = "dataset=kitti2015_flow", .field = "flow",
     .channel = 1},
    {"kitti2015_flow/training/flow_noc/", "flow_u", .overrides = "dataset=kitti2015_flow dataset.mask=nonocc",
     .field = "flow"},
    {"kitti2015_flow/training/flow_noc/", "flow_v", .overrides = "dataset=kitti2015_flow dataset.mask=nonocc",
     .field = "flow", .channel = 1},
    {"bop/", "depth_mm", .read = read_bop_depth, .positive = true},
    {"bop/", "mask", .read = cairn_image_read, .positive = true},
    {"bop/", "vertex_x", .read = read_vertices},
    {"bop/", "vertex_y", .read = read_vertices, .channel = 1},
    {"bop/", "vertex_z", .read = read_vertices, .channel = 2},
    {"bop/", "faces", .read = read_faces},
    {"bop/", "projected_u", .read = read_bop_poses},
    {"bop/", "projected_v", .read = read_bop_poses, .channel = 1},
    {"bop/", "t_z_mm", .read = read_bop_poses, .channel = 2},
    {"coco/", "area", .read = read_coco_annotations},
    {"coco/", "bbox_width", .read = read_coco_annotations, .channel = 1},
    {"coco/", "category_id", .read = read_coco_annotations, .channel = 2},
    {"coco/", "rle_900100204805", .read = read_coco_crowd, .positive = true},
    {"coco/", "rle_900100329323", .read = read_coco_crowd, .positive = true},
    {"photos/", "red", .read = cairn_image_read},
    {"photos/", "grey16", .read = cairn_png_read_grey16},
};

enum { FILE_NAME, QUANTITY, WIDTH, HEIGHT, VALID, MIN, MAX, MEAN, X, Y, VALUE, COLUMNS };

typedef struct {
    const char *folder, *path;
    const char *const *cells;
    int columns; /* a row may end after its count */
    const kind *kind;
    cairn_arena *arena;
} row;

static double number(const row *r, int column) {
    return column < r->columns ? strtod(r->cells[column], NULL) : 0;
}

/* Training samples are whole too, with a crop of the row's size and no augmentation. */
static bool bind_dataset(const row *r, cairn_bound *dataset, cairn_error *error) {
    const char *name = r->cells[FILE_NAME];
    cairn_names overrides = {0};
    char *words = cairn_arena_printf(r->arena, "%s dataset.augment=false dataset.crop=[%s,%s]", r->kind->overrides,
                                     r->cells[HEIGHT], r->cells[WIDTH]);
    while (words)
        CAIRN_PUSH(r->arena, &overrides, strsep(&words, " "));
    CAIRN_PUSH(r->arena, &overrides,
               cairn_arena_printf(r->arena, "dataset.root='%s/%.*s'", r->folder, (int)strcspn(name, "/"), name));
    cairn_composition config;
    return cairn_compose(r->arena, &(cairn_config_source){0}, overrides, &config, error) &&
           cairn_bind_component(r->arena, config.root, "dataset", &cairn_datasets, dataset, error);
}

/* A source lists its files sample by sample. -1 if the path is not among them. */
static int64_t sample_with(const cairn_source *source, const char *path) {
    for (int i = 0; i < source->files.count; i++)
        if (cairn_same_file(source->files.at[i], path))
            return i * source->count / source->files.count;
    return -1;
}

static bool read_sample(const row *r, cairn_fields *sample, cairn_error *error) {
    static const cairn_split splits[] = {CAIRN_SPLIT_VAL, CAIRN_SPLIT_TRAIN};
    cairn_bound bound;
    if (!bind_dataset(r, &bound, error))
        return false;
    const cairn_dataset *dataset = (const cairn_dataset *)bound.component;
    for (int i = 0; i < CAIRN_COUNT(splits); i++) {
        cairn_dataset_request request = {
            .config = bound.config, .task = dataset->task, .split = splits[i], .key = "dataset"};
        const cairn_source *source = cairn_dataset_open(dataset, &request, r->arena, error);
        if (!source)
            return false;
        int64_t index = sample_with(source, r->path);
        if (index >= 0)
            return source->read(source, index, (cairn_random){0}, r->arena, sample, error);
    }
    return cairn_fail(error, "no sample of %s is read from it", r->kind->overrides);
}

static void measure(const row *r, const cairn_array *values, const uint8_t *valid, double *figures) {
    int64_t height = values->shape.dim[0], width = values->shape.dim[1];
    int64_t channels = values->shape.rank > 2 ? values->shape.dim[2] : 1;
    int64_t probed = (int64_t)number(r, Y) * width + (int64_t)number(r, X);
    figures[WIDTH] = (double)width;
    figures[HEIGHT] = (double)height;
    figures[MIN] = figures[MAX] = figures[VALUE] = NAN;
    double sum = 0;
    for (int64_t i = 0; i < height * width; i++) {
        int64_t at = i * channels + r->kind->channel;
        double value =
            values->dtype == CAIRN_U8 ? (double)((const uint8_t *)values->data)[at] : ((const float *)values->data)[at];
        if ((valid && !valid[i]) || !isfinite(value) || (r->kind->positive && value <= 0))
            continue;
        figures[VALID]++;
        figures[MIN] = fmin(figures[MIN], value);
        figures[MAX] = fmax(figures[MAX], value);
        figures[VALUE] = i == probed ? value : figures[VALUE];
        sum += value;
    }
    figures[MEAN] = sum / figures[VALID];
}

static bool read_figures(const row *r, double *figures, cairn_error *error) {
    cairn_array values;
    cairn_fields sample = {0};
    if (r->kind->read ? !r->kind->read(r->path, r->arena, &values, error) : !read_sample(r, &sample, error))
        return false;
    if (r->kind->read)
        measure(r, &values, NULL, figures);
    else
        measure(r, cairn_fields_find(&sample, r->kind->field), cairn_fields_find(&sample, "valid")->data, figures);
    return true;
}

/* Counts are exact. JPEG decoders may differ by a few levels in a pixel. */
static double tolerance(const row *r, int column) {
    if (column <= VALID)
        return 0;
    if (cairn_has_suffix(r->path, ".jpg"))
        return column == MEAN ? 0.1 : 2;
    return 1e-6 * fabs(number(r, column));
}

static bool check_row(const row *r, const char *const *header, cairn_error *error) {
    double figures[COLUMNS] = {0};
    if (!read_figures(r, figures, error))
        return false;
    int first = *r->cells[WIDTH] ? WIDTH : VALID; /* a list has no size */
    for (int column = first; column < r->columns; column++)
        if (column != X && column != Y && !(fabs(figures[column] - number(r, column)) <= tolerance(r, column)))
            return cairn_fail(error, "%s is %.9g, not %s", header[column], figures[column], r->cells[column]);
    return true;
}

static bool is_claimed(const char *name) {
    for (int i = 0; i < CAIRN_COUNT(kinds); i++)
        if (!strncmp(name, kinds[i].start, strcspn(kinds[i].start, "/") + 1))
            return true;
    return false;
}

static const kind *kind_of(cairn_names cells) {
    for (const kind *k = kinds; (cells.count == COLUMNS || cells.count == VALID + 1) && k < kinds + CAIRN_COUNT(kinds);
         k++)
        if (!strncmp(cells.at[FILE_NAME], k->start, strlen(k->start)) && !strcmp(cells.at[QUANTITY], k->quantity))
            return k;
    return NULL;
}

/* Prints the verdict. `matched` counts the rows of each kind. */
static bool judge(const char *folder, const cairn_csv_row *line, const char *const *header, int *matched) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    const char *name = line->cells.at[FILE_NAME];
    row r = {folder,
             cairn_arena_printf(&arena, "%s/%s", folder, name),
             line->cells.at,
             line->cells.count,
             kind_of(line->cells),
             &arena};
    bool ok = r.kind ? check_row(&r, header, &error) : cairn_fail(&error, "nothing checks this kind of row");
    if (r.kind)
        matched[r.kind - kinds]++;
    if (!ok)
        printf("FAILED line %d, %s: %s\n", line->line, name, error.message);
    cairn_arena_free(&arena);
    return ok;
}

static bool judge_all(const char *folder, cairn_csv_rows rows, cairn_arena *arena) {
    int matched[CAIRN_COUNT(kinds)] = {0}, passed = 0, failed = 0;
    cairn_names others = {0};
    for (int i = 1; i < rows.count; i++) {
        const char *name = rows.at[i].cells.at[FILE_NAME];
        if (is_claimed(name))
            *(judge(folder, &rows.at[i], rows.at[0].cells.at, matched) ? &passed : &failed) += 1;
        else
            CAIRN_PUSH(arena, &others, cairn_arena_printf(arena, "%.*s", (int)strcspn(name, "/"), name));
    }
    for (int i = 0; i < CAIRN_COUNT(kinds); i++)
        if (!matched[i]) {
            printf("FAILED: there is no row %s under %s\n", kinds[i].quantity, kinds[i].start);
            failed++;
        }
    printf("expected.tsv: %d rows reproduced, %d failures; %d rows NOT CHECKED, under:", passed, failed, others.count);
    others = cairn_sorted_set(others);
    for (int i = 0; i < others.count; i++)
        printf(" %s", others.at[i]);
    putchar('\n');
    return !failed;
}

int main(int count, char **arguments) {
    cairn_arena arena = {0};
    cairn_error error = {0};
    cairn_csv_rows rows;
    bool read = count == 2 ? cairn_csv_read(cairn_arena_printf(&arena, "%s/expected.tsv", arguments[1]), "file", &arena,
                                            &rows, &error)
                           : cairn_refuse(&error, "usage: check_samples FOLDER");
    if (!read)
        fprintf(stderr, "error: %s\n", error.message);
    bool ok = read && judge_all(arguments[1], rows, &arena);
    cairn_arena_free(&arena);
    return !ok;
}
