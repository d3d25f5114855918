/* json.h: parses JSON into a tree that records the line and column of every key and value, and
 * validates that tree with error messages that point into the file.
 *
 *     ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, &err);
 *     ash_report report = {.file = source.name};
 *     int64_t count = 1;
 *
 *     ash_json_check_keys(&report, root, (const char *const[]){"name", "count", NULL});
 *     const ash_json *name = ash_json_required(&report, root, "name", ASH_JSON_STRING);
 *     ash_json_int64(&report, ash_json_get(root, "count"), 1, 99, &count);
 *
 *     if (ash_report_status(&report, &err) == ASH_OK) { use(name->text, count); }
 *     ash_json_destroy(root);
 */
#ifndef ASH_JSON_H
#define ASH_JSON_H

#include "source.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_JSON_DEPTH = 200,     /* Arrays and objects, one inside another. */
    ASH_MAX_JSON_VALUES = 1 << 23 /* In one file. */
};

typedef enum ash_json_type {
    ASH_JSON_NULL = 0,
    ASH_JSON_BOOL = 1,
    ASH_JSON_NUMBER = 2,
    ASH_JSON_STRING = 3,
    ASH_JSON_ARRAY = 4,
    ASH_JSON_OBJECT = 5
} ash_json_type;

/* One JSON value. Everything that it points to is valid until the root is destroyed. */
typedef struct ash_json {
    ash_json_type type;
    uint32_t count;               /* Items of an array or an object; otherwise 0. */
    const struct ash_json *items; /* In file order. */

    /* The UTF-8 of a string, a number as it was written, "true", "false", "null", or "" for an
     * array or an object. It is never NULL and is NUL-terminated. A "\u0000" in a string is kept,
     * so `length` may exceed strlen. */
    const char *text;
    const char *key; /* The key, if this is an item of an object. Otherwise NULL. */
    uint32_t length;
    uint32_t key_length;

    ash_place place;
    ash_place key_place;
} ash_json;

typedef enum ash_json_dialect {
    ASH_JSON_TYPED = 0, /* Also accepts both kinds of C comment, and trailing commas. */
    ASH_JSON_STRICT = 1 /* Accepts only RFC 8259. */
} ash_json_dialect;

/* Parses a document and returns its root, or NULL on failure. */
ash_json *ash_json_read(const ash_source *source, ash_json_dialect dialect, ash_error *err);

/* Frees a whole document. Pass the root that ash_json_read returned, or NULL. */
void ash_json_destroy(ash_json *root);

/* Returns the object's last item with that key. Returns NULL if there is none, or if `object` is
 * NULL or is not an object. */
const ash_json *ash_json_get(const ash_json *object, const char *key);

/* ---- Checks ---------------------------------------------------------------------------------- */

/* When a check fails, it reports the problem and its place, returns false or NULL, and leaves its
 * output unchanged. A NULL value fails in the same way but reports nothing. So you can pass the
 * result of ash_json_get for an optional key, whose default is whatever the output already holds,
 * and one problem never produces a second message. */

/* Checks that the value has this type. A string that contains a NUL fails. */
bool ash_json_expect(ash_report *report, const ash_json *value, ash_json_type type);

/* Checks that the value is an object, that each of its keys is in the NULL-terminated list, and
 * that no key is repeated. It reports every unknown key, and suggests the closest name. */
bool ash_json_check_keys(ash_report *report, const ash_json *object, const char *const *keys);

/* Return the object's item if it exists and has that type. Both report a wrong type, but only
 * ash_json_required reports a missing key. */
const ash_json *ash_json_required(ash_report *report, const ash_json *object, const char *key,
                                  ash_json_type type);
const ash_json *ash_json_optional(ash_report *report, const ash_json *object, const char *key,
                                  ash_json_type type);

/* Reads true or false. */
bool ash_json_bool(ash_report *report, const ash_json *value, bool *result);

/* Read a whole number from `min` to `max` inclusive, exactly. "3.0" and "3e2" count as whole
 * numbers. */
bool ash_json_int64(ash_report *report, const ash_json *value, int64_t min, int64_t max,
                    int64_t *result);
bool ash_json_uint64(ash_report *report, const ash_json *value, uint64_t min, uint64_t max,
                     uint64_t *result);
bool ash_json_uint32(ash_report *report, const ash_json *value, uint32_t min, uint32_t max,
                     uint32_t *result);

/* Read a number, correctly rounded. One that is too large for the type fails, so the result is
 * always finite. */
bool ash_json_float(ash_report *report, const ash_json *value, float *result);
bool ash_json_double(ash_report *report, const ash_json *value, double *result);

/* Copies a string and zeroes the rest of `result`. It fails if the string and its NUL do not fit in
 * `capacity` bytes. */
bool ash_json_text(ash_report *report, const ash_json *value, char *result, size_t capacity);

/* Reads a string that must be in the NULL-terminated list, and writes its index. For any other
 * string it suggests the closest name. */
bool ash_json_choice(ash_report *report, const ash_json *value, const char *const *names,
                     uint32_t *result);

#ifdef __cplusplus
}
#endif

#endif
