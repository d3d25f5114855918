/* fuzz_tiled.c: any bytes as a Tiled map. */
#include "sim/formats/tiled.h"

#include <string.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What follows the first NUL is every tileset and template that the map names. */
static ash_status read_rest(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const ash_source *rest = user;
    const ash_sink sink = ash_bytes_sink(bytes);
    (void)path, (void)err;

    (void)sink.put(sink.user, rest->data, rest->size);
    return ASH_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = memchr(data, 0, size);
    const size_t map_size = end ? (size_t)(end - data) : size;
    ash_source rest = {.data = end ? end + 1 : NULL, .size = end ? size - map_size - 1 : 0};
    const ash_files files = {end ? read_rest : NULL, &rest};

    ash_error err;
    ash_tiled *map = ash_tiled_read(&(ash_source){.data = data, .size = map_size}, &files, &err);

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
