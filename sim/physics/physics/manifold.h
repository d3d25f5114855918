/* manifold.h: the points at which a pair touches, and the choice of the few that are solved. */
#ifndef ASH_PHYSICS_MANIFOLD_H
#define ASH_PHYSICS_MANIFOLD_H

#include "sim/physics/physics/rigid.h"

typedef enum ash__point_kind {
    ASH__RIGID,
    ASH__SLIPPERY,     /* Between shapes that are being parted. */
    ASH__PARTING,      /* The same, but acting through both centres. */
    ASH__FIRST_SPRING, /* Of a wheel of the first body, or of the second. */
    ASH__SECOND_SPRING
} ash__point_kind;

typedef struct ash__point {
    v4 position;
    v4 normal;
    float separation;
    uint32_t key;       /* The same from tick to tick while the same features touch. Odd. */
    uint32_t places[2]; /* In each collider. */
    ash__point_kind kind;
} ash__point;

enum {
    ASH__CLUSTERS = 12,
    ASH__CLUSTER_POINTS = 8,
    ASH__MAX_SPRINGS = 2 * ASH__MAX_WHEELS,
    ASH__MAX_POINTS = ASH__CLUSTERS * ASH__CLUSTER_POINTS + ASH__MAX_SPRINGS,
    ASH__PROBE_POINTS = 32, /* The most that one probe may add. */
    ASH__MANIFOLD_ROOM = 384
};

typedef struct ash__manifold {
    const ash__frame *axes; /* The first body's, along which extremes are chosen. */
    ash__impulses previous;

    /* Of the probes that are inside the other shape. */
    uint32_t inside_count;
    bool is_buried; /* One is below the outer layer of blocks. */
    float depth;    /* Of the deepest. */
    v4 exits;       /* The sum of their nearest ways out. */
    uint32_t inside_places[2];
    v4 inside_position;

    /* The points that are always kept: springs, or the one that parts the pair. */
    uint32_t extra_count;
    ash__point extras[ASH__MAX_SPRINGS];

    uint32_t count;
    ash__point points[ASH__MANIFOLD_ROOM];
} ash__manifold;

void ash__manifold_start(ash__manifold *manifold, const ash__frame *axes, ash__impulses previous);

/* Keeps at most ASH__CLUSTER_POINTS points for each of ASH__CLUSTERS directions. */
void ash__manifold_reduce(ash__manifold *manifold);

/* Makes room for one probe's points. */
static ASH__HOT void ash__manifold_fit(ash__manifold *manifold) {
    if (ASH__UNLIKELY(manifold->count > ASH__MANIFOLD_ROOM - ASH__PROBE_POINTS)) {
        ash__manifold_reduce(manifold);
    }
}

/* Keeps the nearest of each wheel's. */
void ash__manifold_add_spring(ash__manifold *manifold, const ash__point *spring);

/* Once every probe is in: follows the pair's overlap over that many seconds, and if the two are
 * stuck in each other, leaves only the points that part them. */
void ash__manifold_part(ash__manifold *manifold, const ash__placement places[2],
                        ash__overlap *overlap, float seconds);

/* Returns the impulse that the point had, or NULL. */
static ASH__HOT const ash__impulse *ash__impulse_find(ash__impulses impulses, uint32_t key) {
    for (uint32_t i = 0; i < impulses.count; i++) {
        if (impulses.items[i].key == key) {
            return &impulses.items[i];
        }
    }
    return NULL;
}

/* Two keys that collide only spoil a warm start. */
static ASH__HOT uint32_t ash__point_key(uint32_t probe, uint32_t feature) {
    return 2 * (probe * 0x9e3779b1U + feature) + 1;
}

static inline uint32_t ash__spring_key(uint32_t side, uint32_t wheel) {
    return ash__point_key(UINT32_MAX, 1 + ASH__MAX_WHEELS * side + wheel);
}

#endif
