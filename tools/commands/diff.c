/* diff.c: `ashlar diff` finds where two saves or recordings first differ. The recorded hashes find
 * the tick without playing any, and only then are the worlds brought there and compared. */
#include "tools/commands/cli.h"
#include "tools/commands/playback.h"

#include <inttypes.h>
#include <stdio.h>

/* A save is a timeline of one tick. */
static uint64_t hash_at(const playback *file, uint64_t tick) {
    uint64_t hash = 0;
    return file->replay && ash_replay_hash(file->replay, tick, &hash) ? hash
                                                                      : ash_hash(file->world);
}

/* Gives ASH_DESYNC, with both worlds there, if this build does not reproduce one of them. */
static ash_status go_to(playback files[2], uint64_t first, uint64_t second, ash_error *err) {
    ash_status worst = ASH_OK;

    for (int side = 0; side < 2; side++) {
        ash_replay *replay = files[side].replay;
        const ash_status status =
            replay ? ash_replay_seek(replay, side ? second : first, err) : ASH_OK;
        if (status != ASH_OK && status != ASH_DESYNC) {
            return status;
        }
        worst = status == ASH_OK ? worst : status;
    }
    return worst;
}

static ash_status differ_in(ash_difference *found, const char *what, uint64_t first,
                            uint64_t second) {
    (void)snprintf(found->component, sizeof found->component, "%s", what);
    (void)snprintf(found->first, sizeof found->first, "%" PRIu64, first);
    (void)snprintf(found->second, sizeof found->second, "%" PRIu64, second);
    return ASH_DESYNC;
}

/* Brings both worlds to `tick` or, if they were recorded under other rules, to the first tick up to
 * `last` at which key frames show how they differed. Failing that, it is `tick` by today's rules.
 */
static ash_status go_to_difference(playback files[2], uint64_t tick, uint64_t last,
                                   ash_error *err) {
    ash_status status = go_to(files, tick, tick, err);
    if (status != ASH_DESYNC) {
        return status;
    }
    playback_note_desync(err);

    for (uint64_t later = tick; later++ < last;) {
        if (hash_at(&files[0], later) != hash_at(&files[1], later) &&
            go_to(files, later, later, err) == ASH_OK) {
            cli_note("ashlar: so the values are those of tick %" PRIu64, later);
            return ASH_OK;
        }
    }

    status = go_to(files, tick, tick, err);
    return status == ASH_DESYNC ? ASH_OK : status;
}

/* Says how the worlds differ, at a tick whose recorded hashes do. */
static ash_status explain(playback files[2], uint64_t tick, uint64_t last, ash_difference *found,
                          ash_error *err) {
    ASH_TRY(go_to_difference(files, tick, last, err));

    const ash_status status = ash_diff(files[0].world, files[1].world, found, err);
    found->tick = tick;
    if (status != ASH_OK) {
        return status;
    }

    cli_note("ashlar: the recorded hashes differ, but both play alike here: compare saves of tick "
             "%" PRIu64,
             tick);
    return differ_in(found, "(recorded hash)", hash_at(&files[0], tick), hash_at(&files[1], tick));
}

/* Gives ASH_DESYNC when they differ. */
static ash_status compare(playback files[2], ash_difference *found, ash_error *err) {
    const ash_save_info *a = &files[0].info;
    const ash_save_info *b = &files[1].info;
    const uint64_t first = ASH_MAX(a->tick, b->tick);
    const uint64_t last = ASH_MIN(a->end_tick, b->end_tick);

    if (files[0].game->install != files[1].game->install) {
        *found = (ash_difference){.tick = first, .component = "(game)"};
        (void)snprintf(found->first, sizeof found->first, "%s",
                       game_title_in(files[0].info.label).text);
        (void)snprintf(found->second, sizeof found->second, "%s",
                       game_title_in(files[1].info.label).text);
        return ASH_DESYNC;
    }

    if (first > last) {
        const bool a_is_earlier = a->end_tick < b->tick;
        const ash_status status = a_is_earlier ? go_to(files, a->end_tick, b->tick, err)
                                               : go_to(files, a->tick, b->end_tick, err);
        if (status == ASH_DESYNC) {
            playback_note_desync(err);
        } else if (status != ASH_OK) {
            return status;
        }

        cli_note("ashlar: they share no tick, so tick %" PRIu64 " is compared with tick %" PRIu64,
                 ash_tick(files[0].world), ash_tick(files[1].world));
        return ash_diff(files[0].world, files[1].world, found, err);
    }

    /* By differences, so that the loop ends even if `last` is the largest tick there can be. */
    for (uint64_t tick = first; tick - first <= last - first; tick++) {
        if (hash_at(&files[0], tick) != hash_at(&files[1], tick)) {
            return explain(files, tick, last, found, err);
        }
    }

    /* They may differ in what could not be read. */
    ASH_TRY(playback_require_whole(&files[0], err));
    ASH_TRY(playback_require_whole(&files[1], err));

    if (a->is_recording && b->is_recording && a->end_tick != b->end_tick) {
        found->tick = last + 1;
        return differ_in(found, "(last tick)", a->end_tick, b->end_tick);
    }
    if (a->tick != b->tick || a->end_tick != b->end_tick) {
        cli_note("ashlar: only the ticks that both hold were compared: %" PRIu64 " to %" PRIu64,
                 first, last);
    }
    return ASH_OK;
}

static int report(const ash_difference *found, bool same, const char *const paths[2],
                  bool as_json) {
    char entity[24] = "";
    if (found->entity.bits) {
        (void)snprintf(entity, sizeof entity, "%" PRIu32 ":%" PRIu32, (uint32_t)found->entity.bits,
                       (uint32_t)(found->entity.bits >> 32));
    }

    if (as_json) {
        ash__json json = cli_json_begin(&(ash_bytes){0});
        ash__json_boolean(&json, "same", same);
        if (same) {
            ash__json_string(&json, "tick", NULL);
        } else {
            ash__json_uint(&json, "tick", found->tick);
        }
        ash__json_string(&json, "entity", entity[0] ? entity : NULL);
        ash__json_string(&json, "component", same ? NULL : found->component);
        ash__json_string(&json, "field", found->field[0] ? found->field : NULL);
        ash__json_string(&json, "first", same ? NULL : found->first);
        ash__json_string(&json, "second", same ? NULL : found->second);
        return cli_json_print(&json) == CLI_DONE && same ? CLI_DONE : CLI_FAILED;
    }

    if (same) {
        printf("They are the same.\n");
        return CLI_DONE;
    }

    printf("They first differ at tick %" PRIu64 "%s%s, in %s%s%s:\n", found->tick,
           entity[0] ? ", entity " : "", entity, found->component,
           found->field[0] && found->field[0] != '[' ? "." : "", found->field);
    for (int side = 0; side < 2; side++) {
        ash_error line; /* For its cleaning of control characters. */
        ash_error_set(&line, ASH_OK, "%s: %s", paths[side], side ? found->second : found->first);
        printf("  %s\n", line.message);
    }
    return CLI_FAILED;
}

int diff_command(int argc, char **argv) {
    const char *paths[2] = {NULL, NULL};
    bool json = false;
    const cli_option options[] = {
        {"A", .text = &paths[0], .help = "a save or a recording"},
        {"B", .text = &paths[1], .help = "another, of either kind"},
        {"--json", .help = "print one JSON object", .flag = &json},
        {0},
    };

    int exit_status;
    if (!cli_parse(
            argc, argv,
            "Finds the first tick, entity, component and field that differ. Exits 1 if any does.",
            options, &exit_status)) {
        return exit_status;
    }

    playback files[2] = {{.game = NULL}, {.game = NULL}};
    ash_difference found = {.tick = 0};
    ash_error err;
    const bool opened = playback_open(&files[0], paths[0], &err) == ASH_OK &&
                        playback_open(&files[1], paths[1], &err) == ASH_OK;
    const ash_status status = opened ? compare(files, &found, &err) : ASH_BAD_DATA;

    const bool compared = status == ASH_OK || (status == ASH_DESYNC && found.component[0]);
    exit_status = compared ? report(&found, status == ASH_OK, paths, json) : cli_fail(&err);
    playback_close(&files[0]);
    playback_close(&files[1]);
    return exit_status;
}
