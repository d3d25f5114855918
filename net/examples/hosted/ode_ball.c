/* ode_ball.c: a host's own physics engine, here ODE, on a predicting client and in a seek.
 *
 * The engine keeps nothing from one tick to the next. Each tick writes its body from a replicated
 * component, steps it, and writes the component back. So whatever puts the component right, be it a
 * correction, a rollback or a key frame, puts the engine right too. Link with -lode. */
#include "ecs/module.h"
#include "net/client.h"
#include "net/server.h"

#include <ode/ode.h>
#include <stdio.h>
#include <stdlib.h>

enum { LAST_TICK = 600, SOUGHT_TICK = 250 };

/* All that the engine knows of a body, in its own precision. */
typedef struct Ball {
    uint32_t player;
    double position[3], turn[4], velocity[3], spin[3];
} Ball;
ASH_COMPONENT(Ball, ASH_REPLICATED, ASH_FIELD(Ball, player), ASH_FIELD(Ball, position),
              ASH_FIELD(Ball, turn), ASH_FIELD(Ball, velocity), ASH_FIELD(Ball, spin));

ASH_STRUCT(Push, (float, east), (float, north));
ASH_DEFINE(Push, 0);

static void check(bool succeeded, const ash_error *err) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", err->message);
        exit(1);
    }
}

/* ---- The engine ---- */

typedef struct engine {
    dWorldID world;
    dBodyID body;
    dGeomID sphere;
    dGeomID ground;
    dJointGroupID contacts;
} engine;

static void destroy_engine(ash_world *world, void *memory) {
    const engine *self = memory;
    (void)world;

    dJointGroupDestroy(self->contacts);
    dGeomDestroy(self->sphere);
    dGeomDestroy(self->ground);
    dWorldDestroy(self->world);
}

/* It has no `checkpoint` hook, since it has no state of its own. */
static const ash_extension engine_extension = {
    .name = "ode", .size = sizeof(engine), .destroy = destroy_engine};

static void build_engine(engine *self) {
    self->world = dWorldCreate();
    self->body = dBodyCreate(self->world);
    self->sphere = dCreateSphere(NULL, 1);
    self->ground = dCreatePlane(NULL, 0, 0, 1, 0);
    self->contacts = dJointGroupCreate(0);

    dWorldSetGravity(self->world, 0, 0, -9.81);
    dGeomSetBody(self->sphere, self->body);
}

static void load_body(dBodyID body, const Ball *ball) {
    dBodySetPosition(body, ball->position[0], ball->position[1], ball->position[2]);
    dBodySetQuaternion(body, ball->turn);
    dBodySetLinearVel(body, ball->velocity[0], ball->velocity[1], ball->velocity[2]);
    dBodySetAngularVel(body, ball->spin[0], ball->spin[1], ball->spin[2]);
}

static void store_body(dBodyID body, Ball *ball) {
    memcpy(ball->position, dBodyGetPosition(body), sizeof ball->position);
    memcpy(ball->turn, dBodyGetQuaternion(body), sizeof ball->turn);
    memcpy(ball->velocity, dBodyGetLinearVel(body), sizeof ball->velocity);
    memcpy(ball->spin, dBodyGetAngularVel(body), sizeof ball->spin);
}

/* dWorldQuickStep would not do: it draws from a random stream that is no component. */
static void step_engine(const engine *self, double seconds) {
    dContact contact = {.surface = {.mode = dContactBounce, .mu = 1, .bounce = 0.5}};

    if (dCollide(self->sphere, self->ground, 1, &contact.geom, sizeof contact) > 0) {
        dJointAttach(dJointCreateContact(self->world, self->contacts, &contact), self->body, NULL);
    }
    dWorldStep(self->world, seconds);
    dJointGroupEmpty(self->contacts);
}

static void roll(ash_iter *it) {
    const engine *self = it->user;
    Ball *ball = ash_write(it, Ball);

    ASH_EACH(it, row) {
        load_body(self->body, &ball[row]);
        ASH_EACH_INPUT(it->world, Push, input) {
            const Push *push = input->value;
            if (input->player == ball[row].player) {
                dBodyAddForce(self->body, (double)push->east, (double)push->north, 0);
            }
        }

        step_engine(self, 1.0 / ash_world_settings(it->world)->tick_rate);
        store_body(self->body, &ball[row]);
    }
}

/* ---- The game ---- */

static uint32_t owner_predicts(void *user, const ash_world *world, ash_entity entity) {
    const Ball *ball = ash_get(world, entity, Ball);
    (void)user;
    return ball ? ball->player : 0;
}

static const ash_protocol protocol = {
    .inputs = {ASH_ID(Push)},
    .adapters = {{.name = "balls", .predictor = owner_predicts}},
};

static ash_world *make_world(bool replica, ash_error *err) {
    ash_world *world = ash_world_create(&(ash_world_desc){.replica = replica}, err);
    engine *physics = world ? ash_extension_add(world, &engine_extension) : NULL;
    check(physics != NULL, err);
    build_engine(physics);

    const ash_system_desc rolling = {.name = "roll",
                                     .run = roll,
                                     .user = physics,
                                     .query.terms = {ASH_WRITE(Ball)},
                                     .role = ASH_PREDICTED};
    check(ash_system_add(world, &rolling, err) == ASH_OK, err);
    check(ash_register(world, ASH_ID(Push), err) == ASH_OK, err);
    return world;
}

/* Returns the server's hash at SOUGHT_TICK. */
static uint64_t play(ash_server *server, ash_world *world, ash_client *client, ash_error *err) {
    uint64_t hash = 0;

    for (uint64_t now_ns = 0; ash_server_stage_of(server) != ASH_SERVER_OVER; now_ns += 1000000) {
        check(ash_server_poll(server, now_ns, err) == ASH_OK, err);
        while (ash_server_due(server)) {
            check(ash_server_step(server, err) == ASH_OK, err);
            hash = ash_tick(world) == SOUGHT_TICK ? ash_hash(world) : hash;
            if (ash_tick(world) == LAST_TICK) {
                ash_server_finish(server);
            }
        }

        check(ash_client_poll(client, now_ns, err) == ASH_OK, err);
        while (ash_client_due(client)) {
            if (ash_tick(world) > 60) {
                ash_client_submit(client, Push, {ash_tick(world) / 90 % 2 ? 3.0F : -2.0F, 1});
            }
            check(ash_client_step(client, err) == ASH_OK, err);
        }
    }
    return hash;
}

static uint64_t hash_after_seeking_back(const ash_bytes *recording, ash_error *err) {
    ash_world *world = make_world(false, err);
    const ash_load_desc file = {.data = recording->data, .size = recording->size};
    ash_replay *replay = ash_replay_create(world, &file, err);

    check(replay && ash_replay_seek(replay, LAST_TICK, err) == ASH_OK, err);
    check(ash_replay_seek(replay, SOUGHT_TICK, err) == ASH_OK, err);
    const uint64_t hash = ash_hash(world);

    ash_replay_destroy(replay);
    ash_world_destroy(world);
    return hash;
}

int main(void) {
    ash_error err = {0};
    ash_bytes recording = {0};
    dInitODE();

    ash_world *world = make_world(false, &err);
    ash_world *replica = make_world(true, &err);
    const ash_entity ball =
        ash_spawn_with(world, ASH_VALUE(Ball, {.player = 1, .position = {0, 0, 5}, .turn = {1}}));
    const ash_save_desc record = {.sink = ash_bytes_sink(&recording)};
    check(ash_record_start(world, &record, &err) == ASH_OK, &err);

    ash_server_desc hosting = {.protocol = &protocol};
    ash_client_desc joining = {0};
    ash_link *link = ash_link_create(&(ash_link_desc){.loss = 0.05F, .delay_ns = 75000000}, &err);
    check(link && ash_link_open(link, &hosting.transport, &joining.server, &err) == ASH_OK, &err);
    check(ash_link_open(link, &joining.transport, NULL, &err) == ASH_OK, &err);

    ash_server *server = ash_server_create(world, &hosting, &err);
    ash_client *client = ash_client_create(&joining, &err);
    const ash_join_desc join = {.protocol = &protocol};
    check(server && client && ash_client_join(client, replica, &join, &err) == ASH_OK, &err);

    const uint64_t midway = play(server, world, client, &err);
    check(ash_record_stop(world, NULL, &err) == ASH_OK, &err);

    const double north = ash_get(world, ball, Ball)->position[1];
    const uint64_t corrections = ash_client_info_of(client)->corrections;
    const bool agrees = ash_client_hash(client) == ash_server_hash(server, ASH_WHOLE_VIEW);
    const bool seeks = hash_after_seeking_back(&recording, &err) == midway;
    printf("rolled %.1f m north with %lu corrections; the client %s, and a seek %s\n", north,
           (unsigned long)corrections, agrees ? "agrees" : "disagrees",
           seeks ? "agrees" : "disagrees");

    ash_client_destroy(client);
    ash_server_destroy(server);
    ash_link_destroy(link);
    ash_world_destroy(replica);
    ash_world_destroy(world);
    ash_bytes_release(&recording);
    dCloseODE();
    return north > 10 && north < 100 && corrections == 0 && agrees && seeks ? 0 : 1;
}
