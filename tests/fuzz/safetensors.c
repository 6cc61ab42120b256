/* A libFuzzer target for .safetensors files. */
#include "tests/fuzz/state_dict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return read_as("input.safetensors", data, size);
}
