/* fuzz_json.c: any bytes as JSON, and each number in it as every type. */
#include "sim/formats/json.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void visit(const ash_json *value) {
    ash_report report = {.file = "input"};
    if (value->text[value->length] != '\0' || (value->key && value->key[value->key_length])) {
        abort();
    }

    (void)ash_json_int64(&report, value, INT64_MIN, INT64_MAX, &(int64_t){0});
    (void)ash_json_float(&report, value, &(float){0});
    (void)ash_json_double(&report, value, &(double){0});
    for (uint32_t i = 0; i < value->count; i++) {
        visit(&value->items[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ash_source source = {.data = data, .size = size};
    ash_error err;
    ash_json *typed = ash_json_read(&source, ASH_JSON_TYPED, &err);
    ash_json *strict = ash_json_read(&source, ASH_JSON_STRICT, &err);

    if (typed) {
        visit(typed);
    } else if (strict) {
        abort();
    }
    ash_json_destroy(typed);
    ash_json_destroy(strict);
    return 0;
}
