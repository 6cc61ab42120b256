#include "models/backbones/dpt.h"

nn_tensor *dpt_residual_unit(nn_scope m, nn_tensor *x) {
    int64_t width = nn_dim(x, NN_CHANNELS);
    return nn_add(x, nn_conv_same(m, "conv2", nn_conv_relu(m, "conv1", nn_relu(x), width, 3), width, 3));
}

/* The published order is the reverse. The two commute, and this way the layer sees a quarter of the pixels. */
nn_tensor *dpt_enlarge(nn_scope m, nn_tensor *x, int64_t out, int64_t rows, int64_t columns) {
    return nn_resize_bilinear(nn_conv_same(m, "out_conv", x, out, 1), rows, columns);
}

/* To 4, 2, 1 and 1/2 times the grid of tokens. */
static nn_tensor *reassemble(nn_scope m, nn_tensor *x, int level, const dpt_opts *opts) {
    const dpt_tap *tap = &opts->taps[level];
    x = nn_conv_same(m, tap->project, x, tap->width, 1);
    if (level < 2)
        x = nn_conv_transposed2d(m, tap->rescale, x, (nn_conv_opts){.out = tap->width, .kernel = 4 >> level});
    else if (level > 2)
        x = nn_conv2d(m, tap->rescale, x, (nn_conv_opts){.out = tap->width, .kernel = 3, .stride = 2, .pad = 1});
    return nn_conv2d(m, cairn_arena_printf(&m.graph->arena, "scratch.layer%d_rn", level + 1), x,
                     (nn_conv_opts){.out = opts->width, .kernel = 3, .pad = 1, .no_bias = true});
}

/* `finer` is NULL for the finest level. */
static nn_tensor *enlarge(nn_scope m, nn_tensor *x, const nn_tensor *finer, const dpt_opts *opts) {
    if (finer && !opts->only_doubles)
        return dpt_enlarge(m, x, opts->width, nn_dim(finer, NN_ROWS), nn_dim(finer, NN_COLUMNS));
    x = dpt_enlarge(m, x, opts->width, 2 * nn_dim(x, NN_ROWS), 2 * nn_dim(x, NN_COLUMNS));
    for (int axis = NN_ROWS; finer && axis <= NN_COLUMNS; axis++)
        x = nn_slice(x, axis, 0, nn_dim(finer, axis));
    return x;
}

nn_tensor *dpt_head(nn_scope m, nn_tensor *const taps[DPT_TAPS], const dpt_opts *opts) {
    nn_tensor *levels[DPT_TAPS], *x = NULL;
    for (int level = 0; level < DPT_TAPS; level++)
        levels[level] = reassemble(m, taps[level], level, opts);
    for (int level = DPT_TAPS - 1; level >= 0; level--) {
        nn_scope fusion = nn_child(m, "scratch.refinenet%d", level + 1);
        nn_tensor *skip = dpt_residual_unit(nn_child(fusion, "resConfUnit1"), levels[level]);
        x = x ? nn_add(x, skip) : levels[level]; /* the coarsest level has that unit, but does not use it */
        x = dpt_residual_unit(nn_child(fusion, "resConfUnit2"), x);
        x = enlarge(fusion, x, level ? levels[level - 1] : NULL, opts);
    }
    return x;
}
