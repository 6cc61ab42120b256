/* Finds the state dict among a pickle's values. It knows a tensor by the name of the function that would rebuild it. */
#include "formats/pth.h"

#include <string.h>

#define REBUILD "torch._utils._rebuild_"

enum { MAX_WRAPPERS = 4, KEYS_SHOWN = 12 };

/* The arguments of a tensor's call, and the items of a legacy reference to part of a storage. */
enum { STORAGE, OFFSET, SHAPE, STRIDES, REQUIRES_GRAD, HOOKS, FLAGS };
enum { ID_PART = 5 };

typedef cairn_pickle_value value;

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* A Parameter, or a tensor with attributes, is a call around the plain tensor's. */
static value unwrap(value item) {
    for (int i = 0; i < MAX_WRAPPERS && item.kind == CAIRN_PICKLE_CALL; i++) {
        if (starts_with(item.text, REBUILD "parameter") || !strcmp(item.text, "torch.nn.parameter.Parameter"))
            item = *cairn_pickle_item(item.arguments, 0);
        else if (!strcmp(item.text, "torch._tensor._rebuild_from_type_v2"))
            item = (value){.kind = CAIRN_PICKLE_CALL,
                           .text = cairn_pickle_item(item.arguments, 0)->text,
                           .arguments = cairn_pickle_item(item.arguments, 2)};
    }
    return item;
}

static bool is_tensor(const value *item) {
    value plain = unwrap(*item);
    return plain.kind == CAIRN_PICKLE_CALL && starts_with(plain.text, REBUILD);
}

/* An OrderedDict is a call that is then given its items; Python 2 passes them as a list of pairs. */
static cairn_pickle_values keys_and_values(cairn_pth *file, const value *dict) {
    if (dict->kind != CAIRN_PICKLE_DICT && dict->kind != CAIRN_PICKLE_CALL)
        return (cairn_pickle_values){0};
    if (dict->items.count || strcmp(dict->text, "collections.OrderedDict"))
        return dict->items;
    cairn_pickle_values items = {0}, pairs = cairn_pickle_item(dict->arguments, 0)->items;
    for (int i = 0; i < pairs.count; i++)
        for (int k = 0; k < 2 && pairs.at[i]->items.count == 2; k++)
            CAIRN_PUSH(&file->arena, &items, pairs.at[i]->items.at[k]);
    return items;
}

static bool names_a_tensor(cairn_pickle_values items, int key) {
    return items.at[key]->kind == CAIRN_PICKLE_TEXT && is_tensor(items.at[key + 1]);
}

static bool has_tensors(cairn_pickle_values items) {
    for (int i = 0; i + 1 < items.count; i += 2)
        if (names_a_tensor(items, i))
            return true;
    return false;
}

static cairn_pickle_values items_under(cairn_pth *file, cairn_pickle_values items, const char *key) {
    for (int i = 0; i + 1 < items.count; i += 2)
        if (!strcmp(items.at[i]->text, key))
            return keys_and_values(file, items.at[i + 1]);
    return (cairn_pickle_values){0};
}

static bool refuse_without_tensors(cairn_pth *file, cairn_pickle_values items, cairn_error *error) {
    cairn_fail(error, "%s has no state dict, neither at its top nor under model, state_dict or model_state_dict",
               file->dict->path);
    if (file->pickle.root->kind == CAIRN_PICKLE_CALL && !items.count)
        cairn_error_advise(error, "it holds a %s", file->pickle.root->text);
    for (int i = 0; i + 1 < items.count && i < 2 * KEYS_SHOWN; i += 2)
        cairn_error_advise(error, "it has the key %.100s", items.at[i]->text);
    cairn_error_advise(error, "save the weights alone: torch.save(model.state_dict(), FILE)");
    return false;
}

static bool find_state_dict(cairn_pth *file, cairn_pickle_values *found, cairn_error *error) {
    static const char *const keys[] = {"model", "state_dict", "model_state_dict"};
    cairn_pickle_values top = keys_and_values(file, file->pickle.root);
    const char *taken = NULL;
    *found = top;
    for (int i = 0; i < CAIRN_COUNT(keys); i++) {
        cairn_pickle_values items = items_under(file, top, keys[i]);
        if (!has_tensors(items))
            continue;
        if (taken && items.at != found->at)
            return cairn_fail(error, "%s has weights under both %s and %s\n  save the ones that you mean alone",
                              file->dict->path, taken, keys[i]);
        taken = keys[i];
        *found = items;
    }
    return has_tensors(*found) || refuse_without_tensors(file, top, error);
}

static bool read_size(const value *item, int64_t *size) {
    *size = item->integer;
    return item->kind == CAIRN_PICKLE_INTEGER && item->integer >= 0;
}

static bool read_view(const value *arguments, cairn_stored_tensor *tensor) {
    const value *shape = cairn_pickle_item(arguments, SHAPE), *strides = cairn_pickle_item(arguments, STRIDES);
    const value *part = cairn_pickle_item(cairn_pickle_item(arguments, STORAGE)->arguments, ID_PART);
    int64_t start = 0;
    if (shape->kind != CAIRN_PICKLE_SEQUENCE || (part->items.count && !read_size(cairn_pickle_item(part, 1), &start)) ||
        !read_size(cairn_pickle_item(arguments, OFFSET), &tensor->offset) ||
        __builtin_add_overflow(tensor->offset, start, &tensor->offset))
        return false;
    tensor->shape.rank = shape->items.count;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (!read_size(cairn_pickle_item(shape, axis), &tensor->shape.dim[axis]) ||
            !read_size(cairn_pickle_item(strides, axis), &tensor->stride[axis]))
            return false;
    return cairn_stored_tensor_is_inside(tensor);
}

/* Flags would say that the stored values are to be negated. */
static bool is_plain(const value *call, const cairn_pth_storage *storage) {
    return (!strcmp(call->text, REBUILD "tensor") || !strcmp(call->text, REBUILD "tensor_v2")) && storage &&
           storage->type->to_float && !cairn_pickle_item(call->arguments, FLAGS)->items.count;
}

static bool add_tensor(cairn_pth *file, const char *name, value call, cairn_error *error) {
    cairn_state_dict *dict = file->dict;
    if (strnlen(name, CAIRN_PTH_MAX_NAME + 1) > CAIRN_PTH_MAX_NAME || dict->tensors.count == CAIRN_PTH_MAX_TENSORS)
        return cairn_fail(error, "%s passes the limit of %d tensors, with names of %d bytes", dict->path,
                          CAIRN_PTH_MAX_TENSORS, CAIRN_PTH_MAX_NAME);
    const cairn_pth_storage *storage = cairn_pth_storage_of(file, cairn_pickle_item(call.arguments, STORAGE));
    if (!is_plain(&call, storage))
        return cairn_fail(error,
                          "%s: %s is sparse, quantised, complex or of another kind that Cairn does not read\n"
                          "  save it as a dense float32 tensor",
                          dict->path, name);
    if (cairn_pickle_item(call.arguments, SHAPE)->items.count > CAIRN_MAX_RANK)
        return cairn_fail(error, "%s: %s passes the limit of %d axes", dict->path, name, CAIRN_MAX_RANK);
    cairn_stored_tensor tensor = {
        .name = cairn_arena_printf(dict->arena, "%s", name), .type = storage->type, .storage = storage->place};
    if (!read_view(call.arguments, &tensor))
        return cairn_fail(error, "%s is damaged: %s does not lie within its storage", dict->path, name);
    tensor.storage->viewers++;
    CAIRN_PUSH(dict->arena, &dict->tensors, tensor);
    return true;
}

bool cairn_pth_list_tensors(cairn_pth *file, cairn_error *error) {
    cairn_pickle_values items;
    if (!find_state_dict(file, &items, error))
        return false;
    for (int i = 0; i + 1 < items.count; i += 2)
        if (names_a_tensor(items, i) && !add_tensor(file, items.at[i]->text, unwrap(*items.at[i + 1]), error))
            return false;
    return true;
}
