/* test_queries.c: rays and overlaps, against tests of every block in turn. */
#include "sim/ai/terrain.h"
#include "test/sim/machines/rig.h"

/* What lies within this of a surface may go either way. */
#define MARGIN 0.002F

static ash_vec3 random_vector(ash_rng *rng, float low, float high) {
    ash_vec3 vector;

    vector.x = ash_rng_float(rng, low, high);
    vector.y = ash_rng_float(rng, low, high);
    vector.z = ash_rng_float(rng, low, high);
    return vector;
}

static ash_quat random_rotation(ash_rng *rng) {
    const ash_vec3 axis = random_vector(rng, -1, 1);
    return ash_quat_axis_angle(axis, ash_rng_float(rng, -3, 3));
}

static void assert_near(ash_vec3 found, ash_vec3 expected) {
    assert_float_equal(ash_vec3_distance(found, expected), 0, MARGIN);
}

/* A damaged machine, moved, turned and scaled, with each living block as a box in the world. */
typedef struct scene {
    ash_world *world;
    ash_entity machine;
    uint32_t count;
    bool alive[RIG_MOST_BLOCKS];
    ash_box boxes[RIG_MOST_BLOCKS];
} scene;

static scene *make_scene(ash_world *world, ash_rng *rng) {
    static scene made;
    const rig_model model = rig_random(rng, 8, 65);
    ash_machine_desc desc = {.blueprint = rig_load(world, &model)};

    desc.position = random_vector(rng, -2, 2);
    desc.rotation = random_rotation(rng);
    desc.block_size = ash_rng_float(rng, 0.5F, 1.5F);
    ash_pool_return(world, made.machine);
    made.world = world;
    made.machine = ash_pool_take(world, &desc, NULL);

    const ash_blueprint *blueprint = rig_blueprint_of(world, made.machine);
    const ash_transform *transform = ash_get(world, made.machine, ash_transform);
    const float half = desc.block_size / 2;
    made.count = blueprint->block_count;
    for (uint32_t i = 0; i < made.count; i++) {
        const ash_block_cell cell = blueprint->cells[i];
        const ash_vec3 local = {(float)(2 * cell.x + 1) - (float)blueprint->size[0],
                                (float)(2 * cell.y + 1) - (float)blueprint->size[1],
                                (float)(2 * cell.z + 1)};

        made.boxes[i] = (ash_box){ash_transform_to_world(transform, ash_vec3_scale(local, half)),
                                  {half, half, half},
                                  transform->rotation};
        made.alive[i] = ash_rng_below(rng, 4) > 0;
        assert_ok(ash_set_active(world, ash_machine_block(world, made.machine, i), made.alive[i]));
    }
    return &made;
}

static ash_vec3 nearest_point(const ash_box *box, ash_vec3 point) {
    const ash_transform frame = {box->centre, box->rotation};
    const ash_vec3 local = ash_transform_to_local(&frame, point);
    const ash_vec3 half = box->half_size;

    return ash_transform_to_world(&frame, ash_vec3_make(ash_clamp(local.x, -half.x, half.x),
                                                        ash_clamp(local.y, -half.y, half.y),
                                                        ash_clamp(local.z, -half.z, half.z)));
}

static float distance_to(const ash_box *box, ash_vec3 point) {
    return ash_vec3_distance(nearest_point(box, point), point);
}

/* Hopping to and fro between two convex shapes closes in on the gap between them. */
static float gap_between(const ash_box *first, const ash_box *second) {
    ash_vec3 point = first->centre;

    if (distance_to(second, point) > 2 * first->half_size.x) {
        return FLT_MAX;
    }
    for (uint32_t hop = 0; hop < 100; hop++) {
        point = nearest_point(first, nearest_point(second, point));
    }
    return distance_to(second, point);
}

/* Writes which blocks are among the hits, each of which must be there once, with its centre. */
static void tick_off(const scene *set, const ash_hit *hits, uint32_t count, bool *found) {
    for (uint32_t i = 0; i < set->count; i++) {
        found[i] = false;
    }

    for (uint32_t i = 0; i < count; i++) {
        assert_same(hits[i].entity, set->machine);
        assert_true(set->alive[hits[i].block] && !found[hits[i].block]);
        assert_near(hits[i].point, set->boxes[hits[i].block].centre);
        found[hits[i].block] = true;
    }
}

static void a_sphere_finds_the_living_blocks_that_it_touches(void **state) {
    ash_rng rng = {2};
    uint32_t total = 0;

    for (uint32_t trial = 0; trial < 100; trial++) {
        const scene *set = make_scene(*state, &rng);
        ash_sphere sphere = {.centre = random_vector(&rng, -5, 5)};
        ash_hit hits[512];
        bool found[512];

        sphere.radius = ash_rng_float(&rng, 0, 6);
        const uint32_t count = ash_overlap_sphere(set->world, &sphere, NULL, hits, 512);
        tick_off(set, hits, count, found);
        total += count;

        for (uint32_t i = 0; i < set->count; i++) {
            const float gap = distance_to(&set->boxes[i], sphere.centre) - sphere.radius;
            assert_true(!set->alive[i] || fabsf(gap) < MARGIN || found[i] == (gap < 0));
        }
    }
    assert_true(total > 1000);
}

static void a_turned_box_finds_the_living_blocks_that_it_touches(void **state) {
    ash_rng rng = {3};
    uint32_t total = 0;

    for (uint32_t trial = 0; trial < 40; trial++) {
        const scene *set = make_scene(*state, &rng);
        ash_box box = {.centre = random_vector(&rng, -4, 4)};
        ash_hit hits[512];
        bool found[512];

        box.half_size = random_vector(&rng, 0.1F, 4);
        box.rotation = random_rotation(&rng);
        const uint32_t count = ash_overlap_box(set->world, &box, NULL, hits, 512);
        tick_off(set, hits, count, found);
        total += count;

        for (uint32_t i = 0; i < set->count; i++) {
            const float gap = set->alive[i] ? gap_between(&set->boxes[i], &box) : FLT_MAX;
            assert_true(found[i] ? gap < 0.05F : gap > 1e-5F);
        }
    }
    assert_true(total > 500);
}

static bool is_inside_a_block(const scene *set, ash_vec3 point) {
    for (uint32_t i = 0; i < set->count; i++) {
        ash_box inner = set->boxes[i];
        inner.half_size = ash_vec3_scale(inner.half_size, 0.99F);

        if (set->alive[i] && ash_vec3_distance(inner.centre, point) < 2 &&
            distance_to(&inner, point) < MARGIN / 10) {
            return true;
        }
    }
    return false;
}

static void a_ray_stops_at_the_first_living_block(void **state) {
    ash_rng rng = {4};
    uint32_t total = 0;

    for (uint32_t trial = 0; trial < 120; trial++) {
        const scene *set = make_scene(*state, &rng);
        ash_ray ray = {.from = random_vector(&rng, -14, 14)};
        ash_hit hit = {.fraction = 1};

        ray.to = random_vector(&rng, -5, 5);
        if (ash_cast_ray(set->world, &ray, NULL, &hit)) {
            const ash_box *block = &set->boxes[hit.block];
            const float height = ash_vec3_dot(ash_vec3_sub(hit.point, block->centre), hit.normal);

            assert_true(set->alive[hit.block] && distance_to(block, hit.point) < MARGIN);
            assert_near(hit.point, ash_vec3_lerp(ray.from, ray.to, hit.fraction));
            assert_float_equal(height, hit.fraction > 0 ? block->half_size.x : 0, MARGIN);
            total++;
        }

        for (int step = 0; step < 200 && hit.fraction > 0; step++) {
            const float fraction = hit.fraction * (float)step / 200;
            assert_false(is_inside_a_block(set, ash_vec3_lerp(ray.from, ray.to, fraction)));
        }
    }
    assert_in_range(total, 30, 110);
}

static void a_ray_along_an_axis_goes_through_a_hole(void **state) {
    ash_world *world = *state;
    const rig_model car = rig_car();
    const ash_entity machine = rig_place(world, rig_load(world, &car));
    const ash_ray ray = {{19, 0.5F, 1.5F}, {-1, 0.5F, 1.5F}};
    ash_hit hit;

    rig_snipe(world, 8, 0, 1);
    run_ticks(world, 1);

    assert_true(ash_cast_ray(world, &ray, NULL, &hit));
    assert_int_equal(hit.block, rig_block_at(rig_blueprint_of(world, machine), 7, 0, 1));
    assert_near(hit.point, ash_vec3_make(8, 0.5F, 1.5F));
    assert_near(hit.normal, ash_vec3_make(1, 0, 0));
    assert_false(ash_cast_ray(world, &(ash_ray){ray.from, {8.5F, 0.5F, 1.5F}}, NULL, &hit));
}

static void solids_are_found_where_they_now_are_and_filters_choose(void **state) {
    ash_world *world = *state;
    const rig_model car = rig_car();
    const ash_entity machine = rig_place(world, rig_load(world, &car));
    const ash_entity gate = ash_spawn_with(world, ASH_VALUE(ash_solid, {{1, 8, 3}}),
                                           ASH_DEFAULT(ash_transform), ASH_VALUE(ash_team, {2}));
    const ash_ray ray = {{40, 1.5F, 1.5F}, {0, 1.5F, 1.5F}};
    ash_hit hit;

    *ash_edit(world, gate, ash_transform) = (ash_transform){{20, 1, 0}, ash_quat_yaw(ASH_PI / 2)};
    assert_true(ash_cast_ray(world, &ray, NULL, &hit));
    assert_same(hit.entity, gate);
    assert_int_equal(hit.block, ASH_NO_BLOCK);
    assert_near(hit.point, ash_vec3_make(28, 1.5F, 1.5F));

    const ash_hit_filter filters[] = {{.only = machine}, {.ignored = gate}, {.ignored_team = 2}};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        assert_true(ash_cast_ray(world, &ray, &filters[i], &hit));
        assert_same(hit.entity, machine);
    }

    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){{29, 1, 0}, 1.5F}, NULL, &hit, 1), 1);
    assert_near(hit.point, ash_vec3_make(20, 1, 0));
    assert_int_equal(ash_overlap_box(world, &(ash_box){.half_size = {99, 99, 99}}, NULL, &hit, 1),
                     CAR_BLOCKS + 1);
}

static const ash_hit_filter with_ground = {.ground = true};

static void a_wall_stops_a_ray_unless_it_asks_to_pass(void **state) {
    ash_world *world = *state;
    const uint8_t open[] = {1, 0, 1};
    const ash_entity gate = ash_spawn_with(world, ASH_VALUE(ash_solid, {{1, 1, 3}}),
                                           ASH_VALUE(ash_transform, {.position = {25, 5, 0}}));
    assert_ok(ash_terrain_set(world, &(ash_terrain_map){3, 1, open, .cell_size = 10}, NULL));
    const ash_ray ray = {{0, 5, 1}, {30, 5, 1}};
    ash_hit hits[2];

    assert_true(ash_cast_ray(world, &ray, &(ash_hit_filter){.through_ground = true}, hits));
    assert_same(hits[0].entity, gate);
    assert_true(ash_cast_ray(world, &(ash_ray){ray.to, ray.from}, &with_ground, hits));
    assert_same(hits[0].entity, gate);

    assert_true(ash_cast_ray(world, &ray, NULL, hits));
    assert_same(hits[0].entity, ASH_NO_ENTITY);
    assert_near(hits[0].point, ash_vec3_make(10, 5, 1));
    assert_near(hits[0].normal, ash_vec3_make(-1, 0, 0));

    const ash_sphere sphere = {{23, 5, 1}, 2};
    assert_int_equal(ash_overlap_sphere(world, &sphere, NULL, hits, 2), 1);
    assert_int_equal(ash_overlap_sphere(world, &sphere, &with_ground, hits, 2), 2);
    assert_same(hits[1].entity, ASH_NO_ENTITY);
    assert_near(hits[1].point, ash_vec3_make(23, 5, 0));
}

enum { FAN = 12 };

/* Casts from the centre to points all over the faces of a box, or of the sphere inside it. */
static bool rays_reach_ground(const ash_ground *ground, const ash_box *box, bool round,
                              float size) {
    for (uint32_t i = 0; i < 6 * (FAN + 1) * (FAN + 1); i++) {
        const uint32_t column = i / 6 % (FAN + 1);
        const uint32_t row = i / 6 / (FAN + 1);
        const float on_face[3] = {i % 2 ? 1.0F : -1.0F, (float)column * 2 / FAN - 1,
                                  (float)row * 2 / FAN - 1};

        ash_vec3 way = {on_face[i % 3], on_face[(i + 1) % 3], on_face[(i + 2) % 3]};
        way = ash_vec3_scale(round ? ash_vec3_normalize(way) : way, size);
        way = ash_vec3_make(way.x * box->half_size.x, way.y * box->half_size.y,
                            way.z * box->half_size.z);

        const ash_vec3 end = ash_vec3_add(box->centre, ash_quat_rotate(box->rotation, way));
        if (ash_ground_cast(ground, box->centre, end, NULL)) {
            return true;
        }
    }
    return false;
}

static void a_shape_touches_the_ground_when_rays_within_it_do(void **state) {
    ash_world *world = *state;
    ash_rng rng = {5};
    uint8_t open[25];
    uint8_t heights[25];
    for (uint32_t i = 0; i < 25; i++) {
        open[i] = i % 7 != 3;
        heights[i] = (uint8_t)ash_rng_below(&rng, 4);
    }
    const ash_terrain_map map = {5, 5, open, heights, 2, {-5, -5, -5}, 1, 4};
    assert_ok(ash_terrain_set(world, &map, NULL));
    const ash_ground ground = ash_ground_get(world);
    uint32_t touching = 0;

    for (uint32_t i = 0; i < 600; i++) {
        const bool round = i % 2;
        ash_box box = {.centre = random_vector(&rng, -9, 9)};
        box.centre.z = box.centre.z / 3 - 1;
        box.half_size = round ? ash_vec3_make(1.5F, 1.5F, 1.5F) : random_vector(&rng, 0.3F, 2);
        box.rotation = random_rotation(&rng);

        const bool touches = round ? ash_overlap_sphere(world, &(ash_sphere){box.centre, 1.5F},
                                                        &with_ground, NULL, 0)
                                   : ash_overlap_box(world, &box, &with_ground, NULL, 0);
        assert_int_equal(touches,
                         rays_reach_ground(&ground, &box, round, touches ? 1.15F : 0.999F));
        touching += touches;
    }
    assert_in_range(touching, 150, 450);
}

static void shapes_that_make_no_sense_touch_nothing(void **state) {
    ash_world *world = *state;
    const rig_model car = rig_car();
    const ash_entity machine = rig_place(world, rig_load(world, &car));
    const ash_vec3 inside = {2, 2, 2};

    const ash_box inverted = {.half_size = {1, -1, 1}};
    assert_int_equal(ash_overlap_box(world, &inverted, &with_ground, NULL, 0), 0);
    assert_int_equal(
        ash_overlap_sphere(world, &(ash_sphere){{NAN, 0, -1}, 1}, &with_ground, NULL, 0), 0);

    assert_false(ash_cast_ray(world, &(ash_ray){inside, {NAN, 0, 0}}, NULL, NULL));
    assert_false(ash_cast_ray(world, &(ash_ray){{INFINITY, 2, 2}, inside}, NULL, NULL));
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){inside, -1}, NULL, NULL, 0), 0);
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){{2, NAN, 2}, 9}, NULL, NULL, 0), 0);
    assert_int_equal(
        ash_overlap_box(world, &(ash_box){inside, .half_size = {1, -1, 1}}, NULL, NULL, 0), 0);
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){inside, 1e30F}, NULL, NULL, 0),
                     CAR_BLOCKS);

    ash_edit(world, machine, ash_transform)->position.x = NAN;
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){inside, 9}, NULL, NULL, 0), 0);
}

static void an_overlap_lists_blocks_in_order_of_z_y_and_x(void **state) {
    enum { SIDE = 9, BLOCKS = SIDE * SIDE * SIDE };
    static ash_hit hits[BLOCKS];
    rig_model cube = {0};

    rig_fill(&cube, 0, 0, 0, SIDE, SIDE, SIDE, ARMOUR);
    const ash_blueprint *plan =
        rig_blueprint_of(*state, rig_place(*state, rig_load(*state, &cube)));

    assert_int_equal(ash_overlap_sphere(*state, &(ash_sphere){.radius = 20}, NULL, hits, BLOCKS),
                     BLOCKS);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        const ash_block_cell cell = plan->cells[hits[i].block];
        assert_int_equal(cell.x + SIDE * (cell.y + SIDE * cell.z), i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(a_sphere_finds_the_living_blocks_that_it_touches),
        machine_test(a_turned_box_finds_the_living_blocks_that_it_touches),
        machine_test(an_overlap_lists_blocks_in_order_of_z_y_and_x),
        machine_test(a_ray_stops_at_the_first_living_block),
        machine_test(a_ray_along_an_axis_goes_through_a_hole),
        machine_test(solids_are_found_where_they_now_are_and_filters_choose),
        machine_test(a_wall_stops_a_ray_unless_it_asks_to_pass),
        machine_test(a_shape_touches_the_ground_when_rays_within_it_do),
        machine_test(shapes_that_make_no_sense_touch_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
