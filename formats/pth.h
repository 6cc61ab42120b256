/* What torch.save writes: a pickle that describes the tensors, and the storages that they view. Since PyTorch 1.6 these
 * are entries of a zip archive; before, they followed each other in one stream. Read them through state_dict.h. */
#pragma once

#include "formats/pickle.h"
#include "formats/state_dict.h"

enum { CAIRN_PTH_MAX_TENSORS = 100000, CAIRN_PTH_MAX_NAME = 1024 };

/* Fills dict->tensors from dict->stream. */
bool cairn_pth_list(cairn_state_dict *dict, cairn_error *error);

/* Between pth.c, which finds the storages, and pth_tensors.c, which finds the tensors. */

typedef struct {
    const char *key;
    const cairn_number_type *type;
    cairn_storage *place;
} cairn_pth_storage;

typedef struct {
    cairn_state_dict *dict;
    cairn_arena arena; /* of all but the result */
    cairn_pickle pickle;
    CAIRN_LIST(cairn_pth_storage) storages; /* by key, each once */
} cairn_pth;

/* The storage that a pickle's reference stands for, or NULL. */
const cairn_pth_storage *cairn_pth_storage_of(const cairn_pth *file, const cairn_pickle_value *reference);

bool cairn_pth_list_tensors(cairn_pth *file, cairn_error *error);
