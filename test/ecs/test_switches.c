/* test_switches.c: switching systems and listeners off, and replacing them by name. */
#include "test/ecs/fixture.h"

static void heal(ash_iter *it) {
    Health *health = ash_write(it, Health);
    ASH_EACH(it, row) {
        health[row].hp += 1;
    }
}

static void double_up(ash_iter *it) {
    Health *health = ash_write(it, Health);
    ASH_EACH(it, row) {
        health[row].hp *= 2;
    }
}

/* Heals on even ticks alone, from tick 1 on. */
static void flicker(ash_iter *it) {
    assert_ok(ash_set_enabled(it->world, "heal", ash_tick(it->world) % 2 == 0, NULL));
}

#define HEALING(function) .run = function, .query.terms = {ASH_WRITE(Health)}

static void a_system_that_is_off_does_not_run(void **state) {
    ash_world *world = *state;
    const ash_entity patient = spawn_health(world, 0);
    add_system(world, .name = "heal", HEALING(heal));

    assert_ok(ash_set_enabled(world, "heal", false, NULL));
    run_ticks(world, 3);
    assert_false(ash_enabled(world, "heal"));
    assert_int_equal(hp_of(world, patient), 0);

    assert_ok(ash_set_enabled(world, "heal", true, NULL));
    run_ticks(world, 2);
    assert_true(ash_enabled(world, "heal"));
    assert_int_equal(hp_of(world, patient), 2);
}

static void the_hash_says_what_is_off_and_not_how_it_came_to_be(void **state) {
    ash_world *world = *state;
    add_system(world, .name = "a", HEALING(heal));
    add_system(world, .name = "b", HEALING(heal));
    const uint64_t untouched = ash_hash(world);

    assert_ok(ash_set_enabled(world, "a", false, NULL));
    const uint64_t one_off = ash_hash(world);
    assert_ok(ash_set_enabled(world, "b", false, NULL));
    const uint64_t both_off = ash_hash(world);
    assert_true(untouched != one_off && one_off != both_off);

    assert_ok(ash_set_enabled(world, "a", true, NULL));
    assert_int_not_equal(ash_hash(world), one_off);
    assert_ok(ash_set_enabled(world, "a", false, NULL));
    assert_ok(ash_set_enabled(world, "a", false, NULL));
    assert_int_equal(ash_hash(world), both_off);

    assert_ok(ash_set_enabled(world, "a", true, NULL));
    assert_ok(ash_set_enabled(world, "b", true, NULL));
    assert_int_equal(ash_hash(world), untouched);
}

static void a_switch_is_rolled_back_and_saved(void **state) {
    ash_world *world = *state;
    const ash_entity patient = spawn_health(world, 0);
    assert_ok(ash_checkpoint(world, NULL));
    add_system(world, .name = "heal", HEALING(heal));
    assert_ok(ash_set_enabled(world, "heal", false, NULL));
    ash_bytes save = save_of(world);

    assert_ok(ash_restore(world, 0, NULL, NULL));
    run_ticks(world, 1);
    assert_int_equal(hp_of(world, patient), 1);

    ash_world *other = fixture_world(NULL);
    add_system(other, .name = "heal", HEALING(heal));
    assert_ok(load_bytes(other, &save, NULL));
    run_ticks(other, 1);
    assert_int_equal(hp_of(other, patient), 0);

    ash_world_destroy(other);
    ash_bytes_release(&save);
}

static void a_recording_holds_the_hosts_switches(void **state) {
    ash_world *world = *state;
    const ash_entity patient = spawn_health(world, 0);
    ash_bytes bytes = {.size = 0};
    add_system(world, .name = "heal", HEALING(heal));

    assert_ok(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes)}, NULL));
    run_ticks(world, 2);
    assert_ok(ash_set_enabled(world, "heal", false, NULL));
    run_ticks(world, 2);
    assert_ok(ash_record_stop(world, NULL, NULL));

    const ash_load_desc file = file_of(&bytes);
    ash_replay *replay = ash_replay_create(world, &file, NULL);
    assert_true(ash_enabled(world, "heal"));
    for (int tick = 0; tick < 4; tick++) {
        assert_ok(ash_replay_step(replay, NULL));
    }
    assert_int_equal(hp_of(world, patient), 2);

    ash_replay_destroy(replay);
    ash_bytes_release(&bytes);
}

static void a_switch_in_a_system_or_a_piece_holds_for_the_rest_of_the_tick(void **state) {
    (void)state;
    for (uint32_t piece_rows = 0; piece_rows < 2; piece_rows++) {
        ash_world *world = fixture_world(NULL);
        const ash_entity patient = spawn_health(world, 0);
        add_system(world, .name = "flicker", HEALING(flicker), .piece_rows = piece_rows);
        add_system(world, .name = "heal", HEALING(heal));

        run_sync_ticks(world, 5);
        assert_int_equal(hp_of(world, patient), 3);
        ash_world_destroy(world);
    }
}

static void try_to_stop(ash_iter *it) {
    *(ash_status *)it->user = ash_set_enabled(it->world, "heal", false, NULL);
}

static void presentation_may_switch_nothing(void **state) {
    (void)state;
    ash_error mistake = {ASH_OK, ""};
    ash_world *world = forgiving_world(&mistake);
    add_system(world, .name = "heal", HEALING(heal));

    ash_status status = ASH_OK;
    add_system(world, .name = "menu", .run = try_to_stop, .user = &status,
               .role = ASH_PRESENTATION);
    run_ticks(world, 1);

    assert_int_equal(status, ASH_INVALID);
    assert_contains(mistake.message, "which systems run");
    assert_true(ash_enabled(world, "heal"));
    ash_world_destroy(world);
}

static void a_listener_never_hears_what_happened_while_it_was_off(void **state) {
    ash_world *world = *state;
    visits heard = {.count = 0};
    add_listener(world, .name = "ear", .run = note_visits, .user = &heard, .on = ASH_ON_ADD,
                 .terms = {ASH_READ(Health)});

    assert_ok(ash_set_enabled(world, "ear", false, NULL));
    spawn_health(world, 1);
    run_ticks(world, 1);

    assert_ok(ash_set_enabled(world, "ear", true, NULL));
    const ash_entity later = spawn_health(world, 2);
    run_ticks(world, 1);
    assert_visited(heard, later);
}

static void a_name_with_no_switch_is_refused_with_its_cause(void **state) {
    ash_world *world = *state;
    const char *long_name = "a name that is a little longer than the sixty-three bytes of a switch";
    ash_error err;
    add_system(world, .name = "heal", HEALING(heal));
    add_system(world, .name = long_name, HEALING(heal));
    add_listener(world, .name = "free sprites", .run = heal, .on = ASH_ON_RELEASE,
                 .terms = {ASH_READ(Sprite)});

    assert_int_equal(ash_set_enabled(world, "hael", false, &err), ASH_NOT_FOUND);
    assert_string_equal(err.message, "unknown system or listener \"hael\"; did you mean \"heal\"?");
    assert_int_equal(ash_set_enabled(world, NULL, false, &err), ASH_NOT_FOUND);
    assert_int_equal(ash_set_enabled(world, long_name, false, &err), ASH_LIMIT);
    assert_int_equal(ash_set_enabled(world, "free sprites", false, &err), ASH_INVALID);
    assert_contains(err.message, "releases host objects");
}

static void a_replaced_system_keeps_its_place_and_its_switch(void **state) {
    ash_world *world = *state;
    const ash_entity patient = spawn_health(world, 5);
    add_system(world, .name = "first", HEALING(heal));
    add_system(world, .name = "second", HEALING(heal));
    assert_ok(ash_set_enabled(world, "first", false, NULL));
    const uint64_t before = ash_hash(world);
    const char *name = ash_system_at(world, 0)->name;

    assert_ok(
        ash_system_replace(world, &(ash_system_desc){.name = "first", HEALING(double_up)}, NULL));
    assert_int_equal(ash_hash(world), before);
    assert_ptr_equal(ash_system_at(world, 0)->name, name);
    run_ticks(world, 1);
    assert_int_equal(hp_of(world, patient), 6);

    assert_ok(ash_set_enabled(world, "first", true, NULL));
    run_ticks(world, 1);
    assert_int_equal(hp_of(world, patient), 13);
}

static void a_refused_replacement_leaves_the_old_system(void **state) {
    ash_world *world = *state;
    const ash_entity patient = spawn_health(world, 5);
    ash_error err;
    add_system(world, .name = "first", HEALING(heal), .before = {"second"});
    add_system(world, .name = "second", HEALING(heal));

    ash_system_desc desc = {.name = "secnod", HEALING(double_up), .before = {"first"}};
    assert_int_equal(ash_system_replace(world, &desc, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "did you mean \"second\"?");

    ash_listener_desc ear = {.name = "ear", .run = heal, .on = ASH_ON_PARK};
    assert_ok(ash_listener_add(world, &ear, NULL));
    desc.name = "ear";
    assert_int_equal(ash_system_replace(world, &desc, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "use ash_listener_replace");
    ear.name = "second";
    assert_int_equal(ash_listener_replace(world, &ear, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "use ash_system_replace");

    desc.name = "second";
    assert_int_equal(ash_system_replace(world, &desc, &err), ASH_INVALID);
    assert_contains(err.message, "cycle");

    run_ticks(world, 1);
    assert_int_equal(hp_of(world, patient), 7);
}

static void a_replaced_listener_hears_what_the_old_one_had_yet_to(void **state) {
    ash_world *world = *state;
    visits old = {.count = 0};
    visits fresh = {.count = 0};
    ash_error err;
    ash_listener_desc desc = {"ear", note_visits, ASH_ON_ADD, {ASH_READ(Health)}, .user = &old};
    assert_ok(ash_listener_add(world, &desc, NULL));
    const ash_entity entity = spawn_health(world, 1);

    desc.user = &fresh;
    assert_ok(ash_listener_replace(world, &desc, NULL));

    desc.terms[0].component = ASH_ID(Position);
    assert_int_equal(ash_listener_replace(world, &desc, &err), ASH_INVALID);
    desc.name = "era";
    assert_int_equal(ash_listener_replace(world, &desc, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "did you mean \"ear\"?");

    run_ticks(world, 1);
    assert_int_equal(old.count, 0);
    assert_visited(fresh, entity);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_system_that_is_off_does_not_run),
        world_test(the_hash_says_what_is_off_and_not_how_it_came_to_be),
        world_test(a_switch_is_rolled_back_and_saved),
        world_test(a_recording_holds_the_hosts_switches),
        cmocka_unit_test(a_switch_in_a_system_or_a_piece_holds_for_the_rest_of_the_tick),
        cmocka_unit_test(presentation_may_switch_nothing),
        world_test(a_listener_never_hears_what_happened_while_it_was_off),
        world_test(a_name_with_no_switch_is_refused_with_its_cause),
        world_test(a_replaced_system_keeps_its_place_and_its_switch),
        world_test(a_refused_replacement_leaves_the_old_system),
        world_test(a_replaced_listener_hears_what_the_old_one_had_yet_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
