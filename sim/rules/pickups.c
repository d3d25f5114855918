/* pickups.c: spawns, turns and hands out health kits. The kit chooses its collector, and not the
 * other way round, so no kit can be taken twice. */
#include "sim/rules/pickups.h"

#include "sim/base/fault.h"
#include "sim/base/ground.h"
#include "sim/base/motion_private.h"

static const ash_health_kit default_kit = {.share = 0.25F, .radius = 0.5F};
static const ash_kit_spawner default_spawner = {.interval_ticks = 300,
                                                .limit = 1,
                                                .speed = 1,
                                                .share = 0.25F,
                                                .radius = 0.5F,
                                                .turn_ticks = 120};

ASH_COMPONENT_WITH(ash_health_kit, ASH_REPLICATED, &default_kit, ASH_FIELD(ash_health_kit, share),
                   ASH_FIELD(ash_health_kit, radius), ASH_FIELD(ash_health_kit, turn_ticks),
                   ASH_FIELD(ash_health_kit, born_tick));
ASH_COMPONENT_WITH(ash_kit_spawner, 0, &default_spawner, ASH_FIELD(ash_kit_spawner, interval_ticks),
                   ASH_FIELD(ash_kit_spawner, limit), ASH_FIELD(ash_kit_spawner, spread),
                   ASH_FIELD(ash_kit_spawner, speed), ASH_FIELD(ash_kit_spawner, share),
                   ASH_FIELD(ash_kit_spawner, radius), ASH_FIELD(ash_kit_spawner, turn_ticks),
                   ASH_FIELD(ash_kit_spawner, due_tick));
ASH_COMPONENT(ash_collector, 0, ASH_FIELD(ash_collector, radius), ASH_FIELD(ash_collector, kits));
ASH_COMPONENT(ash_kit_taken, 0, ASH_FIELD(ash_kit_taken, collector),
              ASH_FIELD_AS(ash_kit_taken, position, ASH_F32), ASH_FIELD(ash_kit_taken, amount));

/* The systems' queries pass over an entity that lacks a component, so these pairs are checked. */
static const ash_component *const requirements[][2] = {
    {ASH_ID(ash_health_kit), ASH_ID(ash_transform)},
    {ASH_ID(ash_kit_spawner), ASH_ID(ash_transform)},
    {ASH_ID(ash_collector), ASH_ID(ash_transform)},
    {ASH_ID(ash_collector), ASH_ID(ash_health)},
};

typedef struct pickups {
    ash_query collectors;
    ash_query incomplete[ASH_COUNT_OF(requirements)];
} pickups;

/* An initialiser that leaves the share out makes it 0. A spawner answers for its kits. */
static void check_share(ash_world *world, ash_entity entity, float share) {
    if (share > 0 || ash_has(world, entity, ash_faulted)) {
        return;
    }

    const ash_family *family = ash_get(world, entity, ash_family);
    if (!family || !ash_has(world, family->parent, ash_kit_spawner)) {
        ash_fault_report(world, entity, "pickups",
                         &(ash_error){ASH_INVALID,
                                      "its share is 0, so a kit heals nothing: set it, "
                                      "or start from ASH_DEFAULT"});
    }
}

/* ---- Spawning and drifting ---- */

/* A spawner's kits are its children, so there is no count to keep in step when one is taken. */
static uint32_t count_kits(const ash_world *world, ash_entity spawner) {
    const ash_family *family = ash_get(world, spawner, ash_family);
    uint32_t count = 0;

    for (ash_entity child = family ? family->first_child : ASH_NO_ENTITY; child.bits;
         child = ash_get(world, child, ash_family)->next_sibling) {
        count += ash_has(world, child, ash_health_kit);
    }
    return count;
}

static ash_vec3 random_horizontal(ash_rng *rng, float length) {
    const float angle = ash_rng_float(rng, -ASH_PI, ASH_PI);
    return ash_vec3_make(ash_cos(angle) * length, ash_sin(angle) * length, 0);
}

static bool is_open(const ash_ground *ground, ash_vec3 position) {
    const float column = floorf((position.x - ground->x) / ground->cell_size);
    const float row = floorf((position.y - ground->y) / ground->cell_size);
    if (!(column >= 0 && column < (float)ground->columns && row >= 0 &&
          row < (float)ground->rows)) {
        return !ground->has_edges;
    }
    return ash_ground_cell_at(ground, (int32_t)column, (int32_t)row).wall == 0;
}

static void spawn_kit(ash_world *world, ash_entity parent, const ash_kit_spawner *spawner,
                      ash_vec3 centre) {
    ash_rng rng = ash_rng_open(world, "pickups.spawn", parent);

    /* The root spreads kits evenly over the disc. */
    const float distance = spawner->spread * sqrtf(ash_rng_float(&rng, 0, 1));
    const ash_vec3 drawn = ash_vec3_add(centre, random_horizontal(&rng, distance));
    const ash_ground ground = ash_ground_get(world);
    const ash_vec3 position = is_open(&ground, drawn) ? drawn : centre;
    const ash_vec3 drift = random_horizontal(&rng, spawner->speed);
    const ash_health_kit kit = {spawner->share, spawner->radius, spawner->turn_ticks,
                                ash_tick(world)};

    const ash_entity child = ash_spawn_with(
        world, ASH_VALUE(ash_health_kit, kit), ASH_VALUE(ash_velocity, {.linear = drift}),
        ASH_VALUE(ash_transform, {position, ash_quat_identity()}));
    ash_set_parent(world, child, parent);
}

static void spawn(ash_iter *it) {
    ash_kit_spawner *spawner = ash_write(it, ash_kit_spawner);
    const ash_transform *transform = ash_read(it, ash_transform);
    const uint64_t tick = ash_tick(it->world);

    ASH_EACH(it, row) {
        const bool full = count_kits(it->world, it->entities[row]) >= spawner[row].limit;
        const bool due = tick >= spawner[row].due_tick;

        if (due && !full) {
            check_share(it->world, it->entities[row], spawner[row].share);
            spawn_kit(it->world, it->entities[row], &spawner[row], transform[row].position);
        }

        /* While it is full the clock keeps restarting, so the interval runs from the vacancy. */
        if (due || full) {
            spawner[row].due_tick = tick + spawner[row].interval_ticks;
        }
    }
}

/* Turning goes by the kit's age, so it needs no state that changes. */
static void turn(ash_iter *it) {
    const ash_health_kit *kit = ash_read(it, ash_health_kit);

    ASH_EACH(it, row) {
        const uint64_t age = ash_tick(it->world) - kit[row].born_tick;
        if (age > 0 && kit[row].turn_ticks > 0 && age % kit[row].turn_ticks == 0) {
            ash_velocity *velocity = ash_edit(it->world, it->entities[row], ash_velocity);
            velocity->linear = ash_vec3_scale(velocity->linear, -1);
        }
    }
}

static ash_vec3 step_of(const ash_iter *it, size_t row) {
    const ash_velocity *velocity = ash_read(it, ash_velocity);
    return velocity ? ash_vec3_scale(velocity[row].linear, ash_tick_seconds(it->world))
                    : ash_vec3_make(0, 0, 0);
}

/* On terrain a kit turns back at a wall or an edge, and keeps its height over hills. */
static void follow_ground(ash_iter *it) {
    const ash_ground ground = ash_ground_get(it->world);
    const ash_transform *transform = ash_read(it, ash_transform);
    if (ground.is_bare) {
        return;
    }

    ASH_EACH(it, row) {
        const ash_vec3 here = transform[row].position;
        ash_vec3 next = ash_vec3_add(here, step_of(it, row));
        if (is_open(&ground, here) && !is_open(&ground, next)) {
            ash_velocity *velocity = ash_edit(it->world, it->entities[row], ash_velocity);
            velocity->linear = ash_vec3_scale(velocity->linear, -1);
            next = ash_vec3_add(here, step_of(it, row));
        }

        const float floor = ash_ground_height(&ground, here, NULL);
        const float z = ASH_MAX(here.z, floor) + (ash_ground_height(&ground, next, NULL) - floor);
        if (z != here.z) {
            ash_edit(it->world, it->entities[row], ash_transform)->position.z = z;
        }
    }
}

/* ---- Collecting ---- */

/* Returns how near a collector came to a kit, given where it ended and how far it moved, both
 * relative to the kit. A step longer than `reach` could jump the kit, so all of it counts. A
 * shorter one can miss only by a graze, and only its end counts, as recordings expect. */
static float closest_approach(ash_vec3 end, ash_vec3 step, float reach) {
    const float length_squared = ash_vec3_dot(step, step);
    if (length_squared > reach * reach) {
        const float back = ash_clamp(ash_vec3_dot(end, step) / length_squared, 0, 1);
        end = ash_vec3_sub(end, ash_vec3_scale(step, back));
    }
    return ash_vec3_length(end);
}

/* The dead and the unhurt take no kit. Of two equally near, the first in query order wins. */
static ash_entity nearest_collector(ash_world *world, ash_query collectors, ash_vec3 position,
                                    ash_vec3 step, float radius) {
    ash_entity nearest = ASH_NO_ENTITY;
    float least = FLT_MAX;

    for (ash_iter it = ash_iterate(world, collectors); ash_next(&it);) {
        const ash_collector *collector = ash_read(&it, ash_collector);
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_health *health = ash_read(&it, ash_health);

        ASH_EACH(&it, row) {
            if (health[row].current <= 0 || health[row].current >= health[row].maximum) {
                continue;
            }

            const float reach = radius + collector[row].radius;
            const float distance = closest_approach(ash_vec3_sub(transform[row].position, position),
                                                    ash_vec3_sub(step_of(&it, row), step), reach);
            if (distance <= reach && distance < least) {
                least = distance;
                nearest = it.entities[row];
            }
        }
    }
    return nearest;
}

static void collect(ash_iter *it) {
    const ash_health_kit *kit = ash_read(it, ash_health_kit);
    const ash_transform *transform = ash_read(it, ash_transform);
    const pickups *self = it->user;
    ash_world *world = it->world;

    ASH_EACH(it, row) {
        const ash_vec3 position = transform[row].position;
        const ash_entity taker =
            nearest_collector(world, self->collectors, position, step_of(it, row), kit[row].radius);
        check_share(world, it->entities[row], kit[row].share);
        if (!taker.bits) {
            continue;
        }

        const double maximum = ash_get(world, taker, ash_health)->maximum;
        const int32_t amount = (int32_t)floor(maximum * ash_clamp(kit[row].share, 0, 1) + 0.5);

        ash_edit(world, taker, ash_collector)->kits++;
        ash_heal(world, taker, amount, it->entities[row]);
        ash_despawn(world, it->entities[row]);
        ash_require(world, ash_emit(world, ash_kit_taken, {taker, position, amount}));
    }
}

/* ---- The module ---- */

/* Each is reported once, since the fault takes it out of the queries. It runs only now and
 * then, because in a sound game it finds nothing. */
static void report_incomplete(ash_iter *tick) {
    const pickups *self = tick->user;

    for (size_t i = 0; i < ASH_COUNT_OF(requirements); i++) {
        for (ash_iter it = ash_iterate(tick->world, self->incomplete[i]); ash_next(&it);) {
            ash_error error;
            ash_error_set(&error, ASH_INVALID, "%s does nothing without %s",
                          requirements[i][0]->name, requirements[i][1]->name);
            ASH_EACH(&it, row) {
                ash_fault_report(tick->world, it.entities[row], "pickups", &error);
            }
        }
    }
}

static ash_status set_up(ash_world *world, void *memory, ash_error *err) {
    pickups *self = memory;

    for (size_t i = 0; i < ASH_COUNT_OF(requirements); i++) {
        const ash_query_desc desc = {.terms = {{requirements[i][0], 0},
                                               {requirements[i][1], ASH_TERM_NONE},
                                               ASH_NONE(ash_faulted),
                                               ASH_NONE(ash__template)}};
        self->incomplete[i] = ash_query_create(world, &desc, err);
        if (!self->incomplete[i].bits) {
            return err->status;
        }
    }
    return ASH_OK;
}

const ash_module ash_pickups_module = {
    .name = "pickups",
    .needs = ASH_NEEDS(&ash_motion_module, &ash_health_module, &ash_faults_module),
    .size = sizeof(pickups),
    .components = ASH_COMPONENTS(ash_health_kit, ash_kit_spawner, ash_collector, ash_kit_taken),
    .queries = ASH_QUERIES(ASH_QUERY(pickups, collectors,
                                     .terms = {ASH_READ(ash_collector), ASH_READ(ash_transform),
                                               ASH_READ(ash_health), ASH_OPTIONAL(ash_velocity)})),
    .setup = set_up,
    .systems = ASH_SYSTEMS({.name = "pickups.spawn",
                            .run = spawn,
                            .query.terms = {ASH_WRITE(ash_kit_spawner), ASH_READ(ash_transform)},
                            .phase = ASH_CREATE},
                           {.name = "pickups.turn",
                            .run = turn,
                            .query.terms = {ASH_READ(ash_health_kit), ASH_WRITE(ash_velocity)},
                            .before = {"motion.integrate"}},
                           {.name = "pickups.hover",
                            .run = follow_ground,
                            .query.terms = {ASH_READ(ash_health_kit), ASH_READ(ash_transform),
                                            ASH_OPTIONAL(ash_velocity)},
                            .before = {"motion.integrate"},
                            .after = {"pickups.turn"}},
                           {.name = "pickups.collect",
                            .run = collect,
                            .query.terms = {ASH_READ(ash_health_kit), ASH_READ(ash_transform),
                                            ASH_OPTIONAL(ash_velocity)},
                            .after = {"motion.integrate"}},
                           {.name = "pickups.check", .run = report_incomplete, .every = 16}),
};

ash_status ash_pickups_install(ash_world *world, const ash_pickups_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_pickups_module, NULL, err);
}
