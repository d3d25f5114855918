/* rewards.h: records what players earn in a match, and pays it into the forge's ledger.
 *
 *     ash_rewards_install(world, &(ash_rewards_desc){.forge = forge}, &err);
 *     ash_reward_grant(world, player, "scrap", 100, &err);       // In a system or a unit.
 *     ...
 *     ash_rewards_settle(world, &err);                           // When the match is over.
 *
 * A grant is state, so it rolls back with the world. It is paid to the forge once, when its tick
 * can no longer be rolled back. A replay pays nothing, and on a replica a grant does
 * nothing. */
#ifndef ASH_REWARDS_H
#define ASH_REWARDS_H

#include "../../ecs/module.h"
#include "forge.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A replicated buffer resource, which holds each player's total of each item in this match. Each
 * single grant is also emitted as an ash_reward event on the world's bus. */
typedef struct ash_reward {
    uint64_t count;
    uint32_t player;
    char name[ASH_MAX_NAME + 1]; /* The player's. */
    char item[ASH_MAX_FORGE_NAME + 1];
} ash_reward;
ASH_DECLARE(ash_reward);

typedef struct ash_rewards_desc {
    /* Must outlive the world, or last until another desc replaces this one. If it is NULL, rewards
     * are counted but not paid. */
    ash_forge *forge; /* Must outlive the world, or the next `desc`. NULL pays nothing. */

    /* Writes the account that a reward goes to, or returns false if the player has none. NULL means
     * ash_account_of_name, which is only safe if the host can trust its players' names. */
    bool (*account)(void *user, const ash_reward *reward, uint64_t *account);
    void *user;
} ash_rewards_desc;

/* Installs rewards, players and scenes, and adds the loader for assets of the kind "recipes". A
 * `desc` is copied and replaces any earlier one, so you can load the scene first and attach a forge
 * afterwards. Call it between ticks. */
ash_status ash_rewards_install(ash_world *world, const ash_rewards_desc *desc, ash_error *err);
extern const ash_module ash_rewards_module;

/* Returns the first recipe file among the loaded scenes' assets, ready for ash_forge_create. Its
 * `data` is NULL if there is none. The bytes are valid until that scene is unloaded. */
ash_source ash_scene_recipes(ash_world *world);

/* Gives a player `count` of an item. Call it from a system, a listener or a unit; between ticks it
 * is ASH_INVALID. Returns ASH_NOT_FOUND if the player is not in the match, or if the scene has
 * recipes that do not list the item. Running out of memory also fails the tick. Where changes are
 * queued, the player's total is updated later, by "rewards.total" in ASH_CLEANUP. */
ash_status ash_reward_grant(ash_world *world, uint32_t player, const char *item, uint64_t count,
                            ash_error *err);

/* Confirms every tick so far, as ash_confirm does, so that all rewards are paid and none can be
 * rolled back. If the forge has refused any reward since the last call, this fails with the forge's
 * status and names the first. A refused reward is not retried. */
ash_status ash_rewards_settle(ash_world *world, ash_error *err);

/* Returns the 64-bit FNV-1a hash of the name, as an account number. It is the same in every
 * release. */
uint64_t ash_account_of_name(const char *name);

#ifdef __cplusplus
}
#endif

#endif
