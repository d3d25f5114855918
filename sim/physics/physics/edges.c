/* edges.c: keeps dynamic machines and solids on the map. The ground has no walls beyond its edges,
 * because shots, debris and fragments may fly out over them. */
#include "sim/physics/physics/edges.h"

#include "sim/base/fault.h"
#include "sim/machines/machines/footprint.h"
#include "sim/physics/physics.h"

/* A shorter push is left out, so that a body at the edge can fall asleep. */
#define LEAST_PUSH (1.0F / 256)

/* One that is further out than its last step could have taken it was put there by mistake. */
static void check_distance(ash_world *world, ash_entity entity, const ash__footprint *box,
                           ash_vec3 push, ash_vec3 velocity) {
    const float width = 2 * ash__footprint_reach(box, ash_vec3_normalize(push));
    const float step = ash_vec3_length(velocity) * ash_tick_seconds(world);
    if (ash_vec3_length(push) <= width + step || ash_world_settings(world)->replica) {
        return;
    }

    ash_error cause;
    ash_error_set(&cause, ASH_INVALID,
                  "it was at %g, %g, which is off the map, and has been moved onto it",
                  (double)box->centre.x, (double)box->centre.y);
    ash_fault_report(world, entity, "physics", &cause);
}

static void push_onto_map(ash_world *world, const ash_ground *ground, ash_entity entity,
                          const ash__footprint *box) {
    const ash_vec3 push = ash__edge_push(ground, box);
    if (!(ash_vec3_length(push) > LEAST_PUSH)) {
        return;
    }

    ash_vec3 *position = &ash_edit(world, entity, ash_transform)->position;
    ash_vec3 *linear = &ash_edit(world, entity, ash_velocity)->linear;
    const ash_vec3 velocity = *linear;

    *position = ash_vec3_add(*position, push);
    linear->x = linear->x * push.x < 0 ? 0 : linear->x;
    linear->y = linear->y * push.y < 0 ? 0 : linear->y;
    check_distance(world, entity, box, push, velocity);
}

void ash__keep_on_map(ash_iter *it) {
    const ash_body *body = ash_read(it, ash_body);
    const ash_transform *pose = ash_read(it, ash_transform);
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_solid *solid = ash_read(it, ash_solid);
    const ash_ground ground = ash_ground_get(it->world);
    if (!ground.has_edges || !(machine || solid)) {
        return;
    }

    ASH_EACH(it, row) {
        if (body[row].type != ASH_DYNAMIC) {
            continue;
        }

        const ash__footprint box =
            machine ? ash__machine_footprint(&pose[row],
                                             ash__half_size(it->world, machine[row].blueprint,
                                                            machine[row].block_size))
                    : ash__box_footprint(&pose[row], solid[row].half_size);
        push_onto_map(it->world, &ground, it->entities[row], &box);
    }
}
