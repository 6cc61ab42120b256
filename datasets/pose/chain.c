#include "datasets/pose/chain.h"

#include "core/suggest.h"
#include "datasets/bop/json.h"
#include "tasks/detection/detection.h"

#define ADVISE_CLASSES "choose classes and their objects' numbers, as in 'classes=[%s:1]'"

static cairn_link *link_of(const cairn_chain *chain, int role) {
    return chain ? chain->earlier[role] : NULL;
}

bool cairn_chain_detects(const cairn_chain *chain) {
    return link_of(chain, CAIRN_POSE_DETECTOR) != NULL;
}

bool cairn_chain_suits_dataset(const cairn_chain *chain, cairn_error *error) {
    const cairn_pose_predict *options = chain ? chain->options : NULL;
    return !options || !(options->objects || options->meshes || options->intrinsics.count) ||
           cairn_refuse(error, "objects, meshes and intrinsics describe photos, but no photo is named\n"
                               "  name photos or their folder, or leave these out to predict on the dataset");
}

/* Classes */

/* "5" and "obj_000005" both stand for object 5. */
static int object_in_name(const char *name) {
    return cairn_number_in_name(strncmp(name, "obj_", strlen("obj_")) ? name : name + strlen("obj_"));
}

static bool refuse_choice(const cairn_link *detector, const char *name, cairn_error *error) {
    cairn_suggestion suggestion = {.word = name};
    for (int i = 0; i < detector->classes.count; i++)
        cairn_suggest(&suggestion, detector->classes.at[i].name);
    return cairn_refuse(error, "predict.classes: %s has no class %s\n  one of its classes is %s", detector->title, name,
                        suggestion.best ? suggestion.best : detector->classes.at[0].name);
}

/* A choice is NAME or NAME:NUMBER. A class's own id does not count: COCO's person would pass for object 1. */
static bool choose(const cairn_link *detector, const char *choice, int *objects, cairn_arena *arena,
                   cairn_error *error) {
    const char *colon = cairn_label_named(detector->classes, choice) ? NULL : strrchr(choice, ':');
    const char *name = colon ? cairn_arena_printf(arena, "%.*s", (int)(colon - choice), choice) : choice;
    int label = cairn_label_named(detector->classes, name);
    if (!label)
        return refuse_choice(detector, name, error);
    objects[label - 1] = object_in_name(colon ? colon + 1 : name);
    return objects[label - 1] >= 0 ||
           cairn_refuse(error, "the class %s of %s names no mesh, as 5 or obj_000005 would\n  " ADVISE_CLASSES, choice,
                        detector->title, name);
}

const int *cairn_detected_objects(const cairn_chain *chain, cairn_arena *arena, cairn_error *error) {
    const cairn_link *detector = link_of(chain, CAIRN_POSE_DETECTOR);
    const cairn_strings *chosen = &((const cairn_pose_predict *)chain->options)->classes;
    if (!detector->classes.count) {
        cairn_error_set(error, CAIRN_REFUSED,
                        "%s has no names for its classes\n  train it on a dataset that names them", detector->title);
        return NULL;
    }
    int *objects = CAIRN_NEW(arena, int, detector->classes.count);
    for (int i = 0; i < detector->classes.count; i++)
        objects[i] = CAIRN_NO_OBJECT;
    for (int i = 0; i < (chosen->count ? chosen->count : detector->classes.count); i++)
        if (!choose(detector, chosen->count ? chosen->at[i] : detector->classes.at[i].name, objects, arena, error))
            return NULL;
    return objects;
}

/* The stages */

typedef struct {
    cairn_pose_search *search;
    cairn_arena *arena;
    const int *objects; /* of each class */
    int class_count;
    double min_score;
    int passed_over;
} stage;

static bool check_meshes(const cairn_link *detector, const stage *self, cairn_error *error) {
    for (int i = 0; i < detector->classes.count; i++)
        if (self->objects[i] != CAIRN_NO_OBJECT && !cairn_catalogue_find(self->search->catalogue, self->objects[i]))
            return cairn_refuse(error, "the class %s of %s has no mesh: %s lacks obj_%06d.ply\n  " ADVISE_CLASSES,
                                detector->classes.at[i].name, detector->title, self->search->meshes, self->objects[i],
                                detector->classes.at[i].name);
    return true;
}

static void add_detection(stage *self, cairn_photo photo, const cairn_detection *found) {
    int object = found->label <= self->class_count ? self->objects[found->label - 1] : CAIRN_NO_OBJECT;
    const float *box = found->box;
    cairn_sighting seen = {
        {photo.image->scene, photo.image->id, object}, found->score, {box[0], box[1], box[2], box[3]}, .photo = photo};
    if (object == CAIRN_NO_OBJECT)
        return;
    if (seen.score < self->min_score)
        self->passed_over++;
    else
        CAIRN_PUSH(self->arena, &self->search->sightings.list, seen);
}

static bool take_boxes(void *context, int64_t index, const cairn_fields *outputs, cairn_error *error) {
    (void)error;
    stage *self = context;
    cairn_arena scratch = {0};
    cairn_detections found = cairn_detections_of(outputs, &scratch);
    for (int i = 0; i < found.count; i++)
        add_detection(self, self->search->photos.at[index], &found.at[i]);
    cairn_arena_free(&scratch);
    return true;
}

static bool detect(const cairn_chain *chain, cairn_pose_search *search, cairn_arena *arena, cairn_error *error) {
    cairn_link *detector = link_of(chain, CAIRN_POSE_DETECTOR);
    stage self = {search, arena, cairn_detected_objects(chain, arena, error), detector->classes.count,
                  .min_score = ((const cairn_pose_predict *)chain->options)->min_score};
    if (!self.objects || !check_meshes(detector, &self, error) ||
        !detector->predict(detector, cairn_photos_open(search->photos, arena), take_boxes, &self, error))
        return false;
    search->notice = cairn_arena_printf(arena, "%s\ndetections: %d, and %d more below min_score=%g", search->notice,
                                        search->sightings.list.count, self.passed_over, self.min_score);
    return true;
}

/* One that is not finite goes on as well, and is reported with the last model's results. */
static bool take_pose(void *context, int64_t index, const cairn_fields *outputs, cairn_error *error) {
    (void)error;
    ((cairn_pose *)context)[index] = cairn_pose_load(cairn_fields_data(outputs, "TCO_output"));
    return true;
}

static bool estimate_coarsely(cairn_link *coarse, cairn_pose_search *search, cairn_arena *arena, cairn_error *error) {
    cairn_sightings *sightings = &search->sightings;
    cairn_pose *poses = CAIRN_NEW(arena, cairn_pose, sightings->list.count);
    if (!coarse->predict(coarse, cairn_sightings_open(*sightings, search->catalogue, false, arena), take_pose, poses,
                         error))
        return false;
    for (int i = 0; i < sightings->list.count; i++)
        sightings->list.at[i].pose = poses[i];
    sightings->posed = sightings->keeps_boxes = true;
    return true;
}

/* A coarse model is one that can start from a box. */
static bool is_coarse(const cairn_link *link) {
    return link->accepts(link, cairn_pose_shapes((cairn_pose_layout){1, 1, 1, 1, 1, .box = true}));
}

static bool check_roles(const cairn_chain *chain, const cairn_sightings *given, cairn_error *error) {
    const cairn_link *coarse = link_of(chain, CAIRN_POSE_COARSE), *last = chain->last;
    bool has_truth = given->list.count && given->list.at->truth;
    if (!coarse)
        return given->posed || has_truth || is_coarse(last) ||
               cairn_refuse(error,
                            "%s is a refiner, which starts from poses, but there are only boxes\n"
                            "  add coarse=RUN",
                            last->title);
    if (given->posed)
        return cairn_refuse(error, "%s starts from boxes, but there are poses already\n  leave it out", coarse->title);
    if (!is_coarse(coarse))
        return cairn_refuse(error,
                            "%s is a refiner, and cannot start from a box\n"
                            "  the order is: run predict REFINER coarse=COARSE",
                            coarse->title);
    return !is_coarse(last) || cairn_refuse(error,
                                            "%s is a coarse model, and cannot refine the poses of %s\n"
                                            "  name a refiner in its place, or leave out coarse=",
                                            last->title, coarse->title);
}

/* Both lists are in one order. */
static cairn_photos photos_without_objects(const cairn_pose_search *search, cairn_arena *arena) {
    cairn_photos empty = {0};
    const cairn_sightings *seen = &search->sightings;
    for (int i = 0, next = 0; i < search->photos.count; i++) {
        int first = next;
        while (next < seen->list.count && seen->list.at[next].photo.image == search->photos.at[i].image)
            next++;
        if (next == first)
            CAIRN_PUSH(arena, &empty, search->photos.at[i]);
    }
    return empty;
}

cairn_source *cairn_chain_open(const cairn_chain *chain, cairn_pose_search search, cairn_arena *arena,
                               cairn_error *error) {
    cairn_link *coarse = link_of(chain, CAIRN_POSE_COARSE);
    if ((chain && !check_roles(chain, &search.sightings, error)) ||
        (cairn_chain_detects(chain) && !detect(chain, &search, arena, error)) ||
        (coarse && !estimate_coarsely(coarse, &search, arena, error)))
        return NULL;
    cairn_source *source = cairn_sightings_open(search.sightings, search.catalogue, false, arena);
    source->notice = search.notice;
    source->blanks = cairn_photos_open(photos_without_objects(&search, arena), arena);
    for (int i = 0; i < source->blanks->files.count; i++)
        CAIRN_PUSH(arena, &source->files, source->blanks->files.at[i]);
    return source;
}
