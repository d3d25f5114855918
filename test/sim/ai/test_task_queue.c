/* test_task_queue.c: current, queued and idle tasks, and what happens when a target is lost. */
#include "sim/ai/fog.h"
#include "sim/ai/movement.h"
#include "sim/ai/task_queue.h"
#include "sim/base/health.h"
#include "test/sim/ai/grids.h"
#include "test/sim/base/faults.h"

#include <string.h>

/* A resource: a letter for each run of a task, and a full stop for each stop. */
typedef struct diary {
    char text[64];
    ash_entity spare; /* The target that "hunt" turns to. */
} diary;
ASH_COMPONENT(diary, ASH_RESOURCE, ASH_FIELD(diary, text), ASH_FIELD(diary, spare));

static void note(ash_world *world, char letter) {
    char *text = ash_edit(world, ASH_WORLD, diary)->text;

    text[strlen(text)] = letter;
}

/* Writes its `order` as a letter, `amount` times. */
static ash_task_result say(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)unit;
    (void)user;
    note(world, (char)task->order);
    return task->ticks + 1 < task->amount ? ASH_TASK_RUNNING : ASH_TASK_DONE;
}

static ash_task saying(char letter, uint32_t times, ash_entity target) {
    return (ash_task){"say", target, .order = (uint32_t)letter, .amount = times};
}

static void stop(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)unit;
    (void)task;
    (void)user;
    note(world, '.');
}

static ash_task_result split(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    const ash_task steps[] = {saying('x', 1, ASH_NO_ENTITY), saying('y', 1, ASH_NO_ENTITY)};

    assert_int_equal(ash_task_order(world, unit, task), ASH_INVALID);
    assert_int_equal(ash_task_kind_add(world, &(ash_task_kind){"new", .run = say}, NULL),
                     ASH_INVALID);
    assert_ok(ash_task_prepend(world, unit, steps, 2));
    return ASH_TASK_DONE;
}

static bool use_spare(ash_world *world, ash_entity unit, ash_task *task, void *user) {
    (void)user;
    assert_int_equal(ash_task_append(world, unit, task, 1), ASH_INVALID);
    task->target = ash_resource(world, diary)->spare;
    return true;
}

static bool has_health(ash_world *world, ash_entity unit, const ash_task *task, void *user) {
    (void)unit;
    (void)user;
    return ash_has(world, task->target, ash_health);
}

static ash_status install_kinds(ash_world *world) {
    const ash_task_kind kinds[] = {
        {.name = "say", .run = say, .stop = stop},
        {.name = "split", .run = split},
        {.name = "hunt", .run = say, .stop = stop, .retarget = use_spare, .suits = has_health},
        ash_move_task,
    };

    ash_status status = ash_add(world, ASH_WORLD, diary);
    for (size_t i = 0; i < COUNT_OF(kinds) && status == ASH_OK; i++) {
        status = ash_task_kind_add(world, &kinds[i], NULL);
    }
    return status;
}

static ash_entity set_up_unit(ash_world *world) {
    assert_ok(install_kinds(world));
    return ash_spawn_with(world, ASH_DEFAULT(ash_task), ASH_DEFAULT(ash_queued_task),
                          ASH_DEFAULT(ash_transform), ASH_VALUE(ash_team, {1}));
}

static void append(ash_world *world, ash_entity unit, ash_task task) {
    assert_ok(ash_task_append(world, unit, &task, 1));
}

#define assert_diary(world, expected)                                                              \
    assert_string_equal(ash_resource(world, diary)->text, expected)

static void tasks_run_in_order_and_then_the_idle_default(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    assert_ok(ash_set(world, unit, ash_idle_task, saying('i', 100, ASH_NO_ENTITY)));
    append(world, unit, saying('a', 2, ASH_NO_ENTITY));
    append(world, unit, saying('b', 1, ASH_NO_ENTITY));
    run_sync_ticks(world, 5);
    assert_diary(world, "aa.b.ii");

    append(world, unit, saying('c', 1, ASH_NO_ENTITY));
    run_sync_ticks(world, 2);
    assert_diary(world, "aa.b.ii.c.i");
}

static void a_task_can_break_itself_into_steps(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    append(world, unit, (ash_task){.kind = "split"});
    append(world, unit, saying('z', 1, ASH_NO_ENTITY));

    run_ticks(world, 6);

    assert_diary(world, "x.y.z.");
}

static void a_direct_order_stops_the_task_and_clears_the_queue(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    const ash_task order = saying('o', 9, ASH_NO_ENTITY);
    append(world, unit, saying('a', 9, ASH_NO_ENTITY));
    append(world, unit, saying('b', 1, ASH_NO_ENTITY));
    run_ticks(world, 1);

    assert_ok(ash_task_order(world, unit, &order));
    run_ticks(world, 2);
    assert_ok(ash_task_order(world, unit, NULL));
    run_ticks(world, 2);

    assert_diary(world, "a.oo.");
}

static void what_an_order_points_at_picks_the_task(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    const ash_entity prey = ash_spawn_with(world, ASH_DEFAULT(ash_health));
    const ash_task at_ground = {.destination = {3, 0, 0}};

    assert_ok(ash_task_order(world, unit, &(ash_task){.target = prey}));
    assert_int_equal(ash_task_order(world, unit, &at_ground), ASH_NOT_FOUND);
    assert_string_equal(ash_get(world, unit, ash_task)->kind, "hunt");

    assert_ok(ash_add(world, unit, ash_mover));
    assert_ok(ash_task_order(world, unit, &at_ground));
    assert_string_equal(ash_get(world, unit, ash_task)->kind, "move");
}

static void queued_moves_are_walked_in_turn_and_an_order_halts_one(void **state) {
    ash_world *world = *state;
    assert_ok(ash_movement_install(world, NULL, NULL));
    const ash_entity unit = set_up_unit(world);
    const ash_entity flag = ash_spawn(world, NULL);
    assert_ok(ash_add(world, unit, ash_mover));
    append(world, unit, (ash_task){.target = flag, .destination = {4, 0, 0}});
    append(world, unit, (ash_task){.destination = {4, 40, 0}});
    assert_ok(ash_despawn(world, flag));

    run_ticks(world, 90);
    assert_ok(ash_task_order(world, unit, NULL));
    run_ticks(world, 60);

    const ash_vec3 position = ash_get(world, unit, ash_transform)->position;
    assert_true(ash_vec3_distance(position, (ash_vec3){3.7F, 2.2F, 0}) < 0.4F);
}

static void a_task_is_dropped_however_its_target_is_lost(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    ash_entity targets[6];
    assert_ok(ash_fog_install(world, NULL, NULL));
    use_open_ground(world, 32, 32);
    assert_ok(ash_set(world, unit, ash_sight, {.radius = 5}));
    for (size_t i = 0; i < 6; i++) {
        targets[i] = ash_spawn_with(world, ASH_DEFAULT(ash_health), ASH_DEFAULT(ash_transform),
                                    ASH_VALUE(ash_team, {2}));
    }
    run_ticks(world, 1);
    for (size_t i = 0; i < 6; i++) {
        append(world, unit, saying((char)('a' + i), 9, targets[i]));
    }

    const ash_group group = ash_group_create(world);
    assert_ok(ash_despawn(world, targets[1]));
    assert_ok(ash_set_active(world, targets[2], false));
    ash_edit(world, targets[3], ash_health)->current = 0;
    assert_ok(ash_set_group(world, targets[4], group));
    assert_ok(ash_set_parked(world, group, true));
    ash_edit(world, targets[0], ash_transform)->position.x = 4;
    run_ticks(world, 1);

    uint32_t waiting = 0;
    (void)ash_buffer_get(world, unit, ash_queued_task, &waiting);
    assert_int_equal(waiting, 1);

    ash_edit(world, targets[0], ash_transform)->position.x = 20;
    run_ticks(world, 1);
    assert_diary(world, "a.f");
}

static void a_lost_target_is_replaced_in_current_and_queued_tasks(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    const ash_entity prey = ash_spawn_with(world, ASH_DEFAULT(ash_health));
    const ash_entity spare = ash_spawn_with(world, ASH_DEFAULT(ash_health));
    ash_edit(world, ASH_WORLD, diary)->spare = spare;
    append(world, unit, (ash_task){.target = prey, .order = 'a', .amount = 9});
    append(world, unit, (ash_task){.target = prey, .order = 'b', .amount = 9});
    run_ticks(world, 2);

    assert_ok(ash_despawn(world, prey));
    run_sync_ticks(world, 1);
    assert_same(ash_get(world, unit, ash_task)->target, spare);
    assert_int_equal(ash_get(world, unit, ash_task)->ticks, 1);
    assert_same(ash_buffer_get(world, unit, ash_queued_task, NULL)->target, spare);

    assert_ok(ash_despawn(world, spare));
    run_ticks(world, 2);
    assert_diary(world, "aa.a.");
}

static void an_unknown_kind_is_refused_with_the_nearest_name(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    assert_int_equal(ash_task_order(world, unit, &(ash_task){.kind = "hutn"}), ASH_NOT_FOUND);

    assert_ok(ash_set(world, unit, ash_idle_task, {.kind = "hutn"}));

    assert_tick_faults(world, "did you mean \"hunt\"");
    assert_false(ash_has(world, unit, ash_idle_task));
}

static void a_task_that_fails_is_reported_and_the_queue_goes_on(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    const ash_task tasks[] = {{.kind = "move"}, saying('a', 1, ASH_NO_ENTITY)};
    (void)ash_task_kind_add(world, &ash_move_task, NULL);
    assert_ok(ash_task_append(world, unit, tasks, 2));

    assert_same(assert_tick_faults(world, "move: it needs ash_mover").entity, unit);
    run_ticks(world, 1);

    assert_diary(world, "a.");
}

static void bad_kinds_units_and_overlong_queues_are_refused(void **state) {
    ash_world *world = *state;
    const ash_entity unit = set_up_unit(world);
    const ash_task task = saying('a', 1, ASH_NO_ENTITY);
    const ash_task_kind bad[] = {
        {.name = "idle"}, {"say", .run = say}, {"sixteen letters!", .run = say}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(ash_task_kind_add(world, &bad[i], NULL), ASH_INVALID);
    }

    assert_int_equal(ash_task_order(world, ASH_NO_ENTITY, &task), ASH_STALE);
    assert_int_equal(ash_task_append(world, ash_spawn(world, NULL), &task, 1), ASH_NOT_FOUND);
    for (uint32_t i = 0; i < ASH_MAX_QUEUED_TASKS; i++) {
        append(world, unit, task);
    }
    assert_int_equal(ash_task_prepend(world, unit, &task, 1), ASH_LIMIT);
}

static ash_status work_briefly(ash_world *world) {
    const ash_task task = saying('a', 1, ASH_NO_ENTITY);
    ash_status status = install_kinds(world);
    if (status == ASH_OK) {
        const ash_entity unit =
            ash_spawn_with(world, ASH_DEFAULT(ash_task), ASH_DEFAULT(ash_queued_task));
        status = unit.bits ? ash_task_append(world, unit, &task, 1) : ASH_NO_MEMORY;
    }
    return status == ASH_OK ? try_ticks(world, 2) : status;
}

static void tasks_survive_each_failed_allocation(void **state) {
    (void)state;
    fail_each_allocation(attempt_scenario, &(scenario){work_briefly});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(tasks_run_in_order_and_then_the_idle_default),
        world_test(a_task_can_break_itself_into_steps),
        world_test(a_direct_order_stops_the_task_and_clears_the_queue),
        world_test(what_an_order_points_at_picks_the_task),
        world_test(queued_moves_are_walked_in_turn_and_an_order_halts_one),
        world_test(a_task_is_dropped_however_its_target_is_lost),
        world_test(a_lost_target_is_replaced_in_current_and_queued_tasks),
        world_test(an_unknown_kind_is_refused_with_the_nearest_name),
        world_test(a_task_that_fails_is_reported_and_the_queue_goes_on),
        world_test(bad_kinds_units_and_overlong_queues_are_refused),
        cmocka_unit_test(tasks_survive_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
