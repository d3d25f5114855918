/* game.h: each player is given a tank, and commands it. */
#pragma once
#include "hill.h"
#include "sim/physics/physics.h"
#include "tank.h"

/* A component of a player's entity. */
ASH_STRUCT(Driver, (ash_entity, tank));
ASH_DEFINE(Driver, ASH_REPLICATED);

/* Returns a null handle if the player has no tank. */
static inline ash_entity tank_of(ash_world *world, uint32_t player) {
    const Driver *driver = ash_get(world, ash_player_find(world, player), Driver);
    return driver && ash_alive(world, driver->tank) ? driver->tank : ASH_NO_ENTITY;
}

static ash_entity spawn_tank(ash_world *world, uint32_t player, ash_name name) {
    const ash_weapon cannon = {
        .range = 30, .blast_radius = 0.6F, .damage = 100, .reload_ticks = 40};

    /* Each player starts 16 m from the centre, on a side of their own, and faces it. */
    const ash_quat facing = ash_quat_yaw((float)player * 2);
    ash_machine_desc desc = {
        .blueprint = make_tank_blueprint(world),
        .block_size = 0.25F,
        .position = ash_quat_rotate(facing, ash_vec3_make(-16, 0, 0)),
        .rotation = facing,
        .player = player,
        .team = player,
        .values =
            ASH_VALUES(ASH_VALUE(ash_name, name), ASH_DEFAULT(Score), ASH_DEFAULT(ash_body),
                       ASH_DEFAULT(ash_controls), ASH_DEFAULT(ash_aim),
                       ASH_VALUE(ash_weapon, cannon), ASH_VALUE(ash_ballistics, {.push = 600})),
    };

    CHECK(ash_machine_place(world, &desc, &error) == ASH_OK);
    const ash_entity tank = ash_pool_take(world, &desc, &error);
    CHECK(ash_alive(world, tank));
    return tank;
}

static void deploy(ash_iter *it) {
    const ash_player *player = ash_read(it, ash_player);
    const ash_name *name = ash_read(it, ash_name);

    ASH_EACH(it, row) {
        if (!tank_of(it->world, player[row].id).bits) {
            const ash_entity tank = spawn_tank(it->world, player[row].id, name[row]);
            CHECK(ash_set(it->world, it->entities[row], Driver, {tank}) == ASH_OK);
            CHECK(ash_set_parent(it->world, tank, it->entities[row]) == ASH_OK);
        }
    }
}

static const ash_system_desc deploy_system = {
    .name = "deploy",
    .run = deploy,
    .query.terms = {ASH_READ(ash_player), ASH_READ(ash_name)},
};

/* An input: all that a player does in one tick. */
ASH_STRUCT(Command, (ash_controls, controls), (ash_aim, aim));
ASH_DEFINE(Command, 0);

static void obey(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Command, input) {
        const Command *command = input->value;
        const ash_entity tank = tank_of(it->world, input->player);

        if (tank.bits) {
            CHECK(ash_set(it->world, tank, ash_controls, command->controls) == ASH_OK);
            CHECK(ash_set(it->world, tank, ash_aim, command->aim) == ASH_OK);
        }
    }
}

static const ash_system_desc obey_system = {
    .name = "obey",
    .run = obey,
    .role = ASH_PREDICTED,
    .before = {"physics.step", "machines.fire"},
};

/* Only a wreck refuses a repair, and "deploy" will replace that. */
static void repair(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_machine_repair(it->world, it->entities[row], 10, NULL);
    }
}

static const ash_system_desc repair_system = {
    .name = "repair",
    .run = repair,
    .query.terms = {ASH_READ(ash_machine)},
    .every = 60,
};

static inline ash_world *create_game(const ash_world_desc *desc) {
    ash_world *world = ash_world_create(desc, &error);
    CHECK(world);
    CHECK(ash_physics_install(world, NULL, &error) == ASH_OK);
    CHECK(ash_register(world, ASH_ID(Driver), &error) == ASH_OK);
    CHECK(ash_system_add(world, &deploy_system, &error) == ASH_OK);
    CHECK(ash_system_add(world, &obey_system, &error) == ASH_OK);
    CHECK(ash_system_add(world, &hill_system, &error) == ASH_OK);
    CHECK(ash_system_add(world, &repair_system, &error) == ASH_OK);
    return world;
}
