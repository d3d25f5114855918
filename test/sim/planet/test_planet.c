/* test_planet.c: the surface is closed from every eye and at every step, and rays and machines meet
 * it. */
#include "sim/base/threads.h"
#include "sim/physics/physics.h"
#include "sim/planet/planet.h"
#include "test/support/test.h"

#include <stdlib.h>
#include <string.h>

#define EARTH 6371000.0

static double length_of(ash_dvec3 a) {
    return sqrt(a.x * a.x + a.y * a.y + a.z * a.z);
}

static ash_dvec3 at_radius(ash_dvec3 a, double radius) {
    const double factor = radius / length_of(a);
    return (ash_dvec3){a.x * factor, a.y * factor, a.z * factor};
}

static ash_dvec3 above(const ash_planet *planet, double radius, ash_dvec3 direction,
                       double height) {
    return at_radius(direction, radius + ash_planet_height(planet, direction, NULL) + height);
}

static ash_dvec3 any_direction(ash_rng *rng) {
    double parts[3];
    for (size_t i = 0; i < 3; i++) {
        parts[i] = (double)ash_rng_below(rng, 2000000) - 999999.5;
    }
    return (ash_dvec3){parts[0], parts[1], parts[2]};
}

/* ---- Seams. Inside a patch there are none, which the first test shows, so rims are enough. ----
 */

typedef struct rim_vertex {
    ash_dvec3 position;
    ash_vec3 normal;
    uint32_t zero;
} rim_vertex;

typedef struct rim_edge {
    rim_vertex ends[2];
} rim_edge;

static int compare_edges(const void *first, const void *second) {
    return memcmp(first, second, sizeof(rim_edge));
}

static int compare_vertices(const void *first, const void *second) {
    return memcmp(first, second, sizeof(rim_vertex));
}

typedef struct rim {
    uint16_t edges[128][2];
    uint32_t count;
} rim;

static rim rims[ASH_PATCH_STITCHES];

/* A directed edge is on the rim if no triangle has it the other way round. */
static void each_stitch_is_a_disc_of_anticlockwise_triangles(void **state) {
    static bool has_edge[ASH_PATCH_VERTICES][ASH_PATCH_VERTICES];
    (void)state;

    for (uint32_t stitch = 0; stitch < ASH_PATCH_STITCHES; stitch++) {
        uint16_t list[ASH_MAX_PATCH_INDICES];
        const uint32_t count = ash_patch_indices(stitch, list);
        int area = 0;
        memset(has_edge, 0, sizeof has_edge);

        for (uint32_t i = 0; i < count; i++) {
            const uint16_t *corners = list + i - i % 3;
            const int a = list[i];
            const int b = corners[(i + 1) % 3];
            const int c = corners[(i + 2) % 3];
            const int twice =
                (b % 33 - a % 33) * (c / 33 - a / 33) - (b / 33 - a / 33) * (c % 33 - a % 33);

            assert_true(twice > 0 && !has_edge[a][b]);
            has_edge[a][b] = true;
            area += twice;
        }
        assert_int_equal(area, 6 * 32 * 32);

        for (uint32_t i = 0; i < count; i++) {
            const uint16_t next = list[i - i % 3 + (i + 1) % 3];
            if (!has_edge[next][list[i]]) {
                memcpy(rims[stitch].edges[rims[stitch].count++], (uint16_t[]){list[i], next},
                       sizeof(uint16_t[2]));
            }
        }
    }
}

static rim_vertex vertex_of(const ash_planet_patch *patch, uint16_t index) {
    const ash_vec3 offset = patch->positions[index];
    return (rim_vertex){{patch->origin.x + offset.x + 0.0, patch->origin.y + offset.y + 0.0,
                         patch->origin.z + offset.z + 0.0},
                        patch->normals[index],
                        0};
}

/* Each edge of a rim is met once the other way round, bit for bit, and V - E + F is 2. */
static void assert_closed(const ash_planet_frame *frame) {
    rim_edge *edges = calloc((size_t)frame->drawn_count * 128 + 1, sizeof *edges);
    size_t count = 0;

    for (uint32_t i = 0; i < frame->drawn_count; i++) {
        const rim *own = &rims[frame->drawn[i]->stitch];
        for (uint32_t at = 0; at < own->count; at++) {
            edges[count++] = (rim_edge){{vertex_of(frame->drawn[i], own->edges[at][0]),
                                         vertex_of(frame->drawn[i], own->edges[at][1])}};
        }
    }
    qsort(edges, count, sizeof *edges, compare_edges);

    size_t vertices = 0;
    for (size_t i = 0; i < count; i++) {
        const rim_edge back = {{edges[i].ends[1], edges[i].ends[0]}};
        assert_non_null(bsearch(&back, edges, count, sizeof *edges, compare_edges));
        assert_true(i == 0 || compare_edges(&edges[i - 1], &edges[i]) != 0);
        vertices += i == 0 || compare_vertices(&edges[i - 1], &edges[i]) != 0;
    }
    assert_int_equal(vertices + frame->drawn_count - count / 2, 2);
    free(edges);
}

/* Keeps a model of what is drawn from `added` and `removed` alone, as a sum of the ids' hashes. */
static ash_planet_frame settle(ash_patches *patches, ash_dvec3 eye, uint64_t *model,
                               bool checks_each) {
    ash_planet_frame frame;
    do {
        assert_ok(ash_patches_update(patches, eye, &frame, NULL));
        uint64_t drawn = 0;

        for (uint32_t i = 0; i < frame.drawn_count; i++) {
            drawn += ash_rng_next(&(ash_rng){frame.drawn[i]->id});
            *model += i < frame.added_count ? ash_rng_next(&(ash_rng){frame.added[i]->id}) : 0;
        }
        for (uint32_t i = 0; i < frame.removed_count; i++) {
            *model -= ash_rng_next(&(ash_rng){frame.removed[i]});
        }
        assert_int_equal(*model, drawn);
        if (checks_each) {
            assert_closed(&frame);
        }
    } while (frame.added_count > 0 && !frame.is_settled);

    assert_closed(&frame);
    return frame;
}

static void it_is_closed_above_every_edge_and_corner_and_from_random_eyes(void **state) {
    (void)state;
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = 2}, NULL);
    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = 300, .seed = 3}, NULL);
    ash_patches *patches = ash_patches_create(
        planet,
        &(ash_patches_desc){
            .detail = 0.3, .max_patches = 300, .workers = ash_threads_workers(threads)},
        NULL);
    ash_rng rng = {5};
    uint64_t model = 0;

    for (int i = 0; i < 37; i++) {
        const int parts[] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        const ash_dvec3 direction =
            i < 27 && i != 13 ? (ash_dvec3){parts[0], parts[1], parts[2]} : any_direction(&rng);
        assert_true(
            settle(patches, above(planet, 300, direction, 1), &model, i % 12 == 0).is_settled);
    }

    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
    ash_threads_destroy(threads);
}

static void at_the_size_of_the_earth_it_is_closed_fine_and_where_the_server_says(void **state) {
    static const ash_dvec3 directions[] = {{1, 1, 1}, {-0.3, 1, 0.7}};
    (void)state;
    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = EARTH, .seed = 9}, NULL);
    ash_patches *patches = ash_patches_create(planet, &(ash_patches_desc){.detail = 0.1}, NULL);
    uint64_t model = 0;

    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        const ash_planet_frame frame =
            settle(patches, above(planet, EARTH, directions[i], 1), &model, false);
        const ash_planet_patch *finest = frame.drawn[0];
        for (uint32_t at = 0; at < frame.drawn_count; at++) {
            finest = frame.drawn[at]->level > finest->level ? frame.drawn[at] : finest;
        }

        const ash_vec3 *corner = finest->positions + 34;
        const ash_vec3 facing =
            ash_vec3_cross(ash_vec3_sub(corner[1], corner[0]), ash_vec3_sub(corner[33], corner[0]));
        const ash_dvec3 vertex = vertex_of(finest, 34).position;
        assert_float_equal(ash_vec3_distance(corner[0], corner[1]), 1.1, 0.4);
        assert_true(ash_vec3_dot(facing, finest->normals[34]) > 0.99F * ash_vec3_length(facing));
        assert_true(fabs(length_of(vertex) - EARTH - ash_planet_height(planet, vertex, NULL)) <
                    0.005);
    }

    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
}

static double bands(void *user, ash_dvec3 direction) {
    (void)user;
    return direction.z > 0.9 ? NAN : 40 * direction.x * direction.y;
}

static void a_small_cache_and_a_games_own_heights_leave_it_closed(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_planet *planet = ash_planet_create(
        &(ash_planet_desc){.radius = 2000, .height = bands, .allocator = test_allocator(&heap)},
        NULL);
    ash_patches *patches =
        ash_patches_create(planet, &(ash_patches_desc){.budget = 4, .max_patches = 40}, NULL);
    ash_rng rng = {1};
    uint64_t model = 0;

    for (int i = 0; i < 6; i++) {
        const ash_planet_frame frame =
            settle(patches, at_radius(any_direction(&rng), 2050), &model, true);
        assert_true(!frame.is_settled && frame.drawn_count < 40 && frame.built <= 4);
    }

    ash_vec3 normal;
    assert_float_equal(ash_planet_height(planet, (ash_dvec3){5, 0, 0}, &normal), 0, 1e-9);
    assert_float_equal(normal.y, -0.02F, 1e-4F);
    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
}

static void a_ray_at_a_seam_or_anywhere_stops_on_the_surface(void **state) {
    (void)state;
    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = EARTH, .seed = 2}, NULL);
    ash_rng rng = {8};
    ash_dvec3 hit;

    for (int i = 0; i < 300; i++) {
        ash_dvec3 direction = any_direction(&rng);
        direction.y = i % 3 > 0 ? direction.x : direction.y;
        direction.z = i % 3 > 1 ? -direction.x : direction.z;

        const ash_dvec3 from =
            above(planet, EARTH, (ash_dvec3){direction.x + 3, direction.y, direction.z},
                  i % 2 ? 30 : 1e9);
        assert_true(ash_planet_cast(planet, from, above(planet, EARTH, direction, -0.5), &hit));
        assert_true(fabs(length_of(hit) - EARTH - ash_planet_height(planet, hit, NULL)) < 0.001);
        assert_false(ash_planet_cast(planet, from, at_radius(from, 2 * length_of(from)), NULL));
    }
    assert_false(ash_planet_cast(planet, (ash_dvec3){NAN, 0, 0}, (ash_dvec3){0}, NULL));
    assert_true(ash_planet_cast(planet, (ash_dvec3){1e15, 0, 0}, (ash_dvec3){-1e15, 0, 0}, NULL));
    ash_planet_destroy(planet);
}

static void what_makes_no_sense_is_named(void **state) {
    static const struct {
        ash_planet_desc desc;
        const char *name;
    } cases[] = {{{.radius = 0}, "radius"},
                 {{.radius = NAN}, "radius"},
                 {{.radius = 100, .relief = 60}, "relief"},
                 {{.radius = 100, .roughness = 1}, "roughness"},
                 {{.radius = 100, .feature_size = -1}, "feature_size"}};
    (void)state;
    ash_error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(ash_planet_create(&cases[i].desc, &err));
        assert_contains(err.message, cases[i].name);
    }

    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = 100}, NULL);
    assert_null(ash_patches_create(planet, &(ash_patches_desc){.cell_size = -1}, &err));
    assert_contains(err.message, "cell_size");

    ash_patches *patches = ash_patches_create(planet, NULL, NULL);
    assert_int_equal(
        ash_patches_update(patches, (ash_dvec3){0, 0, 50}, &(ash_planet_frame){0}, &err),
        ASH_INVALID);
    assert_contains(err.message, "outside the planet");
    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
}

static void a_site_is_the_true_surface_and_a_body_rests_on_it(void **state) {
    ash_world *world = *state;
    const ash_planet_site site = {5000, 4, .latitude = 51, .longitude = -120, .size = 200};
    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = 5000, .seed = 4}, NULL);
    ash_site_axes axes;
    assert_ok(ash_planet_site_axes(&site, &axes, NULL));
    assert_ok(ash_planet_site_install(world, NULL, NULL));
    assert_ok(ash_physics_install(world, NULL, NULL));
    assert_ok(ash_set(world, ASH_WORLD, ash_planet_site, site));

    ash_ground ground = ash_ground_get(world);
    const float z = ash_ground_height(&ground, ash_vec3_make(91, -75, 0), NULL);
    const ash_dvec3 point = {axes.origin.x + 91 * axes.east.x - 75 * axes.north.x + z * axes.up.x,
                             axes.origin.y + 91 * axes.east.y - 75 * axes.north.y + z * axes.up.y,
                             axes.origin.z + 91 * axes.east.z - 75 * axes.north.z + z * axes.up.z};
    assert_true(fabs(length_of(point) - 5000 - ash_planet_height(planet, point, NULL)) < 0.002);

    const ash_entity crate = ash_spawn_with(
        world, ASH_VALUE(ash_transform, {{91, -75, z + 2}, ash_quat_identity()}),
        ASH_VALUE(ash_solid, {.half_size = {0.5F, 0.5F, 0.5F}}), ASH_DEFAULT(ash_body));
    run_sync_ticks(world, 90);
    ground = ash_ground_get(world);
    assert_true(ash_ground_height(&ground, ash_vec3_make(91, -75, 0), NULL) == z);
    assert_float_equal(ash_get(world, crate, ash_transform)->position.z, z + 0.5F, 0.15);

    ash_error err;
    ash_edit(world, ASH_WORLD, ash_planet_site)->latitude = 100;
    assert_int_equal(ash_step(world, &err), ASH_INVALID);
    assert_contains(err.message, "latitude");
    ash_planet_destroy(planet);
}

static void a_planet_reports_its_settings_with_the_defaults_filled_in(void **state) {
    (void)state;
    ash_planet *moon = ash_planet_create(&(ash_planet_desc){.radius = 1000, .seed = 3}, NULL);
    ash_planet *earth = ash_planet_create(&(ash_planet_desc){EARTH, .roughness = 0.4}, NULL);
    const ash_planet_desc *small = ash_planet_settings(moon);
    const ash_planet_desc *large = ash_planet_settings(earth);

    assert_true(small->radius == 1000 && small->seed == 3);
    assert_true(small->relief == 20 && small->feature_size == 500 && small->roughness == 0.6);
    assert_true(large->relief == 8000 && large->roughness == 0.4);
    ash_planet_destroy(moon);
    ash_planet_destroy(earth);
}

static ash_status refine_once(ash_allocator allocator, void *user) {
    ash_error err = {0};
    ash_planet *planet =
        ash_planet_create(&(ash_planet_desc){.radius = 50, .allocator = allocator}, &err);
    ash_patches *patches = planet ? ash_patches_create(planet, NULL, &err) : NULL;
    (void)user;

    if (patches) {
        ash_planet_frame frame;
        const ash_status status = ash_patches_update(patches, (ash_dvec3){0, 0, 52}, &frame, &err);

        /* Each split replaces one patch with four, also in an update that ran out of memory. */
        assert_int_equal(frame.drawn_count, 6 + frame.built / 4 * 3);
        assert_true(status != ASH_OK || frame.built == 8);
    }
    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
    return err.status;
}

/* A site that cannot keep its heights must still give the same ground. */
static ash_status sample_site(ash_allocator allocator, void *user) {
    float *first_height = user;
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status = world ? ash_planet_site_install(world, NULL, NULL) : ASH_NO_MEMORY;

    if (status == ASH_OK) {
        status = ash_set(world, ASH_WORLD, ash_planet_site, {5000, 4, .size = 16});
    }
    status = status == ASH_OK ? ash_step(world, NULL) : status;
    if (status == ASH_OK) {
        const ash_ground ground = ash_ground_get(world);
        const float height = ash_ground_height(&ground, ash_vec3_make(5, -3, 0), NULL);

        *first_height = *first_height == 0 ? height : *first_height;
        assert_true(height != 0 && height == *first_height);
    }
    ash_world_destroy(world);
    return status;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(refine_once, NULL);
    fail_each_allocation(sample_site, &(float){0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stitch_is_a_disc_of_anticlockwise_triangles),
        cmocka_unit_test(it_is_closed_above_every_edge_and_corner_and_from_random_eyes),
        cmocka_unit_test(at_the_size_of_the_earth_it_is_closed_fine_and_where_the_server_says),
        cmocka_unit_test(a_small_cache_and_a_games_own_heights_leave_it_closed),
        cmocka_unit_test(a_ray_at_a_seam_or_anywhere_stops_on_the_surface),
        cmocka_unit_test(what_makes_no_sense_is_named),
        world_test(a_site_is_the_true_surface_and_a_body_rests_on_it),
        cmocka_unit_test(a_planet_reports_its_settings_with_the_defaults_filled_in),
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
