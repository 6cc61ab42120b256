#include "datasets/occupancy/voxel_set.h"

#include "datasets/occupancy/text_files.h"

#include <string.h>

static const cairn_voxel_config *config_of(const cairn_listing *listing) {
    return listing->request->config;
}

/* False, with a note in the survey, if a file that the split needs is not there. */
static bool has_files(cairn_listing *listing, const cairn_listed *pair, const char *place) {
    int needed = listing->request->split == CAIRN_SPLIT_PREDICT ? CAIRN_VOXEL_TRUTH : CAIRN_VOXEL_TRUTH + 1;
    for (int i = 0; i < needed; i++)
        if (!pair->files[i] || !cairn_is_file(pair->files[i])) {
            CAIRN_PUSH(listing->arena, &listing->survey.unpaired,
                       (cairn_unpaired){place, pair->files[i] ? pair->files[i] : "disparity or depth in the row"});
            return false;
        }
    return true;
}

/* From a list */

static const char *listed_file(const cairn_listing *listing, const char *cell) {
    return cell ? cairn_path_from(config_of(listing)->files.root, cell + (strncmp(cell, "./", 2) ? 0 : 2),
                                  listing->arena)
                : NULL;
}

/* Lists repeat pairs, so a name has its line's number. Pairs that share a calibration are one scene. */
static bool add_row(cairn_listing *listing, const char *path, const cairn_voxel_row *row, cairn_error *error) {
    cairn_arena *arena = listing->arena;
    if (row->truth && cairn_has_suffix(row->truth, ".bin"))
        return cairn_refuse(error, "%s:%d: %s is a laser scan, but labels are made from disparity or depth maps", path,
                            row->line, row->truth);
    if (row->lens && !strcasestr(row->calibration, row->lens))
        return cairn_refuse(error, "%s:%d: the lens is %s, but %s does not lie in a folder of that name", path,
                            row->line, row->lens, row->calibration);
    const char *calibration = listed_file(listing, row->calibration);
    if (row->lens && !cairn_has_suffix(calibration, ".txt"))
        calibration = cairn_arena_printf(arena, "%s%scamera_data.txt", calibration,
                                         cairn_has_suffix(calibration, "/") ? "" : "/");
    cairn_listed pair = {.name = cairn_arena_printf(arena, "%d_%s", row->line, cairn_path_stem(arena, row->left)),
                         .label = listing->label,
                         .scene = row->calibration,
                         .files = {listed_file(listing, row->left), listed_file(listing, row->right), calibration,
                                   listed_file(listing, row->truth)}};
    if (has_files(listing, &pair, cairn_arena_printf(arena, "%s:%d", path, row->line)))
        CAIRN_PUSH(arena, &listing->samples, pair);
    return true;
}

static bool add_list(cairn_listing *listing, const char *path, cairn_error *error) {
    cairn_bytes text;
    cairn_voxel_rows rows;
    if (!cairn_read_file(listing->arena, path, CAIRN_MAX_VOXEL_LIST_BYTES, &text, error) ||
        !cairn_voxel_list_parse(path, text, listing->arena, &rows, error))
        return false;
    for (int i = 0; i < rows.count; i++)
        if (!add_row(listing, path, &rows.at[i], error))
            return false;
    CAIRN_PUSH(listing->arena, &listing->survey.subsets,
               (cairn_subset_finding){.title = "the rows", .folder = path, .found = listing->samples.count});
    return true;
}

/* From the folders */

static void add_calibrations(cairn_listing *listing) {
    const cairn_voxel_config *config = config_of(listing);
    int kept = 0;
    for (int i = 0; i < listing->samples.count; i++) {
        cairn_listed pair = listing->samples.at[i];
        pair.files[CAIRN_VOXEL_TRUTH] = pair.files[2];
        pair.files[CAIRN_VOXEL_CALIBRATION] = config->set->calibration_of(config->files.root, &pair, listing->arena);
        if (has_files(listing, &pair, pair.files[CAIRN_VOXEL_LEFT]))
            listing->samples.at[kept++] = pair;
    }
    listing->samples.count = kept;
}

/* A copy of the set that has only one side of the split is left whole. */
static void take_published_split(cairn_listing *listing) {
    const cairn_voxel_set *set = config_of(listing)->set;
    int held_out = 0, kept = 0;
    for (int i = 0; i < listing->samples.count; i++)
        held_out += set->is_held_out(&listing->samples.at[i]);
    if (!held_out || held_out == listing->samples.count)
        return;
    for (int i = 0; i < listing->samples.count; i++)
        if (set->is_held_out(&listing->samples.at[i]) == (listing->request->split != CAIRN_SPLIT_TRAIN))
            listing->samples.at[kept++] = listing->samples.at[i];
    listing->samples.count = kept;
    listing->separate_splits = true;
}

static bool add_pairs(cairn_listing *listing, cairn_error *error) {
    const cairn_voxel_config *config = config_of(listing);
    const cairn_voxel_set *set = config->set;
    bool as_published = config->files.val_fraction == 0;
    listing->separate_splits = config->test_list || (as_published && set->has_test_folders);
    bool test = listing->separate_splits && listing->request->split != CAIRN_SPLIT_TRAIN;
    const char *list = test ? config->test_list : config->train_list;
    if (list)
        return add_list(listing, list, error);
    if (config->test_list && !set->has_test_folders)
        return cairn_refuse(error, "a scan of %s would train on the pairs of %s.test_list too\n  set %s.train_list",
                            config->files.root, listing->request->key, listing->request->key);
    if (!set->scan(listing, test, error))
        return false;
    add_calibrations(listing);
    if (as_published && set->is_held_out)
        take_published_split(listing);
    return true;
}

static cairn_protocol protocol_of(const cairn_voxel_config *config, cairn_arena *arena) {
    const double *shares = config->depth_range.at, depth = config->roi_scale.at[5] - config->roi_scale.at[4];
    return (cairn_protocol){.mask = cairn_arena_printf(arena, "the region's first %g m, and %g m in the near range",
                                                       shares[1] * depth, shares[0] * depth),
                            .ranges = {shares[0], shares[1]}};
}

bool cairn_voxel_set_open(const cairn_voxel_set *set, const cairn_dataset_request *request, cairn_arena *arena,
                          cairn_source_list *sets, cairn_error *error) {
    cairn_voxel_config *config = cairn_arena_copy(arena, request->config, sizeof *config);
    config->set = set;
    cairn_dataset_request own = *request;
    own.config = config;
    cairn_listing listing = {.request = &own,
                             .arena = arena,
                             .label = set->label,
                             .protocol = protocol_of(config, arena),
                             .inputs = 2, /* that a scan pairs by their names */
                             .read = cairn_voxel_read,
                             .read_augmented = cairn_voxel_read_augmented};
    if (!add_pairs(&listing, error))
        return false;
    listing.inputs = CAIRN_VOXEL_TRUTH;
    return cairn_listing_open(&listing, sets, error);
}

bool cairn_voxel_check(const void *untyped, cairn_error *error) {
    const cairn_voxel_config *config = untyped;
    if (config->test_list && config->files.val_fraction > 0)
        return cairn_refuse(
            error, "dataset.test_list and dataset.val_fraction both choose the validation pairs\n  give one of them");
    if (config->depth_range.at[0] > config->depth_range.at[1])
        return cairn_refuse(error, "dataset.depth_range must give the nearer share first");
    return cairn_check_roi("dataset.roi_scale", config->roi_scale.at, error);
}

cairn_fields cairn_voxel_train_shapes(const void *untyped) {
    const int *size = ((const cairn_voxel_config *)untyped)->resize_shape.at;
    return cairn_occupancy_shapes(size[0], size[1], true);
}
