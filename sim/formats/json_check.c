/* json_check.c: takes typed values out of a JSON tree, and says what is wrong in people's words. */
#include "sim/formats/formats_private.h"
#include "sim/formats/json.h"
#include "sim/formats/text.h"

#include <inttypes.h>
#include <stdio.h>

/* Reports `"key": expected WANTED, found ...`, and returns false. */
static bool mismatch(ash_report *report, const ash_json *value, const char *wanted) {
    char key[72] = "";
    if (value->key) {
        (void)snprintf(key, sizeof key, "\"%.63s\": ", value->key);
    }

    const char *quote = value->type == ASH_JSON_STRING ? "\"" : "";
    const char *found = value->type == ASH_JSON_ARRAY    ? "an array"
                        : value->type == ASH_JSON_OBJECT ? "an object"
                                                         : value->text;
    ash_report_at(report, value->place, "%sexpected %s, found %s%.40s%s%s", key, wanted, quote,
                  found, value->length > 40 ? "..." : "", quote);
    return false;
}

bool ash_json_expect(ash_report *report, const ash_json *value, ash_json_type type) {
    static const char names[][16] = {"null",     "true or false", "a number",
                                     "a string", "an array",      "an object"};
    if (!value) {
        return false;
    }

    if (value->type != type) {
        return mismatch(report, value, (size_t)type < ASH_COUNT_OF(names) ? names[type] : "?");
    }
    if (type == ASH_JSON_STRING && strlen(value->text) != value->length) {
        return mismatch(report, value, "a string with no \\u0000 in it");
    }
    return true;
}

/* Returns the index of the name in the list, or of the NULL that ends it. */
static uint32_t index_in(const char *const *names, const char *name, uint32_t length) {
    uint32_t index = 0;
    while (names[index] && (strcmp(names[index], name) != 0 || strlen(name) != length)) {
        index++;
    }
    return index;
}

static void report_unknown(ash_report *report, ash_place place, const char *what, const char *name,
                           const char *const *names) {
    ash__nearest nearest = {.wanted = name};
    for (; *names; names++) {
        if (**names) {
            ash__nearest_offer(&nearest, *names);
        }
    }
    ash_report_at(report, place, "unknown %.63s \"%.63s\"%s", what, name,
                  ash__nearest_hint(&nearest));
}

static void report_repeats(ash_report *report, const ash_json *object, const char *key) {
    const ash_json *first = NULL;
    for (uint32_t i = 0; i < object->count; i++) {
        const ash_json *item = &object->items[i];
        if (item->key[0] != key[0] || strcmp(item->key, key) != 0) {
            continue;
        }

        if (first) {
            ash_report_at(report, item->key_place, "\"%s\" is already given on line %" PRIu32, key,
                          first->key_place.line);
        } else {
            first = item;
        }
    }
}

bool ash_json_check_keys(ash_report *report, const ash_json *object, const char *const *keys) {
    if (!ash_json_expect(report, object, ASH_JSON_OBJECT)) {
        return false;
    }

    const uint32_t before = report->count;
    for (uint32_t i = 0; i < object->count; i++) {
        const ash_json *item = &object->items[i];
        if (!keys[index_in(keys, item->key, item->key_length)]) {
            report_unknown(report, item->key_place, "key", item->key, keys);
        }
    }

    for (; *keys; keys++) {
        report_repeats(report, object, *keys);
    }
    return report->count == before;
}

const ash_json *ash_json_optional(ash_report *report, const ash_json *object, const char *key,
                                  ash_json_type type) {
    const ash_json *item = ash_json_get(object, key);
    return ash_json_expect(report, item, type) ? item : NULL;
}

const ash_json *ash_json_required(ash_report *report, const ash_json *object, const char *key,
                                  ash_json_type type) {
    if (object && object->type == ASH_JSON_OBJECT && !ash_json_get(object, key)) {
        ash_report_at(report, object->place, "this object needs the key \"%s\"", key);
    }
    return ash_json_optional(report, object, key, type);
}

bool ash_json_bool(ash_report *report, const ash_json *value, bool *result) {
    if (!ash_json_expect(report, value, ASH_JSON_BOOL)) {
        return false;
    }

    *result = value->text[0] == 't';
    return true;
}

static bool is_whole(const ash_json *value, bool *negative, uint64_t *magnitude) {
    return value->type == ASH_JSON_NUMBER &&
           ash__text_whole(value->text, value->length, negative, magnitude);
}

bool ash_json_int64(ash_report *report, const ash_json *value, int64_t min, int64_t max,
                    int64_t *result) {
    if (!value) {
        return false;
    }

    bool negative;
    uint64_t magnitude;
    int64_t number;
    if (is_whole(value, &negative, &magnitude) && ash__signed_from(negative, magnitude, &number) &&
        number >= min && number <= max) {
        *result = number;
        return true;
    }

    char wanted[80];
    (void)snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, min, max);
    return mismatch(report, value, wanted);
}

bool ash_json_uint64(ash_report *report, const ash_json *value, uint64_t min, uint64_t max,
                     uint64_t *result) {
    if (!value) {
        return false;
    }

    bool negative;
    uint64_t number;
    if (is_whole(value, &negative, &number) && (!negative || number == 0) && number >= min &&
        number <= max) {
        *result = number;
        return true;
    }

    char wanted[80];
    (void)snprintf(wanted, sizeof wanted, "a whole number from %" PRIu64 " to %" PRIu64, min, max);
    return mismatch(report, value, wanted);
}

bool ash_json_uint32(ash_report *report, const ash_json *value, uint32_t min, uint32_t max,
                     uint32_t *result) {
    uint64_t number;
    if (!ash_json_uint64(report, value, min, max, &number)) {
        return false;
    }

    *result = (uint32_t)number;
    return true;
}

bool ash_json_float(ash_report *report, const ash_json *value, float *result) {
    return ash_json_expect(report, value, ASH_JSON_NUMBER) &&
           (ash_text_float(value->text, value->length, result) > 0 ||
            mismatch(report, value, "a number that fits a 32-bit float"));
}

bool ash_json_double(ash_report *report, const ash_json *value, double *result) {
    return ash_json_expect(report, value, ASH_JSON_NUMBER) &&
           (ash_text_double(value->text, value->length, result) > 0 ||
            mismatch(report, value, "a number that fits a 64-bit float"));
}

bool ash_json_text(ash_report *report, const ash_json *value, char *result, size_t capacity) {
    if (!ash_json_expect(report, value, ASH_JSON_STRING)) {
        return false;
    }

    if (value->length >= capacity) {
        char wanted[64];
        (void)snprintf(wanted, sizeof wanted, "a string of at most %lu bytes",
                       (unsigned long)ASH_MAX(capacity, 1) - 1);
        return mismatch(report, value, wanted);
    }

    memset(result, 0, capacity);
    memcpy(result, value->text, value->length);
    return true;
}

bool ash_json_choice(ash_report *report, const ash_json *value, const char *const *names,
                     uint32_t *result) {
    if (!ash_json_expect(report, value, ASH_JSON_STRING)) {
        return false;
    }

    const uint32_t index = index_in(names, value->text, value->length);
    if (!names[index]) {
        report_unknown(report, value->place, value->key ? value->key : "name", value->text, names);
        return false;
    }

    *result = index;
    return true;
}
