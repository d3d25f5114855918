/* seats.c: puts players on teams, and keeps each in a machine. A player has at most one machine
 * that is no wreck, and none once they have left. */
#include "sim/ai/fog.h"
#include "sim/rules/checks_private.h"
#include "sim/rules/drivers/parts.h"
#include "sim/rules/mission/waves.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"

ASH_DEFINE(ash_driver, ASH_REPLICATED);
ASH_DEFINE(ash_driver_model, 0);
ASH_DEFINE(ash__seat, 0);

enum { DEFAULT_RESPAWN_TICKS = 180 };

typedef struct seats {
    ash_query seated;
    ash_query machines;
} seats;

/* ---- Teams ---- */

/* Returns the team's machine number `turn`, modulo how many it has, or null. */
static ash_entity deal(const ash_player_team *team, uint32_t turn) {
    ash_entity offered[ASH_MAX_TEAM_MACHINES];
    uint32_t count = 0;

    for (uint32_t i = 0; i < ASH_MAX_TEAM_MACHINES; i++) {
        offered[count] = team->machines[i];
        count += team->machines[i].bits != 0;
    }
    return count > 0 ? offered[turn % count] : ASH_NO_ENTITY;
}

static uint32_t head_count(ash_world *world, const seats *self, uint32_t team) {
    uint32_t count = 0;

    for (ash_iter it = ash_iterate(world, self->seated); ash_next(&it);) {
        const ash_team *side = ash_read(&it, ash_team);
        ASH_EACH(&it, row) {
            count += side[row].id == team;
        }
    }
    return count;
}

/* Returns the wanted team if it has room, or else the emptiest that has, or NULL. */
static const ash_player_team *find_room(ash_world *world, const seats *self, uint32_t wanted) {
    uint32_t count;
    const ash_player_team *teams = ash_buffer_get(world, ASH_WORLD, ash_player_team, &count);
    const ash_player_team *emptiest = NULL;
    uint32_t least = UINT32_MAX;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t heads = head_count(world, self, teams[i].team);
        if (teams[i].team == 0 || (teams[i].seats > 0 && heads >= teams[i].seats)) {
            continue;
        }
        if (teams[i].team == wanted) {
            return &teams[i];
        }

        emptiest = heads < least ? &teams[i] : emptiest;
        least = ASH_MIN(heads, least);
    }
    return emptiest;
}

static ash_status seat(ash_world *world, const seats *self, ash_entity player) {
    const ash_player_team *room = find_room(world, self, ash_team_of(world, player));
    const uint32_t team = room ? room->team : 0;

    ash_error error;
    if (!room && ash__player_teams_check(world, &error) != ASH_OK) {
        ash__player_fault(world, player, &error);
    }
    if (room) {
        const ash_entity choice = deal(room, head_count(world, self, team));
        ASH_TRY(ash_add(world, player, ash__seat));
        ASH_TRY(
            ash_set(world, player, ash_driver, {.choice = choice, .spawn_tick = ash_tick(world)}));
    }
    if (team == ash_team_of(world, player)) {
        return ASH_OK;
    }

    ash_score_row *row = ash_edit(world, ash_score_row_of(world, player), ash_score_row);
    if (row) {
        row->team = team;
    }
    return ash_set(world, player, ash_team, {team});
}

static void take_model(ash_world *world, ash_entity player, const ash_driver_model *model) {
    if (model->blueprint.bits && !ash_blueprint_get(world, model->blueprint)) {
        ash__player_fault(
            world, player,
            &(ash_error){ASH_INVALID, "ash_driver_model.blueprint is not a model in this world"});
    } else {
        ash_require(world, ash_set(world, player, ash_driver_model, *model));
    }
}

/* Immediate, so that each player sees the seats that those before have taken. */
static void seat_players(ash_iter *it) {
    ash_world *world = it->world;
    if (!ash_has(world, ASH_WORLD, ash_player_team)) {
        return;
    }

    ASH_EACH_INPUT(world, ash_driver_model, input) {
        const ash_entity player = ash_player_find(world, input->player);
        if (player.bits) {
            take_model(world, player, input->value);
        }
    }

    for (uint32_t id = ash_player_next(world, 0); id; id = ash_player_next(world, id)) {
        const ash_entity player = ash_player_find(world, id);
        if (!ash_has(world, player, ash_driver)) {
            ash_require(world, seat(world, it->user, player));
        }
    }
}

/* ---- Spawn points ---- */

/* Returns how good a place is to start from. First comes having no machine on it, then being out
 * of the enemy's sight, and then, for one that is in sight, being far from the enemy. */
static float rate(ash_world *world, const seats *self, uint32_t team, ash_vec3 place) {
    float nearest_enemy = FLT_MAX;
    bool is_taken = false;

    for (ash_iter it = ash_iterate(world, self->machines); ash_next(&it);) {
        const ash_machine *machine = ash_read(&it, ash_machine);
        const ash_transform *transform = ash_read(&it, ash_transform);

        ASH_EACH(&it, row) {
            const ash_blueprint *model = ash_blueprint_get(world, machine[row].blueprint);
            const float cells = model ? (float)ASH_MAX(model->size[0], model->size[1]) : 0;
            const float size = machine[row].block_size > 0 ? machine[row].block_size : 1;
            ash_vec3 way = ash_vec3_sub(transform[row].position, place);
            way.z = 0;

            const float distance = ash_vec3_length(way);
            is_taken |= distance < cells * size;
            if (!machine[row].wrecked &&
                ash_teams_hostile(team, ash_team_of(world, it.entities[row]))) {
                nearest_enemy = ASH_MIN(distance, nearest_enemy);
            }
        }
    }

    /* With no terrain there is no fog, and every enemy sees everything. */
    const bool is_seen =
        !ash_has(world, ASH_WORLD, ash_terrain) || ash_fog_exposed(world, team, place);
    return (is_taken ? 0.0F : 2.0F) + (is_seen ? 0.9F - 0.9F / (1 + nearest_enemy) : 1);
}

/* Of equal points it takes one at random. A team with none starts where the wave is. */
static ash_transform choose_start(ash_world *world, const seats *self, ash_entity player,
                                  ash_entity wave) {
    const uint32_t team = ash_team_of(world, player);
    ash_rng rng = ash_rng_open(world, "drivers.spawn", player);
    const uint32_t first = ash_rng_below(&rng, UINT16_MAX);
    const ash_entity first_point = ash_spawn_point_find(world, team, first);

    ash_transform start = ash__wave_origin(world, wave);
    ash_entity point = first_point;
    float best = -1;
    uint32_t turn = first;

    do {
        const ash_transform *place = ash_get(world, point, ash_transform);
        const float rating = place ? rate(world, self, team, place->position) : -1;
        if (place && rating > best) {
            best = rating;
            start = *place;
        }
        point = ash_spawn_point_find(world, team, ++turn);
    } while (point.bits != first_point.bits);
    return start;
}

/* ---- Machines ---- */

static ash_status board(ash_world *world, ash_entity player, ash_entity machine) {
    ASH_TRY(ash_set(world, machine, ash_owner, {ash_get(world, player, ash_player)->id}));
    ASH_TRY(ash_set(world, machine, ash_team, {ash_team_of(world, player)}));
    ASH_TRY(ash_set(world, machine, ash_controls, {.brake = 1}));
    ASH_TRY(ash_add(world, machine, ash_aim));
    ASH_TRY(ash_add(world, machine, ash_collector));

    ash_driver *driver = ash_edit(world, player, ash_driver);
    driver->machine = machine;
    driver->spawn_tick = ash_tick(world);
    return ASH_OK;
}

static ash_status spawn(ash_world *world, const seats *self, ash_entity player, ash_entity wave,
                        ash_error *err) {
    const ash_driver_model *own = ash_get(world, player, ash_driver_model);
    const ash__muster muster = {choose_start(world, self, player, wave), .count = 1,
                                .blueprint = own ? own->blueprint : (ash_asset){0}};
    const ash_entity machine = ash__wave_muster(world, wave, &muster, err);
    if (!machine.bits) {
        return err->status;
    }
    return board(world, player, machine) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

static void keep_in_machine(ash_world *world, const seats *self, ash_entity player) {
    const ash_player_team *team = ash_player_team_find(world, ash_team_of(world, player));
    ash_driver driver = *ash_get(world, player, ash_driver);

    if (driver.machine.bits && !ash__is_fit(world, driver.machine)) {
        ash_edit(world, player, ash__seat)->wreck = driver.machine;
        driver.machine = ASH_NO_ENTITY;
        driver.spawn_tick = ash_tick(world) + (team && team->respawn_ticks ? team->respawn_ticks
                                                                           : DEFAULT_RESPAWN_TICKS);
        *ash_edit(world, player, ash_driver) = driver;
        ash_edit(world, player, ash__seat)->committed = true;
    }
    if (driver.machine.bits || !team || ash_tick(world) < driver.spawn_tick) {
        return;
    }

    /* A script may have changed the team's machines since the player chose. */
    const ash_entity wave = ash__team_offers(team, driver.choice) ? driver.choice : deal(team, 0);
    ash_error err;
    if (!wave.bits || spawn(world, self, player, wave, &err) == ASH_OK) {
        return;
    }

    /* A crowded start clears in time. Anything else is the mission's fault, and is told once. */
    ash_edit(world, player, ash_driver)->spawn_tick =
        ash_tick(world) + ash_world_settings(world)->tick_rate;
    if (err.status != ASH_LIMIT) {
        ash__player_fault(world, player, &err);
    }
}

/* Immediate, so that each machine is in the way of the next. */
static void spawn_machines(ash_iter *it) {
    ash_world *world = it->world;

    for (uint32_t id = ash_player_next(world, 0); id; id = ash_player_next(world, id)) {
        const ash_entity player = ash_player_find(world, id);
        if (ash_has(world, player, ash_driver) && ash_has(world, player, ash__seat)) {
            keep_in_machine(world, it->user, player);
        }
    }
}

static void take_machines_back(ash_iter *it) {
    const ash_driver *driver = ash_read(it, ash_driver);

    ASH_EACH(it, row) {
        if (ash__is_fit(it->world, driver[row].machine)) {
            ash_require(it->world, ash_pool_return(it->world, driver[row].machine));
        }
    }
}

const ash_module ash__seats_module = {
    .name = "drivers.seats",
    .needs = ASH_NEEDS(&ash_machines_module, &ash_scene_module, &ash__waves_module, &ash_fog_module,
                       &ash_scoreboard_module, &ash_pickups_module),
    .size = sizeof(seats),
    .components = ASH_COMPONENTS(ash_player_team, ash_driver, ash_driver_model, ash__seat),
    .queries = ASH_QUERIES(
        ASH_QUERY(
            seats, seated,
            .terms = {ASH_READ(ash_driver), ASH_READ(ash_team), ASH_NONE(ash_player_leaving)}),
        ASH_QUERY(seats, machines, .terms = {ASH_READ(ash_machine), ASH_READ(ash_transform)})),
    .systems = ASH_SYSTEMS({.name = "drivers.leave",
                            .run = take_machines_back,
                            .query.terms = {ASH_READ(ash_driver), ASH_READ(ash_player_leaving)},
                            .phase = ASH_CREATE,
                            .after = {"players.admit"}},
                           {.name = "drivers.seat",
                            .run = seat_players,
                            .phase = ASH_CREATE,
                            .after = {"drivers.leave", "scoreboard.enrol"},
                            .immediate = true},
                           {.name = "drivers.spawn",
                            .run = spawn_machines,
                            .phase = ASH_CREATE,
                            .after = {"drivers.seat", "health.apply"},
                            .immediate = true}),
};
