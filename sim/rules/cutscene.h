/* cutscene.h: plays a key-framed camera path with captions, and suspends the players' input
 * meanwhile.
 *
 *     ash_cutscene_install(world, NULL, &err);
 *     ash_cutscene_play(world, opening, &err);
 *
 *     ash_cutscene_frame frame;                                  // In a renderer, on any peer.
 *     if (ash_cutscene_frame_at(world, 0.5F, &frame)) {
 *         draw_from(frame.position, frame.look_at, frame.caption);
 *     }
 *
 * A cutscene is an entity with ash_camera_key and, optionally, ash_caption. The simulation keeps
 * running while it plays. All three components below are replicated, and state changes only when a
 * cutscene starts or ends.
 *
 * On a replica, playing and skipping do nothing: a client skips through ash_driver_input. */
#ifndef ASH_CUTSCENE_H
#define ASH_CUTSCENE_H

#include "../../ecs/module.h"
#include "../base/maths.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_CAPTION = 127 };

/* A buffer, in order of tick. The camera follows a smooth curve through the keys, and the cutscene
 * ends at the last one. Two keys with the same tick make a cut. */
typedef struct ash_camera_key {
    uint32_t tick; /* From the start of the cutscene. */
    ash_vec3 position;
    ash_vec3 look_at;
} ash_camera_key;
ASH_DECLARE(ash_camera_key);

/* A buffer, in order of tick. Each caption is shown until the next; an empty text clears it. */
typedef struct ash_caption {
    uint32_t tick;
    char text[ASH_MAX_CAPTION + 1];
} ash_caption;
ASH_DECLARE(ash_caption);

/* A resource that exists only while a cutscene plays. */
typedef struct ash_cutscene_playing {
    ash_entity cutscene;
    uint64_t start; /* The world's tick when it started. */
} ash_cutscene_playing;
ASH_DECLARE(ash_cutscene_playing);

/* Reserved for future settings: pass NULL. */
typedef struct ash_cutscene_desc ash_cutscene_desc;

/* Adds the system "cutscene.end" to ASH_CREATE. Installing again changes nothing. */
ash_status ash_cutscene_install(ash_world *world, const ash_cutscene_desc *desc, ash_error *err);
extern const ash_module ash_cutscene_module;

/* Starts the cutscene, replacing any that is playing. Returns ASH_BAD_DATA if it has no key after
 * tick 0, if its keys or captions are out of order, or if a caption comes after its end; and
 * ASH_INVALID if the module is not installed. Queued. */
ash_status ash_cutscene_play(ash_world *world, ash_entity cutscene, ash_error *err);

/* Ends the current cutscene for every player. It does nothing if none is playing. Queued. */
ash_status ash_cutscene_skip(ash_world *world);

/* Returns true while a cutscene plays. The drivers module then ignores the players' controls, and
 * your own input systems should do the same. */
bool ash_cutscene_holds_input(const ash_world *world);

typedef struct ash_cutscene_frame {
    ash_vec3 position;
    ash_vec3 look_at;
    const char *caption; /* Never NULL. Valid until the world next changes. */
    float progress;      /* From 0 to 1. */
} ash_cutscene_frame;

/* Writes the camera and the caption at ash_tick() plus `fraction` of a tick, from 0 to 1, so that a
 * renderer can draw between ticks. Returns false, and writes nothing, if no cutscene is playing. */
bool ash_cutscene_frame_at(const ash_world *world, float fraction, ash_cutscene_frame *frame);

#ifdef __cplusplus
}
#endif

#endif
