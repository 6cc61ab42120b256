/* RAFT's convex upsampling. The attribute is the factor, an int. */
#pragma once

#include "core/graph/op.h"

enum { CAIRN_NEIGHBOURS = 9, CAIRN_MAX_UPSAMPLING = 16 };

extern const cairn_kernel cairn_convex_upsample_cpu;                             /* (x, logits) */
extern const cairn_kernel cairn_convex_x_grad_cpu, cairn_convex_logits_grad_cpu; /* (x, logits, dy) */
