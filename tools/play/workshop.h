/* workshop.h: the player's inventory, and the forge and the atomiser that change it. */
#ifndef TOOLS_PLAY_WORKSHOP_H
#define TOOLS_PLAY_WORKSHOP_H

#include "sim/rules/forge.h"
#include "tools/play/profile.h"

/* The kinds of block, which are items too. */
extern const struct workshop_kind {
    const char *name;
    uint32_t colour;
} workshop_kinds[PROFILE_KINDS];

/* All zero is closed. */
typedef struct workshop {
    const play_platform *platform;
    ash_forge *forge; /* The authority, whose ledger is the platform's storage. */
    ash_forge_client *client;
    ash_bytes answer;
} workshop;

/* A new player is given a little to start with. It must stay where it is. */
ash_status workshop_open(workshop *self, const play_platform *platform, ash_error *err);
void workshop_close(workshop *self);

ash_status workshop_grant(workshop *self, const char *item, uint64_t count, ash_error *err);

/* Gives how many blocks of each kind the player owns. */
ash_status workshop_count(workshop *self, uint64_t owned[PROFILE_KINDS], ash_error *err);

/* Answers "forge". */
ash_status workshop_answer(workshop *self, const talk *asked);

#endif
