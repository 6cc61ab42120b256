/* A libFuzzer target for PyTorch's files, zipped or not, and the pickles in them. The zipped seed has no checksums, so
 * that changes to its pickle reach the reader. */
#include "tests/fuzz/state_dict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return read_as("input.pth", data, size);
}
