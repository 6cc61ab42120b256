/* The CPU's own float32 kernels for the convolutions that they run faster than oneDNN. See kernels/conv.h. Each gathers
 * a block of tiles or pixels at a time into matrices that stay in the caches, and multiplies those. */
#pragma once

#include "core/graph/op.h"

/* 3x3 at stride 1. */
extern const cairn_kernel cairn_winograd_conv, cairn_winograd_weight_grad, cairn_winograd_pack, cairn_winograd_unpack;

/* 1x1 at stride 1, with many channels. */
extern const cairn_kernel cairn_pixels_conv, cairn_pixels_weight_grad, cairn_pixels_pack, cairn_pixels_unpack;

/* The weight's gradient, with a stride or with few input channels. */
extern const cairn_kernel cairn_patches_weight_grad, cairn_patches_unpack;

/* A linear layer whose weight does not learn, read where it lies; and attention's forward pass, without padding. */
extern const cairn_kernel cairn_dense_conv, cairn_panel_attention;
