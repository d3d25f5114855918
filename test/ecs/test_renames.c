/* test_renames.c: old files keep their meaning when enums are renumbered, components are renamed
 * and resources are added. */
#include "test/ecs/fixture.h"

typedef struct Tower {
    int32_t kind;
} Tower;

/* One release's description of Tower. */
typedef struct release {
    ash_enum kinds;
    ash_field field;
    ash_component tower;
} release;

static const ash_constant first_kinds[] = {{"ARROW", 0}, {"FROST", 1}, {"TAR", -1}};
static const ash_constant later_kinds[] = {{"TAR", 7}, {"ARROW", 0}, {"CANNON", 1}, {"FROST", 2}};
static const Tower default_tower = {40};

#define describe(self, constants) describe_tower(self, constants, COUNT_OF(constants))
static const ash_component *describe_tower(release *self, const ash_constant *constants,
                                           uint32_t count) {
    self->kinds = (ash_enum){"Kind", constants, count};
    self->field = (ash_field){.name = "kind", .type = ASH_I32, .size = 4, .names = &self->kinds};
    self->tower = (ash_component){
        "Tower", 4, 4, .fields = &self->field, .field_count = 1, .initial = &default_tower};
    return &self->tower;
}

static int32_t kind_of(const ash_world *world, ash_entity entity, const ash_component *type) {
    const Tower *tower = ash_get_id(world, entity, type);
    assert_non_null(tower);
    return tower->kind;
}

static void keep_note(void *user, const char *message) {
    ash_error *note = user;
    strncpy(note->message, message, sizeof note->message - 1);
}

/* Returns what a saved kind has become. With a `note` losses are allowed, and written there. */
static int32_t reload(const ash_component *old, int32_t kind, const ash_component *now,
                      ash_error *note) {
    ash_world *source = ash_world_create(NULL, NULL);
    ash_world *world = ash_world_create(NULL, NULL);
    const ash_entity entity = ash_spawn_with(source, {old, &kind, 0});
    ash_bytes save = save_of(source);
    ash_load_desc file = file_of(&save);
    assert_ok(ash_register(world, now, NULL));

    if (note) {
        assert_int_equal(ash_load(world, &file, note), ASH_BAD_DATA);
        file.on_skip = keep_note;
        file.user = note;
    }
    assert_ok(ash_load(world, &file, NULL));
    kind = kind_of(world, entity, now);

    ash_bytes_release(&save);
    ash_world_destroy(source);
    ash_world_destroy(world);
    return kind;
}

static void an_enum_is_matched_by_name(void **state) {
    release old, now;
    describe(&old, first_kinds);
    describe(&now, later_kinds);
    (void)state;

    assert_int_equal(reload(&old.tower, 0, &now.tower, NULL), 0);
    assert_int_equal(reload(&old.tower, 1, &now.tower, NULL), 2);
    assert_int_equal(reload(&old.tower, -1, &now.tower, NULL), 7);
    assert_int_equal(reload(&old.tower, 99, &now.tower, NULL), 99);

    old.field.type = ASH_I8;
    old.field.size = old.tower.size = old.tower.align = 1;
    assert_int_equal(reload(&old.tower, -1, &now.tower, NULL), 7);

    old.field.names = NULL;
    assert_int_equal(reload(&old.tower, 1, &now.tower, NULL), 1);
}

static void flags_are_matched_bit_by_bit(void **state) {
    const ash_constant before[] = {{"WET", 1}, {"LIT", 2}};
    const ash_constant after[] = {{"WET", 1}, {"ICY", 2}, {"LIT", 4}};
    release old, now;
    (void)state;

    assert_int_equal(reload(describe(&old, before), 3, describe(&now, after), NULL), 5);
    assert_int_equal(reload(&old.tower, 0, &now.tower, NULL), 0);
}

static void a_constant_that_is_gone_is_a_loss_and_leaves_the_default(void **state) {
    release old, now;
    ash_error note;
    (void)state;

    assert_int_equal(reload(describe(&old, later_kinds), 1, describe(&now, first_kinds), &note),
                     40);
    assert_contains(note.message, "skipped CANNON in Tower.kind, a constant that is gone");
    assert_int_equal(reload(&old.tower, 2, &now.tower, &note), 1);
}

static void a_value_is_kept_while_any_of_its_names_is(void **state) {
    const ash_constant aliased[] = {{"ICE", 5}, {"FROST", 5}};
    release old, now;
    (void)state;

    assert_int_equal(reload(describe(&old, aliased), 5, describe(&now, later_kinds), NULL), 2);
}

static void a_second_description_may_add_constants_but_not_renumber_them(void **state) {
    static release first, grown, renumbered;
    assert_ok(ash_register(*state, describe_tower(&first, first_kinds, 2), NULL));

    assert_ok(ash_register(*state, describe(&grown, first_kinds), NULL));
    assert_int_equal(ash_register(*state, describe(&renumbered, later_kinds), NULL), ASH_INVALID);
}

/* The golden files hold no named enum, so this pins how version 2 writes one. */
static void a_save_with_names_keeps_its_bytes(void **state) {
    static release old;
    ash_spawn_with(*state, {describe(&old, first_kinds), &(Tower){1}, 0});
    ash_bytes save = save_of(*state);

    uint64_t checksum;
    memcpy(&checksum, save.data + save.size - sizeof checksum, sizeof checksum);
    assert_int_equal(checksum, UINT64_C(0x75cfd1cdb03c78dd));
    ash_bytes_release(&save);
}

static void note_input(ash_iter *it) {
    const ash_input *input = ash_next_input(it->world, NULL, NULL);
    if (input) {
        *(Tower *)it->user = *(const Tower *)input->value;
    }
}

static void a_recording_converts_its_frames_inputs_and_patches(void **state) {
    static release old, now;
    ash_bytes bytes = {0};
    const ash_entity entity = ash_spawn_with(*state, {describe(&old, first_kinds), &(Tower){1}, 0});
    assert_ok(ash_record_start(*state, &(ash_save_desc){.sink = ash_bytes_sink(&bytes)}, NULL));
    assert_ok(ash_submit_id(*state, 1, &old.tower, &(Tower){1}));
    run_ticks(*state, 1);
    assert_ok(ash_set_id(*state, entity, &old.tower, &(Tower){-1}));
    run_ticks(*state, 1);
    assert_ok(ash_record_stop(*state, NULL, NULL));

    Tower heard = {0};
    ash_world *world = ash_world_create(NULL, NULL);
    describe(&now, later_kinds);
    now.tower.name = "Keep";
    now.tower.was = "Tower";
    assert_ok(ash_register(world, &now.tower, NULL));
    add_task(world, "hear", note_input, &heard);

    const ash_load_desc file = file_of(&bytes);
    ash_replay *replay = ash_replay_create(world, &file, NULL);
    assert_int_equal(kind_of(world, entity, &now.tower), 2);
    assert_int_equal(ash_replay_step(replay, NULL), ASH_DESYNC);
    assert_int_equal(heard.kind, 2);
    assert_int_equal(kind_of(world, entity, &now.tower), 7);

    ash_replay_destroy(replay);
    ash_world_destroy(world);
    ash_bytes_release(&bytes);
}

ASH_STRUCT(Life, (int32_t, hp));
ASH_DEFINE_RENAMED(Life, "Health", 0, NULL);
ASH_TAG_RENAMED(Chosen, "Marked", ASH_SPARSE);

static void a_renamed_component_loads_under_either_name(void **state) {
    const ash_entity entity = ash_spawn_with(*state, ASH_VALUE(Health, {7}), ASH_DEFAULT(Marked));
    ash_world *world = ash_world_create(NULL, NULL);
    assert_ok(ash_register(world, ASH_ID(Life), NULL));
    assert_ok(ash_register(world, ASH_ID(Chosen), NULL));

    for (int i = 0; i < 2; i++) {
        ash_bytes save = save_of(i == 0 ? *state : world);
        assert_ok(load_bytes(world, &save, NULL));
        assert_int_equal(ash_get(world, entity, Life)->hp, 7);
        assert_true(ash_has(world, entity, Chosen));
        ash_bytes_release(&save);
    }
    ash_world_destroy(world);
}

static void an_old_name_that_is_ambiguous_is_refused(void **state) {
    static ash_component unrelated;
    unrelated = Life_component;
    unrelated.was = NULL;
    ash_spawn_with(*state, ASH_DEFAULT(Health), {&unrelated, NULL, 0});
    ash_bytes save = save_of(*state);
    ash_world *world = ash_world_create(NULL, NULL);
    ash_error err;

    assert_ok(ash_register(world, ASH_ID(Life), NULL));
    assert_int_equal(ash_register(world, ASH_ID(Health), &err), ASH_INVALID);
    assert_contains(err.message, "Life and Health would both load what was saved as Health");
    assert_int_equal(load_bytes(world, &save, &err), ASH_BAD_DATA);
    assert_contains(err.message, "Life was saved under both its name and its old name");

    assert_ok(ash_register(world, ASH_ID(Marked), NULL));
    assert_int_equal(ash_register(world, ASH_ID(Chosen), NULL), ASH_INVALID);
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

static ash_status load_with_defaults(ash_allocator allocator, void *user) {
    release now;
    ash_load_desc file = file_of(user);
    file.default_resources = (ash_values)ASH_VALUES(ASH_VALUE(Score, {5}), ASH_VALUE(Gravity, {9}));
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);

    ash_status status =
        world ? ash_register(world, describe(&now, later_kinds), NULL) : ASH_NO_MEMORY;
    if (status == ASH_OK && (status = ash_load(world, &file, NULL)) == ASH_OK) {
        assert_int_equal(ash_resource(world, Score)->points, 70);
        assert_true(ash_resource(world, Gravity)->pull == 9);
        assert_int_equal(ash_set(world, ASH_WORLD, Gravity, {1}), ASH_FROZEN);
    }
    ash_world_destroy(world);
    return status;
}

static void a_frozen_save_gains_only_the_default_resources_that_it_lacks(void **state) {
    static release old;
    ash_spawn_with(*state, {describe(&old, first_kinds), NULL, 0});
    assert_ok(ash_set(*state, ASH_WORLD, Score, {70}));
    ash_freeze(*state);
    ash_bytes save = save_of(*state);

    fail_each_allocation(load_with_defaults, &save);

    ash_error err;
    ash_load_desc file = file_of(&save);
    file.default_resources = (ash_values)ASH_VALUES(ASH_DEFAULT(Health));
    assert_int_equal(ash_load(*state, &file, &err), ASH_INVALID);
    assert_contains(err.message, "default_resources holds Health");
    ash_bytes_release(&save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_enum_is_matched_by_name),
        cmocka_unit_test(flags_are_matched_bit_by_bit),
        cmocka_unit_test(a_constant_that_is_gone_is_a_loss_and_leaves_the_default),
        cmocka_unit_test(a_value_is_kept_while_any_of_its_names_is),
        world_test(a_second_description_may_add_constants_but_not_renumber_them),
        world_test(a_save_with_names_keeps_its_bytes),
        world_test(a_recording_converts_its_frames_inputs_and_patches),
        world_test(a_renamed_component_loads_under_either_name),
        world_test(an_old_name_that_is_ambiguous_is_refused),
        world_test(a_frozen_save_gains_only_the_default_resources_that_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
