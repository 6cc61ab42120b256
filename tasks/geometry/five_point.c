/* Nister's method. The matches leave E = x B0 + y B1 + z B2 + B3. That E is essential gives ten cubic equations in x, y
 * and z, from which elimination leaves one of degree ten in z. */
#include "tasks/geometry/five_point.h"

#include "tasks/geometry/algebra.h"

/* A column for each monomial, as the digits of its powers of x, y and z. The first ten are eliminated. Columns 4, 6 and
 * 8 are z times the next one, and the last ten are x, y and 1 times the powers of z. */
static const int monomials[20] = {300, 30, 210, 120, 201, 200, 21, 20, 111, 110, 100, 101, 102, 10, 11, 12, 0, 1, 2, 3};

static int column_of(int a, int b, int c) {
    static const int digit[] = {100, 10, 1, 0};
    int column = 0;
    while (monomials[column] != digit[a] + digit[b] + digit[c])
        column++;
    return column;
}

/* The terms of det E = 0 and of 2 E E^T E - trace(E E^T) E = 0 that come from one choice of the three factors. */
static void add_terms(double rows[10][20], int column, cairn_mat3 a, cairn_mat3 b, cairn_mat3 c) {
    cairn_mat3 cubed = cairn_mat3_product(cairn_mat3_product(a, cairn_mat3_transpose(b)), c);
    cairn_mat3 term = cairn_mat3_mix(2, cubed, -cairn_mat3_dot(a, b), c);
    for (int i = 0; i < 9; i++)
        rows[i][column] += term.at[i / 3][i % 3];
    rows[9][column] +=
        cairn_vec3_dot(cairn_mat3_row(a, 0), cairn_vec3_cross(cairn_mat3_row(b, 1), cairn_mat3_row(c, 2)));
}

/* A row less z times the next has no eliminated monomial. This gives its factors of x, y and 1, as polynomials in z. */
static void cancel_leading(const double *row, const double *next, cairn_polynomial factors[3]) {
    for (int column = 10; column < 20; column++) {
        int monomial = monomials[column], power = monomial % 10;
        cairn_polynomial *factor = &factors[monomial >= 100 ? 0 : (monomial >= 10 ? 1 : 2)];
        factor->at[power] += row[column];
        factor->at[power + 1] -= next[column];
    }
}

int cairn_five_point(const cairn_point_pair *matches, cairn_mat3 solutions[CAIRN_MAX_SOLUTIONS]) {
    cairn_equations equations = {0};
    for (const cairn_point_pair *m = matches; m < matches + 5; m++)
        cairn_equations_add(&equations, (cairn_vec3){m->to.x, m->to.y, 1}, (cairn_vec3){m->from.x, m->from.y, 1});
    cairn_mat3 basis[4];
    cairn_equations_solve(equations, 4, basis);

    double rows[10][20] = {0};
    for (int i = 0; i < 64; i++)
        add_terms(rows, column_of(i / 16, i / 4 % 4, i % 4), basis[i / 16], basis[i / 4 % 4], basis[i % 4]);
    if (!cairn_eliminate(rows))
        return 0;

    /* system(z) (x, y, 1) = 0. So its determinant vanishes, and (x, y, 1) lies along its first two rows' cross product.
     */
    cairn_polynomial system[3][3] = {0}, cross[3] = {0}, determinant = {0};
    for (int i = 0, row = 4; i < 3; i++, row += 2)
        cancel_leading(rows[row], rows[row + 1], system[i]);
    for (int i = 0; i < 3; i++) {
        cairn_polynomial_add_product(&cross[i], 1, &system[0][(i + 1) % 3], &system[1][(i + 2) % 3]);
        cairn_polynomial_add_product(&cross[i], -1, &system[0][(i + 2) % 3], &system[1][(i + 1) % 3]);
        cairn_polynomial_add_product(&determinant, 1, &cross[i], &system[2][i]);
    }

    double roots[CAIRN_MAX_DEGREE];
    int count = cairn_polynomial_roots(&determinant, roots);
    for (int i = 0; i < count; i++) {
        double z = roots[i], w = cairn_polynomial_at(&cross[2], z);
        double x = cairn_polynomial_at(&cross[0], z) / w, y = cairn_polynomial_at(&cross[1], z) / w;
        solutions[i] =
            cairn_mat3_mix(1, cairn_mat3_mix(x, basis[0], y, basis[1]), 1, cairn_mat3_mix(z, basis[2], 1, basis[3]));
    }
    return count;
}
