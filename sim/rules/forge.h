/* forge.h: a persistent inventory for each player, with buying, crafting and salvaging by recipe.
 *
 *     ash_journal *journal = ash_journal_open(&(ash_journal_desc){.path = "forge.ledger"}, &err);
 *     ash_forge *forge = ash_forge_create(
 *         &(ash_forge_desc){.recipes = source, .ledger = ash_journal_ledger(journal)}, &err);
 *
 *     ash_forge_grant(forge, account, "scrap", 100, &err);
 *     ash_order order = {.id = 1, .station = ASH_FORGE, .lines = {{"wheel", 4}}};
 *     ash_forge_order(forge, account, now, &order, &err);
 *
 * The forge runs on the server and stores accounts in a ledger. A forge client keeps a cached
 * inventory and two baskets, and talks to the forge over any reliable, ordered link. Neither
 * belongs to a world, so no rollback can undo an order. An account is the host's own permanent
 * number for a person, and `now` is the host's clock in seconds. forge.md describes the formats. */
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

/* Where an order is placed. The atomiser is for recipes that break items down. */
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
    uint64_t id; /* Must be greater than the account's `last_order`. */
    ash_station station;
    ash_order_line lines[ASH_MAX_ORDER_LINES]; /* Up to the first with no recipe. */
} ash_order;

/* An order line that has been paid for and is being made. */
typedef struct ash_craft {
    ash_order_line line;
    uint64_t due;                               /* When it is delivered, by the host's clock. */
    ash_amount returns[ASH_MAX_RECIPE_AMOUNTS]; /* For the whole line, as they were when ordered. */
} ash_craft;

typedef struct ash_inventory {
    const ash_amount *items; /* In order of name. */
    uint32_t item_count;
    const ash_craft *crafts; /* In the order that they finish. */
    uint32_t craft_count;
    uint64_t last_order; /* The id of the last order applied, or 0. */
} ash_inventory;

/* Returns how many of the item the inventory holds, not counting crafts that are still queued. */
uint64_t ash_inventory_count(const ash_inventory *inventory, const char *item);

/* ---- Storage --------------------------------------------------------------------------------- */

/* The storage behind a forge, which keeps one record of bytes for each account. Implement it to use
 * your own database. `err` is never NULL. */
typedef struct ash_ledger {
    /* Appends the account's record to `bytes`. For a new account, it appends nothing and succeeds.
     */
    ash_status (*load)(void *user, uint64_t account, ash_sink bytes, ash_error *err);

    /* Replaces the record, whole or not at all, and returns ASH_OK only once that is durable. */
    ash_status (*store)(void *user, uint64_t account, const void *data, size_t size,
                        ash_error *err);
    void *user;
} ash_ledger;

/* The default ledger: a locked file to which each record is appended and synced. */
typedef struct ash_journal ash_journal;

typedef struct ash_journal_desc {
    const char *path; /* Copied. Made if it is missing. */
    ash_allocator allocator;
} ash_journal_desc;

/* Opens or creates a journal, and drops a last record that a crash left unfinished. Returns NULL on
 * failure: ASH_BAD_DATA, with the offset, for any other damage, which leaves the file untouched; or
 * ASH_IO if the file cannot be opened or is already open as a journal. */
ash_journal *ash_journal_open(const ash_journal_desc *desc, ash_error *err);

/* Unlocks and frees the journal. Destroy any forge that uses it first. Accepts NULL. */
void ash_journal_close(ash_journal *journal);

/* Returns a ledger that stores into the journal. It is valid until the journal is closed. */
ash_ledger ash_journal_ledger(ash_journal *journal);

/* Reads the bytes of a journal without locking or repairing its file, for a tool that lists
 * accounts. It calls `visit` for account 0 if that exists, and then for the others in the order in
 * which they first appeared. Each inventory is as it was last stored, and is valid during that
 * call. An unfinished last record is ignored, and any other damage is ASH_BAD_DATA. */
ash_status ash_journal_read(const ash_source *source,
                            void (*visit)(void *user, uint64_t account,
                                          const ash_inventory *inventory),
                            void *user, ash_error *err);

/* ---- The authority --------------------------------------------------------------------------- */

typedef struct ash_forge ash_forge;

typedef struct ash_forge_desc {
    ash_source recipes; /* JSON. Copied. Its allocator is the forge's too. */
    ash_ledger ledger;  /* Must outlive the forge. */
} ash_forge_desc;

/* Reads the recipes and returns a forge, which you destroy. Returns NULL on failure, with the line
 * and column of an error in the recipes. */
ash_forge *ash_forge_create(const ash_forge_desc *desc, ash_error *err);

/* Frees the forge, but not its ledger. Accepts NULL. */
void ash_forge_destroy(ash_forge *forge);

/* Returns the forge's recipes, which are valid until it is destroyed. */
const ash_recipes *ash_forge_recipes(const ash_forge *forge);

/* Returns the account's inventory, with the crafts that are due by `now` delivered, or NULL on
 * failure. A new account is empty. The result is valid until the next call on this forge. */
const ash_inventory *ash_forge_inventory(ash_forge *forge, uint64_t account, uint64_t now,
                                         ash_error *err);

/* Adds `count` of an item to the account, and stores it in the ledger. Returns ASH_NOT_FOUND if the
 * recipe file does not list the item. Unlike an order, a grant has no id, so repeating it pays
 * twice. */
ash_status ash_forge_grant(ash_forge *forge, uint64_t account, const char *item, uint64_t count,
                           ash_error *err);

/* Takes all of the order's costs from the account, and then adds or queues all of its returns.
 * ASH_OK means that the ledger has stored the order, either in this call or because it repeats the
 * account's last order. So if the ledger fails, it is safe to send the same order again. A refused
 * order changes nothing:
 *
 *     ASH_STALE      the id has been used
 *     ASH_NOT_FOUND  there is no such recipe
 *     ASH_INVALID    the account cannot pay, the station is wrong, or the order is empty
 *     ASH_LIMIT      a count would overflow, or the craft queue is full
 */
ash_status ash_forge_order(ash_forge *forge, uint64_t account, uint64_t now, const ash_order *order,
                           ash_error *err);

/* Handles one message from the account's client, and writes the whole reply with one call of
 * `reply`. A refused order is reported in the reply, and this call still succeeds. Returns
 * ASH_BAD_DATA for a malformed message. */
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
    ash_error result;     /* The verdict on the last order that was answered. */
} ash_forge_view;

/* Returns a client with an empty cache, which you destroy, or NULL on failure. It sends nothing
 * until the first ash_forge_client_refresh. */
ash_forge_client *ash_forge_client_create(const ash_forge_client_desc *desc, ash_error *err);

/* Frees the client. Accepts NULL. */
void ash_forge_client_destroy(ash_forge_client *client);

/* Returns the client's view, which is updated in place and valid until the client is destroyed. */
const ash_forge_view *ash_forge_client_view(const ash_forge_client *client);

enum {
    ASH_DIRTY_RECIPES = 1 << 0,
    ASH_DIRTY_INVENTORY = 1 << 1, /* As after a grant, or when a craft is due. */
    ASH_DIRTY_LINK = 1 << 2       /* Messages were lost: ask and order again, under the same id. */
};

/* Marks parts of the cache as out of date, so that the next refresh fetches them. `what` is any
 * combination of the flags above. */
void ash_forge_client_mark_dirty(ash_forge_client *client, uint64_t what);

/* Requests whatever is dirty and has not been requested yet. Otherwise it sends nothing, so you can
 * call it every frame. Returns ASH_IO if the sink refuses the message. */
ash_status ash_forge_client_refresh(ash_forge_client *client, ash_error *err);

/* Applies one reply from ash_forge_answer to the view. Returns ASH_BAD_DATA if it is malformed. */
ash_status ash_forge_client_receive(ash_forge_client *client, const void *data, size_t size,
                                    ash_error *err);

/* Sets how many of a recipe are in its station's basket; 0 removes it. Returns ASH_NOT_FOUND for an
 * unknown recipe, ASH_LIMIT if the basket is full, and ASH_INVALID while the recipes are dirty or
 * that basket is being ordered. */
ash_status ash_forge_client_choose(ash_forge_client *client, const char *recipe, uint32_t count,
                                   ash_error *err);

/* Returns what ash_forge_order would return for the basket, according to the cache. It also returns
 * ASH_INVALID while the cache is dirty or an order is waiting for its answer. */
ash_status ash_forge_client_check(ash_forge_client *client, ash_station station, ash_error *err);

/* Checks the basket as above and, if it passes, sends it as an order. The forge's verdict arrives
 * later, in the view's `result`. */
ash_status ash_forge_client_order(ash_forge_client *client, ash_station station, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
