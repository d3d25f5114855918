/* queries.c: ray casts and overlaps against living blocks, solids and the ground. They change
 * nothing, not even a cache, so they read the active bits and not the live masks. */
#include "sim/machines/machines/queries.h"

#include "sim/machines/guns/history.h"
#include "sim/machines/machines/blocks.h"
#include "sim/machines/machines/broad_phase.h"
#include "sim/machines/machines/ground_overlap.h"

/* ---- Rays ---- */

enum { NO_AXIS = 3 };

/* A sweep looks for targets that move up to this fast, which no body passes. */
#define FASTEST_TARGET 300.0F

/* The stretch of a ray that lies in a box, as fractions, and the axis of the face it enters. */
typedef struct crossing {
    float enter;
    float leave;
    uint32_t axis;
} crossing;

typedef struct cast {
    ash_world *world;
    const ash_ray *ray;
    float seconds; /* That the ray took to fly. */
    ash__view view;
    bool found;
    ash_hit nearest;

    /* The target in hand, and the ray in its grid space, where fractions are the same. */
    const ash__target *target; /* As it is seen. */
    ash_transform present;
    ash__living living;
    ash_vec3 start; /* In the world, carried along by the target's motion. */
    float from[3];
    float along[3];
    ash__bounds passed; /* Holds the part of it that is in the box last entered. */
} cast;

/* The slab test. Returns false when the ray misses the box, or reaches it no sooner than the
 * nearest hit so far, so of two hits at one distance the first found stays. */
static bool cross(const cast *search, const ash__bounds *bounds, crossing *stretch) {
    *stretch = (crossing){0, 1, NO_AXIS};

    for (uint32_t axis = 0; axis < 3; axis++) {
        const float along = search->along[axis];
        const float to_low = bounds->low[axis] - search->from[axis];
        const float to_high = bounds->high[axis] - search->from[axis];

        if (along == 0) {
            if (!(to_low <= 0 && to_high >= 0)) {
                return false;
            }
            continue;
        }

        const float enter = (along > 0 ? to_low : to_high) / along;
        const float leave = (along > 0 ? to_high : to_low) / along;
        if (!(enter <= leave)) {
            return false;
        }

        if (enter > stretch->enter) {
            stretch->enter = enter;
            stretch->axis = axis;
        }
        stretch->leave = ASH_MIN(stretch->leave, leave);
    }

    return stretch->enter <= stretch->leave &&
           (!search->found || stretch->enter < search->nearest.fraction);
}

static void keep_hit(cast *search, uint32_t block, const crossing *stretch) {
    float normal[NO_AXIS + 1] = {0};
    if (stretch->axis != NO_AXIS) {
        normal[stretch->axis] = search->along[stretch->axis] > 0 ? -1 : 1;
    }

    search->found = true;
    search->nearest = (ash_hit){
        .entity = search->target->entity,
        .block = block,
        .point = ash_vec3_lerp(search->start, search->ray->to, stretch->enter),
        .normal = ash_quat_rotate(search->target->transform.rotation,
                                  ash_vec3_make(normal[0], normal[1], normal[2])),
        .fraction = stretch->enter,
    };

    ash_hit *hit = &search->nearest;
    hit->point_now =
        search->view.player == 0
            ? hit->point
            : ash_transform_to_world(
                  &search->present, ash_transform_to_local(&search->target->transform, hit->point));
}

static bool ray_enters(void *user, const ash__bounds *bounds) {
    cast *search = user;
    crossing stretch;
    if (!cross(search, bounds, &stretch)) {
        return false;
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        const float from = search->from[axis];
        const float along = search->along[axis];
        const float rounding = 0.01F + 1e-6F * (fabsf(from) + fabsf(along));
        const float enter = from + along * stretch.enter;
        const float leave = from + along * stretch.leave;

        search->passed.low[axis] = ASH_MIN(enter, leave) - rounding;
        search->passed.high[axis] = ASH_MAX(enter, leave) + rounding;
    }
    return true;
}

/* Takes cells of one brick a layer at a time, then a row, and then one by one, nearest first. */
static void cast_at_cells(cast *search, uint32_t brick, uint64_t cells, uint32_t axis,
                          ash__bounds bounds) {
    const ash__grid *grid = &search->target->layout->grid;
    const float low = bounds.low[axis];

    for (uint32_t step = 0; step < ASH__BRICK_SIDE; step++) {
        const uint32_t layer = search->along[axis] < 0 ? ASH__BRICK_SIDE - 1 - step : step;
        const uint64_t own = cells & ash__layer_cells(axis, layer);
        crossing stretch;

        bounds.low[axis] = low + (float)layer;
        bounds.high[axis] = bounds.low[axis] + 1;
        if (!own || !cross(search, &bounds, &stretch)) {
            continue;
        }
        if (axis > 0) {
            cast_at_cells(search, brick, own, axis - 1, bounds);
            continue;
        }

        const uint32_t block = ash__block_at(grid, ASH__BRICK_CELLS * brick + ash__lowest_bit(own));
        if (ash__still_stands(&search->living, block)) {
            keep_hit(search, block, &stretch);
            return;
        }
    }
}

static void cast_at_brick(void *user, uint32_t brick, const ash__bounds *bounds) {
    cast *search = user;
    cast_at_cells(search, brick, ash__own_cells(&search->living, brick), 2, *bounds);
}

/* Returns where the ray started, as the target sees it now that it has moved. */
static ash_vec3 carried_start(const cast *search, const ash__target *target) {
    const ash_velocity *motion =
        search->seconds > 0 ? ash_get(search->world, target->entity, ash_velocity) : NULL;
    if (!motion) {
        return search->ray->from;
    }

    const ash_vec3 position = target->transform.position;
    const ash_vec3 before = ash_vec3_sub(position, ash_vec3_scale(motion->linear, search->seconds));
    const ash_quat turn =
        ash_quat_axis_angle(motion->angular, ash_vec3_length(motion->angular) * search->seconds);

    return ash_vec3_add(position, ash_quat_rotate(turn, ash_vec3_sub(search->ray->from, before)));
}

static void cast_at_target(void *user, const ash__target *present) {
    cast *search = user;
    ash__target seen = *present;
    const ash__target *target = &seen;
    if (ash__view_lacks(&search->view, seen.entity)) {
        return;
    }

    ash__view_pose(&search->view, seen.entity, &seen.transform);
    search->present = present->transform;
    search->start = carried_start(search, target);

    const ash_vec3 from = ash__target_to_grid(target, search->start);
    const ash_vec3 along = ash_vec3_sub(ash__target_to_grid(target, search->ray->to), from);

    search->target = target;
    memcpy(search->from, (float[3]){from.x, from.y, from.z}, sizeof search->from);
    memcpy(search->along, (float[3]){along.x, along.y, along.z}, sizeof search->along);

    crossing stretch;
    if (!isfinite(along.x + along.y + along.z) || !cross(search, &target->bounds, &stretch)) {
        return;
    }

    if (!target->layout) {
        keep_hit(search, ASH_NO_BLOCK, &stretch);
    } else if (ash__living_open(search->world, target->entity, &search->living) == ASH_OK) {
        /* The near side comes first, and its hit rules out most of the rest. */
        const ash__grid_visitor visitor = {ray_enters, cast_at_brick, search,
                                           .reversed = {along.x < 0, along.y < 0, along.z < 0},
                                           .wanted = &search->passed};
        ash__grid_visit(&target->layout->grid, &visitor);
    }
}

static void cast_at_ground(cast *search, const ash_hit_filter *filter) {
    const ash_ground ground = ash_ground_get(search->world);
    const bool by_default = !ground.is_bare && !filter->only.bits && !filter->through_ground;
    ash_ground_hit hit;

    if ((filter->ground || by_default) &&
        ash_ground_cast(&ground, search->ray->from, search->ray->to, &hit)) {
        search->found = true;
        search->nearest =
            (ash_hit){ASH_NO_ENTITY, ASH_NO_BLOCK, hit.point, hit.normal, hit.fraction, hit.point};
    }
}

bool ash__sweep_ray(ash_world *world, const ash_ray *ray, float seconds,
                    const ash_hit_filter *filter, ash_hit *hit) {
    /* A client does not know how fast its picture was moving, so neither end allows for that. */
    const ash__view view = ash__view_of(world, filter ? filter->seen_by : 0);
    cast search = {.world = world, .ray = ray, .seconds = view.player ? 0 : seconds, .view = view};

    ash__bounds region = ash__bounds_around(ray->from, FASTEST_TARGET * (view.seconds + seconds));
    const ash__bounds end = ash__bounds_around(ray->to, FASTEST_TARGET * view.seconds);
    ash__bounds_include(&region, &end);

    cast_at_ground(&search, filter ? filter : &(ash_hit_filter){.ground = false});

    ash__targets_visit(world, region, filter, cast_at_target, &search);
    if (search.found && hit) {
        *hit = search.nearest;
    }
    return search.found;
}

bool ash_cast_ray(ash_world *world, const ash_ray *ray, const ash_hit_filter *filter,
                  ash_hit *hit) {
    return ash__sweep_ray(world, ray, 0, filter, hit);
}

/* ---- Overlaps ---- */

enum { MAX_WAITING = 256 };

typedef struct overlap {
    ash_world *world;
    const ash_sphere *sphere; /* One of these two. */
    const ash_box *box;
    ash_hit *hits;
    uint32_t capacity;
    uint32_t count;

    const ash__target *target;
    ash__living living;

    /* The touched cells of one layer of bricks wait, so that hits come in order of z, y and x. */
    ash__patch waiting[MAX_WAITING];
    uint32_t waiting_count;
} overlap;

static void note_hit(overlap *search, const ash__target *target, uint32_t block) {
    if (search->count < search->capacity) {
        search->hits[search->count] = (ash_hit){
            .entity = target->entity,
            .block = block,
            .point = target->layout ? ash__block_centre(target, block) : target->transform.position,
        };
    }
    search->count++;
}

/* Notes the row of cells from `bit` on, in each of some waiting bricks. */
static void note_row(overlap *search, uint32_t first, uint32_t end, uint32_t bit) {
    for (uint32_t i = first; i < end; i++) {
        const ash__patch *patch = &search->waiting[i];

        for (uint64_t cells = patch->cells & UINT64_C(15) << bit; cells; cells &= cells - 1) {
            const uint32_t place = ASH__BRICK_CELLS * patch->brick + ash__lowest_bit(cells);
            const uint32_t block = ash__block_at(&search->target->layout->grid, place);

            if (ash__still_stands(&search->living, block)) {
                note_hit(search, search->target, block);
            }
        }
    }
}

static const uint16_t *corner_of(const overlap *search, uint32_t brick) {
    return search->target->layout->grid.bricks[brick].corner;
}

static void note_waiting(overlap *search) {
    const ash__patch *waiting = search->waiting;

    for (uint32_t z = 0; z < ASH__BRICK_SIDE; z++) {
        for (uint32_t first = 0, end = 0; first < search->waiting_count; first = end) {
            const uint16_t low = corner_of(search, waiting[first].brick)[1];
            while (end < search->waiting_count && corner_of(search, waiting[end].brick)[1] == low) {
                end++;
            }

            for (uint32_t y = 0; y < ASH__BRICK_SIDE; y++) {
                note_row(search, first, end, 16 * z + 4 * y);
            }
        }
    }
    search->waiting_count = 0;
}

static void note_cells(void *user, uint32_t brick, uint64_t cells) {
    overlap *search = user;

    if (search->waiting_count == MAX_WAITING ||
        (search->waiting_count > 0 &&
         corner_of(search, search->waiting[0].brick)[2] != corner_of(search, brick)[2])) {
        note_waiting(search);
    }
    search->waiting[search->waiting_count++] =
        (ash__patch){cells & ash__own_cells(&search->living, brick), brick, ASH__NOWHERE};
}

static ash__shape shape_for(const overlap *search, const ash__target *target) {
    return search->sphere ? ash__shape_of_sphere(target, search->sphere)
                          : ash__shape_of_box(target, search->box);
}

static void overlap_target(void *user, const ash__target *target) {
    overlap *search = user;
    const ash__shape shape = shape_for(search, target);
    if (!ash__shape_touches(&shape, &target->bounds)) {
        return;
    }

    search->target = target;
    if (!target->layout) {
        note_hit(search, target, ASH_NO_BLOCK);
    } else if (ash__living_open(search->world, target->entity, &search->living) == ASH_OK) {
        ash__shape_visit(&shape, target, note_cells, search);
        note_waiting(search);
    }
}

static void overlap_ground(overlap *search) {
    const ash_ground ground = ash_ground_get(search->world);
    ash__target target = {.transform.rotation.w = 1, .scale = 1};
    const ash__shape shape = shape_for(search, &target);

    if (ash__shape_touches_ground(&shape, &ground)) {
        ash_vec3 *point = &target.transform.position;
        *point = ash_vec3_make(shape.centre[0], shape.centre[1], 0);
        point->z = ash_ground_height(&ground, *point, NULL);
        note_hit(search, &target, ASH_NO_BLOCK);
    }
}

static uint32_t run_overlap(overlap *search, ash__bounds region, const ash_hit_filter *filter) {
    ash__targets_visit(search->world, region, filter, overlap_target, search);
    if (filter && filter->ground) {
        overlap_ground(search);
    }
    return search->count;
}

uint32_t ash_overlap_sphere(ash_world *world, const ash_sphere *sphere,
                            const ash_hit_filter *filter, ash_hit *hits, uint32_t capacity) {
    overlap search = {.world = world, .sphere = sphere, .hits = hits, .capacity = capacity};

    return run_overlap(&search, ash__bounds_around(sphere->centre, sphere->radius), filter);
}

uint32_t ash_overlap_box(ash_world *world, const ash_box *box, const ash_hit_filter *filter,
                         ash_hit *hits, uint32_t capacity) {
    const ash__bounds region = ash__bounds_around(box->centre, ash_vec3_length(box->half_size));
    overlap search = {.world = world, .box = box, .hits = hits, .capacity = capacity};

    return run_overlap(&search, region, filter);
}
