/* Convolution, and the ops that it is made of.
 *
 * A back end keeps weights in a packed layout of its own choice. Packing is an op on the weight alone, so it happens
 * once a step however often a recurrent layer runs; the weight's gradient is likewise summed packed, and unpacked
 * once. Only these kernels ever read a packed tensor.
 *
 * A back end's library has these, of which all but `conv_unpack` give the convolution's dtype:
 *   conv               see below
 *   conv_input_grad    (dy, packed weight), for strides above 1
 *   conv_weight_grad   (x, dy), packed
 *   conv_pack          (float32 weight)
 *   conv_unpack        (packed gradient, in the convolution's dtype or float32) to float32 */
#pragma once

#include "kernels/pointwise.h"

typedef enum { CAIRN_CONV_FORWARD, CAIRN_CONV_INPUT_GRAD, CAIRN_CONV_WEIGHT_GRAD } cairn_conv_pass;

/* The attributes of every op here. */
typedef struct {
    cairn_conv_pass pass;
    int batch, height, width, in, out, kernel, stride, pad; /* height and width are the input's */
    cairn_activation activation;
    int lowered;  /* see below */
    int mirrored; /* in a lowered conv_pack: the weight is [in, out, k, k], with its taps reversed */
    int gelu;     /* in a lowered conv with a plain weight: GELU takes the activation's place */
} cairn_conv;

static inline int cairn_conv_out_size(const cairn_conv *conv, int in_size) {
    return (in_size + 2 * conv->pad - conv->kernel) / conv->stride + 1;
}

/* conv: activation(x * weight + bias + residual). The kernel reads the packed weight; the plain one is there to
 * receive the gradient. Bias and residual may be absent. The bias is float32, and the result may overwrite the
 * residual. */
enum { CAIRN_CONV_X, CAIRN_CONV_WEIGHT, CAIRN_CONV_BIAS, CAIRN_CONV_RESIDUAL, CAIRN_CONV_PACKED };

/* For a special kernel, `conv` and `conv_weight_grad` are lowered. The channels of x may then come in parts. `conv` has
 * no plain weight, and may have a gate: its result is zero where that is not positive. `conv_weight_grad` may add to a
 * sum, which its result may overwrite. */
enum { CAIRN_CONV_DY = 1, CAIRN_CONV_SUM = 2, CAIRN_CONV_PARTS = 3, CAIRN_CONV_GATE = 7 };

/* A weight that does not learn is first offered plain. Then nothing is packed, x is whole, and there may be a gain for
 * each of the weight's output channels. */
enum { CAIRN_CONV_GAIN = CAIRN_CONV_PACKED };

static inline int cairn_conv_part(int part) {
    return part ? CAIRN_CONV_PACKED + part : CAIRN_CONV_X;
}
