/* traffic.c: asks the blocks themselves, through overlaps, and so shares no code with driving. */
#include "test/sim/ai/traffic.h"

#include "sim/ai/movement.h"
#include "sim/machines/machines.h"

static ash_status report(const ash_world *world, ash_entity machine, const char *fault,
                         ash_error *err) {
    const ash_vec3 at = ash_get(world, machine, ash_transform)->position;

    return ash_fail(err, ASH_INVALID, "tick %u: machine %u, at %.1f, %.1f, %.1f, %s",
                    (unsigned)ash_tick(world), (unsigned)machine.bits, (double)at.x, (double)at.y,
                    (double)at.z, fault);
}

static bool enters_cell(ash_world *world, ash_entity machine, ash_cell cell) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    const float half = terrain->cell_size / 2 - TRAFFIC_SLOP;
    const ash_box column = {ash_terrain_centre(terrain, cell), .half_size = {half, half, 1000}};

    return ash_overlap_box(world, &column, &(ash_hit_filter){.only = machine}, NULL, 0) > 0;
}

/* A cell outside the grid is blocked too. */
static ash_status check_ground(ash_world *world, ash_entity machine, ash_error *err) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const uint32_t *size = ash_blueprint_get(world, state->blueprint)->size;
    const ash_vec3 corner = {(float)size[0] / 2, (float)size[1] / 2, (float)size[2]};
    const int32_t reach =
        (int32_t)(ash_vec3_length(corner) * state->block_size / terrain->cell_size) + 1;

    const ash_cell home =
        ash_terrain_cell(terrain, ash_get(world, machine, ash_transform)->position);
    if ((uint32_t)home.x >= terrain->width || (uint32_t)home.y >= terrain->height) {
        return report(world, machine, "is off the map", err);
    }

    for (int32_t y = home.y - reach; y <= home.y + reach; y++) {
        for (int32_t x = home.x - reach; x <= home.x + reach; x++) {
            const ash_cell cell = {x, y};
            if (!ash_terrain_is_open(world, cell) && enters_cell(world, machine, cell)) {
                return report(world, machine, "is in a wall or over the edge", err);
            }
        }
    }
    return ASH_OK;
}

/* Takes the place of a machine that has gone, if this one is new. NULL if there is none. */
static struct traffic_trip *trip_of(traffic *self, const ash_world *world, ash_entity machine) {
    struct traffic_trip *spare = NULL;

    for (uint32_t i = 0; i < self->trip_count; i++) {
        if (self->trips[i].machine.bits == machine.bits) {
            return &self->trips[i];
        }
        spare = ash_alive(world, self->trips[i].machine) ? spare : &self->trips[i];
    }

    if (!spare && self->trip_count < TRAFFIC_MACHINES) {
        spare = &self->trips[self->trip_count++];
    }
    if (spare) {
        *spare = (struct traffic_trip){.machine = machine};
    }
    return spare;
}

static ash_status check_headway(traffic *self, const ash_world *world, ash_entity machine,
                                ash_error *err) {
    const ash_mover *mover = ash_get(world, machine, ash_mover);
    const ash_vec3 at = ash_get(world, machine, ash_transform)->position;
    struct traffic_trip *trip = trip_of(self, world, machine);
    if (!trip) {
        return report(world, machine, "is one more than can be watched", err);
    }

    /* One that has lost most of its wheels may only drag itself along. */
    const bool is_content = !mover || ash_get(world, machine, ash_machine)->mobility < 0.5F ||
                            mover->state == ASH_MOVE_IDLE || mover->state == ASH_MOVE_ARRIVED;
    if (is_content || ash_vec3_distance(at, trip->place) > mover->radius) {
        *trip = (struct traffic_trip){machine, at, 0};
        return ASH_OK;
    }

    trip->ticks += mover->state == ASH_MOVE_WALKING;
    return trip->ticks < TRAFFIC_STUCK_TICKS ? ASH_OK : report(world, machine, "is stuck", err);
}

ash_status traffic_check(traffic *self, ash_world *world, ash_error *err) {
    if (!self->machines.bits) {
        self->machines =
            ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_machine)}}, err);
    }

    for (ash_iter it = ash_iterate(world, self->machines); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (ash_resource(world, ash_terrain)) {
                ASH_TRY(check_ground(world, it.entities[row], err));
            }
            ASH_TRY(check_headway(self, world, it.entities[row], err));
        }
    }
    return ASH_OK;
}
