/* checkpoint.h: the ring of checkpoints.
 *
 * Every storage has a shadow: its rows at the newest checkpoint. Taking a checkpoint brings the
 * changed pages of the shadows up to date, and keeps what they held as the undo log of the
 * checkpoint before. A restore plays undo logs into the shadows, then copies changed pages back.
 *
 * A column that has mostly changed gets a new shadow, and the old one joins the undo log as it is.
 * So a checkpoint copies no more than the column, and a restore only hands the old shadow back. */
#ifndef ASH_CHECKPOINT_H
#define ASH_CHECKPOINT_H

#include "storage.h"

/* The state that is in no storage. It is small enough to be copied and hashed whole. It has no
 * padding. */
typedef struct ash__globals {
    uint64_t tick;
    uint64_t seed;
    uint32_t free_entity;
    uint32_t entity_count;
    uint32_t free_group;
    uint32_t frozen;
} ash__globals;

/* Rows that a shadow held. With no column, it is the shadow's count instead, in `rows.end`. */
typedef struct ash__undo {
    ash__storage *storage;
    ash__column *column;
    ash__row_range rows;
    size_t offset;      /* Of the rows in `undone_rows`, */
    ash__shadow shadow; /* unless they are in this. */
} ash__undo;

typedef struct ash__checkpoint {
    uint64_t number;
    ash__globals globals;
    uint64_t presented_ticks;

    /* Played backwards, these turn the next checkpoint's shadows into this one's. */
    ASH_LIST(ash__undo) undos;
    ash_bytes undone_rows;

    /* For each extension in turn: a u64 size, then what it wrote, each padded to 16 bytes. */
    ash_bytes host_state;
} ash__checkpoint;

static inline const unsigned char *ash__undone_rows(const ash__checkpoint *checkpoint,
                                                    const ash__undo *undo) {
    return undo->shadow.rows ? undo->shadow.rows : checkpoint->undone_rows.data + undo->offset;
}

typedef struct ash__checkpoints {
    ash__checkpoint *ring; /* NULL until the first checkpoint. */
    uint32_t capacity;     /* One more than the host may keep, for a borrowed checkpoint. */
    uint32_t first;
    uint32_t count;
    uint64_t last_number;
    uint64_t shadowed_at; /* The shadows equal the live rows but for pages stamped after this. */
    ash__spares spares;

    ash_bytes host_state; /* Being gathered for the next checkpoint. */
    ash__entity_list removed;
    ash__entity_list revived;
} ash__checkpoints;

/* From 0, the oldest. */
static inline ash__checkpoint *ash__checkpoint_at(const ash__checkpoints *history, uint32_t index) {
    const uint32_t at = history->first + index;
    return &history->ring[at < history->capacity ? at : at - history->capacity];
}

/* Checkpoints are numbered from 1. With none, the newest is 0 and the oldest is the maximum. */
static inline uint64_t ash__newest_checkpoint(const ash__checkpoints *history) {
    return history->count ? ash__checkpoint_at(history, history->count - 1)->number : 0;
}

static inline uint64_t ash__oldest_checkpoint(const ash__checkpoints *history) {
    return history->count ? ash__checkpoint_at(history, 0)->number : UINT64_MAX;
}

/* Takes a checkpoint that replaces and evicts none of the host's. A restore of this tick finds it
 * first. Returning it by its number drops it, if it is still there, and any that are newer. */
ash_status ash__borrow_checkpoint(ash_world *world, ash_error *err);
void ash__return_checkpoint(ash__checkpoints *history, uint64_t number);

void ash__drop_checkpoints(ash__checkpoints *history);
void ash__checkpoints_release(ash__store *store);

/* The memory of all shadows and undo logs. */
size_t ash__checkpoint_bytes(const ash__store *store);

/* Works out again what follows from the rows of storages that were rewritten after `since`. */
void ash__rebuild_caches(ash__store *store, uint64_t since);

/* After the entities have been replaced: unlinks the host objects of those that are gone, and
 * links again those that checkpoint `number` brought back. After a load, that is 0, and
 * every entity counts as gone. Reserve first. */
bool ash__reserve_relinking(ash__store *store);
void ash__relink(ash__store *store, uint64_t number);

#endif
