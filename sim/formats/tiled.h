/* tiled.h: maps from the Tiled editor, in XML (.tmx) or JSON (.tmj or .json), old and new.
 *
 *     ash_tiled *map = ash_tiled_read(&source, &files, &err);
 *     for (uint32_t i = 0; map && i < map->object_count; i++) {
 *         place(map->objects[i].class_name, map->objects[i].x, map->objects[i].y);
 *     }
 *     ash_tiled_destroy(map);
 *
 * Layer groups are flattened, and hidden layers are kept. An object includes what it inherits from
 * its template and its tile. Everything that a map points to is valid until the map is destroyed.
 *
 * "Map pixels" run along the axes of the grid, and "screen pixels" right and down the picture. They
 * differ only on an isometric map, where a tile is tile_height map pixels along both axes.
 */
#ifndef ASH_TILED_H
#define ASH_TILED_H

#include "json.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_TILED_CELLS = 1 << 26,      /* Over all tile layers. */
    ASH_MAX_TILED_PROPERTIES = 1 << 21, /* Inherited ones count once for each object. */
    ASH_MAX_TILED_FILES = 4096,         /* Tilesets and templates that a map names. */
    ASH_MAX_TILED_FILE_BYTES = 1 << 24  /* The total size of the ones that are opened. */
};

/* A tile is a 32-bit word. Its low 28 bits are the global tile id, or 0 for no tile, and its high
 * bits are these four flags. */
#define ASH_TILED_GID UINT32_C(0x0fffffff)
#define ASH_TILED_FLIP_X UINT32_C(0x80000000)
#define ASH_TILED_FLIP_Y UINT32_C(0x40000000)
#define ASH_TILED_FLIP_DIAGONAL UINT32_C(0x20000000)
#define ASH_TILED_TURN_HEXAGON UINT32_C(0x10000000)

typedef struct ash_tiled_point {
    double x;
    double y;
} ash_tiled_point;

typedef struct ash_tiled_property {
    const char *name;
    const char *type;      /* Such as "int", "file" or "object". Empty where the file gives none. */
    const ash_json *value; /* A class is an object of its members, and a list an array of values. */
    ash_place place;       /* Of the name. */
    const char *file;      /* The tileset or template that `place` is in, or NULL for the map. */
} ash_tiled_property;

/* A rectangle of tiles, row by row. A finite layer is one chunk. */
typedef struct ash_tiled_chunk {
    int32_t x; /* In tiles. y runs down. */
    int32_t y;
    uint32_t width;
    uint32_t height;
    const uint32_t *tiles;
} ash_tiled_chunk;

typedef struct ash_tiled_layer {
    const char *name;
    const ash_tiled_chunk *chunks;
    uint32_t chunk_count;
    bool visible;           /* False if it or any group around it is hidden. */
    ash_tiled_point offset; /* In map pixels: its own offset plus those of its groups. */
} ash_tiled_layer;

/* How a tile layer draws a tileset's tiles, in screen pixels. Zero if its file was not found. */
typedef struct ash_tiled_tileset {
    ash_tiled_point offset; /* Of a tile's bottom left corner from its cell's. */
    ash_tiled_point tile_size;
} ash_tiled_tileset;

typedef enum ash_tiled_shape {
    ASH_TILED_RECTANGLE = 0,
    ASH_TILED_ELLIPSE = 1,
    ASH_TILED_CAPSULE = 2,
    ASH_TILED_POINT = 3,
    ASH_TILED_TEXT = 4,
    ASH_TILED_POLYGON = 5,
    ASH_TILED_POLYLINE = 6,
    ASH_TILED_TILE = 7
} ash_tiled_shape;

typedef struct ash_tiled_object {
    const char *name;       /* These three are never NULL. */
    const char *class_name; /* Its "class" or "type", or else its template's, or its tile's. */
    const char *layer_name;
    uint32_t id;
    uint32_t tile; /* With flags, as in a layer. */

    /* In map pixels, with the offsets of its layer and groups. (x, y) is the top left corner, or
     * for an object with a tile, the point that its tileset aligns it by. To place something where
     * the object is drawn, add `middle`. */
    double x;
    double y;
    double width;
    double height;
    double rotation; /* Degrees clockwise on the screen, about (x, y). */

    /* The tile's properties, then the template's, then the object's own. If two have the same name,
     * the later one applies. */
    const ash_tiled_property *properties;
    uint32_t property_count;
    bool visible;

    /* The path of its template or tileset as the map spells it, if that file was not found.
     * Otherwise NULL. */
    const char *missing_file;
    const ash_json *json; /* The object as written: its place, its text and the rest. */

    /* The offset from (x, y) to the centre of what Tiled draws, in screen pixels and before the
     * rotation. For a polygon or polyline, that is the centre of its bounding box. */
    ash_tiled_point middle;
    bool is_unsized; /* `middle` is unreliable, because the tileset omits the image's size. */

    ash_tiled_shape shape;

    /* A polygon's or polyline's points, in map pixels from (x, y) and before the rotation. */
    const ash_tiled_point *points;
    uint32_t point_count;
} ash_tiled_object;

typedef struct ash_tiled {
    uint32_t width; /* In tiles. They do not bound the chunks of an infinite map. */
    uint32_t height;
    uint32_t tile_width; /* In pixels. */
    uint32_t tile_height;
    const char *orientation;
    bool infinite;

    const ash_tiled_layer *tile_layers; /* In file order, like the objects. */
    const ash_tiled_object *objects;
    const ash_tiled_property *properties;
    const uint32_t *first_gids; /* Of each tileset, ascending. */
    uint32_t tile_layer_count;
    uint32_t object_count;
    uint32_t property_count;
    uint32_t tileset_count;
    const ash_tiled_tileset *tilesets; /* In the order of `first_gids`. NULL with no tile layer. */
} ash_tiled;

/* Parses a map, or returns NULL on failure. It opens external tilesets and templates, in JSON or
 * XML, through `files`, which may be NULL. A file that is not found is not an error: the objects
 * that need it name it in `missing_file`. */
ash_tiled *ash_tiled_read(const ash_source *source, const ash_files *files, ash_error *err);

/* Convert an offset from map pixels to screen pixels, and back. */
ash_tiled_point ash_tiled_project(const ash_tiled *map, ash_tiled_point point);
ash_tiled_point ash_tiled_unproject(const ash_tiled *map, ash_tiled_point screen);

/* Frees the map and everything that it points to. Accepts NULL. */
void ash_tiled_destroy(ash_tiled *map);

#ifdef __cplusplus
}
#endif

#endif
