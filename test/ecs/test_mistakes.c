/* test_mistakes.c: a programmer's mistake is named, and if the handler returns, the call fails. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#define assert_mistake(call_failed, text)                                                          \
    do {                                                                                           \
        mistake->message[0] = '\0';                                                                \
        assert_true(call_failed);                                                                  \
        assert_contains(mistake->message, text);                                                   \
    } while (0)

static void using_a_component_as_another_kind_is_a_mistake(void **state) {
    (void)state;
    ash_error mistake[1];
    ash_world *world = forgiving_world(mistake);
    const ash_entity entity =
        ash_spawn_with(world, ASH_DEFAULT(Enemy), ASH_DEFAULT(Waypoint), ASH_DEFAULT(Health));
    const ash_component faulty = {"Faulty", 4, 4, 0, NULL, 0, NULL, NULL, NULL};

    assert_mistake(!ash_get_id(world, entity, ASH_ID(Enemy)), "Enemy is a tag");
    assert_mistake(!ash_edit(world, entity, Waypoint), "Waypoint is a buffer");
    assert_mistake(!ash_buffer_get(world, entity, Health, NULL), "Health is not a buffer");
    assert_mistake(ash_set_id(world, entity, &faulty, NULL) == ASH_INVALID, "Faulty: bytes 0 to 3");
    assert_mistake(!ash_spawn(world, &(ash_spawn_desc){.count = 2}).bits, "use ash_spawn_many");
    assert_mistake(ash_emit(world, Health, {1}) == ASH_INVALID, "outside a tick");

    ash_defer(world);
    assert_mistake(ash_set_id(world, entity, NULL, NULL) == ASH_INVALID, "component is NULL");
    assert_mistake(!ash_spawn_with(world, {NULL, NULL, 0}).bits, "component is NULL");
    assert_ok(ash_flush(world, NULL));
    ash_world_destroy(world);
}

static void changing_rows_under_a_loop_ends_it(void **state) {
    (void)state;
    ash_error mistake[1];
    ash_world *world = forgiving_world(mistake);
    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Marked));
    const ash_query by_table =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Health)}}, NULL);
    const ash_query by_set =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Marked)}}, NULL);

    ash_iter it = ash_iterate(world, by_table);
    spawn_health(world, 1);
    assert_mistake(!ash_next(&it), "rows moved during a loop over Health");

    it = ash_iterate(world, by_set);
    assert_ok(ash_remove(world, entity, Marked));
    assert_mistake(!ash_next(&it), "rows moved during a loop over Marked");

    ash_query_destroy(world, by_table);
    assert_mistake(ash_count(world, by_table) == 0, "was destroyed");
    ash_world_destroy(world);
}

static void misuse_a_batch(ash_iter *it) {
    ash_error *mistake = it->user;

    assert_mistake(!ash_write(it, Health), "sloppy: Health is written, but its term is not");
    assert_mistake(!ash_read(it, Position), "sloppy: Position is not a term");
    assert_mistake(!ash_read(it, Target), "sloppy: Target is sparse");

    const Health *health[ASH_BATCH_ROWS];
    Target *target[ASH_BATCH_ROWS];
    assert_mistake((ash_read_sparse(it, Health, health), !health[0]), "Health is not sparse");
    assert_mistake((ash_write_sparse(it, Target, target), !target[0]), "Target is written, but");
    assert_mistake((ash_read_parents(it, Health, health), !health[0]), "ASH_PARENTS_FIRST");

    assert_mistake(ash_submit(it->world, 0, Health, {1}) == ASH_INVALID, "during a tick");
    assert_mistake((ash_go_cold(it->world), true), "ash_go_cold works only between ticks");
    assert_mistake((ash_confirm(it->world, 0), true), "ash_confirm works only between ticks");

    it->rows = (ash_rows){NULL, 99};
    assert_mistake(ash_set_rows_active(it, false) == ASH_INVALID, "ascending rows");
}

static void a_mistake_in_a_system_names_it(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    spawn_health(world, 1);
    add_system(world, .name = "sloppy", .run = misuse_a_batch, .user = &mistake,
               .query.terms = {ASH_READ(Health), ASH_OPTIONAL(Target)});

    run_ticks(world, 1);
    assert_int_equal(mistake.status, ASH_INVALID);
    ash_world_destroy(world);
}

static void act_at_once(ash_iter *it) {
    ash_error *mistake = it->user;
    ash_world *world = it->world;

    assert_mistake(!ash_edit(world, it->entities[0], Health), "ash_edit acts at once");
    assert_mistake(ash_buffer_push(world, it->entities[0], Waypoint, {1}) == ASH_INVALID,
                   "editing a buffer");

    const ash_entity spawned = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Waypoint));
    assert_mistake(!ash_edit(world, spawned, Health), "ash_edit acts at once");
    assert_mistake(ash_buffer_push(world, spawned, Waypoint, {1}) == ASH_INVALID,
                   "editing a buffer");

    assert_mistake(!ash_group_create(world).bits, "ash_group_create acts at once");
    assert_int_equal(ash_register(world, ASH_ID(Keel), NULL), ASH_INVALID);
    assert_int_equal(ash_query_create(world, &(ash_query_desc){.include_parked = true}, NULL).bits,
                     0);
    assert_int_equal(harbour_load_chart(world, "x", NULL).bits, 0);
    assert_int_equal(ash_flush(world, NULL), ASH_INVALID);

    ash_iter other = ash_iterate(world, (ash_query){1});
    assert_true(ash_next(&other));
    (void)ash_write(&other, Health);
    assert_contains(mistake->message, "only in its own rows");
}

static void a_parallel_piece_may_change_nothing_at_once(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Waypoint));
    ash_query_create(world, &(ash_query_desc){.terms = {ASH_WRITE(Health)}}, NULL);
    add_system(world, .name = "piece", .run = act_at_once, .user = &mistake, .piece_rows = 1,
               .query.terms = {ASH_READ(Health)});

    run_ticks(world, 1);
    assert_int_equal(mistake.status, ASH_INVALID);
    ash_world_destroy(world);
}

static void a_value_that_nothing_could_read_is_a_mistake(void **state) {
    (void)state;
    ash_error mistake[1];
    ash_world *world = forgiving_world(mistake);
    const ash_entity entity = spawn_health(world, 1);

    for (int defers = 0; defers < 2; defers++) {
        assert_mistake(ash_set(world, entity, Score, {1}) == ASH_INVALID, "Score is a resource");
        assert_mistake(ash_add(world, ASH_WORLD, Health) == ASH_INVALID, "with ASH_RESOURCE");
        assert_mistake(!ash_resource(world, Health), "Health is not a resource");
        assert_mistake(ash_add(world, entity, Hit) != ASH_OK || ash_flush(world, NULL) != ASH_OK,
                       "Hit is transient");
        ash_defer(world);
    }

    assert_false(ash_has(world, entity, Hit));
    ash_world_destroy(world);
}

static void an_unknown_descriptor_spawns_nothing(void **state) {
    (void)state;
    ash_error mistake[1];
    ash_world *world = forgiving_world(mistake);
    const ash_descriptor goblin =
        ash_descriptor_add(world, &(ash_descriptor_desc){.name = "goblin"}, NULL);

    assert_int_equal(ash_descriptor_require(world, "goblin").bits, goblin.bits);
    assert_mistake(
        !ash_spawn(world, &(ash_spawn_desc){.descriptor = ash_descriptor_require(world, "gobiln")})
             .bits,
        "did you mean \"goblin\"");
    ash_world_destroy(world);
}

static void count_inputs(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Health, input) {
        *(int *)it->user += 1;
    }
}

static void a_system_that_skips_ticks_may_not_read_inputs(void **state) {
    (void)state;
    ash_error mistake[1];
    ash_world *world = forgiving_world(mistake);
    int seen = 0;
    add_system(world, .name = "slow", .run = count_inputs, .user = &seen, .every = 4);
    add_task(world, "steady", count_inputs, &seen);

    assert_ok(ash_submit(world, 1, Health, {1}));
    assert_mistake(ash_step(world, NULL) == ASH_OK,
                   "slow: a system with `every` would miss the Health");
    assert_int_equal(seen, 1);
    ash_world_destroy(world);
}

static void hurt_the_world(ash_iter *it) {
    *(ash_status *)it->user = ash_add(it->world, ASH_WORLD, Health);
}

/* A player's input may name any entity. */
static void a_system_that_is_handed_the_world_gets_only_an_error(void **state) {
    ash_status status = ASH_OK;
    add_task(*state, "hurt", hurt_the_world, &status);

    run_ticks(*state, 1);
    assert_int_equal(status, ASH_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_that_nothing_could_read_is_a_mistake),
        cmocka_unit_test(an_unknown_descriptor_spawns_nothing),
        cmocka_unit_test(a_system_that_skips_ticks_may_not_read_inputs),
        world_test(a_system_that_is_handed_the_world_gets_only_an_error),
        cmocka_unit_test(using_a_component_as_another_kind_is_a_mistake),
        cmocka_unit_test(changing_rows_under_a_loop_ends_it),
        cmocka_unit_test(a_mistake_in_a_system_names_it),
        cmocka_unit_test(a_parallel_piece_may_change_nothing_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
