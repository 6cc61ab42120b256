#include "kernels/launch.h"

#include <sys/param.h>

void cairn_convert(cairn_backend *backend, cairn_values to, cairn_values from, int64_t count) {
    CAIRN_LAUNCH(backend, cast, 1, count, {.out = to, .in = {from}});
}

void cairn_fill(cairn_backend *backend, cairn_values values, int64_t count, float value) {
    CAIRN_LAUNCH(backend, fill, 1, count, {.out = values, .attrs.shift = value});
}

void cairn_fold(cairn_backend *backend, cairn_partial_sums sums, float *out, const float *addend) {
    int64_t parts = sums.parts;
    do {
        int64_t fewer = howmany(parts, CAIRN_FOLD_TERMS);
        CAIRN_LAUNCH(
            backend, fold, sums.groups, fewer * sums.width,
            {sums.at, sums.parts * sums.width, parts * sums.width, fewer * sums.width, fewer > 1 ? NULL : out, addend});
        parts = fewer;
    } while (parts > 1);
}
