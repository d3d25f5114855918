/* test_threads.c: the pool runs each task once, awake, asleep, nested and shared. */
#define _GNU_SOURCE

#include "sim/base/threads.h"
#include "test/support/test.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

enum { TASKS = 40 };

static ash_threads *create(uint32_t count) {
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = count}, NULL);
    assert_non_null(threads);
    return threads;
}

static void nap(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000 * 1000}, NULL);
}

/* The counts are plain memory, so that ThreadSanitizer sees any run that fails to order them. */
static void count_call(void *context, uint32_t index) {
    ((uint32_t *)context)[index]++;
}

static void every_task_runs_exactly_once(void **state) {
    const uint32_t sizes[] = {0, 1, 2, 7};
    (void)state;

    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        ash_threads *threads = create(sizes[size]);
        const ash_workers workers = ash_threads_workers(threads);

        for (uint32_t round = 0; round < 2000; round++) {
            uint32_t calls[TASKS] = {0};
            workers.run(workers.user, count_call, calls, round % TASKS);
            for (uint32_t i = 0; i < TASKS; i++) {
                assert_int_equal(calls[i], i < round % TASKS);
            }
        }
        ash_threads_destroy(threads);
    }
}

/* Returns only once three threads are inside it together. */
static void meet(void *context, uint32_t index) {
    _Atomic uint32_t *arrived = context;

    atomic_fetch_add(arrived, 1);
    while (*arrived < 3) {
        nap(1);
    }
    nap(10 * (long)index);
}

static void sleeping_workers_wake_and_work_side_by_side(void **state) {
    ash_threads *threads = create(3);
    const ash_workers workers = ash_threads_workers(threads);
    (void)state;

    for (uint32_t round = 0; round < 3; round++) {
        _Atomic uint32_t arrived = 0;
        nap(20);
        workers.run(workers.user, meet, (void *)&arrived, 3);
        assert_int_equal(arrived, 3);
    }
    ash_threads_destroy(threads);
}

typedef struct nest {
    ash_workers workers;
    uint32_t calls[TASKS][TASKS];
} nest;

static void run_inner(void *context, uint32_t index) {
    nest *self = context;
    self->workers.run(self->workers.user, count_call, self->calls[index], TASKS);
}

static void a_run_that_finds_the_pool_busy_does_its_own_tasks(void **state) {
    ash_threads *threads = create(4);
    nest self = {.workers = ash_threads_workers(threads)};
    (void)state;

    self.workers.run(self.workers.user, run_inner, &self, TASKS);

    for (uint32_t i = 0; i < TASKS * TASKS; i++) {
        assert_int_equal(self.calls[i / TASKS][i % TASKS], 1);
    }
    ash_threads_destroy(threads);
}

#ifdef __linux__
static _Thread_local uint32_t tasks_here;

static void count_here(void *context, uint32_t index) {
    (void)context;
    (void)index;
    tasks_here++;
    nap(1);
}

static void a_caller_pinned_to_one_processor_gets_no_workers_by_default(void **state) {
    cpu_set_t before;
    cpu_set_t one;
    (void)state;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);

    ash_threads *threads = create(0);
    const ash_workers workers = ash_threads_workers(threads);
    workers.run(workers.user, count_here, NULL, TASKS);
    ash_threads_destroy(threads);

    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
    assert_int_equal(tasks_here, TASKS);
}
#endif

typedef struct Count {
    uint32_t ticks;
} Count;
ASH_COMPONENT(Count, 0, ASH_FIELD(Count, ticks));

static void count_ticks(ash_iter *it) {
    Count *count = ash_write(it, Count);
    ASH_EACH(it, row) {
        count[row].ticks++;
    }
}

static void a_world_may_outlive_its_pool(void **state) {
    const ash_system_desc system = {
        .name = "count", .run = count_ticks, .query.terms = {ASH_WRITE(Count)}, .piece_rows = 4};
    test_heap heap = {0};
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){3, test_allocator(&heap)}, NULL);
    ash_world *world =
        ash_world_create(&(ash_world_desc){.workers = ash_threads_workers(threads)}, NULL);
    ash_entity last = ASH_NO_ENTITY;
    (void)state;
    assert_ok(ash_system_add(world, &system, NULL));
    for (uint32_t i = 0; i < 1000; i++) {
        last = ash_spawn_with(world, ASH_DEFAULT(Count));
    }
    run_ticks(world, 1);

    ash_threads_destroy(threads);
    assert_int_not_equal(heap.live_bytes, 0);
    run_sync_ticks(world, 2);

    assert_int_equal(ash_get(world, last, Count)->ticks, 3);
    ash_world_destroy(world);
    assert_int_equal(heap.live_bytes, 0);
}

static void too_many_threads_are_refused(void **state) {
    ash_error err;
    (void)state;

    assert_null(ash_threads_create(&(ash_threads_desc){.count = ASH_MAX_THREADS + 1}, &err));
    assert_int_equal(err.status, ASH_LIMIT);
    assert_true(ash_threads_workers(NULL).run == NULL);
}

static ash_status create_and_destroy(ash_allocator allocator, void *user) {
    ash_error err = {0};
    (void)user;

    ash_threads_destroy(ash_threads_create(&(ash_threads_desc){2, allocator}, &err));
    return err.status;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(create_and_destroy, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_exactly_once),
        cmocka_unit_test(sleeping_workers_wake_and_work_side_by_side),
        cmocka_unit_test(a_run_that_finds_the_pool_busy_does_its_own_tasks),
#ifdef __linux__
        cmocka_unit_test(a_caller_pinned_to_one_processor_gets_no_workers_by_default),
#endif
        cmocka_unit_test(a_world_may_outlive_its_pool),
        cmocka_unit_test(too_many_threads_are_refused),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
