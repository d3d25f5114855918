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
    run_sync_ticks(*state, 1);
    assert_string_equal(listener.heard, "+7=7");
    run_sync_ticks(*state, 8);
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

enum { TICKS = 40, KINDS = 4 };

/* The events that stand, by tick and value. */
typedef struct ledger {
    int raised[TICKS][KINDS];
    int unsettled;
    uint64_t final_before;
} ledger;

static void keep_ledger(void *user, const ash_event *event) {
    ledger *book = user;
    const int32_t kind = ((const Health *)event->value)->hp;

    book->raised[event->tick][kind] += (event->fate == ASH_RAISED) - (event->fate == ASH_CANCELLED);
    book->unsettled += event->fate == ASH_RAISED ? 1 : -1;
    assert_true(event->fate != ASH_CONFIRMED || event->tick < book->final_before);
}

static void what_stands_is_what_each_tick_last_emitted_through_any_rollbacks(void **state) {
    (void)state;

    for (uint64_t seed = 0; seed < 20; seed++) {
        ash_world *world = fixture_world(&(ash_world_desc){.checkpoints = TICKS});
        ledger book = {.unsettled = 0};
        ash_rng rng = {seed};
        add_task(world, "echo", echo, NULL);
        assert_ok(ash_subscribe(ash_world_bus(world), &(ash_subscription){.type = ASH_ID(Health),
                                                                          .handle = keep_ledger,
                                                                          .user = &book,
                                                                          .all_fates = true}));

        while (ash_tick(world) < TICKS) {
            const uint64_t tick = ash_tick(world);
            int emitted[KINDS] = {0};
            assert_ok(ash_checkpoint(world, NULL));
            for (uint32_t left = ash_rng_below(&rng, 7); left > 0; left--) {
                const int32_t kind = (int32_t)ash_rng_below(&rng, KINDS);
                emitted[kind]++;
                assert_ok(ash_submit(world, 0, Health, {kind}));
            }

            run_ticks(world, 1);
            assert_memory_equal(book.raised[tick], emitted, sizeof emitted);

            const uint32_t choice = ash_rng_below(&rng, 8);
            if (choice < 2) {
                ash_restore(world, tick - ash_rng_below(&rng, 6), NULL, NULL);
            } else if (choice == 2 && book.final_before + 2 < tick) {
                ash_confirm(world, book.final_before += 2);
            }
        }

        ash_confirm(world, book.final_before = TICKS);
        assert_int_equal(book.unsettled, 0);
        ash_world_destroy(world);
    }
}

static void emit_overaligned(ash_iter *it) {
    assert_int_equal(ash_emit_id(it->world, it->user, NULL), ASH_INVALID);
}

static void an_input_or_event_aligned_past_a_cache_line_is_refused(void **state) {
    (void)state;
    static const ash_field field = {.name = "bytes", .type = ASH_U8, .size = 128};
    ash_component wide = {
        .name = "Wide", .size = 128, .align = 128, .fields = &field, .field_count = 1};
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);

    assert_int_equal(ash_submit_id(world, 0, &wide, NULL), ASH_INVALID);
    assert_contains(mistake.message, "64 bytes that an input may be");

    add_task(world, "emit", emit_overaligned, &wide);
    run_ticks(world, 1);
    assert_contains(mistake.message, "64 bytes that an event may be");
    ash_world_destroy(world);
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
        cmocka_unit_test(what_stands_is_what_each_tick_last_emitted_through_any_rollbacks),
        cmocka_unit_test(an_input_or_event_aligned_past_a_cache_line_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
