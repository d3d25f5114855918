/* fuzz_tree_asset.c: decodes and runs the bytes of a tree asset, as a save or a server sends them.
 */
#include "test/fuzz/tree_fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ash_asset_desc asset = {.kind = &ash_tree_kind, .data = data, .size = size};
    ash_world *world = tree_world();
    return play_tree(world, ash_asset_load(world, &asset, NULL));
}
