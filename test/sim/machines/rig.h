/* rig.h: small models for the tests of machines, and ways to place, hit and examine them. */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "sim/machines/machines.h"
#include "test/support/test.h"

/* The colours that rig_load maps. */
enum { ARMOUR = 1, GUN = 2, WHEEL = 3, CORE = 4, SEAT = 5 };

enum { RIG_SIDE = 24, RIG_MOST_BLOCKS = RIG_SIDE * RIG_SIDE * RIG_SIDE };

/* Colours by x, y and z, where 0 is empty. */
typedef struct rig_model {
    uint8_t colours[RIG_SIDE][RIG_SIDE][RIG_SIDE];
} rig_model;

/* Fills from a corner, by a size. */
void rig_fill(rig_model *model, int x, int y, int z, int length, int width, int height, int colour);

/* A 9 x 5 x 3 hull with a core at (4, 2, 2), on four wheels at the corners of z = 0, with a seat at
 * (4, 2, 4) that carries a barrel of four gun blocks to (8, 2, 5) by way of (4, 2, 5). */
enum { CAR_BLOCKS = 9 * 5 * 3 + 4 + 2 + 4 };
rig_model rig_car(void);

/* Fills `percent` of the cells of a cube at random, with every colour but the core's. */
rig_model rig_random(ash_rng *rng, int side, uint32_t percent);

void rig_put(ash_bytes *bytes, const void *data, size_t size);
void rig_put_u32(ash_bytes *bytes, uint32_t value);

/* Returns a .vox file. Release it. */
ash_bytes rig_vox(const rig_model *model);

ash_asset rig_try_load(ash_world *world, const rig_model *model, ash_error *err);
ash_asset rig_load(ash_world *world, const rig_model *model);

/* Fails the test unless the two have the same blocks, kinds, anchors, place and palette. */
void rig_assert_alike(const ash_blueprint *first, const ash_blueprint *second);

/* Writes a blueprint as a .vox file, and returns what that loads as, which must be alike. */
ash_asset rig_round_trip(ash_world *world, ash_asset blueprint);

/* Takes a machine, and places it so that its cells are the world's. */
ash_entity rig_place(ash_world *world, ash_asset blueprint);

/* Raises a blast that destroys just that cell of a machine so placed. */
void rig_snipe(ash_world *world, int x, int y, int z);

uint32_t rig_block_at(const ash_blueprint *blueprint, int x, int y, int z);
const ash_blueprint *rig_blueprint_of(const ash_world *world, ash_entity machine);

/* Writes whether each block is alive, and returns how many are. `alive` may be NULL. */
uint32_t rig_alive(ash_world *world, ash_entity machine, bool *alive);

/* A test that finds a new world with machines installed in *state. */
#define machine_test(test) cmocka_unit_test_setup_teardown(test, set_up_machines, tear_down_world)
int set_up_machines(void **state);

ash_world *rig_world(const ash_world_desc *desc, const ash_machines_desc *machines);

#endif
