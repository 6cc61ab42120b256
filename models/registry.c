#include "models/model.h"

extern const cairn_model cairn_model_cosypose, cairn_model_maskrcnn, cairn_model_neuflow, cairn_model_odtformer,
    cairn_model_raftstereo, cairn_model_superglue;

static const cairn_component *const members[] = {
    &cairn_model_cosypose.component,
    &cairn_model_maskrcnn.component,
    &cairn_model_neuflow.component,
    &cairn_model_odtformer.component,
    &cairn_model_raftstereo.component,
    &cairn_model_superglue.component,
    NULL,
};

cairn_registry cairn_models = {"model", members};
