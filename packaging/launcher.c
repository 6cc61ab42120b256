/* The installed `run` and `cairn`. Like ./run in a checkout, it makes the one setting that OpenMP reads before any main
 * starts, and then becomes the program. CAIRN_PROGRAM is that one's path, from the launcher's folder. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char *argv[]) {
    (void)argc;
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "1000", 0);

    char self[PATH_MAX], program[PATH_MAX + sizeof "/" CAIRN_PROGRAM] = "/proc/self/exe";
    if (realpath(program, self)) {
        snprintf(program, sizeof program, "%s/" CAIRN_PROGRAM, dirname(self));
        execv(program, argv);
    }
    fprintf(stderr, "error: cannot start %s: %s\n  install Cairn again\n", program, strerror(errno));
    return 1;
}
