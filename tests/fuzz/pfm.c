/* A libFuzzer target for PFM files. */
#include "tests/fuzz/decoder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return decode_with(cairn_decode_pfm, data, size);
}
