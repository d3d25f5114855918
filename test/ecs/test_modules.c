/* test_modules.c: installing a module from its descriptor, and the tools that module.h offers. */
#include "ecs/module.h"
#include "test/support/test.h"

#include <math.h>
#include <stdio.h>

ASH_STRUCT(Fuel, (int32_t, litres));
ASH_DEFINE(Fuel, 0);

ASH_STRUCT(EngineDesc, (int32_t, thirst), (uint32_t, every));
static const EngineDesc engine_defaults = {.thirst = 3, .every = 1};
ASH_DEFINE_WITH(EngineDesc, 0, &engine_defaults);

typedef struct Engine {
    EngineDesc settings;
    ash_query tanks;
    ASH_LIST(ash_entity) filled;
} Engine;

static void burn(ash_iter *it) {
    const Engine *self = it->user;
    Fuel *fuel = ash_write(it, Fuel);
    ASH_EACH(it, row) {
        fuel[row].litres -= self->settings.thirst;
    }
}

static void note_filled(ash_iter *it) {
    Engine *self = it->user;
    ASH_EACH(it, row) {
        assert_true(
            ash_list_push(ash_world_allocator(it->world), &self->filled, it->entities[row]));
    }
}

static ash_status set_up_engine(ash_world *world, void *self, ash_error *err) {
    Engine *engine = self;
    if (engine->settings.thirst < 0) {
        return ash_fail(err, ASH_INVALID, "thirst is %d", (int)engine->settings.thirst);
    }
    return ash_list_reserve(ash_world_allocator(world), &engine->filled, 8) ? ASH_OK
                                                                            : ash_no_memory(err);
}

static void set_pace(const void *self, ash_system_desc *system) {
    system->every = ((const Engine *)self)->settings.every;
}

static void destroy_engine(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), &((Engine *)self)->filled);
}

static const ash_module engine_module = {
    .name = "engine",
    .size = sizeof(Engine),
    .settings = ASH_ID(EngineDesc),
    .components = ASH_COMPONENTS(Fuel),
    .queries = ASH_QUERIES(ASH_QUERY(Engine, tanks, .terms = {ASH_READ(Fuel)})),
    .setup = set_up_engine,
    .systems = ASH_SYSTEMS({.name = "engine.burn", .run = burn, .query.terms = {ASH_WRITE(Fuel)}}),
    .listeners = ASH_LISTENERS(
        {.name = "engine.filled", .run = note_filled, .on = ASH_ON_ADD, .terms = {ASH_READ(Fuel)}}),
    .adjust = set_pace,
    .destroy = destroy_engine,
};

static void idle(ash_iter *it) {
    (void)it;
}

static const ash_module car_module = {
    .name = "car",
    .needs = ASH_NEEDS(&engine_module),
    .systems = ASH_SYSTEMS({.name = "car.drive", .run = idle}),
};

static int32_t burnt_in(ash_world *world, uint32_t ticks) {
    const ash_entity tank = ash_spawn_with(world, ASH_VALUE(Fuel, {100}));
    run_ticks(world, ticks);
    return 100 - ash_get(world, tank, Fuel)->litres;
}

static void a_module_brings_what_it_needs_first_and_once(void **state) {
    ash_world *world = *state;
    assert_null(ash_module_get(world, &engine_module));

    assert_ok(ash_install(world, &car_module, NULL, NULL));
    assert_ok(ash_install(world, &engine_module, NULL, NULL));
    assert_ok(ash_install(world, &car_module, NULL, NULL));

    assert_non_null(ash_component_find(world, "Fuel", NULL));
    assert_string_equal(ash_system_at(world, 0)->name, "engine.burn");
    assert_string_equal(ash_system_at(world, 1)->name, "car.drive");
    assert_null(ash_system_at(world, 2));
    assert_int_equal(burnt_in(world, 2), 6);

    const Engine *engine = ash_module_get(world, &engine_module);
    assert_int_equal(ash_count(world, engine->tanks), 1);
    assert_int_equal(engine->filled.count, 1);
}

static void a_setting_left_at_zero_takes_its_default(void **state) {
    assert_ok(ash_install(*state, &engine_module, &(EngineDesc){.every = 2}, NULL));

    assert_int_equal(burnt_in(*state, 4), 6);
}

static void later_settings_must_mean_the_same(void **state) {
    ash_error err;
    assert_ok(ash_install(*state, &car_module, NULL, NULL));

    assert_ok(ash_install(*state, &engine_module, &(EngineDesc){.thirst = 3}, NULL));
    assert_int_equal(ash_install(*state, &engine_module, &(EngineDesc){.thirst = 4}, &err),
                     ASH_INVALID);
    assert_contains(err.message, "engine is already installed with another thirst");
}

static void settings_that_were_refused_can_be_put_right(void **state) {
    ash_error err;
    assert_int_equal(ash_install(*state, &engine_module, &(EngineDesc){.thirst = -1}, &err),
                     ASH_INVALID);
    assert_string_equal(err.message, "thirst is -1");

    assert_ok(ash_install(*state, &engine_module, &(EngineDesc){.thirst = 5}, NULL));
    assert_int_equal(burnt_in(*state, 1), 5);
}

static const ash_module hen_module;
static const ash_module egg_module = {.name = "egg", .needs = ASH_NEEDS(&hen_module)};
static const ash_module hen_module = {.name = "hen", .needs = ASH_NEEDS(&egg_module)};

static void a_faulty_descriptor_is_refused_by_name(void **state) {
    const ash_module cramped = {.name = "cramped", .settings = ASH_ID(EngineDesc)};
    ash_error err;

    assert_int_equal(ash_install(*state, &hen_module, NULL, &err), ASH_INVALID);
    assert_contains(err.message, "hen needs itself, by way of egg");
    assert_int_equal(ash_install(*state, &cramped, NULL, &err), ASH_INVALID);
    assert_contains(err.message, "cramped: its size leaves no room");
    assert_int_equal(ash_install(*state, &car_module, &engine_defaults, &err), ASH_INVALID);
    assert_contains(err.message, "car takes no settings");
}

ASH_STRUCT(LampDesc, (bool, lit));
ASH_DEFINE_WITH(LampDesc, 0, &(const LampDesc){.lit = true});

static ash_status fail_mutely(ash_world *world, void *self, ash_error *err) {
    (void)world, (void)self, (void)err;
    return ASH_LIMIT;
}

static void a_descriptor_that_would_mislead_is_refused_by_name(void **state) {
    typedef struct Muddle {
        ash_query tanks;
        EngineDesc settings;
    } Muddle;

    const struct {
        ash_module module;
        const char *message;
    } cases[] = {
        {{.name = "muddle",
          .size = sizeof(Muddle),
          .settings = ASH_ID(EngineDesc),
          .queries = ASH_QUERIES(ASH_QUERY(Muddle, tanks, .terms = {ASH_READ(Fuel)}))},
         "muddle: its settings must be the first member"},
        {{.name = "lamp", .size = sizeof(LampDesc), .settings = ASH_ID(LampDesc)},
         "lamp: the setting lit could never be false"},
        {{.name = "mute", .setup = fail_mutely}, "mute: its setup failed: limit reached"},
        {{.name = "mute"}, "another module named mute"},
        {{.name = "idle", .systems = ASH_SYSTEMS({.name = "idle.wait"})},
         "the system idle.wait needs a function"},
    };
    ash_world *world = ash_world_create(NULL, NULL);
    (void)state;

    for (size_t i = 0; i < ASH_COUNT_OF(cases); i++) {
        ash_error err;
        assert_int_not_equal(ash_install(world, &cases[i].module, NULL, &err), ASH_OK);
        assert_contains(err.message, cases[i].message);
    }
    ash_world_destroy(world);
}

static ash_status install_twice(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    (void)user;
    if (!world) {
        return ASH_NO_MEMORY;
    }

    const ash_status status = ash_install(world, &car_module, NULL, NULL);
    assert_ok(ash_install(world, &car_module, NULL, NULL));
    assert_string_equal(ash_system_at(world, 1)->name, "car.drive");
    assert_null(ash_system_at(world, 2));

    ash_world_destroy(world);
    return status;
}

static void an_install_that_ran_out_of_memory_goes_on_from_there(void **state) {
    (void)state;
    fail_each_allocation(install_twice, NULL);
}

static void a_table_names_the_nearest_entry(void **state) {
    static const ash_constant gears[] = {{"first", 1}, {"reverse", -1}, {NULL, 0}, {"hidden", 9}};
    ash_error err;
    (void)state;

    assert_ptr_equal(ash_find_named(gears, 4, sizeof *gears, "reverse", "gear", NULL), &gears[1]);
    assert_null(ash_find_named(gears, 4, sizeof *gears, "hidden", "gear", NULL));
    assert_null(ash_find_named(gears, 4, sizeof *gears, "revers", "gear", &err));
    assert_string_equal(err.message, "unknown gear \"revers\"; did you mean \"reverse\"?");
}

static ash_status fill_registry(ash_allocator allocator, void *user) {
    static char names[100][20];
    ash_registry registry = {0};
    ash_status status = ASH_OK;
    (void)user;

    for (int i = 0; i < 100 && status == ASH_OK; i++) {
        (void)snprintf(names[i], sizeof names[i], "part %d", i);
        status = ash_registry_add(&allocator, &registry, names[i], names[i], "part", NULL);
    }
    for (uint32_t i = 0; i < registry.count; i++) {
        assert_ptr_equal(registry.items[i].item, names[i]);
        assert_ptr_equal(ash_registry_find(&registry, names[i], "part", NULL), names[i]);
    }

    if (status == ASH_OK) {
        ash_error err;
        assert_int_equal(ash_registry_add(&allocator, &registry, "part 7", "", "part", NULL),
                         ASH_INVALID);
        assert_null(ash_registry_find(&registry, "prat 42", "part", &err));
        assert_contains(err.message, "did you mean \"part 42\"?");
    }
    ash_registry_release(&allocator, &registry);
    return status;
}

static void a_registry_keeps_its_order_and_finds_every_name(void **state) {
    (void)state;
    fail_each_allocation(fill_registry, NULL);
}

static int compare_bytes(const void *first, const void *second) {
    return *(const uint8_t *)first - *(const uint8_t *)second;
}

static void a_lower_bound_counts_the_sorted_items_below_the_key(void **state) {
    ash_rng rng = {7};
    (void)state;

    for (uint32_t count = 0; count <= 40; count++) {
        const uint8_t key = (uint8_t)ash_rng_below(&rng, 12);
        uint8_t items[40];
        size_t below = 0;
        for (uint32_t i = 0; i < count; i++) {
            items[i] = (uint8_t)ash_rng_below(&rng, 12);
            below += items[i] < key;
        }

        ash_sort(items, count, 1, compare_bytes);
        assert_int_equal(ash_lower_bound(&key, items, count, 1, compare_bytes), below);
    }
}

ASH_STRUCT(Dials, (int8_t, small, 2), (bool, lit), (float, single), (uint64_t, wide),
           (ash_entity, owner));
ASH_DEFINE(Dials, 0);

static bool takes(const char *name, double number) {
    const ash_field *field = ash_field_find(ASH_ID(Dials), name, NULL);
    const uint32_t last = ash_field_length(field) - 1;
    Dials dials = {.lit = false};

    const bool taken = ash_field_set_number(field, &dials, last, number);
    assert_true(ash_field_number(field, &dials, last) == (taken ? number : 0));
    assert_int_equal(dials.small[0], 0);
    return taken;
}

static void a_field_takes_only_the_numbers_that_it_can_hold(void **state) {
    (void)state;

    assert_true(takes("small", -128) && takes("small", 127));
    assert_false(takes("small", -129) || takes("small", 128) || takes("small", 0.5));
    assert_true(takes("lit", 1) && takes("wide", 0x1p63));
    assert_false(takes("lit", 2) || takes("wide", -1) || takes("wide", 0x1p64));
    assert_true(takes("single", 0.25) && takes("single", (double)INFINITY));
    assert_false(takes("single", 1e39) || takes("wide", (double)NAN) || takes("owner", 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_module_brings_what_it_needs_first_and_once),
        world_test(a_setting_left_at_zero_takes_its_default),
        world_test(later_settings_must_mean_the_same),
        world_test(settings_that_were_refused_can_be_put_right),
        world_test(a_faulty_descriptor_is_refused_by_name),
        cmocka_unit_test(a_descriptor_that_would_mislead_is_refused_by_name),
        cmocka_unit_test(an_install_that_ran_out_of_memory_goes_on_from_there),
        cmocka_unit_test(a_table_names_the_nearest_entry),
        cmocka_unit_test(a_registry_keeps_its_order_and_finds_every_name),
        cmocka_unit_test(a_lower_bound_counts_the_sorted_items_below_the_key),
        cmocka_unit_test(a_field_takes_only_the_numbers_that_it_can_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
