/* routes.c: follows a route with the planners that its traveller will use in play, so the two
 * agree on what is passable. */
#include "sim/rules/mission/routes.h"

#include "sim/ai/movement.h"
#include "sim/ai/movement/roadmap.h"
#include "sim/ai/terrain.h"
#include "sim/rules/mission/waves.h"

/* A way of more straight stretches than this is taken to be open. */
enum { MOST_LEGS = 256 };

typedef struct planner {
    ash_world *world;
    const ash_terrain *terrain;
    ash_pathfinder *cells;
    ash__roadmaps roadmaps;
    ash_vec3 half;
    float radius; /* 0 for a walker, which needs only open cells. */
} planner;

/* Zero for what is neither a wave nor a machine. */
static ash_vec3 half_size_of(const ash_world *world, ash_entity entity) {
    const ash_wave *wave = ash_get(world, entity, ash_wave);
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_blueprint *model = wave ? ash_blueprint_get(world, wave->blueprint) : NULL;
    if (model) {
        return ash__half_size(world, wave->blueprint, ash__wave_block_size(wave, model));
    }
    return machine ? ash__half_size(world, machine->blueprint, machine->block_size)
                   : ash_vec3_make(0, 0, 0);
}

float ash__steering_radius(const ash_world *world, ash_entity entity) {
    const ash_mover *mover = ash_get(world, entity, ash_mover);
    const float radius = ash__turning_radius(half_size_of(world, entity));

    return radius > 0 && mover ? ASH_MAX(radius, mover->radius) : radius;
}

static bool is_open(const planner *self, ash_vec3 place) {
    return ash_terrain_is_open(self->world, ash_terrain_cell(self->terrain, place));
}

/* This and the next return ASH_NOT_FOUND if there is no way. From or to a wall, a mover makes do
 * with the nearest open cell, so that is not judged. */
static ash_status walk(const planner *self, ash_vec3 from, ash_vec3 to) {
    if (!is_open(self, from) || !is_open(self, to)) {
        return ASH_OK;
    }
    return ash_pathfinder_find(self->cells, ash_terrain_cell(self->terrain, from),
                               ash_terrain_cell(self->terrain, to), &(ash_route){0});
}

static ash_status drive(planner *self, ash_vec3 from, ash_vec3 to) {
    const ash__obstacles none = {0};
    ash__leg leg = {from, ASH__LEG_ONWARD};

    for (uint32_t i = 0; i < MOST_LEGS && leg.kind == ASH__LEG_ONWARD; i++) {
        const ash__trip trip = {
            .traveller = {.all = &none, .position = leg.end, .half = self->half},
            .radius = self->radius,
            .goal = to};
        ASH_TRY(ash__first_leg(self->world, &self->roadmaps, &trip, &leg));
    }
    return leg.kind == ASH__LEG_NONE ? ASH_NOT_FOUND : ASH_OK;
}

static ash_status follow(planner *self, const ash__itinerary *route, ash_error *err) {
    const ash_transform *pose = ash_get(self->world, route->traveller, ash_transform);
    const bool has_start = pose && route->from_its_place && is_open(self, pose->position);
    const char *name = route->points->name;
    uint32_t count;
    const char *points = ash_buffer_get_id(self->world, route->owner, route->points, &count);

    for (uint32_t i = has_start ? 0 : 1; i < count; i++) {
        const char *origin = i == 0 ? "where its traveller starts" : "the one before";
        ash_vec3 from;
        ash_vec3 to;
        memcpy(&to, points + (size_t)i * route->points->size, sizeof to);
        memcpy(&from,
               i == 0 ? (const void *)&pose->position
                      : points + (size_t)(i - 1) * route->points->size,
               sizeof from);

        ash_status status = walk(self, from, to);
        if (status == ASH_NOT_FOUND) {
            return ash_fail(err, ASH_BAD_DATA, "walls cut %s[%u] off from %s", name, (unsigned)i,
                            origin);
        }

        status = status == ASH_OK && self->radius > 0 ? drive(self, from, to) : status;
        if (status == ASH_NOT_FOUND) {
            return ash_fail(err, ASH_BAD_DATA,
                            "the way to %s[%u] from %s is too narrow: its machine needs a gap "
                            "of about %.1f",
                            name, (unsigned)i, origin, (double)ash__narrowest_gap(self->half));
        }
        if (status != ASH_OK) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

ash_status ash__route_check(ash_world *world, const ash__itinerary *route, ash_error *err) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    if (!terrain || !ash_has_id(world, route->owner, route->points)) {
        return ASH_OK;
    }

    const ash_pathfinder_desc desc = {terrain->width, terrain->height,
                                      .allocator = *ash_world_allocator(world)};
    planner self = {world, terrain, ash_pathfinder_create(&desc, err),
                    .half = half_size_of(world, route->traveller),
                    .radius = ash__steering_radius(world, route->traveller)};
    if (!self.cells) {
        return err->status;
    }

    for (ash_cell cell = {0, 0}; cell.y < (int32_t)terrain->height; cell.y++) {
        for (cell.x = 0; cell.x < (int32_t)terrain->width; cell.x++) {
            (void)ash_pathfinder_set_open(self.cells, cell, ash_terrain_is_open(world, cell));
        }
    }

    const ash_status status = follow(&self, route, err);
    ash__roadmaps_release(&desc.allocator, &self.roadmaps);
    ash_pathfinder_destroy(self.cells);
    return status;
}
