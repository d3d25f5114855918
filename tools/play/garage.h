/* garage.h: where the player builds machines. Each change is stored at once. */
#ifndef TOOLS_PLAY_GARAGE_H
#define TOOLS_PLAY_GARAGE_H

#include "tools/play/design.h"

enum { GARAGE_UNDOS = 64 };

/* All zero but the first two is closed. */
typedef struct garage {
    profile *profile;
    workshop *workshop;

    ash_world *world;
    ash_mesh *scales;
    ash_entity machine; /* Null while no bay is open. */
    uint32_t bay;
    ash_entity exhibit; /* In its place, for the menu. */

    /* A ring. `now` is on show, and those from `oldest` to `newest` can be gone back or on to. */
    design history[GARAGE_UNDOS];
    uint64_t oldest, now, newest;

    uint32_t counts[PROFILE_KINDS];
    uint64_t owned[PROFILE_KINDS];
    ash_blueprint_flaws flaws;
    ash_error unfit;
} garage;

void garage_close(garage *self);

/* Answers "garage". */
ash_status garage_answer(garage *self, const talk *asked);

/* Answers "showroom": draws a stock machine, for the menu. */
ash_status garage_show_stock(garage *self, const talk *asked);

/* Appends the bay's machine as a .vox file, or says why it is not fit to fight. */
ash_status garage_send_out(garage *self, uint32_t bay, ash_bytes *file, ash_error *err);

#endif
