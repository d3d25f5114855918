/* scene_fixture.h: a small game for scenes to be loaded into. */
#ifndef SCENE_FIXTURE_H
#define SCENE_FIXTURE_H

#include "sim/base/motion.h"
#include "sim/base/name.h"
#include "sim/rules/scene.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

typedef struct Guard {
    uint32_t health;
    float speed;
    bool alert;
    ash_entity post;
    ash_asset speech;
} Guard;
ASH_DECLARE(Guard);

/* A buffer. */
typedef struct Patrol {
    ash_entity stop;
    uint32_t pause;
} Patrol;
ASH_DECLARE(Patrol);

/* A rule. */
typedef struct Laws {
    uint32_t lives;
    char motto[12];
    ash_entity judge;
    ash_asset anthem;
} Laws;
ASH_DECLARE(Laws);

/* A resource that is a buffer. */
typedef struct Swell {
    float level;
} Swell;
ASH_DECLARE(Swell);

ASH_DECLARE(Shiny);

/* The asset that a .txt file loads as: its first letter. */
extern const ash_asset_kind letter_kind;

/* The world has the descriptor "guard", the service "diary", and the baker "lamp". That spawns an
 * entity, notes "+N" in the diary, or "-N" in its undo, and fails when its `watts` N is 0. */
typedef struct stage {
    ash_world *world;
    ash_scene_side side;
    uint64_t max_bytes;
    const sample_file *files; /* Single quotes in them become double, as in a scene. */
    char diary[64];
    char errors[4000]; /* Of the last load, a line each. */
    uint32_t error_count;
    ash_error err;
} stage;

ash_status stage_open(stage *self, ash_allocator allocator);

/* Loads "levels/a.json", written with single quotes. */
ash_entity stage_try(stage *self, const char *text);
ash_entity stage_load(stage *self, const char *text);
ash_entity stage_find(const stage *self, const char *name);

int set_up_stage(void **state);
int tear_down_stage(void **state);

#endif
