/* descriptor.c: named sets of components with default values, flattened when they are added. */
#include "store.h"

static uint64_t descriptor_key(const char *name) {
    return ash__hash_text(0, name) | 1;
}

ash_descriptor ash_descriptor_find(const ash_world *world, const char *name, ash_error *err) {
    const ash__store *store = world->store;
    const ash__descriptor *found = ash__map_get(&store->descriptors_by_name, descriptor_key(name));
    if (found) {
        return found->handle;
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; err && i < store->descriptors.count; i++) {
        ash__nearest_offer(&nearest, store->descriptors.items[i]->info.name);
    }
    ash_error_set(err, ASH_NOT_FOUND, "unknown descriptor \"%.80s\"%s", name,
                  ash__nearest_hint(&nearest));
    return (ash_descriptor){0};
}

const ash_descriptor_desc *ash_descriptor_info(const ash_world *world, ash_descriptor descriptor) {
    const ash__store *store = world->store;
    const bool exists = descriptor.bits > 0 && descriptor.bits <= store->descriptors.count;
    return exists ? &store->descriptors.items[descriptor.bits - 1]->info : NULL;
}

static void destroy_descriptor(const ash_allocator *allocator, ash__descriptor *descriptor) {
    const uint32_t count = descriptor->info.values.count;
    ash__release_text(allocator, descriptor->info.name);
    ash_release(allocator, descriptor->info.values.items, count, sizeof(ash_value));
    ash_release(allocator, descriptor->parts, count, sizeof *descriptor->parts);
    ash_bytes_release(&descriptor->storage);
    ash_release(allocator, descriptor, 1, sizeof *descriptor);
}

void ash__descriptors_release(ash__store *store) {
    for (uint32_t i = 0; i < store->descriptors.count; i++) {
        destroy_descriptor(ash__allocator(store), store->descriptors.items[i]);
    }
    ash_list_release(ash__allocator(store), &store->descriptors);
    ash__map_release(ash__allocator(store), &store->descriptors_by_name);
}

static ash_status gather_values(ash_world *world, ash_values values, ash_error *err) {
    ash__store *store = world->store;
    for (uint32_t i = 0; i < values.count; i++) {
        ASH_TRY(ash_register(world, values.items[i].component, err));
        if (!ash_list_push(ash__allocator(store), &store->scratch_values, values.items[i])) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

/* Puts the bases' values and then the desc's own through the planner, which lets the last win. */
static ash_status plan_descriptor(ash_world *world, const ash_descriptor_desc *desc,
                                  ash_error *err) {
    ash__store *store = world->store;
    store->scratch_values.count = 0;

    for (uint32_t i = 0; i < ASH_MAX_BASES; i++) {
        const ash_descriptor_desc *base = ash_descriptor_info(world, desc->extends[i]);
        if (base) {
            ASH_TRY(gather_values(world, base->values, err));
        } else if (desc->extends[i].bits) {
            return ash_fail(err, ASH_STALE, "descriptor %s extends one that does not exist",
                            desc->name);
        }
    }
    ASH_TRY(gather_values(world, desc->values, err));

    uint64_t key;
    const ash_spawn_desc all = {
        .values = {store->scratch_values.items, store->scratch_values.count}};
    const ash_status status = ash__plan_spawn(store, &all, 1, &key);
    if (status == ASH_INVALID) {
        return ash_fail(err, status,
                        "descriptor %s holds a resource, ash_family, or an array that is no buffer",
                        desc->name);
    }
    return status == ASH_OK ? ASH_OK : ash_fail(err, status, "%s", ash_status_text(status));
}

static size_t part_size(const ash__part *part) {
    return (size_t)part->type->size * (part->type->buffer ? part->count : 1);
}

static size_t stored_size(const ash__part *part) {
    return (part_size(part) + ASH__CACHE_LINE - 1) / ASH__CACHE_LINE * ASH__CACHE_LINE;
}

static bool copy_plan(const ash__store *store, ash__descriptor *descriptor) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint32_t count = store->plan.count;
    ash_value *values = ash_obtain(allocator, count, sizeof *values);

    descriptor->info.values = (ash_values){values, count};
    descriptor->parts = ash_obtain(allocator, count, sizeof *descriptor->parts);
    descriptor->storage.allocator = *allocator;

    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size += stored_size(&store->plan.items[i]);
    }
    unsigned char *next = ash__put_space(&descriptor->storage, size);
    if (!values || !descriptor->parts || !next) {
        return false;
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__part *part = &store->plan.items[i];
        const void *data = part_size(part) ? memcpy(next, part->data, part_size(part)) : NULL;
        const uint32_t length = part->type->buffer ? part->count : 0;

        descriptor->parts[i] = (ash__part){part->type, data, length, true};
        values[i] = (ash_value){part->type->component, data, length};
        next += stored_size(part);
    }
    return true;
}

static ash_status add_descriptor(ash_world *world, const ash_descriptor_desc *desc,
                                 ash_error *err) {
    ash__store *store = world->store;
    const ash_allocator *allocator = ash__allocator(store);

    if (world->is_piece || !desc->name || !desc->name[0]) {
        return ash_fail(err, ASH_INVALID, "a descriptor needs a name, and no piece may add one");
    }
    if (ash_descriptor_find(world, desc->name, NULL).bits) {
        return ash_fail(err, ASH_INVALID, "there is already a descriptor named %s", desc->name);
    }
    ASH_TRY(plan_descriptor(world, desc, err));

    ash__descriptor *descriptor = ash_obtain(allocator, 1, sizeof *descriptor);
    if (!descriptor) {
        return ash_no_memory(err);
    }

    memcpy(descriptor->info.extends, desc->extends, sizeof desc->extends);
    descriptor->info.name = ash__copy_text(allocator, desc->name);
    descriptor->handle.bits = store->descriptors.count + 1;
    if (!descriptor->info.name || !copy_plan(store, descriptor) ||
        !ash_list_reserve(allocator, &store->descriptors, descriptor->handle.bits) ||
        !ash__map_put(allocator, &store->descriptors_by_name, descriptor_key(desc->name),
                      descriptor)) {
        destroy_descriptor(allocator, descriptor);
        return ash_no_memory(err);
    }

    store->descriptors.items[store->descriptors.count++] = descriptor;
    return ASH_OK;
}

ash_descriptor ash_descriptor_add(ash_world *world, const ash_descriptor_desc *desc,
                                  ash_error *err) {
    const bool added = add_descriptor(world, desc, err) == ASH_OK;
    return (ash_descriptor){added ? world->store->descriptors.count : 0};
}
