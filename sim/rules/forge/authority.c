/* authority.c: the forge itself. Each call loads an account from the ledger, changes that copy and
 * stores it as one record, order id included. So an order is all or nothing, and once, exactly as
 * far as the ledger's one write is.
 *
 *     request  u8 parts  [order]
 *     reply    u8 parts  [u32 size, the recipe file]  [account]  [verdict]
 *     verdict  u64 order id  u8 status  u16 size, the message
 */
#include "sim/rules/forge/wire.h"

#include "ecs/arena.h"

#include <inttypes.h>

/* An arena, which owns all that its members point to. */
struct ash_forge {
    ash_ledger ledger;
    ash_bytes recipe_file;
    ash_recipes recipes;
    ash__forge_names items;

    /* Scratch: the account last loaded, and the bytes last read or written. */
    ash__account account;
    ash_inventory inventory;
    ash_bytes bytes;
};

ash_forge *ash_forge_create(const ash_forge_desc *desc, ash_error *err) {
    if (!desc || !desc->ledger.load || !desc->ledger.store) {
        ash_error_set(err, ASH_INVALID, "a forge needs a ledger, such as ash_journal_ledger's");
        return NULL;
    }

    ash_forge *forge = ash__arena_create(&desc->recipes.allocator, sizeof *forge, err);
    if (!forge) {
        return NULL;
    }

    ash_source file = desc->recipes;
    file.allocator = *ash__arena_allocator(forge);
    forge->ledger = desc->ledger;
    forge->recipe_file.allocator = file.allocator;
    forge->account.allocator = file.allocator;
    forge->bytes.allocator = file.allocator;

    /* The text is kept too: a client gets the file itself, and reads it with the same code. */
    ash_status status = ash__recipes_read(&file, &forge->recipes, &forge->items, err);
    if (status == ASH_OK) {
        ash__put(&forge->recipe_file, desc->recipes.data, desc->recipes.size);
        status = forge->recipe_file.failed ? ash_no_memory(err) : ASH_OK;
    }
    if (status != ASH_OK) {
        ash_forge_destroy(forge);
        return NULL;
    }
    return forge;
}

void ash_forge_destroy(ash_forge *forge) {
    ash__arena_destroy(forge);
}

const ash_recipes *ash_forge_recipes(const ash_forge *forge) {
    return &forge->recipes;
}

/* ---- The ledger ---- */

/* Whatever status a ledger gives, it must not pass for a refusal. */
static ash_status ledger_failed(ash_status status, const ash_error *cause, ash_error *err) {
    return ash_fail(err, status == ASH_NO_MEMORY ? ASH_NO_MEMORY : ASH_IO, "%s",
                    cause->message[0] ? cause->message : "the ledger failed");
}

/* A ledger that gives no bytes has never seen the account, which is then empty. */
static ash_status load(ash_forge *forge, uint64_t account, uint64_t now, ash_error *err) {
    ash_bytes *bytes = &forge->bytes;
    bytes->size = 0;
    bytes->failed = false;
    ash__account_clear(&forge->account);

    ash_error cause = {0};
    const ash_status status =
        forge->ledger.load(forge->ledger.user, account, ash_bytes_sink(bytes), &cause);
    if (bytes->failed) {
        return ash_no_memory(err);
    }
    if (status != ASH_OK) {
        return ledger_failed(status, &cause, err);
    }
    if (bytes->size == 0) {
        return ASH_OK;
    }

    ASH_TRY(ash__read_record(bytes->data, bytes->size, account, &forge->account, err));

    /* Not stored: every later load delivers them again, until a change stores the result. */
    ash__account_deliver(&forge->account, now);
    return ASH_OK;
}

static ash_status store(ash_forge *forge, uint64_t account, ash_error *err) {
    ash__forge_begin(&forge->bytes, ASH__FORGE_ACCOUNT);
    ash__put_account(&forge->bytes, &forge->account);
    ASH_TRY(ash__forge_seal(&forge->bytes, err));

    ash_error cause = {0};
    const ash_status status = forge->ledger.store(forge->ledger.user, account, forge->bytes.data,
                                                  forge->bytes.size, &cause);
    return status == ASH_OK ? ASH_OK : ledger_failed(status, &cause, err);
}

const ash_inventory *ash_forge_inventory(ash_forge *forge, uint64_t account, uint64_t now,
                                         ash_error *err) {
    if (load(forge, account, now, err) != ASH_OK) {
        return NULL;
    }

    forge->inventory = ash__account_inventory(&forge->account);
    return &forge->inventory;
}

/* It loads at time 0, so that a grant needs no clock. */
ash_status ash_forge_grant(ash_forge *forge, uint64_t account, const char *item, uint64_t count,
                           ash_error *err) {
    if (!item || !*item || strlen(item) > ASH_MAX_FORGE_NAME) {
        return ash_fail(err, ASH_INVALID, "an item's name is 1 to %d bytes", ASH_MAX_FORGE_NAME);
    }
    const ash__forge_name *listed = ash__item_find(&forge->items, item, err);
    if (!listed) {
        return ASH_NOT_FOUND;
    }

    /* `item` may point into the inventory that the load replaces. */
    ASH_TRY(load(forge, account, 0, err));
    ASH_TRY(ash__account_grant(&forge->account, listed->name, count, err));
    return store(forge, account, err);
}

/* ---- Orders ---- */

/* The hash is stored with the account, so it is a format. */
static ash_status hash_order(const ash_order *order, uint64_t *hash, ash_error *err) {
    *hash = (uint64_t)order->station;

    for (uint32_t i = 0; i < ASH_MAX_ORDER_LINES && order->lines[i].recipe[0]; i++) {
        const ash_order_line *line = &order->lines[i];
        if (!memchr(line->recipe, 0, sizeof line->recipe)) {
            return ash_fail(err, ASH_INVALID, "a recipe's name is at most %d bytes",
                            ASH_MAX_FORGE_NAME);
        }
        *hash = ash__mix(ash__hash_text(*hash, line->recipe) + line->count);
    }
    return ASH_OK;
}

/* The id is stored in the same record as the goods, so no crash can keep one without the other. */
ash_status ash_forge_order(ash_forge *forge, uint64_t account, uint64_t now, const ash_order *order,
                           ash_error *err) {
    ash__account *state = &forge->account;
    uint64_t hash;
    ASH_TRY(hash_order(order, &hash, err));
    ASH_TRY(load(forge, account, now, err));

    /* A client that missed the answer sends the same order again. */
    if (order->id != 0 && order->id == state->last_order && hash == state->last_order_hash) {
        return ASH_OK;
    }
    if (order->id <= state->last_order) {
        return ash_fail(err, ASH_STALE,
                        "order id %" PRIu64 " is not above the account's last, %" PRIu64, order->id,
                        state->last_order);
    }

    ASH_TRY(ash__account_apply(state, &forge->recipes, order, now, err));
    state->last_order = order->id;
    state->last_order_hash = hash;
    return store(forge, account, err);
}

/* ---- Messages ---- */

static ash_status read_request(const void *data, size_t size, uint8_t *parts, ash_order *order,
                               ash_error *err) {
    const char *what = "forge request";
    ash__reader body;
    ASH_TRY(ash__forge_open(data, size, ASH__FORGE_REQUEST, what, &body, err));

    *parts = ash__take_u8(&body);
    body.failed |= *parts == 0 || *parts > ASH__FORGE_ALL;
    if (*parts & ASH__FORGE_ORDER) {
        ash__take_order(&body, order);
    }
    return ash__forge_finish(&body, what, err);
}

/* These are answers about the order, for the client. Any other status is the host's problem, and
 * the client is told nothing. */
static bool is_verdict(ash_status status) {
    return status == ASH_OK || status == ASH_STALE || status == ASH_NOT_FOUND ||
           status == ASH_INVALID || status == ASH_LIMIT;
}

static void write_reply(ash_forge *forge, uint8_t parts, uint64_t id, const ash_error *verdict) {
    ash_bytes *bytes = &forge->bytes;
    ash__forge_begin(bytes, ASH__FORGE_REPLY);
    ash__put_u8(bytes, parts);

    if (parts & ASH__FORGE_RECIPES) {
        ash__put_u32(bytes, (uint32_t)forge->recipe_file.size);
        ash__put(bytes, forge->recipe_file.data, forge->recipe_file.size);
    }
    if (parts & ASH__FORGE_INVENTORY) {
        ash__put_account(bytes, &forge->account);
    }
    if (parts & ASH__FORGE_ORDER) {
        ash__put_u64(bytes, id);
        ash__put_u8(bytes, (uint8_t)verdict->status);
        ash__put_u16(bytes, (uint16_t)strlen(verdict->message));
        ash__put(bytes, verdict->message, strlen(verdict->message));
    }
}

ash_status ash_forge_answer(ash_forge *forge, uint64_t account, uint64_t now, const void *data,
                            size_t size, ash_sink reply, ash_error *err) {
    uint8_t parts;
    ash_order order = {0};
    ash_error verdict = {0};
    ASH_TRY(read_request(data, size, &parts, &order, err));

    if (parts & ASH__FORGE_ORDER) {
        verdict.status = ash_forge_order(forge, account, now, &order, &verdict);
        if (!is_verdict(verdict.status)) {
            return ash_fail(err, verdict.status, "%s", verdict.message);
        }

        /* An order changed the inventory, or was refused because the client's was out of date. */
        parts |= ASH__FORGE_INVENTORY;
    }
    if (parts & ASH__FORGE_INVENTORY) {
        /* Loaded again, since a refused order leaves the copy half changed. */
        ASH_TRY(load(forge, account, now, err));
    }

    write_reply(forge, parts, order.id, &verdict);
    ASH_TRY(ash__forge_seal(&forge->bytes, err));
    if (!reply.put(reply.user, forge->bytes.data, forge->bytes.size)) {
        return ash_fail(err, ASH_IO, "the forge's reply could not be sent");
    }
    return ASH_OK;
}
