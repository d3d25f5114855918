/* roadmap.h: the way for a machine of some size, round walls, solids and machines that stand. */
#ifndef ASH_MOVEMENT_ROADMAP_H
#define ASH_MOVEMENT_ROADMAP_H

#include "sim/ai/pathfinder.h"
#include "sim/machines/machines/footprint.h"

/* A grid of points, each open if a disc of `radius` fits there. Point (0, 0) is at the origin. */
typedef struct ash__roadmap {
    ash_pathfinder *finder;
    ash_vec3 origin;
    float spacing;
    float radius;
    bool is_gentle;   /* Steep ground is closed too. */
    uint64_t terrain; /* A digest of what it was drawn from. */
} ash__roadmap;

/* A cache. All zero is empty. */
typedef struct ash__roadmaps {
    ASH_LIST(ash__roadmap) list;
    ash_pathfinder *plain;     /* All open, for a world with no terrain. */
    ASH_LIST(ash_cell) closed; /* The points that obstacles have closed for one search. */
} ash__roadmaps;

void ash__roadmaps_release(const ash_allocator *allocator, ash__roadmaps *maps);

typedef struct ash__trip {
    ash__nearby traveller; /* Who goes, from where, and among what. */
    float radius;
    ash_vec3 goal;
    float range;
    const ash_vec3 *course; /* Where it is heading already, or NULL. */
} ash__trip;

typedef enum ash__leg_kind {
    ASH__LEG_ONWARD = 0, /* The way goes on from its end. */
    ASH__LEG_LAST = 1,   /* It ends at the goal, or as near as there is room. */
    ASH__LEG_NONE = 2    /* There is no way. */
} ash__leg_kind;

typedef struct ash__leg {
    ash_vec3 end;
    ash__leg_kind kind;
} ash__leg;

/* A machine that squeezes through a gap keeps its centre this many half widths from the sides. */
#define ASH__SQUEEZE 1.15F

/* Returns about how wide a gap must be for a machine, allowing for the rounding of a roadmap. */
static inline float ash__narrowest_gap(ash_vec3 half) {
    return 2.25F * ASH__SQUEEZE * half.y;
}

/* Gives the first straight stretch of a trip. Fails only for want of memory. */
ash_status ash__first_leg(ash_world *world, ash__roadmaps *maps, const ash__trip *trip,
                          ash__leg *leg);

#endif
