/* map.c: reads a Tiled map from its JSON tree, which from_xml.c makes for a map in XML. */
#include "sim/formats/text.h"
#include "sim/formats/tiled/inflate.h"
#include "sim/formats/tiled/reader.h"
#include "sim/formats/tiled/zstd.h"

#include <inttypes.h>

enum { LARGEST_COORDINATE = 1 << 30, BEST_DEFLATE_RATIO = 1032, BEST_ZSTD_RATIO = 1 << 15 };

/* What a layer's data is when it is a text. */
typedef enum encoding { BASE64, ZLIB, GZIP, ZSTD, CSV } encoding;

static uint32_t size_of(reader *in, const ash_json *object, const char *key) {
    uint32_t value = 0;
    (void)ash_json_uint32(&in->report, ash_json_required(&in->report, object, key, ASH_JSON_NUMBER),
                          0, LARGEST_COORDINATE, &value);
    return value;
}

static int32_t coordinate_of(reader *in, const ash_json *object, const char *key) {
    int64_t value = 0;
    (void)ash_json_int64(&in->report, ash_json_get(object, key), -LARGEST_COORDINATE,
                         LARGEST_COORDINATE, &value);
    return (int32_t)value;
}

/* ---- Tiles ---- */

static int base64_digit(char letter) {
    if (letter >= 'A' && letter <= 'Z') {
        return letter - 'A';
    }
    if (letter >= 'a' && letter <= 'z') {
        return letter - 'a' + 26;
    }
    if (ash__is_digit(letter)) {
        return letter - '0' + 52;
    }
    return letter == '+' ? 62 : letter == '/' ? 63 : -1;
}

/* Padding and white space are skipped wherever they stand, since XML indents the text. */
static bool decode_base64(reader *in, const ash_json *data, ash_bytes *bytes) {
    unsigned char *out = ash__put_space(bytes, data->length);
    if (!has_memory(in, out != NULL)) {
        return false;
    }

    uint32_t bits = 0;
    uint32_t bit_count = 0;
    bytes->size = 0;
    for (uint32_t at = 0; at < data->length; at++) {
        const char letter = data->text[at];
        const int digit = base64_digit(letter);

        if (digit >= 0) {
            bits = bits << 6 | (uint32_t)digit;
            bit_count += 6;
        } else if (letter != '=' && letter != '\r' && !ash__is_space(letter)) {
            ash_report_at(&in->report, data->place, "byte %" PRIu32 " of the data is not base64",
                          at);
            return false;
        }

        if (bit_count >= 8) {
            bit_count -= 8;
            out[bytes->size++] = (unsigned char)(bits >> bit_count);
        }
    }
    return true;
}

static size_t cells_in(const ash_tiled_chunk *chunk) {
    return (size_t)chunk->width * chunk->height;
}

/* Adds the chunk if the data can fill it, and returns its tiles to be written. */
static uint32_t *add_chunk(reader *in, ash_tiled_chunk chunk, const ash_json *data, bool can_fill) {
    if (!can_fill) {
        ash_report_at(&in->report, data->place,
                      "the data does not hold %" PRIu32 " by %" PRIu32 " tiles", chunk.width,
                      chunk.height);
        return NULL;
    }

    uint32_t *tiles = new_block(in, (uint64_t)cells_in(&chunk) * sizeof *tiles);
    chunk.tiles = tiles;
    PUSH(in, &in->chunks, chunk);
    return tiles;
}

static void read_listed_tiles(reader *in, ash_tiled_chunk chunk, const ash_json *data) {
    uint32_t *tiles = add_chunk(in, chunk, data, data->count == cells_in(&chunk));
    for (uint32_t i = 0; tiles && i < data->count && is_ok(in); i++) {
        tiles[i] = tile_of(in, &data->items[i]);
    }
}

/* XML has them as one text, with commas. */
static void read_csv_tiles(reader *in, ash_tiled_chunk chunk, const ash_json *data) {
    const char *at = data->text;
    const char *end = at + data->length;
    size_t count = 1;
    for (const char *letter = at; letter < end; letter++) {
        count += *letter == ',';
    }

    uint32_t *tiles = add_chunk(in, chunk, data, count == cells_in(&chunk));
    for (uint32_t i = 0; tiles && i < count; i++, at++) {
        int64_t tile = 0;
        at += strspn(at, " \t\n");
        const size_t used = ash_text_int64(at, (size_t)(end - at), &tile);
        at += used + strspn(at + used, " \t\n");

        if (used == 0 || tile < INT32_MIN || tile > UINT32_MAX || (at < end && *at != ',')) {
            ash_report_at(&in->report, data->place, "item %" PRIu32 " of the data is not a tile",
                          i + 1);
            return;
        }
        tiles[i] = (uint32_t)tile;
    }
}

/* ash__inflate tells zlib from gzip by their headers. */
static void read_base64_tiles(reader *in, ash_tiled_chunk chunk, const ash_json *data,
                              encoding how) {
    const bool is_packed = how != BASE64;
    const size_t size = cells_in(&chunk) * sizeof(uint32_t);
    ash_bytes bytes = {.allocator = in->allocator};

    if (decode_base64(in, data, &bytes)) {
        /* Packed data can only expand so far, so a few bytes cannot claim a huge layer. */
        const size_t ratio = how == ZSTD ? BEST_ZSTD_RATIO : BEST_DEFLATE_RATIO;
        const bool can_fill = is_packed ? size / ratio <= bytes.size : size == bytes.size;
        void *tiles = add_chunk(in, chunk, data, can_fill);
        const char *cause =
            tiles && is_packed
                ? (how == ZSTD ? ash__unzstd : ash__inflate)(bytes.data, bytes.size, tiles, size)
                : NULL;

        if (cause) {
            ash_report_at(&in->report, data->place, "%s, for %" PRIu32 " by %" PRIu32 " tiles",
                          cause, chunk.width, chunk.height);
        } else if (tiles && !is_packed) {
            memcpy(tiles, bytes.data, size);
        }
    }
    ash_bytes_release(&bytes);
}

/* The limit is on the cells of all layers together, so many small chunks cannot get round it. */
static void read_chunk(reader *in, const ash_json *from, encoding how) {
    ash_tiled_chunk chunk = {.tiles = NULL};
    chunk.x = coordinate_of(in, from, "x");
    chunk.y = coordinate_of(in, from, "y");
    chunk.width = size_of(in, from, "width");
    chunk.height = size_of(in, from, "height");

    if ((uint64_t)chunk.width * chunk.height > ASH_MAX_TILED_CELLS - in->cells) {
        report_limit(in, from->place, ASH_MAX_TILED_CELLS, "cells in its tile layers");
        return;
    }
    in->cells += chunk.width * chunk.height;

    const ash_json *data = ash_json_get(from, "data");
    if (data && data->type == ASH_JSON_STRING) {
        if (how == CSV) {
            read_csv_tiles(in, chunk, data);
        } else {
            read_base64_tiles(in, chunk, data, how);
        }
        return;
    }

    const ash_json *list = ash_json_required(&in->report, from, "data", ASH_JSON_ARRAY);
    if (list) {
        read_listed_tiles(in, chunk, list);
    }
}

static encoding encoding_of(reader *in, const ash_json *layer) {
    static const char *const methods[] = {
        [BASE64] = "", [ZLIB] = "zlib", [GZIP] = "gzip", [ZSTD] = "zstd", NULL};
    uint32_t method = strcmp(text_of(in, layer, "encoding"), "csv") == 0 ? CSV : BASE64;

    if (text_of(in, layer, "compression")[0]) {
        (void)ash_json_choice(&in->report, ash_json_get(layer, "compression"), methods, &method);
    }
    return (encoding)method;
}

static void read_tile_layer(reader *in, const ash_json *from, layer_context around) {
    const uint32_t first_chunk = in->chunks.count;
    const encoding how = encoding_of(in, from);
    const ash_json *chunks = ash_json_optional(&in->report, from, "chunks", ASH_JSON_ARRAY);

    /* An empty layer of an infinite map may have neither chunks nor data. */
    if (!chunks && is_ok(in) && (!in->map.infinite || ash_json_get(from, "data"))) {
        read_chunk(in, from, how);
    }
    for (uint32_t i = 0; chunks && i < chunks->count && is_ok(in); i++) {
        if (ash_json_expect(&in->report, &chunks->items[i], ASH_JSON_OBJECT)) {
            read_chunk(in, &chunks->items[i], how);
        }
    }

    const ash_tiled_layer layer = {text_of(in, from, "name"), NULL, in->chunks.count - first_chunk,
                                   around.visible, around.offset};
    PUSH(in, &in->layers, layer);
}

/* ---- Layers ---- */

static void read_layers(reader *in, const ash_json *layers, layer_context around);

/* Groups are flattened: each layer takes the offset and the visibility of those around it. */
static void read_layer(reader *in, const ash_json *from, layer_context around) {
    enum { TILES, OBJECTS, GROUP, IMAGE };
    static const char *const types[] = {"tilelayer", "objectgroup", "group", "imagelayer", NULL};
    ash_report *report = &in->report;

    uint32_t type = IMAGE;
    (void)ash_json_expect(report, from, ASH_JSON_OBJECT);
    (void)ash_json_choice(report, ash_json_required(report, from, "type", ASH_JSON_STRING), types,
                          &type);

    const ash_tiled_point offset =
        ash_tiled_unproject(&in->map, point_of(in, from, "offsetx", "offsety"));
    around.offset.x += offset.x;
    around.offset.y += offset.y;
    around.visible = is_visible(in, from, true) && around.visible;

    if (type == TILES) {
        read_tile_layer(in, from, around);
    } else if (type == GROUP) {
        read_layers(in, ash_json_optional(report, from, "layers", ASH_JSON_ARRAY), around);
    } else if (type == OBJECTS) {
        const char *name = text_of(in, from, "name");
        const ash_json *objects = ash_json_optional(report, from, "objects", ASH_JSON_ARRAY);
        for (uint32_t i = 0; objects && i < objects->count && is_ok(in); i++) {
            ash__tiled_read_object(in, &objects->items[i], name, around);
        }
    }
}

static void read_layers(reader *in, const ash_json *layers, layer_context around) {
    for (uint32_t i = 0; layers && i < layers->count && is_ok(in); i++) {
        read_layer(in, &layers->items[i], around);
    }
}

/* ---- The map ---- */

/* The lists move as they grow, so pointers into them are set last. */
static void link_lists(reader *in) {
    for (uint32_t i = 0, first = 0; i < in->layers.count; i++) {
        ash_tiled_layer *layer = &in->layers.items[i];
        layer->chunks = layer->chunk_count > 0 ? &in->chunks.items[first] : NULL;
        first += layer->chunk_count;
    }
    for (uint32_t i = 0, first = in->map.property_count; i < in->objects.count; i++) {
        ash_tiled_object *object = &in->objects.items[i];
        object->properties = object->property_count > 0 ? &in->properties.items[first] : NULL;
        first += object->property_count;
    }

    in->map.tile_layers = in->layers.items;
    in->map.tile_layer_count = in->layers.count;
    in->map.objects = in->objects.items;
    in->map.object_count = in->objects.count;
    in->map.properties = in->properties.items;
    in->map.first_gids = in->first_gids.items;
    in->map.tilesets = in->layer_styles.items;
    in->map.tileset_count = in->first_gids.count;
}

/* The map's own properties are read first, and link_lists counts on that. Tilesets come before the
 * layers, whose objects look up their tiles. Only tile layers need every tileset opened. */
static void read_map(reader *in) {
    const ash_json *root = &in->root;
    ash_tiled *map = &in->map;

    const ash_json *type = ash_json_get(root, "type");
    if (type && (strcmp(type->text, "tileset") == 0 || strcmp(type->text, "template") == 0)) {
        ash_report_at(&in->report, root->place, "this is a %s: give a map that uses it",
                      type->text);
        return;
    }

    const ash_json *layers = ash_json_required(&in->report, root, "layers", ASH_JSON_ARRAY);
    map->width = size_of(in, root, "width");
    map->height = size_of(in, root, "height");
    map->tile_width = size_of(in, root, "tilewidth");
    map->tile_height = size_of(in, root, "tileheight");
    map->orientation = text_of(in, root, "orientation");
    map->orientation = map->orientation[0] ? map->orientation : "orthogonal";

    /* One version of the editor wrote this as a number. */
    const ash_json *infinite = ash_json_get(root, "infinite");
    map->infinite = infinite && (infinite->text[0] == 't' || infinite->text[0] == '1');
    map->property_count = ash__tiled_read_properties(in, root, NULL, &in->properties).count;

    ash__tiled_read_tilesets(in);
    read_layers(in, layers, (layer_context){{0, 0}, true});
    if (in->layers.count > 0) {
        ash__tiled_read_layer_styles(in);
    }
    link_lists(in);
}

ash_tiled *ash_tiled_read(const ash_source *source, const ash_files *files, ash_error *err) {
    reader *in = ash__arena_create(&source->allocator, sizeof *in, err);
    if (!in) {
        return NULL;
    }

    in->allocator = *ash__arena_allocator(in);
    in->files = files;
    in->report.file = source->name;
    if (ash__tiled_parse(in, *source, &in->root)) {
        read_map(in);
    }

    if (ash_report_status(&in->report, err) != ASH_OK) {
        ash_tiled_destroy(&in->map);
        return NULL;
    }
    return &in->map;
}

/* The map is the first member of its reader, which is the arena. */
void ash_tiled_destroy(ash_tiled *map) {
    ash__arena_destroy(map);
}
