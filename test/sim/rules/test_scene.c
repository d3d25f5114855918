/* test_scene.c: loading and unloading scenes. */
#include "sim/base/motion.h"
#include "sim/rules/services.h"
#include "test/sim/rules/scene_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const sample_file files[] = {
    {"art/halt.txt", "H", 0}, {"levels/Song.TXT", "S", 0}, {"levels/bad.txt", "!", 0}, {0}};

static const char whole_scene[] =
    "{'name': 'dock', // Comments are fine.\n"
    " 'assets': {'halt': '../art/halt.txt', 'song': {'file': 'Song.TXT', 'kind': 'letter'}},"
    " 'descriptors': {'captain': {'extends': ['guard', 'lit'],"
    "                             'components': {'Guard': {'health': 300}}},"
    "                 'lit': {'components': {'Shiny': true}, 'bake': {'lamp': {'watts': 4}}}},"
    " 'resources': {'Laws': {'lives': 3, 'judge': 'ann', 'anthem': 'song'}, 'Swell': [1, 2]},"
    " 'spawn_points': [{'name': 'pier', 'position': [1, 2, 3], 'yaw': 90, 'team': 2}],"
    " 'entities': ["
    "  {'name': 'ann', 'descriptor': 'captain', 'at': 'pier', 'bake': {'lamp': {'lights': 'bob'}},"
    "   'components': {'Guard': {'post': 'bob', 'speech': 'halt'},"
    "                  'Patrol': [{'stop': 'pier', 'pause': 5}, {'stop': 'ann'}]}},"
    "  {'name': 'bob', 'descriptor': 'captain', 'parent': 'ann', 'components': {'Shiny': null},"
    "   'bake': {'lamp': {'watts': 6}}},"
    " ]}";

static ash_entity load_whole(stage *self) {
    self->files = files;
    return stage_load(self, whole_scene);
}

static uint32_t entity_count(const stage *self) {
    return ash_world_stats(self->world).entities;
}

static void an_entry_overrides_its_descriptors_field_by_field(void **state) {
    stage *self = *state;
    const ash_entity scene = load_whole(self);
    const Guard *ann = ash_get(self->world, stage_find(self, "ann"), Guard);
    const Guard *bob = ash_get(self->world, stage_find(self, "bob"), Guard);

    assert_string_equal(ash_get(self->world, scene, ash_scene)->name, "dock");
    assert_true(ann->health == 300 && ann->speed == 2);
    assert_true(bob->health == 300 && bob->post.bits == 0);
    assert_true(ash_has(self->world, stage_find(self, "ann"), Shiny));
    assert_false(ash_has(self->world, stage_find(self, "bob"), Shiny));
}

static void names_resolve_forwards_and_in_buffers_resources_and_parents(void **state) {
    stage *self = *state;
    load_whole(self);
    const ash_entity ann = stage_find(self, "ann");
    const ash_entity bob = stage_find(self, "bob");

    uint32_t count;
    const Patrol *patrol = ash_buffer_get(self->world, ann, Patrol, &count);
    assert_int_equal(count, 2);
    assert_same(patrol[0].stop, stage_find(self, "pier"));
    assert_int_equal(patrol[0].pause, 5);
    assert_same(patrol[1].stop, ann);

    assert_same(ash_get(self->world, ann, Guard)->post, bob);
    assert_same(ash_resource(self->world, Laws)->judge, ann);
    assert_same(ash_get(self->world, bob, ash_family)->parent, ann);
}

static void an_attached_entity_follows_its_parent(void **state) {
    stage *self = *state;
    stage_load(self, "{'entities': ["
                     " {'name': 'turret', 'parent': 'hull',"
                     "  'components': {'ash_attachment': {'position': [0, 0, 2]}}},"
                     " {'name': 'hull', 'position': [5, 0, 1]}]}");
    run_ticks(self->world, 1);

    const ash_transform *turret = ash_get(self->world, stage_find(self, "turret"), ash_transform);
    assert_true(turret->position.x == 5 && turret->position.z == 3);
}

static void assets_are_relative_to_the_scene_and_live_as_long(void **state) {
    stage *self = *state;
    const ash_entity scene = load_whole(self);
    const ash_asset halt = ash_get(self->world, stage_find(self, "ann"), Guard)->speech;

    assert_ok(ash_despawn(self->world, stage_find(self, "ann")));
    assert_ok(ash_compact(self->world));
    assert_memory_equal(ash_asset_get(self->world, halt, &letter_kind), "H", 1);

    assert_ok(ash_scene_unload(self->world, scene, NULL));
    assert_ok(ash_compact(self->world));
    assert_null(ash_asset_get(self->world, halt, &letter_kind));
}

static void an_entity_at_a_spawn_point_takes_its_transform(void **state) {
    stage *self = *state;
    load_whole(self);
    const ash_transform *transform = ash_get(self->world, stage_find(self, "ann"), ash_transform);

    assert_memory_equal(&transform->position, (&(ash_vec3){1, 2, 3}), sizeof(ash_vec3));
    assert_float_equal(ash_quat_heading(transform->rotation), ASH_PI / 2, 1e-4F);
}

static void spawn_points_go_round_the_teams_own_or_else_the_common_ones(void **state) {
    stage *self = *state;
    assert_int_equal(ash_spawn_point_find(self->world, 1, 0).bits, 0);
    stage_load(
        self,
        "{'spawn_points': [{'name': 'a', 'team': 1}, {'name': 'any'}, {'name': 'b', 'team': 1}]}");

    assert_same(ash_spawn_point_find(self->world, 1, 1), stage_find(self, "b"));
    assert_same(ash_spawn_point_find(self->world, 1, 2), stage_find(self, "a"));
    assert_same(ash_spawn_point_find(self->world, 2, 5), stage_find(self, "any"));
}

static void each_side_loads_its_own_entries(void **state) {
    static const char text[] =
        "{'entities': [{'for': 'server', 'name': 's'}, {'for': 'client', 'name': 'c'},"
        " {'name': 'sent', 'components': {'Guard': {'post': 's'}}}, {'components': {'Shiny': "
        "{}}}]}";
    static const uint32_t expected[][4] = {[ASH_SCENE_ALL] = {1, 1, 1, 4},
                                           [ASH_SCENE_SERVER] = {1, 0, 1, 3},
                                           [ASH_SCENE_CLIENT] = {0, 1, 1, 3},
                                           [ASH_SCENE_REPLICA] = {0, 1, 0, 2}};
    stage *self = *state;

    for (size_t side = 0; side < COUNT_OF(expected); side++) {
        self->side = (ash_scene_side)side;
        const ash_entity scene = stage_load(self, text);
        const Guard *sent = ash_get(self->world, stage_find(self, "sent"), Guard);

        assert_int_equal(ash_has(self->world, stage_find(self, "s"), ash_server_only),
                         expected[side][0]);
        assert_int_equal(ash_has(self->world, stage_find(self, "c"), ash_client_only),
                         expected[side][1]);
        assert_int_equal(sent != NULL, expected[side][2]);
        assert_true(!sent || sent->post.bits == stage_find(self, "s").bits);
        assert_int_equal(entity_count(self), expected[side][3] + 1);
        assert_ok(ash_scene_unload(self->world, scene, NULL));
    }
}

static void a_server_needs_none_of_the_clients_components_or_files(void **state) {
    stage *self = *state;
    self->side = ASH_SCENE_SERVER;
    stage_load(self, "{'assets': {'fog': {'file': 'fog.png', 'for': 'client'}},"
                     " 'descriptors': {'mist': {'components': {'Sprite': 'fog'}}},"
                     " 'entities': [{'for': 'client', 'descriptor': 'mist'}]}");
    assert_int_equal(entity_count(self), 1);
}

static void every_fault_is_reported_in_one_pass_and_no_state_changes(void **state) {
    stage *self = *state;
    const uint64_t before = ash_hash(self->world);
    self->files = files;

    stage_try(self, "{'assets': {'a': 'gone.txt', 'b': 'bad.txt'},\n"
                    "'entities': [{'name': 'gate', 'descriptor': 'gaurd'},\n"
                    "{'components': {'Guard': {'helth': 1, 'post': 'gat', 'speech': 'b'}}},\n"
                    "{'components': {'Shinny': true}, 'bake': {'lmp': {}}}]}");

    assert_int_equal(self->error_count, 7);
    assert_contains(self->errors, "levels/a.json:1:18: levels/gone.txt: no such file");
    assert_contains(self->errors, "\nlevels/bad.txt:1:1: no letter");
    assert_contains(self->errors, "2:45: unknown descriptor \"gaurd\"; did you mean \"guard\"?");
    assert_contains(self->errors, "a.json:3:27: ");
    assert_contains(self->errors, "did you mean \"health\"?");
    assert_contains(self->errors, "3:47: unknown entity \"gat\"; did you mean \"gate\"?");
    assert_contains(self->errors, "did you mean \"Shiny\"?");
    assert_contains(self->errors, "did you mean \"lamp\"?");
    assert_contains(self->err.message, "gone.txt");
    assert_true(ash_hash(self->world) == before);
}

static void each_fault_gives_one_clear_message(void **state) {
    static const char *const cases[][2] = {
        {"{'entities': [}", "levels/a.json:1:15: expected a value"},
        {"[]", "expected an object"},
        {"{'entites': []}", "did you mean \"entities\"?"},
        {"{'entities': [7]}", "expected an object, found 7"},
        {"{'entities': [{'for': 'sever'}]}", "unknown side \"sever\"; did you mean \"server\"?"},
        {"{'entities': [{'name': 'a'}, {'name': 'a'}]}", "already an entity named \"a\""},
        {"{'entities': [{'name': ''}]}", "a name has 1 to 63 bytes"},
        {"{'entities': [{'name': 'a', 'parent': 'a'}]}", "\"a\" is its own ancestor"},
        {"{'entities': [{'name': 'a'}, {'at': 'a'}]}", "\"a\" is not one of the spawn points"},
        {"{'entities': [{'position': [1, 2]}]}", "expected an array of 3 values"},
        {"{'entities': [{'components': {'Laws': {}}}]}", "put it under \"resources\""},
        {"{'entities': [{'components': {'ash_family': {}}}]}", "a scene cannot set it"},
        {"{'entities': [{'components': {'Patrol': {}}}]}", "expected an array"},
        {"{'entities': [{'components': {'Guard': {}, 'Guard': {}}}]}", "is already given"},
        {"{'entities': [{'components': {'Guard': {'speech': 'x'}}}]}", "unknown asset \"x\""},
        {"{'resources': {'Guard': {}}}", "put it on an entity"},
        {"{'descriptors': {'guard': {}}}", "the game already has a descriptor"},
        {"{'descriptors': {'a': {'extends': 'b'}, 'b': {'extends': 'a'}}}", "extends itself"},
        {"{'descriptors': {'a': {}, 'b': {'extends': ['a', 'a', 'a', 'a', 'a']}}}", "at most 4"},
        {"{'assets': {'a': 'a.png'}}", "no loader takes \"a.png\""},
        {"{'assets': {'a': {'file': 'a', 'kind': 'leter'}}}", "did you mean \"letter\"?"},
    };
    stage *self = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(stage_try(self, cases[i][0]).bits, 0);
        assert_contains(self->errors, cases[i][1]);
        assert_int_equal(self->error_count, 1);
    }
}

static void chains_of_descriptors_and_parents_stop_at_their_limit(void **state) {
    stage *self = *state;
    char descriptors[4000] = "";
    char entities[4000] = "";
    char text[8200];

    for (int i = 0; i <= ASH_MAX_SCENE_DEPTH; i++) {
        (void)snprintf(descriptors + strlen(descriptors), 50, "'n%d': {'extends': 'n%d'},", i,
                       i + 1);
        (void)snprintf(entities + strlen(entities), 50, "{'name': 'n%d', 'parent': 'n%d'},", i,
                       i + 1);
    }
    (void)snprintf(text, sizeof text,
                   "{'descriptors': {%s 'n65': {}}, 'entities': [%s {'name': 'n65'}]}", descriptors,
                   entities);

    stage_try(self, text);
    assert_contains(self->errors, "descriptors extend each other more than 64 deep");
    assert_contains(self->errors, "parents are more than 64 deep");
}

static void a_baker_that_fails_undoes_the_others_and_the_whole_load(void **state) {
    stage *self = *state;
    stage_try(self, "{'resources': {'Laws': {'lives': 3}}, 'entities': [\n"
                    " {'bake': {'lamp': {'watts': 1}}}, {'bake': {'lamp': {'watts': 2}}},\n"
                    " {'bake': {'lamp': {}}}]}");

    assert_contains(self->err.message, "levels/a.json:3:12: baker \"lamp\": a lamp needs power");
    assert_int_equal(self->err.status, ASH_INVALID);
    assert_string_equal(self->diary, "+1+2-2-1");
    assert_int_equal(entity_count(self), 0);
    assert_null(ash_resource(self->world, Laws));
}

static ash_status bake_json(ash_bake *bake, ash_error *err) {
    (void)err;
    assert_null(bake->settings);
    *(uint32_t *)bake->services[0] = bake->json->count;
    return ASH_OK;
}

static void a_baker_needs_its_services_and_may_take_any_json(void **state) {
    static const ash_baker counter = {.name = "count", .services = {"tally"}, .bake = bake_json};
    static const char text[] = "{'entities': [{'bake': {'count': [1, 'two', {}]}}]}";
    stage *self = *state;
    uint32_t tally = 0;

    assert_ok(ash_baker_add(self->world, &counter, NULL));
    stage_try(self, text);
    assert_contains(self->errors, "baker \"count\": unknown service \"tally\"");

    assert_ok(ash_service_add(self->world, "tally", &tally, NULL));
    stage_load(self, text);
    assert_int_equal(tally, 3);
}

static ash_asset load_nothing(const ash_asset_file *file) {
    (void)file;
    return (ash_asset){0};
}

static void loaders_and_bakers_have_one_name_each(void **state) {
    static const ash_asset_loader broken = {"broken", ".txt", .load = load_nothing};
    static const ash_baker counter = {.name = "count", .bake = bake_json};
    stage *self = *state;

    for (int i = 0; i < 2; i++) {
        assert_ok(ash_asset_loader_add(self->world, &broken, NULL));
        assert_ok(ash_baker_add(self->world, &counter, NULL));
    }
    assert_int_equal(ash_asset_loader_add(
                         self->world, &(ash_asset_loader){"letter", .load = load_nothing}, NULL),
                     ASH_INVALID);
    assert_int_equal(
        ash_baker_add(self->world, &(ash_baker){.name = "lamp", .bake = bake_json}, NULL),
        ASH_INVALID);
    assert_int_equal(ash_asset_loader_add(self->world, NULL, NULL), ASH_INVALID);
    assert_int_equal(ash_baker_add(self->world, NULL, NULL), ASH_INVALID);

    self->files = files;
    stage_try(self, "{'assets': {'a': 'Song.TXT'}}");
    assert_contains(self->errors, "does not load as a broken");
}

static void a_frozen_rule_refuses_a_load_and_outlasts_an_unload(void **state) {
    stage *self = *state;
    const ash_entity scene = load_whole(self);
    const uint32_t count = entity_count(self);
    ash_freeze(self->world);

    stage_try(self, "{'resources': {'Laws': {'lives': 9}}, 'entities': [{}]}");
    assert_int_equal(self->err.status, ASH_FROZEN);
    assert_int_equal(entity_count(self), count);

    assert_ok(ash_scene_unload(self->world, scene, NULL));
    assert_int_equal(ash_resource(self->world, Laws)->lives, 3);
}

/* Gives the world things that a scene must leave, or give back. */
static ash_entity furnish(stage *self) {
    const ash_asset anthem = ash_asset_load(
        self->world, &(ash_asset_desc){.kind = &letter_kind, .data = "A", .size = 1}, NULL);
    assert_ok(
        ash_set(self->world, ASH_WORLD, Laws, {.lives = 1, .motto = "be kind", .anthem = anthem}));
    assert_ok(ash_add(self->world, ASH_WORLD, Swell));
    assert_ok(ash_buffer_push(self->world, ASH_WORLD, Swell, {7}));
    return ash_spawn_with(self->world, ASH_DEFAULT(Guard));
}

static void check_furnished(const stage *self, ash_entity bystander) {
    const Laws *laws = ash_resource(self->world, Laws);
    uint32_t count;
    const Swell *tide = ash_buffer_get(self->world, ASH_WORLD, Swell, &count);

    assert_true(laws->lives == 1 && laws->judge.bits == 0);
    assert_memory_equal(ash_asset_get(self->world, laws->anthem, &letter_kind), "A", 1);
    assert_true(count == 1 && tide[0].level == 7);
    assert_true(ash_alive(self->world, bystander));
}

static void an_unload_takes_only_what_the_scene_made(void **state) {
    stage *self = *state;
    const ash_entity bystander = furnish(self);
    const ash_entity scene = load_whole(self);
    assert_string_equal(ash_resource(self->world, Laws)->motto, "be kind");

    /* The newcomer takes the slot of one of the scene's own. */
    assert_ok(ash_despawn(self->world, stage_find(self, "bob")));
    const ash_entity newcomer = ash_spawn(self->world, NULL);
    assert_ok(ash_scene_unload(self->world, scene, NULL));

    check_furnished(self, bystander);
    assert_true(ash_alive(self->world, newcomer));
    assert_int_equal(entity_count(self), 2);
    assert_string_equal(self->diary, "+4+6-6-4");
    assert_int_equal(ash_scene_unload(self->world, scene, NULL), ASH_STALE);
}

static void a_scene_loaded_twice_unloads_one_copy_at_a_time(void **state) {
    stage *self = *state;
    load_whole(self);
    const ash_entity ann = stage_find(self, "ann");
    const uint32_t count = entity_count(self);

    assert_ok(ash_scene_unload(self->world, load_whole(self), NULL));
    assert_int_equal(entity_count(self), count);
    assert_same(ash_resource(self->world, Laws)->judge, ann);
}

static void an_unload_works_in_another_world_after_a_save_and_load(void **state) {
    stage *self = *state;
    const ash_entity bystander = furnish(self);
    const ash_entity scene = load_whole(self);
    ash_bytes save = {0};
    assert_ok(ash_save(self->world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));

    stage other = {0};
    assert_ok(stage_open(&other, (ash_allocator){0}));
    assert_ok(ash_load(other.world, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    assert_ok(ash_scene_unload(other.world, scene, NULL));
    assert_ok(ash_scene_unload(self->world, scene, NULL));

    check_furnished(&other, bystander);
    assert_string_equal(other.diary, "-6-4");
    assert_true(ash_hash(other.world) == ash_hash(self->world));
    ash_world_destroy(other.world);
    ash_bytes_release(&save);
}

static void a_scene_passes_the_sync_test_and_an_unload_rolls_back(void **state) {
    stage *self = *state;
    const ash_entity scene = load_whole(self);
    run_sync_ticks(self->world, 3);

    const uint64_t loaded = ash_hash(self->world);
    assert_ok(ash_checkpoint(self->world, NULL));
    assert_ok(ash_scene_unload(self->world, scene, NULL));
    assert_ok(ash_restore(self->world, ash_tick(self->world), NULL, NULL));

    assert_true(ash_hash(self->world) == loaded);
    assert_ok(ash_scene_unload(self->world, scene, NULL));
    assert_int_equal(entity_count(self), 0);
}

static void scenes_need_installing_and_cannot_be_queued(void **state) {
    stage *self = *state;
    ash_defer(self->world);
    assert_int_equal(stage_try(self, "{}").bits, 0);
    assert_contains(self->err.message, "queued");
    assert_ok(ash_flush(self->world, NULL));

    stage bare = {.world = ash_world_create(NULL, NULL)};
    assert_int_equal(stage_try(&bare, "{}").bits, 0);
    assert_contains(bare.err.message, "ash_scene_install");
    ash_world_destroy(bare.world);
}

static ash_status load_with(ash_allocator allocator, void *user) {
    stage self = {.files = files};
    ash_status status = stage_open(&self, allocator);
    (void)user;

    if (status == ASH_OK && !stage_try(&self, whole_scene).bits) {
        status = self.err.status;
        assert_int_equal(entity_count(&self), 0);
        assert_null(ash_resource(self.world, Laws));
    }
    ash_world_destroy(self.world);
    return status;
}

static void a_buffer_counts_against_the_limit_for_each_entity_that_inherits_it(void **state) {
    stage *self = *state;
    char *start = repeated("{'descriptors': {'d': {'components': {'Patrol': [", "{},", 10000,
                           "]}}}, 'entities': [");
    char *text = repeated(start, "{'descriptor': 'd'},", 10000, "]}");

    assert_int_equal(stage_try(self, text).bits, 0);
    assert_int_equal(self->err.status, ASH_LIMIT);
    assert_int_equal(self->error_count, 1);
    free(start);
    free(text);
}

static void running_out_of_memory_loads_nothing_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(load_with, NULL);
}

static void scenes_that_share_a_resource_unload_in_any_order(void **state) {
    static const char *const texts[] = {"{'resources': {'Laws': {'lives': 1}, 'Swell': [1]}}",
                                        "{'resources': {'Laws': {'lives': 2}}}",
                                        "{'resources': {'Laws': {'lives': 3}, 'Swell': [3, 3]}}"};
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    stage *self = *state;
    assert_ok(ash_set(self->world, ASH_WORLD, Laws, {.lives = 9}));

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        ash_entity scenes[3];
        for (int k = 0; k < 3; k++) {
            scenes[k] = stage_load(self, texts[k]);
        }

        for (int k = 0; k < 3; k++) {
            assert_ok(ash_scene_unload(self->world, scenes[orders[i][k]], NULL));
            run_sync_ticks(self->world, 1);

            uint32_t latest = 3;
            while (latest > 0 && !ash_alive(self->world, scenes[latest - 1])) {
                latest--;
            }
            assert_int_equal(ash_resource(self->world, Laws)->lives, latest > 0 ? latest : 9);
        }
        assert_false(ash_has(self->world, ASH_WORLD, Swell));
    }
}

#define stage_test(test) cmocka_unit_test_setup_teardown(test, set_up_stage, tear_down_stage)

int main(void) {
    const struct CMUnitTest tests[] = {
        stage_test(an_entry_overrides_its_descriptors_field_by_field),
        stage_test(names_resolve_forwards_and_in_buffers_resources_and_parents),
        stage_test(an_attached_entity_follows_its_parent),
        stage_test(assets_are_relative_to_the_scene_and_live_as_long),
        stage_test(an_entity_at_a_spawn_point_takes_its_transform),
        stage_test(spawn_points_go_round_the_teams_own_or_else_the_common_ones),
        stage_test(each_side_loads_its_own_entries),
        stage_test(a_server_needs_none_of_the_clients_components_or_files),
        stage_test(every_fault_is_reported_in_one_pass_and_no_state_changes),
        stage_test(each_fault_gives_one_clear_message),
        stage_test(chains_of_descriptors_and_parents_stop_at_their_limit),
        stage_test(a_baker_that_fails_undoes_the_others_and_the_whole_load),
        stage_test(a_baker_needs_its_services_and_may_take_any_json),
        stage_test(loaders_and_bakers_have_one_name_each),
        stage_test(a_frozen_rule_refuses_a_load_and_outlasts_an_unload),
        stage_test(an_unload_takes_only_what_the_scene_made),
        stage_test(a_scene_loaded_twice_unloads_one_copy_at_a_time),
        stage_test(an_unload_works_in_another_world_after_a_save_and_load),
        stage_test(a_scene_passes_the_sync_test_and_an_unload_rolls_back),
        stage_test(scenes_need_installing_and_cannot_be_queued),
        stage_test(a_buffer_counts_against_the_limit_for_each_entity_that_inherits_it),
        stage_test(running_out_of_memory_loads_nothing_and_leaks_nothing),
        stage_test(scenes_that_share_a_resource_unload_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
