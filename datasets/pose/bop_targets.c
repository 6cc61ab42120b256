/* Outside training, a sample is one estimate to be made: for each instance that is to be found, from its true box, or
 * for each row of dataset.estimates, or for each box of a chained detector. */
#include "datasets/bop/dataset.h"

#include <math.h>
#include <stdlib.h>

enum { SCORED_SYMMETRY_STEPS = 315 };

static const double least_visible_share = 0.1;

typedef CAIRN_LIST(const cairn_bop_instance *) instance_list;

/* What is to be found of one object in an image. */
typedef struct {
    int object, index;       /* the second is its place in the benchmark */
    instance_list instances; /* the most visible first */
} wanted;

typedef CAIRN_LIST(wanted) wanted_list;

typedef struct {
    const cairn_bop_set *set;
    wanted_list *of_image; /* for each of the set's images */
    cairn_sightings sightings;
} builder;

static wanted *find_wanted(const builder *b, const cairn_bop_image *image, int object) {
    const wanted_list *list = &b->of_image[image - b->set->images.at];
    for (int i = 0; i < list->count; i++)
        if (list->at[i].object == object)
            return &list->at[i];
    return NULL;
}

static int by_visibility(const void *a, const void *b) {
    const cairn_bop_instance *first = *(const cairn_bop_instance *const *)a,
                             *second = *(const cairn_bop_instance *const *)b;
    if (first->visible_share != second->visible_share)
        return first->visible_share < second->visible_share ? 1 : -1;
    return (first > second) - (first < second);
}

/* At most `most` instances, each at least so visible. */
static void want(const builder *b, const cairn_bop_image *image, int object, int most, double least_share) {
    instance_list found = {0};
    for (int i = 0; i < image->instances.count; i++)
        if (image->instances.at[i].object == object && image->instances.at[i].visible_share >= least_share)
            CAIRN_PUSH(b->set->arena, &found, &image->instances.at[i]);
    if (!found.count || !most || find_wanted(b, image, object))
        return;
    qsort((void *)found.at, (size_t)found.count, sizeof(const cairn_bop_instance *), by_visibility);
    found.count = found.count < most ? found.count : most;
    CAIRN_PUSH(b->set->arena, &b->of_image[image - b->set->images.at], (wanted){object, .instances = found});
}

/* NULL if everything in the split is to be found. */
static const char *targets_path(const cairn_bop_set *set) {
    const char *path = cairn_arena_printf(set->arena, "%s/test_targets_bop19.json", set->config->root);
    return !strncmp(set->split, "test", strlen("test")) && cairn_is_file(path) ? path : NULL;
}

static const cairn_bop_image *image_of_target(const cairn_bop_set *set, const cairn_bop_target *target,
                                              cairn_error *error) {
    const cairn_bop_image *image = cairn_bop_find_image(set->images, target->scene, target->image);
    if (!image)
        cairn_error_set(error, CAIRN_FAILED,
                        "%s lists image %d of scene %d, which is not in %s\n  unpack all of the split",
                        targets_path(set), target->image, target->scene, set->split);
    return image;
}

static bool want_listed(const builder *b, const char *path, cairn_error *error) {
    cairn_bop_targets targets;
    if (!cairn_bop_read_targets(path, b->set->arena, &targets, error))
        return false;
    for (const cairn_bop_target *target = targets.at; target < targets.at + targets.count; target++) {
        const cairn_bop_image *image = image_of_target(b->set, target, error);
        if (!image)
            return false;
        want(b, image, target->object, target->instances, 0);
    }
    return true;
}

bool cairn_bop_mark_listed(const cairn_bop_set *set, bool *listed, cairn_error *error) {
    const char *path = targets_path(set);
    cairn_bop_targets targets = {0};
    if (path && !cairn_bop_read_targets(path, set->arena, &targets, error))
        return false;
    for (int i = 0; i < set->images.count; i++)
        listed[i] = !path;
    for (int i = 0; i < targets.count; i++) {
        const cairn_bop_image *image = image_of_target(set, &targets.at[i], error);
        if (!image)
            return false;
        listed[image - set->images.at] = true;
    }
    return true;
}

static bool find_targets(const builder *b, cairn_error *error) {
    const cairn_bop_set *set = b->set;
    const char *path = targets_path(set);
    if (path)
        return want_listed(b, path, error);
    for (const cairn_bop_image *image = set->images.at; image < set->images.at + set->images.count; image++)
        for (int i = 0; i < image->instances.count; i++)
            want(b, image, image->instances.at[i].object, image->instances.count, least_visible_share);
    return true;
}

/* Keeps the targets of dataset.val_images images, evenly spaced. */
static void thin_out(const builder *b) {
    int64_t count = 0, most = b->set->config->val_images, place = 0;
    for (int i = 0; i < b->set->images.count; i++)
        count += b->of_image[i].count > 0;
    if (most <= 0 || count <= most)
        return;
    for (int i = 0; i < b->set->images.count; i++)
        if (b->of_image[i].count && place++ * most % count >= most)
            b->of_image[i].count = 0;
}

/* BOP scores on meshes of its own, which are resampled evenly. */
static bool load_scored_objects(const cairn_bop_set *set, cairn_catalogue *scored, cairn_error *error) {
    const char *folder = cairn_arena_printf(set->arena, "%s/models_eval", set->config->root);
    if (!cairn_is_folder(folder))
        folder = set->models;
    if (!cairn_bop_read_objects(folder, SCORED_SYMMETRY_STEPS, set->arena, &scored->objects, error))
        return false;
    for (int i = 0; i < set->catalogue.objects.count; i++)
        if (!cairn_catalogue_find(scored, set->catalogue.objects.at[i].id))
            return cairn_fail(error, "object %d is not in %s/models_info.json", set->catalogue.objects.at[i].id,
                              folder);
    return cairn_catalogue_load(scored, folder, 0.001, 0, set->arena, error);
}

static bool make_benchmark(const builder *b, cairn_pose_benchmark *benchmark, cairn_error *error) {
    cairn_catalogue scored = {0};
    if (!load_scored_objects(b->set, &scored, error))
        return false;
    benchmark->vsd_delta = b->set->config->vsd_delta;
    for (const wanted_list *list = b->of_image; list < b->of_image + b->set->images.count; list++)
        for (int w = 0; w < list->count; w++) {
            cairn_pose_target target = {.object = cairn_catalogue_find(&scored, list->at[w].object)};
            for (int i = 0; i < list->at[w].instances.count; i++)
                CAIRN_PUSH(b->set->arena, &target.instances, list->at[w].instances.at[i]->pose);
            list->at[w].index = benchmark->targets.count;
            CAIRN_PUSH(b->set->arena, &benchmark->targets, target);
        }
    return true;
}

static cairn_photo photo_of(const cairn_bop_image *image, cairn_arena *arena) {
    return (cairn_photo){image, .name = cairn_arena_printf(arena, "%06d_%06d", image->scene, image->id)};
}

static void add_sighting(builder *b, cairn_sighting seen) {
    seen.photo = photo_of(seen.photo.image, b->set->arena);
    CAIRN_PUSH(b->set->arena, &b->sightings.list, seen);
}

static void add_true_boxes(builder *b, const cairn_bop_image *image, const wanted *target) {
    for (int i = 0; i < target->instances.count; i++) {
        const cairn_bop_instance *instance = target->instances.at[i];
        cairn_sighting seen = {
            {image->scene, image->id, target->object, target->index}, 1, .photo.image = image, .truth = instance};
        memcpy(seen.box, instance->box, sizeof seen.box);
        if (instance->visible)
            add_sighting(b, seen);
    }
}

static double separation(const cairn_sighting *seen, const cairn_bop_instance *instance, bool posed) {
    cairn_vec3 s = seen->pose.translation, t = instance->pose.translation;
    const double *p = seen->box, *q = instance->box;
    return posed ? hypot(hypot(s.x - t.x, s.y - t.y), s.z - t.z)
                 : hypot(p[0] + p[2] - q[0] - q[2], p[1] + p[3] - q[1] - q[3]);
}

/* The loss needs one true pose for an estimate. The scores do their own matching. */
static void add_if_wanted(builder *b, cairn_sighting seen) {
    const wanted *target = find_wanted(b, seen.photo.image, seen.ids[CAIRN_OBJECT_ID]);
    if (!target)
        return;
    seen.ids[CAIRN_TARGET_INDEX] = target->index;
    seen.truth = target->instances.at[0];
    for (int i = 1; i < target->instances.count; i++)
        if (separation(&seen, target->instances.at[i], b->sightings.posed) <
            separation(&seen, seen.truth, b->sightings.posed))
            seen.truth = target->instances.at[i];
    add_sighting(b, seen);
}

static bool add_estimates(builder *b, cairn_error *error) {
    const cairn_bop_set *set = b->set;
    const char *path = set->config->estimates;
    cairn_sightings all;
    if (!cairn_sightings_read(path, set->arena, &all, error))
        return false;
    b->sightings.posed = all.posed;
    for (cairn_sighting *seen = all.list.at; seen < all.list.at + all.list.count; seen++) {
        const int32_t *ids = seen->ids;
        seen->photo.image = cairn_bop_find_image(set->images, ids[CAIRN_SCENE_ID], ids[CAIRN_IMAGE_ID]);
        if (!seen->photo.image || !cairn_catalogue_find(&set->catalogue, ids[CAIRN_OBJECT_ID]))
            return cairn_fail(error, "%s:%d: %s/%s has no image %d in scene %d, or no object %d", path, seen->line,
                              set->config->root, set->split, ids[CAIRN_IMAGE_ID], ids[CAIRN_SCENE_ID],
                              ids[CAIRN_OBJECT_ID]);
        if (set->request->split == CAIRN_SPLIT_VAL)
            add_if_wanted(b, *seen);
        else
            add_sighting(b, *seen);
    }
    return true;
}

static bool find_sightings(builder *b, cairn_error *error) {
    const cairn_bop_set *set = b->set;
    if (set->config->estimates && !add_estimates(b, error))
        return false;
    for (int i = 0; !set->config->estimates && i < set->images.count; i++)
        for (int w = 0; w < b->of_image[i].count; w++)
            add_true_boxes(b, &set->images.at[i], &b->of_image[i].at[w]);
    return b->sightings.list.count ||
           cairn_fail(error, "%s/%s has nothing to estimate%s", set->config->root, set->split,
                      set->config->estimates ? " among the rows of the estimates" : "");
}

static bool all_have_depth(const builder *b) {
    bool all = true;
    for (int i = 0; all && i < b->sightings.list.count; i++)
        all = cairn_is_file(cairn_bop_depth_path(b->sightings.list.at[i].photo.image, b->set->arena));
    return all;
}

static const char *notice_of(const builder *b) {
    const cairn_bop_config *config = b->set->config;
    return cairn_arena_printf(b->set->arena, "bop: %d estimates in %s/%s, from %s", b->sightings.list.count,
                              config->root, b->set->split, config->estimates ? config->estimates : "the ground truth");
}

static cairn_source *open_scored(builder *b, cairn_error *error) {
    const cairn_bop_set *set = b->set;
    cairn_pose_benchmark *benchmark = CAIRN_NEW(set->arena, cairn_pose_benchmark, 1);
    if (!find_targets(b, error))
        return NULL;
    thin_out(b);
    if (!make_benchmark(b, benchmark, error) || !find_sightings(b, error))
        return NULL;
    bool depth = all_have_depth(b);
    cairn_source *source = cairn_sightings_open(b->sightings, &set->catalogue, depth, set->arena);
    source->protocol = (cairn_protocol){.headline = depth ? "ar" : "add_recall", .benchmark = benchmark};
    source->notice =
        cairn_arena_printf(set->arena, "%s%s", notice_of(b), depth ? "" : "; without depth images there is no VSD");
    return source;
}

static bool offer_photos(const cairn_bop_set *set, cairn_pose_search *search, cairn_error *error) {
    if (set->config->estimates)
        return cairn_refuse(error,
                            "both predict.detector and %s.estimates say what the photos show\n  give one of them",
                            set->request->key);
    bool *listed = CAIRN_NEW(set->arena, bool, set->images.count);
    if (!cairn_bop_mark_listed(set, listed, error))
        return false;
    for (int i = 0; i < set->images.count; i++)
        if (listed[i])
            CAIRN_PUSH(set->arena, &search->photos, photo_of(&set->images.at[i], set->arena));
    search->notice =
        cairn_arena_printf(set->arena, "bop: %d images in %s/%s", search->photos.count, set->config->root, set->split);
    return true;
}

static bool offer_sightings(builder *b, cairn_pose_search *search, cairn_error *error) {
    if (!find_targets(b, error) || !find_sightings(b, error))
        return false;
    search->sightings = b->sightings;
    search->notice = notice_of(b);
    return true;
}

static cairn_source *open_unscored(builder *b, cairn_error *error) {
    const cairn_bop_set *set = b->set;
    const cairn_chain *chain = set->request->chain;
    cairn_pose_search search = {.catalogue = &set->catalogue, .meshes = set->models};
    bool ok = cairn_chain_suits_dataset(chain, error) &&
              (cairn_chain_detects(chain) ? offer_photos(set, &search, error) : offer_sightings(b, &search, error));
    return ok ? cairn_chain_open(chain, search, set->arena, error) : NULL;
}

cairn_source *cairn_bop_open_targets(const cairn_bop_set *set, cairn_error *error) {
    builder b = {set, .of_image = CAIRN_NEW(set->arena, wanted_list, set->images.count)};
    cairn_source *source = set->request->split == CAIRN_SPLIT_VAL ? open_scored(&b, error) : open_unscored(&b, error);
    if (source && set->config->estimates)
        CAIRN_PUSH(set->arena, &source->files, set->config->estimates);
    return source;
}
