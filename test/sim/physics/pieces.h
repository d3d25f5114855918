/* pieces.h: ways to find, hit and examine the blocks of machines and fragments alike. */
#ifndef TEST_PIECES_H
#define TEST_PIECES_H

#include "test/sim/physics/yard.h"

enum { MOST_PIECES = 512 };

typedef struct piece_list {
    ash_entity items[MOST_PIECES];
    uint32_t count;
} piece_list;

/* These take every entity that has an ash_fragment. The second fails unless there is just one. */
piece_list list_fragments(ash_world *world);
ash_entity only_fragment(ash_world *world);

const ash_blueprint *piece_blueprint(const ash_world *world, ash_entity piece);

/* Writes whether it has each block of its blueprint, and returns how many. `alive` may be NULL. */
uint32_t piece_blocks(ash_world *world, ash_entity piece, bool *alive);

/* Returns where the middle of a block is, in the world. */
ash_vec3 piece_point(const ash_world *world, ash_entity piece, uint32_t block);

/* Raises a blast on just one cell. */
void piece_hit(ash_world *world, ash_entity piece, int x, int y, int z, uint16_t damage);

/* A solid bar along x, with its core at the origin. */
ash_asset load_bar(ash_world *world, int length, int side);

/* Destroy a bar's blocks at one x, and sever them from those beyond. */
void blast_across(ash_world *world, ash_entity piece, int x);
void saw_across(ash_world *world, ash_entity piece, int x);

#endif
