/* network.h: the game's server and client, over any transport. */
#pragma once
#include "bot.h"
#include "net/client.h"
#include "net/server.h"
#include "net/sim/adapters.h"

static ash_protocol make_protocol(const ash_world *world) {
    ash_protocol protocol = {.inputs = {ASH_ID(Command)}};
    const ash_sim_adapters_desc desc = {.predicted = ASH_ID(ash_controls)};
    CHECK(ash_sim_adapters_add(world, &desc, &protocol, &error) == ASH_OK);
    return protocol;
}

typedef struct Host {
    ash_world *world;
    ash_server *server;
} Host;

static inline Host open_host(ash_transport transport) {
    ash_world *world = create_game(NULL);
    const ash_protocol protocol = make_protocol(world);
    const ash_server_desc desc = {.transport = transport, .protocol = &protocol};

    ash_server *server = ash_server_create(world, &desc, &error);
    CHECK(server);
    return (Host){world, server};
}

/* Returns false once the match is over, and each client has been told. */
static inline bool update_host(Host host, uint64_t now_ns, uint64_t last_tick) {
    CHECK(ash_server_poll(host.server, now_ns, &error) == ASH_OK);

    while (ash_server_due(host.server)) {
        CHECK(ash_server_step(host.server, &error) == ASH_OK);
        if (ash_tick(host.world) == last_tick) {
            ash_server_finish(host.server);
        }
    }
    return ash_server_stage_of(host.server) != ASH_SERVER_OVER;
}

static inline void close_host(Host host) {
    ash_server_destroy(host.server);
    ash_world_destroy(host.world);
}

typedef struct Guest {
    ash_world *world;
    ash_client *client;
    const ash_client_info *info;
} Guest;

static inline Guest open_guest(ash_transport transport, ash_address server, const char *name) {
    ash_world *world = create_game(&(ash_world_desc){.replica = true});
    const ash_protocol protocol = make_protocol(world);
    const ash_client_desc desc = {.transport = transport, .server = server};
    const ash_join_desc join = {.name = name, .protocol = &protocol};

    ash_client *client = ash_client_create(&desc, &error);
    CHECK(client);
    CHECK(ash_client_join(client, world, &join, &error) == ASH_OK);
    return (Guest){world, client, ash_client_info_of(client)};
}

/* Returns false once the match is over. */
static inline bool update_guest(Guest guest, uint64_t now_ns,
                                Command (*decide)(ash_world *world, uint32_t player)) {
    CHECK(ash_client_poll(guest.client, now_ns, &error) == ASH_OK);

    while (ash_client_due(guest.client)) {
        const Command command = decide(guest.world, guest.info->self.player);
        CHECK(ash_client_submit(guest.client, Command, command) == ASH_OK);
        CHECK(ash_client_step(guest.client, &error) == ASH_OK);
    }
    return guest.info->stage != ASH_CLIENT_FINISHED;
}

static inline void close_guest(Guest guest) {
    ash_client_destroy(guest.client);
    ash_world_destroy(guest.world);
}
