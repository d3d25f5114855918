/* stream.c: a world turns a component's changes into events, and confirmed events go into a ring.
 * The publisher never looks at its readers: each finds out for itself what was overwritten. */
#include "sim/base/stream.h"

#include "ecs/support.h"

#include <stdatomic.h>

/* ---- The ring ---- */

/* The input that precedes each value in a consumer. */
ASH_STRUCT(ash__stream_head, (uint64_t, type), (uint64_t, tick), (uint64_t, source),
           (uint64_t, lost), (bool, is_gap), (bool, has_value));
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
    uint64_t key;
    ash_subscription subscription;
    uint32_t capacity;
    size_t slot_words;

    /* These are for a stream of a component, and only the publisher's thread uses them. */
    ash_stream *next;
    bool was_loaded;
    uint64_t resent_by; /* The tick after the last that sent every value again. */

    /* An item is counted in the first before its slot is touched, and in the second once whole. */
    _Atomic uint64_t begun;
    _Atomic uint64_t published;
    atomic_bool wants_all;
    _Atomic uint32_t room_needed; /* Not 0 while all the values are wanted and would not fit. */
    _Atomic uint64_t *words;
};

static _Atomic uint64_t *slot_at(const ash_stream *stream, uint64_t position) {
    return stream->words + (size_t)(position % stream->capacity) * stream->slot_words;
}

static void push(ash_stream *stream, const slot *next) {
    const uint64_t position = atomic_fetch_add(&stream->begun, 1);
    for (size_t i = 0; i < stream->slot_words; i++) {
        atomic_store_explicit(&slot_at(stream, position)[i], next->words[i], memory_order_release);
    }
    atomic_store(&stream->published, position + 1);
}

/* ---- Changes as events ---- */

/* What the world last said of a value. It is state, so that a rollback says it again. */
ASH_STRUCT(ash__streamed, (uint64_t, type), (uint64_t, entity), (uint64_t, digest));
ASH_DEFINE(ash__streamed, ASH_BUFFER | ASH_RESOURCE);

ASH_STRUCT(ash__stream_change, (uint64_t, type), (uint64_t, entity), (bool, is_gone),
           (uint8_t, value, ASH_MAX_STREAMED_SIZE));
ASH_DEFINE(ash__stream_change, 0);

typedef struct watched {
    const ash_component *component;
    uint64_t key;
    ash_query query;
    bool is_resent; /* In the running tick. */
} watched;

typedef struct watcher {
    ASH_LIST(watched) list;
    ASH_LIST(ash__streamed) now;
    ash_stream *streams;
    uint64_t said; /* The digest of ash__streamed, as the last tick or restore left it. */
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

static watched *find_watched(const watcher *self, uint64_t key) {
    for (uint32_t i = 0; self && i < self->list.count; i++) {
        if (self->list.items[i].key == key) {
            return &self->list.items[i];
        }
    }
    return NULL;
}

/* Returns whether this tick must send every value again. That decides what is emitted, and never
 * any state. A rollback cancels those events, so it sends them again too. */
static bool prepare_stream(ash_stream *stream, ash_query holders) {
    const uint64_t tick = ash_tick(stream->world);
    const bool is_asked = atomic_exchange(&stream->wants_all, false);
    if (!is_asked && !stream->was_loaded && tick >= stream->resent_by) {
        return false;
    }

    /* The load has settled all earlier events, so the gap falls between the two timelines. */
    if (stream->was_loaded) {
        push(stream, &(slot){.item.head = {.tick = tick, .is_gap = true}});
        stream->was_loaded = false;
    }

    const uint32_t count = ash_count(stream->world, holders);
    const bool fits = count <= stream->capacity;
    atomic_store(&stream->room_needed, fits ? 0 : count);
    if (fits) {
        stream->resent_by = tick + 1;
    } else {
        atomic_store(&stream->wants_all, true);
    }
    return fits;
}

static void prepare_streams(const watcher *self) {
    for (uint32_t i = 0; i < self->list.count; i++) {
        self->list.items[i].is_resent = false;
    }
    for (ash_stream *stream = self->streams; stream; stream = stream->next) {
        watched *type = find_watched(self, stream->key);
        type->is_resent |= prepare_stream(stream, type->query);
    }
}

/* Both lists are sorted, so one pass finds what has come, changed and gone. */
static ash_status emit_changes(watcher *self, ash_world *world) {
    uint32_t count;
    const ash__streamed *before = ash_buffer_get(world, ASH_WORLD, ash__streamed, &count);
    const ash__streamed *now = self->now.items;
    bool differs = false;

    for (uint32_t old = 0, at = 0; old < count || at < self->now.count;) {
        const int order = old == count            ? 1
                          : at == self->now.count ? -1
                                                  : compare_streamed(&before[old], &now[at]);

        if (order < 0) {
            ASH_TRY(ash_emit(world, ash__stream_change,
                             {before[old].type, before[old].entity, true, {0}}));
            differs = true;
        } else {
            const watched *type = find_watched(self, now[at].type);
            const bool is_new = order > 0 || before[old].digest != now[at].digest;

            if (is_new || type->is_resent) {
                ASH_TRY(ash_emit(world, ash__stream_change,
                                 change_of(world, type->component, (ash_entity){now[at].entity})));
            }
            differs |= is_new;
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

static uint64_t digest_of_said(const ash_world *world) {
    uint32_t count;
    const ash__streamed *said = ash_buffer_get(world, ASH_WORLD, ash__streamed, &count);
    return count ? ash__hash_bytes(0, said, count * sizeof *said) : 0;
}

static void compare_values(ash_iter *it) {
    watcher *self = it->user;

    prepare_streams(self);
    if (!list_values(self, it->world) || emit_changes(self, it->world) != ASH_OK) {
        ash_require(it->world, ASH_NO_MEMORY);
    }
    self->said = digest_of_said(it->world);
}

static void follow_restore(ash_world *world, void *self, const void *data, size_t size) {
    (void)data;
    (void)size;
    ((watcher *)self)->said = digest_of_said(world);
}

/* Going cold calls this too, but only a load can change what the world believes that it said. */
static void notice_load(ash_world *world, void *memory) {
    watcher *self = memory;
    const uint64_t said = digest_of_said(world);

    for (ash_stream *stream = self->streams; stream; stream = stream->next) {
        stream->was_loaded |= said != self->said;
    }
    self->said = said;
}

static void destroy_watcher(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), &((watcher *)self)->list);
    ash_list_release(ash_world_allocator(world), &((watcher *)self)->now);
}

static const ash_module watcher_module = {
    .name = "stream",
    .size = sizeof(watcher),
    .components = ASH_COMPONENTS(ash__streamed, ash__stream_change),
    .systems =
        ASH_SYSTEMS({"stream.watch", compare_values, .phase = ASH_SYNC_OUT, .immediate = true}),
    .destroy = destroy_watcher,
    .forget = notice_load,
    .restore = follow_restore,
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
    if (find_watched(self, key_of(component))) {
        return ASH_OK;
    }

    ash_error cause;
    const ash_query_desc desc = {.terms = {{component, 0}}, .include_inactive = true};
    const watched added = {component, key_of(component), ash_query_create(world, &desc, &cause),
                           false};
    if (!added.query.bits) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }
    return ash_list_push(ash_world_allocator(world), &self->list, added) ? ASH_OK
                                                                         : ash_no_memory(err);
}

/* ---- Streams ---- */

static void publish(void *user, const ash_event *event) {
    ash_stream *stream = user;
    const ash__stream_change *change =
        stream->subscription.type == stream->type ? NULL : event->value;
    if (event->fate != ASH_CONFIRMED || !event->value || (change && change->type != stream->key)) {
        return;
    }

    slot next = {.item.head = {.tick = event->tick,
                               .source = change ? change->entity : 0,
                               .has_value = !change || !change->is_gone}};
    memcpy(next.item.value, change ? change->value : event->value, stream->type->size);
    push(stream, &next);
}

/* A stream of a component that nobody watches would wait for events that never come. */
static ash_status check_is_event(ash_world *world, const ash_component *type, ash_error *err) {
    ash_error cause;
    const ash_query_desc desc = {.terms = {{type, 0}}, .include_inactive = true};
    const ash_query holders = ash_query_create(world, &desc, &cause);
    if (!holders.bits) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    const uint32_t count = ash_count(world, holders);
    ash_query_destroy(world, holders);
    return count == 0 ? ASH_OK
                      : ash_fail(err, ASH_INVALID,
                                 "%s is a component of this world: call ash_stream_watch first",
                                 type->name);
}

ash_stream *ash_stream_create(ash_world *world, const ash_stream_desc *desc, ash_error *err) {
    if (check_type(desc ? desc->type : NULL, err) != ASH_OK) {
        return NULL;
    }

    watcher *self = ash_module_get(world, &watcher_module);
    const bool is_watched = find_watched(self, key_of(desc->type));
    if (!is_watched && check_is_event(world, desc->type, err) != ASH_OK) {
        return NULL;
    }

    ash_stream *stream = ash_obtain(ash_world_allocator(world), 1, sizeof *stream);
    if (stream) {
        stream->world = world;
        stream->type = desc->type;
        stream->key = key_of(desc->type);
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

    if (is_watched) {
        stream->next = self->streams;
        self->streams = stream;
    }
    return stream;
}

void ash_stream_destroy(ash_stream *stream) {
    if (!stream) {
        return;
    }

    watcher *self = ash_module_get(stream->world, &watcher_module);
    for (ash_stream **link = self ? &self->streams : NULL; link && *link; link = &(*link)->next) {
        if (*link == stream) {
            *link = stream->next;
            break;
        }
    }

    const ash_allocator *allocator = ash_world_allocator(stream->world);
    ash_unsubscribe(ash_world_bus(stream->world), &stream->subscription);
    ash_release(allocator, (void *)stream->words, stream->capacity, 8 * stream->slot_words);
    ash_release(allocator, stream, 1, sizeof *stream);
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
        copy.item.head = (ash__stream_head){.lost = behind - stream->capacity, .is_gap = true};
        atomic_store(&stream->wants_all, true);
    }

    copy.item.head.type = stream->key;
    ASH_TRY(ash_submit(world, reader->player, ash__stream_head, copy.item.head));
    if (copy.item.head.has_value) {
        ASH_TRY(ash_submit_id(world, reader->player, stream->type, copy.item.value));
    }
    reader->position += ASH_MAX(copy.item.head.lost, 1);
    return ASH_OK;
}

ash_status ash_stream_deliver(ash_stream_reader *reader, ash_world *world, ash_error *err) {
    ash_stream *stream = reader->stream;
    if (!stream) {
        return ash_fail(err, ASH_INVALID, "the reader has no stream: see ash_stream_open");
    }

    for (const uint64_t end = atomic_load(&stream->published); reader->position < end;) {
        const ash_status status = deliver_one(reader, world);
        if (status != ASH_OK) {
            return ash_fail(err, status, "cannot deliver a stream of %s: %s", stream->type->name,
                            ash_status_text(status));
        }
    }

    const uint32_t needed = atomic_load(&stream->room_needed);
    return needed == 0 ? ASH_OK
                       : ash_fail(err, ASH_LIMIT,
                                  "the stream of %s holds %lu items, but %lu entities have that "
                                  "component: raise its capacity",
                                  stream->type->name, (unsigned long)stream->capacity,
                                  (unsigned long)needed);
}

/* A head whose value could not be submitted is passed over, since both come again. */
bool ash_stream_next(const ash_world *world, const ash_component *type, ash_stream_item *item) {
    const uint64_t key = key_of(type);

    for (const ash_input *input = item->cursor;
         (input = ash_next_input(world, ASH_ID(ash__stream_head), input)) != NULL;) {
        const ash__stream_head *head = input->value;
        const ash_input *next = head->has_value ? ash_next_input(world, NULL, input) : NULL;
        const bool is_whole = !head->has_value ||
                              (next && next->player == input->player && next->type != input->type);

        if (head->type == key && is_whole) {
            *item = (ash_stream_item){.tick = head->tick,
                                      .player = input->player,
                                      .source = head->source,
                                      .value = next ? next->value : NULL,
                                      .is_gap = head->is_gap,
                                      .lost = head->lost,
                                      .cursor = input};
            return true;
        }
    }
    return false;
}
