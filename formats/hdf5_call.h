/* What the three hdf5*.c files share. Each public function is one call: it enters, uses the library, and leaves. */
#pragma once

#include "formats/hdf5.h"

#include <hdf5.h>

struct cairn_hdf5 {
    cairn_arena arena;
    const char *path, *draft; /* no draft when reading */
    hid_t id;
    bool sealed;
};

/* Takes the lock. */
void cairn_hdf5_enter(void);

/* Returns `id`, which the call closes when it leaves. Like the library's own functions, it takes a failed id too, so
 * a chain of calls needs one check at its end. */
hid_t cairn_hdf5_hold(hid_t id);

/* Closes what the call holds and drops the lock. Unless `ok`, and unless the call has set an error of its own, it
 * reports "cannot VERB OBJECT in FILE" with the library's reason. */
bool cairn_hdf5_leave(bool ok, const cairn_hdf5 *file, const char *verb, const char *object, cairn_error *error);

hid_t cairn_hdf5_type(cairn_dtype dtype);
hid_t cairn_hdf5_space(cairn_shape shape);

/* The dataset's space, with `count` indices of its first axis selected. */
hid_t cairn_hdf5_select(hid_t dataset, int64_t first, int64_t count);

/* cairn_hdf5_describe for an open dataset, inside a call. */
bool cairn_hdf5_inspect(const cairn_hdf5 *file, const char *object, hid_t dataset, cairn_hdf5_info *info,
                        cairn_error *error);
