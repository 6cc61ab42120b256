#include "runner/experiment/pretrained.h"

#include "runner/logdir/logdir.h"

static bool advise_source(const cairn_pretrained *part, cairn_error *error) {
    if (part->file && part->source)
        cairn_error_advise(error, "get %s from %s", part->file, part->source);
    cairn_error_advise(error, "then set %s to the file or its folder", part->option);
    return false;
}

static bool refuse_without_file(const cairn_pretrained *part, const char *tried, cairn_error *error) {
    if (tried)
        cairn_refuse(error, "%s is frozen, but %s does not hold all of its weights", part->module, tried);
    else
        cairn_refuse(error, "%s is frozen, but has no weights", part->module);
    advise_source(part, error);
    cairn_error_advise(error, "or set trainer.loadckpt to a file that holds them");
    return false;
}

/* The file may hold more: a classifier, say, or another module. */
static bool check_part(const cairn_weights_file *file, const cairn_weights_report *found, cairn_error *error) {
    if (found->mismatched.count)
        return cairn_refuse(error, "%s", found->mismatched.at[0]);
    if (!found->missing.count)
        return true;
    cairn_refuse(error, "%s does not hold all of %s", file->dict.path, file->part->module);
    cairn_advise_names(error, "not in the file", found->missing);
    return false;
}

/* Tensors that are left over may be those of layers that the options cut off. */
static const char *describe_part(cairn_arena *arena, const cairn_pretrained *part, const char *path,
                                 const cairn_weights_report *found) {
    int spare = 0;
    for (int i = 0; i < found->unexpected.count; i++)
        spare += cairn_key_in_part(part, found->unexpected.at[i]) != NULL;
    return cairn_arena_printf(arena, "loaded %d tensors of %s from %s%s", found->loaded.count, part->module, path,
                              spare ? cairn_arena_printf(arena, ", and left out %d that it lacks", spare) : "");
}

static bool load_part(cairn_arena *arena, const cairn_pretrained *part, cairn_params *params,
                      cairn_weights_report *report, cairn_error *error) {
    const char *path =
        part->file && cairn_is_folder(part->path) ? cairn_logdir_join(arena, part->path, part->file) : part->path;
    cairn_weights_file file = {.params = params, .part = part};
    cairn_weights_report found = {0};
    bool ok = (cairn_is_file(path) || cairn_refuse(error, "there is no file %s", path)) &&
              cairn_state_dict_open(arena, path, &file.dict, error);
    if (ok)
        cairn_weights_match(&file, &found);
    ok = ok && check_part(&file, &found, error) && cairn_weights_load_matches(&file, error);
    cairn_state_dict_close(&file.dict);
    if (!ok) {
        cairn_error_prefix(error, "%s: ", part->option);
        return advise_source(part, error);
    }
    CAIRN_PUSH(arena, &report->pretrained, describe_part(arena, part, path, &found));
    return true;
}

bool cairn_pretrained_load(cairn_arena *arena, const cairn_weights_file *whole, cairn_weights_report *report,
                           cairn_error *error) {
    for (int i = 0; i < whole->params->pretrained.count; i++) {
        const cairn_pretrained *part = whole->params->pretrained.at[i];
        if (!cairn_has_own_file(part) || cairn_weights_hold_all(whole, part))
            continue;
        if (!part->path)
            return refuse_without_file(part, whole->dict.path, error);
        if (!load_part(arena, part, whole->params, report, error))
            return false;
    }
    report->left_random = cairn_weights_left_random(arena, whole);
    return true;
}
