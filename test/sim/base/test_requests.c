/* test_requests.c: raising, answering, polling and cancelling. */
#include "sim/base/requests.h"
#include "test/support/test.h"

/* Answered after three ticks of work, and only for an even number. */
typedef struct Halving {
    uint32_t number;
    uint32_t work;
} Halving;
ASH_COMPONENT(Halving, 0, ASH_FIELD(Halving, number), ASH_FIELD(Halving, work));

static void halve(ash_iter *it) {
    Halving *halving = ash_write(it, Halving);

    ASH_EACH(it, row) {
        if (++halving[row].work == 3) {
            assert_ok(
                ash_request_finish(it->world, it->entities[row], halving[row].number % 2 == 0));
            halving[row].number /= 2;
        }
    }
}

static ash_world *installed(void **state) {
    const ash_system_desc system = {
        .name = "halve", .run = halve, .query.terms = {ASH_WRITE(Halving), ASH_READ(ash_pending)}};

    assert_ok(ash_requests_install(*state, NULL, NULL));
    assert_ok(ash_system_add(*state, &system, NULL));
    return *state;
}

static void an_answer_takes_its_ticks_and_then_waits_to_be_read(void **state) {
    ash_world *world = installed(state);
    const ash_entity even = ash_request_raise(world, ASH_NO_ENTITY, Halving, {.number = 42});
    const ash_entity odd = ash_request_raise(world, ASH_NO_ENTITY, Halving, {.number = 7});

    run_sync_ticks(world, 2);
    assert_int_equal(ash_request_poll(world, even), ASH_REQUEST_PENDING);

    run_sync_ticks(world, 5);
    assert_int_equal(ash_request_poll(world, even), ASH_REQUEST_DONE);
    assert_int_equal(ash_request_poll(world, odd), ASH_REQUEST_FAILED);
    assert_int_equal(ash_get(world, even, Halving)->number, 21);
    assert_int_equal(ash_get(world, even, Halving)->work, 3);
    assert_int_equal(ash_request_finish(world, even, false), ASH_INVALID);
}

static void ask(ash_iter *it) {
    ash_request_raise(it->world, ASH_NO_ENTITY, Halving, {0});
}

static void a_request_in_a_world_without_the_module_is_refused_by_name(void **state) {
    ash_error err;
    assert_same(ash_request_raise(*state, ASH_NO_ENTITY, Halving, {0}), ASH_NO_ENTITY);
    run_ticks(*state, 1);

    assert_ok(ash_system_add(*state, &(ash_system_desc){.name = "ask", .run = ask}, NULL));

    assert_int_equal(ash_step(*state, &err), ASH_INVALID);
    assert_contains(err.message, "ash_request_raise needs the requests module");
}

static void a_cancelled_request_is_gone(void **state) {
    ash_world *world = installed(state);
    const ash_entity request = ash_request_raise(world, ASH_NO_ENTITY, Halving, {0});
    run_ticks(world, 1);

    assert_ok(ash_request_cancel(world, request));

    assert_int_equal(ash_request_poll(world, request), ASH_REQUEST_GONE);
    assert_int_equal(ash_request_cancel(world, request), ASH_STALE);
    assert_int_equal(ash_request_finish(world, request, true), ASH_STALE);
}

static void cancelling_what_is_not_a_request_leaves_it_alone(void **state) {
    ash_world *world = installed(state);
    const ash_entity bystander = ash_spawn(world, NULL);

    assert_int_equal(ash_request_cancel(world, bystander), ASH_STALE);
    assert_true(ash_alive(world, bystander));
}

static void a_request_goes_when_its_caller_dies_or_is_parked(void **state) {
    ash_world *world = installed(state);
    const ash_group group = ash_group_create(world);
    const ash_entity callers[] = {ash_spawn(world, NULL), ash_spawn(world, NULL),
                                  ash_spawn(world, &(ash_spawn_desc){.group = group})};
    ash_entity requests[COUNT_OF(callers)];
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        requests[i] = ash_request_raise(world, callers[i], Halving, {0});
    }

    assert_ok(ash_despawn(world, callers[1]));
    assert_ok(ash_set_parked(world, group, true));
    run_sync_ticks(world, 1);

    assert_int_equal(ash_request_poll(world, requests[0]), ASH_REQUEST_PENDING);
    assert_int_equal(ash_request_poll(world, requests[1]), ASH_REQUEST_GONE);
    assert_int_equal(ash_request_poll(world, requests[2]), ASH_REQUEST_GONE);
    assert_same(ash_request_raise(world, callers[1], Halving, {0}), ASH_NO_ENTITY);
}

static void a_request_that_is_still_queued_can_be_polled_and_cancelled(void **state) {
    ash_world *world = installed(state);

    ash_defer(world);
    const ash_entity request = ash_request_raise(world, ASH_NO_ENTITY, Halving, {0});
    assert_int_equal(ash_request_poll(world, request), ASH_REQUEST_PENDING);
    assert_ok(ash_request_cancel(world, request));
    assert_ok(ash_flush(world, NULL));

    assert_false(ash_alive(world, request));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(an_answer_takes_its_ticks_and_then_waits_to_be_read),
        world_test(a_request_in_a_world_without_the_module_is_refused_by_name),
        world_test(a_cancelled_request_is_gone),
        world_test(cancelling_what_is_not_a_request_leaves_it_alone),
        world_test(a_request_goes_when_its_caller_dies_or_is_parked),
        world_test(a_request_that_is_still_queued_can_be_polled_and_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
