/* test_crowds.c: among many machines, queries share a tree of bounds. It must never show. */
#include "test/sim/machines/rig.h"

enum { CROWD = 120, SIDE = 150, PROBES = 24, MOST_HITS = 4096 };

/* Two worlds live through the same events. One goes cold before each query, so has no tree. */
typedef struct crowd {
    ash_world *world;
    ash_asset car;
    ash_group yard;
    ash_entity members[CROWD];
} crowd;

static ash_vec3 random_place(ash_rng *rng) {
    const float x = ash_rng_float(rng, 0, SIDE);
    return ash_vec3_make(x, ash_rng_float(rng, 0, SIDE), 2);
}

static ash_entity spawn_member(const crowd *all, uint32_t number, ash_vec3 position) {
    if (number % 3 == 0) {
        return ash_spawn_with(all->world, ASH_VALUE(ash_transform, {.position = position}),
                              ASH_VALUE(ash_solid, {{3, 2, 3}}));
    }
    return ash_pool_take(all->world, &(ash_machine_desc){all->car, .position = position}, NULL);
}

static crowd gather(void) {
    const rig_model car = rig_car();
    ash_rng rng = {5};
    crowd all = {.world = rig_world(NULL, NULL)};

    all.car = rig_load(all.world, &car);
    all.yard = ash_group_create(all.world);
    for (uint32_t i = 0; i < CROWD; i++) {
        all.members[i] = spawn_member(&all, i, random_place(&rng));
    }
    assert_ok(ash_set_group(all.world, all.members[0], all.yard));
    return all;
}

/* Does one thing to one member, and returns where it was or now is. */
static ash_vec3 disturb(crowd *all, uint32_t event, ash_rng rng) {
    ash_world *world = all->world;
    const uint32_t number = event % 2 ? CROWD - 1 : ash_rng_below(&rng, CROWD);
    const ash_entity member = all->members[number];
    const ash_vec3 place = random_place(&rng);
    const ash_transform *transform = ash_get(world, member, ash_transform);
    if (!transform) {
        all->members[number] = spawn_member(all, number, place);
        return place;
    }

    const ash_vec3 was = transform->position;
    switch (ash_rng_below(&rng, 5)) {
    case 0:
        ash_edit(world, member, ash_transform)->position = place;
        return place;
    case 1:
        assert_ok(ash_despawn(world, member));
        return was;
    case 2:
        assert_ok(ash_set_active(world, member, !ash_active(world, member)));
        return was;
    case 3:
        assert_ok(ash_set_parked(world, all->yard, event % 4 < 2));
        transform = ash_get(world, all->members[0], ash_transform);
        return transform ? transform->position : was;
    default:
        return was;
    }
}

static uint32_t compare_queries(const crowd *warm, const crowd *cold, ash_vec3 place) {
    static ash_hit hits[2][MOST_HITS];
    const ash_sphere sphere = {place, 9};
    const ash_ray ray = {place, {place.y, place.x, 3}};
    ash_go_cold(cold->world);

    const uint32_t count = ash_overlap_sphere(cold->world, &sphere, NULL, hits[0], MOST_HITS);
    assert_int_equal(ash_overlap_sphere(warm->world, &sphere, NULL, hits[1], MOST_HITS), count);
    for (uint32_t i = 0; i < count; i++) {
        assert_same(hits[0][i].entity, hits[1][i].entity);
        assert_int_equal(hits[0][i].block, hits[1][i].block);
    }

    const bool strikes = ash_cast_ray(cold->world, &ray, NULL, hits[0]);
    assert_int_equal(ash_cast_ray(warm->world, &ray, NULL, hits[1]), strikes);
    assert_true(!strikes || hits[0][0].entity.bits == hits[1][0].entity.bits);
    return count;
}

static void queries_in_a_crowd_see_every_change_at_once(void **state) {
    (void)state;
    crowd warm = gather();
    crowd cold = gather();
    ash_rng rng = {9};
    uint32_t found = 0;

    for (uint32_t event = 0; event < 150; event++) {
        run_ticks(warm.world, 1);
        run_ticks(cold.world, 1);
        for (uint32_t i = 0; i < PROBES / 4; i++) {
            found += compare_queries(&warm, &cold, random_place(&rng));
        }

        (void)disturb(&warm, event, rng);
        found += compare_queries(&warm, &cold, disturb(&cold, event, rng));
    }

    assert_true(found > 10000);
    ash_world_destroy(warm.world);
    ash_world_destroy(cold.world);
}

static void a_volley_in_a_crowd_does_what_its_blasts_do_one_by_one(void **state) {
    (void)state;
    crowd together = gather();
    crowd apart = gather();
    ash_rng rng = {3};

    for (uint32_t i = 0; i < PROBES; i++) {
        const ash_blast blast = {.centre = random_place(&rng), .radius = 8, .damage = 100};
        assert_ok(ash_blast_raise(together.world, &blast));
        assert_ok(ash_blast_raise(apart.world, &blast));
        ash_go_cold(apart.world);
        run_ticks(apart.world, 1);
    }
    run_sync_ticks(together.world, 1);

    const uint64_t lost = ash_resource(apart.world, ash_machine_totals)->blocks_destroyed;
    assert_true(lost > 500);
    assert_int_equal(ash_resource(together.world, ash_machine_totals)->blocks_destroyed, lost);
    ash_world_destroy(together.world);
    ash_world_destroy(apart.world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_in_a_crowd_see_every_change_at_once),
        cmocka_unit_test(a_volley_in_a_crowd_does_what_its_blasts_do_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
