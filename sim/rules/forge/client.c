/* client.c: the client's cache and baskets. It has one order on its way at a time, and keeps
 * that order's id until it is answered, so sending it again can never buy twice. authority.c has
 * the layout of the messages. */
#include "sim/rules/forge/wire.h"

#include "ecs/arena.h"

/* An arena, which owns all that its members point to. */
struct ash_forge_client {
    ash_allocator allocator;
    ash_sink send;
    ash_forge_view view;

    ash_recipes recipes;
    ash__account account;
    ash_inventory inventory;
    ash_station ordering_at;

    /* Parts asked for and not yet answered, and those of them marked dirty since. */
    uint8_t asked;
    uint8_t outdated;

    /* Scratch. */
    ash__account copy;
    ash_bytes bytes;
};

ash_forge_client *ash_forge_client_create(const ash_forge_client_desc *desc, ash_error *err) {
    if (!desc || !desc->send.put) {
        ash_error_set(err, ASH_INVALID, "a forge client needs a sink to send through");
        return NULL;
    }

    ash_forge_client *client = ash__arena_create(&desc->allocator, sizeof *client, err);
    if (!client) {
        return NULL;
    }

    client->allocator = *ash__arena_allocator(client);
    client->send = desc->send;
    client->account.allocator = client->allocator;
    client->copy.allocator = client->allocator;
    client->bytes.allocator = client->allocator;
    client->view.baskets[ASH_ATOMISER].station = ASH_ATOMISER;
    return client;
}

void ash_forge_client_destroy(ash_forge_client *client) {
    ash__arena_destroy(client);
}

const ash_forge_view *ash_forge_client_view(const ash_forge_client *client) {
    return &client->view;
}

/* ---- Asking ---- */

/* A reply that is already on its way may be older than the change, so its part is marked as
 * outdated. After a lost link no reply will come, so everything can be asked for again. */
void ash_forge_client_mark_dirty(ash_forge_client *client, uint64_t what) {
    if (what & ASH_DIRTY_RECIPES) {
        client->view.recipes = NULL;
        client->outdated |= client->asked & ASH__FORGE_RECIPES;
    }
    if (what & ASH_DIRTY_INVENTORY) {
        client->view.inventory = NULL;
        client->outdated |= client->asked & ASH__FORGE_INVENTORY;
    }
    if (what & ASH_DIRTY_LINK) {
        client->asked = 0;
        client->outdated = 0;
    }
}

static ash_status send_request(ash_forge_client *client, uint8_t parts, ash_error *err) {
    ash_bytes *bytes = &client->bytes;
    ash__forge_begin(bytes, ASH__FORGE_REQUEST);
    ash__put_u8(bytes, parts);
    if (parts & ASH__FORGE_ORDER) {
        ash__put_order(bytes, &client->view.baskets[client->ordering_at]);
        parts |= ASH__FORGE_INVENTORY;
    }
    ASH_TRY(ash__forge_seal(bytes, err));

    /* Before the put, since a sink in the same process may bring the reply at once. */
    const uint8_t asked_before = client->asked;
    client->asked |= parts;

    if (!client->send.put(client->send.user, bytes->data, bytes->size)) {
        client->asked = asked_before;
        return ash_fail(err, ASH_IO, "the request to the forge could not be sent");
    }
    return ASH_OK;
}

/* A part that has been asked for is not asked for again, so this can be called every frame. */
ash_status ash_forge_client_refresh(ash_forge_client *client, ash_error *err) {
    const ash_forge_view *view = &client->view;
    const int wanted = (view->recipes ? 0 : ASH__FORGE_RECIPES) |
                       (view->inventory ? 0 : ASH__FORGE_INVENTORY) |
                       (view->ordering ? ASH__FORGE_ORDER : 0);

    const uint8_t parts = (uint8_t)(wanted & ~client->asked);
    return parts ? send_request(client, parts, err) : ASH_OK;
}

/* ---- Receiving ---- */

typedef struct reply {
    uint8_t parts;
    ash_source recipe_file;
    uint64_t order_id;
    ash_error verdict;
} reply;

/* The inventory goes into the client's scratch account. */
static ash_status read_reply(ash_forge_client *client, const void *data, size_t size, reply *got,
                             ash_error *err) {
    const char *what = "forge reply";
    ash__reader body;
    ASH_TRY(ash__forge_open(data, size, ASH__FORGE_REPLY, what, &body, err));

    got->parts = ash__take_u8(&body);
    body.failed |= got->parts > ASH__FORGE_ALL;

    if (got->parts & ASH__FORGE_RECIPES) {
        got->recipe_file.size = ash__take_u32(&body);
        got->recipe_file.data = ash__take(&body, got->recipe_file.size);
    }
    if (got->parts & ASH__FORGE_INVENTORY) {
        ASH_TRY(ash__take_account(&body, &client->copy, err));
    }
    if (got->parts & ASH__FORGE_ORDER) {
        got->order_id = ash__take_u64(&body);
        const uint8_t status = ash__take_u8(&body);
        const uint16_t length = ash__take_u16(&body);
        const unsigned char *text = ash__take(&body, length);

        body.failed |= status > ASH_LIMIT;
        if (!body.failed) {
            ash_error_set(&got->verdict, (ash_status)status, "%.*s", (int)length, text);
        }
    }
    return ash__forge_finish(&body, what, err);
}

/* An order that was sent twice is answered twice, and only the first answer counts. */
static void apply_verdict(ash_forge_client *client, const reply *got) {
    ash_order *basket = &client->view.baskets[client->ordering_at];
    if (!client->view.ordering || got->order_id != basket->id) {
        return;
    }

    client->asked &= (uint8_t)~ASH__FORGE_ORDER;
    client->view.ordering = false;
    client->view.result = got->verdict;
    if (got->verdict.status == ASH_OK) {
        *basket = (ash_order){.station = client->ordering_at};
    }
}

ash_status ash_forge_client_receive(ash_forge_client *client, const void *data, size_t size,
                                    ash_error *err) {
    reply got = {.recipe_file = {.name = "the forge's recipes", .allocator = client->allocator}};
    ASH_TRY(read_reply(client, data, size, &got, err));

    /* An answer written before the cache was last marked dirty leaves it dirty. */
    const int fresh = got.parts & ~client->outdated;

    if (fresh & ASH__FORGE_RECIPES) {
        ash_recipes recipes;
        ASH_TRY(ash__recipes_read(&got.recipe_file, &recipes, NULL, err));
        ash__recipes_release(&client->allocator, &client->recipes);
        client->recipes = recipes;
        client->view.recipes = &client->recipes;
    }
    if (fresh & ASH__FORGE_INVENTORY) {
        const ash__account old = client->account;
        client->account = client->copy;
        client->copy = old;
        client->inventory = ash__account_inventory(&client->account);
        client->view.inventory = &client->inventory;
    }
    if (got.parts & ASH__FORGE_ORDER) {
        apply_verdict(client, &got);
    }

    /* An order stays asked for until apply_verdict has matched its id. */
    client->asked &= (uint8_t)(~got.parts | ASH__FORGE_ORDER);
    client->outdated &= (uint8_t)~got.parts;
    return ASH_OK;
}

/* ---- Baskets ---- */

/* Returns the recipe's line, or else the first free one, or else the number of lines. */
static uint32_t line_for(const ash_order *basket, const char *recipe) {
    uint32_t at = 0;
    while (at < ASH_MAX_ORDER_LINES && basket->lines[at].recipe[0] &&
           strcmp(basket->lines[at].recipe, recipe) != 0) {
        at++;
    }
    return at;
}

/* The basket may have to be sent again under the same id, so it cannot change until it is answered.
 */
static ash_status check_unlocked(const ash_forge_client *client, ash_station station,
                                 ash_error *err) {
    if (client->view.ordering && client->ordering_at == station) {
        return ash_fail(err, ASH_INVALID, "the %s's basket is on its way as an order",
                        ash__station_name(station));
    }
    return ASH_OK;
}

/* It needs no recipes, so that one which the forge has withdrawn can still be taken out. */
static ash_status remove_line(ash_forge_client *client, const char *recipe, ash_error *err) {
    for (uint32_t station = ASH_FORGE; station <= ASH_ATOMISER; station++) {
        ash_order_line *lines = client->view.baskets[station].lines;
        const uint32_t at = line_for(&client->view.baskets[station], recipe);

        if (at < ASH_MAX_ORDER_LINES && lines[at].recipe[0]) {
            ASH_TRY(check_unlocked(client, (ash_station)station, err));
            memmove(lines + at, lines + at + 1, (ASH_MAX_ORDER_LINES - 1 - at) * sizeof *lines);
            lines[ASH_MAX_ORDER_LINES - 1] = (ash_order_line){0};
            break;
        }
    }
    return ASH_OK;
}

ash_status ash_forge_client_choose(ash_forge_client *client, const char *recipe, uint32_t count,
                                   ash_error *err) {
    if (count == 0) {
        return remove_line(client, recipe, err);
    }
    if (!client->view.recipes) {
        return ash_fail(err, ASH_INVALID, "the recipes are dirty: refresh them first");
    }

    const ash_recipe *found = ash__recipe_find(&client->recipes, recipe, err);
    if (!found) {
        return ASH_NOT_FOUND;
    }
    ASH_TRY(check_unlocked(client, found->station, err));

    ash_order *basket = &client->view.baskets[found->station];
    const uint32_t at = line_for(basket, recipe);
    if (at == ASH_MAX_ORDER_LINES) {
        return ash_fail(err, ASH_LIMIT, "a basket holds at most %d recipes", ASH_MAX_ORDER_LINES);
    }

    memcpy(basket->lines[at].recipe, found->name, sizeof found->name);
    basket->lines[at].count = count;
    return ASH_OK;
}

static ash_status copy_account(ash__account *copy, const ash__account *account, ash_error *err) {
    if (!ash_list_reserve(&copy->allocator, &copy->items, account->items.count)) {
        return ash_no_memory(err);
    }

    copy->items.count = account->items.count;
    for (uint32_t i = 0; i < account->items.count; i++) {
        copy->items.items[i] = account->items.items[i];
    }

    copy->craft_count = account->craft_count;
    memcpy(copy->crafts, account->crafts, sizeof copy->crafts);
    return ASH_OK;
}

ash_status ash_forge_client_check(ash_forge_client *client, ash_station station, ash_error *err) {
    const ash_forge_view *view = &client->view;

    if (station != ASH_FORGE && station != ASH_ATOMISER) {
        return ash_fail(err, ASH_INVALID, "there is no station %d", (int)station);
    }
    if (view->ordering) {
        return ash_fail(err, ASH_INVALID, "an order is already on its way");
    }
    if (!view->recipes || !view->inventory) {
        return ash_fail(err, ASH_INVALID, "the cache is dirty: refresh it first");
    }

    /* The order is tried on a copy, since applying it changes the account even when it fails. */
    ASH_TRY(copy_account(&client->copy, &client->account, err));
    return ash__account_apply(&client->copy, &client->recipes, &view->baskets[station], 0, err);
}

/* The id comes from the forge's own last one, so a client keeps nothing between runs. */
ash_status ash_forge_client_order(ash_forge_client *client, ash_station station, ash_error *err) {
    ASH_TRY(ash_forge_client_check(client, station, err));

    client->view.baskets[station].id = client->account.last_order + 1;
    client->view.ordering = true;
    client->ordering_at = station;

    const ash_status status = send_request(client, ASH__FORGE_ORDER, err);
    if (status != ASH_OK) {
        client->view.ordering = false;
    }
    return status;
}
