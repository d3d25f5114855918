/* test_reflection.c: describing structs: all at once, nested, with enums, and with one left out. */
#include "test/ecs/fixture.h"

typedef enum Mood { CALM, ANGRY = 5 } Mood;
typedef enum Turn { LEFT = -1, RIGHT = 1 } Turn;
ASH_ENUM(Mood, CALM, ANGRY);
ASH_ENUM(Turn, LEFT, RIGHT);

ASH_STRUCT(Wheel, (float, radius), (int32_t, slip), (bool, flat));
ASH_STRUCT(Turret, (ash_entity, target), (Turn, turn));
ASH_STRUCT(Tank, (char, name, 8), (Mood, mood), (Wheel, wheels, 2), (Turret, turret));
ASH_DEFINE(Wheel, 0);
ASH_DEFINE(Turret, 0);
ASH_DEFINE(Tank, 0);

static const Tank rusty = {"rusty", ANGRY, {{1, -1, false}, {2, -2, true}}, {{0}, LEFT}};

/* ---- Nested structs and enums ---- */

static void a_value_is_written_with_its_nesting_and_the_names_of_its_enums(void **state) {
    ash_bytes json = {0};
    Tank tank = rusty;
    tank.turret.turn = (Turn)0;
    (void)state;

    assert_ok(ash_value_json(ASH_ID(Tank), &tank, ash_bytes_sink(&json)));

    const char wanted[] = "{\"name\":\"rusty\",\"mood\":\"ANGRY\",\"wheels\":["
                          "{\"radius\":1,\"slip\":-1,\"flat\":false},"
                          "{\"radius\":2,\"slip\":-2,\"flat\":true}],"
                          "\"turret\":{\"target\":null,\"turn\":0}}";
    assert_int_equal(json.size, strlen(wanted));
    assert_memory_equal(json.data, wanted, json.size);
    ash_bytes_release(&json);
}

static void nested_integers_are_state_and_nested_padding_is_not(void **state) {
    ash_world *world = *state;
    const ash_entity tank = ash_spawn_with(world, ASH_VALUE(Tank, rusty));
    const uint64_t before = ash_hash(world);

    memset(&ash_edit(world, tank, Tank)->wheels[0].flat + 1, 0x5a, 3);
    assert_int_equal(ash_hash(world), before);

    ash_edit(world, tank, Tank)->wheels[0].slip = -2;
    assert_int_not_equal(ash_hash(world), before);
}

static void a_nested_value_is_saved_patched_and_compared_by_its_path(void **state) {
    ash_world *world = *state;
    ash_world *loaded = ash_world_create(NULL, NULL);
    const ash_entity tank = ash_spawn_with(world, ASH_VALUE(Tank, rusty));
    ash_bytes save = save_of(world);
    assert_ok(ash_register(loaded, ASH_ID(Tank), NULL));
    assert_ok(load_bytes(loaded, &save, NULL));
    assert_int_equal(ash_get(loaded, tank, Tank)->wheels[1].slip, -2);

    assert_ok(ash_submit(world, 0, ash_patch, {tank, "Tank", "wheels[1].slip", 0, 0, 4, {9}}));
    run_sync_ticks(world, 1);
    run_ticks(loaded, 1);

    ash_error err;
    assert_int_equal(ash_diff(loaded, world, NULL, &err), ASH_DESYNC);
    assert_contains(err.message, "Tank.wheels[1].slip: -2 against 9");
    ash_bytes_release(&save);
    ash_world_destroy(loaded);
}

typedef struct Truck {
    Wheel tyres[3];
} Truck;

static const ash_field truck_fields[] = {
    {"tyres", ASH_NESTED, 0, sizeof(Truck), "wheels", 0, ASH_ID(Wheel), NULL, false}};

static void ignore_skip(void *user, const char *message) {
    (void)user;
    (void)message;
}

static void a_nested_array_may_be_renamed_and_grow(void **state) {
    const ash_component truck = {"Tank", sizeof(Truck), 4, 0, truck_fields, 1, NULL, NULL, NULL};
    ash_world *old = ash_world_create(NULL, NULL);
    const ash_entity entity = ash_spawn_with(old, ASH_VALUE(Tank, rusty));
    ash_bytes save = save_of(old);
    assert_ok(ash_register(*state, &truck, NULL));

    const ash_load_desc file = {.data = save.data, .size = save.size, .on_skip = ignore_skip};
    assert_ok(ash_load(*state, &file, NULL));

    const Truck *loaded = ash_get_id(*state, entity, &truck);
    assert_int_equal(loaded->tyres[1].slip, -2);
    assert_int_equal(loaded->tyres[2].slip, 0);
    ash_bytes_release(&save);
    ash_world_destroy(old);
}

static void spawn_a_target(ash_iter *it) {
    Tank tank = rusty;
    tank.turret.target = ash_spawn_with(it->world, ASH_VALUE(Health, {3}));
    assert_ok(ash_set(it->world, it->entities[0], Tank, tank));
}

static void a_provisional_handle_in_a_nested_struct_becomes_real(void **state) {
    ash_world *world = *state;
    const ash_system_desc system = {
        .name = "aim", .run = spawn_a_target, .query.terms = {ASH_READ(Tank)}, .piece_rows = 1};
    const ash_entity tank = ash_spawn_with(world, ASH_DEFAULT(Tank));
    assert_ok(register_fixture(world));
    assert_ok(ash_system_add(world, &system, NULL));

    run_ticks(world, 1);

    assert_int_equal(hp_of(world, ash_get(world, tank, Tank)->turret.target), 3);
}

static ash_status register_a_tank(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_status status = world ? ash_register(world, ASH_ID(Tank), NULL) : ASH_NO_MEMORY;
    (void)user;
    ash_world_destroy(world);
    return status;
}

static void registering_a_nested_struct_survives_a_lack_of_memory(void **state) {
    (void)state;
    fail_each_allocation(register_a_tank, NULL);
}

typedef struct Plain {
    Mood mood;
    Turn turn;
    long long signed_count;
    unsigned long long count;
    uint32_t number;
    uint32_t mood_as_number;
} Plain;

ASH_COMPONENT(Plain, 0, ASH_FIELD(Plain, mood), ASH_FIELD(Plain, turn),
              ASH_FIELD(Plain, signed_count), ASH_FIELD(Plain, count), ASH_FIELD(Plain, number),
              ASH_FIELD_ENUM(Plain, mood_as_number, Mood));

static void enums_and_long_longs_have_one_type(void **state) {
    const ash_field_type types[] = {ASH_I32, ASH_I32, ASH_I64, ASH_U64, ASH_U32, ASH_U32};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_int_equal(Plain_fields[i].type, types[i]);
    }
    assert_string_equal(ash_enum_name(Plain_fields[5].names, 5), "ANGRY");
}

static void an_enum_that_was_saved_as_unsigned_loads(void **state) {
    const ash_field field = {.name = "mood", .type = ASH_U32, .size = 4};
    const ash_component unsigned_mood = {"Plain", 4, 4, 0, &field, 1, NULL, NULL, NULL};
    ash_world *old = ash_world_create(NULL, NULL);
    const ash_entity entity = ash_spawn_with(old, {&unsigned_mood, &(Mood){ANGRY}, 0});
    ash_bytes save = save_of(old);
    assert_ok(ash_register(*state, ASH_ID(Plain), NULL));

    assert_ok(load_bytes(*state, &save, NULL));

    assert_int_equal(ash_get(*state, entity, Plain)->mood, ANGRY);
    ash_bytes_release(&save);
    ash_world_destroy(old);
}

/* ---- Members that were left out ---- */

typedef struct Gun {
    uint8_t kind;
    uint8_t jams; /* Not listed, where padding could be. */
    int32_t heat;
    int64_t shots;
    int32_t range;
    int32_t ammo; /* The same. */
} Gun;

ASH_COMPONENT(Gun, 0, ASH_FIELD(Gun, kind), ASH_FIELD(Gun, heat), ASH_FIELD(Gun, shots),
              ASH_FIELD(Gun, range));

static void registering_names_the_place_of_a_member_that_was_left_out(void **state) {
    ash_error err;
    if (!Gun_component.mark_members) {
        skip();
    }

    assert_int_equal(ash_register(*state, ASH_ID(Gun), &err), ASH_INVALID);
    assert_contains(err.message, "Gun: bytes 1 to 3 are in no field, after kind");
}

static void count_down(Gun *gun) {
    gun->ammo--;
}

static void jam(Gun *gun) {
    gun->shots += !gun->jams;
}

/* Leaves in the gaps what a copy from the stack might: anything, and something else each time. */
static void copy_rubbish(Gun *gun) {
    static uint8_t rubbish;
    gun->jams = rubbish += 128;
    gun->ammo = 77;
    gun->shots++;
}

typedef struct gun_game {
    ash_component gun; /* As a compiler that cannot tell members from padding describes it. */
    void (*change)(Gun *gun);
} gun_game;

static void change_guns(ash_iter *it) {
    const gun_game *game = it->user;
    Gun *guns = ash_write_id(it, &game->gun);
    ASH_EACH(it, row) {
        game->change(&guns[row]);
    }
}

static ash_status sync_test_guns(void (*change)(Gun *gun), ash_error *err) {
    gun_game game = {Gun_component, change};
    game.gun.mark_members = NULL;
    const ash_system_desc system = {.name = "guns",
                                    .run = change_guns,
                                    .query.terms = {{&game.gun, ASH_TERM_WRITE}},
                                    .user = &game};
    ash_world *world = fixture_world(NULL);
    assert_ok(ash_system_add(world, &system, NULL));
    const ash_entity gun = ash_spawn_with(world, {&game.gun, &(Gun){.ammo = 30}, 0});

    const ash_status status = ash_sync_test(world, NULL, NULL, err);

    const Gun *after = ash_get_id(world, gun, &game.gun);
    assert_int_equal(after->ammo, status == ASH_OK ? 77 : 30);
    ash_world_destroy(world);
    return status;
}

static void the_sync_test_finds_an_unlisted_member_that_a_tick_changes_or_reads(void **state) {
    ash_error err;
    (void)state;

    assert_int_equal(sync_test_guns(count_down, &err), ASH_DESYNC);
    assert_contains(err.message, "Gun has a member that is in no field");
    assert_int_equal(sync_test_guns(jam, &err), ASH_DESYNC);
    assert_contains(err.message, "Gun has a member that is in no field");
}

static void the_sync_test_lets_padding_hold_rubbish(void **state) {
    (void)state;
    assert_ok(sync_test_guns(copy_rubbish, NULL));
}

typedef struct Axle {
    struct {
        float radius;
        int32_t slip;
    } wheel;
} Axle;

ASH_COMPONENT(Axle, 0, ASH_FIELD_AS(Axle, wheel, ASH_F32));

static void the_sync_test_finds_an_integer_that_is_described_as_a_float(void **state) {
    ash_error err;
    ash_spawn_with(*state, ASH_VALUE(Axle, {{1, -2}}));

    assert_int_equal(ash_sync_test(*state, NULL, NULL, &err), ASH_DESYNC);
    assert_contains(err.message, "Axle seems to hold a negative integer");
}

typedef struct Debt {
    int32_t owed;
} Debt;

ASH_COMPONENT(Debt, 0, ASH_FIELD_AS(Debt, owed, ASH_F32));

static void registering_refuses_a_plain_integer_that_is_described_as_a_float(void **state) {
    ash_error err;
    assert_int_equal(ash_register(*state, ASH_ID(Debt), &err), ASH_INVALID);
    assert_string_equal(err.message, "Debt.owed is an integer, but is described as a float");
}

/* The preprocessor takes a list of up to 16 by a quicker way than a longer one. */
ASH_STRUCT(Sixteen, (bool, a), (bool, b), (bool, c), (bool, d), (bool, e), (bool, f), (bool, g),
           (bool, h), (bool, i), (bool, j), (bool, k), (bool, l), (bool, m), (bool, n), (bool, o),
           (bool, p));
ASH_STRUCT(Seventeen, (bool, a), (bool, b), (bool, c), (bool, d), (bool, e), (bool, f), (bool, g),
           (bool, h), (bool, i), (bool, j), (bool, k), (bool, l), (bool, m), (bool, n), (bool, o),
           (bool, p), (bool, q));
ASH_DEFINE(Sixteen, 0);
ASH_DEFINE(Seventeen, 0);

static void short_and_long_structs_keep_every_member(void **state) {
    (void)state;

    assert_int_equal(ASH_ID(Sixteen)->field_count, 16);
    assert_int_equal(ASH_ID(Seventeen)->field_count, 17);
}

typedef struct Borrower {
    char *name;
    float *weights;
    Position *route;
} Borrower;

ASH_STRUCT(Gambler, (ash_rng, dice));
ASH_DEFINE(Gambler, 0);

static void a_pointer_is_not_taken_for_an_array(void **state) {
    const ash_field fields[] = {ASH_FIELD(Borrower, name), ASH_FIELD(Borrower, weights),
                                ASH_FIELD_STRUCT(Borrower, route, Position)};

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const ash_component borrower = {"Borrower", sizeof(Borrower), _Alignof(Borrower),
                                        .fields = &fields[i], .field_count = 1};
        ash_error err;
        assert_int_equal(ash_register(*state, &borrower, &err), ASH_INVALID);
        assert_contains(err.message, "is a pointer");
    }
}

static void a_random_stream_can_be_a_member(void **state) {
    assert_ok(ash_register(*state, ASH_ID(Gambler), NULL));
    assert_non_null(
        ash_field_find(ash_component_flat(*state, ASH_ID(Gambler)), "dice.state", NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_written_with_its_nesting_and_the_names_of_its_enums),
        world_test(nested_integers_are_state_and_nested_padding_is_not),
        world_test(a_nested_value_is_saved_patched_and_compared_by_its_path),
        world_test(a_nested_array_may_be_renamed_and_grow),
        world_test(a_provisional_handle_in_a_nested_struct_becomes_real),
        cmocka_unit_test(registering_a_nested_struct_survives_a_lack_of_memory),
        cmocka_unit_test(enums_and_long_longs_have_one_type),
        world_test(an_enum_that_was_saved_as_unsigned_loads),
        world_test(registering_names_the_place_of_a_member_that_was_left_out),
        cmocka_unit_test(the_sync_test_finds_an_unlisted_member_that_a_tick_changes_or_reads),
        cmocka_unit_test(the_sync_test_lets_padding_hold_rubbish),
        world_test(the_sync_test_finds_an_integer_that_is_described_as_a_float),
        world_test(registering_refuses_a_plain_integer_that_is_described_as_a_float),
        cmocka_unit_test(short_and_long_structs_keep_every_member),
        world_test(a_pointer_is_not_taken_for_an_array),
        world_test(a_random_stream_can_be_a_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
