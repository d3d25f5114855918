/* account.h: one account. The authority and the client both judge an order with
 * ash__account_apply, so the client's check cannot drift from the authority's. */
#ifndef ASH_FORGE_ACCOUNT_H
#define ASH_FORGE_ACCOUNT_H

#include "sim/rules/forge/recipes.h"

/* One account in memory. All zero but for the allocator is an empty one. Every item that a craft
 * will return has an entry, if only of 0, and room in its count: so delivery cannot fail. */
typedef struct ash__account {
    ash_allocator allocator;
    ASH_LIST(ash_amount) items;
    ash_craft crafts[ASH_MAX_CRAFTS];
    uint32_t craft_count;
    uint64_t last_order;
    uint64_t last_order_hash; /* Tells a repeat from another order under the same id. */
} ash__account;

void ash__account_clear(ash__account *account);
ash_inventory ash__account_inventory(const ash__account *account);
void ash__account_deliver(ash__account *account, uint64_t now);

/* These two leave the account half changed when they fail, so work on a copy. */
ash_status ash__account_grant(ash__account *account, const char *item, uint64_t count,
                              ash_error *err);
ash_status ash__account_apply(ash__account *account, const ash_recipes *recipes,
                              const ash_order *order, uint64_t now, ash_error *err);

#endif
