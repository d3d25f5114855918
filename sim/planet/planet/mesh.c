/* mesh.c: the vertices of a patch, and the triangles that all patches share. */
#include "sim/planet/planet/mesh.h"

enum { CELLS = ASH_PATCH_SIDE - 1, FINEST_BIT = 25 /* Of a name at level 0. */ };

ash__square ash__square_beside(ash__square square, uint32_t edge) {
    const uint32_t axis = ash__face_axis(square.face, edge / 2);
    const int32_t half = ash__half_side(square.level);
    const int32_t sign = edge % 2 ? 1 : -1;

    square.centre[axis] += sign * half;
    if (square.centre[axis] != sign * ASH__CUBE) {
        square.centre[axis] += sign * half;
        return square;
    }

    /* Over the cube's edge, the way on is back along the old face's axis. */
    square.centre[square.face / 2] += square.face % 2 ? half : -half;
    square.face = 2 * axis + (sign < 0);
    return square;
}

/* ---- Vertices ---- */

/* Evens out the cells' areas, and leaves the cube's edges where they are. */
static double warped(int32_t coordinate) {
    const double t = (double)coordinate / (double)ASH__CUBE;
    return t / sqrt(1 + 0.87 * 0.87 * (1 - t * t));
}

/* Gives for each level the spacing of floats, as far from its origin as a patch there can reach. */
static void find_spacings(const ash_planet_desc *desc, double spacings[ASH__MAX_LEVEL + 1]) {
    double spacing = 0x1p8;

    for (uint32_t level = 0; level <= ASH__MAX_LEVEL; level++) {
        const double share = ASH_MIN(0.75, 1.4 / (double)(1U << level));
        while (spacing * 0x1p23 > share * (desc->radius + desc->relief) + 2 * desc->relief) {
            spacing /= 2;
        }
        spacings[level] = spacing;
    }
}

/* A vertex is rounded to the spacing of the first level that has it. Its offset from the origin of
 * any patch that has it is then exactly a float. */
static ash_dvec3 vertex_at(const ash_planet *planet, const double *spacings, const int32_t name[3],
                           ash_vec3 *normal) {
    const uint32_t lowest =
        ash__lowest_bit((uint32_t)name[0] | (uint32_t)name[1] | (uint32_t)name[2]);
    const double spacing = spacings[FINEST_BIT - ASH_MIN(lowest, FINEST_BIT)];

    const ash_dvec3 up = ash__unit((ash_dvec3){warped(name[0]), warped(name[1]), warped(name[2])});
    const ash_dvec3 steps =
        ash__scaled(up, (planet->desc.radius + ash__surface_at(planet, up, normal)) / spacing);
    return ash__scaled(
        (ash_dvec3){floor(steps.x + 0.5), floor(steps.y + 0.5), floor(steps.z + 0.5)}, spacing);
}

void ash__patch_build(const ash_planet *planet, ash__square square, ash_planet_patch *patch) {
    const int32_t step = ash__half_side(square.level) / (CELLS / 2);
    double spacings[ASH__MAX_LEVEL + 1];
    double furthest = 0;

    find_spacings(&planet->desc, spacings);
    patch->level = square.level;
    patch->origin = vertex_at(planet, spacings, square.centre, NULL);

    for (int32_t at = 0; at < ASH_PATCH_VERTICES; at++) {
        ash__square vertex = square;
        vertex.centre[ash__face_axis(square.face, 0)] += (at % ASH_PATCH_SIDE - CELLS / 2) * step;
        vertex.centre[ash__face_axis(square.face, 1)] += (at / ASH_PATCH_SIDE - CELLS / 2) * step;

        const ash_dvec3 offset = ash__along(
            vertex_at(planet, spacings, vertex.centre, &patch->normals[at]), patch->origin, -1);
        patch->positions[at] = ash_vec3_make((float)offset.x, (float)offset.y, (float)offset.z);
        furthest = ASH_MAX(furthest, ash__dot(offset, offset));
    }
    patch->bound = sqrt(furthest);
}

/* ---- Triangles ---- */

static bool is_left_out(uint32_t stitch, int32_t x, int32_t y) {
    const uint32_t edges =
        (uint32_t)((x == 0) | (x == CELLS) << 1 | (y == 0) << 2 | (y == CELLS) << 3);
    return (stitch & edges) != 0 && (x + y) % 2 == 1;
}

/* Each block of two cells by two is a fan about its middle. */
uint32_t ash_patch_indices(uint32_t stitch, uint16_t indices[ASH_MAX_PATCH_INDICES]) {
    static const int8_t ring[9][2] = {{-1, -1}, {0, -1}, {1, -1}, {1, 0},  {1, 1},
                                      {0, 1},   {-1, 1}, {-1, 0}, {-1, -1}};
    uint32_t count = 0;

    for (int32_t block = 0; block < CELLS * CELLS / 4; block++) {
        const int32_t x = 2 * (block % (CELLS / 2)) + 1;
        const int32_t y = 2 * (block / (CELLS / 2)) + 1;
        const int32_t middle = y * ASH_PATCH_SIDE + x;

        for (size_t from = 0, to = 1; to < ASH_COUNT_OF(ring); to++) {
            if (!is_left_out(stitch, x + ring[to][0], y + ring[to][1])) {
                indices[count++] = (uint16_t)middle;
                indices[count++] =
                    (uint16_t)(middle + ring[from][1] * ASH_PATCH_SIDE + ring[from][0]);
                indices[count++] = (uint16_t)(middle + ring[to][1] * ASH_PATCH_SIDE + ring[to][0]);
                from = to;
            }
        }
    }
    return count;
}
