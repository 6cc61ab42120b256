#include "models/blocks/imagenet.h"

#include "models/blocks/maps.h"

enum { COLOURS = 3 };

static const float means[COLOURS] = {0.485F, 0.456F, 0.406F}, deviations[COLOURS] = {0.229F, 0.224F, 0.225F};

nn_tensor *nn_imagenet_mean(cairn_graph *graph) {
    return nn_constants(graph, means, COLOURS);
}

nn_tensor *nn_imagenet_deviation(cairn_graph *graph) {
    return nn_constants(graph, deviations, COLOURS);
}

nn_tensor *nn_imagenet_units(nn_tensor *image) {
    float gains[COLOURS];
    for (int i = 0; i < COLOURS; i++)
        gains[i] = 0.5F / deviations[i];
    nn_tensor *gain = nn_constants(image->graph, gains, COLOURS);
    nn_tensor *shift = nn_mul(gain, nn_scale_shift(nn_imagenet_mean(image->graph), -2, 1));
    return nn_axis_affine(image, NN_CHANNELS, gain, shift);
}

nn_tensor *nn_imagenet_units_of_bytes(nn_tensor *image) {
    float gains[COLOURS], shifts[COLOURS];
    for (int i = 0; i < COLOURS; i++) {
        gains[i] = 1 / (255 * deviations[i]);
        shifts[i] = -means[i] / deviations[i];
    }
    return nn_axis_affine(image, NN_CHANNELS, nn_constants(image->graph, gains, COLOURS),
                          nn_constants(image->graph, shifts, COLOURS));
}
