/* net_fuzzing.h: a server and a client, for the network's fuzz targets. An input is a list of
 * pieces: a byte that says what to do, a length in two bytes, and that many bytes. The top three
 * bits of the first byte say how many frames short of playing the client is when they begin. */
#ifndef TEST_FUZZ_NET_FUZZING_H
#define TEST_FUZZ_NET_FUZZING_H

#include "net/client/state.h"
#include "net/common/manifest.h"
#include "net/server/state.h"
#include "net/sim/scores.h"
#include "sim/rules/scoreboard.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Body {
    float at[2];
    int32_t points;
    bool awake;
    char name[5];
    ash_entity target;
    ash_asset skin;
    ash_group group;
} Body;

typedef struct Item {
    uint16_t count;
    double weight;
} Item;

ASH_COMPONENT(Body, ASH_REPLICATED, ASH_FIELD_WITH(Body, at, ASH_F32, NULL, 0.5F),
              ASH_FIELD(Body, points), ASH_FIELD(Body, awake), ASH_FIELD(Body, name),
              ASH_FIELD(Body, target), ASH_FIELD(Body, skin), ASH_FIELD(Body, group));
ASH_COMPONENT(Item, ASH_REPLICATED | ASH_BUFFER, ASH_FIELD(Item, count), ASH_FIELD(Item, weight));
ASH_TAG(Hero, ASH_REPLICATED | ASH_SPARSE);
ASH_TAG(Dusk, ASH_REPLICATED | ASH_RESOURCE);
ASH_TAG(Brick, 0);

/* From the first request until the client is up to date. */
enum { FRAMES_TO_JOIN = 7 };

typedef struct fuzz_match {
    ash_link *link;
    ash_transport transports[2]; /* The server's, then the client's, as are these. */
    ash_address addresses[2];
    ash_world *worlds[2];
    ash_server *server;
    ash_client *client;
    uint64_t now_ns;
} fuzz_match;

static void insist(bool condition) {
    if (!condition) {
        abort();
    }
}

static ash_group group_of(void *user, ash_world *world, ash_entity entity) {
    const Body *body = ash_get(world, entity, Body);
    (void)user;
    return body ? body->group : ASH_DEFAULT_GROUP;
}

static void lay_bricks(ash_world *world, ash_entity entity) {
    Body *body = ash_edit(world, entity, Body);
    if (body && !body->group.bits) {
        body->group = ash_group_create(world);
        const ash_spawn_desc bricks = {
            .values = ASH_VALUES(ASH_DEFAULT(Brick)), .group = body->group, .count = 100};
        insist(ash_spawn_many(world, &bricks, NULL) == ASH_OK);
    }
}

static ash_status build_copy(ash_channel *channel, ash_entity entity, ash_error *err) {
    (void)err;
    lay_bricks(channel->world, entity);
    return ASH_OK;
}

static uint32_t predictor(void *user, const ash_world *world, ash_entity entity) {
    (void)user;
    return ash_has(world, entity, Hero);
}

static ash_world *make_world(bool replica) {
    const ash_component *const components[] = {ASH_ID(Body), ASH_ID(Item), ASH_ID(Hero),
                                               ASH_ID(Dusk)};
    const ash_scoreboard_desc scores = {.categories = {{"kills", 8}, {"points", 16}}};
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = replica}, NULL);

    insist(world && ash_scoreboard_install(world, &scores, NULL) == ASH_OK);
    for (size_t i = 0; i < ASH_COUNT_OF(components); i++) {
        insist(ash_register(world, components[i], NULL) == ASH_OK);
    }
    return world;
}

/* Whatever a client sends, the server goes on. */
static void run_frame(fuzz_match *self) {
    self->now_ns += 17 * ASH__MILLISECOND;
    insist(ash_server_poll(self->server, self->now_ns, NULL) == ASH_OK);
    while (ash_server_due(self->server)) {
        insist(ash_server_step(self->server, NULL) == ASH_OK);
    }

    if (ash_client_poll(self->client, self->now_ns, NULL) == ASH_OK &&
        ash_client_due(self->client)) {
        (void)ash_client_step(self->client, NULL);
    }
}

static void open_match(fuzz_match *self, int frames) {
    const ash_protocol protocol = {
        .inputs = {ASH_ID(Body)},
        .adapters = {ash_scores_adapter(),
                     {.name = "bodies",
                      .group = group_of,
                      .group_rows = ASH_ID(Brick),
                      .predictor = predictor,
                      .applied = build_copy}},
    };

    self->link = ash_link_create(NULL, NULL);
    for (size_t side = 0; side < 2; side++) {
        self->worlds[side] = make_world(side == 1);
        insist(ash_link_open(self->link, &self->transports[side], &self->addresses[side], NULL) ==
               ASH_OK);
    }
    lay_bricks(self->worlds[0],
               ash_spawn_with(self->worlds[0], ASH_DEFAULT(Body), ASH_DEFAULT(Item)));
    ash_spawn_with(self->worlds[0], ASH_DEFAULT(Hero));

    const ash_server_desc server = {self->transports[0], &protocol, .seats = 2, .update_rate = 60};
    const ash_join_desc join = {.protocol = &protocol,
                                .interpolated = {{.component = ASH_ID(Body)}}};
    self->server = ash_server_create(self->worlds[0], &server, NULL);
    self->client = ash_client_create(
        &(ash_client_desc){self->transports[1], .server = self->addresses[0]}, NULL);
    insist(ash_client_join(self->client, self->worlds[1], &join, NULL) == ASH_OK);

    for (int frame = 0; frame < frames; frame++) {
        run_frame(self);
    }
    insist(frames < FRAMES_TO_JOIN || ash_server_seat(self->server, 0)->up_to_date);
}

/* Returns that side's end of the connection, or NULL before it opens and once it has closed. */
static ash__connection *connection_of(const fuzz_match *self, size_t side) {
    if (side == 0) {
        ash__peer *peer = self->server->peers[0];
        return peer ? &peer->endpoint.connection : NULL;
    }

    ash_client *client = self->client;
    const bool open = client->connector.challenged && client->info.stage < ASH_CLIENT_FINISHED;
    return open ? &client->endpoint.connection : NULL;
}

static void fuzz_pieces(const uint8_t *data, size_t size,
                        void (*use)(fuzz_match *self, uint8_t choice, const uint8_t *piece,
                                    size_t size)) {
    fuzz_match self = {0};
    open_match(&self, FRAMES_TO_JOIN - (size > 0 ? data[0] >> 5 : 0));

    for (ash__reader reader = {.data = data, .size = size}; reader.size - reader.at > 3;) {
        const uint8_t choice = ash__take_u8(&reader);
        const size_t wanted = ash__take_u16(&reader);
        const size_t length = ASH_MIN(wanted, reader.size - reader.at);
        use(&self, choice, ash__take(&reader, length), length);
        run_frame(&self);

        /* The rest would reach nothing. */
        if (self.client->info.stage == ASH_CLIENT_CLOSED) {
            break;
        }
    }

    run_frame(&self);
    (void)ash_client_hash(self.client);
    ash_client_destroy(self.client);
    ash_server_destroy(self.server);
    ash_world_destroy(self.worlds[0]);
    ash_world_destroy(self.worlds[1]);
    ash_link_destroy(self.link);
}

#endif
