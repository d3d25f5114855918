/* events.c: keeps each event that travels until every client has had its turn.
 *
 *   events   tick:N14 { 1 ticks_before:N1 type:N1 [each field] } 0 */
#include "net/server/events.h"

/* An event is no state, so with no memory it is only lost. */
static void keep(void *user, const ash_event *event) {
    ash__event_log *log = user;
    const ash__schema *schema = log->schema;
    const struct ash__logged_event entry = {*log->tick,
                                            ash__schema_find_event(schema, event->type)};

    memset(schema->scratch, 0, schema->event_size);
    ash__quantise(schema->events.items[entry.type].flat, event->value, false, (ash__entity_map){0},
                  schema->scratch);
    log->values.size = (size_t)log->events.count * schema->event_size;
    log->values.failed = false;
    ash__put(&log->values, schema->scratch, schema->event_size);

    if (!log->values.failed) {
        (void)ash_list_push(schema->allocator, &log->events, entry);
    }
}

static ash_subscription subscription_of(ash__event_log *log, uint32_t type) {
    return (ash_subscription){log->schema->events.items[type].listed, keep, .user = log};
}

ash_status ash__event_log_open(ash__event_log *log, ash__schema *schema, const uint64_t *tick,
                               ash_error *err) {
    log->schema = schema;
    log->tick = tick;
    log->values.allocator = *schema->allocator;

    for (uint32_t i = 0; i < schema->events.count; i++) {
        const ash_subscription subscription = subscription_of(log, i);
        if (ash_subscribe(ash_world_bus(schema->world), &subscription) != ASH_OK) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

void ash__event_log_close(ash__event_log *log) {
    for (uint32_t i = 0; log->schema && i < log->schema->events.count; i++) {
        const ash_subscription subscription = subscription_of(log, i);
        ash_unsubscribe(ash_world_bus(log->schema->world), &subscription);
    }
}

void ash__event_log_trim(ash__event_log *log, uint64_t tick) {
    uint32_t old = 0;
    while (old < log->events.count && log->events.items[old].tick < tick) {
        old++;
    }
    if (old == 0) {
        return;
    }

    const size_t size = log->schema->event_size;
    log->dropped += old;
    log->events.count -= old;
    memmove(log->events.items, log->events.items + old,
            log->events.count * sizeof *log->events.items);
    memmove(log->values.data, log->values.data + old * size, log->events.count * size);
}

/* ---- Sending ---- */

static bool names_any(const ash_component *type, const unsigned char *value) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];

        for (uint32_t k = 0; field->type == ASH_ENTITY && k < ash_field_length(field); k++) {
            if (ash_field_bits(field, value, k) != 0) {
                return true;
            }
        }
    }
    return false;
}

ash_status ash__event_log_send(const ash__event_log *log, const ash__ghosts *ghosts, uint64_t *next,
                               ash_error *err) {
    const ash__schema *schema = log->schema;
    const ash__entity_map shown = {ash__ghosts_hide(ghosts) ? ash__ghosts_shown : NULL, ghosts};
    ash_bit_writer writer = ash__endpoint_begin(ghosts->endpoint, ASH__EVENTS);
    bool any = false;
    ash_put_number(&writer, *log->tick, ASH__TICK_ORDER);

    for (*next = ASH_MAX(*next, log->dropped); *next < ash__event_log_end(log); ++*next) {
        const struct ash__logged_event *event = &log->events.items[*next - log->dropped];
        const unsigned char *value = log->values.data + (*next - log->dropped) * schema->event_size;
        const ash_component *type = schema->events.items[event->type].flat;

        ash__dequantise(type, value, shown, schema->scratch);
        if (names_any(type, value) && !names_any(type, schema->scratch)) {
            continue;
        }

        any = ash__put_flag(&writer, true);
        ash_put_number(&writer, *log->tick - event->tick, 1);
        ash_put_number(&writer, event->type, 1);
        for (uint32_t i = 0; i < type->field_count; i++) {
            ash__field_put(&writer, &type->fields[i], false, schema->scratch);
        }
    }

    ash__put_flag(&writer, false);
    return any ? ash__endpoint_send(ghosts->endpoint, ASH_RELIABLE, err) : ASH_OK;
}
