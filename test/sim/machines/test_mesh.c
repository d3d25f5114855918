/* test_mesh.c: quads, boxes and mass, and the chunks in which they change. */
#include "sim/machines/builder.h"
#include "sim/physics/physics.h"
#include "test/sim/machines/picture.h"
#include "test/sim/machines/rig.h"

#include <math.h>

static ash_entity place_slab(ash_world *world, int length, int width, int height) {
    rig_model slab = {0};

    rig_fill(&slab, 0, 0, 0, length, width, height, ARMOUR);
    return rig_place(world, rig_load(world, &slab));
}

static uint32_t quad_count(const ash_mesh *mesh) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->chunk_count; i++) {
        count += mesh->chunks[i].quad_count;
    }
    return count;
}

static void a_solid_chunk_is_six_quads_and_one_box(void **state) {
    const ash_entity machine = place_slab(*state, 16, 16, 16);
    picture *view = picture_create(NULL);

    assert_int_equal(picture_follow(view, *state, machine), 1);
    assert_int_equal(view->mesh->chunks[0].quad_count, 6);
    assert_int_equal(view->mesh->chunks[0].box_count, 1);
    assert_same(view->mesh->blueprint, ash_get(*state, machine, ash_machine)->blueprint);
    assert_int_equal(picture_follow(view, *state, machine), 0);
    picture_destroy(view);
}

static void corners_go_anticlockwise_round_the_normal_that_a_ray_finds(void **state) {
    const ash_entity machine = place_slab(*state, 3, 4, 5);
    const ash_vec3 position = ash_get(*state, machine, ash_transform)->position;
    ash_mesh *mesh = ash_mesh_create(NULL, NULL);

    assert_ok(ash_mesh_update(mesh, *state, machine, NULL));
    assert_true(mesh->chunks[0].quad_count == 6 && mesh->chunks[0].box_count == 0);
    for (uint32_t i = 0; i < 6; i++) {
        ash_vec3 corners[4];
        const ash_vec3 normal = ash_quad_corners(&mesh->chunks[0].quads[i], corners);

        for (uint32_t k = 0; k < 4; k++) {
            const ash_vec3 turn = ash_vec3_cross(ash_vec3_sub(corners[(k + 1) % 4], corners[k]),
                                                 ash_vec3_sub(corners[(k + 2) % 4], corners[k]));
            assert_true(ash_vec3_dot(turn, normal) >= 12);
        }

        const ash_vec3 middle =
            ash_vec3_add(position, ash_vec3_scale(ash_vec3_add(corners[0], corners[2]), 0.5F));
        const ash_ray ray = {ash_vec3_add(middle, normal), ash_vec3_sub(middle, normal)};
        ash_hit hit;
        assert_true(ash_cast_ray(*state, &ray, &(ash_hit_filter){.only = machine}, &hit));
        assert_true(fabsf(hit.fraction - 0.5F) < 0.001F &&
                    ash_vec3_dot(hit.normal, normal) > 0.99F);
    }
    ash_mesh_destroy(mesh);
}

static void a_hit_lists_only_its_chunk_and_those_in_which_it_opens_a_face(void **state) {
    const ash_entity machine = place_slab(*state, 24, 24, 24);
    picture *view = picture_create(NULL);
    assert_int_equal(picture_follow(view, *state, machine), 8);

    rig_snipe(*state, 0, 3, 3);
    run_ticks(*state, 1);
    assert_int_equal(picture_follow(view, *state, machine), 1);

    rig_snipe(*state, 15, 3, 3);
    run_ticks(*state, 1);
    assert_int_equal(picture_follow(view, *state, machine), 2);

    rig_snipe(*state, 16, 16, 16);
    run_ticks(*state, 1);
    assert_int_equal(picture_follow(view, *state, machine), 4);
    picture_destroy(view);
}

static void a_hit_that_is_rolled_back_unseen_lists_nothing(void **state) {
    const ash_entity machine = place_slab(*state, 24, 8, 8);
    picture *view = picture_create(NULL);
    picture_follow(view, *state, machine);
    assert_ok(ash_checkpoint(*state, NULL));

    rig_snipe(*state, 0, 0, 0);
    run_ticks(*state, 1);
    assert_ok(ash_restore(*state, 0, NULL, NULL));
    assert_int_equal(picture_follow(view, *state, machine), 0);
    picture_destroy(view);
}

static void a_machine_from_the_pool_redraws_only_what_the_last_one_had_lost(void **state) {
    const ash_entity first = place_slab(*state, 24, 24, 8);
    picture *view = picture_create(NULL);
    rig_snipe(*state, 0, 0, 0);
    run_ticks(*state, 1);
    picture_follow(view, *state, first);

    assert_ok(ash_pool_return(*state, first));
    const ash_entity second = place_slab(*state, 24, 24, 8);
    assert_int_equal(ash_resource(*state, ash_machine_totals)->reused, 1);
    assert_int_equal(ash_mesh_update(view->mesh, *state, first, NULL), ASH_STALE);
    assert_int_equal(view->mesh->changed_count, 0);
    assert_int_equal(picture_follow(view, *state, second), 1);
    picture_destroy(view);
}

static void a_machine_that_lacks_its_blocks_is_empty_until_it_gets_them(void **state) {
    const ash_entity built = place_slab(*state, 24, 4, 4);
    const ash_machine copy = *ash_get(*state, built, ash_machine);
    const ash_entity waiting =
        ash_spawn_with(*state, ASH_VALUE(ash_machine, {copy.blueprint, .block_size = 1}));
    picture *view = picture_create(NULL);
    picture_follow(view, *state, built);

    assert_ok(ash_mesh_update(view->mesh, *state, waiting, NULL));
    picture_redraw(view);
    assert_true(view->mesh->changed_count == 2 && quad_count(view->mesh) == 0);
    assert_true(view->mesh->mass.mass == 0 && !view->mesh->blueprint.bits);

    run_ticks(*state, 1);
    assert_int_equal(picture_follow(view, *state, waiting), 2);
    picture_destroy(view);
}

static void a_mesh_outlives_its_world(void **state) {
    ash_world *other = rig_world(NULL, NULL);
    picture *view = picture_create(NULL);

    picture_follow(view, other, place_slab(other, 24, 24, 3));
    ash_world_destroy(other);
    assert_int_equal(view->mesh->chunks[3].quads[0].face, ASH_PLUS_X);

    assert_int_equal(picture_follow(view, *state, place_slab(*state, 2, 2, 2)), 4);
    picture_destroy(view);
}

static void a_servers_mesh_has_boxes_and_no_quads(void **state) {
    ash_mesh *mesh = ash_mesh_create(&(ash_mesh_desc){.boxes = true, .no_quads = true}, NULL);

    assert_ok(ash_mesh_update(mesh, *state, place_slab(*state, 2, 3, 4), NULL));
    assert_true(quad_count(mesh) == 0 && mesh->chunks[0].box_count == 1);
    assert_true(mesh->mass.mass == 24 * 64);
    ash_mesh_destroy(mesh);
}

static void a_chunk_with_the_same_boxes_and_another_mass_is_listed(void **state) {
    const ash_design light = {.cells = (ash_design_cell[]){{0}, {.x = 1}}, .cell_count = 2};
    const ash_design heavy = {.cells = (ash_design_cell[]){{0}, {.x = 1, .kind = "gun"}},
                              .cell_count = 2};
    ash_mesh *mesh = ash_mesh_create(&(ash_mesh_desc){.boxes = true, .no_quads = true}, NULL);
    assert_ok(ash_block_kind_add(*state, &(ash_block_kind_desc){.name = "gun", .mass = 3}, NULL));

    assert_ok(ash_mesh_update(mesh, *state,
                              rig_place(*state, ash_blueprint_make(*state, &light, NULL)), NULL));
    assert_ok(ash_mesh_update(mesh, *state,
                              rig_place(*state, ash_blueprint_make(*state, &heavy, NULL)), NULL));
    assert_true(mesh->changed_count == 1 && mesh->mass.mass == 4 * 64);
    assert_true(mesh->mass.centre.x == 0.25F);
    ash_mesh_destroy(mesh);
}

static void the_furthest_cells_of_the_widest_blueprint_have_their_chunks(void **state) {
    const ash_design_cell cells[] = {{0}, {.x = 65534}, {.y = 65534}, {.z = 65534}};
    const ash_design design = {.cells = cells, .cell_count = COUNT_OF(cells)};
    const ash_entity machine = rig_place(*state, ash_blueprint_make(*state, &design, NULL));
    ash_mesh *mesh = ash_mesh_create(NULL, NULL);

    assert_ok(ash_mesh_update(mesh, *state, machine, NULL));
    assert_true(mesh->chunk_count == 4 && quad_count(mesh) == 24);
    assert_true(mesh->chunks[3].quads[ASH_PLUS_Z].high.z == 65535);

    assert_ok(ash_machine_set_alive(*state, machine, &(uint64_t){0}, 1));
    assert_ok(ash_mesh_update(mesh, *state, machine, NULL));
    assert_true(mesh->changed_count == 4 && quad_count(mesh) == 0);
    ash_mesh_destroy(mesh);
}

static void what_cannot_be_meshed_is_refused_by_name(void **state) {
    ash_mesh *mesh = ash_mesh_create(NULL, NULL);
    ash_world *bare = ash_world_create(NULL, NULL);
    const ash_entity machine = place_slab(*state, 2, 2, 2);
    const ash_entity other = ash_spawn_with(*state, ASH_DEFAULT(ash_transform));
    ash_error err;

    assert_null(ash_mesh_create(&(ash_mesh_desc){.no_quads = true}, &err));
    assert_contains(err.message, "needs boxes");
    assert_int_equal(ash_mesh_update(mesh, bare, machine, &err), ASH_INVALID);
    assert_contains(err.message, "ash_machines_install");
    assert_int_equal(ash_mesh_update(mesh, *state, other, &err), ASH_INVALID);
    assert_contains(err.message, "a machine or a fragment");

    ash_edit(*state, machine, ash_machine)->block_size = NAN;
    assert_int_equal(ash_mesh_update(mesh, *state, machine, &err), ASH_INVALID);
    assert_contains(err.message, "block_size");

    ash_mesh_destroy(mesh);
    ash_mesh_destroy(NULL);
    ash_world_destroy(bare);
}

static void after_a_failed_update_the_next_one_mends_the_picture(void **state) {
    const rig_model rough = rig_random(&(ash_rng){1}, 18, 70);
    const ash_entity small = place_slab(*state, 17, 2, 2);
    const ash_entity large = rig_place(*state, rig_load(*state, &rough));
    bool refused = true;

    for (size_t call = 1; refused; call++) {
        test_heap heap = {0};
        const ash_allocator allocator = test_allocator(&heap);
        picture *view = picture_create(&allocator);
        picture_follow(view, *state, small);

        heap.fail_at = heap.calls + call;
        const ash_status status = ash_mesh_update(view->mesh, *state, large, NULL);
        refused = heap.refused;
        assert_int_equal(status, refused ? ASH_NO_MEMORY : ASH_OK);
        assert_true(refused ? view->mesh->changed_count == 0 : call > 10);

        heap.fail_at = 0;
        picture_redraw(view);
        picture_follow(view, *state, large);
        picture_destroy(view);
        assert_int_equal(heap.live_bytes, 0);
    }
}

static void an_update_that_finds_no_change_allocates_nothing(void **state) {
    test_heap heap = {0};
    const ash_allocator allocator = test_allocator(&heap);
    ash_world *world = rig_world(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_entity machine = place_slab(world, 24, 24, 4);
    picture *view = picture_create(&allocator);

    (void)state;
    picture_follow(view, world, machine);
    const size_t calls = heap.calls;
    picture_follow(view, world, machine);
    assert_int_equal(heap.calls, calls);

    picture_destroy(view);
    ash_world_destroy(world);
}

/* ---- Anything may happen between two frames ---- */

/* The same seed plays the same in every world. */
typedef struct story {
    ash_world *world;
    ash_rng rng;
    ash_asset blueprints[2];
    ash_bytes save;
    uint64_t checkpoint;
} story;

ASH_STRUCT(test_star, (ash_entity, machine));
ASH_DEFINE(test_star, ASH_RESOURCE);

static ash_entity star_of(const story *self) {
    return ash_resource(self->world, test_star)->machine;
}

static void take_machine(story *self) {
    const ash_machine_desc desc = {.blueprint = self->blueprints[ash_rng_below(&self->rng, 2)],
                                   .block_size = ash_rng_below(&self->rng, 3) ? 1 : 0.3F};

    assert_ok(
        ash_set(self->world, ASH_WORLD, test_star, {ash_pool_take(self->world, &desc, NULL)}));
}

static void remember(story *self) {
    self->checkpoint = ash_tick(self->world);
    assert_ok(ash_checkpoint(self->world, NULL));
}

static void save(story *self) {
    self->save.size = 0;
    assert_ok(ash_save(self->world, &(ash_save_desc){.sink = ash_bytes_sink(&self->save)}, NULL));
}

static story begin_story(uint64_t seed) {
    story self = {.world = rig_world(NULL, &(ash_machines_desc){.keep_wrecks = true}),
                  .rng = {seed}};
    assert_ok(
        ash_block_kind_add(self.world, &(ash_block_kind_desc){.name = "gun", .mass = 7}, NULL));
    assert_ok(ash_register(self.world, ASH_ID(test_star), NULL));

    for (uint32_t i = 0; i < 2; i++) {
        const rig_model model = rig_random(&self.rng, 13 + (int)ash_rng_below(&self.rng, 8),
                                           10 + ash_rng_below(&self.rng, 100));
        self.blueprints[i] = rig_load(self.world, &model);
    }
    assert_ok(ash_pool_warm(self.world, self.blueprints[0], 1, NULL));
    assert_ok(ash_pool_warm(self.world, self.blueprints[1], 1, NULL));

    take_machine(&self);
    remember(&self);
    save(&self);
    return self;
}

static void hit_block(story *self, uint32_t block) {
    const ash_machine *machine = ash_get(self->world, star_of(self), ash_machine);
    const ash_blueprint *blueprint = ash_blueprint_get(self->world, machine->blueprint);
    const ash_block_cell cell = blueprint->cells[block];
    const ash_vec3 at = {(float)cell.x - (float)blueprint->size[0] / 2,
                         (float)cell.y - (float)blueprint->size[1] / 2, cell.z};
    const ash_blast blast = {ash_vec3_scale(at, machine->block_size),
                             (float)ash_rng_below(&self->rng, 4) * machine->block_size,
                             .damage = 100};

    assert_ok(ash_blast_raise(self->world, &blast));
    run_ticks(self->world, 1);
}

static void act(story *self) {
    ash_world *world = self->world;
    const ash_entity machine = star_of(self);
    const uint32_t block = ash_rng_below(&self->rng, rig_blueprint_of(world, machine)->block_count);

    switch (ash_rng_below(&self->rng, 14)) {
    case 0:
        (void)ash_machine_repair(world, machine, 40, NULL); /* Refused for a wreck. */
        break;
    case 1:
        assert_ok(ash_set_active(world, ash_machine_block(world, machine, block), false));
        break;
    case 2:
        remember(self);
        break;
    case 3:
        assert_ok(ash_restore(world, self->checkpoint, NULL, NULL));
        break;
    case 4:
        save(self);
        break;
    case 5:
        assert_ok(ash_load(
            world, &(ash_load_desc){.data = self->save.data, .size = self->save.size}, NULL));
        remember(self);
        break;
    case 6:
        assert_ok(ash_pool_return(world, machine));
        take_machine(self);
        break;
    case 7:
        ash_go_cold(world);
        break;
    default:
        hit_block(self, block);
    }
}

static void end_story(story *self) {
    ash_bytes_release(&self->save);
    ash_world_destroy(self->world);
}

/* One renderer draws after every act and one seldom, and a third world is never drawn. */
static void redrawing_only_changed_chunks_always_gives_the_right_picture(void **state) {
    (void)state;

    for (uint64_t seed = 0; seed < 12; seed++) {
        story drawn = begin_story(seed);
        story unseen = begin_story(seed);
        picture *views[2] = {picture_create(NULL), picture_create(NULL)};

        for (uint32_t step = 0; step < 60; step++) {
            for (uint32_t i = 0; i < (step % 7 ? 1 : 2); i++) {
                views[i]->heavy_kind = "gun";
                views[i]->heavy_mass = 7;
                picture_follow(views[i], drawn.world, star_of(&drawn));
            }
            assert_int_equal(ash_hash(drawn.world), ash_hash(unseen.world));
            act(&drawn);
            act(&unseen);
        }

        picture_destroy(views[0]);
        picture_destroy(views[1]);
        end_story(&drawn);
        end_story(&unseen);
    }
}

/* ---- Fragments ---- */

/* A bar along x whose far end has been cut off the end with the core. Returns that fragment. */
static ash_entity break_bar(ash_world *world) {
    const ash_query fragments =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_fragment)}}, NULL);
    rig_model bar = {0};
    rig_fill(&bar, 0, 0, 0, 5, 20, 8, ARMOUR);
    rig_fill(&bar, 5, 0, 0, 1, 1, 1, ARMOUR);
    rig_fill(&bar, 6, 0, 0, 18, 20, 2, GUN);
    bar.colours[2][2][2] = CORE;

    assert_ok(ash_physics_install(world, NULL, NULL));
    assert_ok(ash_set_id(world, rig_place(world, rig_load(world, &bar)), ASH_ID(ash_body), NULL));
    run_ticks(world, 1);
    rig_snipe(world, 5, 0, 0);
    run_ticks(world, 2);

    ash_iter it = ash_iterate(world, fragments);
    assert_int_equal(ash_count(world, fragments), 1);
    assert_true(ash_next(&it));
    return it.entities[it.rows.list ? it.rows.list[0] : 0];
}

static void chip(ash_world *world, ash_entity fragment, ash_rng *rng) {
    static ash_hit hits[RIG_MOST_BLOCKS];
    const uint32_t count =
        ash_overlap_sphere(world, &(ash_sphere){.radius = 100}, &(ash_hit_filter){.only = fragment},
                           hits, RIG_MOST_BLOCKS);
    const ash_blast blast = {hits[ash_rng_below(rng, count)].point, (float)ash_rng_below(rng, 5),
                             .damage = UINT16_MAX, .only = fragment};

    assert_ok(ash_blast_raise(world, &blast));
    run_ticks(world, 1);
}

/* The late mesh first sees the fragment when it is small, so a rollback brings it new bricks. */
static void a_mesh_follows_a_fragment_as_it_shrinks_and_is_rolled_back(void **state) {
    const ash_entity fragment = break_bar(*state);
    const uint64_t start = ash_tick(*state);
    picture *early = picture_create(NULL);
    assert_ok(ash_checkpoint(*state, NULL));
    assert_int_equal(picture_follow(early, *state, fragment), 4);

    for (uint64_t seed = 0; seed < 30; seed++) {
        picture *late = picture_create(NULL);
        ash_rng rng = {seed};

        while (ash_alive(*state, fragment) &&
               ash_get(*state, fragment, ash_fragment)->block_count > 300) {
            picture_follow(early, *state, fragment);
            chip(*state, fragment, &rng);
        }
        if (ash_alive(*state, fragment)) {
            picture_follow(late, *state, fragment);
        }

        assert_ok(ash_restore(*state, start, NULL, NULL));
        assert_true(picture_follow(late, *state, fragment) > 0);
        picture_destroy(late);
    }
    picture_destroy(early);
}

static void assert_weighs_as_its_body(ash_mesh *mesh, ash_world *world, ash_entity entity) {
    ash_mass_properties body;
    assert_ok(ash_body_mass(world, entity, &body, NULL));
    assert_ok(ash_mesh_update(mesh, world, entity, NULL));

    assert_true(mesh->changed_count > 0);
    assert_true(body.mass > 0 && mesh->mass.mass == body.mass);
    assert_true(ash_vec3_length(ash_vec3_sub(mesh->mass.centre, body.centre)) < 1e-5F);
    assert_true(fabsf(mesh->mass.inertia[2].z / body.inertia[2].z - 1) < 1e-5F);
}

static void a_mesh_has_the_mass_of_the_rigid_body(void **state) {
    assert_ok(ash_block_kind_add(*state, &(ash_block_kind_desc){.name = "gun", .mass = 3}, NULL));
    const ash_entity fragment = break_bar(*state);
    const ash_entity bodies[] = {fragment, ash_get(*state, fragment, ash_fragment)->machine};
    ash_mesh *mesh = ash_mesh_create(&(ash_mesh_desc){.boxes = true}, NULL);

    for (uint32_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_weighs_as_its_body(mesh, *state, bodies[i]);

        assert_ok(ash_set(*state, bodies[i], ash_mass, {700}));
        assert_weighs_as_its_body(mesh, *state, bodies[i]);

        assert_ok(ash_remove(*state, bodies[i], ash_mass));
        assert_weighs_as_its_body(mesh, *state, bodies[i]);
    }
    ash_mesh_destroy(mesh);
}

static void a_given_mass_counts_in_a_world_without_physics(void **state) {
    const ash_entity machine = place_slab(*state, 5, 2, 1);
    ash_mesh *mesh = ash_mesh_create(&(ash_mesh_desc){.boxes = true}, NULL);
    ash_error err;

    assert_ok(ash_set(*state, machine, ash_mass, {1000}));
    rig_snipe(*state, 4, 1, 0);
    run_ticks(*state, 1);
    assert_ok(ash_mesh_update(mesh, *state, machine, NULL));
    assert_float_equal(mesh->mass.mass, 900, 0.001F);

    ash_edit(*state, machine, ash_mass)->kilograms = -1;
    assert_int_equal(ash_mesh_update(mesh, *state, machine, &err), ASH_INVALID);
    assert_contains(err.message, "ash_mass");
    ash_mesh_destroy(mesh);
}

/* The machine comes first, so that the fragment replaces a mesh that is in use. */
static ash_status mesh_both_pieces(ash_allocator allocator, void *user) {
    ash_world *world = user;
    const ash_entity fragment = ash_resource(world, test_star)->machine;
    const ash_entity machine = ash_get(world, fragment, ash_fragment)->machine;
    ash_error err = {0};
    ash_mesh *mesh = ash_mesh_create(&(ash_mesh_desc){.boxes = true, .allocator = allocator}, &err);

    if (mesh && ash_mesh_update(mesh, world, machine, &err) == ASH_OK &&
        ash_mesh_update(mesh, world, fragment, &err) == ASH_OK) {
        assert_int_equal(mesh->changed_count, 4);
    }
    ash_mesh_destroy(mesh);
    return err.status;
}

static void every_allocation_of_a_mesh_may_fail(void **state) {
    assert_ok(ash_set(*state, ASH_WORLD, test_star, {break_bar(*state)}));
    fail_each_allocation(mesh_both_pieces, *state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(a_solid_chunk_is_six_quads_and_one_box),
        machine_test(corners_go_anticlockwise_round_the_normal_that_a_ray_finds),
        machine_test(a_hit_lists_only_its_chunk_and_those_in_which_it_opens_a_face),
        machine_test(a_hit_that_is_rolled_back_unseen_lists_nothing),
        machine_test(a_machine_from_the_pool_redraws_only_what_the_last_one_had_lost),
        machine_test(a_machine_that_lacks_its_blocks_is_empty_until_it_gets_them),
        machine_test(a_mesh_outlives_its_world),
        machine_test(a_servers_mesh_has_boxes_and_no_quads),
        machine_test(a_chunk_with_the_same_boxes_and_another_mass_is_listed),
        machine_test(the_furthest_cells_of_the_widest_blueprint_have_their_chunks),
        machine_test(what_cannot_be_meshed_is_refused_by_name),
        machine_test(after_a_failed_update_the_next_one_mends_the_picture),
        cmocka_unit_test(an_update_that_finds_no_change_allocates_nothing),
        cmocka_unit_test(redrawing_only_changed_chunks_always_gives_the_right_picture),
        machine_test(a_mesh_follows_a_fragment_as_it_shrinks_and_is_rolled_back),
        machine_test(a_mesh_has_the_mass_of_the_rigid_body),
        machine_test(a_given_mass_counts_in_a_world_without_physics),
        machine_test(every_allocation_of_a_mesh_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
