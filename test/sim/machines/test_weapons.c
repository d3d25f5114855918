/* test_weapons.c: triggers, shells, and what stands in a shot's way. */
#include "sim/ai/terrain.h"
#include "sim/physics/physics.h"
#include "test/sim/ai/tanks.h"
#include "test/sim/base/faults.h"

#include <stdlib.h>

typedef struct range {
    ash_world *world;
    ash_entity gunner;
    ash_entity target; /* 40 metres ahead of it. */
    uint32_t hits;
    ash_hit_event hit;
    ash_kill_event kill;
} range;

static void note_hit(void *user, const ash_event *event) {
    range *self = user;
    self->hits++;
    self->hit = *(const ash_hit_event *)event->value;
}

static void note_kill(void *user, const ash_event *event) {
    ((range *)user)->kill = *(const ash_kill_event *)event->value;
}

static ash_entity spawn_tank(ash_world *world, float x, uint32_t team) {
    const ash_weapon weapon = {
        .range = 80, .blast_radius = 0.3F, .damage = 100, .reload_ticks = 10};
    return ash_pool_take(world,
                         &(ash_machine_desc){tank_blueprint(world),
                                             {x, 20, 0},
                                             .block_size = 0.5F,
                                             .team = team,
                                             .values = ASH_VALUES(ASH_VALUE(ash_weapon, weapon))},
                         NULL);
}

static int set_up(void **state) {
    range *self = calloc(1, sizeof *self);
    *state = self;
    self->world = ash_world_create(NULL, NULL);
    assert_ok(ash_physics_install(self->world, NULL, NULL));
    assert_ok(ash_terrain_install(self->world, NULL, NULL));
    assert_ok(ash_terrain_set(self->world, &(ash_terrain_map){30, 10, .cell_size = 4}, NULL));

    ash_bus *bus = ash_world_bus(self->world);
    assert_ok(
        ash_subscribe(bus, &(ash_subscription){ASH_ID(ash_hit_event), note_hit, .user = self}));
    assert_ok(
        ash_subscribe(bus, &(ash_subscription){ASH_ID(ash_kill_event), note_kill, .user = self}));
    self->gunner = spawn_tank(self->world, 10, 1);
    self->target = spawn_tank(self->world, 50, 2);
    return 0;
}

static int tear_down(void **state) {
    ash_world_destroy(((range *)*state)->world);
    free(*state);
    return 0;
}

#define range_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void hold_trigger(const range *self, ash_vec3 point) {
    assert_ok(ash_set(self->world, self->gunner, ash_aim, {point, true}));
}

static void build_wall(const range *self) {
    for (int32_t y = 0; y < 10; y++) {
        assert_ok(ash_terrain_set_open(self->world, (ash_cell){7, y}, false));
    }
}

static int32_t damage_of(const range *self, ash_entity machine) {
    const ash_health *health = ash_get(self->world, machine, ash_health);
    return health->maximum - health->current;
}

static void a_held_trigger_fires_once_for_each_reload(void **state) {
    range *self = *state;
    hold_trigger(self, ash_vec3_make(50, 20, 1));

    run_sync_ticks(self->world, 31);

    assert_int_equal(self->hits, 4);
    assert_same(self->hit.shooter, self->gunner);
    assert_same(self->hit.target, self->target);
    assert_true(damage_of(self, self->target) >= 3);
}

static void hitscan_goes_through_its_point_as_far_as_its_range(void **state) {
    range *self = *state;
    hold_trigger(self, ash_vec3_make(45, 20, 1.1F));
    run_ticks(self->world, 1);
    assert_int_equal(self->hits, 1);

    ash_edit(self->world, self->gunner, ash_weapon)->range = 30;
    run_ticks(self->world, 20);
    assert_int_equal(self->hits, 1);
}

static void a_shot_passes_through_a_teammate(void **state) {
    range *self = *state;
    const ash_entity mate = spawn_tank(self->world, 30, 1);
    hold_trigger(self, ash_vec3_make(50, 20, 1));

    run_ticks(self->world, 2);

    assert_same(self->hit.target, self->target);
    assert_int_equal(damage_of(self, mate), 0);
}

static void a_wall_stops_hitscan_shells_and_aiming(void **state) {
    range *self = *state;
    assert_true(ash_machine_has_line_of_fire(self->world, self->gunner, self->target));
    build_wall(self);

    assert_false(ash_machine_has_line_of_fire(self->world, self->gunner, self->target));
    assert_int_equal(ash_machine_fire(self->world, self->gunner, self->target), ASH_BLOCKED);

    hold_trigger(self, ash_vec3_make(50, 20, 1));
    run_ticks(self->world, 30);
    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {.speed = 2000}));
    run_ticks(self->world, 30);
    assert_int_equal(self->hits, 0);
}

static void a_solid_takes_the_line_of_fire_and_the_shot(void **state) {
    range *self = *state;
    const ash_entity bunker =
        ash_spawn_with(self->world, ASH_VALUE(ash_transform, {.position = {30, 20, 2}}),
                       ASH_VALUE(ash_solid, {{1, 5, 2}}));

    assert_false(ash_machine_has_line_of_fire(self->world, self->gunner, self->target));
    assert_int_equal(ash_machine_fire(self->world, self->gunner, self->target), ASH_FIRED);
    assert_same(self->hit.target, bunker);
}

static void a_shell_takes_its_time_and_is_lofted_onto_its_point(void **state) {
    range *self = *state;
    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {.speed = 40, .drop = 9.81F}));
    ash_edit(self->world, self->gunner, ash_weapon)->reload_ticks = 1000;
    hold_trigger(self, ash_vec3_make(47.5F, 20, 1));

    run_sync_ticks(self->world, 50);
    assert_int_equal(self->hits, 0);
    run_sync_ticks(self->world, 10);

    assert_int_equal(self->hits, 1);
    assert_true(ash_vec3_distance(self->hit.point, ash_vec3_make(47.5F, 20, 1)) < 0.05F);
}

static void a_lob_clears_a_wall_and_a_slow_shell_falls_short(void **state) {
    range *self = *state;
    build_wall(self);

    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {10, 9.81F, .lob = true}));
    assert_int_equal(ash_machine_fire(self->world, self->gunner, self->target), ASH_OUT_OF_RANGE);

    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {30, 9.81F, .lob = true}));
    assert_int_equal(ash_machine_fire(self->world, self->gunner, self->target), ASH_FIRED);
    run_ticks(self->world, 400);
    assert_same(self->hit.target, self->target);
}

static void a_shell_leads_a_target_that_moves(void **state) {
    range *self = *state;
    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {.speed = 40}));
    ash_edit(self->world, self->target, ash_velocity)->linear.y = 10;

    assert_int_equal(ash_machine_fire(self->world, self->gunner, self->target), ASH_FIRED);
    run_ticks(self->world, 80);

    assert_same(self->hit.target, self->target);
}

static void shots_stray_up_to_their_spread(void **state) {
    range *self = *state;
    float widest = 0;
    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {.spread = 0.1F}));
    hold_trigger(self, ash_vec3_make(10, 20, 1000));

    for (uint32_t shot = 0; shot < 40; shot++) {
        run_ticks(self->world, 10);
        const ash_shot *line = ash_get(self->world, self->gunner, ash_shot);
        const ash_vec3 way = ash_vec3_normalize(ash_vec3_sub(line->to, line->from));
        widest = fmaxf(widest, sqrtf(way.x * way.x + way.y * way.y));
    }
    assert_true(widest > 0.08F && widest < 0.104F);
}

static void a_shot_pushes_a_body_away(void **state) {
    range *self = *state;
    assert_ok(ash_add(self->world, self->target, ash_body));
    run_ticks(self->world, 60);
    assert_ok(ash_set(self->world, self->gunner, ash_ballistics, {.push = 5000}));
    hold_trigger(self, ash_vec3_make(50, 20, 1));

    run_ticks(self->world, 1);

    assert_true(ash_get(self->world, self->target, ash_velocity)->linear.x > 1);
}

static void a_kill_names_its_killer_and_its_victim(void **state) {
    range *self = *state;
    ash_edit(self->world, self->target, ash_health)->current = 1;
    hold_trigger(self, ash_vec3_make(50, 20, 1));

    run_sync_ticks(self->world, 3);

    assert_same(self->kill.killer, self->gunner);
    assert_same(self->kill.victim, self->target);
}

static void a_filter_can_ignore_several_entities(void **state) {
    range *self = *state;
    const ash_entity third = spawn_tank(self->world, 70, 2);
    const ash_entity passed[] = {self->gunner, self->target};
    ash_hit hit;

    assert_true(ash_cast_ray(self->world, &(ash_ray){{5, 20, 1}, {100, 20, 1}},
                             &(ash_hit_filter){.also_ignored = passed, .also_ignored_count = 2},
                             &hit));
    assert_same(hit.entity, third);
}

/* ---- Healing ---- */

static uint32_t blocks_lost(const range *self) {
    const ash_asset model = ash_get(self->world, self->target, ash_machine)->blueprint;
    const uint32_t left = ash_overlap_sphere(self->world, &(ash_sphere){{50, 20, 0}, 10},
                                             &(ash_hit_filter){.only = self->target}, NULL, 0);
    return ash_blueprint_get(self->world, model)->block_count - left;
}

static void healing_brings_back_a_block_for_each_point(void **state) {
    range *self = *state;
    assert_ok(ash_blast_raise(self->world, &(ash_blast){{52, 20, 2}, 1.6F, .damage = 100}));
    run_ticks(self->world, 2);
    const uint32_t lost = blocks_lost(self);
    assert_true(lost > 20 && ash_get(self->world, self->target, ash_machine)->firepower < 1);

    assert_ok(ash_heal(self->world, self->target, 7, ASH_NO_ENTITY));
    run_sync_ticks(self->world, 2);
    assert_int_equal(blocks_lost(self), lost - 7);

    assert_ok(ash_machine_repair(self->world, self->target, 5, NULL));
    run_sync_ticks(self->world, 2);
    assert_int_equal(blocks_lost(self), lost - 12);
    assert_int_equal(damage_of(self, self->target), lost - 12);

    assert_ok(ash_heal(self->world, self->target, 1000, ASH_NO_ENTITY));
    run_sync_ticks(self->world, 2);
    assert_int_equal(blocks_lost(self), 0);
    assert_true(ash_get(self->world, self->target, ash_machine)->firepower == 1);
}

static void a_shell_credits_its_player_after_its_shooter_is_despawned(void **state) {
    range *self = *state;
    ash_world *world = self->world;
    assert_ok(ash_set(world, self->gunner, ash_owner, {7}));
    assert_ok(ash_set(world, self->gunner, ash_weapon, {80, 9, .damage = 999}));
    assert_ok(ash_set(world, self->gunner, ash_ballistics, {.speed = 60}));
    assert_int_equal(ash_machine_fire(world, self->gunner, self->target), ASH_FIRED);
    assert_ok(ash_pool_return(world, self->gunner));

    while (!self->kill.victim.bits && ash_tick(world) < 60) {
        run_ticks(world, 1);
    }

    const ash_entity source = ash_get(world, self->target, ash_health)->attacker;
    assert_true(ash_owner_of(world, source) == 7 && ash_team_of(world, source) == 1);
    assert_same(self->hit.shooter, self->gunner);
    assert_same(self->kill.killer, self->gunner);
    assert_int_equal(self->kill.killer_player, 7);
}

static void a_weapon_or_health_with_a_field_left_out_is_reported(void **state) {
    const range *self = *state;
    ash_world *world = self->world;
    const struct {
        ash_value value;
        const char *message;
    } cases[] = {{ASH_VALUE(ash_weapon, {.damage = 100}), "ash_weapon.range"},
                 {ASH_VALUE(ash_weapon, {.range = 40}), "ash_weapon.damage"},
                 {ASH_VALUE(ash_health, {.maximum = 50}), "ash_health"},
                 {ASH_VALUE(ash_health, {.current = 50}), "ash_health"}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_machine_desc desc = {tank_blueprint(world), .values = {&cases[i].value, 1}};
        const ash_entity tank = ash_pool_take(world, &desc, NULL);

        assert_same(assert_tick_faults(world, cases[i].message).entity, tank);
        assert_false(ash_has(world, tank, ash_faulted));
    }

    assert_ok(ash_set(world, spawn_tank(world, 30, 1), ash_ballistics, {.spread = 3}));
    assert_tick_faults(world, "radians");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        range_test(a_held_trigger_fires_once_for_each_reload),
        range_test(hitscan_goes_through_its_point_as_far_as_its_range),
        range_test(a_shot_passes_through_a_teammate),
        range_test(a_wall_stops_hitscan_shells_and_aiming),
        range_test(a_solid_takes_the_line_of_fire_and_the_shot),
        range_test(a_shell_takes_its_time_and_is_lofted_onto_its_point),
        range_test(a_lob_clears_a_wall_and_a_slow_shell_falls_short),
        range_test(a_shell_leads_a_target_that_moves),
        range_test(shots_stray_up_to_their_spread),
        range_test(a_shot_pushes_a_body_away),
        range_test(a_kill_names_its_killer_and_its_victim),
        range_test(a_filter_can_ignore_several_entities),
        range_test(healing_brings_back_a_block_for_each_point),
        range_test(a_shell_credits_its_player_after_its_shooter_is_despawned),
        range_test(a_weapon_or_health_with_a_field_left_out_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
