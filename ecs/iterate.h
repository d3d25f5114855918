/* iterate.h: walking a query, for the schedule, and what a cursor says about its walk. */
#ifndef ASH_ITERATE_H
#define ASH_ITERATE_H

#include "store.h"

/* A cursor's `walk`: its kind, and some flags. */
enum {
    ASH__WALK_DONE = 0,
    ASH__WALK_LIST = 1,   /* The query's cached tables. */
    ASH__WALK_GROUP = 2,  /* One group's tables. */
    ASH__WALK_SET = 3,    /* The members of the query's sparse set. */
    ASH__WALK_LEVELS = 4, /* The levels of the query's hierarchy. */
    ASH__WALK_PIECE = 5,  /* Only the rows already in the cursor. */
    ASH__WALK_KIND = 7,

    ASH__IN_ONE_GROUP = 8,
    ASH__WANTS_CHANGES = 16,
    ASH__NOTES_CHANGES = 32, /* At its end, the query has seen everything up to `until`. */
    ASH__UNFILTERED = 64,    /* Only the active bit can hide a row. */
    ASH__WALK_FAILED = 128
};

/* Differs after every change to the set or the links that the query's order comes from. */
static inline uint64_t ash__turnover(const ash__store *store, const ash__query *query) {
    return query->driver ? query->driver->set.storage.count + 2 * query->driver->set.erasures
                         : store->types.family->set.storage.newest_stamp;
}

void ash__iter_start(ash_iter *it, ash_world *world, ash__query *query);

/* The whole loop: start, and call `run` for each batch. */
void ash__for_each_batch(ash_iter *it, ash_world *world, ash__query *query,
                         void (*run)(ash_iter *it));

/* Starts a loop over some rows of one table, as a piece of the loop `whole`. */
void ash__iter_start_piece(ash_iter *it, ash_world *world, const ash_iter *whole,
                           ash__table_slice slice);

/* Steps a loop to its next table, and returns NULL after the last. */
ash__table *ash__next_table(ash_iter *it);

#endif
