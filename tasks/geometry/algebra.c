#include "tasks/geometry/algebra.h"

#include <math.h>

void cairn_equations_add(cairn_equations *equations, cairn_vec3 left, cairn_vec3 right) {
    const double l[] = {left.x, left.y, left.z}, r[] = {right.x, right.y, right.z};
    for (int i = 0; i < 9; i++)
        for (int j = 0; j < 9; j++)
            equations->at[i][j] += (l[i / 3] * r[i % 3]) * (l[j / 3] * r[j % 3]);
}

static void turn(double *a, double *b, double cosine, double sine) {
    double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

/* A step of Jacobi's method: the rotation that clears entry (p, q), unless that is negligible. */
static bool clear_entry(double m[9][9], double vectors[9][9], int p, int q) {
    if (!(fabs(m[p][q]) > 1e-16 * (fabs(m[p][p]) + fabs(m[q][q])) + 1e-30))
        return false;
    double ratio = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
    for (int k = 0; k < 9; k++)
        turn(&m[k][p], &m[k][q], cosine, sine);
    for (int k = 0; k < 9; k++) {
        turn(&m[p][k], &m[q][k], cosine, sine);
        turn(&vectors[p][k], &vectors[q][k], cosine, sine);
    }
    m[p][q] = m[q][p] = 0;
    return true;
}

static void diagonalise(double m[9][9], double vectors[9][9]) {
    enum { MAX_SWEEPS = 30 };
    bool changed = true;
    for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        for (int p = 0; p < 9; p++)
            for (int q = p + 1; q < 9; q++)
                changed |= clear_entry(m, vectors, p, q);
    }
}

void cairn_equations_solve(cairn_equations equations, int count, cairn_mat3 *solutions) {
    double vectors[9][9] = {0};
    for (int i = 0; i < 9; i++)
        vectors[i][i] = 1;
    diagonalise(equations.at, vectors);
    for (int k = 0; k < count; k++) {
        int least = 0;
        for (int i = 1; i < 9; i++)
            if (equations.at[i][i] < equations.at[least][least])
                least = i;
        equations.at[least][least] = INFINITY;
        for (int i = 0; i < 9; i++)
            solutions[k].at[i / 3][i % 3] = vectors[least][i];
    }
}

bool cairn_eliminate(double rows[10][20]) {
    for (int column = 0; column < 10; column++) {
        int best = column;
        for (int i = column + 1; i < 10; i++)
            if (fabs(rows[i][column]) > fabs(rows[best][column]))
                best = i;
        double pivot = rows[best][column];
        if (!isnormal(pivot))
            return false;
        for (int j = 0; j < 20; j++) {
            double scaled = rows[best][j] / pivot;
            rows[best][j] = rows[column][j];
            rows[column][j] = scaled;
        }
        for (int i = 0; i < 10; i++) {
            double factor = i == column ? 0 : rows[i][column];
            for (int j = 0; j < 20; j++)
                rows[i][j] -= factor * rows[column][j];
        }
    }
    return true;
}

double cairn_polynomial_at(const cairn_polynomial *p, double x) {
    double value = 0;
    for (int i = CAIRN_MAX_DEGREE; i >= 0; i--)
        value = value * x + p->at[i];
    return value;
}

void cairn_polynomial_add_product(cairn_polynomial *sum, double factor, const cairn_polynomial *a,
                                  const cairn_polynomial *b) {
    for (int i = 0; i <= CAIRN_MAX_DEGREE; i++)
        for (int j = 0; i + j <= CAIRN_MAX_DEGREE; j++)
            sum->at[i + j] += factor * a->at[i] * b->at[j];
}

static double bisect(const cairn_polynomial *p, double low, double high) {
    bool rises = cairn_polynomial_at(p, low) < 0;
    while (high - low > 1e-14 * (1 + fabs(low))) {
        double middle = (low + high) / 2;
        *((cairn_polynomial_at(p, middle) < 0) == rises ? &low : &high) = middle;
    }
    return low;
}

/* There is at most one root between two neighbouring roots of the derivative. */
int cairn_polynomial_roots(const cairn_polynomial *p, double roots[CAIRN_MAX_DEGREE]) {
    int degree = CAIRN_MAX_DEGREE, count = 0;
    while (degree && p->at[degree] == 0)
        degree--;
    double bound = 1; /* no root is larger */
    cairn_polynomial slope = {0};
    for (int i = 0; i < degree; i++) {
        bound += fabs(p->at[i] / p->at[degree]);
        slope.at[i] = (i + 1) * p->at[i + 1];
    }
    if (!degree || !(bound < 1e100))
        return 0;
    double ends[CAIRN_MAX_DEGREE + 2] = {-bound};
    int turns = cairn_polynomial_roots(&slope, ends + 1);
    ends[turns + 1] = bound;
    for (int i = 0; i <= turns; i++)
        if ((cairn_polynomial_at(p, ends[i]) < 0) != (cairn_polynomial_at(p, ends[i + 1]) < 0))
            roots[count++] = bisect(p, ends[i], ends[i + 1]);
    return count;
}
