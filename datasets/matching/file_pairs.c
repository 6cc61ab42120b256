#include "datasets/matching/file_pairs.h"

#include "tasks/pairs.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    cairn_feature_source features;
    cairn_file_pairs pairs;
    const cairn_ints *resize;
} pair_source;

/* How an image relates to its file. */
typedef struct {
    cairn_mat3 to_file; /* from its pixels to the file's */
    cairn_mat3 turn;    /* from the file's camera frame to its own */
} framing;

static cairn_grey resized_canvas(const cairn_grey *photo, const cairn_ints *resize, cairn_arena *arena) {
    if (resize->count == 2)
        return cairn_grey_create(resize->at[1], resize->at[0], arena);
    int longer = MAX(photo->width, photo->height);
    double scale = (double)(resize->count ? resize->at[0] : MIN(longer, CAIRN_MAX_MATCHING_SIDE)) / longer;
    return cairn_grey_create((int)fmax(round(scale * photo->width), 1), (int)fmax(round(scale * photo->height), 1),
                             arena);
}

/* Counter-clockwise: the new x is the old y, and the new y runs against the old x. */
static void turn_once(cairn_grey *image, framing *frame, cairn_arena *arena) {
    const cairn_mat3 to_old = {{{0, -1, image->width - 1}, {1, 0, 0}, {0, 0, 1}}};
    cairn_grey turned = cairn_grey_create(image->height, image->width, arena);
    cairn_grey_warp(image, to_old, &turned);
    *image = turned;
    frame->to_file = cairn_mat3_product(frame->to_file, to_old);
    frame->turn = cairn_mat3_product((cairn_mat3){{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}}, frame->turn);
}

static bool read_view(const pair_source *self, const char *path, int turns, cairn_arena *arena, cairn_view *view,
                      framing *frame, cairn_error *error) {
    cairn_grey photo;
    if (!cairn_grey_read(path, arena, &photo, error))
        return false;
    view->image = resized_canvas(&photo, self->resize, arena);
    frame->to_file = cairn_grey_resample(&photo, (cairn_grey_part){0, 0, photo.width, photo.height}, &view->image);
    frame->turn = (cairn_mat3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 0; i < turns; i++)
        turn_once(&view->image, frame, arena);
    return cairn_features_find(&self->features, view, arena, error);
}

/* A map from the file's pixels or frame becomes one from those of the image, and likewise a map to them. */
static cairn_mat3 between(cairn_mat3 to_file, cairn_mat3 map, cairn_mat3 from_image) {
    return cairn_mat3_product(cairn_mat3_inverse(to_file), cairn_mat3_product(map, from_image));
}

static bool add_matrices(const char *name, const cairn_mat3 matrices[2], cairn_arena *arena, cairn_fields *sample,
                         cairn_error *error) {
    float *values = cairn_fields_add(sample, arena, name, CAIRN_F32, CAIRN_SHAPE(2, 3, 3), error);
    for (int64_t i = 0; values && i < 2; i++)
        cairn_mat3_store(matrices[i], values + 9 * i, 3);
    return values != NULL;
}

static bool add_pose(const cairn_file_pair *pair, const framing frames[2], cairn_arena *arena, cairn_fields *sample,
                     cairn_error *error) {
    cairn_mat3 unturn[2], intrinsics[2];
    for (int i = 0; i < 2; i++) {
        unturn[i] = cairn_mat3_transpose(frames[i].turn);
        intrinsics[i] = between(frames[i].to_file, pair->intrinsics[i], unturn[i]);
    }
    float *pose = cairn_fields_add(sample, arena, "pose", CAIRN_F32, CAIRN_SHAPE(4, 4), error);
    if (!pose)
        return false;
    cairn_pose_store((cairn_pose){between(unturn[1], pair->pose.rotation, unturn[0]),
                                  cairn_mat3_apply(frames[1].turn, pair->pose.translation)},
                     pose);
    pose[15] = 1;
    return add_matrices("intrinsics", intrinsics, arena, sample, error);
}

static bool make_sample(const pair_source *self, const cairn_file_pair *pair, const cairn_view views[2],
                        const framing frames[2], cairn_arena *arena, cairn_fields *sample, cairn_error *error) {
    cairn_mat3 homography = between(frames[1].to_file, pair->homography, frames[0].to_file);
    if (!cairn_features_sample(&self->features, views, pair->geometry == CAIRN_WITH_HOMOGRAPHY ? &homography : NULL,
                               arena, sample, error))
        return false;
    if (self->features.split == CAIRN_SPLIT_PREDICT &&
        !add_matrices("to_files", (cairn_mat3[]){frames[0].to_file, frames[1].to_file}, arena, sample, error))
        return false;
    return pair->geometry != CAIRN_WITH_POSE || add_pose(pair, frames, arena, sample, error);
}

static bool read_pair(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                      cairn_fields *sample, cairn_error *error) {
    (void)random;
    const pair_source *self = (const pair_source *)source;
    const cairn_file_pair *pair = &self->pairs.at[index];
    cairn_arena scratch = {0};
    cairn_view views[2];
    framing frames[2];
    bool ok = read_view(self, pair->files[0], pair->turns[0], &scratch, &views[0], &frames[0], error) &&
              read_view(self, pair->files[1], pair->turns[1], &scratch, &views[1], &frames[1], error) &&
              make_sample(self, pair, views, frames, arena, sample, error);
    cairn_arena_free(&scratch);
    return ok;
}

static const char *pair_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return ((const pair_source *)source)->pairs.at[index].name;
}

cairn_source *cairn_file_pairs_open(cairn_file_pairs pairs, const cairn_dataset_request *request, const char *what,
                                    cairn_arena *arena, cairn_error *error) {
    const cairn_file_pairs_config *config = request->config;
    pair_source *self = CAIRN_NEW(arena, pair_source, 1);
    *self = (pair_source){.pairs = pairs, .resize = &config->resize};
    cairn_source *source = &self->features.source;
    *source = (cairn_source){.count = pairs.count, .name = pair_name, .read = read_pair};
    source->notice = cairn_arena_printf(arena, "%s: %d pair%s, with %s", what, pairs.count, pairs.count == 1 ? "" : "s",
                                        cairn_features_text(&config->front_end, arena));
    for (int i = 0; i < 2 * pairs.count; i++)
        CAIRN_PUSH(arena, &source->files, pairs.at[i / 2].files[i % 2]);
    return cairn_features_open(&self->features, request, arena, error);
}

const char *cairn_file_pair_name(const cairn_file_pair *pair, int number, cairn_arena *arena) {
    const char *name = cairn_arena_printf(arena, "%.100s_%.100s", cairn_path_stem(arena, pair->files[0]),
                                          cairn_path_stem(arena, pair->files[1]));
    return number < 0 ? name : cairn_arena_printf(arena, "%06d_%s", number, name);
}

static bool check_inputs(cairn_names paths, cairn_error *error) {
    if (!cairn_check_inputs_exist(paths, error))
        return false;
    for (int i = 0; i < paths.count; i++)
        if (cairn_is_folder(paths.at[i]))
            return cairn_refuse(error, "%s is a folder, but matching takes two images for each pair", paths.at[i]);
    return paths.count % 2 == 0 ||
           cairn_refuse(error, "matching takes two images for each pair, so %s lacks its partner",
                        paths.at[paths.count - 1]);
}

cairn_source *cairn_file_pairs_open_inputs(const cairn_dataset_request *request, const void *options, cairn_names paths,
                                           cairn_arena *arena, cairn_error *error) {
    if (!check_inputs(paths, error))
        return NULL;
    cairn_file_pairs pairs = {0};
    for (int i = 0; i < paths.count; i += 2) {
        cairn_file_pair pair = {.files = {paths.at[i], paths.at[i + 1]}};
        pair.name = cairn_file_pair_name(&pair, paths.count > 2 ? i / 2 : -1, arena);
        CAIRN_PUSH(arena, &pairs, pair);
    }
    cairn_file_pairs_config *settings = CAIRN_NEW(arena, cairn_file_pairs_config, 1);
    settings->front_end = *(const cairn_features_config *)request->config;
    settings->resize = ((const cairn_matching_predict *)options)->resize;
    return cairn_file_pairs_open(pairs, &(cairn_dataset_request){.config = settings, .split = CAIRN_SPLIT_PREDICT},
                                 "the inputs", arena, error);
}
