/* objects.c: a Tiled map's objects, and what they inherit from templates and tilesets. Each other
 * file is read at most once, when it is first needed. */
#include "sim/formats/tiled/reader.h"

/* Tiled 1.9 wrote "class" where every other version writes "type". */
static const char *class_of(reader *in, const ash_json *object) {
    const char *name = text_of(in, object, "class");
    return name[0] ? name : text_of(in, object, "type");
}

/* ---- Properties ---- */

/* JSON has each item of a list as an object with its type and its value, in a class too. This gives
 * a copy with only the values. */
static void without_types(reader *in, const ash_json *value, ash_json *copy) {
    ash_json *items =
        value->count > 0 ? new_block(in, (uint64_t)value->count * sizeof *items) : NULL;
    *copy = *value;
    copy->items = items;

    for (uint32_t i = 0; items && i < value->count; i++) {
        const ash_json *item = &value->items[i];
        const bool is_wrapped =
            !item->key && ash_json_get(item, "type") && ash_json_get(item, "value");

        without_types(in, is_wrapped ? ash_json_get(item, "value") : item, &items[i]);
        items[i].key = item->key;
        items[i].key_length = item->key_length;
    }
}

static ash_tiled_property listed_property(reader *in, const ash_json *item) {
    ash_tiled_property property = {.value = ash_json_get(item, "value")};
    (void)ash_json_expect(&in->report, item, ASH_JSON_OBJECT);

    const ash_json *name = ash_json_required(&in->report, item, "name", ASH_JSON_STRING);
    if (!name || !property.value) {
        ash_report_at(&in->report, item->place, "this property has no value");
        return property;
    }
    property.name = name->text;
    property.place = name->place;
    property.type = text_of(in, item, "type");

    const bool may_hold_lists =
        strcmp(property.type, "list") == 0 || strcmp(property.type, "class") == 0;
    ash_json *plain = may_hold_lists ? new_block(in, sizeof *plain) : NULL;
    if (plain) {
        without_types(in, property.value, plain);
        property.value = plain;
    }
    return property;
}

/* Before Tiled 1.2, the values are one object and their types another, in the same order. */
static ash_tiled_property keyed_property(const ash_json *item, const ash_json *types,
                                         uint32_t index) {
    const ash_json *type = types && index < types->count ? &types->items[index] : NULL;
    const bool has_type = type && strcmp(type->key, item->key) == 0;
    return (ash_tiled_property){item->key, has_type ? type->text : "", item, item->key_place, NULL};
}

/* Inherited properties are copied to each heir, so a small file could otherwise ask for their
 * product. */
static void add_property(reader *in, property_list *list, ash_tiled_property property,
                         ash_place place) {
    if (in->properties.count + in->inherited.count < ASH_MAX_TILED_PROPERTIES) {
        PUSH(in, list, property);
    } else {
        report_limit(in, place, ASH_MAX_TILED_PROPERTIES, "properties, with those inherited");
    }
}

span ash__tiled_read_properties(reader *in, const ash_json *owner, const char *file,
                                property_list *list) {
    const uint32_t first = list->count;
    const ash_json *items = ash_json_get(owner, "properties");
    const ash_json *types = ash_json_optional(&in->report, owner, "propertytypes", ASH_JSON_OBJECT);

    for (uint32_t i = 0; items && i < items->count && is_ok(in); i++) {
        const ash_json *item = &items->items[i];
        ash_tiled_property property =
            item->key ? keyed_property(item, types, i) : listed_property(in, item);

        property.file = file;
        add_property(in, list, property, item->place);
    }
    return (span){first, list->count - first};
}

static void inherit_properties(reader *in, span properties, ash_place heir) {
    for (uint32_t i = 0; i < properties.count && is_ok(in); i++) {
        add_property(in, &in->properties, in->inherited.items[properties.first + i], heir);
    }
}

/* ---- Other files ---- */

/* Returns the one part for the file that `name` names, or NULL after a fault. */
static map_part *part_named(reader *in, const ash_json *name) {
    char path[ASH_MAX_SOURCE_PATH + 1];
    ash_error error;
    if (!ash_json_expect(&in->report, name, ASH_JSON_STRING)) {
        return NULL;
    }
    if (ash_files_resolve(in->report.file, name->text, path, &error) != ASH_OK) {
        ash_report_error(&in->report, name->place, &error);
        return NULL;
    }

    /* A path whose key another has taken tries the next. */
    uint64_t key = ash__hash_text(0, path) | 1;
    for (map_part *known; (known = ash__map_get(&in->parts_by_path, key)); key += 2) {
        if (strcmp(known->path, path) == 0) {
            return known;
        }
    }
    if (in->parts_by_path.count == ASH_MAX_TILED_FILES) {
        report_limit(in, name->place, ASH_MAX_TILED_FILES, "tileset and template files");
        return NULL;
    }

    map_part *part = new_block(in, sizeof *part + strlen(path) + 1);
    if (!part || !has_memory(in, ash__map_put(&in->allocator, &in->parts_by_path, key, part))) {
        return NULL;
    }

    part->written = name->text;
    part->path = memcpy(part + 1, path, strlen(path) + 1);
    return part;
}

/* Looks past white space, a byte-order mark, and the zeros of UTF-16. */
static bool is_xml(const ash_source *source) {
    static const char skipped[] = " \t\r\n\xef\xbb\xbf\xfe\xff";
    const unsigned char *bytes = source->data;
    size_t at = 0;

    while (at < source->size && memchr(skipped, bytes[at], sizeof skipped)) {
        at++;
    }
    return at < source->size && bytes[at] == '<';
}

bool ash__tiled_parse(reader *in, ash_source source, ash_json *json) {
    ash_error error;
    source.allocator = in->allocator;
    const ash_xml *xml = is_xml(&source) ? ash_xml_read(&source, &error) : NULL;
    const ash_json *tree = is_xml(&source) ? NULL : ash_json_read(&source, ASH_JSON_TYPED, &error);

    if (xml || tree) {
        *json = xml ? ash__tiled_from_xml(in, xml) : *tree;
    } else {
        ash_report_error(&in->report, (ash_place){0, 0}, &error);
    }
    return is_ok(in) && ash_json_expect(&in->report, json, ASH_JSON_OBJECT);
}

typedef void part_reader(reader *in, map_part *part, const ash_json *json);

/* A file that is not there is no fault: the objects that need it say so. */
static void open_part(reader *in, map_part *part, ash_place place, part_reader *read) {
    if (part->is_opened) {
        return;
    }
    part->is_opened = true;

    ash_error error;
    ash_bytes bytes = {.allocator = in->allocator};
    const ash_status status = ash_files_read(in->files, part->path, &bytes, &error);
    const ash_source source = {bytes.data, bytes.size, part->path, in->allocator};

    if (status == ASH_NOT_FOUND) {
        part->is_missing = true;
    } else if (status != ASH_OK) {
        ash_report_error(&in->report, place, &error);
    } else if (bytes.size > ASH_MAX_TILED_FILE_BYTES - in->part_bytes) {
        report_limit(in, place, ASH_MAX_TILED_FILE_BYTES, "bytes of tileset and template files");
    } else {
        const char *outer_file = in->report.file;
        ash_json json;

        in->part_bytes += bytes.size;
        in->report.file = part->path;
        if (ash__tiled_parse(in, source, &json)) {
            read(in, part, &json);
        }
        in->report.file = outer_file;
    }
    ash_bytes_release(&bytes);
}

/* ---- Tilesets ---- */

static int compare_sort_key(const void *first, const void *second) {
    const sort_key *a = first;
    const sort_key *b = second;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : (a->order > b->order) - (a->order < b->order);
}

/* Returns how many of the sorted items, each of which starts with its key, are at most `number`. */
static uint32_t count_up_to(const void *items, uint32_t count, size_t size, uint32_t number) {
    const sort_key past = {number, UINT32_MAX};
    return (uint32_t)ash_lower_bound(&past, items, count, size, compare_sort_key);
}

static tile_details read_tile(reader *in, const ash_json *tile, sort_key id, const char *file) {
    const ash_tiled_point cut = point_of(in, tile, "width", "height");
    tile_details found = {.id = id, .class_name = class_of(in, tile)};

    found.properties = ash__tiled_read_properties(in, tile, file, &in->inherited);
    found.size = cut.x > 0 ? cut : point_of(in, tile, "imagewidth", "imageheight");
    found.has_image = found.size.x > 0 || ash_json_get(tile, "image");
    return found;
}

static void read_tiles(reader *in, map_part *tileset, const ash_json *json) {
    const uint32_t first = in->tiles.count;
    const ash_json *tiles = ash_json_get(json, "tiles");
    tileset->style = ash__tiled_read_style(in, json);

    /* Before Tiled 1.2, a tile's id is its key. */
    for (uint32_t i = 0; tiles && i < tiles->count && is_ok(in); i++) {
        const ash_json *tile = &tiles->items[i];
        const ash_json *id = ash_json_get(tile, "id");
        const char *digits = tile->key ? tile->key : id ? id->text : "";

        bool negative;
        uint64_t index;
        if (ash__text_whole(digits, strlen(digits), &negative, &index) && !negative &&
            index <= ASH_TILED_GID) {
            const tile_details found =
                read_tile(in, tile, (sort_key){(uint32_t)index, i}, tileset->path);
            PUSH(in, &in->tiles, found);
        }
    }

    tileset->tiles = (span){first, in->tiles.count - first};
    if (tileset->tiles.count > 0) {
        ash_sort(&in->tiles.items[first], tileset->tiles.count, sizeof(tile_details),
                 compare_sort_key);
    }
}

static uint32_t first_gid_of(reader *in, const ash_json *tileset) {
    uint32_t first_gid = 1;
    (void)ash_json_uint32(&in->report, ash_json_get(tileset, "firstgid"), 0, ASH_TILED_GID,
                          &first_gid);
    return first_gid;
}

/* A tileset in a file of its own is only named here. A map that needs nothing from it loads without
 * it. */
static void read_tileset(reader *in, const ash_json *json) {
    const ash_json *source = ash_json_get(json, "source");
    map_part *part = source ? part_named(in, source) : new_block(in, sizeof *part);
    if (!part) {
        return;
    }

    part->first_gid = first_gid_of(in, json);
    if (!source) {
        part->is_opened = true;
        read_tiles(in, part, json);
    }

    const tileset_use use = {{part->first_gid, in->tilesets.count}, part};
    PUSH(in, &in->tilesets, use);
}

/* Sorted by first gid, so that a binary search finds the tileset of a tile. */
void ash__tiled_read_tilesets(reader *in) {
    const ash_json *tilesets =
        ash_json_optional(&in->report, &in->root, "tilesets", ASH_JSON_ARRAY);
    for (uint32_t i = 0; tilesets && i < tilesets->count && is_ok(in); i++) {
        read_tileset(in, &tilesets->items[i]);
    }

    ash_sort(in->tilesets.items, in->tilesets.count, sizeof(tileset_use), compare_sort_key);
    for (uint32_t i = 0; i < in->tilesets.count && is_ok(in); i++) {
        const uint32_t first_gid = in->tilesets.items[i].first_gid.number;
        PUSH(in, &in->first_gids, first_gid);
    }
}

void ash__tiled_read_layer_styles(reader *in) {
    for (uint32_t i = 0; i < in->tilesets.count && is_ok(in); i++) {
        map_part *tileset = in->tilesets.items[i].part;
        open_part(in, tileset, ash_json_get(&in->root, "tilesets")->place, read_tiles);

        const ash_tiled_tileset style = ash__tiled_style_in_layer(&in->map, &tileset->style);
        PUSH(in, &in->layer_styles, style);
    }
}

/* Returns NULL for a tile of which its tileset says nothing. */
static const tile_details *find_tile(const reader *in, const map_part *tileset, uint32_t id) {
    if (tileset->tiles.count == 0) {
        return NULL;
    }

    const tile_details *tiles = &in->tiles.items[tileset->tiles.first];
    const uint32_t count = count_up_to(tiles, tileset->tiles.count, sizeof *tiles, id);
    return count > 0 && tiles[count - 1].id.number == id ? &tiles[count - 1] : NULL;
}

/* A tileset that is missing has no tiles and the default style, so the object is still placed. */
static void inherit_from_tile(reader *in, map_part *tileset, uint32_t id,
                              ash_tiled_object *object) {
    open_part(in, tileset, object->json->place, read_tiles);
    if (tileset->is_missing) {
        object->missing_file = tileset->written;
    }

    const tile_details *tile = find_tile(in, tileset, id);
    ash__tiled_place_tile(&in->map, &tileset->style, tile, object);
    if (tile) {
        object->class_name = object->class_name[0] ? object->class_name : tile->class_name;
        inherit_properties(in, tile->properties, object->json->place);
    }
}

/* ---- Objects and templates ---- */

/* Changes only what `from` gives. To Tiled, an empty name or size does not replace a template's. */
static void read_details(reader *in, const ash_json *from, bool has_template,
                         ash_tiled_object *object) {
    const char *class_name = class_of(in, from);
    const char *name = text_of(in, from, "name");
    const ash_tiled_point size = point_of(in, from, "width", "height");

    object->class_name = class_name[0] ? class_name : object->class_name;
    object->name = name[0] ? name : object->name;
    object->visible = is_visible(in, from, object->visible);
    (void)ash_json_double(&in->report, ash_json_get(from, "rotation"), &object->rotation);
    ash__tiled_read_shape(in, from, object);

    if (!has_template || (size.x > 0 && size.y > 0)) {
        object->width = size.x;
        object->height = size.y;
    }
}

static const ash_tiled_object plain_object = {.name = "", .class_name = "", .visible = true};

static void read_template(reader *in, map_part *part, const ash_json *json) {
    const ash_json *object = ash_json_required(&in->report, json, "object", ASH_JSON_OBJECT);
    const ash_json *tileset = ash_json_optional(&in->report, json, "tileset", ASH_JSON_OBJECT);

    part->is_template = true;
    part->object = plain_object;
    read_details(in, object, false, &part->object);
    part->properties = ash__tiled_read_properties(in, object, part->path, &in->inherited);

    /* A template numbers the tiles for itself. */
    const uint32_t tile = tile_of(in, ash_json_get(object, "gid"));
    const uint32_t first_gid = first_gid_of(in, tileset);
    if (tileset && (tile & ASH_TILED_GID) >= first_gid) {
        part->tileset =
            part_named(in, ash_json_required(&in->report, tileset, "source", ASH_JSON_STRING));
        part->tile_id = (tile & ASH_TILED_GID) - first_gid;
    }

    const bool is_in_map = part->tileset && part->tileset->first_gid != 0;
    part->object.tile = is_in_map ? tile - first_gid + part->tileset->first_gid : tile;
}

/* Starts the object as its template's, and returns that; or NULL when it has none to be had. */
static const map_part *start_object(reader *in, const ash_json *from, ash_tiled_object *object) {
    const ash_json *name = ash_json_get(from, "template");
    map_part *part = name ? part_named(in, name) : NULL;

    *object = plain_object;
    if (!part) {
        return NULL;
    }

    open_part(in, part, name->place, read_template);
    if (part->is_template) {
        *object = part->object;
        return part;
    }

    if (part->is_missing) {
        object->missing_file = name->text;
    } else {
        ash_report_at(&in->report, name->place, "\"%.80s\" is not a template", name->text);
    }
    return NULL;
}

void ash__tiled_read_object(reader *in, const ash_json *from, const char *layer,
                            layer_context around) {
    if (!ash_json_expect(&in->report, from, ASH_JSON_OBJECT)) {
        return;
    }

    ash_tiled_object object;
    const map_part *pattern = start_object(in, from, &object);
    read_details(in, from, pattern != NULL, &object);
    (void)ash_json_uint32(&in->report, ash_json_get(from, "id"), 0, UINT32_MAX, &object.id);
    object.json = from;
    object.layer_name = layer;
    object.x = around.offset.x + number_of(in, from, "x");
    object.y = around.offset.y + number_of(in, from, "y");
    object.visible &= around.visible;

    const uint32_t first_property = in->properties.count;
    const uint32_t tile = tile_of(in, ash_json_get(from, "gid"));
    const uint32_t gid = tile & ASH_TILED_GID;
    const uint32_t below =
        count_up_to(in->tilesets.items, in->tilesets.count, sizeof(tileset_use), gid);

    /* Properties are appended weakest first: the tile's, the template's, and the object's own. */
    object.tile = tile != 0 ? tile : object.tile;
    if (gid != 0 && below > 0) {
        const tileset_use *use = &in->tilesets.items[below - 1];
        inherit_from_tile(in, use->part, gid - use->first_gid.number, &object);
    } else if (gid == 0 && pattern && pattern->tileset) {
        inherit_from_tile(in, pattern->tileset, pattern->tile_id, &object);
    } else if (object.tile & ASH_TILED_GID) {
        ash__tiled_place_tile(&in->map, &(tile_style){.alignment = 0}, NULL, &object);
    } else {
        ash__tiled_place_shape(&in->map, &object);
    }
    if (pattern) {
        inherit_properties(in, pattern->properties, from->place);
    }

    (void)ash__tiled_read_properties(in, from, NULL, &in->properties);
    object.property_count = in->properties.count - first_property;
    PUSH(in, &in->objects, object);
}
