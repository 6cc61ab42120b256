/* EfficientNet (Tan and Le, 2019), without its classifier. */
#pragma once

#include "models/blocks/layers.h"

/* The ports whose weights are published. They differ in keys, padding, batch norm's constants and first values. */
typedef enum {
    NN_TORCHVISION,          /* features.3.1.block.0.0.weight */
    NN_EFFICIENTNET_PYTORCH, /* _blocks.4._expand_conv.weight */
    NN_MONOCULAR_FUSION,     /* blocks.1.0.expand_conv.weight, in the U-Net of Yao et al. (2025) */
} nn_efficientnet_port;

typedef struct {
    nn_efficientnet_port port;
    int variant;     /* 0 for B0, up to 3 */
    float drop_rate; /* in training, block n of N drops a sample's branch with n / N times this probability */
    int stages;      /* unless 0, it ends after so many, with no head */
    bool frozen_norm;
} nn_efficientnet_opts;

enum { NN_EFFICIENTNET_STAGES = 7 };

/* Numbered as torchvision's `features`: the stem's result, each stage's, and the head's. */
typedef struct {
    nn_tensor *at[NN_EFFICIENTNET_STAGES + 2];
} nn_efficientnet_maps;

nn_efficientnet_maps nn_efficientnet(nn_scope m, nn_tensor *image, nn_efficientnet_opts opts);
