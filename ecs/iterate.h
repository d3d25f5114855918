/* iterate.h: walking a query, for the schedule. */
#ifndef ASH_ITERATE_H
#define ASH_ITERATE_H

#include "query.h"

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
