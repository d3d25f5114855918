/* test_ensure.c: edits give the same results whether the calls before them are queued or not. */
#include "test/ecs/fixture.h"

enum { ENTITIES = 6 };

/* In each of the ways that the queue can hold a spawn. */
static void spawn_at_random(ash_world *world, ash_entity *two, int32_t number) {
    const Health both[] = {{number}, {-number}};
    const ash_descriptor grunt = ash_descriptor_require(world, "grunt");

    if (number % 3 == 0) {
        const ash_spawn_desc desc = {
            grunt, ASH_VALUES(ASH_DEFAULT(Waypoint), ASH_ARRAY(Health, both, 2)), .count = 2};
        assert_ok(ash_spawn_many(world, &desc, two));
    } else if (number % 3 == 1) {
        two[0] =
            ash_spawn(world, &(ash_spawn_desc){grunt, .values = ASH_VALUES(ASH_DEFAULT(Enemy))});
    } else {
        two[1] =
            ash_spawn_with(world, ASH_VALUE(Label, {.weight = 2}), ASH_VALUE(Health, {number}));
    }
}

static void edit_what_is_there(ash_world *world, ash_entity entity, int32_t number) {
    Health *health = ash_edit(world, entity, Health);
    Label *label = ash_edit(world, entity, Label);

    if (health) {
        health->hp += number;
    }
    if (label) {
        label->weight += 1;
    }
}

static void change_at_random(ash_world *world, ash_entity *entities, ash_rng *rng) {
    const ash_entity entity = entities[ash_rng_below(rng, ENTITIES)];
    const uint32_t number = ash_rng_below(rng, 100);

    switch (ash_rng_below(rng, 17)) {
    case 8:
        spawn_at_random(world, entities + number % (ENTITIES - 1), (int32_t)number);
        break;
    case 9:
    case 10:
    case 11:
    case 12:
        edit_what_is_there(world, entity, (int32_t)number);
        break;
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
    const ash_descriptor_desc grunt = {
        "grunt", .values = ASH_VALUES(ASH_VALUE(Health, {11}), ASH_VALUE(Label, {.weight = 5}))};
    assert_true(ash_descriptor_add(world, &grunt, NULL).bits);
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

static void only_what_the_queue_will_add_can_be_edited(void **state) {
    ash_world *world = *state;
    ash_defer(world);
    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Health, {1}));

    assert_null(ash_ensure(world, ASH_NO_ENTITY, Health));
    assert_null(ash_edit(world, entity, Position));
    assert_int_equal(ash_buffer_push(world, entity, Waypoint, {1}), ASH_NOT_FOUND);
    ash_edit(world, entity, Health)->hp += 2;

    assert_ok(ash_flush(world, NULL));
    assert_int_equal(hp_of(world, entity), 3);
}

static void lay_paths(ash_iter *it) {
    ash_entity *entities = it->user;
    entities[1] = ash_spawn_with(it->world, ASH_ARRAY(Waypoint, (&(Waypoint){1}), 1));
    (void)ash_add(it->world, entities[0], Waypoint);

    for (int16_t i = 0; i < 40; i++) {
        (void)ash_buffer_push(it->world, entities[i % 2], Waypoint, {i});
    }
}

static ash_status attempt_paths(ash_allocator allocator, void *user) {
    ash_entity entities[2];
    const ash_system_desc system = {"lay", lay_paths, .user = entities};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status =
        world ? ash_spawn_many(world, &(ash_spawn_desc){.count = 1}, entities) : ASH_NO_MEMORY;
    (void)user;

    if (status == ASH_OK && (status = ash_system_add(world, &system, NULL)) == ASH_OK &&
        (status = ash_step(world, NULL)) == ASH_OK) {
        for (uint32_t i = 0, count; i < 2; i++) {
            const Waypoint *path = ash_buffer_get(world, entities[i], Waypoint, &count);
            assert_int_equal(count, 20 + i);
            assert_int_equal(path[count - 1].x, 38 + i);
        }
    }
    ash_world_destroy(world);
    return status;
}

static void pushes_follow_a_queued_buffer_or_fail_the_tick(void **state) {
    (void)state;
    fail_each_allocation(attempt_paths, NULL);
}

static void editing_a_queued_link_releases_no_host_object(void **state) {
    static visits released;
    int object;
    const ash_entity entity = ash_spawn(*state, NULL);
    listen_to(*state, ASH_ON_RELEASE, ASH_ID(Sprite), &released);

    ash_defer(*state);
    ash_ensure(*state, entity, Sprite)->object = &object;
    assert_ok(ash_flush(*state, NULL));
    run_ticks(*state, 1);

    assert_ptr_equal(ash_get(*state, entity, Sprite)->object, &object);
    assert_int_equal(released.count, 0);
}

static void a_reset_that_leaves_a_component_alone_keeps_its_queued_value(void **state) {
    ash_world *world = *state;
    const ash_spawn_desc enemies = {
        .values = ASH_VALUES(ASH_DEFAULT(Enemy)), .group = ash_group_create(world), .count = 1};
    const ash_entity enemy = ash_spawn(world, &enemies);
    const ash_entity other = ash_spawn(world, &(ash_spawn_desc){.group = enemies.group});

    ash_defer(world);
    assert_ok(ash_set(world, enemy, Target, {{5}}));
    assert_ok(ash_group_reset(world, enemies.group, NULL, 0));
    assert_int_equal(ash_ensure(world, enemy, Target)->entity.bits, 5);

    /* This one takes the sparse component away, and rewrites no table with a Health. */
    assert_ok(ash_set(world, other, Health, {5}));
    assert_ok(ash_group_reset(world, enemies.group, &enemies, 1));
    ash_ensure(world, enemy, Target)->entity.bits++;
    ash_ensure(world, other, Health)->hp++;
    assert_ok(ash_flush(world, NULL));

    assert_int_equal(ash_get(world, enemy, Target)->entity.bits, 1);
    assert_int_equal(hp_of(world, other), 6);
}

static void what_a_queued_reset_will_put_back_cannot_be_edited(void **state) {
    (void)state;
    ash_error mistake = {0};
    ash_world *world = forgiving_world(&mistake);
    const ash_group group = ash_group_create(world);
    const ash_spawn_desc spawns[] = {
        {.values = ASH_VALUES(ASH_DEFAULT(Enemy)), .group = group, .count = 1},
        {.values = ASH_VALUES(ASH_VALUE(Target, {{5}})), .group = group, .count = 1}};
    assert_true(ash_spawn(world, &spawns[0]).bits);
    const ash_entity hunter = ash_spawn(world, &spawns[1]);
    assert_ok(ash_remove(world, hunter, Target));

    ash_defer(world);
    assert_ok(ash_group_reset(world, group, spawns, 2));
    assert_null(ash_ensure(world, hunter, Target));
    assert_ok(ash_flush(world, NULL));

    assert_contains(mistake.message, "Target is edited after a queued ash_group_reset");
    assert_int_equal(ash_get(world, hunter, Target)->entity.bits, 5);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queued_calls_end_as_direct_ones_do),
        cmocka_unit_test(a_system_adds_up_its_writes_or_fails_its_tick),
        world_test(only_what_the_queue_will_add_can_be_edited),
        cmocka_unit_test(pushes_follow_a_queued_buffer_or_fail_the_tick),
        world_test(editing_a_queued_link_releases_no_host_object),
        world_test(a_reset_that_leaves_a_component_alone_keeps_its_queued_value),
        cmocka_unit_test(what_a_queued_reset_will_put_back_cannot_be_edited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
