#include "models/raftstereo/ordering.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_OFFSETS = 64, MAX_REACH = 15 };

typedef struct {
    int count, reach;
    struct {
        int dy, dx;
    } at[MAX_OFFSETS];
} offsets;

static bool take_sign(const char **text, char sign) {
    *text += strspn(*text, " \t\r\n");
    if (**text != sign)
        return false;
    *text += sign != '\0';
    return true;
}

static bool take_offset(const char **text, int *offset) {
    char *end;
    long value = strtol(*text, &end, 10);
    bool ok = end != *text && value >= -MAX_REACH && value <= MAX_REACH;
    *offset = (int)value;
    *text = end;
    return ok;
}

/* "(dy,dx), (dy,dx)". There are none if any of it is wrong. */
static offsets parse(const char *text) {
    offsets found = {0};
    do {
        int dy, dx;
        if (found.count == MAX_OFFSETS || !take_sign(&text, '(') || !take_offset(&text, &dy) ||
            !take_sign(&text, ',') || !take_offset(&text, &dx) || !take_sign(&text, ')') || (!dy && !dx))
            return (offsets){0};
        found.at[found.count].dy = dy;
        found.at[found.count++].dx = dx;
        found.reach = MAX(found.reach, MAX(abs(dy), abs(dx)));
    } while (take_sign(&text, ',') && !take_sign(&text, '\0'));
    return take_sign(&text, '\0') ? found : (offsets){0};
}

bool raftstereo_check_offsets(const void *options, cairn_error *error) {
    const char *text = ((const raftstereo_config *)options)->lbp_neighbor_offsets;
    return parse(text).count ||
           cairn_refuse(error,
                        "model.lbp_neighbor_offsets cannot be \"%.200s\"\n"
                        "  expected 1 to %d pairs (dy,dx) of integers from -%d to %d, other than (0,0)\n"
                        "  on a command line: \"model.lbp_neighbor_offsets='(-3,0), (3,0)'\"",
                        text, MAX_OFFSETS, MAX_REACH, MAX_REACH);
}

/* It is stored with the weights, and a loaded one replaces it. */
static nn_tensor *comparing_kernel(nn_scope m, const offsets *o) {
    int side = 2 * o->reach + 1, taps = side * side;
    float *values = CAIRN_NEW(&m.graph->arena, float, (size_t)o->count *(size_t)taps);
    for (int k = 0; k < o->count; k++) {
        int centre = k * taps + taps / 2;
        values[centre] = -1;
        values[centre + o->at[k].dy * side + o->at[k].dx] = 1;
    }
    return cairn_graph_param(m.graph, (cairn_param){.name = nn_child(m, "lbp_encoder.lbp_conv.weight").path,
                                                    .shape = CAIRN_SHAPE(o->count, 1, side, side),
                                                    .frozen = true,
                                                    .first_values = values});
}

/* In float32 at every precision, since 16 bits would round small differences of large values away. */
nn_tensor *raftstereo_ordering(nn_scope m, const raftstereo_config *config, nn_tensor *map) {
    offsets o = parse(config->lbp_neighbor_offsets);
    nn_tensor *padded = nn_pad_edge(nn_detach(map), (nn_margins){o.reach, o.reach, o.reach, o.reach});
    cairn_dtype precision = m.graph->precision;
    m.graph->precision = CAIRN_F32;
    nn_tensor *differences = nn_convolve(padded, comparing_kernel(m, &o), NULL, 1, 0);
    m.graph->precision = precision;
    return nn_sigmoid(differences);
}
