/* test_queries.c: terms, order, the active bit, changed-only and nesting. */
#include "test/ecs/fixture.h"

enum { ROWS = 1000, PAGE = 256 };

#define query_of(world, ...)                                                                       \
    ash_query_create(world, &(ash_query_desc){.terms = {__VA_ARGS__}}, NULL)

static void terms_require_exclude_or_offer_a_component(void **state) {
    ash_world *world = *state;
    const ash_entity plain = spawn_health(world, 1);
    const ash_entity enemy =
        ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Enemy), ASH_DEFAULT(Position));
    const ash_entity marked = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Marked));

    assert_visited(visit_terms(world, ASH_READ(Health), ASH_READ(Enemy)), enemy);
    assert_visited(visit_terms(world, ASH_READ(Health), ASH_NONE(Enemy)), plain, marked);
    assert_visited(visit_terms(world, ASH_READ(Health), ASH_READ(Marked)), marked);
    assert_visited(visit_terms(world, ASH_NONE(Marked), ASH_NONE(Enemy)), plain);

    const ash_query query = query_of(world, ASH_READ(Health), ASH_OPTIONAL(Position));
    assert_int_equal(ash_count(world, query), 3);
    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        assert_ptr_equal(ash_read(&it, Position), ash_get(world, it.entities[0], Position));
    }
}

static void tables_are_visited_by_group_then_by_names(void **state) {
    ash_world *world = *state;
    const ash_query query = query_of(world, ASH_READ(Health));
    ash_group groups[100];
    ash_entity members[100];
    for (int i = 0; i < 100; i++) {
        groups[i] = ash_group_create(world);
    }
    for (int i = 100; i-- > 0;) {
        spawn_numbered(world, groups[i], 1, &members[i]);
    }

    const ash_entity third = ash_spawn_with(world, ASH_DEFAULT(Position), ASH_DEFAULT(Health));
    const ash_entity second = spawn_health(world, 1);
    const ash_entity first = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Enemy));

    const visits seen = visit(world, query);
    assert_memory_equal(seen.entities, ((ash_entity[]){first, second, third}), 3 * sizeof first);
    assert_memory_equal(seen.entities + 3, members, sizeof members);
}

static void a_query_or_one_loop_can_be_limited_to_a_group(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    ash_entity pair[2];
    spawn_numbered(world, group, 1, &pair[0]);
    spawn_numbered(world, ASH_DEFAULT_GROUP, 1, &pair[1]);
    assert_ok(ash_add(world, pair[0], Marked));
    assert_ok(ash_add(world, pair[1], Marked));

    assert_visited(visit_once(world, &(ash_query_desc){.group = group}), pair[0]);
    assert_visited(
        visit_once(world, &(ash_query_desc){.terms = {ASH_READ(Marked)}, .group = group}), pair[0]);

    ash_iter it = ash_iterate_group(world, query_of(world, ASH_READ(Health)), ASH_DEFAULT_GROUP);
    assert_true(ash_next(&it));
    assert_same(it.entities[0], pair[1]);
    assert_false(ash_next(&it));
}

static void a_whole_table_is_plain_arrays_and_a_damaged_one_a_list(void **state) {
    ash_world *world = *state;
    ash_entity all[4];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 4, all);
    const ash_query query = query_of(world, ASH_READ(Health));

    ash_iter it = ash_iterate(world, query);
    assert_true(ash_next(&it));
    assert_null(it.rows.list);

    assert_ok(ash_set_active(world, all[1], false));
    assert_visited(visit(world, query), all[0], all[2], all[3]);

    it = ash_iterate(world,
                     ash_query_create(world, &(ash_query_desc){.include_inactive = true}, NULL));
    assert_true(ash_next(&it));
    assert_int_equal(it.rows.count, 4);
    assert_int_equal(it.inactive[0], 2);
}

static void the_rows_of_a_batch_change_state_together(void **state) {
    ash_world *world = *state;
    ash_entity all[ROWS];
    spawn_numbered(world, ASH_DEFAULT_GROUP, ROWS, all);
    const ash_query query = query_of(world, ASH_READ(Health));

    ash_iter it = ash_iterate(world, query);
    assert_true(ash_next(&it));
    assert_ok(ash_set_rows_active(&it, false));
    assert_int_equal(visit(world, query).calls, 0);

    it.rows = (ash_rows){(const uint32_t[]){3, 64, 999}, 3};
    assert_ok(ash_set_rows_active(&it, true));
    assert_visited(visit(world, query), all[3], all[64], all[999]);
}

static void an_inner_loop_leaves_the_rows_of_the_outer_one_alone(void **state) {
    ash_world *world = *state;
    ash_entity all[40];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 40, all);
    assert_ok(ash_set_active(world, all[0], false));
    const ash_query query = query_of(world, ASH_READ(Health));

    uint32_t expected = 1;
    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        ASH_EACH(&it, row) {
            assert_same(it.entities[row], all[expected++]);
            assert_ok(ash_set_active(world, it.entities[row], false));
            assert_int_equal(visit(world, query).count, 40 - expected);
        }
    }
    assert_int_equal(expected, 40);
}

static void changed_only_reports_the_pages_that_were_written(void **state) {
    ash_world *world = *state;
    ash_entity all[ROWS];
    spawn_numbered(world, ASH_DEFAULT_GROUP, ROWS, all);
    const ash_query query = query_of(world, ASH_CHANGED(Health));

    assert_int_equal(visit(world, query).count, ROWS);
    assert_int_equal(visit(world, query).count, 0);

    ash_edit(world, all[300], Health)->hp = 0;
    assert_int_equal(ash_count(world, query), ROWS);
    const visits seen = visit(world, query);
    assert_int_equal(seen.count, PAGE);
    assert_same(seen.entities[0], all[PAGE]);

    ash_go_cold(world);
    assert_int_equal(visit(world, query).count, ROWS);
}

static void changed_only_follows_a_sparse_component_too(void **state) {
    ash_world *world = *state;
    ash_entity all[ROWS];
    assert_ok(ash_spawn_many(
        world,
        &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Target), ASH_DEFAULT(Health)),
                          .count = ROWS},
        all));
    const ash_query alone = query_of(world, ASH_CHANGED(Target));
    const ash_query either = query_of(world, ASH_CHANGED(Target), ASH_CHANGED(Health));
    assert_int_equal(visit(world, alone).count + visit(world, either).count, 2 * ROWS);

    ash_edit(world, all[0], Target)->entity = all[1];
    ash_edit(world, all[PAGE], Health)->hp = 1;
    assert_int_equal(visit(world, alone).count, PAGE);
    assert_int_equal(visit(world, either).count, 2 * PAGE);
}

static void a_change_made_while_hidden_is_seen_afterwards(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    const ash_entity entity = ash_spawn(
        world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Health), ASH_DEFAULT(Target)),
                                 .group = group});
    const ash_query queries[] = {query_of(world, ASH_CHANGED(Health)),
                                 query_of(world, ASH_CHANGED(Target))};

    for (int i = 0; i < 4; i++) {
        const bool parks = i >= 2;
        assert_ok(parks ? ash_set_parked(world, group, true)
                        : ash_set_active(world, entity, false));
        ash_edit(world, entity, Health)->hp++;
        ash_edit(world, entity, Target)->entity = entity;
        assert_int_equal(visit(world, queries[i % 2]).count, 0);

        assert_ok(parks ? ash_set_parked(world, group, false)
                        : ash_set_active(world, entity, true));
        assert_visited(visit(world, queries[i % 2]), entity);
    }
}

static void write_on_tick_four(ash_iter *it) {
    if (ash_tick(it->world) == 4) {
        ash_write(it, Health)[0].hp++;
    }
}

static void a_slow_reader_sees_a_later_writer_exactly_once(void **state) {
    ash_world *world = *state;
    visits seen = {.count = 0};
    spawn_health(world, 1);
    add_system(world, .name = "read", .run = note_visits, .user = &seen, .every = 3,
               .query.terms = {ASH_CHANGED(Health)});
    add_system(world, .name = "write", .run = write_on_tick_four,
               .query.terms = {ASH_WRITE(Health)});

    run_ticks(world, 6);
    assert_int_equal(seen.count, 1);
    run_ticks(world, 1);
    assert_int_equal(seen.count, 2);
    run_ticks(world, 9);
    assert_int_equal(seen.count, 2);
}

static void terms_that_disagree_are_refused(void **state) {
    ash_error err;

    assert_int_equal(
        ash_query_create(*state, &(ash_query_desc){.terms = {ASH_READ(Health), ASH_NONE(Health)}},
                         &err)
            .bits,
        0);
    assert_contains(err.message, "two terms for Health contradict");
    assert_int_equal(query_of(*state, {ASH_ID(Health), ASH_TERM_NONE | ASH_TERM_WRITE}).bits, 0);
    assert_int_not_equal(query_of(*state, ASH_WRITE(Health), ASH_CHANGED(Health)).bits, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(terms_require_exclude_or_offer_a_component),
        world_test(tables_are_visited_by_group_then_by_names),
        world_test(a_query_or_one_loop_can_be_limited_to_a_group),
        world_test(a_whole_table_is_plain_arrays_and_a_damaged_one_a_list),
        world_test(the_rows_of_a_batch_change_state_together),
        world_test(an_inner_loop_leaves_the_rows_of_the_outer_one_alone),
        world_test(changed_only_reports_the_pages_that_were_written),
        world_test(changed_only_follows_a_sparse_component_too),
        world_test(a_change_made_while_hidden_is_seen_afterwards),
        world_test(a_slow_reader_sees_a_later_writer_exactly_once),
        world_test(terms_that_disagree_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
