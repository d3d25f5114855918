/* join.c: `ashlar join` plays in a served match as a bot, and checks its hash against the server's.
 * Every datagram goes through an ash_link, which adds the faults that the flags ask for, or none.
 */
#include "net/client.h"
#include "net/secure.h"
#include "tools/commands/match.h"
#include "tools/commands/playback.h"
#include "tools/commands/summary.h"
#include "tools/commands/ticket.h"
#include "tools/games/marksman.h"
#include "tools/games/network.h"

#include <inttypes.h>

enum { MAX_LATENCY_MS = 5000, MOST_REORDERED_MS = 100 };

typedef struct join_flags {
    const char *address;
    uint32_t port;
    const char *name;
    uint32_t team;
    uint32_t avatar;
    uint32_t frame;
    uint32_t banner;
    const char *machine;
    const char *dump;
    const char *password_file;
    const char *token;
    uint32_t timeout_ms;
    uint64_t last_tick;
    uint32_t speed;

    double loss;
    double duplication;
    double reordering;
    uint32_t latency_ms;
    uint32_t jitter_ms;
    uint64_t seed;
    bool json;
} join_flags;

typedef struct join {
    join_flags flags;
    const game *game;
    ash_udp *udp;
    ash_link *link;
    ash_transport transport;
    ash_secure *secure;
    ash_client *client;
    ash_world *world;
    ticket ticket;
    ash_bytes model;
    marksman hits;
    ash_error err;
} join;

static bool read_flags(int argc, char **argv, join_flags *flags, int *status) {
    const cli_option options[] = {
        {"ADDRESS", .text = &flags->address, .optional = true,
         .help = "the server: 127.0.0.1:7777, [::1]:7777 or a host's name"},
        {"--token", "FILE", "a connect token, which names its servers unless ADDRESS is given",
         .text = &flags->token},
        {"--port", "N", "the port, if ADDRESS has none (default 7777)", .u32 = &flags->port,
         .least = 1, .most = UINT16_MAX},
        {"--name", "NAME", "the player's name (default Guest)", .text = &flags->name},
        {"--team", "N", "the team to ask for, from 1 (default: the smallest)", .u32 = &flags->team,
         .least = 1, .most = ASH_MAX_CLIENTS},
        {"--avatar", "N", "the number of the player's avatar", .u32 = &flags->avatar},
        {"--frame", "N", "of its frame", .u32 = &flags->frame},
        {"--banner", "N", "and of their banner", .u32 = &flags->banner},
        {"--machine", "FILE", "a .vox model to drive, in place of the mission's",
         .text = &flags->machine},
        {"--password-file", "FILE", "the password is on its first line",
         .text = &flags->password_file},
        {"--timeout", "MS", "give up after this long without an answer (default 10000)",
         .u32 = &flags->timeout_ms, .least = 1, .most = MATCH_MAX_TIMEOUT_MS},
        {"--ticks", "N", "leave if the match goes past tick N", .u64 = &flags->last_tick,
         .least = 1},
        {"--speed", "N",
         "only a check: a client follows its server's speed, and says if that is not N",
         .u32 = &flags->speed, .least = 1},
        {"--loss", "FRACTION", "drop this share of datagrams, each way", .real = &flags->loss,
         .most = 1},
        {"--latency", "MS", "delay datagrams by this much, each way", .u32 = &flags->latency_ms,
         .most = MAX_LATENCY_MS},
        {"--jitter", "MS", "and by up to this much more", .u32 = &flags->jitter_ms,
         .most = MAX_LATENCY_MS},
        {"--duplicate", "FRACTION", "deliver this share twice", .real = &flags->duplication,
         .most = 1},
        {"--reorder", "FRACTION", "hold this share back, so that later ones pass them",
         .real = &flags->reordering, .most = 1},
        {"--seed", "N", "the seed of those faults", .u64 = &flags->seed},
        {"--dump", "FILE", "write the client's world as JSON at the end", .text = &flags->dump},
        {"--json", .help = "print one JSON object", .flag = &flags->json},
        {0},
    };

    if (!cli_parse(argc, argv, "Joins a served match and plays it as a bot.", options, status)) {
        return false;
    }
    if (!flags->address && !flags->token) {
        *status = cli_usage("join", "it needs ADDRESS, or --token");
        return false;
    }
    if (strlen(flags->name) > ASH_MAX_MEMBER_NAME) {
        *status = cli_usage("join", "--name takes up to %d bytes", ASH_MAX_MEMBER_NAME);
        return false;
    }
    return true;
}

/* ---- Connecting ---- */

static ash_status open_transport(join *self) {
    const join_flags *flags = &self->flags;
    const ash_udp_desc server = {
        .host = flags->address, .port = (uint16_t)flags->port, .roams = !flags->address};
    self->udp = ash_udp_create(&server, &self->err);
    if (!self->udp) {
        return self->err.status;
    }

    const ash_link_desc faults = {
        .seed = flags->seed,
        .loss = (float)flags->loss,
        .duplication = (float)flags->duplication,
        .reordering = (float)flags->reordering,
        .delay_ns = flags->latency_ms * CLI_MILLISECOND,
        .jitter_ns = flags->jitter_ms * CLI_MILLISECOND,
    };
    self->link = ash_link_create(&faults, &self->err);
    if (!self->link) {
        return self->err.status;
    }

    const ash_transport udp = ash_udp_transport(self->udp);
    return ash_link_wrap(self->link, &udp, &self->transport, &self->err);
}

static ash_status present_token(join *self, ash_client_desc *desc) {
    const char *path = self->flags.token;
    const ash_address server = ash_udp_server(self->udp);
    ash_bytes file = {0};
    ash_token token;
    ash_status status = ash_file_read(path, (size_t)4 * ASH_TOKEN_SIZE, &file, &self->err);

    if (status == ASH_OK &&
        ash_token_read(NULL, NULL, file.data, file.size, &token, &self->err) != ASH_OK) {
        status = ash_fail(&self->err, ASH_BAD_DATA, "%.200s: %s", path, self->err.message);
    } else if (status == ASH_OK) {
        self->secure =
            ash_secure_dial(&(ash_secure_dial_desc){self->transport, file.data, file.size,
                                                    .server = self->flags.address ? &server : NULL},
                            &self->err);
        status = self->secure ? ASH_OK : self->err.status;
    }

    /* Each server may take the token's time-out to stay silent, and the last should be heard out.
     */
    if (status == ASH_OK) {
        const uint64_t seconds = (uint64_t)ASH_MAX(token.timeout, 0) * (token.servers.count + 1);
        desc->timeout_ns =
            desc->timeout_ns ? desc->timeout_ns : ASH_MAX(seconds, 10) * 1000 * CLI_MILLISECOND;
        desc->transport = ash_secure_transport(self->secure);
        ash_wipe(file.data, file.size);
    }
    ash_wipe(&token, sizeof token);
    ash_bytes_release(&file);
    return status;
}

static ash_status open_client(join *self) {
    const join_flags *flags = &self->flags;
    char password[MATCH_MAX_PASSWORD + 1];
    ash_client_desc desc = {.password = password,
                            .timeout_ns = flags->timeout_ms * CLI_MILLISECOND};

    ASH_TRY(match_read_password(flags->password_file, password, &self->err));
    if (flags->machine) {
        ASH_TRY(ash_file_read(flags->machine, ASH_MAX_MODEL_FILE, &self->model, &self->err));
        if (self->model.size == 0) {
            return ash_fail(&self->err, ASH_BAD_DATA, "%.250s: the file is empty", flags->machine);
        }
    }
    ASH_TRY(open_transport(self));

    desc.server = ash_udp_server(self->udp);
    desc.transport = self->transport;
    if (flags->token) {
        ASH_TRY(present_token(self, &desc));
    }

    /* A token says who the player is, so no secret is kept for it. */
    self->client = flags->token
                       ? ash_client_create(&desc, &self->err)
                       : ticket_create_client(&self->ticket, desc, flags->name, &self->err);
    return self->client ? ASH_OK : self->err.status;
}

/* The server's label says which game to make a replica of. */
static ash_status take_seat(join *self) {
    const ash_client_info *info = ash_client_info_of(self->client);
    if (self->flags.team > info->teams) {
        return ash_fail(&self->err, ASH_INVALID,
                        "there is no team %" PRIu32 ": %s has %" PRIu32 " to pick from",
                        self->flags.team, game_title_in(info->label).text, info->teams);
    }

    if (self->flags.speed != 0 && self->flags.speed != info->speed) {
        cli_note("ashlar: playing at the server's speed of %" PRIu32
                 ", and not at --speed %" PRIu32,
                 info->speed, self->flags.speed);
    }

    const ash_join_desc desc = {.name = self->flags.name,
                                .avatar = self->flags.avatar,
                                .frame = self->flags.frame,
                                .banner = self->flags.banner,
                                .upload = self->model.data,
                                .upload_size = self->model.size};
    ASH_TRY(network_join(self->client, desc, &self->game, &self->world, &self->err));
    ASH_TRY(marksman_watch(&self->hits, self->world, self->client, &self->err));
    return ash_client_set_team(self->client, self->flags.team, &self->err);
}

/* ---- Playing ---- */

/* A client has one input a tick, so any more that a bot has are dropped. */
static ash_status send_input(void *client, uint32_t player, const ash_component *type,
                             const void *value) {
    (void)player;
    (void)ash_client_submit_id(client, type, value);
    return ASH_OK;
}

static ash_status play_due_ticks(join *self) {
    const game_controls controls = {ash_client_info_of(self->client)->self.player, send_input,
                                    self->client};

    while (ash_client_due(self->client)) {
        const ash_status status =
            self->game->bot ? self->game->bot(self->world, &controls) : ASH_OK;
        if (status != ASH_OK) {
            return ash_fail(&self->err, status, "the bot failed: %s", ash_status_text(status));
        }
        ASH_TRY(ash_client_step(self->client, &self->err));
    }
    return ASH_OK;
}

static ash_status play(join *self) {
    const ash_client_info *info = ash_client_info_of(self->client);

    while (info->stage != ASH_CLIENT_FINISHED && info->server_tick <= self->flags.last_tick &&
           !cli_interrupted()) {
        const ash_client_stage before = info->stage;
        ash_udp_wait(self->udp, CLI_MILLISECOND);
        ASH_TRY(ash_client_poll(self->client, ash_clock_ns(), &self->err));

        if (info->stage != before && info->stage == ASH_CLIENT_LOBBY) {
            cli_note("ashlar: in the lobby of %s", game_title_in(info->label).text);
        }
        if (info->stage != before && info->stage == ASH_CLIENT_PLAYING) {
            cli_note("ashlar: playing %s as player %" PRIu32, game_title_in(info->label).text,
                     info->self.player);
        }
        if (info->stage != before && info->stage == ASH_CLIENT_CONNECTING) {
            cli_note("ashlar: the connection was lost, and is being made again");
        }
        if (info->stage == ASH_CLIENT_GREETED && !self->world) {
            ASH_TRY(take_seat(self));
        }
        ASH_TRY(play_due_ticks(self));
    }
    return self->world ? ASH_OK
                       : ash_fail(&self->err, ASH_IO, "interrupted before the server answered");
}

/* The goodbye is delayed like any other datagram, and must leave before the program ends. */
static void let_delayed_datagrams_go(const join *self) {
    const join_flags *flags = &self->flags;
    const uint64_t delay_ms = (uint64_t)flags->latency_ms + flags->jitter_ms +
                              (flags->reordering > 0 ? MOST_REORDERED_MS : 0);

    ash_datagram unwanted;
    (void)self->transport.receive(self->transport.user, ash_clock_ns() + delay_ms * CLI_MILLISECOND,
                                  &unwanted);
}

/* ---- The summary ---- */

static int report(join *self) {
    const ash_client_info *info = ash_client_info_of(self->client);
    const bool finished = info->stage == ASH_CLIENT_FINISHED;
    const uint64_t hash = ash_client_hash(self->client);

    if (finished && hash != info->server_hash) {
        cli_note("ashlar: the replicated hash is %016" PRIx64 " here, and %016" PRIx64
                 " on the server",
                 hash, info->server_hash);
    }
    const int verdict = finished && hash != info->server_hash ? CLI_FAILED : CLI_DONE;

    if (self->flags.json) {
        ash__json json = cli_json_begin(&(ash_bytes){0});
        ash__json_string(&json, "game", game_title_in(info->label).text);
        ash__json_string(&json, "name", info->self.name);
        ash__json_uint(&json, "player", info->self.player);
        ash__json_uint(&json, "team", info->self.team);
        ash__json_boolean(&json, "finished", finished);
        ash__json_uint(&json, "ticks", info->server_tick);
        ash__json_hex(&json, "replicated_hash", hash);
        ash__json_uint(&json, "bytes_sent", info->traffic.bytes_sent);
        ash__json_uint(&json, "bytes_received", info->traffic.bytes_received);
        ash__json_uint(&json, "corrections", info->corrections);
        ash__json_uint(&json, "hits_seen", self->hits.seen);
        ash__json_uint(&json, "hits_confirmed", self->hits.confirmed);
        ash__json_uint(&json, "hits_on_the_block", self->hits.on_the_block);
        return cli_json_print(&json) == CLI_DONE ? verdict : CLI_FAILED;
    }

    summary_line("game", "%s, as player %" PRIu32, game_title_in(info->label).text,
                 info->self.player);
    summary_line("ticks", "%" PRIu64 "%s", info->server_tick,
                 finished ? "" : ", and left before the end");
    summary_line("replicated hash", "%016" PRIx64 "%s", hash,
                 finished && verdict == CLI_DONE ? ", the same as the server's" : "");
    summary_line("traffic", "%" PRIu64 " bytes sent, %" PRIu64 " received",
                 info->traffic.bytes_sent, info->traffic.bytes_received);
    summary_line("corrections", "%" PRIu64, info->corrections);
    if (self->hits.seen > 0) {
        summary_line("hits", "%" PRIu64 " seen, %" PRIu64 " confirmed", self->hits.seen,
                     self->hits.confirmed);
    }
    summary_print_scoreboard(self->world);
    return verdict;
}

static ash_status take_part(join *self) {
    ASH_TRY(open_client(self));
    if (play(self) != ASH_OK) {
        return ash_fail(&self->err, self->err.status, "%s: %s",
                        self->flags.address ? self->flags.address : self->flags.token,
                        self->err.message);
    }
    return self->flags.dump ? playback_dump(self->world, self->flags.dump, &self->err) : ASH_OK;
}

int join_command(int argc, char **argv) {
    join self = {.flags = {.port = MATCH_PORT, .name = "Guest", .last_tick = UINT64_MAX}};
    int status;
    if (!read_flags(argc, argv, &self.flags, &status)) {
        return status;
    }

    outputs written = {.list = {{"--dump", self.flags.dump, .is_text = true}}};
    outputs_spare(&written, self.flags.password_file);
    outputs_spare(&written, self.flags.machine);
    outputs_spare(&written, self.flags.token);
    if (outputs_check(&written, &self.err) != ASH_OK) {
        return outputs_fail(&written, "join", &self.err);
    }

    cli_catch_interrupts();
    status = take_part(&self) == ASH_OK ? report(&self) : cli_fail(&self.err);

    ticket_close(&self.ticket, self.client);
    ash_client_destroy(self.client);
    ash_secure_destroy(self.secure);
    if (self.client) {
        let_delayed_datagrams_go(&self);
    }
    ash_link_destroy(self.link);
    ash_udp_destroy(self.udp);
    ash_world_destroy(self.world);
    ash_bytes_release(&self.model);
    marksman_release(&self.hits);
    return status;
}
