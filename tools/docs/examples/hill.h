/* hill.h: whatever stands on the hill scores a point in each tick. */
#pragma once
#include "check.h"
#include "sim/base/motion.h"

enum { HILL_RADIUS = 6 };

ASH_STRUCT(Score, (int32_t, points));
ASH_DEFINE(Score, ASH_REPLICATED);

static void score_hill(ash_iter *it) {
    const ash_transform *transform = ash_read(it, ash_transform);
    Score *score = ash_write(it, Score);

    ASH_EACH(it, row) {
        if (ash_vec3_length(transform[row].position) < HILL_RADIUS) {
            score[row].points++;
        }
    }
}

static const ash_system_desc hill_system = {
    .name = "score_hill",
    .run = score_hill,
    .query.terms = {ASH_READ(ash_transform), ASH_WRITE(Score)},
    .after = {"motion.integrate", "?physics.step"},
};
