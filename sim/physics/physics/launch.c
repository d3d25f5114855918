/* launch.c: a fragment starts as a dynamic body, each point of which moves as it did in its parent.
 * So a split keeps both linear and angular momentum. */
#include "sim/physics/physics/launch.h"

#include "sim/physics/physics/rigid.h"

/* Returns the motion of a point in the parent's own frame. */
static ash_velocity motion_at(const ash_world *world, ash_entity parent, ash_vec3 point) {
    const ash_body_type type = ash_get(world, parent, ash_body)->type;
    const ash_velocity *velocity = ash_get(world, parent, ash_velocity);
    if (!velocity || type == ASH_STATIC) {
        return (ash_velocity){0};
    }

    /* A dynamic body's velocity is that of its centre of mass, and a kinematic one's that of its
     * position. */
    const ash_body_state *state = ash_get(world, parent, ash_body_state);
    const ash_vec3 lever =
        type == ASH_DYNAMIC && state ? ash_vec3_sub(point, state->centre) : point;
    const ash_vec3 arm = ash_quat_rotate(ash_get(world, parent, ash_transform)->rotation, lever);

    return (ash_velocity){ash_vec3_add(velocity->linear, ash_vec3_cross(velocity->angular, arm)),
                          velocity->angular};
}

ash_status ash__launch(ash_world *world, ash_entity parent, ash_vec3 offset, ash_value *values,
                       uint32_t count) {
    const ash_transform *pose = ash_get(world, parent, ash_transform);
    const ash_transform own_pose = {ash_transform_to_world(pose, offset), pose->rotation};
    const ash_velocity velocity = motion_at(world, parent, offset);

    /* It is weighed in its first step, which moves the centre from its position to the true one,
     * and the velocity with it, as for any body that has lost blocks. */
    const ash_body_state state = {.mass = FLT_MIN, .pose = own_pose};

    const ash_value own[] = {ASH_VALUE(ash_transform, own_pose), ASH_VALUE(ash_velocity, velocity),
                             ASH_VALUE(ash_body_state, state),   ASH_DEFAULT(ash_body),
                             ASH_DEFAULT(ash_simulated),         ASH_DEFAULT(ash_contact),
                             ASH_DEFAULT(ash__impulse)};
    memcpy(values + count, own, sizeof own);
    count += ASH_COUNT_OF(own);

    const ash_mass *mass = ash_get(world, parent, ash_mass);
    const ash_material *material = ash_get(world, parent, ash_material);
    if (mass) {
        values[count++] = (ash_value){ASH_ID(ash_mass), mass, 0};
    }
    if (material) {
        values[count++] = (ash_value){ASH_ID(ash_material), material, 0};
    }
    return ash_spawn_many(world, &(ash_spawn_desc){.values = {values, count}, .count = 1}, NULL);
}
