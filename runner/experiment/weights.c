#include "runner/experiment/weights.h"

#include "runner/config/text.h"
#include "runner/experiment/pretrained.h"
#include "runner/logdir/logdir.h"

#include <string.h>

static bool left_some_out(const cairn_weights_report *report) {
    return report->missing.count || report->unexpected.count || report->mismatched.count;
}

static bool check_match(const char *path, bool strict, const cairn_weights_report *report, cairn_error *error) {
    int loaded = report->loaded.count;
    if (loaded && !(strict && left_some_out(report)))
        return true;
    if (report->mismatched.count)
        cairn_refuse(error, "%s", report->mismatched.at[0]);
    else
        cairn_refuse(error, "%s %s", path,
                     loaded ? "does not have this model's keys" : "has none of this model's keys");
    if (report->mismatched.count > 1)
        cairn_error_advise(error, "shapes differ in %d tensors in all", report->mismatched.count);
    cairn_advise_names(error, "not in the file", report->missing);
    cairn_advise_names(error, "not in the model", report->unexpected);
    cairn_error_advise(error, "select the model options that these weights were trained with");
    if (loaded)
        cairn_error_advise(error, "or set trainer.strict=false to load only the %d tensors that match", loaded);
    if (loaded && report->mismatched.count)
        cairn_error_advise(error, "or, to train them anew, list the modules that differ in trainer.reinit");
    return false;
}

/* A file with none of the model's keys may be that of one module. */
static void advise_own_files(const cairn_params *params, cairn_error *error) {
    for (int i = 0; i < params->pretrained.count; i++)
        cairn_error_advise(error, "if it holds %s alone, give it as %s", params->pretrained.at[i]->module,
                           params->pretrained.at[i]->option);
}

static bool load(cairn_weights_file *file, cairn_weights_rule rule, cairn_weights_report *report, cairn_error *error) {
    file->anew = rule.anew;
    cairn_weights_match(file, report);
    if (check_match(file->dict.path, rule.strict, report, error))
        return cairn_weights_load_matches(file, error) && cairn_pretrained_load(file->dict.arena, file, report, error);
    if (!file->matches.count)
        advise_own_files(file->params, error);
    return false;
}

static bool or_refused(bool ok, cairn_error *error) {
    if (!ok)
        error->status = CAIRN_REFUSED;
    return ok;
}

bool cairn_weights_take(cairn_arena *arena, const cairn_checkpoint *checkpoint, cairn_weights_rule rule,
                        cairn_params *params, cairn_weights_report *report, cairn_error *error) {
    *report = (cairn_weights_report){.caveat = cairn_checkpoint_caveat(arena, checkpoint)};
    if (cairn_hdf5_has(checkpoint->file, "/config"))
        report->config = cairn_hdf5_read_string(checkpoint->file, "/config", arena, &(cairn_error){0});
    cairn_weights_file file = {.params = params};
    bool ok = cairn_state_dict_of_hdf5(arena, checkpoint->path, checkpoint->file, &file.dict, error) &&
              load(&file, rule, report, error);
    cairn_state_dict_close(&file.dict);
    if (!ok && checkpoint->seal == CAIRN_SEAL_BROKEN)
        cairn_error_advise(error, "%s", report->caveat);
    return or_refused(ok, error);
}

bool cairn_weights_load(cairn_arena *arena, const char *path, cairn_weights_rule rule, cairn_params *params,
                        cairn_weights_report *report, cairn_error *error) {
    *report = (cairn_weights_report){0};
    if (!path)
        return or_refused(cairn_pretrained_load(arena, &(cairn_weights_file){.params = params}, report, error), error);
    if (cairn_is_logdir(path))
        return cairn_refuse(error, "%s is a logdir, not a file of weights\n  name %s, or a file in its checkpoints/",
                            path, cairn_logdir_best(arena, path));
    bool ok;
    if (cairn_is_hdf5_name(path)) {
        cairn_checkpoint checkpoint;
        ok = cairn_checkpoint_open_any(&checkpoint, path, error) &&
             cairn_weights_take(arena, &checkpoint, rule, params, report, error);
        cairn_hdf5_close(checkpoint.file);
    } else {
        cairn_weights_file file = {.params = params};
        ok = cairn_state_dict_open(arena, path, &file.dict, error) && load(&file, rule, report, error);
        cairn_state_dict_close(&file.dict);
    }
    return or_refused(ok, error);
}

static void list_names(cairn_arena *arena, cairn_text *text, const char *label, cairn_names names) {
    for (int i = 0; i < names.count; i++)
        cairn_text_add(arena, text, cairn_arena_printf(arena, "\n  %s: %s", label, names.at[i]));
}

static bool same_module(const char *a, const char *b) {
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && !strncmp(a, b, length);
}

/* Hundreds of names would bury the few that were left out, so it counts them by top-level module. */
static void list_modules(cairn_arena *arena, cairn_text *text, cairn_names loaded) {
    cairn_names names = cairn_sorted_set(loaded);
    for (int first = 0, end = 0; first < names.count; first = end) {
        while (end < names.count && same_module(names.at[first], names.at[end]))
            end++;
        cairn_text_add(arena, text,
                       cairn_arena_printf(arena, "\n  loaded: %d of %.*s", end - first,
                                          (int)strcspn(names.at[first], "."), names.at[first]));
    }
}

const char *cairn_weights_describe(cairn_arena *arena, const char *path, const cairn_weights_report *report) {
    cairn_text text = {0};
    cairn_text_add(arena, &text,
                   path ? cairn_arena_printf(arena, "loaded %d tensors from %s", report->loaded.count, path) : "");
    if (left_some_out(report))
        list_modules(arena, &text, report->loaded);
    list_names(arena, &text, "not in the file", report->missing);
    list_names(arena, &text, "not in the model", report->unexpected);
    list_names(arena, &text, "skipped", report->mismatched);
    for (int i = 0; i < report->pretrained.count; i++)
        cairn_text_add(arena, &text,
                       cairn_arena_printf(arena, "%s%s", path || i ? "\n" : "", report->pretrained.at[i]));
    if (report->caveat)
        cairn_text_add(arena, &text, cairn_arena_printf(arena, "\n%s", report->caveat));
    return cairn_text_take(&text);
}
