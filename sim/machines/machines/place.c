/* place.c: finds free ground for a machine that is about to spawn. It tries the place asked for,
 * and then ever wider circles round it, so the answer depends on the world alone. */
#include "sim/machines/machines/footprint.h"
#include "sim/machines/machines/state.h"

enum { CIRCLES = 96 }; /* Each is a third of the machine's turning radius wider than the last. */

#define ELBOW_ROOM 1.05F

/* The places given out in this tick to machines whose spawns are queued, and so cannot be seen. */
typedef struct claims {
    ASH_LIST(ash__footprint) boxes;
    uint64_t tick;
} claims;

typedef struct search {
    ash_ground ground;
    const ash__obstacles *obstacles;
    ash_vec3 half;
    ash_transform asked;
    float heading;
} search;

/* It keeps the pose asked for where the ground is level and no higher, as for a drop from the air.
 */
static ash_transform pose_at(const search *self, ash_vec3 place) {
    const ash_transform rest = ash__rest_pose(&self->ground, place, self->heading, self->half);
    return rest.position.z > place.z ? rest : (ash_transform){place, self->asked.rotation};
}

static bool is_free(const search *self, const ash_transform *pose) {
    const ash_vec3 roomy = {self->half.x * ELBOW_ROOM, self->half.y * ELBOW_ROOM, self->half.z};
    const ash__footprint box = ash__machine_footprint(pose, roomy);
    ash__nearby nearby = {self->obstacles, .position = pose->position, .half = self->half,
                          .reach = 2 * ash_vec3_length(roomy)};
    ash_vec3 push;

    for (const ash__obstacle *other; (other = ash__nearby_next(&nearby));) {
        if (ash__footprint_push(&box, &other->box, &push)) {
            return false;
        }
    }
    return !ash__ground_push(&self->ground, &box, &push);
}

/* True where it can drive away from: it has room to turn, on ground that will not tip it over. */
static bool is_comfortable(const search *self, ash_vec3 place) {
    const float radius = ash__turning_radius(self->half);
    const ash__footprint room = ash__square_footprint(place.x, place.y, 2 * radius);

    for (int32_t y = -1; y <= 1; y++) {
        for (int32_t x = -1; x <= 1; x++) {
            const ash_vec3 offset = {(float)x * radius, (float)y * radius, 0};
            ash_vec3 normal;
            (void)ash_ground_height(&self->ground, ash_vec3_add(place, offset), &normal);
            if (sqrtf(normal.x * normal.x + normal.y * normal.y) > ASH__GENTLE_SLOPE * normal.z) {
                return false;
            }
        }
    }

    ash_vec3 push;
    return !ash__ground_push(&self->ground, &room, &push);
}

static bool search_circles(const search *self, ash_vec3 centre, bool is_choosy,
                           ash_transform *found) {
    const float gap = ash__turning_radius(self->half) / 3;

    for (uint32_t circle = 0; circle < CIRCLES; circle++) {
        const uint32_t count = ASH_MAX(6 * circle, 1);

        for (uint32_t i = 0; i < count; i++) {
            const float angle = self->heading + 2 * ASH_PI * (float)i / (float)count;
            const ash_vec3 way = {ash_cos(angle), ash_sin(angle), 0};

            *found = pose_at(self, ash_vec3_add(centre, ash_vec3_scale(way, gap * (float)circle)));
            if (is_free(self, found) && (!is_choosy || is_comfortable(self, found->position))) {
                return true;
            }
        }
    }
    return false;
}

/* A place that is free is taken as it is, however tight: someone chose it. */
static bool find_place(const search *self, ash_transform *found) {
    *found = pose_at(self, self->asked.position);
    if (is_free(self, found)) {
        return true;
    }

    const ash__footprint box = ash__machine_footprint(&self->asked, self->half);
    const ash_vec3 centre = ash_vec3_add(self->asked.position, ash__edge_push(&self->ground, &box));
    return search_circles(self, centre, true, found) || search_circles(self, centre, false, found);
}

static const ash__obstacles *gather_with(ash_world *world, claims *claimed) {
    if (claimed->tick != ash_tick(world) || !ash_deferred(world)) {
        claimed->boxes.count = 0;
        claimed->tick = ash_tick(world);
    }

    ash__obstacles *all = ash__obstacles_gather(world);
    for (uint32_t i = 0; all && i < claimed->boxes.count; i++) {
        all = ash__obstacles_add(world, all, &claimed->boxes.items[i]) ? all : NULL;
    }
    return all;
}

ash_status ash_machine_place(ash_world *world, ash_machine_desc *desc, ash_error *err) {
    if (!ash__machines_require(world, err)) {
        return ASH_INVALID;
    }
    if (!ash_blueprint_get(world, desc->blueprint)) {
        return ash_asset_missing(world, desc->blueprint, &ash_blueprint_kind, err);
    }
    if (!isfinite(ash_vec3_length(desc->position) + ash_quat_heading(desc->rotation))) {
        return ash_fail(err, ASH_INVALID, "a machine's position and rotation must be finite");
    }

    claims *claimed = ash_module_get(world, &ash__place_module);
    const search self = {.ground = ash_ground_get(world),
                         .obstacles = gather_with(world, claimed),
                         .half = ash__half_size(world, desc->blueprint, desc->block_size),
                         .asked = {desc->position, desc->rotation},
                         .heading = ash_quat_heading(desc->rotation)};
    ash_transform pose;
    if (!self.obstacles) {
        return ash_no_memory(err);
    }
    if (!find_place(&self, &pose)) {
        return ash_fail(err, ASH_LIMIT, "there is no room for a machine of %g by %g near %g, %g",
                        2 * (double)self.half.x, 2 * (double)self.half.y, (double)desc->position.x,
                        (double)desc->position.y);
    }

    if (ash_deferred(world) && !ash_list_push(ash_world_allocator(world), &claimed->boxes,
                                              ash__machine_footprint(&pose, self.half))) {
        return ash_no_memory(err);
    }
    desc->position = pose.position;
    desc->rotation = pose.rotation;
    return ASH_OK;
}

static void forget(ash_world *world, void *self) {
    (void)world;
    ((claims *)self)->boxes.count = 0;
}

static void restore(ash_world *world, void *self, const void *data, size_t size) {
    (void)data;
    (void)size;
    forget(world, self);
}

static void destroy(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), &((claims *)self)->boxes);
}

const ash_module ash__place_module = {
    .name = "machines.place",
    .needs = ASH_NEEDS(&ash__obstacles_module),
    .size = sizeof(claims),
    .destroy = destroy,
    .forget = forget,
    .restore = restore,
};
