/* run.c: `ashlar run` plays a match headless, with a bot in every seat. Its flags for threads,
 * traces, recordings and the sync test change how a tick is run, and never its result. */
#include "sim/base/threads.h"
#include "tools/commands/ledger.h"
#include "tools/commands/match.h"
#include "tools/commands/outputs.h"
#include "tools/commands/playback.h"
#include "tools/commands/summary.h"
#include "tools/commands/trace.h"
#include "tools/games/faults.h"

#include <inttypes.h>
#include <stdio.h>

enum { PROGRESS_NS = 250 * 1000 * 1000, MAX_TIMED_TICKS = 1 << 20, LONG_MATCH_SECONDS = 3600 };

typedef struct run_flags {
    const char *game;
    game_options match;
    uint64_t seed;
    bool sets_up; /* A flag was given that only a new match can use. */
    uint64_t last_tick;
    uint32_t threads;
    const char *record;
    const char *ledger;
    const char *save;
    const char *load;
    const char *dump;
    const char *trace;
    bool sync_test;
    bool json;
} run_flags;

typedef struct run {
    run_flags flags;
    outputs outputs;
    const game *game;
    ash_threads *threads;
    ash_world *world;
    ash_file *recording;
    ledger ledger;
    trace trace;
    uint64_t ticks_played;
    ASH_LIST(uint64_t) tick_ns;
    ash_error err;
} run;

/* ---- The command line ---- */

static bool read_flags(int argc, char **argv, run_flags *flags, int *status) {
    const cli_option options[] = {
        {"GAME", .text = &flags->game, .optional = true,
         .help = "a sample game (see `ashlar --help`), or the path of a scene file"},
        {"--ticks", "N", "stop at tick N, if the match lasts that long", .u64 = &flags->last_tick,
         .least = 1},
        MATCH_OPTIONS(&flags->match, &flags->seed, &flags->sets_up),
        {"--players", "N", "how many bots play", .u32 = &flags->match.players, .least = 1,
         .most = MATCH_MAX_BOTS, .given = &flags->sets_up},
        {"--threads", "N", "threads for parallel systems (default 1); the hash is the same",
         .u32 = &flags->threads, .least = 1, .most = ASH_MAX_THREADS},
        {"--record", "FILE", "write a recording, tick by tick", .text = &flags->record},
        LEDGER_OPTION(&flags->ledger),
        {"--save", "FILE", "save the world when the run ends", .text = &flags->save},
        {"--load", "FILE", "continue from a save; GAME may then be left out", .text = &flags->load},
        {"--dump", "FILE", "write the world as JSON when the run ends", .text = &flags->dump},
        {"--trace", "FILE", "write each system's timings, for Perfetto", .text = &flags->trace},
        {"--sync-test", .help = "roll every tick back and run it again, and fail if it differs",
         .flag = &flags->sync_test},
        {"--json", .help = "print one JSON object", .flag = &flags->json},
        {0},
    };

    return cli_parse(argc, argv, "Plays a match headless, with bots, to its outcome.", options,
                     status);
}

static void list_outputs(run *self) {
    run_flags *flags = &self->flags;
    self->outputs =
        (outputs){.list = {{"--record", flags->record, .is_appended = true},
                           {"--ledger", flags->ledger, .is_appended = true},
                           {"--save", flags->save, .replaces = flags->load},
                           {"--dump", flags->dump, .is_text = true},
                           {"--trace", flags->trace, .is_appended = true, .is_text = true}}};

    outputs_spare(&self->outputs, flags->load);
    outputs_spare(&self->outputs, flags->match.scene);
    outputs_spare(&self->outputs, flags->match.machine);
    flags->match.files = outputs_files(&self->outputs);
}

/* ---- Setting up ---- */

static ash_status create_world(run *self, uint32_t tick_rate) {
    self->threads =
        ash_threads_create(&(ash_threads_desc){.count = self->flags.threads}, &self->err);
    if (!self->threads) {
        return self->err.status;
    }

    const ash_world_desc desc = {
        .seed = self->flags.seed,
        .tick_rate = tick_rate,
        .workers = ash_threads_workers(self->flags.threads > 1 ? self->threads : NULL),
    };
    self->world = game_create_world(self->game, &desc, &self->err);
    return self->world ? ASH_OK : self->err.status;
}

/* The world is made here and not earlier, because the save decides its game and its tick rate. */
static ash_status continue_from(run *self, const playback *file) {
    const ash_load_desc *save = &file->source;
    const game *saved = file->game;

    if (file->info.is_recording) {
        return ash_fail(&self->err, ASH_INVALID,
                        "%s: this is a recording, not a save: play it with `ashlar replay`",
                        save->name);
    }
    if (self->game && self->game != saved && !(self->flags.match.scene && saved->title)) {
        return ash_fail(&self->err, ASH_INVALID, "%s: this is a save of %s, not of %s", save->name,
                        game_title_in(file->info.label).text, self->game->name);
    }
    if (file->info.tick > self->flags.last_tick) {
        return ash_fail(&self->err, ASH_INVALID,
                        "%s: saved at tick %" PRIu64 ", which is past --ticks %" PRIu64
                        "; --ticks counts from the start of the match",
                        save->name, file->info.tick, self->flags.last_tick);
    }
    if (self->flags.sets_up || self->flags.match.scene) {
        cli_note("ashlar: the save has its own scene, seed, machines, players and scale, so the "
                 "arguments that set up a new match are ignored");
    }

    self->game = saved;
    ASH_TRY(create_world(self, file->info.tick_rate));
    return ash_load(self->world, save, &self->err);
}

static ash_status load_match(run *self) {
    playback file;
    ash_status status = playback_read(&file, self->flags.load, &self->err);
    if (status == ASH_OK) {
        status = continue_from(self, &file);
    }

    playback_close(&file);
    return status;
}

/* Output files are opened only after the input has proved good, since opening one empties it. */
static ash_status set_up(run *self) {
    const run_flags *flags = &self->flags;

    if (flags->load) {
        ASH_TRY(load_match(self));
    } else {
        ASH_TRY(create_world(self, 0));
        ASH_TRY(game_start(self->game, self->world, &flags->match, &self->err));
    }

    ASH_TRY(outputs_check(&self->outputs, &self->err));
    ASH_TRY(ledger_open(&self->ledger, self->world, flags->ledger, &self->err));
    ASH_TRY(summary_follow_log(self->world, flags->json, &self->err));
    if (flags->trace) {
        ASH_TRY(trace_start(&self->trace, self->world, flags->trace, &self->err));
    }
    if (flags->record) {
        ASH_TRY(recording_start(self->world, flags->record,
                                game_label_of(self->game, self->world).text, &self->outputs,
                                &self->recording, &self->err));
    }
    return flags->load ? ASH_OK
                       : game_join_bots(self->game, self->world, flags->match.players, &self->err);
}

/* ---- Playing ---- */

/* Keeps the latest times, so that an endless run does not fill the memory. */
static bool keep_time(run *self, uint64_t nanoseconds) {
    const uint64_t index = self->ticks_played++;
    if (index < MAX_TIMED_TICKS) {
        return ash_list_push(NULL, &self->tick_ns, nanoseconds);
    }

    self->tick_ns.items[index % MAX_TIMED_TICKS] = nanoseconds;
    return true;
}

/* A scene with no way to end would otherwise look like a hang. After a fault it probably has none,
 * since the script that ends it may be what failed. */
static bool gives_up(const run *self) {
    const uint64_t ticks =
        (uint64_t)ash_world_settings(self->world)->tick_rate * LONG_MATCH_SECONDS;
    if (self->ticks_played % ticks != 0 || self->ticks_played == 0 ||
        self->flags.last_tick != UINT64_MAX || self->flags.match.endless) {
        return false;
    }

    const bool faulted = faults_of_match(self->world)->count > 0;
    if (faulted || self->ticks_played == ticks) {
        cli_note("ashlar: no outcome after an hour of play; %s",
                 faulted ? "stopping, as there has been a fault"
                         : "Ctrl-C stops, and --ticks sets an end");
    }
    return faulted;
}

/* The bots play before the clock starts, so the times are those of the simulation alone. */
static ash_status play_tick(run *self) {
    const uint64_t tick = ash_tick(self->world);
    ASH_TRY(game_play_bots(self->game, self->world, &self->err));

    const uint64_t begin = ash_clock_ns();
    const ash_status status = self->flags.sync_test
                                  ? ash_sync_test(self->world, NULL, NULL, &self->err)
                                  : ash_step(self->world, &self->err);
    const uint64_t end = ash_clock_ns();

    trace_tick(&self->trace, tick, begin, end);
    if (status == ASH_OK && !keep_time(self, end - begin)) {
        return ash_no_memory(&self->err);
    }
    return status;
}

static int print_progress(const run *self) {
    const uint64_t last = self->flags.last_tick;
    const int width = fprintf(stderr, "\r%s: tick %" PRIu64,
                              game_title(self->game, self->world).text, ash_tick(self->world));

    return last == UINT64_MAX ? width : width + fprintf(stderr, " of %" PRIu64, last);
}

static ash_status play(run *self) {
    const bool on_terminal = cli_on_terminal();
    uint64_t progress_due = ash_clock_ns() + PROGRESS_NS;
    int progress_width = 0;
    ash_status status = ASH_OK;

    /* At least one tick of a new match runs, so that no save lacks its players. */
    bool stopped = false;
    while (status == ASH_OK && !stopped && ash_tick(self->world) < self->flags.last_tick &&
           !self->game->outcome(self->world)) {
        status = play_tick(self);
        stopped = gives_up(self) || cli_interrupted();

        if (on_terminal && ash_clock_ns() >= progress_due) {
            progress_width = print_progress(self);
            progress_due = ash_clock_ns() + PROGRESS_NS;
        }
    }

    if (progress_width > 0) {
        fprintf(stderr, "\r%*s\r", progress_width, "");
    }
    return status;
}

/* ---- Finishing ---- */

static bool succeeds(ash_status status, const ash_error *err) {
    if (status != ASH_OK) {
        cli_fail(err);
    }
    return status == ASH_OK;
}

/* Every output is tried, whatever became of the others. Returns whether all were written. */
static bool finish_outputs(run *self, bool played) {
    const run_flags *flags = &self->flags;
    ash_error err;

    bool written = succeeds(recording_stop(self->world, self->recording, played, &err), &err);
    written &= succeeds(ledger_close(&self->ledger, self->world, &err), &err);
    written &= succeeds(trace_stop(&self->trace, self->world, &err), &err);
    if (played && flags->save) {
        written &= succeeds(playback_save(self->game, self->world, flags->save, &err), &err);
    }
    if (played && flags->dump) {
        written &= succeeds(playback_dump(self->world, flags->dump, &err), &err);
    }
    return written;
}

static int compare_times(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* By nearest rank, in microseconds, once the times are sorted. */
static double percentile(const run *self, uint32_t percent) {
    const uint64_t rank = ((uint64_t)self->tick_ns.count * percent + 99) / 100;
    return rank > 0 ? (double)self->tick_ns.items[rank - 1] / 1000 : 0;
}

static int report(run *self) {
    ash_sort(self->tick_ns.items, self->tick_ns.count, sizeof(uint64_t), compare_times);

    if (self->flags.json) {
        ash__json json = cli_json_begin(&(ash_bytes){0});
        summary_json(&json, self->game, self->world);

        ash__json_open(&json, "tick_us", '{');
        ash__json_real(&json, "p50", percentile(self, 50), false);
        ash__json_real(&json, "p99", percentile(self, 99), false);
        ash__json_real(&json, "max", percentile(self, 100), false);
        ash__json_close(&json, '}');
        return cli_json_print(&json);
    }

    summary_print(self->game, self->world);
    summary_line("tick time", "median %.1f us, 99th percentile %.1f us, longest %.1f us",
                 percentile(self, 50), percentile(self, 99), percentile(self, 100));
    if (self->flags.sync_test) {
        summary_line("sync test", "passed on %" PRIu64 " ticks", self->ticks_played);
    }
    summary_print_scoreboard(self->world);
    return CLI_DONE;
}

static int run_match(run *self) {
    ash_status status = set_up(self);
    if (status == ASH_OK) {
        cli_catch_interrupts();
        status = play(self);
    }
    if (status != ASH_OK) {
        const int exit_status = outputs_fail(&self->outputs, "run", &self->err);
        finish_outputs(self, false);
        return exit_status;
    }

    if (!finish_outputs(self, true)) {
        return CLI_FAILED;
    }
    if (cli_interrupted()) {
        cli_note("ashlar: interrupted at tick %" PRIu64, ash_tick(self->world));
    }

    const int reported = report(self);
    return faults_of_match(self->world)->count > 0 ? CLI_FAILED : reported;
}

int run_command(int argc, char **argv) {
    run self = {.flags = {.seed = 1, .last_tick = UINT64_MAX, .threads = 1}};
    int status;
    if (!read_flags(argc, argv, &self.flags, &status)) {
        return status;
    }

    if (self.flags.game) {
        self.game = match_choose(self.flags.game, &self.flags.match, &self.err);
        if (!self.game) {
            return cli_fail(&self.err);
        }
    } else if (!self.flags.load) {
        return cli_usage("run", "run needs GAME: a sample game such as %s, or a scene file",
                         game_at(0)->name);
    }

    list_outputs(&self);
    status = run_match(&self);
    ash_world_destroy(self.world);
    ash_threads_destroy(self.threads);
    ash_list_release(NULL, &self.tick_ns);
    return status;
}
