/* fuzz_tree.c: summarises, loads and runs a tree file. Any file that it includes is itself. */
#include "test/fuzz/tree_fuzzing.h"

static ash_status read_again(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const ash_source *source = user;
    (void)path;
    (void)err;
    ash_bytes_sink(bytes).put(bytes, source->data, source->size);
    return ASH_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_source source = {.data = data, .size = size, .name = "tree.xml"};
    const ash_tree_file file = {.source = source, .files = {read_again, &source}};
    ash_tree_summary_destroy(ash_tree_summary_read(&file, NULL));

    ash_world *world = tree_world();
    return play_tree(world, ash_tree_load(world, &file, NULL));
}
