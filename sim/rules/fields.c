/* fields.c: reads JSON values into reflected fields. A value that is refused leaves its element as
 * it was, and reading goes on, so that one pass reports every fault. */
#include "sim/rules/fields.h"

#include "ecs/module.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_VECTOR = 4 };

/* ---- Single values ---- */

/* JSON has no infinity, so the strings "inf" and "-inf" stand for it, as they do in a dump. */
static bool read_real(ash_report *report, const ash_json *value, const ash_field *field,
                      double *number) {
    const bool negative = value->text[0] == '-';
    if (strcmp(value->text + negative, "inf") == 0) {
        *number = negative ? -INFINITY : INFINITY;
        return true;
    }
    if (field->type == ASH_F64) {
        return ash_json_double(report, value, number);
    }

    /* Straight to a float, since going by way of a double would round twice. */
    float single = 0;
    const bool is_read = ash_json_float(report, value, &single);
    *number = single;
    return is_read;
}

static bool read_integer(ash_report *report, const ash_json *value, const ash_field *field,
                         uint64_t *bits) {
    const uint64_t all_bits = UINT64_MAX >> (64 - 8 * ash_field_type_size(field->type));
    if (!ash_field_is_signed(field)) {
        return ash_json_uint64(report, value, 0, all_bits, bits);
    }

    const int64_t most = (int64_t)(all_bits / 2);
    return ash_json_int64(report, value, -most - 1, most, (int64_t *)bits);
}

/* Only the caller knows what a name stands for, and no file can name a group. */
static bool read_handle(ash_report *report, const ash_json *value, const ash_field *field,
                        const ash_handle_names *names, uint64_t *bits) {
    if (value->type == ASH_JSON_NULL) {
        return true;
    }
    if (field->type == ASH_GROUP || !names || !names->find) {
        ash_report_at(report, value->place, "\"%s\" can only be null here", field->name);
        return false;
    }
    return names->find(names->user, report, field->type, value, bits);
}

static bool read_constant(ash_report *report, ash_place place, const ash_enum *names,
                          const char *name, uint64_t *bits) {
    ash_error unknown;
    const ash_constant *constant = ash_enum_find(names, name, &unknown);
    if (!constant) {
        ash_report_at(report, place, "%s", unknown.message);
        return false;
    }

    *bits |= (uint64_t)constant->value;
    return true;
}

/* Only flags can be joined: of any other constants, two would make a third. */
static bool holds_flags(const ash_field *field) {
    for (uint32_t i = 0; i < field->names->count; i++) {
        const uint64_t bits = (uint64_t)field->names->constants[i].value;
        if ((bits & (bits - 1)) != 0) {
            return false;
        }
    }
    return !field->is_enum;
}

static bool read_flags(ash_report *report, const ash_json *value, const ash_enum *names,
                       uint64_t *bits) {
    bool all_read = true;

    for (const char *at = value->text; all_read && *(at += strspn(at, ", ")) != '\0';) {
        char name[256] = "";
        const size_t length = strcspn(at, ",");
        memcpy(name, at, ASH_MIN(length, sizeof name - 1));

        all_read = read_constant(report, value->place, names, name, bits);
        at += length;
    }
    return all_read;
}

/* Reads an integer, the name of an enum's constant, or a handle. `bits` starts as zero. */
static bool read_bits(ash_report *report, const ash_json *value, const ash_field *field,
                      const ash_handle_names *names, uint64_t *bits) {
    if (field->type == ASH_ENTITY || field->type == ASH_ASSET || field->type == ASH_GROUP) {
        return read_handle(report, value, field, names, bits);
    }
    if (!field->names || value->type != ASH_JSON_STRING) {
        return read_integer(report, value, field, bits);
    }
    return holds_flags(field)
               ? read_flags(report, value, field->names, bits)
               : read_constant(report, value->place, field->names, value->text, bits);
}

static bool read_element(ash_report *report, const ash_json *value, const ash_field *field,
                         const ash_handle_names *names, void *data, uint32_t index) {
    char *start = (char *)data + field->offset;
    double number;
    uint64_t bits = 0;

    if (field->nested) {
        return ash_json_component(report, value, field->nested, names,
                                  start + (size_t)index * field->nested->size);
    }

    switch (field->type) {
    case ASH_TEXT:
        return ash_json_text(report, value, start, field->size);
    case ASH_BOOL:
        return ash_json_bool(report, value, (bool *)start + index);
    case ASH_F32:
    case ASH_F64:
        return read_real(report, value, field, &number) &&
               ash_field_set_number(field, data, index, number);
    default:
        if (!read_bits(report, value, field, names, &bits)) {
            return false;
        }
        ash_field_set_bits(field, data, index, bits);
        return true;
    }
}

/* JSON allows a key twice, but one of the two values would be lost in silence. */
static bool is_repeated(ash_report *report, const ash_json *object, const ash_json *item) {
    for (const ash_json *earlier = item; earlier > object->items;) {
        earlier--;
        if (strcmp(earlier->key, item->key) == 0) {
            ash_report_at(report, item->key_place, "\"%s\" is already given on line %" PRIu32,
                          item->key, earlier->key_place.line);
            return true;
        }
    }
    return false;
}

/* ---- Vectors and colours ---- */

static uint32_t count_of(const ash_field *field) {
    const uint32_t size = field->nested ? field->nested->size : ash_field_type_size(field->type);
    return size > 0 ? field->size / size : 0;
}

static bool is_vector(const ash_field *field) {
    return !field->nested && field->type != ASH_TEXT && count_of(field) > 1 &&
           count_of(field) <= LONGEST_VECTOR;
}

/* Returns LONGEST_VECTOR for a key that names no axis. */
static uint32_t axis_of(const char *key) {
    static const char axes[] = "xyzw";
    return key[0] && !key[1] ? (uint32_t)strcspn(axes, key) : LONGEST_VECTOR;
}

/* An axis that is not given stays, since Tiled leaves out the members of a class that are not set.
 */
static bool read_axes(ash_report *report, const ash_json *value, const ash_field *field,
                      const ash_handle_names *names, void *data) {
    bool all_read = true;

    for (uint32_t i = 0; i < value->count; i++) {
        const ash_json *item = &value->items[i];
        const uint32_t axis = axis_of(item->key);

        if (axis >= count_of(field)) {
            ash_report_at(report, item->key_place, "\"%s\" has %.*s, and no \"%.63s\"", field->name,
                          (int)count_of(field) * 3 - 2, "x, y, z, w", item->key);
        }
        all_read &= axis < count_of(field) && !is_repeated(report, value, item) &&
                    read_element(report, item, field, names, data, axis);
    }
    return all_read;
}

static bool holds_colour(const ash_field *field) {
    return field->type == ASH_U32 ? count_of(field) == 1
                                  : (field->type == ASH_U8 || ash_field_is_real(field)) &&
                                        is_vector(field) && count_of(field) >= 3;
}

static bool read_colour(ash_report *report, const ash_json *value, const ash_field *field,
                        void *data) {
    const size_t digits = strspn(value->text + 1, "0123456789abcdefABCDEF");
    if (value->length != digits + 1 || (digits != 6 && digits != 8)) {
        ash_report_at(report, value->place, "\"%s\": expected a colour as #RRGGBB or #AARRGGBB",
                      field->name);
        return false;
    }

    const uint32_t argb =
        (uint32_t)strtoul(value->text + 1, NULL, 16) | (digits == 6 ? 0xff000000 : 0);
    if (field->type == ASH_U32) {
        return ash_field_set_number(field, data, 0, argb);
    }

    const uint32_t rgba = argb << 8 | argb >> 24;
    for (uint32_t i = 0; i < count_of(field); i++) {
        const double part = rgba >> (24 - 8 * i) & 255;
        (void)ash_field_set_number(field, data, i, field->type == ASH_U8 ? part : part / 255);
    }
    return true;
}

/* ---- Fields and components ---- */

bool ash_json_field(ash_report *report, const ash_json *value, const ash_field *field,
                    const ash_handle_names *names, void *data) {
    const uint32_t count = count_of(field);
    if (!value || count == 0) {
        return false;
    }
    if (value->type == ASH_JSON_OBJECT && is_vector(field)) {
        return read_axes(report, value, field, names, data);
    }
    if (value->text[0] == '#' && holds_colour(field)) {
        return read_colour(report, value, field, data);
    }

    const bool is_list_of_one = value->type == ASH_JSON_ARRAY && value->count == 1;
    if (field->type == ASH_TEXT || (count == 1 && !is_list_of_one)) {
        return read_element(report, value, field, names, data, 0);
    }

    /* A short array of floats is a vector, and [1, 2] for a position is more likely a slip. */
    const bool needs_all = ash_field_is_real(field) && count <= LONGEST_VECTOR;
    if (value->type != ASH_JSON_ARRAY || value->count > count ||
        (needs_all && value->count < count)) {
        ash_report_at(report, value->place, "\"%s\": expected an array of %s%" PRIu32 " value%s",
                      field->name, needs_all ? "" : "at most ", count, count == 1 ? "" : "s");
        return false;
    }

    bool all_read = true;
    for (uint32_t i = 0; i < value->count; i++) {
        all_read &= read_element(report, &value->items[i], field, names, data, i);
    }
    return all_read;
}

/* Is the value that of the component's only field, and not an object that names the field? */
static bool is_lone_value(const ash_json *value, const ash_component *component) {
    const ash_field *field = component->fields;
    if (component->field_count != 1) {
        return false;
    }

    return value->type != ASH_JSON_OBJECT || !field->name[0] ||
           (is_vector(field) && value->count > 0 && axis_of(value->items->key) < LONGEST_VECTOR &&
            !ash_json_get(value, field->name));
}

bool ash_json_component(ash_report *report, const ash_json *value, const ash_component *component,
                        const ash_handle_names *names, void *data) {
    if (!value) {
        return false;
    }

    /* The short forms: a lone field's value in place of an object, and true for a tag. */
    if (is_lone_value(value, component)) {
        return ash_json_field(report, value, component->fields, names, data);
    }
    if (value->type == ASH_JSON_BOOL && value->text[0] == 't' && component->field_count == 0) {
        return true;
    }
    if (!ash_json_expect(report, value, ASH_JSON_OBJECT)) {
        return false;
    }

    bool all_read = true;
    for (uint32_t i = 0; i < value->count; i++) {
        const ash_json *item = &value->items[i];
        ash_error unknown;
        const ash_field *field = ash_field_find(component, item->key, &unknown);

        if (!field) {
            ash_report_at(report, item->key_place, "%s", unknown.message);
        }
        all_read &= field && !is_repeated(report, value, item) &&
                    ash_json_field(report, item, field, names, data);
    }
    return all_read;
}
