/* history.h: the ring of checkpoints.
 *
 * Every sheet has a shadow: its rows at the newest checkpoint. Taking a checkpoint brings the
 * changed pages of the shadows up to date, and keeps what they held as the undo log of the
 * checkpoint before. A restore plays undo logs into the shadows, then copies changed pages back. */
#ifndef ASH_HISTORY_H
#define ASH_HISTORY_H

#include "store.h"

/* Rows that a shadow held. With no column, it is the shadow's count instead, in `rows.end`. */
typedef struct ash__undo {
    ash__sheet *sheet;
    ash__column *column;
    ash__run rows;
    size_t offset;
} ash__undo;

typedef struct ash__checkpoint {
    uint64_t number;
    ash__globals globals;
    uint64_t pictured_ticks;

    /* Played backwards, these turn the next checkpoint's shadows into this one's. */
    ASH_LIST(ash__undo) undos;
    ash_bytes undone_rows;

    /* For each extension in turn: a u64 size, then what it wrote, each padded to 16 bytes. */
    ash_bytes host_state;
} ash__checkpoint;

struct ash__history {
    ash__checkpoint *ring;
    uint32_t capacity;
    uint32_t first;
    uint32_t count;
    uint64_t last_number;
    uint64_t shadowed_at; /* The shadows equal the live rows but for pages stamped after this. */

    ash_bytes host_state; /* Being gathered for the next checkpoint. */
    ash__entity_list removed;
    ash__entity_list revived;
};

enum { ASH__HOST_STATE_ALIGN = 16 };

/* From 0, the oldest. */
static inline ash__checkpoint *ash__checkpoint_at(const ash__history *history, uint32_t index) {
    const uint32_t at = history->first + index;
    return &history->ring[at < history->capacity ? at : at - history->capacity];
}

/* Steps through the sheets that may differ from their shadows; NULL starts and ends. */
static inline ash__sheet *ash__next_unshadowed(const ash__store *store, const ash__sheet *sheet) {
    ash__sheet *next = sheet ? sheet->older : store->book.newest;
    while (next && next->local && next->newest_stamp > store->history->shadowed_at) {
        next = next->older;
    }
    return next && next->newest_stamp > store->history->shadowed_at ? next : NULL;
}

static inline size_t ash__run_bytes(const ash__column *column, ash__run rows) {
    return ash__column_bytes(column, rows.end) - ash__column_bytes(column, rows.first);
}

/* ---- restore.c ---- */

/* Works out again what follows from the rows of sheets that were rewritten after `since`. */
void ash__rebuild_caches(ash__store *store, uint64_t since);

/* After the entities have been replaced: unlinks the host objects of those that are gone, and
 * links again those that checkpoint `number` brought back. After a load, that is 0, and
 * every entity counts as gone. Reserve first. */
bool ash__reserve_relinking(ash__store *store);
void ash__relink(ash__store *store, uint64_t number);

#endif
