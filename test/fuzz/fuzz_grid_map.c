/* fuzz_grid_map.c: any bytes as a Moving AI map, and as a scenario. */
#include "sim/formats/grid_map.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ash_source source = {.data = data, .size = size};
    ash_error err;

    ash_grid_map *map = ash_grid_map_read(&source, &err);
    if (map && strlen(map->terrain) != (size_t)map->width * map->height) {
        abort();
    }
    ash_grid_map_destroy(map);
    ash_grid_scenario_destroy(ash_grid_scenario_read(&source, &err));
    return 0;
}
