/* test_patches.c: recordings of a busy world that the host changes between ticks. The model is the
 * list of the hashes that the world had. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#include <stdio.h>

enum { CROWD = 700, TICKS = 120, KEY_FRAME_TICKS = 25, GROUPS = 5 };

typedef struct match {
    ash_world *world;
    ash_bytes file;
    uint64_t hashes[TICKS + 1];

    ash_world *viewer;
    ash_replay *replay;
} match;

/* ---- The game ---- */

static void move(ash_iter *it) {
    Position *position = ash_write(it, Position);
    ASH_EACH(it, row) {
        position[row].x += position[row].y;
    }
}

/* What listeners hear, and in which order, reaches the hash. */
static void keep_score(ash_iter *it) {
    ASH_EACH(it, row) {
        Score *score = ash_edit(it->world, ASH_WORLD, Score);
        score->points = score->points * 31 + (uint32_t)it->entities[row].bits;
    }
}

static void count_load(ash_world *world, void *self) {
    (void)world;
    ++*(uint32_t *)self;
}

static const ash_extension load_counter = {
    .name = "loads", .size = sizeof(uint32_t), .forget = count_load};

static ash_world *installed_world(void) {
    ash_world *world = fixture_world(NULL);
    assert_ok(harbour_install(world));
    add_system(world, .name = "move", .run = move, .query.terms = {ASH_WRITE(Position)});

    const ash_component *const heard[] = {ASH_ID(Label), ASH_ID(Marked), ASH_ID(Waypoint)};
    for (size_t i = 0; i < 2 * COUNT_OF(heard); i++) {
        add_listener(world, .name = "score", .run = keep_score,
                     .on = i % 2 ? ASH_ON_ADD : ASH_ON_REMOVE, .terms = {{heard[i / 2], 0}});
    }
    return world;
}

/* The values are noise, so that sizes are not those of the compression. */
static void start(match *game, uint32_t crowd, uint32_t key_frame_ticks) {
    *game = (match){.world = installed_world(), .viewer = installed_world()};
    assert_ok(harbour_open(game->world));
    assert_ok(ash_add(game->world, ASH_WORLD, Score));

    ash_rng rng = {crowd};
    for (uint32_t i = 0; i < crowd; i++) {
        const Position place = {(float)ash_rng_next(&rng), (float)ash_rng_next(&rng)};
        ash_spawn_with(game->world, ASH_VALUE(Position, place), ASH_DEFAULT(Health));
    }

    const ash_save_desc desc = {ash_bytes_sink(&game->file), NULL, key_frame_ticks};
    assert_ok(ash_record_start(game->world, &desc, NULL));
}

/* Returns the bytes that the tick wrote. */
static size_t step(match *game) {
    const size_t before = game->file.size;
    game->hashes[ash_tick(game->world)] = ash_hash(game->world);
    assert_ok(harbour_play(game->world, 1));
    game->hashes[ash_tick(game->world)] = ash_hash(game->world);
    return game->file.size - before;
}

static void open_replay(match *game) {
    assert_ok(ash_record_stop(game->world, NULL, NULL));
    const ash_load_desc file = file_of(&game->file);
    game->replay = ash_replay_create(game->viewer, &file, NULL);
    assert_non_null(game->replay);
}

static void finish(match *game) {
    ash_replay_destroy(game->replay);
    ash_world_destroy(game->viewer);
    ash_world_destroy(game->world);
    ash_bytes_release(&game->file);
}

/* ---- Changes of every kind ---- */

/* It may be a group that is gone, or none. */
static ash_group some_group(ash_world *world, ash_rng *rng) {
    const uint32_t index = 2 + ash_rng_below(rng, GROUPS);
    ash_group group = {UINT64_C(1) << 32 | index};

    while (ash_group_state_of(world, group) == ASH_GROUP_GONE && group.bits >> 32 < 20) {
        group.bits += UINT64_C(1) << 32;
    }
    return group;
}

/* The first few are the dock's, which must keep their shape for its reset. */
static ash_entity some_entity(ash_world *world, ash_rng *rng) {
    ash_entity entity = {UINT64_C(1) << 32 | (10 + ash_rng_below(rng, CROWD + 100))};

    while (!ash_alive(world, entity) && entity.bits >> 32 < 20) {
        entity.bits += UINT64_C(1) << 32;
    }
    return entity;
}

static void change_groups(ash_world *world, ash_rng *rng) {
    const ash_group group = some_group(world, rng);
    const ash_spawn_desc members = {.values = ASH_VALUES(ASH_DEFAULT(Health), ASH_DEFAULT(Label)),
                                    .group = group,
                                    .count = 1 + ash_rng_below(rng, 300)};

    switch (ash_group_state_of(world, group) == ASH_GROUP_GONE ? 0 : 1 + ash_rng_below(rng, 5)) {
    case 0:
        ash_group_create(world);
        break;
    case 1:
        ash_group_destroy(world, group);
        break;
    case 2:
        ash_set_parked(world, group, ash_rng_below(rng, 2));
        break;
    case 3:
        ash_group_reset(world, group, NULL, 0);
        break;
    default:
        ash_spawn_many(world, &members, NULL);
    }
}

static void toggle(ash_world *world, ash_entity entity, uint32_t noise) {
    const ash_component *const all[] = {ASH_ID(Label),    ASH_ID(Enemy),  ASH_ID(Marked),
                                        ASH_ID(Waypoint), ASH_ID(Target), ASH_ID(Hit)};
    const ash_component *component = all[noise % COUNT_OF(all)];

    if (ash_remove_id(world, entity, component) != ASH_OK || noise / 8 % 2) {
        /* The host may not set a transient component, but may spawn one. */
        if (component->flags & ASH_TRANSIENT) {
            ash_spawn_with(world, {component, NULL, 0});
        } else {
            ash_set_id(world, entity, component, NULL);
        }
    }
}

static void name_a_new_asset(ash_world *world, ash_entity entity, uint32_t noise) {
    char text[16];
    (void)snprintf(text, sizeof text, "chart %u", (unsigned)noise);
    ash_set(world, entity, Salvo, {harbour_load_chart(world, text, NULL), 1});
}

/* Calls that fail are part of the game. */
static void change_something(ash_world *world, ash_rng *rng) {
    const ash_entity entity = some_entity(world, rng);
    const uint32_t noise = ash_rng_below(rng, 30000);

    switch (ash_rng_below(rng, 12)) {
    case 0:
        ash_set(world, entity, Position, {(float)noise, 1});
        break;
    case 1:
        ash_spawn_with(world, ASH_VALUE(Health, {(int32_t)noise}), ASH_DEFAULT(Target));
        break;
    case 2:
    case 3:
        ash_despawn(world, entity);
        break;
    case 4:
    case 5:
        toggle(world, entity, noise);
        break;
    case 6:
        for (uint32_t i = 0; i <= noise % 9; i++) {
            ash_buffer_push(world, entity, Waypoint, {(int16_t)noise});
        }
        break;
    case 7:
        ash_set_active(world, entity, noise % 2);
        break;
    case 8:
        ash_set_parent(world, entity, some_entity(world, rng));
        break;
    case 9:
        name_a_new_asset(world, entity, noise);
        break;
    default:
        change_groups(world, rng);
    }
}

static void play_with_changes(match *game, ash_rng *rng, bool with_upheavals) {
    start(game, CROWD, KEY_FRAME_TICKS);

    while (ash_tick(game->world) < TICKS) {
        const uint64_t tick = ash_tick(game->world);
        const uint32_t upheaval = with_upheavals ? ash_rng_below(rng, 20) : 20;
        if (upheaval == 0) {
            (void)ash_restore(game->world, tick - ash_rng_below(rng, 3), NULL, NULL);
        }

        for (uint32_t left = ash_rng_below(rng, 12); left > 0; left--) {
            change_something(game->world, rng);
        }

        if (upheaval == 1) {
            ash_confirm(game->world, tick + 1);
            assert_ok(ash_compact(game->world));
        } else if (upheaval == 2) {
            ash_go_cold(game->world);
        } else if (upheaval < 12) {
            assert_ok(ash_checkpoint(game->world, NULL));
        }
        step(game);
    }

    /* What comes after the last tick counts too. */
    ash_edit(game->world, ASH_WORLD, Score)->points++;
    game->hashes[TICKS] = ash_hash(game->world);
    open_replay(game);
}

/* A load checks all of a state, and works out afresh what follows from it. */
static void assert_sound(ash_world *world) {
    ash_bytes save = save_of(world);
    ash_world *copy = installed_world();

    assert_ok(load_bytes(copy, &save, NULL));
    assert_int_equal(ash_hash(copy), ash_hash(world));
    assert_ok(ash_diff(world, copy, NULL, NULL));
    ash_world_destroy(copy);
    ash_bytes_release(&save);
}

/* ---- The tests ---- */

static void assert_as_recorded(const match *game) {
    uint64_t hash;
    assert_true(ash_replay_hash(game->replay, ash_tick(game->viewer), &hash));
    assert_int_equal(hash, game->hashes[ash_tick(game->viewer)]);
    assert_int_equal(hash, ash_hash(game->viewer));
}

static void assert_same_saves(ash_world *first, ash_world *second) {
    ash_bytes a = save_of(first);
    ash_bytes b = save_of(second);
    assert_same_bytes(a, b);
    ash_bytes_release(&a);
    ash_bytes_release(&b);
}

static void a_replay_and_its_seeks_follow_changes_of_every_kind(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        match game;
        ash_rng rng = {seed};
        const bool with_upheavals = seed % 2;
        play_with_changes(&game, &rng, with_upheavals);
        const uint32_t *loads = ash_extension_add(game.viewer, &load_counter);

        while (ash_tick(game.viewer) < TICKS) {
            assert_ok(ash_tick(game.viewer) % 16 == 5 ? ash_compact(game.viewer) : ASH_OK);
            assert_ok(ash_replay_step(game.replay, NULL));
            assert_as_recorded(&game);
        }
        assert_true(with_upheavals || *loads == 0);
        assert_same_saves(game.world, game.viewer);

        for (uint32_t i = 0; i < 8; i++) {
            assert_ok(ash_replay_seek(game.replay, ash_rng_below(&rng, TICKS + 1), NULL));
            assert_as_recorded(&game);
        }
        finish(&game);
    }
}

static void a_patch_for_another_world_is_an_error_and_leaves_this_one_sound(void **state) {
    (void)state;
    uint32_t desyncs = 0;

    for (uint64_t seed = 1; seed <= 6; seed++) {
        match game;
        ash_rng rng = {seed};
        play_with_changes(&game, &rng, false);

        for (uint32_t round = 0; round < 40; round++) {
            assert_ok(ash_replay_seek(game.replay, ash_rng_below(&rng, TICKS - 3), NULL));
            change_something(game.viewer, &rng);

            for (uint32_t i = 0; i < 3; i++) {
                const ash_status status = ash_replay_step(game.replay, NULL);
                const bool agrees = ash_hash(game.viewer) == game.hashes[ash_tick(game.viewer)];
                assert_true(status == ASH_DESYNC || (status == ASH_OK && agrees));
                desyncs += status == ASH_DESYNC;
            }
            assert_sound(game.viewer);
        }
        finish(&game);
    }
    assert_true(desyncs > 0);
}

static void a_patch_costs_its_own_pages_however_busy_the_systems_are(void **state) {
    (void)state;
    match game;
    start(&game, 20000, 2 * TICKS);
    const ash_query all =
        ash_query_create(game.world, &(ash_query_desc){.terms = {ASH_WRITE(Health)}}, NULL);
    step(&game);

    while (ash_tick(game.world) < 40) {
        /* This stamps a whole column, and changes one page of it. */
        for (ash_iter it = ash_iterate(game.world, all); ash_next(&it);) {
            ash_write(&it, Health)[0].hp++;
        }
        ash_spawn_with(game.world, ASH_DEFAULT(Position), ASH_DEFAULT(Health));
        assert_in_range(step(&game), 1, 4000);
    }

    open_replay(&game);
    assert_ok(ash_replay_seek(game.replay, 40, NULL));
    assert_as_recorded(&game);
    finish(&game);
}

static void a_despawn_in_a_patch_releases_its_own_host_object_and_no_other(void **state) {
    (void)state;
    match game;
    start(&game, 0, KEY_FRAME_TICKS);
    const ash_entity goes = spawn_health(game.world, 1);
    const ash_entity stays = spawn_health(game.world, 2);
    step(&game);
    step(&game);
    assert_ok(ash_despawn(game.world, goes));
    step(&game);
    open_replay(&game);

    visits released = {.count = 0};
    listen_to(game.viewer, ASH_ON_RELEASE, ASH_ID(Sprite), &released);
    assert_ok(ash_add(game.viewer, goes, Sprite));
    assert_ok(ash_add(game.viewer, stays, Sprite));
    assert_ok(ash_replay_seek(game.replay, 3, NULL));

    assert_visited(released, goes);
    assert_true(ash_has(game.viewer, stays, Sprite));
    finish(&game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_and_its_seeks_follow_changes_of_every_kind),
        cmocka_unit_test(a_patch_for_another_world_is_an_error_and_leaves_this_one_sound),
        cmocka_unit_test(a_patch_costs_its_own_pages_however_busy_the_systems_are),
        cmocka_unit_test(a_despawn_in_a_patch_releases_its_own_host_object_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
