/* play.c: `ashlar play` runs the game of tools/play/, and serves its page on loopback. The page
 * talks to it over a WebSocket, under the viewer's guards. */
#include "tools/play/play.h"

#include "net/http/websocket.h"
#include "sim/base/file.h"
#include "tools/commands/match.h"

#include <stdio.h>
#include <time.h>

enum { SLOTS = 16, REPLACED = 4000, BROKEN = 1011 };

/* Made by tools/build/embed.sh. */
extern const ash_page_file play_page[];

typedef struct station {
    char folder[ASH_MAX_FILE_PATH];
    ash__http_server server;
    uint64_t page; /* The serial of the connection that has the game. */
    ash_udp *udp;
    play *game;
} station;

/* ---- The platform ---- */

typedef struct path {
    char text[ASH_FILE_PATH_SPACE];
} path;

static path path_of(const station *self, const char *name) {
    path whole;
    snprintf(whole.text, sizeof whole.text, "%s/%s", self->folder, name);
    return whole;
}

static ash_status load(void *self, const char *name, ash_bytes *bytes, ash_error *err) {
    return ash_file_read(path_of(self, name).text, PLAY_MAX_REQUEST, bytes, err);
}

static ash_status store(void *self, const char *name, const void *data, size_t size,
                        ash_error *err) {
    return ash_file_replace(path_of(self, name).text, data, size, err);
}

static ash_status connect_to(void *user, const char *address, ash_transport *transport,
                             ash_address *server, ash_error *err) {
    station *self = user;
    ash_udp_destroy(self->udp);
    self->udp = ash_udp_create(&(ash_udp_desc){.host = address, .port = MATCH_PORT}, err);
    if (!self->udp) {
        return err->status;
    }

    *transport = ash_udp_transport(self->udp);
    *server = ash_udp_server(self->udp);
    return ASH_OK;
}

static uint64_t seconds(void) {
    return (uint64_t)time(NULL);
}

/* ---- The page ---- */

/* Files are where `make web` puts them. */
static int answer_request(void *user, const ash__http_request *request, ash_bytes *out) {
    ash__slice name = request->path;
    (void)user;

    if (request->is_api) {
        return ash__slice_is(name, "play") ? ash__websocket_accept(request, out)
                                           : ASH__HTTP_NOT_FOUND;
    }
    if (ash__slice_drop(&name, "net/inspect/page/")) {
        return ash__http_respond_file(out, ash_viewer_page, name);
    }

    (void)ash__slice_drop(&name, "tools/play/page/");
    return ash__http_respond_file(out, play_page, name);
}

/* The page that opened last has the game. It waits for each reply, so one at a time is enough. */
static void answer_page(station *self, ash__http_connection *connection) {
    ash__slice request;
    self->page = ASH_MAX(self->page, connection->serial);

    if (connection->serial != self->page) {
        ash__websocket_close(connection, REPLACED);
    } else if (connection->out.size == 0 &&
               ash__websocket_take(connection, PLAY_MAX_REQUEST, &request)) {
        const ash_bytes *reply =
            play_answer(self->game, ash_clock_ns(), request.data, request.size);

        if (reply->failed) {
            ash__websocket_close(connection, BROKEN);
        }
        ash__websocket_put(connection, reply->data, reply->size);
        ash__http_flush(connection);
    }
}

static ash_status run(station *self, play_platform platform, uint16_t port, ash_error *err) {
    const ash__http_desc http = {.port = port, .slots = SLOTS, .max_message = PLAY_MAX_REQUEST};
    ASH_TRY(cli_own_folder("play", self->folder, sizeof self->folder, err));
    ASH_TRY(ash__http_server_open(&self->server, &http, err));

    self->game = play_create(&platform);
    if (!self->game) {
        return ash_no_memory(err);
    }

    cli_note("ashlar: your machines and inventory are kept in %s. Ctrl-C stops the game.",
             self->folder);
    printf("http://127.0.0.1:%u/#token=%s\n", self->server.guard.port, self->server.guard.token);
    fflush(stdout);

    while (!cli_interrupted()) {
        ash__http_server_poll(&self->server, answer_request, self);
        for (uint32_t i = 0; i < SLOTS; i++) {
            if (self->server.connections[i].is_socket) {
                answer_page(self, &self->server.connections[i]);
            }
        }

        play_poll(self->game, ash_clock_ns());
        cli_sleep(CLI_MILLISECOND);
    }
    return ASH_OK;
}

/* A scene is read again for each match, so that it can be edited meanwhile. */
static ash_status check_game(const char *name, ash_error *err) {
    game_options options = {0};
    const game *chosen = match_choose(name, &options, err);
    ash_world *world = chosen ? game_create_world(chosen, NULL, err) : NULL;
    const ash_status status = world ? game_start(chosen, world, &options, err) : err->status;

    ash_world_destroy(world);
    return status;
}

int play_command(int argc, char **argv) {
    station self = {.page = 0};
    play_platform platform = {load, store, connect_to, seconds, &self, .folder = self.folder};
    uint32_t port = 0;
    const cli_option options[] = {
        {"GAME", .text = &platform.game, .optional = true,
         .help = "a sample game or a scene file, for the menu to offer first"},
        {"--port", "N", "the port of the page (default: any that is free)", .u32 = &port,
         .most = UINT16_MAX},
        {"--join", "ADDRESS", "join that server, as `ashlar join` takes it",
         .text = &platform.address},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv, "Prints an address on loopback at which a person plays.", options,
                   &status)) {
        return status;
    }

    ash_error err;
    if (platform.game && check_game(platform.game, &err) != ASH_OK) {
        return cli_fail(&err);
    }

    cli_catch_interrupts();
    status = run(&self, platform, (uint16_t)port, &err) == ASH_OK ? CLI_DONE : cli_fail(&err);

    play_destroy(self.game);
    ash_udp_destroy(self.udp);
    ash__http_server_close(&self.server);
    return status;
}
