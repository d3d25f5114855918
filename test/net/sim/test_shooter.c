/* test_shooter.c: the clash, at 150 ms and 5% loss, as its players see it. */
#include "sim/base/ground.h"
#include "sim/rules/drivers.h"
#include "test/net/match.h"
#include "tools/games/marksman.h"
#include "tools/games/scenes/models.h"

#include <math.h>

#define SHOOTERS_LINK                                                                              \
    { .seed = 3, .loss = 0.05F, .delay_ns = 75 * MILLISECOND }

enum { SECOND = 60 };

/* The start of a stretch of open ground, which runs east. */
#define LANE_X 14.0F
#define LANE_Y 70.0F

/* What each guest sends on every tick, as a person's client would. */
static ash_driver_input wishes[LAN_CLIENTS];

static ash_driver_input *wish_of(const guest *who) {
    return &wishes[who - who->lan->guests];
}

static void send_wish(guest *who) {
    assert_ok(ash_client_submit(who->client, ash_driver_input, *wish_of(who)));
}

/* An aim that never holds still is the dearest to send. */
static void think_and_send(guest *who) {
    (void)ash_bot_think(who->world, who->info->self.player, wish_of(who));
    wish_of(who)->aim.point.z += 0.003F;
    send_wish(who);
}

static guest *add_player(lan *net, void (*play)(guest *who)) {
    guest *who = match_add_bot(net, NULL, NULL);
    who->play = play;
    *wish_of(who) = (ash_driver_input){.controls.brake = 1};
    return who;
}

static ash_entity machine_in(ash_world *world, const guest *who) {
    const ash_driver *driver =
        ash_get(world, ash_player_find(world, who->info->self.player), ash_driver);
    return driver ? driver->machine : ASH_NO_ENTITY;
}

static ash_vec3 drawn_place(const guest *who, ash_entity entity) {
    ash_transform pose = {0};
    (void)ash_client_sample(who->client, entity, ASH_ID(ash_transform), &pose);
    return pose.position;
}

static void assert_share(uint64_t part, uint64_t whole, double least, double most) {
    if (whole < 100 || (double)part < least * (double)whole ||
        (double)part > most * (double)whole) {
        fail_msg("%lu of %lu is not from %g to %g", (unsigned long)part, (unsigned long)whole,
                 least, most);
    }
}

/* ---- A full match ---- */

typedef struct watcher {
    ash_vec3 drawn[16];
    uint32_t moving_for[16];
    uint64_t frames;
    uint64_t frozen;
} watcher;

/* A machine counts once it has been moving for longer than the picture lags. */
static void watch_for_freezes(watcher *self, const lan *net, const guest *who) {
    for (uint32_t i = 0; i < net->guest_count; i++) {
        const ash_entity machine = machine_in(net->world, &net->guests[i]);
        const ash_velocity *velocity = ash_get(net->world, machine, ash_velocity);
        const ash_vec3 place = drawn_place(who, lan_copy(who, machine));

        self->moving_for[i] =
            velocity && ash_vec3_length(velocity->linear) > 2 ? self->moving_for[i] + 1 : 0;
        if (&net->guests[i] != who && self->moving_for[i] > SECOND / 2) {
            self->frames++;
            self->frozen += ash_vec3_distance(place, self->drawn[i]) == 0;
        }
        self->drawn[i] = place;
    }
}

/* Adds the hits that the players saw, and those that were confirmed, to `all`. */
static void play_with_sixteen(uint64_t link_seed, marksman *all) {
    lan_desc desc = {.link = SHOOTERS_LINK, .server.start_with = 16};
    desc.link.seed = link_seed;
    lan *net = match_begin("clash", desc);
    marksman marksmen[16];
    for (uint32_t i = 0; i < 16; i++) {
        guest *who = add_player(net, think_and_send);
        assert_ok(marksman_watch(&marksmen[i], who->world, who->client, NULL));
    }
    lan_run(net, 6 * SECOND);

    const guest *who = &net->guests[5];
    const ash_traffic before = who->info->traffic;
    const uint32_t seconds = 14;
    watcher eyes[16] = {0};
    for (uint32_t frame = 0; frame < seconds * SECOND; frame++) {
        lan_run(net, 1);
        for (uint32_t i = 0; i < 16; i++) {
            watch_for_freezes(&eyes[i], net, &net->guests[i]);
        }
    }

    assert_in_range((who->info->traffic.bytes_sent - before.bytes_sent) / seconds, 1000, 8000);
    assert_in_range((who->info->traffic.bytes_received - before.bytes_received) / seconds, 1000,
                    32000);
    lan_finish(net);
    lan_destroy(net);

    watcher eye = {0};
    for (uint32_t i = 0; i < 16; i++) {
        eye.frames += eyes[i].frames;
        eye.frozen += eyes[i].frozen;
        all->seen += marksmen[i].seen;
        all->confirmed += marksmen[i].confirmed;
        marksman_release(&marksmen[i]);
    }
    assert_share(eye.frozen, eye.frames, 0, 0.01);
}

/* One match has about 400 hits, which is too few to tell 98% from 99%. */
static void what_sixteen_players_hit_on_screen_they_hit(void **state) {
    (void)state;
    marksman all = {0};

    for (uint64_t link_seed = 1; link_seed <= 3; link_seed++) {
        play_with_sixteen(link_seed, &all);
    }
    assert_share(all.confirmed, all.seen, 0.98, 1);
}

/* ---- Two players ---- */

static void put(lan *net, const guest *who, float x, float y, float heading) {
    const ash_entity machine = machine_in(net->world, who);
    ash_transform *pose = ash_edit(net->world, machine, ash_transform);
    const ash_ground ground = ash_ground_get(net->world);

    pose->position =
        ash_vec3_make(x, y, ash_ground_height(&ground, ash_vec3_make(x, y, 0), NULL) + 2);
    pose->rotation = ash_quat_yaw(heading);
}

/* Round the middle of the map, over its three hills. */
static void tour(guest *who) {
    const ash_vec3 corners[] = {{70, 84, 0}, {120, 78, 0}, {165, 88, 0}, {120, 90, 0}};
    const ash_transform *pose = ash_get(who->world, machine_in(who->world, who), ash_transform);
    const ash_vec3 goal =
        corners[ash_tick(who->world) / (4 * (uint64_t)SECOND) % COUNT_OF(corners)];
    const ash_vec3 way = ash_vec3_normalize(ash_transform_to_local(pose, goal));

    wish_of(who)->controls = (ash_controls){0.7F, way.x > 0 ? 2 * way.y : 1, 0};
    send_wish(who);
}

static void driving_alone_over_hills_needs_no_correction(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK});
    guest *who = add_player(net, send_wish);
    lan_run(net, 2 * SECOND);
    put(net, who, 70, 84, 0);
    lan_run(net, 2 * SECOND);

    const uint64_t before = who->info->corrections;
    const ash_entity machine = machine_in(who->world, who);
    float distance = 0;
    float lowest = FLT_MAX;
    float highest = -FLT_MAX;
    who->play = tour;

    for (uint32_t frame = 0; frame < 30 * SECOND; frame++) {
        const ash_vec3 from = drawn_place(who, machine);
        lan_run(net, 1);
        distance += ash_vec3_distance(from, drawn_place(who, machine));
        lowest = fminf(lowest, from.z);
        highest = fmaxf(highest, from.z);
    }

    assert_true(distance > 100 && highest - lowest > 1);
    assert_int_equal(who->info->corrections, before);
    lan_destroy(net);
}

static void ramming_never_jerks_the_drawn_machine(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK, .server.start_with = 2});
    const guest *who = add_player(net, send_wish);
    const guest *other = add_player(net, send_wish);
    lan_run(net, 3 * SECOND);
    float worst = 0;

    for (uint32_t round = 0; round < 4; round++) {
        wishes[0].controls = wishes[1].controls = (ash_controls){.brake = 1};
        put(net, who, LANE_X, LANE_Y, 0);
        put(net, other, LANE_X + 20 + 6 * (float)round, LANE_Y + (float)round / 2, 3.14159F);
        lan_run(net, 2 * SECOND);

        const ash_entity machine = machine_in(who->world, who);
        const uint64_t before = who->info->corrections;
        wishes[0].controls = wishes[1].controls = (ash_controls){.throttle = 1};

        for (uint32_t frame = 0; frame < 4 * SECOND && ash_alive(who->world, machine); frame++) {
            const ash_vec3 from = drawn_place(who, machine);
            const float speed = ash_vec3_length(ash_get(who->world, machine, ash_velocity)->linear);
            const uint64_t tick = ash_tick(who->world);
            lan_run(net, 1);

            const float own = speed * (float)(ash_tick(who->world) - tick) / SECOND;
            worst = fmaxf(worst, ash_vec3_distance(from, drawn_place(who, machine)) - own);
        }
        assert_true(who->info->corrections > before);
    }

    assert_true(worst < 0.25F);
    lan_destroy(net);
}

/* Frames of 4 ms, so that most of them have no tick. */
static void the_players_own_machine_moves_evenly_between_ticks(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link.delay_ns = 50 * MILLISECOND});
    const guest *who = add_player(net, send_wish);
    lan_run(net, 3 * SECOND);
    put(net, who, LANE_X, LANE_Y, 0);
    lan_run(net, 2 * SECOND);
    wishes[0].controls = (ash_controls){.throttle = 0.5F};
    lan_run(net, 2 * SECOND);

    const ash_entity machine = machine_in(who->world, who);
    for (uint32_t frame = 0; frame < 100; frame++) {
        const ash_vec3 from = drawn_place(who, machine);
        const float speed = ash_vec3_length(ash_get(who->world, machine, ash_velocity)->linear);
        net->now_ns -= FRAME_NS - 4 * MILLISECOND;
        lan_run(net, 1);

        const float share = ash_vec3_distance(from, drawn_place(who, machine)) / (speed * 0.004F);
        assert_true(speed > 1);
        assert_in_range((int)(100 * share), 50, 150);
    }
    lan_destroy(net);
}

static void circle(guest *who) {
    wish_of(who)->controls = (ash_controls){1, 0.7F, 0};
    send_wish(who);
}

/* Slowly enough to have seen what the last shot destroyed, or this one would go on behind that. */
static void snipe(guest *who) {
    const ash_entity target = machine_in(who->world, &who->lan->guests[1]);
    ash_aim *aim = &wish_of(who)->aim;
    const ash_fire_result result =
        ash_machine_aim(who->world, machine_in(who->world, who), target, &aim->point);

    /* It waits to see what each shot did, or it would aim at blocks that are already gone. */
    aim->trigger = result == ASH_FIRED && ash_tick(who->world) % 45 == 0;
    send_wish(who);
}

static void hitscan_lands_on_the_very_block_and_a_recording_has_every_hit(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK, .server.start_with = 2});
    ash_bytes recording = {0};
    assert_ok(
        ash_record_start(net->world, &(ash_save_desc){.sink = ash_bytes_sink(&recording)}, NULL));

    marksman hits;
    guest *who = add_player(net, send_wish);
    guest *other = add_player(net, send_wish);
    assert_ok(marksman_watch(&hits, who->world, who->client, NULL));
    lan_run(net, 2 * SECOND);

    /* More than the budget can keep up with. */
    const ash_spawn_desc crowd = {
        .values =
            ASH_VALUES(ASH_DEFAULT(ash_transform), ASH_VALUE(ash_velocity, {.linear = {0, 0, 1}})),
        .count = 400};
    assert_ok(ash_spawn_many(net->world, &crowd, NULL));

    for (uint32_t round = 0; round < 24; round++) {
        while (!machine_in(net->world, other).bits) {
            lan_run(net, SECOND);
        }
        who->play = other->play = send_wish;
        wishes[0].aim.trigger = false;
        put(net, who, LANE_X, LANE_Y, 0);
        put(net, other, LANE_X + 30, LANE_Y, 0);
        lan_run(net, SECOND);

        who->play = snipe;
        other->play = circle;
        lan_run(net, 6 * SECOND);
    }
    lan_finish(net);
    assert_share(hits.on_the_block, hits.seen, 0.95, 1);

    ash_error err = {0};
    assert_ok(ash_record_stop(net->world, NULL, NULL));
    ash_world *again = lan_world(net, &(ash_world_desc){0});
    ash_replay *replay = ash_replay_create(
        again, &(ash_load_desc){.data = recording.data, .size = recording.size}, NULL);
    while (ash_tick(again) < ash_tick(net->world) && ash_replay_step(replay, &err) == ASH_OK) {
    }
    assert_string_equal(err.message, "");
    assert_int_equal(ash_hash(again), ash_hash(net->world));

    ash_replay_destroy(replay);
    ash_world_destroy(again);
    ash_bytes_release(&recording);
    lan_destroy(net);
    marksman_release(&hits);
}

static void a_teleport_is_not_blended(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK, .server.start_with = 2});
    const guest *who = add_player(net, send_wish);
    const guest *other = add_player(net, send_wish);
    lan_run(net, 3 * SECOND);

    const ash_entity machine = machine_in(net->world, who);
    const ash_vec3 from = ash_get(net->world, machine, ash_transform)->position;
    put(net, who, LANE_X + 30, LANE_Y, 0);
    const ash_vec3 to = ash_get(net->world, machine, ash_transform)->position;

    for (uint32_t frame = 0; frame < 2 * SECOND; frame++) {
        const guest *viewer = frame % 2 ? who : other;
        const ash_vec3 place = drawn_place(viewer, lan_copy(viewer, machine));

        assert_true(ash_vec3_distance(place, to) < 3 ||
                    (frame < SECOND && ash_vec3_distance(place, from) < 3));
        lan_run(net, frame % 2);
    }
    lan_destroy(net);
}

/* ---- Seats ---- */

static void a_client_that_is_killed_and_started_again_is_the_same_player(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK,
                                               .server.timeout_ns = 2000 * MILLISECOND,
                                               .server.hold_ns = 60000 * MILLISECOND});
    match_add_bot(net, NULL, NULL);
    guest *killed = add_player(net, send_wish);
    lan_run(net, 2 * SECOND);

    const ash_member was = killed->info->self;
    const ash_entity machine = machine_in(net->world, killed);
    ash_client_desc desc = {0};
    memcpy(desc.secret, killed->info->secret, sizeof desc.secret);
    killed->asleep = true;
    lan_run(net, 3 * SECOND);
    assert_true(lan_seat(killed)->held);

    const guest *again = match_add_bot(net, &desc, NULL);
    lan_run(net, 2 * SECOND);
    assert_int_equal(again->info->self.player, was.player);
    assert_int_equal(again->info->self.team, was.team);
    assert_int_equal(machine_in(net->world, again).bits, machine.bits);
    assert_true(ash_has(again->world, lan_copy(again, machine), ash_predicted));
    assert_int_equal(count_with(net->world, ASH_ID(ash_driver)), 2);
    assert_int_equal(net->left_count, 0);

    lan_finish(net);
    lan_destroy(net);
}

static void a_client_whose_address_changes_plays_on(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK});
    guest *who = match_add_bot(net, NULL, NULL);
    match_add_bot(net, NULL, NULL);
    lan_run(net, 3 * SECOND);

    const uint32_t player = who->info->self.player;
    assert_ok(ash_link_open(net->link, &who->tap.inner, NULL, NULL));
    lan_run(net, 4 * SECOND);

    assert_int_equal(who->info->resumes, 1);
    assert_int_equal(who->info->self.player, player);
    assert_int_equal(net->left_count, 0);
    lan_finish(net);
    assert_int_equal(count_with(who->world, ASH_ID(ash_block)),
                     count_with(net->world, ASH_ID(ash_block)));
    lan_destroy(net);
}

static uint32_t blocks_of(const ash_world *world, ash_entity machine) {
    return ash_blueprint_get(world, ash_get(world, machine, ash_machine)->blueprint)->block_count;
}

static void a_players_own_machine_is_seen_by_all_round_after_round(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){.link = SHOOTERS_LINK});
    ash_bytes opening = {0};
    ash_bytes model = {0};
    assert_ok(ash_save(net->world, &(ash_save_desc){.sink = ash_bytes_sink(&opening)}, NULL));
    assert_true(model_write(MODEL_HAULER, ash_bytes_sink(&model)));

    /* The first round deals its handles in another order than the later ones. */
    const ash_join_desc own = {.upload = model.data, .upload_size = model.size};
    const guest *builder = match_add_bot(net, NULL, &own);
    const guest *other = match_add_bot(net, NULL, NULL);
    lan_run(net, 3 * SECOND);

    for (uint32_t round = 0; round < 3; round++) {
        lan_run(net, 3 * SECOND);
        const ash_entity machine = machine_in(net->world, builder);
        const ash_asset brought = lan_seat(builder)->member.upload;

        assert_int_equal(ash_get(net->world, machine, ash_machine)->blueprint.bits, brought.bits);
        assert_int_equal(blocks_of(other->world, lan_copy(other, machine)),
                         blocks_of(net->world, machine));

        assert_ok(ash_compact(net->world));
        assert_ok(ash_load(net->world, &(ash_load_desc){.data = opening.data, .size = opening.size},
                           NULL));
    }

    lan_run(net, SECOND);
    lan_finish(net);
    assert_int_equal(net->guests[1].info->resumes, 0);
    assert_int_equal(count_with(other->world, ASH_ID(ash_block)),
                     count_with(net->world, ASH_ID(ash_block)));

    lan_destroy(net);
    ash_bytes_release(&opening);
    ash_bytes_release(&model);
}

static void a_model_that_is_too_large_or_no_model_is_refused_with_the_cause(void **state) {
    (void)state;
    lan *net = match_begin("clash", (lan_desc){0});
    ash_bytes model = {0};
    assert_true(model_write(MODEL_HAULER, ash_bytes_sink(&model)));
    match_limits.max_blocks = 1000;

    const guest *large =
        match_add_bot(net, NULL, &(ash_join_desc){.upload = model.data, .upload_size = model.size});
    const guest *cut =
        match_add_bot(net, NULL, &(ash_join_desc){.upload = model.data, .upload_size = 500});
    lan_run(net, 2 * SECOND);

    assert_contains(large->err.message, "1000");
    assert_contains(cut->err.message, "the model");
    assert_int_equal(count_with(net->world, ASH_ID(ash_player)), 0);
    lan_destroy(net);
    ash_bytes_release(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_sixteen_players_hit_on_screen_they_hit),
        cmocka_unit_test(driving_alone_over_hills_needs_no_correction),
        cmocka_unit_test(ramming_never_jerks_the_drawn_machine),
        cmocka_unit_test(the_players_own_machine_moves_evenly_between_ticks),
        cmocka_unit_test(hitscan_lands_on_the_very_block_and_a_recording_has_every_hit),
        cmocka_unit_test(a_teleport_is_not_blended),
        cmocka_unit_test(a_client_that_is_killed_and_started_again_is_the_same_player),
        cmocka_unit_test(a_client_whose_address_changes_plays_on),
        cmocka_unit_test(a_players_own_machine_is_seen_by_all_round_after_round),
        cmocka_unit_test(a_model_that_is_too_large_or_no_model_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, match_clean_up);
}
