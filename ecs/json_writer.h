/* json_writer.h: writes JSON that is also safe inside an HTML script element and on a terminal.
 *
 *     ash__json json = {.out = &bytes};
 *     ash__json_open(&json, NULL, '{');
 *     ash__json_uint(&json, "tick", 7);
 *     ash__json_close(&json, '}');
 *
 * `key` is NULL at the top and inside an array. Check `out->failed` once, at the end. */
#ifndef ASH_JSON_WRITER_H
#define ASH_JSON_WRITER_H

#include "support.h"

typedef struct ash__json {
    ash_bytes *out;
    bool spaced;      /* A space follows each comma and colon. */
    bool quotes_wide; /* 64-bit fields are strings, for a reader that has only doubles. */
    bool after_value; /* The next item needs a comma. */
    bool breaks_line; /* The next item starts a line. */
} ash__json;

/* Starts an item, whose value the caller then puts in `out`. */
void ash__json_key(ash__json *json, const char *key);

void ash__json_open(ash__json *json, const char *key, char bracket);
void ash__json_close(ash__json *json, char bracket);

/* NULL is null. The second ends at a NUL or after `limit` bytes. */
void ash__json_string(ash__json *json, const char *key, const char *text);
void ash__json_string_within(ash__json *json, const char *key, const char *text, size_t limit);

/* Exactly `size` bytes, NULs included. */
void ash__json_chars(ash__json *json, const char *key, const char *text, size_t size);

void ash__json_boolean(ash__json *json, const char *key, bool value);
void ash__json_int(ash__json *json, const char *key, int64_t value);
void ash__json_uint(ash__json *json, const char *key, uint64_t value);

/* The fewest digits that read back as the same float (if `single`) or double, in any locale.
 * Infinities and NaN, which JSON lacks, are the strings "inf", "-inf" and "nan". */
void ash__json_real(ash__json *json, const char *key, double value, bool single);

/* A hash or an asset, as a string of 16 hex digits. */
void ash__json_hex(ash__json *json, const char *key, uint64_t bits);

/* An entity or a group, as "index:generation" or null. */
void ash__json_id(ash__json *json, const char *key, uint64_t bits);

/* One value of a field; a whole field; and a whole struct. `value` points to the struct. */
void ash__json_element(ash__json *json, const char *key, const ash_field *field, const void *value,
                       uint32_t index);
void ash__json_field(ash__json *json, const char *key, const ash_field *field, const void *value);
void ash__json_struct(ash__json *json, const char *key, const ash_component *component,
                      const void *value);

#endif
