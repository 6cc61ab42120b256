/* The CPU's sums over ranks. A thread of their own takes them in order while the caller computes on. */
#pragma once

#include "core/graph/backend.h"

/* As in cairn_backend. */
bool cairn_cpu_join(cairn_backend *backend, cairn_group *group, cairn_error *error);
void cairn_cpu_start_sum(cairn_backend *backend, void *data, int64_t count, cairn_sum_type type);
void cairn_cpu_await_sums(cairn_backend *backend);
bool cairn_cpu_wait(cairn_backend *backend, cairn_error *error);
