/* stream.h: carries events, or a component's changes, from one world to others on other threads.
 *
 *     ash_stream_watch(match, ASH_ID(Score), &err);                  // With the match's systems.
 *     ash_stream *scores = ash_stream_create(match, &(ash_stream_desc){ASH_ID(Score)}, &err);
 *     ash_stream_reader reader = ash_stream_open(scores, 1);
 *
 *     ash_stream_update(scores); ash_step(match, &err);              // On one thread.
 *     ash_stream_deliver(&reader, strategy, &err); ash_step(strategy, &err);     // On another.
 *
 *     for (ash_stream_item item = {0}; ash_stream_next(world, 1, &item);) { ... }   // In a system.
 *
 * Only ticks that can no longer be rolled back are carried. Nobody ever waits for anybody.
 */
#ifndef ASH_STREAM_H
#define ASH_STREAM_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_STREAMED_SIZE = 256 }; /* Bytes in a value. */

/* ---- The publisher's thread ------------------------------------------------------------------ */

/* Set-up, for a world that streams a component, and for any that replays it. At the end of each
 * tick the world then compares every value of that component with the last. The component is plain
 * or sparse: no buffer, resource or tag, and not local or transient. */
ash_status ash_stream_watch(ash_world *world, const ash_component *component, ash_error *err);

typedef struct ash_stream ash_stream;

typedef struct ash_stream_desc {
    const ash_component *type; /* A watched component, or else an event that the world emits. */
    uint32_t capacity;         /* Items that a reader can be behind by. 0 means 4,096. */
} ash_stream_desc;

/* Returns NULL on failure. Destroy it before its world, and once no reader is in use. */
ash_stream *ash_stream_create(ash_world *world, const ash_stream_desc *desc, ash_error *err);
void ash_stream_destroy(ash_stream *stream);

/* Call it before each tick of a stream of a component. If a reader is new or has fallen behind, it
 * submits an input that has every value sent again. ASH_LIMIT if they would not fit. */
ash_status ash_stream_update(ash_stream *stream);

/* ---- A consumer's thread --------------------------------------------------------------------- */

typedef struct ash_stream_reader {
    ash_stream *stream;
    uint32_t player; /* The number on its inputs, which tells one stream from another. */
    uint64_t position;
} ash_stream_reader;

/* Returns a reader of what is published from now on. It needs no closing. */
ash_stream_reader ash_stream_open(ash_stream *stream, uint32_t player);

/* Between ticks: submits all that has come, as inputs of the world's next tick. After a failure the
 * rest waits for the next call. */
ash_status ash_stream_deliver(ash_stream_reader *reader, ash_world *world, ash_error *err);

/* Set-up, for a world that consumes a stream of that type, and for any that replays it. */
ash_status ash_stream_accept(ash_world *world, const ash_component *type, ash_error *err);

typedef struct ash_stream_item {
    uint64_t tick; /* The publisher's. */

    /* The bits of the publisher's entity, or 0 for an event. No handle in a value is of this world.
     */
    uint64_t source;
    const void *value; /* NULL if that entity has lost the component, and for a gap. */

    /* If not 0, this is a gap: the reader was so far behind that this many items were overwritten.
     * Forget what you knew of a component, since all its values are about to come again. */
    uint64_t lost;
    const ash_input *cursor;
} ash_stream_item;

/* In a system: goes to this tick's next item of that reader. Start with an item of all zero. */
bool ash_stream_next(const ash_world *world, uint32_t player, ash_stream_item *item);

#ifdef __cplusplus
}
#endif

#endif
