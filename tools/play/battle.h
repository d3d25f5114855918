/* battle.h: the player's client in one match, on a server of its own or another's. */
#ifndef TOOLS_PLAY_BATTLE_H
#define TOOLS_PLAY_BATTLE_H

#include "sim/rules/drivers.h"
#include "tools/games/arena/arena.h"
#include "tools/games/siege/siege.h"
#include "tools/games/skirmish/skirmish.h"
#include "tools/play/host.h"
#include "tools/play/workshop.h"

enum { BATTLE_FLASHES = 64, BATTLE_FEED = 6, BATTLE_ORDERS = 16, BATTLE_REWARDS = 16 };

typedef enum battle_style { STYLE_DRIVE, STYLE_STICKS, STYLE_ORDERS, STYLE_STRIKE } battle_style;

/* What the player asks of the coming ticks. */
typedef struct battle_wishes {
    uint64_t made_ns;
    ash_driver_input driving;
    arena_sticks sticks;
    siege_strike strike;
    skirmish_order orders[BATTLE_ORDERS];
    uint32_t order_count;
    uint32_t squads; /* Those selected, as bits. */
    bool taps;       /* The trigger was pulled, perhaps for less than a tick. */
    ash_entity pointed_at;
    ash_vec3 point;
} battle_wishes;

/* What has just happened. The first two are rings. */
typedef struct battle_news {
    struct battle_flash {
        ash_vec3 point;
        float size;
        uint64_t at_ns;
    } flashes[BATTLE_FLASHES];

    struct battle_kill {
        ash_name names[2]; /* The killer's and the victim's. */
        uint32_t teams[2];
        uint64_t at_ns;
    } feed[BATTLE_FEED];

    uint32_t flash_count, kill_count;
    uint32_t hits, wounds; /* By the player's machine, and on it. */
} battle_news;

/* All zero but the first two is no match. */
typedef struct battle {
    const profile *profile;
    workshop *workshop;

    host host;
    ash_client *client;
    const ash_client_info *info;
    ash_bytes model;
    ash_error failure;
    uint64_t now_ns;   /* The match's own clock. Alone, it stops between frames. */
    uint64_t asked_ns; /* The platform's, at the last frame. */

    const game *game;
    ash_world *world;
    ash_query placed, shells, objectives;

    battle_wishes wishes;
    battle_news news;
    uint64_t paid[BATTLE_REWARDS]; /* Of each of the player's ash_reward totals. */
    bool knows_rewards;

    uint64_t terrain_sent; /* Which terrain the page has, or 0. */
    ash_world *lookout;    /* Works the fog out, which a replica does not. */
    uint64_t fog_ns;
} battle;

static inline battle_style battle_style_of(const battle *self) {
    return self->game == &arena_game                          ? STYLE_STICKS
           : self->game == &skirmish_game                     ? STYLE_ORDERS
           : ash_has(self->world, ASH_WORLD, ash_player_team) ? STYLE_DRIVE
                                                              : STYLE_STRIKE;
}

/* Answers "start" and "join". `model` is a .vox file or empty, and is taken. */
ash_status battle_open(battle *self, const talk *asked, ash_bytes model);
void battle_close(battle *self);

/* Answers "battle", once a frame. */
ash_status battle_answer(battle *self, const talk *asked);
void battle_poll(battle *self, uint64_t now_ns);

/* ---- controls.c ---- */

/* Returns the machine or the fighter that the player steers, or null. */
ash_entity battle_own(const battle *self);

/* Returns where an entity is drawn. */
ash_transform battle_pose(const battle *self, ash_entity entity);

void battle_read_controls(battle *self, const talk *asked);
void battle_submit(battle *self);

/* ---- news.c ---- */

ash_status battle_listen(battle *self, ash_error *err);

/* Returns its player's name, or its own, or its wave's. */
ash_name battle_name_of(ash_world *world, ash_entity entity, uint32_t player);

/* ---- scenery.c and hud.c ---- */

ash_status battle_draw(battle *self, const talk *asked);
void battle_write_hud(const battle *self, const talk *asked);

#endif
