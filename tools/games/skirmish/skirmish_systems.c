/* skirmish_systems.c: orders, weapons, deaths, recruits and the end of the match. */
#include "tools/games/skirmish/skirmish.h"

#include "sim/ai/spatial.h"

enum { LOOK_TICKS = 8, RECRUIT_TICKS = 10 };

/* The module's memory. The index is rebuilt on every tick before it is read, so it is not state. */
typedef struct skirmish {
    ash_spatial *targets;
} skirmish;

/* ---- Orders ---- */

static void command_squad(ash_world *world, uint32_t team, const skirmish_order *order) {
    /* A player cannot point at what their team does not see. */
    const bool seen =
        ash_has(world, order->target, skirmish_unit) && !ash_fog_hidden(world, team, order->target);
    const ash_task task = {.target = seen ? order->target : ASH_NO_ENTITY,
                           .destination = {order->destination.x, order->destination.y, 0},
                           .order = ++ash_edit(world, ASH_WORLD, skirmish_tally)->orders};

    for (ash_iter it = skirmish_iterate(world); ash_next(&it);) {
        const skirmish_unit *unit = ash_read(&it, skirmish_unit);
        const ash_team *teams = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            if (unit[row].squad == order->squad && teams[row].id == team) {
                skirmish_require(world, order->queued
                                            ? ash_task_append(world, it.entities[row], &task, 1)
                                            : ash_task_order(world, it.entities[row], &task));
            }
        }
    }
}

/* An order may come from the network, so nothing in it is trusted. */
static void take_orders(ash_iter *it) {
    ASH_EACH_INPUT(it->world, skirmish_order, input) {
        const skirmish_order *order = input->value;
        const uint32_t team = ash_team_of(it->world, ash_player_find(it->world, input->player));

        if (team != 0 && isfinite(order->destination.x) && isfinite(order->destination.y)) {
            command_squad(it->world, team, order);
        }
    }
}

/* ---- Weapons ---- */

/* Each team is a layer of the index, so that a search can pass over friends without looking at
 * them. */
static uint64_t layer_of(uint32_t team) {
    return UINT64_C(1) << team % 64;
}

static void index_targets(ash_iter *system) {
    const skirmish *self = system->user;
    ash_spatial_clear(self->targets);

    for (ash_iter it = skirmish_iterate(system->world); ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const ash_spatial_point point = {.x = transform[row].position.x,
                                             .y = transform[row].position.y,
                                             .layers = layer_of(team[row].id),
                                             .entity = it.entities[row]};
            skirmish_require(it.world, ash_spatial_add(self->targets, &point));
        }
    }
    skirmish_require(system->world, ash_spatial_build(self->targets, 4));
}

typedef struct shooter {
    const ash_world *world;
    uint32_t team;
    ash_vec3 position;
} shooter;

static bool in_sight(void *user, const ash_spatial_point *point) {
    const shooter *from = user;

    return !ash_fog_hidden(from->world, from->team, point->entity);
}

static ash_entity nearest_enemy(const skirmish *self, shooter *from, float radius) {
    const ash_spatial_area area = {.x = from->position.x,
                                   .y = from->position.y,
                                   .radius = radius,
                                   .layers = ~(layer_of(0) | layer_of(from->team)),
                                   .accept = in_sight,
                                   .user = from};
    const ash_spatial_point *nearest = ash_spatial_nearest(self->targets, &area);

    return nearest ? nearest->entity : ASH_NO_ENTITY;
}

static bool can_hit(const shooter *from, ash_entity target, float range) {
    const ash_transform *transform =
        target.bits ? ash_get(from->world, target, ash_transform) : NULL;

    return transform &&
           ash_vec3_distance(from->position, transform->position) <=
               range + skirmish_bulk(from->world, target) &&
           !ash_fog_hidden(from->world, from->team, target);
}

/* Runs in parallel: a piece writes only its own weapons, and damage is a queued request. */
static void fire(ash_iter *it) {
    const skirmish_rules *rules = ash_resource(it->world, skirmish_rules);
    const ash_transform *transform = ash_read(it, ash_transform);
    const ash_team *team = ash_read(it, ash_team);
    const ash_sight *sight = ash_read(it, ash_sight);
    skirmish_weapon *weapons = ash_write(it, skirmish_weapon);
    const uint64_t tick = ash_tick(it->world);

    ASH_EACH(it, row) {
        shooter from = {it->world, team[row].id, transform[row].position};
        skirmish_weapon *weapon = &weapons[row];

        /* Each unit looks round on its own ticks, which spreads the cost of searching. */
        if ((tick + it->entities[row].bits) % LOOK_TICKS == 0) {
            weapon->nearest = nearest_enemy(it->user, &from, sight[row].radius);
        }
        if (weapon->reloading > 0 && --weapon->reloading > 0) {
            continue;
        }

        const bool obeys = can_hit(&from, weapon->chosen, rules->weapon_range);
        if (obeys || can_hit(&from, weapon->nearest, rules->weapon_range)) {
            ash_rng rng = ash_rng_open(it->world, "skirmish.fire", it->entities[row]);
            const int32_t luck = (int32_t)ash_rng_below(&rng, (uint32_t)rules->weapon_damage + 1);
            ash_damage(it->world, obeys ? weapon->chosen : weapon->nearest,
                       rules->weapon_damage / 2 + luck, it->entities[row]);
            weapon->reloading = rules->reload_ticks;
        }
    }
}

/* ---- Deaths and recruits ---- */

static void clear_site(ash_world *world, ash_vec3 position) {
    uint32_t count = 0;
    const skirmish_site *sites = ash_buffer_get(world, ASH_WORLD, skirmish_site, &count);

    skirmish_set_footprint(world, SKIRMISH_BASE, position, true);
    for (uint32_t i = 0; i < count; i++) {
        if (ash_vec3_distance(sites[i].position, position) == 0) {
            ash_buffer_splice_id(world, ASH_WORLD, ASH_ID(skirmish_site), i, 1, NULL, 0);
            return;
        }
    }
}

static void bury(ash_iter *it) {
    const skirmish_unit *unit = ash_read(it, skirmish_unit);
    const ash_transform *transform = ash_read(it, ash_transform);
    const ash_team *team = ash_read(it, ash_team);
    const bool endless = ash_resource(it->world, skirmish_rules)->endless;
    skirmish_tally *tally = ash_edit(it->world, ASH_WORLD, skirmish_tally);

    ASH_EACH(it, row) {
        const uint32_t side = team[row].id == 1 ? 0 : 1;
        if (unit[row].kind != SKIRMISH_BASE) {
            tally->units[side]--;
            tally->units_lost++;
        } else if (endless) {
            ash_health *health = ash_edit(it->world, it->entities[row], ash_health);
            health->current = health->maximum;
            continue;
        } else {
            tally->bases[side]--;
            clear_site(it->world, transform[row].position);
        }
        ash_despawn(it->world, it->entities[row]);
    }
}

static void recruit(ash_iter *it) {
    const skirmish_rules *rules = ash_resource(it->world, skirmish_rules);
    const uint32_t most = rules->sectors * SKIRMISH_SQUADS * SKIRMISH_SQUAD_SIZE;
    const ash_transform *transform = ash_read(it, ash_transform);
    const ash_team *team = ash_read(it, ash_team);
    skirmish_unit *base = ash_write(it, skirmish_unit);
    skirmish_tally *tally = ash_edit(it->world, ASH_WORLD, skirmish_tally);

    ASH_EACH(it, row) {
        const uint32_t side = team[row].id == 1 ? 0 : 1;
        if (base[row].ore < rules->soldier_cost || tally->units[side] >= most) {
            continue;
        }

        ash_rng rng = ash_rng_open(it->world, "skirmish.recruit", it->entities[row]);
        const uint32_t squad = base[row].squad + 1 + ash_rng_below(&rng, SKIRMISH_SQUADS - 1);
        const ash_vec3 gate = {side == 0 ? 3.0F : -3.0F, ash_rng_float(&rng, -2, 2), 0};

        base[row].ore -= rules->soldier_cost;
        tally->recruits++;
        skirmish_require(
            it->world, skirmish_spawn(it->world, (skirmish_unit){SKIRMISH_SOLDIER, .squad = squad},
                                      side + 1, ash_vec3_add(transform[row].position, gate)));
    }
}

static uint32_t leader_in(const uint32_t counts[SKIRMISH_TEAMS]) {
    if (counts[0] == counts[1]) {
        return 0;
    }
    return counts[0] > counts[1] ? 1 : 2;
}

static void judge(ash_iter *it) {
    const skirmish_rules *rules = ash_resource(it->world, skirmish_rules);
    const skirmish_tally *tally = ash_resource(it->world, skirmish_tally);
    if (!rules || rules->endless || ash_has(it->world, ASH_WORLD, skirmish_result)) {
        return;
    }

    if (tally->bases[0] == 0 || tally->bases[1] == 0) {
        ash_set(it->world, ASH_WORLD, skirmish_result, {leader_in(tally->bases)});
    } else if (ash_tick(it->world) + 1 >= rules->last_tick) {
        ash_set(it->world, ASH_WORLD, skirmish_result, {leader_in(tally->units)});
    }
}

/* ---- Installing ---- */

static const ash_system_desc systems[] = {
    {.name = "skirmish.bury",
     .run = bury,
     .query.terms = {ASH_READ(ash_dead), ASH_READ(skirmish_unit), ASH_READ(ash_transform),
                     ASH_READ(ash_team)},
     .phase = ASH_CREATE,
     .after = {"health.apply"}},
    {.name = "skirmish.recruit",
     .run = recruit,
     .query.terms = {ASH_WRITE(skirmish_unit), ASH_READ(ash_transform), ASH_READ(ash_team),
                     ASH_READ(ash_health), ASH_NONE(ash_mover)},
     .phase = ASH_CREATE,
     .every = RECRUIT_TICKS},
    {.name = "skirmish.orders", .run = take_orders, .before = {"tasks.run"}},
    {.name = "skirmish.survey", .run = index_targets, .before = {"tasks.run"}},
    {.name = "skirmish.fire",
     .run = fire,
     .query.terms = {ASH_WRITE(skirmish_weapon), ASH_READ(ash_transform), ASH_READ(ash_team),
                     ASH_READ(ash_sight)},
     .after = {"skirmish.survey"},
     .before = {"tasks.run"},
     .piece_rows = SKIRMISH_PIECE_ROWS},
    {.name = "skirmish.judge", .run = judge, .phase = ASH_CLEANUP},
    {.name = NULL},
};

static ash_status set_up(ash_world *world, void *memory, ash_error *err) {
    skirmish *self = memory;
    ASH_TRY(skirmish_add_tasks(world, err));

    const ash_spatial_desc desc = {.allocator = *ash_world_allocator(world), .short_range = true};
    self->targets = ash_spatial_create(&desc, err);
    return self->targets ? ASH_OK : ASH_NO_MEMORY;
}

static void destroy(ash_world *world, void *self) {
    (void)world;
    ash_spatial_destroy(((skirmish *)self)->targets);
}

const ash_module skirmish_module = {
    .name = "skirmish",
    .needs = ASH_NEEDS(&skirmish_units_module),
    .size = sizeof(skirmish),
    .setup = set_up,
    .systems = systems,
    .destroy = destroy,
};
