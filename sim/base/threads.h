/* threads.h: a small thread pool, for a host that has none.
 *
 *     ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = 4}, NULL);
 *     ash_world *world =
 *         ash_world_create(&(ash_world_desc){.workers = ash_threads_workers(threads)}, NULL);
 *     ...
 *     ash_world_destroy(world);
 *     ash_threads_destroy(threads);
 */
#ifndef ASH_THREADS_H
#define ASH_THREADS_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_THREADS = 256 };

typedef struct ash_threads ash_threads;

typedef struct ash_threads_desc {
    /* Threads that work, the caller's included. 0 means one for each processor that the caller's
     * CPU affinity allows. */
    uint32_t count;
    ash_allocator allocator;
} ash_threads_desc;

/* Returns NULL on failure: ASH_LIMIT for too many threads, and ASH_IO when the system refuses one
 * or, like WASI, has none. A count of 1 works everywhere. `desc` may be NULL. */
ash_threads *ash_threads_create(const ash_threads_desc *desc, ash_error *err);

/* Ends the threads. A world that still has the pool goes on with its caller's thread alone, and the
 * memory goes with the last such world. No run may be in progress. Accepts NULL. */
void ash_threads_destroy(ash_threads *threads);

/* Returns the hook for ash_world_desc; for NULL, the hook of no threads. Worlds may share a pool:
 * a run that finds it busy does its tasks on its own thread. */
ash_workers ash_threads_workers(ash_threads *threads);

#ifdef __cplusplus
}
#endif

#endif
