/* forge.h: buying, crafting and atomising, as orders against a ledger that outlives any match.
 *
 *     ash_journal *journal = ash_journal_open(&(ash_journal_desc){.path = "forge.ledger"}, &err);
 *     ash_forge *forge = ash_forge_create(
 *         &(ash_forge_desc){.recipes = source, .ledger = ash_journal_ledger(journal)}, &err);
 *
 *     ash_forge_grant(forge, account, "scrap", 100, &err);
 *     ash_order order = {.id = 1, .station = ASH_FORGE, .lines = {{"wheel", 4}}};
 *     ash_forge_order(forge, account, now, &order, &err);
 *
 * The forge is the authority. A client keeps a cache and two baskets, and the two exchange
 * messages over any reliable, ordered link. Neither knows a world, so no rollback can undo an
 * order. An account is the host's own lasting number for a person, and `now` is the host's clock,
 * in seconds. forge.md has the formats.
 */
#ifndef ASH_FORGE_H
#define ASH_FORGE_H

#include "../formats/source.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_FORGE_NAME = 31,      /* Bytes in the name of an item or a recipe. */
    ASH_MAX_RECIPE_AMOUNTS = 8,   /* Costs of one recipe, and returns. */
    ASH_MAX_ORDER_LINES = 16,     /* Recipes in one order. */
    ASH_MAX_CRAFTS = 32,          /* In one account's queue. */
    ASH_MAX_ITEM_KINDS = 1 << 16, /* In a recipe file, and in one account. */
    ASH_MAX_RECIPES = 1 << 16,
    ASH_MAX_RECIPE_BYTES = 1 << 24
};

typedef enum ash_station { ASH_FORGE = 0, ASH_ATOMISER = 1 } ash_station;

typedef struct ash_amount {
    char item[ASH_MAX_FORGE_NAME + 1];
    uint64_t count;
} ash_amount;

/* Each list of amounts ends at the first entry whose item is empty. */
typedef struct ash_recipe {
    char name[ASH_MAX_FORGE_NAME + 1];
    ash_station station;
    uint32_t seconds; /* In the craft queue, for each one made. 0 means at once. */
    ash_amount costs[ASH_MAX_RECIPE_AMOUNTS];
    ash_amount returns[ASH_MAX_RECIPE_AMOUNTS];
} ash_recipe;

typedef struct ash_recipes {
    const ash_recipe *items; /* In order of name. */
    uint32_t count;
} ash_recipes;

typedef struct ash_order_line {
    char recipe[ASH_MAX_FORGE_NAME + 1];
    uint32_t count;
} ash_order_line;

typedef struct ash_order {
    uint64_t id; /* Above the account's `last_order`. */
    ash_station station;
    ash_order_line lines[ASH_MAX_ORDER_LINES]; /* Up to the first with no recipe. */
} ash_order;

/* An order line that has been paid for and is being made. */
typedef struct ash_craft {
    ash_order_line line;
    uint64_t due;
    ash_amount returns[ASH_MAX_RECIPE_AMOUNTS]; /* For the whole line, as they were when ordered. */
} ash_craft;

typedef struct ash_inventory {
    const ash_amount *items; /* In order of name. */
    uint32_t item_count;
    const ash_craft *crafts; /* In the order that they finish. */
    uint32_t craft_count;
    uint64_t last_order; /* The id of the last order applied, or 0. */
} ash_inventory;

/* Returns how many of the item there are. */
uint64_t ash_inventory_count(const ash_inventory *inventory, const char *item);

/* ---- Storage --------------------------------------------------------------------------------- */

/* Keeps one record of bytes for each account. `err` is never NULL. */
typedef struct ash_ledger {
    /* Appends the account's record to `bytes`: nothing, for an account never stored. */
    ash_status (*load)(void *user, uint64_t account, ash_sink bytes, ash_error *err);

    /* Replaces the record, whole or not at all, and returns ASH_OK only once that is durable. */
    ash_status (*store)(void *user, uint64_t account, const void *data, size_t size,
                        ash_error *err);
    void *user;
} ash_ledger;

/* The default ledger: a file of appended records, synced one by one. It locks the file. */
typedef struct ash_journal ash_journal;

typedef struct ash_journal_desc {
    const char *path; /* Copied. Made if it is missing. */
    ash_allocator allocator;
} ash_journal_desc;

/* Drops a last record that a crash left unfinished. Any other damage is ASH_BAD_DATA, with its
 * offset, and the file is left as it is. ASH_IO if the file is open as a journal already. Returns
 * NULL on failure. */
ash_journal *ash_journal_open(const ash_journal_desc *desc, ash_error *err);

/* Accepts NULL. */
void ash_journal_close(ash_journal *journal);

ash_ledger ash_journal_ledger(ash_journal *journal);

/* ---- The authority --------------------------------------------------------------------------- */

typedef struct ash_forge ash_forge;

typedef struct ash_forge_desc {
    ash_source recipes; /* JSON. Copied. Its allocator is the forge's too. */
    ash_ledger ledger;  /* Must outlive the forge. */
} ash_forge_desc;

/* Returns NULL on failure. */
ash_forge *ash_forge_create(const ash_forge_desc *desc, ash_error *err);

/* Accepts NULL. */
void ash_forge_destroy(ash_forge *forge);

/* Good for as long as the forge. */
const ash_recipes *ash_forge_recipes(const ash_forge *forge);

/* Reads the account, with the crafts due by `now` delivered. Returns NULL on failure. The result
 * is good until the next call on this forge. */
const ash_inventory *ash_forge_inventory(ash_forge *forge, uint64_t account, uint64_t now,
                                         ash_error *err);

/* Gives the account something, such as a match's reward. ASH_NOT_FOUND, with the nearest name, if
 * the recipe file does not list the item. */
ash_status ash_forge_grant(ash_forge *forge, uint64_t account, const char *item, uint64_t count,
                           ash_error *err);

/* Takes all the costs from what the account holds, then gives or queues all the returns. ASH_OK
 * means that the ledger has it: from this call, or because this repeats the account's last order.
 * A refusal changes nothing:
 *     ASH_STALE      the id has been used
 *     ASH_NOT_FOUND  no such recipe
 *     ASH_INVALID    too little to pay with, the wrong station, or nothing ordered
 *     ASH_LIMIT      a count would overflow, or the craft queue is full
 * After the ledger's own failure, the same order may safely be given again. */
ash_status ash_forge_order(ash_forge *forge, uint64_t account, uint64_t now, const ash_order *order,
                           ash_error *err);

/* Answers one message from that account's client, with one put to `reply`. A refused order is an
 * answer, and not a failure. ASH_BAD_DATA for a message that no client writes. */
ash_status ash_forge_answer(ash_forge *forge, uint64_t account, uint64_t now, const void *data,
                            size_t size, ash_sink reply, ash_error *err);

/* ---- The client ------------------------------------------------------------------------------ */

typedef struct ash_forge_client ash_forge_client;

typedef struct ash_forge_client_desc {
    ash_sink send; /* Each put is one message for ash_forge_answer. */
    ash_allocator allocator;
} ash_forge_client_desc;

/* What the client knows. Only the calls below change it. */
typedef struct ash_forge_view {
    const ash_recipes *recipes; /* These two are NULL until fetched, and again once marked dirty. */
    const ash_inventory *inventory;
    ash_order baskets[2]; /* By station. An accepted order empties its basket. */
    bool ordering;        /* An order is on its way, and its basket cannot change. */
    ash_error result;     /* Of the last order answered. */
} ash_forge_view;

/* Returns NULL on failure. */
ash_forge_client *ash_forge_client_create(const ash_forge_client_desc *desc, ash_error *err);

/* Accepts NULL. */
void ash_forge_client_destroy(ash_forge_client *client);

/* Good for as long as the client. */
const ash_forge_view *ash_forge_client_view(const ash_forge_client *client);

enum {
    ASH_DIRTY_RECIPES = 1 << 0,
    ASH_DIRTY_INVENTORY = 1 << 1, /* As after a grant, or when a craft is due. */
    ASH_DIRTY_LINK = 1 << 2       /* Messages were lost: ask and order again, under the same id. */
};

void ash_forge_client_mark_dirty(ash_forge_client *client, uint64_t what);

/* Asks for whatever is dirty and not yet asked for. It sends nothing otherwise, so call it as
 * often as you like. */
ash_status ash_forge_client_refresh(ash_forge_client *client, ash_error *err);

/* Takes one reply of the forge. */
ash_status ash_forge_client_receive(ash_forge_client *client, const void *data, size_t size,
                                    ash_error *err);

/* Sets how many of a recipe its station's basket holds; 0 takes it out. */
ash_status ash_forge_client_choose(ash_forge_client *client, const char *recipe, uint32_t count,
                                   ash_error *err);

/* Returns what ash_forge_order would say to the basket, going by the cache. ASH_INVALID too while
 * the cache is dirty or an order is on its way. */
ash_status ash_forge_client_check(ash_forge_client *client, ash_station station, ash_error *err);

/* Checks the basket, and only if it passes sends it as an order. */
ash_status ash_forge_client_order(ash_forge_client *client, ash_station station, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
