/* The INPUT arguments of `run predict`: folders of frames, or frames. Each frame is paired with the next. */
#include "tasks/flow/parts.h"

#include "tasks/pairs.h"

#include <string.h>

/* Two formats of one frame would pass for a pair without motion. */
static bool check_distinct(cairn_names frames, cairn_arena *arena, cairn_error *error) {
    for (int i = 1; i < frames.count; i++)
        if (!strcmp(cairn_path_stem(arena, frames.at[i - 1]), cairn_path_stem(arena, frames.at[i])))
            return cairn_refuse(error,
                                "%s and %s take one place in the order of the frames\n"
                                "  remove one of them, or name the frames themselves",
                                frames.at[i - 1], frames.at[i]);
    return true;
}

static bool add_sequence(cairn_pairs *pairs, cairn_names frames, cairn_arena *arena, cairn_error *error) {
    if (frames.count < 2)
        return cairn_refuse(error,
                            "flow needs a frame that follows %s\n"
                            "  give two or more frames in their order, or a folder of them",
                            frames.at[0]);
    for (int i = 1; i < frames.count; i++)
        if (!cairn_pairs_add(pairs, frames.at[i - 1], frames.at[i], arena, error))
            return false;
    return true;
}

static bool add_inputs(cairn_pairs *pairs, cairn_names paths, cairn_arena *arena, cairn_error *error) {
    bool folders = cairn_is_folder(paths.at[0]);
    for (int i = 1; i < paths.count; i++)
        if (cairn_is_folder(paths.at[i]) != folders)
            return cairn_refuse(error, "%s and %s must both be frames or both be folders", paths.at[0], paths.at[i]);
    if (!folders)
        return add_sequence(pairs, paths, arena, error);
    for (int i = 0; i < paths.count; i++) {
        cairn_names frames;
        if (!cairn_list_images(paths.at[i], arena, &frames, error) || !check_distinct(frames, arena, error) ||
            !add_sequence(pairs, frames, arena, error))
            return false;
    }
    return true;
}

cairn_source *cairn_flow_open_inputs(const void *options, cairn_names paths, cairn_arena *arena, cairn_error *error) {
    (void)options;
    cairn_pairs pairs = {0};
    return cairn_check_inputs_exist(paths, error) && add_inputs(&pairs, paths, arena, error)
               ? cairn_pairs_open(pairs, "frame pair", cairn_flow_read_images, arena)
               : NULL;
}
