/* forge_fixture.c: see forge_fixture.h. */
#include "test/sim/rules/forge_fixture.h"

#include "test/support/test.h"

#include <stdlib.h>

ash_source fixture_recipes(void) {
    static const char text[] =
        "{\"items\": [\"scrap\", \"wheel\", \"gun\", \"xp\"], // With a comment.\n"
        " \"recipes\": [\n"
        "  {\"name\": \"wheel\", \"costs\": {\"scrap\": 10}, \"returns\": {\"wheel\": 1}},\n"
        "  {\"name\": \"gun\", \"seconds\": 60, \"costs\": {\"scrap\": 20, \"wheel\": 2},\n"
        "   \"returns\": {\"gun\": 1, \"xp\": 3}},\n"
        "  {\"name\": \"jackpot\", \"costs\": {}, \"returns\": {\"xp\": 9223372036854775808}},\n"
        "  {\"name\": \"melt\", \"station\": \"atomiser\", \"costs\": {\"wheel\": 1},\n"
        "   \"returns\": {\"scrap\": 6}},\n"
        "]}";
    return (ash_source){.data = text, .size = sizeof text - 1, .name = "recipes.json"};
}

static ash_status load(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    const ash_bytes *record = &((forge_fixture *)user)->records[account];
    (void)err;
    return record->size == 0 || bytes.put(bytes.user, record->data, record->size) ? ASH_OK
                                                                                  : ASH_NO_MEMORY;
}

static ash_status store(void *user, uint64_t account, const void *data, size_t size,
                        ash_error *err) {
    forge_fixture *fixture = user;
    if (fixture->broken) {
        *err = (ash_error){ASH_LIMIT, "the database is full"};
        return err->status;
    }

    const ash_sink sink = ash_bytes_sink(&fixture->records[account]);
    fixture->records[account].size = 0;
    fixture->stores++;
    assert_true(sink.put(sink.user, data, size));
    return ASH_OK;
}

ash_ledger fixture_ledger(forge_fixture *fixture) {
    return (ash_ledger){load, store, fixture};
}

int set_up_forge(void **state) {
    forge_fixture *fixture = *state = calloc(1, sizeof *fixture);
    if (!fixture) {
        return -1;
    }

    const ash_forge_desc desc = {fixture_recipes(), fixture_ledger(fixture)};
    fixture->forge = ash_forge_create(&desc, NULL);
    return fixture->forge && ash_forge_grant(fixture->forge, 1, "scrap", 100, NULL) == ASH_OK ? 0
                                                                                              : -1;
}

int tear_down_forge(void **state) {
    forge_fixture *fixture = *state;

    ash_forge_destroy(fixture->forge);
    for (size_t i = 0; i < FIXTURE_ACCOUNTS; i++) {
        ash_bytes_release(&fixture->records[i]);
    }
    free(fixture);
    return 0;
}

uint64_t count_at(ash_forge *forge, uint64_t now, const char *item) {
    const ash_inventory *inventory = ash_forge_inventory(forge, 1, now, NULL);
    assert_non_null(inventory);
    return ash_inventory_count(inventory, item);
}
