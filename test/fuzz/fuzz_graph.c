/* fuzz_graph.c: loads any bytes as a script graph, and runs what loads in a small world. */
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/rules/graph.h"
#include "sim/rules/mission.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Every nested file is the input again, which reaches the limits on files and depth. */
static ash_status read_again(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const ash_source *source = user;
    const ash_sink sink = ash_bytes_sink(bytes);
    (void)path;
    (void)err;

    (void)sink.put(sink.user, source->data, source->size);
    return ASH_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_source source = {.data = data, .size = size, .name = "fuzz.json"};
    ash_world *world = ash_world_create(NULL, NULL);

    if (world && ash_graph_install(world, &(ash_graph_desc){.step_budget = 500}, NULL) == ASH_OK &&
        ash_mission_install(world, NULL, NULL) == ASH_OK) {
        const ash_graph_file file = {.source = source, .files = {read_again, &source}};
        const ash_asset graph = ash_graph_load(world, &file, NULL);

        ash_spawn_with(world, ASH_VALUE(ash_name, {"a"}), ASH_VALUE(ash_script, {graph}),
                       ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_area));
        ash_spawn_with(world, ASH_VALUE(ash_name, {"b"}), ASH_VALUE(ash_team, {2}),
                       ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_health));
        for (int tick = 0; graph.bits && tick < 4 && ash_step(world, NULL) == ASH_OK; tick++) {
        }
    }

    ash_world_destroy(world);
    return 0;
}
