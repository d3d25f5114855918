/* snapshot.h: the server's newest snapshot of the replicated state, which all clients share. It is
 * updated in place, and each field remembers the snapshot in which it last changed. */
#ifndef ASH_NET_SERVER_SNAPSHOT_H
#define ASH_NET_SERVER_SNAPSHOT_H

#include "net/common/record.h"
#include "net/server/grid.h"

typedef ASH_LIST(uint32_t) ash__indices;

/* Clients take turns to be updated, in up to so many shifts, so that no tick has them all. */
enum { ASH__MAX_SHIFTS = 8 };

/* A slot belongs to one entity index for good. Slot 0 is ASH_WORLD's. */
typedef struct ash__snapshot_slot {
    ash__entity_record record;
    bool is_changed;   /* It is in the snapshot's `changed`. */
    bool is_predicted; /* It is in the snapshot's `predicted`. */
    uint8_t unseen;    /* A bit for each of the snapshot's `news` that it is in. */

    uint32_t encoded_in; /* The snapshot in which `encoding` is good. */
    uint32_t encoding;   /* The first of its own, plus 1. */
} ash__snapshot_slot;

/* A record as it was written for one client, which serves all that have acknowledged the same. */
typedef struct ash__encoding {
    uint32_t since;
    uint32_t next; /* Plus 1. */
    size_t start;
    size_t size;
} ash__encoding;

/* Every client reads the list of these, so it repeats what they would have to look up. */
typedef struct ash__predicted_slot {
    uint32_t slot;
    uint32_t player;
} ash__predicted_slot;

typedef struct ash__dirty_group {
    ash_group group;
    bool moved; /* It was parked, woken, reset or filled. Otherwise only active bits changed. */
} ash__dirty_group;

typedef struct ash__snapshot {
    ash__schema schema;
    uint32_t number; /* From 1. */
    ASH_LIST(ash__snapshot_slot) slots;
    ash__indices slot_of_entity; /* By the entity's index. Each entry is a slot plus 1. */
    ash__indices slot_of_group;  /* The same for groups. An entry may be out of date. */
    ash__indices changed;        /* The slots that the snapshot being taken has changed. */
    ASH_LIST(ash__predicted_slot) predicted; /* The slots that have a predictor. */
    ash__indices news[ASH__MAX_SHIFTS];      /* The changed slots that each shift has yet to see. */
    uint32_t shift_count;
    ash_query families;   /* Those whose pages were written. */
    ash__place_grid grid; /* Empty unless an adapter locates. */

    ASH_LIST(ash__encoding) encodings;
    ash_bytes encoded;

    /* What listeners have reported since the last snapshot. */
    ASH_LIST(ash_entity) dirty;
    ASH_LIST(ash__dirty_group) groups;
    bool all_dirty;
    bool reloaded; /* There was a load or a restore, and the adapters have not been told. */
    struct ash__watch *watch; /* NULL until it is attached to its world. */

    /* The highest player number whose client has left this world. It passes from one server of the
     * world to the next, unless a load or a restore comes between them. */
    uint32_t last_leaver;
} ash__snapshot;

/* `snapshot` is all zero, and does not move. Release it even if this fails. */
ash_status ash__snapshot_init(ash__snapshot *snapshot, ash_world *world,
                              const ash_protocol *protocol, uint32_t shift_count, ash_error *err);
void ash__snapshot_release(ash__snapshot *snapshot);

/* Takes the next snapshot. After a failure, the one after it compares everything. */
ash_status ash__snapshot_take(ash__snapshot *snapshot, ash_error *err);

/* Call this once every replicator of the shift has seen its news. */
void ash__snapshot_clear_news(ash__snapshot *snapshot, uint32_t shift);

/* Asks the world, and not the snapshot, whether the entity is sent to clients at all. */
bool ash__snapshot_replicates(const ash__snapshot *snapshot, ash_entity entity);

/* Writes the entity's path, if any adapter gives it one. */
bool ash__snapshot_path(const ash__snapshot *snapshot, ash_entity entity, ash__grid_path *path);

/* Returns the slot of the entity's index, or UINT32_MAX. */
static inline uint32_t ash__snapshot_slot_of(const ash__snapshot *snapshot, ash_entity entity) {
    const uint32_t index = (uint32_t)entity.bits;
    return index < snapshot->slot_of_entity.count ? snapshot->slot_of_entity.items[index] - 1
                                                  : UINT32_MAX;
}

#endif
