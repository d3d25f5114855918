/* test_events.c: the bus, and events under rollback. */
#include "test/ecs/fixture.h"

#include <stdio.h>

typedef struct ear {
    char heard[128];  /* A sign for the fate, then the hp, for each event. */
    uint64_t ids[10]; /* By hp. */
    ash_bus *bus;
    ash_subscription joins;
    ash_subscription leaves;
} ear;

static void hear(void *user, const ash_event *event) {
    ear *self = user;
    const int32_t hp = ((const Health *)event->value)->hp;
    const size_t used = strlen(self->heard);
    (void)snprintf(self->heard + used, sizeof self->heard - used, "%c%d", "+=-"[event->fate],
                   (int)hp);

    if (event->fate == ASH_RAISED) {
        self->ids[hp] = event->id;
    }
    assert_int_equal(event->id, self->ids[hp]);
}

static void swap_subscribers(void *user) {
    ear *self = user;
    ash_unsubscribe(self->bus, &self->leaves);
    assert_ok(ash_subscribe(self->bus, &self->joins));
}

static ash_subscription subscription_of(ear *listener) {
    return (ash_subscription){.type = ASH_ID(Health), .handle = hear, .user = listener};
}

static void a_bus_needs_no_world_and_ignores_a_second_subscription(void **state) {
    (void)state;
    ash_bus *bus = ash_bus_create(NULL, NULL);
    ear listener = {.heard = ""};
    const ash_subscription subscription = subscription_of(&listener);
    assert_ok(ash_subscribe(bus, &subscription));
    assert_ok(ash_subscribe(bus, &subscription));
    assert_int_equal(ash_subscribe(bus, &(ash_subscription){.type = ASH_ID(Health)}), ASH_INVALID);

    ash_publish(bus, Health, {1});
    ash_publish(bus, Position, {2, 2});
    ash_unsubscribe(bus, &subscription);
    ash_publish(bus, Health, {3});

    assert_string_equal(listener.heard, "+1");
    ash_bus_destroy(bus);
}

static void during_a_publish_a_newcomer_waits_and_a_leaver_is_skipped(void **state) {
    (void)state;
    ash_bus *bus = ash_bus_create(NULL, NULL);
    ear newcomer = {.heard = ""};
    ear leaver = {.heard = ""};
    ear swapper = {
        .bus = bus, .joins = subscription_of(&newcomer), .leaves = subscription_of(&leaver)};
    assert_ok(ash_subscribe(
        bus,
        &(ash_subscription){.type = ASH_ID(Health), .signal = swap_subscribers, .user = &swapper}));
    assert_ok(ash_subscribe(bus, &swapper.leaves));

    ash_publish(bus, Health, {1});
    ash_publish(bus, Health, {2});

    assert_string_equal(leaver.heard, "");
    assert_string_equal(newcomer.heard, "+2");
    ash_bus_destroy(bus);
}

static void echo(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Health, input) {
        assert_ok(ash_emit_id(it->world, input->type, input->value));
    }
}

static void set_up_echo(ash_world *world, ear *listener, bool all_fates) {
    ash_subscription subscription = subscription_of(listener);
    subscription.all_fates = all_fates;

    add_task(world, "echo", echo, NULL);
    assert_ok(ash_subscribe(ash_world_bus(world), &subscription));
}

/* Runs a tick that emits each digit. */
static void emit_digits(ash_world *world, const char *digits) {
    for (; *digits; digits++) {
        assert_ok(ash_submit(world, 0, Health, {*digits - '0'}));
    }
    run_ticks(world, 1);
}

static void with_no_checkpoint_an_event_is_confirmed_at_once(void **state) {
    ear listener = {.heard = ""};
    set_up_echo(*state, &listener, true);

    emit_digits(*state, "12");
    assert_string_equal(listener.heard, "+1+2=1=2");
}

static void a_tick_run_again_raises_what_is_new_and_cancels_what_is_gone(void **state) {
    ash_world *world = *state;
    ear listener = {.heard = ""};
    set_up_echo(world, &listener, true);
    assert_ok(ash_checkpoint(world, NULL));
    emit_digits(world, "12");
    emit_digits(world, "4");

    assert_ok(ash_restore(world, 0, NULL, NULL));
    emit_digits(world, "32");
    assert_string_equal(listener.heard, "+1+2+4-1+3");
    emit_digits(world, "");

    ash_confirm(world, 2);
    assert_string_equal(listener.heard, "+1+2+4-1+3-4=2=3");
}

static void equal_events_of_one_tick_are_counted(void **state) {
    ash_world *world = *state;
    ear listener = {.heard = ""};
    set_up_echo(world, &listener, false);
    assert_ok(ash_checkpoint(world, NULL));

    emit_digits(world, "55");
    assert_ok(ash_restore(world, 0, NULL, NULL));
    emit_digits(world, "555");
    assert_string_equal(listener.heard, "+5+5+5");
}

static void the_sync_test_raises_each_event_once(void **state) {
    ear listener = {.heard = ""};
    set_up_echo(*state, &listener, true);

    assert_ok(ash_submit(*state, 0, Health, {7}));
    run_sync_ticks(*state, 8);
    assert_string_equal(listener.heard, "+7");
    run_sync_ticks(*state, 1);
    assert_string_equal(listener.heard, "+7=7");
}

static void a_load_confirms_the_past_and_cancels_what_was_rolled_back(void **state) {
    ash_world *world = *state;
    ear listener = {.heard = ""};
    set_up_echo(world, &listener, true);
    ash_bytes save = save_of(world);

    assert_ok(ash_checkpoint(world, NULL));
    emit_digits(world, "1");
    assert_ok(ash_checkpoint(world, NULL));
    emit_digits(world, "2");
    assert_ok(ash_restore(world, 1, NULL, NULL));

    assert_ok(load_bytes(world, &save, NULL));
    assert_string_equal(listener.heard, "+1+2=1-2");
    ash_bytes_release(&save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bus_needs_no_world_and_ignores_a_second_subscription),
        cmocka_unit_test(during_a_publish_a_newcomer_waits_and_a_leaver_is_skipped),
        world_test(with_no_checkpoint_an_event_is_confirmed_at_once),
        world_test(a_tick_run_again_raises_what_is_new_and_cancels_what_is_gone),
        world_test(equal_events_of_one_tick_are_counted),
        world_test(the_sync_test_raises_each_event_once),
        world_test(a_load_confirms_the_past_and_cancels_what_was_rolled_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
