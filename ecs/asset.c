/* asset.c: immutable assets. An asset's id is a hash of its kind, options and bytes, so it is the
 * same in every world, and the state needs to hold nothing but the id. */
#include "store.h"

ash_status ash_asset_kind_add(ash_world *world, const ash_asset_kind *kind, ash_error *err) {
    ash__store *store = world->store;
    if (!kind || !kind->name || !kind->name[0] || strlen(kind->name) > ASH_MAX_NAME ||
        !kind->decode) {
        return ash_fail(err, ASH_INVALID,
                        "an asset kind needs a decoder and a name of 1 to %d bytes", ASH_MAX_NAME);
    }
    if (world->is_piece) {
        return ash_fail(err, ASH_INVALID, "a parallel piece cannot load an asset");
    }

    return ash_asset_kind_find(world, kind->name, NULL)
               ? ASH_OK
               : ash_registry_add(ash__allocator(store), &store->assets.kinds, kind->name, kind,
                                  "asset kind", err);
}

const ash_asset_kind *ash_asset_kind_find(const ash_world *world, const char *name,
                                          ash_error *err) {
    return ash_registry_find(&world->store->assets.kinds, name, "asset kind", err);
}

static void destroy_asset(const ash_allocator *allocator, ash__asset *asset) {
    const ash_asset_desc *source = &asset->source;
    if (asset->decoded && source->kind->destroy) {
        source->kind->destroy(allocator, asset->decoded);
    }

    ash_release(allocator, source->data, source->size, 1);
    ash_release(allocator, source->options, source->options_size, 1);
    ash__release_text(allocator, source->name);
    ash_release(allocator, asset, 1, sizeof *asset);
}

static const void *copy_bytes(const ash_allocator *allocator, const void *data, size_t size) {
    void *copy = ash_obtain(allocator, size, 1);
    return copy && size > 0 ? memcpy(copy, data, size) : copy;
}

/* Decodes from the world's own copy of the bytes, so that what is decoded may point into them. */
static ash_status add_asset(ash__store *store, const ash_asset_desc *desc, ash_asset id,
                            ash_error *err) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__asset *asset = ash_obtain(allocator, 1, sizeof *asset);
    if (!asset) {
        return ash_no_memory(err);
    }

    ash_asset_desc *source = &asset->source;
    *source = *desc;
    source->kind = ash_asset_kind_find(&store->main, desc->kind->name, NULL);
    source->data = copy_bytes(allocator, desc->data, desc->size);
    source->options = copy_bytes(allocator, desc->options, desc->options_size);
    source->name = ash__copy_text(allocator, desc->name ? desc->name : desc->kind->name);
    asset->id = id;

    ash_error cause = {ASH_NO_MEMORY, "out of memory"};
    if (source->data && source->options && source->name) {
        asset->decoded = desc->kind->decode(allocator, source, &cause);
    }
    if (asset->decoded && ash__map_put(allocator, &store->assets.by_id, id.bits, asset)) {
        return ASH_OK;
    }

    const ash_status status =
        asset->decoded ? ash_no_memory(err) : ash_fail(err, cause.status, "%s", cause.message);
    destroy_asset(allocator, asset);
    return status;
}

static bool same_bytes(const void *first, size_t first_size, const void *second, size_t size) {
    return first_size == size && (size == 0 || memcmp(first, second, size) == 0);
}

/* The hash is not proof against an attacker, so bytes that share an id are compared. */
ash_asset ash_asset_load(ash_world *world, const ash_asset_desc *desc, ash_error *err) {
    const ash_asset none = {0};
    if (ash_asset_kind_add(world, desc->kind, err) != ASH_OK) {
        return none;
    }

    uint64_t hash = ash__hash_text(0, desc->kind->name);
    hash = ash__hash_bytes(hash, desc->options, desc->options_size);
    hash = ash__hash_bytes(hash, desc->data, desc->size);
    const ash_asset id = {hash ? hash : 1};

    const ash_asset_desc *held = ash_asset_source(world, id);
    if (!held) {
        return add_asset(world->store, desc, id, err) == ASH_OK ? id : none;
    }

    if (strcmp(held->kind->name, desc->kind->name) != 0 ||
        !same_bytes(held->data, held->size, desc->data, desc->size) ||
        !same_bytes(held->options, held->options_size, desc->options, desc->options_size)) {
        ash_error_set(err, ASH_BAD_DATA, "%s: its hash is that of a different asset, %s",
                      desc->name ? desc->name : desc->kind->name, held->name);
        return none;
    }
    return id;
}

const void *ash_asset_get(const ash_world *world, ash_asset asset, const ash_asset_kind *kind) {
    const ash__asset *held = ash__map_get(&world->store->assets.by_id, asset.bits);
    const bool fits =
        held && (held->source.kind == kind || strcmp(held->source.kind->name, kind->name) == 0);
    return fits ? held->decoded : NULL;
}

const ash_asset_desc *ash_asset_source(const ash_world *world, ash_asset asset) {
    const ash__asset *held = ash__map_get(&world->store->assets.by_id, asset.bits);
    return held ? &held->source : NULL;
}

ash_status ash_asset_missing(const ash_world *world, ash_asset asset, const ash_asset_kind *kind,
                             ash_error *err) {
    const ash_asset_desc *source = ash_asset_source(world, asset);
    if (source && source->kind != kind) {
        return ash_fail(err, ASH_NOT_FOUND, "%s is a %s, not a %s",
                        source->name ? source->name : "the asset", source->kind->name, kind->name);
    }
    return ash_fail(err, ASH_NOT_FOUND, "this world has no %s of the id %016llx", kind->name,
                    (unsigned long long)asset.bits);
}

/* ---- Finding those that are still named ---- */

void ash__unmark_assets(ash__store *store) {
    for (uint32_t i = 0; i < store->assets.by_id.capacity; i++) {
        ash__asset *asset = store->assets.by_id.slots[i].value;
        if (asset) {
            asset->marked = false;
        }
    }
}

typedef struct asset_search {
    ash__store *store;
    const unsigned char *values;
} asset_search;

static void mark_asset(void *user, size_t offset) {
    const asset_search *search = user;
    ash_asset id;
    memcpy(&id, search->values + offset, sizeof id);

    ash__asset *asset = ash__map_get(&search->store->assets.by_id, id.bits);
    if (asset) {
        asset->marked = true;
    }
}

void ash__mark_assets_in(ash__store *store, const ash__type *type, const void *values,
                         size_t count) {
    if (type && type->has_assets && values) {
        asset_search search = {store, values};
        ash__visit_handles(type->flat, ASH_ASSET, count, 0, mark_asset, &search);
    }
}

static void mark_assets_in_values(void *store, const ash__type *type, void *values, size_t count) {
    ash__mark_assets_in(store, type, values, count);
}

void ash__mark_named_assets(ash__store *store) {
    ash__unmark_assets(store);
    for (uint32_t i = 0; i < store->types.all.count; i++) {
        if (store->types.all.items[i]->has_assets) {
            ash__visit_values(store->types.all.items[i], mark_assets_in_values, store);
        }
    }
}

void ash__free_unmarked_assets(ash__store *store) {
    /* Removing a key moves others, so go round until a whole pass removes none. */
    for (bool removed = true; removed;) {
        removed = false;

        for (uint32_t i = 0; i < store->assets.by_id.capacity; i++) {
            ash__asset *asset = store->assets.by_id.slots[i].value;
            if (asset && !asset->marked) {
                ash__map_remove(&store->assets.by_id, asset->id.bits);
                destroy_asset(ash__allocator(store), asset);
                store->assets.freed++;
                removed = true;
            }
        }
    }
}

static int compare_assets(const void *first, const void *second) {
    const uint64_t a = (*(ash__asset *const *)first)->id.bits;
    const uint64_t b = (*(ash__asset *const *)second)->id.bits;
    return (a > b) - (a < b);
}

/* Sorted, since the map's order depends on what else the world has loaded. */
bool ash__list_marked_assets(ash__store *store) {
    store->assets.marked.count = 0;

    for (uint32_t i = 0; i < store->assets.by_id.capacity; i++) {
        ash__asset *asset = store->assets.by_id.slots[i].value;
        if (asset && asset->marked &&
            !ash_list_push(ash__allocator(store), &store->assets.marked, asset)) {
            return false;
        }
    }

    ash_sort(store->assets.marked.items, store->assets.marked.count, sizeof(ash__asset *),
             compare_assets);
    return true;
}

void ash__asset_store_release(ash__store *store) {
    ash__unmark_assets(store);
    ash__free_unmarked_assets(store);
    ash__map_release(ash__allocator(store), &store->assets.by_id);
    ash_list_release(ash__allocator(store), &store->assets.marked);
    ash_registry_release(ash__allocator(store), &store->assets.kinds);
}
