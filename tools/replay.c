/* replay.c: `ashlar replay` plays a recording again, and verifies the hash of every tick. */
#include "sim/base/file.h"
#include "tools/playback.h"
#include "tools/summary.h"

#include <inttypes.h>

typedef struct replay_flags {
    const char *path;
    const char *dump;
    uint64_t first_tick;
    uint64_t last_tick;
    bool json;
} replay_flags;

static ash_status play(playback *file, const replay_flags *flags, uint64_t *verified,
                       ash_error *err) {
    if (!file->replay) {
        return ash__fail(
            err, ASH_INVALID,
            "%s: this is a save, not a recording: continue it with `ashlar run --load`",
            flags->path);
    }
    if (flags->last_tick < file->info.tick) {
        return ash__fail(err, ASH_INVALID,
                         "%s: it starts at tick %" PRIu64 ", which is past --ticks %" PRIu64,
                         flags->path, file->info.tick, flags->last_tick);
    }
    if (flags->dump) {
        ASH__TRY(ash_file_check_writable(flags->dump, err));
    }
    if (flags->first_tick > 0) {
        ASH__TRY(ash_replay_seek(file->replay, flags->first_tick, err));
    }

    const uint64_t last = ASH__MIN(flags->last_tick, file->info.end_tick);
    for (; ash_tick(file->world) < last; ++*verified) {
        ASH__TRY(ash_replay_step(file->replay, err));
    }
    return ASH_OK;
}

static int report(const playback *file, uint64_t verified, bool as_json) {
    if (as_json) {
        cli_json json = {0};
        summary_json(&json, file->game, file->world);
        cli_json_bool(&json, "cut", file->info.is_cut);
        return cli_json_print(&json);
    }

    summary_print(file->game, file->world);
    summary_line("verified", "%" PRIu64 " ticks%s", verified,
                 file->info.is_cut ? ", of a recording that was cut short" : "");
    summary_print_scoreboard(file->world);
    return CLI_DONE;
}

int replay_command(int argc, char **argv) {
    replay_flags flags = {.last_tick = UINT64_MAX};
    const cli_option options[] = {
        {"FILE", .text = &flags.path, .help = "a recording, as `run --record` writes"},
        {"--from", "N", "seek to tick N by the key frames, and start there",
         .u64 = &flags.first_tick},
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
    if (flags.dump && cli_same_path(flags.dump, flags.path)) {
        return cli_usage("replay", "--dump would overwrite the recording");
    }

    playback file;
    ash_error err;
    uint64_t verified = 0;
    const bool played = playback_open(&file, flags.path, &err) == ASH_OK &&
                        play(&file, &flags, &verified, &err) == ASH_OK &&
                        (!flags.dump || playback_dump(file.world, flags.dump, &err) == ASH_OK);

    status = played ? report(&file, verified, flags.json) : cli_fail(&err);
    playback_close(&file);
    return status;
}
