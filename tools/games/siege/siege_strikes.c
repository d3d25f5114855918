/* siege_strikes.c: the blasts that come from no gun: players' strikes, and exploding wrecks. */
#include "tools/games/siege/siege.h"

ASH_COMPONENT(siege_strike, 0, ASH_FIELD(siege_strike, x), ASH_FIELD(siege_strike, y));
ASH_COMPONENT(siege_recharge, ASH_SPARSE | ASH_REPLICATED, ASH_FIELD(siege_recharge, ready_tick));

#define SKY 40.0F
#define STRIKE_RADIUS 2.0F
#define WRECK_RADIUS 24.0F
#define BOT_SCATTER 2.0F

enum { RECHARGE_TICKS = 60, STRIKE_DAMAGE = 400 };

static bool is_ready(const ash_world *world, ash_entity player) {
    const siege_recharge *recharge = ash_get(world, player, siege_recharge);
    return player.bits && (!recharge || recharge->ready_tick <= ash_tick(world));
}

/* A strike comes straight down, and bursts on the first attacker that it meets or on the ground. */
static ash_status land_strike(ash_world *world, ash_entity player, siege_strike order) {
    const ash_ray fall = {{order.x, order.y, SKY}, {order.x, order.y, 0}};
    ash_hit hit = {.point = fall.to};

    ash_cast_ray(world, &fall, &(ash_hit_filter){.ignored_team = SIEGE_DEFENDERS}, &hit);
    const ash_status status = ash_raise_blast(world, &(ash_blast){.centre = hit.point,
                                                                  .radius = STRIKE_RADIUS,
                                                                  .damage = STRIKE_DAMAGE,
                                                                  .spared_team = SIEGE_DEFENDERS,
                                                                  .source = player});
    return status == ASH_OK
               ? ash_set(world, player, siege_recharge, {ash_tick(world) + RECHARGE_TICKS})
               : status;
}

static void fail_if_out_of_memory(ash_world *world, ash_status status) {
    if (status == ASH_NO_MEMORY) {
        ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
}

/* Immediate, so that a player's second order of a tick finds the first one recharging. */
static void run_strikes(ash_iter *it) {
    ASH_EACH_INPUT(it->world, siege_strike, input) {
        const ash_entity player = ash_player_find(it->world, input->player);

        if (is_ready(it->world, player)) {
            const siege_strike *order = input->value;
            fail_if_out_of_memory(it->world, land_strike(it->world, player, *order));
        }
    }
}

static void explode_wrecks(ash_iter *it) {
    const ash_transform *transform = ash_read(it, ash_transform);

    ASH_EACH(it, row) {
        const ash_blast blast = {.centre = transform[row].position,
                                 .radius = WRECK_RADIUS,
                                 .damage = UINT16_MAX,
                                 .only = it->entities[row]};
        fail_if_out_of_memory(it->world, ash_raise_blast(it->world, &blast));
    }
}

ash_status siege_add_strikes(ash_world *world, ash_error *err) {
    const ash_system_desc strikes = {.name = "siege.strike", .run = run_strikes, .immediate = true};
    const ash_system_desc wrecks = {
        .name = "siege.explode",
        .run = explode_wrecks,
        .query.terms = {ASH_READ(ash_dead), ASH_READ(ash_machine), ASH_READ(ash_transform)}};

    ash_status status = ash_register(world, ASH_ID(siege_strike), err);
    if (status == ASH_OK) {
        status = ash_register(world, ASH_ID(siege_recharge), err);
    }
    if (status == ASH_OK) {
        status = ash_system_add(world, &strikes, err);
    }
    return status == ASH_OK ? ash_system_add(world, &wrecks, err) : status;
}

/* Strikes the attacker that is nearest to the middle. It reads only what is replicated. */
ash_status siege_bot(ash_world *world, const game_controls *controls) {
    const ash_entity player = ash_player_find(world, controls->player);
    if (!is_ready(world, player)) {
        return ASH_OK;
    }

    const ash_entity target = siege_nearest(world, SIEGE_ATTACKERS, ash_vec3_make(0, 0, 0));
    if (!target.bits) {
        return ASH_OK;
    }

    const ash_vec3 position = ash_get(world, target, ash_transform)->position;
    ash_rng rng = ash_rng_open(world, "siege.bot", player);
    const float x = position.x + ash_rng_float(&rng, -BOT_SCATTER, BOT_SCATTER);
    const float y = position.y + ash_rng_float(&rng, -BOT_SCATTER, BOT_SCATTER);
    return game_send(controls, siege_strike, {x, y});
}
