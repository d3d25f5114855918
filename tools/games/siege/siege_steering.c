/* siege_steering.c: drives and fires every machine. They turn on the spot, as tanks do. */
#include "tools/games/siege/siege.h"

ASH_COMPONENT(siege_pilot, 0, ASH_FIELD_AS(siege_pilot, post, ASH_F32),
              ASH_FIELD(siege_pilot, standoff));

#define TURN_RATE 1.5F     /* Radians a second, with every wheel. */
#define GOOD_ENOUGH 0.1F   /* The sine of the angle that is not worth turning through. */
#define ROOM_TO_PASS 12.0F /* It waits while another machine is this near, ahead. */

/* Only a machine nearer to the goal holds it up, so two never wait for each other. */
static bool is_held_up(ash_world *world, ash_vec3 here, ash_vec3 ahead, ash_vec3 goal) {
    const siege_queries *queries = ash_extension_get(world, &siege_extension);
    const ash_vec3 bumper = ash_vec3_add(here, ash_vec3_scale(ahead, ROOM_TO_PASS / 2));
    const float distance = ash_vec3_distance(here, goal);

    for (ash_iter it = ash_iterate(world, queries->machines); ash_next(&it);) {
        const ash_transform *other = ash_read(&it, ash_transform);
        ASH_EACH(&it, row) {
            const ash_vec3 offset = ash_vec3_sub(other[row].position, bumper);
            if (ash_vec3_dot(offset, offset) < ROOM_TO_PASS * ROOM_TO_PASS / 2 &&
                ash_vec3_distance(other[row].position, goal) < distance) {
                return true;
            }
        }
    }
    return false;
}

/* Asks for full speed: ash_drive holds it to what the wheels allow. */
static ash_velocity steer(ash_world *world, ash_entity self, ash_vec3 goal, float standoff) {
    const ash_transform *transform = ash_get(world, self, ash_transform);
    const ash_vec3 ahead = ash_quat_rotate(transform->rotation, ash_vec3_make(1, 0, 0));
    const ash_vec3 wanted = ash_vec3_normalize(ash_vec3_sub(goal, transform->position));
    const float to_the_left = ash_vec3_cross(ahead, wanted).z;
    const float in_front = ash_vec3_dot(ahead, wanted);
    ash_velocity velocity = {0};

    if (fabsf(to_the_left) > GOOD_ENOUGH || in_front < 0) {
        const float rate = TURN_RATE * ash_get(world, self, ash_machine)->mobility;
        velocity.angular.z = to_the_left < 0 ? -rate : rate;
    }

    if (in_front > 0.8F && ash_vec3_distance(goal, transform->position) > standoff &&
        !is_held_up(world, transform->position, ahead, goal)) {
        velocity.linear = ash_vec3_scale(ahead, ash_get(world, self, ash_drive)->top_speed);
    }
    return velocity;
}

static void run_pilots(ash_iter *it) {
    const siege_pilot *pilot = ash_read(it, siege_pilot);
    const ash_transform *transform = ash_read(it, ash_transform);
    const ash_team *team = ash_read(it, ash_team);
    ash_velocity *velocity = ash_write(it, ash_velocity);

    ASH_EACH(it, row) {
        const ash_entity self = it->entities[row];
        const uint32_t foes = team[row].id == SIEGE_DEFENDERS ? SIEGE_ATTACKERS : SIEGE_DEFENDERS;
        const ash_entity enemy = siege_nearest(it->world, foes, transform[row].position);

        if (enemy.bits) {
            const ash_vec3 goal = ash_get(it->world, enemy, ash_transform)->position;
            velocity[row] = steer(it->world, self, goal, pilot[row].standoff);
            ash_machine_fire(it->world, self, enemy);
        } else if (ash_vec3_distance(pilot[row].post, transform[row].position) > 2) {
            velocity[row] = steer(it->world, self, pilot[row].post, 0);
        } else {
            velocity[row] = (ash_velocity){0};
        }
    }
}

ash_status siege_add_steering(ash_world *world, ash_error *err) {
    const ash_system_desc pilots = {
        .name = "siege.pilot",
        .run = run_pilots,
        .query.terms = {ASH_READ(siege_pilot), ASH_READ(ash_machine), ASH_READ(ash_drive),
                        ASH_READ(ash_transform), ASH_READ(ash_team), ASH_WRITE(ash_velocity)},
        .before = {"machines.drive"},
    };
    return ash_system_add(world, &pilots, err);
}
