/* yard.c: worlds, bodies and grounds for the tests of physics, and ways to measure them. */
#include "test/sim/physics/yard.h"

void yard_check(double value, double low, double high, const char *text, const char *file,
                int line) {
    if (!(value >= low && value <= high)) {
        print_error("%s is %g, and not from %g to %g\n", text, value, low, high);
        _fail(file, line);
    }
}

/* ---- Worlds ---- */

ASH_STRUCT(Land, (uint32_t, kind), (float, size));
ASH_DEFINE(Land, ASH_RESOURCE);

enum { LAND_SIDE = 64 };

static ash_ground_cell land_cell(const ash_ground *ground, int32_t column, int32_t row) {
    const Land *land = ground->data[0];
    const int32_t x = column - LAND_SIDE / 2;
    const int32_t y = row - LAND_SIDE / 2;
    ash_rng rng = {(uint64_t)column + LAND_SIDE * (uint64_t)row};

    switch (land->kind) {
    case YARD_SLOPE:
        return (ash_ground_cell){land->size * (float)x, 0};
    case YARD_HILL:
        return (ash_ground_cell){land->size * ash_clamp((float)x, 0, 12), 0};
    case YARD_SPIKE:
        return (ash_ground_cell){x == 0 && y == 0 ? land->size : 0, 0};
    case YARD_WALL:
        return (ash_ground_cell){0, x == 10 ? land->size : 0};
    default:
        return (ash_ground_cell){ash_rng_float(&rng, 0, land->size),
                                 x * x == 81 || y * y == 81 ? 50 : 0};
    }
}

static bool provide_land(const ash_world *world, ash_ground *ground) {
    const Land *land = ash_resource(world, Land);
    const float corner = -(LAND_SIDE + 1) / 2.0F;

    if (land) {
        *ground =
            (ash_ground){corner,    corner,
                         1,         LAND_SIDE,
                         LAND_SIDE, land_cell,
                         {land},    .revision = land->kind + 8 * (uint64_t)(1000 * land->size)};
    }
    return land != NULL;
}

void yard_set_land(ash_world *world, yard_land land, float size) {
    assert_ok(ash_set(world, ASH_WORLD, Land, {land, size}));
}

ash_world *yard_world(const ash_world_desc *desc) {
    ash_world *world = ash_world_create(desc, NULL);

    assert_non_null(world);
    assert_ok(ash_physics_install(world, NULL, NULL));
    assert_ok(ash_register(world, ASH_ID(Land), NULL));
    assert_ok(ash_ground_provide(world, provide_land, NULL));
    return world;
}

int set_up_physics(void **state) {
    *state = yard_world(NULL);
    return 0;
}

/* ---- Bodies ---- */

ash_asset yard_cuboid(ash_world *world, int length, int width, int height) {
    rig_model model = {0};

    rig_fill(&model, 0, 0, 0, length, width, height, ARMOUR);
    return rig_load(world, &model);
}

ash_entity yard_machine(ash_world *world, ash_asset blueprint, ash_vec3 position) {
    const ash_machine_desc desc = {.blueprint = blueprint,
                                   .position = position,
                                   .block_size = YARD_BLOCK,
                                   .values = ASH_VALUES(ASH_DEFAULT(ash_body))};
    const ash_entity machine = ash_pool_take(world, &desc, NULL);

    assert_true(machine.bits);
    return machine;
}

ash_entity yard_crate(ash_world *world, ash_vec3 half_size, ash_vec3 position) {
    return ash_spawn_with(world, ASH_DEFAULT(ash_body), ASH_VALUE(ash_solid, {half_size}),
                          ASH_VALUE(ash_transform, {position, {0, 0, 0, 1}}),
                          ASH_DEFAULT(ash_velocity));
}

void yard_keep_awake(ash_world *world, ash_entity body) {
    ash_edit(world, body, ash_body)->never_sleeps = true;
}

void yard_turn(ash_world *world, ash_entity body, ash_vec3 axis, float angle) {
    ash_edit(world, body, ash_transform)->rotation = ash_quat_axis_angle(axis, angle);
}

void yard_throw(ash_world *world, ash_entity body, ash_vec3 velocity) {
    ash_edit(world, body, ash_velocity)->linear = velocity;
}

ash_vec3 yard_cell(const ash_world *world, ash_entity machine, int x, int y, int z) {
    const uint32_t *size = rig_blueprint_of(world, machine)->size;
    const ash_vec3 cell = {(float)x + 0.5F - (float)size[0] / 2,
                           (float)y + 0.5F - (float)size[1] / 2, (float)z + 0.5F};

    return ash_transform_to_world(
        ash_get(world, machine, ash_transform),
        ash_vec3_scale(cell, ash_get(world, machine, ash_machine)->block_size));
}

void yard_snipe(ash_world *world, ash_entity machine, int x, int y, int z) {
    const ash_blast blast = {yard_cell(world, machine, x, y, z), .damage = UINT16_MAX,
                             .only = machine};
    assert_ok(ash_blast_raise(world, &blast));
}

/* ---- Measures ---- */

ash_vec3 position_of(const ash_world *world, ash_entity body) {
    return ash_get(world, body, ash_transform)->position;
}

ash_vec3 velocity_of(const ash_world *world, ash_entity body) {
    return ash_get(world, body, ash_velocity)->linear;
}

float speed_of(const ash_world *world, ash_entity body) {
    return ash_vec3_length(velocity_of(world, body));
}

float heading_of(const ash_world *world, ash_entity body) {
    return ash_quat_heading(ash_get(world, body, ash_transform)->rotation);
}

float uprightness_of(const ash_world *world, ash_entity body) {
    return ash_quat_rotate(ash_get(world, body, ash_transform)->rotation, (ash_vec3){0, 0, 1}).z;
}

bool is_asleep(const ash_world *world, ash_entity body) {
    return ash_get(world, body, ash_body_state)->asleep;
}

ash_mass_properties mass_of(ash_world *world, ash_entity body) {
    ash_mass_properties properties;

    assert_ok(ash_body_mass(world, body, &properties, NULL));
    return properties;
}

ash_vec3 centre_of(ash_world *world, ash_entity body) {
    const ash_vec3 centre = mass_of(world, body).centre;
    return ash_transform_to_world(ash_get(world, body, ash_transform), centre);
}

static ash_vec3 spin_momentum_of(ash_world *world, ash_entity body) {
    const ash_mass_properties mass = mass_of(world, body);
    const ash_quat rotation = ash_get(world, body, ash_transform)->rotation;
    const ash_vec3 spin =
        ash_quat_rotate(ash_quat_inverse(rotation), ash_get(world, body, ash_velocity)->angular);

    return ash_quat_rotate(rotation, (ash_vec3){ash_vec3_dot(mass.inertia[0], spin),
                                                ash_vec3_dot(mass.inertia[1], spin),
                                                ash_vec3_dot(mass.inertia[2], spin)});
}

ash_vec3 angular_momentum_of(ash_world *world, ash_entity body) {
    const ash_vec3 momentum = ash_vec3_scale(velocity_of(world, body), mass_of(world, body).mass);

    return ash_vec3_add(spin_momentum_of(world, body),
                        ash_vec3_cross(centre_of(world, body), momentum));
}

float energy_of(ash_world *world, ash_entity body) {
    const float speed = speed_of(world, body);
    const ash_vec3 momentum = spin_momentum_of(world, body);
    const float spin = ash_vec3_dot(momentum, ash_get(world, body, ash_velocity)->angular);

    return spin / 2 + mass_of(world, body).mass *
                          (speed * speed / 2 + YARD_GRAVITY * centre_of(world, body).z);
}

float yard_top_speed(ash_world *world, ash_entity body, uint32_t ticks) {
    float top = 0;

    for (uint32_t tick = 0; tick < ticks; tick++) {
        run_ticks(world, 1);
        top = speed_of(world, body) <= top ? top : speed_of(world, body);
    }
    return top;
}

/* Returns false for a block that is destroyed. */
static bool find_block(ash_world *world, ash_entity machine, uint32_t index, ash_vec3 *middle) {
    const ash_block_cell cell = rig_blueprint_of(world, machine)->cells[index];

    *middle = yard_cell(world, machine, cell.x, cell.y, cell.z);
    return ash_active(world, ash_machine_block(world, machine, index));
}

float yard_clearance(ash_world *world, ash_entity body) {
    const ash_ground ground = ash_ground_get(world);
    ash_vec3 middle = position_of(world, body);
    if (!ash_has(world, body, ash_machine)) {
        return middle.z - ash_ground_height(&ground, middle, NULL);
    }

    float least = INFINITY;
    for (uint32_t i = 0; i < rig_blueprint_of(world, body)->block_count; i++) {
        if (find_block(world, body, i, &middle)) {
            least = fminf(least, middle.z - ash_ground_height(&ground, middle, NULL));
        }
    }
    return least;
}

uint32_t yard_blocks_inside(ash_world *world, ash_entity machine, ash_entity other) {
    const ash_hit_filter filter = {.only = other};
    uint32_t count = 0;

    for (uint32_t i = 0; i < rig_blueprint_of(world, machine)->block_count; i++) {
        ash_sphere point = {.radius = 0};

        count += find_block(world, machine, i, &point.centre) &&
                 ash_overlap_sphere(world, &point, &filter, NULL, 0) > 0;
    }
    return count;
}
