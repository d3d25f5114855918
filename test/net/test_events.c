/* test_events.c: what travels beside components: events, parents, and spawns that are predicted. */
#include "test/net/lan.h"

#define SLOW_LINK                                                                                  \
    { .seed = 2, .loss = 0.05F, .delay_ns = 75 * MILLISECOND }

ASH_STRUCT(Press, (bool, throws));
ASH_DEFINE(Press, 0);

ASH_STRUCT(Bang, (ash_entity, by), (uint32_t, loudness));
ASH_DEFINE(Bang, 0);

ASH_STRUCT(Stone, (uint32_t, age));
ASH_DEFINE(Stone, ASH_REPLICATED);

/* On the server alone, where it makes a press do nothing. */
static bool is_jammed;

static void obey(ash_iter *it) {
    const Pilot *pilot = ash_read(it, Pilot);

    ASH_EACH(it, row) {
        ASH_EACH_INPUT(it->world, Press, input) {
            if (input->player != pilot[row].player ||
                (is_jammed && !ash_world_settings(it->world)->replica)) {
                continue;
            }

            ash_emit(it->world, Bang, {it->entities[row], 7});
            if (((const Press *)input->value)->throws) {
                ash_spawn_with(it->world, ASH_DEFAULT(Stone),
                               ASH_VALUE(ash_spawn_key, {input->player, 0, ash_tick(it->world)}));
            }
        }
    }
}

static void fly(ash_iter *it) {
    Stone *stone = ash_write(it, Stone);
    ASH_EACH(it, row) {
        stone[row].age++;
    }
}

static void install(ash_world *world) {
    const ash_system_desc systems[] = {
        {"obey", obey, .query.terms = {ASH_READ(Pilot)}, .role = ASH_PREDICTED},
        {"fly", fly, .query.terms = {ASH_WRITE(Stone)}, .role = ASH_PREDICTED},
    };

    assert_ok(ash_register(world, ASH_ID(ash_spawn_key), NULL));
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(ash_system_add(world, &systems[i], NULL));
    }
}

static uint32_t pilot_of(void *user, const ash_world *world, ash_entity entity) {
    const Pilot *pilot = ash_get(world, entity, Pilot);
    (void)user;
    return pilot ? pilot->player : 0;
}

static float hide_the_famous(const ash_channel *channel, ash_entity entity) {
    return channel->member->player == 2 && ash_has(channel->world, entity, Famous) ? 0 : 1;
}

typedef struct listener {
    const guest *who;
    uint32_t raised, confirmed, cancelled;
    Bang last;
    double ticks_after_drawn; /* The last one's tick, less the one that was being drawn. */
} listener;

static void hear(void *user, const ash_event *event) {
    listener *self = user;

    self->confirmed += event->fate == ASH_CONFIRMED;
    self->cancelled += event->fate == ASH_CANCELLED;
    if (event->fate == ASH_RAISED) {
        self->raised++;
        self->last = *(const Bang *)event->value;
        self->ticks_after_drawn = (double)event->tick - self->who->info->drawn_tick;
    }
}

typedef struct scene {
    lan *net;
    ash_entity hero;
    listener own;
    listener other;
} scene;

static void listen_to(listener *self, const guest *who) {
    self->who = who;
    assert_ok(
        ash_subscribe(ash_world_bus(who->world),
                      &(ash_subscription){ASH_ID(Bang), hear, .user = self, .all_fates = true}));
}

static void open_scene_with(scene *self, ash_server_desc server) {
    const ash_adapter adapter = {"heroes", .predictor = pilot_of, .relevance = hide_the_famous,
                                 .events = {ASH_ID(Bang)}};
    const lan_desc desc = {.link = SLOW_LINK,
                           .server = server,
                           .protocol = {.inputs = {ASH_ID(Press)}, .adapters = {adapter}},
                           .install = install};

    *self = (scene){.net = lan_create(&desc)};
    is_jammed = false;
    self->hero = ash_spawn_with(self->net->world, ASH_VALUE(Pilot, {1}));
    listen_to(&self->own, lan_add(self->net));
    listen_to(&self->other, lan_add(self->net));
    lan_run(self->net, 60);
}

static void open_scene(scene *self) {
    open_scene_with(self, (ash_server_desc){0});
}

static bool next_throws;

static void press_once(guest *who) {
    assert_ok(ash_client_submit(who->client, Press, {next_throws}));
    who->play = NULL;
}

static void press(scene *self, bool throws) {
    next_throws = throws;
    self->net->guests[0].play = press_once;
    while (self->net->guests[0].play) {
        lan_run(self->net, 1);
    }
}

static void an_event_comes_at_once_to_its_predictor_and_to_others_as_it_is_drawn(void **state) {
    (void)state;
    scene self;
    open_scene(&self);

    for (uint32_t i = 1; i <= 30; i++) {
        press(&self, false);
        assert_int_equal(self.own.raised, i);
        lan_run(self.net, i);
    }
    lan_run(self.net, 120);

    assert_true(self.own.raised == 30 && self.own.confirmed == 30 && self.own.cancelled == 0);
    assert_true(self.other.raised == 30 && self.other.confirmed == 30);
    assert_int_equal(self.other.last.by.bits, lan_copy(self.other.who, self.hero).bits);
    assert_int_equal(self.other.last.loudness, 7);
    assert_true(self.other.ticks_after_drawn <= 0 && self.other.ticks_after_drawn > -3);
    lan_destroy(self.net);
}

static void an_event_of_a_hidden_entity_is_not_sent_and_one_of_none_goes_to_all(void **state) {
    (void)state;
    scene self;
    open_scene(&self);
    assert_ok(ash_add(self.net->world, self.hero, Famous));

    press(&self, false);
    lan_run(self.net, 90);
    assert_true(self.own.confirmed == 1 && self.other.raised == 0);

    ash_publish(ash_world_bus(self.net->world), Bang, {.loudness = 9});
    lan_run(self.net, 90);
    assert_true(self.own.raised == 2 && self.other.raised == 1);
    lan_destroy(self.net);
}

static ash_entity first_stone(ash_world *world) {
    const ash_query stones =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Stone)}}, NULL);
    ash_entity found = ASH_NO_ENTITY;

    for (ash_iter it = ash_iterate(world, stones); ash_next(&it);) {
        ASH_EACH(&it, row) {
            found = it.entities[row];
        }
    }
    ash_query_destroy(world, stones);
    return found;
}

static void a_predicted_spawn_appears_at_once_and_keeps_its_handle_and_its_flight(void **state) {
    (void)state;
    scene self;
    open_scene(&self);
    ash_world *replica = self.own.who->world;

    press(&self, true);
    const ash_entity stone = first_stone(replica);
    const uint64_t born = ash_tick(replica) - ash_get(replica, stone, Stone)->age;
    assert_int_equal(count_with(self.net->world, ASH_ID(Stone)), 0);

    for (uint32_t frame = 0; frame < 90; frame++) {
        lan_run(self.net, 1);
        assert_int_equal(count_with(replica, ASH_ID(Stone)), 1);
        assert_int_equal(ash_get(replica, stone, Stone)->age, ash_tick(replica) - born);
    }

    assert_int_equal(lan_copy(self.own.who, first_stone(self.net->world)).bits, stone.bits);
    assert_int_equal(count_with(self.other.who->world, ASH_ID(Stone)), 1);
    lan_finish(self.net);
    lan_destroy(self.net);
}

static void a_spawn_and_an_event_that_the_server_refuses_are_taken_back(void **state) {
    (void)state;
    scene self;
    open_scene(&self);
    is_jammed = true;

    press(&self, true);
    assert_int_equal(count_with(self.own.who->world, ASH_ID(Stone)), 1);
    lan_run(self.net, 30);
    assert_int_equal(count_with(self.own.who->world, ASH_ID(Stone)), 0);

    lan_run(self.net, 120);
    assert_true(self.own.raised == 1 && self.own.cancelled == 1 && self.other.raised == 0);
    lan_destroy(self.net);
}

static ash_entity parent_in(const ash_world *world, ash_entity child) {
    const ash_family *family = ash_get(world, child, ash_family);
    return family ? family->parent : ASH_NO_ENTITY;
}

/* The model is the server's own tree. A change that would make a cycle is refused there. */
static void a_clients_parents_follow_the_servers_through_random_changes(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.link = BAD_LINK});
    const guest *who = lan_add(net);
    ash_entity nodes[12] = {0};
    ash_rng rng = {5};
    uint32_t children = 0;

    for (uint32_t round = 0; round < 20; round++) {
        for (uint32_t change = 0; change < 12; change++) {
            ash_entity *node = &nodes[ash_rng_below(&rng, COUNT_OF(nodes))];
            const ash_entity other = nodes[ash_rng_below(&rng, COUNT_OF(nodes))];

            if (!ash_alive(net->world, *node)) {
                *node = ash_spawn_with(net->world, ASH_DEFAULT(Place));
            } else if (ash_rng_below(&rng, 12) == 0) {
                assert_ok(ash_despawn(net->world, *node));
            } else {
                (void)ash_set_parent(net->world, *node,
                                     ash_alive(net->world, other) ? other : ASH_NO_ENTITY);
            }
            lan_run(net, ash_rng_below(&rng, 4));
        }
        lan_settle(net);

        for (size_t i = 0; i < COUNT_OF(nodes); i++) {
            const ash_entity parent = parent_in(net->world, nodes[i]);
            children += parent.bits != 0;
            assert_int_equal(parent_in(who->world, lan_copy(who, nodes[i])).bits,
                             parent.bits ? lan_copy(who, parent).bits : 0);
        }
    }

    assert_true(children > 50);
    lan_destroy(net);
}

static bool keep_nothing(ash_world *world, void *self, ash_sink sink) {
    (void)world;
    return sink.put(sink.user, self, 1);
}

static void an_engine_with_state_beside_the_world_cannot_be_predicted(void **state) {
    (void)state;
    static const ash_extension engine = {.name = "engine", .size = 1, .checkpoint = keep_nothing};
    scene self;
    open_scene(&self);

    guest *who = lan_connect(self.net, NULL);
    ash_error err;
    assert_non_null(ash_extension_add(who->world, &engine));
    assert_int_equal(ash_client_join(who->client, who->world,
                                     &(ash_join_desc){.protocol = &self.net->desc.protocol}, &err),
                     ASH_INVALID);
    assert_contains(err.message, "\"engine\" keeps state beside the world");
    lan_destroy(self.net);
}

static void nor_can_a_seek_take_it_back(void **state) {
    (void)state;
    static const ash_extension engine = {.name = "engine", .size = 1, .checkpoint = keep_nothing};
    ash_world *world = ash_world_create(NULL, NULL);
    ash_bytes file = {0};
    assert_ok(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
    assert_ok(ash_step(world, NULL));
    assert_ok(ash_step(world, NULL));
    assert_ok(ash_record_stop(world, NULL, NULL));

    ash_error err;
    assert_non_null(ash_extension_add(world, &engine));
    ash_replay *replay =
        ash_replay_create(world, &(ash_load_desc){.data = file.data, .size = file.size}, NULL);
    assert_ok(ash_replay_seek(replay, 2, NULL));
    assert_int_equal(ash_replay_seek(replay, 1, &err), ASH_INVALID);
    assert_contains(err.message, "\"engine\" keeps state beside the world");

    ash_replay_destroy(replay);
    ash_world_destroy(world);
    ash_bytes_release(&file);
}

static void count_outside_the_world(ash_iter *it) {
    static int32_t count;
    assert_ok(ash_set(it->world, ASH_WORLD, Weather, {(float)++count}));
}

static void a_server_plays_on_under_the_sync_test_until_that_finds_a_fault(void **state) {
    (void)state;
    scene self;
    open_scene_with(&self, (ash_server_desc){.sync_test = true});
    press(&self, true);
    lan_run(self.net, 60);

    assert_int_equal(self.own.raised, 1);
    assert_int_equal(self.own.confirmed, 1);
    assert_int_equal(self.other.raised, 1);
    assert_int_equal(count_with(self.other.who->world, ASH_ID(Stone)), 1);

    const ash_system_desc faulty = {.name = "count", .run = count_outside_the_world};
    assert_ok(ash_system_add(self.net->world, &faulty, NULL));
    assert_int_equal(ash_server_step(self.net->server, NULL), ASH_DESYNC);
    lan_destroy(self.net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_plays_on_under_the_sync_test_until_that_finds_a_fault),
        cmocka_unit_test(an_event_comes_at_once_to_its_predictor_and_to_others_as_it_is_drawn),
        cmocka_unit_test(an_event_of_a_hidden_entity_is_not_sent_and_one_of_none_goes_to_all),
        cmocka_unit_test(a_predicted_spawn_appears_at_once_and_keeps_its_handle_and_its_flight),
        cmocka_unit_test(a_spawn_and_an_event_that_the_server_refuses_are_taken_back),
        cmocka_unit_test(a_clients_parents_follow_the_servers_through_random_changes),
        cmocka_unit_test(an_engine_with_state_beside_the_world_cannot_be_predicted),
        cmocka_unit_test(nor_can_a_seek_take_it_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
