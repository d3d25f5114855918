/* queries.c: ray casts and overlaps against living blocks and solids. They change nothing. */
#include "sim/machines/machines/broad_phase.h"
#include "sim/machines/machines/hull.h"

/* ---- Rays ---- */

enum { NO_AXIS = 3 };

/* The stretch of a ray that lies in a box, as fractions, and the axis of the face it enters. */
typedef struct crossing {
    float enter;
    float leave;
    uint32_t axis;
} crossing;

typedef struct cast {
    ash_world *world;
    const ash_ray *ray;
    bool found;
    ash_hit nearest;

    /* The target in hand, and the ray in its grid space, where fractions are the same. */
    const ash__target *target;
    ash__hull hull;
    float from[3];
    float along[3];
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
        .point = ash_vec3_lerp(search->ray->from, search->ray->to, stretch->enter),
        .normal = ash_quat_rotate(search->target->transform.rotation,
                                  ash_vec3_make(normal[0], normal[1], normal[2])),
        .fraction = stretch->enter,
    };
}

static bool ray_enters(void *user, const ash__bounds *bounds) {
    crossing stretch;
    return cross(user, bounds, &stretch);
}

static void cast_at_run(void *user, const ash__block_run *run) {
    cast *search = user;
    const ash__bounds line = ash__run_bounds(run);
    crossing stretch;
    if (!cross(search, &line, &stretch)) {
        return;
    }

    /* A block more at each end allows for rounding. */
    const float one_end = search->from[0] + search->along[0] * stretch.enter - line.low[0];
    const float other_end = search->from[0] + search->along[0] * stretch.leave - line.low[0];
    const float top = (float)(run->length - 1);
    const uint32_t first = (uint32_t)ash_clamp(ASH_MIN(one_end, other_end) - 1, 0, top);
    const uint32_t last = (uint32_t)ash_clamp(ASH_MAX(one_end, other_end) + 1, 0, top);

    for (uint32_t step = 0; first + step <= last; step++) {
        const uint32_t offset = search->along[0] < 0 ? last - step : first + step;
        const ash__bounds cell = ash__cell_bounds(run, offset);

        if (ash__hull_alive(&search->hull, run->first + offset) && cross(search, &cell, &stretch)) {
            keep_hit(search, run->first + offset, &stretch);
            return;
        }
    }
}

static void cast_at_target(void *user, const ash__target *target) {
    cast *search = user;
    const ash_vec3 from = ash__target_to_grid(target, search->ray->from);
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
    } else if (ash__hull_open(search->world, target->entity, &search->hull) == ASH_OK) {
        /* Runs are sorted by z first, so this order tends to find the nearest hit early. */
        const ash__run_visitor visitor = {ray_enters, cast_at_run, search, along.z < 0};
        ash__runs_visit(target->layout, &visitor);
    }
}

bool ash_cast_ray(ash_world *world, const ash_ray *ray, const ash_hit_filter *filter,
                  ash_hit *hit) {
    ash__bounds region = ash__bounds_around(ray->from, 0);
    const ash__bounds end = ash__bounds_around(ray->to, 0);
    ash__bounds_include(&region, &end);

    cast search = {.world = world, .ray = ray};
    ash__targets_visit(world, region, filter, cast_at_target, &search);
    if (search.found && hit) {
        *hit = search.nearest;
    }
    return search.found;
}

/* ---- Overlaps ---- */

typedef struct overlap {
    ash_world *world;
    const ash_sphere *sphere; /* One of these two. */
    const ash_box *box;
    ash_hit *hits;
    uint32_t capacity;
    uint32_t count;

    const ash__target *target;
    ash__hull hull;
} overlap;

static void note_hit(overlap *search, uint32_t block) {
    const ash__target *target = search->target;

    if (search->count < search->capacity) {
        search->hits[search->count] = (ash_hit){
            .entity = target->entity,
            .block = block,
            .point = target->layout ? ash__block_centre(target, block) : target->transform.position,
        };
    }
    search->count++;
}

static void note_span(void *user, uint32_t part, uint32_t first, uint32_t count) {
    overlap *search = user;

    (void)part;
    for (uint32_t block = first; block < first + count; block++) {
        if (ash__hull_alive(&search->hull, block)) {
            note_hit(search, block);
        }
    }
}

static void overlap_target(void *user, const ash__target *target) {
    overlap *search = user;
    const ash__shape shape = search->sphere ? ash__shape_of_sphere(target, search->sphere)
                                            : ash__shape_of_box(target, search->box);
    if (!ash__shape_touches(&shape, &target->bounds)) {
        return;
    }

    search->target = target;
    if (!target->layout) {
        note_hit(search, ASH_NO_BLOCK);
    } else if (ash__hull_open(search->world, target->entity, &search->hull) == ASH_OK) {
        ash__shape_visit(&shape, target->layout, note_span, search);
    }
}

uint32_t ash_overlap_sphere(ash_world *world, const ash_sphere *sphere,
                            const ash_hit_filter *filter, ash_hit *hits, uint32_t capacity) {
    overlap search = {.world = world, .sphere = sphere, .hits = hits, .capacity = capacity};

    ash__targets_visit(world, ash__bounds_around(sphere->centre, sphere->radius), filter,
                       overlap_target, &search);
    return search.count;
}

uint32_t ash_overlap_box(ash_world *world, const ash_box *box, const ash_hit_filter *filter,
                         ash_hit *hits, uint32_t capacity) {
    const ash__bounds region = ash__bounds_around(box->centre, ash_vec3_length(box->half_size));
    overlap search = {.world = world, .box = box, .hits = hits, .capacity = capacity};

    ash__targets_visit(world, region, filter, overlap_target, &search);
    return search.count;
}
