/* objectives.h: what a team has to do, how far it has got, and how the match ended.
 *
 *     ash_objectives_install(world, NULL, &err);
 *     ash_entity hold = ash_objective_spawn(world, &(ash_objective){
 *         .kind = "defend", .team = 1, .target = reactor, .time_limit = 600}, &err);
 *     ash_objective_set_state(world, hold, ASH_OBJECTIVE_ACTIVE);
 *     ash_step(world, &err);
 *     bool lost = ash_get(world, hold, ash_objective)->state == ASH_OBJECTIVE_FAILED;
 *
 * objectives.md gives the rules of "attack", "defend", "extermination" and "escort". */
#ifndef ASH_OBJECTIVES_H
#define ASH_OBJECTIVES_H

#include "../../ecs/module.h"
#include "../base/maths.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Has no settings yet: pass NULL. */
typedef struct ash_objectives_desc ash_objectives_desc;

/* Adds the four kinds, and "objectives.judge", which runs in ASH_UPDATE after motion and before
 * scripts. Installs motion, players and health too. */
ash_status ash_objectives_install(ash_world *world, const ash_objectives_desc *desc,
                                  ash_error *err);
extern const ash_module ash_objectives_module;

typedef enum ash_objective_state {
    ASH_OBJECTIVE_WAITING = 0,
    ASH_OBJECTIVE_ACTIVE = 1,
    ASH_OBJECTIVE_SUCCEEDED = 2,
    ASH_OBJECTIVE_FAILED = 3
} ash_objective_state;

/* What all kinds share. The descriptor "objective" has it, and "objective.KIND" extends that. */
typedef struct ash_objective {
    char kind[32];
    char title[64];
    ash_entity target;   /* A structure, a machine or a wave. Null means this entity. */
    uint32_t time_limit; /* Ticks from activation. 0 means none. */
    uint32_t goal;       /* Of `count`, for the kinds that count. */
    uint32_t team;       /* Whose objective it is. */
    uint32_t state;      /* An ash_objective_state. */

    /* Kept by the module. */
    uint32_t count;
    uint32_t elapsed; /* Ticks that it has been active. */
    float progress;   /* From 0 to 1. */
    uint32_t judged;  /* The state when "objectives.judge" last saw it. */
} ash_objective;
ASH_DECLARE(ash_objective);

/* Returns what the objective on `entity` is about. */
static inline ash_entity ash_objective_target(ash_entity entity, const ash_objective *objective) {
    return objective->target.bits ? objective->target : entity;
}

/* Returns the entity that stands for the target now. A target with no health, such as a wave,
 * stands for its children, and this is the oldest of them that is alive, if any is. */
ash_entity ash_objective_subject(const ash_world *world, ash_entity entity,
                                 const ash_objective *objective);

/* Transient: "objectives.judge" found its state changed, or changed it. */
ASH_DECLARE(ash_objective_changed);

/* Makes an objective from its kind's descriptor, with these values. Returns null on failure, with
 * the nearest name for an unknown kind. Queued. */
ash_entity ash_objective_spawn(ash_world *world, const ash_objective *objective, ash_error *err);

/* Activates, wins, loses or resets an objective. It is judged from the next "objectives.judge",
 * and becoming active starts its count, clock and key frames afresh. */
ash_status ash_objective_set_state(ash_world *world, ash_entity objective,
                                   ash_objective_state state);

/* Adds to the count and to the goal. Each stops at 0 and at UINT32_MAX. */
ash_status ash_objective_adjust(ash_world *world, ash_entity objective, int32_t count,
                                int32_t goal);

/* A buffer of an objective, by rising tick. While it is active, its target is moved from frame to
 * frame, and rests at the last. */
typedef struct ash_key_frame {
    uint32_t tick; /* From activation. */
    ash_vec3 position;
    ash_quat rotation;
} ash_key_frame;
ASH_DECLARE(ash_key_frame);

/* A buffer of an escort objective: the places to pass, in order. */
typedef struct ash_escort_point {
    ash_vec3 position;
    float radius; /* How near counts as there, over the ground. 0 means 1. */
} ash_escort_point;
ASH_DECLARE(ash_escort_point);

/* The constant description of a kind of objective. It must outlive the world. */
typedef struct ash_objective_kind {
    const char *name;
    ash_values values; /* The kind's own components, for its descriptor. */

    /* Optional. Called before the first `judge` after each activation. */
    void (*activate)(ash_world *world, ash_entity entity, ash_objective *objective);

    /* Called on each active tick. It updates `objective`, a copy that is written back, and ends it
     * by setting its state. One that is still active at its time limit fails. */
    void (*judge)(ash_world *world, ash_entity entity, ash_objective *objective);
} ash_objective_kind;

/* Adds a game's own kind, and its descriptor. Adding it twice is harmless. */
ash_status ash_objective_kind_add(ash_world *world, const ash_objective_kind *kind, ash_error *err);

/* A resource, which is there once the match has ended. */
typedef struct ash_match_result {
    char outcome[64];
    uint64_t tick;
    uint32_t winner; /* A team, or 0 for none. */
} ash_match_result;
ASH_DECLARE(ash_match_result);

/* Sets the result, unless there is one. The host decides when to stop stepping. Queued. */
ash_status ash_match_end(ash_world *world, uint32_t winner, const char *outcome);

#ifdef __cplusplus
}
#endif

#endif
