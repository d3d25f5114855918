/* program_cache_private.h: the programs that a module has compiled from a world's assets, such as
 * behaviour trees and script graphs. An asset's id is the hash of its bytes, so a program never
 * goes stale. The cache is not state: a program that is missing is compiled again. */
#ifndef ASH_PROGRAM_CACHE_PRIVATE_H
#define ASH_PROGRAM_CACHE_PRIVATE_H

#include "ecs/support.h"

/* Set `destroy` in the module's setup. The rest starts as zero. */
typedef struct ash__program_cache {
    void (*destroy)(const ash_allocator *allocator, void *program);
    ash__map by_asset;
    uint32_t sweep_at; /* The count at which it next looks for assets that are gone. */
} ash__program_cache;

/* Returns the asset's program, or NULL. */
static inline void *ash__program_cache_get(const ash__program_cache *cache, ash_asset asset) {
    return ash__map_get(&cache->by_asset, asset.bits);
}

/* Takes the program of an asset that has none, and returns it. When out of memory it destroys the
 * program and returns NULL. A NULL program, from a compile that failed, is passed through.
 * It may destroy the programs of assets that the world has freed, except for `in_use`. */
void *ash__program_cache_add(const ash_world *world, ash__program_cache *cache, ash_asset asset,
                             void *program, const void *in_use, ash_error *err);

/* Destroys every program, and frees the cache's own memory. */
void ash__program_cache_clear(const ash_world *world, ash__program_cache *cache);

#endif
