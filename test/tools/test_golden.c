/* test_golden.c: what each release stored opens whole, and plays on to the hashes that it reached.
 * test/golden/README.md says what each file holds. */
#include "sim/ai/exposure.h"
#include "sim/ai/fog.h"
#include "sim/ai/paths.h"
#include "sim/ai/task_queue.h"
#include "sim/base/attachments.h"
#include "sim/base/file.h"
#include "sim/planet/planet.h"
#include "sim/rules/mission.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scoreboard.h"
#include "test/sim/rules/forge_fixture.h"
#include "test/support/test.h"
#include "tools/games/game.h"

#include <stdio.h>
#include <stdlib.h>

#define assert_hash(world, hash) assert_int_equal(ash_hash(world), UINT64_C(hash))

typedef struct golden {
    ash_bytes bytes;
    ash_load_desc file;
    const game *game;
    ash_world *world;
} golden;

static golden read_golden(const char *path) {
    golden self = {.game = NULL};
    assert_ok(ash_file_read(path, 0, &self.bytes, NULL));
    self.file = (ash_load_desc){.data = self.bytes.data, .size = self.bytes.size, .name = path};
    return self;
}

/* Gives the file an empty world of the game that wrote it. */
static golden open_golden(const char *path) {
    golden self = read_golden(path);
    self.game = game_of_file(&self.file, NULL, NULL);
    assert_non_null(self.game);

    self.world = game_create_world(self.game, NULL, NULL);
    assert_non_null(self.world);
    return self;
}

static void close_golden(golden *self) {
    ash_world_destroy(self->world);
    ash_bytes_release(&self->bytes);
}

static void load(const golden *self) {
    ash_error err;
    if (ash_load(self->world, &self->file, &err) != ASH_OK) {
        fail_msg("%s", err.message);
    }
}

static void play_until(const golden *self, uint64_t tick) {
    while (ash_tick(self->world) < tick) {
        assert_ok(game_play_bots(self->game, self->world, NULL));
        run_ticks(self->world, 1);
    }
}

static void a_siege_saved_in_mid_wait_plays_on_to_its_end(void **state) {
    golden save = open_golden("test/golden/siege-1.save");
    (void)state;

    load(&save);
    assert_hash(save.world, 0x4633527a6b1ba559);

    play_until(&save, 1024);
    assert_hash(save.world, 0xee921b91860b4b65);
    assert_string_equal(save.game->outcome(save.world), "defeat");
    close_golden(&save);
}

static void a_saved_arena_plays_on_to_its_end(void **state) {
    golden save = open_golden("test/golden/arena-1.save");
    (void)state;

    load(&save);
    assert_hash(save.world, 0x2a1301423a2b7eb1);

    play_until(&save, 979);
    assert_hash(save.world, 0xafb6530478cd44b7);
    assert_string_equal(save.game->outcome(save.world), "victory");
    close_golden(&save);
}

static void a_saved_skirmish_plays_on(void **state) {
    golden save = open_golden("test/golden/skirmish-1.save");
    (void)state;

    load(&save);
    assert_hash(save.world, 0x2f853c7faacc9101);

    /* The changelog's corrections to sight and movement lead elsewhere than 1.0 went. */
    play_until(&save, 400);
    assert_hash(save.world, 0x12e334b26687f2f6);
    close_golden(&save);
}

static void a_canyon_saved_in_mid_battle_plays_on(void **state) {
    golden save = open_golden("test/golden/canyon-2.save");
    (void)state;

    load(&save);
    assert_hash(save.world, 0x3c096b4f95133f86);

    play_until(&save, 1800);
    assert_hash(save.world, 0xded483da04e83b21);
    close_golden(&save);
}

static void verify_recording(const char *path, uint64_t ticks, uint64_t last_hash) {
    golden recording = open_golden(path);
    ash_replay *replay = ash_replay_create(recording.world, &recording.file, NULL);
    assert_non_null(replay);

    for (uint64_t tick = 0; tick < ticks; tick++) {
        assert_ok(ash_replay_step(replay, NULL));
    }
    assert_int_equal(ash_replay_step(replay, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_hash(recording.world), last_hash);

    ash_replay_destroy(replay);
    close_golden(&recording);
}

static void siege_arena_and_clash_recordings_verify_tick_for_tick(void **state) {
    (void)state;
    verify_recording("test/golden/siege-1.recording", 300, UINT64_C(0x54a21368ff8e163d));
    verify_recording("test/golden/arena-1.recording", 400, UINT64_C(0xd451237cf3923a80));
    verify_recording("test/golden/clash-2.recording", 590, UINT64_C(0x468297d82b97e160));
}

static void a_recorded_skirmish_opens_whole_and_verifies_until_a_correction_applies(void **state) {
    golden recording = open_golden("test/golden/skirmish-1.recording");
    ash_replay *replay = ash_replay_create(recording.world, &recording.file, NULL);
    uint64_t recorded = 0;
    (void)state;

    assert_true(ash_replay_hash(replay, 0, &recorded));
    assert_int_equal(ash_hash(recording.world), recorded);
    assert_true(ash_replay_hash(replay, 300, &recorded));
    assert_int_equal(recorded, UINT64_C(0x47b49110cb64a3f0));

    ash_error err;
    for (uint64_t tick = 0; tick < 300; tick++) {
        assert_int_equal(ash_replay_step(replay, &err), tick < 36 ? ASH_OK : ASH_DESYNC);
    }
    assert_contains(err.message, "release 1.0.0 wrote it, and this is " ASH_VERSION);
    assert_int_equal(ash_replay_step(replay, NULL), ASH_NOT_FOUND);

    ash_replay_destroy(replay);
    close_golden(&recording);
}

static void load_components(ash_world *world, const char *path) {
    const ash_scoreboard_desc scores = {.categories = {{"kills", 8}}};
    golden save = read_golden(path);
    save.world = world;

    assert_ok(ash_mission_install(save.world, NULL, NULL));
    assert_ok(ash_paths_install(save.world, NULL, NULL));
    assert_ok(ash_fog_install(save.world, NULL, NULL));
    assert_ok(ash_exposure_install(save.world, NULL, NULL));
    assert_ok(ash_task_queue_install(save.world, NULL, NULL));
    assert_ok(ash_pickups_install(save.world, NULL, NULL));
    assert_ok(ash_scoreboard_install(save.world, &scores, NULL));

    load(&save);
    ash_bytes_release(&save.bytes);
}

static void every_component_of_release_1_keeps_its_name_and_fields(void **state) {
    load_components(*state, "test/golden/components-1.save");
    assert_hash(*state, 0x52bcc63350027da2);
}

static void every_component_of_release_2_keeps_its_name_and_fields(void **state) {
    assert_ok(ash_install(*state, &ash_attachments_module, NULL, NULL));
    assert_ok(ash_install(*state, &ash_planet_site_module, NULL, NULL));

    load_components(*state, "test/golden/components-2.save");
    assert_hash(*state, 0x52473c9f30f30559);
}

/* A journal is written to, so the test takes a copy. */
static ash_journal *open_copy_of_journal(const char *original) {
    char path[512];
    snprintf(path, sizeof path, "%s/forge.journal", getenv("SCRATCH"));

    golden journal = read_golden(original);
    assert_ok(ash_file_replace(path, journal.bytes.data, journal.bytes.size, NULL));
    close_golden(&journal);
    return ash_journal_open(&(ash_journal_desc){.path = path}, NULL);
}

static void a_journal_keeps_its_accounts_orders_and_crafts(void **state) {
    ash_journal *journal = open_copy_of_journal("test/golden/forge-1.journal");
    assert_non_null(journal);
    ash_forge *forge =
        ash_forge_create(&(ash_forge_desc){fixture_recipes(), ash_journal_ledger(journal)}, NULL);
    (void)state;

    const ash_inventory *other = ash_forge_inventory(forge, UINT64_C(1) << 40, 0, NULL);
    assert_int_equal(ash_inventory_count(other, "xp"), UINT64_C(1) << 63);

    assert_int_equal(count_at(forge, 1119, "wheel"), 1);
    assert_int_equal(count_at(forge, 1119, "gun"), 0);
    assert_int_equal(count_at(forge, 1120, "gun"), 2);

    const ash_order used = {1, ASH_FORGE, {{"wheel", 1}}};
    const ash_order next = {3, ASH_FORGE, {{"wheel", 1}}};
    assert_int_equal(ash_forge_order(forge, 1, 1120, &used, NULL), ASH_STALE);
    assert_ok(ash_forge_order(forge, 1, 1120, &next, NULL));
    assert_int_equal(count_at(forge, 1120, "scrap"), 0);

    ash_forge_destroy(forge);
    ash_journal_close(journal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_siege_saved_in_mid_wait_plays_on_to_its_end),
        cmocka_unit_test(a_saved_arena_plays_on_to_its_end),
        cmocka_unit_test(a_saved_skirmish_plays_on),
        cmocka_unit_test(a_canyon_saved_in_mid_battle_plays_on),
        cmocka_unit_test(siege_arena_and_clash_recordings_verify_tick_for_tick),
        cmocka_unit_test(a_recorded_skirmish_opens_whole_and_verifies_until_a_correction_applies),
        world_test(every_component_of_release_1_keeps_its_name_and_fields),
        world_test(every_component_of_release_2_keeps_its_name_and_fields),
        cmocka_unit_test(a_journal_keeps_its_accounts_orders_and_crafts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
