/* stream.h: carries events, or the changes to a component, from one world to others. Each world may
 * run on its own thread and at its own tick rate, and none ever waits for another.
 *
 *     // Set-up.
 *     ash_stream_watch(match, ASH_ID(Score), &err);
 *     ash_stream_accept(strategy, ASH_ID(Score), &err);
 *     ash_stream *scores = ash_stream_create(match, &(ash_stream_desc){ASH_ID(Score)}, &err);
 *     ash_stream_reader reader = ash_stream_open(scores, 0);
 *
 *     // On the consumer's thread, before each tick.
 *     ash_stream_deliver(&reader, strategy, &err);
 *
 *     // In one of the consumer's systems.
 *     for (ash_stream_item item = {0}; ash_stream_next(world, ASH_ID(Score), &item);) { ... }
 *
 * An item is published once its tick can no longer be rolled back.
 */
#ifndef ASH_STREAM_H
#define ASH_STREAM_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_STREAMED_SIZE = 256 }; /* Bytes in a value. */

/* ---- The publisher's thread ------------------------------------------------------------------ */

/* Makes a component available to streams: at the end of each tick, the world then compares all its
 * values with those of the tick before. This adds a system and some state, so call it with the rest
 * of the set-up, also in a world that replays this one. Returns ASH_INVALID for a buffer, a
 * resource, a tag, a local or transient component, or one larger than ASH_MAX_STREAMED_SIZE. */
ash_status ash_stream_watch(ash_world *world, const ash_component *component, ash_error *err);

typedef struct ash_stream ash_stream;

typedef struct ash_stream_desc {
    const ash_component *type; /* A watched component, or else an event that the world emits. */
    uint32_t capacity;         /* How many items a reader may fall behind by. 0 means 4,096. */
} ash_stream_desc;

/* Creates a stream, which the world fills as it steps. Returns NULL on failure. */
ash_stream *ash_stream_create(ash_world *world, const ash_stream_desc *desc, ash_error *err);

/* Frees the stream. Call it before the world is destroyed, and after the last use of its readers.
 * Accepts NULL. */
void ash_stream_destroy(ash_stream *stream);

/* ---- A consumer's thread --------------------------------------------------------------------- */

/* Registers the inputs that a stream of this type delivers. Call it with the rest of the set-up,
 * also in a world that replays this one. It accepts the same types as ash_stream_watch. */
ash_status ash_stream_accept(ash_world *world, const ash_component *type, ash_error *err);

/* One consumer's position in a stream. It owns nothing, so there is no need to close it. */
typedef struct ash_stream_reader {
    ash_stream *stream;
    uint32_t player;
    uint64_t position;
} ash_stream_reader;

/* Returns a reader of everything that is published from now on. For a component, the publisher's
 * next tick sends all the current values. The reader's inputs are submitted under the number
 * `player`, which lets a consumer tell several publishers of one type apart. */
ash_stream_reader ash_stream_open(ash_stream *stream, uint32_t player);

/* Submits everything that has arrived as inputs of the world's next tick. Call it between ticks. If
 * memory runs out, the rest waits for the next call. Returns ASH_LIMIT while a reader needs all of
 * a component's values and the stream's capacity is too small for them. */
ash_status ash_stream_deliver(ash_stream_reader *reader, ash_world *world, ash_error *err);

typedef struct ash_stream_item {
    uint64_t tick;   /* The publisher's tick. */
    uint32_t player; /* The number that the reader was opened with. */
    uint64_t source; /* The bits of the publisher's entity, or 0 for an event or a gap. */

    /* NULL for a gap, and when the entity has lost the component, been despawned or been parked.
     * Any handle in the value belongs to the publisher's world. */
    const void *value;

    /* Either the reader fell so far behind that `lost` items were overwritten, or the publisher
     * loaded a save that changed the watched values. Discard what you know of this publisher's
     * component, because all its values will be sent again. Lost events are not sent again. */
    bool is_gap;
    uint64_t lost;

    const ash_input *cursor; /* Private. */
} ash_stream_item;

/* In a system, advances `item` to this tick's next item of that type, or returns false if there is
 * none. Start with an item that is all zero. The value is valid until the tick ends. */
bool ash_stream_next(const ash_world *world, const ash_component *type, ash_stream_item *item);

#ifdef __cplusplus
}
#endif

#endif
