/* test_frames.c: recordings of a world of many pages, whose frames hold only what changed. The
 * model is the list of the hashes that the world had. */
#include "test/ecs/fixture.h"

enum { CROWD = 40000, TICKS = 400, KEY_FRAME_TICKS = 50 };

typedef struct match {
    ash_world *world;
    ash_bytes file;
    uint64_t hashes[TICKS + 1];
} match;

/* ---- A game that disturbs every kind of state, in bursts ---- */

static void disturb(ash_world *world, ash_entity entity, uint32_t deed, uint32_t noise) {
    switch (deed) {
    case 0:
        ash_set(world, entity, Position, {(float)noise, 1});
        break;
    case 1:
        ash_despawn(world, entity);
        break;
    case 2:
        ash_spawn_with(world, ASH_VALUE(Health, {(int32_t)noise}), ASH_DEFAULT(Label));
        break;
    case 3:
        ash_set(world, entity, Target, {entity});
        break;
    case 4:
        ash_remove(world, entity, Target);
        break;
    case 5:
        ash_buffer_push(world, entity, Waypoint, {(int16_t)(noise % 1000)});
        break;
    case 6:
        ash_remove(world, entity, Waypoint);
        break;
    default:
        ash_set_active(world, entity, noise % 2);
    }
}

/* An input disturbs one row in every `hp`, and its player says how. */
static void obey_inputs(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Health, input) {
        const uint32_t rarity = (uint32_t)((const Health *)input->value)->hp;
        ash_rng rng = ash_rng_open(it->world, "obey", ASH_WORLD);

        ASH_EACH(it, row) {
            if (ash_rng_below(&rng, rarity) == 0) {
                disturb(it->world, it->entities[row], input->player, (uint32_t)ash_rng_next(&rng));
            }
        }
    }
}

static ash_world *installed_world(ash_allocator allocator) {
    ash_world *world = fixture_world(&(ash_world_desc){.allocator = allocator});
    add_system(world, .name = "obey", .run = obey_inputs, .query.terms = {ASH_READ(Health)},
               .query.include_inactive = true);
    return world;
}

/* The values are noise, so that sizes are not those of the compression. */
static void start(match *game, uint32_t key_frame_ticks, ash_entity *entities) {
    *game = (match){.world = installed_world((ash_allocator){0})};
    ash_rng rng = ash_rng_open(game->world, "crowd", ASH_WORLD);

    for (uint32_t i = 0; i < CROWD; i++) {
        const Position place = {(float)ash_rng_next(&rng), (float)ash_rng_next(&rng)};
        entities[i] = ash_spawn_with(game->world, ASH_VALUE(Position, place), ASH_DEFAULT(Health));
    }

    const ash_save_desc desc = {ash_bytes_sink(&game->file), NULL, key_frame_ticks};
    assert_ok(ash_record_start(game->world, &desc, NULL));
}

/* Returns the bytes that the tick wrote. */
static size_t step(match *game) {
    const size_t before = game->file.size;
    game->hashes[ash_tick(game->world)] = ash_hash(game->world);
    run_ticks(game->world, 1);
    game->hashes[ash_tick(game->world)] = ash_hash(game->world);
    return game->file.size - before;
}

static void assert_seeks(const match *game, ash_world *viewer, ash_replay *replay, uint64_t tick) {
    assert_ok(ash_replay_seek(replay, tick, NULL));
    assert_int_equal(ash_hash(viewer), game->hashes[tick]);
}

/* Goes backwards, so that each seek loads a frame. */
static void verify_and_finish(match *game, uint32_t stride) {
    assert_ok(ash_record_stop(game->world, NULL, NULL));
    ash_world *viewer = installed_world((ash_allocator){0});
    const ash_load_desc file = file_of(&game->file);
    ash_replay *replay = ash_replay_create(viewer, &file, NULL);
    assert_non_null(replay);

    for (int64_t tick = (int64_t)ash_tick(game->world); tick >= 0; tick -= stride) {
        assert_seeks(game, viewer, replay, (uint64_t)tick);
    }

    ash_replay_destroy(replay);
    ash_world_destroy(viewer);
    ash_world_destroy(game->world);
    ash_bytes_release(&game->file);
}

/* ---- The tests ---- */

static ash_entity crowd[CROWD];

/* One tick in `rarity` has each kind of change by the host. */
static void meddle(match *game, ash_rng *rng, uint32_t rarity) {
    ash_world *world = game->world;
    const uint64_t tick = ash_tick(world);

    switch (ash_rng_below(rng, rarity)) {
    case 0:
        disturb(world, crowd[ash_rng_below(rng, CROWD)], ash_rng_below(rng, 8), (uint32_t)tick);
        break;
    case 1:
        assert_ok(ash_checkpoint(world, NULL));
        assert_ok(ash_submit(world, ash_rng_below(rng, 8), Health, {9}));
        step(game);
        assert_ok(ash_restore(world, tick, NULL, NULL));
        break;
    case 2: {
        ash_bytes save = save_of(world);
        assert_ok(load_bytes(world, &save, NULL));
        ash_bytes_release(&save);
        break;
    }
    case 3:
        ash_confirm(world, tick + 1);
        assert_ok(ash_compact(world));
        break;
    case 4:
        ash_go_cold(world);
        break;
    default:
        break;
    }
}

static void a_seek_finds_the_world_as_it_was_whatever_happened(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= 3; seed++) {
        match game;
        start(&game, KEY_FRAME_TICKS, crowd);
        ash_rng rng = ash_rng_open(game.world, "test", crowd[seed]);

        while (ash_tick(game.world) < TICKS) {
            meddle(&game, &rng, 30 * seed * seed);
            if (ash_rng_below(&rng, 6) == 0) {
                const int32_t rarity = ash_rng_below(&rng, 4) ? 5000 : 12;
                assert_ok(ash_submit(game.world, ash_rng_below(&rng, 8), Health, {rarity}));
            }
            step(&game);
        }
        verify_and_finish(&game, 37);
    }
}

static void a_direct_change_writes_about_the_pages_that_it_touched(void **state) {
    (void)state;
    match game;
    start(&game, TICKS, crowd);

    for (uint32_t tick = 0; tick < 100; tick++) {
        assert_ok(ash_set(game.world, crowd[tick * 97], Position, {1, 2}));
        assert_in_range(step(&game), 1, 6000);
    }
    verify_and_finish(&game, 33);
}

static void a_world_at_rest_costs_only_its_ticks(void **state) {
    (void)state;
    match game;
    start(&game, KEY_FRAME_TICKS, crowd);

    for (uint32_t tick = 0; tick < TICKS; tick++) {
        ash_go_cold(game.world);
        assert_in_range(step(&game), 1, 120);
    }
    verify_and_finish(&game, 170);
}

static void a_large_change_is_spread_over_the_ticks_that_follow(void **state) {
    (void)state;
    match game;
    start(&game, KEY_FRAME_TICKS, crowd);
    const size_t whole = game.file.size;

    for (uint32_t tick = 0; tick < 3 * KEY_FRAME_TICKS; tick++) {
        if (tick % KEY_FRAME_TICKS == 20) {
            assert_ok(ash_submit(game.world, 0, Health, {200}));
        }
        assert_in_range(step(&game), 1, whole / 2);
    }

    assert_true(game.file.size > 2 * whole);
    verify_and_finish(&game, 49);
}

typedef struct disk {
    const ash_bytes *file;
    size_t bytes_read;
    bool is_broken;
} disk;

static bool read_disk(void *user, uint64_t offset, void *data, size_t size) {
    disk *self = user;
    assert_true(offset + size <= self->file->size);

    memcpy(data, self->file->data + offset, size);
    self->bytes_read += size;
    return !self->is_broken;
}

static void a_long_recording_is_read_a_part_at_a_time(void **state) {
    (void)state;
    match game;
    start(&game, 4, crowd);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        assert_ok(ash_submit(game.world, 0, Health, {200}));
        step(&game);
    }

    test_heap heap = {.calls = 0};
    disk source = {.file = &game.file};
    const ash_load_desc file = {.name = "long", .source = {read_disk, &source, game.file.size}};
    ash_world *viewer = installed_world(test_allocator(&heap));
    ash_replay *replay = ash_replay_create(viewer, &file, NULL);
    assert_non_null(replay);

    source.bytes_read = 0;
    assert_seeks(&game, viewer, replay, TICKS - 1);
    assert_in_range(source.bytes_read, 1, game.file.size / 5);
    assert_in_range(heap.live_bytes, 1, game.file.size / 2);

    ash_error err;
    source.is_broken = true;
    assert_int_equal(ash_replay_seek(replay, TICKS / 2, &err), ASH_IO);
    assert_contains(err.message, "long: offset ");
    source.is_broken = false;
    assert_seeks(&game, viewer, replay, TICKS / 2);

    ash_replay_destroy(replay);
    ash_world_destroy(viewer);
    verify_and_finish(&game, TICKS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seek_finds_the_world_as_it_was_whatever_happened),
        cmocka_unit_test(a_direct_change_writes_about_the_pages_that_it_touched),
        cmocka_unit_test(a_world_at_rest_costs_only_its_ticks),
        cmocka_unit_test(a_large_change_is_spread_over_the_ticks_that_follow),
        cmocka_unit_test(a_long_recording_is_read_a_part_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
