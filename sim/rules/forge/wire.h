/* wire.h: accounts and orders as bytes, in envelopes that have a checksum. */
#ifndef ASH_FORGE_WIRE_H
#define ASH_FORGE_WIRE_H

#include "sim/rules/forge/account.h"

#define ASH__FORGE_ACCOUNT "ASHI"
#define ASH__FORGE_REQUEST "ASHQ"
#define ASH__FORGE_REPLY "ASHA"

/* The parts that a request asks for and its reply holds. */
enum { ASH__FORGE_RECIPES = 1, ASH__FORGE_INVENTORY = 2, ASH__FORGE_ORDER = 4, ASH__FORGE_ALL = 7 };

/* The first empties `bytes` and opens an envelope in it. The second closes that. */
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

/* Reads a ledger's record of the account numbered `id`, envelope and all. */
ash_status ash__read_record(const void *data, size_t size, uint64_t id, ash__account *account,
                            ash_error *err);

#endif
