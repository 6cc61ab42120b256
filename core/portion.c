#include "core/portion.h"

#include <sys/param.h>

/* The lower ranks get what is left over. */
static int first_of(int units, int rank, int ranks) {
    return rank * (units / ranks) + MIN(rank, units % ranks);
}

cairn_portion cairn_portion_of(int global, int micro, bool invariant, int rank, int ranks) {
    int unit = invariant && micro ? MIN(micro, global) : 1, units = howmany(global, unit); /* that ranks never share */
    int first = MIN(first_of(units, rank, ranks) * unit, global),
        end = MIN(first_of(units, rank + 1, ranks) * unit, global);
    int most = MIN(howmany(units, ranks) * unit, global);
    micro = invariant ? unit : MIN(micro ? micro : most, most);
    return (cairn_portion){global, end > first ? first : 0, end - first, micro, howmany(most, micro), ranks, invariant};
}

cairn_micro_batch cairn_micro_batch_of(const cairn_portion *portion, int round) {
    int first = round * portion->micro;
    if (first >= portion->count)
        return (cairn_micro_batch){.count = 1, .stand_in = true};
    return (cairn_micro_batch){first, MIN(portion->micro, portion->count - first), false};
}
