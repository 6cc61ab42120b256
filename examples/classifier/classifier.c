/* An image classifier, and a dataset for it: ROOT/train/CLASS/ and ROOT/val/CLASS/ hold each class's images. */
#include <cairn.h>

typedef struct {
    cairn_optional_int classes;
    int width;
} model_config;
static const cairn_option model_options[] = {
    CAIRN_OPTIONAL_INT(model_config, classes, 2, 65536, "the highest label plus 1; null has them counted"),
    CAIRN_INT(model_config, width, 16, 1, 512, "channels of the first stage; each further one doubles them"),
    {0},
};

static void classify(cairn_recording *recording, const void *config) {
    const model_config *model = config;
    nn_scope m = nn_root(recording);
    nn_tensor *x = nn_scale_shift(nn_input(recording, "image"), 2.0F / 255, -1);
    for (int i = 0; i < 3; i++) {
        nn_scope stage = nn_child(m, "stages.%d", i);
        nn_conv_opts halve = {.out = model->width << i, .kernel = 3, .stride = 2, .pad = 1};
        x = nn_relu(nn_norm(stage, "norm", nn_conv2d(stage, "conv", x, halve), NN_BATCH_NORM));
    }
    x = nn_reshape(nn_spatial_mean(x), CAIRN_SHAPE(nn_dim(x, NN_BATCH), nn_dim(x, NN_CHANNELS)));
    nn_tensor *logits = nn_linear(m, "head", x, (nn_linear_opts){.out = model->classes.value});
    nn_output(recording, "probabilities", nn_softmax(logits));
    if (nn_mode(recording) == CAIRN_PREDICT)
        return;
    nn_tensor *label = nn_input(recording, "label");
    nn_loss(recording, nn_sum(nn_cross_entropy(logits, label)), nn_fill(m.graph, nn_shape(label), 1));
    nn_score(recording, "accuracy", nn_equal(nn_argmax(logits), label));
}

static const cairn_model classifier = {
    .component = {.name = "classifier", "A small convolutional network", model_options, sizeof(model_config)},
    .scores = (const cairn_score_spec[]){{"accuracy", "share of the images that get their class", true}, {0}},
    .dataset = "image_folder",
    .record = classify,
    .classes_option = "classes",
};

typedef struct {
    const char *root;
    int size;
} data_config;
static const cairn_option data_options[] = {
    CAIRN_STRING(data_config, root, NULL, "the folder that holds train/ and val/"),
    CAIRN_INT(data_config, size, 32, 8, 1024, "side of the square that each image is resized to"),
    {0},
};

typedef struct {
    cairn_source source;
    const data_config *config;
    CAIRN_LIST(int) labels; /* of the source's files */
} image_set;

static cairn_fields shapes(const void *config) {
    int size = ((const data_config *)config)->size;
    return (cairn_fields){2, {{.name = "image", CAIRN_U8, CAIRN_SHAPE(size, size, 3)}, {.name = "label", CAIRN_I32}}};
}

static bool read_sample(const cairn_source *source, int64_t index, cairn_random random, cairn_arena *arena,
                        cairn_fields *sample, cairn_error *error) {
    (void)random; /* augmentation would draw from it */
    const image_set *set = (const image_set *)source;
    cairn_array file;
    *sample = shapes(set->config);
    if (!cairn_fields_allocate(sample, arena, error) || !cairn_image_read(source->files.at[index], arena, &file, error))
        return false;
    *(int *)sample->at[1].data = set->labels.at[index];
    return cairn_resize_image(&file, &sample->at[0], error);
}

static cairn_source *open_split(const cairn_dataset_request *request, cairn_arena *arena, cairn_error *error) {
    image_set *set = CAIRN_NEW(arena, image_set, 1);
    *set = (image_set){.source.read = read_sample, .config = request->config};
    const char *root = set->config->root, *split = request->split == CAIRN_SPLIT_TRAIN ? "train" : "val";
    cairn_names classes, images;
    bool ok = cairn_list_folder(arena, cairn_arena_printf(arena, "%s/train", root), &classes, error);
    for (int label = 1; ok && label <= classes.count; label++) { /* 0 stands for no class */
        const char *name = classes.at[label - 1];
        CAIRN_PUSH(arena, &set->source.classes, (cairn_class){label, name});
        ok = cairn_list_images(cairn_arena_printf(arena, "%s/%s/%s", root, split, name), arena, &images, error);
        for (int i = 0; ok && i < images.count; i++, set->source.count++) {
            CAIRN_PUSH(arena, &set->source.files, images.at[i]);
            CAIRN_PUSH(arena, &set->labels, label);
        }
    }
    return ok ? &set->source : NULL;
}

static const cairn_dataset image_folder = {
    .component = {.name = "image_folder", "A folder of images for each class", data_options, sizeof(data_config)},
    .open = open_split,
    .train_shapes = shapes,
};

CAIRN_PLUGIN(.models = {&classifier}, .datasets = {&image_folder});
