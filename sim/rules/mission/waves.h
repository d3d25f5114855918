/* waves.h: waves of machines, for the mission's units. */
#ifndef ASH_MISSION_WAVES_H
#define ASH_MISSION_WAVES_H

#include "sim/base/motion.h"
#include "sim/machines/machines.h"
#include "sim/rules/mission.h"

/* The part of a mission that spawns waves, with the baker "wave". */
extern const ash_module ash__waves_module;

/* The part that gives machines the sight and reach that their scene has left unsaid. */
extern const ash_module ash__outfit_module;

#define ASH__DEGREE (ASH_PI / 180)

/* Gives `count` under the mission's scale, or an error if that is no wave or too many. */
ash_status ash__wave_size(const ash_world *world, ash_entity wave, double count, uint32_t *size,
                          ash_error *err);

/* Returns the side of a block that makes the model as long as the wave asks. */
float ash__wave_block_size(const ash_wave *wave, const ash_blueprint *model);

/* Returns the wave's own place. */
ash_transform ash__wave_origin(const ash_world *world, ash_entity wave);

/* One machine's place in a formation. */
typedef struct ash__muster {
    ash_transform origin;
    uint32_t place;
    uint32_t count;
    ash_asset blueprint; /* In place of the wave's, if the world holds it. */
} ash__muster;

/* As ash_wave_spawn. */
ash_entity ash__wave_muster(ash_world *world, ash_entity wave, const ash__muster *muster,
                            ash_error *err);

/* Counts the wave's machines that are no wrecks, and gives the oldest. */
uint32_t ash__wave_survivors(const ash_world *world, ash_entity wave, ash_entity *oldest);

#endif
