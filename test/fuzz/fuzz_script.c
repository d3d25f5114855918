/* fuzz_script.c: parses and runs a behaviour tree's script. */
#include "test/fuzz/tree_fuzzing.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char script[4096] = "";
    if (size == 0 || size >= sizeof script) {
        return 0;
    }
    memcpy(script, data, size);

    const ash_tree_line line = {0, "ScriptCondition", {{"code", script}}};
    ash_world *world = tree_world();
    return play_tree(world, ash_tree_build(world, &(ash_tree_outline){&line, 1, NULL}, NULL));
}
