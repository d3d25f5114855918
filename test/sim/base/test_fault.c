/* test_fault.c: how a fault reaches the host. Each module tests what it stops. */
#include "sim/base/name.h"
#include "sim/base/threads.h"
#include "test/sim/base/faults.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Fuse {
    uint32_t tick;
} Fuse;
ASH_COMPONENT(Fuse, 0, ASH_FIELD(Fuse, tick));

static ash_error burnt = {ASH_BAD_DATA, "burnt\x1b[2J out"};

static void burn(ash_iter *it) {
    const Fuse *fuse = ash_read(it, Fuse);
    ASH_EACH(it, row) {
        if (fuse[row].tick == ash_tick(it->world)) {
            ash_fault_report(it->world, it->entities[row], "fuse", it->user);
        }
    }
}

static ash_entity light_fuse(ash_world *world, uint32_t tick, ash_error *cause) {
    const ash_system_desc system = {.name = "burn",
                                    .run = burn,
                                    .user = cause,
                                    .query.terms = {ASH_READ(Fuse)},
                                    .piece_rows = 4};
    assert_ok(ash_system_add(world, &system, NULL));
    return ash_spawn_with(world, ASH_VALUE(Fuse, {tick}), ASH_VALUE(ash_name, {"keg"}));
}

static void a_fault_marks_its_entity_and_tells_the_host_in_safe_text(void **state) {
    ash_world *world = *state;
    const ash_entity keg = light_fuse(world, 2, &burnt);
    run_ticks(world, 2);

    const ash_fault fault = assert_tick_faults(world, "burnt?[2J out");

    assert_same(fault.entity, keg);
    assert_string_equal(fault.name, "keg");
    assert_string_equal(fault.part, "fuse");
    assert_int_equal(fault.status, ASH_BAD_DATA);
    assert_int_equal(fault.tick, 2);
    assert_int_equal(ash_get(world, keg, ash_faulted)->tick, 2);
}

static void a_rollback_undoes_the_mark_and_does_not_tell_twice(void **state) {
    ash_world *world = *state;
    const ash_entity keg = light_fuse(world, 1, &burnt);
    heard_faults heard;
    hear_faults(world, &heard);

    assert_ok(ash_checkpoint(world, NULL));
    run_ticks(world, 3);
    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_false(ash_has(world, keg, ash_faulted));

    run_sync_ticks(world, 3);
    assert_true(ash_has(world, keg, ash_faulted));
    assert_int_equal(heard.count, 1);
}

static uint64_t hash_after_many_faults(uint32_t thread_count, ash_error *cause) {
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = thread_count}, NULL);
    ash_world *world =
        ash_world_create(&(ash_world_desc){.workers = ash_threads_workers(threads)}, NULL);
    heard_faults heard;
    hear_faults(world, &heard);

    light_fuse(world, 0, cause);
    for (uint32_t i = 1; i < 100; i++) {
        ash_spawn_with(world, ASH_VALUE(Fuse, {i % 3}));
    }
    run_ticks(world, 3);
    assert_int_equal(heard.count, 100);

    const uint64_t hash = ash_hash(world);
    ash_world_destroy(world);
    ash_threads_destroy(threads);
    return hash;
}

static void the_hash_depends_on_neither_threads_nor_the_message(void **state) {
    ash_error reworded = {ASH_BAD_DATA, "another/path.xml: burnt"};
    (void)state;

    assert_int_equal(hash_after_many_faults(1, &burnt), hash_after_many_faults(3, &reworded));
}

static void a_lack_of_memory_or_of_the_module_fails_the_tick(void **state) {
    ash_error no_memory = {ASH_NO_MEMORY, "out of memory"};
    ash_world *bare = ash_world_create(NULL, NULL);
    assert_ok(ash_faults_install(*state, NULL, NULL));
    light_fuse(*state, 0, &no_memory);
    light_fuse(bare, 0, &burnt);

    assert_int_equal(ash_step(*state, NULL), ASH_NO_MEMORY);
    assert_int_equal(ash_step(bare, NULL), ASH_BAD_DATA);
    ash_world_destroy(bare);
}

/* This takes standard error away, so it is the last. */
static void with_no_handler_a_fault_is_printed(void **state) {
    char path[512];
    char line[128] = "";
    snprintf(path, sizeof path, "%s/stderr", getenv("SCRATCH"));
    assert_ok(ash_faults_install(*state, NULL, NULL));
    light_fuse(*state, 0, &burnt);

    assert_non_null(freopen(path, "w+", stderr));
    run_ticks(*state, 1);
    rewind(stderr);

    assert_non_null(fgets(line, sizeof line, stderr));
    assert_string_equal(line, "ashlar: tick 0: the fuse of entity \"keg\" failed: burnt?[2J out\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_fault_marks_its_entity_and_tells_the_host_in_safe_text),
        world_test(a_rollback_undoes_the_mark_and_does_not_tell_twice),
        cmocka_unit_test(the_hash_depends_on_neither_threads_nor_the_message),
        world_test(a_lack_of_memory_or_of_the_module_fails_the_tick),
        world_test(with_no_handler_a_fault_is_printed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
