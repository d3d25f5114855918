/* harness.c: the clock and the shared random order. */
#define _POSIX_C_SOURCE 200809L
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

double cpu_nanoseconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

double wall_nanoseconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void timer_start(timer *clock, uint32_t round) {
    clock->nanoseconds[round] -= cpu_nanoseconds();
}

void timer_stop(timer *clock, uint32_t round) {
    clock->nanoseconds[round] += cpu_nanoseconds();
}

static int compare_doubles(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

void sort_doubles(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}

double timer_median(const timer *clock) {
    timer sorted = *clock;
    double *counted = sorted.nanoseconds + WARM_UP_ROUNDS;
    sort_doubles(counted, ROUNDS - WARM_UP_ROUNDS);
    return counted[(ROUNDS - WARM_UP_ROUNDS) / 2];
}

double time_passes(ash_world *world, const ash_query_desc *desc, void (*pass)(ash_iter *it)) {
    const ash_query query = ash_query_create(world, desc, NULL);
    REQUIRE(query.bits);
    timer clock = {{0}};

    for (uint32_t round = 0; round < ROUNDS; round++) {
        timer_start(&clock, round);
        for (uint32_t i = 0; i < PASSES; i++) {
            for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
                pass(&it);
            }
        }
        timer_stop(&clock, round);
    }
    return timer_median(&clock) / PASSES;
}

void keep_heap_warm(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

size_t heap_bytes(void) {
#ifdef __GLIBC__
    return mallinfo2().uordblks;
#else
    return 0;
#endif
}

_Noreturn void bench_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: the benchmark needs %s\n", file, line, condition);
    exit(1);
}

void *bench_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    REQUIRE(memory);
    return memory;
}

uint32_t *shuffled_order(uint32_t count) {
    uint32_t *order = bench_allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
    }

    /* ash_rng is splitmix64, which is what the workloads ask for. */
    ash_rng rng = {1};
    for (uint32_t i = count - 1; i > 0; i--) {
        const uint32_t other = (uint32_t)(ash_rng_next(&rng) % (i + 1));
        const uint32_t held = order[i];
        order[i] = order[other];
        order[other] = held;
    }
    return order;
}
