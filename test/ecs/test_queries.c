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

static void a_resource_beside_other_terms_is_asked_of_the_world(void **state) {
    ash_world *world = *state;
    const ash_entity plain = spawn_health(world, 1);
    const ash_entity marked = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Marked));
    visits seen = {.count = 0};
    add_system(world, .name = "blow", .run = note_visits, .user = &seen,
               .query.terms = {ASH_WRITE(Health), ASH_READ(Score)});

    run_ticks(world, 1);
    assert_int_equal(seen.count + visit_terms(world, ASH_READ(Score), ASH_READ(Marked)).count, 0);
    assert_visited(visit_terms(world, ASH_READ(Health), ASH_NONE(Score)), plain, marked);

    assert_ok(ash_add(world, ASH_WORLD, Score));
    run_ticks(world, 1);
    assert_visited(seen, plain, marked);
    assert_visited(visit_terms(world, ASH_READ(Score), ASH_READ(Marked)), marked);
    assert_visited(visit_terms(world, ASH_READ(Score), ASH_NONE(Gravity)), ASH_WORLD);
    assert_int_equal(visit_terms(world, ASH_READ(Health), ASH_NONE(Score)).count, 0);
}

static void a_changed_resource_reports_every_row(void **state) {
    ash_world *world = *state;
    spawn_numbered(world, ASH_DEFAULT_GROUP, ROWS, NULL);
    assert_ok(ash_add(world, ASH_WORLD, Score));
    const ash_query query = query_of(world, ASH_READ(Health), ASH_CHANGED(Score));

    assert_int_equal(visit(world, query).count, ROWS);
    assert_int_equal(visit(world, query).count, 0);
    ash_edit(world, ASH_WORLD, Score)->points++;
    assert_int_equal(visit(world, query).count, ROWS);
}

static void toggle(ash_world *world, ash_entity entity, const ash_component *component) {
    assert_ok(ash_has_id(world, entity, component) ? ash_remove_id(world, entity, component)
                                                   : ash_set_id(world, entity, component, NULL));
}

static void disturb(ash_world *world, ash_entity entity, ash_group group, uint32_t choice) {
    const ash_component *const toggled[] = {ASH_ID(Marked), ASH_ID(Target), ASH_ID(Enemy),
                                            ASH_ID(Hit)};

    if (choice < COUNT_OF(toggled)) {
        toggle(world, entity, toggled[choice]);
    } else if (choice == 4) {
        toggle(world, ASH_WORLD, ASH_ID(Score));
    } else if (choice == 5) {
        assert_ok(ash_set_active(world, entity, !ash_active(world, entity)));
    } else if (choice == 6) {
        assert_ok(
            ash_set_parked(world, group, ash_group_state_of(world, group) == ASH_GROUP_AWAKE));
    } else if (choice == 7) {
        assert_ok(ash_set_group(world, entity,
                                ash_group_of(world, entity).bits ? ASH_DEFAULT_GROUP : group));
    } else if (choice == 8) {
        run_ticks(world, 1);
    }
}

/* Whatever matches now, and did not the last time, has to be reported. */
static void check_newcomers(ash_world *world, ash_query_desc desc, ash_query query, bool *matched) {
    bool reported[9] = {false};
    const visits changed = visit(world, query);
    for (uint32_t i = 0; i < changed.count; i++) {
        reported[(uint32_t)changed.entities[i].bits] = true;
    }

    desc.terms[0].flags = 0;
    const visits matching = visit_once(world, &desc);
    for (uint32_t i = 0; i < matching.count; i++) {
        const uint32_t index = (uint32_t)matching.entities[i].bits;
        assert_true(matched[index] || reported[index]);
    }

    memset(matched, 0, sizeof reported);
    for (uint32_t i = 0; i < matching.count; i++) {
        matched[(uint32_t)matching.entities[i].bits] = true;
    }
    assert_int_equal(visit(world, query).count, 0);
}

static void changed_only_reports_every_entity_that_comes_to_match(void **state) {
    (void)state;
    const ash_term firsts[] = {ASH_CHANGED(Health), ASH_CHANGED(Target)};
    const ash_term seconds[] = {ASH_NONE(Marked), ASH_READ(Marked),   ASH_NONE(Enemy),
                                ASH_READ(Enemy),  ASH_NONE(Hit),      ASH_NONE(Score),
                                ASH_READ(Score),  ASH_OPTIONAL(Label)};

    for (uint32_t shape = 0; shape < 8 * COUNT_OF(seconds); shape++) {
        /* Only a replica lets its host set a transient component. */
        ash_world *world = fixture_world(&(ash_world_desc){.replica = true});
        const ash_group group = ash_group_create(world);
        const ash_query_desc desc = {.terms = {firsts[shape % 2], seconds[shape / 8]},
                                     .group = shape & 2 ? group : ASH_DEFAULT_GROUP,
                                     .include_inactive = shape & 4,
                                     .include_parked = shape & 4};
        const ash_query query = ash_query_create(world, &desc, NULL);
        ash_entity all[8];
        bool matched[9] = {false};
        ash_rng rng = {shape};
        spawn_numbered(world, group, 8, all);

        for (int turn = 0; turn < 200; turn++) {
            const ash_entity entity = all[ash_rng_below(&rng, 8)];
            disturb(world, entity, group, ash_rng_below(&rng, 9));
            check_newcomers(world, desc, query, matched);
        }
        ash_world_destroy(world);
    }
}

static void copy_health(ash_iter *it) {
    const Health *health = ash_read(it, Health);
    Position *position = ash_write(it, Position);
    ASH_EACH(it, row) {
        position[row].x = (float)health[row].hp;
    }
}

static void a_change_is_reported_again_when_a_restore_undoes_the_answer_to_it(void **state) {
    ash_world *world = *state;
    const ash_entity hero = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_DEFAULT(Position));
    add_system(world, .name = "copy", .run = copy_health,
               .query.terms = {ASH_CHANGED(Health), ASH_WRITE(Position)});
    run_ticks(world, 1);

    ash_edit(world, hero, Health)->hp = 7;
    assert_ok(ash_checkpoint(world, NULL));
    run_ticks(world, 1);
    assert_ok(ash_restore(world, 1, NULL, NULL));
    run_ticks(world, 1);
    assert_true(ash_get(world, hero, Position)->x == 7);
}

static void a_loop_follows_the_groups_that_it_parks_and_wakes(void **state) {
    ash_world *world = *state;
    ash_group groups[6];
    ash_entity members[6];
    for (uint32_t i = 0; i < 6; i++) {
        groups[i] = ash_group_create(world);
        members[i] = ash_spawn(
            world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Health), ASH_DEFAULT(Marked)),
                                     .group = groups[i]});
    }
    const ash_query queries[] = {query_of(world, ASH_READ(Health)),
                                 query_of(world, ASH_READ(Marked))};

    for (uint32_t round = 0; round < 4; round++) {
        visits seen = {.count = 0};
        for (uint32_t i = 0; i < 6; i++) {
            assert_ok(ash_set_parked(world, groups[i], i == 0 || i == 5));
        }

        for (ash_iter it = ash_iterate(world, queries[round % 2]); ash_next(&it);) {
            it.user = &seen;
            note_visits(&it);
            assert_ok(ash_set_parked(world, it.group, true));
            assert_ok(ash_set_parked(world, groups[0], false));
            assert_ok(ash_set_parked(world, groups[4], true));
            assert_ok(ash_set_parked(world, groups[5], false));
            assert_true(round < 2 || ash_count(world, queries[0]) > 0);
        }
        assert_visited(seen, members[1], members[2], members[3], members[5]);
    }
}

static void swapping_members_of_the_set_that_a_loop_follows_is_a_mistake(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    const ash_entity marked = ash_spawn_with(world, ASH_DEFAULT(Marked));
    const ash_entity other = spawn_health(world, 1);

    ash_iter it = ash_iterate(world, query_of(world, ASH_READ(Marked)));
    assert_true(ash_next(&it));
    assert_ok(ash_remove(world, marked, Marked));
    assert_ok(ash_add(world, other, Marked));

    assert_false(ash_next(&it));
    assert_contains(mistake.message, "rows moved during a loop over Marked");
    ash_world_destroy(world);
}

static void a_required_sparse_term_goes_in_set_order_unless_table_order_is_chosen(void **state) {
    ash_world *world = *state;
    ash_entity all[ROWS];
    spawn_numbered(world, ASH_DEFAULT_GROUP, ROWS, all);
    const uint32_t marked[] = {700, 3, 4, 300, 2};
    for (size_t i = 0; i < COUNT_OF(marked); i++) {
        assert_ok(ash_add(world, all[marked[i]], Marked));
    }

    ash_query_desc desc = {.terms = {ASH_READ(Health), ASH_READ(Marked)}};
    assert_visited(visit_once(world, &desc), all[700], all[3], all[4], all[300], all[2]);

    desc.order = ASH_TABLE_ORDER;
    assert_visited(visit_once(world, &desc), all[2], all[3], all[4], all[300], all[700]);

    desc.order = (ash_query_order)3;
    assert_int_equal(ash_query_create(world, &desc, NULL).bits, 0);
}

static void aim_at_self(ash_iter *it) {
    Health *health = ash_write(it, Health);
    Target *target[ASH_BATCH_ROWS];
    ash_write_sparse(it, Target, target);

    ASH_EACH(it, row) {
        target[row]->entity = it->entities[row];
        health[row].hp++;
    }
}

static void sparse_values_are_written_through_a_batch_and_stamped(void **state) {
    ash_world *world = *state;
    ash_entity all[ROWS];
    spawn_numbered(world, ASH_DEFAULT_GROUP, ROWS, all);
    for (uint32_t i = 0; i < ROWS; i += 2) {
        assert_ok(ash_add(world, all[i * 7 % ROWS], Target));
    }
    assert_ok(ash_set_active(world, all[14], false));
    add_system(world, .name = "aim", .run = aim_at_self,
               .query.terms = {ASH_WRITE(Health), ASH_WRITE(Target)});

    run_sync_ticks(world, 1);

    for (int i = 0; i < ROWS; i += 2) {
        assert_same(ash_get(world, all[i], Target)->entity, i == 14 ? ASH_NO_ENTITY : all[i]);
        assert_int_equal(hp_of(world, all[i]), i + (i != 14));
    }
}

static void the_active_rows_follow_changes_in_any_page(void **state) {
    ash_world *world = *state;
    ash_entity all[ROWS];
    spawn_numbered(world, ASH_DEFAULT_GROUP, ROWS, all);
    const ash_query query = query_of(world, ASH_READ(Health));
    const ash_query_desc uncached = {.terms = {ASH_READ(Health), ASH_NONE(Marked)}};
    ash_rng rng = {1};

    for (uint32_t turn = 0; turn < 400; turn++) {
        const ash_entity entity = all[ash_rng_below(&rng, ROWS)];
        (void)(turn % 3 ? ash_set_active(world, entity, !ash_active(world, entity))
                        : ash_despawn(world, entity));
        run_ticks(world, 1);

        const visits seen = visit(world, query);
        const visits expected = visit_once(world, &uncached);
        assert_int_equal(seen.count, expected.count);
        assert_memory_equal(seen.entities, expected.entities, seen.count * sizeof entity);
    }
}

static void the_handle_of_a_destroyed_query_never_names_a_later_one(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world = fixture_world(&(ash_world_desc){.allocator = test_allocator(&heap)});
    spawn_health(world, 1);
    const ash_query first = query_of(world, ASH_READ(Health));
    ash_query_destroy(world, first);
    const size_t calls = heap.calls;

    for (uint32_t i = 0; i < 10000; i++) {
        const ash_query query = query_of(world, ASH_READ(Health));
        ash_query_destroy(world, first);
        assert_int_equal(ash_count(world, query), 1);
        ash_query_destroy(world, query);
    }

    assert_true(heap.calls - calls < 10);
    ash_world_destroy(world);
}

/* ---- Parents first ---- */

static const ash_query_desc downwards = {.terms = {ASH_WRITE(Health)}, .order = ASH_PARENTS_FIRST};

static void count_ancestors(ash_iter *it) {
    Health *health = ash_write(it, Health);
    const Health *parent[ASH_BATCH_ROWS];
    ash_read_parents(it, Health, parent);

    ASH_EACH(it, row) {
        health[row].hp = parent[row] ? parent[row]->hp + 1 : 0;
    }
}

static void a_deep_chain_is_walked_from_its_root_in_one_tick(void **state) {
    enum { LINKS = 100000 };
    ash_world *world = *state;
    add_system(world, .name = "count", .run = count_ancestors, .query = downwards, .piece_rows = 9);

    const ash_entity leaf = spawn_health(world, -1);
    ash_entity top = leaf;
    for (uint32_t i = 0; i < LINKS; i++) {
        const ash_entity parent = spawn_health(world, -1);
        assert_ok(ash_set_parent(world, top, parent));
        top = parent;
    }

    run_ticks(world, 1);
    assert_int_equal(hp_of(world, leaf), LINKS);
}

static void a_loop_over_parents_first_keeps_to_its_group_and_follows_parking(void **state) {
    ash_world *world = *state;
    const ash_group group = ash_group_create(world);
    ash_entity children[2];
    spawn_numbered(world, group, 2, children);
    const ash_entity root = spawn_health(world, 1);
    assert_ok(ash_set_parent(world, children[0], children[1]));
    assert_ok(ash_set_parent(world, children[1], root));

    ash_query_desc in_group = downwards;
    in_group.group = group;
    const ash_query limited = ash_query_create(world, &in_group, NULL);
    assert_visited(visit(world, limited), children[1], children[0]);
    assert_int_equal(ash_count(world, limited), 2);

    const ash_query query = ash_query_create(world, &downwards, NULL);
    ash_iter it = ash_iterate(world, query);
    assert_true(ash_next(&it));
    assert_ok(ash_set_parked(world, group, true));
    assert_visited(visit(world, query), root);
    assert_false(ash_next(&it));
}

static void changing_a_parent_under_a_loop_over_parents_first_is_a_mistake(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    const ash_entity child = spawn_health(world, 1);
    const ash_entity parent = spawn_health(world, 2);

    ash_iter it = ash_iterate(world, ash_query_create(world, &downwards, NULL));
    assert_true(ash_next(&it));
    assert_ok(ash_set_parent(world, child, parent));

    assert_false(ash_next(&it));
    assert_contains(mistake.message, "between ash_defer and ash_flush");
    ash_world_destroy(world);
}

static void a_loop_that_cannot_be_sorted_says_so_and_can_be_tried_again(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world = fixture_world(&(ash_world_desc){.allocator = test_allocator(&heap)});
    const ash_entity child = spawn_health(world, 1);
    const ash_entity parent = spawn_health(world, 2);
    assert_ok(ash_set_parent(world, child, parent));
    const ash_query query = ash_query_create(world, &downwards, NULL);

    heap.fail_at = heap.calls + 2;
    ash_iter it = ash_iterate(world, query);
    assert_false(ash_next(&it));
    assert_int_equal(ash_iter_status(&it), ASH_NO_MEMORY);

    assert_visited(visit(world, query), parent, child);
    ash_world_destroy(world);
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
        world_test(a_resource_beside_other_terms_is_asked_of_the_world),
        world_test(a_changed_resource_reports_every_row),
        cmocka_unit_test(changed_only_reports_every_entity_that_comes_to_match),
        world_test(a_change_is_reported_again_when_a_restore_undoes_the_answer_to_it),
        world_test(a_loop_follows_the_groups_that_it_parks_and_wakes),
        cmocka_unit_test(swapping_members_of_the_set_that_a_loop_follows_is_a_mistake),
        world_test(a_required_sparse_term_goes_in_set_order_unless_table_order_is_chosen),
        world_test(sparse_values_are_written_through_a_batch_and_stamped),
        world_test(the_active_rows_follow_changes_in_any_page),
        cmocka_unit_test(the_handle_of_a_destroyed_query_never_names_a_later_one),
        world_test(a_deep_chain_is_walked_from_its_root_in_one_tick),
        world_test(a_loop_over_parents_first_keeps_to_its_group_and_follows_parking),
        cmocka_unit_test(changing_a_parent_under_a_loop_over_parents_first_is_a_mistake),
        cmocka_unit_test(a_loop_that_cannot_be_sorted_says_so_and_can_be_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
