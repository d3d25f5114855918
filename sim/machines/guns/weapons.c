/* weapons.c: aims and fires a machine's weapon. A trigger, a tree and a game's own call differ only
 * in where they aim: every shot leaves through `discharge`. */
#include "sim/base/ground.h"
#include "sim/machines/guns/ballistics.h"
#include "sim/machines/guns/history.h"
#include "sim/machines/guns/shots.h"
#include "sim/machines/machines/hull.h"
#include "sim/machines/machines/shapes.h"

ASH_DEFINE(ash_ballistics, ASH_REPLICATED);
ASH_DEFINE(ash_aim, ASH_REPLICATED | ASH_FOR_PREDICTOR);

enum {
    AIM_TRIES = 8,       /* Pairs of a gun and a block, to find one that cover leaves open. */
    ARC_STRETCHES = 12,  /* The straight lines that stand for an arc, in looking for cover. */
    LONGEST_FLIGHT = 120 /* Seconds. */
};

typedef struct weapons {
    ash_query guns; /* Whole tables, with the destroyed rows. */
} weapons;

/* A shot in the making. */
typedef struct firing {
    ash_world *world;
    ash_weapon weapon;
    ash_ballistics ballistics;
    ash_shell shot;
    ash__view view;
    ash_rng rng;
    ash_ray line; /* From the gun to the point aimed at. */
} firing;

/* ---- Picking blocks ---- */

/* Returns the batch's first living block from row `from` on, or ASH_NO_BLOCK. */
static uint32_t first_living(const ash_iter *it, uint32_t from) {
    uint64_t wanted = UINT64_MAX << from % 64;

    for (uint32_t word = from / 64; 64 * word < it->rows.count; word++, wanted = UINT64_MAX) {
        const uint64_t living = ash__living_rows(it->inactive, it->rows.count, word) & wanted;
        if (living) {
            return ash_read(it, ash_block)[64 * word + ash__lowest_bit(living)].index;
        }
    }
    return ASH_NO_BLOCK;
}

/* Returns the next living block after a random one of those that the query finds in the hull,
 * `otherwise` if it finds none at all, and ASH_NO_BLOCK if all are destroyed. */
static uint32_t pick_block(const ash__hull *hull, ash_query query, uint32_t otherwise,
                           ash_rng *rng) {
    uint32_t all = 0;

    for (ash_iter it = ash_iterate_group(hull->world, query, hull->group); ash_next(&it);) {
        all += it.rows.count;
    }

    /* The second lap wraps round to the rows before the random one. */
    uint32_t skipped = ash_rng_below(rng, all);
    for (uint32_t lap = 0; lap < 2; lap++) {
        for (ash_iter it = ash_iterate_group(hull->world, query, hull->group); ash_next(&it);) {
            const uint32_t block = first_living(&it, skipped);
            if (block < hull->layout->blueprint.block_count) {
                return block;
            }
            skipped -= ASH_MIN(skipped, it.rows.count);
        }
    }
    return all ? ASH_NO_BLOCK : otherwise;
}

/* Returns false when the machine has no such block. */
static bool pick_point(firing *self, ash_entity machine, ash_query query, ash_vec3 *point) {
    ash_world *world = self->world;
    ash__target target;
    ash__hull hull;
    if (!ash__target_of_machine(world, machine, &target) ||
        ash__hull_open(world, machine, &hull) != ASH_OK) {
        return false;
    }

    const uint32_t block = pick_block(&hull, query, hull.layout->anchors[0], &self->rng);
    if (block == ASH_NO_BLOCK) {
        return false;
    }

    ash__view_pose(&self->view, machine, &target.transform);
    *point = ash__block_centre(&target, block);
    return true;
}

/* ---- Aiming ---- */

/* A player's last shots count, though they were made in a machine that had died unknown to them. */
static float firepower_of(ash_world *world, ash_entity machine, const ash_machine *state) {
    if (!state->wrecked) {
        return state->firepower;
    }

    const ash__view view = ash__view_of(world, ash_owner_of(world, machine));
    return ash__view_precedes(&view, state->wrecked_tick) ? 1 : 0;
}

/* Returns false for a machine that is unarmed. */
static bool begin(ash_world *world, ash_entity machine, ash_entity target, firing *self) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const ash_weapon *weapon = ash_get(world, machine, ash_weapon);
    if (!state || !weapon || !(firepower_of(world, machine, state) > 0) ||
        !ash_has(world, machine, ash_transform) || !ash__machines_require(world, NULL)) {
        return false;
    }

    const ash_ballistics ballistics = ash__ballistics_of(ash_get(world, machine, ash_ballistics));
    *self = (firing){.world = world,
                     .weapon = *weapon,
                     .ballistics = ballistics,
                     .shot = {.shooter = machine,
                              .target = target,
                              .team = ash_team_of(world, machine),
                              .damage = weapon->damage,
                              .blast_radius = ash_clamp(weapon->blast_radius, 0, FLT_MAX),
                              .push = ballistics.push,
                              .drop = ballistics.drop}};
    return true;
}

static void look_as_owner(firing *self) {
    self->view = ash__view_of(self->world, ash_owner_of(self->world, self->shot.shooter));
    self->shot.seen_by = self->view.player;
}

static void open_stream(firing *self) {
    self->rng = ash_rng_open(self->world, "machines.fire", self->shot.shooter);
}

static bool is_reloading(const firing *self) {
    return ash_tick(self->world) < self->weapon.ready_tick;
}

static bool pick_gun(firing *self) {
    const weapons *module = ash_module_get(self->world, &ash__weapons_module);
    return pick_point(self, self->shot.shooter, module->guns, &self->line.from);
}

/* As `begin`, and says whether the target can be shot at, whatever stands between. */
static ash_fire_result engage(ash_world *world, ash_entity machine, ash_entity target,
                              firing *self) {
    if (!begin(world, machine, target, self)) {
        return ASH_UNARMED;
    }

    const ash_machine *victim = ash_get(world, target, ash_machine);
    const ash_transform *there = ash_get(world, target, ash_transform);
    if (!there || (victim && victim->wrecked) || target.bits == machine.bits) {
        return ASH_NO_TARGET;
    }

    const ash_vec3 here = ash_get(world, machine, ash_transform)->position;
    return ash_vec3_distance(here, there->position) <= self->weapon.range ? ASH_FIRED
                                                                          : ASH_OUT_OF_RANGE;
}

/* Gives the path to the point aimed at. Returns false if a shell cannot get there. */
static bool find_flight(const firing *self, ash__flight *flight) {
    const ash_ray line = self->line;

    *flight = (ash__flight){line.from, ash_vec3_sub(line.to, line.from), .seconds = 1};
    return self->ballistics.speed == 0 || ash__loft(&self->ballistics, line.from, line.to, flight);
}

/* Says whether the ground stops a flight short of its end, or with `by_anything`, whether anything
 * does but the target and its team. */
static bool is_obstructed(const firing *self, const ash__flight *flight, bool by_anything) {
    ash_world *world = self->world;
    const ash_ground ground = ash_ground_get(world);
    const ash_entity target = self->shot.target;
    const uint32_t stretches = flight->drop > 0 ? ARC_STRETCHES : 1;

    /* What lies on the ground is not hidden by it. */
    const float seconds = flight->seconds * (1 - 1.0F / 1024);
    ash_ray ray = {.to = flight->from};

    for (uint32_t i = 1; i <= stretches; i++) {
        const ash_hit_filter filter = ash__shot_filter(&self->shot, false);
        ash_hit hit;

        ray = (ash_ray){ray.to, ash__flight_at(flight, seconds * (float)i / (float)stretches)};
        if (by_anything && ash_cast_ray(world, &ray, &filter, &hit)) {
            const uint32_t team = ash_team_of(world, hit.entity);
            const bool is_mate = team != 0 && team == ash_team_of(world, target) &&
                                 ash_has(world, hit.entity, ash_machine);
            return hit.entity.bits != target.bits && !is_mate;
        }
        if (!by_anything && !ground.is_bare && ash_ground_cast(&ground, ray.from, ray.to, NULL)) {
            return true;
        }
    }
    return false;
}

/* Picks a gun and a block of the target, and leads that, until the way is clear. */
static ash_fire_result take_aim(firing *self, bool clear_of_anything) {
    ash_world *world = self->world;
    const ash_entity target = self->shot.target;
    const ash_query blocks = ash__machines_require(world, NULL)->blocks;
    const ash_velocity *velocity = ash_get(world, target, ash_velocity);
    ash_ray *line = &self->line;

    for (uint32_t attempt = 0; attempt < AIM_TRIES; attempt++) {
        line->to = ash_get(world, target, ash_transform)->position;
        if (!pick_gun(self)) {
            return ASH_UNARMED;
        }
        if (ash_has(world, target, ash_machine) && !pick_point(self, target, blocks, &line->to)) {
            return ASH_NO_TARGET;
        }
        if (velocity && self->ballistics.speed > 0) {
            line->to = ash__lead(&self->ballistics, line->from, line->to, velocity->linear);
        }

        ash__flight flight;
        if (!find_flight(self, &flight)) {
            return ASH_OUT_OF_RANGE;
        }
        if (!is_obstructed(self, &flight, clear_of_anything)) {
            return ASH_FIRED;
        }
    }
    return ASH_BLOCKED;
}

ash_fire_result ash_machine_aim(ash_world *world, ash_entity machine, ash_entity target,
                                ash_vec3 *point) {
    firing self;
    ash_fire_result result = engage(world, machine, target, &self);

    if (result == ASH_FIRED) {
        look_as_owner(&self);
        open_stream(&self);
        result = take_aim(&self, false);
    }
    if (result == ASH_FIRED) {
        *point = self.line.to;
    }
    return result == ASH_FIRED && is_reloading(&self) ? ASH_RELOADING : result;
}

/* It looks at the same blocks on every tick, so that the answer does not flicker. */
bool ash_machine_has_line_of_fire(ash_world *world, ash_entity machine, ash_entity target) {
    firing self;
    if (engage(world, machine, target, &self) != ASH_FIRED) {
        return false;
    }

    look_as_owner(&self);
    return take_aim(&self, true) == ASH_FIRED;
}

/* ---- Firing ---- */

/* A shell that drops is spent once its range is behind it over the ground. */
static ash_status launch_shell(firing *self, const ash__flight *flight) {
    const ash_vec3 way = flight->velocity;
    const float speed = ash_vec3_length(ash_vec3_make(way.x, way.y, flight->drop > 0 ? 0 : way.z));
    const float seconds =
        ASH_MAX(self->weapon.range / speed, self->shot.target.bits ? flight->seconds : 0);

    ash_shell shell = self->shot;
    shell.from = flight->from;
    shell.velocity = way;
    shell.tick = ash_tick(self->world);
    shell.seconds = ash_clamp(seconds + ash_tick_seconds(self->world), 0, (float)LONGEST_FLIGHT);

    /* Only a player's shell needs an owner, and only if that player has a client does it need a
     * key. */
    const ash__shell_owner owner = {ash_owner_of(self->world, shell.shooter)};
    const ash_spawn_key key = {shell.seen_by,
                               (uint32_t)ash_original(self->world, shell.shooter).bits, shell.tick};
    const ash_value values[] = {ASH_VALUE(ash_shell, shell), ASH_VALUE(ash__shell_owner, owner),
                                ASH_VALUE(ash_spawn_key, key)};
    const uint32_t count = shell.seen_by ? 3 : owner.player ? 2 : 1;
    const ash_spawn_desc desc = {.values = {values, count}, .count = 1};
    return ash_spawn_many(self->world, &desc, NULL);
}

/* Returns the line of hitscan. One that is sure to meet its target need go no farther. */
static ash_ray scan(const firing *self, const ash__flight *flight) {
    const bool has_target = self->shot.target.bits != 0;
    ash_ray ray = self->line;

    if (!has_target || self->ballistics.spread > 0) {
        const float range = ash_clamp(self->weapon.range, 0, 1e9F);
        const float length = ASH_MAX(range, has_target ? ash_vec3_length(flight->velocity) : 0);
        ray.to =
            ash_vec3_add(ray.from, ash_vec3_scale(ash_vec3_normalize(flight->velocity), length));
    }

    /* A game with no terrain may fight below z = 0. */
    const bool ground = ray.from.z >= 0 && !(has_target && self->line.to.z < 0);
    ash__shot_judge(self->world, &self->shot, &ray, 0, ground);
    return ray;
}

static void reload(ash_world *world, ash_entity machine) {
    ash_weapon *weapon = ash_edit(world, machine, ash_weapon);
    const float ticks = (float)weapon->reload_ticks /
                        firepower_of(world, machine, ash_get(world, machine, ash_machine));

    weapon->ready_tick = ash_tick(world) + (uint64_t)ash_clamp(ticks + 0.5F, 1, 1e9F);
}

static void discharge(firing *self) {
    ash_world *world = self->world;
    ash_ray seen = {self->line.from, self->line.from};
    ash_status status = ASH_OK;

    ash__flight flight;
    find_flight(self, &flight);
    if (self->ballistics.spread > 0) {
        flight.velocity = ash__scatter(flight.velocity, self->ballistics.spread, &self->rng);
    }

    reload(world, self->shot.shooter);
    if (self->ballistics.speed > 0) {
        status = launch_shell(self, &flight);
    } else {
        seen = scan(self, &flight);
    }

    if (status == ASH_OK) {
        status =
            ash_set(world, self->shot.shooter, ash_shot, {ash_tick(world), seen.from, seen.to});
    }
    if (status == ASH_NO_MEMORY) {
        ash_require(world, status);
    }
}

ash_fire_result ash_machine_fire(ash_world *world, ash_entity machine, ash_entity target) {
    firing self;
    ash_fire_result result = engage(world, machine, target, &self);
    if (result != ASH_FIRED || is_reloading(&self)) {
        return result != ASH_FIRED ? result : ASH_RELOADING;
    }

    open_stream(&self);
    result = take_aim(&self, false);
    if (result == ASH_FIRED) {
        ash_aim *aim = ash_edit(world, machine, ash_aim);
        if (aim) {
            aim->point = self.line.to;
        }
        discharge(&self);
    }
    return result;
}

/* The point may be a player's, so one that gives no direction fires nothing. */
static void pull_triggers(ash_iter *it) {
    const ash_aim *aim = ash_read(it, ash_aim);

    ASH_EACH(it, row) {
        firing self;
        if (!aim[row].trigger || !begin(it->world, it->entities[row], ASH_NO_ENTITY, &self) ||
            is_reloading(&self)) {
            continue;
        }

        look_as_owner(&self);
        open_stream(&self);
        self.line.to = aim[row].point;
        if (pick_gun(&self) && isnormal(ash_vec3_distance(self.line.from, self.line.to))) {
            discharge(&self);
        }
    }
}

const ash_module ash__weapons_module = {
    .name = "machines.weapons",
    .size = sizeof(weapons),
    .components = ASH_COMPONENTS(ash_ballistics, ash_aim),
    .queries =
        ASH_QUERIES(ASH_QUERY(weapons, guns, .terms = {ASH_READ(ash_block), ASH_READ(ash_gun)},
                              .include_inactive = true)),
    .systems = ASH_SYSTEMS({.name = "machines.fire",
                            .run = pull_triggers,
                            .query.terms = {ASH_READ(ash_aim)},
                            .role = ASH_PREDICTED,
                            .before = {"motion.integrate"},
                            .after = {"?tree.tick", "machines.survey"}}),
};
