/* objective_units.c: the script units that make, steer and wait for objectives. */
#include "sim/base/motion.h"
#include "sim/rules/mission/units.h"

/* In the order of ash_objective_state. */
static const char *const states[] = {"waiting", "active", "succeeded", "failed", NULL};
static const char *const states_or_any[] = {"waiting", "active", "succeeded",
                                            "failed",  "any",    NULL};
enum { ANY_STATE = 4 };

/* Returns the objective that the first input names. One that has gone gives NULL and no error. */
static ash_objective *edit_objective(ash_unit_call *call) {
    ash_objective *objective = ash_edit(call->world, call->in[0].entity, ash_objective);

    if (!objective && ash_alive(call->world, call->in[0].entity)) {
        ash_error_set(call->error, ASH_INVALID, "that entity is no objective");
    }
    return objective;
}

static void fire_if_changed(ash_unit_call *call, ash_entity entity) {
    const ash_entity wanted = call->in[0].entity;
    if (!ash_has(call->world, entity, ash_objective_changed) ||
        (wanted.bits && wanted.bits != entity.bits)) {
        return;
    }

    const uint32_t state = ash_get(call->world, entity, ash_objective)->judged;
    if (call->in[1].number == (double)ANY_STATE || call->in[1].number == state) {
        call->out[0].entity = entity;
        call->out[1].number = state;
        ash_unit_fire(call);
    }
}

static ash_unit_result on_objective_changed(ash_unit_call *call) {
    (void)ash__unit_visit(call, ASH_ID(ash_objective), fire_if_changed);
    return ASH_UNIT_DONE;
}

static ash_unit_result create_objective(ash_unit_call *call) {
    call->out[0].entity = ash_unit_spawn(call);
    if (!call->out[0].entity.bits) {
        return ASH_UNIT_FAILED;
    }

    ash_objective *objective = ash_edit(call->world, call->out[0].entity, ash_objective);
    if (!objective) {
        ash_error_set(call->error, ASH_INVALID, "\"%s\" is no kind of objective", call->in[0].text);
        return ASH_UNIT_FAILED;
    }

    memcpy(objective->title, call->in[1].text, sizeof objective->title);
    objective->team = ash__unit_u32(call->in[2].number);
    objective->target = call->in[3].entity;
    objective->goal = ash__unit_u32(call->in[4].number);
    objective->time_limit = ash__unit_u32(call->in[5].number);
    objective->state = call->in[6].truth ? ASH_OBJECTIVE_ACTIVE : ASH_OBJECTIVE_WAITING;
    return ASH_UNIT_DONE;
}

static ash_unit_result set_objective(ash_unit_call *call) {
    ash_objective *objective = edit_objective(call);
    if (objective && call->in[2].entity.bits) {
        objective->target = call->in[2].entity;
    }

    const ash_objective_state state = (ash_objective_state)ash__unit_u32(call->in[1].number);
    return ash__unit_status(call, ash_objective_set_state(call->world, call->in[0].entity, state));
}

static ash_unit_result wait_objective(ash_unit_call *call) {
    if (call->in[1].truth && !call->resumed) {
        (void)ash_objective_set_state(call->world, call->in[0].entity, ASH_OBJECTIVE_ACTIVE);
    }

    const ash_objective *objective = ash_get(call->world, call->in[0].entity, ash_objective);
    if (objective && objective->state <= ASH_OBJECTIVE_ACTIVE) {
        return ASH_UNIT_WAIT;
    }

    /* edit_objective fails the unit for an entity that is alive and no objective. */
    call->exit = edit_objective(call) && objective->state == ASH_OBJECTIVE_SUCCEEDED ? 0 : 1;
    return ASH_UNIT_DONE;
}

static ash_unit_result adjust_objective(ash_unit_call *call) {
    (void)edit_objective(call);
    return ash__unit_status(call, ash_objective_adjust(call->world, call->in[0].entity,
                                                       ash__unit_i32(call->in[1].number),
                                                       ash__unit_i32(call->in[2].number)));
}

static ash_status replace_key_frames(ash_world *world, ash_entity entity,
                                     const ash_key_frame *frames, uint32_t count) {
    ASH_TRY(ash_add(world, entity, ash_key_frame));
    return ash_buffer_splice(world, entity, ash_key_frame, 0, UINT32_MAX, frames, count);
}

/* A move is two key frames, from the present pose to the new one. The objectives' system then plays
 * it, and the script need not wait. */
static ash_unit_result move_objective(ash_unit_call *call) {
    const ash_entity entity = call->in[0].entity;
    const ash_objective *objective = edit_objective(call);
    ash_transform *pose =
        objective ? ash_edit(call->world, ash_objective_subject(call->world, entity, objective),
                             ash_transform)
                  : NULL;
    if (!pose) {
        return ASH_UNIT_DONE;
    }

    const uint32_t now = objective->state == ASH_OBJECTIVE_ACTIVE ? objective->elapsed : 0;
    const ash_quat turn = ash_quat_yaw((float)call->in[2].number * ASH__DEGREE);
    const ash_key_frame frames[] = {
        {now, pose->position, pose->rotation},
        {ash__unit_u32(now + call->in[3].number), call->in[1].vector,
         ash_quat_mul(turn, pose->rotation)},
    };

    const bool at_once = frames[1].tick <= now;
    if (at_once) {
        *pose = (ash_transform){frames[1].position, frames[1].rotation};
    }
    return ash__unit_status(call, replace_key_frames(call->world, entity, frames, at_once ? 0 : 2));
}

static ash_unit_result add_route_point(ash_unit_call *call) {
    const ash_entity entity = call->in[0].entity;
    ash_status status =
        edit_objective(call) ? ash_add(call->world, entity, ash_escort_point) : ASH_STALE;

    if (status == ASH_OK) {
        status = ash_buffer_push(call->world, entity, ash_escort_point,
                                 {call->in[1].vector, (float)call->in[2].number});
    }
    return ash__unit_status(call, status);
}

static ash_unit_result end_match(ash_unit_call *call) {
    return ash__unit_status(
        call, ash_match_end(call->world, ash__unit_u32(call->in[1].number), call->in[0].text));
}

/* clang-format off */
#define OBJECTIVE \
    {"objective", ASH_PORT_ENTITY, "An entity with ash_objective.", .needs = ASH_ID(ash_objective)}

const ash_unit ash__objective_units[] = {
    {"on_objective_changed", "objectives", "Fires when an objective's state has changed.",
     .kind = ASH_UNIT_EVENT, .run = on_objective_changed,
     .inputs = {{"objective", ASH_PORT_ENTITY, "Only this one. Null means any.", .initial = "null",
                 .needs = ASH_ID(ash_objective)},
                {"state", ASH_PORT_CHOICE, "Only into this state.", "\"any\"",
                 .choices = states_or_any}},
     .outputs = {{"objective", ASH_PORT_ENTITY, .doc = "The one that changed."},
                 {"state", ASH_PORT_NUMBER, .doc = "0 waiting, 1 active, 2 succeeded, 3 failed."}}},

    {"create_objective", "objectives", "Makes an objective.",
     .run = create_objective,
     .inputs = {{"kind", ASH_PORT_DESCRIPTOR, .doc = "Such as \"objective.defend\"."},
                {"title", ASH_PORT_TEXT, "For the players.", .initial = "\"\""},
                {"team", ASH_PORT_NUMBER, "Whose it is.", .initial = "1"},
                {"target", ASH_PORT_ENTITY, "The structure or escort.", .initial = "null"},
                {"goal", ASH_PORT_NUMBER, "Kills needed. 0 means all now alive.", .initial = "0"},
                {"time_limit", ASH_PORT_NUMBER, "In ticks. 0 means none.", .initial = "0"},
                {"active", ASH_PORT_BOOL, "It starts at once.", .initial = "true"}},
     .outputs = {{"objective", ASH_PORT_ENTITY, .doc = "The new objective."}}},

    {"set_objective", "objectives", "Activates, wins, loses or resets an objective.",
     .run = set_objective,
     .inputs = {OBJECTIVE,
                {"state", ASH_PORT_CHOICE, "Its new state.", "\"active\"",
                 .choices = states},
                {"target", ASH_PORT_ENTITY, "If not null, its new target.", .initial = "null"}}},

    {"wait_objective", "objectives", "Waits until an objective ends or is despawned.",
     .run = wait_objective, .exits = {"succeeded", "failed"},
     .inputs = {OBJECTIVE,
                {"start", ASH_PORT_BOOL, "Activate it first.", .initial = "false", .revision = 1}}},

    {"adjust_objective", "objectives", "Adds to an objective's count and goal.",
     .run = adjust_objective,
     .inputs = {OBJECTIVE,
                {"count", ASH_PORT_NUMBER, "May be negative.", .initial = "0"},
                {"goal", ASH_PORT_NUMBER, "May be negative.", .initial = "0"}}},

    {"move_objective", "objectives", "Moves an objective's target, in place of its key frames.",
     .run = move_objective,
     .inputs = {OBJECTIVE,
                {"position", ASH_PORT_VECTOR, .doc = "Where it ends."},
                {"turn", ASH_PORT_NUMBER, "Degrees about z, the short way.", .initial = "0"},
                {"ticks", ASH_PORT_NUMBER, "Active ticks to take. 0 means now.", .initial = "0"}}},

    {"add_route_point", "objectives", "Extends an escort's route.",
     .run = add_route_point,
     .inputs = {OBJECTIVE,
                {"position", ASH_PORT_VECTOR, .doc = "The new last point."},
                {"radius", ASH_PORT_NUMBER, "How near counts as there.", .initial = "2"}}},

    {"end_match", "objectives", "Ends the match. Only the first result counts.",
     .run = end_match,
     .inputs = {{"outcome", ASH_PORT_TEXT, .doc = "Such as \"victory\"."},
                {"winner", ASH_PORT_NUMBER, "A team, or 0 for none.", .initial = "0"}}},

    {0},
};
/* clang-format on */
