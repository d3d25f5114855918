/* forge_private.h: what the forge's authority and its client share. Both judge an order with the
 * same function, so the client's check cannot drift from the authority's. */
#ifndef ASH_FORGE_PRIVATE_H
#define ASH_FORGE_PRIVATE_H

#include "ecs/support.h"
#include "sim/rules/forge.h"

enum { ASH__FORGE_NAME_SIZE = ASH_MAX_FORGE_NAME + 1 };

/* ---- forge_recipes.c ---- */

/* A name and where it was given. Its JSON is good only while the file is being read. */
typedef struct ash__forge_name {
    char name[ASH__FORGE_NAME_SIZE];
    ash_place place;
    const struct ash_json *json;
} ash__forge_name;

typedef ASH_LIST(ash__forge_name) ash__forge_names; /* In order of name. */

/* On failure `recipes` is left empty. Unless `items` is NULL, it gets the file's items, and is the
 * caller's to release. */
ash_status ash__recipes_read(const ash_source *source, ash_recipes *recipes,
                             ash__forge_names *items, ash_error *err);
ash_status ash__item_check(const ash__forge_names *items, const char *item, ash_error *err);
void ash__recipes_release(const ash_allocator *allocator, ash_recipes *recipes);
const ash_recipe *ash__recipe_find(const ash_recipes *recipes, const char *name, ash_error *err);
const char *ash__station_name(ash_station station);

/* Recipes and amounts both start with their name. Returns the index of the first entry that does
 * not sort before `name`. */
uint32_t ash__forge_search(const void *entries, uint32_t count, size_t size, const char *name);

/* ---- forge_account.c ---- */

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
void ash__account_release(ash__account *account);
ash_inventory ash__account_inventory(const ash__account *account);
void ash__account_deliver(ash__account *account, uint64_t now);

/* These two leave the account half changed when they fail, so work on a copy. */
ash_status ash__account_grant(ash__account *account, const char *item, uint64_t count,
                              ash_error *err);
ash_status ash__account_apply(ash__account *account, const ash_recipes *recipes,
                              const ash_order *order, uint64_t now, ash_error *err);

/* ---- forge_wire.c ---- */

#define ASH__FORGE_ACCOUNT "ASHI"
#define ASH__FORGE_REQUEST "ASHQ"
#define ASH__FORGE_REPLY "ASHA"

/* The parts that a request asks for and its reply holds. */
enum { ASH__FORGE_RECIPES = 1, ASH__FORGE_INVENTORY = 2, ASH__FORGE_ORDER = 4, ASH__FORGE_ALL = 7 };

/* Start `bytes` afresh with an envelope, and close it. */
void ash__forge_begin(ash_bytes *bytes, const char *magic);
ash_status ash__forge_seal(ash_bytes *bytes, ash_error *err);

/* Checks an envelope and gives a reader of its body; then checks that the body was sound and is
 * all read. `what` names it in messages. */
ash_status ash__forge_open(const void *data, size_t size, const char *magic, const char *what,
                           ash__reader *body, ash_error *err);
ash_status ash__forge_finish(const ash__reader *body, const char *what, ash_error *err);

/* What is taken is checked: anything malformed sets the reader's `failed`. */
void ash__put_order(ash_bytes *bytes, const ash_order *order);
void ash__take_order(ash__reader *reader, ash_order *order);
void ash__put_account(ash_bytes *bytes, const ash__account *account);
ash_status ash__take_account(ash__reader *reader, ash__account *account, ash_error *err);

#endif
