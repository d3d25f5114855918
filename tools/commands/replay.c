/* replay.c: `ashlar replay` plays a recording again, and verifies the hash of every tick. */
#include "tools/commands/outputs.h"
#include "tools/commands/playback.h"
#include "tools/commands/summary.h"

#include <inttypes.h>

typedef struct replay_flags {
    const char *path;
    const char *dump;
    uint64_t first_tick;
    bool seeks;
    uint64_t last_tick;
    bool json;
} replay_flags;

typedef struct verdict {
    uint64_t verified; /* Ticks. */
    ash_error desync;  /* The first tick that gave another hash, if one did. */
} verdict;

/* Notes a tick that gave another hash, which is no reason to stop. */
static ash_status allow_desync(ash_status status, const ash_error *err, verdict *found) {
    if (status == ASH_DESYNC && found->desync.status == ASH_OK) {
        found->desync = *err;
    }
    return status == ASH_DESYNC ? ASH_OK : status;
}

static ash_status play(playback *file, const replay_flags *flags, verdict *found, ash_error *err) {
    if (!file->replay) {
        return ash_fail(err, ASH_INVALID,
                        "%s: this is a save, not a recording: continue it with `ashlar run --load`",
                        flags->path);
    }
    if (flags->last_tick < file->info.tick) {
        return ash_fail(err, ASH_INVALID,
                        "%s: it starts at tick %" PRIu64 ", which is past --ticks %" PRIu64,
                        flags->path, file->info.tick, flags->last_tick);
    }
    if (flags->first_tick > 0) {
        ASH_TRY(allow_desync(ash_replay_seek(file->replay, flags->first_tick, err), err, found));
    }

    const uint64_t last = ASH_MIN(flags->last_tick, file->info.end_tick);
    while (found->desync.status == ASH_OK && ash_tick(file->world) < last) {
        ASH_TRY(allow_desync(ash_replay_step(file->replay, err), err, found));
        found->verified += found->desync.status == ASH_OK;
    }

    /* If verifying has failed, who asked for a place in the match still gets it. */
    const bool wants_place = flags->seeks || flags->dump;
    if (found->desync.status == ASH_OK) {
        return wants_place ? ASH_OK : playback_require_whole(file, err);
    }
    if (!wants_place) {
        return ash_fail(err, ASH_DESYNC, "%s", found->desync.message);
    }
    playback_note_desync(&found->desync);
    return allow_desync(ash_replay_seek(file->replay, last, err), err, found);
}

static bool is_as_recorded(const playback *file) {
    uint64_t hash;
    return ash_replay_hash(file->replay, ash_tick(file->world), &hash) &&
           hash == ash_hash(file->world);
}

static int report(const playback *file, const verdict *found, bool as_json) {
    const int status =
        found->desync.status == ASH_OK && !file->info.is_damaged ? CLI_DONE : CLI_FAILED;

    if (as_json) {
        ash__json json = cli_json_begin(&(ash_bytes){0});
        summary_json(&json, file->game, file->world);
        ash__json_boolean(&json, "cut", file->info.is_cut);
        ash__json_boolean(&json, "as_recorded", is_as_recorded(file));
        return cli_json_print(&json) == CLI_DONE ? status : CLI_FAILED;
    }

    summary_print(file->game, file->world);
    summary_line("verified", "%" PRIu64 " ticks%s", found->verified,
                 file->info.is_cut ? ", of a recording that was cut short" : "");
    if (found->desync.status != ASH_OK) {
        summary_line("this world", "%s",
                     is_as_recorded(file) ? "as recorded" : "not as recorded: the rules differ");
    }
    summary_print_scoreboard(file->world);
    return status;
}

int replay_command(int argc, char **argv) {
    replay_flags flags = {.last_tick = UINT64_MAX};
    const cli_option options[] = {
        {"FILE", .text = &flags.path, .help = "a recording, as `run --record` writes"},
        {"--from", "N", "seek to tick N by the key frames, and start there",
         .u64 = &flags.first_tick, .given = &flags.seeks},
        {"--ticks", "N", "stop at tick N", .u64 = &flags.last_tick},
        {"--dump", "FILE", "write the world as JSON where it stops", .text = &flags.dump},
        {"--json", .help = "print one JSON object", .flag = &flags.json},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv, "Plays a recording again, and verifies each tick's hash.", options,
                   &status)) {
        return status;
    }
    if (flags.first_tick > flags.last_tick) {
        return cli_usage("replay", "--from is past --ticks");
    }

    outputs written = {.list = {{"--dump", flags.dump, .is_text = true}}};
    outputs_spare(&written, flags.path);

    playback file;
    ash_error err;
    verdict found = {0};
    const bool played = playback_open(&file, flags.path, &err) == ASH_OK &&
                        outputs_check(&written, &err) == ASH_OK &&
                        play(&file, &flags, &found, &err) == ASH_OK &&
                        (!flags.dump || playback_dump(file.world, flags.dump, &err) == ASH_OK);

    status = played ? report(&file, &found, flags.json) : outputs_fail(&written, "replay", &err);
    playback_close(&file);
    return status;
}
