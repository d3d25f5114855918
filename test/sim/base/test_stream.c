/* test_stream.c: a consumer ends up with the publisher's values, through rollbacks, gaps and
 * threads. */
#include "sim/base/stream.h"
#include "sim/base/threads.h"
#include "test/support/test.h"

#include <string.h>

enum { CELLS = 16 };

ASH_STRUCT(Cell, (uint8_t, number), (uint64_t, value), (uint64_t, twin));
ASH_DEFINE(Cell, 0);

/* An input of the publisher, and an event. A value of 0 takes the cell's component away. */
ASH_STRUCT(Order, (uint32_t, number), (uint32_t, value));
ASH_DEFINE(Order, 0);

ASH_STRUCT(Mirror, (uint64_t, sources, CELLS), (uint64_t, values, CELLS), (uint64_t, items),
           (uint64_t, lost), (uint64_t, gaps), (uint64_t, torn), (uint64_t, orders));
ASH_DEFINE(Mirror, ASH_RESOURCE);

typedef struct pair {
    ash_world *publisher;
    ash_world *consumer;
    ash_entity cells[CELLS];
    ash_stream *stream;
    ash_stream_reader reader;
} pair;

static void obey(ash_iter *it) {
    const ash_entity *cells = it->user;

    ASH_EACH_INPUT(it->world, Order, input) {
        const Order *order = input->value;
        const Cell cell = {(uint8_t)order->number, order->value, order->value};
        (void)(order->value ? ash_set(it->world, cells[order->number], Cell, cell)
                            : ash_remove(it->world, cells[order->number], Cell));
        (void)ash_emit(it->world, Order, *order);
    }
}

static void listen_in(ash_iter *it) {
    Mirror *mirror = ash_edit(it->world, ASH_WORLD, Mirror);

    for (ash_stream_item item = {0}; ash_stream_next(it->world, ASH_ID(Cell), &item);
         mirror->items++) {
        const Cell *cell = item.value;
        mirror->lost += item.lost;
        mirror->gaps += item.is_gap;

        for (size_t i = 0; i < CELLS; i++) {
            mirror->values[i] =
                item.is_gap || mirror->sources[i] == item.source ? 0 : mirror->values[i];
        }
        if (cell) {
            mirror->sources[cell->number] = item.source;
            mirror->values[cell->number] = cell->value;
            mirror->torn += cell->value != cell->twin;
        }
    }
    for (ash_stream_item item = {0}; ash_stream_next(it->world, ASH_ID(Order), &item);) {
        assert_int_equal(item.player, 2);
        mirror->orders = mirror->orders * 10 + ((const Order *)item.value)->value;
    }
}

static ash_world *make_consumer(void) {
    ash_world *world = ash_world_create(&(ash_world_desc){.tick_rate = 10}, NULL);
    assert_ok(ash_stream_accept(world, ASH_ID(Cell), NULL));
    assert_ok(ash_stream_accept(world, ASH_ID(Order), NULL));
    assert_ok(ash_add(world, ASH_WORLD, Mirror));
    assert_ok(
        ash_system_add(world, &(ash_system_desc){"listen", listen_in, .immediate = true}, NULL));
    return world;
}

static void open_pair(pair *self, uint32_t capacity) {
    *self = (pair){ash_world_create(NULL, NULL), .consumer = make_consumer()};
    for (size_t i = 0; i < CELLS; i++) {
        self->cells[i] = ash_spawn_with(self->publisher, ASH_VALUE(Cell, {(uint8_t)i, 1, 1}));
    }

    assert_ok(ash_system_add(self->publisher, &(ash_system_desc){"obey", obey, .user = self->cells},
                             NULL));
    assert_ok(ash_stream_watch(self->publisher, ASH_ID(Cell), NULL));
    self->stream =
        ash_stream_create(self->publisher, &(ash_stream_desc){ASH_ID(Cell), capacity}, NULL);
    self->reader = ash_stream_open(self->stream, 1);
}

static void close_pair(pair *self) {
    ash_stream_destroy(self->stream);
    ash_world_destroy(self->publisher);
    ash_world_destroy(self->consumer);
}

static const Mirror *consume(pair *self) {
    assert_ok(ash_stream_deliver(&self->reader, self->consumer, NULL));
    assert_ok(ash_step(self->consumer, NULL));
    return ash_resource(self->consumer, Mirror);
}

static void order_at_random(pair *self, ash_rng *rng) {
    const uint32_t number = ash_rng_below(rng, CELLS);
    assert_ok(ash_submit(self->publisher, 0, Order, {number, ash_rng_below(rng, 5)}));
}

static void assert_caught_up(pair *self) {
    for (int round = 0; round < 3; round++) {
        assert_ok(ash_step(self->publisher, NULL));
        ash_confirm(self->publisher, ash_tick(self->publisher));
        (void)consume(self);
    }

    const Mirror *mirror = consume(self);
    assert_int_equal(mirror->torn, 0);
    for (size_t i = 0; i < CELLS; i++) {
        const Cell *cell = ash_get(self->publisher, self->cells[i], Cell);
        assert_int_equal(mirror->values[i], cell ? cell->value : 0);
    }
}

static void only_what_can_no_longer_be_undone_is_carried(void **state) {
    (void)state;
    pair self;
    open_pair(&self, 0);
    ash_stream *orders =
        ash_stream_create(self.publisher, &(ash_stream_desc){.type = ASH_ID(Order)}, NULL);
    ash_stream_reader reader = ash_stream_open(orders, 2);
    assert_caught_up(&self);

    const uint64_t tick = ash_tick(self.publisher);
    assert_ok(ash_checkpoint(self.publisher, NULL));
    for (uint32_t value = 7; value <= 8; value++) {
        assert_ok(ash_restore(self.publisher, tick, NULL, NULL));
        assert_ok(ash_submit(self.publisher, 0, Order, {3, value}));
        assert_ok(ash_step(self.publisher, NULL));
        assert_int_equal(consume(&self)->items, CELLS);
    }

    ash_confirm(self.publisher, tick + 1);
    assert_ok(ash_stream_deliver(&reader, self.consumer, NULL));
    const Mirror *mirror = consume(&self);
    assert_true(mirror->items == CELLS + 1 && mirror->values[3] == 8 && mirror->orders == 8);

    ash_stream_destroy(orders);
    close_pair(&self);
}

static void random_rollbacks_and_gaps_end_on_the_same_values_and_replay_alone(void **state) {
    (void)state;
    pair self;
    ash_rng rng = {4};
    ash_bytes recording = {0};
    open_pair(&self, 24);
    assert_ok(ash_record_start(self.consumer, &(ash_save_desc){.sink = ash_bytes_sink(&recording)},
                               NULL));

    for (uint32_t round = 0; round < 60; round++) {
        const uint64_t start = ash_tick(self.publisher);
        assert_ok(ash_checkpoint(self.publisher, NULL));

        for (uint32_t left = ash_rng_below(&rng, 60); left > 0; left--) {
            order_at_random(&self, &rng);
            assert_ok(ash_step(self.publisher, NULL));
            if (ash_rng_below(&rng, 25) == 0) {
                assert_ok(ash_restore(self.publisher, start, NULL, NULL));
            }
        }
        ash_confirm(self.publisher, ash_tick(self.publisher));
        (void)consume(&self);
        if (round % 4 == 3) {
            assert_caught_up(&self);
        }
    }
    assert_true(consume(&self)->lost > 0);
    assert_ok(ash_record_stop(self.consumer, NULL, NULL));

    ash_world *again = make_consumer();
    ash_replay *replay = ash_replay_create(
        again, &(ash_load_desc){.data = recording.data, .size = recording.size}, NULL);
    while (ash_tick(again) < ash_tick(self.consumer)) {
        assert_ok(ash_replay_step(replay, NULL));
    }
    assert_int_equal(ash_hash(again), ash_hash(self.consumer));

    ash_replay_destroy(replay);
    ash_world_destroy(again);
    ash_bytes_release(&recording);
    close_pair(&self);
}

static void both_worlds_pass_the_sync_test(void **state) {
    (void)state;
    pair self;
    ash_rng rng = {2};
    open_pair(&self, 0);

    for (int tick = 0; tick < 50; tick++) {
        order_at_random(&self, &rng);
        run_sync_ticks(self.publisher, 1);
        assert_ok(ash_stream_deliver(&self.reader, self.consumer, NULL));
        run_sync_ticks(self.consumer, 1);
    }
    assert_caught_up(&self);
    assert_int_equal(consume(&self)->gaps, 0);
    close_pair(&self);
}

static void a_late_reader_gets_every_value_and_changes_no_state(void **state) {
    (void)state;
    pair self;
    pair unread;
    open_pair(&self, 0);
    open_pair(&unread, 0);
    run_ticks(self.publisher, 2);

    self.reader = ash_stream_open(self.stream, 1);
    assert_caught_up(&self);

    run_ticks(unread.publisher, (uint32_t)ash_tick(self.publisher));
    assert_int_equal(ash_hash(self.publisher), ash_hash(unread.publisher));
    close_pair(&self);
    close_pair(&unread);
}

static void a_load_in_the_publisher_is_a_gap_and_then_the_loaded_values(void **state) {
    (void)state;
    pair self;
    ash_bytes save = {0};
    open_pair(&self, 0);
    assert_ok(ash_submit(self.publisher, 0, Order, {5, 0}));
    assert_caught_up(&self);
    assert_ok(ash_save(self.publisher, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));

    /* These are still unconfirmed at the load. */
    assert_ok(ash_checkpoint(self.publisher, NULL));
    assert_ok(ash_submit(self.publisher, 0, Order, {3, 9}));
    assert_ok(ash_submit(self.publisher, 0, Order, {5, 9}));
    run_ticks(self.publisher, 1);
    assert_ok(
        ash_load(self.publisher, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));

    assert_caught_up(&self);
    const Mirror *mirror = consume(&self);
    assert_true(mirror->gaps == 1 && mirror->lost == 0);
    assert_true(mirror->values[3] == 1 && mirror->values[5] == 0);
    ash_bytes_release(&save);
    close_pair(&self);
}

static ash_status stream_one_cell(pair *self, ash_error *err) {
    ASH_TRY(ash_stream_watch(self->publisher, ASH_ID(Cell), err));
    ASH_TRY(ash_stream_accept(self->consumer, ASH_ID(Cell), err));
    if (!ash_spawn_with(self->publisher, ASH_VALUE(Cell, {0, 7, 7})).bits) {
        return ASH_NO_MEMORY;
    }

    self->stream = ash_stream_create(self->publisher, &(ash_stream_desc){ASH_ID(Cell), 8}, err);
    if (!self->stream) {
        return err->status;
    }

    self->reader = ash_stream_open(self->stream, 1);
    ASH_TRY(ash_step(self->publisher, err));
    if (ash_stream_deliver(&self->reader, self->consumer, err) != ASH_OK) {
        assert_int_equal(err->status, ASH_NO_MEMORY);
        assert_ok(ash_stream_deliver(&self->reader, self->consumer, err));
    }

    ash_stream_item item = {0};
    assert_true(ash_stream_next(self->consumer, ASH_ID(Cell), &item));
    assert_int_equal(((const Cell *)item.value)->value, 7);
    assert_false(ash_stream_next(self->consumer, ASH_ID(Cell), &item));
    return ASH_OK;
}

static ash_status attempt_streaming(ash_allocator allocator, void *user) {
    const ash_world_desc desc = {.allocator = allocator};
    pair self = {ash_world_create(&desc, NULL), .consumer = ash_world_create(&desc, NULL)};
    const ash_status status =
        self.publisher && self.consumer ? stream_one_cell(&self, user) : ASH_NO_MEMORY;

    close_pair(&self);
    return status;
}

static void a_refused_allocation_is_reported_and_delivers_nothing_twice(void **state) {
    (void)state;
    fail_each_allocation(attempt_streaming, &(ash_error){0});
}

static void race(void *context, uint32_t index) {
    pair *self = context;
    ash_rng rng = {3};

    for (uint32_t tick = 0; tick < 5000; tick++) {
        if (index == 0) {
            (void)ash_submit(self->publisher, 0, Order, {ash_rng_below(&rng, CELLS), tick});
        } else {
            (void)ash_stream_deliver(&self->reader, self->consumer, NULL);
        }
        (void)ash_step(index == 0 ? self->publisher : self->consumer, NULL);
    }
}

static void across_threads_no_value_is_torn(void **state) {
    (void)state;
    pair self;
    open_pair(&self, CELLS + 2);
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = 2}, NULL);
    const ash_workers workers = ash_threads_workers(threads);

    workers.run(workers.user, race, &self, 2);
    assert_caught_up(&self);

    ash_error err;
    assert_int_equal(ash_stream_watch(self.consumer, ASH_ID(Mirror), &err), ASH_INVALID);
    assert_contains(err.message, "Mirror cannot be streamed");
    ash_threads_destroy(threads);
    close_pair(&self);
}

static void a_stream_that_could_never_work_says_so(void **state) {
    (void)state;
    pair self;
    ash_error err;
    open_pair(&self, CELLS - 1);
    run_ticks(self.publisher, 1);
    assert_int_equal(ash_stream_deliver(&self.reader, self.consumer, &err), ASH_LIMIT);
    assert_contains(err.message, "holds 15 items, but 16 entities");
    assert_null(ash_stream_create(self.publisher, NULL, NULL));

    assert_true(ash_spawn_with(self.consumer, ASH_DEFAULT(Cell)).bits);
    ash_stream *unwatched =
        ash_stream_create(self.consumer, &(ash_stream_desc){.type = ASH_ID(Cell)}, &err);
    assert_contains(err.message, "ash_stream_watch");

    ash_stream_reader reader = ash_stream_open(unwatched, 1);
    assert_int_equal(ash_stream_deliver(&reader, self.publisher, NULL), ASH_INVALID);
    close_pair(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_can_no_longer_be_undone_is_carried),
        cmocka_unit_test(random_rollbacks_and_gaps_end_on_the_same_values_and_replay_alone),
        cmocka_unit_test(both_worlds_pass_the_sync_test),
        cmocka_unit_test(a_late_reader_gets_every_value_and_changes_no_state),
        cmocka_unit_test(a_load_in_the_publisher_is_a_gap_and_then_the_loaded_values),
        cmocka_unit_test(a_refused_allocation_is_reported_and_delivers_nothing_twice),
        cmocka_unit_test(a_stream_that_could_never_work_says_so),
        cmocka_unit_test(across_threads_no_value_is_torn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
