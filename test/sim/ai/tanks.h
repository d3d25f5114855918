/* tanks.h: a small fighting machine, for tests that drive. */
#ifndef TEST_TANKS_H
#define TEST_TANKS_H

#include "sim/machines/machines.h"

enum { TANK_LENGTH = 10, TANK_WIDTH = 6, TANK_HEIGHT = 4 }; /* In blocks. */

/* Returns a hull on four wheels, with a core and a gun. */
ash_asset tank_blueprint(ash_world *world);

#endif
