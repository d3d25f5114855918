/* replication.c: what a server sends, in bytes, and what it spends on working that out. One client,
 * on a perfect link in memory. A payload is whole messages, their headers included. */
#include "bench/bench.h"
#include "bench/solid_vox.h"
#include "net/client.h"
#include "net/server.h"
#include "net/sim/machines.h"
#include "sim/machines/machines.h"
#include "tools/games/network.h"

#include <math.h>

enum {
    MACHINES = 20,
    BLOCKS = 10000,
    WORDS = (BLOCKS + 63) / 64,
    SPACING = 100,
    PARKED = 99,
    RESTING = 100000,
    TICKS_A_ROUND = 60,
    MOST_TICKS = 100000
};

/* ---- A server and its client ---- */

typedef struct session {
    ash_world *world;
    ash_world *replica;
    ash_link *link;
    ash_server *server;
    ash_client *client;
    uint64_t now_ns;
    ash_bytes upload;
    double longest_ns; /* Of the server's polls and steps in one frame. */
    double spent_ns;   /* In the server, outside its systems and listeners. */
} session;

/* The last system of the tick, so that the clock runs only for what the server does after it. */
static void start_clock(ash_iter *it) {
    ((session *)it->user)->spent_ns -= cpu_nanoseconds();
}

static void connect_worlds(session *self, const ash_protocol *protocol) {
    const ash_system_desc clock = {"bench.clock", start_clock, .user = self, .phase = ASH_SYNC_OUT,
                                   .role = ASH_PRESENTATION};
    REQUIRE_OK(ash_system_add(self->world, &clock, NULL));

    ash_server_desc server = {.protocol = protocol, .teams = 1};
    ash_client_desc client = {0};
    self->link = ash_link_create(NULL, NULL);
    REQUIRE(self->link);
    REQUIRE_OK(ash_link_open(self->link, &server.transport, &client.server, NULL));
    REQUIRE_OK(ash_link_open(self->link, &client.transport, NULL, NULL));

    self->server = ash_server_create(self->world, &server, NULL);
    self->client = ash_client_create(&client, NULL);
    REQUIRE(self->server && self->client);

    const ash_join_desc join = {
        .protocol = protocol, .upload = self->upload.data, .upload_size = self->upload.size};
    REQUIRE_OK(ash_client_join(self->client, self->replica, &join, NULL));
}

static ash_status send_input(void *client, uint32_t player, const ash_component *type,
                             const void *value) {
    (void)player;
    return ash_client_submit_id(client, type, value);
}

/* One tick's time. With a game, the client plays as its bot. */
static void run_frame(session *self, const game *played) {
    self->now_ns += UINT64_C(1000000000) / ash_world_settings(self->world)->tick_rate + 1;

    const double began = cpu_nanoseconds();
    self->spent_ns -= began;
    REQUIRE_OK(ash_server_poll(self->server, self->now_ns, NULL));
    self->spent_ns += cpu_nanoseconds();
    while (ash_server_due(self->server)) {
        REQUIRE_OK(ash_server_step(self->server, NULL));
        self->spent_ns += cpu_nanoseconds();
    }
    self->longest_ns = fmax(self->longest_ns, cpu_nanoseconds() - began);

    REQUIRE_OK(ash_client_poll(self->client, self->now_ns, NULL));
    while (ash_client_due(self->client)) {
        const game_controls controls = {1, send_input, self->client};
        REQUIRE(!played || played->bot(self->replica, &controls) == ASH_OK);
        REQUIRE_OK(ash_client_step(self->client, NULL));
    }
}

static ash_traffic traffic_of(const session *self) {
    return ash_server_traffic(self->server);
}

/* Returns the payload that it took to bring the client up to date. */
static double settle(session *self) {
    const uint64_t before = traffic_of(self).payload_sent;

    for (uint32_t frame = 0; frame < 8 || !ash_server_seat(self->server, 0)->up_to_date; frame++) {
        REQUIRE(frame < MOST_TICKS);
        run_frame(self, NULL);
    }
    return (double)(traffic_of(self).payload_sent - before);
}

/* Ends the match, and checks that the client has the server's state. */
static bench_result conclude(session *self, double value) {
    ash_server_finish(self->server);
    while (ash_server_stage_of(self->server) != ASH_SERVER_OVER) {
        run_frame(self, NULL);
    }

    const uint64_t hash = ash_client_hash(self->client);
    REQUIRE(hash == ash_server_hash(self->server, ASH_WHOLE_VIEW));

    ash_client_destroy(self->client);
    ash_server_destroy(self->server);
    ash_link_destroy(self->link);
    ash_world_destroy(self->replica);
    ash_world_destroy(self->world);
    return (bench_result){value, hash};
}

/* ---- Twenty machines of 10,000 blocks ---- */

typedef struct yard {
    session session;
    ash_entity machines[MACHINES];
} yard;

static ash_world *machine_world(bool replica) {
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = replica}, NULL);
    REQUIRE(world);
    REQUIRE_OK(ash_machines_install(world, &(ash_machines_desc){.keep_wrecks = true}, NULL));
    return world;
}

static void open_yard(yard *site, uint32_t parked, uint32_t resting) {
    *site = (yard){.session = {.world = machine_world(false), .replica = machine_world(true)}};
    ash_world *world = site->session.world;

    ash_bytes file = solid_vox((const uint32_t[]){25, 20, 20});
    const ash_asset blueprint = ash_blueprint_load(
        world, &(ash_blueprint_file){.source.data = file.data, .source.size = file.size}, NULL);
    ash_bytes_release(&file);

    for (uint32_t i = 0; i < MACHINES; i++) {
        const ash_machine_desc desc = {.blueprint = blueprint,
                                       .position = {(float)(i * SPACING), 0, 0}};
        site->machines[i] = ash_pool_take(world, &desc, NULL);
        REQUIRE(site->machines[i].bits);
    }

    const ash_spawn_desc rocks = {
        .values = ASH_VALUES(ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_health)),
        .count = resting};
    REQUIRE_OK(ash_pool_warm(world, blueprint, parked, NULL));
    REQUIRE(resting == 0 || ash_spawn_many(world, &rocks, NULL) == ASH_OK);

    connect_worlds(&site->session, &(ash_protocol){.adapters = {ash_machines_adapter()}});
    (void)settle(&site->session);
}

static void blast(const yard *site, uint32_t machine, ash_vec3 offset, float radius) {
    ash_world *world = site->session.world;
    const ash_vec3 position = ash_get(world, site->machines[machine], ash_transform)->position;
    const ash_blast shot = {ash_vec3_add(position, offset), radius, UINT16_MAX,
                            .only = site->machines[machine]};
    REQUIRE_OK(ash_blast_raise(world, &shot));
}

static uint64_t blocks_destroyed(const yard *site) {
    return ash_resource(site->session.world, ash_machine_totals)->blocks_destroyed;
}

/* Each of these three hits the last machine, whose index is the longest to write. */
static bench_result wipe(const bench_options *options) {
    (void)options;
    yard site;
    open_yard(&site, 0, 0);

    blast(&site, MACHINES - 1, ash_vec3_make(0, 0, 10), 40);
    const double payload = settle(&site.session);
    REQUIRE(blocks_destroyed(&site) == BLOCKS);
    return conclude(&site.session, payload);
}

static bench_result hit(const bench_options *options) {
    (void)options;
    yard site;
    open_yard(&site, 0, 0);

    blast(&site, MACHINES - 1, ash_vec3_make(0, 0.5F, 20), 1.7F);
    const double payload = settle(&site.session);
    REQUIRE(blocks_destroyed(&site) == 30);
    return conclude(&site.session, payload);
}

/* The dearest of patterns from sparse to dense, each laid over the last. */
static bench_result noise(const bench_options *options) {
    (void)options;
    yard site;
    open_yard(&site, 0, 0);

    ash_rng rng = {1};
    double dearest = 0;
    for (uint32_t percent = 5; percent < 100; percent += 5) {
        uint64_t alive[WORDS] = {0};
        for (uint32_t block = 0; block < BLOCKS; block++) {
            alive[block / 64] |= (uint64_t)(ash_rng_below(&rng, 100) < percent) << block % 64;
        }

        REQUIRE_OK(
            ash_machine_set_alive(site.session.world, site.machines[MACHINES - 1], alive, WORDS));
        const double payload = settle(&site.session);
        dearest = payload > dearest ? payload : dearest;
    }
    return conclude(&site.session, dearest);
}

static bench_result idle(const bench_options *options) {
    (void)options;
    yard site;
    open_yard(&site, 0, 0);

    const ash_traffic before = traffic_of(&site.session);
    for (uint32_t frame = 0; frame < 600; frame++) {
        run_frame(&site.session, NULL);
    }

    const ash_traffic after = traffic_of(&site.session);
    REQUIRE(after.payload_sent == before.payload_sent);
    return conclude(&site.session, (double)(after.bytes_sent - before.bytes_sent) / 10);
}

/* Every machine moves, and one is hit in each tick. The time is that of an update and its polls. */
static bench_result time_updates(uint32_t parked, uint32_t resting) {
    yard site;
    open_yard(&site, parked, resting);
    for (uint32_t i = 0; i < MACHINES; i++) {
        REQUIRE_OK(
            ash_set(site.session.world, site.machines[i], ash_velocity, {.linear = {0, 3, 0}}));
    }

    ash_rng rng = {1};
    timer clock = {{0}};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        site.session.spent_ns = 0;
        for (uint32_t tick = 0; tick < TICKS_A_ROUND; tick++) {
            const float x = (float)ash_rng_below(&rng, 24) - 12;
            const float y = (float)ash_rng_below(&rng, 20) - 10;
            blast(&site, tick % MACHINES, ash_vec3_make(x, y, 20), 2);
            run_frame(&site.session, NULL);
        }
        clock.nanoseconds[round] = site.session.spent_ns;
    }

    REQUIRE(blocks_destroyed(&site) > 1000);
    return conclude(&site.session, timer_median(&clock) / 1000 / (TICKS_A_ROUND / 3.0));
}

static bench_result update_alone(const bench_options *options) {
    (void)options;
    return time_updates(0, 0);
}

static bench_result update_beside_parked(const bench_options *options) {
    (void)options;
    return time_updates(PARKED, 0);
}

static bench_result update_beside_resting(const bench_options *options) {
    (void)options;
    return time_updates(0, RESTING);
}

/* ---- Missions ---- */

static session open_mission(const game *played) {
    const session self = {
        .world = game_create_world(played, &(ash_world_desc){.seed = 1}, NULL),
        .replica = game_create_world(played, &(ash_world_desc){.seed = 1, .replica = true}, NULL),
    };
    REQUIRE(self.world && self.replica);
    REQUIRE_OK(game_start(played, self.world, NULL, NULL));
    return self;
}

/* The longest tick of a match that a client joins with the largest model that is allowed. */
static bench_result upload(const bench_options *options) {
    (void)options;
    const game *played = game_find("clash", NULL);
    session self = open_mission(played);
    const ash_protocol protocol = network_protocol(played, self.world, NULL);

    self.upload = solid_vox((const uint32_t[]){50, 40, 20});
    connect_worlds(&self, &protocol);
    ash_bytes_release(&self.upload);

    ash_server_start(self.server);
    while (ash_tick(self.world) < 300) {
        run_frame(&self, played);
    }

    REQUIRE(ash_world_stats(self.world).entities > 40000);
    return conclude(&self, self.longest_ns / 1e6);
}

/* Whole datagrams, in the match's busiest second once the client has joined. */
static bench_result siege(const bench_options *options) {
    (void)options;
    const game *played = game_find("siege", NULL);
    session self = open_mission(played);
    const ash_protocol protocol = network_protocol(played, self.world, NULL);
    connect_worlds(&self, &protocol);

    while (!ash_server_seat(self.server, 0) || !ash_server_seat(self.server, 0)->caught_up) {
        run_frame(&self, played);
    }

    uint64_t busiest = 0;
    while (!played->outcome(self.world)) {
        const uint64_t before = traffic_of(&self).bytes_sent;
        for (uint32_t frame = 0; frame < ash_world_settings(self.world)->tick_rate; frame++) {
            run_frame(&self, played);
        }

        const uint64_t sent = traffic_of(&self).bytes_sent - before;
        busiest = sent > busiest ? sent : busiest;
        REQUIRE(ash_tick(self.world) < MOST_TICKS);
    }
    return conclude(&self, (double)busiest / 1000);
}

const workload replication_workloads[] = {
    {.name = "net_wipe", .unit = "payload bytes", .run = wipe},
    {.name = "net_hit_30", .unit = "payload bytes", .run = hit},
    {.name = "net_any_pattern", .unit = "payload bytes", .run = noise},
    {.name = "net_idle", .unit = "bytes a second", .run = idle},
    {.name = "net_siege", .unit = "kB, worst second", .run = siege},
    {.name = "net_upload", .unit = "ms, longest tick", .run = upload},
    {.name = "net_update", .unit = "us an update", .run = update_alone},
    {.name = "net_update_parked",
     .unit = "us an update",
     .run = update_beside_parked,
     .against = "net_update"},
    {.name = "net_update_resting",
     .unit = "us an update",
     .run = update_beside_resting,
     .against = "net_update"},
    {0},
};
