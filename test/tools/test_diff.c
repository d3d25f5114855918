/* test_diff.c: `ashlar diff`, on saves and recordings that agree, part mid-way, or are damaged. */
#include "sim/base/file.h"
#include "sim/base/health.h"
#include "sim/base/players.h"
#include "test/support/test.h"
#include "test/tools/command.h"
#include "tools/commands/playback.h"

#include <inttypes.h>
#include <stdio.h>

enum { PARTING_TICK = 70, LAST_TICK = 100 };

typedef enum twist { NO_TWIST, PLAYER_LEAVES, HOST_HEALS, SYSTEM_HEALS } twist;

static void heal_when_they_part(ash_iter *it) {
    if (ash_tick(it->world) == PARTING_TICK) {
        ash_write(it, ash_health)[0].maximum += 5;
    }
}

static ash_entity first_with_health(ash_world *world) {
    const ash_query_desc desc = {.terms = {ASH_READ(ash_health)}};
    ash_entity first = ASH_NO_ENTITY;

    for (ash_iter it = ash_iterate(world, ash_query_create(world, &desc, NULL)); ash_next(&it);) {
        first = first.bits ? first : it.entities[0];
    }
    return first;
}

/* Writes NAME.rec and NAME.save of a short arena match. Returns the entity that is healed. */
static ash_entity play(const char *name, twist change) {
    const game *arena = game_find("arena", NULL);
    const ash_system_desc fault = {
        .name = "fault", .run = heal_when_they_part, .query.terms = {ASH_WRITE(ash_health)}};
    ash_bytes bytes = {0};
    const ash_save_desc recording = {.sink = ash_bytes_sink(&bytes), .label = "arena"};

    ash_world *world = game_create_world(arena, NULL, NULL);
    assert_ok(change == SYSTEM_HEALS ? ash_system_add(world, &fault, NULL) : ASH_OK);
    assert_ok(game_start(arena, world, NULL, NULL));
    assert_ok(ash_record_start(world, &recording, NULL));
    assert_ok(game_join_bots(arena, world, 0, NULL));
    run_ticks(world, PARTING_TICK);

    const ash_entity healed = first_with_health(world);
    if (change == HOST_HEALS) {
        ash_edit(world, healed, ash_health)->maximum += 5;
    } else if (change == PLAYER_LEAVES) {
        assert_ok(game_leave(world, 2));
    }
    run_ticks(world, LAST_TICK - PARTING_TICK);
    assert_ok(ash_record_stop(world, NULL, NULL));

    char path[64];
    (void)snprintf(path, sizeof path, "%s.rec", name);
    assert_ok(ash_file_replace(path, bytes.data, bytes.size, NULL));
    (void)snprintf(path, sizeof path, "%s.save", name);
    assert_ok(playback_save(arena, world, path, NULL));

    ash_world_destroy(world);
    ash_bytes_release(&bytes);
    return healed;
}

static void assert_differs(const char *arguments, const char *report) {
    const result done = ashlar(arguments);
    assert_contains(done.out, report);
    assert_int_equal(done.status, 1);
}

static void files_of_one_match_are_the_same_in_any_mix(void **state) {
    static const char *const commands[] = {"diff a.rec b.rec", "diff a.save b.save",
                                           "diff a.rec b.save", "diff a.save b.rec"};
    (void)state;
    play("a", NO_TWIST);
    play("b", NO_TWIST);

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const result done = ashlar(commands[i]);
        assert_string_equal(done.out, "They are the same.\n");
        assert_int_equal(done.status, 0);
    }
    assert_contains(ashlar("diff a.rec b.save").err, "were compared: 100 to 100");
    assert_contains(ashlar("diff a.rec b.rec --json").out, "\"same\": true, \"tick\": null");
}

static void runs_that_part_midway_give_the_tick_entity_component_and_field(void **state) {
    (void)state;
    play("a", NO_TWIST);
    const ash_entity healed = play("b", HOST_HEALS);

    char entity[32];
    (void)snprintf(entity, sizeof entity, "%" PRIu32 ":%" PRIu32, (uint32_t)healed.bits,
                   (uint32_t)(healed.bits >> 32));
    assert_int_equal(ashlar("diff a.rec b.rec --json").status, 1);

    ash_json *found = read_json("out");
    assert_string_equal(text_of(found, "same"), "false");
    assert_string_equal(text_of(found, "tick"), "70");
    assert_string_equal(text_of(found, "entity"), entity);
    assert_string_equal(text_of(found, "component"), "ash_health");
    assert_string_equal(text_of(found, "field"), "maximum");
    assert_string_equal(text_of(found, "first"), "100");
    assert_string_equal(text_of(found, "second"), "105");
    ash_json_destroy(found);

    assert_differs("diff a.save b.save", "in ash_health.maximum:\n  a.save: 100\n  b.save: 105\n");
}

static void another_input_shows_on_the_tick_after_it(void **state) {
    (void)state;
    play("a", NO_TWIST);
    play("b", PLAYER_LEAVES);
    assert_differs("diff a.rec b.rec", "first differ at tick 71, entity ");
}

static void a_build_that_plays_otherwise_is_traced_to_its_tick(void **state) {
    (void)state;
    play("a", NO_TWIST);
    play("b", SYSTEM_HEALS);

    assert_differs("diff a.rec b.rec", "at tick 71, in (recorded hash)");
    assert_differs("diff a.save b.save", "in ash_health.maximum");
}

static void what_is_in_no_component_is_named_in_brackets(void **state) {
    (void)state;
    (void)hash_of("run arena --ticks 20 --record short --save early --json");
    (void)hash_of("run arena --ticks 30 --record long --save late --json");
    (void)hash_of("run arena --ticks 30 --record other --seed 2 --json");
    (void)hash_of("run skirmish --ticks 1 --record skirmish --json");

    assert_differs("diff short long", "at tick 21, in (last tick):\n  short: 20\n  long: 30\n");
    assert_differs("diff long other", "at tick 0, in (seed):\n  long: 1\n  other: 2\n");
    assert_differs("diff long skirmish", "in (game):\n  long: arena\n  skirmish: skirmish\n");
    assert_contains(ashlar("diff early late").err, "tick 20 is compared with tick 30");
}

static void a_file_that_cannot_be_read_is_an_error_and_no_difference(void **state) {
    (void)state;
    play("a", NO_TWIST);

    ash_bytes bytes = {0};
    assert_ok(ash_file_read("a.save", 0, &bytes, NULL));
    assert_ok(ash_file_replace("cut", bytes.data, bytes.size / 2, NULL));
    bytes.data[bytes.size / 2] ^= 1;
    assert_ok(ash_file_replace("flipped", bytes.data, bytes.size, NULL));
    ash_bytes_release(&bytes);

    assert_refused("diff a.save cut --json", 1, "cut: ");
    assert_refused("diff flipped a.rec", 1, "flipped: ");
    assert_refused("diff a.rec absent", 1, "absent: cannot open");
    assert_refused("diff a.rec", 2, "B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_one_match_are_the_same_in_any_mix),
        cmocka_unit_test(runs_that_part_midway_give_the_tick_entity_component_and_field),
        cmocka_unit_test(another_input_shows_on_the_tick_after_it),
        cmocka_unit_test(a_build_that_plays_otherwise_is_traced_to_its_tick),
        cmocka_unit_test(what_is_in_no_component_is_named_in_brackets),
        cmocka_unit_test(a_file_that_cannot_be_read_is_an_error_and_no_difference),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
