/* program_cache.c: keeps compiled programs by asset. A world does not say when it frees an asset,
 * so the cache sweeps whenever it has doubled, which bounds both its size and the cost of an add.
 */
#include "sim/base/program_cache_private.h"

static void sweep(const ash_world *world, ash__program_cache *cache, const void *in_use) {
    ash__map *map = &cache->by_asset;

    /* A removal may shift another entry into the same slot, so that slot is read again. */
    for (uint32_t at = 0; at < map->capacity;) {
        const struct ash__map_slot slot = map->slots[at];
        if (!slot.value || slot.value == in_use || ash_asset_source(world, (ash_asset){slot.key})) {
            at++;
        } else {
            ash__map_remove(map, slot.key);
            cache->destroy(ash_world_allocator(world), slot.value);
        }
    }
    cache->sweep_at = 2 * map->count;
}

void *ash__program_cache_add(const ash_world *world, ash__program_cache *cache, ash_asset asset,
                             void *program, const void *in_use, ash_error *err) {
    if (cache->by_asset.count >= cache->sweep_at) {
        sweep(world, cache, in_use);
    }

    if (program &&
        !ash__map_put(ash_world_allocator(world), &cache->by_asset, asset.bits, program)) {
        cache->destroy(ash_world_allocator(world), program);
        (void)ash_no_memory(err);
        return NULL;
    }
    return program;
}

void ash__program_cache_clear(const ash_world *world, ash__program_cache *cache) {
    for (uint32_t at = 0; at < cache->by_asset.capacity; at++) {
        if (cache->by_asset.slots[at].value) {
            cache->destroy(ash_world_allocator(world), cache->by_asset.slots[at].value);
        }
    }

    ash__map_release(ash_world_allocator(world), &cache->by_asset);
    cache->sweep_at = 0;
}
