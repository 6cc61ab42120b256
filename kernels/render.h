/* Drawing triangle meshes, in a graph or on the calling thread. Both run the same loops. */
#pragma once

#include "core/graph/graph.h"
#include "kernels/math/render.h"

/* One mesh for each sample. */
typedef struct {
    nn_tensor *vertices; /* f32 [N,V,8]: x, y, z; red, green, blue from 0 to 1; u and v, from the bottom left */
    nn_tensor *faces;    /* i32 [N,F,3], padded with zeros */
    nn_tensor *texture;  /* u8 [N,T,U,3], which the vertices' colours multiply; or NULL */
} nn_meshes;

/* Each mesh alone, at its pose [N,4,4] and under its intrinsics [N,3,3], as a float32 constant [N,height,width,4]: red,
 * green and blue in steps of 1/255, then z. The pixel in column i and row j shows the ray through (i + 0.5, j + 0.5),
 * from z = 0.01 to 10. Where that meets nothing, and at a pose that is not finite, all four are 0. */
nn_tensor *nn_render(nn_meshes meshes, nn_tensor *poses, nn_tensor *intrinsics, int height, int width);

/* The same for one mesh, into the arena. It takes the inputs and their sizes from `args`. */
float *cairn_render_here(cairn_render_args args, cairn_arena *arena);
