/* stream.c: a world turns a component's changes into events, and confirmed events go into a ring.
 * The publisher never looks at its readers: each finds out for itself what was overwritten. */
#include "sim/base/stream.h"

#include "ecs/support.h"

#include <stdatomic.h>

/* ---- Changes as events ---- */

/* What the world last said of a value. It is state, so that a rollback says it again. */
ASH_STRUCT(ash__streamed, (uint64_t, type), (uint64_t, entity), (uint64_t, digest));
ASH_DEFINE(ash__streamed, ASH_BUFFER | ASH_RESOURCE);

ASH_STRUCT(ash__stream_change, (uint64_t, type), (uint64_t, entity), (bool, is_gone),
           (uint8_t, value, ASH_MAX_STREAMED_SIZE));
ASH_DEFINE(ash__stream_change, 0);

ASH_STRUCT(ash__stream_resend, (uint64_t, type));
ASH_DEFINE(ash__stream_resend, 0);

typedef struct watched {
    const ash_component *component;
    ash_query query;
} watched;

typedef struct watcher {
    ASH_LIST(watched) list;
    ASH_LIST(ash__streamed) now;
} watcher;

static uint64_t key_of(const ash_component *type) {
    return ash__hash_bytes(0, type->name, strlen(type->name));
}

/* Copies the fields alone, since padding is not state. */
static ash__stream_change change_of(const ash_world *world, const ash_component *type,
                                    ash_entity entity) {
    const ash_component *flat = ash_component_flat(world, type);
    const unsigned char *value = ash_get_id(world, entity, type);
    ash__stream_change change = {key_of(type), entity.bits, false, {0}};

    for (const ash_field *field = flat->fields; field < flat->fields + flat->field_count; field++) {
        memcpy(change.value + field->offset, value + field->offset, field->size);
    }
    return change;
}

static int compare_streamed(const void *first, const void *second) {
    const ash__streamed *a = first;
    const ash__streamed *b = second;

    if (a->type != b->type) {
        return a->type < b->type ? -1 : 1;
    }
    return (a->entity > b->entity) - (a->entity < b->entity);
}

static bool list_values(watcher *self, ash_world *world) {
    bool fits = true;
    self->now.count = 0;

    for (uint32_t i = 0; i < self->list.count; i++) {
        const ash_component *type = self->list.items[i].component;

        for (ash_iter it = ash_iterate(world, self->list.items[i].query); ash_next(&it);) {
            ASH_EACH(&it, row) {
                const ash__stream_change change = change_of(world, type, it.entities[row]);
                const ash__streamed entry = {change.type, change.entity,
                                             ash__hash_bytes(0, change.value, type->size)};
                fits &= ash_list_push(ash_world_allocator(world), &self->now, entry);
            }
        }
    }
    ash_sort(self->now.items, self->now.count, sizeof(ash__streamed), compare_streamed);
    return fits;
}

static const ash_component *watched_type(const watcher *self, uint64_t key) {
    for (uint32_t i = 0; self && i < self->list.count; i++) {
        if (key_of(self->list.items[i].component) == key) {
            return self->list.items[i].component;
        }
    }
    return NULL;
}

static bool is_resent(const ash_world *world, uint64_t type) {
    bool found = false;
    ASH_EACH_INPUT(world, ash__stream_resend, input) {
        found |= ((const ash__stream_resend *)input->value)->type == type;
    }
    return found;
}

/* Both lists are sorted, so one pass finds what has come, changed and gone. */
static ash_status emit_changes(watcher *self, ash_world *world) {
    uint32_t count;
    const ash__streamed *before = ash_buffer_get(world, ASH_WORLD, ash__streamed, &count);
    const ash__streamed *now = self->now.items;
    const bool has_resends = ash_next_input(world, ASH_ID(ash__stream_resend), NULL) != NULL;
    bool differs = false;

    for (uint32_t old = 0, at = 0; old < count || at < self->now.count;) {
        const int order = old == count            ? 1
                          : at == self->now.count ? -1
                                                  : compare_streamed(&before[old], &now[at]);

        if (order < 0) {
            ASH_TRY(ash_emit(world, ash__stream_change,
                             {before[old].type, before[old].entity, true, {0}}));
            differs = true;
        } else if (order > 0 || before[old].digest != now[at].digest ||
                   (has_resends && is_resent(world, now[at].type))) {
            ASH_TRY(ash_emit(
                world, ash__stream_change,
                change_of(world, watched_type(self, now[at].type), (ash_entity){now[at].entity})));
            differs = true;
        }
        old += order <= 0;
        at += order >= 0;
    }
    if (differs && count == 0) {
        ASH_TRY(ash_add(world, ASH_WORLD, ash__streamed));
    }
    return differs
               ? ash_buffer_splice(world, ASH_WORLD, ash__streamed, 0, count, now, self->now.count)
               : ASH_OK;
}

static void compare_values(ash_iter *it) {
    if (!list_values(it->user, it->world) || emit_changes(it->user, it->world) != ASH_OK) {
        ash_fail_tick(it->world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
}

static void destroy_watcher(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), &((watcher *)self)->list);
    ash_list_release(ash_world_allocator(world), &((watcher *)self)->now);
}

static const ash_module watcher_module = {
    .name = "stream",
    .size = sizeof(watcher),
    .components = ASH_COMPONENTS(ash__streamed, ash__stream_change, ash__stream_resend),
    .systems =
        ASH_SYSTEMS({"stream.watch", compare_values, .phase = ASH_SYNC_OUT, .immediate = true}),
    .destroy = destroy_watcher,
};

static ash_status check_type(const ash_component *type, ash_error *err) {
    const uint64_t unfit = ASH_BUFFER | ASH_RESOURCE | ASH_RULE | ASH_LOCAL | ASH_TRANSIENT;

    return type && type->size > 0 && type->size <= ASH_MAX_STREAMED_SIZE && !(type->flags & unfit)
               ? ASH_OK
               : ash_fail(
                     err, ASH_INVALID,
                     "%s cannot be streamed: it must be a plain or sparse value of 1 to %d bytes",
                     type ? type->name : "a null type", ASH_MAX_STREAMED_SIZE);
}

ash_status ash_stream_watch(ash_world *world, const ash_component *component, ash_error *err) {
    ASH_TRY(check_type(component, err));
    ASH_TRY(ash_install(world, &watcher_module, NULL, err));

    watcher *self = ash_module_get(world, &watcher_module);
    if (watched_type(self, key_of(component))) {
        return ASH_OK;
    }

    ash_error cause;
    const ash_query_desc desc = {.terms = {{component, 0}}, .include_inactive = true};
    const watched added = {component, ash_query_create(world, &desc, &cause)};
    if (!added.query.bits) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }
    return ash_list_push(ash_world_allocator(world), &self->list, added) ? ASH_OK
                                                                         : ash_no_memory(err);
}

/* ---- The ring ---- */

/* The input before each value. */
ASH_STRUCT(ash__stream_head, (uint64_t, tick), (uint64_t, source), (uint64_t, lost),
           (uint64_t, has_value));
ASH_DEFINE(ash__stream_head, 0);

typedef union slot {
    struct {
        ash__stream_head head;
        unsigned char value[ASH_MAX_STREAMED_SIZE];
    } item;
    uint64_t words[(sizeof(ash__stream_head) + ASH_MAX_STREAMED_SIZE) / 8];
} slot;

struct ash_stream {
    ash_world *world;
    const ash_component *type;
    ash_subscription subscription;
    uint32_t capacity;
    size_t slot_words;

    /* An item is counted in the first before its slot is touched, and in the second once whole. */
    _Atomic uint64_t begun;
    _Atomic uint64_t published;
    atomic_bool wants_all;
    uint64_t resent_by; /* The tick after the last that sent every value again. */
    _Atomic uint64_t *words;
};

static _Atomic uint64_t *slot_at(const ash_stream *stream, uint64_t position) {
    return stream->words + (size_t)(position % stream->capacity) * stream->slot_words;
}

static void publish(void *user, const ash_event *event) {
    ash_stream *stream = user;
    const ash__stream_change *change =
        stream->subscription.type == stream->type ? NULL : event->value;
    if (event->fate != ASH_CONFIRMED || !event->value ||
        (change && change->type != key_of(stream->type))) {
        return;
    }

    slot next = {
        .item.head = {event->tick, change ? change->entity : 0, 0, !change || !change->is_gone}};
    memcpy(next.item.value, change ? change->value : event->value, stream->type->size);

    const uint64_t position = atomic_fetch_add(&stream->begun, 1);
    for (size_t i = 0; i < stream->slot_words; i++) {
        atomic_store_explicit(&slot_at(stream, position)[i], next.words[i], memory_order_release);
    }
    atomic_store(&stream->published, position + 1);
}

static uint32_t count_holders(ash_world *world, const ash_component *type) {
    const ash_query_desc desc = {.terms = {{type, 0}}, .include_inactive = true};
    const ash_query holders = ash_query_create(world, &desc, &(ash_error){0});
    const uint32_t count = holders.bits ? (uint32_t)ash_count(world, holders) : 0;

    ash_query_destroy(world, holders);
    return count;
}

ash_stream *ash_stream_create(ash_world *world, const ash_stream_desc *desc, ash_error *err) {
    if (check_type(desc->type, err) != ASH_OK) {
        return NULL;
    }

    const bool is_watched =
        watched_type(ash_module_get(world, &watcher_module), key_of(desc->type));
    if (!is_watched && count_holders(world, desc->type) > 0) {
        ash_error_set(err, ASH_INVALID,
                      "%s is a component of this world: call ash_stream_watch first",
                      desc->type->name);
        return NULL;
    }

    ash_stream *stream = ash_obtain(ash_world_allocator(world), 1, sizeof *stream);
    if (stream) {
        stream->world = world;
        stream->type = desc->type;
        stream->subscription =
            (ash_subscription){is_watched ? ASH_ID(ash__stream_change) : desc->type, publish,
                               .user = stream, .all_fates = true};
        stream->capacity = desc->capacity ? desc->capacity : 4096;
        stream->slot_words = (sizeof(ash__stream_head) + desc->type->size + 7) / 8;
        stream->words =
            ash_obtain(ash_world_allocator(world), stream->capacity, 8 * stream->slot_words);
    }

    if (!stream || !stream->words ||
        ash_subscribe(ash_world_bus(world), &stream->subscription) != ASH_OK) {
        ash_stream_destroy(stream);
        (void)ash_no_memory(err);
        return NULL;
    }
    return stream;
}

void ash_stream_destroy(ash_stream *stream) {
    if (stream) {
        const ash_allocator *allocator = ash_world_allocator(stream->world);

        ash_unsubscribe(ash_world_bus(stream->world), &stream->subscription);
        ash_release(allocator, (void *)stream->words, stream->capacity, 8 * stream->slot_words);
        ash_release(allocator, stream, 1, sizeof *stream);
    }
}

/* A rollback may drop the input, so it is given again whenever the world is back at or before it.
 */
ash_status ash_stream_update(ash_stream *stream) {
    const uint64_t tick = ash_tick(stream->world);
    const bool is_asked = atomic_exchange(&stream->wants_all, false);
    if (stream->subscription.type == stream->type || (!is_asked && tick >= stream->resent_by)) {
        return ASH_OK;
    }

    if (count_holders(stream->world, stream->type) > stream->capacity) {
        atomic_store(&stream->wants_all, true);
        return ASH_LIMIT;
    }

    stream->resent_by = tick + 1;
    return ash_submit(stream->world, 0, ash__stream_resend, {key_of(stream->type)});
}

/* ---- Readers ---- */

ash_stream_reader ash_stream_open(ash_stream *stream, uint32_t player) {
    if (!stream) {
        return (ash_stream_reader){0};
    }

    const ash_stream_reader reader = {stream, player, atomic_load(&stream->published)};
    atomic_store(&stream->wants_all, true);
    return reader;
}

ash_status ash_stream_accept(ash_world *world, const ash_component *type, ash_error *err) {
    ASH_TRY(check_type(type, err));
    ASH_TRY(ash_register(world, ASH_ID(ash__stream_head), err));
    return ash_register(world, type, err);
}

/* The copy is good unless the publisher has begun, by now, on the item that replaces it. */
static ash_status deliver_one(ash_stream_reader *reader, ash_world *world) {
    ash_stream *stream = reader->stream;
    slot copy = {.words = {0}};
    for (size_t i = 0; i < stream->slot_words; i++) {
        copy.words[i] =
            atomic_load_explicit(&slot_at(stream, reader->position)[i], memory_order_acquire);
    }

    const uint64_t behind = atomic_load(&stream->begun) - reader->position;
    if (behind > stream->capacity) {
        copy.item.head = (ash__stream_head){.lost = behind - stream->capacity};
        atomic_store(&stream->wants_all, true);
    }

    ASH_TRY(ash_submit(world, reader->player, ash__stream_head, copy.item.head));
    if (copy.item.head.has_value) {
        ASH_TRY(ash_submit_id(world, reader->player, stream->type, copy.item.value));
    }
    reader->position += ASH_MAX(copy.item.head.lost, 1);
    return ASH_OK;
}

ash_status ash_stream_deliver(ash_stream_reader *reader, ash_world *world, ash_error *err) {
    if (!reader->stream) {
        return ash_fail(err, ASH_INVALID, "the reader is of no stream: see ash_stream_open");
    }

    for (const uint64_t end = atomic_load(&reader->stream->published); reader->position < end;) {
        const ash_status status = deliver_one(reader, world);
        if (status != ASH_OK) {
            return ash_fail(err, status, "cannot deliver a stream of %s: %s",
                            reader->stream->type->name, ash_status_text(status));
        }
    }
    return ASH_OK;
}

/* A head whose value could not be submitted is passed over, since both come again. */
bool ash_stream_next(const ash_world *world, uint32_t player, ash_stream_item *item) {
    for (const ash_input *input = item->cursor;
         (input = ash_next_input(world, ASH_ID(ash__stream_head), input)) != NULL;) {
        const ash__stream_head *head = input->value;
        const ash_input *next = head->has_value ? ash_next_input(world, NULL, input) : NULL;
        const bool is_whole =
            !head->has_value || (next && next->player == player && next->type != input->type);

        if (input->player == player && is_whole) {
            *item = (ash_stream_item){head->tick, head->source, next ? next->value : NULL,
                                      head->lost, input};
            return true;
        }
    }
    return false;
}
