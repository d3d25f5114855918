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

/* The tag of a request that has no answer yet. An answering system requires it. */
ASH_DECLARE(ash_pending);

/* There are no settings yet: pass NULL. */
typedef struct ash_requests_desc ash_requests_desc;

/* Adds "requests.sweep", which in ASH_CLEANUP cancels the requests whose caller is gone or parked.
 * Installing again changes nothing. */
ash_status ash_requests_install(ash_world *world, const ash_requests_desc *desc, ash_error *err);
extern const ash_module ash_requests_module;

/* Returns the request, or null on failure. With a null caller it lives until it is cancelled.
 * A null `value` means the default. In a world without this module it fails, and so does the tick
 * of a system that tries. Queued. */
ash_entity ash_request_raise_id(ash_world *world, ash_entity caller, const ash_component *type,
                                const void *value);
#define ash_request_raise(world, caller, T, ...)                                                   \
    ash_request_raise_id(world, caller, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* A request whose raising is still queued is pending. */
ash_request_state ash_request_poll(const ash_world *world, ash_entity request);

/* For the answering system, once it has written the answer. ASH_INVALID if the request is not
 * pending. Queued. */
ash_status ash_request_finish(ash_world *world, ash_entity request, bool succeeded);

/* Ends a request in any state: to give up, or once the answer has been read. Queued. */
ash_status ash_request_cancel(ash_world *world, ash_entity request);

#ifdef __cplusplus
}
#endif

#endif
