/* leaves.c: ready-made leaves for behaviour trees, which find enemies, move and fire. The module's
 * memory is scratch that "leaves.reset" clears before the trees tick, so a rollback misses
 * nothing. */
#include "sim/ai/leaves.h"

#include "sim/ai/cover_private.h"
#include "sim/ai/fog_private.h"
#include "sim/ai/leaves_private.h"
#include "sim/ai/movement/pilot.h"
#include "sim/ai/spatial.h"
#include "sim/ai/tree/ast.h"
#include "sim/ai/tree/value.h"
#include "sim/machines/machines/footprint.h"

ASH_COMPONENT(ash_patrol_point, ASH_BUFFER, ASH_FIELD_AS(ash_patrol_point, position, ASH_F32));

/* No range or speed is taken as more than this, so that its square is still a float. */
#define FARTHEST 1e18

typedef struct turn {
    ash_entity agent;
    ash_quat rotation;
} turn;

/* All that the answer of FindNearestEnemy depends on, within a tick. */
typedef struct enemy_search {
    float x, y;
    float range;
    uint32_t team;
} enemy_search;

/* Every leaf is given this as its `user`. */
typedef struct leaves {
    bool foggy;
    float thinking_seconds; /* From one tick of the trees to the next. */

    ash_query targets;
    ash_spatial *grid;  /* Its layers say whose each target is, or in fog who sees it. */
    bool grid_is_built; /* It holds this tick's targets. */

    /* A tree that shoots and drives at once often asks the same thing twice. */
    enemy_search last_search;
    ash_entity last_found;

    ash_entity steered; /* The last agent to be steered, and the node that did it. */
    const ash_tree_node *steerer;
    ash__nearness *nearness;

    /* "leaves.turn" applies these after all the trees, so that every shot of a tick meets the
     * machines as they stood, and all can share one broad phase. */
    ASH_LIST(turn) turns;
} leaves;

static bool is_living(const ash_world *world, ash_entity entity) {
    const ash_health *health = ash_get(world, entity, ash_health);
    return ash_active(world, entity) && (!health || health->current > 0);
}

/* Returns the entity in the port, and its position unless that is NULL; or null if it is lost. */
static ash_entity read_target(const ash_tree_call *call, uint32_t port, ash_vec3 *position) {
    const ash_tree_value *target = ash_tree_input(call, port);
    const ash_world *world = call->world;
    const leaves *self = call->user;
    const ash_transform *transform = target ? ash_get(world, target->entity, ash_transform) : NULL;
    if (!transform || !is_living(world, target->entity) ||
        (self->foggy && ash_fog_hidden(world, ash_team_of(world, call->entity), target->entity))) {
        return ASH_NO_ENTITY;
    }

    if (position) {
        *position = transform->position;
    }
    return target->entity;
}

/* Returns the number in the port, as a float that is not negative, or else `otherwise`. */
static float read_amount(const ash_tree_call *call, uint32_t port, float otherwise) {
    const ash_tree_value *value = ash_tree_input(call, port);
    if (!value) {
        return otherwise;
    }
    return value->number > 0 ? (float)ASH_MIN(value->number, FARTHEST) : 0;
}

/* ---- FindNearestEnemy ---- */

/* A team's number beside its complement. Any other team has a bit that this one lacks, so one mask
 * picks out exactly the enemies, however many teams there are. */
static uint64_t team_layers(uint32_t team) {
    return (uint64_t)~team << 32 | team;
}

/* Fills the grid with all that lives and is on a team. The first agent that searches in a tick does
 * this, so a tick in which none does pays nothing. */
static ash_status build_grid(ash_world *world, leaves *self) {
    ash_spatial_clear(self->grid);

    for (ash_iter it = ash_iterate(world, self->targets); ash_next(&it);) {
        const ash_transform *transforms = ash_read(&it, ash_transform);
        const ash_health *healths = ash_read(&it, ash_health);
        const ash_team *teams = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const ash_vec3 at = transforms[row].position;
            const uint32_t team = teams[row].id;
            if (healths[row].current <= 0 || team == 0 || !isfinite(at.x + at.y)) {
                continue;
            }

            const uint64_t layers =
                self->foggy ? ash__fog_watchers(world, team, at) : team_layers(team);
            const ash_spatial_point point = {at.x, at.y, layers, it.entities[row], team};
            ASH_TRY(layers ? ash_spatial_add(self->grid, &point) : ASH_OK);
        }
    }

    /* Only the nearest is asked for, so the size of the cells does not matter. */
    self->grid_is_built = true;
    return ash_spatial_build(self->grid, 1);
}

typedef struct seeker {
    const ash_world *world;
    uint32_t team;
} seeker;

/* In fog, teams may share a layer. */
static bool is_seen_enemy(void *user, const ash_spatial_point *point) {
    const seeker *from = user;
    return ash_teams_hostile(from->team, (uint32_t)point->value) &&
           !ash_fog_hidden(from->world, from->team, point->entity);
}

static ash_entity search_grid(const ash_world *world, const leaves *self, enemy_search search) {
    seeker from = {world, search.team};
    const ash_spatial_area area = {.x = search.x,
                                   .y = search.y,
                                   .radius = search.range,
                                   .layers = self->foggy ? ash__fog_bit(from.team)
                                                         : ~team_layers(from.team),
                                   .accept = self->foggy ? is_seen_enemy : NULL,
                                   .user = &from};

    const ash_spatial_point *nearest = from.team ? ash_spatial_nearest(self->grid, &area) : NULL;
    return nearest ? nearest->entity : ASH_NO_ENTITY;
}

static bool same_search(enemy_search first, enemy_search second) {
    return first.x == second.x && first.y == second.y && first.range == second.range &&
           first.team == second.team;
}

enum { FIND_TARGET, FIND_RANGE };

static ash_tree_result find_nearest_enemy(const ash_tree_call *call) {
    leaves *self = call->user;
    const ash_transform *transform = ash_get(call->world, call->entity, ash_transform);
    if (!transform ||
        (!self->grid_is_built && !ash_require(call->world, build_grid(call->world, self)))) {
        return ASH_TREE_FAILURE;
    }

    const enemy_search search = {transform->position.x, transform->position.y,
                                 read_amount(call, FIND_RANGE, (float)FARTHEST),
                                 ash_team_of(call->world, call->entity)};
    if (!same_search(search, self->last_search)) {
        self->last_search = search;
        self->last_found = search_grid(call->world, self, search);
    }

    const ash_entity found = self->last_found;
    ash_tree_output(call, FIND_TARGET, &(ash_tree_value){.type = ASH_TREE_ENTITY, .entity = found});
    return found.bits ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
}

/* ---- FireAt, HasLineOfFire and HealthBelow ---- */

static ash_tree_result fire_at(const ash_tree_call *call) {
    const bool is_machine = ash_has(call->world, call->entity, ash_machine);
    if (!is_machine && ash_has(call->world, call->entity, ash_weapon)) {
        return ash_tree_fail(call, "it has an ash_weapon, but only a machine can fire");
    }

    const ash_entity target = read_target(call, 0, NULL);
    if (target.bits == 0 || !is_machine) {
        return ASH_TREE_FAILURE;
    }

    switch (ash_machine_fire(call->world, call->entity, target)) {
    case ASH_FIRED:
        return ASH_TREE_SUCCESS;
    case ASH_RELOADING:
        return ASH_TREE_RUNNING;
    default:
        return ASH_TREE_FAILURE;
    }
}

static ash_tree_result has_line_of_fire(const ash_tree_call *call) {
    const ash_entity target = read_target(call, 0, NULL);
    return target.bits && ash_machine_has_line_of_fire(call->world, call->entity, target)
               ? ASH_TREE_SUCCESS
               : ASH_TREE_FAILURE;
}

static ash_tree_result health_below(const ash_tree_call *call) {
    const ash_health *health = ash_get(call->world, call->entity, ash_health);
    const ash_tree_value *fraction = ash_tree_input(call, 0);
    return health && fraction && health->current < fraction->number * health->maximum
               ? ASH_TREE_SUCCESS
               : ASH_TREE_FAILURE;
}

/* ---- MoveTo, Follow and KeepAway ---- */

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

    return transform && is_living(world, call->entity) &&
           (ash_has(world, call->entity, ash_velocity) || ash_has(world, call->entity, ash_mover));
}

/* On a bare plane, a machine that nothing else moves has nothing to go round. */
static bool takes_orders(ash_world *world, ash_entity agent) {
    return ash_has(world, agent, ash_mover) ||
           (ash_has(world, agent, ash_machine) &&
            (ash_has(world, agent, ash_controls) || ash_has(world, agent, ash_simulated) ||
             ash__has_scenery(world)));
}

/* A reactive node ticks its new branch before it halts the old one, so an agent that another node
 * has just steered is left going. */
static void halt(const ash_tree_call *call) {
    const leaves *self = call->user;
    if (self->steered.bits == call->entity.bits && self->steerer != ash_tree_called_node(call)) {
        return;
    }

    const ash_mover *mover = ash_get(call->world, call->entity, ash_mover);
    if (mover && mover->state == ASH_MOVE_WALKING) {
        ash_move(call->world, call->entity, NULL);
    }

    ash_velocity *velocity = takes_orders(call->world, call->entity)
                                 ? NULL
                                 : ash_edit(call->world, call->entity, ash_velocity);
    if (velocity) {
        velocity->linear.x = 0;
        velocity->linear.y = 0;
    }
}

static ash_tree_result stop(const ash_tree_call *call, ash_tree_result result) {
    halt(call);
    return result;
}

/* The order is given again on every tick, which ash_move allows, so the goal may be moving. */
static ash_tree_result walk(const ash_tree_call *call, ash_vec3 goal, float within) {
    const ash_mover *mover = ash_get(call->world, call->entity, ash_mover);

    /* A goal on a blocked cell is shifted, so the mover may arrive while still short of it. */
    const bool same_order =
        mover && !call->starting && mover->goal.x == goal.x && mover->goal.y == goal.y;
    if (same_order && mover->state == ASH_MOVE_ARRIVED) {
        return ASH_TREE_SUCCESS;
    }
    if (same_order && mover->state == ASH_MOVE_UNREACHABLE) {
        return ASH_TREE_FAILURE;
    }

    if (!ash_module_get(call->world, ash__module_to_move(call->world, call->entity))) {
        return ash_tree_fail(call, "an agent with ash_mover needs ash_movement_install");
    }

    const ash_move_desc order = {goal, within, .speed = read_amount(call, SPEED, 0)};
    ash_require(call->world, ash_move(call->world, call->entity, &order));
    return ASH_TREE_RUNNING;
}

/* Steers an agent that takes no orders straight at its goal, by setting its velocity. */
static void drive(const ash_tree_call *call, ash_vec3 offset) {
    ash_world *world = call->world;
    leaves *self = call->user;
    const ash_drive *engine = ash_get(world, call->entity, ash_drive);
    const float wanted = read_amount(call, SPEED, engine ? engine->top_speed : DEFAULT_SPEED);

    /* It slows so as not to overshoot before it next thinks. */
    const float speed = ASH_MIN(wanted, ash_vec3_length(offset) / self->thinking_seconds);
    const ash_vec3 way = ash_vec3_normalize(offset);

    ash_velocity *velocity = ash_edit(world, call->entity, ash_velocity);
    velocity->linear.x = way.x * speed;
    velocity->linear.y = way.y * speed;

    const turn facing = {call->entity, ash_quat_yaw(ash_atan2(way.y, way.x))};
    if (!ash_list_push(ash_world_allocator(world), &self->turns, facing)) {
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

    leaves *self = call->user;
    self->steered = call->entity;
    self->steerer = ash_tree_called_node(call);

    if (takes_orders(call->world, call->entity)) {
        return walk(call, goal, within);
    }
    drive(call, offset);
    return ASH_TREE_RUNNING;
}

static ash_vec3 point_of(const ash_tree_value *value) {
    return ash_vec3_make(value->point[0], value->point[1], value->point[2]);
}

/* Groot writes "" for a port that was left blank. */
static bool has_port(const ash_tree_node *node, const char *name) {
    const char *value = ash__tree_attribute(node, name);
    return value && value[0] != '\0';
}

static const char *check_move_to(const ash_tree_node *node) {
    return has_port(node, "goal") || has_port(node, "target")
               ? NULL
               : "it needs the port \"goal\" or \"target\"";
}

static ash_tree_result move_to(const ash_tree_call *call) {
    const ash_tree_node *node = ash_tree_called_node(call);
    const ash_tree_value *point = ash_tree_input(call, GOAL);
    if (!point && !ash_tree_input(call, TARGET) && has_port(node, "goal") &&
        !has_port(node, "target")) {
        ash_error cause;
        ash_error_set(&cause, ASH_BAD_DATA, "its goal, %s, is not set",
                      ash__tree_attribute(node, "goal"));
        return ash_tree_fail(call, cause.message);
    }

    ash_vec3 from;
    ash_vec3 goal = point ? point_of(point) : ash_vec3_make(0, 0, 0);
    if (!locate(call, &from) || (!point && read_target(call, TARGET, &goal).bits == 0)) {
        return stop(call, ASH_TREE_FAILURE);
    }

    const leaves *self = call->user;
    const float nearness =
        self->nearness ? self->nearness(call->world, call->entity, goal) : INFINITY;
    return approach(call, from, goal, ASH_MIN(read_amount(call, DISTANCE, 0), nearness));
}

void ash__leaves_set_nearness(ash_world *world, ash__nearness *nearness) {
    ((leaves *)ash_module_get(world, &ash_leaves_module))->nearness = nearness;
}

/* Being near enough is not the end: it waits there, and sets off again when the leader does. */
static ash_tree_result follow(const ash_tree_call *call) {
    ash_vec3 from;
    ash_vec3 leader;
    if (!locate(call, &from) || read_target(call, TARGET, &leader).bits == 0) {
        return stop(call, ASH_TREE_FAILURE);
    }

    const ash_tree_result result = approach(call, from, leader, read_amount(call, DISTANCE, 0));
    return result == ASH_TREE_FAILURE ? result : ASH_TREE_RUNNING;
}

static ash_tree_result keep_away(const ash_tree_call *call) {
    ash_vec3 from;
    ash_vec3 threat;
    if (!locate(call, &from) || read_target(call, TARGET, &threat).bits == 0) {
        return stop(call, ASH_TREE_FAILURE);
    }

    const float distance = read_amount(call, DISTANCE, 0);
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

/* ---- TakeCover. Its memory is the x and y of the place that it has found. ---- */

/* It does not lose its threat in the fog, since that is what hiding does. */
static ash_tree_result take_cover(const ash_tree_call *call) {
    const ash_tree_value *threat = ash_tree_input(call, TARGET);
    ash_vec3 from;
    ash__hider hider;
    if (!threat || !locate(call, &from) || !is_living(call->world, threat->entity) ||
        !ash__hider_of(call->world, call->entity, threat->entity, &hider)) {
        return stop(call, ASH_TREE_FAILURE);
    }
    if (ash__is_cover(&hider, from)) {
        return stop(call, ASH_TREE_SUCCESS);
    }

    ash_vec3 place = from;
    memcpy(&place, ash_tree_memory(call), sizeof(uint64_t));
    if ((call->starting || !ash__is_cover(&hider, place)) &&
        !ash__find_cover(&hider, from, read_amount(call, DISTANCE, 0), &place)) {
        return stop(call, ASH_TREE_FAILURE);
    }

    memcpy(ash_tree_memory(call), &place, sizeof(uint64_t));
    return approach(call, from, place, 0) == ASH_TREE_RUNNING ? ASH_TREE_RUNNING : ASH_TREE_FAILURE;
}

/* ---- Patrol. Its memory is the index of the point that it is heading for. ---- */

static const char bad_route[] = "a route is written \"x,y,z; x,y,z\"";

static const char *skip_point(const char *route) {
    route += strcspn(route, ";");
    return route + strspn(route, "; \t\n");
}

/* Reads the first point of a route. */
static bool parse_point(const char *route, ash_vec3 *point) {
    ash__tree_text item = "";
    const size_t length = strcspn(route, ";");
    memcpy(item, route, length < sizeof item ? length : 0);

    ash_tree_value value = {.type = ASH_TREE_TEXT, .text = item};
    const bool parsed = ash__tree_convert(&value, ASH_TREE_POINT, &value, NULL);
    *point = point_of(&value);
    return parsed;
}

/* A route that comes from an entry, as "{key}" or "=", is checked as it is walked instead. */
static const char *check_patrol(const ash_tree_node *node) {
    const char *route = ash__tree_attribute(node, "route");
    if (!route || strchr(route, '{') || strcmp(route, "=") == 0) {
        return NULL;
    }

    ash_vec3 point;
    while (*route != '\0' && parse_point(route, &point)) {
        route = skip_point(route);
    }
    return *route == '\0' ? NULL : bad_route;
}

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
        at = skip_point(at);
    }

    if (*at != '\0' && !parse_point(at, point)) {
        ash_tree_fail(call, bad_route);
        return false;
    }
    return *at != '\0';
}

static ash_tree_result patrol(const ash_tree_call *call) {
    uint64_t *index = ash_tree_memory(call);
    const ash_tree_value *loops = ash_tree_input(call, LOOPS);
    const float within = read_amount(call, DISTANCE, 0);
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

/* ---- The module ---- */

/* clang-format off */
#define SPEED_PORT \
    {"speed", ASH_TREE_NUMBER, .optional = true, \
     .doc = "Units a second. By default the top speed of its drive, or 4. A walker keeps its own."}
#define WITHIN_PORT {"within", ASH_TREE_NUMBER, .initial = "1", .doc = "How near counts as there."}
/* clang-format on */

static const ash_tree_type types[] = {
    {.name = "FindNearestEnemy",
     .tick = find_nearest_enemy,
     .kind = ASH_TREE_CONDITION,
     .doc = "Finds the nearest living entity of a hostile team that is in sight, or fails.",
     .ports = {{"target", ASH_TREE_ENTITY, ASH_TREE_OUTPUT, .doc = "The enemy, or nobody."},
               {"range", ASH_TREE_NUMBER, .optional = true,
                .doc = "How far to look. By default, everywhere."}}},
    {.name = "FireAt",
     .tick = fire_at,
     .doc = "Runs while the machine reloads, and succeeds when it fires. Fails if the target is "
            "lost, out of range or behind the ground, or there is no gun.",
     .ports = {{"target", ASH_TREE_ENTITY, .doc = "What to shoot."}}},
    {.name = "HasLineOfFire",
     .tick = has_line_of_fire,
     .kind = ASH_TREE_CONDITION,
     .doc = "Succeeds if a shot could reach the target now, past walls, hills and solids.",
     .ports = {{"target", ASH_TREE_ENTITY, .doc = "What to shoot."}}},
    {.name = "HealthBelow",
     .tick = health_below,
     .kind = ASH_TREE_CONDITION,
     .doc = "Succeeds if the agent has less than a share of its full health.",
     .ports = {{"fraction", ASH_TREE_NUMBER, .initial = "0.5", .doc = "From 0 to 1."}}},
    {.name = "MoveTo",
     .tick = move_to,
     .check = check_move_to,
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
    {.name = "TakeCover",
     .tick = take_cover,
     .halt = halt,
     .memory_words = 1,
     .doc = "Goes to the nearest place that a wall, a hill or a solid hides from a target, and "
            "succeeds once hidden. Fails if there is none, or the target is dead.",
     .ports = {{"range", ASH_TREE_NUMBER, .initial = "50", .doc = "How far it may go."},
               SPEED_PORT,
               {"target", ASH_TREE_ENTITY, .doc = "What to hide from."}}},
    {.name = "Patrol",
     .tick = patrol,
     .check = check_patrol,
     .halt = halt,
     .memory_words = 1,
     .doc = "Visits the points of a route in order, and after a halt goes on where it left off.",
     .ports = {WITHIN_PORT,
               SPEED_PORT,
               {"route", ASH_TREE_TEXT, .optional = true,
                .doc = "Points, as x,y,z; x,y,z. By default, the agent's ash_patrol_point buffer."},
               {"loop", ASH_TREE_BOOL, .initial = "true",
                .doc = "If false, it succeeds at the last point, and from then on."}}},
};

static void reset_tick(ash_iter *it) {
    leaves *self = it->user;
    const ash_tree_desc *settings = ash_module_get(it->world, &ash_tree_module);

    self->foggy = ash__fog_present(it->world);
    self->thinking_seconds = ash_tick_seconds(it->world) * (float)settings->every;
    self->grid_is_built = false;
    self->last_search = (enemy_search){0}; /* Team 0 has no enemies. */
    self->last_found = ASH_NO_ENTITY;
    self->steered = ASH_NO_ENTITY;
    self->turns.count = 0;
}

static void make_turns(ash_iter *it) {
    const leaves *self = it->user;

    for (uint32_t i = 0; i < self->turns.count; i++) {
        ash_transform *transform = ash_edit(it->world, self->turns.items[i].agent, ash_transform);
        if (transform) {
            transform->rotation = self->turns.items[i].rotation;
        }
    }
}

static void destroy(ash_world *world, void *memory) {
    leaves *self = memory;

    ash_spatial_destroy(self->grid);
    ash_list_release(ash_world_allocator(world), &self->turns);
}

static ash_status set_up(ash_world *world, void *memory, ash_error *err) {
    leaves *self = memory;

    for (size_t i = 0; i < ASH_COUNT_OF(types); i++) {
        ash_tree_type type = types[i];
        type.user = self;
        ASH_TRY(ash_tree_type_add(world, &type, err));
    }

    self->grid =
        ash_spatial_create(&(ash_spatial_desc){.allocator = *ash_world_allocator(world)}, err);
    return self->grid ? ASH_OK : ASH_NO_MEMORY;
}

const ash_module ash_leaves_module = {
    .name = "leaves",
    .needs = ASH_NEEDS(&ash_tree_module, &ash_motion_module, &ash_players_module,
                       &ash_health_module, &ash__pilot_module),
    .size = sizeof(leaves),
    .components = ASH_COMPONENTS(ash_patrol_point),
    .queries = ASH_QUERIES(
        ASH_QUERY(leaves, targets,
                  .terms = {ASH_READ(ash_transform), ASH_READ(ash_health), ASH_READ(ash_team)})),
    .setup = set_up,
    .systems = ASH_SYSTEMS({.name = "leaves.reset", .run = reset_tick, .before = {"tree.tick"}},
                           {.name = "leaves.turn",
                            .run = make_turns,
                            .before = {"motion.integrate"},
                            .after = {"tree.tick"}}),
    .destroy = destroy,
};

ash_status ash_leaves_install(ash_world *world, const ash_leaves_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_leaves_module, NULL, err);
}
