/* events.c: raises each event once. The server's wait until the picture reaches their tick. One
 * that the client has predicted is raised at once, and the server's then only confirms it. */
#include "net/client/state.h"

/* A late input moves what follows from it, so an event matches one that is up to this far off. */
enum { MATCHING_TICKS = 8 };

/* Events come reliably, so this only has to outlast a few losses. */
#define PATIENCE_SECONDS 1.5

/* Above the ids of the world's own events. */
#define FIRST_ID (UINT64_C(1) << 62)

static unsigned char *value_at(const ash_client *client, uint32_t index) {
    return client->events.values.data + (size_t)index * client->schema.event_size;
}

static bool add(ash_client *client, uint64_t tick, uint32_t type, ash__event_stage stage) {
    const ash__schema *schema = &client->schema;
    ash__event_queue *queue = &client->events;

    queue->published =
        queue->published ? queue->published : ash_obtain(schema->allocator, 1, schema->event_size);
    queue->values.allocator = *schema->allocator;
    queue->values.size = (size_t)queue->events.count * schema->event_size;
    ash__put(&queue->values, schema->scratch, schema->event_size);

    const ash__kept_event event = {tick, FIRST_ID + queue->last_id++, type, stage};
    return queue->published && !queue->values.failed &&
           ash_list_push(schema->allocator, &queue->events, event);
}

/* ---- Matching ---- */

/* Its other fields may be a little off, as where a shot has landed. A guess cannot name an entity
 * that has gone, as the shooter of a shell may have. */
static bool names_the_same(const ash_component *type, const unsigned char *guess,
                           const unsigned char *value) {
    for (const ash_field *field = type->fields; field < type->fields + type->field_count; field++) {
        for (uint32_t i = 0; field->type == ASH_ENTITY && i < ash_field_length(field); i++) {
            const uint64_t named = ash_field_bits(field, guess, i);
            if (named != 0 && named != ash_field_bits(field, value, i)) {
                return false;
            }
        }
    }
    return true;
}

/* Looks for a predicted event like the one in the schema's scratch, from the stage `least` up to
 * ASH__EVENT_DOUBTED. The nearest in time takes its tick and value, and goes to the stage `next`.
 */
static bool match(ash_client *client, uint64_t tick, uint32_t type, ash__event_stage least,
                  ash__event_stage next) {
    const ash__schema *schema = &client->schema;
    ash__event_queue *queue = &client->events;
    uint64_t least_gap = MATCHING_TICKS + 1;
    uint32_t nearest = 0;

    for (uint32_t i = 0; i < queue->events.count; i++) {
        const ash__kept_event *guess = &queue->events.items[i];
        const uint64_t gap = ASH_MAX(guess->tick, tick) - ASH_MIN(guess->tick, tick);

        if (guess->stage >= least && guess->stage <= ASH__EVENT_DOUBTED && guess->type == type &&
            gap < least_gap &&
            names_the_same(schema->events.items[type].flat, value_at(client, i), schema->scratch)) {
            least_gap = gap;
            nearest = i;
        }
    }

    if (least_gap <= MATCHING_TICKS) {
        queue->events.items[nearest].stage = next;
        queue->events.items[nearest].tick = tick;
        memcpy(value_at(client, nearest), schema->scratch, schema->event_size);
    }
    return least_gap <= MATCHING_TICKS;
}

void ash__events_rewind(ash_client *client, uint64_t tick) {
    for (uint32_t i = 0; i < client->events.events.count; i++) {
        ash__kept_event *guess = &client->events.events.items[i];
        if (guess->stage == ASH__EVENT_UNPROVEN && guess->tick >= tick) {
            guess->stage = ASH__EVENT_DOUBTED;
        }
    }
}

/* A correction can move an event to a later tick, where it must not be raised a second time. */
bool ash__events_foresee(void *user, const ash_component *type, const void *value) {
    ash_client *client = user;
    const ash__schema *schema = &client->schema;
    const uint64_t tick = ash__clock_now(client);
    const uint32_t listed = ash__schema_find_event(schema, type);
    if (listed == UINT32_MAX) {
        return false;
    }

    memset(schema->scratch, 0, schema->event_size);
    ash__quantise(schema->events.items[listed].flat, value, false, client->endpoint.to_wire,
                  schema->scratch);
    if (!match(client, tick, listed, ASH__EVENT_DOUBTED, ASH__EVENT_UNPROVEN) &&
        client->prediction.is_live && !add(client, tick, listed, ASH__EVENT_FORESEEN)) {
        ash_fail_tick(schema->world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
    return true;
}

ash_status ash__events_receive(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    const ash__schema *schema = &client->schema;
    const uint64_t sent = ash__take_tick(reader);

    while (ash__take_flag(reader)) {
        const uint64_t tick = sent - ash__take_below(reader, 1, sent + 1);
        const uint32_t listed = ash__take_below(reader, 1, schema->events.count);
        if (reader->failed) {
            break;
        }

        const ash_component *type = schema->events.items[listed].flat;
        memset(schema->scratch, 0, schema->event_size);
        for (uint32_t i = 0; i < type->field_count; i++) {
            ash__field_take(reader, &type->fields[i], false, schema->scratch);
        }
        if (!reader->failed &&
            !match(client, tick, listed, ASH__EVENT_UNPROVEN, ASH__EVENT_PROVEN) &&
            !add(client, tick, listed, ASH__EVENT_HEARD)) {
            return ash_no_memory(err);
        }
    }
    return ash__check_message(reader, err);
}

/* ---- Publishing ---- */

static void publish(ash_client *client, uint32_t index, ash_fate fate) {
    const ash__kept_event *kept = &client->events.events.items[index];
    const ash__event_type *type = &client->schema.events.items[kept->type];
    const ash_event event = {type->listed, client->events.published, fate,
                             ash__clock_world_tick(client, kept->tick), kept->id};

    memset(client->events.published, 0, type->flat->size);
    ash__dequantise(type->flat, value_at(client, index), client->endpoint.from_wire,
                    client->events.published);
    ash_publish_event(ash_world_bus(client->schema.world), &event);
}

/* Returns the stage that the event goes on to. */
static ash__event_stage advance(ash_client *client, uint32_t index, bool is_end) {
    const ash__kept_event *kept = &client->events.events.items[index];
    const double age = client->clock.render_tick - (double)(kept->tick + 1);

    if (kept->stage == ASH__EVENT_FORESEEN) {
        publish(client, index, ASH_RAISED);
        return ASH__EVENT_UNPROVEN;
    }
    if (kept->stage == ASH__EVENT_HEARD && (age >= 0 || is_end)) {
        publish(client, index, ASH_RAISED);
        publish(client, index, ASH_CONFIRMED);
        return ASH__EVENT_SETTLED;
    }

    const bool is_refuted =
        (kept->stage == ASH__EVENT_UNPROVEN || kept->stage == ASH__EVENT_DOUBTED) &&
        (age > PATIENCE_SECONDS * client->info.tick_rate * client->info.speed || is_end);
    if (kept->stage == ASH__EVENT_PROVEN || is_refuted) {
        publish(client, index, is_refuted ? ASH_CANCELLED : ASH_CONFIRMED);
        return ASH__EVENT_SETTLED;
    }
    return kept->stage;
}

void ash__events_publish(ash_client *client, bool is_end) {
    ash__event_queue *queue = &client->events;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < queue->events.count; i++) {
        queue->events.items[i].stage = advance(client, i, is_end);
        if (queue->events.items[i].stage != ASH__EVENT_SETTLED) {
            queue->events.items[kept] = queue->events.items[i];
            memmove(value_at(client, kept++), value_at(client, i), client->schema.event_size);
        }
    }
    queue->events.count = kept;
}
