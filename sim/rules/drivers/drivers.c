/* drivers.c: applies the players' one input. Whatever it holds, a machine is given only finite
 * numbers within their ranges. */
#include "sim/physics/physics.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/drivers/parts.h"
#include "sim/rules/mission/waves.h"

ASH_DEFINE(ash_driver_input, 0);

#define FARTHEST_AIM 1e9F

static float bounded(float value, float low, float high) {
    return isfinite(value) ? ash_clamp(value, low, high) : 0;
}

static void work(ash_world *world, ash_entity machine, ash_controls controls, ash_aim aim) {
    const ash_vec3 point = aim.point;
    const ash_aim safe = {{bounded(point.x, -FARTHEST_AIM, FARTHEST_AIM),
                           bounded(point.y, -FARTHEST_AIM, FARTHEST_AIM),
                           bounded(point.z, -FARTHEST_AIM, FARTHEST_AIM)},
                          aim.trigger && isfinite(point.x) && isfinite(point.y) &&
                              isfinite(point.z)};

    ash_require(world, ash_set(world, machine, ash_aim, safe));
    ash_require(world, ash_set(world, machine, ash_controls,
                               {bounded(controls.throttle, -1, 1), bounded(controls.steer, -1, 1),
                                bounded(controls.brake, 0, 1)}));
}

/* A swap is allowed once, since it also moves the player and costs the server a spawn. */
static void choose(ash_world *world, ash_entity player, ash_entity wave) {
    const ash_player_team *team = ash_player_team_find(world, ash_team_of(world, player));
    const ash_driver driver = *ash_get(world, player, ash_driver);
    if (!wave.bits || wave.bits == driver.choice.bits) {
        return;
    }
    if (!ash__team_offers(team, wave)) {
        ash__player_fault(world, player,
                          &(ash_error){ASH_INVALID,
                                       "ash_driver_input.choice must be null, or one of "
                                       "the entities in their ash_player_team.machines"});
        return;
    }

    const ash_health *health = ash_get(world, driver.machine, ash_health);
    ash_edit(world, player, ash_driver)->choice = wave;
    if (health && health->current == health->maximum &&
        !ash_get(world, player, ash__seat)->committed) {
        ash_edit(world, player, ash__seat)->committed = true;
        ash_edit(world, player, ash_driver)->machine = ASH_NO_ENTITY;
        ash_require(world, ash_pool_return(world, driver.machine));
    }
}

static void obey(ash_world *world, ash_entity player, const ash_driver_input *input) {
    choose(world, player, input->choice);
    if (input->skip) {
        ash_require(world, ash_cutscene_skip(world));
    }

    const ash_entity machine = ash_get(world, player, ash_driver)->machine;
    if (!ash__is_fit(world, machine) || ash_cutscene_holds_input(world)) {
        return;
    }

    ash__seat *seat = ash_edit(world, player, ash__seat);
    seat->heard_tick = ash_tick(world);
    seat->committed |= input->controls.throttle != 0 || input->aim.trigger;

    if (input->scuttle) {
        const ash_entity attacker = ash_get(world, machine, ash_health)->attacker;
        ash_require(world, ash_damage(world, machine, INT32_MAX, attacker));
    }
}

static void obey_inputs(ash_iter *it) {
    ASH_EACH_INPUT(it->world, ash_driver_input, input) {
        const ash_entity player = ash_player_find(it->world, input->player);

        if (ash_has(it->world, player, ash_driver) && ash_has(it->world, player, ash__seat)) {
            obey(it->world, player, input->value);
        }
    }
}

static void work_controls(ash_iter *it) {
    ash_world *world = it->world;

    ASH_EACH_INPUT(world, ash_driver_input, input) {
        const ash_entity player = ash_player_find(world, input->player);
        const ash_driver *driver = ash_get(world, player, ash_driver);
        const ash__seat *seat = ash_get(world, player, ash__seat);
        const ash_driver_input *wish = input->value;
        if (!driver || ash_cutscene_holds_input(world)) {
            continue;
        }

        /* A wreck fires until its player has seen it die. */
        if (ash__is_fit(world, driver->machine)) {
            work(world, driver->machine, wish->controls, wish->aim);
        } else if (seat && ash_has(world, seat->wreck, ash_aim)) {
            work(world, seat->wreck, (ash_controls){.brake = 1}, wish->aim);
        }
    }
}

/* Without this, a player whose line has dropped would drive and fire until they time out. */
static void stop_the_unheard(ash_iter *it) {
    ash_world *world = it->world;
    const ash_driver *driver = ash_read(it, ash_driver);
    const ash__seat *seat = ash_read(it, ash__seat);
    const bool is_held = ash_cutscene_holds_input(world);

    ASH_EACH(it, row) {
        const ash_aim *aim = ash_get(world, driver[row].machine, ash_aim);
        const uint64_t silence = ash_tick(world) - seat[row].heard_tick;

        if (aim && (is_held || silence == ash_world_settings(world)->tick_rate)) {
            work(world, driver[row].machine, (ash_controls){.brake = 1},
                 (ash_aim){aim->point, false});
        }
    }
}

const ash_module ash_drivers_module = {
    .name = "drivers",
    .needs = ASH_NEEDS(&ash__seats_module, &ash__tally_module, &ash__bot_module,
                       &ash_cutscene_module, &ash_physics_module, &ash__outfit_module),
    .components = ASH_COMPONENTS(ash_driver_input),
    .systems = ASH_SYSTEMS({.name = "drivers.obey", .run = obey_inputs, .immediate = true},
                           {.name = "drivers.work",
                            .run = work_controls,
                            .role = ASH_PREDICTED,
                            .after = {"drivers.obey"}},
                           {.name = "drivers.stop",
                            .run = stop_the_unheard,
                            .query.terms = {ASH_READ(ash_driver), ASH_READ(ash__seat)},
                            .before = {"machines.drive", "machines.fire"},
                            .after = {"drivers.work"}}),
};

ash_status ash_drivers_install(ash_world *world, const ash_drivers_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_drivers_module, NULL, err);
}

ash_status ash_player_team_add(ash_world *world, const ash_player_team *team, ash_error *err) {
    if (!ash_module_get(world, &ash_drivers_module)) {
        return ash_fail(err, ASH_INVALID, "a team of players needs ash_drivers_install");
    }
    if (ash_deferred(world)) {
        return ash_fail(err, ASH_INVALID, "a team cannot be added where changes are queued");
    }
    return ash__player_team_append(world, team, err);
}
