/* reader.h: the state of one read of a Tiled map, which the map then keeps for its strings. */
#ifndef ASH_TILED_READER_H
#define ASH_TILED_READER_H

#include "sim/formats/formats_private.h"
#include "sim/formats/tiled.h"
#include "sim/formats/xml.h"

typedef ASH_LIST(ash_tiled_property) property_list;

typedef struct span {
    uint32_t first;
    uint32_t count;
} span;

/* A key to sort by, where the place in the file breaks ties. */
typedef struct sort_key {
    uint32_t number;
    uint32_t order;
} sort_key;

/* What a tile hands down to the objects that show it. */
typedef struct tile_details {
    sort_key id;
    const char *class_name;
    span properties;
    ash_tiled_point size; /* Zero unless the file gives it. */
    bool has_image;       /* Of its own, in place of a part of the tileset's. */
} tile_details;

/* What decides where a tileset's tiles are drawn. All zero is Tiled's default. */
typedef struct tile_style {
    ash_tiled_tileset natural; /* For a tile that is not scaled. */
    uint32_t alignment;        /* From 1 for top left to 9 for bottom right, row by row. */
    bool fills_cell;           /* A tile layer scales it to the grid. */
    bool keeps_aspect;
} tile_style;

/* A tileset or a template. One in a file of its own is read when it is first needed. */
typedef struct map_part {
    char *path;          /* NULL for a tileset that the map embeds. */
    const char *written; /* The path as the file that first named it has it. */

    /* A tileset's. */
    uint32_t first_gid; /* 0 if only templates use it. */
    span tiles;         /* By id. */
    tile_style style;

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
    sort_key first_gid;
    map_part *part;
} tileset_use;

/* Until link_lists, a layer's chunks and an object's properties are known by their counts alone. */
typedef struct reader {
    ash_tiled map;           /* First, so that the map's address is the reader's. */
    ash_allocator allocator; /* The reader is an arena, and this is its allocator. */
    const ash_files *files;
    ash_json root;
    ash_report report;
    uint32_t cells;

    ASH_LIST(ash_tiled_layer) layers;
    ASH_LIST(ash_tiled_chunk) chunks;
    ASH_LIST(ash_tiled_object) objects;
    property_list properties;
    ASH_LIST(uint32_t) first_gids;
    ASH_LIST(ash_tiled_tileset) layer_styles;

    ASH_LIST(tileset_use) tilesets;
    ash__map parts_by_path;
    size_t part_bytes;
    ASH_LIST(tile_details) tiles;
    property_list inherited; /* Those of tiles and templates. */
} reader;

/* What a layer takes from the groups around it. */
typedef struct layer_context {
    ash_tiled_point offset; /* In map pixels. */
    bool visible;
} layer_context;

/* Reports running out of memory, unless `obtained`. */
static inline bool has_memory(reader *in, bool obtained) {
    if (!obtained) {
        ash_report_error(&in->report, (ash_place){0, 0},
                         &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
    return obtained;
}

#define PUSH(in, list, item) ((void)has_memory(in, ash_list_push(&(in)->allocator, list, item)))

/* Returns zeroed memory that lasts as long as the map, or NULL. */
static inline void *new_block(reader *in, uint64_t size) {
    void *block =
        size <= SIZE_MAX / 2 ? ash_obtain(&in->allocator, 1, ASH_MAX((size_t)size, 1)) : NULL;
    return has_memory(in, block != NULL) ? block : NULL;
}

static inline void report_limit(reader *in, ash_place place, int limit, const char *what) {
    ash_error error;
    ash_error_set(&error, ASH_LIMIT, "a map has at most %d %s", limit, what);
    ash_report_error(&in->report, place, &error);
}

/* After a fault the readers return defaults and their loops stop, so no call needs a check. */
static inline bool is_ok(const reader *in) {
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

static inline ash_tiled_point point_of(reader *in, const ash_json *object, const char *x,
                                       const char *y) {
    const double first = number_of(in, object, x);
    return (ash_tiled_point){first, number_of(in, object, y)};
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

/* ---- objects.c ---- */

/* Adds the owner's properties to the list. `file` is NULL for the map itself. */
span ash__tiled_read_properties(reader *in, const ash_json *owner, const char *file,
                                property_list *list);

/* Gives the tree of a file in either format, which the reader keeps; or false after a fault. */
bool ash__tiled_parse(reader *in, ash_source source, ash_json *json);

void ash__tiled_read_tilesets(reader *in);
void ash__tiled_read_layer_styles(reader *in);
void ash__tiled_read_object(reader *in, const ash_json *from, const char *layer,
                            layer_context around);

/* ---- geometry.c ---- */

tile_style ash__tiled_read_style(reader *in, const ash_json *tileset);
ash_tiled_tileset ash__tiled_style_in_layer(const ash_tiled *map, const tile_style *style);

/* Leaves the shape as it is unless `from` names one. Until the object is placed, its `middle` is
 * that of its points, in map pixels, so that a template's are gone through only once. */
void ash__tiled_read_shape(reader *in, const ash_json *from, ash_tiled_object *object);

/* Fill in the object's `middle`. `tile` may be NULL. */
void ash__tiled_place_shape(const ash_tiled *map, ash_tiled_object *object);
void ash__tiled_place_tile(const ash_tiled *map, const tile_style *style, const tile_details *tile,
                           ash_tiled_object *object);

/* ---- from_xml.c ---- */

/* Gives a map, a tileset or a template as Tiled would have written it in JSON, with the XML's
 * places. */
ash_json ash__tiled_from_xml(reader *in, const ash_xml *element);

#endif
