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
    /* The number of threads that do work, including the caller's. 0 means one for each processor
     * that the caller's CPU affinity allows. */
    uint32_t count;
    ash_allocator allocator;
} ash_threads_desc;

/* Starts a pool. `desc` may be NULL. On failure it returns NULL, with ASH_LIMIT for more than
 * ASH_MAX_THREADS, or ASH_IO if the system cannot start a thread. WASI has no threads, but a count
 * of 1 works everywhere. */
ash_threads *ash_threads_create(const ash_threads_desc *desc, ash_error *err);

/* Stops the threads. No parallel system may be running. A world that still uses the pool continues
 * on its caller's thread alone, and the pool's memory is freed with the last such world. Accepts
 * NULL. */
void ash_threads_destroy(ash_threads *threads);

/* Returns the value for ash_world_desc.workers. For a NULL pool, that runs everything on the
 * calling thread. Several worlds may share a pool: one that finds it busy runs its tasks on its own
 * thread. */
ash_workers ash_threads_workers(ash_threads *threads);

#ifdef __cplusplus
}
#endif

#endif
