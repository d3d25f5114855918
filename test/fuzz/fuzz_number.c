/* fuzz_number.c: any text as a number, against a C library that rounds correctly, as glibc does. */
#include "sim/formats/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[2048] = "";
    double wide;
    float single;
    if (size >= sizeof text) {
        return 0;
    }

    const size_t used = ash_text_double((const char *)data, size, &wide);
    memcpy(text, data, used);
    if (used > 0 && wide != strtod(text, NULL)) {
        abort();
    }
    if (ash_text_float(text, used, &single) > 0 && single != strtof(text, NULL)) {
        abort();
    }
    return 0;
}
