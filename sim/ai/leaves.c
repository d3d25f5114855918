/* leaves.c: installs the ready leaves, and holds those that sense and fire. */
#include "sim/ai/leaves_private.h"

#include "sim/ai/fog.h"
#include "sim/base/install_private.h"
#include "sim/machines/machines.h"

/* No range or speed is taken as more than this, so that its square is still a float. */
#define FARTHEST 1e18

bool ash__leaf_living(const ash_world *world, ash_entity entity) {
    const ash_health *health = ash_get(world, entity, ash_health);
    return ash_active(world, entity) && (!health || health->current > 0);
}

ash_entity ash__leaf_target(const ash_tree_call *call, uint32_t port, ash_vec3 *position) {
    const ash_tree_value *target = ash_tree_input(call, port);
    const ash_world *world = call->world;
    const ash_transform *transform = target ? ash_get(world, target->entity, ash_transform) : NULL;
    if (!transform || !ash__leaf_living(world, target->entity) ||
        ash_fog_hidden(world, ash_team_of(world, call->entity), target->entity)) {
        return ASH_NO_ENTITY;
    }

    if (position) {
        *position = transform->position;
    }
    return target->entity;
}

float ash__leaf_amount(const ash_tree_call *call, uint32_t port, float otherwise) {
    const ash_tree_value *value = ash_tree_input(call, port);
    if (!value) {
        return otherwise;
    }
    return value->number > 0 ? (float)ASH_MIN(value->number, FARTHEST) : 0;
}

/* ---- FindNearestEnemy ---- */

/* Sizes cells to hold a few targets each, however far apart they stand. */
static float cell_size(ash_vec3 low, ash_vec3 high, uint32_t count) {
    const float span = ASH_MAX(high.x - low.x, high.y - low.y);
    return ash_clamp(2 * span / sqrtf((float)count + 1), 1, (float)FARTHEST);
}

/* Fills the grid with all that lives and is on a team, where it stood at this tick's first look. */
static ash_status survey(ash_world *world, ash__leaves *leaves) {
    ash_vec3 low = {FLT_MAX, FLT_MAX, 0};
    ash_vec3 high = {-FLT_MAX, -FLT_MAX, 0};
    uint32_t count = 0;
    ash_spatial_clear(leaves->grid);

    for (ash_iter it = ash_iterate(world, leaves->targets); ash_next(&it);) {
        const ash_transform *transforms = ash_read(&it, ash_transform);
        const ash_health *healths = ash_read(&it, ash_health);
        const ash_team *teams = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const ash_vec3 at = transforms[row].position;
            if (healths[row].current <= 0 || teams[row].id == 0 || !isfinite(at.x + at.y)) {
                continue;
            }

            const ash_spatial_point point = {at.x, at.y, 0, it.entities[row], teams[row].id};
            ASH_TRY(ash_spatial_add(leaves->grid, &point));
            low = ash_vec3_make(ASH_MIN(low.x, at.x), ASH_MIN(low.y, at.y), 0);
            high = ash_vec3_make(ASH_MAX(high.x, at.x), ASH_MAX(high.y, at.y), 0);
            count++;
        }
    }

    leaves->surveyed = true;
    return ash_spatial_build(leaves->grid, cell_size(low, high, count));
}

typedef struct seeker {
    const ash_world *world;
    uint32_t team;
} seeker;

static bool is_enemy(void *user, const ash_spatial_point *point) {
    const seeker *from = user;
    return ash_teams_hostile(from->team, (uint32_t)point->value) &&
           !ash_fog_hidden(from->world, from->team, point->entity);
}

enum { FIND_TARGET, FIND_RANGE };

static ash_tree_result find_nearest_enemy(const ash_tree_call *call) {
    ash__leaves *leaves = call->user;
    const ash_transform *transform = ash_get(call->world, call->entity, ash_transform);
    if (!transform ||
        (!leaves->surveyed && !ash_require(call->world, survey(call->world, leaves)))) {
        return ASH_TREE_FAILURE;
    }

    seeker from = {call->world, ash_team_of(call->world, call->entity)};
    const ash_spatial_area area = {.x = transform->position.x,
                                   .y = transform->position.y,
                                   .radius = ash__leaf_amount(call, FIND_RANGE, (float)FARTHEST),
                                   .accept = is_enemy,
                                   .user = &from};
    const ash_spatial_point *nearest = ash_spatial_nearest(leaves->grid, &area);

    const ash_entity found = nearest ? nearest->entity : ASH_NO_ENTITY;
    ash_tree_output(call, FIND_TARGET, &(ash_tree_value){.type = ASH_TREE_ENTITY, .entity = found});
    return nearest ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
}

/* ---- FireAt and HealthBelow ---- */

static ash_tree_result fire_at(const ash_tree_call *call) {
    const ash_entity target = ash__leaf_target(call, 0, NULL);
    if (target.bits == 0 || !ash_has(call->world, call->entity, ash_machine)) {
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

static ash_tree_result health_below(const ash_tree_call *call) {
    const ash_health *health = ash_get(call->world, call->entity, ash_health);
    const ash_tree_value *fraction = ash_tree_input(call, 0);
    return health && fraction && health->current < fraction->number * health->maximum
               ? ASH_TREE_SUCCESS
               : ASH_TREE_FAILURE;
}

static const ash_tree_type sensing_leaves[] = {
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
            "lost or out of range, or there is no gun.",
     .ports = {{"target", ASH_TREE_ENTITY, .doc = "What to shoot."}}},
    {.name = "HealthBelow",
     .tick = health_below,
     .kind = ASH_TREE_CONDITION,
     .doc = "Succeeds if the agent has less than a share of its full health.",
     .ports = {{"fraction", ASH_TREE_NUMBER, .initial = "0.5", .doc = "From 0 to 1."}}},
    {0},
};

/* ---- Installing ---- */

static void reset_tick(ash_iter *it) {
    ash__leaves *leaves = it->user;
    leaves->surveyed = false;
    leaves->steered = ASH_NO_ENTITY;
    leaves->turns.count = 0;
}

static void make_turns(ash_iter *it) {
    const ash__leaves *leaves = it->user;

    for (uint32_t i = 0; i < leaves->turns.count; i++) {
        ash_transform *transform = ash_edit(it->world, leaves->turns.items[i].agent, ash_transform);
        if (transform) {
            transform->rotation = leaves->turns.items[i].rotation;
        }
    }
}

static void destroy_leaves(ash_world *world, void *self) {
    ash__leaves *leaves = self;

    ash_spatial_destroy(leaves->grid);
    ash_list_release(ash_world_allocator(world), &leaves->turns);
}

static const ash_extension leaves_extension = {"leaves", sizeof(ash__leaves),
                                               .destroy = destroy_leaves};

static ash_status add_types(ash_world *world, ash__leaves *leaves, const ash_tree_type *types,
                            ash_error *err) {
    for (; types->name; types++) {
        ash_tree_type type = *types;
        type.user = leaves;
        ASH_TRY(ash_tree_type_add(world, &type, err));
    }
    return ASH_OK;
}

ash_status ash_leaves_install(ash_world *world, const ash_leaves_desc *desc, ash_error *err) {
    (void)desc;
    ASH_TRY(ash_tree_install(world, NULL, err));
    ASH_TRY(ash_motion_install(world, NULL, err));
    ASH_TRY(ash_players_install(world, NULL, err));
    ASH_TRY(ash_health_install(world, NULL, err));
    ASH_TRY(ash_register(world, ASH_ID(ash_patrol_point), err));

    ash__leaves *leaves = ash_extension_add(world, &leaves_extension);
    if (leaves && !leaves->grid) {
        const ash_spatial_desc grid = {ash_world_settings(world)->allocator};
        leaves->grid = ash_spatial_create(&grid, NULL);
    }
    if (!leaves || !leaves->grid) {
        return ash_no_memory(err);
    }

    const ash_query_desc targets = {
        .terms = {ASH_READ(ash_transform), ASH_READ(ash_health), ASH_READ(ash_team)}};
    const ash_system_desc reset = {
        .name = "leaves.reset", .run = reset_tick, .user = leaves, .before = {"tree.tick"}};
    const ash_system_desc turn = {.name = "leaves.turn",
                                  .run = make_turns,
                                  .user = leaves,
                                  .before = {"motion.integrate"},
                                  .after = {"tree.tick"}};
    ASH_TRY(ash__query_ensure(world, &targets, &leaves->targets, err));
    ASH_TRY(ash__system_ensure(world, &reset, err));
    ASH_TRY(ash__system_ensure(world, &turn, err));

    ASH_TRY(add_types(world, leaves, sensing_leaves, err));
    return add_types(world, leaves, ash__moving_leaves, err);
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_leaves_install(world, NULL, err);
}

const ash_module ash_leaves_module = {.name = "leaves", .setup = set_up_by_hand};
