/* objectives.h: tracks what each team has to do, how far it has got, and how the match ended.
 *
 *     ash_objectives_install(world, NULL, &err);
 *     ash_entity hold = ash_objective_spawn(world, &(ash_objective){
 *         .kind = "defend", .team = 1, .target = reactor, .time_limit = 600}, &err);
 *     ash_objective_set_state(world, hold, ASH_OBJECTIVE_ACTIVE);
 *     ash_step(world, &err);
 *     bool lost = ash_get(world, hold, ash_objective)->state == ASH_OBJECTIVE_FAILED;
 *
 * objectives.md has the rules of the four kinds: "attack", "defend", "extermination" and "escort".
 *
 * On a replica, the calls that change an objective or end the match do nothing, since the server
 * sends the result. */
#ifndef ASH_OBJECTIVES_H
#define ASH_OBJECTIVES_H

#include "../../ecs/module.h"
#include "../base/maths.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reserved for future settings: pass NULL. */
typedef struct ash_objectives_desc ash_objectives_desc;

/* Adds the four kinds and the system "objectives.judge", which runs in ASH_UPDATE after motion and
 * before scripts. It also installs motion, players and health. Installing again changes nothing. */
ash_status ash_objectives_install(ash_world *world, const ash_objectives_desc *desc,
                                  ash_error *err);
extern const ash_module ash_objectives_module;

typedef enum ash_objective_state {
    ASH_OBJECTIVE_WAITING = 0,
    ASH_OBJECTIVE_ACTIVE = 1,
    ASH_OBJECTIVE_SUCCEEDED = 2,
    ASH_OBJECTIVE_FAILED = 3
} ash_objective_state;

/* The component that every objective has. It is replicated. The descriptor "objective" holds it,
 * and each kind's descriptor, "objective.KIND", extends that one. */
typedef struct ash_objective {
    char kind[32];
    char title[64];
    ash_entity target;   /* A structure, a machine or a wave. Null means this entity. */
    uint32_t time_limit; /* Ticks from activation. 0 means none. */
    uint32_t goal;       /* The `count` to reach, for the kinds that count. */
    uint32_t team;       /* Whose objective it is. */
    uint32_t state;      /* An ash_objective_state. */

    /* The module writes the rest. */
    uint32_t count;
    uint32_t elapsed; /* Ticks that it has been active. */
    float progress;   /* From 0 to 1. */
    uint32_t judged;  /* The state when "objectives.judge" last saw it. */
} ash_objective;
ASH_DECLARE(ash_objective);

/* Returns the objective's `target`, or `entity`, the objective's own entity, if that is null. */
static inline ash_entity ash_objective_target(ash_entity entity, const ash_objective *objective) {
    return objective->target.bits ? objective->target : entity;
}

/* Returns the entity to follow or to mark on a map. That is the target itself, unless it has no
 * health and has living children, as a wave does: then it is the oldest living child. */
ash_entity ash_objective_subject(const ash_world *world, ash_entity entity,
                                 const ash_objective *objective);

/* A transient tag, which "objectives.judge" adds in the tick that it sees or makes a new state. */
ASH_DECLARE(ash_objective_changed);

/* Spawns an objective from its kind's descriptor, with a copy of these values. Returns null on
 * failure; an unknown kind is ASH_NOT_FOUND. Queued, so in a system set `.state` here to start it.
 */
ash_entity ash_objective_spawn(ash_world *world, const ash_objective *objective, ash_error *err);

/* Activates, wins, loses or resets an objective at once; "objectives.judge" acts on that when it
 * next runs. Activating restarts the count, the clock and the key frames. Returns ASH_STALE for a
 * dead entity, ASH_NOT_FOUND for one that is not an objective, and ASH_INVALID for an unknown
 * state. */
ash_status ash_objective_set_state(ash_world *world, ash_entity objective,
                                   ash_objective_state state);

/* Adds to the objective's count and goal at once. Each is clamped to 0 and UINT32_MAX. It fails as
 * ash_objective_set_state does. */
ash_status ash_objective_adjust(ash_world *world, ash_entity objective, int32_t count,
                                int32_t goal);

/* A buffer of an objective, in order of tick. While the objective is active, its target is moved
 * from frame to frame, and then rests at the last. */
typedef struct ash_key_frame {
    uint32_t tick; /* From activation. */
    ash_vec3 position;
    ash_quat rotation;
} ash_key_frame;
ASH_DECLARE(ash_key_frame);

/* A buffer of an escort objective: the places to pass, in order. */
typedef struct ash_escort_point {
    ash_vec3 position;
    float radius; /* How near the target must come, ignoring height. 0 means 1. */
} ash_escort_point;
ASH_DECLARE(ash_escort_point);

/* Describes a kind of objective. It is not copied, so it must outlive the world. */
typedef struct ash_objective_kind {
    const char *name;
    ash_values values; /* The kind's own components, for its descriptor. */

    /* Optional. Called before the first `judge` after each activation. */
    void (*activate)(ash_world *world, ash_entity entity, ash_objective *objective);

    /* Called on each tick that the objective is active. `objective` is a copy that is written back
     * afterwards: update it, and set its state to end it. An objective that is still active at its
     * time limit fails. */
    void (*judge)(ash_world *world, ash_entity entity, ash_objective *objective);
} ash_objective_kind;

/* Adds your own kind and its descriptor, and installs objectives if necessary. Adding the same kind
 * twice is harmless. Returns ASH_INVALID if it has no `judge`, if its name is not 1 to 31 bytes, or
 * if another kind has that name. */
ash_status ash_objective_kind_add(ash_world *world, const ash_objective_kind *kind, ash_error *err);

/* A replicated resource that exists once the match has ended. */
typedef struct ash_match_result {
    char outcome[64];
    uint64_t tick;
    uint32_t winner; /* A team, or 0 for none. */
} ash_match_result;
ASH_DECLARE(ash_match_result);

/* Sets the match's result, unless it already has one. `outcome` is copied, and cut to 63 bytes.
 * This does not stop the simulation: the host decides when to stop stepping. Queued. */
ash_status ash_match_end(ash_world *world, uint32_t winner, const char *outcome);

#ifdef __cplusplus
}
#endif

#endif
