#include "models/recording.h"

#include <assert.h>

nn_tensor *nn_input(cairn_recording *recording, const char *name) {
    cairn_graph *graph = recording->root.graph;
    const cairn_array *field = cairn_fields_find(recording->batch, name);
    if (!field)
        return cairn_graph_fail(graph, "the model reads the field %s, which the data lacks", name);
    return nn_float(cairn_graph_input(graph, (int)(field - recording->batch->at), field->dtype, field->shape));
}

void nn_output(cairn_recording *recording, const char *name, nn_tensor *tensor) {
    assert(recording->output_count < CAIRN_MAX_FIELDS);
    recording->outputs[recording->output_count++] = (struct cairn_output){name, tensor};
}
