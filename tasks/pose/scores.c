#include "tasks/pose/parts.h"

#include "kernels/nn.h"

#include <math.h>
#include <string.h>

enum { ADD, ADD_INPUT, TRANSLATION, ADD_RECALL, ADD_AUC, AR_MSSD, AR_MSPD, AR_VSD, AR, SCORES, MEANS = ADD_RECALL };

const cairn_score_spec cairn_pose_scores[] = {
    [ADD] = {"add", "mean distance in mm between a point as estimated and as it lies; ADD-S if symmetric", false},
    [ADD_INPUT] = {"add_input", "the same for the guesses that the model was given", false},
    [TRANSLATION] = {"translation", "mean distance in mm between the estimated and the true origin", false},
    [ADD_RECALL] = {"add_recall", "% of instances whose ADD(-S) is below a tenth of their diameter", true},
    [ADD_AUC] = {"add_auc", "% area under the curve of ADD(-S) up to 10 cm, averaged over objects", true},
    [AR_MSSD] = {"ar_mssd", "% average recall by BOP's largest distance in space", true},
    [AR_MSPD] = {"ar_mspd", "% average recall by BOP's largest distance in the image", true},
    [AR_VSD] = {"ar_vsd", "% average recall by BOP's visible surface discrepancy", true},
    [AR] = {"ar", "% BOP's average recall: the mean of those three", true},
    [SCORES] = {0},
};

static const double auc_limit = 0.1;

typedef struct {
    float score;
    const cairn_pose_errors *against; /* each instance of its target */
} estimate;

typedef struct {
    int object, instances;
    double diameter;
    CAIRN_LIST(estimate) estimates; /* the best scored first */
} target;

typedef struct {
    cairn_arena *arena;
    const cairn_pose_benchmark *benchmark;
    CAIRN_LIST(target) targets;
    double sums[MEANS], counts[MEANS];
    bool has_depth;
} pose_tally;

static void open_target(pose_tally *totals, const cairn_pose_target *wanted) {
    CAIRN_PUSH(totals->arena, &totals->targets,
               (target){wanted->object->id, wanted->instances.count, wanted->object->diameter, {0}});
}

cairn_tally *cairn_pose_tally_start(cairn_protocol protocol, cairn_arena *arena) {
    pose_tally *totals = CAIRN_NEW(arena, pose_tally, 1);
    *totals = (pose_tally){.arena = arena, .benchmark = protocol.benchmark};
    for (int i = 0; totals->benchmark && i < totals->benchmark->targets.count; i++)
        open_target(totals, &totals->benchmark->targets.at[i]);
    return (cairn_tally *)totals;
}

static double distance(cairn_vec3 a, cairn_vec3 b) {
    cairn_vec3 between = {a.x - b.x, a.y - b.y, a.z - b.z};
    return sqrt(cairn_vec3_dot(between, between));
}

/* Of at most about 2,000 of the points, evenly spaced in their order. */
static double diameter_of(const cairn_mesh *mesh) {
    int step = 1 + mesh->vertex_count / 2048;
    double longest = 0;
    for (int i = 0; i < mesh->vertex_count; i += step)
        for (int j = 0; j < i; j += step)
            longest = fmax(longest, distance(cairn_vec3_load(mesh->vertices[i].position),
                                             cairn_vec3_load(mesh->vertices[j].position)));
    return longest;
}

static bool is_identity(const float *matrix) {
    bool same = true;
    for (int i = 0; i < 12; i++)
        same = same && matrix[i] == (float)(i % 5 == 0);
    return same;
}

/* For a set without a benchmark: the sample's points at its own true pose. */
static cairn_pose_target own_target(const cairn_pose_sample *sample, cairn_arena *arena) {
    cairn_known_object *object = CAIRN_NEW(arena, cairn_known_object, 1);
    object->id = sample->ids ? sample->ids[CAIRN_OBJECT_ID] : 0;
    object->mesh = (cairn_mesh){sample->point_count, .vertices = CAIRN_NEW(arena, cairn_vertex, sample->point_count)};
    for (int64_t i = 0; i < sample->point_count; i++)
        memcpy(object->mesh.vertices[i].position, sample->points + 3 * i, sizeof(float[3]));
    object->diameter = diameter_of(&object->mesh);
    for (int64_t i = 0; i < sample->symmetry_count; i++)
        if (!i || !is_identity(sample->symmetries + 16 * i))
            CAIRN_PUSH(arena, &object->symmetries, cairn_pose_load(sample->symmetries + 16 * i));
    cairn_pose_target own = {.object = object};
    CAIRN_PUSH(arena, &own.instances, cairn_pose_load(sample->truth));
    return own;
}

/* Of equal scores, the earlier stays ahead. */
static void rank(target *open, estimate fresh, cairn_arena *arena) {
    CAIRN_PUSH(arena, &open->estimates, fresh);
    for (estimate *e = &open->estimates.at[open->estimates.count - 1];
         e > open->estimates.at && e[-1].score < fresh.score; e--) {
        e[0] = e[-1];
        e[-1] = fresh;
    }
}

static void note(cairn_scores *scores, int score, double value) {
    scores->at[scores->count++] = (struct cairn_score){cairn_pose_scores[score].name, value};
}

static void add_length(pose_tally *totals, int score, double metres, cairn_scores *own) {
    totals->sums[score] += 1000 * metres;
    totals->counts[score]++;
    note(own, score, 1000 * metres);
}

/* The means are taken against the instance that the estimate is nearest to. */
static cairn_scores add_estimate(pose_tally *totals, const cairn_pose_sample *sample, cairn_pose pose,
                                 const cairn_pose_target *wanted, target *open) {
    cairn_pose_errors *errors = CAIRN_NEW(totals->arena, cairn_pose_errors, open->instances);
    int nearest = 0;
    for (int i = 0; i < open->instances; i++) {
        errors[i] = cairn_pose_errors_of(sample, wanted->object, pose, wanted->instances.at[i],
                                         totals->benchmark ? totals->benchmark->vsd_delta : 0);
        nearest = errors[i].add < errors[nearest].add ? i : nearest;
    }
    rank(open, (estimate){sample->score ? *sample->score : 1, errors}, totals->arena);

    cairn_scores own = {0};
    cairn_pose truth = wanted->instances.at[nearest];
    add_length(totals, ADD, errors[nearest].add, &own);
    if (sample->guess)
        add_length(totals, ADD_INPUT, cairn_add_error(wanted->object, cairn_pose_load(sample->guess), truth), &own);
    add_length(totals, TRANSLATION, distance(pose.translation, truth.translation), &own);
    return own;
}

cairn_scores cairn_pose_tally_add(cairn_tally *tally, const cairn_fields *fields, const cairn_fields *outputs) {
    pose_tally *totals = (pose_tally *)tally;
    cairn_pose_sample sample = cairn_pose_view(fields, outputs);
    if (!sample.truth)
        return (cairn_scores){0};
    cairn_pose pose = cairn_pose_load(sample.estimate);
    if (totals->benchmark) {
        int index = sample.ids[CAIRN_TARGET_INDEX];
        totals->has_depth = sample.depth != NULL;
        return add_estimate(totals, &sample, pose, &totals->benchmark->targets.at[index], &totals->targets.at[index]);
    }
    cairn_arena scratch = {0};
    cairn_pose_target own = own_target(&sample, &scratch);
    open_target(totals, &own);
    cairn_scores scores = add_estimate(totals, &sample, pose, &own, &totals->targets.at[totals->targets.count - 1]);
    cairn_arena_free(&scratch);
    return scores;
}

/* One of an estimate's errors, and what it must stay below. */
typedef struct {
    int score, tolerance; /* the second is VSD's */
    double threshold;
} criterion;

static double error_by(criterion rule, const cairn_pose_errors *errors, double diameter) {
    switch (rule.score) {
    case ADD_AUC:
        return errors->add;
    case ADD_RECALL:
        return errors->add / diameter;
    case AR_MSSD:
        return errors->mssd / diameter;
    case AR_MSPD:
        return errors->mspd;
    default:
        return errors->vsd[rule.tolerance];
    }
}

typedef CAIRN_LIST(double) error_list;

/* As many estimates as there are instances each take the nearest free one. Adds the errors of those that find one. */
static void match(const target *open, criterion rule, error_list *found, cairn_arena *arena) {
    bool *taken = CAIRN_NEW(arena, bool, open->instances);
    for (int e = 0; e < open->estimates.count && e < open->instances; e++) {
        int best = -1;
        double least = rule.threshold;
        for (int i = 0; i < open->instances; i++) {
            double error = error_by(rule, &open->estimates.at[e].against[i], open->diameter);
            if (!taken[i] && error < least) {
                best = i;
                least = error;
            }
        }
        if (best >= 0) {
            taken[best] = true;
            CAIRN_PUSH(arena, found, least);
        }
    }
}

enum { ANY_OBJECT = -1 };

/* Gives the number of instances. */
static double match_all(const pose_tally *totals, int object, criterion rule, error_list *found, cairn_arena *arena) {
    double instances = 0;
    for (const target *open = totals->targets.at; open < totals->targets.at + totals->targets.count; open++)
        if (object == ANY_OBJECT || object == open->object) {
            match(open, rule, found, arena);
            instances += open->instances;
        }
    return instances;
}

static double recall(const pose_tally *totals, criterion rule) {
    cairn_arena scratch = {0};
    error_list found = {0};
    double instances = match_all(totals, ANY_OBJECT, rule, &found, &scratch);
    cairn_arena_free(&scratch);
    return 100.0 * found.count / instances;
}

static double average_recall(const pose_tally *totals, int score, double first_threshold) {
    int tolerances = score == AR_VSD ? CAIRN_BOP_STEPS : 1;
    double sum = 0;
    for (int tolerance = 0; tolerance < tolerances; tolerance++)
        for (int step = 1; step <= CAIRN_BOP_STEPS; step++)
            sum += recall(totals, (criterion){score, tolerance, first_threshold * step});
    return sum / (tolerances * CAIRN_BOP_STEPS);
}

/* PoseCNN's area, in which each step of the curve rises at the error before its own. So the steps' lengths add up to
 * those of the exact curve, plus the largest error. */
static double object_auc(const pose_tally *totals, int object, cairn_arena *arena) {
    error_list found = {0};
    double instances = match_all(totals, object, (criterion){ADD_AUC, .threshold = auc_limit}, &found, arena);
    double area = 0, largest = 0;
    for (int i = 0; i < found.count; i++) {
        area += auc_limit - found.at[i];
        largest = fmax(largest, found.at[i]);
    }
    return 100 * (area + largest) / auc_limit / instances;
}

static double mean_auc(const pose_tally *totals) {
    cairn_arena scratch = {0};
    CAIRN_LIST(int) seen = {0};
    double sum = 0;
    for (int t = 0; t < totals->targets.count; t++) {
        int object = totals->targets.at[t].object, place = 0;
        while (place < seen.count && seen.at[place] != object)
            place++;
        if (place == seen.count) {
            CAIRN_PUSH(&scratch, &seen, object);
            sum += object_auc(totals, object, &scratch);
        }
    }
    cairn_arena_free(&scratch);
    return sum / seen.count;
}

cairn_scores cairn_pose_tally_scores(const cairn_tally *tally) {
    const pose_tally *totals = (const pose_tally *)tally;
    cairn_scores scores = {0};
    if (!totals->counts[ADD])
        return scores;
    for (int score = 0; score < MEANS; score++)
        if (totals->counts[score])
            note(&scores, score, totals->sums[score] / totals->counts[score]);
    note(&scores, ADD_RECALL, recall(totals, (criterion){ADD_RECALL, .threshold = 0.1}));
    note(&scores, ADD_AUC, mean_auc(totals));
    double mssd = average_recall(totals, AR_MSSD, 0.05), mspd = average_recall(totals, AR_MSPD, 5);
    note(&scores, AR_MSSD, mssd);
    note(&scores, AR_MSPD, mspd);
    if (totals->has_depth) {
        double vsd = average_recall(totals, AR_VSD, 0.05);
        note(&scores, AR_VSD, vsd);
        note(&scores, AR, (mssd + mspd + vsd) / 3);
    }
    return scores;
}

nn_ratios cairn_pose_record_scores(const nn_named *batch, const nn_named *outputs) {
    nn_tensor *offsets = nn_slice(nn_sub(nn_find(outputs, "TCO_output"), nn_find(batch, "TCO")), -1, 3, 1);
    nn_tensor *squares = nn_axis_dot(offsets, offsets, NN_BATCH);
    nn_tensor *lengths = nn_dot(squares, nn_rsqrt(nn_clamp(squares, 1e-20F, INFINITY)));
    nn_tensor *count = nn_sum(nn_fill(squares->graph, squares->shape, 1));
    return (nn_ratios){1, {{cairn_pose_scores[TRANSLATION].name, nn_scale(lengths, 1000), count}}};
}
