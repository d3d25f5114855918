/* test_hash.c: what the hash sees, and what it does not. */
#include "test/ecs/fixture.h"

#include <math.h>

typedef struct Tome {
    char title[5000];
    float pages[1100];
} Tome;

ASH_COMPONENT(Tome, 0, ASH_FIELD(Tome, title), ASH_FIELD(Tome, pages));

static uint64_t hash_of(const ash_component *component, const void *value) {
    ash_world *world = ash_world_create(NULL, NULL);
    ash_spawn_with(world, {component, value, 0});

    const uint64_t hash = ash_hash(world);
    ash_world_destroy(world);
    return hash;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void padding_and_what_follows_a_nul_are_not_state(void **state) {
    (void)state;
    Label labels[2];
    for (int i = 0; i < 2; i++) {
        memset(&labels[i], i + 1, sizeof labels[i]);
        labels[i].rank = 1;
        labels[i].weight = 2;
        memcpy(labels[i].text, "ab", 3);
    }

    assert_int_equal(hash_of(ASH_ID(Label), &labels[0]), hash_of(ASH_ID(Label), &labels[1]));
    labels[1].text[1] = 'c';
    assert_int_not_equal(hash_of(ASH_ID(Label), &labels[0]), hash_of(ASH_ID(Label), &labels[1]));
}

static void every_nan_hashes_alike_and_the_two_zeros_do_not(void **state) {
    (void)state;
    const uint64_t nan = hash_of(ASH_ID(Position), &(Position){1, float_of(0x7fc00000)});

    assert_int_equal(hash_of(ASH_ID(Position), &(Position){1, float_of(0xffc01234)}), nan);
    assert_int_not_equal(hash_of(ASH_ID(Position), &(Position){1, INFINITY}), nan);
    assert_int_equal(hash_of(ASH_ID(Label), &(Label){.weight = (double)float_of(0xffc01234)}),
                     hash_of(ASH_ID(Label), &(Label){.weight = (double)float_of(0x7fc00000)}));
    assert_int_not_equal(hash_of(ASH_ID(Position), &(Position){0, 0}),
                         hash_of(ASH_ID(Position), &(Position){-0.0F, 0}));
}

static void a_large_component_follows_the_same_rules(void **state) {
    (void)state;
    Tome tome = {"title", {float_of(0x7fc00000)}};
    const uint64_t hash = hash_of(ASH_ID(Tome), &tome);

    tome.title[4999] = 'x';
    tome.pages[0] = float_of(0xffc00001);
    assert_int_equal(hash_of(ASH_ID(Tome), &tome), hash);

    tome.pages[1099] = 1;
    assert_int_not_equal(hash_of(ASH_ID(Tome), &tome), hash);
}

static void registration_order_empty_tables_and_local_components_leave_no_trace(void **state) {
    ash_world *first = *state;
    ash_world *second = fixture_world(NULL);
    int object;

    ash_spawn_with(first, ASH_DEFAULT(Label), ASH_DEFAULT(Health), ASH_DEFAULT(Position));
    const ash_entity entity =
        ash_spawn_with(second, ASH_DEFAULT(Position), ASH_VALUE(Sprite, {&object}));
    assert_ok(ash_add(second, entity, Health));
    assert_ok(ash_add(second, entity, Label));
    assert_int_equal(ash_hash(first), ash_hash(second));

    ash_bytes saves[] = {save_of(first), save_of(second)};
    assert_same_bytes(saves[0], saves[1]);

    ash_bytes_release(&saves[0]);
    ash_bytes_release(&saves[1]);
    ash_world_destroy(second);
}

static void assert_hash_moved(ash_world *world, uint64_t *last) {
    const uint64_t hash = ash_hash(world);

    assert_int_not_equal(hash, *last);
    assert_int_equal(cold_hash(world), hash);
    *last = hash;
}

static void every_kind_of_change_moves_the_hash_to_the_full_one(void **state) {
    ash_world *world = *state;
    ash_entity all[600];
    spawn_numbered(world, ASH_DEFAULT_GROUP, 600, all);
    uint64_t last = ash_hash(world);

    const ash_group group = ash_group_create(world);
    assert_hash_moved(world, &last);
    assert_ok(ash_set_parked(world, group, true));
    assert_hash_moved(world, &last);
    ash_edit(world, all[599], Health)->hp++;
    assert_hash_moved(world, &last);
    assert_ok(ash_set_active(world, all[300], false));
    assert_hash_moved(world, &last);
    assert_ok(ash_add(world, all[1], Marked));
    assert_hash_moved(world, &last);
    assert_ok(ash_set(world, all[2], Waypoint, {1}));
    assert_hash_moved(world, &last);
    ash_buffer_edit(world, all[2], Waypoint, NULL)->x++;
    assert_hash_moved(world, &last);
    assert_ok(ash_despawn(world, ash_spawn(world, NULL)));
    assert_hash_moved(world, &last);
    assert_ok(ash_add(world, ASH_WORLD, Score));
    assert_hash_moved(world, &last);
    ash_freeze(world);
    assert_hash_moved(world, &last);
    run_ticks(world, 1);
    assert_hash_moved(world, &last);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_and_what_follows_a_nul_are_not_state),
        cmocka_unit_test(every_nan_hashes_alike_and_the_two_zeros_do_not),
        cmocka_unit_test(a_large_component_follows_the_same_rules),
        world_test(registration_order_empty_tables_and_local_components_leave_no_trace),
        world_test(every_kind_of_change_moves_the_hash_to_the_full_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
