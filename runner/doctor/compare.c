#include "runner/doctor/compare.h"

double cairn_root_mean_square(cairn_values values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = cairn_get(values, i);
        sum += value * value;
    }
    return sqrt(sum / (double)count);
}

cairn_difference cairn_compare(cairn_values got, cairn_values wanted, int64_t count, double tolerance) {
    double typical = cairn_root_mean_square(wanted, count);
    cairn_difference difference = {0};
    for (int64_t i = 0; i < count; i++) {
        float a = cairn_get(got, i), b = cairn_get(wanted, i);
        bool agree = isfinite(b) && fabsf(a - b) <= tolerance * (fabsf(b) + typical);
        if (!agree && !difference.count++)
            difference = (cairn_difference){1, i, a, b};
    }
    return difference;
}
