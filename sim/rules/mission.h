/* mission.h: all that a mission made of data files needs: scenes, script graphs, objectives, and
 * waves of machines that run on behaviour trees.
 *
 *     ash_mission_install(world, NULL, &err);
 *     ash_scene_load(world, &(ash_scene_file){.source = source, .files = files}, &err);
 *     ash_freeze(world);
 *     while (!ash_resource(world, ash_match_result) && ash_step(world, &err) == ASH_OK) {
 *     }
 *
 * missions.md builds one. */
#ifndef ASH_MISSION_H
#define ASH_MISSION_H

#include "../../ecs/module.h"
#include "../formats/source.h"
#include "objectives.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Has no settings yet: pass NULL. To set up one of its modules, install that first. */
typedef struct ash_mission_desc ash_mission_desc;

/* Installs scenes and their loaders, graphs, objectives, machines, the ready leaves, movement and
 * exposure. Adds the units and leaves that join them, the baker "wave", and the developer-only
 * block kind "payload". */
ash_status ash_mission_install(ash_world *world, const ash_mission_desc *desc, ash_error *err);
extern const ash_module ash_mission_module;

/* Once the scene has loaded, reports what would otherwise go wrong only in play: an asset of the
 * wrong kind in a wave, agent or script, a setting that its tree lacks, a wave that is itself a
 * fighter, an unknown kind of objective, key frames out of order and sizes out of range. Unless the
 * report has faults already, it also reports a missing model, position or route. It changes no
 * state. */
void ash_mission_check(ash_world *world, ash_report *report);

/* Once a scene has loaded and passed that check, reports what would stall its mission or mislead
 * its designer, as missions.md lists. It takes the scene's own files to be all that drives the
 * match, so it knows nothing of what a host's code adds. It changes no state. */
void ash_mission_review(ash_world *world, ash_report *report);

/* The tag of the block kind "payload", for what an escorted machine carries. */
ASH_DECLARE(ash_payload);

/* Optional, in the rule book. Set it before the scene loads. */
typedef struct ash_mission_rules {
    float scale;  /* Multiplies the size of every wave, rounding up. 0 means 1. */
    bool endless; /* For a graph to read: keep the waves coming. */
} ash_mission_rules;
ASH_DECLARE(ash_mission_rules);

enum {
    ASH_MAX_WAVE_SIZE = 4096,
    ASH_MAX_WAVE_COMPONENTS = 32 /* On a wave's entity. */
};

/* Makes its entity a source of machines, which become its children. Each gets a copy of the
 * entity's other components, such as ash_weapon, ash_drive and ash_tree_setting, but not of its
 * name, transform, area or script. The team, tree, script and health are fields here, because as
 * components they would make the wave itself a fighter. */
typedef struct ash_wave {
    ash_asset blueprint;
    ash_asset tree;   /* Optional. */
    ash_asset script; /* Optional: a graph for each machine. */
    uint32_t team;
    float size; /* The model is scaled to this along its longest side. 0 means a unit a block. */
    float toughness; /* The share of its blocks whose loss wrecks a machine. 0 means all. */

    /* With no radius they stand abreast at the wave's transform. With one, they stand on an arc
     * round it, centred on its heading, and face outwards. */
    float radius;
    float arc;     /* In degrees. 0 means the whole circle. */
    float turn;    /* Degrees added to each one's heading: 180 faces inwards. */
    float scatter; /* Each is moved up to this far along x and y, at random. */
    bool unscaled; /* ash_mission_rules.scale does not apply. */
} ash_wave;
ASH_DECLARE(ash_wave);

/* Takes one machine from the pool, for place `place` of a formation of `count`. Returns null on
 * failure. Queued, as ash_pool_take is. */
ash_entity ash_wave_spawn(ash_world *world, ash_entity wave, uint32_t place, uint32_t count,
                          ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
