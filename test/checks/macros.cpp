/* macros.cpp: the typed macros of ecs.h, from C++17. With KEEP_A_TEMPORARY or LIST_TWO_TEXTS it
 * must not compile. */
#include "ecs/ecs.h"

struct Position {
    float x, y;
};
ASH_COMPONENT(Position, 0, ASH_FIELD(Position, x), ASH_FIELD(Position, y));

struct Speed {
    float down;
};
ASH_COMPONENT(Speed, 0, ASH_FIELD(Speed, down));
ASH_TAG(Falling, 0);

#ifdef LIST_TWO_TEXTS
struct Crew {
    char names[2][8];
};
ASH_COMPONENT(Crew, 0, ASH_FIELD(Crew, names));
#endif

static void fall(ash_iter *it) {
    Position *position = ash_write(it, Position);
    const Speed *speed = ash_read(it, Speed);
    ASH_EACH(it, row) { position[row].y -= speed[row].down; }
}

int main() {
    ash_world *world = ash_world_create(nullptr, nullptr);

    ash_system_desc system{};
    system.name = "fall";
    system.run = fall;
    system.query.terms[0] = ASH_WRITE(Position);
    system.query.terms[1] = ASH_READ(Speed);
    ash_system_add(world, &system, nullptr);

    const Speed speed{2};
#ifdef KEEP_A_TEMPORARY
    const ash_value kept = ASH_VALUE(Speed, {2});
#else
    const ash_value kept = ASH_VALUE(Speed, speed);
#endif
    const ash_entity stone =
        ash_spawn_with(world, ASH_VALUE(Position, {0, 10}), kept, ASH_DEFAULT(Falling));
    const ash_entity lone = ash_spawn_with(world, ASH_DEFAULT(Position));
    ash_set(world, lone, Speed, {3});
    ash_step(world, nullptr);

    const bool good = ash_has(world, stone, Falling) && ash_get(world, stone, Position)->y == 8 &&
                      ash_get(world, lone, Position)->y == -3;
    ash_world_destroy(world);
    return good ? 0 : 1;
}
