/* rewards.h: what players earn in a match, and its way from there to the forge's ledger.
 *
 *     ash_rewards_install(world, &(ash_rewards_desc){.forge = forge}, &err);
 *     ash_reward_grant(world, player, "scrap", 100, &err);       // In a system or a unit.
 *     ...
 *     ash_rewards_settle(world, &err);                           // When the match is over.
 *
 * A grant is state, and rolls back with the world. The forge gets it once, when its tick can no
 * longer be rolled back, and never from a tick that a replay runs.
 */
#ifndef ASH_REWARDS_H
#define ASH_REWARDS_H

#include "../../ecs/module.h"
#include "forge.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A buffer of ASH_WORLD, with each player's total of each item in this match. Replicated. Each
 * grant is also emitted as one on the world's bus. */
typedef struct ash_reward {
    uint64_t count;
    uint32_t player;
    char name[ASH_MAX_NAME + 1]; /* The player's. */
    char item[ASH_MAX_FORGE_NAME + 1];
} ash_reward;
ASH_DECLARE(ash_reward);

typedef struct ash_rewards_desc {
    ash_forge *forge; /* Must outlive the world, or the next `desc`. NULL pays nothing. */

    /* Says whose account a reward goes to, or returns false if they have none. NULL means
     * ash_account_of_name, which suits a host that trusts its players' names. */
    bool (*account)(void *user, const ash_reward *reward, uint64_t *account);
    void *user;
} ash_rewards_desc;

/* Installs players and scenes too, and adds the loader of assets of the kind "recipes". A `desc`
 * replaces any earlier one, and may come at any time between ticks. */
ash_status ash_rewards_install(ash_world *world, const ash_rewards_desc *desc, ash_error *err);
extern const ash_module ash_rewards_module;

/* Returns the file of recipes among the loaded scenes' assets, for ash_forge_create. Its `data` is
 * NULL if there is none. It is good for as long as that scene. */
ash_source ash_scene_recipes(ash_world *world);

/* From a system or a unit. ASH_NOT_FOUND, and nothing is granted, if the item fails that check or
 * the player is not in the match. */
ash_status ash_reward_grant(ash_world *world, uint32_t player, const char *item, uint64_t count,
                            ash_error *err);

/* Gives up all rollback, as ash_confirm does, so that every reward has gone to the forge. Fails if
 * the forge has refused any since the last call, and says what the first was and whose. */
ash_status ash_rewards_settle(ash_world *world, ash_error *err);

/* Returns an account number that depends on the name alone, in every release. */
uint64_t ash_account_of_name(const char *name);

#ifdef __cplusplus
}
#endif

#endif
