#include "tests/support/safetensors.h"

const char *test_write_safetensors(cairn_test *test, const char *name, const char *header, const void *data,
                                   size_t size) {
    uint64_t length = strlen(header);
    char *bytes = cairn_arena_alloc(&test->arena, sizeof length + length + size);
    memcpy(bytes, &length, sizeof length);
    for (size_t i = 0; i < length; i++)
        bytes[sizeof length + i] = (char)(header[i] == '\'' ? '"' : header[i]);
    memcpy(bytes + sizeof length + length, data, size);
    return test_write_bytes(test, name, bytes, sizeof length + length + size);
}
