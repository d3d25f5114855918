/* test_objectives.c: winning and losing each kind of objective. */
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/rules/objectives.h"
#include "test/sim/base/faults.h"

enum { US = 1, THEM = 2 };

#define assert_state(world, entity, wanted)                                                        \
    assert_int_equal(ash_get(world, entity, ash_objective)->state, ASH_OBJECTIVE_##wanted)
#define assert_progress(world, entity, wanted)                                                     \
    assert_float_equal(ash_get(world, entity, ash_objective)->progress, wanted, 1e-6F)

static ash_entity fighter(ash_world *world, uint32_t team) {
    return ash_spawn_with(world, ASH_DEFAULT(ash_health), ASH_VALUE(ash_team, {team}),
                          ASH_DEFAULT(ash_transform));
}

static ash_entity begin(ash_world *world, ash_objective objective) {
    objective.team = US;
    assert_ok(ash_objectives_install(world, NULL, NULL));

    const ash_entity entity = ash_objective_spawn(world, &objective, NULL);
    assert_ok(ash_objective_set_state(world, entity, ASH_OBJECTIVE_ACTIVE));
    return entity;
}

static void hit(ash_world *world, ash_entity target, int32_t amount) {
    assert_ok(ash_damage(world, target, amount, ASH_NO_ENTITY));
    run_sync_ticks(world, 1);
}

static void an_attack_is_won_when_the_structure_falls(void **state) {
    const ash_entity tower = fighter(*state, THEM);
    const ash_entity attack = begin(*state, (ash_objective){"attack", .target = tower});

    hit(*state, tower, 25);
    assert_state(*state, attack, ACTIVE);
    assert_progress(*state, attack, 0.25F);

    hit(*state, tower, 75);
    assert_state(*state, attack, SUCCEEDED);
    assert_true(ash_has(*state, attack, ash_objective_changed));
    run_sync_ticks(*state, 1);
    assert_false(ash_has(*state, attack, ash_objective_changed));
}

static void an_attack_is_lost_at_its_time_limit_and_stays_lost(void **state) {
    const ash_entity tower = fighter(*state, THEM);
    const ash_entity attack =
        begin(*state, (ash_objective){"attack", .target = tower, .time_limit = 5});

    run_sync_ticks(*state, 4);
    assert_state(*state, attack, ACTIVE);
    run_sync_ticks(*state, 1);
    hit(*state, tower, 100);
    assert_state(*state, attack, FAILED);
}

static void a_defence_is_won_by_lasting(void **state) {
    const ash_entity gate = fighter(*state, US);
    const ash_entity defence =
        begin(*state, (ash_objective){"defend", .target = gate, .time_limit = 4});

    hit(*state, gate, 99);
    assert_progress(*state, defence, 0.25F);
    run_sync_ticks(*state, 3);
    assert_state(*state, defence, SUCCEEDED);
}

static void a_defence_is_lost_when_the_structure_falls_even_on_the_last_tick(void **state) {
    const ash_entity gate = fighter(*state, US);
    const ash_entity defence =
        begin(*state, (ash_objective){"defend", .target = gate, .time_limit = 4});

    run_sync_ticks(*state, 3);
    hit(*state, gate, 100);
    assert_state(*state, defence, FAILED);
}

static void two_lethal_hits_on_one_target_are_one_kill(void **state) {
    ash_world *world = *state;
    const ash_entity enemies[] = {fighter(world, THEM), fighter(world, THEM)};
    const ash_entity hunt = begin(world, (ash_objective){"extermination", .goal = 2});

    assert_ok(ash_damage(world, enemies[0], 100, ASH_NO_ENTITY));
    hit(world, enemies[0], 100);
    hit(world, enemies[0], 100);
    hit(world, fighter(world, US), 100);
    hit(world, fighter(world, 0), 100);
    assert_int_equal(ash_get(world, hunt, ash_objective)->count, 1);
    assert_progress(world, hunt, 0.5F);

    hit(world, enemies[1], 100);
    assert_state(world, hunt, SUCCEEDED);
}

static void with_no_goal_the_enemies_alive_at_activation_are_the_quarry(void **state) {
    ash_world *world = *state;
    const ash_entity enemies[] = {fighter(world, THEM), fighter(world, 3)};
    ash_edit(world, fighter(world, THEM), ash_health)->current = 0;
    fighter(world, US);
    const ash_entity hunt = begin(world, (ash_objective){.kind = "extermination"});
    run_sync_ticks(world, 1);
    assert_int_equal(ash_get(world, hunt, ash_objective)->goal, 2);

    hit(world, fighter(world, THEM), 100);
    hit(world, enemies[0], 100);
    ash_edit(world, enemies[0], ash_health)->current = 100;
    hit(world, enemies[0], 100);
    assert_progress(world, hunt, 0.5F);

    assert_ok(ash_despawn(world, enemies[1]));
    run_sync_ticks(world, 1);
    assert_state(world, hunt, SUCCEEDED);

    fighter(world, THEM);
    assert_ok(ash_objective_set_state(world, hunt, ASH_OBJECTIVE_ACTIVE));
    run_sync_ticks(world, 1);
    assert_int_equal(ash_get(world, hunt, ash_objective)->goal, 1);
    assert_state(world, hunt, ACTIVE);
}

static void an_extermination_is_lost_at_its_time_limit(void **state) {
    const ash_entity hunt =
        begin(*state, (ash_objective){"extermination", .goal = 1, .time_limit = 3});

    run_sync_ticks(*state, 3);
    assert_state(*state, hunt, FAILED);
}

static void adjusting_moves_the_count_and_goal_within_bounds(void **state) {
    ash_world *world = *state;
    const ash_entity hunt = begin(world, (ash_objective){"extermination", .goal = 3});

    assert_ok(ash_objective_adjust(world, hunt, -5, 1));
    assert_ok(ash_objective_adjust(world, hunt, 1, 0));
    run_sync_ticks(world, 1);
    assert_progress(world, hunt, 0.25F);

    assert_ok(ash_objective_adjust(world, hunt, 3, 0));
    run_sync_ticks(world, 1);
    assert_state(world, hunt, SUCCEEDED);
    assert_int_equal(ash_objective_adjust(world, fighter(world, US), 1, 0), ASH_NOT_FOUND);
    assert_int_equal(ash_objective_set_state(world, ASH_NO_ENTITY, ASH_OBJECTIVE_FAILED),
                     ASH_STALE);
    assert_int_equal(ash_objective_set_state(world, hunt, (ash_objective_state)9), ASH_INVALID);
}

static ash_entity begin_escort(ash_world *world, ash_entity cart) {
    const ash_entity escort = begin(world, (ash_objective){"escort", .target = cart});

    assert_ok(ash_set(world, cart, ash_velocity, {.linear = {60, 0, 0}}));
    assert_ok(ash_buffer_push(world, escort, ash_escort_point, {{3, 0, 50}, 0.5F}));
    assert_ok(ash_buffer_push(world, escort, ash_escort_point, {{8, 0, 0}, 0.5F}));
    return escort;
}

static void an_escort_is_won_on_arrival(void **state) {
    const ash_entity escort = begin_escort(*state, fighter(*state, US));

    run_sync_ticks(*state, 7);
    assert_progress(*state, escort, 0.5F);
    run_sync_ticks(*state, 1);
    assert_state(*state, escort, SUCCEEDED);
}

static void an_escort_is_lost_on_death(void **state) {
    const ash_entity cart = fighter(*state, US);
    const ash_entity escort = begin_escort(*state, cart);

    hit(*state, cart, 100);
    assert_state(*state, escort, FAILED);
}

static void key_frames_play_from_activation_and_rest_at_the_last(void **state) {
    ash_world *world = *state;
    const ash_entity tower = fighter(world, THEM);
    const ash_entity attack = begin(world, (ash_objective){"attack", .target = tower});
    assert_ok(ash_objective_set_state(world, attack, ASH_OBJECTIVE_WAITING));
    assert_ok(ash_add(world, attack, ash_key_frame));
    assert_ok(ash_buffer_push(world, attack, ash_key_frame, {.tick = 0, .position = {2, 0, 0}}));
    assert_ok(ash_buffer_push(world, attack, ash_key_frame, {4, {10, 0, 4}, ash_quat_yaw(2)}));

    run_sync_ticks(world, 5);
    assert_true(ash_get(world, tower, ash_transform)->position.x == 0);

    assert_ok(ash_objective_set_state(world, attack, ASH_OBJECTIVE_ACTIVE));
    run_sync_ticks(world, 1);
    assert_float_equal(ash_get(world, tower, ash_transform)->position.x, 4, 1e-5F);
    assert_float_equal(ash_quat_heading(ash_get(world, tower, ash_transform)->rotation), 0.5F,
                       1e-4F);

    run_sync_ticks(world, 9);
    assert_true(ash_get(world, tower, ash_transform)->position.z == 4);
}

typedef struct Hill {
    uint32_t ticks_to_hold;
} Hill;
ASH_COMPONENT(Hill, 0, ASH_FIELD(Hill, ticks_to_hold));

static void activate_hill(ash_world *world, ash_entity entity, ash_objective *objective) {
    objective->goal = ash_get(world, entity, Hill)->ticks_to_hold;
}

static void judge_hill(ash_world *world, ash_entity entity, ash_objective *objective) {
    (void)world;
    (void)entity;
    objective->state =
        ++objective->count == objective->goal ? ASH_OBJECTIVE_SUCCEEDED : ASH_OBJECTIVE_ACTIVE;
}

static void a_game_can_add_its_own_kind(void **state) {
    ash_world *world = *state;
    static const Hill hill = {3};
    static const ash_value values[] = {{ASH_ID(Hill), &hill, 0}};
    static const ash_objective_kind kind = {"hill", {values, 1}, activate_hill, judge_hill};
    static const ash_objective_kind clash = {"hill", .judge = judge_hill};
    static const ash_objective_kind idle = {.name = "idle"};

    assert_ok(ash_objective_kind_add(world, &kind, NULL));
    assert_ok(ash_objective_kind_add(world, &kind, NULL));
    assert_int_equal(ash_objective_kind_add(world, &clash, NULL), ASH_INVALID);
    assert_int_equal(ash_objective_kind_add(world, &idle, NULL), ASH_INVALID);
    assert_true(ash_descriptor_find(world, "objective.hill", NULL).bits);

    const ash_entity won = begin(world, (ash_objective){.kind = "hill"});
    const ash_entity lost = begin(world, (ash_objective){"hill", .time_limit = 2});
    run_sync_ticks(world, 3);
    assert_state(world, won, SUCCEEDED);
    assert_state(world, lost, FAILED);
}

static void an_unknown_kind_gets_the_nearest_name(void **state) {
    ash_error err;
    const ash_objective objective = {"defence", .state = ASH_OBJECTIVE_ACTIVE};
    assert_ok(ash_objectives_install(*state, NULL, NULL));

    assert_false(ash_objective_spawn(*state, &objective, &err).bits);
    assert_contains(err.message, "did you mean \"defend\"?");

    const ash_entity misspelt = ash_spawn_with(*state, ASH_VALUE(ash_objective, objective));
    assert_tick_faults(*state, "did you mean \"defend\"?");
    assert_state(*state, misspelt, FAILED);
}

static void key_frames_out_of_order_are_a_fault(void **state) {
    const ash_objective objective = {"defend", .state = ASH_OBJECTIVE_ACTIVE};
    const ash_key_frame frames[] = {{.tick = 9}, {.tick = 3}};
    assert_ok(ash_objectives_install(*state, NULL, NULL));
    ash_spawn_with(*state, ASH_VALUE(ash_objective, objective),
                   ASH_ARRAY(ash_key_frame, frames, 2));

    assert_tick_faults(*state, "key frame 1 has an earlier tick than frame 0");
}

static void the_first_result_of_a_match_stands(void **state) {
    assert_ok(ash_match_end(*state, US, "victory"));
    assert_ok(ash_match_end(*state, THEM, "defeat"));

    assert_string_equal(ash_resource(*state, ash_match_result)->outcome, "victory");
    assert_int_equal(ash_resource(*state, ash_match_result)->winner, US);
}

static ash_status install_and_hunt(ash_allocator allocator, void *user) {
    (void)user;
    const ash_objective hunt = {"extermination", .team = US, .state = ASH_OBJECTIVE_ACTIVE};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status = world ? ash_objectives_install(world, NULL, NULL) : ASH_NO_MEMORY;

    if (status == ASH_OK) {
        const bool made = fighter(world, THEM).bits && ash_objective_spawn(world, &hunt, NULL).bits;
        status = made ? ash_step(world, NULL) : ASH_NO_MEMORY;
    }
    ash_world_destroy(world);
    return status;
}

static void running_out_of_memory_anywhere_is_an_error_and_no_leak(void **state) {
    (void)state;
    fail_each_allocation(install_and_hunt, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(an_attack_is_won_when_the_structure_falls),
        world_test(an_attack_is_lost_at_its_time_limit_and_stays_lost),
        world_test(a_defence_is_won_by_lasting),
        world_test(a_defence_is_lost_when_the_structure_falls_even_on_the_last_tick),
        world_test(two_lethal_hits_on_one_target_are_one_kill),
        world_test(with_no_goal_the_enemies_alive_at_activation_are_the_quarry),
        world_test(an_extermination_is_lost_at_its_time_limit),
        world_test(adjusting_moves_the_count_and_goal_within_bounds),
        world_test(an_escort_is_won_on_arrival),
        world_test(an_escort_is_lost_on_death),
        world_test(key_frames_play_from_activation_and_rest_at_the_last),
        world_test(a_game_can_add_its_own_kind),
        world_test(an_unknown_kind_gets_the_nearest_name),
        world_test(key_frames_out_of_order_are_a_fault),
        world_test(the_first_result_of_a_match_stands),
        cmocka_unit_test(running_out_of_memory_anywhere_is_an_error_and_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
