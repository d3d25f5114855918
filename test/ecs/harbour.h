/* harbour.h: a small game that uses every kind of state, and runs for ever in bounded memory.
 * The golden files were written from it, so its behaviour is pinned. It needs no cmocka. */
#ifndef TEST_ECS_HARBOUR_H
#define TEST_ECS_HARBOUR_H

#include "ecs/ecs.h"

typedef struct Keel {
    float x, y;
} Keel;

typedef struct Hull {
    uint8_t planks;
    double mass;
    bool tarred;
    char name[6];
} Hull;

typedef struct Crate { /* A buffer. */
    uint16_t weight;
} Crate;

typedef struct Tow { /* Sparse. */
    ash_entity tug;
} Tow;

typedef struct Port { /* A resource. */
    ash_group dock;
    ash_asset chart;
    uint32_t news; /* A digest of all that the listeners have heard. */
} Port;

typedef struct Tide { /* A rule. */
    float pull;
} Tide;

typedef struct Salvo { /* An input. */
    ash_asset chart;
    uint8_t damage;
} Salvo;

typedef struct Sinking { /* An event. */
    ash_entity ship;
} Sinking;

ASH_DECLARE(Keel);
ASH_DECLARE(Hull);
ASH_DECLARE(Crate);
ASH_DECLARE(Tow);
ASH_DECLARE(Port);
ASH_DECLARE(Tide);
ASH_DECLARE(Salvo);
ASH_DECLARE(Sinking);
ASH_DECLARE(Afloat);  /* A tag in the table. */
ASH_DECLARE(Struck);  /* A transient tag. */
ASH_DECLARE(Pennant); /* A local tag. */

/* Decodes to the sum of its bytes, a uint32_t, and refuses those that start with '!'. */
extern const ash_asset_kind harbour_chart_kind;
ash_asset harbour_load_chart(ash_world *world, const char *text, ash_error *err);

/* Adds the components, systems and listeners, and no state. */
ash_status harbour_install(ash_world *world);

/* Gives an installed world its first state. */
ash_status harbour_open(ash_world *world);

/* Submits the inputs that belong to the next tick. */
ash_status harbour_submit(ash_world *world);

/* Submits and steps. */
ash_status harbour_play(ash_world *world, uint32_t ticks);

#endif
