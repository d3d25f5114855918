/* motion.c: moves each transform by its velocity, once a tick. */
#include "sim/base/motion_private.h"

static const ash_transform at_origin = {.rotation.w = 1};

ASH_COMPONENT_WITH(ash_transform, ASH_REPLICATED, &at_origin,
                   ASH_FIELD_WITH(ash_transform, position, ASH_F32, NULL, 1.0F / 256),
                   ASH_FIELD_WITH(ash_transform, rotation, ASH_F32, NULL, 1.0F / 4096));
ASH_COMPONENT(ash_velocity, ASH_REPLICATED,
              ASH_FIELD_WITH(ash_velocity, linear, ASH_F32, NULL, 1.0F / 256),
              ASH_FIELD_WITH(ash_velocity, angular, ASH_F32, NULL, 1.0F / 256));
ASH_TAG(ash_simulated, ASH_REPLICATED);
ASH_TAG(ash__template, 0);

bool ash_transform_jumps(const ash_world *world, ash_entity entity, const void *from,
                         const void *to, float seconds) {
    const ash_velocity *velocity = ash_get(world, entity, ash_velocity);
    const float speed = velocity ? 2 * ash_vec3_length(velocity->linear) : 0;
    const float distance = ash_vec3_distance(((const ash_transform *)from)->position,
                                             ((const ash_transform *)to)->position);

    return distance > 4 + ASH_MAX(speed, 40) * seconds;
}

float ash_tick_seconds(const ash_world *world) {
    return 1.0F / (float)ash_world_settings(world)->tick_rate;
}

/* Normalised on every tick, or rounding would slowly scale the rotation. */
static ash_quat spin(ash_quat rotation, ash_vec3 angular, float seconds) {
    const ash_quat turn = ash_quat_axis_angle(angular, ash_vec3_length(angular) * seconds);
    return ash_quat_normalize(ash_quat_mul(turn, rotation));
}

static void integrate(ash_iter *it) {
    ash_transform *transform = ash_write(it, ash_transform);
    const ash_velocity *velocity = ash_read(it, ash_velocity);
    const float seconds = ash_tick_seconds(it->world);

    ASH_EACH(it, row) {
        const ash_vec3 step = ash_vec3_scale(velocity[row].linear, seconds);
        transform[row].position = ash_vec3_add(transform[row].position, step);

        const ash_vec3 angular = velocity[row].angular;
        if (angular.x != 0 || angular.y != 0 || angular.z != 0) {
            transform[row].rotation = spin(transform[row].rotation, angular, seconds);
        }
    }
}

ASH_COMPONENT(ash_motion_desc, 0, ASH_FIELD(ash_motion_desc, piece_rows));

static ash_status check_floats(ash_world *world, void *self, ash_error *err) {
    (void)world;
    (void)self;
    return ash_floats_check(err);
}

static void set_piece_rows(const void *self, ash_system_desc *system) {
    system->piece_rows = ((const ash_motion_desc *)self)->piece_rows;
}

const ash_module ash_motion_module = {
    .name = "motion",
    .size = sizeof(ash_motion_desc),
    .settings = ASH_ID(ash_motion_desc),
    .components = ASH_COMPONENTS(ash_transform, ash_velocity, ash_simulated),
    .setup = check_floats,
    .systems = ASH_SYSTEMS(
        {.name = "motion.integrate",
         .run = integrate,
         .query.terms = {ASH_WRITE(ash_transform), ASH_READ(ash_velocity), ASH_NONE(ash_simulated)},
         .role = ASH_PREDICTED}),
    .adjust = set_piece_rows,
};

ash_status ash_motion_install(ash_world *world, const ash_motion_desc *desc, ash_error *err) {
    return ash_install(world, &ash_motion_module, desc, err);
}
