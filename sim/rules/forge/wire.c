/* wire.c: accounts and orders as bytes, for the ledger and the link. All little-endian.
 *
 *     envelope  magic[4]  u8 version  body  u64 checksum of all before it
 *     name      u8 length, 1 to 31; then the bytes, none of them NUL
 *     amount    name  u64 count
 *     line      name  u32 count
 *     order     u64 id  u8 station  u8 n  line[n]
 *     craft     line  u64 due  u8 n  amount[n]
 *     account   u64 last order  u64 its hash  u32 n  amount[n], ascending  u8 m  craft[m]
 */
#include "sim/rules/forge/wire.h"

#include <inttypes.h>
#include <stdio.h>

enum { VERSION = 1, MAGIC_SIZE = 4, CHECKSUM_SIZE = 8, SMALLEST_AMOUNT = 10 };

/* ---- Envelopes ---- */

void ash__forge_begin(ash_bytes *bytes, const char *magic) {
    bytes->size = 0;
    bytes->failed = false;
    ash__put(bytes, magic, MAGIC_SIZE);
    ash__put_u8(bytes, VERSION);
}

ash_status ash__forge_seal(ash_bytes *bytes, ash_error *err) {
    if (!bytes->failed) {
        ash__put_u64(bytes, ash__hash_bytes(0, bytes->data, bytes->size));
    }
    return bytes->failed ? ash_no_memory(err) : ASH_OK;
}

/* The version is checked before the checksum, which a later version may compute otherwise. */
ash_status ash__forge_open(const void *data, size_t size, const char *magic, const char *what,
                           ash__reader *body, ash_error *err) {
    if (size < MAGIC_SIZE + 1 + CHECKSUM_SIZE || memcmp(data, magic, MAGIC_SIZE) != 0) {
        return ash_fail(err, ASH_BAD_DATA, "%s: too short, or does not start with \"%s\"", what,
                        magic);
    }

    *body = (ash__reader){.data = data, .size = size - CHECKSUM_SIZE, .at = MAGIC_SIZE};
    const unsigned version = ash__take_u8(body);
    if (version != VERSION) {
        return ash_fail(err, ASH_BAD_DATA, "%s: its version is %u, and this build reads %d", what,
                        version, VERSION);
    }

    ash__reader end = {.data = data, .size = size, .at = body->size};
    if (ash__take_u64(&end) != ash__hash_bytes(0, data, body->size)) {
        return ash_fail(err, ASH_BAD_DATA, "%s: damaged, as its checksum does not match", what);
    }
    return ASH_OK;
}

/* The takers go on after a fault and give zeros, so this one check covers them all. */
ash_status ash__forge_finish(const ash__reader *body, const char *what, ash_error *err) {
    if (body->failed || body->at != body->size) {
        return ash_fail(err, ASH_BAD_DATA, "%s: malformed near offset %lu", what,
                        (unsigned long)body->at);
    }
    return ASH_OK;
}

/* ---- Parts ---- */

static void put_name(ash_bytes *bytes, const char *name) {
    const size_t length = strlen(name);
    ash__put_u8(bytes, (uint8_t)length);
    ash__put(bytes, name, length);
}

/* Gives 0 after any fault, so that no loop runs on a count that was refused. */
static uint32_t take_count(ash__reader *reader, uint32_t most) {
    const uint32_t count = ash__take_u8(reader);
    reader->failed |= count > most;
    return reader->failed ? 0 : count;
}

static void take_name(ash__reader *reader, char name[ASH__FORGE_NAME_SIZE]) {
    const uint32_t length = take_count(reader, ASH_MAX_FORGE_NAME);
    const unsigned char *text = ash__take(reader, length);

    memset(name, 0, ASH__FORGE_NAME_SIZE);
    if (text && length > 0 && !memchr(text, 0, length)) {
        memcpy(name, text, length);
    } else {
        reader->failed = true;
    }
}

static void put_amounts(ash_bytes *bytes, const ash_amount *amounts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        put_name(bytes, amounts[i].item);
        ash__put_u64(bytes, amounts[i].count);
    }
}

static void take_amounts(ash__reader *reader, ash_amount *amounts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        take_name(reader, amounts[i].item);
        amounts[i].count = ash__take_u64(reader);
    }
}

static void put_line(ash_bytes *bytes, const ash_order_line *line) {
    put_name(bytes, line->recipe);
    ash__put_u32(bytes, line->count);
}

static void take_line(ash__reader *reader, ash_order_line *line) {
    take_name(reader, line->recipe);
    line->count = ash__take_u32(reader);
}

/* ---- Orders ---- */

void ash__put_order(ash_bytes *bytes, const ash_order *order) {
    uint8_t count = 0;
    while (count < ASH_MAX_ORDER_LINES && order->lines[count].recipe[0]) {
        count++;
    }

    ash__put_u64(bytes, order->id);
    ash__put_u8(bytes, (uint8_t)order->station);
    ash__put_u8(bytes, count);
    for (uint32_t i = 0; i < count; i++) {
        put_line(bytes, &order->lines[i]);
    }
}

void ash__take_order(ash__reader *reader, ash_order *order) {
    *order = (ash_order){.id = ash__take_u64(reader)};
    order->station = (ash_station)take_count(reader, ASH_ATOMISER);

    const uint32_t count = take_count(reader, ASH_MAX_ORDER_LINES);
    for (uint32_t i = 0; i < count; i++) {
        take_line(reader, &order->lines[i]);
    }
}

/* ---- Accounts ---- */

static void put_craft(ash_bytes *bytes, const ash_craft *craft) {
    const uint8_t count = (uint8_t)ash__amount_count(craft->returns);

    put_line(bytes, &craft->line);
    ash__put_u64(bytes, craft->due);
    ash__put_u8(bytes, count);
    put_amounts(bytes, craft->returns, count);
}

static void take_craft(ash__reader *reader, ash_craft *craft) {
    *craft = (ash_craft){0};
    take_line(reader, &craft->line);
    craft->due = ash__take_u64(reader);
    take_amounts(reader, craft->returns, take_count(reader, ASH_MAX_RECIPE_AMOUNTS));
}

void ash__put_account(ash_bytes *bytes, const ash__account *account) {
    ash__put_u64(bytes, account->last_order);
    ash__put_u64(bytes, account->last_order_hash);
    ash__put_u32(bytes, account->items.count);
    put_amounts(bytes, account->items.items, account->items.count);

    ash__put_u8(bytes, (uint8_t)account->craft_count);
    for (uint32_t i = 0; i < account->craft_count; i++) {
        put_craft(bytes, &account->crafts[i]);
    }
}

ash_status ash__take_account(ash__reader *reader, ash__account *account, ash_error *err) {
    ash__account_clear(account);
    account->last_order = ash__take_u64(reader);
    account->last_order_hash = ash__take_u64(reader);

    /* The count is checked against the bytes that are left before any memory is taken for it. */
    const uint32_t count = ash__take_u32(reader);
    if (count > ASH_MAX_ITEM_KINDS || count > (reader->size - reader->at) / SMALLEST_AMOUNT) {
        reader->failed = true;
        return ASH_OK;
    }
    if (!ash_list_reserve(&account->allocator, &account->items, count)) {
        return ash_no_memory(err);
    }

    ash_amount *items = account->items.items;
    account->items.count = count;
    take_amounts(reader, items, count);

    /* The search for an item relies on this order. */
    for (uint32_t i = 1; i < count; i++) {
        reader->failed |= strcmp(items[i - 1].item, items[i].item) >= 0;
    }

    account->craft_count = take_count(reader, ASH_MAX_CRAFTS);
    for (uint32_t i = 0; i < account->craft_count; i++) {
        take_craft(reader, &account->crafts[i]);
    }
    return ASH_OK;
}

ash_status ash__read_record(const void *data, size_t size, uint64_t id, ash__account *account,
                            ash_error *err) {
    char what[64];
    (void)snprintf(what, sizeof what, "the record of account %" PRIu64, id);

    ash__reader body;
    ASH_TRY(ash__forge_open(data, size, ASH__FORGE_ACCOUNT, what, &body, err));
    ASH_TRY(ash__take_account(&body, account, err));
    return ash__forge_finish(&body, what, err);
}
