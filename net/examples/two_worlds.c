/* two_worlds.c: a server and a client in one process, over a lossy link. The client walks east at
 * once, and both end on the same state. For a real network, take the transports from ash_udp_create
 * and the time from a clock. */
#include "net/client.h"
#include "net/server.h"

#include <stdio.h>
#include <stdlib.h>

ASH_STRUCT(Walker, (uint32_t, player), (float, x));
ASH_DEFINE(Walker, ASH_REPLICATED);

ASH_STRUCT(Stick, (int8_t, east));
ASH_DEFINE(Stick, 0);

static void check(bool succeeded, const ash_error *err) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", err->message);
        exit(1);
    }
}

/* The same system runs on the server, and on the client for its own walker. */
static void walk(ash_iter *it) {
    Walker *walker = ash_write(it, Walker);

    ASH_EACH(it, row) {
        ASH_EACH_INPUT(it->world, Stick, input) {
            const Stick *stick = input->value;
            if (input->player == walker[row].player && stick->east > 0) {
                walker[row].x += 0.1F;
            }
        }
    }
}

static uint32_t owner_predicts(void *user, const ash_world *world, ash_entity entity) {
    const Walker *walker = ash_get(world, entity, Walker);
    (void)user;
    return walker ? walker->player : 0;
}

static const ash_protocol protocol = {
    .inputs = {ASH_ID(Stick)},
    .adapters = {{.name = "walkers", .predictor = owner_predicts}},
};

static ash_world *make_world(bool replica, ash_error *err) {
    const ash_system_desc walking = {
        .name = "walk", .run = walk, .query.terms = {ASH_WRITE(Walker)}, .role = ASH_PREDICTED};

    ash_world *world = ash_world_create(&(ash_world_desc){.replica = replica}, err);
    check(world && ash_system_add(world, &walking, err) == ASH_OK, err);
    return world;
}

static void play(ash_server *server, const ash_world *world, ash_client *client, ash_error *err) {
    for (uint64_t now_ns = 0; ash_server_stage_of(server) != ASH_SERVER_OVER; now_ns += 1000000) {
        check(ash_server_poll(server, now_ns, err) == ASH_OK, err);
        while (ash_server_due(server)) {
            check(ash_server_step(server, err) == ASH_OK, err);
            if (ash_tick(world) == 300) {
                ash_server_finish(server);
            }
        }

        check(ash_client_poll(client, now_ns, err) == ASH_OK, err);
        while (ash_client_due(client)) {
            ash_client_submit(client, Stick, {1});
            check(ash_client_step(client, err) == ASH_OK, err);
        }
    }
}

int main(void) {
    ash_error err = {0};
    ash_world *world = make_world(false, &err);
    ash_world *replica = make_world(true, &err);
    const ash_entity walker = ash_spawn_with(world, ASH_VALUE(Walker, {.player = 1}));

    ash_server_desc hosting = {.protocol = &protocol};
    ash_client_desc joining = {0};
    ash_link *link = ash_link_create(&(ash_link_desc){.loss = 0.1F, .delay_ns = 100000000}, &err);
    check(link && ash_link_open(link, &hosting.transport, &joining.server, &err) == ASH_OK, &err);
    check(ash_link_open(link, &joining.transport, NULL, &err) == ASH_OK, &err);

    ash_server *server = ash_server_create(world, &hosting, &err);
    ash_client *client = ash_client_create(&joining, &err);
    const ash_join_desc ada = {.name = "Ada", .protocol = &protocol};
    check(server && client && ash_client_join(client, replica, &ada, &err) == ASH_OK, &err);

    play(server, world, client, &err);
    const bool same = ash_client_hash(client) == ash_server_hash(server, ASH_WHOLE_VIEW);
    printf("walked to %.1f; the client %s\n", (double)ash_get(world, walker, Walker)->x,
           same ? "agrees" : "disagrees");

    ash_client_destroy(client);
    ash_server_destroy(server);
    ash_link_destroy(link);
    ash_world_destroy(replica);
    ash_world_destroy(world);
    return same ? 0 : 1;
}
