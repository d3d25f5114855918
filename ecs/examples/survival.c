/* survival.c: a player holds off two waves of enemies, inside a host engine of its own.
 *
 * The simulation knows nothing of the host. Each entity is linked to a host object by a local
 * component: sync in reads the object, sync out writes it, and listeners hide, show and release
 * it. The HUD is a layer apart, which only listens to the bus. */
#include "ecs/ecs.h"

#include <stdio.h>
#include <stdlib.h>

enum { WAVE_SIZE = 4, ENEMIES = 2 * WAVE_SIZE, PLAYER_HP = 20, ENEMY_HP = 3 };
enum { RANGE = 6, SHOT_TICKS = 2, LAST_TICK = 600 };

/* ---- The simulation ---- */

ASH_STRUCT(Position, (int32_t, x));
ASH_STRUCT(Health, (int32_t, hp));
ASH_STRUCT(Match, (ash_entity, player), (uint32_t, kills),
           (ash_group, reserve) /* The second wave, parked until the first is beaten. */);
ASH_STRUCT(Wounded, (int32_t, hp_left));

ASH_DEFINE(Position, 0);
ASH_DEFINE(Health, 0);
ASH_DEFINE(Match, ASH_RESOURCE);
ASH_TAG(Player, 0);
ASH_TAG(Enemy, 0);

/* Events. */
ASH_DEFINE(Wounded, 0);
ASH_TAG(Killed, 0);

static int32_t player_x(const ash_world *world) {
    return ash_get(world, ash_resource(world, Match)->player, Position)->x;
}

static void chase(ash_iter *it) {
    const int32_t goal = player_x(it->world);
    Position *position = ash_write(it, Position);

    ASH_EACH(it, row) {
        const int32_t x = position[row].x;
        position[row] = (Position){x + (x < goal) - (x > goal)};
    }
}

static void shoot(ash_iter *it) {
    const int32_t from = player_x(it->world);
    const Position *position = ash_read(it, Position);
    Health *health = ash_write(it, Health);

    ASH_EACH(it, row) {
        if (abs(position[row].x - from) <= RANGE) {
            health[row].hp--;
        }
    }
}

static void bite(ash_iter *it) {
    const ash_entity player = ash_resource(it->world, Match)->player;
    const Position *position = ash_read(it, Position);

    ASH_EACH(it, row) {
        if (abs(position[row].x - player_x(it->world)) <= 2) {
            Health *health = ash_edit(it->world, player, Health);
            health->hp--;
            ash_emit(it->world, Wounded, {health->hp});
        }
    }
}

static void bury(ash_iter *it) {
    const Health *health = ash_read(it, Health);

    ASH_EACH(it, row) {
        if (health[row].hp > 0) {
            continue;
        }

        Match *match = ash_edit(it->world, ASH_WORLD, Match);
        ash_despawn(it->world, it->entities[row]);
        ash_emit_id(it->world, ASH_ID(Killed), NULL);
        if (++match->kills == WAVE_SIZE) {
            ash_set_parked(it->world, match->reserve, false);
        }
    }
}

/* ---- The host: a stand-in for an engine's scene ---- */

typedef struct scene_object {
    int32_t x;
    bool in_use;
    bool hidden;
} scene_object;

typedef struct scene {
    scene_object objects[1 + ENEMIES];
    uint32_t made;
    ash_query linked;
} scene;

/* The link. Being local, it stays out of hashes and saves. */
typedef struct View {
    uint32_t object;
} View;

ASH_LOCAL_COMPONENT(View);

static scene_object *object_of(const ash_iter *it, size_t row) {
    scene *host = it->user;
    return &host->objects[ash_get(it->world, it->entities[row], View)->object];
}

static void make_objects(ash_iter *it) {
    scene *host = it->user;
    const Position *position = ash_read(it, Position);

    ASH_EACH(it, row) {
        host->objects[host->made] = (scene_object){.x = position[row].x, .in_use = true};
        ash_set(it->world, it->entities[row], View, {host->made++});
    }
}

static void release_objects(ash_iter *it) {
    scene *host = it->user;
    const View *view = ash_read(it, View);

    ASH_EACH(it, row) {
        host->objects[view[row].object].in_use = false;
    }
}

/* A notice names a group and no rows, so the host looks up its own objects. */
static void show_or_hide_group(ash_iter *notice) {
    scene *host = notice->user;
    const bool parked = ash_group_state_of(notice->world, notice->group) == ASH_GROUP_PARKED;

    for (ash_iter it = ash_iterate_group(notice->world, host->linked, notice->group);
         ash_next(&it);) {
        it.user = host;
        ASH_EACH(&it, row) {
            object_of(&it, row)->hidden = parked;
        }
    }
}

/* The host moves the player. A game that records or rolls back would submit this as an input. */
static void sync_in(ash_iter *it) {
    Position *position = ash_write(it, Position);

    ASH_EACH(it, row) {
        position[row].x = object_of(it, row)->x;
    }
}

static void sync_out(ash_iter *it) {
    const Position *position = ash_read(it, Position);

    ASH_EACH(it, row) {
        object_of(it, row)->x = position[row].x;
    }
}

static uint32_t count_objects(const scene *host, bool hidden) {
    uint32_t count = 0;

    for (uint32_t i = 0; i < host->made; i++) {
        count += host->objects[i].in_use && host->objects[i].hidden == hidden;
    }
    return count;
}

/* ---- The HUD ---- */

typedef struct hud {
    int32_t hp;
    uint32_t kills;
} hud;

static void show_wound(void *user, const ash_event *event) {
    ((hud *)user)->hp = ((const Wounded *)event->value)->hp_left;
}

static void show_kill(void *user) {
    ((hud *)user)->kills++;
}

/* ---- Putting them together ---- */

static void expect(bool holds, const char *what) {
    if (!holds) {
        (void)fprintf(stderr, "survival: expected %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void add_rules(ash_world *world, scene *host) {
    const ash_system_desc systems[] = {
        {.name = "sync in",
         .run = sync_in,
         .user = host,
         .phase = ASH_SYNC_IN,
         .query.terms = {ASH_WRITE(Position), ASH_READ(Player), ASH_READ(View)}},
        {.name = "chase", .run = chase, .query.terms = {ASH_WRITE(Position), ASH_READ(Enemy)}},
        {.name = "shoot",
         .run = shoot,
         .every = SHOT_TICKS,
         .query.terms = {ASH_READ(Position), ASH_WRITE(Health), ASH_READ(Enemy)}},
        {.name = "bite", .run = bite, .query.terms = {ASH_READ(Position), ASH_READ(Enemy)}},
        {.name = "bury",
         .run = bury,
         .phase = ASH_CLEANUP,
         .query.terms = {ASH_READ(Health), ASH_READ(Enemy)}},
        {.name = "sync out",
         .run = sync_out,
         .user = host,
         .phase = ASH_SYNC_OUT,
         .role = ASH_PRESENTATION,
         .query.terms = {ASH_READ(Position), ASH_READ(View)}},
    };
    const ash_listener_desc listeners[] = {
        {.name = "make", .run = make_objects, .on = ASH_ON_ADD, .terms = {ASH_READ(Position)}},
        {.name = "release",
         .run = release_objects,
         .on = ASH_ON_RELEASE,
         .terms = {ASH_READ(View)}},
        {.name = "hide", .run = show_or_hide_group, .on = ASH_ON_PARK},
        {.name = "show", .run = show_or_hide_group, .on = ASH_ON_WAKE},
    };

    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        expect(ash_system_add(world, &systems[i], NULL) == ASH_OK, "a system to be added");
    }
    for (size_t i = 0; i < sizeof listeners / sizeof *listeners; i++) {
        ash_listener_desc listener = listeners[i];
        listener.user = host;
        listener.role = ASH_PRESENTATION;
        expect(ash_listener_add(world, &listener, NULL) == ASH_OK, "a listener to be added");
    }
    host->linked = ash_query_create(
        world, &(ash_query_desc){.terms = {ASH_READ(View)}, .include_parked = true}, NULL);
}

static Match start_match(ash_world *world) {
    const Position starts[WAVE_SIZE] = {{-30}, {21}, {34}, {45}};
    const ash_descriptor_desc enemy = {
        .name = "enemy", .values = ASH_VALUES(ASH_VALUE(Health, {ENEMY_HP}), ASH_DEFAULT(Enemy))};
    ash_spawn_desc wave = {.descriptor = ash_descriptor_add(world, &enemy, NULL),
                           .values = ASH_VALUES(ASH_ARRAY(Position, starts, WAVE_SIZE)),
                           .count = WAVE_SIZE};

    Match match = {.reserve = ash_group_create(world)};
    match.player = ash_spawn_with(world, ASH_DEFAULT(Position), ASH_VALUE(Health, {PLAYER_HP}),
                                  ASH_DEFAULT(Player));
    expect(ash_spawn_many(world, &wave, NULL) == ASH_OK, "the first wave");

    wave.group = match.reserve;
    expect(ash_spawn_many(world, &wave, NULL) == ASH_OK, "the second wave");
    expect(ash_set(world, ASH_WORLD, Match, match) == ASH_OK, "the match");
    return match;
}

static void step(ash_world *world) {
    ash_error err;

    if (ash_step(world, &err) != ASH_OK) {
        (void)fprintf(stderr, "survival: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    scene host = {.made = 0};
    hud display = {.hp = PLAYER_HP};
    ash_world *world = ash_world_create(NULL, NULL);
    expect(world != NULL, "a world");

    ash_bus *bus = ash_world_bus(world);
    ash_subscribe(
        bus, &(ash_subscription){.type = ASH_ID(Wounded), .handle = show_wound, .user = &display});
    ash_subscribe(
        bus, &(ash_subscription){.type = ASH_ID(Killed), .signal = show_kill, .user = &display});
    add_rules(world, &host);
    const Match match = start_match(world);

    step(world);
    ash_set_parked(world, match.reserve, true);
    step(world);
    expect(count_objects(&host, true) == WAVE_SIZE, "the parked wave to be hidden");

    host.objects[ash_get(world, match.player, View)->object].x = 3;
    while (display.kills < ENEMIES && display.hp > 0 && ash_tick(world) < LAST_TICK) {
        step(world);
    }

    printf("%u kills in %u ticks, with %d of %d hp left\n", (unsigned)display.kills,
           (unsigned)ash_tick(world), (int)display.hp, PLAYER_HP);
    expect(player_x(world) == 3, "the player to be where the host put it");
    expect(display.kills == ENEMIES && display.hp > 0, "the player to survive both waves");
    expect(display.hp == ash_get(world, match.player, Health)->hp,
           "the HUD to show the true health");
    expect(count_objects(&host, false) == 1, "only the player's object to be left");

    ash_world_destroy(world);
    expect(count_objects(&host, false) + count_objects(&host, true) == 0,
           "every object to be released");
    return EXIT_SUCCESS;
}
