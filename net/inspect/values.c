/* values.c: reflected values to JSON, and typed text back to values. */
#include "net/inspect/inspect_private.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void ash__json_text(ash_bytes *json, const char *text) {
    ash__put_json_text(json, text, text ? strlen(text) : 0);
}

void ash__json_bool(ash_bytes *json, const char *key, bool value) {
    ash__put_format(json, ",\"%s\":%s", key, value ? "true" : "false");
}

void ash__json_member(ash_bytes *json, const char *key, const char *text, size_t limit) {
    size_t size = 0;
    while (text && size < limit && text[size]) {
        size++;
    }

    ash__put_format(json, ",\"%s\":", key);
    ash__put_json_text(json, text, size);
}

void ash__json_next(ash_bytes *json) {
    if (json->size > 0 && json->data[json->size - 1] != '[' && json->data[json->size - 1] != '{') {
        ash__put_u8(json, ',');
    }
}

void ash__json_handle(ash_bytes *json, uint64_t bits) {
    if (bits == 0) {
        ash__put_format(json, "null");
    } else {
        ash__put_format(json, "\"%" PRIu32 ":%" PRIu32 "\"", (uint32_t)bits,
                        (uint32_t)(bits >> 32));
    }
}

void ash__json_asset(ash_bytes *json, ash_asset asset) {
    if (asset.bits == 0) {
        ash__put_format(json, "null");
    } else {
        ash__put_format(json, "\"%016" PRIx64 "\"", asset.bits);
    }
}

/* By hand, because a scene holds thousands of these and printf would be most of its cost. */
void ash__json_coarse(ash_bytes *json, double value) {
    uint64_t rest = fabs(value) < 1e15 ? (uint64_t)(fabs(value) * 1000 + 0.5) : 0;
    const bool is_negative = value < 0 && rest > 0;

    int decimals = 3;
    for (; decimals > 0 && rest % 10 == 0; decimals--) {
        rest /= 10;
    }

    char text[24];
    size_t start = sizeof text;
    for (; rest > 0 || decimals >= 0; rest /= 10) {
        text[--start] = (char)('0' + rest % 10);
        if (--decimals == 0) {
            text[--start] = '.';
        }
    }

    ash__put(json, "-", is_negative);
    ash__put(json, text + start, sizeof text - start);
}

void ash__json_floats(ash_bytes *json, const float *values, size_t count) {
    ash__put_u8(json, '[');
    for (size_t i = 0; i < count; i++) {
        ash__json_next(json);
        ash__json_coarse(json, values[i]);
    }
    ash__put_u8(json, ']');
}

static bool is_signed(ash_field_type type) {
    return type == ASH_I8 || type == ASH_I16 || type == ASH_I32 || type == ASH_I64;
}

static void put_integer(ash_bytes *json, const ash_field *field, uint64_t bits, size_t size) {
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const bool is_negative = is_signed(field->type) && (bits & sign);
    const uint64_t magnitude = is_negative ? sign - (bits - sign) : bits;
    const char *quote = size == sizeof(uint64_t) ? "\"" : "";
    const char *name = ash_enum_name(field->names, (int64_t)(is_negative ? 0 - magnitude : bits));

    if (name) {
        ash__json_text(json, name);
    } else {
        ash__put_format(json, "%s%s%" PRIu64 "%s", quote, is_negative ? "-" : "", magnitude, quote);
    }
}

void ash__json_scalar(ash_bytes *json, const ash_field *field, const void *data, size_t size) {
    const ash_field_type type = field->type;
    if (type == ASH_TEXT) {
        const char *end = memchr(data, '\0', size);
        ash__put_json_text(json, data, end ? (size_t)(end - (const char *)data) : size);
        return;
    }

    uint64_t bits = 0;
    float single = 0;
    double wide = 0;
    memcpy(&bits, data, size);
    memcpy(&single, &bits, sizeof single);
    memcpy(&wide, &bits, sizeof wide);

    if (type == ASH_BOOL) {
        ash__put_format(json, bits ? "true" : "false");
    } else if (type == ASH_F32 || type == ASH_F64) {
        ash__put_json_number(json, type == ASH_F32 ? single : wide, type == ASH_F32);
    } else if (type == ASH_ENTITY || type == ASH_GROUP) {
        ash__json_handle(json, bits);
    } else if (type == ASH_ASSET) {
        ash__json_asset(json, (ash_asset){bits});
    } else {
        put_integer(json, field, bits, size);
    }
}

/* ---- Reading ---- */

static bool read_span(ash__span text, unsigned base, uint64_t *number) {
    static const char digits[] = "0123456789abcdef";

    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(digits, text.data[i], base);
        if (!digit || *number > (UINT64_MAX - (uint64_t)(digit - digits)) / base) {
            return false;
        }
        *number = *number * base + (uint64_t)(digit - digits);
    }
    return text.size > 0;
}

bool ash__read_digits(const char *text, unsigned base, uint64_t *number) {
    return read_span((ash__span){text, strlen(text)}, base, number);
}

bool ash__read_handle(const char *text, uint64_t *bits) {
    ash__span rest = {text, strlen(text)};
    uint64_t index = 0;
    uint64_t generation = 0;

    const bool is_valid =
        rest.size == 0 || (read_span(ash__span_cut(&rest, ':'), 10, &index) &&
                           read_span(rest, 10, &generation) && (index | generation) <= UINT32_MAX);
    *bits = generation << 32 | index;
    return is_valid;
}

static ash_status read_integer(const char *text, ash_field_type type, size_t size, uint64_t *bits,
                               ash_error *err) {
    const uint64_t highest = UINT64_MAX >> (64 - 8 * size + (is_signed(type) ? 1 : 0));
    const uint64_t deepest = is_signed(type) ? highest + 1 : 0;
    const bool is_negative = text[0] == '-';

    uint64_t magnitude = 0;
    if (!ash__read_digits(text + is_negative, 10, &magnitude) ||
        magnitude > (is_negative ? deepest : highest)) {
        return ash_fail(err, ASH_INVALID,
                        "\"%s\" is not a whole number from %s%" PRIu64 " to %" PRIu64, text,
                        deepest ? "-" : "", deepest, highest);
    }

    *bits = is_negative ? ~magnitude + 1 : magnitude;
    return ASH_OK;
}

static ash_status read_float(const char *text, bool is_single, uint64_t *bits, ash_error *err) {
    /* strtod wants the locale's decimal point, which is what printf puts between 0 and 5. */
    char half[16];
    const int point_size = snprintf(half, sizeof half, "%.1f", 0.5) - 2;
    const size_t whole = strcspn(text, ".");

    char local[96];
    const int size =
        snprintf(local, sizeof local, "%.*s%.*s%s", (int)whole, text, text[whole] ? point_size : 0,
                 half + 1, text[whole] ? text + whole + 1 : "");

    char *end = local;
    const double wide = strtod(local, &end);
    const bool is_plain = size > 0 && text[strspn(text, "0123456789+-.eE")] == '\0';
    if (!is_plain || end - local != size || !(fabs(wide) <= (is_single ? FLT_MAX : DBL_MAX))) {
        return ash_fail(err, ASH_INVALID, "\"%s\" is not a number that the field can hold", text);
    }

    if (is_single) {
        const float single = (float)wide;
        memcpy(bits, &single, sizeof single);
    } else {
        memcpy(bits, &wide, sizeof wide);
    }
    return ASH_OK;
}

static ash_status read_text(const char *text, void *data, size_t size, ash_error *err) {
    const size_t length = strlen(text);
    if (length >= size) {
        return ash_fail(err, ASH_LIMIT, "the field holds %u bytes of text, not %u",
                        (unsigned)size - 1, (unsigned)length);
    }

    for (size_t at = 0; at < length;) {
        const size_t character = ash__utf8_length(text + at, length - at);
        if (character == 0) {
            return ash_fail(err, ASH_INVALID, "the text is not UTF-8");
        }
        at += character;
    }

    memset(data, 0, size);
    memcpy(data, text, length + 1);
    return ASH_OK;
}

ash_status ash__read_scalar(const char *text, const ash_field *field, void *data, size_t size,
                            ash_error *err) {
    const ash_field_type type = field->type;
    uint64_t bits = 0;

    if (field->names && !strchr("-0123456789", text[0])) {
        const ash_constant *constant = ash_enum_find(field->names, text, err);
        if (constant) {
            memcpy(data, &constant->value, size);
        }
        return constant ? ASH_OK : ASH_INVALID;
    }

    switch (type) {
    case ASH_TEXT:
        return read_text(text, data, size, err);
    case ASH_ASSET:
        return ash_fail(err, ASH_INVALID, "an asset cannot be edited");
    case ASH_BOOL:
        bits = strcmp(text, "true") == 0;
        if (!bits && strcmp(text, "false") != 0) {
            return ash_fail(err, ASH_INVALID, "\"%s\" is neither true nor false", text);
        }
        break;
    case ASH_ENTITY:
    case ASH_GROUP:
        if (!ash__read_handle(text, &bits)) {
            return ash_fail(err, ASH_INVALID, "\"%s\" is not a handle, such as 12:1", text);
        }
        break;
    case ASH_F32:
    case ASH_F64:
        ASH_TRY(read_float(text, type == ASH_F32, &bits, err));
        break;
    default:
        ASH_TRY(read_integer(text, type, size, &bits, err));
        break;
    }

    memcpy(data, &bits, size);
    return ASH_OK;
}
