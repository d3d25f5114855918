/* mass.h: the mass, centre and inertia of a set of blocks, for rigid bodies and for meshes. */
#ifndef ASH_MACHINES_MASS_H
#define ASH_MACHINES_MASS_H

#include "sim/machines/machines/layout.h"

/* What a block of each part of a blueprint weighs, as a multiple of the lightest there can be. */
typedef struct ash__masses {
    uint8_t of_part[ASH_MAX_BLOCK_KINDS];
    bool uniform;   /* They are all equal. */
    uint64_t whole; /* Their sum over all the blocks of the blueprint. */
} ash__masses;

ash__masses ash__masses_of(const ash_world *world, const ash__layout *layout);

/* Sums over blocks of their mass, times 1, each coordinate and each product of two. They are
 * integers, so that losing a block undoes it exactly. */
typedef struct ash__moments {
    uint64_t mass;
    uint64_t first[3];
    uint64_t squares[3];
    uint64_t products[3]; /* Of the other two axes. */
} ash__moments;

/* Adds some cells of a brick, or takes them away. The grid holds blocks of that layout. */
void ash__moments_change(ash__moments *total, const ash__masses *masses, const ash__layout *layout,
                         const ash__grid *grid, uint32_t brick, uint64_t cells, bool gained);
void ash__moments_add(ash__moments *total, const ash__moments *other);

typedef struct ash__mass {
    double kilograms;
    double centre[3];
    double inertia[3][3]; /* About the centre, for a mass of 1. */
} ash__mass;

/* The centre is in world units from `origin`, which is in grid space. */
ash__mass ash__mass_from(const ash__moments *sums, ash_vec3 cell_size, ash_vec3 origin);

/* ASH_INVALID if it is out of range. */
ash_status ash__mass_check(const ash_mass *given, ash_error *err);

/* Returns the kilograms that some blocks have of an ash_mass, which is that of their blueprint. */
static inline double ash__mass_share(const ash_mass *given, const ash__masses *masses,
                                     const ash__moments *sums) {
    return (double)given->kilograms * ((double)sums->mass / (double)masses->whole);
}

#endif
