/* test_presentation.c: presentation changes no state, and its picture follows every restore. */
#include "test/ecs/fixture.h"

/* ---- It changes no state ---- */

typedef struct stage {
    ash_entity hero;
    ash_entity friend;
    ash_group group;
    ash_query writer;
    uint32_t attempt;
} stage;

enum { ATTEMPTS = 19 };

static void write_through_a_loop(ash_world *world, const stage *scene, bool writes_bits) {
    for (ash_iter it = ash_iterate(world, scene->writer); ash_next(&it);) {
        if (writes_bits) {
            assert_int_equal(ash_set_rows_active(&it, false), ASH_INVALID);
        } else {
            assert_null(ash_write(&it, Health));
        }
    }
}

static void meddle(ash_iter *it) {
    const stage *scene = it->user;
    ash_world *world = it->world;
    const ash_spawn_desc pair = {.values = ASH_VALUES(ASH_DEFAULT(Position)), .count = 2};

    /* clang-format off */
    switch (scene->attempt) {
    case 0: assert_null(ash_edit(world, scene->hero, Health)); break;
    case 1: assert_null(ash_edit(world, ASH_WORLD, Score)); break;
    case 2: assert_null(ash_buffer_edit(world, scene->hero, Waypoint, NULL)); break;
    case 3: ash_buffer_push(world, scene->hero, Waypoint, {1}); break;
    case 4: ash_add(world, scene->hero, Marked); break;
    case 5: ash_remove(world, scene->hero, Health); break;
    case 6: ash_clear(world, scene->hero); break;
    case 7: ash_spawn_with(world, ASH_VALUE(Position, {1, 2})); break;
    case 8: ash_spawn_many(world, &pair, NULL); break;
    case 9: ash_despawn(world, scene->hero); break;
    case 10: ash_set_active(world, scene->hero, false); break;
    case 11: ash_set_parent(world, scene->hero, scene->friend); break;
    case 12: ash_group_create(world); ash_freeze(world); break;
    case 13: ash_group_destroy(world, scene->group); break;
    case 14: ash_set_group(world, scene->hero, scene->group); break;
    case 15: ash_set_parked(world, scene->group, true); break;
    case 16: ash_group_reset(world, scene->group, NULL, 0); break;
    default: write_through_a_loop(world, scene, scene->attempt == 17); break;
    }
    /* clang-format on */
}

static void heal(ash_iter *it) {
    ash_write(it, Health)[0].hp++;
}

static ash_world *set_stage(ash_error *mistake, stage *scene) {
    ash_world *world = forgiving_world(mistake);
    scene->group = ash_group_create(world);
    scene->writer = ash_query_create(world, &(ash_query_desc){.terms = {ASH_WRITE(Health)}}, NULL);
    add_system(world, .name = "heal", .run = heal, .query.terms = {ASH_WRITE(Health)});
    return world;
}

static uint64_t hash_after_a_tick(ash_world *world, stage *scene) {
    scene->hero = ash_spawn_with(world, ASH_DEFAULT(Health), ASH_VALUE(Waypoint, {3}));
    assert_ok(ash_buffer_push(world, scene->hero, Waypoint, {4}));
    assert_ok(ash_add(world, ASH_WORLD, Score));
    scene->friend = ash_spawn_with(world, ASH_VALUE(Position, {0, 0}));
    run_ticks(world, 1);

    const uint64_t hash = ash_hash(world);
    ash_world_destroy(world);
    return hash;
}

static void every_change_of_state_is_refused_to_systems_and_listeners(void **state) {
    (void)state;
    ash_error mistake;
    stage scene;
    const uint64_t untouched = hash_after_a_tick(set_stage(&mistake, &scene), &scene);

    for (uint32_t i = 0; i < 3 * ATTEMPTS; i++) {
        ash_world *world = set_stage(&mistake, &scene);
        scene.attempt = i / 3;

        if (i % 3 == 2) {
            add_listener(world, .name = "draw", .run = meddle, .user = &scene, .on = ASH_ON_ADD,
                         .terms = {ASH_READ(Health)}, .role = ASH_PRESENTATION);
        } else {
            add_system(world, .name = "draw", .run = meddle, .user = &scene,
                       .role = ASH_PRESENTATION, .immediate = i % 3);
        }

        assert_int_equal(hash_after_a_tick(world, &scene), untouched);
        assert_contains(mistake.message, "draw: presentation may change only local components");
    }
}

static void bury(ash_iter *it) {
    assert_int_equal(ash_despawn(it->world, it->entities[0]), ASH_INVALID);
}

static void a_parallel_piece_is_held_to_its_role_too(void **state) {
    (void)state;
    ash_error mistake;
    ash_world *world = forgiving_world(&mistake);
    const ash_entity hero = spawn_health(world, 1);
    add_system(world, .name = "draw", .run = bury, .role = ASH_PRESENTATION, .piece_rows = 8,
               .query.terms = {ASH_READ(Health)});

    run_ticks(world, 1);
    assert_true(ash_alive(world, hero));
    assert_contains(mistake.message, "presentation may change only");
    ash_world_destroy(world);
}

static void link_at_once(ash_iter *it) {
    const ash_entity hero = *(ash_entity *)it->user;

    assert_false(ash_deferred(it->world));
    assert_ok(ash_add(it->world, hero, Sprite));
    assert_non_null(ash_edit(it->world, hero, Sprite));

    ash_defer(it->world);
    assert_ok(ash_remove(it->world, hero, Sprite));
    assert_true(ash_has(it->world, hero, Sprite));
    assert_ok(ash_flush(it->world, NULL));
    assert_false(ash_has(it->world, hero, Sprite));
}

static void local_components_are_presentations_to_change(void **state) {
    ash_entity hero = spawn_health(*state, 1);
    add_system(*state, .name = "link", .run = link_at_once, .user = &hero, .role = ASH_PRESENTATION,
               .immediate = true);
    run_ticks(*state, 1);
}

static void a_presentation_listener_takes_no_term_that_writes_state(void **state) {
    const ash_listener_desc desc = {.name = "draw",
                                    .run = note_visits,
                                    .on = ASH_ON_ADD,
                                    .terms = {ASH_WRITE(Health)},
                                    .role = ASH_PRESENTATION};
    ash_error err;

    assert_int_equal(ash_listener_add(*state, &desc, &err), ASH_INVALID);
    assert_contains(err.message, "listener draw is for presentation");
}

/* ---- Its picture follows the world ---- */

enum { SLOTS = 4096, GROUPS = 3 };

/* What a renderer would know from its listeners alone. */
typedef struct picture {
    ash_entity drawn[2][SLOTS]; /* By index: those with Health, and those with Target. */
    ash_entity hidden[SLOTS];
    bool parked[GROUPS + 1];
    uint32_t restoring_calls;
    int32_t last_removed_hp;
} picture;

static void flip_drawn(ash_iter *it, uint32_t layer, bool comes) {
    picture *seen = it->user;
    seen->restoring_calls += ash_restoring(it->world);

    ASH_EACH(it, row) {
        const ash_entity entity = it->entities[row];
        ash_entity *slot = &seen->drawn[layer][(uint32_t)entity.bits];

        assert_same(*slot, comes ? ASH_NO_ENTITY : entity);
        *slot = comes ? entity : ASH_NO_ENTITY;
    }
}

static void add_health(ash_iter *it) {
    flip_drawn(it, 0, true);
}

static void remove_health(ash_iter *it) {
    ((picture *)it->user)->last_removed_hp = ash_read(it, Health)[it->rows.count - 1].hp;
    flip_drawn(it, 0, false);
}

static void add_target(ash_iter *it) {
    flip_drawn(it, 1, true);
}

static void remove_target(ash_iter *it) {
    flip_drawn(it, 1, false);
}

static void hide(ash_iter *it) {
    ASH_EACH(it, row) {
        ((picture *)it->user)->hidden[(uint32_t)it->entities[row].bits] = it->entities[row];
    }
}

static void show(ash_iter *it) {
    ASH_EACH(it, row) {
        ((picture *)it->user)->hidden[(uint32_t)it->entities[row].bits] = ASH_NO_ENTITY;
    }
}

static void show_group(ash_iter *it) {
    picture *seen = it->user;
    for (uint32_t i = 0; i < SLOTS; i++) {
        if (ash_group_of(it->world, seen->hidden[i]).bits == it->group.bits) {
            seen->hidden[i] = ASH_NO_ENTITY;
        }
    }
}

static void park(ash_iter *it) {
    bool *parked = &((picture *)it->user)->parked[(uint32_t)it->group.bits];
    assert_false(*parked);
    *parked = true;
}

static void wake(ash_iter *it) {
    bool *parked = &((picture *)it->user)->parked[(uint32_t)it->group.bits];
    assert_true(*parked);
    *parked = false;
}

/* An object that goes takes its hidden flag along, since its handle may come again. */
static void drop_object(ash_iter *it) {
    picture *seen = it->user;
    ASH_EACH(it, row) {
        const ash_entity entity = it->entities[row];
        if (!ash_alive(it->world, entity) &&
            seen->hidden[(uint32_t)entity.bits].bits == entity.bits) {
            seen->hidden[(uint32_t)entity.bits] = ASH_NO_ENTITY;
        }
    }
}

static ash_status watch(ash_world *world, picture *seen) {
    const ash_listener_desc listeners[] = {
        {.run = add_health, .on = ASH_ON_ADD, .terms = {ASH_READ(Health)}},
        {.run = remove_health, .on = ASH_ON_REMOVE, .terms = {ASH_READ(Health)}},
        {.run = drop_object, .on = ASH_ON_REMOVE, .terms = {ASH_READ(Health)}},
        {.run = add_target, .on = ASH_ON_ADD, .terms = {ASH_READ(Target)}},
        {.run = remove_target, .on = ASH_ON_REMOVE, .terms = {ASH_READ(Target)}},
        {.run = hide, .on = ASH_ON_DEACTIVATE},
        {.run = show, .on = ASH_ON_ACTIVATE},
        {.run = show_group, .on = ASH_ON_RESET},
        {.run = park, .on = ASH_ON_PARK},
        {.run = wake, .on = ASH_ON_WAKE},
    };

    ash_status status = ASH_OK;
    for (size_t i = 0; status == ASH_OK && i < COUNT_OF(listeners); i++) {
        ash_listener_desc desc = listeners[i];
        desc.name = "watch";
        desc.user = seen;
        desc.role = ASH_PRESENTATION;
        status = ash_listener_add(world, &desc, NULL);
    }
    return status;
}

static visits everything_with(ash_world *world, const ash_component *component) {
    return visit_once(world, &(ash_query_desc){.terms = {{component, 0}},
                                               .include_inactive = true,
                                               .include_parked = true});
}

static ash_group group_number(uint32_t index) {
    return (ash_group){UINT64_C(1) << 32 | index};
}

static void fill_groups(ash_world *world, uint32_t members) {
    for (uint32_t i = 0; i < GROUPS; i++) {
        spawn_numbered(world, ash_group_create(world), members, NULL);
    }
}

static void assert_pictured(ash_world *world, const picture *seen) {
    for (uint32_t layer = 0; layer < 2; layer++) {
        const visits all = everything_with(world, layer ? ASH_ID(Target) : ASH_ID(Health));
        uint32_t drawn = 0;
        for (uint32_t i = 0; i < SLOTS; i++) {
            drawn += seen->drawn[layer][i].bits != 0;
        }
        assert_int_equal(drawn, all.count);

        for (uint32_t i = 0; i < all.count; i++) {
            const ash_entity entity = all.entities[i];
            assert_same(seen->drawn[layer][(uint32_t)entity.bits], entity);
            assert_int_equal(seen->hidden[(uint32_t)entity.bits].bits == entity.bits,
                             !ash_active(world, entity));
        }
    }

    for (uint32_t index = 1; index <= GROUPS; index++) {
        assert_int_equal(seen->parked[index],
                         ash_group_state_of(world, group_number(index)) == ASH_GROUP_PARKED);
    }
}

static void change_something(ash_world *world, ash_rng *rng) {
    const visits all = everything_with(world, ASH_ID(Health));
    const ash_entity entity = all.entities[ash_rng_below(rng, all.count)];
    const ash_group group = group_number(1 + ash_rng_below(rng, GROUPS));
    const uint32_t choice = ash_rng_below(rng, 16);

    if (choice < 2) {
        spawn_numbered(world, group, 1, NULL);
    } else if (choice < 4) {
        ash_despawn(world, entity);
    } else if (choice < 7) {
        (ash_has(world, entity, Target) ? ash_remove(world, entity, Target)
                                        : ash_add(world, entity, Target));
    } else if (choice == 7) {
        ash_add(world, entity, Enemy);
    } else if (choice == 8) {
        ash_remove(world, entity, Health);
        ash_add(world, entity, Health);
    } else if (choice == 9) {
        ash_set_parked(world, group, ash_group_state_of(world, group) == ASH_GROUP_AWAKE);
    } else if (choice == 10) {
        ash_group_reset(world, group, NULL, 0);
    } else {
        ash_set_active(world, entity, !ash_active(world, entity));
    }
}

static void stir(ash_iter *it) {
    ash_rng rng = ash_rng_open(it->world, "stir", ASH_NO_ENTITY);
    ASH_EACH_INPUT(it->world, Health, input) {
        rng.state += (uint64_t)((const Health *)input->value)->hp;
        change_something(it->world, &rng);
    }
}

static void ignore(ash_iter *it) {
    (void)it;
}

static void wander_through_time(uint64_t seed) {
    ash_world *world = fixture_world(&(ash_world_desc){.seed = seed});
    picture seen = {.restoring_calls = 0};
    ash_rng rng = {seed};
    assert_ok(watch(world, &seen));
    add_system(world, .name = "stir", .run = stir, .immediate = true);
    if (seed % 2) {
        add_listener(world, .name = "state", .run = ignore, .on = ASH_ON_REMOVE,
                     .terms = {ASH_READ(Health)});
    }

    fill_groups(world, seed % 4 ? 12 : 300);
    ash_bytes save = save_of(world);

    for (int turn = 0; turn < 300; turn++) {
        const uint32_t choice = ash_rng_below(&rng, 20);

        if (choice < 5) {
            change_something(world, &rng);
        } else if (choice < 8) {
            assert_ok(ash_checkpoint(world, NULL));
        } else if (choice < 12) {
            ash_restore(world, ash_tick(world) - ash_rng_below(&rng, 4), NULL, NULL);
        } else if (choice == 12 && turn % 2) {
            assert_ok(load_bytes(world, &save, NULL));
        } else if (choice == 12) {
            ash_bytes_release(&save);
            save = save_of(world);
        } else {
            assert_ok(ash_submit(world, 0, Health, {turn}));
            assert_ok(ash_submit(world, 0, Health, {turn}));
            (choice == 13 ? run_sync_ticks : run_ticks)(world, 1);
            assert_pictured(world, &seen);
        }
    }

    assert_true(seen.restoring_calls > 0);
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

static void the_picture_follows_any_mix_of_changes_restores_and_loads(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        wander_through_time(seed);
    }
}

static void what_a_restore_removes_is_told_with_its_last_value_to_presentation_alone(void **state) {
    ash_world *world = *state;
    picture seen = {.restoring_calls = 0};
    visits by_the_game = {.count = 0};
    assert_ok(watch(world, &seen));
    listen_to(world, ASH_ON_REMOVE, ASH_ID(Health), &by_the_game);
    spawn_numbered(world, ASH_DEFAULT_GROUP, 5, NULL);
    run_ticks(world, 1);

    assert_ok(ash_checkpoint(world, NULL));
    spawn_health(world, 42);
    run_ticks(world, 1);
    assert_ok(ash_restore(world, 1, NULL, NULL));
    assert_int_equal(seen.restoring_calls, 0);

    run_ticks(world, 3);
    assert_int_equal(seen.restoring_calls, 1);
    assert_int_equal(seen.last_removed_hp, 42);
    assert_int_equal(by_the_game.calls, 0);
}

static void the_sync_test_shows_presentation_none_of_its_restores(void **state) {
    ash_world *world = *state;
    picture seen = {.restoring_calls = 0};
    assert_ok(watch(world, &seen));
    add_system(world, .name = "stir", .run = stir, .immediate = true);
    fill_groups(world, 8);

    for (int32_t i = 0; i < 30; i++) {
        assert_ok(ash_submit(world, 0, Health, {i}));
        run_sync_ticks(world, 1);
    }
    assert_int_equal(seen.restoring_calls, 0);
}

static void a_seek_tells_what_is_there_at_its_tick(void **state) {
    ash_world *world = *state;
    picture seen = {.restoring_calls = 0};
    ash_bytes file = {0};
    assert_ok(register_fixture(world));
    assert_ok(watch(world, &seen));
    add_system(world, .name = "stir", .run = stir, .immediate = true);
    fill_groups(world, 8);

    const ash_save_desc desc = {.sink = ash_bytes_sink(&file), .key_frame_ticks = 10};
    assert_ok(ash_record_start(world, &desc, NULL));
    for (int32_t i = 0; i < 40; i++) {
        assert_ok(ash_submit(world, 0, Health, {i}));
        run_ticks(world, 1);
    }
    assert_ok(ash_record_stop(world, NULL, NULL));

    const ash_load_desc recording = file_of(&file);
    ash_replay *replay = ash_replay_create(world, &recording, NULL);
    for (uint64_t tick = 30; tick < 40; tick -= 5) {
        assert_ok(ash_replay_seek(replay, tick, NULL));
        assert_ok(ash_replay_step(replay, NULL));
        assert_pictured(world, &seen);
    }
    ash_replay_destroy(replay);
    ash_bytes_release(&file);
}

static ash_world *stirred_world(uint64_t seed) {
    ash_world *world = fixture_world(&(ash_world_desc){.seed = seed});
    add_system(world, .name = "stir", .run = stir, .immediate = true);
    if (seed % 2) {
        add_listener(world, .name = "state", .run = ignore, .on = ASH_ON_REMOVE,
                     .terms = {ASH_READ(Health)});
    }
    return world;
}

/* A patch is told as the next tick starts, so the picture is compared after ticks without one. */
static void the_picture_of_a_replay_follows_what_the_host_changed(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        ash_world *world = stirred_world(seed);
        ash_bytes file = {0};
        ash_rng rng = {seed};
        fill_groups(world, seed % 4 ? 12 : 300);

        assert_ok(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
        for (int32_t tick = 0; tick < 90; tick++) {
            for (int change = 0; tick % 3 && change < 3; change++) {
                change_something(world, &rng);
            }
            assert_ok(ash_submit(world, 0, Health, {tick}));
            run_ticks(world, 1);
        }
        ash_world_destroy(world);

        picture seen = {.restoring_calls = 0};
        const ash_load_desc recording = file_of(&file);
        world = stirred_world(seed);
        assert_ok(watch(world, &seen));
        ash_replay *replay = ash_replay_create(world, &recording, NULL);
        for (uint64_t tick = 3; tick <= 90; tick += 3) {
            assert_ok(ash_replay_seek(replay, tick, NULL));
            assert_pictured(world, &seen);
        }

        ash_replay_destroy(replay);
        ash_world_destroy(world);
        ash_bytes_release(&file);
    }
}

static ash_status roll_back_a_spawn(ash_allocator allocator, void *user) {
    (void)user;
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_spawn_desc crowd = {.values = ASH_VALUES(ASH_DEFAULT(Health)), .count = 9};
    picture seen = {.restoring_calls = 0};

    ash_status status = world ? watch(world, &seen) : ASH_NO_MEMORY;
    status = status ? status : ash_spawn_many(world, &crowd, NULL);
    status = status ? status : ash_checkpoint(world, NULL);
    status = status ? status : ash_spawn_many(world, &crowd, NULL);
    status = status ? status : ash_step(world, NULL);

    /* A restore that failed changed nothing, so it can be tried again. */
    if (status == ASH_OK && ash_restore(world, 0, NULL, NULL) != ASH_OK) {
        assert_ok(ash_restore(world, 0, NULL, NULL));
    }
    status = status ? status : ash_step(world, NULL);
    if (status == ASH_OK) {
        assert_int_not_equal(seen.drawn[0][9].bits, 0);
        assert_int_equal(seen.drawn[0][10].bits, 0);
    }

    ash_world_destroy(world);
    return status;
}

static void a_lack_of_memory_leaves_no_hole_in_the_picture(void **state) {
    (void)state;
    fail_each_allocation(roll_back_a_spawn, NULL);
}

static void count_call(ash_iter *it) {
    ++*(int *)it->user;
}

/* Returns how often presentation is told to show the entity, or its group, after the restore. */
static int shown_again(ash_change on, bool hidden_at_the_checkpoint) {
    ash_world *world = fixture_world(&(ash_world_desc){.seed = 0});
    int calls = 0;
    add_listener(world, .name = "show", .run = count_call, .user = &calls, .on = on,
                 .role = ASH_PRESENTATION);

    const ash_group group = ash_group_create(world);
    const ash_entity entity = ash_spawn(world, &(ash_spawn_desc){.group = group});
    assert_ok(ash_checkpoint(world, NULL));
    assert_ok(ash_set_active(world, entity, false));
    assert_ok(ash_set_parked(world, group, true));
    run_ticks(world, 1);
    assert_ok(ash_checkpoint(world, NULL));
    run_ticks(world, 1);

    assert_ok(ash_group_destroy(world, group));
    assert_ok(ash_restore(world, hidden_at_the_checkpoint, NULL, NULL));
    run_ticks(world, 1);

    ash_world_destroy(world);
    return calls;
}

static void what_was_hidden_and_then_destroyed_unheard_is_shown_again(void **state) {
    (void)state;
    assert_int_equal(shown_again(ASH_ON_ACTIVATE, false), 1);
    assert_int_equal(shown_again(ASH_ON_WAKE, false), 1);
    assert_int_equal(shown_again(ASH_ON_ACTIVATE, true), 0);
    assert_int_equal(shown_again(ASH_ON_WAKE, true), 0);
}

static void link_sprites(ash_iter *it) {
    ASH_EACH(it, row) {
        if (!ash_has(it->world, it->entities[row], Sprite)) {
            ++*(int *)it->user;
            assert_ok(ash_set(it->world, it->entities[row], Sprite, {it->user}));
        }
    }
}

static void unlink_sprites(ash_iter *it) {
    *(int *)it->user -= (int)it->rows.count;
}

static void presenting_catches_the_picture_up_with_no_tick(void **state) {
    (void)state;
    ash_world *world = fixture_world(NULL);
    visits drawn = {.count = 0};
    visits simulated = {.count = 0};
    int sprites = 0;
    add_listener(world, "link", link_sprites, ASH_ON_ADD, {ASH_READ(Health)}, &sprites,
                 ASH_PRESENTATION);
    add_listener(world, "unlink", unlink_sprites, ASH_ON_RELEASE, {ASH_READ(Sprite)}, &sprites,
                 ASH_PRESENTATION);
    add_system(world, "draw", note_visits, .query.terms = {ASH_READ(Sprite)}, .user = &drawn,
               .role = ASH_PRESENTATION);
    add_task(world, "simulate", note_visits, &simulated);

    spawn_numbered(world, ASH_DEFAULT_GROUP, 2, NULL);
    run_ticks(world, 1);
    assert_ok(ash_checkpoint(world, NULL));
    const uint64_t hash = ash_hash(world);
    spawn_numbered(world, ASH_DEFAULT_GROUP, 3, NULL);
    run_ticks(world, 1);
    ash_bytes save = save_of(world);

    assert_ok(ash_restore(world, 1, NULL, NULL));
    drawn.count = 0;
    assert_ok(ash_present(world, NULL));
    assert_true(sprites == 2 && drawn.count == 2 && ash_hash(world) == hash);

    assert_ok(load_bytes(world, &save, NULL));
    drawn.count = 0;
    assert_ok(ash_present(world, NULL));
    assert_true(sprites == 5 && drawn.count == 5 && simulated.calls == 2);

    run_ticks(world, 1);
    assert_int_equal(sprites, 5);
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_hidden_and_then_destroyed_unheard_is_shown_again),
        cmocka_unit_test(every_change_of_state_is_refused_to_systems_and_listeners),
        cmocka_unit_test(a_parallel_piece_is_held_to_its_role_too),
        world_test(local_components_are_presentations_to_change),
        world_test(a_presentation_listener_takes_no_term_that_writes_state),
        cmocka_unit_test(the_picture_follows_any_mix_of_changes_restores_and_loads),
        world_test(what_a_restore_removes_is_told_with_its_last_value_to_presentation_alone),
        world_test(the_sync_test_shows_presentation_none_of_its_restores),
        world_test(a_seek_tells_what_is_there_at_its_tick),
        cmocka_unit_test(the_picture_of_a_replay_follows_what_the_host_changed),
        cmocka_unit_test(a_lack_of_memory_leaves_no_hole_in_the_picture),
        cmocka_unit_test(presenting_catches_the_picture_up_with_no_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
