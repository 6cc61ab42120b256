/* Whether two tensors agree. */
#pragma once

#include "kernels/math/pack.h"

typedef struct {
    int64_t count; /* of the values that differ */
    int64_t first;
    float got, wanted; /* at `first` */
} cairn_difference;

/* Two values agree within `tolerance` times the sum of the wanted one's size and the whole tensor's root mean square.
 * The latter allows for cancellation. A value that is not finite agrees with nothing. */
cairn_difference cairn_compare(cairn_values got, cairn_values wanted, int64_t count, double tolerance);

double cairn_root_mean_square(cairn_values values, int64_t count);
