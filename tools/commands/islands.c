/* islands.c: sorts a model's cells, and joins those that touch with a union-find. */
#include "tools/commands/islands.h"

#include "ecs/support.h"

/* A cell's key is its z, y and x. None is ever 65,535, so a step along one never carries. */
enum { AXES = 3, AXIS_BITS = 16, AXIS_VALUES = 1 << AXIS_BITS };

_Static_assert((long)ASH_MAX_VOX_SIZE < (long)AXIS_VALUES, "a coordinate fits, with one to spare");

/* One stable pass of a radix sort. */
static void sort_by_axis(const uint64_t *from, uint32_t count, uint32_t axis, uint32_t *starts,
                         uint64_t *to) {
    memset(starts, 0, (AXIS_VALUES + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        starts[(uint16_t)(from[i] >> axis * AXIS_BITS) + 1]++;
    }
    for (uint32_t i = 0; i < AXIS_VALUES; i++) {
        starts[i + 1] += starts[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        to[starts[(uint16_t)(from[i] >> axis * AXIS_BITS)]++] = from[i];
    }
}

static uint64_t root_of(uint64_t *parents, uint64_t cell) {
    while (parents[cell] != cell) {
        parents[cell] = parents[parents[cell]];
        cell = parents[cell];
    }
    return cell;
}

/* Returns how many times it made two islands one. */
static uint32_t join_along(const uint64_t *keys, uint32_t count, uint32_t axis, uint64_t *parents) {
    uint32_t joins = 0;

    for (uint32_t i = 0, ahead = 0; i < count; i++) {
        const uint64_t wanted = keys[i] + (UINT64_C(1) << axis * AXIS_BITS);
        while (ahead < count - 1 && keys[ahead] < wanted) {
            ahead++;
        }

        if (keys[ahead] == wanted) {
            const uint64_t here = root_of(parents, i);
            const uint64_t there = root_of(parents, ahead);
            joins += here != there;
            parents[ASH_MAX(here, there)] = ASH_MIN(here, there);
        }
    }
    return joins;
}

ash_status islands_count(const ash_vox *vox, uint32_t *islands, ash_error *err) {
    const uint32_t count = vox->block_count;
    uint64_t *keys = ash_obtain(NULL, count + (size_t)1, sizeof *keys);
    uint64_t *spare = ash_obtain(NULL, count + (size_t)1, sizeof *spare);
    uint32_t *starts = ash_obtain(NULL, AXIS_VALUES + 1, sizeof *starts);
    const bool obtained = keys && spare && starts;

    if (obtained) {
        for (uint32_t i = 0; i < count; i++) {
            const ash_vox_block block = vox->blocks[i];
            spare[i] = ((uint64_t)block.z << AXIS_BITS | block.y) << AXIS_BITS | block.x;
        }
        sort_by_axis(spare, count, 0, starts, keys);
        sort_by_axis(keys, count, 1, starts, spare);
        sort_by_axis(spare, count, 2, starts, keys);

        *islands = count;
        for (uint32_t i = 0; i < count; i++) {
            spare[i] = i;
        }
        for (uint32_t axis = 0; axis < AXES; axis++) {
            *islands -= join_along(keys, count, axis, spare);
        }
    }

    ash_release(NULL, keys, count + (size_t)1, sizeof *keys);
    ash_release(NULL, spare, count + (size_t)1, sizeof *spare);
    ash_release(NULL, starts, AXIS_VALUES + 1, sizeof *starts);
    return obtained ? ASH_OK : ash_no_memory(err);
}
