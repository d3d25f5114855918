/* traffic.h: watches a world's machines, for what must never happen to one in any mission. */
#ifndef TEST_TRAFFIC_H
#define TEST_TRAFFIC_H

#include "sim/base/maths.h"

enum { TRAFFIC_MACHINES = 256, TRAFFIC_STUCK_TICKS = 600 };

/* A body's contacts are soft, so it may press this far into a wall. */
#define TRAFFIC_SLOP 0.15F

/* All zero has seen nothing yet. It serves one world. */
typedef struct traffic {
    ash_query machines;
    struct traffic_trip {
        ash_entity machine;
        ash_vec3 place; /* Where it was when it last had got somewhere. */
        uint32_t ticks; /* That it has tried since. A move that fails does not end the count. */
    } trips[TRAFFIC_MACHINES];
    uint32_t trip_count;
} traffic;

/* Call it after each tick. Fails, and says which machine and where, if any block is inside a wall
 * or off the map, or if a machine has tried to go somewhere for TRAFFIC_STUCK_TICKS and is still
 * within its radius of where it began. */
ash_status traffic_check(traffic *self, ash_world *world, ash_error *err);

#endif
