/* footprint.c: tests footprints against each other and the ground, by separating axes, and lists
 * the world's obstacles. The list is scratch: whoever reads it has gathered it in that tick. */
#include "sim/machines/machines/footprint.h"

#include "sim/base/attachments.h"
#include "sim/machines/machines/state.h"

static const ash_vec3 east = {1, 0, 0};
static const ash_vec3 north = {0, 1, 0};
static const ash_vec3 up = {0, 0, 1};

ash_vec3 ash__half_size(const ash_world *world, ash_asset blueprint, float block_size) {
    const ash_blueprint *model = ash_blueprint_get(world, blueprint);
    if (!model) {
        return ash_vec3_make(0, 0, 0);
    }

    const ash_vec3 cells = {(float)model->size[0], (float)model->size[1], (float)model->size[2]};
    return ash_vec3_scale(cells, (block_size > 0 ? ASH_MIN(block_size, 1e9F) : 1) / 2);
}

ash__footprint ash__box_footprint(const ash_transform *pose, ash_vec3 half) {
    return (ash__footprint){pose->position,
                            {ash_quat_rotate(pose->rotation, ash_vec3_scale(east, half.x)),
                             ash_quat_rotate(pose->rotation, ash_vec3_scale(north, half.y)),
                             ash_quat_rotate(pose->rotation, ash_vec3_scale(up, half.z))}};
}

ash__footprint ash__machine_footprint(const ash_transform *pose, ash_vec3 half) {
    ash__footprint box = ash__box_footprint(pose, half);
    box.centre = ash_vec3_add(box.centre, box.edges[2]);
    return box;
}

/* ---- Two footprints ---- */

enum { AXES = 6 };

/* Two shadows, seen along the normal of one of their sides. */
typedef struct projection {
    ash_vec3 way;
    float apart; /* From the second's centre to the first's. */
    float reach; /* They overlap while they are less than this apart. */
} projection;

/* Returns false for an edge that stands upright, and so makes no side. */
static bool project(const ash__footprint *box, const ash__footprint *other, uint32_t axis,
                    projection *seen) {
    const ash_vec3 edge = axis < 3 ? box->edges[axis] : other->edges[axis - 3];
    const float squared = edge.x * edge.x + edge.y * edge.y;
    if (squared < 1e-10F) {
        return false;
    }

    seen->way = ash_vec3_scale(ash_vec3_make(-edge.y, edge.x, 0), 1 / sqrtf(squared));
    seen->apart = ash_vec3_dot(ash_vec3_sub(box->centre, other->centre), seen->way);
    seen->reach = ash__footprint_reach(box, seen->way) + ash__footprint_reach(other, seen->way);
    return true;
}

bool ash__footprint_push(const ash__footprint *box, const ash__footprint *other, ash_vec3 *push) {
    float least = INFINITY;
    projection seen;

    for (uint32_t axis = 0; axis < AXES; axis++) {
        if (!project(box, other, axis, &seen)) {
            continue;
        }

        const float depth = seen.reach - fabsf(seen.apart);
        if (!(depth > 0)) {
            return false;
        }
        if (depth < least) {
            least = depth;
            *push = ash_vec3_scale(seen.way, seen.apart < 0 ? -depth : depth);
        }
    }
    return least < INFINITY;
}

float ash__footprint_sweep(const ash__footprint *box, ash_vec3 velocity,
                           const ash__footprint *other) {
    ash_vec3 push;
    if (ash__footprint_push(box, other, &push)) {
        return ash_vec3_dot(push, velocity) < 0 ? 0 : INFINITY;
    }

    float enters = 0;
    float leaves = INFINITY;
    projection seen;
    for (uint32_t axis = 0; axis < AXES; axis++) {
        if (!project(box, other, axis, &seen)) {
            continue;
        }

        const float speed = ash_vec3_dot(velocity, seen.way);
        const float ahead = speed < 0 ? seen.apart : -seen.apart;
        if (speed != 0) {
            enters = ASH_MAX(enters, (ahead - seen.reach) / fabsf(speed));
            leaves = ASH_MIN(leaves, (ahead + seen.reach) / fabsf(speed));
        } else if (fabsf(ahead) >= seen.reach) {
            return INFINITY;
        }
    }
    return enters < leaves ? enters : INFINITY;
}

/* ---- The ground ---- */

static float push_between(float centre, float reach, float low, float length) {
    return ASH_MAX(low - (centre - reach), 0) + ASH_MIN(low + length - (centre + reach), 0);
}

ash_vec3 ash__edge_push(const ash_ground *ground, const ash__footprint *box) {
    if (!ground->has_edges) {
        return ash_vec3_make(0, 0, 0);
    }
    return ash_vec3_make(push_between(box->centre.x, ash__footprint_reach(box, east), ground->x,
                                      (float)ground->columns * ground->cell_size),
                         push_between(box->centre.y, ash__footprint_reach(box, north), ground->y,
                                      (float)ground->rows * ground->cell_size),
                         0);
}

static int32_t cell_along(const ash_ground *ground, float distance, int32_t count) {
    return (int32_t)ash_clamp(distance / ground->cell_size, 0, (float)(count - 1));
}

/* The deepest, since at the seam of two cells the shallower one pushes along the wall. */
bool ash__ground_push(const ash_ground *ground, const ash__footprint *box, ash_vec3 *push) {
    const float size = ground->cell_size;
    const float x = box->centre.x - ground->x;
    const float y = box->centre.y - ground->y;
    const float across = ash__footprint_reach(box, east);
    const float along = ash__footprint_reach(box, north);
    const int32_t first_column = cell_along(ground, x - across, ground->columns);
    const int32_t last_column = cell_along(ground, x + across, ground->columns);
    const int32_t last_row = cell_along(ground, y + along, ground->rows);
    *push = ash__edge_push(ground, box);

    for (int32_t row = cell_along(ground, y - along, ground->rows); row <= last_row; row++) {
        for (int32_t column = first_column; column <= last_column; column++) {
            if (!(ash_ground_cell_at(ground, column, row).wall > 0)) {
                continue;
            }

            const ash__footprint wall =
                ash__square_footprint(ground->x + ((float)column + 0.5F) * size,
                                      ground->y + ((float)row + 0.5F) * size, size);
            ash_vec3 out;
            if (ash__footprint_push(box, &wall, &out) &&
                ash_vec3_dot(out, out) > ash_vec3_dot(*push, *push)) {
                *push = out;
            }
        }
    }
    return push->x != 0 || push->y != 0;
}

ash_transform ash__rest_pose(const ash_ground *ground, ash_vec3 position, float heading,
                             ash_vec3 half) {
    ash_transform pose = {position, ash_quat_yaw(heading)};
    const ash__footprint level = ash__box_footprint(&pose, half);
    const float front = ash_ground_height(ground, ash_vec3_add(position, level.edges[0]), NULL);
    const float back = ash_ground_height(ground, ash_vec3_sub(position, level.edges[0]), NULL);
    const float left = ash_ground_height(ground, ash_vec3_add(position, level.edges[1]), NULL);
    const float right = ash_ground_height(ground, ash_vec3_sub(position, level.edges[1]), NULL);

    /* It bridges a dip, and rides over a crest. */
    const float middle = ash_ground_height(ground, position, NULL);
    pose.position.z = ASH_MAX(middle, ASH_MAX(front + back, left + right) / 2);

    if (front != back || left != right) {
        const ash_quat pitch = ash_quat_axis_angle(north, ash_atan2(back - front, 2 * half.x));
        const ash_quat roll = ash_quat_axis_angle(east, ash_atan2(left - right, 2 * half.y));
        pose.rotation = ash_quat_mul(pose.rotation, ash_quat_mul(pitch, roll));
    }
    return pose;
}

/* ---- Obstacles ---- */

static int compare_obstacles(const void *first, const void *second) {
    const ash__obstacle *a = first;
    const ash__obstacle *b = second;

    if (a->box.centre.x != b->box.centre.x) {
        return a->box.centre.x < b->box.centre.x ? -1 : 1;
    }
    return (a->entity.bits > b->entity.bits) - (a->entity.bits < b->entity.bits);
}

/* One with no size, or with numbers that are not finite, is in nobody's way. */
static bool append(ash_world *world, ash__obstacles *all, const ash_ground *ground,
                   ash__obstacle item) {
    const float across = ash__footprint_reach(&item.box, east);
    const float along = ash__footprint_reach(&item.box, north);
    item.radius = sqrtf(across * across + along * along);
    if (!(item.radius > 0) || !isfinite(item.radius + ash_vec3_length(item.box.centre))) {
        return true;
    }

    item.floor = ash_ground_height(ground, item.box.centre, NULL);
    all->largest_radius = ASH_MAX(all->largest_radius, item.radius);
    return ash_list_push(ash_world_allocator(world), &all->list, item);
}

static bool append_all(ash_world *world, ash__obstacles *all, bool are_machines) {
    const ash_ground ground = ash_ground_get(world);
    bool fits = true;

    for (ash_iter it = ash_iterate(world, are_machines ? all->machines : all->solids);
         ash_next(&it);) {
        const ash_transform *pose = ash_read(&it, ash_transform);
        const ash_velocity *velocity = ash_read(&it, ash_velocity);
        const ash_machine *machine = are_machines ? ash_read(&it, ash_machine) : NULL;
        const ash_solid *solid = are_machines ? NULL : ash_read(&it, ash_solid);

        ASH_EACH(&it, row) {
            if (!are_machines && ash__is_destroyed(world, it.entities[row])) {
                continue;
            }

            ash__obstacle item = {.entity = it.entities[row], .is_machine = are_machines};
            item.velocity = velocity ? velocity[row].linear : item.velocity;
            item.box = are_machines ? ash__machine_footprint(
                                          &pose[row], ash__half_size(world, machine[row].blueprint,
                                                                     machine[row].block_size))
                                    : ash__box_footprint(&pose[row], solid[row].half_size);
            fits &= append(world, all, &ground, item);
        }
    }
    return fits;
}

static void sort(ash__obstacles *all) {
    ash_sort(all->list.items, all->list.count, sizeof(ash__obstacle), compare_obstacles);
}

ash__obstacles *ash__obstacles_gather(ash_world *world) {
    ash__obstacles *all = ash_module_get(world, &ash__obstacles_module);
    all->list.count = 0;
    all->largest_radius = 0;

    const bool fits = append_all(world, all, true) && append_all(world, all, false);
    sort(all);
    return fits ? all : NULL;
}

bool ash__obstacles_add(ash_world *world, ash__obstacles *all, const ash__footprint *box) {
    const ash_ground ground = ash_ground_get(world);
    const bool fits = append(world, all, &ground, (ash__obstacle){*box, .is_machine = true});

    sort(all);
    return fits;
}

bool ash__has_scenery(ash_world *world) {
    const ash__obstacles *all = ash_module_get(world, &ash__obstacles_module);
    return ash_ground_get(world).has_edges || ash_count(world, all->solids) > 0;
}

/* Heights count from the machine or from the ground at the obstacle, whichever is the stricter,
 * since the machine may have a hill to climb on its way there. */
static bool is_in_the_way(const ash__nearby *search, const ash__obstacle *other, float distance) {
    const float z = search->position.z;
    const float reach = ash__footprint_reach(&other->box, up);
    const float kerb = ASH_MIN(search->half.x / 10, search->half.z);
    const float lowest = distance < other->radius ? z : ASH_MIN(z, other->floor);

    return other->box.centre.z + reach > lowest + kerb &&
           other->box.centre.z - reach < ASH_MAX(z, other->floor) + 2 * search->half.z;
}

const ash__obstacle *ash__nearby_next(ash__nearby *search) {
    const ash__obstacles *all = search->all;
    const ash_vec3 at = search->position;
    const float span = search->reach + all->largest_radius;

    if (search->next == 0) {
        const ash__obstacle first = {.box.centre.x = at.x - span};
        search->next = ash_lower_bound(&first, all->list.items, all->list.count, sizeof first,
                                       compare_obstacles);
    }

    while (search->next < all->list.count) {
        const ash__obstacle *other = &all->list.items[search->next++];
        const ash_vec3 offset = {other->box.centre.x - at.x, other->box.centre.y - at.y, 0};
        if (offset.x > span) {
            break;
        }

        const float distance = ash_vec3_length(offset);
        const bool is_itself = other->entity.bits && other->entity.bits == search->machine.bits;
        if (distance <= search->reach + other->radius && !is_itself &&
            is_in_the_way(search, other, distance)) {
            return other;
        }
    }
    return NULL;
}

static void destroy(ash_world *world, void *all) {
    ash_list_release(ash_world_allocator(world), &((ash__obstacles *)all)->list);
}

#define OBSTACLE_TERMS ASH_READ(ash_transform), ASH_OPTIONAL(ash_velocity), ASH_NONE(ash_attachment)

const ash_module ash__obstacles_module = {
    .name = "machines.obstacles",
    .size = sizeof(ash__obstacles),
    .queries = ASH_QUERIES(
        ASH_QUERY(ash__obstacles, machines, .terms = {ASH_READ(ash_machine), OBSTACLE_TERMS}),
        ASH_QUERY(ash__obstacles, solids,
                  .terms = {ASH_READ(ash_solid), ASH_NONE(ash_machine), OBSTACLE_TERMS})),
    .destroy = destroy,
};
