/* test_machines.c: machines and fragments between a server and its clients, over a link in
 * memory. */
#include "net/client.h"
#include "net/server.h"
#include "net/sim/machines.h"
#include "test/sim/machines/picture.h"
#include "test/sim/physics/pieces.h"

#define TICK_NS (UINT64_C(1000000000) / 60)

typedef struct peer {
    ash_world *world;
    ash_client *client;
    ash_query machines;
    uint32_t gun_calls;
    uint32_t guns_lost;
} peer;

typedef struct match {
    ash_protocol protocol;
    ash_link *link;
    ash_address address;
    ash_world *world;
    ash_server *server;
    peer peers[2];
    uint32_t peer_count;
    uint64_t now;
} match;

static void hear_guns(ash_iter *it) {
    peer *self = it->user;

    self->gun_calls++;
    self->guns_lost += it->rows.count;
}

static void run(match *game, uint32_t ticks) {
    ash_error err;

    for (uint32_t i = 0; i < ticks; i++) {
        game->now += TICK_NS;
        assert_ok(ash_server_poll(game->server, game->now, NULL));
        while (ash_server_due(game->server)) {
            assert_ok(ash_server_step(game->server, NULL));
        }

        for (uint32_t p = 0; p < game->peer_count; p++) {
            ash_client *client = game->peers[p].client;
            if (ash_client_poll(client, game->now, &err) != ASH_OK) {
                fail_msg("%s", err.message);
            }
            while (ash_client_due(client)) {
                assert_ok(ash_client_step(client, NULL));
            }
        }
    }
}

static peer *join(match *game) {
    peer *self = &game->peers[game->peer_count++];
    const ash_listener_desc guns = {.name = "guns",
                                    .run = hear_guns,
                                    .on = ASH_ON_DEACTIVATE,
                                    .terms = {ASH_READ(ash_gun)},
                                    .user = self,
                                    .role = ASH_PRESENTATION};
    const ash_join_desc seat = {.name = "viewer", .protocol = &game->protocol};
    ash_client_desc desc = {.server = game->address};

    self->world = rig_world(&(ash_world_desc){.replica = true}, NULL);
    assert_ok(ash_physics_install(self->world, NULL, NULL));
    self->machines =
        ash_query_create(self->world, &(ash_query_desc){.terms = {ASH_READ(ash_machine)}}, NULL);
    assert_ok(ash_listener_add(self->world, &guns, NULL));

    assert_ok(ash_link_open(game->link, &desc.transport, NULL, NULL));
    self->client = ash_client_create(&desc, NULL);
    assert_ok(ash_client_join(self->client, self->world, &seat, NULL));
    run(game, 120);
    return self;
}

static void open_match(match *game, const ash_link_desc *faults) {
    *game = (match){.protocol.adapters = {ash_machines_adapter()},
                    .link = ash_link_create(faults, NULL),
                    .world = rig_world(NULL, &(ash_machines_desc){.linger_ticks = 20})};

    ash_server_desc desc = {.protocol = &game->protocol};
    assert_ok(ash_physics_install(game->world, NULL, NULL));
    assert_ok(ash_link_open(game->link, &desc.transport, &game->address, NULL));
    game->server = ash_server_create(game->world, &desc, NULL);
    assert_non_null(game->server);
}

static void close_match(match *game) {
    for (uint32_t p = 0; p < game->peer_count; p++) {
        assert_int_equal(ash_client_hash(game->peers[p].client), ash_server_hash(game->server, p));
    }

    for (uint32_t p = 0; p < game->peer_count; p++) {
        ash_client_destroy(game->peers[p].client);
        ash_world_destroy(game->peers[p].world);
    }
    ash_server_destroy(game->server);
    ash_world_destroy(game->world);
    ash_link_destroy(game->link);
}

static ash_entity only_machine(const peer *self) {
    ash_iter it = ash_iterate(self->world, self->machines);

    assert_int_equal(ash_count(self->world, self->machines), 1);
    assert_true(ash_next(&it));
    return it.entities[it.rows.list ? it.rows.list[0] : 0];
}

static void assert_same_blocks(match *game, ash_entity machine, const peer *self) {
    static bool expected[RIG_MOST_BLOCKS];
    static bool found[RIG_MOST_BLOCKS];

    rig_alive(game->world, machine, expected);
    rig_alive(self->world, only_machine(self), found);
    assert_memory_equal(found, expected, rig_blueprint_of(game->world, machine)->block_count);
}

static void a_client_hears_lost_blocks_in_a_batch_and_makes_its_own_debris(void **state) {
    const rig_model car = rig_car();
    match game;

    (void)state;
    open_match(&game, NULL);
    const ash_entity machine = rig_place(game.world, rig_load(game.world, &car));
    const peer *viewer = join(&game);
    assert_int_equal(rig_alive(viewer->world, only_machine(viewer), NULL), CAR_BLOCKS);

    rig_snipe(game.world, 4, 2, 4);
    run(&game, 20);

    assert_same_blocks(&game, machine, viewer);
    assert_int_equal(viewer->gun_calls, 1);
    assert_int_equal(viewer->guns_lost, 4);
    assert_int_equal(ash_debris_get(viewer->world, NULL, 0), 6);
    assert_float_equal(ash_get(viewer->world, only_machine(viewer), ash_machine)->firepower, 0, 0);
    close_match(&game);
}

static void a_mesh_follows_a_replica_through_hits_and_repairs(void **state) {
    rig_model slab = {0};
    match game;

    (void)state;
    open_match(&game, NULL);
    rig_fill(&slab, 0, 0, 0, 24, 6, 6, ARMOUR);
    const ash_entity machine = rig_place(game.world, rig_load(game.world, &slab));
    const peer *viewer = join(&game);
    picture *view = picture_create(NULL);
    assert_int_equal(picture_follow(view, viewer->world, only_machine(viewer)), 2);

    rig_snipe(game.world, 23, 0, 0);
    run(&game, 20);
    assert_int_equal(picture_follow(view, viewer->world, only_machine(viewer)), 1);

    assert_ok(ash_machine_repair(game.world, machine, 1, NULL));
    run(&game, 20);
    assert_int_equal(picture_follow(view, viewer->world, only_machine(viewer)), 1);

    picture_destroy(view);
    close_match(&game);
}

static void a_pooled_machine_is_reused_on_the_client_and_its_blueprint_comes_once(void **state) {
    rig_model block = {0};
    match game;

    (void)state;
    open_match(&game, NULL);
    rig_fill(&block, 0, 0, 0, 12, 12, 12, ARMOUR);
    const ash_asset blueprint = rig_load(game.world, &block);
    ash_entity machine = rig_place(game.world, blueprint);
    const peer *viewer = join(&game);
    const uint64_t sent = ash_server_traffic(game.server).payload_sent;

    for (uint32_t life = 0; life < 3; life++) {
        assert_ok(ash_blast_raise(game.world, &(ash_blast){.radius = 5, .damage = 100}));
        run(&game, 10);
        assert_ok(ash_pool_return(game.world, machine));
        machine = rig_place(game.world, blueprint);
        run(&game, 10);

        assert_int_equal(rig_alive(viewer->world, only_machine(viewer), NULL), 12 * 12 * 12);
    }

    assert_int_equal(ash_resource(viewer->world, ash_machine_totals)->built, 1);
    assert_int_equal(ash_resource(viewer->world, ash_machine_totals)->reused, 3);
    assert_true(ash_server_traffic(game.server).payload_sent - sent <
                ash_asset_source(game.world, blueprint)->size / 4);
    close_match(&game);
}

static void a_replica_that_joins_again_gives_its_blocks_back_to_the_pool(void **state) {
    const rig_model car = rig_car();
    match game;

    (void)state;
    open_match(&game, NULL);
    const ash_entity machine = rig_place(game.world, rig_load(game.world, &car));
    peer *viewer = join(&game);
    const uint32_t entities = ash_world_stats(viewer->world).entities;

    ash_client_destroy(viewer->client);
    rig_snipe(game.world, 4, 2, 4);
    ash_client_desc desc = {.server = game.address};
    assert_ok(ash_link_open(game.link, &desc.transport, NULL, NULL));
    viewer->client = ash_client_create(&desc, NULL);
    assert_ok(ash_client_join(viewer->client, viewer->world,
                              &(ash_join_desc){.protocol = &game.protocol}, NULL));
    run(&game, 120);

    assert_same_blocks(&game, machine, viewer);
    assert_int_equal(ash_world_stats(viewer->world).entities, entities);
    assert_int_equal(ash_resource(viewer->world, ash_machine_totals)->built, 1);
    close_match(&game);
}

static void blocks_agree_over_a_bad_link_and_for_a_late_joiner(void **state) {
    const ash_link_desc faults = {
        .seed = 3, .loss = 0.1F, .duplication = 0.05F, .reordering = 0.1F, .delay_ns = 100000000};
    ash_rng rng = {9};
    const rig_model model = rig_random(&rng, 14, 70);
    match game;

    (void)state;
    open_match(&game, &faults);
    ash_entity machine = rig_place(game.world, rig_load(game.world, &model));
    join(&game);

    for (uint32_t tick = 0; tick < 400; tick++) {
        ash_blast blast = {.radius = 1, .damage = 100};
        blast.centre.x = ash_rng_float(&rng, 0, 14);
        blast.centre.y = ash_rng_float(&rng, 0, 14);
        blast.centre.z = ash_rng_float(&rng, 0, 14);

        if (tick % 150 == 0 || ash_get(game.world, machine, ash_machine)->wrecked) {
            ash_pool_return(game.world, machine);
            machine = rig_place(game.world, rig_load(game.world, &model));
        }
        assert_ok(ash_blast_raise(game.world, &blast));
        assert_ok(ash_machine_repair(game.world, machine, 4, NULL));
        run(&game, 1);
    }
    join(&game);
    run(&game, 240);

    assert_same_blocks(&game, machine, &game.peers[0]);
    assert_same_blocks(&game, machine, &game.peers[1]);
    close_match(&game);
}

/* Returns the payload that the blast costs, with the machine's own fields. */
static uint64_t payload_of(match *game, ash_blast blast) {
    const uint64_t before = ash_server_traffic(game->server).payload_sent;

    assert_ok(ash_blast_raise(game->world, &blast));
    run(game, 15);
    return ash_server_traffic(game->server).payload_sent - before;
}

static void a_hit_and_a_wipe_of_ten_thousand_blocks_cost_a_few_bytes(void **state) {
    rig_model block = {0};
    match game;

    (void)state;
    open_match(&game, NULL);
    rig_fill(&block, 0, 0, 0, 24, 21, 20, ARMOUR);
    const ash_entity machine = rig_place(game.world, rig_load(game.world, &block));
    const peer *viewer = join(&game);

    const ash_blast hit = {.centre = {6.25F, 6.25F, 20}, .radius = 1.75F, .damage = 100};
    assert_in_range(payload_of(&game, hit), 1, 48);
    assert_in_range(24 * 21 * 20 - rig_alive(viewer->world, only_machine(viewer), NULL), 25, 35);

    assert_in_range(payload_of(&game, (ash_blast){.radius = 99, .damage = 400}), 1, 48);
    assert_same_blocks(&game, machine, viewer);
    close_match(&game);
}

/* ---- Bodies and fragments ---- */

/* The bar's fragments differ in size, which tells which is which. */
static void assert_same_fragments(match *game, const peer *self) {
    static bool expected[RIG_MOST_BLOCKS];
    static bool found[RIG_MOST_BLOCKS];
    const piece_list real = list_fragments(game->world);
    const piece_list copies = list_fragments(self->world);
    uint32_t matched = 0;

    for (uint32_t i = 0; i < real.count * copies.count; i++) {
        const ash_entity piece = real.items[i % real.count];
        const ash_entity copy = copies.items[i / real.count];
        if (piece_blocks(game->world, piece, expected) != piece_blocks(self->world, copy, found)) {
            continue;
        }

        const ash_vec3 at = position_of(game->world, piece);
        ash_hit hit;
        assert_memory_equal(found, expected, piece_blueprint(game->world, piece)->block_count);
        assert_below(ash_vec3_distance(position_of(self->world, copy), at), 0.01F);
        assert_true(mass_of(self->world, copy).mass == mass_of(game->world, piece).mass);
        assert_true(ash_cast_ray(self->world, &(ash_ray){{at.x, at.y, 9}, at}, NULL, &hit));
        assert_same(hit.entity, copy);
        matched++;
    }
    assert_int_equal(copies.count, real.count);
    assert_int_equal(matched, real.count);
}

static bool is_joined(ash_world *world, ash_entity piece, uint32_t block, ash_face face) {
    ash_neighbours neighbours;

    assert_ok(ash_block_neighbours(world, piece, block, &neighbours));
    return neighbours.joined[face];
}

static void fragments_and_severed_connections_arrive_under_loss_and_for_late_joiners(void **state) {
    match game;

    (void)state;
    open_match(&game,
               &(ash_link_desc){.seed = 5, .loss = 0.2F, .reordering = 0.1F, .delay_ns = 50000000});
    assert_ok(ash_set(game.world, ASH_WORLD, ash_fragment_rule, {.ticks = 900}));
    const ash_asset plan = load_bar(game.world, 24, 4);
    const ash_entity bar = yard_machine(game.world, plan, (ash_vec3){0, 0, 1});
    const uint32_t near = rig_block_at(ash_blueprint_get(game.world, plan), 2, 1, 1);
    const uint32_t far = rig_block_at(ash_blueprint_get(game.world, plan), 20, 1, 1);
    join(&game);

    assert_ok(ash_block_sever(game.world, bar, near, ASH_PLUS_Y, ASH_NO_ENTITY));
    assert_ok(ash_block_sever(game.world, bar, far, ASH_PLUS_Z, ASH_NO_ENTITY));
    blast_across(game.world, bar, 6);
    run(&game, 10);
    saw_across(game.world, only_fragment(game.world), 12);
    run(&game, 120);
    join(&game);
    run(&game, 120);

    assert_int_equal(list_fragments(game.world).count, 2);
    for (uint32_t p = 0; p < game.peer_count; p++) {
        const peer *self = &game.peers[p];
        const ash_ray ray = {{2.1F, 0.1F, 9}, {2.1F, 0.1F, 0}};
        ash_hit hit;

        assert_same_blocks(&game, bar, self);
        assert_same_fragments(&game, self);
        assert_true(ash_has(self->world, only_machine(self), ash_body));
        assert_false(is_joined(self->world, only_machine(self), near, ASH_PLUS_Y));
        assert_true(ash_cast_ray(self->world, &ray, NULL, &hit));
        assert_false(is_joined(self->world, hit.entity, far, ASH_PLUS_Z));
        assert_true(is_joined(self->world, hit.entity, far, ASH_PLUS_Y));
    }

    run(&game, 700);
    assert_int_equal(list_fragments(game.peers[1].world).count, 0);
    close_match(&game);
}

/* Returns what a late joiner is sent of a world with a bar's blueprint and perhaps its fragment. */
static uint64_t bytes_to_join(int length, bool with_fragment) {
    match game;

    open_match(&game, NULL);
    const ash_entity bar =
        yard_machine(game.world, load_bar(game.world, length, 10), (ash_vec3){0});
    const ash_vec3 cut = yard_cell(game.world, bar, 3, 5, 5);

    /* The bar will be a wreck, and something else has to name the blueprint. */
    yard_machine(game.world, load_bar(game.world, length, 10), (ash_vec3){0, 50, 0});

    /* The wound is as ragged as blasts leave one. */
    for (uint32_t i = 0; i < 4; i++) {
        const ash_vec3 offset = {0, i & 1 ? 0.5F : -0.75F, i & 2 ? 0.5F : -0.75F};
        const ash_blast blast = {ash_vec3_add(cut, offset), 0.75F, .damage = 100};
        assert_ok(ash_blast_raise(game.world, &blast));
    }
    run_ticks(game.world, 90);

    assert_true(piece_blocks(game.world, only_fragment(game.world), NULL) >
                100 * (uint32_t)(length - 7));
    if (!with_fragment) {
        assert_ok(ash_despawn(game.world, only_fragment(game.world)));
    }

    join(&game);
    const uint64_t bytes = ash_server_traffic(game.server).payload_sent;
    close_match(&game);
    return bytes;
}

static void a_fragment_costs_its_wound_and_not_its_blocks(void **state) {
    const uint64_t small = bytes_to_join(12, true) - bytes_to_join(12, false);
    const uint64_t large = bytes_to_join(24, true) - bytes_to_join(24, false);

    (void)state;
    assert_in_range(small, 1, 250);
    assert_in_range(large, 1, small + 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_hears_lost_blocks_in_a_batch_and_makes_its_own_debris),
        cmocka_unit_test(a_mesh_follows_a_replica_through_hits_and_repairs),
        cmocka_unit_test(a_pooled_machine_is_reused_on_the_client_and_its_blueprint_comes_once),
        cmocka_unit_test(a_replica_that_joins_again_gives_its_blocks_back_to_the_pool),
        cmocka_unit_test(blocks_agree_over_a_bad_link_and_for_a_late_joiner),
        cmocka_unit_test(a_hit_and_a_wipe_of_ten_thousand_blocks_cost_a_few_bytes),
        cmocka_unit_test(fragments_and_severed_connections_arrive_under_loss_and_for_late_joiners),
        cmocka_unit_test(a_fragment_costs_its_wound_and_not_its_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
