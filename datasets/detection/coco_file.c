#include "datasets/detection/coco_file.h"

#include "datasets/bop/json.h"
#include "formats/image.h"
#include "formats/polygon.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CATEGORIES = 20000, MOST_ITEMS = 100000000, MOST_IN_AN_IMAGE = 10000 };

static const size_t most_bytes = (size_t)8 << 30;
static const double highest_image_id = 0x1p53 - 1;

typedef struct {
    cairn_coco_annotation annotation;
    cairn_coco_image *image;
} loose_annotation;

typedef struct {
    cairn_coco_file *file;
    cairn_arena *arena, scratch;
    CAIRN_LIST(loose_annotation) loose;
} reader;

/* Members */

/* Converters from XML leave numbers in quotes. */
static double number_in_text(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return isdigit((unsigned char)*text) && !*end ? number : NAN;
}

/* NaN if it is none. true and false are 1 and 0. */
static double number_in(cairn_json_span span) {
    cJSON *value = cairn_json_parse(span);
    double number = cJSON_IsBool(value)     ? cJSON_IsTrue(value)
                    : cJSON_IsString(value) ? number_in_text(value->valuestring)
                                            : cJSON_GetNumberValue(value);
    cJSON_Delete(value);
    return number;
}

static bool is_given(cairn_json_span span) {
    return span.start && strncmp(span.start, "null", strlen("null"));
}

static bool read_whole(cairn_json_span span, const char *key, double highest, int64_t *whole, cairn_error *error) {
    double number = number_in(span);
    if (!(number >= 0 && number <= highest && number == floor(number)))
        return cairn_fail(error, "%s must be a whole number from 0 to %.0f", key, highest);
    *whole = (int64_t)number;
    return true;
}

static bool read_text(cairn_json_span span, const char *key, cairn_arena *arena, const char **text,
                      cairn_error *error) {
    cJSON *value = cairn_json_parse(span);
    *text = cJSON_IsString(value) ? cairn_arena_printf(arena, "%s", value->valuestring) : NULL;
    cJSON_Delete(value);
    return *text || cairn_fail(error, "%s must be text", key);
}

static bool read_box(cairn_json_span span, float box[4], cairn_error *error) {
    cJSON *list = cairn_json_parse(span);
    double numbers[4];
    bool ok = cairn_json_list(list, "bbox", 4, numbers, error);
    cJSON_Delete(list);
    for (int i = 0; ok && i < 4; i++) {
        if (fabs(numbers[i]) > CAIRN_MAX_COORDINATE || (i >= 2 && numbers[i] < 0))
            return cairn_fail(error, "bbox must be x, y, width and height in pixels, but holds %g", numbers[i]);
        box[i] = (float)numbers[i];
    }
    return ok;
}

static bool pick(cairn_json_span item, const char *const *keys, int count, cairn_json_span *values,
                 cairn_error *error) {
    return cairn_json_pick(item, keys, count, values) || cairn_fail(error, "this is not a JSON object");
}

/* Items */

static bool read_category(reader *self, cairn_json_span item, cairn_error *error) {
    enum { ID, NAME, KEYS };
    cairn_json_span values[KEYS];
    int64_t id;
    const char *name;
    if (!pick(item, (const char *const[]){"id", "name"}, KEYS, values, error) ||
        !read_whole(values[ID], "id", INT32_MAX, &id, error) ||
        !read_text(values[NAME], "name", self->arena, &name, error))
        return false;
    CAIRN_PUSH(self->arena, &self->file->categories, (cairn_class){(int)id, name});
    return true;
}

static bool read_image(reader *self, cairn_json_span item, cairn_error *error) {
    enum { ID, NAME, HEIGHT, WIDTH, KEYS };
    static const char *const keys[] = {"id", "file_name", "height", "width"};
    cairn_json_span values[KEYS];
    cairn_coco_image image = {0};
    int64_t sizes[KEYS] = {0};
    if (!pick(item, keys, KEYS, values, error) || !read_whole(values[ID], "id", highest_image_id, &image.id, error) ||
        !read_text(values[NAME], "file_name", self->arena, &image.file_name, error))
        return false;
    for (int key = HEIGHT; key <= WIDTH; key++)
        if (is_given(values[key]) && !read_whole(values[key], keys[key], CAIRN_MAX_IMAGE_SIDE, &sizes[key], error))
            return false;
    image.height = (int)sizes[HEIGHT];
    image.width = (int)sizes[WIDTH];
    CAIRN_PUSH(self->arena, &self->file->images, image);
    return true;
}

static int by_image_id(const void *first, const void *second) {
    int64_t a = ((const cairn_coco_image *)first)->id, b = ((const cairn_coco_image *)second)->id;
    return (a > b) - (a < b);
}

/* Tools that export boxes write null, [], [[]] or {}. */
static bool holds_a_digit(cairn_json_span span) {
    while (span.start != span.end && (*span.start < '0' || *span.start > '9'))
        span.start++;
    return span.start != span.end;
}

static bool find_owners(const cairn_coco_file *file, int64_t image_id, int64_t category_id, loose_annotation *loose,
                        cairn_error *error) {
    loose->image = bsearch(&(cairn_coco_image){.id = image_id}, file->images.at, (size_t)file->images.count,
                           sizeof *loose->image, by_image_id);
    loose->annotation.category = cairn_place_of_id(file->categories, (int)category_id);
    if (!loose->image)
        return cairn_fail(error, "its image_id is %" PRId64 ", but no image has that id", image_id);
    if (loose->annotation.category < 0)
        return cairn_fail(error, "its category_id is %" PRId64 ", but no category has that id", category_id);
    return ++loose->image->count <= MOST_IN_AN_IMAGE ||
           cairn_fail(error, "image %" PRId64 " has more than %d annotations", image_id, MOST_IN_AN_IMAGE);
}

static bool read_annotation(reader *self, cairn_json_span item, cairn_error *error) {
    enum { IMAGE, CATEGORY, BOX, AREA, CROWD, SEGMENTATION, KEYS };
    static const char *const keys[] = {"image_id", "category_id", "bbox", "area", "iscrowd", "segmentation"};
    cairn_json_span values[KEYS];
    int64_t image_id, category_id, crowd = 0;
    loose_annotation loose = {.annotation.place = self->loose.count};
    cairn_coco_annotation *annotation = &loose.annotation;
    if (!pick(item, keys, KEYS, values, error) ||
        !read_whole(values[IMAGE], keys[IMAGE], highest_image_id, &image_id, error) ||
        !read_whole(values[CATEGORY], keys[CATEGORY], INT32_MAX, &category_id, error) ||
        (is_given(values[CROWD]) && !read_whole(values[CROWD], keys[CROWD], 1, &crowd, error)) ||
        !read_box(values[BOX], annotation->bbox, error) ||
        !find_owners(self->file, image_id, category_id, &loose, error))
        return false;
    double area = is_given(values[AREA]) ? number_in(values[AREA]) : -1;
    if (is_given(values[AREA]) && !(area >= 0 && area < 1e30))
        return cairn_fail(error, "area must be a number of pixels");
    annotation->area = (float)area;
    annotation->crowd = crowd;
    if (holds_a_digit(values[SEGMENTATION])) {
        annotation->segmentation = values[SEGMENTATION];
        self->file->mask_count++;
    }
    CAIRN_PUSH(&self->scratch, &self->loose, loose);
    return true;
}

/* Lists */

typedef bool item_reader(reader *self, cairn_json_span item, cairn_error *error);

static bool read_list(reader *self, const char *key, cairn_json_span list, int most, item_reader *read,
                      cairn_error *error) {
    cairn_json_walk walk = cairn_json_items(list);
    if (walk.broken)
        return cairn_fail(error, "it has no list named %s, so it is not in COCO's format", key);
    int place = 0;
    for (cairn_json_span item; cairn_json_next(&walk, &item); place++) {
        if (place == most)
            return cairn_fail(error, "it has more than %d %s", most, key);
        if (!read(self, item, error)) {
            cairn_error_prefix(error, "%s[%d]: ", key, place);
            return false;
        }
    }
    return !walk.broken || cairn_fail(error, "%s[%d]: this is not valid JSON", key, place);
}

static bool settle_categories(reader *self, cairn_error *error) {
    cairn_classes all = self->file->categories;
    if (!all.count)
        return cairn_fail(error, "it has no categories");
    cairn_sort_by_id(all);
    for (int i = 0; i + 1 < all.count; i++) {
        cairn_class *one = &all.at[i];
        if (one->id == one[1].id)
            return cairn_fail(error, "two categories have the id %d", one->id);
        if (cairn_label_named((cairn_classes){.at = one + 1, .count = all.count - i - 1}, one->name))
            one->name = cairn_arena_printf(self->arena, "%s (%d)", one->name, one->id);
    }
    return true;
}

static bool settle_images(const cairn_coco_file *file, cairn_error *error) {
    if (!file->images.count)
        return cairn_fail(error, "it has no images");
    qsort(file->images.at, (size_t)file->images.count, sizeof *file->images.at, by_image_id);
    for (int i = 1; i < file->images.count; i++)
        if (file->images.at[i].id == file->images.at[i - 1].id)
            return cairn_fail(error, "two images have the id %" PRId64, file->images.at[i].id);
    return true;
}

/* Each image has counted its own. */
static void hand_out_annotations(reader *self) {
    cairn_coco_file *file = self->file;
    file->annotation_count = self->loose.count;
    cairn_coco_annotation *next = CAIRN_NEW(self->arena, cairn_coco_annotation, self->loose.count);
    for (cairn_coco_image *image = file->images.at; image < file->images.at + file->images.count; image++) {
        image->annotations = next;
        next += image->count;
        image->count = 0;
    }
    for (int i = 0; i < self->loose.count; i++) {
        cairn_coco_image *image = self->loose.at[i].image;
        image->annotations[image->count++] = self->loose.at[i].annotation;
    }
}

/* The lists of test images have no annotations. */
static bool read_lists(reader *self, cairn_bytes text, cairn_error *error) {
    enum { CATEGORIES, IMAGES, ANNOTATIONS, KEYS };
    static const char *const keys[] = {"categories", "images", "annotations"};
    cairn_json_span lists[KEYS];
    if (!cairn_json_pick(cairn_json_whole_text(text.data, text.size), keys, KEYS, lists))
        return cairn_fail(error, "it is not one whole JSON object in UTF-8, with images, annotations and categories");
    return read_list(self, keys[CATEGORIES], lists[CATEGORIES], MOST_CATEGORIES, read_category, error) &&
           settle_categories(self, error) &&
           read_list(self, keys[IMAGES], lists[IMAGES], MOST_ITEMS, read_image, error) &&
           settle_images(self->file, error) &&
           (!is_given(lists[ANNOTATIONS]) ||
            read_list(self, keys[ANNOTATIONS], lists[ANNOTATIONS], MOST_ITEMS, read_annotation, error));
}

bool cairn_coco_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_coco_file *file,
                      cairn_error *error) {
    *file = (cairn_coco_file){.path = path};
    reader self = {.file = file, .arena = arena};
    bool ok = read_lists(&self, text, error);
    if (ok)
        hand_out_annotations(&self);
    else
        cairn_error_prefix(error, "%s: ", path);
    cairn_arena_free(&self.scratch);
    return ok;
}

bool cairn_coco_read(const char *path, cairn_arena *arena, cairn_coco_file *file, cairn_error *error) {
    cairn_bytes text;
    return cairn_read_file(arena, path, most_bytes, &text, error) && cairn_coco_parse(path, text, arena, file, error);
}
