/* ledger.h: the --ledger of `run` and `serve`. */
#ifndef TOOLS_LEDGER_H
#define TOOLS_LEDGER_H

#include "sim/rules/rewards.h"

#define LEDGER_OPTION(path)                                                                        \
    {                                                                                              \
        "--ledger", "FILE",                                                                        \
            "pay the mission's rewards into this forge journal, by client id or else by name",     \
            .text = (path)                                                                         \
    }

/* All zero is closed. */
typedef struct ledger {
    ash_journal *journal;
    ash_forge *forge;

    /* With tokens, accounts are client ids, and a player who has none is not paid. */
    bool goes_by_id;
    ASH_LIST(struct ledger_account {
        uint32_t player;
        uint64_t client_id;
    })
    accounts;
} ledger;

/* Once the match has started: has its rewards paid, by its scene's recipes. A null path does
 * nothing. */
ash_status ledger_open(ledger *self, ash_world *world, const char *path, ash_error *err);

/* Pays what is left, and fails if any reward was not paid. `world` may be NULL. */
ash_status ledger_close(ledger *self, ash_world *world, ash_error *err);

#endif
