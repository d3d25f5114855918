/* journal_private.h: the journal's reader, apart from its file, for the fuzz target. */
#ifndef ASH_JOURNAL_PRIVATE_H
#define ASH_JOURNAL_PRIVATE_H

#include "ecs/ecs.h"

typedef ash_status (*ash__ledger_visit)(void *user, uint64_t account, const void *data, size_t size,
                                        ash_error *err);

/* Visits each whole record in order, and gives the offset at which the last one ends: 0 when even
 * the file's header is unfinished. */
ash_status ash__ledger_scan(const void *data, size_t size, const char *name,
                            ash__ledger_visit visit, void *user, size_t *end, ash_error *err);

#endif
