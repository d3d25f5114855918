/* test_scene_memory.c: a scene's memory limit, against what its world really allocates. */
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/rules/graph.h"
#include "sim/rules/scene_assets.h"
#include "test/sim/rules/scene_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, SIDE = 16, LIMIT = 16 * MIB };

typedef struct Cargo {
    uint8_t crates[400];
} Cargo;
ASH_COMPONENT(Cargo, 0, ASH_FIELD(Cargo, crates));

typedef struct yard {
    stage stage;
    test_heap heap;
    size_t peak;
    vox_writer model;
    sample_file files[2];
} yard;

static void *obtain(void *user, size_t size, size_t align) {
    yard *self = user;
    void *block = test_allocator(&self->heap).obtain(&self->heap, size, align);

    self->peak = self->heap.live_bytes > self->peak ? self->heap.live_bytes : self->peak;
    return block;
}

static void release(void *user, void *block, size_t size, size_t align) {
    yard *self = user;
    test_allocator(&self->heap).release(&self->heap, block, size, align);
}

static yard *open_yard(void) {
    yard *self = test_calloc(1, sizeof *self);
    self->stage.files = self->files;
    self->stage.max_bytes = LIMIT;

    assert_ok(stage_open(&self->stage, (ash_allocator){obtain, release, self}));
    assert_ok(ash_machines_install(self->stage.world, NULL, NULL));
    assert_ok(ash_tree_install(self->stage.world, NULL, NULL));
    assert_ok(ash_graph_install(self->stage.world, NULL, NULL));
    assert_ok(ash_scene_assets_install(self->stage.world, NULL, NULL));
    return self;
}

static void close_yard(yard *self) {
    ash_world_destroy(self->stage.world);
    assert_int_equal(self->heap.live_bytes, 0);
    test_free(self);
}

/* A row of cubes. With `stripes` of 2, mapping colour 2 leaves no two blocks in a run. */
static void write_model(yard *self, uint32_t cubes, uint32_t stripes) {
    static uint8_t voxels[SIDE * SIDE * SIDE][4];
    static uint32_t children[1500];
    for (uint32_t i = 0; i < COUNT_OF(voxels); i++) {
        voxels[i][0] = i % SIDE;
        voxels[i][1] = i / SIDE % SIDE;
        voxels[i][2] = (uint8_t)(i / SIDE / SIDE);
        voxels[i][3] = (uint8_t)(1 + i % stripes);
    }

    vox_begin(&self->model, 150);
    vox_model(&self->model, (const uint32_t[]){SIDE, SIDE, SIDE}, voxels[0], COUNT_OF(voxels));
    vox_transform(&self->model, 0, "", 1, -1, "");
    vox_shape(&self->model, 2, (const uint32_t[]){0}, "");
    for (uint32_t i = 0; i < cubes; i++) {
        char frame[32];
        (void)snprintf(frame, sizeof frame, "_t=%u 0 0", (unsigned)(i * SIDE));
        children[i] = 3 + i;
        vox_transform(&self->model, children[i], "", 2, -1, frame);
    }
    vox_group(&self->model, 1, children, cubes);
    self->files[0] = (sample_file){"levels/a.vox", self->model.data, self->model.size};
}

#define MODEL "{'file': 'a.vox', 'options': {'blocks': {'gun': 2}}}"

/* Loads a scene of `count` entities with the component, and plays it if it is within the limit.
 * Either way the world has kept to the limit, but for the spare room of its growing arrays. */
static bool fits(yard *self, const char *asset, const char *component, uint32_t count) {
    char start[300];
    (void)snprintf(start, sizeof start,
                   "{'assets': {'a': %s, 'again': %s}, 'descriptors': {'d': {'components': {%s}}},"
                   " 'entities': [",
                   asset, asset, component);
    char *text = repeated(start, "{'descriptor': 'd'},", count, "]}");
    const bool is_loaded = stage_try(&self->stage, text).bits != 0;
    free(text);

    if (is_loaded) {
        run_ticks(self->stage.world, 2);
    } else {
        assert_int_equal(self->stage.err.status, ASH_LIMIT);
        assert_contains(self->stage.err.message, "memory limit");
    }
    assert_in_range(self->peak, 0, LIMIT + LIMIT / 4);
    close_yard(self);
    return is_loaded;
}

static void a_small_file_of_millions_of_blocks_is_refused_before_it_is_decoded(void **state) {
    yard *self = open_yard();
    (void)state;
    write_model(self, 1500, 1);
    self->stage.max_bytes = 0;

    assert_int_equal(stage_try(&self->stage, "{'assets': {'a': 'a.vox'}}").bits, 0);
    assert_int_equal(self->stage.err.status, ASH_LIMIT);
    assert_contains(self->stage.errors, "levels/a.vox: its 6144000 blocks may take 1126 MiB");
    assert_in_range(self->peak, 0, 2 * MIB);
    close_yard(self);
}

static bool machines_fit(uint32_t cubes, uint32_t stripes, uint32_t machines, bool has_cargo) {
    yard *self = open_yard();
    write_model(self, cubes, stripes);

    if (has_cargo) {
        const ash_descriptor_desc cargo = {"cargo", .values = ASH_VALUES(ASH_DEFAULT(Cargo))};
        const ash_block_kind_desc kind = {
            "armour", .descriptor = ash_descriptor_add(self->stage.world, &cargo, NULL)};
        assert_ok(ash_block_kind_add(self->stage.world, &kind, NULL));
    }
    return fits(self, MODEL, "'ash_machine': {'blueprint': 'a'}", machines);
}

/* Each loop grows its scene until it is refused. */
static void models_and_their_machines_count(void **state) {
    uint32_t size;
    (void)state;

    for (size = 4; machines_fit(size, 2, 1, false); size++) {
    }
    assert_in_range(size, 8, 20);

    for (size = 60; machines_fit(1, 1, size, false); size += 10) {
    }
    assert_in_range(size, 80, 150);

    for (size = 5; machines_fit(1, 1, size, true); size++) {
    }
    assert_in_range(size, 7, 12);
}

static bool instances_fit(const char *path, const char *file, const char *component,
                          uint32_t count) {
    char asset[32];
    yard *self = open_yard();

    self->files[0] = (sample_file){path, file, 0};
    (void)snprintf(asset, sizeof asset, "'../%s'", path);
    return fits(self, asset, component, count);
}

/* Returns `start`, the format for each of a thousand numbers, and `end`. */
static const char *numbered(const char *start, const char *format, const char *end) {
    static char text[100000];
    int size = snprintf(text, sizeof text, "%s", start);

    for (int i = 0; i < 1000; i++) {
        size += snprintf(text + size, sizeof text - (size_t)size, "%.*s%d%s",
                         (int)strcspn(format, "#"), format, i, strchr(format, '#') + 1);
    }
    (void)snprintf(text + size, sizeof text - (size_t)size, "%s", end);
    return text;
}

static void the_memory_of_agents_and_of_scripts_counts(void **state) {
    (void)state;

    const char *tree = numbered("<root BTCPP_format='4'><BehaviorTree ID='A'><Script code='a := 0",
                                "; v# := 1", "'/></BehaviorTree></root>");
    assert_true(instances_fit("a.xml", tree, "'ash_tree_agent': {'tree': 'a'}", 150));
    assert_false(instances_fit("a.xml", tree, "'ash_tree_agent': {'tree': 'a'}", 300));

    tree = numbered("<root BTCPP_format='4'><BehaviorTree ID='A'><Script code='a := 0",
                    "; v# := &apos;x&apos;", "'/></BehaviorTree></root>");
    assert_true(instances_fit("a.xml", tree, "'ash_tree_agent': {'tree': 'a'}", 40));
    assert_false(instances_fit("a.xml", tree, "'ash_tree_agent': {'tree': 'a'}", 150));

    const char *graph = numbered("{'units': [], 'variables': {", "'v#': {'type': 'number'},", "}}");
    assert_true(instances_fit("a.json", graph, "'ash_script': 'a'", 50));
    assert_false(instances_fit("a.json", graph, "'ash_script': 'a'", 120));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_file_of_millions_of_blocks_is_refused_before_it_is_decoded),
        cmocka_unit_test(models_and_their_machines_count),
        cmocka_unit_test(the_memory_of_agents_and_of_scripts_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
