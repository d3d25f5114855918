/* fuzz_recipes.c: the forge's recipe file. */
#include "sim/rules/forge/account.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ash_source source = {.data = data, .size = size};
    ash_recipes recipes;
    ash_error err;
    ash__recipes_read(&source, &recipes, NULL, &err);

    for (uint32_t i = 0; i < recipes.count; i++) {
        if (ash__recipe_find(&recipes, recipes.items[i].name, NULL) != &recipes.items[i]) {
            abort();
        }
    }

    ash__recipes_release(NULL, &recipes);
    return 0;
}
