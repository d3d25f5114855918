/* json.h: JSON as a tree that knows the line and column of every key and value, and the checks
 * that files typed by people need.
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

/* One value. All that it points to lives until the root is destroyed. */
typedef struct ash_json {
    ash_json_type type;
    uint32_t count;               /* Items of an array or an object; otherwise 0. */
    const struct ash_json *items; /* In file order. */

    /* Never NULL, and NUL-ended: a string's UTF-8, a number as it was written, "true", "false",
     * "null", or "" for an array or an object. "\u0000" is kept, so `length` may pass strlen. */
    const char *text;
    const char *key; /* Of an object's item; otherwise NULL. */
    uint32_t length;
    uint32_t key_length;

    ash_place place;
    ash_place key_place;
} ash_json;

typedef enum ash_json_dialect {
    ASH_JSON_TYPED = 0, /* Also takes both kinds of C comment, and trailing commas. */
    ASH_JSON_STRICT = 1 /* RFC 8259 alone. */
} ash_json_dialect;

/* Returns the root, or NULL on failure. */
ash_json *ash_json_read(const ash_source *source, ash_json_dialect dialect, ash_error *err);

/* Takes a root, or NULL. */
void ash_json_destroy(ash_json *root);

/* Returns the last item with that key, or NULL; also when `object` is NULL or not an object. */
const ash_json *ash_json_get(const ash_json *object, const char *key);

/* ---- Checks ---------------------------------------------------------------------------------- */

/* Each reports what is wrong, with its place, and then returns false or NULL and leaves its output
 * alone. Given a NULL value, each does the same but reports nothing. So an optional key needs no
 * test, its default is what the output held, and one fault gives one message. */

/* Is the value of this type? A string that holds a NUL is refused. */
bool ash_json_expect(ash_report *report, const ash_json *value, ash_json_type type);

/* Is it an object whose keys are all in the NULL-ended list, once each? Reports every other key,
 * with the nearest name. */
bool ash_json_check_keys(ash_report *report, const ash_json *object, const char *const *keys);

/* Return the item if it is there and of that type. */
const ash_json *ash_json_required(ash_report *report, const ash_json *object, const char *key,
                                  ash_json_type type);
const ash_json *ash_json_optional(ash_report *report, const ash_json *object, const char *key,
                                  ash_json_type type);

bool ash_json_bool(ash_report *report, const ash_json *value, bool *result);

/* Exact over all 64 bits. "3.0" and "3e2" are whole numbers too. */
bool ash_json_int64(ash_report *report, const ash_json *value, int64_t min, int64_t max,
                    int64_t *result);
bool ash_json_uint64(ash_report *report, const ash_json *value, uint64_t min, uint64_t max,
                     uint64_t *result);
bool ash_json_uint32(ash_report *report, const ash_json *value, uint32_t min, uint32_t max,
                     uint32_t *result);

/* Correctly rounded, and always finite. */
bool ash_json_float(ash_report *report, const ash_json *value, float *result);
bool ash_json_double(ash_report *report, const ash_json *value, double *result);

/* Copies a string that fits in `capacity` bytes with its NUL, and zeroes the rest. */
bool ash_json_text(ash_report *report, const ash_json *value, char *result, size_t capacity);

/* Gives the index of the string in the NULL-ended list, or reports the nearest name. */
bool ash_json_choice(ash_report *report, const ash_json *value, const char *const *names,
                     uint32_t *result);

#ifdef __cplusplus
}
#endif

#endif
