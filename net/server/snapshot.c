/* snapshot.c: keeps the server's copy of the replicated state. It compares that with the world
 * only where write stamps or listeners point, so its cost follows what changed. Stamps show
 * values and additions, and listeners show removals, active bits and parking. */
#include "net/server/snapshot.h"

#include "net/common/endpoint.h"

static bool set_number(const ash_allocator *allocator, ash__indices *list, uint32_t index,
                       uint32_t value) {
    if (!ash_list_reserve(allocator, list, (size_t)index + 1)) {
        return false;
    }
    list->count = ASH_MAX(list->count, index + 1);
    list->items[index] = value;
    return true;
}

/* Room in `changed` is reserved here, so that listing a slot cannot fail. */
static ash_status add_slot(ash__snapshot *snapshot, ash_entity entity, ash_error *err) {
    const ash_allocator *allocator = snapshot->schema.allocator;
    const uint32_t count = snapshot->slots.count + 1;

    if (!ash_list_reserve(allocator, &snapshot->slots, count) ||
        !ash_list_reserve(allocator, &snapshot->changed, count) ||
        !set_number(allocator, &snapshot->slot_of_entity, (uint32_t)entity.bits, count)) {
        return ash_no_memory(err);
    }
    snapshot->slots.count = count;
    return ASH_OK;
}

/* Called after every capture, even a failed one, so that a partial change still reaches the
 * clients. */
static void list_if_changed(ash__snapshot *snapshot, uint32_t index) {
    ash__snapshot_slot *slot = &snapshot->slots.items[index];
    if (slot->record.version == snapshot->number && !slot->is_changed) {
        slot->is_changed = true;
        snapshot->changed.items[snapshot->changed.count++] = index;
    }
}

/* ---- One entity ---- */

static bool is_of(const ash__entity_record *record, ash_entity entity) {
    return record->live && record->entity.bits == entity.bits;
}

static bool is_parked(const ash_world *world, ash_group group) {
    return group.bits && ash_group_state_of(world, group) == ASH_GROUP_PARKED;
}

bool ash__snapshot_replicates(const ash__snapshot *snapshot, ash_entity entity) {
    const ash__schema *schema = &snapshot->schema;
    if (entity.bits == ASH_WORLD.bits) {
        return true;
    }
    if (!ash_alive(schema->world, entity) ||
        is_parked(schema->world, ash_group_of(schema->world, entity))) {
        return false;
    }

    for (uint32_t i = 0; i < schema->withheld.count; i++) {
        if (ash_has_id(schema->world, entity, schema->withheld.items[i])) {
            return false;
        }
    }
    for (uint32_t i = 0; i < schema->types.count; i++) {
        if (ash_has_id(schema->world, entity, schema->types.items[i].component)) {
            return true;
        }
    }
    return false;
}

/* A spawn's key comes first, and then the first adapter to name a player. */
static uint32_t find_predictor(const ash__schema *schema, ash_entity entity) {
    const ash_spawn_key *key = ash_get(schema->world, entity, ash_spawn_key);
    uint32_t player = key ? key->player : 0;
    for (uint32_t i = 0; player == 0 && i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        if (adapter->predictor && entity.bits != ASH_WORLD.bits) {
            player = adapter->predictor(adapter->user, schema->world, entity);
        }
    }
    return player;
}

/* The group's slot is noted, so that a listener's report of a group finds its entity with no
 * search. */
static ash_status capture_rows(ash__snapshot *snapshot, uint32_t index, ash_error *err) {
    ash__entity_record *record = &snapshot->slots.items[index].record;
    const ash_status status = ash__group_bits_capture(&snapshot->schema, &record->rows,
                                                      record->entity, snapshot->number, err);
    record->version = ASH_MAX(record->version, record->rows.version);
    list_if_changed(snapshot, index);

    const ash_group group = record->rows.group;
    if (group.bits && !set_number(snapshot->schema.allocator, &snapshot->slot_of_group,
                                  (uint32_t)group.bits, index + 1)) {
        return ash_no_memory(err);
    }
    return status;
}

static ash_status capture_part(ash__snapshot *snapshot, uint32_t index, uint32_t type_id,
                               ash_error *err) {
    ash__entity_record *record = &snapshot->slots.items[index].record;
    const ash_status status =
        ash__part_capture(&snapshot->schema, record, type_id, snapshot->number, err);
    list_if_changed(snapshot, index);
    return status;
}

/* Starts the slot afresh, so that every client is sent all of it. A new predictor needs this too,
 * because it decides whether floats are kept exact. */
static ash_status reset_slot(ash__snapshot *snapshot, uint32_t index, ash_entity entity,
                             uint32_t predictor, ash_error *err) {
    ash__snapshot_slot *slot = &snapshot->slots.items[index];
    if (predictor != 0 && !slot->is_predicted) {
        if (!ash_list_push(snapshot->schema.allocator, &snapshot->predicted,
                           (ash__predicted_slot){index, predictor})) {
            return ash_no_memory(err);
        }
        slot->is_predicted = true;
    }

    ash__entity_record *record = &slot->record;
    ash__record_empty(record);
    record->entity = entity;
    record->live = true;
    record->predictor = predictor;
    record->born = record->version = snapshot->number;
    list_if_changed(snapshot, index);
    return ASH_OK;
}

static void clear_slot(ash__snapshot *snapshot, uint32_t index, ash_entity entity) {
    ash__entity_record *record = &snapshot->slots.items[index].record;

    /* A dead handle says nothing of the entity that has its index now. */
    if (record->live &&
        (record->entity.bits == entity.bits || ash_alive(snapshot->schema.world, entity))) {
        ash__record_empty(record);
        record->live = false;
        record->predictor = 0;
        record->version = snapshot->number;
        list_if_changed(snapshot, index);
    }
}

static void capture_parent(ash__snapshot *snapshot, uint32_t index) {
    ash__entity_record *record = &snapshot->slots.items[index].record;
    const ash_family *family = ash_get(snapshot->schema.world, record->entity, ash_family);
    const ash_entity parent = family ? family->parent : ASH_NO_ENTITY;

    if (record->parent.bits != parent.bits) {
        record->parent = parent;
        record->parent_version = record->version = snapshot->number;
        list_if_changed(snapshot, index);
    }
}

/* Compares everything about the entity. */
static ash_status capture_entity(ash__snapshot *snapshot, ash_entity entity, ash_error *err) {
    const ash__schema *schema = &snapshot->schema;
    uint32_t index = ash__snapshot_slot_of(snapshot, entity);

    if (!ash__snapshot_replicates(snapshot, entity)) {
        if (index != UINT32_MAX) {
            clear_slot(snapshot, index, entity);
        }
        return ASH_OK;
    }
    if (index == UINT32_MAX) {
        index = snapshot->slots.count;
        ASH_TRY(add_slot(snapshot, entity, err));
    }

    ash__entity_record *record = &snapshot->slots.items[index].record;
    const uint32_t predictor = find_predictor(schema, entity);
    if (!is_of(record, entity) || record->predictor != predictor) {
        ASH_TRY(reset_slot(snapshot, index, entity, predictor, err));
    }

    if (record->inactive == ash_active(schema->world, entity)) {
        record->inactive = !record->inactive;
        record->version = snapshot->number;
        list_if_changed(snapshot, index);
    }
    for (uint32_t type_id = 0; type_id < schema->types.count; type_id++) {
        ASH_TRY(capture_part(snapshot, index, type_id, err));
    }
    capture_parent(snapshot, index);
    return capture_rows(snapshot, index, err);
}

/* ---- What to compare ---- */

/* Compares one component of each entity on a written page, and all of an entity that is new. */
static ash_status capture_written(ash__snapshot *snapshot, uint32_t type_id, ash_error *err) {
    ash_world *world = snapshot->schema.world;

    for (ash_iter it = ash_iterate(world, snapshot->schema.types.items[type_id].written);
         ash_next(&it);) {
        const bool parked = is_parked(world, it.group);
        ASH_EACH(&it, row) {
            const ash_entity entity = it.entities[row];
            const uint32_t index = ash__snapshot_slot_of(snapshot, entity);

            if (parked || index == UINT32_MAX ||
                !is_of(&snapshot->slots.items[index].record, entity)) {
                ASH_TRY(capture_entity(snapshot, entity, err));
            } else if (snapshot->slots.items[index].record.born != snapshot->number) {
                ASH_TRY(capture_part(snapshot, index, type_id, err));
            }
        }
    }
    return ASH_OK;
}

static void capture_families(ash__snapshot *snapshot) {
    for (ash_iter it = ash_iterate(snapshot->schema.world, snapshot->families); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const uint32_t index = ash__snapshot_slot_of(snapshot, it.entities[row]);
            if (index != UINT32_MAX &&
                is_of(&snapshot->slots.items[index].record, it.entities[row])) {
                capture_parent(snapshot, index);
            }
        }
    }
}

/* Captures the replicated entities of a group. A null group means the whole world. */
static ash_status capture_members(ash__snapshot *snapshot, ash_group group, ash_error *err) {
    const ash__schema *schema = &snapshot->schema;

    for (uint32_t type_id = 0; type_id < schema->types.count; type_id++) {
        const ash_query holders = schema->types.items[type_id].holders;
        ash_iter it = group.bits ? ash_iterate_group(schema->world, holders, group)
                                 : ash_iterate(schema->world, holders);
        while (ash_next(&it)) {
            ASH_EACH(&it, row) {
                ASH_TRY(capture_entity(snapshot, it.entities[row], err));
            }
        }
    }
    return ASH_OK;
}

/* The slow path, for when notifications are missing: after a load, a restore or a failure. */
static ash_status capture_everything(ash__snapshot *snapshot, ash_error *err) {
    ASH_TRY(capture_entity(snapshot, ASH_WORLD, err));

    for (uint32_t index = 1; index < snapshot->slots.count; index++) {
        const ash__entity_record *record = &snapshot->slots.items[index].record;
        if (record->live && !ash__snapshot_replicates(snapshot, record->entity)) {
            clear_slot(snapshot, index, record->entity);
        }
    }
    return capture_members(snapshot, ASH_DEFAULT_GROUP, err);
}

/* An entity that has changed may have a new predictor or a new group. Only those are asked,
 * which keeps the adapters' hooks away from entities at rest. */
static ash_status review_changed(ash__snapshot *snapshot, ash_error *err) {
    for (uint32_t i = 0; i < snapshot->changed.count; i++) {
        const uint32_t index = snapshot->changed.items[i];
        const ash__entity_record *record = &snapshot->slots.items[index].record;
        if (!record->live || record->born == snapshot->number) {
            continue;
        }

        ash_query rows;
        if (record->predictor != find_predictor(&snapshot->schema, record->entity) ||
            record->rows.group.bits !=
                ash__schema_group(&snapshot->schema, record->entity, &rows).bits) {
            ASH_TRY(capture_entity(snapshot, record->entity, err));
        }
    }
    return ASH_OK;
}

/* Returns the slot of the entity that stands for the group, or UINT32_MAX. */
static uint32_t slot_standing_for(const ash__snapshot *snapshot, ash_group group) {
    const uint32_t number = (uint32_t)group.bits;
    const uint32_t found =
        number < snapshot->slot_of_group.count ? snapshot->slot_of_group.items[number] : 0;
    const bool holds =
        found != 0 && snapshot->slots.items[found - 1].record.rows.group.bits == group.bits;
    return holds ? found - 1 : UINT32_MAX;
}

static bool has_rows(const ash__schema *schema, ash_group group) {
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        if (schema->group_rows[i].bits) {
            ash_iter it = ash_iterate_group(schema->world, schema->group_rows[i], group);
            if (ash_next(&it)) {
                return true;
            }
        }
    }
    return false;
}

/* A group's members mostly have no slots. What travels is their active bits, in the record of the
 * entity that stands for the group. */
static ash_status capture_groups(ash__snapshot *snapshot, ash_error *err) {
    bool unclaimed = false;

    for (uint32_t i = 0; i < snapshot->groups.count; i++) {
        const ash__dirty_group note = snapshot->groups.items[i];
        const ash_group_state state = ash_group_state_of(snapshot->schema.world, note.group);
        if (note.moved && state != ASH_GROUP_GONE) {
            ASH_TRY(capture_members(snapshot, note.group, err));
        }

        const uint32_t index = slot_standing_for(snapshot, note.group);
        if (index != UINT32_MAX) {
            ASH_TRY(capture_rows(snapshot, index, err));
        } else if (note.moved && state == ASH_GROUP_AWAKE) {
            unclaimed |= has_rows(&snapshot->schema, note.group);
        }
    }

    /* Rare: a group has come to an entity of which nothing else changed, or to none. */
    for (uint32_t index = 0; unclaimed && index < snapshot->slots.count; index++) {
        if (snapshot->slots.items[index].record.live) {
            ASH_TRY(capture_rows(snapshot, index, err));
        }
    }
    return ASH_OK;
}

/* The dirty entities go first, so that a dead entity gives up its slot before its index is seen
 * again. Groups go last, because a changed entity may have come to stand for one. */
static ash_status capture_changes(ash__snapshot *snapshot, ash_error *err) {
    ASH_TRY(ash__schema_check_late(&snapshot->schema, err));
    if (snapshot->all_dirty) {
        ASH_TRY(capture_everything(snapshot, err));
    }

    for (uint32_t i = 0; i < snapshot->dirty.count; i++) {
        ASH_TRY(capture_entity(snapshot, snapshot->dirty.items[i], err));
    }
    for (uint32_t type_id = 0; type_id < snapshot->schema.types.count; type_id++) {
        ASH_TRY(capture_written(snapshot, type_id, err));
    }
    capture_families(snapshot);
    ASH_TRY(review_changed(snapshot, err));
    return capture_groups(snapshot, err);
}

/* ---- Telling the shifts ---- */

bool ash__snapshot_path(const ash__snapshot *snapshot, ash_entity entity, ash__grid_path *path) {
    const ash__schema *schema = &snapshot->schema;

    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        if (adapter->path &&
            adapter->path(adapter->user, schema->world, entity, path->from, path->to)) {
            return true;
        }
    }
    return false;
}

static ash__grid_cell cell_of(const ash__snapshot *snapshot, ash_entity entity) {
    const ash_adapter *adapter = snapshot->schema.locator;
    float place[2];
    ash__grid_path path;

    if (adapter->locate(adapter->user, snapshot->schema.world, entity, place)) {
        return ash__grid_cell_at(place, adapter->reach);
    }
    return ash__snapshot_path(snapshot, entity, &path) ? ASH__ON_A_PATH : ASH__EVERYWHERE;
}

/* A new entity or predictor counts as a move, since it may change who is sent the slot. */
static bool locate(ash__snapshot *snapshot, uint32_t index) {
    const ash__schema *schema = &snapshot->schema;
    const ash__entity_record *record = &snapshot->slots.items[index].record;
    const ash__grid_cell cell =
        index > 0 && record->live ? cell_of(snapshot, record->entity) : ASH__EVERYWHERE;

    if (!ash__grid_place(schema->allocator, &snapshot->grid, index, record->live ? &cell : NULL,
                         snapshot->number)) {
        return false;
    }

    ash__grid_entry *entry = &snapshot->grid.entries.items[index];
    entry->moved = ASH_MAX(entry->moved, record->born);
    return true;
}

static void review_predicted(ash__snapshot *snapshot) {
    uint32_t kept = 0;

    for (uint32_t i = 0; i < snapshot->predicted.count; i++) {
        const uint32_t index = snapshot->predicted.items[i].slot;
        ash__snapshot_slot *slot = &snapshot->slots.items[index];

        slot->is_predicted = slot->record.predictor != 0;
        if (slot->is_predicted) {
            snapshot->predicted.items[kept++] =
                (ash__predicted_slot){index, slot->record.predictor};
        }
    }
    snapshot->predicted.count = kept;
}

/* After a failure the list stays, and is gone through again. */
static ash_status spread_news(ash__snapshot *snapshot, ash_error *err) {
    for (uint32_t shift = 0; shift < snapshot->shift_count; shift++) {
        if (!ash_list_reserve(snapshot->schema.allocator, &snapshot->news[shift],
                              snapshot->slots.capacity)) {
            return ash_no_memory(err);
        }
    }
    for (uint32_t i = 0; snapshot->schema.locator && i < snapshot->changed.count; i++) {
        if (!locate(snapshot, snapshot->changed.items[i])) {
            return ash_no_memory(err);
        }
    }

    for (uint32_t i = 0; i < snapshot->changed.count; i++) {
        ash__snapshot_slot *slot = &snapshot->slots.items[snapshot->changed.items[i]];

        for (uint32_t shift = 0; shift < snapshot->shift_count; shift++) {
            ash__indices *news = &snapshot->news[shift];
            if (!(slot->unseen >> shift & 1)) {
                news->items[news->count++] = snapshot->changed.items[i];
            }
        }
        slot->unseen = UINT8_MAX;
        slot->is_changed = false;
    }
    snapshot->changed.count = 0;
    review_predicted(snapshot);
    return ASH_OK;
}

/* Versions are compared by size, so the number must not wrap. A failure may have used up stamps and
 * notifications, which is why the next snapshot trusts neither. */
ash_status ash__snapshot_take(ash__snapshot *snapshot, ash_error *err) {
    if (snapshot->number == UINT32_MAX) {
        return ash_fail(err, ASH_LIMIT, "the server has used up its 2^32 updates: make a new one");
    }

    snapshot->number++;
    snapshot->encodings.count = 0;
    snapshot->encoded.size = 0;
    snapshot->encoded.failed = false;

    ash_status status = capture_changes(snapshot, err);
    status = status == ASH_OK ? spread_news(snapshot, err) : status;

    snapshot->dirty.count = 0;
    snapshot->groups.count = 0;
    snapshot->all_dirty = status != ASH_OK;
    return status;
}

void ash__snapshot_clear_news(ash__snapshot *snapshot, uint32_t shift) {
    ash__indices *news = &snapshot->news[shift];
    for (uint32_t i = 0; i < news->count; i++) {
        snapshot->slots.items[news->items[i]].unseen &= (uint8_t) ~(1U << shift);
    }
    news->count = 0;
}

/* ---- Change notifications ---- */

/* What the world keeps from one server to the next. Listeners stay for as long as their world, so
 * they reach the snapshot through this, and a later server uses the same ones. */
typedef struct ash__watch {
    ash__listeners listeners; /* First, because it is their `user`. */
    ash__snapshot *snapshot;
    uint32_t last_leaver; /* While there is no snapshot to hold it. */
} watch;

static void destroy_watch(ash_world *world, void *self) {
    watch *watching = self;
    if (watching->snapshot) {
        ash__net_mistake(world, "the world is being destroyed before its server");
    }
    ash_list_release(ash_world_allocator(world), &watching->listeners.list);
}

/* A load or a restore changes the world, and listeners are told only in the next tick. */
static void mark_all_dirty(ash_world *world, void *self) {
    watch *watching = self;
    (void)world;

    watching->last_leaver = 0;
    if (watching->snapshot) {
        watching->snapshot->all_dirty = watching->snapshot->reloaded = true;
    }
}

static void on_restore(ash_world *world, void *self, const void *data, size_t size) {
    (void)data;
    (void)size;
    mark_all_dirty(world, self);
}

static const ash_extension watch_extension = {
    .name = "net.watch",
    .size = sizeof(watch),
    .destroy = destroy_watch,
    .forget = mark_all_dirty,
    .restore = on_restore,
};

/* Returns the snapshot, or NULL if there is no server or everything is dirty already. */
static ash__snapshot *snapshot_of(const ash_iter *it) {
    ash__snapshot *snapshot = ((const watch *)it->user)->snapshot;
    return snapshot && !snapshot->all_dirty ? snapshot : NULL;
}

/* With no memory for the list, everything is marked dirty instead. */
static void mark_dirty(ash__snapshot *snapshot, ash_entity entity) {
    snapshot->all_dirty |= !ash_list_push(snapshot->schema.allocator, &snapshot->dirty, entity);
}

/* A group's notifications mostly come together, so only the last entry is checked for a repeat. */
static void mark_group_dirty(ash__snapshot *snapshot, ash_group group, bool moved) {
    if (!group.bits) {
        return;
    }

    const uint32_t count = snapshot->groups.count;
    if (count > 0 && snapshot->groups.items[count - 1].group.bits == group.bits) {
        snapshot->groups.items[count - 1].moved |= moved;
        return;
    }
    snapshot->all_dirty |= !ash_list_push(snapshot->schema.allocator, &snapshot->groups,
                                          (ash__dirty_group){group, moved});
}

static void on_entities(ash_iter *it) {
    ash__snapshot *snapshot = snapshot_of(it);
    if (snapshot) {
        ASH_EACH(it, row) {
            mark_dirty(snapshot, it->entities[row]);
        }
    }
}

/* Most of these are members of a group, which have no slot. For them it is the group that is
 * dirty. */
static void on_active_bits(ash_iter *it) {
    ash__snapshot *snapshot = snapshot_of(it);
    if (!snapshot) {
        return;
    }

    mark_group_dirty(snapshot, it->group, false);
    ASH_EACH(it, row) {
        if (ash__snapshot_slot_of(snapshot, it->entities[row]) != UINT32_MAX) {
            mark_dirty(snapshot, it->entities[row]);
        }
    }
}

static void on_group(ash_iter *it) {
    ash__snapshot *snapshot = snapshot_of(it);
    if (snapshot) {
        mark_group_dirty(snapshot, it->group, true);
    }
}

/* Binds the snapshot to its world. Listeners cover what write stamps do not show. */
static ash_status attach(ash__snapshot *snapshot, ash_error *err) {
    const ash__schema *schema = &snapshot->schema;
    watch *watching = ash_extension_add(schema->world, &watch_extension);
    if (!watching) {
        return ash_no_memory(err);
    }
    if (watching->snapshot) {
        return ash_fail(err, ASH_INVALID, "the world has a server already");
    }
    ash__listeners *added = &watching->listeners;
    added->name = watch_extension.name;
    watching->snapshot = snapshot;
    snapshot->watch = watching;
    snapshot->last_leaver = watching->last_leaver;

    ASH_TRY(ash__listen_once(added, schema, ASH_ON_DEACTIVATE, NULL, on_active_bits, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_ACTIVATE, NULL, on_active_bits, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_PARK, NULL, on_group, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_WAKE, NULL, on_group, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_RESET, NULL, on_group, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_REMOVE, ASH_ID(ash_family), on_entities, err));

    for (uint32_t i = 0; i < schema->types.count; i++) {
        const ash_component *component = schema->types.items[i].component;
        ASH_TRY(ash__listen_once(added, schema, ASH_ON_REMOVE, component, on_entities, err));
    }
    for (uint32_t i = 0; i < schema->withheld.count; i++) {
        ASH_TRY(ash__listen_once(added, schema, ASH_ON_ADD, schema->withheld.items[i], on_entities,
                                 err));
        ASH_TRY(ash__listen_once(added, schema, ASH_ON_REMOVE, schema->withheld.items[i],
                                 on_entities, err));
    }
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_component *rows = schema->protocol.adapters[i].group_rows;
        ASH_TRY(rows ? ash__listen_once(added, schema, ASH_ON_ADD, rows, on_group, err) : ASH_OK);
    }
    return ASH_OK;
}

/* ---- Its life ---- */

ash_status ash__snapshot_init(ash__snapshot *snapshot, ash_world *world,
                              const ash_protocol *protocol, uint32_t shift_count, ash_error *err) {
    ash__schema *schema = &snapshot->schema;
    ASH_TRY(ash__schema_init(schema, world, protocol, err));
    snapshot->shift_count = shift_count;
    snapshot->encoded.allocator = *schema->allocator;

    const ash_query_desc families = {.terms = {{ASH_ID(ash_family), ASH_TERM_CHANGED}},
                                     .include_inactive = true};
    ash_error cause;
    snapshot->families = ash_query_create(world, &families, &cause);
    if (!snapshot->families.bits) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    /* A new changed-only query reports everything, which leaves only ASH_WORLD to ask for. */
    if (!ash_list_push(schema->allocator, &snapshot->dirty, ASH_WORLD)) {
        return ash_no_memory(err);
    }
    ASH_TRY(add_slot(snapshot, ASH_WORLD, err));
    return attach(snapshot, err);
}

void ash__snapshot_release(ash__snapshot *snapshot) {
    if (snapshot->watch) {
        snapshot->watch->snapshot = NULL;
        snapshot->watch->last_leaver = snapshot->last_leaver;
    }

    if (snapshot->families.bits) {
        ash_query_destroy(snapshot->schema.world, snapshot->families);
    }
    ash__schema_release(&snapshot->schema);
}
