/* planet.c: a flight at 450 m/s, 100 m above a planet of the Earth's size, at 60 frames a second.
 */
#include "sim/planet/planet.h"

#include "bench/bench.h"
#include "sim/base/threads.h"

enum { FRAMES = 1800, FINEST_LEVEL = 18 };

#define RADIUS 6371000.0

typedef struct flight {
    double median_ms;
    double longest_ms;
    double sharp; /* The share of frames with the finest level under the eye. */
    double growth;
    uint64_t built;
} flight;

static ash_dvec3 eye_at(const ash_planet *planet, uint32_t frame) {
    const double angle = 0.4 + frame * 7.5 / RADIUS;
    const ash_dvec3 up = {cos(angle), 0.8 * sin(angle), 0.6 * sin(angle)};
    const double radius = RADIUS + ash_planet_height(planet, up, NULL) + 100;
    return (ash_dvec3){up.x * radius, up.y * radius, up.z * radius};
}

static uint32_t level_under(const ash_planet_frame *frame, ash_dvec3 eye) {
    double least = HUGE_VAL;
    uint32_t level = 0;

    for (uint32_t i = 0; i < frame->drawn_count; i++) {
        const ash_dvec3 at = frame->drawn[i]->origin;
        const double distance = hypot(hypot(at.x - eye.x, at.y - eye.y), at.z - eye.z);
        level = distance < least ? frame->drawn[i]->level : level;
        least = fmin(least, distance);
    }
    return level;
}

static uint64_t settle(ash_patches *patches, ash_dvec3 eye) {
    uint64_t built = 0;
    for (ash_planet_frame frame = {0}; !frame.is_settled; built += frame.built) {
        REQUIRE_OK(ash_patches_update(patches, eye, &frame, NULL));
    }
    return built;
}

static flight fly(void) {
    static double times[FRAMES];
    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = RADIUS, .seed = 1}, NULL);
    ash_patches *patches = planet ? ash_patches_create(planet, NULL, NULL) : NULL;
    REQUIRE(patches);
    flight result = {.built = settle(patches, eye_at(planet, 0))};
    size_t count = 0;

    for (uint32_t number = 1; number <= FRAMES; number++) {
        const ash_dvec3 eye = eye_at(planet, number);
        const double began = cpu_nanoseconds();
        ash_planet_frame frame;
        REQUIRE_OK(ash_patches_update(patches, eye, &frame, NULL));

        times[count] = (cpu_nanoseconds() - began) / 1e6;
        count += frame.built > 0;
        result.built += frame.built;
        result.sharp += (level_under(&frame, eye) == FINEST_LEVEL) * 100.0 / (double)FRAMES;
        result.growth = number == FRAMES / 2 ? -(double)heap_bytes() : result.growth;
    }

    sort_doubles(times, count);
    result.median_ms = times[count / 2];
    result.longest_ms = times[count - 1];
    result.growth += (double)heap_bytes();
    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
    return result;
}

/* The variant is the offset of one of a flight's figures. */
static bench_result figure(const bench_options *options) {
    const flight result = fly();
    return (bench_result){
        *(const double *)((const char *)&result + *(const size_t *)options->variant), result.built};
}

static bench_result spike(const bench_options *options) {
    (void)options;
    const flight result = fly();
    return (bench_result){result.longest_ms / result.median_ms, result.built};
}

static bench_result from_nothing(const bench_options *options) {
    ash_threads *threads = ash_threads_create(options->variant, NULL);
    ash_planet *planet = ash_planet_create(&(ash_planet_desc){.radius = RADIUS, .seed = 1}, NULL);
    REQUIRE(threads && planet);
    ash_patches *patches = ash_patches_create(
        planet, &(ash_patches_desc){.workers = ash_threads_workers(threads)}, NULL);
    REQUIRE(patches);

    const double began = wall_nanoseconds();
    const uint64_t built = settle(patches, eye_at(planet, 0));
    const double each_us = (wall_nanoseconds() - began) / 1000 / (double)built;

    ash_patches_destroy(patches);
    ash_planet_destroy(planet);
    ash_threads_destroy(threads);
    return (bench_result){each_us, built};
}

const workload planet_workloads[] = {
    {"planet_update", "ms", figure, .variant = &(const size_t){offsetof(flight, median_ms)}},
    {"planet_longest", "times the median", .run = spike},
    {"planet_sharp", "% of frames", figure, .variant = &(const size_t){offsetof(flight, sharp)}},
    {"planet_growth", "bytes", figure, .variant = &(const size_t){offsetof(flight, growth)}},
    {"planet_build_2", "us a patch", from_nothing,
     .variant = &(const ash_threads_desc){.count = 2}},
    {"planet_build_1", "us a patch", from_nothing, "planet_build_2",
     .variant = &(const ash_threads_desc){.count = 1}},
    {0},
};
