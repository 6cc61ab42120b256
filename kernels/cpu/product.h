#pragma once

#include "core/graph/backend.h"

void cairn_cpu_multiply(cairn_backend *backend, const cairn_product *product, cairn_error *error);
