#pragma once

#include "tests/support/test.h"

/* Writes a safetensors file in the test's folder and returns its path. In `header`, ' stands for ". */
const char *test_write_safetensors(cairn_test *test, const char *name, const char *header, const void *data,
                                   size_t size);
