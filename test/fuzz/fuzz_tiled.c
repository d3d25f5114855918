/* fuzz_tiled.c: any bytes as a Tiled map. */
#include "sim/formats/tiled.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_error err;
    ash_tiled *map = ash_tiled_read(&(ash_source){.data = data, .size = size}, &err);

    for (uint32_t i = 0; map && i < map->object_count; i++) {
        const ash_tiled_object *object = &map->objects[i];
        for (uint32_t k = 0; k < object->property_count; k++) {
            if (!object->properties[k].name || !object->properties[k].value->text) {
                abort();
            }
        }
    }
    ash_tiled_destroy(map);
    return 0;
}
