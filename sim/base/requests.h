/* requests.h: ask a question now, and let a dedicated system answer it over one or more ticks.
 *
 *     static void survey(ash_iter *it) {     // Terms: ASH_WRITE(Survey), ASH_READ(ash_pending).
 *         Survey *survey = ash_write(it, Survey);
 *         ASH_EACH(it, row) {
 *             if (++survey[row].progress == 10) {
 *                 ash_request_finish(it->world, it->entities[row], true);
 *             }
 *         }
 *     }
 *
 *     ash_entity request = ash_request_raise(world, scout, Survey, {0});
 *     if (ash_request_poll(world, request) == ASH_REQUEST_DONE) {     // In a later tick.
 *         use(ash_get(world, request, Survey));
 *         ash_request_cancel(world, request);
 *     }
 *
 * A request is an entity with ash_request and one component of yours, which holds the question,
 * the work so far and the answer. So it is saved and rolled back like any other state.
 */
#ifndef ASH_REQUESTS_H
#define ASH_REQUESTS_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ash_request_state {
    ASH_REQUEST_GONE = 0, /* Cancelled, or never raised. */
    ASH_REQUEST_PENDING = 1,
    ASH_REQUEST_DONE = 2,
    ASH_REQUEST_FAILED = 3
} ash_request_state;

typedef struct ash_request {
    ash_entity caller;
    uint64_t tick;  /* When it was raised. */
    uint32_t state; /* An ash_request_state. */
} ash_request;
ASH_DECLARE(ash_request);

/* The tag of a request that has no answer yet. Make it a term of the answering system. */
ASH_DECLARE(ash_pending);

/* This module has no settings, so pass NULL. */
typedef struct ash_requests_desc ash_requests_desc;

/* Installs the module. Its system "requests.sweep" runs in ASH_CLEANUP, and cancels the requests
 * whose caller is gone or parked. Installing it again does nothing. */
ash_status ash_requests_install(ash_world *world, const ash_requests_desc *desc, ash_error *err);
extern const ash_module ash_requests_module;

/* Creates a request with a copy of `value`, or with the default value if that is NULL, and returns
 * its entity. With a null caller, the request lives until it is cancelled. Returns a null handle if
 * the caller is gone, memory runs out or the module is not installed. A missing module also fails a
 * running tick. Queued. */
ash_entity ash_request_raise_id(ash_world *world, ash_entity caller, const ash_component *type,
                                const void *value);
#define ash_request_raise(world, caller, T, ...)                                                   \
    ash_request_raise_id(world, caller, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* Returns the request's state. A request whose creation is still queued is pending. */
ash_request_state ash_request_poll(const ash_world *world, ash_entity request);

/* Marks the request as done or failed. The answering system calls it after writing the answer.
 * Returns ASH_INVALID if the request is not pending, and ASH_STALE if it is gone. Queued. */
ash_status ash_request_finish(ash_world *world, ash_entity request, bool succeeded);

/* Despawns a request in any state. Call it to give up, or after you have read the answer. Returns
 * ASH_STALE if the request is already gone. Queued. */
ash_status ash_request_cancel(ash_world *world, ash_entity request);

#ifdef __cplusplus
}
#endif

#endif
