/* leaves_moving.c: the ready leaves that move their agent over the ground. */
#include "sim/ai/leaves_private.h"

#include "sim/ai/movement.h"
#include "sim/base/install_private.h"
#include "sim/machines/machines.h"

ASH_COMPONENT(ash_patrol_point, ASH_BUFFER, ASH_FIELD_AS(ash_patrol_point, position, ASH_F32));

#define DEFAULT_SPEED 4.0F

/* Every one of these leaves has its distance and its speed first. */
enum { DISTANCE, SPEED, TARGET, GOAL, ROUTE = TARGET, LOOPS };

static ash_vec3 over_ground(ash_vec3 from, ash_vec3 to) {
    return ash_vec3_make(to.x - from.x, to.y - from.y, 0);
}

/* Gives the agent's position, or returns false if it cannot move. */
static bool locate(const ash_tree_call *call, ash_vec3 *position) {
    const ash_world *world = call->world;
    const ash_transform *transform = ash_get(world, call->entity, ash_transform);
    *position = transform ? transform->position : ash_vec3_make(0, 0, 0);

    return transform && ash__leaf_living(world, call->entity) &&
           (ash_has(world, call->entity, ash_velocity) || ash_has(world, call->entity, ash_mover));
}

/* A reactive node ticks its new branch before it halts the old one, so an agent that another node
 * has just steered is left going. */
static void halt(const ash_tree_call *call) {
    const ash__leaves *leaves = call->user;
    if (leaves->steered.bits == call->entity.bits &&
        leaves->steerer != ash_tree_called_node(call)) {
        return;
    }

    const ash_mover *mover = ash_get(call->world, call->entity, ash_mover);
    if (mover && mover->state == ASH_MOVE_WALKING) {
        ash_move(call->world, call->entity, NULL);
    }

    ash_velocity *velocity = mover ? NULL : ash_edit(call->world, call->entity, ash_velocity);
    if (velocity) {
        velocity->linear.x = 0;
        velocity->linear.y = 0;
    }
}

static ash_tree_result stop(const ash_tree_call *call, ash_tree_result result) {
    halt(call);
    return result;
}

static ash_tree_result walk(const ash_tree_call *call, const ash_mover *mover, ash_vec3 goal,
                            float within) {
    /* A goal on a blocked cell is shifted, so the mover may arrive while still short of it. */
    const bool same_order = !call->starting && mover->goal.x == goal.x && mover->goal.y == goal.y;
    if (same_order && mover->state == ASH_MOVE_ARRIVED) {
        return ASH_TREE_SUCCESS;
    }
    if (same_order && mover->state == ASH_MOVE_UNREACHABLE) {
        return ASH_TREE_FAILURE;
    }

    const ash_move_desc order = {.goal = goal, .range = within};
    return ash_move(call->world, call->entity, &order) == ASH_OK
               ? ASH_TREE_RUNNING
               : ash_tree_fail(call, "an agent with ash_mover needs ash_movement_install");
}

static void drive(const ash_tree_call *call, ash_vec3 offset) {
    ash_world *world = call->world;
    const ash_drive *engine = ash_get(world, call->entity, ash_drive);
    const float wanted = ash__leaf_amount(call, SPEED, engine ? engine->top_speed : DEFAULT_SPEED);

    /* It slows so as not to overshoot before it next thinks. */
    const ash__trees *trees = ash_extension_get(world, &ash__trees_extension);
    const float seconds = ash_tick_seconds(world) * (float)ASH_MAX(trees->every, 1U);
    const float speed = ASH_MIN(wanted, ash_vec3_length(offset) / seconds);
    const ash_vec3 way = ash_vec3_normalize(offset);

    ash_velocity *velocity = ash_edit(world, call->entity, ash_velocity);
    velocity->linear.x = way.x * speed;
    velocity->linear.y = way.y * speed;

    ash__leaves *leaves = call->user;
    const ash__turn turn = {call->entity, ash_quat_yaw(ash_atan2(way.y, way.x))};
    if (!ash_list_push(ash_world_allocator(world), &leaves->turns, turn)) {
        ash_require(world, ASH_NO_MEMORY);
    }
}

/* Heads from one point for another: succeeds once near enough, and fails if there is no way. */
static ash_tree_result approach(const ash_tree_call *call, ash_vec3 from, ash_vec3 goal,
                                float within) {
    /* Rounding may never land it on the goal exactly. */
    const float slack = 1e-3F + (fabsf(goal.x) + fabsf(goal.y)) * 4 * FLT_EPSILON;
    const ash_vec3 offset = over_ground(from, goal);
    const float distance = ash_vec3_length(offset);
    if (!isfinite(distance)) {
        return stop(call, ASH_TREE_FAILURE);
    }
    if (distance <= ASH_MAX(within, slack)) {
        return stop(call, ASH_TREE_SUCCESS);
    }

    ash__leaves *leaves = call->user;
    leaves->steered = call->entity;
    leaves->steerer = ash_tree_called_node(call);

    const ash_mover *mover = ash_get(call->world, call->entity, ash_mover);
    if (mover) {
        return walk(call, mover, goal, within);
    }
    drive(call, offset);
    return ASH_TREE_RUNNING;
}

static ash_vec3 point_of(const ash_tree_value *value) {
    return ash_vec3_make(value->point[0], value->point[1], value->point[2]);
}

static ash_tree_result move_to(const ash_tree_call *call) {
    ash_vec3 from;
    const ash_tree_value *point = ash_tree_input(call, GOAL);
    ash_vec3 goal = point ? point_of(point) : ash_vec3_make(0, 0, 0);
    if (!locate(call, &from) || (!point && ash__leaf_target(call, TARGET, &goal).bits == 0)) {
        return stop(call, ASH_TREE_FAILURE);
    }
    return approach(call, from, goal, ash__leaf_amount(call, DISTANCE, 0));
}

static ash_tree_result follow(const ash_tree_call *call) {
    ash_vec3 from;
    ash_vec3 leader;
    if (!locate(call, &from) || ash__leaf_target(call, TARGET, &leader).bits == 0) {
        return stop(call, ASH_TREE_FAILURE);
    }

    const ash_tree_result result =
        approach(call, from, leader, ash__leaf_amount(call, DISTANCE, 0));
    return result == ASH_TREE_FAILURE ? result : ASH_TREE_RUNNING;
}

static ash_tree_result keep_away(const ash_tree_call *call) {
    ash_vec3 from;
    ash_vec3 threat;
    if (!locate(call, &from) || ash__leaf_target(call, TARGET, &threat).bits == 0) {
        return stop(call, ASH_TREE_FAILURE);
    }

    const float distance = ash__leaf_amount(call, DISTANCE, 0);
    const ash_vec3 offset = over_ground(threat, from);
    const float gap = ash_vec3_length(offset);
    if (gap >= distance) {
        return stop(call, ASH_TREE_SUCCESS);
    }

    /* It aims a little beyond the edge, so that it crosses it. */
    const ash_vec3 way = gap > 0 ? ash_vec3_normalize(offset) : ash_vec3_make(1, 0, 0);
    const ash_vec3 goal = ash_vec3_add(threat, ash_vec3_scale(way, distance + 1));
    return approach(call, from, goal, 0) == ASH_TREE_RUNNING ? ASH_TREE_RUNNING : ASH_TREE_FAILURE;
}

/* ---- Patrol. Its memory is the index of the point that it is heading for. ---- */

/* Gives a point of the route, or returns false past the last. */
static bool route_point(const ash_tree_call *call, uint64_t index, ash_vec3 *point) {
    const ash_tree_value *route = ash_tree_input(call, ROUTE);
    if (!route || route->text[0] == '\0') {
        uint32_t count = 0;
        const ash_patrol_point *points =
            ash_buffer_get(call->world, call->entity, ash_patrol_point, &count);
        *point = index < count ? points[index].position : ash_vec3_make(0, 0, 0);
        return index < count;
    }

    const char *at = route->text;
    for (; index > 0 && *at != '\0'; index--) {
        at += strcspn(at, ";");
        at += strspn(at, "; \t\n");
    }
    if (*at == '\0') {
        return false;
    }

    ash__tree_text item = "";
    const size_t length = strcspn(at, ";");
    memcpy(item, at, length < sizeof item ? length : 0);
    ash_tree_value value = {.type = ASH_TREE_TEXT, .text = item};
    if (!ash__tree_convert(&value, ASH_TREE_POINT, &value, NULL)) {
        ash_tree_fail(call, "a route is written \"x,y,z; x,y,z\"");
        return false;
    }

    *point = point_of(&value);
    return true;
}

static ash_tree_result patrol(const ash_tree_call *call) {
    uint64_t *index = ash_tree_memory(call);
    const ash_tree_value *loops = ash_tree_input(call, LOOPS);
    const float within = ash__leaf_amount(call, DISTANCE, 0);
    ash_vec3 from;
    ash_vec3 goal;
    if (!locate(call, &from) || !route_point(call, 0, &goal)) {
        return stop(call, ASH_TREE_FAILURE);
    }

    /* Twice, so that it turns a corner without a pause. */
    for (uint32_t leg = 0; leg < 2; leg++) {
        if (!route_point(call, *index, &goal)) {
            if (loops && loops->number == 0) {
                return stop(call, ASH_TREE_SUCCESS);
            }
            *index = 0;
            route_point(call, 0, &goal);
        }

        const ash_tree_result result = approach(call, from, goal, within);
        if (result != ASH_TREE_SUCCESS) {
            return result;
        }
        ++*index;
    }
    return ASH_TREE_RUNNING;
}

/* clang-format off */
#define SPEED_PORT \
    {"speed", ASH_TREE_NUMBER, .optional = true, \
     .doc = "Units a second. By default the top speed of its drive, or 4. A mover keeps its own."}
#define WITHIN_PORT {"within", ASH_TREE_NUMBER, .initial = "1", .doc = "How near counts as there."}
/* clang-format on */

const ash_tree_type ash__moving_leaves[] = {
    {.name = "MoveTo",
     .tick = move_to,
     .halt = halt,
     .doc = "Goes to a point or an entity. Fails if the target is lost or there is no way.",
     .ports = {WITHIN_PORT,
               SPEED_PORT,
               {"target", ASH_TREE_ENTITY, .optional = true, .doc = "Used if there is no goal."},
               {"goal", ASH_TREE_POINT, .optional = true, .doc = "The point, as x,y,z."}}},
    {.name = "Follow",
     .tick = follow,
     .halt = halt,
     .doc = "Stays near a target. Runs until that is lost, and then fails.",
     .ports = {{"distance", ASH_TREE_NUMBER, .initial = "5", .doc = "It waits once this near."},
               SPEED_PORT,
               {"target", ASH_TREE_ENTITY, .doc = "What to follow."}}},
    {.name = "KeepAway",
     .tick = keep_away,
     .halt = halt,
     .doc = "Runs from a target, and succeeds once far enough. Fails if the target is lost.",
     .ports = {{"distance", ASH_TREE_NUMBER, .initial = "10", .doc = "How far is enough."},
               SPEED_PORT,
               {"target", ASH_TREE_ENTITY, .doc = "What to avoid."}}},
    {.name = "Patrol",
     .tick = patrol,
     .halt = halt,
     .memory_words = 1,
     .doc = "Visits the points of a route in order, and after a halt goes on where it left off.",
     .ports = {WITHIN_PORT,
               SPEED_PORT,
               {"route", ASH_TREE_TEXT, .optional = true,
                .doc = "Points, as x,y,z; x,y,z. By default, the agent's ash_patrol_point buffer."},
               {"loop", ASH_TREE_BOOL, .initial = "true",
                .doc = "If false, it succeeds at the last point, and from then on."}}},
    {0},
};
