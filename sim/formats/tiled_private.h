/* tiled_private.h: the state of one read of a Tiled map, which the map then keeps for its strings.
 */
#ifndef ASH_TILED_PRIVATE_H
#define ASH_TILED_PRIVATE_H

#include "sim/formats/formats_private.h"
#include "sim/formats/tiled.h"
#include "sim/formats/xml.h"

typedef ASH__LIST(ash_tiled_property) property_list;

typedef struct span {
    uint32_t first;
    uint32_t count;
} span;

/* A key to sort by, where the place in the file breaks ties. */
typedef struct numbered {
    uint32_t number;
    uint32_t order;
} numbered;

/* What a tile hands down to the objects that show it. */
typedef struct tile_details {
    numbered id;
    const char *class_name;
    span properties;
} tile_details;

/* A tileset or a template. One in a file of its own is read when an object first needs it. */
typedef struct map_part {
    char *path;          /* NULL for a tileset that the map embeds. */
    const char *written; /* The path as the file that first named it has it. */
    ash_json *json;      /* One of these two holds its strings. */
    ash_xml *xml;

    /* A tileset's. */
    uint32_t first_gid; /* 0 if only templates use it. */
    span tiles;         /* By id. */

    /* A template's. */
    ash_tiled_object object;
    span properties;
    struct map_part *tileset;
    uint32_t tile_id;

    bool is_opened;
    bool is_missing;
    bool is_template;
} map_part;

typedef struct tileset_use {
    numbered first_gid;
    map_part *part;
} tileset_use;

/* Until link_lists, a layer's chunks and an object's properties are known by their counts alone. */
typedef struct reader {
    ash_tiled map; /* First, so that the map's address is the reader's. */
    ash_allocator allocator;
    const ash_files *files;
    ash_json *root;
    ash_report report;
    uint32_t cells;

    ASH__LIST(ash_tiled_layer) layers;
    ASH__LIST(ash_tiled_chunk) chunks;
    ASH__LIST(ash_tiled_object) objects;
    property_list properties;
    ASH__LIST(uint32_t) first_gids;

    ASH__LIST(map_part *) parts;
    ASH__LIST(tileset_use) tilesets;
    ash__map parts_by_path;
    size_t part_bytes;
    ASH__LIST(tile_details) tiles;
    property_list inherited;     /* Those of tiles and templates. */
    ASH__LIST(void *) converted; /* The blocks that hold XML as JSON. */
} reader;

/* What a layer takes from the groups around it. */
typedef struct surroundings {
    double x;
    double y;
    bool visible;
} surroundings;

/* Reports running out of memory, unless `obtained`. */
static inline bool has_memory(reader *in, bool obtained) {
    if (!obtained) {
        ash_error error;
        (void)ash__no_memory(&error);
        ash_report_error(&in->report, (ash_place){0, 0}, &error);
    }
    return obtained;
}

static inline bool is_going_well(const reader *in) {
    return in->report.count == 0;
}

static inline const char *text_of(reader *in, const ash_json *object, const char *key) {
    const ash_json *item = ash_json_get(object, key);
    const bool is_given = item && item->type != ASH_JSON_NULL;
    return is_given && ash_json_expect(&in->report, item, ASH_JSON_STRING) ? item->text : "";
}

static inline double number_of(reader *in, const ash_json *object, const char *key) {
    double value = 0;
    (void)ash_json_double(&in->report, ash_json_get(object, key), &value);
    return value;
}

/* Some exporters write a flipped tile as a negative number. */
static inline uint32_t tile_of(reader *in, const ash_json *value) {
    int64_t tile = 0;
    (void)ash_json_int64(&in->report, value, INT32_MIN, UINT32_MAX, &tile);
    return (uint32_t)tile;
}

static inline bool is_visible(reader *in, const ash_json *object, bool visible) {
    (void)ash_json_bool(&in->report, ash_json_get(object, "visible"), &visible);
    return visible;
}

/* ---- tiled_objects.c ---- */

/* Adds the owner's properties to the list. `file` is NULL for the map itself. */
span ash__tiled_read_properties(reader *in, const ash_json *owner, const char *file,
                                property_list *list);

void ash__tiled_read_tilesets(reader *in);
void ash__tiled_read_object(reader *in, const ash_json *from, const char *layer,
                            surroundings around);
void ash__tiled_release_parts(reader *in);

/* ---- tiled_xml.c ---- */

/* Gives a tileset or a template as Tiled would have written it in JSON, with the XML's places. */
ash_json ash__tiled_from_xml(reader *in, const ash_xml *element);

#endif
