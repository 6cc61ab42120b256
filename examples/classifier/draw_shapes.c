/* Draws images to try the classifier on: discs, rings, squares and crosses of any size, place and colour. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { DISC, RING, SQUARE, CROSS, CLASSES, SIDE = 48 };

static const char *const names[CLASSES] = {"disc", "ring", "square", "cross"};

/* Seeded, so that every run draws the same images. */
static double between(double low, double high) {
    static unsigned short state[3] = {1, 2, 3};
    return low + (high - low) * erand48(state);
}

/* A shape reaches from -1 to 1. */
static bool covers(int shape, double x, double y) {
    if (shape == DISC || shape == RING)
        return hypot(x, y) < 1 && (shape == DISC || hypot(x, y) > 0.6);
    return fmax(fabs(x), fabs(y)) < 1 && (shape == SQUARE || fmin(fabs(x), fabs(y)) < 0.3);
}

static bool draw(const char *path, int shape) {
    double radius = between(SIDE / 5.0, SIDE / 3.0), ink[3], paper[3];
    double middle_x = between(radius, SIDE - radius), middle_y = between(radius, SIDE - radius);
    for (int colour = 0; colour < 3; colour++) {
        ink[colour] = between(130, 225);
        paper[colour] = between(0, 80);
    }
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6\n%d %d\n255\n", SIDE, SIDE);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const double *tint = covers(shape, (x - middle_x) / radius, (y - middle_y) / radius) ? ink : paper;
            for (int colour = 0; colour < 3; colour++)
                fputc((int)(tint[colour] + between(0, 30)), file);
        }
    return !fclose(file);
}

static bool draw_split(const char *root, const char *split, int count) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", root, split);
    bool ok = !mkdir(path, 0777);
    for (int shape = 0; ok && shape < CLASSES; shape++) {
        snprintf(path, sizeof path, "%s/%s/%s", root, split, names[shape]);
        ok = !mkdir(path, 0777);
        for (int i = 0; ok && i < count; i++) {
            snprintf(path, sizeof path, "%s/%s/%s/%s_%d.ppm", root, split, names[shape], names[shape], i);
            ok = draw(path, shape);
        }
    }
    return ok;
}

int main(int argc, char *argv[]) {
    if (argc != 2) {
        fputs("usage: draw_shapes NEW_FOLDER\n", stderr);
        return 2;
    }
    if (!mkdir(argv[1], 0777) && draw_split(argv[1], "train", 100) && draw_split(argv[1], "val", 20))
        return 0;
    perror(argv[1]);
    return 1;
}
