/* yard.h: worlds, bodies and grounds for the tests of physics, and ways to measure them. */
#ifndef TEST_YARD_H
#define TEST_YARD_H

#include "sim/physics/physics.h"
#include "test/sim/machines/rig.h"

#define YARD_BLOCK 0.25F
#define YARD_GRAVITY 9.81F
enum { SECOND = 60 };

/* These print the number, and fail on NaN. */
#define assert_between(value, low, high)                                                           \
    yard_check((double)(value), (double)(low), (double)(high), #value, __FILE__, __LINE__)
#define assert_near(value, expected, error)                                                        \
    assert_between(value, (expected) - (error), (expected) + (error))
#define assert_below(value, most) assert_between(value, -INFINITY, most)
#define assert_above(value, least) assert_between(value, least, INFINITY)
void yard_check(double value, double low, double high, const char *text, const char *file,
                int line);

/* A test that finds a new world with physics installed in *state. */
#define physics_test(test) cmocka_unit_test_setup_teardown(test, set_up_physics, tear_down_world)
int set_up_physics(void **state);
ash_world *yard_world(const ash_world_desc *desc);

/* A resource that gives a world a ground of 64 by 64 cells of a metre, around the origin. */
typedef enum yard_land {
    YARD_SLOPE, /* Rises by `size` for each metre of x. */
    YARD_HILL,  /* Level up to x = 0, a slope of `size` up to x = 12, and then level again. */
    YARD_SPIKE, /* One cell of height `size`, whose middle is the origin. */
    YARD_WALL,  /* A wall of height `size`, from x = 9.5 to 10.5. */
    YARD_ROUGH  /* Random heights up to `size`, with a wall all round, at 8.5 from the origin. */
} yard_land;
void yard_set_land(ash_world *world, yard_land land, float size);

ash_asset yard_cuboid(ash_world *world, int length, int width, int height);

/* Dynamic bodies: a machine whose blocks are YARD_BLOCK across, and a solid. */
ash_entity yard_machine(ash_world *world, ash_asset blueprint, ash_vec3 position);
ash_entity yard_crate(ash_world *world, ash_vec3 half_size, ash_vec3 position);

void yard_keep_awake(ash_world *world, ash_entity body);
void yard_turn(ash_world *world, ash_entity body, ash_vec3 axis, float angle);
void yard_throw(ash_world *world, ash_entity body, ash_vec3 velocity);

/* Returns where the middle of a machine's cell is, and raises a blast that takes just that. */
ash_vec3 yard_cell(const ash_world *world, ash_entity machine, int x, int y, int z);
void yard_snipe(ash_world *world, ash_entity machine, int x, int y, int z);

ash_vec3 position_of(const ash_world *world, ash_entity body);
ash_vec3 velocity_of(const ash_world *world, ash_entity body);
float speed_of(const ash_world *world, ash_entity body);
float heading_of(const ash_world *world, ash_entity body);
float uprightness_of(const ash_world *world, ash_entity body); /* The z of its own z axis. */
bool is_asleep(const ash_world *world, ash_entity body);
ash_mass_properties mass_of(ash_world *world, ash_entity body);
ash_vec3 centre_of(ash_world *world, ash_entity body);

/* About the origin. */
ash_vec3 angular_momentum_of(ash_world *world, ash_entity body);

/* Of motion and of height. */
float energy_of(ash_world *world, ash_entity body);

/* Runs the ticks, and returns the greatest speed that the body had. */
float yard_top_speed(ash_world *world, ash_entity body, uint32_t ticks);

/* Returns the height above the ground of the lowest middle of a living block, or of a solid. */
float yard_clearance(ash_world *world, ash_entity body);

/* Counts the living blocks of a machine whose middles are inside the other machine or solid. */
uint32_t yard_blocks_inside(ash_world *world, ash_entity machine, ash_entity other);

#endif
