/* fields.c: JSON values into reflected fields. */
#include "sim/rules/fields.h"

#include "ecs/support.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_VECTOR = 4 };

static bool read_integer(ash_report *report, const ash_json *value, bool is_signed, size_t size,
                         void *out) {
    const uint64_t all_bits = UINT64_MAX >> (64 - 8 * size);
    const int64_t most = (int64_t)(all_bits / 2);
    uint64_t bits = 0;
    int64_t number = 0;

    const bool is_read = is_signed ? ash_json_int64(report, value, -most - 1, most, &number)
                                   : ash_json_uint64(report, value, 0, all_bits, &bits);
    if (is_read) {
        bits |= (uint64_t)number;
        memcpy(out, &bits, size);
    }
    return is_read;
}

static bool read_real(ash_report *report, const ash_json *value, ash_field_type type, void *out) {
    const bool negative = value->text[0] == '-';
    const bool is_infinite = strcmp(value->text + negative, "inf") == 0;
    float single = negative ? -INFINITY : INFINITY;
    double wide = single;

    if (type == ASH_F32 && (is_infinite || ash_json_float(report, value, &single))) {
        memcpy(out, &single, sizeof single);
        return true;
    }
    if (type == ASH_F64 && (is_infinite || ash_json_double(report, value, &wide))) {
        memcpy(out, &wide, sizeof wide);
        return true;
    }
    return false;
}

static bool read_handle(ash_report *report, const ash_json *value, const ash_field *field,
                        const ash_handle_names *names, void *out) {
    uint64_t bits = 0;
    if (value->type != ASH_JSON_NULL) {
        if (field->type == ASH_GROUP || !names || !names->find) {
            ash_report_at(report, value->place, "\"%s\" can only be null here", field->name);
            return false;
        }
        if (!names->find(names->user, report, field->type, value, &bits)) {
            return false;
        }
    }

    memcpy(out, &bits, sizeof bits);
    return true;
}

static bool read_constant(ash_report *report, const ash_json *value, const ash_field *field,
                          void *out) {
    ash_error unknown;
    const ash_constant *constant = ash_enum_find(field->names, value->text, &unknown);
    if (!constant) {
        ash_report_at(report, value->place, "%s", unknown.message);
        return false;
    }

    memcpy(out, &constant->value, ash_field_type_size(field->type));
    return true;
}

static bool read_element(ash_report *report, const ash_json *value, const ash_field *field,
                         const ash_handle_names *names, void *out) {
    const size_t size = ash_field_type_size(field->type);
    if (field->names && value->type == ASH_JSON_STRING) {
        return read_constant(report, value, field, out);
    }

    switch (field->type) {
    case ASH_NESTED:
        return ash_json_component(report, value, field->nested, names, out);
    case ASH_BOOL:
        return ash_json_bool(report, value, out);
    case ASH_I8:
    case ASH_I16:
    case ASH_I32:
    case ASH_I64:
        return read_integer(report, value, true, size, out);
    case ASH_U8:
    case ASH_U16:
    case ASH_U32:
    case ASH_U64:
        return read_integer(report, value, false, size, out);
    case ASH_F32:
    case ASH_F64:
        return read_real(report, value, field->type, out);
    case ASH_TEXT:
        return ash_json_text(report, value, out, field->size);
    default:
        return read_handle(report, value, field, names, out);
    }
}

bool ash_json_field(ash_report *report, const ash_json *value, const ash_field *field,
                    const ash_handle_names *names, void *data) {
    const uint32_t size = field->nested ? field->nested->size : ash_field_type_size(field->type);
    if (!value || size == 0) {
        return false;
    }

    unsigned char *out = (unsigned char *)data + field->offset;
    const uint32_t count = field->size / size;
    const bool is_list_of_one = value->type == ASH_JSON_ARRAY && value->count == 1;
    if (field->type == ASH_TEXT || (count == 1 && !is_list_of_one)) {
        return read_element(report, value, field, names, out);
    }

    const bool is_real = field->type == ASH_F32 || field->type == ASH_F64;
    const bool needs_all = is_real && count <= LONGEST_VECTOR;
    if (value->type != ASH_JSON_ARRAY || value->count > count ||
        (needs_all && value->count < count)) {
        ash_report_at(report, value->place, "\"%s\": expected an array of %s%" PRIu32 " value%s",
                      field->name, needs_all ? "" : "at most ", count, count == 1 ? "" : "s");
        return false;
    }

    bool all_read = true;
    for (uint32_t i = 0; i < value->count; i++) {
        all_read &= read_element(report, &value->items[i], field, names, out + (size_t)i * size);
    }
    return all_read;
}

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

bool ash_json_component(ash_report *report, const ash_json *value, const ash_component *component,
                        const ash_handle_names *names, void *data) {
    if (!value) {
        return false;
    }
    if (component->field_count == 1 &&
        (value->type != ASH_JSON_OBJECT || !component->fields->name[0])) {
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
