/* cutscene.h: a key-framed camera with captions, which holds the players' input while it plays.
 *
 *     ash_cutscene_install(world, NULL, &err);
 *     ash_cutscene_play(world, opening, &err);
 *
 *     ash_cutscene_frame frame;                                  // In a renderer, on any peer.
 *     if (ash_cutscene_frame_at(world, 0.5F, &frame)) {
 *         draw_from(frame.position, frame.look_at, frame.caption);
 *     }
 *
 * A cutscene is an entity with ash_camera_key, and perhaps ash_caption. The world goes on while one
 * plays. All of it is replicated state, which changes only as a cutscene starts and ends.
 */
#ifndef ASH_CUTSCENE_H
#define ASH_CUTSCENE_H

#include "../../ecs/module.h"
#include "../base/maths.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_CAPTION = 127 };

/* A buffer, by rising tick. The camera glides through the keys on a smooth curve, and the cutscene
 * ends at the last. Two keys of one tick make a cut. */
typedef struct ash_camera_key {
    uint32_t tick; /* From the start of the cutscene. */
    ash_vec3 position;
    ash_vec3 look_at;
} ash_camera_key;
ASH_DECLARE(ash_camera_key);

/* A buffer, by rising tick. Each is shown until the next, whose text may be empty. */
typedef struct ash_caption {
    uint32_t tick;
    char text[ASH_MAX_CAPTION + 1];
} ash_caption;
ASH_DECLARE(ash_caption);

/* A resource, which is there while a cutscene plays. */
typedef struct ash_cutscene_playing {
    ash_entity cutscene;
    uint64_t start; /* The world's tick. */
} ash_cutscene_playing;
ASH_DECLARE(ash_cutscene_playing);

/* Has no settings yet: pass NULL. */
typedef struct ash_cutscene_desc ash_cutscene_desc;

/* Adds "cutscene.end" to ASH_CREATE. Installing again changes nothing. */
ash_status ash_cutscene_install(ash_world *world, const ash_cutscene_desc *desc, ash_error *err);
extern const ash_module ash_cutscene_module;

/* Checks the cutscene and starts it, in place of any that is playing. Queued. */
ash_status ash_cutscene_play(ash_world *world, ash_entity cutscene, ash_error *err);

/* Ends the one that is playing, if any, for every player. Queued. */
ash_status ash_cutscene_skip(ash_world *world);

/* True while one plays: a game then ignores all that its players ask for, but to skip. */
bool ash_cutscene_holds_input(const ash_world *world);

typedef struct ash_cutscene_frame {
    ash_vec3 position;
    ash_vec3 look_at;
    const char *caption; /* Never NULL. Good until the world next changes. */
    float progress;      /* From 0 to 1. */
} ash_cutscene_frame;

/* Gives the picture at ash_tick() plus `fraction` of a tick, or returns false if none is playing.
 */
bool ash_cutscene_frame_at(const ash_world *world, float fraction, ash_cutscene_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
