/* scene_tiled.c: imports a Tiled map into a plan: objects as entries, and tile layers as terrain.
 * The map's x and y are the world's, so row 0 of the map is row 0 of the grid. */
#include "sim/formats/text.h"
#include "sim/rules/scene/plan.h"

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
    const ash__scene_entry entry = {.json = object->json,
                                    .name = object->name[0] ? object->name : NULL,
                                    .audience = audience,
                                    .is_classless = !class_of(object)[0]};
    if (!ash__scene_has_memory(plan, ash_list_push(plan->allocator, &plan->entries, entry))) {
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
            ash__scene_report(plan, (ash_place){0, 0}, &error);
        }
    }
    ash_bytes_release(&bytes);
    return tiled;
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
                               map.path && ash_list_push(plan->allocator, &plan->maps, map))) {
        ash__release_text(plan->allocator, map.path);
        ash_tiled_destroy(map.tiled);
        return;
    }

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
    memcpy(component_name, name, ASH_MIN((size_t)(dot - name), sizeof component_name - 1));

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

/* Turns map pixels into tiles. */
static ash_tiled_point in_tiles(const ash_tiled *tiled, ash_tiled_point pixels) {
    const double across = is_isometric(tiled) ? tiled->tile_height : tiled->tile_width;
    return (ash_tiled_point){pixels.x / across, pixels.y / tiled->tile_height};
}

/* Turns a distance on the screen as Tiled turns an object, and gives it in map pixels. */
static ash_tiled_point turned(const ash_tiled *tiled, ash_quat turn, ash_tiled_point screen) {
    const ash_vec3 along = ash_quat_rotate(turn, ash_vec3_make(1, 0, 0));

    return ash_tiled_unproject(tiled, (ash_tiled_point){screen.x * along.x - screen.y * along.y,
                                                        screen.x * along.y + screen.y * along.x});
}

/* Where tiles are not drawn square, an angle on the screen is another on the ground. */
static ash_quat turn_on_ground(const ash_tiled *tiled, ash_quat turn) {
    if (turn.z == 0 || (!is_isometric(tiled) && tiled->tile_width == tiled->tile_height)) {
        return turn;
    }

    const ash_tiled_point x_axis = {tiled->tile_width,
                                    is_isometric(tiled) ? tiled->tile_height : 0};
    const ash_tiled_point ahead = in_tiles(tiled, turned(tiled, turn, x_axis));
    return ash_quat_yaw(ash_atan2((float)ahead.y, (float)ahead.x));
}

/* An entity stands at the middle of its object. A tile on an isometric map is a picture of
 * something upright, so there it stands at the middle of the bottom edge. */
static void place_object(const import *from, const ash_tiled_object *object) {
    const ash_tiled *tiled = from->map->tiled;
    const double degrees = fits_float(object->rotation) ? object->rotation : 0;
    const ash_quat turn = ash_quat_yaw((float)degrees * (ASH_PI / 180));

    const bool is_upright = is_isometric(tiled) && (object->tile & ASH_TILED_GID) != 0;
    const double down = object->middle.y + (is_upright ? object->height / 2 : 0);
    const ash_tiled_point reach = turned(tiled, turn, (ash_tiled_point){object->middle.x, down});
    const ash_tiled_point at =
        in_tiles(tiled, (ash_tiled_point){object->x + reach.x, object->y + reach.y});
    const double x = from->origin.x + at.x * from->cell_size;
    const double y = from->origin.y + at.y * from->cell_size;

    ash_transform *transform = ash__scene_draft_edit(from->plan, ASH_ID(ash_transform));
    if (object->is_unsized) {
        ash_report_at(&from->plan->report, object->json->place,
                      "this object's place depends on the size of its tile's image, which the "
                      "tileset does not give: save the tileset again in Tiled");
    } else if (!fits_float(x) || !fits_float(y)) {
        ash_report_at(&from->plan->report, object->json->place, "this object is too far away");
    } else if (transform) {
        const float z = from->origin.z + transform->position.z;
        *transform = (ash_transform){{(float)x, (float)y, z}, turn_on_ground(tiled, turn)};
    }
}

/* A property replaces an inherited one of its name whole, though it be a class with other members.
 * The one replaced still adds its component, since the properties between them may name a field. */
static void set_properties(const import *from, const ash_tiled_object *object) {
    static const ash_json no_members = {.type = ASH_JSON_OBJECT, .text = ""};
    ash__scene_plan *plan = from->plan;
    ash__scene_names latest = {NULL, 0, 0};

    for (uint32_t i = object->property_count; i-- > 0;) {
        (void)ash__scene_name_add(plan, &latest, object->properties[i].name, i);
    }

    for (uint32_t i = 0; i < object->property_count && !plan->is_spent; i++) {
        ash_tiled_property property = object->properties[i];
        if (property.value->type == ASH_JSON_OBJECT &&
            ash__scene_name_get(plan, &latest, property.name)->index != i) {
            property.value = &no_members;
        }

        const char *name = renamed(plan, &from->properties, property.name);
        if (name) {
            plan->report.file = property.file ? property.file : from->map->path;
            set_property(plan, name, &property);
        }
    }

    plan->report.file = from->map->path;
    ash__scene_names_release(plan, &latest);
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

    if (strlen(object->name) > ASH_MAX_NAME) {
        ash_report_at(&plan->report, object->json->place, "a name has 1 to %d bytes", ASH_MAX_NAME);
    }

    ash__scene_draft_begin(plan, inherited);
    place_object(from, object);
    set_properties(from, object);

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

/* The cells from `low` up to but not including `high`. Cell (0, 0) starts at `shift`, in tiles. */
typedef struct grid {
    int64_t low[2];
    int64_t high[2];
    ash_tiled_point shift;
    uint8_t *cells; /* NULL while it is being measured. */
} grid;

/* Returns the name of the tile layers that the key chooses, or NULL. */
static const char *layer_name(const import *from, const char *key) {
    const ash_tiled *tiled = from->map->tiled;
    const ash_json *name =
        ash_json_optional(&from->plan->report, from->map->json, key, ASH_JSON_STRING);
    if (!name) {
        return NULL;
    }

    ash__nearest nearest = {.wanted = name->text};
    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        if (strcmp(tiled->tile_layers[i].name, name->text) == 0) {
            return name->text;
        }
        ash__nearest_offer(&nearest, tiled->tile_layers[i].name);
    }

    ash_report_at(&from->plan->report, name->place, "%s has no tile layer \"%.63s\"%s",
                  from->map->path, name->text, ash__nearest_hint(&nearest));
    return NULL;
}

static bool is_named(const ash_tiled_layer *layer, const char *name) {
    return name && strcmp(layer->name, name) == 0;
}

/* A half goes towards zero. What is further off than any terrain reaches stays that far off. */
static int64_t nearest_cell(double tiles) {
    const double size = tiles < 0 ? -tiles : tiles;
    const int64_t whole = size < INT32_MAX ? (int64_t)size : INT32_MAX;
    return (whole + (size - (double)whole > 0.5)) * (tiles < 0 ? -1 : 1);
}

/* Returns the fraction of a cell by which a layer is off the map's grid. */
static ash_tiled_point fraction_off(const ash_tiled *tiled, const ash_tiled_layer *layer,
                                    ash_tiled_point shift) {
    const ash_tiled_point offset = in_tiles(tiled, layer->offset);
    const ash_tiled_point off = {offset.x - shift.x, offset.y - shift.y};

    return (ash_tiled_point){off.x - (double)nearest_cell(off.x),
                             off.y - (double)nearest_cell(off.y)};
}

/* Shifts the grid to fit the layers that make the terrain, which must agree on that. */
static bool align_grid(const import *from, const char *walls, const char *hills, grid *ground) {
    const double tolerance = 1.0 / 1024;
    const ash_tiled *tiled = from->map->tiled;
    const ash_tiled_layer *first = NULL;

    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        const ash_tiled_layer *layer = &tiled->tile_layers[i];
        if (!is_named(layer, walls) && !is_named(layer, hills)) {
            continue;
        }

        const ash_tiled_point off = fraction_off(tiled, layer, ground->shift);
        const double distance_squared = off.x * off.x + off.y * off.y;
        if (!(distance_squared <= 1)) {
            ash_report_at(&from->plan->report, from->map->json->place,
                          "%s: the layer \"%.63s\" is too far away", from->map->path, layer->name);
            return false;
        }

        if (!first) {
            first = layer;
            ground->shift = off;
        } else if (distance_squared > tolerance * tolerance) {
            ash_report_at(
                &from->plan->report, from->map->json->place,
                "%s: the offsets of the layers \"%.40s\" and \"%.40s\" differ by part of a "
                "tile, and terrain has one grid",
                from->map->path, first->name, layer->name);
            return false;
        }
    }
    return true;
}

static void include_cells(grid *ground, int64_t x, int64_t y, uint32_t width, uint32_t height) {
    ground->low[0] = ASH_MIN(ground->low[0], x);
    ground->low[1] = ASH_MIN(ground->low[1], y);
    ground->high[0] = ASH_MAX(ground->high[0], x + width);
    ground->high[1] = ASH_MAX(ground->high[1], y + height);
}

/* Gives the cell of a chunk's first tile. */
static void find_corner(const ash_tiled *tiled, const ash_tiled_layer *layer,
                        const ash_tiled_chunk *chunk, const grid *ground, int64_t corner[2]) {
    const ash_tiled_point offset = in_tiles(tiled, layer->offset);

    corner[0] = chunk->x + nearest_cell(offset.x - ground->shift.x);
    corner[1] = chunk->y + nearest_cell(offset.y - ground->shift.y);
}

/* The grid covers every tile layer, since an infinite map has no chunk where a layer is empty. */
static void cover_map(const ash_tiled *tiled, grid *ground) {
    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        const ash_tiled_layer *layer = &tiled->tile_layers[i];
        for (uint32_t k = 0; k < layer->chunk_count; k++) {
            int64_t corner[2];
            find_corner(tiled, layer, &layer->chunks[k], ground, corner);
            include_cells(ground, corner[0], corner[1], layer->chunks[k].width,
                          layer->chunks[k].height);
        }
    }
    if (!tiled->infinite || ground->low[0] > ground->high[0]) {
        include_cells(ground, 0, 0, tiled->width, tiled->height);
    }
}

/* Returns how far a tileset's offset moves a wall, in tiles. Most such offsets only line the art up
 * with its cell, so a tile that is still drawn over the middle of its cell stays there. */
static ash_tiled_point drift_of(const ash_tiled *tiled, const ash_tiled_tileset *tileset) {
    const double right = tiled->tile_width / 2.0 - tileset->offset.x;
    const double up = tiled->tile_height / 2.0 + tileset->offset.y;

    if (right > 0 && right < tileset->tile_size.x && up > 0 && up < tileset->tile_size.y) {
        return (ash_tiled_point){0, 0};
    }
    return in_tiles(tiled, ash_tiled_unproject(tiled, tileset->offset));
}

/* Returns the tile's number in its tileset, counted from 1, and adds that tileset's drift. */
static uint32_t level_of(const ash_tiled *tiled, uint32_t gid, int64_t cell[2]) {
    uint32_t low = 0;
    for (uint32_t high = tiled->tileset_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (tiled->first_gids[middle] <= gid) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0) {
        return gid;
    }

    const ash_tiled_tileset *tileset = &tiled->tilesets[low - 1];
    if (tileset->offset.x != 0 || tileset->offset.y != 0) {
        const ash_tiled_point drift = drift_of(tiled, tileset);
        cell[0] += nearest_cell(drift.x);
        cell[1] += nearest_cell(drift.y);
    }
    return gid - tiled->first_gids[low - 1] + 1;
}

static uint32_t paint_chunk(const ash_tiled *tiled, const ash_tiled_layer *layer,
                            const ash_tiled_chunk *chunk, grid *ground) {
    const int64_t width = ground->high[0] - ground->low[0];
    uint32_t highest = 0;
    int64_t corner[2];

    find_corner(tiled, layer, chunk, ground, corner);
    for (uint32_t i = 0; i < chunk->width * chunk->height; i++) {
        const uint32_t gid = chunk->tiles[i] & ASH_TILED_GID;
        if (gid == 0) {
            continue;
        }

        int64_t cell[2] = {corner[0] + i % chunk->width, corner[1] + i / chunk->width};
        const uint32_t level = level_of(tiled, gid, cell);
        highest = ASH_MAX(highest, level);
        if (ground->cells) {
            ground->cells[(cell[1] - ground->low[1]) * width + cell[0] - ground->low[0]] =
                (uint8_t)ASH_MIN(level, UINT8_MAX);
        } else {
            include_cells(ground, cell[0], cell[1], 1, 1);
        }
    }
    return highest;
}

/* Writes the level of each tile in the layers of that name to its cell, at most 255, and returns
 * the highest. A grid that has no cells yet grows to hold them instead. */
static uint32_t paint_levels(const ash_tiled *tiled, const char *name, grid *ground) {
    uint32_t highest = 0;

    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        const ash_tiled_layer *layer = &tiled->tile_layers[i];
        const uint32_t count = is_named(layer, name) ? layer->chunk_count : 0;

        for (uint32_t k = 0; k < count; k++) {
            const uint32_t level = paint_chunk(tiled, layer, &layer->chunks[k], ground);
            highest = ASH_MAX(highest, level);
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
    const char *walls = layer_name(from, "navigation");
    const char *hills = layer_name(from, "heights");

    grid ground = {.low = {INT32_MAX, INT32_MAX}, .high = {INT32_MIN, INT32_MIN}};
    if ((!walls && !hills) || !align_grid(from, walls, hills, &ground)) {
        return;
    }

    cover_map(tiled, &ground);
    (void)paint_levels(tiled, walls, &ground);
    if (paint_levels(tiled, hills, &ground) > UINT8_MAX) {
        ash_report_at(
            &plan->report, from->map->json->place,
            "heights come from the first %d tiles of a tileset, and \"%.63s\" uses a later one",
            UINT8_MAX, hills);
    }

    const int64_t width = ground.high[0] - ground.low[0];
    const int64_t height = ground.high[1] - ground.low[1];
    if (!can_make_terrain(from, width, height)) {
        return;
    }

    const size_t cells = (size_t)(width * height);
    uint8_t *open = ash_obtain(plan->allocator, cells, 2);
    if (!open) {
        (void)ash__scene_has_memory(plan, false);
        return;
    }

    ash__scene_charge(plan, 2 * (uint64_t)cells); /* For the world's copy. */
    ground.cells = open + cells;
    (void)paint_levels(tiled, hills, &ground);
    ground.cells = open;
    (void)paint_levels(tiled, walls, &ground);
    for (size_t i = 0; i < cells; i++) {
        open[i] = !open[i];
    }

    const ash_vec3 corner = {(float)((double)ground.low[0] + ground.shift.x) * from->cell_size,
                             (float)((double)ground.low[1] + ground.shift.y) * from->cell_size, 0};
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
