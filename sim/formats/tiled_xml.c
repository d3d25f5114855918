/* tiled_xml.c: turns a Tiled tileset or template in XML (.tsx, .tx) into the JSON tree that Tiled
 * would have written, as far as objects inherit from it. The strings stay the XML's. */
#include "sim/formats/text.h"
#include "sim/formats/tiled_private.h"

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(*words, word) != 0) {
        words++;
    }
    return *words != NULL;
}

static bool is_named(const ash_xml *element, const char *name) {
    return strcmp(element->name, name) == 0;
}

static ash_json make_value(ash_json_type type, const char *key, const char *text, ash_place place) {
    return (ash_json){.type = type,
                      .text = text,
                      .length = (uint32_t)strlen(text),
                      .key = key,
                      .key_length = key ? (uint32_t)strlen(key) : 0,
                      .place = place,
                      .key_place = place};
}

/* What is no number stays a string, for its reader to refuse. */
static ash_json make_number(const char *key, const char *text, ash_place place) {
    double number;
    const bool is_number = text[0] && ash_text_double(text, strlen(text), &number) == strlen(text);
    return make_value(is_number ? ASH_JSON_NUMBER : ASH_JSON_STRING, key, text, place);
}

static ash_json make_bool(const char *key, const char *text, ash_place place) {
    const bool is_true = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return make_value(ASH_JSON_BOOL, key, is_true ? "true" : "false", place);
}

/* Gives an empty array or object room for its items, and returns it. NULL when out of memory. */
static ash_json *make_room(reader *in, ash_json *container, uint64_t count) {
    ash_json *items = ash__result_obtain(&in->allocator, count * sizeof *items);
    if (!has_memory(in, items && ash__list_push(&in->allocator, &in->converted, items))) {
        ash__result_release(items);
        return NULL;
    }

    container->items = items;
    return items;
}

static const char *attribute_or(const ash_xml *element, const char *name, const char *otherwise) {
    const char *value = ash_xml_get(element, name);
    return value ? value : otherwise;
}

static ash_json convert_properties(reader *in, const char *key, const ash_xml *list, bool as_types);

static ash_json convert_property(reader *in, const ash_xml *property) {
    static const char *const numeric[] = {"int", "float", "object", NULL};
    const char *name = attribute_or(property, "name", "");
    const char *type = attribute_or(property, "type", "string");
    const char *text = attribute_or(property, "value", property->text);

    if (strcmp(type, "class") == 0) {
        return convert_properties(in, name, property->child_count ? property->children : property,
                                  false);
    }
    if (strcmp(type, "bool") == 0) {
        return make_bool(name, text, property->place);
    }
    return is_one_of(type, numeric) ? make_number(name, text, property->place)
                                    : make_value(ASH_JSON_STRING, name, text, property->place);
}

/* In the form that old maps have: one object of values, and another of their types. */
static ash_json convert_properties(reader *in, const char *key, const ash_xml *list,
                                   bool as_types) {
    ash_json object = make_value(ASH_JSON_OBJECT, key, "", list->place);
    ash_json *items = make_room(in, &object, list->child_count);

    for (uint32_t i = 0; items && i < list->child_count; i++) {
        const ash_xml *property = &list->children[i];
        items[object.count++] =
            as_types ? make_value(ASH_JSON_STRING, attribute_or(property, "name", ""),
                                  attribute_or(property, "type", "string"), property->place)
                     : convert_property(in, property);
    }
    return object;
}

static ash_json convert_attribute(const ash_xml_attribute *attribute) {
    static const char *const numeric[] = {"id",     "gid",      "firstgid", "width",
                                          "height", "rotation", NULL};
    const char *name = attribute->name;
    const ash_place place = attribute->value_place;

    if (strcmp(name, "visible") == 0) {
        return make_bool(name, attribute->value, place);
    }
    return is_one_of(name, numeric) ? make_number(name, attribute->value, place)
                                    : make_value(ASH_JSON_STRING, name, attribute->value, place);
}

static ash_json convert_tiles(reader *in, const ash_xml *tileset) {
    ash_json array = make_value(ASH_JSON_ARRAY, "tiles", "", tileset->place);
    ash_json *items = make_room(in, &array, tileset->child_count);

    for (uint32_t i = 0; items && i < tileset->child_count; i++) {
        if (is_named(&tileset->children[i], "tile")) {
            items[array.count++] = ash__tiled_from_xml(in, &tileset->children[i]);
        }
    }
    return array;
}

ash_json ash__tiled_from_xml(reader *in, const ash_xml *element) {
    ash_json object = make_value(ASH_JSON_OBJECT, NULL, "", element->place);
    ash_json *items =
        make_room(in, &object, element->attribute_count + 2 * (uint64_t)element->child_count + 1);
    if (!items) {
        return object;
    }

    for (uint32_t i = 0; i < element->attribute_count; i++) {
        items[object.count++] = convert_attribute(&element->attributes[i]);
    }
    if (is_named(element, "tileset")) {
        items[object.count++] = convert_tiles(in, element);
    }

    for (uint32_t i = 0; i < element->child_count; i++) {
        const ash_xml *child = &element->children[i];
        if (is_named(child, "properties")) {
            items[object.count++] = convert_properties(in, "properties", child, false);
            items[object.count++] = convert_properties(in, "propertytypes", child, true);
        } else if (is_named(child, "object") || is_named(child, "tileset")) {
            ash_json *item = &items[object.count++];
            *item = ash__tiled_from_xml(in, child);
            item->key = child->name;
            item->key_length = (uint32_t)strlen(child->name);
        }
    }
    return object;
}
