#include "models/transfer.h"

#include "core/graph/placement.h"

#include <string.h>
#include <sys/param.h>

cairn_transfer cairn_transfer_start(cairn_backend *backend) {
    cairn_region pinned = {.kind = CAIRN_PINNED_MEMORY};
    return (cairn_transfer){backend, {{.pinned = pinned}, {.pinned = pinned}}, .results = pinned};
}

void cairn_transfer_free(cairn_transfer *transfer) {
    for (int i = 0; i < CAIRN_COUNT(transfer->slots); i++) {
        cairn_region_free(transfer->backend, &transfer->slots[i].pinned);
        cairn_region_free(transfer->backend, &transfer->slots[i].landed);
    }
    cairn_region_free(transfer->backend, &transfer->inputs);
    cairn_region_free(transfer->backend, &transfer->results);
}

/* Where a field starts when all lie in one region. One past the last field, that is the region's size. */
static size_t offset_of(const cairn_fields *fields, int index) {
    size_t offset = 0;
    for (int i = 0; i < index; i++)
        offset += roundup(cairn_array_bytes(&fields->at[i]), CAIRN_BUFFER_ALIGNMENT);
    return offset;
}

static bool upload(cairn_transfer *transfer, const cairn_fields *batch, cairn_error *error) {
    cairn_backend *backend = transfer->backend;
    transfer->slot = !transfer->slot;
    struct cairn_upload_slot *slot = &transfer->slots[transfer->slot];
    size_t bytes = offset_of(batch, batch->count);
    if (!cairn_region_reserve(backend, &slot->pinned, bytes, error) ||
        !cairn_region_reserve(backend, &slot->landed, bytes, error))
        return false;
    for (int i = 0; i < batch->count; i++)
        memcpy(slot->pinned.memory + offset_of(batch, i), batch->at[i].data, cairn_array_bytes(&batch->at[i]));
    backend->copy_ahead(backend, slot->landed.memory, slot->pinned.memory, bytes);
    return true;
}

bool cairn_transfer_ahead(cairn_transfer *transfer, const cairn_fields *batch, cairn_error *error) {
    if (transfer->backend->on_host)
        return true;
    transfer->ahead = upload(transfer, batch, error) ? batch->at[0].data : NULL;
    return transfer->ahead != NULL;
}

bool cairn_transfer_land(cairn_transfer *transfer, cairn_fields *batch, cairn_error *error) {
    if (transfer->backend->on_host)
        return true;
    bool uploaded = transfer->ahead == batch->at[0].data;
    transfer->ahead = NULL;
    if (!uploaded && !upload(transfer, batch, error))
        return false;
    for (int i = 0; i < batch->count; i++)
        batch->at[i].data = transfer->slots[transfer->slot].landed.memory + offset_of(batch, i);
    return true;
}

static bool move_into(cairn_backend *backend, cairn_region *region, cairn_fields *fields, cairn_error *error) {
    if (backend->on_host)
        return true;
    if (!cairn_region_reserve(backend, region, offset_of(fields, fields->count), error))
        return false;
    for (int i = 0; i < fields->count; i++) {
        char *copy = region->memory + offset_of(fields, i);
        backend->copy(backend, copy, fields->at[i].data, cairn_array_bytes(&fields->at[i]));
        fields->at[i].data = copy;
    }
    return true;
}

bool cairn_transfer_fix(cairn_transfer *transfer, cairn_fields *landed, cairn_error *error) {
    return move_into(transfer->backend, &transfer->inputs, landed, error);
}

bool cairn_transfer_out(cairn_transfer *transfer, cairn_fields *results, cairn_error *error) {
    return move_into(transfer->backend, &transfer->results, results, error);
}
