/* state.c: the components, whose names and fields are a stored format, and the cache of colliders.
 */
#include "sim/physics/physics/state.h"

/* ---- Components ---- */

static const ash_gravity earth = {{0, 0, -9.81F}};
static const ash_material plain_material = {.friction = 0.5F};
static const ash_impact_rule plain_rule = {.safe_speed = 4, .damage = 25, .radius = 0.75F};

ASH_DEFINE_WITH(ash_gravity, ASH_RESOURCE | ASH_REPLICATED, &earth);
ASH_DEFINE(ash_body, ASH_REPLICATED);
ASH_DEFINE_WITH(ash_material, ASH_REPLICATED, &plain_material);
ASH_DEFINE(ash_force, ASH_REPLICATED);
ASH_DEFINE_WITH(ash_impact_rule, ASH_RESOURCE, &plain_rule);
ASH_DEFINE(ash_body_state, ASH_REPLICATED | ASH_FOR_PREDICTOR);
ASH_DEFINE(ash_contact, ASH_BUFFER | ASH_REPLICATED | ASH_FOR_PREDICTOR);
ASH_DEFINE(ash__impulse, ASH_BUFFER | ASH_REPLICATED | ASH_FOR_PREDICTOR);

/* ---- Colliders ---- */

static ash__cached *claim(const ash_allocator *allocator, ash__physics *self, ash_entity entity) {
    if (self->used_count == self->cache.count) {
        ash__cached *fresh = ash_obtain(allocator, 1, sizeof *fresh);

        if (!fresh || !ash_list_push(allocator, &self->cache, fresh)) {
            ash_release(allocator, fresh, 1, sizeof *fresh);
            return NULL;
        }
    }

    ash__cached *entry = self->cache.items[self->used_count];
    if (!ash__map_put(allocator, &self->by_entity, entity.bits, entry)) {
        return NULL;
    }
    entry->entity = entity;
    self->used_count++;
    return entry;
}

ash_status ash__collider_of(ash_world *world, ash__physics *self, ash_entity entity,
                            ash__collider **collider, ash_error *err) {
    ash__cached *entry = ash__map_get(&self->by_entity, entity.bits);
    entry = entry ? entry : claim(ash_world_allocator(world), self, entity);
    if (!entry) {
        return ash_no_memory(err);
    }

    ash__source source;
    ASH_TRY(ash__source_of(world, entity, &entry->excerpt, &source, err));
    if (!ash__collider_follow(world, &self->outlines, &entry->collider, &source)) {
        return ash_no_memory(err);
    }

    entry->step = self->step_count;
    *collider = &entry->collider;
    return ASH_OK;
}

void ash__colliders_sweep(ash__physics *self) {
    ash__cached **entries = self->cache.items;

    for (uint32_t i = self->used_count; i-- > 0;) {
        ash__cached *entry = entries[i];

        if (entry->step != self->step_count) {
            ash__map_remove(&self->by_entity, entry->entity.bits);
            entries[i] = entries[--self->used_count];
            entries[self->used_count] = entry;
        }
    }
    self->step_count++;
}

/* ---- The module ---- */

static void forget(ash_world *world, void *memory) {
    ash__physics *self = memory;

    (void)world;
    for (uint32_t i = 0; i < self->cache.count; i++) {
        self->cache.items[i]->collider.is_built = false;
    }
    for (uint32_t i = 0; i < self->outlines.count; i++) {
        self->outlines.items[i]->is_built = false;
    }
    self->order.count = 0;
}

static void destroy(ash_world *world, void *memory) {
    const ash_allocator *allocator = ash_world_allocator(world);
    ash__physics *self = memory;

    for (uint32_t i = 0; i < self->cache.count; i++) {
        ash__collider_release(allocator, &self->cache.items[i]->collider);
        ash__excerpt_release(allocator, &self->cache.items[i]->excerpt);
        ash_release(allocator, self->cache.items[i], 1, sizeof(ash__cached));
    }
    for (uint32_t i = 0; i < ASH__TASKS; i++) {
        ash_list_release(allocator, &self->tasks[i].found);
        ash_list_release(allocator, &self->tasks[i].renewed);
    }

    ash__outlines_release(allocator, &self->outlines);
    ash__map_release(allocator, &self->by_entity);
    ash_list_release(allocator, &self->cache);
    ash_list_release(allocator, &self->bodies);
    ash_list_release(allocator, &self->encounters);
    ash_list_release(allocator, &self->pairs);
    ash_list_release(allocator, &self->islands);
    ash_list_release(allocator, &self->order);
    ash_list_release(allocator, &self->found);
    ash_list_release(allocator, &self->tree.nodes);
    ash_list_release(allocator, &self->impulses);
    ash_list_release(allocator, &self->contacts);
    ash_list_release(allocator, &self->hits);
}

#define OBSTACLE_TERMS                                                                             \
    ASH_READ(ash_transform), ASH_OPTIONAL(ash_velocity), ASH_OPTIONAL(ash_material),               \
        ASH_NONE(ash_body_state)

const ash_module ash__physics_state_module = {
    .name = "physics.state",
    .needs = ASH_NEEDS(&ash_machines_module),
    .size = sizeof(ash__physics),
    .components = ASH_COMPONENTS(ash_gravity, ash_body, ash_material, ash_force, ash_impact_rule,
                                 ash_body_state, ash_contact, ash__impulse),
    .queries = ASH_QUERIES(
        ASH_QUERY(ash__physics, bodies_query,
                  .terms = {ASH_READ(ash_body), ASH_READ(ash_body_state), ASH_READ(ash_transform),
                            ASH_READ(ash_velocity), ASH_OPTIONAL(ash_material),
                            ASH_OPTIONAL(ash_mass), ASH_OPTIONAL(ash_force),
                            ASH_OPTIONAL(ash_controls), ASH_OPTIONAL(ash_handling)}),
        ASH_QUERY(ash__physics, obstacle_queries[0],
                  .terms = {ASH_READ(ash_machine), OBSTACLE_TERMS}),
        ASH_QUERY(ash__physics, obstacle_queries[1],
                  .terms = {ASH_READ(ash_solid), ASH_NONE(ash_machine), OBSTACLE_TERMS})),
    .destroy = destroy,
    .forget = forget,
};
