/* hello.c: a stone falls, and the tick is rolled back. */
#include "ecs/ecs.h"

#include <stdio.h>

ASH_STRUCT(Position, (float, x), (float, y));
ASH_STRUCT(Velocity, (float, x), (float, y));

ASH_DEFINE(Position, 0);
ASH_DEFINE(Velocity, 0);

static void move(ash_iter *it) {
    Position *position = ash_write(it, Position);
    const Velocity *velocity = ash_read(it, Velocity);

    ASH_EACH(it, row) {
        position[row].x += velocity[row].x;
        position[row].y += velocity[row].y;
    }
}

int main(void) {
    ash_world *world = ash_world_create(NULL, NULL);
    const ash_system_desc system = {
        .name = "move", .run = move, .query.terms = {ASH_WRITE(Position), ASH_READ(Velocity)}};
    ash_system_add(world, &system, NULL);

    const ash_entity stone =
        ash_spawn_with(world, ASH_VALUE(Position, {0, 10}), ASH_VALUE(Velocity, {0, -1}));
    const uint64_t hash = ash_hash(world);

    ash_checkpoint(world, NULL);
    ash_step(world, NULL);
    printf("after one tick: y = %g\n", ash_get(world, stone, Position)->y);

    ash_restore(world, 0, NULL, NULL);
    printf("rolled back:    y = %g\n", ash_get(world, stone, Position)->y);

    const bool same = ash_hash(world) == hash;
    ash_world_destroy(world);
    return same ? 0 : 1;
}
