/* A libFuzzer target for NPY files. */
#include "tests/fuzz/decoder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return decode_with(cairn_decode_npy, data, size);
}
