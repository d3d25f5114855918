/* fuzz_recipes.c: the forge's recipe file. */
#include "sim/rules/forge.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static ash_status load_nothing(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    (void)user, (void)account, (void)bytes, (void)err;
    return ASH_OK;
}

static ash_status store_nothing(void *user, uint64_t account, const void *data, size_t size,
                                ash_error *err) {
    (void)user, (void)account, (void)data, (void)size, (void)err;
    return ASH_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ash_forge_desc desc = {{.data = data, .size = size}, {load_nothing, store_nothing, NULL}};
    ash_error err;
    ash_forge *forge = ash_forge_create(&desc, &err);

    /* An order finds each recipe that is listed, whether or not it can pay. */
    for (uint32_t i = 0; forge && i < ash_forge_recipes(forge)->count; i++) {
        const ash_recipe *recipe = &ash_forge_recipes(forge)->items[i];
        ash_order order = {.id = 1, .station = recipe->station, .lines = {{.count = 1}}};
        memcpy(order.lines[0].recipe, recipe->name, sizeof recipe->name);

        if (ash_forge_order(forge, 1, 0, &order, &err) == ASH_NOT_FOUND) {
            abort();
        }
    }

    ash_forge_destroy(forge);
    return 0;
}
