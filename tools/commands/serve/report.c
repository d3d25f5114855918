/* report.c: adds a server's traffic and its clients to the summary of the match. */
#include "tools/commands/serve/report.h"

#include "tools/commands/cli.h"
#include "tools/commands/summary.h"

#include <inttypes.h>

enum { MAX_LISTED_CLIENTS = 4096 };

bool report_client(report *self, ash_server *server, const ash_seat_info *seat) {
    if (!seat->member.playing || self->clients.count == MAX_LISTED_CLIENTS) {
        return true;
    }

    const past_client client = {*seat, ash_server_hash(server, seat->member.seat)};
    return ash_list_push(NULL, &self->clients, client);
}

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

int report_json(report *self, const game *played, ash_world *world, ash_server *server,
                uint32_t rounds) {
    const ash_traffic traffic = ash_server_traffic(server);
    ash__json json = cli_json_begin(&(ash_bytes){0});

    summary_json(&json, played, world);
    ash__json_uint(&json, "rounds", rounds);
    ash__json_hex(&json, "replicated_hash", ash_server_hash(server, ASH_WHOLE_VIEW));
    ash__json_uint(&json, "bytes_sent", traffic.bytes_sent);
    ash__json_uint(&json, "bytes_received", traffic.bytes_received);

    ash_sort(self->clients.items, self->clients.count, sizeof(past_client), compare_clients);
    ash__json_open(&json, "clients", '[');
    for (uint32_t i = 0; i < self->clients.count; i++) {
        add_client_json(&json, &self->clients.items[i]);
    }
    ash__json_close(&json, ']');
    return cli_json_print(&json);
}

int report_print(report *self, const game *played, ash_world *world, ash_server *server) {
    const ash_traffic traffic = ash_server_traffic(server);
    summary_print(played, world);
    summary_line("replicated hash", "%016" PRIx64, ash_server_hash(server, ASH_WHOLE_VIEW));
    summary_line("traffic", "%" PRIu64 " bytes sent, %" PRIu64 " received", traffic.bytes_sent,
                 traffic.bytes_received);

    ash_sort(self->clients.items, self->clients.count, sizeof(past_client), compare_clients);
    for (uint32_t i = 0; i < self->clients.count; i++) {
        const past_client *client = &self->clients.items[i];
        summary_line("client", "%016" PRIx64 ", player %" PRIu32 ", \"%s\"%s", client->hash,
                     client->seat.member.player, client->seat.member.name,
                     client->seat.finished ? "" : ", gone before the end");
    }
    summary_print_scoreboard(world);
    return CLI_DONE;
}
