/* bot.c: plays a seat as a player does. It circles the nearest enemy that it can shoot, closes on
 * one that it cannot, and otherwise goes to its objective or roams. It keeps nothing: its whims
 * come from the seed and the time, and its only memory is the controls that it last sent. */
#include "sim/ai/fog.h"
#include "sim/ai/movement.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/drivers/parts.h"
#include "sim/rules/objectives.h"

enum { THOUGHTS_A_SECOND = 15, WHIM_SECONDS = 5, STALL_PERIOD_SECONDS = 3 };

#define BACKING_OUT 0.875F  /* A throttle by which it knows that it is doing so. */
#define FIGHTING_RANGE 0.5F /* As a share of its weapon's. */
#define CIRCLING 0.6F       /* Radians round its target that it heads for. */
#define CRIPPLED 0.25F      /* The share of its guns or wheels at which it gives up. */

typedef struct bots {
    ash_query fighters;
    ash_query objectives;
} bots;

typedef struct bot {
    ash_world *world;
    const bots *queries;
    ash_entity machine;
    uint32_t team;
    ash_transform pose;
    float length;
    uint64_t clock; /* The tick, shifted so that bots do not act in step. */
    ash_rng whim;   /* The same numbers for WHIM_SECONDS. */
} bot;

typedef struct target {
    ash_entity entity;
    ash_vec3 position;
    float distance;
    bool is_open; /* A shot could reach it. */
} target;

/* ---- What to fight ---- */

static void consider(const bot *self, ash_entity entity, ash_vec3 position, target *best) {
    const float distance = ash_vec3_distance(position, self->pose.position);
    const bool is_nearer = distance < best->distance;
    if ((best->is_open && !is_nearer) || ash_fog_hidden(self->world, self->team, entity)) {
        return;
    }

    const bool is_open = ash_machine_has_line_of_fire(self->world, self->machine, entity);
    if (is_open || (is_nearer && !best->is_open)) {
        *best = (target){entity, position, distance, is_open};
    }
}

static target find_target(const bot *self) {
    target best = {.distance = FLT_MAX};

    for (ash_iter it = ash_iterate(self->world, self->queries->fighters); ash_next(&it);) {
        const ash_health *health = ash_read(&it, ash_health);
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            if (health[row].current > 0 && ash_teams_hostile(self->team, team[row].id)) {
                consider(self, it.entities[row], transform[row].position, &best);
            }
        }
    }
    return best;
}

/* ---- Where to go ---- */

static const ash_transform *find_objective(const bot *self) {
    for (ash_iter it = ash_iterate(self->world, self->queries->objectives); ash_next(&it);) {
        const ash_objective *objective = ash_read(&it, ash_objective);

        ASH_EACH(&it, row) {
            const ash_entity about =
                ash_objective_subject(self->world, it.entities[row], &objective[row]);
            const ash_transform *place = ash_get(self->world, about, ash_transform);

            if (place && objective[row].state == ASH_OBJECTIVE_ACTIVE &&
                !ash_teams_hostile(objective[row].team, self->team)) {
                return place;
            }
        }
    }
    return NULL;
}

static ash_vec3 around(ash_vec3 centre, float angle, float radius) {
    return ash_vec3_add(centre, ash_vec3_make(radius * ash_cos(angle), radius * ash_sin(angle), 0));
}

/* It keeps clear of an objective's target, which may have somewhere to go. */
static ash_vec3 roam(bot *self) {
    const ash_transform *objective = find_objective(self);
    const ash_terrain *map = ash_resource(self->world, ash_terrain);
    const float angle = ash_rng_float(&self->whim, 0, 2 * ASH_PI);

    if (objective || !map) {
        return around(objective ? objective->position : self->pose.position, angle,
                      3 * self->length);
    }

    const float x = ash_rng_float(&self->whim, 0.1F, 0.9F) * (float)map->width;
    const float y = ash_rng_float(&self->whim, 0.1F, 0.9F) * (float)map->height;
    return ash_vec3_add(map->origin, ash_vec3_scale(ash_vec3_make(x, y, 0), map->cell_size));
}

static ash_vec3 choose_goal(bot *self, const target *enemy) {
    if (!enemy->entity.bits) {
        return roam(self);
    }

    const ash_vec3 back = ash_vec3_sub(self->pose.position, enemy->position);
    const float side = ash_rng_below(&self->whim, 2) ? CIRCLING : -CIRCLING;
    const float bearing = ash_atan2(back.y, back.x);
    if (!enemy->is_open) {
        return enemy->position;
    }

    const float range = FIGHTING_RANGE * ash_get(self->world, self->machine, ash_weapon)->range;
    return around(enemy->position, bearing + side, ASH_MAX(range, 2 * self->length));
}

/* ---- Driving ---- */

static bool is_still(const bot *self) {
    const ash_velocity *velocity = ash_get(self->world, self->machine, ash_velocity);
    return !velocity || (ash_vec3_length(velocity->linear) < self->length / 32 &&
                         ash_vec3_length(velocity->angular) < 0.1F);
}

/* In the first second of each period, a machine that has stalled backs out. */
static bool backs_out(const bot *self, ash_controls *controls) {
    const uint32_t second = ash_world_settings(self->world)->tick_rate;
    const uint64_t period = self->clock / second / STALL_PERIOD_SECONDS;
    const ash_controls *last = ash_get(self->world, self->machine, ash_controls);
    if (self->clock / second % STALL_PERIOD_SECONDS != 0 || !last) {
        return false;
    }

    if (fabsf(last->throttle) == BACKING_OUT) {
        *controls = *last;
        return true;
    }
    if (is_still(self)) {
        const bool goes_forward = last->throttle < 0 || (last->throttle == 0 && period % 3 == 0);
        *controls =
            (ash_controls){goes_forward ? BACKING_OUT : -BACKING_OUT, period % 2 ? 0.5F : -0.5F, 0};
    }
    return is_still(self);
}

static bool is_useless(const bot *self) {
    const ash_machine *machine = ash_get(self->world, self->machine, ash_machine);
    const ash_vec3 up = ash_quat_rotate(self->pose.rotation, ash_vec3_make(0, 0, 1));

    return machine->firepower < CRIPPLED || machine->mobility < CRIPPLED ||
           (up.z < 0.5F && is_still(self));
}

static ash_status decide(bot *self, bool is_fresh, ash_driver_input *input) {
    const target enemy = find_target(self);
    *input = (ash_driver_input){.controls.brake = 1, .scuttle = is_useless(self)};

    if (is_fresh || !backs_out(self, &input->controls)) {
        const ash_move_desc move = {.goal = choose_goal(self, &enemy), .range = self->length / 2};
        if (ash_move_controls(self->world, self->machine, &move, &input->controls) ==
            ASH_NO_MEMORY) {
            return ASH_NO_MEMORY;
        }
    }
    if (enemy.is_open) {
        const ash_fire_result result =
            ash_machine_aim(self->world, self->machine, enemy.entity, &input->aim.point);
        input->aim.trigger = result == ASH_FIRED || result == ASH_RELOADING;
    }
    return ASH_OK;
}

ash_status ash_bot_think(ash_world *world, uint32_t player, ash_driver_input *input) {
    const bots *queries = ash_module_get(world, &ash__bot_module);
    const ash_world_desc *settings = ash_world_settings(world);
    const uint64_t clock = ash_tick(world) + (uint64_t)player * 37;
    if (!queries) {
        return ASH_INVALID;
    }
    if (clock % ASH_MAX(settings->tick_rate / THOUGHTS_A_SECOND, 1) != 0) {
        return ASH_NOT_FOUND;
    }

    const ash_driver *driver = ash_get(world, ash_player_find(world, player), ash_driver);
    if (!driver || !ash__is_fit(world, driver->machine) || ash_cutscene_holds_input(world)) {
        return ASH_NOT_FOUND;
    }

    const ash_machine *machine = ash_get(world, driver->machine, ash_machine);
    const ash_blueprint *model = ash_blueprint_get(world, machine->blueprint);
    const ash_transform *pose = ash_get(world, driver->machine, ash_transform);
    if (!model || !pose) {
        return ASH_NOT_FOUND;
    }

    const uint64_t spell = clock / settings->tick_rate / WHIM_SECONDS;
    bot self = {.world = world,
                .queries = queries,
                .machine = driver->machine,
                .team = ash_team_of(world, driver->machine),
                .pose = *pose,
                .length = (float)ASH_MAX(model->size[0], model->size[1]) *
                          (machine->block_size > 0 ? machine->block_size : 1),
                .clock = clock,
                .whim = {settings->seed ^ spell << 32 ^ (uint64_t)player << 16}};

    return decide(&self, ash_tick(world) < driver->spawn_tick + settings->tick_rate, input);
}

const ash_module ash__bot_module = {
    .name = "drivers.bot",
    .needs = ASH_NEEDS(&ash_movement_module, &ash_machines_module),
    .size = sizeof(bots),
    .queries = ASH_QUERIES(
        ASH_QUERY(bots, fighters,
                  .terms = {ASH_READ(ash_health), ASH_READ(ash_transform), ASH_READ(ash_team)}),
        ASH_QUERY(bots, objectives, .terms = {ASH_READ(ash_objective)})),
};
