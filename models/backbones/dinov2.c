#include "models/backbones/dinov2.h"

#include "kernels/vision.h"
#include "models/backbones/vit.h"
#include "models/blocks/maps.h"

enum { HEAD_WIDTH = 64, TABLE_SIDE = 37, TABLE_PATCHES = TABLE_SIDE * TABLE_SIDE };

/* The published code adds this to the grid's sides so that they round down safely, and its weights have learnt it. */
#define TABLE_SLACK 0.1

const char *const dinov2_size_names[] = {[DINOV2_VITS] = "vits", [DINOV2_VITB] = "vitb", [DINOV2_VITL] = "vitl", NULL};

static const struct {
    int width, blocks;
} sizes[] = {[DINOV2_VITS] = {384, 12}, [DINOV2_VITB] = {768, 12}, [DINOV2_VITL] = {1024, DINOV2_MOST_BLOCKS}};

int dinov2_width(dinov2_size size) {
    return sizes[size].width;
}

static nn_tensor *learnt_tokens(nn_scope m, const char *name, int64_t count, int64_t width) {
    return nn_weight(m, name, CAIRN_SHAPE(1, count, width), (cairn_init){CAIRN_INIT_NORMAL, 0.02});
}

static nn_tensor *positions(nn_tensor *table, int64_t rows, int64_t columns) {
    nn_tensor *grid = nn_reshape(nn_slice(table, 1, 1, TABLE_PATCHES),
                                 CAIRN_SHAPE(1, TABLE_SIDE, TABLE_SIDE, nn_dim(table, NN_CHANNELS)));
    return rows == TABLE_SIDE && columns == TABLE_SIDE ? grid : nn_resize_bicubic(grid, rows, columns, TABLE_SLACK);
}

/* One row: the class token, the registers, and the patches. */
static nn_tensor *first_tokens(nn_scope m, nn_tensor *patches, int registers) {
    int64_t batch = nn_dim(patches, NN_BATCH), rows = nn_dim(patches, NN_ROWS), columns = nn_dim(patches, NN_COLUMNS),
            width = nn_dim(patches, NN_CHANNELS);
    nn_tensor *table = learnt_tokens(m, "pos_embed", 1 + TABLE_PATCHES, width);
    nn_tensor *extra = nn_add(learnt_tokens(m, "cls_token", 1, width), nn_slice(table, 1, 0, 1));
    if (registers)
        extra = nn_cat(1, extra, learnt_tokens(m, "register_tokens", registers, width));
    patches = nn_add(patches, nn_tile(positions(table, rows, columns), patches->shape));
    return nn_cat(NN_COLUMNS, nn_tile(extra, CAIRN_SHAPE(batch, 1, 1 + registers, width)),
                  nn_reshape(patches, CAIRN_SHAPE(batch, 1, rows * columns, width)));
}

static dinov2_tokens set_apart(nn_tensor *x, cairn_shape grid, int extra) {
    nn_tensor *patches = nn_slice(x, NN_COLUMNS, extra, nn_dim(x, NN_COLUMNS) - extra);
    cairn_shape joined = CAIRN_SHAPE(nn_dim(x, NN_BATCH), 1, 1, extra * nn_dim(x, NN_CHANNELS));
    return (dinov2_tokens){nn_reshape(patches, grid), nn_reshape(nn_slice(x, NN_COLUMNS, 0, extra), joined)};
}

dinov2_outputs dinov2(nn_scope m, nn_tensor *image, dinov2_opts opts) {
    int width = dinov2_width(opts.size);
    vit_block_opts block = {.heads = width / HEAD_WIDTH, .layer_scale = true};
    nn_tensor *patches = vit_embed_patches(m, image, DINOV2_PATCH, width);
    nn_tensor *x = first_tokens(m, patches, opts.registers);
    dinov2_outputs outputs = {.count = sizes[opts.size].blocks};
    for (int i = 0; i < outputs.count; i++) {
        x = vit_block(nn_child(m, "%s.%d", opts.blocks, i), x, block);
        outputs.after[i] = set_apart(vit_norm(m, "norm", x), patches->shape, 1 + opts.registers);
    }
    return outputs;
}
