#include "models/raftstereo/raftstereo.h"

#include <math.h>

/* The paper averages the volume's columns in pairs. Correlation is linear, so averaging the right view's features gives
 * the same values, and serves both implementations. A level that would be empty is left out, and reads as zeros. */
static nn_tensor *pyramid(nn_tensor *features, int levels) {
    nn_tensor *parts[CAIRN_MAX_INPUTS] = {features};
    for (int level = 1; level < levels && nn_dim(parts[level - 1], NN_COLUMNS) > 1; level++)
        parts[level] = nn_avg_pool(parts[level - 1], (nn_window){1, 1, 0}, (nn_window){2, 2, 0});
    return nn_cat_all(NN_COLUMNS, parts);
}

/* Only the look-up depends on the flow; the graph keeps the rest once for all iterations. It is float32 in every
 * precision. */
nn_tensor *raftstereo_correlate(const raftstereo_config *config, const raftstereo_state *state) {
    nn_lookup_opts window = {config->corr_levels, config->corr_radius};
    nn_tensor *left = state->features.left, *right = state->features.right, *flow = state->flow;
    left = nn_scale(nn_float(left), 1 / sqrtf((float)nn_dim(left, NN_CHANNELS)));
    right = pyramid(nn_float(right), config->corr_levels);
    if (config->corr_implementation == RAFTSTEREO_NO_VOLUME)
        return nn_lookup_products(left, right, flow, window);
    return nn_lookup(nn_matmul(left, right, (nn_matmul_opts){.transpose_b = true}), flow, window);
}
