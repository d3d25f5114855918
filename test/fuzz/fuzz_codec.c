/* fuzz_codec.c: any bytes come back from compression, and any code that measures also expands. */
#include "ecs/codec.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Into exactly the room that was measured. Returns NULL for malformed code. */
static unsigned char *expand(const unsigned char *code, size_t code_size, uint64_t *size) {
    if (!ash__measure_code(&(ash__reader){code, code_size, 0, false}, size)) {
        return NULL;
    }

    unsigned char *data = malloc((size_t)*size + !*size);
    if (data) {
        ash__expand(code, code_size, data);
    }
    return data;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t expanded_size;
    free(expand(data, size, &expanded_size));

    ash_bytes plain = {.data = NULL};
    ash_bytes code = {.data = NULL};
    ash__put(&plain, data, size);
    ash__compress(&code, plain.data, plain.size);

    unsigned char *again = expand(code.data, code.size, &expanded_size);
    if (!again || expanded_size != size || memcmp(again, data, size) != 0) {
        abort();
    }

    free(again);
    ash_bytes_release(&plain);
    ash_bytes_release(&code);
    return 0;
}
