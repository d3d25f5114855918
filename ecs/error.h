/* error.h: how a call is refused. A mistake is the programmer's, and aborts by default. A failure
 * during a tick is kept in the world's handle, and ends the tick when the system returns. */
#ifndef ASH_ERROR_H
#define ASH_ERROR_H

#include "store.h"

/* Reports a programmer's mistake, naming the running system, and gives ASH_INVALID. */
#define ash__mistake(store, ...) (ash__report_mistake(store, __VA_ARGS__), (ash_status)ASH_INVALID)
ASH__RARE void ash__report_mistake(const ash__store *store, const char *format, ...)
    ASH__PRINTF(2, 3);

/* Gives ASH_NO_MEMORY, and fails the tick if one is running: a system that carried on without its
 * change would leave this world out of step with its peers. */
ASH__RARE ash_status ash__out_of_memory(ash_world *world);

/* Fails unless no tick is running and nothing is queued. */
ash_status ash__require_rest(const ash_world *world, const char *call, ash_error *err);

/* Fails in a parallel piece, for a call that acts at once. */
static inline ash_status ash__require_main(const ash_world *world, const char *call) {
    return world->is_piece ? ash__mistake(world->store,
                                          "%s acts at once, so no parallel piece may call it", call)
                           : ASH_OK;
}

/* Fails in a presentation system or listener, for a call that changes state. */
static inline ash_status ash__require_author(const ash_world *world, const char *what) {
    return world->deferrals & ASH__PRESENTING
               ? ash__mistake(world->store,
                              "presentation may change only local components, and not %s", what)
               : ASH_OK;
}

/* Whether a write in place needs no check: it is not a piece's, a guess or presentation's. */
static ASH__HOT bool ash__writes_freely(const ash_world *world) {
    return !world->is_piece && !world->store->guesses.guessing &&
           !(world->deferrals & ASH__PRESENTING);
}

#endif
