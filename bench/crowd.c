/* crowd.c: a server's tick with 256 clients under interest by distance, from the first tick of the
 * match. Each client steers a mover and sends an input on every tick, over a perfect link. */
#include "bench/bench.h"
#include "net/client.h"
#include "net/secure.h"
#include "net/server.h"
#include "net/sim/distance.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"

#include <stdlib.h>

enum { CLIENTS = 256, SQUAD = 16, RESTING = 100000, SIDE = 5000, TICKS = 1200 };

#define REACH 100.0F
#define FRAME_NS UINT64_C(16666667)

ASH_STRUCT(crowd_stick, (float, east), (float, north));
ASH_DEFINE(crowd_stick, 0);

typedef struct crowd_variant {
    uint32_t clients;
    uint32_t resting;
    bool is_encrypted;
} crowd_variant;

typedef struct crowd {
    crowd_variant variant;
    ash_secure *secures[CLIENTS + 1];
    ash_world *world;
    ash_link *link;
    ash_server *server;
    ash_entity movers[CLIENTS];
    ash_world *replicas[CLIENTS];
    ash_client *clients[CLIENTS];
    uint64_t now_ns;
    double ticks_ns[TICKS];
} crowd;

static void steer(ash_iter *it) {
    const crowd *self = it->user;

    ASH_EACH_INPUT(it->world, crowd_stick, input) {
        const crowd_stick *stick = input->value;
        ash_edit(it->world, self->movers[input->player - 1], ash_velocity)->linear =
            ash_vec3_make(stick->east, stick->north, 0);
    }
}

static ash_world *make_world(bool replica) {
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = replica}, NULL);
    REQUIRE(world);
    REQUIRE_OK(ash_motion_install(world, NULL, NULL));
    REQUIRE_OK(ash_players_install(world, NULL, NULL));
    return world;
}

static ash_transform somewhere(ash_rng *rng, float x, float y, uint32_t side) {
    x += (float)ash_rng_below(rng, side);
    y += (float)ash_rng_below(rng, side);
    return (ash_transform){{x, y, 0}, ash_quat_identity()};
}

/* The movers are in squads, within which all see each other. */
static void populate(crowd *self, uint32_t resting) {
    ash_rng rng = {1};

    for (uint32_t i = 0; i < self->variant.clients; i++) {
        const uint32_t column = i / SQUAD % 4 + 1;
        const uint32_t row = i / SQUAD / 4 + 1;
        const ash_transform pose = somewhere(&rng, 1000 * (float)column, 1000 * (float)row, 60);
        self->movers[i] = ash_spawn_with(self->world, ASH_VALUE(ash_transform, pose),
                                         ASH_DEFAULT(ash_velocity), ASH_VALUE(ash_owner, {i + 1}));
    }
    for (uint32_t i = 0; i < resting; i++) {
        const ash_transform pose = somewhere(&rng, 0, 0, SIDE);
        REQUIRE(ash_spawn_with(self->world, ASH_VALUE(ash_transform, pose)).bits);
    }
    REQUIRE_OK(ash_system_add(self->world, &(ash_system_desc){"steer", steer, .user = self}, NULL));
}

static const uint8_t key[ASH_KEY_SIZE] = {1};

static uint64_t fixed_time(void *user) {
    (void)user;
    return 1;
}

/* Puts tokens and encryption over the transport: a client's, or for number 0 the server's. */
static void secure(crowd *self, uint32_t number, ash_transport *transport,
                   const ash_address *server) {
    ash_token token = {
        .expires = 60, .timeout = 5, .servers.count = 1, .identity.client_id = number};
    uint8_t bytes[ASH_TOKEN_SIZE];
    if (!self->variant.is_encrypted) {
        return;
    }

    REQUIRE_OK(ash_udp_address_read("127.0.0.1", 7777, token.servers.addresses, NULL));
    REQUIRE_OK(ash_token_draw_keys(&token, transport, NULL));
    REQUIRE_OK(ash_token_write(NULL, key, &token, bytes, NULL));

    const ash_secure_listen_desc listening = {
        *transport, key, .address = token.servers.addresses[0], .clock = fixed_time};
    const ash_secure_dial_desc dialling = {*transport, bytes, sizeof bytes, .server = server};
    self->secures[number] =
        number ? ash_secure_dial(&dialling, NULL) : ash_secure_listen(&listening, NULL);
    REQUIRE(self->secures[number]);
    *transport = ash_secure_transport(self->secures[number]);
}

static void connect_all(crowd *self) {
    const ash_protocol protocol = {.inputs = {ASH_ID(crowd_stick)},
                                   .adapters = {ash_distance_adapter(REACH)}};
    ash_server_desc server = {
        .protocol = &protocol, .seats = self->variant.clients, .start_with = self->variant.clients};
    ash_client_desc client = {0};

    self->link = ash_link_create(NULL, NULL);
    REQUIRE(self->link);
    REQUIRE_OK(ash_link_open(self->link, &server.transport, &client.server, NULL));
    secure(self, 0, &server.transport, NULL);
    self->server = ash_server_create(self->world, &server, NULL);
    REQUIRE(self->server);

    for (uint32_t i = 0; i < self->variant.clients; i++) {
        REQUIRE_OK(ash_link_open(self->link, &client.transport, NULL, NULL));
        secure(self, i + 1, &client.transport, &client.server);
        self->replicas[i] = make_world(true);
        self->clients[i] = ash_client_create(&client, NULL);
        REQUIRE(self->clients[i]);
        REQUIRE_OK(ash_client_join(self->clients[i], self->replicas[i],
                                   &(ash_join_desc){.protocol = &protocol}, NULL));
    }
}

static void run_frame(crowd *self) {
    const uint64_t tick = ash_tick(self->world);
    const double began = cpu_nanoseconds();
    self->now_ns += FRAME_NS;

    REQUIRE_OK(ash_server_poll(self->server, self->now_ns, NULL));
    while (ash_server_due(self->server)) {
        REQUIRE_OK(ash_server_step(self->server, NULL));
    }

    /* The poll that starts the match counts toward its first tick. */
    if (ash_server_stage_of(self->server) == ASH_SERVER_PLAYING && tick < TICKS) {
        self->ticks_ns[tick] += cpu_nanoseconds() - began;
    }

    for (uint32_t i = 0; i < self->variant.clients; i++) {
        REQUIRE_OK(ash_client_poll(self->clients[i], self->now_ns, NULL));
        while (ash_client_due(self->clients[i])) {
            const float swerve = (float)((tick + i) % 120) / 10 - 6;
            REQUIRE_OK(ash_client_submit(self->clients[i], crowd_stick, {12, swerve}));
            REQUIRE_OK(ash_client_step(self->clients[i], NULL));
        }
    }
}

static int compare_times(const void *first, const void *second) {
    return (*(const double *)first > *(const double *)second) -
           (*(const double *)first < *(const double *)second);
}

typedef struct tick_times {
    double mean_us;
    double p99_us;
    uint64_t hash;
} tick_times;

static tick_times play(crowd_variant variant) {
    const uint32_t resting = variant.resting;
    crowd *self = calloc(1, sizeof *self);
    REQUIRE(self);
    self->variant = variant;
    self->world = make_world(false);
    populate(self, resting);
    connect_all(self);

    while (ash_tick(self->world) < TICKS) {
        run_frame(self);
    }
    ash_server_finish(self->server);
    while (ash_server_stage_of(self->server) != ASH_SERVER_OVER) {
        run_frame(self);
    }

    tick_times times = {.hash = ash_hash(self->world)};
    qsort(self->ticks_ns, TICKS, sizeof(double), compare_times);
    times.p99_us = self->ticks_ns[TICKS * 99 / 100] / 1000;
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        times.mean_us += self->ticks_ns[tick] / 1000 / (double)TICKS;
    }

    for (uint32_t i = 0; i < self->variant.clients; i++) {
        REQUIRE(ash_client_hash(self->clients[i]) ==
                ash_client_info_of(self->clients[i])->server_hash);
        REQUIRE(ash_world_stats(self->replicas[i]).entities > (resting ? 100U : SQUAD / 2));
        ash_client_destroy(self->clients[i]);
        ash_world_destroy(self->replicas[i]);
    }
    ash_server_destroy(self->server);
    for (size_t i = 0; i < ASH_COUNT_OF(self->secures); i++) {
        ash_secure_destroy(self->secures[i]);
    }
    ash_link_destroy(self->link);
    ash_world_destroy(self->world);
    free(self);
    return times;
}

static bench_result alone(const bench_options *options) {
    (void)options;
    const tick_times times = play((crowd_variant){.clients = CLIENTS});
    return (bench_result){times.mean_us, times.hash};
}

static bench_result among_resting(const bench_options *options) {
    (void)options;
    const tick_times times = play((crowd_variant){CLIENTS, RESTING, false});
    return (bench_result){times.mean_us, times.hash};
}

static bench_result tail(const bench_options *options) {
    (void)options;
    const tick_times times = play((crowd_variant){CLIENTS, RESTING, false});
    return (bench_result){times.p99_us / times.mean_us, times.hash};
}

static bench_result in_the_clear(const bench_options *options) {
    (void)options;
    const tick_times times = play((crowd_variant){.clients = 64});
    return (bench_result){times.mean_us, times.hash};
}

static bench_result encrypted(const bench_options *options) {
    (void)options;
    const tick_times times = play((crowd_variant){.clients = 64, .is_encrypted = true});
    return (bench_result){times.mean_us, times.hash};
}

const workload crowd_workloads[] = {
    {.name = "net_crowd", .unit = "us a tick", .run = alone},
    {.name = "net_crowd_resting",
     .unit = "us a tick",
     .run = among_resting,
     .against = "net_crowd"},
    {.name = "net_crowd_p99", .unit = "times the mean", .run = tail},
    {.name = "net_64", .unit = "us a tick", .run = in_the_clear},
    {.name = "net_64_encrypted", .unit = "us a tick", .run = encrypted, .against = "net_64"},
    {0},
};
