/* mission_private.h: what the parts of the mission module share. */
#ifndef ASH_MISSION_PRIVATE_H
#define ASH_MISSION_PRIVATE_H

#include "sim/rules/graph/runner.h"
#include "sim/rules/mission.h"
#include "sim/rules/scene.h"

#define ASH__DEGREE (ASH_PI / 180)

typedef struct ash__mission {
    bool installed;
    ash_query objectives;
    ash_bytes copies; /* Of a wave's components, which a spawn may move. */
} ash__mission;

extern const ash_extension ash__mission_extension;

/* Gives `count` under the mission's scale, or an error if that is no wave or too many. */
ash_status ash__wave_size(const ash_world *world, ash_entity wave, double count, uint32_t *size,
                          ash_error *err);

/* Counts the wave's machines that are no wrecks, and gives the oldest. */
uint32_t ash__wave_survivors(const ash_world *world, ash_entity wave, ash_entity *oldest);

extern const ash_baker ash__wave_baker;

/* Each list ends with an entry that has no name. */
extern const ash_unit ash__objective_units[];
extern const ash_unit ash__machine_units[];

#endif
