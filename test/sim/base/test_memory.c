/* test_memory.c: whichever allocation is refused, these modules report it or lose nothing. */
#include "sim/base/attachments.h"
#include "sim/base/fault.h"
#include "sim/base/ground.h"
#include "sim/base/health.h"
#include "sim/base/players.h"
#include "test/support/test.h"

static bool provide_plane(const ash_world *world, ash_ground *ground) {
    (void)world;
    (void)ground;
    return false;
}

static void count_fault(void *user, const ash_fault *fault) {
    (void)fault;
    ++*(uint32_t *)user;
}

static void jam(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_fault_report(it->world, it->entities[row], "turret", &(ash_error){ASH_LIMIT, "jam"});
    }
}

static ash_status install(ash_world *world, uint32_t *faults) {
    const ash_system_desc jamming = {"jam", jam, .query.terms = {ASH_READ(ash_attachment)}};

    ASH_TRY(ash_attachments_install(world, NULL, NULL));
    ASH_TRY(ash_faults_install(world, &(ash_faults_desc){count_fault, faults}, NULL));
    ASH_TRY(ash_ground_provide(world, provide_plane, NULL));
    ASH_TRY(ash_health_install(world, NULL, NULL));
    ASH_TRY(ash_players_install(world, NULL, NULL));
    return ash_system_add(world, &jamming, NULL);
}

static ash_status play(ash_world *world) {
    uint32_t faults = 0;
    ASH_TRY(install(world, &faults));

    const ash_entity hull =
        ash_spawn_with(world, ASH_VALUE(ash_transform, {.position.z = 1}), ASH_DEFAULT(ash_health));
    const ash_entity turret = ash_spawn_with(world, ASH_VALUE(ash_attachment, {.position.z = 2}));
    if (!hull.bits || !turret.bits) {
        return ASH_NO_MEMORY;
    }

    ASH_TRY(ash_set_parent(world, turret, hull));
    ASH_TRY(ash_damage(world, hull, 30, turret));
    ASH_TRY(ash_submit(world, 4, ash_player_join, {.team = 1}));
    ASH_TRY(ash_submit(world, 4, ash_player_leave, {ASH_PLAYER_DISCONNECTED}));
    ASH_TRY(ash_step(world, NULL));

    assert_true(ash_get(world, turret, ash_transform)->position.z == 3);
    assert_true(ash_has(world, turret, ash_faulted) && faults == 1);
    assert_int_equal(ash_get(world, hull, ash_health)->current, 70);
    assert_true(ash_player_has_left(world, 4));
    return ASH_OK;
}

static ash_status attempt(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_status status = world ? play(world) : ASH_NO_MEMORY;
    (void)user;

    ash_world_destroy(world);
    return status;
}

static void a_tick_that_succeeds_has_done_all_its_work(void **state) {
    (void)state;
    fail_each_allocation(attempt, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tick_that_succeeds_has_done_all_its_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
