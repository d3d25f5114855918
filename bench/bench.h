/* bench.h: what every workload shares. A workload sets up, times ROUNDS rounds, checks its own
 * outcome outside the timer, and reports the median. */
#ifndef BENCH_H
#define BENCH_H

#include "ecs/ecs.h"

enum { ROUNDS = 15, WARM_UP_ROUNDS = 4, PASSES = 10 };

typedef struct bench_options {
    const char *maps;    /* A folder of Moving AI maps, or NULL for generated ones. */
    const void *variant; /* That of the workload that is running. */
} bench_options;

typedef struct bench_result {
    double value;
    uint64_t checksum;
} bench_result;

typedef struct workload {
    const char *name;
    const char *unit;
    bench_result (*run)(const bench_options *options);
    const char *against; /* A workload that the table divides this one by, or NULL. */
    bool on_request;     /* Too slow for `make bench`: runs only when named. */
    const void *variant; /* Tells apart the workloads that share one `run`. */
} workload;

/* Each file of workloads gives one list, ended by an entry with no name, and main.c names it. */

/* CPU time of the process, summed over any number of spans a round. */
typedef struct timer {
    double nanoseconds[ROUNDS];
} timer;

double cpu_nanoseconds(void);
double wall_nanoseconds(void);
void timer_start(timer *clock, uint32_t round);
void timer_stop(timer *clock, uint32_t round);

void sort_doubles(double *values, size_t count);

/* The median in nanoseconds, after the warm-up rounds. */
double timer_median(const timer *clock);

/* Times rounds of PASSES loops over a query, and returns the nanoseconds of one loop. */
double time_passes(ash_world *world, const ash_query_desc *desc, void (*pass)(ash_iter *it));

/* Keeps freed memory in the process, so that no round pays for page faults; and the bytes in use.
 * Both need glibc: elsewhere they do nothing and give 0. */
void keep_heap_warm(void);
size_t heap_bytes(void);

/* Ends the program if a workload's set-up or outcome is wrong. */
#define REQUIRE(condition) ((condition) ? (void)0 : bench_fail(#condition, __FILE__, __LINE__))
#define REQUIRE_OK(call) REQUIRE((call) == ASH_OK)
_Noreturn void bench_fail(const char *condition, const char *file, int line);

/* Zeroed memory, or the end of the program. Release it with free. */
void *bench_allocate(size_t count, size_t size);

/* Returns 0..count-1 in the shuffled order that the workloads define. Release it with free. */
uint32_t *shuffled_order(uint32_t count);

/* splitmix64's first output from this state. */
static inline uint64_t mix(uint64_t state) {
    return ash_rng_next(&(ash_rng){state});
}

/* The 24 components that a benchmark's block carries: arrays of 1, 3, 4 and 8 words, six of each,
 * in a field named `word`. */
enum { BLOCK_COMPONENTS = 24 };
extern const ash_component block_components[BLOCK_COMPONENTS];

/* The system pass, C7 += C6, for a query of block_pass_query. */
void block_pass(ash_iter *it);
extern const ash_query_desc block_pass_query;

/* Adds the three listeners, which add word 0 of C1, C8 and C12 of each deactivated block to `sum`.
 */
void add_block_listeners(ash_world *world, uint64_t *sum);

#endif
