#pragma once

/* Marks a function whose loops gain from AVX2, where the processor has it. The results are the same. */
#ifdef __x86_64__
#define CAIRN_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define CAIRN_VECTORISED
#endif
