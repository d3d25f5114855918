/* test_ensure.c: ash_ensure gives the same results whether its calls are queued or not. */
#include "test/ecs/fixture.h"

enum { ENTITIES = 6 };

static void change_at_random(ash_world *world, const ash_entity *entities, ash_rng *rng) {
    const ash_entity entity = entities[ash_rng_below(rng, ENTITIES)];
    const uint32_t number = ash_rng_below(rng, 100);

    switch (ash_rng_below(rng, 12)) {
    case 0:
        assert_ok(ash_set(world, entity, Health, {(int32_t)number}));
        break;
    case 1:
        assert_ok(ash_remove(world, entity, Health));
        break;
    case 2:
        assert_ok(ash_add(world, entity, Health));
        break;
    case 3:
        assert_ok(ash_clear(world, entity));
        break;
    case 4:
    case 5:
        ash_ensure(world, entity, Label)->weight += number;
        break;
    case 6:
        ash_ensure(world, entity, Target)->entity.bits += number;
        break;
    case 7:
        ash_ensure(world, ASH_WORLD, Score)->points += number;
        break;
    default:
        ash_ensure(world, entity, Health)->hp += (int32_t)number;
    }
}

static uint64_t play(bool defers) {
    ash_world *world = fixture_world(NULL);
    ash_entity entities[ENTITIES];
    ash_rng rng = {9};
    uint64_t digest = 0;
    assert_ok(ash_spawn_many(world, &(ash_spawn_desc){.count = ENTITIES}, entities));

    for (uint32_t round = 0; round < 300; round++) {
        if (defers) {
            ash_defer(world);
        }
        for (uint32_t i = 0; i < 20; i++) {
            change_at_random(world, entities, &rng);
        }
        assert_ok(defers ? ash_flush(world, NULL) : ASH_OK);
        digest = digest * 31 + ash_hash(world);
    }

    ash_world_destroy(world);
    return digest;
}

static void queued_calls_end_as_direct_ones_do(void **state) {
    (void)state;
    assert_int_equal(play(true), play(false));
}

static void hurt_twice(ash_iter *it) {
    const ash_entity target = *(const ash_entity *)it->user;
    Health *first = ash_ensure(it->world, target, Health);

    /* The queue grows while the pointer is held. */
    for (uint32_t i = 0; i < 100; i++) {
        (void)ash_add(it->world, target, Marked);
    }

    Health *second = ash_ensure(it->world, target, Health);
    if (first && second) {
        first->hp += 3;
        second->hp += 4;
    }
}

static ash_status hurt(ash_world *world) {
    ash_entity target;
    ash_status status = ash_spawn_many(world, &(ash_spawn_desc){.count = 1}, &target);
    const ash_system_desc system = {"hurt", hurt_twice, .user = &target};

    if (status == ASH_OK && (status = ash_system_add(world, &system, NULL)) == ASH_OK &&
        (status = ash_step(world, NULL)) == ASH_OK) {
        assert_int_equal(hp_of(world, target), 7);
    }
    return status;
}

static ash_status attempt_hurting(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_status status = world ? hurt(world) : ASH_NO_MEMORY;
    (void)user;

    ash_world_destroy(world);
    return status;
}

static void a_system_adds_up_its_writes_or_fails_its_tick(void **state) {
    (void)state;
    fail_each_allocation(attempt_hurting, NULL);
}

static void a_queued_spawn_is_a_mistake_and_a_dead_entity_is_null(void **state) {
    (void)state;
    ash_error mistake = {0};
    ash_world *world = forgiving_world(&mistake);
    ash_defer(world);

    assert_null(ash_ensure(world, ASH_NO_ENTITY, Health));
    assert_int_equal(mistake.status, ASH_OK);
    assert_null(ash_ensure(world, ash_spawn(world, NULL), Health));
    assert_contains(mistake.message, "whose spawn is still queued");

    assert_ok(ash_flush(world, NULL));
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queued_calls_end_as_direct_ones_do),
        cmocka_unit_test(a_system_adds_up_its_writes_or_fails_its_tick),
        cmocka_unit_test(a_queued_spawn_is_a_mistake_and_a_dead_entity_is_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
