/* watched.c: a game that uses only ecs/, with the inspector, a timeline and a view of its own.
 *
 *     watched 600    serves for 600 seconds; with no argument it runs one tick and stops
 */
#define _POSIX_C_SOURCE 200809L

#include "net/inspect/inspect.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

ASH_STRUCT(Name, (char, text, 48));
ASH_DEFINE(Name, 0);

ASH_STRUCT(Position, (float, x), (float, y), (float, z));
ASH_DEFINE(Position, 0);

ASH_STRUCT(Bounce, (float, speed), (uint16_t, count), (ash_entity, neighbour));
ASH_DEFINE(Bounce, 0);

enum { SIDE = 6, TICK_RATE = 60 };

static void bounce(ash_iter *it) {
    Position *position = ash_write(it, Position);
    Bounce *ball = ash_write(it, Bounce);

    ASH_EACH(it, row) {
        position[row].z += ball[row].speed / TICK_RATE;
        ball[row].speed -= 10.0F / TICK_RATE;

        if (position[row].z < 0) {
            position[row].z = 0;
            ball[row].speed = 8;
            ball[row].count++;
        }
    }
}

/* The timeline replays in a second world, so set-up is apart from spawning. */
static ash_world *create_world(void) {
    const ash_system_desc system = {
        .name = "bounce", .run = bounce, .query.terms = {ASH_WRITE(Position), ASH_WRITE(Bounce)}};

    ash_world *world = ash_world_create(NULL, NULL);
    if (!world || ash_register(world, ASH_ID(Name), NULL) != ASH_OK ||
        ash_system_add(world, &system, NULL) != ASH_OK) {
        exit(EXIT_FAILURE);
    }
    return world;
}

static void spawn_balls(ash_world *world) {
    ash_entity last = ASH_NO_ENTITY;

    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            Name name = {0};
            (void)snprintf(name.text, sizeof name.text, "ball %c%d", 'a' + row, column + 1);

            const Position at = {(float)column * 2, (float)row * 2, (float)(row + column) / 3};
            last = ash_spawn_with(world, ASH_VALUE(Name, name), ASH_VALUE(Position, at),
                                  ASH_VALUE(Bounce, {.neighbour = last}));
        }
    }
}

/* A tab of the page's own, which shows the selected ball's bounce as JSON. */
static ash_status write_bounce(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    const Bounce *ball = ash_get(request->world, request->entity, Bounce);
    (void)err;
    return ball ? ash_value_json(ASH_ID(Bounce), ball, ash_bytes_sink(json)) : ASH_OK;
}

int main(int argc, char **argv) {
    ash_world *world = create_world();
    ash_world *past = create_world();
    spawn_balls(world);

    ash_error err;
    const ash_inspector_desc desc = {.page = ash_viewer_page, .title = "balls", .past = past};
    const ash_view_desc view = {"bounce", ASH_VIEW_ENTITY, write_bounce, NULL};

    ash_inspector *inspector = ash_inspector_create(world, &desc, &err);
    ash_status status = inspector ? ash_inspector_view_add(inspector, &view, &err) : err.status;
    puts(ash_inspector_url(inspector));
    (void)fflush(stdout);

    const long frames = argc > 1 ? strtol(argv[1], NULL, 10) * TICK_RATE : 1;
    for (long frame = 0; frame < frames && status == ASH_OK; frame++) {
        for (uint32_t ticks = ash_inspector_poll(inspector); ticks > 0 && !status; ticks--) {
            status = ash_step(world, &err);
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TICK_RATE}, NULL);
    }

    if (status != ASH_OK) {
        (void)fprintf(stderr, "%s\n", err.message);
    }
    ash_inspector_destroy(inspector);
    ash_world_destroy(past);
    ash_world_destroy(world);
    return status == ASH_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
