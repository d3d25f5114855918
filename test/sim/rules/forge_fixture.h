/* forge_fixture.h: a forge with a few recipes and a ledger in memory, for the forge's tests. */
#ifndef FORGE_FIXTURE_H
#define FORGE_FIXTURE_H

#include "sim/rules/forge.h"

enum { FIXTURE_ACCOUNTS = 4 };

typedef struct forge_fixture {
    ash_forge *forge;
    ash_bytes records[FIXTURE_ACCOUNTS];
    uint32_t stores;
    bool broken; /* The ledger refuses to store. */
} forge_fixture;

/* wheel: 10 scrap. gun: 20 scrap and 2 wheels, for a gun and 3 xp, in 60 seconds. jackpot: free,
 * for 2^63 xp. melt, at the atomiser: a wheel, for 6 scrap. */
ash_source fixture_recipes(void);

ash_ledger fixture_ledger(forge_fixture *fixture);

/* A test that finds a forge_fixture in *state, where account 1 has 100 scrap. */
#define forge_test(test) cmocka_unit_test_setup_teardown(test, set_up_forge, tear_down_forge)
int set_up_forge(void **state);
int tear_down_forge(void **state);

/* Returns how many of the item account 1 has at that time. */
uint64_t count_at(ash_forge *forge, uint64_t now, const char *item);

#endif
