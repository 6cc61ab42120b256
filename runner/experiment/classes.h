/* How the classes of a checkpoint or of the data reach a model and its results. */
#pragma once

#include "runner/experiment/experiment.h"

/* The model's options, with its number of classes settled. It opens the training set if nothing else tells it. */
const void *cairn_model_config_with_classes(const cairn_experiment *experiment, cairn_error *error);

/* For evaluation and prediction: weights that bring no classes get the data's, and sets that have none the weights'. */
bool cairn_share_classes(cairn_experiment *experiment, cairn_source_list sets, cairn_error *error);

/* Refuses to go on from a checkpoint whose labels stand for other classes than the training set's now do. */
bool cairn_check_same_classes(const cairn_experiment *experiment, cairn_classes saved, const char *checkpoint,
                              cairn_error *error);
