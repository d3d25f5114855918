/* serve.c: `ashlar serve` runs a match for clients that join it over UDP. One thread polls the
 * network and runs the ticks that are due, by turns. */
#include "tools/commands/ledger.h"
#include "tools/commands/match.h"
#include "tools/commands/outputs.h"
#include "tools/commands/playback.h"
#include "tools/commands/serve/fleet.h"
#include "tools/commands/serve/report.h"
#include "tools/commands/summary.h"
#include "tools/commands/viewer.h"
#include "tools/games/network.h"

#include <inttypes.h>
#include <stdio.h>

enum { LEAST_SEATS = 16, MAX_SPEED = 1000, SECONDS_BETWEEN_ROUNDS = 5 };

typedef struct serve_flags {
    const char *game;
    game_options match;
    uint64_t seed;
    uint64_t last_tick;
    door_flags door;
    uint32_t metrics_port;
    bool has_metrics;
    const char *log;
    uint32_t grace_ms;
    bool chose_grace;
    uint32_t idle_ms;
    uint32_t players;
    uint32_t seats;
    uint32_t seats_a_host;
    uint32_t bots;
    bool chose_bots;
    uint32_t speed;
    uint32_t timeout_ms;
    uint32_t hold_ms;
    uint32_t rounds;
    ash_model_limits models;
    const char *record;
    const char *ledger;
    bool view;
    bool json;
} serve_flags;

typedef struct serve {
    serve_flags flags;
    serve_flags given; /* As on the command line, for an allocation to change. */
    door door;
    monitor monitor;
    fleet fleet;
    uint64_t stop_at_ns; /* 0 until it is interrupted. */

    outputs outputs;
    const game *game;
    ash_world *world;
    ash_bytes briefing;
    ash_bytes opening; /* A save, which each later round starts from. */
    uint32_t round;
    uint64_t rest_until;
    char round_record[ASH_FILE_PATH_SPACE];
    network_bots bots;
    ash_server *server;
    ash_file *recording;
    ledger ledger;
    ash_inspector *inspector;
    bool was_held[ASH_MAX_CLIENTS];
    report report;
    ash_error err;
} serve;

/* ---- The command line ---- */

static bool read_flags(int argc, char **argv, serve_flags *flags, int *status) {
    const cli_option options[] = {
        {"GAME", .text = &flags->game,
         .help = "a sample game (see `ashlar --help`), or the path of a scene file"},
        {"--port", "N", "the UDP port (default 7777); 0 takes any that is free",
         .u32 = &flags->door.port, .most = UINT16_MAX},
        {"--listen", "ADDRESS", "where to listen (default 127.0.0.1); 0.0.0.0 or :: is everywhere",
         .text = &flags->door.listen},
        {"--ws-port", "N", "take browsers too, by WebSocket on this TCP port; 0 takes any",
         .u32 = &flags->door.ws_port, .most = UINT16_MAX, .given = &flags->door.has_websocket},
        {"--ws-origin", "SITE",
         "whose pages may join, as https://game.example (default: loopback's)",
         .text = &flags->door.ws_origin},
        {"--players", "N", "start when N clients are ready (default 1)", .u32 = &flags->players,
         .least = 1, .most = ASH_MAX_CLIENTS},
        {"--seats", "N", "the most clients at once, late ones included (default 16)",
         .u32 = &flags->seats, .least = 1, .most = ASH_MAX_CLIENTS},
        {"--seats-a-host", "N", "the most for one address, loopback aside (default: half)",
         .u32 = &flags->seats_a_host, .least = 1, .most = ASH_MAX_CLIENTS},
        {"--bots", "N", "players that the server runs (default: those the game still needs)",
         .u32 = &flags->bots, .most = ASH_MAX_CLIENTS, .given = &flags->chose_bots},
        {"--ticks", "N", "end each round at tick N, if it lasts that long",
         .u64 = &flags->last_tick, .least = 1},
        {"--rounds", "N", "play N rounds with the same clients (default 1); 0 is until Ctrl-C",
         .u32 = &flags->rounds},
        {"--speed", "N", "run N times as fast as real time", .u32 = &flags->speed, .least = 1,
         .most = MAX_SPEED},
        {"--password-file", "FILE", "clients need the password on its first line",
         .text = &flags->door.password_file},
        {"--token-key-file", "FILE",
         "clients need a connect token under this key, and traffic is encrypted",
         .text = &flags->door.key_file},
        {"--protocol-id", "N", "that tokens must have (default 0)",
         .u64 = &flags->door.protocol_id},
        {"--public-address", "ADDRESS", "that tokens must name (default: where it listens)",
         .text = &flags->door.public_address},
        {"--open", .help = "listen beyond loopback with neither a key nor a password",
         .flag = &flags->door.is_open},
        {"--metrics-port", "N", "serve /metrics for Prometheus on this TCP port; 0 takes any",
         .u32 = &flags->metrics_port, .most = UINT16_MAX, .given = &flags->has_metrics},
        {"--log", "text|json", "the form of the lines on standard error", .text = &flags->log},
        {"--grace", "MS", "play on this long after SIGTERM (default 0, or 10000 under Agones)",
         .u32 = &flags->grace_ms, .given = &flags->chose_grace},
        {"--idle", "MS",
         "under Agones, end an allocated match that is empty this long (default 60000)",
         .u32 = &flags->idle_ms, .least = 1},
        {"--timeout", "MS", "drop a client after this long without an answer (default 10000)",
         .u32 = &flags->timeout_ms, .least = 1, .most = MATCH_MAX_TIMEOUT_MS},
        {"--hold", "MS", "and then keep its seat for this long (default 60000)",
         .u32 = &flags->hold_ms, .most = MATCH_MAX_TIMEOUT_MS},
        {"--max-blocks", "N", "the most blocks in a machine that a client brings (default 40000)",
         .u32 = &flags->models.max_blocks, .least = 1},
        MATCH_OPTIONS(&flags->match, &flags->seed, NULL),
        {"--record", "FILE", "write a recording, tick by tick; round 2 goes to FILE.2",
         .text = &flags->record},
        LEDGER_OPTION(&flags->ledger),
        {"--view", .help = "print an address at which a browser can watch", .flag = &flags->view},
        {"--json", .help = "print one JSON object", .flag = &flags->json},
        {0},
    };

    return cli_parse(argc, argv, "Runs a match for clients that join it over UDP.", options,
                     status);
}

static uint32_t bots_wanted(const serve_flags *flags, game_roster roster) {
    return flags->chose_bots ? flags->bots
                             : roster.players - ASH_MIN(flags->players, roster.players);
}

/* Fills in the defaults that a game's `start` needs. Returns CLI_DONE or CLI_USAGE. */
static int settle_flags(serve_flags *flags, const game *chosen) {
    if (strcmp(flags->log, "text") != 0 && strcmp(flags->log, "json") != 0) {
        return cli_usage("serve", "--log takes text or json");
    }
    if (!flags->door.key_file && (flags->door.public_address || flags->door.protocol_id)) {
        return cli_usage("serve", "--public-address and --protocol-id need --token-key-file");
    }

    flags->seats = flags->seats ? flags->seats : ASH_MAX(flags->players, LEAST_SEATS);
    if (flags->players > flags->seats) {
        return cli_usage("serve", "--players %" PRIu32 " would never fit --seats %" PRIu32,
                         flags->players, flags->seats);
    }

    flags->match.players = flags->players + bots_wanted(flags, chosen->roster);
    return CLI_DONE;
}

/* ---- Clients and bots ---- */

static void note_join(void *user, const ash_seat_info *seat) {
    serve *self = user;
    const struct ledger_account account = {seat->member.player, seat->member.identity.client_id};

    monitor_join(&self->monitor, seat);
    if (self->ledger.forge && !ash_list_push(NULL, &self->ledger.accounts, account)) {
        ash_server_kick(self->server, seat->member.seat, "the server is out of memory");
    }
}

static void note_refusal(void *user, const char *cause) {
    monitor_refusal(&((serve *)user)->monitor, cause);
}

static void note_lost_connections(serve *self) {
    for (uint32_t i = 0; i < self->flags.seats; i++) {
        const ash_seat_info *seat = ash_server_seat(self->server, i);

        if (seat && seat->held != self->was_held[i] && seat->member.playing) {
            monitor_note(&self->monitor, "\"%s\", player %" PRIu32 ", %s", seat->member.name,
                         seat->member.player,
                         seat->held ? "has lost their connection, and their seat is held"
                                    : "is back");
        }
        self->was_held[i] = seat && seat->held;
    }
}

/* Every client passes through here, even one that stays to the end. */
static void note_leave(void *user, const ash_seat_info *seat, const char *reason) {
    serve *self = user;
    monitor_leave(&self->monitor, seat, reason);

    if (!report_client(&self->report, self->server, seat)) {
        monitor_note(&self->monitor, "out of memory: that client will be missing from the summary");
    }
}

static ash_status join_bots(serve *self) {
    const game_roster roster = game_roster_of(self->game, self->world);

    self->bots = (network_bots){self->flags.seats, bots_wanted(&self->flags, roster)};
    return network_join_bots(self->game, self->world, self->bots, &self->err);
}

/* ---- Setting up ---- */

static ash_status open_server(serve *self) {
    const serve_flags *flags = &self->flags;
    char password[MATCH_MAX_PASSWORD + 1];
    ASH_TRY(match_read_password(flags->door.password_file, password, &self->err));

    const ash_server_desc desc = {
        .transport = self->door.transport,
        .password = password,
        .seats = flags->seats,
        .start_with = flags->players,
        .seats_a_host = flags->seats_a_host,
        .speed = flags->speed,
        .hold_ns = flags->hold_ms * CLI_MILLISECOND,
        .timeout_ns = flags->timeout_ms * CLI_MILLISECOND,
        .on_join = note_join,
        .on_leave = note_leave,
        .on_refusal = note_refusal,
        .user = self,
        .briefing = self->briefing.data,
        .briefing_size = self->briefing.size,
    };
    self->server = network_serve(self->game, self->world, desc, &flags->models, &self->err);
    return self->server ? ASH_OK : self->err.status;
}

static ash_status open_viewer(serve *self) {
    const ash_name title = game_title(self->game, self->world);
    const ash_inspector_desc desc = {.title = title.text, .watch_only = true};
    self->inspector = view_open(self->world, desc, &self->err);
    if (!self->inspector) {
        return self->err.status;
    }

    monitor_note(&self->monitor, "watch at %s", ash_inspector_url(self->inspector));
    const ash_view_desc clients = {"clients", ASH_VIEW_WORLD, monitor_view_clients, self->server};
    return ash_inspector_view_add(self->inspector, &clients, &self->err);
}

static ash_status start_recording(serve *self) {
    const char *path = self->flags.record;
    if (path && self->round > 1) {
        snprintf(self->round_record, sizeof self->round_record, "%s.%" PRIu32, path, self->round);
        path = self->outputs.list[0].path = self->round_record;
        ASH_TRY(outputs_check(&self->outputs, &self->err));
    }

    return path ? recording_start(self->world, path, game_label_of(self->game, self->world).text,
                                  &self->outputs, &self->recording, &self->err)
                : ASH_OK;
}

static ash_status stop_recording(serve *self) {
    ash_file *recording = self->recording;
    self->recording = NULL;
    return recording_stop(self->world, recording, true, &self->err);
}

/* The recording is opened last, since opening it empties the file. */
static ash_status set_up(serve *self) {
    serve_flags *flags = &self->flags;
    self->outputs = (outputs){.list = {{"--record", flags->record, .is_appended = true},
                                       {"--ledger", flags->ledger, .is_appended = true}}};
    outputs_spare(&self->outputs, flags->door.password_file);
    outputs_spare(&self->outputs, flags->door.key_file);
    flags->match.files = outputs_files(&self->outputs);
    flags->match.briefing = &self->briefing;

    self->world = game_create_world(self->game, &(ash_world_desc){.seed = flags->seed}, &self->err);
    if (!self->world) {
        return self->err.status;
    }

    ASH_TRY(game_start(self->game, self->world, &flags->match, &self->err));
    ASH_TRY(outputs_check(&self->outputs, &self->err));
    self->ledger.goes_by_id = self->door.secure != NULL;
    ASH_TRY(ledger_open(&self->ledger, self->world, flags->ledger, &self->err));
    ASH_TRY(summary_follow_log(self->world, flags->json, &self->err));
    ASH_TRY(open_server(self));
    if (flags->view) {
        ASH_TRY(open_viewer(self));
    }
    if (flags->rounds != 1) {
        const ash_save_desc opening = {.sink = ash_bytes_sink(&self->opening)};
        ASH_TRY(ash_save(self->world, &opening, &self->err));
    }
    ASH_TRY(start_recording(self));

    char text[ASH_ADDRESS_TEXT_SIZE];
    const ash_address address = ash_udp_address(self->door.udp);
    monitor_note(&self->monitor, "serving %s on %s, waiting for %" PRIu32 " %s",
                 game_title(self->game, self->world).text, ash_udp_address_text(&address, text),
                 flags->players, flags->players == 1 ? "player" : "players");
    return join_bots(self);
}

static void tear_down(serve *self) {
    ash_inspector_destroy(self->inspector);
    ash_server_destroy(self->server);
    ash_world_destroy(self->world);
    ash_bytes_release(&self->briefing);
    ash_bytes_release(&self->opening);

    self->inspector = NULL;
    self->server = NULL;
    self->world = NULL;
}

/* ---- An allocation in a fleet ---- */

static bool has_clients(const serve *self) {
    bool found = false;
    for (uint32_t seat = 0; seat < self->flags.seats; seat++) {
        found |= ash_server_seat(self->server, seat) != NULL;
    }
    return found;
}

/* Reads the allocation's arguments as if they ended the command line. */
static ash_status read_allocation(serve *self, int argc, char **argv, serve_flags *flags) {
    int status;
    ash_error cause = {ASH_INVALID, "see above"};
    const game *chosen = read_flags(argc, argv, flags, &status)
                             ? match_choose(flags->game, &flags->match, &cause)
                             : NULL;
    return chosen && settle_flags(flags, chosen) == CLI_DONE
               ? ASH_OK
               : ash_fail(&self->err, ASH_INVALID,
                          "the allocation's annotations cannot be played: %s", cause.message);
}

/* It has served the command line's match from the start, in case the sidecar never speaks. */
static ash_status take_allocation(serve *self) {
    serve_flags flags = self->given;
    char *argv[FLEET_FLAGS + 3] = {(char[]){"serve"}};
    const int count = fleet_arguments(&self->fleet, flags.game, argv + 1);
    const bool has_any = count > 0;
    ASH_TRY(has_any ? read_allocation(self, count + 1, argv, &flags) : ASH_OK);

    const bool is_empty =
        ash_server_stage_of(self->server) == ASH_SERVER_LOBBY && !has_clients(self);
    monitor_note(&self->monitor, "allocated%s",
                 has_any && !is_empty ? ", too late for its settings" : "");
    if (!has_any || !is_empty) {
        return ASH_OK;
    }

    ASH_TRY(stop_recording(self));
    ASH_TRY(ledger_close(&self->ledger, self->world, &self->err));
    tear_down(self);

    self->flags = flags;
    self->game = match_choose(flags.game, &self->flags.match, &self->err);
    return self->game ? set_up(self) : self->err.status;
}

static ash_status follow_fleet(serve *self) {
    ash_secure *unaddressed = self->flags.door.public_address ? NULL : self->door.secure;

    return fleet_poll(&self->fleet, self->server, has_clients(self), unaddressed, &self->monitor)
               ? take_allocation(self)
               : ASH_OK;
}

/* ---- The match ---- */

static bool is_told_to_stop(const serve *self) {
    return cli_interrupted() || self->fleet.is_abandoned;
}

/* After an interrupt it takes nobody new, and those who are playing have the grace to finish in. */
static bool must_stop(serve *self) {
    if (!is_told_to_stop(self)) {
        return false;
    }
    if (!self->stop_at_ns) {
        self->stop_at_ns = ash_clock_ns() + self->flags.grace_ms * CLI_MILLISECOND;
        ash_server_close(self->server);
    }

    bool is_played = false;
    for (uint32_t i = 0; i < self->flags.seats; i++) {
        const ash_seat_info *seat = ash_server_seat(self->server, i);
        is_played |= seat && seat->member.playing;
    }
    return !is_played || ash_clock_ns() >= self->stop_at_ns;
}

static bool is_decided(serve *self) {
    return must_stop(self) || ash_tick(self->world) >= self->flags.last_tick ||
           self->game->outcome(self->world);
}

static ash_status poll_network(serve *self) {
    const bool in_lobby = ash_server_stage_of(self->server) == ASH_SERVER_LOBBY;

    /* The lobby runs no ticks, so it can afford to wake less often. */
    ash_udp_wait(self->door.udp, (in_lobby ? 20 : 1) * CLI_MILLISECOND);
    ASH_TRY(follow_fleet(self));
    monitor_poll(&self->monitor, self->world, self->server);
    (void)ash_inspector_poll(self->inspector);
    ASH_TRY(ash_server_poll(self->server, ash_clock_ns(), &self->err));
    note_lost_connections(self);

    if (in_lobby && ash_server_stage_of(self->server) == ASH_SERVER_PLAYING) {
        monitor_note(&self->monitor, "the match has started");
    }
    return ASH_OK;
}

static bool is_rested(serve *self) {
    return is_told_to_stop(self) || ash_tick(self->world) >= self->rest_until;
}

static ash_status play_until(serve *self, bool (*is_over)(serve *self)) {
    while (!is_over(self)) {
        ASH_TRY(poll_network(self));

        while (ash_server_due(self->server) && !is_over(self)) {
            const uint64_t began = ash_clock_ns();
            ASH_TRY(network_play_bots(self->game, self->world, self->bots, &self->err));
            ASH_TRY(ash_server_step(self->server, &self->err));
            monitor_tick(&self->monitor, ash_clock_ns() - began, ash_server_due(self->server));
        }
    }
    return ASH_OK;
}

/* The world plays on for a while first, so that the players see how the round has ended. The models
 * of those who have left are freed while the world still names the others. */
static ash_status next_round(serve *self) {
    ash_world *world = self->world;

    ASH_TRY(stop_recording(self));

    self->rest_until =
        ash_tick(world) + (uint64_t)SECONDS_BETWEEN_ROUNDS * ash_world_settings(world)->tick_rate;
    ASH_TRY(play_until(self, is_rested));
    if (is_told_to_stop(self)) {
        return ASH_OK;
    }
    ASH_TRY(ash_rewards_settle(world, &self->err));

    const ash_load_desc opening = {.data = self->opening.data, .size = self->opening.size};
    (void)ash_compact(world);
    ASH_TRY(ash_load(world, &opening, &self->err));

    self->round++;
    ASH_TRY(start_recording(self));
    return join_bots(self);
}

static ash_status play_round(serve *self) {
    ASH_TRY(play_until(self, is_decided));
    if (ash_server_stage_of(self->server) != ASH_SERVER_LOBBY) {
        monitor_outcome(&self->monitor, self->round, ash_tick(self->world),
                        self->game->outcome(self->world));
    }
    return ASH_OK;
}

static ash_status play(serve *self) {
    ASH_TRY(play_round(self));
    while (self->round != self->flags.rounds && !is_told_to_stop(self)) {
        ASH_TRY(next_round(self));
        ASH_TRY(is_told_to_stop(self) ? ASH_OK : play_round(self));
    }

    if (is_told_to_stop(self)) {
        monitor_note(&self->monitor, "interrupted at tick %" PRIu64, ash_tick(self->world));
    }
    return ASH_OK;
}

/* Gives each client the final state and hash, and waits until it has them or has timed out. */
static ash_status finish_clients(serve *self) {
    const uint64_t until =
        self->fleet.agones ? ash_clock_ns() + FLEET_WAIT_MS * CLI_MILLISECOND : UINT64_MAX;

    ash_server_finish(self->server);
    while (ash_server_stage_of(self->server) != ASH_SERVER_OVER && ash_clock_ns() < until) {
        ASH_TRY(poll_network(self));
    }
    for (uint32_t seat = 0; seat < self->flags.seats; seat++) {
        ash_server_kick(self->server, seat, "the server has shut down");
    }
    return ASH_OK;
}

/* ---- From start to end ---- */

static ash_status open_up(serve *self) {
    const serve_flags *flags = &self->flags;
    self->monitor.logs_json = strcmp(flags->log, "json") == 0;
    self->fleet.idle_ms = flags->idle_ms;
    ASH_TRY(fleet_open(&self->fleet, &self->err));
    if (self->fleet.agones && !flags->chose_grace) {
        self->given.grace_ms = self->flags.grace_ms = FLEET_GRACE_MS;
    }

    ASH_TRY(door_open(&self->door, &flags->door, flags->seats, &self->monitor, &self->err));
    if (flags->has_metrics) {
        ASH_TRY(monitor_serve(&self->monitor, flags->door.listen, (uint16_t)flags->metrics_port,
                              &self->err));
    }

    ash_agones_poll(self->fleet.agones, ash_clock_ns());
    ASH_TRY(set_up(self));
    ash_agones_ready(self->fleet.agones);
    return ASH_OK;
}

static int summarise(serve *self) {
    return self->flags.json
               ? report_json(&self->report, self->game, self->world, self->server, self->round)
               : report_print(&self->report, self->game, self->world, self->server);
}

static int serve_match(serve *self) {
    cli_catch_interrupts();
    ash_status status = open_up(self);
    if (status == ASH_OK) {
        status = play(self);
    }

    /* Before waiting for anyone, so that a kill that follows a SIGTERM finds it closed. */
    ash_error recording_err;
    const ash_status recorded =
        recording_stop(self->world, self->recording, status == ASH_OK, &recording_err);
    ash_error ledger_err;
    const ash_status paid = ledger_close(&self->ledger, self->world, &ledger_err);
    if (paid != ASH_OK) {
        (void)cli_fail(&ledger_err);
    }
    if (status == ASH_OK) {
        status = finish_clients(self);
    }

    if (status != ASH_OK) {
        return outputs_fail(&self->outputs, "serve", &self->err);
    }
    const int reported = recorded == ASH_OK ? summarise(self) : cli_fail(&recording_err);
    return paid == ASH_OK ? reported : CLI_FAILED;
}

int serve_command(int argc, char **argv) {
    serve self = {.flags = {.seed = 1,
                            .last_tick = UINT64_MAX,
                            .door = {.listen = "127.0.0.1", .port = MATCH_PORT},
                            .log = "text",
                            .idle_ms = 60000,
                            .players = 1,
                            .hold_ms = 60000,
                            .rounds = 1},
                  .round = 1};
    int status;
    if (!read_flags(argc, argv, &self.flags, &status)) {
        return status;
    }

    self.given = self.flags;
    self.game = match_choose(self.flags.game, &self.flags.match, &self.err);
    if (!self.game) {
        return cli_fail(&self.err);
    }

    status = settle_flags(&self.flags, self.game);
    if (status == CLI_DONE) {
        status = serve_match(&self);
    }

    tear_down(&self);
    door_close(&self.door);
    monitor_close(&self.monitor);
    (void)fflush(stdout);
    fleet_close(&self.fleet);
    ash_list_release(NULL, &self.report.clients);
    return status;
}
