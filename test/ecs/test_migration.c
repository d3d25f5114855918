/* test_migration.c: loading a save after its components have changed. */
#include "test/ecs/fixture.h"

#include <stdio.h>

typedef struct Before {
    int16_t level;
    uint8_t slots[3];
    bool brave;
    float speed;
    char name[8];
} Before;

ASH_COMPONENT(Before, 0, ASH_FIELD(Before, level), ASH_FIELD(Before, slots),
              ASH_FIELD(Before, brave), ASH_FIELD(Before, speed), ASH_FIELD(Before, name));

static const Before veteran = {-7, {1, 2, 255}, true, 0.1F, "ashlar"};

typedef struct migration {
    ash_component now; /* Named as Before is. */
    ash_world *world;
    ash_entity entity;
    ash_status status;
    ash_error err;
    char skipped[512];
} migration;

static void note_skip(void *user, const char *message) {
    migration *result = user;
    const size_t used = strlen(result->skipped);
    (void)snprintf(result->skipped + used, sizeof result->skipped - used, "%s\n", message);
}

/* Saves the veteran, stored as `flags` says, and loads it where the component has become `now`. */
static const void *migrate(migration *result, uint64_t flags, const ash_component *now) {
    ash_component before = Before_component;
    before.flags = flags;
    *result = (migration){.now = now ? *now : Enemy_component, .world = fixture_world(NULL)};
    result->now.name = now ? before.name : "Unrelated";
    assert_ok(ash_register(result->world, &result->now, NULL));

    ash_world *old = ash_world_create(NULL, NULL);
    visits heard = {.count = 0};
    listen_to(old, ASH_ON_REMOVE, &before, &heard);
    const ash_entity loser = ash_spawn_with(old, {&before, &veteran, 1}, ASH_VALUE(Health, {1}));
    run_ticks(old, 1);
    assert_ok(ash_remove_id(old, loser, &before));
    result->entity = ash_spawn_with(old, {&before, &veteran, 1}, ASH_VALUE(Health, {2}));
    assert_ok(ash_set_active(old, result->entity, false));

    ash_bytes save = save_of(old);
    const ash_load_desc file = {.data = save.data,
                                .size = save.size,
                                .name = "old.save",
                                .on_skip = note_skip,
                                .user = result};
    result->status = ash_load(result->world, &file, &result->err);
    ash_bytes_release(&save);
    ash_world_destroy(old);

    if (result->status != ASH_OK) {
        return NULL;
    }
    assert_int_equal(hp_of(result->world, loser), 1);
    assert_int_equal(hp_of(result->world, result->entity), 2);
    assert_true(ash_active(result->world, loser) && !ash_active(result->world, result->entity));
    run_sync_ticks(result->world, 1);
    return result->now.size ? ash_get_id(result->world, result->entity, &result->now) : NULL;
}

typedef struct Grown {
    int32_t luck;
    int16_t rank;
    uint8_t slots[4];
} Grown;

static const Grown default_grown = {13, 0, {9, 9, 9, 9}};
ASH_COMPONENT_WITH(Grown, 0, &default_grown, ASH_FIELD(Grown, luck),
                   ASH_FIELD_WITH(Grown, rank, ASH_I16, "level", 0), ASH_FIELD(Grown, slots));

static void new_fields_get_defaults_renamed_ones_follow_and_lost_ones_are_reported(void **state) {
    (void)state;
    migration result;
    const Grown *grown = migrate(&result, 0, ASH_ID(Grown));

    assert_int_equal(grown->luck, 13);
    assert_int_equal(grown->rank, -7);
    assert_memory_equal(grown->slots, ((uint8_t[]){1, 2, 255, 9}), 4);
    assert_contains(result.skipped, "old.save: skipped Before.speed, a field that is gone");
    ash_world_destroy(result.world);
}

typedef struct Wider {
    int64_t level;
    double speed;
    float slots[2];
    uint32_t brave;
    char name[4];
} Wider;

ASH_COMPONENT(Wider, 0, ASH_FIELD(Wider, level), ASH_FIELD(Wider, speed), ASH_FIELD(Wider, slots),
              ASH_FIELD(Wider, brave), ASH_FIELD(Wider, name));

static void wider_fields_convert_and_shorter_arrays_are_cut(void **state) {
    (void)state;
    migration result;
    const Wider *wider = migrate(&result, 0, ASH_ID(Wider));

    assert_int_equal(wider->level, -7);
    assert_true(wider->speed == (double)veteran.speed && wider->slots[1] == 2);
    assert_int_equal(wider->brave, 1);
    assert_string_equal(wider->name, "ash");
    assert_contains(result.skipped, "the end of Before.slots");
    ash_world_destroy(result.world);
}

typedef struct Reused {
    int16_t level;
    int16_t rank;
} Reused;

ASH_COMPONENT(Reused, 0, ASH_FIELD(Reused, level),
              ASH_FIELD_WITH(Reused, rank, ASH_I16, "level", 0));

static void an_old_name_may_be_given_to_a_new_field(void **state) {
    (void)state;
    migration result;
    const Reused *reused = migrate(&result, 0, ASH_ID(Reused));
    assert_memory_equal(reused, (&(Reused){0, -7}), sizeof *reused);

    assert_ok(ash_set_id(result.world, result.entity, &result.now, &(Reused){1, 2}));
    ash_bytes save = save_of(result.world);
    assert_ok(load_bytes(result.world, &save, NULL));
    assert_memory_equal(ash_get_id(result.world, result.entity, &result.now), (&(Reused){1, 2}),
                        sizeof *reused);

    ash_bytes_release(&save);
    ash_world_destroy(result.world);
}

static void a_component_may_move_between_a_table_and_a_sparse_set(void **state) {
    (void)state;
    for (int was_sparse = 0; was_sparse < 2; was_sparse++) {
        ash_component now = Before_component;
        now.flags = was_sparse ? 0 : ASH_SPARSE;
        migration result;

        const Before *moved = migrate(&result, was_sparse ? ASH_SPARSE : 0, &now);
        assert_string_equal(moved->name, "ashlar");
        assert_string_equal(result.skipped, "");
        ash_world_destroy(result.world);
    }
}

static void a_component_that_is_gone_is_skipped_and_reported(void **state) {
    (void)state;
    const uint64_t storages[] = {0, ASH_SPARSE, ASH_BUFFER};

    for (size_t i = 0; i < COUNT_OF(storages); i++) {
        migration result;
        migrate(&result, storages[i], NULL);

        assert_ok(result.status);
        assert_string_equal(result.skipped, "old.save: skipped Before, a component that is gone\n");
        assert_int_equal(ash_components_of(result.world, result.entity, NULL, 0), 1);
        ash_world_destroy(result.world);
    }
}

static void a_component_may_become_a_tag(void **state) {
    (void)state;
    migration result;
    migrate(&result, 0, ASH_ID(Enemy));

    assert_true(ash_has_id(result.world, result.entity, &result.now));
    ash_world_destroy(result.world);
}

static void a_change_that_would_lose_values_is_refused(void **state) {
    (void)state;
    const ash_field narrow = {.name = "level", .type = ASH_I8, .size = 1};
    const ash_field signless = {.name = "level", .type = ASH_U32, .size = 4};
    const struct {
        ash_component now;
        const char *cause;
    } cases[] = {
        {{"", 1, 1, 0, &narrow, 1, NULL, NULL, NULL},
         "Before.level has changed to a type that cannot hold"},
        {{"", 4, 4, 0, &signless, 1, NULL, NULL, NULL},
         "Before.level has changed to a type that cannot hold"},
        {Waypoint_component, "between a buffer and a single value"},
        {Score_component, "on an entity that cannot hold it"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        migration result;
        migrate(&result, 0, &cases[i].now);

        assert_int_equal(result.status, ASH_BAD_DATA);
        assert_contains(result.err.message, cases[i].cause);
        assert_int_equal(ash_world_stats(result.world).entities, 0);
        ash_world_destroy(result.world);
    }
}

/* Loads a save of one value with no on_skip, into a world where its one field has become `now`. */
static ash_error load_strictly(ash_field before, ash_field now, uint32_t tick_rate) {
    const ash_component old_type = {"Bag", before.size, 1, 0, &before, 1, NULL, NULL, NULL};
    const ash_component new_type = {"Bag", now.size, 1, 0, &now, 1, NULL, NULL, NULL};
    ash_world *old = ash_world_create(NULL, NULL);
    ash_world *world = ash_world_create(&(ash_world_desc){.tick_rate = tick_rate}, NULL);
    ash_spawn_with(old, {&old_type, "gold", 0});
    assert_ok(ash_register(world, &new_type, NULL));

    ash_error err = {ASH_OK, ""};
    ash_bytes save = save_of(old);
    const ash_status status = load_bytes(world, &save, &err);
    assert_int_equal(ash_world_stats(world).entities, status == ASH_OK);

    ash_bytes_release(&save);
    ash_world_destroy(world);
    ash_world_destroy(old);
    return err;
}

static void without_on_skip_a_load_loses_nothing(void **state) {
    const ash_field gold = {.name = "gold", .type = ASH_U8, .size = 4};
    const ash_field coins = {.name = "coins", .type = ASH_U8, .size = 4};
    const ash_field less_gold = {.name = "gold", .type = ASH_U8, .size = 3};
    const ash_field text = {.name = "name", .type = ASH_TEXT, .size = 5};
    const ash_field less_text = {.name = "name", .type = ASH_TEXT, .size = 4};
    (void)state;

    assert_ok(load_strictly(less_gold, gold, 60).status);
    assert_contains(load_strictly(gold, coins, 60).message, "would lose Bag.gold, a field that is");
    assert_contains(load_strictly(gold, less_gold, 60).message, "would lose the end of Bag.gold");
    assert_contains(load_strictly(text, less_text, 60).message, "would lose the end of Bag.name");
    assert_contains(load_strictly(gold, gold, 30).message, "its rate of 60 ticks a second");
}

static void text_is_cut_between_characters(void **state) {
    ash_component now = Wider_component;
    ash_world *old = ash_world_create(NULL, NULL);
    const ash_entity entity = ash_spawn_with(old, ASH_VALUE(Before, {.name = "a\xe2\x82\xac"}));
    ash_bytes save = save_of(old);
    migration result = {.world = ash_world_create(NULL, NULL)};
    now.name = "Before";
    (void)state;
    assert_ok(ash_register(result.world, &now, NULL));

    const ash_load_desc file = {.data = save.data,
                                .size = save.size,
                                .name = "old.save",
                                .on_skip = note_skip,
                                .user = &result};
    assert_ok(ash_load(result.world, &file, NULL));

    assert_string_equal(((const Wider *)ash_get_id(result.world, entity, &now))->name, "a");
    ash_bytes_release(&save);
    ash_world_destroy(result.world);
    ash_world_destroy(old);
}

static void an_integer_that_became_a_float_loads_if_a_loss_is_allowed(void **state) {
    const ash_field real = {.name = "hp", .type = ASH_F32, .size = 4};
    const ash_component now = {"Health", 4, 4, .fields = &real, .field_count = 1};
    const ash_entity entity = spawn_health(*state, 6);
    ash_bytes save = save_of(*state);
    migration result = {.world = ash_world_create(NULL, NULL)};
    assert_ok(ash_register(result.world, &now, NULL));
    assert_int_equal(load_bytes(result.world, &save, NULL), ASH_BAD_DATA);

    ash_load_desc file = file_of(&save);
    file.on_skip = note_skip;
    file.user = &result;
    assert_ok(ash_load(result.world, &file, NULL));

    assert_true(*(const float *)ash_get_id(result.world, entity, &now) == 6);
    assert_contains(result.skipped, "Health.hp, which was i32 and is now f32");
    ash_bytes_release(&save);
    ash_world_destroy(result.world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_fields_get_defaults_renamed_ones_follow_and_lost_ones_are_reported),
        cmocka_unit_test(wider_fields_convert_and_shorter_arrays_are_cut),
        cmocka_unit_test(an_old_name_may_be_given_to_a_new_field),
        cmocka_unit_test(a_component_may_move_between_a_table_and_a_sparse_set),
        cmocka_unit_test(a_component_that_is_gone_is_skipped_and_reported),
        cmocka_unit_test(a_component_may_become_a_tag),
        cmocka_unit_test(a_change_that_would_lose_values_is_refused),
        cmocka_unit_test(without_on_skip_a_load_loses_nothing),
        cmocka_unit_test(text_is_cut_between_characters),
        world_test(an_integer_that_became_a_float_loads_if_a_loss_is_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
