/* blocks.c: the benchmark's block, with its 24 components, its system and its listeners. */
#include "bench/blocks.h"

#include <stdlib.h>

static const ash_field words_1[] = {{.name = "word", .type = ASH_U32, .size = 4}};
static const ash_field words_3[] = {{.name = "word", .type = ASH_U32, .size = 12}};
static const ash_field words_4[] = {{.name = "word", .type = ASH_U32, .size = 16}};
static const ash_field words_8[] = {{.name = "word", .type = ASH_U32, .size = 32}};

/* clang-format off */
#define WORDS(number, count) {"C" #number, count * 4, 4, .fields = words_##count, .field_count = 1}

const ash_component block_components[BLOCK_COMPONENTS] = {
    WORDS(0, 1),  WORDS(1, 1),  WORDS(2, 1),  WORDS(3, 1),  WORDS(4, 1),  WORDS(5, 1),
    WORDS(6, 3),  WORDS(7, 3),  WORDS(8, 3),  WORDS(9, 3),  WORDS(10, 3), WORDS(11, 3),
    WORDS(12, 4), WORDS(13, 4), WORDS(14, 4), WORDS(15, 4), WORDS(16, 4), WORDS(17, 4),
    WORDS(18, 8), WORDS(19, 8), WORDS(20, 8), WORDS(21, 8), WORDS(22, 8), WORDS(23, 8),
};
/* clang-format on */

typedef struct three_words {
    uint32_t x, y, z;
} three_words;

const ash_query_desc block_pass_query = {
    .terms = {{&block_components[7], ASH_TERM_WRITE}, {&block_components[6], 0}}};

void block_pass(ash_iter *it) {
    three_words *c7 = ash_write_id(it, &block_components[7]);
    const three_words *c6 = ash_read_id(it, &block_components[6]);

    ASH_EACH(it, row) {
        const three_words a = c7[row];
        const three_words b = c6[row];
        c7[row] = (three_words){a.x + b.x, a.y + b.y, a.z + b.z};
    }
}

static inline void sum_first_words(ash_iter *it, uint32_t component) {
    const uint32_t *words = ash_read_id(it, &block_components[component]);
    const size_t stride = block_components[component].size / sizeof *words;
    uint64_t sum = 0;

    ASH_EACH(it, row) {
        sum += words[row * stride];
    }
    *(uint64_t *)it->user += sum;
}

static void sum_c1(ash_iter *it) {
    sum_first_words(it, 1);
}

static void sum_c8(ash_iter *it) {
    sum_first_words(it, 8);
}

static void sum_c12(ash_iter *it) {
    sum_first_words(it, 12);
}

const block_listener block_listeners[BLOCK_LISTENERS] = {{sum_c1, &block_components[1]},
                                                         {sum_c8, &block_components[8]},
                                                         {sum_c12, &block_components[12]}};

void add_block_listeners(ash_world *world, uint64_t *sum) {
    for (uint32_t i = 0; i < BLOCK_LISTENERS; i++) {
        ash_listener_desc desc = {.name = block_listeners[i].component->name,
                                  .run = block_listeners[i].run,
                                  .on = ASH_ON_DEACTIVATE,
                                  .terms = {{block_listeners[i].component, 0}}};
        desc.user = sum;
        REQUIRE_OK(ash_listener_add(world, &desc, NULL));
    }
}

static ash_value blueprint_column(uint32_t component) {
    const uint32_t width = block_components[component].size / sizeof(uint32_t);
    uint32_t *words = bench_allocate(MACHINE_BLOCKS, block_components[component].size);

    for (uint32_t block = 0; block < MACHINE_BLOCKS; block++) {
        for (uint32_t word = 0; word < width; word++) {
            words[block * width + word] = block + 100 * component + word;
        }
    }
    return (ash_value){&block_components[component], words, MACHINE_BLOCKS};
}

block_world block_world_create(uint32_t machine_count, const ash_world_desc *desc) {
    block_world blocks = {.world = ash_world_create(desc, NULL),
                          .machine_count = machine_count,
                          .groups = bench_allocate(machine_count, sizeof(ash_group)),
                          .handles =
                              bench_allocate(machine_count * MACHINE_BLOCKS, sizeof(ash_entity))};
    REQUIRE(blocks.world);
    blocks.pass_query = ash_query_create(blocks.world, &block_pass_query, NULL);

    for (uint32_t component = 0; component < BLOCK_COMPONENTS; component++) {
        blocks.blueprint[component] = blueprint_column(component);
    }
    for (uint32_t machine = 0; machine < machine_count; machine++) {
        block_world_build(&blocks, machine);
    }
    return blocks;
}

void block_world_build(block_world *blocks, uint32_t machine) {
    const ash_spawn_desc desc = {.values = {blocks->blueprint, BLOCK_COMPONENTS},
                                 .group = ash_group_create(blocks->world),
                                 .count = MACHINE_BLOCKS};

    blocks->groups[machine] = desc.group;
    REQUIRE_OK(ash_spawn_many(blocks->world, &desc, &blocks->handles[machine * MACHINE_BLOCKS]));
}

void block_world_pass(const block_world *blocks) {
    for (ash_iter it = ash_iterate(blocks->world, blocks->pass_query); ash_next(&it);) {
        block_pass(&it);
    }
}

uint64_t block_world_finish(block_world *blocks) {
    uint64_t sum = 0;
    block_world_pass(blocks);

    for (uint32_t component = 0; component < BLOCK_COMPONENTS; component++) {
        const ash_component *type = &block_components[component];

        for (uint64_t block = 0; block < blocks->machine_count * MACHINE_BLOCKS; block++) {
            const uint32_t *words = ash_get_id(blocks->world, blocks->handles[block], type);
            for (uint32_t word = 0; words && word < type->size / sizeof *words; word++) {
                sum += (block + 1) * (component + 1) * words[word];
            }
        }
        free((void *)blocks->blueprint[component].data);
    }

    ash_world_destroy(blocks->world);
    free(blocks->groups);
    free(blocks->handles);
    return sum;
}
