/* test_entities.c: handles, components, resources and the rule book. */
#include "test/ecs/fixture.h"

#include <stdio.h>

typedef struct Byte {
    uint8_t value;
} Byte;

typedef struct Wide {
    _Alignas(32) float lanes[8];
} Wide;

ASH_COMPONENT(Byte, 0, ASH_FIELD(Byte, value));
ASH_COMPONENT(Wide, 0, ASH_FIELD(Wide, lanes));

static void a_stale_handle_cannot_touch_the_new_owner_of_its_slot(void **state) {
    ash_world *world = *state;
    const ash_entity old = spawn_health(world, 1);
    assert_ok(ash_despawn(world, old));
    const ash_entity fresh = spawn_health(world, 2);
    const uint64_t hash = ash_hash(world);

    assert_int_equal((uint32_t)old.bits, (uint32_t)fresh.bits);
    assert_false(ash_alive(world, old));
    assert_false(ash_active(world, old));
    assert_null(ash_edit(world, old, Health));
    assert_int_equal(ash_set(world, old, Health, {9}), ASH_STALE);
    assert_int_equal(ash_remove(world, old, Health), ASH_STALE);
    assert_int_equal(ash_clear(world, old), ASH_STALE);
    assert_int_equal(ash_set_active(world, old, false), ASH_STALE);
    assert_int_equal(ash_despawn(world, old), ASH_STALE);
    assert_int_equal(ash_despawn(world, ASH_NO_ENTITY), ASH_STALE);
    assert_int_equal(cold_hash(world), hash);
}

static void a_slot_is_retired_before_its_generation_wraps(void **state) {
    (void)state;
    ash_world *world = fixture_world(&(ash_world_desc){.max_entities = 2});
    const ash_entity first = ash_spawn(world, NULL);

    ash_entity last = first;
    ash_entity next = first;
    while ((uint32_t)next.bits == (uint32_t)first.bits) {
        last = next;
        ash_despawn(world, last);
        next = ash_spawn(world, NULL);
    }

    assert_true(last.bits > first.bits);
    assert_true(ash_alive(world, next));
    assert_true(ash_alive(world, ash_spawn(world, NULL)));
    assert_false(ash_alive(world, first) || ash_alive(world, last));
    assert_false(ash_alive(world, (ash_entity){(uint32_t)first.bits}));
    assert_false(ash_alive(world, ASH_NO_ENTITY));
    assert_int_equal(ash_spawn_many(world, &(ash_spawn_desc){.count = 1}, NULL), ASH_LIMIT);
    ash_world_destroy(world);
}

static void columns_keep_their_alignment_as_a_table_grows(void **state) {
    ash_world *world = *state;
    ash_entity entities[100];

    for (size_t count = 1; count <= COUNT_OF(entities); count++) {
        entities[count - 1] = ash_spawn_with(world, ASH_DEFAULT(Byte), ASH_DEFAULT(Wide));
        for (size_t i = 0; i < count; i++) {
            assert_int_equal((uintptr_t)ash_get(world, entities[i], Wide) % 32, 0);
        }
    }
}

static void mixing_table_and_sparse_components_keeps_every_value(void **state) {
    ash_world *world = *state;
    ash_entity row[3];
    for (int32_t i = 0; i < 3; i++) {
        row[i] =
            ash_spawn_with(world, ASH_VALUE(Health, {i}), ASH_VALUE(Byte, {(uint8_t)(10 + i)}));
    }

    const Health *before = ash_get(world, row[1], Health);
    assert_ok(ash_set(world, row[1], Target, {row[0]}));
    assert_ptr_equal(ash_get(world, row[1], Health), before);
    assert_ok(ash_set(world, row[1], Position, {3, 4}));

    for (int32_t i = 0; i < 3; i++) {
        assert_int_equal(hp_of(world, row[i]), i);
        assert_int_equal(ash_get(world, row[i], Byte)->value, 10 + i);
    }
    assert_same(ash_get(world, row[1], Target)->entity, row[0]);
    assert_true(ash_get(world, row[1], Position)->y == 4);
}

static void adding_gives_the_default_and_keeps_what_is_there(void **state) {
    ash_world *world = *state;
    const ash_entity entity = ash_spawn(world, NULL);

    assert_null(ash_edit(world, entity, Label));
    assert_ok(ash_remove(world, entity, Label));
    assert_ok(ash_add(world, entity, Label));
    assert_string_equal(ash_get(world, entity, Label)->text, "none");

    ash_edit(world, entity, Label)->rank = 7;
    assert_ok(ash_add(world, entity, Label));
    assert_int_equal(ash_get(world, entity, Label)->rank, 7);
}

static void a_value_may_be_copied_from_the_table_that_it_makes_grow(void **state) {
    ash_world *world = *state;
    const ash_entity model = spawn_health(world, 42);

    for (int i = 0; i < 70; i++) {
        const ash_entity copy = ash_spawn(world, NULL);
        assert_ok(ash_set_id(world, copy, ASH_ID(Health), ash_get(world, model, Health)));
        assert_int_equal(hp_of(world, copy), 42);
    }
}

static void components_are_listed_by_name(void **state) {
    ash_world *world = *state;
    const ash_entity entity =
        ash_spawn_with(world, ASH_DEFAULT(Position), ASH_DEFAULT(Marked), ASH_DEFAULT(Enemy));
    const ash_component *listed[2];

    assert_int_equal(ash_components_of(world, entity, listed, 2), 3);
    assert_ptr_equal(listed[0], ASH_ID(Enemy));
    assert_ptr_equal(listed[1], ASH_ID(Marked));

    assert_ok(ash_clear(world, entity));
    assert_int_equal(ash_components_of(world, entity, NULL, 0), 0);
}

static void a_transient_tag_goes_when_the_next_tick_starts(void **state) {
    ash_world *world = *state;
    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Hit), ASH_DEFAULT(Marked));

    assert_true(ash_has(world, entity, Hit));
    run_ticks(world, 1);
    assert_false(ash_has(world, entity, Hit));
    assert_true(ash_has(world, entity, Marked));
}

static void two_worlds_of_300_components_agree_and_share_nothing(void **state) {
    (void)state;
    char names[300][8];
    ash_component kinds[300];
    ash_world *worlds[2] = {ash_world_create(NULL, NULL), ash_world_create(NULL, NULL)};

    for (int32_t i = 0; i < 300; i++) {
        (void)snprintf(names[i], sizeof names[i], "C%u", (unsigned)i % 1000);
        kinds[i] = Health_component;
        kinds[i].name = names[i];

        const ash_value value = {&kinds[i], &(Health){i}, 0};
        const ash_spawn_desc desc = {.values = {&value, 1}};
        assert_same(ash_spawn(worlds[0], &desc), ash_spawn(worlds[1], &desc));
    }
    for (uint32_t i = 0; ash_component_at(worlds[0], i); i++) {
        assert_ptr_equal(ash_component_at(worlds[0], i), ash_component_at(worlds[1], i));
    }

    const uint64_t hash = ash_hash(worlds[0]);
    ash_world_destroy(worlds[0]);
    assert_int_equal(ash_hash(worlds[1]), hash);
    assert_int_equal(visit_terms(worlds[1], {&kinds[299], 0}).count, 1);
    ash_world_destroy(worlds[1]);
}

static void a_second_description_of_the_same_layout_is_the_same_component(void **state) {
    ash_world *world = *state;
    const ash_component twin = Health_component;
    ash_component impostor = Position_component;
    impostor.name = "Health";
    const ash_entity entity = spawn_health(world, 5);
    const ash_query query =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_WRITE(Health)}}, NULL);

    ash_iter it = ash_iterate(world, query);
    assert_true(ash_next(&it));
    assert_ptr_equal(ash_write_id(&it, &twin), ash_get_id(world, entity, &twin));
    assert_ok(ash_set_id(world, entity, &twin, &(Health){6}));
    assert_int_equal(hp_of(world, entity), 6);

    ash_error err;
    assert_int_equal(ash_register(world, &impostor, &err), ASH_INVALID);
    assert_contains(err.message, "two different components are named Health");
}

static void a_faulty_description_is_refused_with_its_cause(void **state) {
    const ash_field a = {.name = "a", .type = ASH_I32, .size = 4};
    const ash_field b = {.name = "b", .type = ASH_I32, .offset = 4, .size = 4};
    const struct {
        ash_component component;
        const char *cause;
    } cases[] = {
        {{"", 0, 1, 0, NULL, 0, NULL, NULL, NULL}, "needs a name"},
        {{"C", 4, 3, 0, &a, 1, NULL, NULL, NULL}, "power of two"},
        {{"C", 65536, 4, 0, &a, 1, NULL, NULL, NULL}, "larger than"},
        {{"C", 4, 4, 1 << 20, &a, 1, NULL, NULL, NULL}, "unknown flag"},
        {{"C", 4, 4, ASH_WITHHELD | ASH_RESOURCE, &a, 1, NULL, NULL, NULL}, "not for a resource"},
        {{"C", 0, 1, ASH_BUFFER, NULL, 0, NULL, NULL, NULL}, "a tag cannot be a buffer"},
        {{"C", 4, 4, ASH_LOCAL | ASH_BUFFER, &a, 1, NULL, NULL, NULL}, "a local component cannot"},
        {{"C", 4, 4, 0, NULL, 1, NULL, NULL, NULL}, "fields are missing"},
        {{"C", 8, 4, 0, &a, 1, NULL, NULL, NULL}, "bytes 4 to 7 are in no field"},
        {{"C", 4, 4, 0, &b, 1, NULL, NULL, NULL}, "C.b lies outside"},
        {{"C", 8, 4, 0, (ash_field[]){a, a}, 2, NULL, NULL, NULL}, "overlaps"},
        {{"C", 8, 4, 0, (ash_field[]){a, {.name = "a", .type = ASH_I32, .offset = 4, .size = 4}}, 2,
          NULL, NULL, NULL},
         "twice"},
        {{"C", 4, 4, 0, &(ash_field){.name = "a", .size = 4}, 1, NULL, NULL, NULL}, "has no type"},
        {{"C", 4, 4, 0, &(ash_field){.name = "a", .type = ASH_I64, .size = 4}, 1, NULL, NULL, NULL},
         "whole number"},
        {{"C", 4, 4, 0, &(ash_field){.size = 4}, 1, NULL, NULL, NULL}, "field 0 needs a name"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_error err;
        assert_int_equal(ash_register(*state, &cases[i].component, &err), ASH_INVALID);
        assert_contains(err.message, cases[i].cause);
    }
}

static void an_unknown_name_suggests_the_nearest(void **state) {
    ash_world *world = *state;
    const ash_component large = {"Large", 0, 1, 0, NULL, 0, NULL, NULL, NULL};
    ash_error err;
    assert_ok(ash_register(world, &large, NULL));
    assert_ok(register_fixture(world));

    assert_ptr_equal(ash_component_find(world, "Label", NULL), ASH_ID(Label));
    assert_null(ash_component_find(world, "lable", &err));
    assert_contains(err.message, "did you mean \"Label\"?");
    assert_null(ash_component_find(world, "zzz", &err));
    assert_string_equal(err.message, "unknown component \"zzz\"");

    assert_null(ash_field_find(ASH_ID(Label), "wieght\n\xff", &err));
    assert_string_equal(err.message, "Label has no field \"wieght?"
                                     "?\"; did you mean \"weight\"?");
}

static void resources_live_on_the_world_entity_alone(void **state) {
    ash_world *world = *state;
    const ash_entity entity = spawn_health(world, 1);

    assert_null(ash_resource(world, Score));
    assert_ok(ash_set(world, ASH_WORLD, Score, {3}));
    assert_int_equal(ash_resource(world, Score)->points, 3);
    assert_visited(visit_terms(world, ASH_READ(Score)), ASH_WORLD);
    assert_visited(visit_terms(world, ASH_NONE(Enemy)), entity);

    assert_int_equal(ash_remove(world, entity, Score), ASH_INVALID);
    assert_int_equal(ash_remove(world, ASH_WORLD, Health), ASH_INVALID);
    assert_int_equal(ash_despawn(world, ASH_WORLD), ASH_INVALID);
    assert_same(ash_spawn_with(world, ASH_DEFAULT(Score)), ASH_NO_ENTITY);
}

static void freezing_fixes_the_rules_and_no_other_resource(void **state) {
    ash_world *world = *state;
    assert_ok(ash_set(world, ASH_WORLD, Gravity, {9}));
    ash_freeze(world);

    assert_int_equal(ash_set(world, ASH_WORLD, Gravity, {1}), ASH_FROZEN);
    assert_int_equal(ash_remove(world, ASH_WORLD, Gravity), ASH_FROZEN);
    assert_null(ash_edit(world, ASH_WORLD, Gravity));
    assert_true(ash_resource(world, Gravity)->pull == 9);
    assert_ok(ash_set(world, ASH_WORLD, Score, {1}));
}

static void a_world_has_defaults_and_limits(void **state) {
    const ash_world_desc *settings = ash_world_settings(*state);
    ash_error err;

    assert_int_equal(settings->tick_rate, 60);
    assert_int_equal(settings->max_catch_up, 8);
    assert_int_equal(settings->checkpoints, 8);
    assert_null(ash_world_create(&(ash_world_desc){.max_entities = UINT32_MAX}, &err));
    assert_int_equal(err.status, ASH_LIMIT);
}

static void each_status_has_words_of_its_own(void **state) {
    (void)state;
    for (int status = ASH_OK; status <= ASH_DESYNC; status++) {
        for (int other = status + 1; other <= ASH_DESYNC + 1; other++) {
            assert_string_not_equal(ash_status_text((ash_status)status),
                                    ash_status_text((ash_status)other));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_stale_handle_cannot_touch_the_new_owner_of_its_slot),
        cmocka_unit_test(a_slot_is_retired_before_its_generation_wraps),
        world_test(columns_keep_their_alignment_as_a_table_grows),
        world_test(mixing_table_and_sparse_components_keeps_every_value),
        world_test(adding_gives_the_default_and_keeps_what_is_there),
        world_test(a_value_may_be_copied_from_the_table_that_it_makes_grow),
        world_test(components_are_listed_by_name),
        world_test(a_transient_tag_goes_when_the_next_tick_starts),
        cmocka_unit_test(two_worlds_of_300_components_agree_and_share_nothing),
        world_test(a_second_description_of_the_same_layout_is_the_same_component),
        world_test(a_faulty_description_is_refused_with_its_cause),
        world_test(an_unknown_name_suggests_the_nearest),
        world_test(resources_live_on_the_world_entity_alone),
        world_test(freezing_fixes_the_rules_and_no_other_resource),
        world_test(a_world_has_defaults_and_limits),
        cmocka_unit_test(each_status_has_words_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
