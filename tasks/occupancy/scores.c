#include "tasks/occupancy/parts.h"

#include "kernels/nn.h"

#include <math.h>
#include <sys/param.h>

enum { WHOLE, NEAR, RANGES };

/* Places in the table. A block of scores runs by range, then by level. */
enum { BLOCK = RANGES * CAIRN_VOXEL_LEVELS };
enum { MEAN_IOU, IOUS, CHAMFERS = IOUS + BLOCK, EMPTY = CHAMFERS + BLOCK, SCORES };

#define BY_LEVEL(name, suffix, meaning, higher)                                                                        \
    {name "_0" suffix, meaning ", 3 m voxels", higher}, {name "_1" suffix, meaning ", 1.5 m voxels", higher},          \
        {name "_2" suffix, meaning ", 0.75 m voxels", higher}, {                                                       \
        name "_3" suffix, meaning ", 0.375 m voxels", higher                                                           \
    }

const cairn_score_spec cairn_occupancy_scores[SCORES + 1] = {
    {"iou", "intersection over union, the mean of the four levels", true},
    BY_LEVEL("iou", "", "intersection over union", true),
    BY_LEVEL("iou", "_near", "intersection over union in the near range", true),
    BY_LEVEL("chamfer", "", "Chamfer distance, in square metres", false),
    BY_LEVEL("chamfer", "_near", "Chamfer distance in the near range", false),
    {"empty", "% of the Chamfer distances left out, as just one of the two grids is empty", false},
    {0},
};

typedef struct {
    double sum[SCORES], count[SCORES];
} totals;

typedef struct {
    double share[RANGES];
    totals set;
    uint8_t *grid[2]; /* predicted and true, at the level and range in hand */
    float *distances;
} occupancy_tally;

/* As the loss has it: with no threshold, and with the sums over each sample's voxels. */
nn_ratios cairn_occupancy_record_scores(const nn_named *batch, const nn_named *outputs) {
    nn_tensor *truth = nn_float(nn_find(batch, cairn_voxel_grid_names[CAIRN_FINEST_LEVEL]));
    nn_tensor *predicted = nn_find(outputs, cairn_occupancy_names[CAIRN_FINEST_LEVEL]);
    nn_tensor *both = nn_axis_dot(predicted, truth, NN_BATCH);
    nn_tensor *either =
        nn_sub(nn_add(nn_axis_dot(predicted, NULL, NN_BATCH), nn_axis_dot(truth, NULL, NN_BATCH)), both);
    nn_tensor *ious = nn_divide(nn_scale_shift(both, 1, 1), nn_scale_shift(either, 1, 1));
    return (nn_ratios){1, {{"soft_iou_3", nn_sum(ious), nn_sum(nn_scale_shift(both, 0, 1))}}};
}

cairn_tally *cairn_occupancy_tally_start(cairn_protocol protocol, cairn_arena *arena) {
    int most = cairn_voxel_count(CAIRN_FINEST_LEVEL);
    bool given = protocol.ranges[1] > 0;
    occupancy_tally *tally = CAIRN_NEW(arena, occupancy_tally, 1);
    *tally = (occupancy_tally){
        .share = {[NEAR] = given ? protocol.ranges[0] : 0.5, [WHOLE] = given ? protocol.ranges[1] : 1},
        .grid = {CAIRN_NEW(arena, uint8_t, most), CAIRN_NEW(arena, uint8_t, most)},
        .distances = CAIRN_NEW(arena, float, most)};
    return (cairn_tally *)tally;
}

/* One axis of the squared distance transform, on one line of voxels. */
static void spread_line(float *line, int length, int64_t stride) {
    float nearest[10 << CAIRN_FINEST_LEVEL];
    for (int to = 0; to < length; to++)
        nearest[to] = INFINITY;
    for (int from = 0; from < length; from++)
        for (int to = 0; line[from * stride] < INFINITY && to < length; to++)
            nearest[to] = MIN(nearest[to], line[from * stride] + (float)((to - from) * (to - from)));
    for (int to = 0; to < length; to++)
        line[to * stride] = nearest[to];
}

/* The mean over the voxels of `from` of the squared distance to the nearest of `to`, in square metres. A squared
 * distance is a sum over the axes, so the time does not grow with the product of the two counts. */
static double mean_squared_distance(int level, const uint8_t *from, const uint8_t *to, float *distances) {
    int count = cairn_voxel_count(level);
    for (int i = 0; i < count; i++)
        distances[i] = to[i] ? 0 : INFINITY;
    for (int axis = 2, stride = 1; axis >= 0; stride *= cairn_voxels_along(level, axis--)) {
        int length = cairn_voxels_along(level, axis);
        for (int block = 0; block < count; block += length * stride)
            for (int first = block; first < block + stride; first++)
                spread_line(distances + first, length, stride);
    }
    double sum = 0, points = 0;
    for (int i = 0; i < count; i++) {
        sum += from[i] ? distances[i] : 0;
        points += from[i];
    }
    return sum / points * cairn_voxel_edge(level) * cairn_voxel_edge(level);
}

static void add(totals *into, int score, double value) {
    into->sum[score] += value;
    into->count[score]++;
}

static void score_grid(const occupancy_tally *tally, const cairn_occupancy *scene, int level, int range, totals *own) {
    int depth = cairn_voxels_along(level, 2), kept = (int)(tally->share[range] * depth);
    uint8_t *predicted = tally->grid[0], *truth = tally->grid[1];
    int predictions = 0, truths = 0, both = 0;
    for (int i = 0; i < cairn_voxel_count(level); i++) {
        predictions += predicted[i] = i % depth < kept && scene->predicted[level][i] >= CAIRN_OCCUPIED;
        truths += truth[i] = i % depth < kept && scene->truth[level][i];
        both += predicted[i] & truth[i];
    }
    int place = range * CAIRN_VOXEL_LEVELS + level;
    double iou = (both + 1.0) / (predictions + truths - both + 1);
    add(own, IOUS + place, iou);
    if (range == WHOLE)
        add(own, MEAN_IOU, iou);
    add(own, EMPTY, !predictions != !truths ? 100 : 0);
    if (predictions && truths)
        add(own, CHAMFERS + place,
            mean_squared_distance(level, predicted, truth, tally->distances) +
                mean_squared_distance(level, truth, predicted, tally->distances));
    else if (!predictions && !truths)
        add(own, CHAMFERS + place, 0);
}

static cairn_scores means_of(const totals *all) {
    cairn_scores scores = {0};
    for (int i = 0; i < SCORES; i++)
        if (all->count[i])
            scores.at[scores.count++] =
                (struct cairn_score){cairn_occupancy_scores[i].name, all->sum[i] / all->count[i]};
    return scores;
}

cairn_scores cairn_occupancy_tally_add(cairn_tally *tally, const cairn_fields *sample, const cairn_fields *outputs) {
    occupancy_tally *self = (occupancy_tally *)tally;
    cairn_occupancy scene = cairn_occupancy_view(sample, outputs);
    totals own = {0};
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        for (int range = 0; scene.truth[level] && range < RANGES; range++)
            score_grid(self, &scene, level, range, &own);
    for (int i = 0; i < SCORES; i++) {
        self->set.sum[i] += own.sum[i];
        self->set.count[i] += own.count[i];
    }
    return means_of(&own);
}

cairn_scores cairn_occupancy_tally_scores(const cairn_tally *tally) {
    return means_of(&((const occupancy_tally *)tally)->set);
}
