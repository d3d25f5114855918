/* json_writer.c: the one place where JSON is written. Whatever text it is given stays text. */
#include "json_writer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Escapes '<', which could close a script element, and the controls that a terminal obeys. Broken
 * UTF-8 becomes the replacement character. */
static void put_json_text(ash_bytes *bytes, const char *text, size_t size) {
    ash__put_u8(bytes, '"');

    for (size_t at = 0; at < size;) {
        const unsigned char lead = (unsigned char)text[at];
        const size_t length = ash__utf8_length(text + at, size - at);

        if (length == 0) {
            ash__put_format(bytes, "\\ufffd");
        } else if (lead == '"' || lead == '\\') {
            ash__put_format(bytes, "\\%c", lead);
        } else if (lead < 0x20 || lead == 0x7f || lead == '<') {
            ash__put_format(bytes, "\\u%04x", (unsigned)lead);
        } else if (lead == 0xc2 && (unsigned char)text[at + 1] < 0xa0) {
            ash__put_format(bytes, "\\u%04x", (unsigned)(unsigned char)text[at + 1]);
        } else {
            ash__put(bytes, text + at, length);
        }
        at += ASH_MAX(length, 1);
    }

    ash__put_u8(bytes, '"');
}

/* Tries more and more digits, until the text reads back as the same number. */
static void put_json_number(ash_bytes *bytes, double value, bool single) {
    if (!(fabs(value) <= DBL_MAX)) { /* MinGW's isfinite warns of a double. */
        ash__put_format(bytes, "\"%s\"", value > 0 ? "inf" : value < 0 ? "-inf" : "nan");
        return;
    }

    /* A float must also survive a reader that goes through a double, as JavaScript does. */
    char text[48];
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        const double read = strtod(text, NULL);
        if (single ? strtof(text, NULL) == (float)value && (float)read == (float)value
                   : read == value) {
            break;
        }
    }

    /* Whatever is not part of a C number is the locale's decimal point. */
    for (const char *rest = text; *rest;) {
        const size_t plain = strspn(rest, "0123456789+-e");
        const size_t point = strcspn(rest + plain, "0123456789");
        ash__put(bytes, rest, plain);
        ash__put(bytes, ".", point > 0);
        rest += plain + point;
    }
}

void ash__json_key(ash__json *json, const char *key) {
    ash__put(json->out, ", ", json->after_value ? 1 + (size_t)json->spaced : 0);
    ash__put(json->out, "\n", json->breaks_line);
    json->after_value = true;
    json->breaks_line = false;

    if (key) {
        put_json_text(json->out, key, strlen(key));
        ash__put(json->out, ": ", 1 + (size_t)json->spaced);
    }
}

void ash__json_open(ash__json *json, const char *key, char bracket) {
    ash__json_key(json, key);
    ash__put(json->out, &bracket, 1);
    json->after_value = false;
}

void ash__json_close(ash__json *json, char bracket) {
    ash__put(json->out, "\n", json->breaks_line);
    ash__put(json->out, &bracket, 1);
    json->after_value = true;
    json->breaks_line = false;
}

static void put_word(ash__json *json, const char *key, const char *word) {
    ash__json_key(json, key);
    ash__put(json->out, word, strlen(word));
}

void ash__json_chars(ash__json *json, const char *key, const char *text, size_t size) {
    ash__json_key(json, key);
    put_json_text(json->out, text, size);
}

void ash__json_string(ash__json *json, const char *key, const char *text) {
    if (text) {
        ash__json_chars(json, key, text, strlen(text));
    } else {
        put_word(json, key, "null");
    }
}

void ash__json_string_within(ash__json *json, const char *key, const char *text, size_t limit) {
    const char *end = memchr(text, '\0', limit);
    ash__json_chars(json, key, text, end ? (size_t)(end - text) : limit);
}

void ash__json_boolean(ash__json *json, const char *key, bool value) {
    put_word(json, key, value ? "true" : "false");
}

void ash__json_int(ash__json *json, const char *key, int64_t value) {
    ash__json_key(json, key);
    ash__put_format(json->out, "%lld", (long long)value);
}

void ash__json_uint(ash__json *json, const char *key, uint64_t value) {
    ash__json_key(json, key);
    ash__put_format(json->out, "%llu", (unsigned long long)value);
}

void ash__json_real(ash__json *json, const char *key, double value, bool single) {
    ash__json_key(json, key);
    put_json_number(json->out, value, single);
}

void ash__json_hex(ash__json *json, const char *key, uint64_t bits) {
    ash__json_key(json, key);
    ash__put_format(json->out, "\"%016llx\"", (unsigned long long)bits);
}

void ash__json_id(ash__json *json, const char *key, uint64_t bits) {
    ash__json_key(json, key);
    ash__put_format(json->out, bits ? "\"%u:%u\"" : "null", (unsigned)bits, (unsigned)(bits >> 32));
}

static void put_integer(ash__json *json, const char *key, const ash_field *field, uint64_t bits) {
    const char *quote = json->quotes_wide && ash_field_type_size(field->type) == 8 ? "\"" : "";
    const bool negative = ash_field_is_signed(field) && bits >> 63;

    ash__json_key(json, key);
    ash__put_format(json->out, "%s%s%llu%s", quote, negative ? "-" : "",
                    (unsigned long long)(negative ? 0 - bits : bits), quote);
}

static void put_scalar(ash__json *json, const char *key, const ash_field *field, uint64_t bits) {
    const char *name = ash_enum_name(field->names, (int64_t)bits);

    if (name || (field->type == ASH_ASSET && !bits)) {
        ash__json_string(json, key, name);
    } else if (field->type == ASH_ASSET) {
        ash__json_hex(json, key, bits);
    } else if (field->type == ASH_ENTITY || field->type == ASH_GROUP) {
        ash__json_id(json, key, bits);
    } else if (field->type == ASH_BOOL) {
        ash__json_boolean(json, key, bits != 0);
    } else {
        put_integer(json, key, field, bits);
    }
}

void ash__json_element(ash__json *json, const char *key, const ash_field *field, const void *value,
                       uint32_t index) {
    const char *start = (const char *)value + field->offset;

    if (field->nested) {
        ash__json_struct(json, key, field->nested, start + (size_t)index * field->nested->size);
    } else if (field->type == ASH_TEXT) {
        ash__json_string_within(json, key, start, field->size);
    } else if (ash_field_is_real(field)) {
        ash__json_real(json, key, ash_field_number(field, value, index), field->type == ASH_F32);
    } else {
        put_scalar(json, key, field, ash_field_bits(field, value, index));
    }
}

void ash__json_field(ash__json *json, const char *key, const ash_field *field, const void *value) {
    const uint32_t length = ash_field_length(field);
    if (length == 1) {
        ash__json_element(json, key, field, value, 0);
        return;
    }

    ash__json_open(json, key, '[');
    for (uint32_t index = 0; index < length; index++) {
        ash__json_element(json, NULL, field, value, index);
    }
    ash__json_close(json, ']');
}

void ash__json_struct(ash__json *json, const char *key, const ash_component *component,
                      const void *value) {
    if (component->field_count == 1 && !component->fields->name[0]) {
        ash__json_field(json, key, component->fields, value);
        return;
    }

    ash__json_open(json, key, '{');
    for (uint32_t i = 0; i < component->field_count; i++) {
        ash__json_field(json, component->fields[i].name, &component->fields[i], value);
    }
    ash__json_close(json, '}');
}
