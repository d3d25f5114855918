/* scene_memory.c: the limit on a scene's memory, since a little text can ask for a great deal. What
 * the plan holds is metered, and what the world will hold is charged before it is spawned. */
#include "sim/rules/scene/plan.h"

#include <inttypes.h>

enum { BYTES_AN_ENTITY = 32 }; /* What the store takes beside the components. */

static uint64_t limit_of(const ash__scene_plan *plan) {
    return plan->file->max_bytes ? plan->file->max_bytes : ASH_MAX_SCENE_BYTES;
}

uint64_t ash__scene_bytes_left(const ash__scene_plan *plan) {
    return limit_of(plan) - plan->charged;
}

void ash__scene_report(ash__scene_plan *plan, ash_place place, const ash_error *error) {
    if (!plan->is_spent) {
        ash_report_error(&plan->report, place, error);
    }
}

bool ash__scene_has_memory(ash__scene_plan *plan, bool obtained) {
    if (!obtained) {
        ash_error error;
        (void)ash_no_memory(&error);
        ash__scene_report(plan, (ash_place){0, 0}, &error);
        plan->is_spent = true;
    }
    return obtained;
}

static bool can_afford(ash__scene_plan *plan, uint64_t bytes) {
    if (bytes <= ash__scene_bytes_left(plan)) {
        return true;
    }

    ash_error error;
    ash_error_set(&error, ASH_LIMIT,
                  "%s: the scene, with its assets and what is made from them, takes more than its "
                  "memory limit of %" PRIu64 " MiB",
                  plan->report.file, limit_of(plan) >> 20);
    ash__scene_report(plan, (ash_place){0, 0}, &error);
    plan->is_spent = true;
    return false;
}

void ash__scene_charge(ash__scene_plan *plan, uint64_t bytes) {
    plan->charged += can_afford(plan, bytes) ? bytes : 0;
}

/* ---- The meter ---- */

static void *obtain(void *user, size_t size, size_t align) {
    ash__scene_plan *plan = user;
    const ash_allocator *allocator = ash_world_allocator(plan->world);
    void *block = can_afford(plan, size) ? ash__obtain_aligned(allocator, size, align) : NULL;

    plan->charged += block ? size : 0;
    return block;
}

static void release(void *user, void *block, size_t size, size_t align) {
    ash__scene_plan *plan = user;

    plan->charged -= size;
    ash__release_aligned(ash_world_allocator(plan->world), block, size, align);
}

ash_allocator ash__scene_meter(ash__scene_plan *plan) {
    return (ash_allocator){obtain, release, plan};
}

/* ---- Assets and their instances ---- */

/* Every loader is asked, since the game or another loader may have loaded an asset of its kind. */
static const ash_asset_weight *weigh(ash__scene_plan *plan, ash_asset asset) {
    const ash__scene_setup *setup = ash__scene_setup_of(plan->world);
    ash_asset_weight *weight = ash_obtain(plan->allocator, 1, sizeof *weight);
    if (!ash__scene_has_memory(
            plan, weight && ash__map_put(plan->allocator, &plan->weights, asset.bits, weight))) {
        ash_release(plan->allocator, weight, 1, sizeof *weight);
        return NULL;
    }

    for (uint32_t i = 0; i < setup->loaders.count; i++) {
        const ash_asset_loader *loader = setup->loaders.items[i];
        const ash_asset_weight part =
            loader->weigh ? loader->weigh(plan->world, asset) : (ash_asset_weight){0, 0};

        weight->bytes = ASH_MAX(weight->bytes, part.bytes);
        weight->bytes_an_instance = ASH_MAX(weight->bytes_an_instance, part.bytes_an_instance);
    }
    return weight;
}

void ash__scene_charge_asset(ash__scene_plan *plan, ash_asset asset) {
    const ash_asset_desc *source = ash_asset_source(plan->world, asset);
    const ash_asset_weight *weight =
        source && !ash__map_get(&plan->weights, asset.bits) ? weigh(plan, asset) : NULL;

    if (weight) {
        ash__scene_charge(plan, weight->bytes);
        ash__scene_charge(plan, (uint64_t)source->size + source->options_size);
    }
}

static bool makes_instances(const ash__scene_plan *plan, const ash_component *component) {
    const ash__scene_setup *setup = ash__scene_setup_of(plan->world);

    for (uint32_t i = 0; i < setup->loaders.count; i++) {
        const ash_component *instance = setup->loaders.items[i]->instance;
        if (instance && strcmp(instance->name, component->name) == 0) {
            return true;
        }
    }
    return false;
}

static void charge_instances(ash__scene_plan *plan, const ash_component *component, size_t offset) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        for (size_t at = 0; field->type == ASH_ASSET && at < field->size; at += sizeof(ash_asset)) {
            ash_asset asset;
            memcpy(&asset, plan->data.data + offset + field->offset + at, sizeof asset);
            if (!asset.bits || !makes_instances(plan, component)) {
                continue;
            }

            const ash_asset_weight *weight = ash__map_get(&plan->weights, asset.bits);
            weight = weight ? weight : weigh(plan, asset);
            ash__scene_charge(plan, weight ? weight->bytes_an_instance : 0);
        }
    }
}

/* The plan holds an inherited value once, but the world will for each entity. */
void ash__scene_charge_entity(ash__scene_plan *plan, ash__scene_span values) {
    ash__scene_charge(plan, BYTES_AN_ENTITY);

    for (uint32_t i = 0; i < values.count && !plan->is_spent; i++) {
        const ash__scene_value *value = &plan->values.items[values.first + i];
        if (value->baker) {
            continue;
        }

        const size_t size = value->component->size;
        ash__scene_charge(plan, (uint64_t)size * value->count);
        for (uint32_t k = 0; k < value->count; k++) {
            charge_instances(plan, value->component, value->offset + k * size);
        }
    }
}

void ash__scene_weights_release(ash__scene_plan *plan) {
    for (uint32_t i = 0; i < plan->weights.capacity; i++) {
        ash_release(plan->allocator, plan->weights.slots[i].value, 1, sizeof(ash_asset_weight));
    }
    ash__map_release(plan->allocator, &plan->weights);
}
