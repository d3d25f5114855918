/* maps.c: imports the objects of a Tiled map as entries of a plan. An object's class names a
 * descriptor, and its properties set fields. Every object has an entry, even one that is skipped,
 * so an object's index in the map gives its entry. */
#include "sim/formats/text.h"
#include "sim/rules/scene/read.h"
#include "sim/rules/scene/values.h"

/* An object of new names, each a string or null, with a table of its keys. */
typedef struct renaming {
    const ash_json *object;
    ash_registry keys;
} renaming;

typedef struct renamings {
    renaming classes;
    renaming properties;
} renamings;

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
    if (!ash__scene_push(plan, entries, entry)) {
        return;
    }

    /* Names repeat freely in Tiled, which is a fault only when something refers to one. */
    const uint32_t holder = entry.name && !entry.is_classless
                                ? ash__scene_name_add(plan, &plan->entity_names, entry.name, index)
                                : index;
    if (holder != index && holder != ASH__NO_INDEX) {
        plan->entries.items[holder].is_ambiguous = true;
    }
}

static ash_tiled *read_map_file(ash__scene_plan *plan, const ash_json *file,
                                char path[ASH_MAX_SOURCE_PATH + 1]) {
    ash_bytes bytes = {.allocator = plan->allocator};
    ash_tiled *tiled = NULL;

    if (!plan->exhausted && ash__scene_fetch(plan, file, path, &bytes)) {
        const ash_source source = {bytes.data, bytes.size, path, plan->allocator};
        ash_error error;
        tiled = ash_tiled_read(&source, &plan->file->files, &error);
        if (!tiled) {
            ash__scene_report(plan, (ash_place){0, 0}, &error);
        }
    }
    ash_bytes_release(&bytes);
    return tiled;
}

/* A map is read on every side, since the scene's entities may refer to its objects by name. */
void ash__scene_map_declare(ash__scene_plan *plan, const ash_json *json) {
    static const char *const keys[] = {
        "file",         "classes",     "properties", "navigation", "heights", "cell_size",
        "level_height", "wall_height", "origin",     "for",        NULL};
    (void)ash_json_check_keys(&plan->report, json, keys);
    const ash_json *file = ash_json_required(&plan->report, json, "file", ASH_JSON_STRING);
    const ash__scene_audience audience = ash__scene_audience_of(plan, json);

    char path[ASH_MAX_SOURCE_PATH + 1];
    ash__scene_map map = {json, read_map_file(plan, file, path), NULL, plan->entries.count,
                          audience};
    map.path = map.tiled ? ash__copy_text(&plan->allocator, path) : NULL;
    if (!map.tiled || !ash__scene_has_memory(plan, map.path != NULL) ||
        !ash__scene_push(plan, maps, map)) {
        return;
    }

    for (uint32_t i = 0; i < map.tiled->object_count && !plan->exhausted; i++) {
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
static const char *renamed(const renaming *names, const char *name) {
    uint32_t index = ash__index_of(&names->keys, name);
    index = index == ASH__NO_INDEX ? ash__index_of(&names->keys, "*") : index;
    if (index == ASH__NO_INDEX) {
        return name;
    }

    const ash_json *item = &names->object->items[index];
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

/* A colour that is not set is an empty string. */
static bool is_given(const ash_tiled_property *property, const ash_field *field) {
    return property->value && (property->value->length > 0 || field->type == ASH_TEXT ||
                               strcmp(property->type, "color") != 0);
}

/* A field of a nested struct is found by its flat name, such as "wheels[2].radius". */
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
        ash_report_at(&plan->report, property->place,
                      "%s is a buffer: set it with a list named \"%s\"", component->name,
                      component->name);
        return;
    }

    void *data = ash__scene_draft_edit(plan, component);
    if (data && is_given(property, field)) {
        const ash_json value = retyped(property, field);
        const ash_handle_names names = ash__scene_handle_names(plan);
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

/* A name is "Component.field", or else a field that exactly one of the class's components has, or
 * else a whole component. */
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
            ash__scene_draft_value(plan, whole, NULL, property->value);
        }
    } else {
        ash_report_at(&plan->report, property->place,
                      "no component of this class has a field \"%.63s\"%s", name,
                      ash__nearest_hint(&nearest));
    }
}

/* ---- Objects ---- */

/* A property replaces an inherited one of its name whole, though it be a class or a longer list.
 * The one replaced has no value, but still adds its component, since those between may name a
 * field. */
static void set_properties(const ash__map_import *from, const renamings *names,
                           const ash_tiled_object *object) {
    ash__scene_plan *plan = from->plan;
    ash_registry latest = {0};

    /* From the last, since a registry keeps the first index that it is given for a name. */
    for (uint32_t i = object->property_count; i-- > 0;) {
        (void)ash__scene_name_add(plan, &latest, object->properties[i].name, i);
    }

    for (uint32_t i = 0; i < object->property_count && !plan->exhausted; i++) {
        ash_tiled_property property = object->properties[i];
        if (ash__index_of(&latest, property.name) != i) {
            property.value = NULL;
        }

        const char *name = renamed(&names->properties, property.name);
        if (name) {
            plan->report.file = property.file ? property.file : from->map->path;
            set_property(plan, name, &property);
        }
    }

    plan->report.file = from->map->path;
    ash_registry_release(&plan->allocator, &latest);
}

static void import_object(const ash__map_import *from, const renamings *names,
                          const ash_tiled_object *object, ash__scene_entry *entry) {
    ash__scene_plan *plan = from->plan;
    const char *class_name =
        class_of(object)[0] ? renamed(&names->classes, class_of(object)) : NULL;

    /* `renamed` returns the same pointer for a name that "classes" does not list. */
    const char *missing = object->missing_file;
    if (missing && renamed(&names->classes, missing) == missing) {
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
    ash__scene_place_object(from, object);
    set_properties(from, names, object);
    ash__scene_shape_object(from, object);

    entry->wanted = true;
    ash__scene_entry_finish(plan, entry);
}

/* The scene's descriptors are built on first use, and their faults are the scene file's. */
static void build_descriptors(const ash__map_import *from, const renamings *names) {
    const ash_tiled *tiled = from->map->tiled;

    for (uint32_t i = 0; i < tiled->object_count; i++) {
        const char *name = renamed(&names->classes, class_of(&tiled->objects[i]));
        ash__scene_span values;
        if (name && ash__index_of(&from->plan->descriptor_names, name) != ASH__NO_INDEX) {
            (void)ash__scene_descriptor_values(from->plan, name, from->map->json->place, &values);
        }
    }
}

/* Ids are unique only within a map, so their table lasts for this one. */
static void import_objects(const ash__map_import *from, const renamings *names) {
    ash__scene_plan *plan = from->plan;
    const ash__scene_map *map = from->map;
    build_descriptors(from, names);

    for (uint32_t i = 0; i < map->tiled->object_count; i++) {
        const ash_json *id = ash_json_get(map->tiled->objects[i].json, "id");
        if (id) {
            (void)ash__scene_name_add(plan, &plan->object_ids, id->text, map->first_entry + i);
        }
    }

    /* The faults of objects have their places in the map's file. */
    const char *scene_file = plan->report.file;
    plan->report.file = map->path;
    for (uint32_t i = 0; i < map->tiled->object_count && !plan->exhausted; i++) {
        import_object(from, names, &map->tiled->objects[i],
                      &plan->entries.items[map->first_entry + i]);
    }
    plan->report.file = scene_file;
    ash_registry_release(&plan->allocator, &plan->object_ids);
}

/* ---- The map ---- */

static bool read_scale(ash__map_import *from) {
    ash_report *report = &from->plan->report;
    const ash_json *json = from->map->json;
    const ash_tiled *tiled = from->map->tiled;

    const ash_json *cell_size = ash_json_get(json, "cell_size");
    ash__scene_read_vector(from->plan, ash_json_get(json, "origin"), &from->origin);
    if (ash_json_float(report, cell_size, &from->cell_size) && from->cell_size <= 0) {
        ash_report_at(report, cell_size->place, "\"cell_size\" must be more than 0");
    }

    const bool is_square =
        strcmp(tiled->orientation, "orthogonal") == 0 || ash__is_isometric(tiled);
    if (!is_square || tiled->tile_width == 0 || tiled->tile_height == 0) {
        ash_report_at(report, json->place,
                      "%s: a scene takes orthogonal and isometric maps whose tiles have a size",
                      from->map->path);
        return false;
    }
    return true;
}

void ash__scene_map_import(ash__scene_plan *plan, const ash__scene_map *map) {
    ash__map_import from = {.plan = plan, .map = map, .cell_size = 1};
    renamings names = {.classes = read_renaming(plan, map->json, "classes")};
    names.properties = read_renaming(plan, map->json, "properties");

    if (read_scale(&from) && ash__scene_wants(plan, map->audience)) {
        /* A replica gets shared terrain from its server. */
        ash__scene_import_terrain(&from, plan->file->side != ASH_SCENE_REPLICA ||
                                             map->audience == ASH__FOR_CLIENT);
        import_objects(&from, &names);
    }
}
