/* The little numerical algebra that fitting needs. LAPACK would slow every start of the program, and Eigen every build.
 */
#pragma once

#include "tasks/geometry/mat3.h"

#include <stdbool.h>

/* Homogeneous linear equations in the nine entries of a matrix, as their normal matrix. Start it as {0}. */
typedef struct {
    double at[9][9];
} cairn_equations;

/* Adds the equation left^T M right = 0. */
void cairn_equations_add(cairn_equations *equations, cairn_vec3 left, cairn_vec3 right);

/* The `count` orthonormal matrices that leave the least squared error, the best first. */
void cairn_equations_solve(cairn_equations equations, int count, cairn_mat3 *solutions);

/* Gauss-Jordan elimination, which makes the left half the identity. False if that half is singular. */
bool cairn_eliminate(double rows[10][20]);

enum { CAIRN_MAX_DEGREE = 10 };

typedef struct {
    double at[CAIRN_MAX_DEGREE + 1]; /* from the constant term */
} cairn_polynomial;

double cairn_polynomial_at(const cairn_polynomial *p, double x);

/* sum += factor a b. The product must fit. */
void cairn_polynomial_add_product(cairn_polynomial *sum, double factor, const cairn_polynomial *a,
                                  const cairn_polynomial *b);

/* The places at which it changes sign, rising, and their number. */
int cairn_polynomial_roots(const cairn_polynomial *p, double roots[CAIRN_MAX_DEGREE]);
