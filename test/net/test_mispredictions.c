/* test_mispredictions.c: whatever a client gets wrong, and by whatever call, is put right. */
#include "test/net/lan.h"

#include <stdlib.h>

/* The server drops a false one, so all that it causes is mispredicted. */
typedef struct Act {
    uint32_t deed;
    bool is_true;
} Act;
ASH_COMPONENT(Act, 0, ASH_FIELD(Act, deed), ASH_FIELD(Act, is_true));

typedef struct Fence {
    ash_group group;
} Fence;
ASH_COMPONENT(Fence, ASH_REPLICATED, ASH_FIELD(Fence, group));
ASH_STRUCT(Memo, (uint32_t, number));
ASH_DEFINE(Memo, ASH_RESOURCE | ASH_BUFFER);
ASH_TAG(Post, 0);
ASH_TAG(Flash, ASH_TRANSIENT);
ASH_TAG(Drawn, ASH_LOCAL);

enum { POSTS = 70, CRATE_POINTS = 5, CALM_TICKS = 200 };

/* The first deeds change what travels, and leave the hero in the match. */
typedef enum deed {
    ADD_TAG,
    REMOVE_SPARSE,
    REMOVE_COLUMN,
    EDIT,
    PUSH,
    EMPTY_BUFFER,
    AIM_AT_CRATE,
    EDIT_RESOURCE,
    REMOVE_RESOURCE,
    ADD_RULE,
    WRITE_COLUMNS,
    FELL_POSTS,
    ROLL_DICE,
    DEACTIVATE,
    DESPAWN,
    CLEAR,
    SPAWN,
    ADD_UNREPLICATED,
    ADOPT,
    REGROUP,
    PARK_POSTS,
    DESTROY_POSTS,
    DESPAWN_POST,
    DEEDS
} deed;

typedef enum manner { QUEUED, IMMEDIATE, IN_PIECES } manner;

/* One world's handles. */
typedef struct cast {
    ash_query heroes;
    ash_query vigours;
    ash_query musers;
    ash_query posts;
    ash_entity crate;
    ash_entity fence;
    bool on_crate; /* The deeds are done to the crate, and not to the hero. */
    uint32_t done;
} cast;
static const ash_extension cast_extension = {.name = "cast", .size = sizeof(cast)};

static cast *cast_of(const ash_world *world) {
    return ash_extension_get(world, &cast_extension);
}

static ash_group posts_of(const ash_world *world) {
    const Fence *fence = ash_get(world, cast_of(world)->fence, Fence);
    return fence ? fence->group : ASH_DEFAULT_GROUP;
}

static void change_values(ash_world *world, ash_entity subject, deed which) {
    Vigour *vigour = which == EDIT || which == ROLL_DICE ? ash_edit(world, subject, Vigour) : NULL;
    Weather *weather = which == EDIT_RESOURCE ? ash_edit(world, ASH_WORLD, Weather) : NULL;
    ash_rng dice = ash_rng_open(world, "dice", subject);

    if (vigour) {
        vigour->points += which == EDIT ? 1 : 1 + (int32_t)ash_rng_below(&dice, 1000000);
    } else if (weather) {
        weather->wind += 1;
    } else if (which == PUSH) {
        (void)ash_buffer_push(world, subject, Cargo, {7, subject});
    } else if (which == EMPTY_BUFFER) {
        (void)ash_buffer_splice(world, subject, Cargo, 0, UINT32_MAX, NULL, 0);
    } else if (which == WRITE_COLUMNS) {
        for (ash_iter it = ash_iterate(world, cast_of(world)->vigours); ash_next(&it);) {
            Vigour *vigours = ash_write(&it, Vigour);
            ASH_EACH(&it, row) {
                vigours[row].most++;
            }
        }
    }
}

static void change_posts(ash_world *world, deed which) {
    ash_iter it = ash_iterate_group(world, cast_of(world)->posts, posts_of(world));
    if (!posts_of(world).bits || !ash_next(&it)) {
        return;
    }

    if (which == FELL_POSTS) {
        assert_ok(ash_set_rows_active(&it, false));
    } else if (which == DESPAWN_POST) {
        assert_ok(ash_despawn(world, it.entities[3]));
    } else if (which == PARK_POSTS) {
        assert_ok(ash_set_parked(world, posts_of(world), true));
    } else if (which == DESTROY_POSTS) {
        assert_ok(ash_group_destroy(world, posts_of(world)));
    }
}

static void commit(ash_world *world, ash_entity hero, deed which) {
    cast *self = cast_of(world);
    const ash_entity subject = self->on_crate ? self->crate : hero;
    self->done++;

    switch (which) {
    case ADD_TAG:
        assert_ok(ash_add(world, subject, Famous));
        break;
    case REMOVE_SPARSE:
        assert_ok(ash_remove(world, subject, Plating));
        break;
    case REMOVE_COLUMN:
        assert_ok(ash_remove(world, subject, Vigour));
        break;
    case AIM_AT_CRATE:
        assert_ok(ash_set(world, subject, Aim, {self->crate}));
        break;
    case REMOVE_RESOURCE:
        assert_ok(ash_remove(world, ASH_WORLD, Weather));
        break;
    case ADD_RULE:
        assert_ok(ash_add(world, ASH_WORLD, Statutes));
        break;
    case DEACTIVATE:
        assert_ok(ash_set_active(world, subject, false));
        break;
    case DESPAWN:
        assert_ok(ash_despawn(world, subject));
        break;
    case CLEAR:
        assert_ok(ash_clear(world, subject));
        break;
    case SPAWN:
        assert_ok(ash_add(world, ash_spawn_with(world, ASH_DEFAULT(Place)), Famous));
        break;
    case ADD_UNREPLICATED:
        assert_ok(ash_add(world, subject, Musing));
        break;
    case ADOPT:
        assert_ok(ash_set_parent(world, subject, self->fence));
        break;
    case REGROUP:
        assert_ok(ash_set_group(world, subject, ash_group_create(world)));
        break;
    default:
        change_values(world, subject, which);
        change_posts(world, which);
    }
}

static void act(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Act, input) {
        ASH_EACH(it, row) {
            commit(it->world, it->entities[row], ((const Act *)input->value)->deed);
        }
    }
}

static void act_at_once(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Act, input) {
        ash_iter heroes = ash_iterate(it->world, cast_of(it->world)->heroes);
        if (ash_next(&heroes)) {
            commit(it->world, heroes.entities[0], ((const Act *)input->value)->deed);
        }
    }
}

static void install_with(ash_world *world, manner how) {
    cast *self = ash_extension_add(world, &cast_extension);
    assert_ok(ash_register(world, ASH_ID(Fence), NULL));
    self->heroes = ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(Pilot)}}, NULL);
    self->vigours = ash_query_create(world, &(ash_query_desc){.terms = {ASH_WRITE(Vigour)}}, NULL);
    self->musers = ash_query_create(world, &(ash_query_desc){.terms = {ASH_WRITE(Musing)}}, NULL);
    self->posts = ash_query_create(
        world, &(ash_query_desc){.terms = {ASH_READ(Post)}, .include_inactive = true}, NULL);

    ash_system_desc system = {"act", act_at_once, .role = ASH_PREDICTED, .immediate = true};
    if (how != IMMEDIATE) {
        system = (ash_system_desc){"act", act, .query.terms = {ASH_READ(Pilot)},
                                   .role = ASH_PREDICTED, .piece_rows = how == IN_PIECES};
    }
    assert_ok(ash_system_add(world, &system, NULL));
}

static void install_queued(ash_world *world) {
    install_with(world, QUEUED);
}

static void install_immediate(ash_world *world) {
    install_with(world, IMMEDIATE);
}

static void install_in_pieces(ash_world *world) {
    install_with(world, IN_PIECES);
}

/* ---- The match ---- */

static uint32_t pilot_of(void *user, const ash_world *world, ash_entity entity) {
    const Pilot *pilot = ash_get(world, entity, Pilot);
    (void)user;
    return pilot ? pilot->player : 0;
}

static bool is_true(const ash_channel *channel, const ash_input *input) {
    (void)channel;
    return ((const Act *)input->value)->is_true;
}

static ash_group group_of(void *user, ash_world *world, ash_entity entity) {
    const Fence *fence = ash_get(world, entity, Fence);
    (void)user;
    return fence ? fence->group : ASH_DEFAULT_GROUP;
}

static void plant_posts(ash_world *world, ash_entity fence) {
    const ash_spawn_desc posts = {
        .values = ASH_VALUES(ASH_DEFAULT(Post)), .group = ash_group_create(world), .count = POSTS};
    assert_ok(ash_spawn_many(world, &posts, NULL));
    ash_edit(world, fence, Fence)->group = posts.group;
}

static ash_status give_posts(ash_channel *channel, ash_entity entity, ash_error *err) {
    const Fence *fence = ash_get(channel->world, entity, Fence);
    (void)err;
    if (fence && !fence->group.bits) {
        plant_posts(channel->world, entity);
    }
    return ASH_OK;
}

static lan *open_lan(ash_link_desc link, void (*install)(ash_world *world)) {
    const ash_protocol protocol = {.inputs = {ASH_ID(Act)},
                                   .adapters = {{.name = "acts",
                                                 .predictor = pilot_of,
                                                 .allow = is_true,
                                                 .group = group_of,
                                                 .group_rows = ASH_ID(Post),
                                                 .applied = give_posts}}};
    return lan_create(&(lan_desc){.link = link, .protocol = protocol, .install = install});
}

typedef struct stage {
    lan *net;
    guest *who;
    ash_entity hero; /* The server's. */
} stage;

static ash_entity spawn_actor(ash_world *world) {
    const Cargo load = {.item = 1};
    return ash_spawn_with(world, ASH_VALUE(Vigour, {.points = CRATE_POINTS}), ASH_DEFAULT(Plating),
                          ASH_ARRAY(Cargo, &load, 1));
}

/* With `player` 0, the client predicts no entity. */
static stage begin(ash_link_desc link, void (*install)(ash_world *world), uint32_t player) {
    lan *net = open_lan(link, install);
    cast *real = cast_of(net->world);

    /* So that the two ends give different handles. */
    assert_ok(ash_despawn(net->world, ash_spawn(net->world, NULL)));
    const ash_entity hero = spawn_actor(net->world);
    assert_ok(ash_set(net->world, hero, Pilot, {player}));
    assert_ok(ash_set(net->world, ASH_WORLD, Weather, {2}));
    real->crate = spawn_actor(net->world);
    real->fence = ash_spawn_with(net->world, ASH_DEFAULT(Fence));
    plant_posts(net->world, real->fence);

    guest *who = lan_add(net);
    lan_run(net, 60);
    cast_of(who->world)->crate = lan_copy(who, real->crate);
    cast_of(who->world)->fence = lan_copy(who, real->fence);
    return (stage){net, who, hero};
}

static const ash_link_desc slow_link = {.delay_ns = 80 * MILLISECOND};

static bool agree(const stage *game) {
    return ash_client_hash(game->who->client) == ash_server_hash(game->net->server, 0);
}

static void try(const stage *game, deed which, bool truly) {
    assert_ok(ash_client_submit(game->who->client, Act, {which, truly}));
    assert_ok(ash_client_step(game->who->client, NULL));
}

static void expect_undone(const stage *game, deed which) {
    ash_world *world = game->who->world;
    const ash_entity hero = lan_copy(game->who, game->hero);
    const ash_stats stats = ash_world_stats(world);
    const uint64_t corrections = game->who->info->corrections;
    const uint32_t done = cast_of(world)->done;

    try(game, which, false);
    assert_true(cast_of(world)->done > done);
    if (which < SPAWN && agree(game)) {
        fail_msg("deed %d changed nothing", which);
    }
    lan_run(game->net, 150);

    assert_string_equal(game->who->err.message, "");
    if (!agree(game)) {
        fail_msg("deed %d stayed wrong", which);
    }
    assert_true(which >= SPAWN || game->who->info->corrections > corrections);
    assert_same(lan_copy(game->who, game->hero), hero);
    assert_int_equal(ash_world_stats(world).entities, stats.entities);
    assert_int_equal(ash_world_stats(world).groups, stats.groups);
    assert_int_equal(count_with(world, ASH_ID(Post)), POSTS);
    assert_int_equal(count_with(world, ASH_ID(Musing)), 0);
    assert_int_equal(count_with(world, ASH_ID(ash_family)), 0);
    assert_int_equal(ash_group_of(world, hero).bits, 0);
    assert_int_equal(ash_group_of(world, cast_of(world)->crate).bits, 0);
}

static void expect_all_undone(ash_link_desc link, void (*install)(ash_world *), uint32_t player) {
    const stage game = begin(link, install, player);
    for (uint32_t i = 0; i < 2 * DEEDS; i++) {
        cast_of(game.who->world)->on_crate = i >= DEEDS;
        expect_undone(&game, i % DEEDS);
    }

    /* And once it is right, it has nothing more to ask. */
    const uint64_t payload = game.who->info->traffic.payload_sent;
    lan_run(game.net, 120);
    assert_int_equal(game.who->info->traffic.payload_sent, payload);
    lan_finish(game.net);
    lan_destroy(game.net);
}

/* ---- Mispredictions ---- */

static void every_misprediction_is_undone_and_counted(void **state) {
    (void)state;
    expect_all_undone(slow_link, install_queued, 1);
    expect_all_undone((ash_link_desc)BAD_LINK, install_queued, 1);
}

static void the_last_correction_names_its_entity_component_and_field(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_entity hero = lan_copy(game.who, game.hero);
    const struct {
        deed which;
        const char *words;
    } cases[] = {
        {EDIT, "Vigour.points: "},
        {ADD_TAG, "Famous: present against absent"},
        {REMOVE_SPARSE, "Plating: absent against present"},
        {PUSH, "Cargo.(length): "},
        {DEACTIVATE, "(active): inactive against active"},
        {FELL_POSTS, "(group): "},
        {EDIT_RESOURCE, "Weather.wind: "},
    };
    ash_difference found;
    ash_error err;
    assert_ok(ash_client_last_correction(game.who->client, &found, &err));

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const uint64_t tick = ash_tick(game.who->world);
        expect_undone(&game, cases[i].which);

        assert_int_equal(ash_client_last_correction(game.who->client, &found, &err), ASH_DESYNC);
        assert_contains(err.message, cases[i].words);
        assert_in_range(found.tick, tick + 1, tick + 60);
        if (cases[i].which == EDIT) {
            assert_same(found.entity, hero);
            assert_int_equal(strtol(found.first, NULL, 10), strtol(found.second, NULL, 10) + 1);
        }
    }
    assert_same(found.entity, ASH_WORLD);
    lan_destroy(game.net);
}

static void an_immediate_systems_predictions_are_undone_too(void **state) {
    (void)state;
    expect_all_undone(slow_link, install_immediate, 1);
}

static void predictions_are_undone_though_no_entity_is_predicted(void **state) {
    (void)state;
    expect_all_undone(slow_link, install_immediate, 0);
}

static void a_parallel_systems_predictions_are_undone_too(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_in_pieces, 1);
    const deed deeds[] = {ADD_TAG, REMOVE_COLUMN, DEACTIVATE, DESPAWN, CLEAR, SPAWN, ADOPT};
    for (size_t i = 0; i < COUNT_OF(deeds); i++) {
        expect_undone(&game, deeds[i]);
    }
    lan_destroy(game.net);
}

static void a_removal_is_undone_though_the_listeners_never_saw_the_component(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_entity crate = cast_of(game.net->world)->crate;
    cast_of(game.who->world)->on_crate = true;
    assert_ok(ash_remove(game.net->world, crate, Plating));
    lan_settle(game.net);
    lan_run(game.net, 30);

    assert_ok(ash_add(game.net->world, crate, Plating));
    game.who->asleep = true;
    while (!ash_has(game.who->world, lan_copy(game.who, crate), Plating)) {
        lan_run(game.net, 1);
        assert_ok(ash_client_poll(game.who->client, game.net->now_ns, NULL));
    }
    game.who->asleep = false;

    expect_undone(&game, REMOVE_SPARSE);
    lan_destroy(game.net);
}

static void any_mix_of_true_and_false_predictions_ends_on_the_servers_state(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        ash_link_desc link = BAD_LINK;
        link.seed = seed;
        const stage game = begin(link, seed % 2 ? install_queued : install_immediate, 1);
        ash_rng rng = {seed};

        for (int round = 0; round < 60; round++) {
            const deed which = ash_rng_below(&rng, DEEDS);
            cast_of(game.who->world)->on_crate = ash_rng_below(&rng, 2);
            cast_of(game.net->world)->on_crate = ash_rng_below(&rng, 2);
            try(&game, which, (which < DEACTIVATE || which == SPAWN) && ash_rng_below(&rng, 2));
            lan_run(game.net, 1 + ash_rng_below(&rng, 12));
        }

        /* Half of the matches end with predictions still standing. */
        if (seed % 4 < 2) {
            lan_run(game.net, 150);
            assert_true(agree(&game));
        }
        lan_finish(game.net);
        assert_int_equal(count_with(game.who->world, ASH_ID(Place)),
                         count_with(game.net->world, ASH_ID(Place)));
        lan_destroy(game.net);
    }
}

/* ---- Right predictions ---- */

static void a_right_prediction_stands_from_its_first_tick_with_no_correction(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 2 * (DEACTIVATE + 1); i++) {
        const stage game = begin(slow_link, install_queued, 1);
        cast_of(game.who->world)->on_crate = cast_of(game.net->world)->on_crate = i % 2;

        try(&game, i / 2, true);
        const uint64_t predicted = ash_client_hash(game.who->client);
        assert_false(agree(&game));
        for (int frame = 0; frame < 60; frame++) {
            lan_run(game.net, 1);
            assert_int_equal(ash_client_hash(game.who->client), predicted);
        }

        assert_true(agree(&game));
        assert_int_equal(game.who->info->corrections, 0);
        lan_destroy(game.net);
    }
}

static void a_predicted_despawn_hides_the_entity_until_the_server_agrees(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_entity hero = lan_copy(game.who, game.hero);

    try(&game, DESPAWN, true);
    assert_true(ash_alive(game.who->world, hero));
    for (int frame = 0; frame < 60; frame++) {
        assert_int_equal(count_with(game.who->world, ASH_ID(Pilot)), 0);
        lan_run(game.net, 1);
    }

    assert_false(ash_alive(game.who->world, hero));
    lan_destroy(game.net);
}

static void count_rows(ash_iter *it) {
    *(uint32_t *)it->user += it->rows.count;
}

static void a_predicted_spawn_appears_once_and_is_heard_of_once(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    uint32_t heard = 0;
    const ash_listener_desc listener = {"shells",          count_rows, ASH_ON_ADD,
                                        {ASH_READ(Place)}, &heard,     ASH_PRESENTATION};
    assert_ok(ash_listener_add(game.who->world, &listener, NULL));

    for (int shot = 0; shot < 19; shot++) {
        try(&game, SPAWN, true);
        lan_run(game.net, 5);
        assert_true(count_with(game.who->world, ASH_ID(Place)) <=
                    count_with(game.net->world, ASH_ID(Place)));
    }
    lan_run(game.net, 60);

    assert_int_equal(count_with(game.who->world, ASH_ID(Place)), 19);
    assert_int_equal(heard, 19);
    lan_destroy(game.net);
}

static void celebrate(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_spawn_with(it->world, ASH_DEFAULT(Place));
        ash_spawn_with(it->world, ASH_DEFAULT(Musing));
        ash_edit(it->world, ASH_WORLD, Weather)->wind += 1;
    }
}

static void install_celebration(ash_world *world) {
    const ash_listener_desc listener = {
        "celebrate", celebrate, ASH_ON_ADD, {ASH_READ(Famous)}, .role = ASH_PREDICTED};
    install_queued(world);
    assert_ok(ash_listener_add(world, &listener, NULL));
}

static void a_predicted_listener_doubles_nothing_that_travels(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_celebration, 1);
    assert_ok(ash_add(game.net->world, cast_of(game.net->world)->crate, Famous));
    lan_run(game.net, 90);

    assert_int_equal(count_with(game.who->world, ASH_ID(Place)), 1);
    assert_int_equal(count_with(game.who->world, ASH_ID(Musing)), 1);
    assert_true(ash_resource(game.who->world, Weather)->wind == 3);
    lan_destroy(game.net);
}

static void blow(ash_iter *it) {
    if (ash_tick(it->world) >= CALM_TICKS) {
        ash_edit(it->world, ASH_WORLD, Weather)->wind += 1;
    }
}

static void install_wind(ash_world *world) {
    install_queued(world);
    assert_ok(ash_system_add(world, &(ash_system_desc){"blow", blow, .role = ASH_PREDICTED}, NULL));
}

static void a_resource_that_a_predicted_system_counts_up_keeps_step_to_the_end(void **state) {
    (void)state;
    for (uint32_t player = 0; player < 2; player++) {
        const stage game = begin(slow_link, install_wind, player);
        lan_run(game.net, CALM_TICKS);

        for (int frame = 0; frame < 120; frame++) {
            lan_run(game.net, 1);
            assert_int_equal(ash_resource(game.who->world, Weather)->wind,
                             2 + ash_tick(game.who->world) - CALM_TICKS);
        }
        lan_finish(game.net);
        lan_destroy(game.net);
    }
}

static void a_replica_takes_the_servers_seed(void **state) {
    (void)state;
    lan *net = lan_create(NULL);
    guest *who = lan_connect(net, NULL);
    ash_world_destroy(who->world);
    who->world = lan_world(net, &(ash_world_desc){.replica = true, .seed = 99});
    lan_join(who, NULL);
    lan_run(net, 30);

    assert_int_equal(ash_world_settings(who->world)->seed, ash_world_settings(net->world)->seed);
    lan_destroy(net);
}

/* ---- What the host does ---- */

static void what_the_host_writes_or_despawns_is_put_back(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_entity crate = cast_of(game.net->world)->crate;
    assert_ok(ash_set(game.net->world, cast_of(game.net->world)->fence, Aim, {crate}));
    lan_settle(game.net);

    const deed deeds[] = {ADD_TAG, EDIT, PUSH, REMOVE_RESOURCE, FELL_POSTS, CLEAR, DESPAWN};
    for (size_t i = 0; i < 4 * COUNT_OF(deeds); i++) {
        const ash_entity subject = i % 2 ? crate : game.hero;
        commit(game.who->world, lan_copy(game.who, subject), deeds[i / 4]);
        assert_false(agree(&game));

        /* Sometimes an update gets there first. */
        ash_edit(game.net->world, subject, Plating)->thickness ^= (uint8_t)(i & 2);
        lan_run(game.net, 60);
        assert_true(agree(&game));
        assert_true(ash_has(game.who->world, lan_copy(game.who, game.hero), ash_predicted));
    }
    lan_destroy(game.net);
}

static void a_replicated_child_outlives_the_parent_that_the_client_gave_it(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_entity crate = cast_of(game.who->world)->crate;
    const ash_entity own = ash_spawn(game.who->world, NULL);
    assert_ok(ash_set_parent(game.who->world, crate, lan_copy(game.who, game.hero)));
    assert_ok(ash_set_parent(game.who->world, own, lan_copy(game.who, game.hero)));

    assert_ok(ash_despawn(game.net->world, game.hero));
    lan_settle(game.net);

    assert_true(ash_alive(game.who->world, crate));
    assert_false(ash_alive(game.who->world, own));
    lan_destroy(game.net);
}

static void a_correction_leaves_the_clients_own_things_alone(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_entity hero = lan_copy(game.who, game.hero);
    const ash_entity own = ash_spawn_with(game.who->world, ASH_VALUE(Place, {4, 0}));
    assert_ok(ash_set(game.who->world, hero, Musing, {8}));
    assert_ok(ash_set_parent(game.who->world, own, hero));

    try(&game, DESPAWN, false);
    lan_run(game.net, 60);
    try(&game, CLEAR, false);
    lan_run(game.net, 60);

    assert_true(agree(&game));
    assert_int_equal(ash_get(game.who->world, hero, Musing)->value, 8);
    assert_true(ash_get(game.who->world, own, Place)->x == 4);
    lan_destroy(game.net);
}

static void an_input_that_bypasses_the_client_is_refused(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    assert_ok(ash_submit(game.who->world, 1, Act, {EDIT, true}));
    lan_run(game.net, 2);

    assert_contains(game.who->err.message, "Act was given to ash_submit");
    lan_destroy(game.net);
}

static void a_replica_may_be_restored_but_not_to_before_an_update(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    ash_world *world = game.who->world;
    const uint64_t tick = ash_tick(world);

    assert_ok(ash_checkpoint(world, NULL));
    assert_ok(ash_step(world, NULL));
    assert_ok(ash_restore(world, tick, NULL, NULL));
    spawn_actor(game.net->world);
    lan_settle(game.net);

    assert_ok(ash_restore(world, tick, NULL, NULL));
    lan_run(game.net, 2);
    assert_contains(game.who->err.message, "restored to a checkpoint from before an update");
    lan_destroy(game.net);
}

/* ---- What does not travel ---- */

static void meddle(ash_iter *it) {
    const ash_entity hero = it->entities[it->rows.list ? it->rows.list[0] : 0];
    const int way = *(const int *)it->user;
    assert_ok(ash_add(it->world, hero, Flash));
    assert_ok(ash_add(it->world, hero, Drawn));

    if (way == 1) {
        ash_edit(it->world, hero, Musing)->value++;
    } else if (way == 2) {
        assert_ok(ash_set(it->world, hero, Musing, {3}));
    } else if (way == 3) {
        assert_ok(ash_remove(it->world, hero, Musing));
    } else if (way == 4) {
        assert_ok(ash_buffer_push(it->world, ASH_WORLD, Memo, {1}));
    } else if (way == 5) {
        ash_iter musers = ash_iterate(it->world, cast_of(it->world)->musers);
        assert_true(ash_next(&musers));
        ash_write(&musers, Musing)->value++;
    }
}

static void a_prediction_that_the_server_could_not_put_right_is_refused(void **state) {
    (void)state;
    for (int way = 0; way <= 5; way++) {
        const stage game = begin(slow_link, install_queued, 1);
        ash_world *world = game.who->world;
        const ash_entity hero = lan_copy(game.who, game.hero);
        const ash_system_desc system = {"meddle", meddle, .query.terms = {ASH_READ(Pilot)},
                                        .user = &way, .role = ASH_PREDICTED};
        assert_ok(ash_add(world, hero, Musing));
        assert_ok(ash_add(world, ASH_WORLD, Memo));
        assert_ok(ash_system_add(world, &system, NULL));
        lan_run(game.net, 2);

        if (way == 0) {
            assert_string_equal(game.who->err.message, "");
            assert_true(ash_has(world, hero, Flash) && ash_has(world, hero, Drawn));
        } else {
            assert_contains(game.who->err.message, "meddle: a predicted system changed M");
        }
        lan_destroy(game.net);
    }
}

static void a_predicted_system_with_a_term_that_does_not_travel_is_refused(void **state) {
    (void)state;
    const ash_term terms[] = {ASH_READ(Musing), ASH_WRITE(Musing), ASH_OPTIONAL(Musing),
                              ASH_NONE(Musing)};

    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        lan *net = open_lan(slow_link, install_queued);
        guest *who = lan_connect(net, NULL);
        const ash_system_desc muse = {"muse", act, .query.terms = {ASH_READ(Pilot), terms[i]},
                                      .role = ASH_PREDICTED};
        assert_ok(ash_system_add(who->world, &muse, NULL));

        ash_error err;
        const ash_join_desc desc = {.protocol = &net->desc.protocol};
        assert_int_equal(ash_client_join(who->client, who->world, &desc, &err), ASH_INVALID);
        assert_contains(err.message, "predicted system \"muse\" has the term \"Musing\"");
        lan_destroy(net);
    }
}

static void a_system_that_is_added_late_is_checked_too(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    const ash_system_desc fair = {"fair", act, .query.terms = {ASH_READ(Flash), ASH_READ(Drawn)},
                                  .role = ASH_PREDICTED};
    assert_ok(ash_system_add(game.who->world, &fair, NULL));
    lan_settle(game.net);

    const ash_system_desc fenced = {"fenced", act, .query.group = posts_of(game.who->world),
                                    .role = ASH_PREDICTED, .phase = ASH_CREATE};
    assert_ok(ash_system_add(game.who->world, &fenced, NULL));
    lan_run(game.net, 2);
    assert_contains(game.who->err.message, "predicted system \"fenced\" keeps to one group");
    lan_destroy(game.net);
}

static void the_server_decides_which_entities_are_tagged_as_predicted(void **state) {
    (void)state;
    const stage game = begin(slow_link, install_queued, 1);
    ash_world *world = game.who->world;
    const ash_entity hero = lan_copy(game.who, game.hero);
    const ash_entity crate = cast_of(world)->crate;

    assert_ok(ash_remove(world, hero, ash_predicted));
    lan_run(game.net, 60);
    assert_true(ash_has(world, hero, ash_predicted));

    assert_ok(ash_add(world, crate, ash_predicted));
    lan_run(game.net, 60);
    assert_false(ash_has(world, crate, ash_predicted));
    lan_destroy(game.net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_correction_names_its_entity_component_and_field),
        cmocka_unit_test(every_misprediction_is_undone_and_counted),
        cmocka_unit_test(an_immediate_systems_predictions_are_undone_too),
        cmocka_unit_test(predictions_are_undone_though_no_entity_is_predicted),
        cmocka_unit_test(a_parallel_systems_predictions_are_undone_too),
        cmocka_unit_test(a_removal_is_undone_though_the_listeners_never_saw_the_component),
        cmocka_unit_test(any_mix_of_true_and_false_predictions_ends_on_the_servers_state),
        cmocka_unit_test(a_right_prediction_stands_from_its_first_tick_with_no_correction),
        cmocka_unit_test(a_predicted_despawn_hides_the_entity_until_the_server_agrees),
        cmocka_unit_test(a_predicted_spawn_appears_once_and_is_heard_of_once),
        cmocka_unit_test(a_predicted_listener_doubles_nothing_that_travels),
        cmocka_unit_test(a_resource_that_a_predicted_system_counts_up_keeps_step_to_the_end),
        cmocka_unit_test(a_replica_takes_the_servers_seed),
        cmocka_unit_test(what_the_host_writes_or_despawns_is_put_back),
        cmocka_unit_test(a_replicated_child_outlives_the_parent_that_the_client_gave_it),
        cmocka_unit_test(a_correction_leaves_the_clients_own_things_alone),
        cmocka_unit_test(an_input_that_bypasses_the_client_is_refused),
        cmocka_unit_test(a_replica_may_be_restored_but_not_to_before_an_update),
        cmocka_unit_test(a_prediction_that_the_server_could_not_put_right_is_refused),
        cmocka_unit_test(a_predicted_system_with_a_term_that_does_not_travel_is_refused),
        cmocka_unit_test(a_system_that_is_added_late_is_checked_too),
        cmocka_unit_test(the_server_decides_which_entities_are_tagged_as_predicted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
