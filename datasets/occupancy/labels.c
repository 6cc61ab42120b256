#include "datasets/occupancy/labels.h"

#include <sys/param.h>

/* False if the pixel has no point. As in the published labels, (u, v) is counted from the window's corner while the
 * principal point is still that of the whole image. */
static bool lift(const cairn_depth_map *map, const cairn_cameras *cameras, int64_t pixel, double u, double v,
                 double world[3]) {
    const cairn_pinhole *camera = &cameras->camera[0];
    const cairn_extrinsics *pose = &cameras->pose[0];
    double depth = ((const float *)map->depth.data)[pixel];
    if (!(depth > 0))
        return false;
    if (map->flow) {
        u += map->flow[2 * pixel];
        v += map->flow[2 * pixel + 1];
    }
    const double seen[3] = {(u - camera->cx) * depth / camera->fx, (v - camera->cy) * depth / camera->fy, depth};
    for (int axis = 0; axis < 3; axis++) {
        world[axis] = 0;
        for (int row = 0; row < 3; row++)
            world[axis] += pose->rotation[row][axis] * (seen[row] - pose->translation[row]);
    }
    return true;
}

/* No point that is not finite is. */
static bool is_kept(const double point[3], const cairn_label_rules *rules) {
    bool kept = point[1] <= rules->ground;
    for (int64_t axis = 0; axis < 3; axis++)
        kept = kept && point[axis] >= rules->roi[2 * axis] && point[axis] <= rules->roi[2 * axis + 1];
    return kept;
}

static void count_point(const double point[3], const double *roi, int level, int32_t *counts) {
    int first[3], last[3];
    for (int axis = 0; axis < 3; axis++, roi += 2) {
        double place = (point[axis] - *roi) / cairn_voxel_edge(level);
        int cell = (int)place;
        first[axis] = MAX(cell - (cell == place), 0);
        last[axis] = MIN(cell, cairn_voxels_along(level, axis) - 1);
    }
    for (int x = first[0]; x <= last[0]; x++)
        for (int y = first[1]; y <= last[1]; y++)
            for (int z = first[2]; z <= last[2]; z++)
                counts[cairn_voxel_index(level, x, y, z)]++;
}

static void apply_gate(const int32_t *counts, int gate, int level, uint8_t *const grids[]) {
    for (int x = 0, i = 0; x < cairn_voxels_along(level, 0); x++)
        for (int y = 0; y < cairn_voxels_along(level, 1); y++)
            for (int z = 0; z < cairn_voxels_along(level, 2); z++, i++)
                grids[level][i] = counts[i] >= gate &&
                                  (!level || grids[level - 1][cairn_voxel_index(level - 1, x / 2, y / 2, z / 2)]);
}

int64_t cairn_label_voxels(const cairn_depth_map *map, const cairn_cameras *cameras, const cairn_label_rules *rules,
                           uint8_t *const grids[CAIRN_VOXEL_LEVELS]) {
    cairn_arena arena = {0};
    int32_t *counts[CAIRN_VOXEL_LEVELS];
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        counts[level] = CAIRN_NEW(&arena, int32_t, cairn_voxel_count(level));
    int top = cairn_window_start(&map->depth, rules->window, 0),
        left = cairn_window_start(&map->depth, rules->window, 1);
    int64_t height = map->depth.shape.dim[0], width = map->depth.shape.dim[1], points = 0;
    for (int y = top; y < height; y++)
        for (int x = left; x < width; x++) {
            double point[3];
            if (!lift(map, cameras, y * width + x, x - left, y - top, point) || !is_kept(point, rules))
                continue;
            points++;
            for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
                count_point(point, rules->roi, level, counts[level]);
        }
    for (int level = 0; level < CAIRN_VOXEL_LEVELS; level++)
        apply_gate(counts[level], rules->gates[level], level, grids);
    cairn_arena_free(&arena);
    return points;
}
