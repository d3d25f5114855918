/* account.c: the arithmetic of one account: paying, receiving and the craft queue. Every sum
 * and product is checked before it is made. */
#include "sim/rules/forge/account.h"

#include <inttypes.h>

void ash__account_clear(ash__account *account) {
    account->items.count = 0;
    account->craft_count = 0;
    account->last_order = 0;
    account->last_order_hash = 0;
}

ash_inventory ash__account_inventory(const ash__account *account) {
    return (ash_inventory){account->items.items, account->items.count, account->crafts,
                           account->craft_count, account->last_order};
}

static bool locate(const ash_amount *items, uint32_t count, const char *item, uint32_t *at) {
    return ash__forge_search(items, count, sizeof *items, item, at);
}

uint64_t ash_inventory_count(const ash_inventory *inventory, const char *item) {
    uint32_t at;
    return locate(inventory->items, inventory->item_count, item, &at) ? inventory->items[at].count
                                                                      : 0;
}

static ash_amount *held(ash__account *account, const char *item) {
    uint32_t at;
    return locate(account->items.items, account->items.count, item, &at) ? &account->items.items[at]
                                                                         : NULL;
}

static uint64_t saturating_add(uint64_t a, uint64_t b) {
    return b > UINT64_MAX - a ? UINT64_MAX : a + b;
}

/* ---- Receiving ---- */

/* What the queue will add to the item's count, which therefore has to fit as well. */
static uint64_t being_crafted(const ash__account *account, const char *item) {
    uint64_t total = 0;

    for (uint32_t i = 0; i < account->craft_count; i++) {
        const ash_amount *returns = account->crafts[i].returns;
        for (uint32_t j = 0; j < ash__amount_count(returns); j++) {
            if (strcmp(returns[j].item, item) == 0) {
                total = saturating_add(total, returns[j].count);
            }
        }
    }
    return total;
}

static ash_status too_many(const char *item, ash_error *err) {
    return ash_fail(err, ASH_LIMIT, "the count of \"%s\" would pass %" PRIu64, item, UINT64_MAX);
}

/* Makes sure that the item has an entry, with room for `count` on top of the queue's. */
static ash_status make_room(ash__account *account, const char *item, uint64_t count,
                            ash_amount **entry, ash_error *err) {
    uint32_t at;
    if (!locate(account->items.items, account->items.count, item, &at)) {
        if (account->items.count >= ASH_MAX_ITEM_KINDS) {
            return ash_fail(err, ASH_LIMIT, "an account holds at most %d kinds of item",
                            ASH_MAX_ITEM_KINDS);
        }
        if (!ash_list_reserve(&account->allocator, &account->items, account->items.count + 1)) {
            return ash_no_memory(err);
        }

        ash_amount *gap = &account->items.items[at];
        memmove(gap + 1, gap, (account->items.count++ - at) * sizeof *gap);
        *gap = (ash_amount){0};
        memcpy(gap->item, item, strlen(item) + 1);
    }

    *entry = &account->items.items[at];
    const uint64_t promised = saturating_add((*entry)->count, being_crafted(account, item));
    return count > UINT64_MAX - promised ? too_many(item, err) : ASH_OK;
}

ash_status ash__account_grant(ash__account *account, const char *item, uint64_t count,
                              ash_error *err) {
    ash_amount *entry;
    ASH_TRY(make_room(account, item, count, &entry, err));
    entry->count += count;
    return ASH_OK;
}

/* The queue is in order of `due`, so the finished crafts are at its front. */
void ash__account_deliver(ash__account *account, uint64_t now) {
    uint32_t done = 0;

    for (; done < account->craft_count && account->crafts[done].due <= now; done++) {
        const ash_amount *returns = account->crafts[done].returns;
        for (uint32_t i = 0; i < ash__amount_count(returns); i++) {
            /* Only a record that we did not write could lack the entry or the room. */
            ash_amount *entry = held(account, returns[i].item);
            if (entry) {
                entry->count = saturating_add(entry->count, returns[i].count);
            }
        }
    }

    account->craft_count -= done;
    memmove(account->crafts, account->crafts + done, account->craft_count * sizeof(ash_craft));
}

/* ---- Orders ---- */

/* An entry that reaches 0 stays, since a craft in the queue may be counting on it. */
static ash_status pay(ash__account *account, const ash_recipe *recipe, uint32_t times,
                      ash_error *err) {
    for (uint32_t i = 0; i < ash__amount_count(recipe->costs); i++) {
        const ash_amount *cost = &recipe->costs[i];
        ash_amount *entry = held(account, cost->item);

        /* Divided, since the product might overflow. */
        if (!entry || entry->count / times < cost->count) {
            return ash_fail(err, ASH_INVALID,
                            "too little \"%s\" for %" PRIu32 " of \"%s\": each costs %" PRIu64
                            ", and there is %" PRIu64 " left",
                            cost->item, times, recipe->name, cost->count, entry ? entry->count : 0);
        }
        entry->count -= cost->count * times;
    }
    return ASH_OK;
}

/* Crafts are made one after another, so this one starts when the last in the queue is due. */
static ash_status enqueue(ash__account *account, ash_craft *craft, uint32_t seconds_each,
                          uint64_t now, ash_error *err) {
    const uint32_t queued = account->craft_count;
    if (queued == ASH_MAX_CRAFTS) {
        return ash_fail(err, ASH_LIMIT, "the craft queue is full, at %d", ASH_MAX_CRAFTS);
    }

    const uint64_t start = queued ? ASH_MAX(now, account->crafts[queued - 1].due) : now;
    const uint64_t seconds = (uint64_t)seconds_each * craft->line.count;
    if (seconds > UINT64_MAX - start) {
        return ash_fail(err, ASH_LIMIT, "\"%s\" would never be finished", craft->line.recipe);
    }

    craft->due = start + seconds;
    account->crafts[account->craft_count++] = *craft;
    return ASH_OK;
}

/* Room is made for the returns now, even if they come later, so that a delivery cannot fail. */
static ash_status receive(ash__account *account, const ash_recipe *recipe, uint32_t times,
                          uint64_t now, ash_error *err) {
    ash_craft craft = {.line.count = times};
    memcpy(craft.line.recipe, recipe->name, sizeof craft.line.recipe);
    memcpy(craft.returns, recipe->returns, sizeof craft.returns);

    for (uint32_t i = 0; i < ash__amount_count(craft.returns); i++) {
        ash_amount *amount = &craft.returns[i];
        if (amount->count > UINT64_MAX / times) {
            return too_many(amount->item, err);
        }
        amount->count *= times;

        ash_amount *entry;
        ASH_TRY(make_room(account, amount->item, amount->count, &entry, err));
        if (recipe->seconds == 0) {
            entry->count += amount->count;
        }
    }
    return recipe->seconds == 0 ? ASH_OK : enqueue(account, &craft, recipe->seconds, now, err);
}

static ash_status recipe_of(const ash_recipes *recipes, const ash_order *order, uint32_t line,
                            const ash_recipe **recipe, ash_error *err) {
    const char *name = order->lines[line].recipe;
    *recipe = ash__recipe_find(recipes, name, err);

    if (!*recipe) {
        return ASH_NOT_FOUND;
    }
    if ((*recipe)->station != order->station) {
        return ash_fail(err, ASH_INVALID, "\"%s\" is a recipe of the %s", name,
                        ash__station_name((*recipe)->station));
    }
    if (order->lines[line].count == 0) {
        return ash_fail(err, ASH_INVALID, "the order asks for 0 of \"%s\"", name);
    }
    return ASH_OK;
}

ash_status ash__account_apply(ash__account *account, const ash_recipes *recipes,
                              const ash_order *order, uint64_t now, ash_error *err) {
    const ash_recipe *chosen[ASH_MAX_ORDER_LINES];
    uint32_t count = 0;

    for (; count < ASH_MAX_ORDER_LINES && order->lines[count].recipe[0]; count++) {
        ASH_TRY(recipe_of(recipes, order, count, &chosen[count], err));
    }
    if (count == 0) {
        return ash_fail(err, ASH_INVALID, "the order is empty");
    }

    /* All costs come before any return, so whether it can be paid never depends on line order. */
    for (uint32_t i = 0; i < count; i++) {
        ASH_TRY(pay(account, chosen[i], order->lines[i].count, err));
    }
    for (uint32_t i = 0; i < count; i++) {
        ASH_TRY(receive(account, chosen[i], order->lines[i].count, now, err));
    }
    return ASH_OK;
}
