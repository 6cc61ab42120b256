#include "runner/report/gallery.h"

#include "formats/image.h"
#include "formats/thumbnail.h"
#include "runner/logdir/logdir.h"
#include "runner/logdir/pictures.h"

#include <resolv.h>
#include <sys/param.h>

enum { MAX_STEPS = 8 };

static const char *data_url(cairn_arena *arena, cairn_bytes jpeg) {
    size_t room = howmany(jpeg.size, 3) * 4 + 1;
    char *base64 = cairn_arena_alloc(arena, room);
    b64_ntop((const unsigned char *)jpeg.data, jpeg.size, base64, room);
    return cairn_arena_printf(arena, "data:image/jpeg;base64,%s", base64);
}

static void add_picture(cJSON *gallery, const cairn_picture *picture, int side) {
    cairn_arena arena = {0};
    cairn_array image;
    cairn_error error = {0};
    if (cairn_image_read(picture->path, &arena, &image, &error)) {
        cJSON *object = cJSON_CreateObject();
        cJSON_AddStringToObject(object, "name", picture->name);
        cJSON_AddNumberToObject(object, "step", (double)picture->step);
        cJSON_AddStringToObject(object, "src", data_url(&arena, cairn_thumbnail(&arena, &image, side)));
        cJSON_AddItemToArray(gallery, object);
    } else {
        fprintf(stderr, "warning: a picture is left out: %s\n", error.message);
    }
    cairn_arena_free(&arena);
}

/* The pictures of one step. */
typedef struct {
    const cairn_picture *at;
    int count;
} validation;

void cairn_add_gallery(cJSON *run, const char *logdir, int most, int side) {
    cJSON *gallery = cJSON_AddArrayToObject(run, "pictures");
    if (!most)
        return;
    cairn_arena arena = {0};
    cairn_pictures all = cairn_pictures_in(&arena, cairn_logdir_join(&arena, logdir, "pictures"));
    CAIRN_LIST(validation) validations = {0};
    int samples = 1;
    for (int i = 0; i < all.count; i++) {
        if (!i || all.at[i].step != all.at[i - 1].step)
            CAIRN_PUSH(&arena, &validations, (validation){&all.at[i], 0});
        int count = ++validations.at[validations.count - 1].count;
        samples = MIN(MAX(samples, count), most);
    }
    int steps = MIN(MIN(most / samples, MAX_STEPS), validations.count), last = validations.count - 1;
    for (int k = 0; k < steps; k++) {
        validation chosen = validations.at[steps > 1 ? (int64_t)k * last / (steps - 1) : last];
        for (int i = 0; i < MIN(samples, chosen.count); i++)
            add_picture(gallery, &chosen.at[i], side);
    }
    cairn_arena_free(&arena);
}
