/* group.h: the list of groups. */
#ifndef ASH_GROUP_H
#define ASH_GROUP_H

#include "table.h"

/* Row 0 is the default group. It has no padding. */
typedef struct ash__group_row {
    uint32_t generation;
    uint32_t next_free;
    uint8_t alive;
    uint8_t parked;
    uint8_t notified_parked; /* As listeners last heard it. */
    uint8_t reset_pending;
} ash__group_row;

/* What is kept for a slot beside the state. */
typedef struct ash__group_cache {
    ash__table_list tables; /* In order. They outlast the group, for the next in its slot. */
    bool noticed;
} ash__group_cache;

typedef struct ash__groups {
    ash__storage storage;
    ash__column column;

    /* By index, up to the list's capacity: a restore may leave tables in a slot past the last. */
    ASH_LIST(ash__group_cache) caches;
    ASH_LIST(uint32_t) noticed; /* Those that listeners may have to hear of. */
} ash__groups;

bool ash__groups_init(ash__store *store);
void ash__groups_release(ash__store *store);

bool ash__reserve_groups(ash__store *store, uint32_t count);

/* Has queries and listeners look again at a group whose row was written. */
void ash__group_changed(ash__store *store, uint32_t index);

ash_status ash__reset_group(ash__store *store, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count);

#endif
