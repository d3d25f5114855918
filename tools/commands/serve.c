/* serve.c: `ashlar serve` runs a match for clients that join it over UDP. One thread polls the
 * network and runs the ticks that are due, by turns. */
#include "net/server.h"
#include "tools/commands/ledger.h"
#include "tools/commands/match.h"
#include "tools/commands/outputs.h"
#include "tools/commands/playback.h"
#include "tools/commands/summary.h"
#include "tools/commands/viewer.h"
#include "tools/games/network.h"

#include <inttypes.h>
#include <stdio.h>

enum { LEAST_SEATS = 16, MAX_SPEED = 1000, MAX_LISTED_CLIENTS = 4096, SECONDS_BETWEEN_ROUNDS = 5 };

typedef struct serve_flags {
    const char *game;
    game_options match;
    uint64_t seed;
    uint64_t last_tick;
    const char *listen;
    uint32_t port;
    uint32_t ws_port;
    bool has_websocket;
    const char *ws_origin;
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
    const char *password_file;
    const char *record;
    const char *ledger;
    bool view;
    bool json;
} serve_flags;

/* A client that has played, as it was when it went. */
typedef struct past_client {
    ash_seat_info seat;
    uint64_t hash;
} past_client;

typedef struct serve {
    serve_flags flags;
    outputs outputs;
    const game *game;
    ash_world *world;
    ash_bytes briefing;
    ash_bytes opening; /* A save, which each later round starts from. */
    uint32_t round;
    uint64_t rest_until;
    char round_record[ASH_FILE_PATH_SPACE];
    network_bots bots;
    ash_udp *udp;
    ash_websocket *websocket;
    ash_server *server;
    ash_file *recording;
    ledger ledger;
    ash_inspector *inspector;
    bool was_held[ASH_MAX_CLIENTS];
    ASH_LIST(past_client) clients;
    ash_error err;
} serve;

/* ---- The command line ---- */

static bool read_flags(int argc, char **argv, serve_flags *flags, int *status) {
    const cli_option options[] = {
        {"GAME", .text = &flags->game,
         .help = "a sample game (see `ashlar --help`), or the path of a scene file"},
        {"--port", "N", "the UDP port (default 7777); 0 takes any that is free",
         .u32 = &flags->port, .most = UINT16_MAX},
        {"--listen", "ADDRESS", "where to listen (default 127.0.0.1); 0.0.0.0 or :: is everywhere",
         .text = &flags->listen},
        {"--ws-port", "N", "take browsers too, by WebSocket on this TCP port; 0 takes any",
         .u32 = &flags->ws_port, .most = UINT16_MAX, .given = &flags->has_websocket},
        {"--ws-origin", "SITE",
         "whose pages may join, as https://game.example (default: loopback's)",
         .text = &flags->ws_origin},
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
         .text = &flags->password_file},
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
    (void)user;
    cli_note("ashlar: \"%s\" joined as player %" PRIu32, seat->member.name, seat->member.player);
}

static void note_lost_connections(serve *self) {
    for (uint32_t i = 0; i < self->flags.seats; i++) {
        const ash_seat_info *seat = ash_server_seat(self->server, i);

        if (seat && seat->held != self->was_held[i] && seat->member.playing) {
            cli_note("ashlar: \"%s\", player %" PRIu32 ", %s", seat->member.name,
                     seat->member.player,
                     seat->held ? "has lost their connection, and their seat is held" : "is back");
        }
        self->was_held[i] = seat && seat->held;
    }
}

/* Every client passes through here, those that stay to the end too. Its hash can be had only now.
 */
static void note_leave(void *user, const ash_seat_info *seat, const char *reason) {
    serve *self = user;
    if (!seat->member.name[0] && !seat->member.playing) {
        cli_note("ashlar: a client has gone before it had a seat: %s", reason);
    } else if (!seat->finished) {
        cli_note("ashlar: \"%s\", player %" PRIu32 ", has gone: %s", seat->member.name,
                 seat->member.player, reason);
    }

    if (seat->member.playing && self->clients.count < MAX_LISTED_CLIENTS) {
        const past_client client = {*seat, ash_server_hash(self->server, seat->member.seat)};
        if (!ash_list_push(NULL, &self->clients, client)) {
            cli_note("ashlar: out of memory: that client will be missing from the summary");
        }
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
    ash_address address;
    ASH_TRY(match_read_password(flags->password_file, password, &self->err));
    ASH_TRY(ash_udp_address_read(flags->listen, (uint16_t)flags->port, &address, &self->err));

    self->udp = ash_udp_create(&(ash_udp_desc){.listen = &address}, &self->err);
    if (!self->udp) {
        return self->err.status;
    }

    ash_transport transport = ash_udp_transport(self->udp);
    if (flags->has_websocket) {
        const ash_websocket_desc websocket = {flags->listen, (uint16_t)flags->ws_port,
                                              flags->ws_origin, 4 * flags->seats,
                                              .beside = transport};
        self->websocket = ash_websocket_create(&websocket, &self->err);
        if (!self->websocket) {
            return self->err.status;
        }

        transport = ash_websocket_transport(self->websocket);
        cli_note("ashlar: browsers join on WebSocket port %u", ash_websocket_port(self->websocket));
    }

    const ash_server_desc desc = {
        .transport = transport,
        .password = password,
        .seats = flags->seats,
        .start_with = flags->players,
        .seats_a_host = flags->seats_a_host,
        .speed = flags->speed,
        .hold_ns = flags->hold_ms * CLI_MILLISECOND,
        .timeout_ns = flags->timeout_ms * CLI_MILLISECOND,
        .on_join = note_join,
        .on_leave = note_leave,
        .user = self,
        .briefing = self->briefing.data,
        .briefing_size = self->briefing.size,
    };
    self->server = network_serve(self->game, self->world, desc, &flags->models, &self->err);
    return self->server ? ASH_OK : self->err.status;
}

static ash_status write_clients(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = {.out = out};
    (void)err;

    ash__json_open(&json, NULL, '[');
    for (uint32_t number = 0; number < ASH_MAX_CLIENTS; number++) {
        const ash_seat_info *seat = ash_server_seat(request->user, number);
        if (seat) {
            ash__json_open(&json, NULL, '{');
            ash__json_string(&json, "name", seat->member.name);
            ash__json_uint(&json, "team", seat->member.team);
            ash__json_boolean(&json, "held", seat->held);
            ash__json_uint(&json, "roundTrip", seat->traffic.round_trip_ns);
            ash__json_real(&json, "behind", seat->ticks_behind, true);
            ash__json_uint(&json, "late", seat->inputs_late);
            ash__json_uint(&json, "sent", seat->traffic.bytes_sent);
            ash__json_uint(&json, "received", seat->traffic.bytes_received);
            ash__json_close(&json, '}');
        }
    }
    ash__json_close(&json, ']');
    return ASH_OK;
}

static ash_status open_viewer(serve *self) {
    const ash_name title = game_title(self->game, self->world);
    const ash_inspector_desc desc = {.title = title.text, .watch_only = true};
    self->inspector = view_open(self->world, desc, &self->err);
    if (!self->inspector) {
        return self->err.status;
    }

    cli_note("ashlar: watch at %s", ash_inspector_url(self->inspector));
    const ash_view_desc clients = {"clients", ASH_VIEW_WORLD, write_clients, self->server};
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

/* The recording is opened last, since opening it empties the file. */
static ash_status set_up(serve *self) {
    serve_flags *flags = &self->flags;
    self->outputs = (outputs){.list = {{"--record", flags->record, .is_appended = true},
                                       {"--ledger", flags->ledger, .is_appended = true}}};
    outputs_spare(&self->outputs, flags->password_file);
    flags->match.files = outputs_files(&self->outputs);
    flags->match.briefing = &self->briefing;

    self->world = game_create_world(self->game, &(ash_world_desc){.seed = flags->seed}, &self->err);
    if (!self->world) {
        return self->err.status;
    }

    ASH_TRY(game_start(self->game, self->world, &flags->match, &self->err));
    ASH_TRY(outputs_check(&self->outputs, &self->err));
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
    const ash_address address = ash_udp_address(self->udp);
    cli_note("ashlar: serving %s on %s, waiting for %" PRIu32 " %s",
             game_title(self->game, self->world).text, ash_udp_address_text(&address, text),
             flags->players, flags->players == 1 ? "player" : "players");
    return join_bots(self);
}

/* ---- The match ---- */

static bool is_decided(serve *self) {
    return cli_interrupted() || ash_tick(self->world) >= self->flags.last_tick ||
           self->game->outcome(self->world);
}

static ash_status poll_network(serve *self) {
    const bool in_lobby = ash_server_stage_of(self->server) == ASH_SERVER_LOBBY;

    /* The lobby runs no ticks, so it can afford to wake less often. */
    ash_udp_wait(self->udp, (in_lobby ? 20 : 1) * CLI_MILLISECOND);
    (void)ash_inspector_poll(self->inspector);
    ASH_TRY(ash_server_poll(self->server, cli_nanoseconds(), &self->err));
    note_lost_connections(self);

    if (in_lobby && ash_server_stage_of(self->server) == ASH_SERVER_PLAYING) {
        cli_note("ashlar: the match has started");
    }
    return ASH_OK;
}

static bool is_rested(serve *self) {
    return cli_interrupted() || ash_tick(self->world) >= self->rest_until;
}

static ash_status play_until(serve *self, bool (*is_over)(serve *self)) {
    while (!is_over(self)) {
        ASH_TRY(poll_network(self));

        while (ash_server_due(self->server) && !is_over(self)) {
            ASH_TRY(network_play_bots(self->game, self->world, self->bots, &self->err));
            ASH_TRY(ash_server_step(self->server, &self->err));
        }
    }
    return ASH_OK;
}

/* The world plays on for a while first, so that the players see how the round has ended. The models
 * of those who have left are freed while the world still names the others. */
static ash_status next_round(serve *self) {
    ash_world *world = self->world;
    const char *outcome = self->game->outcome(world);
    cli_note("ashlar: round %" PRIu32 " has ended at tick %" PRIu64 ": %s", self->round,
             ash_tick(world), outcome ? outcome : "undecided");

    ash_file *recording = self->recording;
    self->recording = NULL;
    ASH_TRY(recording_stop(world, recording, true, &self->err));

    self->rest_until =
        ash_tick(world) + (uint64_t)SECONDS_BETWEEN_ROUNDS * ash_world_settings(world)->tick_rate;
    ASH_TRY(play_until(self, is_rested));
    if (cli_interrupted()) {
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

static ash_status play(serve *self) {
    ASH_TRY(play_until(self, is_decided));
    while (self->round != self->flags.rounds && !cli_interrupted()) {
        ASH_TRY(next_round(self));
        ASH_TRY(play_until(self, is_decided));
    }

    if (cli_interrupted()) {
        cli_note("ashlar: interrupted at tick %" PRIu64, ash_tick(self->world));
    }
    return ASH_OK;
}

/* Gives each client the final state and hash, and waits until it has them or has timed out. */
static ash_status finish_clients(serve *self) {
    ash_server_finish(self->server);
    while (ash_server_stage_of(self->server) != ASH_SERVER_OVER) {
        ASH_TRY(poll_network(self));
    }
    return ASH_OK;
}

/* ---- The summary ---- */

/* By player, so that the summary does not depend on the order in which clients went. */
static int compare_clients(const void *first, const void *second) {
    const ash_seat_info *a = &((const past_client *)first)->seat;
    const ash_seat_info *b = &((const past_client *)second)->seat;
    if (a->member.player != b->member.player) {
        return a->member.player < b->member.player ? -1 : 1;
    }
    return (int)a->finished - (int)b->finished;
}

static void add_client_json(ash__json *json, const past_client *client) {
    const ash_seat_info *seat = &client->seat;

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", seat->member.name);
    ash__json_uint(json, "player", seat->member.player);
    ash__json_uint(json, "team", seat->member.team);
    ash__json_boolean(json, "finished", seat->finished);
    ash__json_uint(json, "resumes", seat->resumes);
    ash__json_hex(json, "replicated_hash", client->hash);
    ash__json_uint(json, "bytes_sent", seat->traffic.bytes_sent);
    ash__json_uint(json, "bytes_received", seat->traffic.bytes_received);
    ash__json_close(json, '}');
}

static int report_json(serve *self) {
    const ash_traffic traffic = ash_server_traffic(self->server);
    ash__json json = cli_json_begin(&(ash_bytes){0});

    summary_json(&json, self->game, self->world);
    ash__json_uint(&json, "rounds", self->round);
    ash__json_hex(&json, "replicated_hash", ash_server_hash(self->server, ASH_WHOLE_VIEW));
    ash__json_uint(&json, "bytes_sent", traffic.bytes_sent);
    ash__json_uint(&json, "bytes_received", traffic.bytes_received);

    ash__json_open(&json, "clients", '[');
    for (uint32_t i = 0; i < self->clients.count; i++) {
        add_client_json(&json, &self->clients.items[i]);
    }
    ash__json_close(&json, ']');
    return cli_json_print(&json);
}

static int report(serve *self) {
    ash_sort(self->clients.items, self->clients.count, sizeof(past_client), compare_clients);
    if (self->flags.json) {
        return report_json(self);
    }

    const ash_traffic traffic = ash_server_traffic(self->server);
    summary_print(self->game, self->world);
    summary_line("replicated hash", "%016" PRIx64, ash_server_hash(self->server, ASH_WHOLE_VIEW));
    summary_line("traffic", "%" PRIu64 " bytes sent, %" PRIu64 " received", traffic.bytes_sent,
                 traffic.bytes_received);

    for (uint32_t i = 0; i < self->clients.count; i++) {
        const past_client *client = &self->clients.items[i];
        summary_line("client", "%016" PRIx64 ", player %" PRIu32 ", \"%s\"%s", client->hash,
                     client->seat.member.player, client->seat.member.name,
                     client->seat.finished ? "" : ", gone before the end");
    }
    summary_print_scoreboard(self->world);
    return CLI_DONE;
}

static int serve_match(serve *self) {
    cli_catch_interrupts();
    ash_status status = set_up(self);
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
    const int reported = recorded == ASH_OK ? report(self) : cli_fail(&recording_err);
    return paid == ASH_OK ? reported : CLI_FAILED;
}

int serve_command(int argc, char **argv) {
    serve self = {.flags = {.seed = 1,
                            .last_tick = UINT64_MAX,
                            .listen = "127.0.0.1",
                            .port = MATCH_PORT,
                            .players = 1,
                            .hold_ms = 60000,
                            .rounds = 1},
                  .round = 1};
    int status;
    if (!read_flags(argc, argv, &self.flags, &status)) {
        return status;
    }

    self.game = match_choose(self.flags.game, &self.flags.match, &self.err);
    if (!self.game) {
        return cli_fail(&self.err);
    }

    status = settle_flags(&self.flags, self.game);
    if (status == CLI_DONE) {
        status = serve_match(&self);
    }

    ash_inspector_destroy(self.inspector);
    ash_server_destroy(self.server);
    ash_websocket_destroy(self.websocket);
    ash_udp_destroy(self.udp);
    ash_world_destroy(self.world);
    ash_bytes_release(&self.briefing);
    ash_bytes_release(&self.opening);
    ash_list_release(NULL, &self.clients);
    return status;
}
