/* test_slips.c: slips in setting up a world that would otherwise lose state in silence. */
#include "test/ecs/fixture.h"

static void keep_note(void *user, const char *message) {
    ash_error *note = user;
    strncpy(note->message, message, sizeof note->message - 1);
}

static void a_save_with_an_unregistered_component_loads_only_with_on_skip(void **state) {
    ash_world *source = fixture_world(NULL);
    const ash_entity hero = spawn_health(source, 7);
    ash_bytes save = save_of(source);
    const uint64_t before = ash_hash(*state);
    ash_load_desc desc = {.data = save.data, .size = save.size, .name = "slot1"};
    ash_error err = {0};

    assert_int_equal(ash_load(*state, &desc, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "slot1: it holds Health, which this world has not registered");
    assert_int_equal(ash_hash(*state), before);

    desc.on_skip = keep_note;
    desc.user = &err;
    assert_ok(ash_load(*state, &desc, NULL));
    assert_contains(err.message, "skipped Health");
    assert_true(ash_alive(*state, hero));

    ash_bytes_release(&save);
    ash_world_destroy(source);
}

static void a_recording_with_an_unregistered_input_is_refused(void **state) {
    ash_world *source = fixture_world(NULL);
    ash_bytes file = {0};
    assert_ok(ash_record_start(source, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
    assert_ok(ash_submit(source, 1, Position, {1, 2}));
    run_ticks(source, 1);
    assert_ok(ash_record_stop(source, NULL, NULL));
    ash_error err;

    assert_null(
        ash_replay_create(*state, &(ash_load_desc){.data = file.data, .size = file.size}, &err));

    assert_contains(err.message, "it holds Position");
    ash_bytes_release(&file);
    ash_world_destroy(source);
}

static void a_presentation_system_may_write_only_local_components(void **state) {
    ash_system_desc desc = {.name = "draw",
                            .run = note_visits,
                            .role = ASH_PRESENTATION,
                            .query.terms = {ASH_WRITE(Position), ASH_WRITE(Sprite)}};
    ash_error err;

    assert_int_equal(ash_system_add(*state, &desc, &err), ASH_INVALID);
    assert_contains(err.message, "system draw is for presentation");

    desc.query.terms[0] = (ash_term)ASH_READ(Position);
    assert_ok(ash_system_add(*state, &desc, NULL));
}

static void registering_a_list_stops_at_the_first_fault(void **state) {
    static const ash_component impostor = {.name = "Position", .align = 1};
    const ash_component *const list[] = {ASH_ID(Position), &impostor, ASH_ID(Health)};

    assert_int_equal(ash_register_all(*state, list, 3, NULL), ASH_INVALID);

    assert_ptr_equal(ash_component_find(*state, "Position", NULL), ASH_ID(Position));
    assert_null(ash_component_find(*state, "Health", NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_save_with_an_unregistered_component_loads_only_with_on_skip),
        world_test(a_recording_with_an_unregistered_input_is_refused),
        world_test(a_presentation_system_may_write_only_local_components),
        world_test(registering_a_list_stops_at_the_first_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
