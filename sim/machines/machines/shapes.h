/* shapes.h: the narrow phase, which tests shapes against one target in its own frame. */
#ifndef ASH_MACHINES_SHAPES_H
#define ASH_MACHINES_SHAPES_H

#include "sim/machines/machines/layout.h"

/* A machine, a fragment or a solid, and the way into its grid space. A solid is one box about its
 * origin. */
typedef struct ash__target {
    ash_entity entity;
    const ash__layout *layout; /* NULL for a solid. */
    ash__bounds bounds;
    ash_transform transform;
    ash_vec3 origin; /* Where its position is, in grid space. */
    float scale;     /* World units a cell. */
    bool is_fragment;
} ash__target;

static inline float ash__block_size(const ash_machine *machine) {
    return machine->block_size > 0 ? machine->block_size : 1;
}

static inline ash_vec3 ash__machine_origin(const ash__layout *layout) {
    const uint32_t *size = layout->blueprint.size;
    return ash_vec3_make((float)size[0] / 2, (float)size[1] / 2, 0);
}

static inline ash_vec3 ash__fragment_origin(const ash_fragment *fragment) {
    const uint16_t *low = fragment->low;
    const uint16_t *high = fragment->high;

    return ash_vec3_make((float)(low[0] + high[0] + 1) / 2, (float)(low[1] + high[1] + 1) / 2,
                         (float)(low[2] + high[2] + 1) / 2);
}

/* These return false for an entity that is no such thing, or lacks a transform or a blueprint. */
bool ash__target_of_machine(const ash_world *world, ash_entity machine, ash__target *target);
bool ash__target_of_fragment(const ash_world *world, ash_entity entity, ash__target *target);
bool ash__target_of_solid(const ash_world *world, ash_entity entity, ash__target *target);

ash_vec3 ash__target_to_grid(const ash__target *target, ash_vec3 point);

static inline ash_vec3 ash__block_centre(const ash__target *target, uint32_t block) {
    const ash_block_cell cell = target->layout->cells[block];
    const ash_vec3 centre = {(float)cell.x + 0.5F, (float)cell.y + 0.5F, (float)cell.z + 0.5F};
    const ash_vec3 local = ash_vec3_scale(ash_vec3_sub(centre, target->origin), target->scale);

    return ash_transform_to_world(&target->transform, local);
}

/* A sphere or a box in grid space. */
typedef struct ash__shape {
    bool is_box;
    float centre[3];
    float radius;
    ash_vec3 axes[3];
    float half_size[3];
} ash__shape;

ash__shape ash__shape_of_sphere(const ash__target *target, const ash_sphere *sphere);
ash__shape ash__shape_of_box(const ash__target *target, const ash_box *box);
bool ash__shape_touches(const ash__shape *shape, const ash__bounds *bounds);

typedef void ash__cell_visitor(void *user, uint32_t brick, uint64_t cells);

/* Visits the cells that the shape touches, living or not, a brick at a time and in their order. It
 * leaves out the bricks beyond a fragment's bounds. */
void ash__shape_visit(const ash__shape *shape, const ash__target *target, ash__cell_visitor *visit,
                      void *user);

#endif
