/* scene_tiled.c: imports a Tiled map into a plan: objects as entries, and tile layers as terrain.
 * The map's x and y are the world's, so row 0 of the map is row 0 of the grid. */
#include "sim/formats/text.h"
#include "sim/rules/scene_private.h"

#include <float.h>
#include <inttypes.h>

/* An object of new names, each a string or null, with a table of its keys. */
typedef struct renaming {
    const ash_json *object;
    ash__scene_names keys;
} renaming;

typedef struct import {
    ash__scene_plan *plan;
    const ash__scene_map *map;
    renaming classes;
    renaming properties;
    float cell_size;
    ash_vec3 origin;
} import;

/* The path of a file that was not found stands for the class that it might have given. */
static const char *class_of(const ash_tiled_object *object) {
    return object->missing_file && !object->class_name[0] ? object->missing_file
                                                          : object->class_name;
}

/* ---- Declaring ---- */

static void declare_object(ash__scene_plan *plan, const ash_tiled_object *object,
                           ash__scene_audience audience) {
    const uint32_t index = plan->entries.count;
    const ash__scene_entry entry = {
        .json = object->json, .name = object->name[0] ? object->name : NULL, .audience = audience};
    if (!ash__scene_has_memory(plan, ash__list_push(plan->allocator, &plan->entries, entry))) {
        return;
    }

    /* Names repeat freely in Tiled, which is a fault only when something refers to one. */
    struct ash__scene_name *slot =
        entry.name && class_of(object)[0]
            ? ash__scene_name_add(plan, &plan->entity_names, entry.name, index)
            : NULL;
    if (slot && slot->index != index) {
        slot->index = ASH__SCENE_AMBIGUOUS;
    }
}

static ash_tiled *read_map_file(ash__scene_plan *plan, const ash_json *file,
                                char path[ASH_MAX_SOURCE_PATH + 1]) {
    ash_bytes bytes = {.allocator = *plan->allocator};
    ash_tiled *tiled = NULL;

    if (!plan->is_spent && ash__scene_fetch(plan, file, path, &bytes)) {
        const ash_source source = {bytes.data, bytes.size, path, *plan->allocator};
        ash_error error;
        tiled = ash_tiled_read(&source, &plan->file->files, &error);
        if (!tiled) {
            ash_report_error(&plan->report, (ash_place){0, 0}, &error);
        }
    }
    ash_bytes_release(&bytes);
    return tiled;
}

static void charge_tiles(ash__scene_plan *plan, const ash_tiled *tiled) {
    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        for (uint32_t k = 0; k < tiled->tile_layers[i].chunk_count; k++) {
            const ash_tiled_chunk *chunk = &tiled->tile_layers[i].chunks[k];
            ash__scene_charge(plan, (uint64_t)chunk->width * chunk->height * sizeof *chunk->tiles);
        }
    }
}

void ash__scene_map_declare(ash__scene_plan *plan, const ash_json *json) {
    static const char *const keys[] = {"file",       "classes", "properties",
                                       "navigation", "heights", "cell_size",
                                       "origin",     "for",     NULL};
    (void)ash_json_check_keys(&plan->report, json, keys);
    const ash_json *file = ash_json_required(&plan->report, json, "file", ASH_JSON_STRING);
    const ash__scene_audience audience = ash__scene_audience_of(plan, json);

    char path[ASH_MAX_SOURCE_PATH + 1];
    ash__scene_map map = {json, read_map_file(plan, file, path), NULL, plan->entries.count,
                          audience};
    if (!map.tiled) {
        return;
    }

    map.path = ash__copy_text(plan->allocator, path);
    if (!ash__scene_has_memory(plan,
                               map.path && ash__list_push(plan->allocator, &plan->maps, map))) {
        ash__release_text(plan->allocator, map.path);
        ash_tiled_destroy(map.tiled);
        return;
    }

    charge_tiles(plan, map.tiled);
    for (uint32_t i = 0; i < map.tiled->object_count && !plan->is_spent; i++) {
        declare_object(plan, &map.tiled->objects[i], audience);
    }
}

/* ---- Properties ---- */

static renaming read_renaming(ash__scene_plan *plan, const ash_json *json, const char *key) {
    renaming names = {.object = ash_json_optional(&plan->report, json, key, ASH_JSON_OBJECT)};

    for (uint32_t i = 0; names.object && i < names.object->count; i++) {
        const ash_json *item = &names.object->items[i];
        if (item->type == ASH_JSON_NULL || ash_json_expect(&plan->report, item, ASH_JSON_STRING)) {
            (void)ash__scene_name_add(plan, &names.keys, item->key, i);
        }
    }
    return names;
}

/* Returns the name to use, or NULL for one to ignore. "*" stands for all that are not listed. */
static const char *renamed(const ash__scene_plan *plan, const renaming *names, const char *name) {
    const struct ash__scene_name *slot = ash__scene_name_get(plan, &names->keys, name);
    slot = slot ? slot : ash__scene_name_get(plan, &names->keys, "*");
    if (!slot) {
        return name;
    }

    const ash_json *item = &names->object->items[slot->index];
    return item->type == ASH_JSON_NULL ? NULL : item->text;
}

/* Old maps hold every value as a string, and an empty one is how Tiled says "none". */
static ash_json retyped(const ash_tiled_property *property, const ash_field *field) {
    ash_json value = *property->value;
    value.key = property->name;
    if (value.type != ASH_JSON_STRING || field->type == ASH_TEXT) {
        return value;
    }

    double number;
    if (field->type == ASH_ENTITY || field->type == ASH_ASSET) {
        value.type = value.length == 0 ? ASH_JSON_NULL : ASH_JSON_STRING;
    } else if (strcmp(value.text, "true") == 0 || strcmp(value.text, "false") == 0) {
        value.type = ASH_JSON_BOOL;
    } else if (value.length > 0 &&
               ash_text_double(value.text, value.length, &number) == value.length) {
        value.type = ASH_JSON_NUMBER;
    }
    return value;
}

static void set_field(ash__scene_plan *plan, const ash_component *component, const char *name,
                      const ash_tiled_property *property) {
    ash_error unknown;
    const ash_field *field = ash_field_find(component, name, NULL);
    field =
        field ? field : ash_field_find(ash_component_flat(plan->world, component), name, &unknown);
    if (!field) {
        ash_report_at(&plan->report, property->place, "%s", unknown.message);
        return;
    }
    if (component->flags & ASH_BUFFER) {
        ash_report_at(&plan->report, property->place, "%s is a buffer, which a property cannot set",
                      component->name);
        return;
    }

    const ash_json value = retyped(property, field);
    const ash_handle_names names = ash__scene_handle_names(plan);
    void *data = ash__scene_draft_edit(plan, component);
    if (data) {
        (void)ash_json_field(&plan->report, &value, field, &names, data);
    }
}

/* Sets "component.field", adding the component if the descriptor lacks it. */
static void set_full_field(ash__scene_plan *plan, const char *name, const char *dot,
                           const ash_tiled_property *property) {
    char component_name[ASH_MAX_NAME + 2] = "";
    memcpy(component_name, name, ASH__MIN((size_t)(dot - name), sizeof component_name - 1));

    const ash_component *component =
        ash__scene_component(plan, component_name, property->place, false);
    if (component) {
        set_field(plan, component, dot + 1, property);
    }
}

/* Finds up to two of the draft's components that have the field, and offers all the fields. */
static void find_owners(const ash__scene_plan *plan, const ash_component *owners[2],
                        ash__nearest *nearest) {
    const ash__scene_span draft = ash__scene_draft(plan);

    for (uint32_t i = 0; i < draft.count; i++) {
        const ash__scene_value *value = &plan->values.items[draft.first + i];
        if (value->baker || value->component->flags & ASH_BUFFER) {
            continue;
        }

        if (ash_field_find(value->component, nearest->wanted, NULL)) {
            owners[owners[0] != NULL] = value->component;
        }
        for (uint32_t k = 0; !owners[0] && k < value->component->field_count; k++) {
            ash__nearest_offer(nearest, value->component->fields[k].name);
        }
    }
}

/* Names of components and of nested fields may both hold dots. */
static const char *find_end_of_component(const ash__scene_plan *plan, const char *name) {
    const char *dot = strchr(name, '.');

    for (char start[ASH_MAX_NAME + 1]; dot && dot - name <= ASH_MAX_NAME && strchr(dot + 1, '.');) {
        memcpy(start, name, (size_t)(dot - name));
        start[dot - name] = '\0';
        if (ash_component_find(plan->world, start, NULL)) {
            break;
        }
        dot = strchr(dot + 1, '.');
    }
    return dot;
}

static void set_property(ash__scene_plan *plan, const char *name,
                         const ash_tiled_property *property) {
    const char *dot = find_end_of_component(plan, name);
    if (dot) {
        set_full_field(plan, name, dot, property);
        return;
    }

    const ash_component *owners[2] = {NULL, NULL};
    ash__nearest nearest = {.wanted = name};
    find_owners(plan, owners, &nearest);

    if (owners[1]) {
        ash_report_at(&plan->report, property->place, "write \"%s.%s\" or \"%s.%s\"",
                      owners[0]->name, name, owners[1]->name, name);
    } else if (owners[0]) {
        set_field(plan, owners[0], name, property);
    } else if (ash_component_find(plan->world, name, NULL)) {
        const ash_component *whole = ash__scene_component(plan, name, property->place, false);
        if (whole) {
            ash__scene_draft_component(plan, whole, property->value);
        }
    } else {
        ash_report_at(&plan->report, property->place,
                      "no component of this class has a field \"%.63s\"%s", name,
                      ash__nearest_hint(&nearest));
    }
}

/* ---- Objects ---- */

static bool is_isometric(const ash_tiled *tiled) {
    return strcmp(tiled->orientation, "isometric") == 0;
}

static bool fits_float(double value) {
    return value >= -FLT_MAX && value <= FLT_MAX;
}

/* An entity stands at the middle of its object, which Tiled turns about a corner. */
static void place_object(const import *from, const ash_tiled_object *object) {
    const ash_tiled *tiled = from->map->tiled;
    const double turn = fits_float(object->rotation) ? object->rotation : 0;
    const ash_quat rotation = ash_quat_yaw((float)turn * (ASH_PI / 180));
    const ash_vec3 along = ash_quat_rotate(rotation, ash_vec3_make(1, 0, 0));

    /* In an isometric map a tile stands on its point, and both axes count in tile heights. */
    const bool has_tile = (object->tile & ASH_TILED_GID) != 0;
    const double half = has_tile && is_isometric(tiled) ? 0 : 0.5;
    const double across = object->width * half;
    const double down = object->height * (has_tile ? -half : half);
    const double pixels_x = is_isometric(tiled) ? tiled->tile_height : tiled->tile_width;

    const double x = (object->x + across * along.x - down * along.y) / pixels_x;
    const double y = (object->y + across * along.y + down * along.x) / tiled->tile_height;
    const double world_x = from->origin.x + x * from->cell_size;
    const double world_y = from->origin.y + y * from->cell_size;

    ash_transform *transform = ash__scene_draft_edit(from->plan, ASH_ID(ash_transform));
    if (!fits_float(world_x) || !fits_float(world_y)) {
        ash_report_at(&from->plan->report, object->json->place, "this object is too far away");
    } else if (transform) {
        const float z = from->origin.z + transform->position.z;
        *transform = (ash_transform){{(float)world_x, (float)world_y, z}, rotation};
    }
}

static void import_object(const import *from, const ash_tiled_object *object,
                          ash__scene_entry *entry) {
    ash__scene_plan *plan = from->plan;
    const char *class_name =
        class_of(object)[0] ? renamed(plan, &from->classes, class_of(object)) : NULL;

    const char *missing = object->missing_file;
    if (missing && renamed(plan, &from->classes, missing) == missing) {
        ash_report_at(&plan->report, object->json->place,
                      "this object inherits from \"%.120s\", which was not found: supply it, embed "
                      "the tileset or detach the template in Tiled, or list that path under the "
                      "map's \"classes\" to do without it",
                      missing);
        return;
    }

    ash__scene_span inherited;
    if (!class_name ||
        !ash__scene_descriptor_values(plan, class_name, object->json->place, &inherited)) {
        return;
    }

    ash__scene_draft_begin(plan, inherited);
    place_object(from, object);
    for (uint32_t i = 0; i < object->property_count && !plan->is_spent; i++) {
        const ash_tiled_property *property = &object->properties[i];
        const char *name = renamed(plan, &from->properties, property->name);
        if (name) {
            plan->report.file = property->file ? property->file : from->map->path;
            set_property(plan, name, property);
        }
    }
    plan->report.file = from->map->path;

    entry->wanted = true;
    ash__scene_entry_finish(plan, entry);
}

/* The scene's descriptors are built on first use, and their faults are the scene file's. */
static void build_descriptors(const import *from) {
    const ash_tiled *tiled = from->map->tiled;

    for (uint32_t i = 0; i < tiled->object_count; i++) {
        const char *name = renamed(from->plan, &from->classes, class_of(&tiled->objects[i]));
        ash__scene_span values;
        if (name && ash__scene_name_get(from->plan, &from->plan->descriptor_names, name)) {
            (void)ash__scene_descriptor_values(from->plan, name, from->map->json->place, &values);
        }
    }
}

static void import_objects(const import *from) {
    ash__scene_plan *plan = from->plan;
    const ash__scene_map *map = from->map;
    build_descriptors(from);

    for (uint32_t i = 0; i < map->tiled->object_count; i++) {
        const ash_json *id = ash_json_get(map->tiled->objects[i].json, "id");
        if (id) {
            (void)ash__scene_name_add(plan, &plan->object_ids, id->text, map->first_entry + i);
        }
    }

    const char *scene_file = plan->report.file;
    plan->report.file = map->path;
    for (uint32_t i = 0; i < map->tiled->object_count && !plan->is_spent; i++) {
        import_object(from, &map->tiled->objects[i], &plan->entries.items[map->first_entry + i]);
    }
    plan->report.file = scene_file;
    ash__scene_names_release(plan, &plan->object_ids);
}

/* ---- Terrain ---- */

/* In tiles: from `low` up to but not including `high`. */
typedef struct bounds {
    int64_t low[2];
    int64_t high[2];
} bounds;

static const ash_tiled_layer *find_layer(const import *from, const char *key) {
    const ash_tiled *tiled = from->map->tiled;
    const ash_json *name =
        ash_json_optional(&from->plan->report, from->map->json, key, ASH_JSON_STRING);
    if (!name) {
        return NULL;
    }

    ash__nearest nearest = {.wanted = name->text};
    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        if (strcmp(tiled->tile_layers[i].name, name->text) == 0) {
            return &tiled->tile_layers[i];
        }
        ash__nearest_offer(&nearest, tiled->tile_layers[i].name);
    }

    ash_report_at(&from->plan->report, name->place, "%s has no tile layer \"%.63s\"%s",
                  from->map->path, name->text, ash__nearest_hint(&nearest));
    return NULL;
}

/* The grid covers every tile layer, since an infinite map has no chunk where a layer is empty. */
static bounds bounds_of(const ash_tiled *tiled) {
    bounds all = {{INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN}};

    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        for (uint32_t k = 0; k < tiled->tile_layers[i].chunk_count; k++) {
            const ash_tiled_chunk *chunk = &tiled->tile_layers[i].chunks[k];
            all.low[0] = ASH__MIN(all.low[0], chunk->x);
            all.low[1] = ASH__MIN(all.low[1], chunk->y);
            all.high[0] = ASH__MAX(all.high[0], (int64_t)chunk->x + chunk->width);
            all.high[1] = ASH__MAX(all.high[1], (int64_t)chunk->y + chunk->height);
        }
    }
    return all.low[0] <= all.high[0] ? all : (bounds){{0, 0}, {tiled->width, tiled->height}};
}

/* Returns 0 for no tile, and otherwise the tile's number in its tileset, counted from 1. */
static uint32_t level_of(const ash_tiled *tiled, uint32_t gid) {
    uint32_t low = 0;
    for (uint32_t high = tiled->tileset_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (tiled->first_gids[middle] <= gid) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return gid == 0 || low == 0 ? gid : gid - tiled->first_gids[low - 1] + 1;
}

/* Writes each tile's level to its cell, at most 255, and returns the highest. */
static uint32_t paint_levels(const ash_tiled *tiled, const ash_tiled_layer *layer, bounds grid,
                             uint8_t *cells) {
    const int64_t width = grid.high[0] - grid.low[0];
    uint32_t highest = 0;

    for (uint32_t k = 0; layer && k < layer->chunk_count; k++) {
        const ash_tiled_chunk *chunk = &layer->chunks[k];
        for (uint32_t i = 0; i < chunk->width * chunk->height; i++) {
            const int64_t x = chunk->x - grid.low[0] + i % chunk->width;
            const int64_t y = chunk->y - grid.low[1] + i / chunk->width;
            const uint32_t level = level_of(tiled, chunk->tiles[i] & ASH_TILED_GID);

            cells[y * width + x] = (uint8_t)ASH__MIN(level, UINT8_MAX);
            highest = ASH__MAX(highest, level);
        }
    }
    return highest;
}

static bool can_make_terrain(const import *from, int64_t width, int64_t height) {
    ash__scene_plan *plan = from->plan;
    const ash_place place = from->map->json->place;

    if (plan->terrain.open || ash_resource(plan->world, ash_terrain)) {
        ash_report_at(&plan->report, place, "a world has one terrain, and there is one already");
        return false;
    }
    if (width < 1 || height < 1 || width > ASH_MAX_GRID_SIDE || height > ASH_MAX_GRID_SIDE ||
        width * height > ASH_MAX_GRID_CELLS) {
        ash_report_at(&plan->report, place,
                      "the tiles span %" PRId64 " by %" PRId64
                      " cells; terrain has 1 to %d a side, and %d in all",
                      width, height, ASH_MAX_GRID_SIDE, ASH_MAX_GRID_CELLS);
        return false;
    }
    return true;
}

static void import_terrain(const import *from) {
    ash__scene_plan *plan = from->plan;
    const ash_tiled *tiled = from->map->tiled;
    const ash_tiled_layer *walls = find_layer(from, "navigation");
    const ash_tiled_layer *hills = find_layer(from, "heights");

    const bounds grid = bounds_of(tiled);
    const int64_t width = grid.high[0] - grid.low[0];
    const int64_t height = grid.high[1] - grid.low[1];
    if ((!walls && !hills) || !can_make_terrain(from, width, height)) {
        return;
    }

    const size_t cells = (size_t)(width * height);
    uint8_t *open = ash__obtain(plan->allocator, cells, 2);
    if (!open) {
        (void)ash__scene_has_memory(plan, false);
        return;
    }

    (void)paint_levels(tiled, walls, grid, open);
    for (size_t i = 0; i < cells; i++) {
        open[i] = !open[i];
    }
    if (paint_levels(tiled, hills, grid, open + cells) > UINT8_MAX) {
        ash_report_at(
            &plan->report, from->map->json->place,
            "heights come from the first %d tiles of a tileset, and \"%.63s\" uses a later one",
            UINT8_MAX, hills->name);
    }

    const ash_vec3 corner = {(float)grid.low[0] * from->cell_size,
                             (float)grid.low[1] * from->cell_size, 0};
    plan->terrain = (ash_terrain_map){(uint32_t)width,
                                      (uint32_t)height,
                                      open,
                                      hills ? open + cells : NULL,
                                      from->cell_size,
                                      ash_vec3_add(from->origin, corner)};
}

/* ---- The map ---- */

static bool read_scale(import *from) {
    ash_report *report = &from->plan->report;
    const ash_json *json = from->map->json;
    const ash_tiled *tiled = from->map->tiled;

    const ash_json *cell_size = ash_json_get(json, "cell_size");
    ash__scene_read_vector(from->plan, ash_json_get(json, "origin"), &from->origin);
    if (ash_json_float(report, cell_size, &from->cell_size) && from->cell_size <= 0) {
        ash_report_at(report, cell_size->place, "\"cell_size\" must be more than 0");
    }

    const bool is_square = strcmp(tiled->orientation, "orthogonal") == 0 || is_isometric(tiled);
    if (!is_square || tiled->tile_width == 0 || tiled->tile_height == 0) {
        ash_report_at(report, json->place,
                      "%s: a scene takes orthogonal and isometric maps whose tiles have a size",
                      from->map->path);
        return false;
    }
    return true;
}

void ash__scene_map_import(ash__scene_plan *plan, const ash__scene_map *map) {
import from = {.plan = plan, .map = map, .cell_size = 1 };
    from.classes = read_renaming(plan, map->json, "classes");
    from.properties = read_renaming(plan, map->json, "properties");

    if (read_scale(&from) && ash__scene_wants(plan, map->audience)) {
        import_objects(&from);
        if (plan->file->side != ASH_SCENE_REPLICA || map->audience == ASH__FOR_CLIENT) {
            import_terrain(&from);
        }
    }

    ash__scene_names_release(plan, &from.classes.keys);
    ash__scene_names_release(plan, &from.properties.keys);
}
