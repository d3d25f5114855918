/* mission.h: installs everything that a mission made of data files needs, and spawns waves of
 * machines.
 *
 *     ash_mission_install(world, NULL, &err);
 *     ash_scene_load(world, &(ash_scene_file){.source = source, .files = files}, &err);
 *     ash_freeze(world);
 *     while (!ash_resource(world, ash_match_result) && ash_step(world, &err) == ASH_OK) {
 *     }
 *
 * missions.md builds a mission step by step. */
#ifndef ASH_MISSION_H
#define ASH_MISSION_H

#include "../../ecs/module.h"
#include "../formats/source.h"
#include "objectives.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reserved for future settings: pass NULL. */
typedef struct ash_mission_desc ash_mission_desc;

/* Installs every module of sim/rules, with machines, physics, planet sites, behaviour trees and
 * their ready-made leaves, movement and fog of war. It also adds the script units and leaves that
 * connect them, the baker "wave", and the developer-only block kind "payload". To give one of those
 * modules settings, install it before this call. Installing again changes nothing. */
ash_status ash_mission_install(ash_world *world, const ash_mission_desc *desc, ash_error *err);
extern const ash_module ash_mission_module;

/* Call this after loading a scene. It adds to `report` each value that would only go wrong in play,
 * such as an asset of the wrong kind, a size out of range or a machine inside a wall. If the report
 * already has errors, it skips what they could have caused, such as a missing model. It changes no
 * state. */
void ash_mission_check(ash_world *world, ash_report *report);

/* Call this after ash_mission_check has found nothing. It adds to `report` each mistake that would
 * stall the mission or make it play differently from how it reads; missions.md lists them. It
 * assumes that the scene's files alone drive the match, so it may object to something that your own
 * code takes care of. It changes no state. */
void ash_mission_review(ash_world *world, ash_report *report);

/* The tag of the block kind "payload", for what an escorted machine carries. */
ASH_DECLARE(ash_payload);

/* An optional resource of the rule book. Set it before you load the scene. */
typedef struct ash_mission_rules {
    float scale;  /* Multiplies the size of every wave, rounding up. 0 means 1. */
    bool endless; /* Asks the script to keep the waves coming. Only scripts read it. */
} ash_mission_rules;
ASH_DECLARE(ash_mission_rules);

enum {
    ASH_MAX_WAVE_SIZE = 4096,    /* The most machines that one spawn_wave makes. */
    ASH_MAX_WAVE_COMPONENTS = 32 /* The most that a wave's entity may have. */
};

/* Makes its entity a source of machines, which become its children. Each machine gets a copy of the
 * entity's other components, such as ash_weapon, ash_drive and ash_tree_setting, but not of its
 * name, transform, area or script. The team, tree, script and toughness are fields here, because as
 * components they would apply to the wave's own entity. */
typedef struct ash_wave {
    ash_asset blueprint;
    ash_asset tree;   /* Optional. */
    ash_asset script; /* Optional: a graph for each machine. */
    uint32_t team;
    float size;      /* The length of the longest side. 0 means that each block is one unit. */
    float toughness; /* The share of its blocks whose loss wrecks it. 0 sets no such limit. */

    /* With a radius of 0, the machines stand side by side at the wave's transform. Otherwise they
     * stand on an arc around it, centred on its heading, and face outwards. */
    float radius;
    float arc;     /* In degrees. 0 means the whole circle. */
    float turn;    /* Degrees added to each one's heading: 180 faces inwards. */
    float scatter; /* Each is moved up to this far along x and y, at random. */
    bool unscaled; /* ash_mission_rules.scale does not apply. */
} ash_wave;
ASH_DECLARE(ash_wave);

/* Spawns one of the wave's machines from the pool, at position `place`, counted from 0, in a
 * formation of `count`. The machine moves to the nearest free ground if that position is taken.
 * Returns null on failure: ASH_INVALID if the entity is not a wave with a model, or if `place` is
 * not below `count`. Queued, as ash_pool_take is. */
ash_entity ash_wave_spawn(ash_world *world, ash_entity wave, uint32_t place, uint32_t count,
                          ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
