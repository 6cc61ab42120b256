#include "core/graph/region.h"

#include "core/array.h"

#include <sys/param.h>

static bool check_room(cairn_backend *backend, double bytes, cairn_error *error) {
    double left = (double)backend->available(backend);
    return bytes <= left || cairn_fail(error, "this needs %s of memory, but %s has %s to offer",
                                       cairn_bytes_text(bytes).text, backend->hardware, cairn_bytes_text(left).text);
}

bool cairn_region_reserve(cairn_backend *backend, cairn_region *region, size_t bytes, cairn_error *error) {
    if (bytes <= region->bytes)
        return true;
    cairn_region_free(backend, region);
    bool on_device = region->kind == CAIRN_DEVICE_MEMORY;
    if (on_device && !check_room(backend, (double)bytes, error))
        return false;
    region->memory = backend->allocate(backend, region->kind, bytes, error);
    if (!region->memory)
        return false;
    region->bytes = bytes;
    backend->held_bytes += on_device ? bytes : 0;
    backend->peak_bytes = MAX(backend->peak_bytes, backend->held_bytes);
    return true;
}

void cairn_region_free(cairn_backend *backend, cairn_region *region) {
    if (!region->memory)
        return;
    backend->release(backend, region->kind, region->memory, region->bytes);
    backend->held_bytes -= region->kind == CAIRN_DEVICE_MEMORY ? region->bytes : 0;
    *region = (cairn_region){.kind = region->kind};
}
