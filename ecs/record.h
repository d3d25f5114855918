/* record.h: writing recordings. */
#ifndef ASH_RECORD_H
#define ASH_RECORD_H

#include "storage.h"

typedef struct ash__recorder ash__recorder;

/* These go round each tick of a world that is being recorded. */
void ash__record_before_tick(ash__store *store);
void ash__record_after_tick(ash__store *store);

/* These two accept a world that is not. The first comes before any empty table is freed. */
void ash__record_compaction(ash__store *store);
void ash__recorder_release(ash__store *store);

#endif
