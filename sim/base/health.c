/* health.c: applies damage and healing. A request is an entity because a spawn is the one call
 * that works alike from a system, a parallel piece, a listener and the host. Their table is
 * emptied every tick, so its rows are in the order raised. */
#include "sim/base/health_private.h"

static const ash_health unhurt = {.current = 100, .maximum = 100};

ASH_COMPONENT_WITH(ash_health, ASH_REPLICATED, &unhurt, ASH_FIELD(ash_health, current),
                   ASH_FIELD(ash_health, maximum), ASH_FIELD(ash_health, attacker));
ASH_TAG(ash_damaged, ASH_TRANSIENT);
ASH_TAG(ash_dead, ASH_TRANSIENT);
ASH_COMPONENT(ash_health_request, 0, ASH_FIELD(ash_health_request, target),
              ASH_FIELD(ash_health_request, source), ASH_FIELD(ash_health_request, change));

typedef struct tally {
    ash_query requests;
    ASH_LIST(ash__health_change) changes; /* Of the running tick. */
    bool is_sorted;
} tally;

/* A replica gets health from its server, so there a request is dropped. */
static ash_status raise_request(ash_world *world, const char *call, ash_health_request request) {
    if (!ash_module_require(world, &ash_health_module, call)) {
        return ASH_INVALID;
    }
    if (!ash_alive(world, request.target)) {
        return ASH_STALE;
    }
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    const ash_spawn_desc desc = {.values = ASH_VALUES(ASH_VALUE(ash_health_request, request)),
                                 .count = 1};
    return ash_spawn_many(world, &desc, NULL);
}

ash_status ash_damage(ash_world *world, ash_entity target, int32_t amount, ash_entity source) {
    return amount < 0
               ? ASH_INVALID
               : raise_request(world, "ash_damage", (ash_health_request){target, source, -amount});
}

ash_status ash_heal(ash_world *world, ash_entity target, int32_t amount, ash_entity source) {
    return amount < 0
               ? ASH_INVALID
               : raise_request(world, "ash_heal", (ash_health_request){target, source, amount});
}

/* The dead are not healed and do not die twice. A parked entity is out of play. */
static bool can_be_hurt(const ash_world *world, ash_entity target) {
    const ash_health *health = ash_get(world, target, ash_health);

    return health && health->current > 0 && ash_active(world, target) &&
           ash_group_state_of(world, ash_group_of(world, target)) != ASH_GROUP_PARKED;
}

static void apply_one(ash_world *world, tally *self, const ash_health_request *request) {
    ash_health *health = ash_edit(world, request->target, ash_health);
    const int64_t wanted = (int64_t)health->current + request->change;

    /* Health that the game set above the maximum is left alone: healing never hurts. */
    const int32_t ceiling = ASH_MAX(health->maximum, health->current);
    const int32_t before = health->current;
    health->current = (int32_t)ASH_MAX(0, ASH_MIN(wanted, ceiling));

    const ash__health_change change = {request->target, request->source, health->current - before,
                                       .is_fatal = health->current == 0};
    if (!ash_list_push(ash_world_allocator(world), &self->changes, change)) {
        ash_require(world, ASH_NO_MEMORY);
    }

    if (request->change < 0) {
        health->attacker = request->source;
        ash_add(world, request->target, ash_damaged);
    }
    if (health->current == 0) {
        ash_add(world, request->target, ash_dead);
    }
}

static void apply(ash_iter *tick) {
    ash_world *world = tick->world;
    tally *self = tick->user;
    self->changes.count = 0;
    self->is_sorted = false;

    for (ash_iter it = ash_iterate(world, self->requests); ash_next(&it);) {
        const ash_health_request *request = ash_read(&it, ash_health_request);

        ASH_EACH(&it, row) {
            if (can_be_hurt(world, request[row].target)) {
                apply_one(world, self, &request[row]);
            }
            ash_despawn(world, it.entities[row]);
        }
    }
}

static int compare_changes(const void *first, const void *second) {
    const uint64_t a = ((const ash__health_change *)first)->entity.bits;
    const uint64_t b = ((const ash__health_change *)second)->entity.bits;
    return (a > b) - (a < b);
}

const ash__health_change *ash__health_changes(ash_world *world, uint32_t *count) {
    const tally *self = ash_module_get(world, &ash_health_module);

    *count = self->changes.count;
    return self->changes.items;
}

int64_t ash__damage_taken(ash_world *world, ash_entity entity) {
    tally *self = ash_module_get(world, &ash_health_module);
    ash__health_change *changes = self->changes.items;
    const uint32_t count = self->changes.count;
    if (!self->is_sorted) {
        ash_sort(changes, count, sizeof *changes, compare_changes);
        self->is_sorted = true;
    }

    const ash__health_change key = {.entity = entity};
    size_t at = ash_lower_bound(&key, changes, count, sizeof key, compare_changes);
    int64_t total = 0;
    for (; at < count && changes[at].entity.bits == entity.bits; at++) {
        total -= ASH_MIN(changes[at].points, 0);
    }
    return total;
}

static void destroy(ash_world *world, void *memory) {
    tally *self = memory;
    ash_list_release(ash_world_allocator(world), &self->changes);
}

const ash_module ash_health_module = {
    .name = "health",
    .size = sizeof(tally),
    .components = ASH_COMPONENTS(ash_health, ash_damaged, ash_dead, ash_health_request),
    .queries = ASH_QUERIES(ASH_QUERY(tally, requests, .terms = {ASH_READ(ash_health_request)})),
    .systems = ASH_SYSTEMS({.name = "health.apply", .run = apply, .phase = ASH_CREATE}),
    .destroy = destroy,
};

ash_status ash_health_install(ash_world *world, const ash_health_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_health_module, NULL, err);
}
