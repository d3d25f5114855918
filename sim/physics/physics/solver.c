/* solver.c: sequential impulses with soft constraints, in substeps.
 *
 * Each substep applies forces and the last impulses, solves with a bias that pushes overlaps out,
 * moves the bodies, and solves again without it, so that pushing out leaves no speed behind.
 * Separations follow the bodies' motion with the lever arms fixed. */
#include "sim/physics/physics/solver.h"

#include "sim/physics/physics/contact.h"

#define MAX_PUSH_SPEED 3.0F

/* A pair's velocities, held in registers while its points are solved. */
typedef struct couple {
    ash__motion velocities[2];
    v4 inverse_masses[2];
} couple;

static ASH__HOT couple load(const ash__stage *stage, const ash__pair *pair) {
    const ash__rigid *first = &stage->bodies[pair->bodies[0]];
    const ash__rigid *second = &stage->bodies[pair->bodies[1]];

    return (couple){{first->velocity, second->velocity},
                    {v4_all(first->inverse_mass), v4_all(second->inverse_mass)}};
}

static ASH__HOT void store(const ash__stage *stage, const ash__pair *pair, const couple *both) {
    ash__rigid *second = &stage->bodies[pair->bodies[1]];

    stage->bodies[pair->bodies[0]].velocity = both->velocities[0];
    if (second->is_dynamic) {
        second->velocity = both->velocities[1];
    }
}

static ASH__HOT void apply(couple *both, const ash__row *row, float impulse) {
    const v4 push = v4_scale(row->axis, impulse);
    ash__motion *first = &both->velocities[0];
    ash__motion *second = &both->velocities[1];

    first->linear = v4_add(first->linear, v4_mul(push, both->inverse_masses[0]));
    first->angular = v4_along(first->angular, row->turns[0], impulse);
    second->linear = v4_sub(second->linear, v4_mul(push, both->inverse_masses[1]));
    second->angular = v4_sub(second->angular, v4_scale(row->turns[1], impulse));
}

/* ---- One point ---- */

/* Changes the normal impulse so that the point opens at `speed`, but never pulls. */
static ASH__HOT void push(couple *both, ash__constraint *point, float speed, float leak) {
    const float shortfall = speed - ash__row_measure(&point->rows[0], both->velocities);
    const float wanted = (1 - leak) * (point->impulses[0] + point->normal_mass * shortfall);
    const float impulse = ASH_MAX(wanted, 0);

    if (impulse != point->impulses[0]) {
        apply(both, &point->rows[0], impulse - point->impulses[0]);
        point->impulses[0] = impulse;
    }
}

static ASH__HOT void rub(couple *both, ash__constraint *point) {
    float *impulses = point->impulses;
    const float limit = point->friction * impulses[0];
    if (limit == 0 && impulses[1] == 0 && impulses[2] == 0) {
        return;
    }

    float first = point->slip[0] - ash__row_measure(&point->rows[1], both->velocities);
    float second = point->slip[1] - ash__row_measure(&point->rows[2], both->velocities);
    first = impulses[1] + point->tangent_mass * first;
    second = impulses[2] + point->tangent_mass * second;

    const float square = first * first + second * second;
    if (square > limit * limit) {
        const float share = limit / sqrtf(square);
        first *= share;
        second *= share;
    }

    apply(both, &point->rows[1], first - impulses[1]);
    apply(both, &point->rows[2], second - impulses[2]);
    impulses[1] = first;
    impulses[2] = second;
}

/* ---- One pair ---- */

static void warm_start(const ash__stage *stage, const ash__pair *pair) {
    ash__constraint *point = ash__constraints_of(pair);
    couple both = load(stage, pair);

    for (uint32_t i = 0; i < pair->count; i++, point++) {
        if (ash__is_impact(point)) {
            memset(point->impulses, 0, sizeof point->impulses);
        } else if (point->impulses[0] > 0) {
            apply(&both, &point->rows[0], point->impulses[0]);
            apply(&both, &point->rows[1], point->impulses[1]);
            apply(&both, &point->rows[2], point->impulses[2]);
        }
    }
    store(stage, pair, &both);
}

static void solve(const ash__stage *stage, const ash__pair *pair, float elapsed) {
    const ash__motion moved[2] = {stage->bodies[pair->bodies[0]].moved,
                                  ash__moved(&stage->bodies[pair->bodies[1]], elapsed)};
    const float per_second = 1 / stage->substep;
    ash__constraint *point = ash__constraints_of(pair);
    couple both = load(stage, pair);

    for (uint32_t i = 0; i < pair->count; i++, point++) {
        const float gap = point->separation + ash__row_measure(&point->rows[0], moved);
        const float speed = -gap * point->softness.rate;

        if (gap > 0) {
            push(&both, point, -gap * per_second, point->is_spring ? 1 : 0);
        } else {
            push(&both, point, ASH_MIN(speed, point->is_spring ? INFINITY : MAX_PUSH_SPEED),
                 point->softness.leak);
        }
    }
    store(stage, pair, &both);
}

/* A spring's push is real, so it stays. A point that has yet to touch is left for the substep in
 * which it does, so that a hit is not split between two ticks. */
static void relax(const ash__stage *stage, const ash__pair *pair, float elapsed) {
    const ash__motion moved[2] = {stage->bodies[pair->bodies[0]].moved,
                                  ash__moved(&stage->bodies[pair->bodies[1]], elapsed)};
    const float per_second = 1 / stage->substep;
    ash__constraint *points = ash__constraints_of(pair);
    couple both = load(stage, pair);

    for (ash__constraint *point = points; point < points + pair->count; point++) {
        const float gap = point->separation + ash__row_measure(&point->rows[0], moved);

        if (!point->is_spring && (point->impulses[0] > 0 || gap <= 0)) {
            push(&both, point, -ASH_MAX(gap, 0) * per_second, 0);
        }
        point->total += point->impulses[0];
    }
    for (ash__constraint *point = points; point < points + pair->count; point++) {
        rub(&both, point);
    }
    store(stage, pair, &both);
}

/* Works on the tick's whole impulse, and leaves the warm start as it is. */
static void bounce(const ash__stage *stage, const ash__pair *pair) {
    const float share = ASH_MAX(stage->bodies[pair->bodies[0]].material.bounce,
                                stage->bodies[pair->bodies[1]].material.bounce);
    ash__constraint *points = ash__constraints_of(pair);
    couple both = load(stage, pair);

    for (uint32_t pass = 0; share > 0 && pass < 8; pass++) {
        for (ash__constraint *point = points; point < points + pair->count; point++) {
            if (ash__is_impact(point) && point->total > 0) {
                const float warm = point->impulses[0];

                point->impulses[0] = point->total;
                push(&both, point, share * point->closing, 0);
                point->total = point->impulses[0];
                point->impulses[0] = warm;
            }
        }
    }
    store(stage, pair, &both);
}

/* Adds up what the pair's constraints have done, before they are dropped. */
static void tally(ash__pair *pair) {
    const ash__constraint *point = ash__constraints_of(pair);

    for (uint32_t i = 0; i < pair->count; i++, point++) {
        if (point->total > 0) {
            pair->push = v4_along(pair->push, point->rows[0].axis, point->total);
            pair->impulse += point->total;
            pair->speed = ASH_MAX(pair->speed, point->closing);
        }
        if (point->total > pair->hardest) {
            pair->hardest = point->total;
            pair->position = point->position;
            pair->normal = point->rows[0].axis;
            memcpy(pair->places, point->places, sizeof pair->places);
        }
    }
}

/* ---- The island ---- */

#define EACH(item, array, first, next)                                                             \
    for (uint32_t item##_at = (first);                                                             \
         item##_at != ASH__NOWHERE && ((item) = &(array)[item##_at], true);                        \
         item##_at = (item)->next)

/* Contacts that were found for a whole tick of a violent hit let thin walls interlock. */
static bool is_renewed(const ash__stage *stage, const ash__pair *pair) {
    return stage->bodies[pair->bodies[0]].is_struck || stage->bodies[pair->bodies[1]].is_struck;
}

static void take_substep(const ash__stage *stage, ash__island island, float elapsed) {
    ash__rigid *body;
    ash__pair *pair;

    EACH(body, stage->bodies, island.first_body, next_in_island) {
        body->velocity = ash__motion_along(&body->velocity, &body->acceleration, stage->substep);
    }
    EACH(pair, stage->pairs, island.first_pair, next_in_island) {
        warm_start(stage, pair);
    }
    EACH(pair, stage->pairs, island.first_pair, next_in_island) {
        solve(stage, pair, elapsed);
    }

    EACH(body, stage->bodies, island.first_body, next_in_island) {
        ash__limit_velocity(body);
        body->moved = ash__motion_along(&body->moved, &body->velocity, stage->substep);
    }
    EACH(pair, stage->pairs, island.first_pair, next_in_island) {
        relax(stage, pair, elapsed + stage->substep);
    }
}

/* Marks the bodies that are struck, and drops the pairs that can do nothing in this tick. */
static void sift_pairs(const ash__stage *stage, ash__island *island) {
    ash__pair *pair;

    EACH(pair, stage->pairs, island->first_pair, next_in_island) {
        for (uint32_t side = 0; side < 2 && pair->is_violent; side++) {
            ash__rigid *body = &stage->bodies[pair->bodies[side]];
            if (body->is_dynamic) {
                body->is_struck = true;
            }
        }
    }

    uint32_t *link = &island->first_pair;
    while (*link != ASH__NOWHERE) {
        pair = &stage->pairs[*link];
        if (pair->count > 0 || is_renewed(stage, pair)) {
            link = &pair->next_in_island;
        } else {
            *link = pair->next_in_island;
        }
    }
}

bool ash__island_solve(const ash__stage *stage, ash__island island, ash__constraints *list) {
    ash__pair *pair;
    sift_pairs(stage, &island);

    for (uint32_t i = 0; i < stage->substep_count; i++) {
        const float elapsed = (float)i * stage->substep;

        EACH(pair, stage->pairs, island.first_pair, next_in_island) {
            if (is_renewed(stage, pair) && !ash__contact_renew(stage, pair, list, elapsed)) {
                return false;
            }
        }

        take_substep(stage, island, elapsed);

        EACH(pair, stage->pairs, island.first_pair, next_in_island) {
            if (is_renewed(stage, pair) || i + 1 == stage->substep_count) {
                bounce(stage, pair);
                tally(pair);
            }
        }
    }
    return true;
}
