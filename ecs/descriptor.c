/* descriptor.c: named sets of components with default values. A descriptor is a spawn's plan that
 * is kept under a name, with its bases merged in and its own copy of each value. */
#include "error.h"
#include "lookup.h"

ash_descriptor ash_descriptor_find(const ash_world *world, const char *name, ash_error *err) {
    const ash__descriptor *found =
        ash_registry_find(&world->store->spawner.descriptors, name, "descriptor", err);
    return found ? found->handle : (ash_descriptor){0};
}

ash_descriptor ash_descriptor_require(const ash_world *world, const char *name) {
    ash_error err;
    const ash_descriptor found = ash_descriptor_find(world, name, &err);
    if (!found.bits) {
        ash__report_mistake(world->store, "%s", err.message);
    }
    return found.bits ? found : (ash_descriptor){UINT32_MAX};
}

const ash_descriptor_desc *ash_descriptor_info(const ash_world *world, ash_descriptor descriptor) {
    const ash_registry *descriptors = &world->store->spawner.descriptors;
    const bool exists = descriptor.bits > 0 && descriptor.bits <= descriptors->count;
    const ash__descriptor *found = exists ? descriptors->items[descriptor.bits - 1].item : NULL;
    return found ? &found->info : NULL;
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
    for (uint32_t i = 0; i < store->spawner.descriptors.count; i++) {
        destroy_descriptor(ash__allocator(store), store->spawner.descriptors.items[i].item);
    }
    ash_registry_release(ash__allocator(store), &store->spawner.descriptors);
}

/* Adds values to the plan, where they replace those of the same components. */
static ash_status plan_more(ash_world *world, const char *name, ash_values values, ash_error *err) {
    ash__store *store = world->store;
    if (!ash_list_reserve(ash__allocator(store), &store->spawner.plan,
                          (size_t)store->spawner.plan.count + values.count)) {
        return ash_no_memory(err);
    }

    for (uint32_t i = 0; i < values.count; i++) {
        ASH_TRY(ash_register(world, values.items[i].component, err));

        const ash_status status = ash__plan_value(store, &values.items[i]);
        if (status == ASH_INVALID) {
            return ash_fail(
                err, status,
                "descriptor %s holds a resource, ash_family, or an array that is no buffer", name);
        }
        if (status != ASH_OK) {
            return ash_fail(err, status, "%s", ash_status_text(status));
        }
    }
    return ASH_OK;
}

/* Plans the bases' values and then the desc's own, so that the last wins. */
static ash_status plan_descriptor(ash_world *world, const ash_descriptor_desc *desc,
                                  ash_error *err) {
    world->store->spawner.plans++;
    world->store->spawner.plan.count = 0;

    for (uint32_t i = 0; i < ASH_MAX_BASES; i++) {
        const ash_descriptor_desc *base = ash_descriptor_info(world, desc->extends[i]);
        if (base) {
            ASH_TRY(plan_more(world, desc->name, base->values, err));
        } else if (desc->extends[i].bits) {
            return ash_fail(err, ASH_STALE, "descriptor %s extends one that does not exist",
                            desc->name);
        }
    }
    return plan_more(world, desc->name, desc->values, err);
}

static size_t part_size(const ash__spawn_part *part) {
    return (size_t)part->type->size * (part->type->buffer ? part->count : 1);
}

/* Each value starts on a cache line, which is aligned enough for any that is read in place. */
static size_t stored_size(const ash__spawn_part *part) {
    return (part_size(part) + ASH__CACHE_LINE - 1) / ASH__CACHE_LINE * ASH__CACHE_LINE;
}

static bool copy_plan(const ash__store *store, ash__descriptor *descriptor) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint32_t count = store->spawner.plan.count;
    ash_value *values = ash_obtain(allocator, count, sizeof *values);

    descriptor->info.values = (ash_values){values, count};
    descriptor->parts = ash_obtain(allocator, count, sizeof *descriptor->parts);
    descriptor->storage.allocator = *allocator;

    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size += stored_size(&store->spawner.plan.items[i]);
    }
    unsigned char *next = ash__put_space(&descriptor->storage, size);
    if (!values || !descriptor->parts || !next) {
        return false;
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__spawn_part *part = &store->spawner.plan.items[i];
        const void *data = part_size(part) ? memcpy(next, part->data, part_size(part)) : NULL;
        const uint32_t length = part->type->buffer ? part->count : 0;

        descriptor->parts[i] = (ash__spawn_part){part->type, data, length, true};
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
    descriptor->handle.bits = store->spawner.descriptors.count + 1;
    if (!descriptor->info.name || !copy_plan(store, descriptor) ||
        ash_registry_add(allocator, &store->spawner.descriptors, descriptor->info.name, descriptor,
                         "descriptor", NULL) != ASH_OK) {
        destroy_descriptor(allocator, descriptor);
        return ash_no_memory(err);
    }
    return ASH_OK;
}

ash_descriptor ash_descriptor_add(ash_world *world, const ash_descriptor_desc *desc,
                                  ash_error *err) {
    const bool added = add_descriptor(world, desc, err) == ASH_OK;
    return (ash_descriptor){added ? world->store->spawner.descriptors.count : 0};
}
