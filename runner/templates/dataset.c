/* A stereo dataset for Cairn: noise, which the right view shows shifted. For files, see cairn_list_images and
 * cairn_image_read. */
#include <cairn.h>

typedef struct {
    cairn_ints crop;
    int max_disparity;
} dataset_config;

static const cairn_option options[] = {
    CAIRN_INTS(dataset_config, crop, (32, 64), 32, 4096, "height and width of a sample"),
    CAIRN_INT(dataset_config, max_disparity, 8, 1, 31, "largest shift, in pixels"),
    {0},
};

typedef struct {
    cairn_source source; /* first, so that the two have one address */
    const dataset_config *config;
} noise_source;

/* Several threads call it at once. It draws from `random` alone, so a resumed run sees the same samples. */
static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    const dataset_config *config = ((const noise_source *)source)->config;
    int64_t height = config->crop.at[0], width = config->crop.at[1], shift = 1 + index % config->max_disparity;
    uint8_t *left = cairn_fields_add(sample, arena, "left", CAIRN_U8, CAIRN_SHAPE(height, width, 3), error);
    uint8_t *right = cairn_fields_add(sample, arena, "right", CAIRN_U8, CAIRN_SHAPE(height, width, 3), error);
    float *disparity = cairn_fields_add(sample, arena, "disparity", CAIRN_F32, CAIRN_SHAPE(height, width), error);
    uint8_t *valid = cairn_fields_add(sample, arena, "valid", CAIRN_U8, CAIRN_SHAPE(height, width), error);
    if (!left || !right || !disparity || !valid)
        return false;

    for (int64_t i = 0; i < 3 * height * width; i++)
        right[i] = (uint8_t)cairn_random_below(&random, 256);
    for (int64_t pixel = 0; pixel < height * width; pixel++) {
        if (pixel % width < shift)
            continue;
        for (int colour = 0; colour < 3; colour++)
            left[3 * pixel + colour] = right[3 * (pixel - shift) + colour];
        disparity[pixel] = (float)shift;
        valid[pixel] = 1;
    }
    return true;
}

static cairn_source *open_split(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    (void)error; /* for data that cannot be used: cairn_refuse(error, ...), and return NULL */
    noise_source *self = CAIRN_NEW(arena, noise_source, 1);
    self->source = (cairn_source){.count = request->split == CAIRN_SPLIT_TRAIN ? 1000 : 4, .read = read_sample};
    self->config = request->config;
    return &self->source;
}

static const cairn_dataset dataset = {
    .component = {.name = "@NAME@",
                  .summary = "Stereo pairs of shifted noise",
                  .options = options,
                  .config_size = sizeof(dataset_config)},
    .task = &cairn_task_stereo, /* with none, it may give any fields */
    .open = open_split,
};

CAIRN_PLUGIN(.datasets = {&dataset});
