#include "models/recording.h"

nn_scope nn_root(const cairn_recording *recording) {
    return recording->root;
}

cairn_mode nn_mode(const cairn_recording *recording) {
    return recording->mode;
}

nn_tensor *nn_input(cairn_recording *recording, const char *name) {
    nn_tensor *field = nn_find(&recording->inputs, name);
    return field ? field
                 : cairn_graph_fail(recording->root.graph, "the model reads the field %s, which the data lacks", name);
}

void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor) {
    nn_name(&recording->outputs, name, tensor->dtype == CAIRN_I32 ? tensor : nn_float(tensor));
}

void nn_loss(cairn_recording *recording, nn_tensor *sum, nn_tensor *terms) {
    recording->loss_sum = sum;
    recording->loss_terms = terms;
}

void nn_score(cairn_recording *recording, const char *name, nn_tensor *values) {
    nn_name(&recording->scores, name, nn_float(values));
}
