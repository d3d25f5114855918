/* json.c: parses JSON, and takes typed values out of the tree.
 *
 * The parser runs twice with the same code. The first pass checks the text and counts, so a bad
 * file costs no memory; the second fills one block of exactly the right size:
 *
 *     root | the items of each array and object, in the order that they open | all the text */
#include "sim/formats/json.h"

#include "sim/formats/formats_private.h"
#include "sim/formats/text.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct parser {
    ash__scanner in;
    const ash_allocator *allocator;
    bool typed;

    ASH_LIST(uint32_t) lengths; /* Of each array and object, in the order that they open. */
    uint32_t containers;
    uint32_t values;
    size_t text_size;

    /* Null in the first pass. */
    ash_json *next_value;
    char *text;
} parser;

static ash_status parse_value(parser *json, ash_json *value, uint32_t depth);

/* Places cost a walk over the text, so the first pass does without. */
static ash_place place_here(parser *json) {
    return json->text ? ash__scanner_place(&json->in, json->in.at) : (ash_place){0, 0};
}

/* The first pass only adds up the size, and the second copies. */
static void keep(parser *json, const char *bytes, size_t size) {
    if (json->text) {
        memcpy(json->text + json->text_size, bytes, size);
    }
    json->text_size += size;
}

/* Ends the text that has been kept since `start`. */
static void end_text(parser *json, size_t start, const char **text, uint32_t *length) {
    *text = json->text ? json->text + start : "";
    *length = (uint32_t)(json->text_size - start);
    json->text_size++;
}

static ash_status skip_comment(parser *json) {
    ash__scanner *in = &json->in;
    if (!json->typed) {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at, "plain JSON has no comments");
    }
    if (in->at[1] == '/') {
        in->at += strcspn(in->at, "\n");
        return ASH_OK;
    }

    for (const char *at = in->at + 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') {
            in->at = at + 2;
            return ASH_OK;
        }
    }
    return ash__scanner_fail(in, ASH_BAD_DATA, in->at, "this comment is never closed");
}

/* A lone slash is left for the caller, whose message says what it expected there. */
static ash_status skip_blanks(parser *json) {
    for (ash__scanner *in = &json->in;;) {
        ash__scanner_skip_spaces(in);
        if (in->at[0] != '/' || (in->at[1] != '/' && in->at[1] != '*')) {
            return ASH_OK;
        }
        ASH_TRY(skip_comment(json));
    }
}

/* ---- Strings and numbers ---- */

/* Reads a "\uXXXX". It stops at the first bad digit, and so never passes the NUL. */
static bool read_unit(const char *at, uint64_t *unit) {
    return at[0] == '\\' && at[1] == 'u' && ash__parse_digits(at + 2, 4, 16, unit);
}

static ash_status parse_escape(parser *json) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    ash__scanner *in = &json->in;

    const char *letter = in->at[1] ? strchr(letters, in->at[1]) : NULL;
    if (letter) {
        keep(json, &meanings[letter - letters], 1);
        in->at += 2;
        return ASH_OK;
    }

    uint64_t code;
    if (!read_unit(in->at, &code)) {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at,
                                 "unknown escape; write a backslash itself as \\\\");
    }
    in->at += 6;

    /* A character past U+FFFF is written as a surrogate pair. */
    uint64_t low;
    if ((code & 0xfc00) == 0xd800 && read_unit(in->at, &low) && (low & 0xfc00) == 0xdc00) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        in->at += 6;
    }

    char bytes[4];
    keep(json, bytes, ash__encode_utf8((uint32_t)code, bytes));
    return ASH_OK;
}

/* Copies a run of plain bytes at a time. The text is valid UTF-8 already, so only quotes,
 * backslashes and control characters need a look. */
static ash_status parse_string(parser *json, const char **text, uint32_t *length) {
    ash__scanner *in = &json->in;
    const char *quote = in->at++;
    const size_t start = json->text_size;

    for (;;) {
        const char *end = in->at;
        while ((unsigned char)*end >= 0x20 && *end != '"' && *end != '\\') {
            end++;
        }
        keep(json, in->at, (size_t)(end - in->at));
        in->at = end;

        if (*end != '\\') {
            break;
        }
        ASH_TRY(parse_escape(json));
    }

    if (*in->at == '\n' || *in->at == '\0') {
        return ash__scanner_fail(in, ASH_BAD_DATA, quote, "this string is not closed on its line");
    }
    if (*in->at != '"') {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at,
                                 "a control character in a string; write it as \\u%04x",
                                 (unsigned)*in->at);
    }

    in->at++;
    end_text(json, start, text, length);
    return ASH_OK;
}

static ash_status skip_digits(ash__scanner *in) {
    if (!ash__is_digit(*in->at)) {
        return ash__scanner_expected(in, "a digit");
    }

    while (ash__is_digit(*in->at)) {
        in->at++;
    }
    return ASH_OK;
}

/* Only checks the form. The text is kept, so that each caller converts it exactly to its type. */
static ash_status parse_number(parser *json, ash_json *value) {
    ash__scanner *in = &json->in;
    const char *first = in->at;

    in->at += *in->at == '-';
    if (in->at[0] == '0' && ash__is_digit(in->at[1])) {
        return ash__scanner_fail(in, ASH_BAD_DATA, first, "a number cannot start with a zero");
    }
    ASH_TRY(skip_digits(in));

    if (*in->at == '.') {
        in->at++;
        ASH_TRY(skip_digits(in));
    }
    if (*in->at == 'e' || *in->at == 'E') {
        in->at += in->at[1] == '+' || in->at[1] == '-' ? 2 : 1;
        ASH_TRY(skip_digits(in));
    }

    const size_t start = json->text_size;
    keep(json, first, (size_t)(in->at - first));
    end_text(json, start, &value->text, &value->length);
    return ASH_OK;
}

/* The text points to these constants, so a word takes no room in the block. */
static ash_status parse_word(parser *json, ash_json *value) {
    static const char words[][6] = {"null", "true", "false"};

    for (size_t i = 0; i < ASH_COUNT_OF(words); i++) {
        if (ash__scanner_accept(&json->in, words[i])) {
            value->type = i == 0 ? ASH_JSON_NULL : ASH_JSON_BOOL;
            value->text = words[i];
            value->length = (uint32_t)strlen(words[i]);
            return ASH_OK;
        }
    }
    return ash__scanner_expected(&json->in, "a value");
}

/* ---- Arrays and objects ---- */

static ash_status parse_key(parser *json, ash_json *item) {
    if (*json->in.at != '"') {
        return ash__scanner_expected(&json->in, "a key in double quotes");
    }

    item->key_place = place_here(json);
    ASH_TRY(parse_string(json, &item->key, &item->key_length));
    ASH_TRY(skip_blanks(json));
    if (*json->in.at != ':') {
        return ash__scanner_expected(&json->in, "':' after the key");
    }

    json->in.at++;
    return skip_blanks(json);
}

/* Steps from the end of an item to the next one, or to `closer`. */
static ash_status parse_separator(parser *json, char closer) {
    ash__scanner *in = &json->in;
    ASH_TRY(skip_blanks(json));
    if (*in->at == closer || *in->at == '\0') {
        return ASH_OK;
    }
    if (*in->at != ',') {
        return ash__scanner_expected(in, closer == '}' ? "',' or '}'" : "',' or ']'");
    }

    const char *comma = in->at++;
    ASH_TRY(skip_blanks(json));
    if (*in->at == closer && !json->typed) {
        return ash__scanner_fail(in, ASH_BAD_DATA, comma, "plain JSON has no trailing commas");
    }
    return ASH_OK;
}

/* `items` is NULL in the first pass. A file that ends early is blamed on the opening bracket, since
 * the end of the file says nothing about where the mistake is. */
static ash_status parse_items(parser *json, ash_json *value, ash_json *items, uint32_t depth) {
    ash__scanner *in = &json->in;
    const char *opener = in->at++;
    const char closer = *opener == '{' ? '}' : ']';

    ASH_TRY(skip_blanks(json));
    while (*in->at != closer) {
        if (*in->at == '\0') {
            return ash__scanner_fail(in, ASH_BAD_DATA, opener,
                                     "the file ends before this '%c' is closed", *opener);
        }

        ash_json unkept = {.count = 0};
        ash_json *item = items ? &items[value->count] : &unkept;
        value->count++;

        if (closer == '}') {
            ASH_TRY(parse_key(json, item));
        }
        ASH_TRY(parse_value(json, item, depth + 1));
        ASH_TRY(parse_separator(json, closer));
    }

    in->at++;
    return ASH_OK;
}

/* The limit on depth bounds the C stack, here and in whatever walks the tree. */
static ash_status parse_container(parser *json, ash_json *value, uint32_t depth) {
    if (depth == ASH_MAX_JSON_DEPTH) {
        return ash__scanner_fail(&json->in, ASH_LIMIT, json->in.at,
                                 "arrays and objects are nested more than %d deep",
                                 ASH_MAX_JSON_DEPTH);
    }

    /* The second pass reserves all the items now, so that they lie together before any nested ones.
     */
    const uint32_t index = json->containers++;
    ash_json *items = json->next_value;
    if (items) {
        json->next_value += json->lengths.items[index];
    } else if (!ash_list_push(json->allocator, &json->lengths, 0)) {
        return ash_no_memory(json->in.err);
    }

    value->type = *json->in.at == '{' ? ASH_JSON_OBJECT : ASH_JSON_ARRAY;
    value->text = "";
    value->items = items;
    ASH_TRY(parse_items(json, value, items, depth));

    json->lengths.items[index] = value->count;
    return ASH_OK;
}

static ash_status parse_value(parser *json, ash_json *value, uint32_t depth) {
    const char first = *json->in.at;
    if (++json->values > ASH_MAX_JSON_VALUES) {
        return ash__scanner_fail(&json->in, ASH_LIMIT, json->in.at,
                                 "a file holds at most %d values", ASH_MAX_JSON_VALUES);
    }

    value->place = place_here(json);
    if (first == '{' || first == '[') {
        return parse_container(json, value, depth);
    }
    if (first == '"') {
        value->type = ASH_JSON_STRING;
        return parse_string(json, &value->text, &value->length);
    }
    if (first == '-' || ash__is_digit(first)) {
        value->type = ASH_JSON_NUMBER;
        return parse_number(json, value);
    }
    return parse_word(json, value);
}

/* ---- The tree ---- */

static ash_status parse_document(parser *json, ash_json *root) {
    ash__scanner_rewind(&json->in);
    json->containers = 0;
    json->values = 0;
    json->text_size = 0;

    ASH_TRY(skip_blanks(json));
    ASH_TRY(parse_value(json, root, 0));
    ASH_TRY(skip_blanks(json));
    return *json->in.at ? ash__scanner_expected(&json->in, "the end of the file") : ASH_OK;
}

static ash_json *build_tree(parser *json) {
    const uint64_t size = (uint64_t)json->values * sizeof(ash_json) + json->text_size;
    ash_json *root = ash__arena_create(json->allocator, size, json->in.err);
    if (!root) {
        return NULL;
    }

    /* What passed once cannot fail now. */
    json->next_value = root + 1;
    json->text = (char *)(root + json->values);
    (void)parse_document(json, root);
    return root;
}

ash_json *ash_json_read(const ash_source *source, ash_json_dialect dialect, ash_error *err) {
    parser json = {.allocator = &source->allocator, .typed = dialect == ASH_JSON_TYPED};
    if (ash__scanner_open(&json.in, source, err) != ASH_OK) {
        return NULL;
    }

    ash_json unkept = {.count = 0};
    ash_json *root = parse_document(&json, &unkept) == ASH_OK ? build_tree(&json) : NULL;

    ash_list_release(json.allocator, &json.lengths);
    ash__scanner_close(&json.in);
    return root;
}

void ash_json_destroy(ash_json *root) {
    ash__arena_destroy(root);
}

/* From the end, so that the last of two equal keys counts, as in JavaScript. Lengths are compared
 * because a key may hold a NUL. */
const ash_json *ash_json_get(const ash_json *object, const char *key) {
    if (!object || object->type != ASH_JSON_OBJECT) {
        return NULL;
    }

    const size_t length = strlen(key);
    for (uint32_t i = object->count; i-- > 0;) {
        const ash_json *item = &object->items[i];
        if (item->key_length == length && memcmp(item->key, key, length) == 0) {
            return item;
        }
    }
    return NULL;
}

/* ---- Checks ---- */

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

/* A NULL value fails in silence: it is an optional key that is absent, or one whose fault has been
 * reported. A string with a NUL is refused here, so that callers can treat it as a C string. */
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

/* An empty name may stand for a default, and is no use as a hint. */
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

/* Only for the keys that the caller knows, so a hostile object cannot make this quadratic. */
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

/* Read from the digits and not by way of a double, which holds only 53 bits. */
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

/* The rest of the array is zeroed, so that no earlier text stays behind the NUL. */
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
