/* A file of weights whose tensors are matched with a model's, by name. */
#pragma once

#include "formats/state_dict.h"
#include "runner/experiment/weights.h"

/* A tensor of the file whose name the model has. */
typedef struct {
    const cairn_stored_tensor *stored;
    const cairn_param *param;
} cairn_weight_match;

typedef struct {
    cairn_state_dict dict;
    cairn_params *params;
    const cairn_pretrained *part; /* NULL unless it is that module's own file */
    cairn_names anew;             /* as in cairn_weights_rule */
    CAIRN_LIST(cairn_weight_match) matches;
} cairn_weights_file;

/* Fills in the matches, and adds every name but those that start anew to one of the report's lists. */
void cairn_weights_match(cairn_weights_file *file, cairn_weights_report *report);

/* Reads the matches whose shapes fit into the model. */
bool cairn_weights_load_matches(cairn_weights_file *file, cairn_error *error);

bool cairn_weights_hold_all(const cairn_weights_file *file, const cairn_pretrained *part);

/* The weights that the model itself freezes, and that neither this file nor one of their own gives values. */
cairn_names cairn_weights_left_random(cairn_arena *arena, const cairn_weights_file *file);

/* False for NULL. */
bool cairn_has_own_file(const cairn_pretrained *part);

/* What follows the module's name in a key of its own file; NULL for another module's key. */
const char *cairn_key_in_part(const cairn_pretrained *part, const char *name);

/* Adds the first few names to the error, each after the label. */
void cairn_advise_names(cairn_error *error, const char *label, cairn_names names);
