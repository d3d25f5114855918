/* test.h: cmocka, and what tests in every folder share. */
#ifndef TEST_H
#define TEST_H

#include "ecs/ecs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* A pattern in the environment's TEST_NAME picks the tests to run. */
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    (cmocka_set_test_filter(getenv("TEST_NAME")),                                                  \
     cmocka_run_group_tests_name(#tests, tests, set_up, tear_down))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define assert_ok(call) assert_int_equal(call, ASH_OK)
#define assert_same(first, second) assert_int_equal((first).bits, (second).bits)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* For two ash_bytes. */
#define assert_same_bytes(first, second)                                                           \
    do {                                                                                           \
        assert_int_equal((first).size, (second).size);                                             \
        assert_memory_equal((first).data, (second).data, (first).size);                            \
    } while (0)

/* A test that finds a new default world in *state. */
#define world_test(test) cmocka_unit_test_setup_teardown(test, set_up_world, tear_down_world)
int set_up_world(void **state);
int tear_down_world(void **state);

/* Steps the world, and fails the test with the message if a tick fails. */
void run_ticks(ash_world *world, uint32_t ticks);

/* The same under the sync test. */
void run_sync_ticks(ash_world *world, uint32_t ticks);

/* An allocator that counts, checks the sizes that come back, and fails on request. */
typedef struct test_heap {
    size_t calls;
    size_t live_bytes;
    size_t fail_at; /* The call to refuse, counted from 1. 0 means none. */
    bool refused;
} test_heap;

ash_allocator test_allocator(test_heap *heap);

/* Calls `attempt` with the first allocation refused, then the second, and so on, until none is.
 * A refusal must give ASH_NO_MEMORY or be survived, and nothing may leak. */
void fail_each_allocation(ash_status (*attempt)(ash_allocator allocator, void *user), void *user);

#endif
