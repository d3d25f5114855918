/* tree_fuzzing.h: what the targets for tree XML, scripts and tree assets share. */
#ifndef TREE_FUZZING_H
#define TREE_FUZZING_H

#include "sim/ai/tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline ash_tree_result tick_any(const ash_tree_call *call) {
    ash_tree_output(call, 1, ash_tree_input(call, 0));
    return (ash_tree_result)(ASH_TREE_RUNNING + ++*ash_tree_memory(call) * 7 / 3 % 3);
}

/* A world with the leaf <Any in="" out=""/>, which runs, succeeds and fails in turn. */
static inline ash_world *tree_world(void) {
    const ash_tree_type any = {
        .name = "Any",
        .tick = tick_any,
        .memory_words = 1,
        .ports = {{.name = "in", .optional = true}, {.name = "out", .direction = ASH_TREE_OUTPUT}}};

    ash_world *world = ash_world_create(NULL, NULL);
    ash_tree_type_add(world, &any, NULL);
    return world;
}

/* Runs an agent on the tree for a few ticks, and destroys the world. */
static inline int play_tree(ash_world *world, ash_asset tree) {
    ash_spawn_with(world, ASH_VALUE(ash_tree_agent, {tree}));

    bool going = tree.bits != 0;
    for (uint32_t tick = 0; going && tick < 8; tick++) {
        going = ash_step(world, NULL) == ASH_OK;
    }

    ash_world_destroy(world);
    return 0;
}

#endif
