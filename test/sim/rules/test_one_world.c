/* test_one_world.c: where the modules meet, in scenes on terrain. */
#include "sim/ai/fog.h"
#include "sim/rules/drivers.h"
#include "sim/rules/pickups.h"
#include "test/sim/ai/traffic.h"
#include "test/sim/rules/mission_files.h"

#include <stdio.h>
#include <stdlib.h>

/* clang-format off */
#define TANK(name, position, wave, more)                                                           \
    "{'name':'" name "','position':[" position "],'bake':{'wave':{'count':1}},'components':{"      \
    "'ash_wave':{'blueprint':'tank','size':5," wave "}," more "}},"
#define FIND "<FindNearestEnemy target='{e}'/>"

static const char yard[] = "....................\n"
                           ".3..................\n"
                           "....................\n"
                           "..........#.........\n"
                           "..........#.........\n"
                           "..........#.........\n"
                           "..........#.........\n"
                           "....................\n"
                           "....................\n"
                           "....................\n"
                           "....................\n";
/* clang-format on */

static ash_entity machine_of(ash_world *world, const char *wave) {
    return ash_get(world, named(world, wave), ash_family)->first_child;
}

static bool is_hurt(ash_world *world, const char *wave) {
    const ash_health *health = ash_get(world, machine_of(world, wave), ash_health);
    return health->current < health->maximum;
}

static void machines_with_no_sight_of_their_own_see_and_fight(void **state) {
    ash_world *world = *state;
    load_files(world,
               &(mission_files){TANK("a", "20,36,0", "'team':1,'tree':'tree'", "'ash_weapon':{}")
                                    TANK("b", "70,36,0", "'team':2", ""),
                                .tree = "<Sequence>" FIND "<FireAt target='{e}'/></Sequence>",
                                .map = yard});

    run_sync_ticks(world, 4);

    assert_true(is_hurt(world, "b"));
}

static void a_machine_drives_until_it_has_a_line_of_fire(void **state) {
    ash_world *world = *state;
    load_files(world, &(mission_files){
                          TANK("a", "24,20,0", "'team':1,'tree':'tree'", "'ash_weapon':{}")
                              TANK("b", "56,20,0", "'team':2", ""),
                          .tree = "<ReactiveSequence>" FIND "<ReactiveFallback><HasLineOfFire "
                                  "target='{e}'/><MoveTo target='{e}'/></ReactiveFallback>"
                                  "<FireAt target='{e}'/></ReactiveSequence>",
                          .map = yard});

    run_ticks(world, 60);
    assert_false(is_hurt(world, "b"));
    while (!is_hurt(world, "b")) {
        assert_true(ash_tick(world) < 600);
        run_sync_ticks(world, 1);
    }
}

static void take_cover(ash_world *world, const char *entities, const char *map) {
    load_files(world, &(mission_files){entities, .map = map,
                                       .tree = "<Sequence>" FIND "<TakeCover target='{e}'/>"
                                               "<Sleep msec='99000'/></Sequence>"});
    run_ticks(world, 2);
    assert_true(
        ash_machine_has_line_of_fire(world, machine_of(world, "b"), machine_of(world, "a")));

    run_sync_ticks(world, 900);
    assert_false(
        ash_machine_has_line_of_fire(world, machine_of(world, "b"), machine_of(world, "a")));
}

#define HIDER_AND_THREAT                                                                           \
    TANK("a", "52,40,0", "'team':1,'tree':'tree'", "'ash_body':{}")                                \
    TANK("b", "10,30,0", "'team':2", "'ash_weapon':{}")

static void a_machine_takes_cover_behind_a_wall(void **state) {
    take_cover(*state, HIDER_AND_THREAT, yard);
}

static void a_machine_takes_cover_behind_a_solid(void **state) {
    take_cover(*state,
               HIDER_AND_THREAT "{'position':[42,20,2],'components':{'ash_solid':[2,8,2]}},", NULL);
}

static void a_kit_gives_a_machine_its_blocks_back(void **state) {
    ash_world *world = *state;
    load_files(world,
               &(mission_files){
                   TANK("a", "20,36,0", "'team':1",
                        "'ash_collector':{},'ash_body':{}") "{'position':[22,36,0],'components':{'"
                                                            "ash_kit_spawner':{'share':1}}},",
                   .map = yard});
    assert_ok(ash_blast_raise(world, &(ash_blast){{22, 36, 2}, 1.2F, .damage = 100}));

    run_sync_ticks(world, 20);

    assert_true(ash_resource(world, ash_machine_totals)->blocks_destroyed > 0);
    assert_true(ash_get(world, machine_of(world, "a"), ash_machine)->firepower == 1);
    assert_false(ash_has(world, named(world, "a"), ash_faulted));
}

static void a_kit_keeps_out_of_walls_and_above_hills(void **state) {
    ash_world *world = *state;
    load_files(world, &(mission_files){"{'name':'kit','position':[2,6,0],'components':{"
                                       "'ash_health_kit':{},'ash_velocity':{'linear':[20,8,0]}}},",
                                       .map = yard});
    const ash_ground ground = ash_ground_get(world);
    float highest = 0;

    for (uint32_t tick = 0; tick < 300; tick++) {
        run_ticks(world, 1);
        const ash_vec3 at = ash_get(world, named(world, "kit"), ash_transform)->position;

        assert_true(at.x >= 0 && at.x < 40);
        assert_float_equal(at.z, ash_ground_height(&ground, at, NULL), 0.01F);
        highest = fmaxf(highest, at.z);
    }
    assert_true(highest > 1);
}

static void a_maps_object_stands_on_its_hill(void **state) {
    ash_world *world = *state;
    load_files(world, &(mission_files){.map = yard});

    assert_true(ash_get(world, named(world, "mark"), ash_transform)->position.z == 3);
}

static void what_is_put_where_it_cannot_be_is_refused(void **state) {
    static const char *const slips[][2] = {
        {"{'name':'e','descriptor':'objective.escort','components':{"
         "'ash_escort_point':[{'position':[9,9,0]},{'position':[42,20,0]}]}},",
         "entity \"e\": ash_escort_point[1], at 42, 20, is in a wall"},
        {"{'position':[38,20,0],'components':{'ash_machine':{'blueprint':'tank'}}},", "in a wall"},
        {"{'position':[6,6,0],'components':{'ash_machine':{'blueprint':'bar'}}},", "under a hill"},
        {"{'components':{'ash_mass':0}},", "ash_mass is from"}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(slips); i++) {
        ash_world *world = ash_world_create(NULL, NULL);
        ash_error err;

        assert_int_equal(try_files(world, &(mission_files){slips[i][0], .map = yard}, &err),
                         ASH_BAD_DATA);
        assert_contains(err.message, slips[i][1]);
        ash_world_destroy(world);
    }
}

/* ---- Random missions ---- */

enum { MAP_WIDTH = 28, MAP_HEIGHT = 22, TIME_LIMIT = 1200 };

typedef struct draft {
    ash_rng rng;
    char map[(MAP_WIDTH + 1) * MAP_HEIGHT + 1];
    char entities[4000];
} draft;

#define append(text, ...)                                                                          \
    (void)snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static unsigned below(draft *self, uint32_t limit) {
    return ash_rng_below(&self->rng, limit);
}

static const char *maybe(draft *self, const char *text) {
    return below(self, 2) ? text : "";
}

/* A hill, and some walls. The corners stay open, for the route. */
static void draw_map(draft *self) {
    const int top[2] = {(int)below(self, MAP_WIDTH), (int)below(self, MAP_HEIGHT)};
    char *cell = self->map;

    for (int y = 0; y < MAP_HEIGHT; y++, *cell++ = '\n') {
        for (int x = 0; x < MAP_WIDTH; x++) {
            *cell++ = (char)('0' + ASH_MAX(4 - ASH_MAX(abs(x - top[0]), abs(y - top[1])), 0));
        }
    }

    for (unsigned wall = below(self, 6); wall-- > 0;) {
        const unsigned step = below(self, 2) ? 1 : MAP_WIDTH + 1;
        cell = &self->map[(5 + below(self, MAP_HEIGHT - 14)) * (MAP_WIDTH + 1)];
        cell += 5 + below(self, MAP_WIDTH - 14);

        for (unsigned length = 1 + below(self, 5); length-- > 0; cell += step) {
            *cell = '#';
        }
    }
}

/* Anywhere: in a wall, on another, or off the map. */
static void add_place(draft *self, const char *name) {
    const int x = (int)below(self, 4 * MAP_WIDTH + 20) - 10;
    const int y = (int)below(self, 4 * MAP_HEIGHT + 20) - 10;
    append(self->entities, "{'name':'%s','position':[%d,%d,0],'yaw':%u,", name, x, y,
           below(self, 360));
}

static void add_wave(draft *self, const char *name, const char *fields) {
    static const char *const options[] = {"'ash_body':{},",
                                          "'ash_collector':{},",
                                          "'ash_scorer':{},",
                                          "'ash_drive':14,",
                                          "'ash_mover':{'speed':6},",
                                          "'ash_sight':{'radius':200},",
                                          "'ash_ballistics':{'speed':60,'drop':9,'push':900},"};

    add_place(self, name);
    append(self->entities, "'components':{'ash_wave':{'blueprint':'tank','size':%u,%s},",
           3 + below(self, 4), fields);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        append(self->entities, "%s", maybe(self, options[i]));
    }
    append(self->entities, "'ash_weapon':{'range':%u,'blast_radius':0.6}}},", 20 + below(self, 40));
}

static void add_cast(draft *self) {
    static const char *const objectives[] = {
        "attack','components':{'ash_objective':{'target':'reds',",
        "defend','components':{'ash_objective':{'target':'blues',",
        "extermination','components':{'ash_objective':{",
        "escort','components':{'ash_escort_point':[{'position':[8,8,0]},{'position':[104,80,0]}],"
        "'ash_objective':{'target':'blues',"};

    add_wave(self, "blues", "'team':1,'tree':'tree'");
    add_wave(self, "reds", "'team':2,'tree':'tree','radius':12,'toughness':0.3");
    add_wave(self, "ride", "'toughness':0.3");
    add_place(self, "bunker");
    append(self->entities, "'components':{'ash_solid':[%u,2,7]}},", 1 + below(self, 5));
    add_place(self, "kits");
    append(self->entities, "'components':{'ash_kit_spawner':{'limit':3,'speed':5}}},");
    append(self->entities, "{'name':'goal','descriptor':'objective.%s'team':1,'time_limit':%d}}},",
           objectives[below(self, COUNT_OF(objectives))], TIME_LIMIT);
}

/* clang-format off */
static const mission_files random_files = {
    .sections = "'resources':{'ash_player_team':[{'team':1,'machines':['ride']},"
                "{'team':2,'respawn_ticks':60,'machines':['ride']}],'ash_impact_rule':{},"
                "'ash_score_category':[{'name':'kills'},{'name':'damage'}]},",
    .tree = "<Parallel><KeepRunningUntilFailure><ForceSuccess><Sequence>" FIND
            "<FireAt target='{e}'/></Sequence></ForceSuccess></KeepRunningUntilFailure>"
            "<KeepRunningUntilFailure><ForceSuccess><ReactiveFallback>"
            "<ReactiveSequence><NextRoutePoint point='{p}'/><MoveTo goal='{p}'/></ReactiveSequence>"
            "<ReactiveSequence><HealthBelow/>" FIND "<TakeCover target='{e}'/></ReactiveSequence>"
            "<ReactiveSequence>" FIND "<Follow target='{e}' distance='16'/></ReactiveSequence>"
            "<Patrol route='8,8,0; 104,8,0; 104,80,0' within='8'/>"
            "</ReactiveFallback></ForceSuccess></KeepRunningUntilFailure></Parallel>",
    .graph = GRAPH(START("blues")
                   UNIT("blues", "spawn_wave", "'wave':'blues','count':3", "'reds'")
                   UNIT("reds", "spawn_wave", "'wave':'reds','count':4,'interval':9", "'begin'")
                   UNIT("begin", "set_objective", "'objective':'goal'", "'await'")
                   UNIT("await", "wait_objective", "'objective':'goal'",
                        "{'succeeded':'pay','failed':'end'}")
                   UNIT("pay", "grant_reward", "'item':'scrap','team':1", "'end'")
                   VALUE("end", "end_match", "'outcome':'over'"))};
/* clang-format on */

static void refuse_fault(void *user, const ash_fault *fault) {
    fail_msg("seed %u: %s: %s", *(const unsigned *)user, fault->name, fault->message);
}

static void play_random_mission(unsigned seed) {
    draft self = {.rng = {seed}};
    mission_files files = random_files;
    draw_map(&self);
    add_cast(&self);
    files.entities = self.entities;
    files.map = self.map;

    ash_world *world = ash_world_create(&(ash_world_desc){.seed = seed}, NULL);
    traffic watch = {0};
    ash_error err;
    load_files(world, &files);
    assert_ok(ash_faults_install(world, &(ash_faults_desc){refuse_fault, &seed}, NULL));
    assert_ok(ash_submit(world, 1, ash_player_join, {.team = 1}));
    assert_ok(ash_submit(world, 2, ash_player_join, {.team = 2}));

    while (!ash_resource(world, ash_match_result)) {
        for (uint32_t player = 1; player <= 2; player++) {
            ash_driver_input input;
            if (ash_bot_think(world, player, &input) == ASH_OK) {
                assert_ok(ash_submit(world, player, ash_driver_input, input));
            }
        }

        (ash_tick(world) % 400 < 100 ? run_sync_ticks : run_ticks)(world, 1);
        if (traffic_check(&watch, world, &err) != ASH_OK) {
            fail_msg("seed %u: %s", seed, err.message);
        }
        assert_true(ash_tick(world) < TIME_LIMIT + 60);
    }
    ash_world_destroy(world);
}

/* `make test-missions` sets SEEDS. */
static void random_missions_end_with_no_machine_in_a_wall_or_stuck(void **state) {
    const char *seeds = getenv("SEEDS");
    (void)state;

    for (unsigned seed = 1; seed <= 6 * (seeds ? strtoul(seeds, NULL, 10) : 1); seed++) {
        play_random_mission(seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(machines_with_no_sight_of_their_own_see_and_fight),
        world_test(a_machine_drives_until_it_has_a_line_of_fire),
        world_test(a_machine_takes_cover_behind_a_wall),
        world_test(a_machine_takes_cover_behind_a_solid),
        world_test(a_kit_gives_a_machine_its_blocks_back),
        world_test(a_kit_keeps_out_of_walls_and_above_hills),
        world_test(a_maps_object_stands_on_its_hill),
        cmocka_unit_test(what_is_put_where_it_cannot_be_is_refused),
        cmocka_unit_test(random_missions_end_with_no_machine_in_a_wall_or_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
