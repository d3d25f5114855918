/* from_xml.c: turns a Tiled map, tileset or template in XML (.tmx, .tsx, .tx) into the JSON tree
 * that Tiled would have written, so that one reader serves both. The strings stay the XML's, and so
 * tiles with commas and the points of a polygon stay texts. */
#include "sim/formats/text.h"
#include "sim/formats/tiled/reader.h"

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

/* Likewise. */
static ash_json make_bool(const char *key, const char *text, ash_place place) {
    const bool is_true = is_one_of(text, (const char *const[]){"true", "1", NULL});

    return is_true || is_one_of(text, (const char *const[]){"false", "0", "", NULL})
               ? make_value(ASH_JSON_BOOL, key, is_true ? "true" : "false", place)
               : make_value(ASH_JSON_STRING, key, text, place);
}

/* Gives an empty array or object room for its items, and returns it. NULL when out of memory. */
static ash_json *make_room(reader *in, ash_json *container, uint64_t count) {
    ash_json *items = new_block(in, count * sizeof *items);
    container->items = items;
    return items;
}

static const char *attribute_or(const ash_xml *element, const char *name, const char *otherwise) {
    const char *value = ash_xml_get(element, name);
    return value ? value : otherwise;
}

static ash_json convert_properties(reader *in, const char *key, const ash_xml *list, bool as_types);

/* The text of a property that has several lines is the element's content, and not an attribute. */
static ash_json convert_property(reader *in, const char *name, const ash_xml *property) {
    static const char *const numeric[] = {"int", "float", "object", NULL};
    const char *type = attribute_or(property, "type", "string");
    const char *text = attribute_or(property, "value", property->text);

    if (strcmp(type, "class") == 0) {
        return convert_properties(in, name, property->child_count ? property->children : property,
                                  false);
    }
    if (strcmp(type, "list") == 0) {
        ash_json list = make_value(ASH_JSON_ARRAY, name, "", property->place);
        ash_json *items = make_room(in, &list, property->child_count);

        for (uint32_t i = 0; items && i < property->child_count; i++) {
            items[list.count++] = convert_property(in, NULL, &property->children[i]);
        }
        return list;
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
        const char *name = attribute_or(property, "name", "");
        items[object.count++] =
            as_types ? make_value(ASH_JSON_STRING, name, attribute_or(property, "type", "string"),
                                  property->place)
                     : convert_property(in, name, property);
    }
    return object;
}

/* XML has no types, so the names of the attributes say which are numbers. */
static ash_json convert_attribute(const ash_xml_attribute *attribute) {
    static const char *const numeric[] = {
        "id", "gid",     "firstgid", "width",     "height",     "rotation", "x",
        "y",  "offsetx", "offsety",  "tilewidth", "tileheight", NULL};
    const char *name = attribute->name;
    const ash_place place = attribute->value_place;

    if (strcmp(name, "visible") == 0) {
        return make_bool(name, attribute->value, place);
    }
    return is_one_of(name, numeric) ? make_number(name, attribute->value, place)
                                    : make_value(ASH_JSON_STRING, name, attribute->value, place);
}

static ash_json with_key(const char *key, ash_json value) {
    value.key = key;
    value.key_length = (uint32_t)strlen(key);
    return value;
}

/* Gathers the children that have one of the names. */
static ash_json convert_children(reader *in, const char *key, const ash_xml *parent,
                                 const char *const *names) {
    ash_json array = make_value(ASH_JSON_ARRAY, key, "", parent->place);
    ash_json *items = make_room(in, &array, parent->child_count);

    for (uint32_t i = 0; items && i < parent->child_count; i++) {
        if (is_one_of(parent->children[i].name, names)) {
            items[array.count++] = ash__tiled_from_xml(in, &parent->children[i]);
        }
    }
    return array;
}

/* The tiles of a <data> or a <chunk>: its text, or else an element for each. */
static ash_json convert_data(reader *in, const ash_xml *data) {
    if (data->text[0]) {
        return make_value(ASH_JSON_STRING, "data", data->text, data->place);
    }

    ash_json array = make_value(ASH_JSON_ARRAY, "data", "", data->place);
    ash_json *items = make_room(in, &array, data->child_count);
    for (uint32_t i = 0; items && i < data->child_count; i++) {
        const ash_xml *tile = &data->children[i];
        if (is_named(tile, "tile")) {
            items[array.count++] = make_number(NULL, attribute_or(tile, "gid", "0"), tile->place);
        }
    }
    return array;
}

enum { MAX_KEYS = 3 }; /* That either of the next two functions writes. */

/* Writes the keys that JSON has for the element itself, and returns the end of them. */
static ash_json *convert_own(reader *in, const ash_xml *element, ash_json *out) {
    static const char *const layers[] = {"layer", "objectgroup", "imagelayer", "group", NULL};
    const char *name = element->name;

    if (is_one_of(name, layers) || is_named(element, "tileset") || is_named(element, "template")) {
        *out++ = make_value(ASH_JSON_STRING, "type",
                            is_named(element, "layer") ? "tilelayer" : name, element->place);
    }
    if (is_named(element, "map") || is_named(element, "group")) {
        *out++ = convert_children(in, "layers", element, layers);
    }

    if (is_named(element, "map")) {
        *out++ = convert_children(in, "tilesets", element, (const char *const[]){"tileset", NULL});
    } else if (is_named(element, "tileset")) {
        *out++ = convert_children(in, "tiles", element, (const char *const[]){"tile", NULL});
    } else if (is_named(element, "objectgroup")) {
        *out++ = convert_children(in, "objects", element, (const char *const[]){"object", NULL});
    } else if (is_named(element, "chunk")) {
        *out++ = convert_data(in, element);
    }
    return out;
}

/* The same for the keys that a child gives its parent. */
static ash_json *convert_child(reader *in, const ash_xml *parent, const ash_xml *child,
                               ash_json *out) {
    static const char *const shapes[] = {"ellipse", "capsule", "point", "text", NULL};
    const char *name = child->name;
    const ash_place place = child->place;

    if (is_named(child, "properties")) {
        *out++ = convert_properties(in, "properties", child, false);
        *out++ = convert_properties(in, "propertytypes", child, true);
    } else if (is_named(parent, "template") || is_named(child, "tileoffset")) {
        *out++ = with_key(name, ash__tiled_from_xml(in, child));
    } else if (is_one_of(name, shapes)) {
        *out++ = make_bool(name, "true", place);
    } else if (is_named(child, "polygon") || is_named(child, "polyline")) {
        *out++ = make_value(ASH_JSON_STRING, name, attribute_or(child, "points", ""), place);
    } else if (is_named(child, "image")) {
        *out++ = make_value(ASH_JSON_STRING, name, attribute_or(child, "source", ""), place);
        *out++ = make_number("imagewidth", attribute_or(child, "width", "0"), place);
        *out++ = make_number("imageheight", attribute_or(child, "height", "0"), place);
    } else if (is_named(child, "data")) {
        const bool has_tiles =
            child->text[0] || (child->child_count > 0 && is_named(child->children, "tile"));

        *out++ =
            make_value(ASH_JSON_STRING, "encoding", attribute_or(child, "encoding", ""), place);
        *out++ = make_value(ASH_JSON_STRING, "compression", attribute_or(child, "compression", ""),
                            place);
        *out++ = has_tiles
                     ? convert_data(in, child)
                     : convert_children(in, "chunks", child, (const char *const[]){"chunk", NULL});
    }
    return out;
}

/* The room is for the most keys that the element can give, so that no step checks a bound. */
ash_json ash__tiled_from_xml(reader *in, const ash_xml *element) {
    ash_json object = make_value(ASH_JSON_OBJECT, NULL, "", element->place);
    ash_json *out = make_room(
        in, &object, element->attribute_count + MAX_KEYS * (element->child_count + UINT64_C(1)));
    if (!out) {
        return object;
    }

    for (uint32_t i = 0; i < element->attribute_count; i++) {
        *out++ = convert_attribute(&element->attributes[i]);
    }
    out = convert_own(in, element, out);
    for (uint32_t i = 0; i < element->child_count; i++) {
        out = convert_child(in, element, &element->children[i], out);
    }

    object.count = (uint32_t)(out - object.items);
    return object;
}
