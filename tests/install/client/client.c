/* A program of another project, which links libcairn. */
#include <cairn.h>

#include <stdio.h>

#if defined(CAIRN_HAS_CUDA) || defined(_OPENMP) || defined(_GNU_SOURCE)
#error "Cairn's own flags have reached its user"
#endif

int main(void) {
    cairn_arena arena = {0};
    puts(cairn_arena_printf(&arena, "linked"));
    cairn_arena_free(&arena);
    return 0;
}
