/* view.c: `ashlar view` shows a match, a save or a recording in a browser, or as one HTML file. */
#include "tools/commands/match.h"
#include "tools/commands/outputs.h"
#include "tools/commands/playback.h"
#include "tools/commands/sniff.h"
#include "tools/commands/viewer.h"

#include <stdio.h>

enum { MAX_FRAMES = 10000, DEFAULT_EXPORT_TICKS = 36000 };

typedef struct view_flags {
    const char *subject;
    const char *html;
    uint32_t port;
    uint32_t frames;
    uint64_t ticks;
    bool paused;
    bool sets_up; /* A flag was given that only a new match can use. */
} view_flags;

/* ---- Setting up ---- */

static ash_status choose_machine(viewer *self, const char *path, ash_error *err) {
    if (self->options.machine) {
        return ash_fail(err, ASH_INVALID, "%s is a machine, and so is --machine: give one", path);
    }

    self->game = game_find("siege", err);
    self->options.machine = path;
    return ASH_OK;
}

/* A game's name wins over a file of that name. Any other word is a file if there is one, so that a
 * recording needs no extension. */
static ash_status choose(viewer *self, const char *subject, sniffed *input, ash_error *err) {
    const ash_status read =
        game_find(subject, NULL) ? ASH_NOT_FOUND : sniff_open(input, subject, err);
    if (read != ASH_OK && strpbrk(subject, "./\\")) {
        return read;
    }

    const sniff_kind kind = input->kind;
    if (read != ASH_OK) {
        self->game = game_find(subject, err);
    } else if (kind == SNIFF_VOX) {
        return choose_machine(self, subject, err);
    } else if (kind == SNIFF_SAVE || kind == SNIFF_RECORDING || kind == SNIFF_UNKNOWN) {
        self->file = playback_source(input);
        self->game = game_of_file(&self->file, &self->info, err);
    } else {
        self->game = match_choose(subject, &self->options, err);
    }
    return self->game ? ASH_OK : err->status;
}

static void note_unused_flags(const viewer *self, const view_flags *flags) {
    if (self->file.name && flags->sets_up) {
        cli_note("ashlar: the file has its own seed, machines, players and scale, so the flags "
                 "that set up a new match are ignored");
    }
    if (flags->ticks && flags->ticks <= self->info.tick) {
        cli_note("ashlar: --ticks is ignored, since the file starts after that tick");
    } else if (flags->ticks && self->info.is_recording && !flags->html) {
        cli_note("ashlar: --ticks pauses only a live match; drag the timeline to that tick");
    }
}

static ash_status set_up(viewer *self, const view_flags *flags, ash_error *err) {
    note_unused_flags(self, flags);
    ASH_TRY(view_begin(self, err));

    const bool is_live = self->match.live != NULL;
    const char *slash = strrchr(flags->subject, '/');
    const char *subject = slash ? slash + 1 : flags->subject;
    const ash_name title = game_title(self->game, is_live ? self->match.live : self->match.past);
    const ash_inspector_desc desc = {.title = self->options.scene ? title.text : subject,
                                     .port = (uint16_t)flags->port,
                                     .offline = flags->html != NULL,
                                     .start_paused = flags->paused,
                                     .past = is_live ? self->match.past : NULL,
                                     .recording = is_live ? (ash_load_desc){0} : self->file};
    self->inspector = view_open(is_live ? self->match.live : self->match.past, desc, err);
    if (!self->inspector) {
        return err->status;
    }

    ASH_TRY(view_add_match(self, err));
    if (is_live && !flags->html) {
        ASH_TRY(view_add_actions(self, err));
    }
    return view_join_bots(self, err);
}

/* ---- Showing ---- */

/* Returns false when the match can go no further. A failed tick is there to be looked into, so it
 * does not end the command. An edit made after the outcome gets one more tick, to apply it. */
static bool play_tick(viewer *self) {
    ash_world *world = self->match.live;
    const bool has_edits = ash_next_input(world, ASH_ID(ash_patch), NULL) != NULL;
    if (self->trouble.status != ASH_OK || (self->game->outcome(world) && !has_edits)) {
        return false;
    }

    ash_error err;
    if (game_play_bots(self->game, world, &err) != ASH_OK || ash_step(world, &err) != ASH_OK) {
        self->trouble = err;
        (void)cli_fail(&err);
        return false;
    }
    return true;
}

/* The inspector is polled once in each tick's time, paused or not, and says how many ticks to run.
 */
static void serve(viewer *self, const view_flags *flags) {
    const uint64_t period = UINT64_C(1000000000) / ash_world_settings(self->match.past)->tick_rate;

    cli_catch_interrupts();
    puts(ash_inspector_url(self->inspector));
    (void)fflush(stdout);
    cli_note("Open that address in a browser. Ctrl-C stops.");

    for (uint64_t due = ash_clock_ns(); !cli_interrupted();) {
        for (uint32_t ticks = ash_inspector_poll(self->inspector); ticks > 0; ticks--) {
            if (!play_tick(self) || ash_tick(self->match.live) == flags->ticks) {
                ash_inspector_pause(self->inspector);
                break;
            }
        }

        /* A match that cannot keep up runs slowly, and does not hurry afterwards. */
        const uint64_t now = ash_clock_ns();
        due = ASH_MAX(due + period, now);
        cli_sleep(due - now);
    }
}

static ash_status export_page(viewer *self, const view_flags *flags, ash_error *err) {
    ash_world *live = self->match.live;
    const uint64_t last = flags->ticks ? flags->ticks : self->info.tick + DEFAULT_EXPORT_TICKS;
    while (live && ash_tick(live) < last && play_tick(self)) {
        (void)ash_inspector_poll(self->inspector); /* It keeps the history within its bound. */
    }

    if (live && !flags->ticks && ash_tick(live) == last) {
        cli_note("ashlar: the page ends after %d ticks; --ticks sets another end",
                 DEFAULT_EXPORT_TICKS);
    }

    ash_bytes html = {0};
    const ash_export_desc desc = {.sink = ash_bytes_sink(&html),
                                  .frames = flags->frames,
                                  .last_tick = flags->ticks > self->info.tick ? flags->ticks : 0};
    ash_status status = ash_inspector_export(self->inspector, &desc, err);
    if (status == ASH_OK) {
        status = ash_file_replace(flags->html, html.data, html.size, err);
    }
    if (status == ASH_OK && ash_inspector_trouble(self->inspector)->status == ASH_DESYNC) {
        playback_note_desync(ash_inspector_trouble(self->inspector));
    }
    if (status == ASH_OK) {
        cli_note("wrote %s, %lu kB", flags->html, (unsigned long)(html.size / 1000));
    }

    ash_bytes_release(&html);
    return status;
}

static bool read_flags(int argc, char **argv, viewer *self, view_flags *flags, int *status) {
    const cli_option options[] = {
        {"GAME|FILE", .text = &flags->subject,
         .help = "a sample game, a scene, a .vox machine, a save, a recording, or `planet`"},
        {"--port", "N", "listen on 127.0.0.1:N (default: any free port)", .u32 = &flags->port,
         .most = UINT16_MAX},
        {"--paused", .help = "wait at the first tick", .flag = &flags->paused},
        {"--ticks", "N", "pause a live match at tick N, or end an export there",
         .u64 = &flags->ticks, .least = 1},
        {"--html", "FILE", "write one page that needs no server, and exit", .text = &flags->html},
        {"--frames", "N", "ticks that the page keeps, spread evenly (default 240)",
         .u32 = &flags->frames, .least = 2, .most = MAX_FRAMES},
        MATCH_OPTIONS(&self->options, &self->seed, &flags->sets_up),
        {"--players", "N", "how many bots play", .u32 = &self->options.players, .least = 1,
         .most = MATCH_MAX_BOTS, .given = &flags->sets_up},
        {0},
    };

    return cli_parse(argc, argv, "Shows a match in a browser, and prints the address to open.",
                     options, status);
}

int view_command(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "planet") == 0) {
        return view_planet_command(argc, argv);
    }

    viewer self = {.seed = 1};
    view_flags flags = {0};
    int exit_status;
    if (!read_flags(argc, argv, &self, &flags, &exit_status)) {
        return exit_status;
    }

    outputs written = {.list = {{"--html", flags.html, .is_text = true}}};
    outputs_spare(&written, game_find(flags.subject, NULL) ? NULL : flags.subject);
    outputs_spare(&written, self.options.machine);
    self.options.files = outputs_files(&written);

    ash_error err = {0};
    sniffed input = {.file = NULL};
    ash_status status = choose(&self, flags.subject, &input, &err);
    if (status == ASH_OK) {
        status = set_up(&self, &flags, &err);
    }
    if (status == ASH_OK) {
        status = outputs_check(&written, &err);
    }

    if (status == ASH_OK && flags.html) {
        status = export_page(&self, &flags, &err);
    } else if (status == ASH_OK) {
        serve(&self, &flags);
    }

    ash_inspector_destroy(self.inspector);
    view_release(&self);
    sniff_close(&input);
    return status == ASH_OK ? CLI_DONE : outputs_fail(&written, "view", &err);
}
