/* fuzz_ledger.c: the input as a journal, and as the body of an account's record, of a request and
 * of a reply. Bodies are sealed here, so that mutations get past the checksum. */
#define _POSIX_C_SOURCE 200809L

#include "sim/rules/forge/wire.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char recipes[] =
    "{\"items\": [\"a\", \"b\"], \"recipes\": ["
    "{\"name\": \"x\", \"costs\": {}, \"returns\": {\"a\": 4611686018427387904}},"
    "{\"name\": \"y\", \"seconds\": 9, \"costs\": {\"a\": 2}, \"returns\": {\"b\": 3}}]}";

static ash_status load(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    const ash_bytes *record = user;
    (void)account;
    (void)err;
    return bytes.put(bytes.user, record->data, record->size) ? ASH_OK : ASH_NO_MEMORY;
}

static ash_status store(void *user, uint64_t account, const void *data, size_t size,
                        ash_error *err) {
    ash_bytes *record = user;
    (void)account;
    (void)err;
    record->size = 0;
    ash__put(record, data, size);
    return ASH_OK;
}

/* Whatever the forge answers, its client must accept. */
static bool hear(void *client, const void *data, size_t size) {
    if (ash_forge_client_receive(client, data, size, NULL) != ASH_OK) {
        abort();
    }
    return true;
}

static void seal(ash_bytes *bytes, const char *magic, const uint8_t *data, size_t size) {
    ash__forge_begin(bytes, magic);
    ash__put(bytes, data, size);
    ash__forge_seal(bytes, NULL);
}

/* Opening repairs a file, so one that has opened must open again. */
static void open_as_journal(const uint8_t *data, size_t size) {
    char path[] = "/tmp/ashlar-journal-XXXXXX";
    const int file = mkstemp(path);
    if (file < 0 || write(file, data, size) != (ssize_t)size || close(file) != 0) {
        abort();
    }

    const ash_journal_desc desc = {.path = path};
    ash_journal *journal = ash_journal_open(&desc, NULL);
    if (journal) {
        ash_journal_close(journal);
        journal = ash_journal_open(&desc, NULL);
        if (!journal) {
            abort();
        }
    }

    ash_journal_close(journal);
    (void)unlink(path);
}

/* A tool prints these names, so each must end inside its array. */
static void check_names(void *user, uint64_t account, const ash_inventory *inventory) {
    (void)user, (void)account;
    for (uint32_t i = 0; i < inventory->item_count; i++) {
        if (!memchr(inventory->items[i].item, 0, sizeof inventory->items[i].item)) {
            abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_bytes record = {0};
    ash_bytes message = {0};
    ash_error err;

    const ash_forge_desc desc = {{.data = recipes, .size = sizeof recipes - 1},
                                 {load, store, &record}};
    ash_forge *forge = ash_forge_create(&desc, NULL);
    ash_forge_client *client =
        ash_forge_client_create(&(ash_forge_client_desc){.send = ash_bytes_sink(&message)}, NULL);

    seal(&message, ASH__FORGE_REPLY, data, size);
    ash_forge_client_receive(client, message.data, message.size, &err);

    seal(&message, ASH__FORGE_REQUEST, data, size);
    ash_forge_answer(forge, 1, 5, message.data, message.size, (ash_sink){hear, client}, &err);

    const ash_order order = {UINT64_MAX, ASH_FORGE, {{"x", 1}, {"y", 2}}};
    seal(&record, ASH__FORGE_ACCOUNT, data, size);
    if (ash_forge_order(forge, 1, 5, &order, &err) == ASH_OK &&
        !ash_forge_inventory(forge, 1, 99, &err)) {
        abort();
    }

    open_as_journal(data, size);
    (void)ash_journal_read(&(ash_source){.data = data, .size = size}, check_names, NULL, &err);

    ash_forge_client_destroy(client);
    ash_forge_destroy(forge);
    ash_bytes_release(&record);
    ash_bytes_release(&message);
    return 0;
}
