/* cover.c: tries places on ever wider circles, with three rays from the threat to each. */
#include "sim/ai/cover_private.h"

#include "sim/ai/movement.h"

enum { MOST_CIRCLES = 12 };

/* A place must hide something this much wider, so that it still hides an agent that stops short. */
#define MARGIN 1.3F

/* What is no machine is taken to be as tall as it is wide. */
static ash_vec3 half_size_of(const ash_world *world, ash_entity entity) {
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_mover *mover = ash_get(world, entity, ash_mover);
    const float radius = mover && mover->radius > 0 ? mover->radius : 0.5F;

    return machine ? ash__half_size(world, machine->blueprint, machine->block_size)
                   : ash_vec3_make(radius, 0, radius);
}

bool ash__hider_of(ash_world *world, ash_entity agent, ash_entity threat, ash__hider *hider) {
    const ash_transform *there = ash_get(world, threat, ash_transform);
    const ash_vec3 half = half_size_of(world, agent);
    if (!there) {
        return false;
    }

    *hider = (ash__hider){world,           ash_ground_get(world),     {agent, threat},
                          there->position, ash__turning_radius(half), 2 * half.z};
    hider->eye.z = ASH_MAX(hider->eye.z, ash_ground_height(&hider->ground, hider->eye, NULL)) +
                   2 * half_size_of(world, threat).z;
    return hider->radius > 0;
}

static bool is_hidden(const ash__hider *hider, ash_vec3 point) {
    const ash_hit_filter filter = {.also_ignored = hider->pair, .also_ignored_count = 2};
    ash_hit hit;

    return ash_cast_ray(hider->world, &(ash_ray){hider->eye, point}, &filter, &hit) &&
           (!hit.entity.bits || ash_has(hider->world, hit.entity, ash_solid));
}

static bool hides(const ash__hider *hider, ash_vec3 place, float radius) {
    place.z = ash_ground_height(&hider->ground, place, NULL) + hider->height;

    const ash_vec3 across = {hider->eye.y - place.y, place.x - hider->eye.x, 0};
    const ash_vec3 side = ash_vec3_scale(ash_vec3_normalize(across), radius);
    return is_hidden(hider, place) && is_hidden(hider, ash_vec3_add(place, side)) &&
           is_hidden(hider, ash_vec3_sub(place, side));
}

bool ash__is_cover(const ash__hider *hider, ash_vec3 place) {
    return hides(hider, place, hider->radius);
}

static bool has_room(const ash__hider *hider, ash_vec3 place) {
    const float radius = hider->radius * MARGIN;
    const ash__footprint room = ash__square_footprint(place.x, place.y, 2 * radius);
    const ash_hit_filter filter = {.ignored = hider->pair[0]};
    ash_vec3 push;

    place.z = ash_ground_height(&hider->ground, place, NULL) + hider->height / 2;
    return !ash__ground_push(&hider->ground, &room, &push) &&
           ash_overlap_sphere(hider->world, &(ash_sphere){place, radius}, &filter, NULL, 0) == 0;
}

/* Each circle is tried from the side that is away from the threat, by turns left and right. */
bool ash__find_cover(const ash__hider *hider, ash_vec3 from, float range, ash_vec3 *place) {
    const float gap = ASH_MAX(hider->radius, range / (float)MOST_CIRCLES);
    const float away = ash_atan2(from.y - hider->eye.y, from.x - hider->eye.x);

    for (int32_t circle = 1; circle <= MOST_CIRCLES && (float)circle * gap <= range; circle++) {
        for (int32_t i = 0; i < 6 * circle; i++) {
            const int32_t step = i % 2 ? (i + 1) / 2 : -i / 2;
            const float angle = away + ASH_PI * (float)step / (float)(3 * circle);
            const ash_vec3 way = {ash_cos(angle), ash_sin(angle), 0};

            *place = ash_vec3_add(from, ash_vec3_scale(way, (float)circle * gap));
            if (hides(hider, *place, hider->radius * MARGIN) && has_room(hider, *place)) {
                return true;
            }
        }
    }
    return false;
}
