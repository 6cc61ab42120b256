/* COCO's instances, and any data in their format: a JSON file and a folder of images for each split. */
#include "datasets/detection/coco.h"

#include "datasets/pattern.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_STEM = 100 };

typedef struct {
    cairn_coco_source *set;
    const cairn_dataset_request *request;
    cairn_arena *arena;
    const char *prefix; /* of the options that say where the split lies: "train" or "val" */
    const char *folder;
    int missing;
    const char *first_missing;
} builder;

static bool open_file(builder *b, cairn_error *error) {
    const cairn_coco_config *config = b->set->config;
    bool of_training = b->set->split == CAIRN_SPLIT_TRAIN || config->val_fraction;
    const char *path = cairn_path_from(config->root, of_training ? config->train_json : config->val_json, b->arena);
    b->prefix = of_training ? "train" : "val";
    b->folder = cairn_path_from(config->root, of_training ? config->train_folder : config->val_folder, b->arena);
    if (!cairn_is_file(path))
        return cairn_refuse(error, "there is no %s\n  set %s.%s_json to the annotations' path under %s.root%s", path,
                            b->request->key, b->prefix, b->request->key,
                            of_training ? "" : ", or hold out training images with val_fraction");
    if (!cairn_coco_read(path, b->arena, &b->set->file, error))
        return false;
    return b->set->file.annotation_count || b->set->split == CAIRN_SPLIT_PREDICT ||
           cairn_refuse(error, "%s has no annotations, so it serves only `run predict`", path);
}

/* The labels in the gaps between ids get classes that nothing belongs to. */
static bool classes_by_id(const builder *b, cairn_classes *classes, cairn_error *error) {
    cairn_classes own = b->set->file.categories;
    if (own.at[0].id < 1 || own.at[own.count - 1].id > CAIRN_MAX_CLASSES)
        return cairn_refuse(error, "%s.ids_as_labels needs ids from 1 to %d, but those of %s run from %d to %d",
                            b->request->key, CAIRN_MAX_CLASSES, b->set->file.path, own.at[0].id,
                            own.at[own.count - 1].id);
    for (int i = 0, id = 1; i < own.count; id++)
        CAIRN_PUSH(b->arena, classes,
                   own.at[i].id == id ? own.at[i++] : (cairn_class){id, cairn_arena_printf(b->arena, "unused %d", id)});
    return true;
}

static bool label_categories(const builder *b, cairn_error *error) {
    cairn_dataset_request request = *b->request;
    if (b->set->config->ids_as_labels && !request.classes.count && !classes_by_id(b, &request.classes, error))
        return false;
    b->set->labels = cairn_label_classes(&request, b->set->file.categories, b->arena, &b->set->source.classes);
    return true;
}

static int count_learnt(const cairn_coco_image *image) {
    int count = 0;
    for (int i = 0; i < image->count; i++)
        count += !image->annotations[i].crowd;
    return count;
}

/* Tools write the paths of the machine that they ran on, so a file's name alone will do as well. */
static void add_image(builder *b, const cairn_coco_image *image) {
    char *name = cairn_arena_printf(b->arena, "%s", image->file_name);
    for (char *slash = name; (slash = strchr(slash, '\\'));)
        *slash = '/';
    const char *path = cairn_path_from(b->folder, name, b->arena), *last = strrchr(name, '/');
    const char *found = last && !cairn_is_file(path) ? cairn_path_from(b->folder, last + 1, b->arena) : path;
    if (cairn_is_file(found)) {
        CAIRN_PUSH(b->arena, &b->set->images, image);
        CAIRN_PUSH(b->arena, &b->set->source.files, found);
        return;
    }
    b->first_missing = b->missing++ ? b->first_missing : path;
    if (b->request->survey)
        CAIRN_PUSH(b->arena, &b->request->survey->unpaired, (cairn_unpaired){b->set->file.path, path});
}

static void choose_images(builder *b) {
    const cairn_coco_config *config = b->set->config;
    int count = b->set->file.images.count;
    int held_out = config->val_fraction ? MAX((int)lrint(config->val_fraction * count), 1) : 0;
    int validated = held_out ? held_out : count;
    for (int i = 0, place = 0; i < count; i++) {
        const cairn_coco_image *image = &b->set->file.images.at[i];
        bool is_held_out = cairn_spread_keeps(i, held_out, count);
        if (b->set->split == CAIRN_SPLIT_TRAIN
                ? !is_held_out && (!config->skip_empty || count_learnt(image))
                : (is_held_out || !held_out) &&
                      (!config->val_images || cairn_spread_keeps(place++, config->val_images, validated)))
            add_image(b, image);
    }
}

static bool check_found(const builder *b, cairn_error *error) {
    int found = b->set->images.count;
    const char *key = b->request->key;
    if (b->request->survey) {
        cairn_subset_finding finding = {b->set->split == CAIRN_SPLIT_TRAIN ? "training images" : "validation images",
                                        b->folder, .found = found, .expected = found + b->missing};
        CAIRN_PUSH(b->arena, &finding.patterns, b->set->file.path);
        CAIRN_PUSH(b->arena, &b->request->survey->subsets, finding);
    }
    if (b->missing && !(found && b->set->config->skip_unpaired))
        return cairn_refuse(
            error, "%d of the images of %s cannot be found, such as %s\n  set %s.%s_folder to their folder%s",
            b->missing, b->set->file.path, b->first_missing, key, b->prefix,
            found ? cairn_arena_printf(b->arena, ", or leave them out with %s.skip_unpaired=true", key) : "");
    return found || cairn_refuse(error, "no image of %s is left to train on\n  see %s.val_fraction and %s.skip_empty",
                                 b->set->file.path, key, key);
}

static const char *masks_text(const cairn_coco_source *set, cairn_arena *arena) {
    int bare = set->file.annotation_count - set->file.mask_count;
    if (!bare || set->split == CAIRN_SPLIT_PREDICT)
        return "";
    return cairn_arena_printf(arena, "\nwarning: filled boxes stand for the masks of %d of the %d annotations in %s%s",
                              bare, set->file.annotation_count, set->file.path,
                              set->benchmark.boxes_only ? ", and masks are not scored" : "");
}

static bool write_notice(const builder *b, cairn_error *error) {
    cairn_coco_source *set = b->set;
    const cairn_coco_config *config = set->config;
    int64_t *instances = CAIRN_NEW(b->arena, int64_t, set->file.categories.count);
    int crowded = 0;
    for (int i = 0; set->split != CAIRN_SPLIT_PREDICT && i < set->images.count; i++) {
        const cairn_coco_image *image = set->images.at[i];
        crowded += set->split == CAIRN_SPLIT_TRAIN && count_learnt(image) > config->max_instances;
        for (int k = 0; k < image->count; k++)
            instances[image->annotations[k].category]++;
    }
    const char *left_out = cairn_left_out_text(set->file.categories, set->labels, instances, b->arena, error);
    if (!left_out)
        return false;
    bool same = set->split == CAIRN_SPLIT_TRAIN && !b->request->not_validated && !config->val_fraction &&
                cairn_same_file(set->file.path, cairn_path_from(config->root, config->val_json, b->arena));
    set->source.notice = cairn_arena_printf(
        b->arena, "coco: %s in %s%s%s%s%s%s",
        cairn_images_text(set->images.count, set->file.categories.count, b->arena), set->file.path,
        same ? "; the run validates on its training images" : "",
        b->missing ? cairn_arena_printf(b->arena, "\nwarning: %d of the images of %s cannot be found, and are left out",
                                        b->missing, set->file.path)
                   : "",
        left_out, cairn_crowded_text(b->request, crowded, b->arena), masks_text(set, b->arena));
    return true;
}

/* The id makes it unique. COCO's own files are named after theirs. */
static const char *sample_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    int64_t id = ((const cairn_coco_source *)source)->images.at[index]->id;
    const char *stem = cairn_path_stem(arena, source->files.at[index]);
    return strcmp(stem, cairn_arena_printf(arena, "%012" PRId64, id))
               ? cairn_arena_printf(arena, "%" PRId64 "_%s", id, strlen(stem) > LONGEST_STEM ? "image" : stem)
               : stem;
}

static cairn_source *open_coco(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    cairn_coco_source *set = CAIRN_NEW(arena, cairn_coco_source, 1);
    *set = (cairn_coco_source){.config = request->config, .split = request->split};
    set->source = (cairn_source){
        .name = sample_name,
        .read = cairn_coco_sample,
        .protocol = {.mask = "every annotation but the crowds", .headline = "box_ap", .benchmark = &set->benchmark}};
    builder b = {.set = set, .request = request, .arena = arena};
    if (!open_file(&b, error) || !label_categories(&b, error))
        return NULL;
    choose_images(&b);
    set->source.count = set->images.count;
    set->benchmark.boxes_only = !set->file.mask_count;
    CAIRN_PUSH(arena, &set->source.files, set->file.path);
    return check_found(&b, error) && write_notice(&b, error) ? &set->source : NULL;
}

static cairn_fields train_shapes(const void *options) {
    const cairn_coco_config *config = options;
    return cairn_detection_shapes(config->crop.at[0], config->crop.at[1], config->max_instances, false, false);
}

static const cairn_option options[] = {
    CAIRN_STRING(cairn_coco_config, root, NULL, "the folder at which the four paths below start"),
    CAIRN_STRING(cairn_coco_config, train_json, "annotations/instances_train2017.json", "the annotations to train on"),
    CAIRN_STRING(cairn_coco_config, train_folder, "train2017", "the folder of their images"),
    CAIRN_STRING(cairn_coco_config, val_json, "annotations/instances_val2017.json",
                 "the annotations to validate and predict on"),
    CAIRN_STRING(cairn_coco_config, val_folder, "val2017", "the folder of their images"),
    CAIRN_FLOAT(cairn_coco_config, val_fraction, 0, 0, 0.99,
                "share of the training images held out, in place of val_json; 0 is none"),
    CAIRN_INT(cairn_coco_config, val_images, 0, 0, 1e9, "most images to validate on; 0 is no limit"),
    CAIRN_INTS(cairn_coco_config, crop, (480, 640), 16, 8192, "height and width that training photos are brought to"),
    CAIRN_BOOL(cairn_coco_config, augment, true, "mirror half of the training photos, and crop at random"),
    CAIRN_MAX_INSTANCES_OPTION(cairn_coco_config, 64),
    CAIRN_BOOL(cairn_coco_config, skip_empty, false, "train only on images that show an object"),
    CAIRN_BOOL(cairn_coco_config, skip_unpaired, false, "leave out images whose file is missing, and count them"),
    CAIRN_BOOL(cairn_coco_config, ids_as_labels, false,
               "a category's label is its id, as in torchvision's COCO weights, and not its place"),
    {0},
};

const cairn_dataset cairn_dataset_coco = {
    .component = {.name = "coco",
                  .summary = "Boxes and masks in COCO's format: COCO itself, or what an annotating tool exports",
                  .options = options,
                  .config_size = sizeof(cairn_coco_config)},
    .task = &cairn_task_detection,
    .open = open_coco,
    .train_shapes = train_shapes,
};
