/* names_private.h: two uses of ash_registry that scenes and graphs share. */
#ifndef ASH_NAMES_PRIVATE_H
#define ASH_NAMES_PRIVATE_H

#include "ecs/support.h"

/* As ash_registry_add, but adding the same item again is harmless. */
static inline ash_status ash__register_once(const ash_allocator *allocator, ash_registry *registry,
                                            const char *name, const void *item, const char *what,
                                            ash_error *err) {
    return ash_registry_find(registry, name, what, NULL) == item
               ? ASH_OK
               : ash_registry_add(allocator, registry, name, item, what, err);
}

/* ---- From names to indices, for lists that move as they grow. An item is the index plus one,
 * since it cannot be NULL. ---- */

#define ASH__NO_INDEX UINT32_MAX

/* Gives ASH_INVALID, and keeps the first index, for a name that is there. */
static inline ash_status ash__index_add(const ash_allocator *allocator, ash_registry *names,
                                        const char *name, uint32_t index) {
    const void *item = (void *)((uintptr_t)index + 1); /* NOLINT(performance-no-int-to-ptr) */
    return ash_registry_add(allocator, names, name, item, "name", NULL);
}

/* Returns ASH__NO_INDEX for a name that is not there. */
static inline uint32_t ash__index_of(const ash_registry *names, const char *name) {
    return (uint32_t)(uintptr_t)ash_registry_find(names, name, "name", NULL) - 1;
}

/* For a hint that draws on more than one registry. */
static inline void ash__offer_names(ash__nearest *nearest, const ash_registry *names) {
    for (uint32_t i = 0; i < names->count; i++) {
        ash__nearest_offer(nearest, names->items[i].name);
    }
}

#endif
