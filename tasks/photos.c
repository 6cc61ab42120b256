#include "tasks/photos.h"

#include "formats/image.h"
#include "tasks/pairs.h"

typedef struct {
    cairn_source source;
    bool numbered;
    cairn_shape shape; /* of rank 0 if each keeps its own */
} photo_source;

static const char *photo_name(const cairn_source *source, int64_t index, cairn_arena *arena) {
    const char *stem = cairn_path_stem(arena, source->files.at[index]);
    return ((const photo_source *)source)->numbered ? cairn_arena_printf(arena, "%06d_%s", (int)index, stem) : stem;
}

static bool read_photo(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                       cairn_fields *sample, cairn_error *error) {
    (void)random;
    cairn_shape shape = ((const photo_source *)source)->shape;
    cairn_array photo;
    if (!cairn_image_read(source->files.at[index], arena, &photo, error))
        return false;
    photo.name = CAIRN_PHOTO_FIELD;
    if (shape.rank)
        return cairn_fields_add(sample, arena, photo.name, CAIRN_U8, shape, error) &&
               cairn_resize_image(&photo, &sample->at[0], error);
    sample->at[sample->count++] = photo;
    return true;
}

static cairn_names photo_file(const cairn_source *source, int64_t index, cairn_arena *arena) {
    (void)arena;
    return (cairn_names){.at = source->files.at + index, .count = 1};
}

cairn_source *cairn_open_photos(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error) {
    (void)options;
    if (!cairn_check_inputs_exist(paths, error))
        return NULL;
    photo_source *self = CAIRN_NEW(arena, photo_source, 1);
    cairn_source *source = &self->source;
    *source = (cairn_source){.name = photo_name, .read = read_photo, .input_files = photo_file};
    cairn_names stems = {0};
    for (int i = 0; i < paths.count; i++) {
        cairn_names photos = {.at = paths.at + i, .count = 1};
        if (cairn_is_folder(paths.at[i]) && !cairn_list_images(paths.at[i], arena, &photos, error))
            return NULL;
        for (int k = 0; k < photos.count; k++) {
            CAIRN_PUSH(arena, &source->files, photos.at[k]);
            CAIRN_PUSH(arena, &stems, cairn_path_stem(arena, photos.at[k]));
        }
    }
    self->numbered = cairn_names_clash(stems, arena);
    source->count = source->files.count;
    source->notice = cairn_arena_printf(arena, "%d photo%s", stems.count, stems.count == 1 ? "" : "s");
    return source;
}

void cairn_resize_photos(cairn_source *photos, const cairn_array *like) {
    if (like && cairn_is_photo(like))
        ((photo_source *)photos)->shape = like->shape;
}

bool cairn_is_photo(const cairn_array *array) {
    return array->dtype == CAIRN_U8 && array->shape.rank == 3 && array->shape.dim[2] == 3;
}
