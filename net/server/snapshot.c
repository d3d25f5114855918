/* mirror.c: the server's copy of the replicated state. A look compares it with the world only where
 * the write stamps or the listeners point, so its cost follows what changed. */
#include "net/server/state.h"

static bool set_number(const ash_allocator *allocator, ash__numbers *list, uint32_t index,
                       uint32_t value) {
    if (!ash_list_reserve(allocator, list, (size_t)index + 1)) {
        return false;
    }
    list->count = ASH_MAX(list->count, index + 1);
    list->items[index] = value;
    return true;
}

static ash_status add_slot(ash__mirror *mirror, ash_entity entity, ash_error *err) {
    const ash_allocator *allocator = mirror->schema.allocator;
    const uint32_t count = mirror->slots.count + 1;

    if (!ash_list_reserve(allocator, &mirror->slots, count) ||
        !ash_list_reserve(allocator, &mirror->changed, count) ||
        !set_number(allocator, &mirror->slot_of_entity, (uint32_t)entity.bits, count)) {
        return ash_no_memory(err);
    }
    mirror->slots.count = count;
    return ASH_OK;
}

static void note_change(ash__mirror *mirror, uint32_t index) {
    ash__slot *slot = &mirror->slots.items[index];
    if (slot->record.version == mirror->look && !slot->is_changed) {
        slot->is_changed = true;
        mirror->changed.items[mirror->changed.count++] = index;
    }
}

/* ---- One entity ---- */

static bool is_of(const ash__record *record, ash_entity entity) {
    return record->live && record->entity.bits == entity.bits;
}

static bool is_parked(const ash_world *world, ash_group group) {
    return group.bits && ash_group_state_of(world, group) == ASH_GROUP_PARKED;
}

bool ash__mirror_travels(const ash__mirror *mirror, ash_entity entity) {
    const ash__schema *schema = &mirror->schema;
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
    for (uint32_t i = 0; i < schema->kinds.count; i++) {
        if (ash_has_id(schema->world, entity, schema->kinds.items[i].component)) {
            return true;
        }
    }
    return false;
}

static uint32_t find_predictor(const ash__schema *schema, ash_entity entity) {
    uint32_t player = 0;
    for (uint32_t i = 0; player == 0 && i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        if (adapter->predictor && entity.bits != ASH_WORLD.bits) {
            player = adapter->predictor(adapter->user, schema->world, entity);
        }
    }
    return player;
}

static ash_status capture_rows(ash__mirror *mirror, uint32_t index, ash_error *err) {
    ash__record *record = &mirror->slots.items[index].record;
    const ash_status status = ash__rows_capture(&mirror->schema, record, mirror->look, err);
    note_change(mirror, index);

    const ash_group group = record->rows.group;
    if (group.bits && !set_number(mirror->schema.allocator, &mirror->slot_of_group,
                                  (uint32_t)group.bits, index + 1)) {
        return ash_no_memory(err);
    }
    return status;
}

static ash_status capture_part(ash__mirror *mirror, uint32_t index, uint32_t kind, ash_error *err) {
    ash__record *record = &mirror->slots.items[index].record;
    const ash_status status = ash__part_capture(&mirror->schema, record, kind, mirror->look, err);
    note_change(mirror, index);
    return status;
}

/* Starts the slot afresh, so that every client is sent all of it. */
static ash_status begin_life(ash__mirror *mirror, uint32_t index, ash_entity entity,
                             uint32_t predictor, ash_error *err) {
    ash__slot *slot = &mirror->slots.items[index];
    if (predictor != 0 && !slot->is_predicted) {
        if (!ash_list_push(mirror->schema.allocator, &mirror->predicted, index)) {
            return ash_no_memory(err);
        }
        slot->is_predicted = true;
    }

    ash__record *record = &slot->record;
    ash__record_empty(record);
    record->entity = entity;
    record->live = true;
    record->predictor = predictor;
    record->born = record->version = mirror->look;
    note_change(mirror, index);
    return ASH_OK;
}

static void end_life(ash__mirror *mirror, uint32_t index, ash_entity entity) {
    ash__record *record = &mirror->slots.items[index].record;

    /* A dead handle says nothing of the entity that has its index now. */
    if (record->live &&
        (record->entity.bits == entity.bits || ash_alive(mirror->schema.world, entity))) {
        ash__record_empty(record);
        record->live = false;
        record->predictor = 0;
        record->version = mirror->look;
        note_change(mirror, index);
    }
}

/* Compares everything about the entity. */
static ash_status capture_entity(ash__mirror *mirror, ash_entity entity, ash_error *err) {
    const ash__schema *schema = &mirror->schema;
    uint32_t index = ash__mirror_slot(mirror, entity);

    if (!ash__mirror_travels(mirror, entity)) {
        if (index != UINT32_MAX) {
            end_life(mirror, index, entity);
        }
        return ASH_OK;
    }
    if (index == UINT32_MAX) {
        index = mirror->slots.count;
        ASH_TRY(add_slot(mirror, entity, err));
    }

    ash__record *record = &mirror->slots.items[index].record;
    const uint32_t predictor = find_predictor(schema, entity);
    if (!is_of(record, entity) || record->predictor != predictor) {
        ASH_TRY(begin_life(mirror, index, entity, predictor, err));
    }

    if (record->inactive == ash_active(schema->world, entity)) {
        record->inactive = !record->inactive;
        record->version = mirror->look;
        note_change(mirror, index);
    }
    for (uint32_t kind = 0; kind < schema->kinds.count; kind++) {
        ASH_TRY(capture_part(mirror, index, kind, err));
    }
    return capture_rows(mirror, index, err);
}

/* ---- Where to look ---- */

static ash_status capture_written(ash__mirror *mirror, uint32_t kind, ash_error *err) {
    ash_world *world = mirror->schema.world;

    for (ash_iter it = ash_iterate(world, mirror->written.items[kind]); ash_next(&it);) {
        const bool parked = is_parked(world, it.group);
        ASH_EACH(&it, row) {
            const ash_entity entity = it.entities[row];
            const uint32_t index = ash__mirror_slot(mirror, entity);

            if (parked || index == UINT32_MAX ||
                !is_of(&mirror->slots.items[index].record, entity)) {
                ASH_TRY(capture_entity(mirror, entity, err));
            } else if (mirror->slots.items[index].record.born != mirror->look) {
                ASH_TRY(capture_part(mirror, index, kind, err));
            }
        }
    }
    return ASH_OK;
}

/* A null group means the whole world. */
static ash_status capture_members(ash__mirror *mirror, ash_group group, ash_error *err) {
    const ash__schema *schema = &mirror->schema;

    for (uint32_t kind = 0; kind < schema->kinds.count; kind++) {
        const ash_query holders = schema->kinds.items[kind].holders;
        ash_iter it = group.bits ? ash_iterate_group(schema->world, holders, group)
                                 : ash_iterate(schema->world, holders);
        while (ash_next(&it)) {
            ASH_EACH(&it, row) {
                ASH_TRY(capture_entity(mirror, it.entities[row], err));
            }
        }
    }
    return ASH_OK;
}

static ash_status capture_everything(ash__mirror *mirror, ash_error *err) {
    ASH_TRY(capture_entity(mirror, ASH_WORLD, err));

    for (uint32_t index = 1; index < mirror->slots.count; index++) {
        const ash__record *record = &mirror->slots.items[index].record;
        if (record->live && !ash__mirror_travels(mirror, record->entity)) {
            end_life(mirror, index, record->entity);
        }
    }
    return capture_members(mirror, ASH_DEFAULT_GROUP, err);
}

/* An entity that has changed may have a new predictor or a new group. */
static ash_status review_changed(ash__mirror *mirror, ash_error *err) {
    for (uint32_t i = 0; i < mirror->changed.count; i++) {
        const uint32_t index = mirror->changed.items[i];
        const ash__record *record = &mirror->slots.items[index].record;
        if (!record->live || record->born == mirror->look) {
            continue;
        }

        ash_query rows;
        if (record->predictor != find_predictor(&mirror->schema, record->entity) ||
            record->rows.group.bits !=
                ash__schema_group(&mirror->schema, record->entity, &rows).bits) {
            ASH_TRY(capture_entity(mirror, record->entity, err));
        }
    }
    return ASH_OK;
}

static uint32_t slot_standing_for(const ash__mirror *mirror, ash_group group) {
    const uint32_t number = (uint32_t)group.bits;
    const uint32_t found =
        number < mirror->slot_of_group.count ? mirror->slot_of_group.items[number] : 0;
    const bool holds =
        found != 0 && mirror->slots.items[found - 1].record.rows.group.bits == group.bits;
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

static ash_status capture_groups(ash__mirror *mirror, ash_error *err) {
    bool unclaimed = false;

    for (uint32_t i = 0; i < mirror->groups.count; i++) {
        const ash__group_note note = mirror->groups.items[i];
        const ash_group_state state = ash_group_state_of(mirror->schema.world, note.group);
        if (note.moved && state != ASH_GROUP_GONE) {
            ASH_TRY(capture_members(mirror, note.group, err));
        }

        const uint32_t index = slot_standing_for(mirror, note.group);
        if (index != UINT32_MAX) {
            ASH_TRY(capture_rows(mirror, index, err));
        } else if (note.moved && state == ASH_GROUP_AWAKE) {
            unclaimed |= has_rows(&mirror->schema, note.group);
        }
    }

    /* Rare: a group has come to an entity of which nothing else changed, or to none. */
    for (uint32_t index = 0; unclaimed && index < mirror->slots.count; index++) {
        if (mirror->slots.items[index].record.live) {
            ASH_TRY(capture_rows(mirror, index, err));
        }
    }
    return ASH_OK;
}

static ash_status capture_changes(ash__mirror *mirror, ash_error *err) {
    ASH_TRY(ash__schema_check_late(&mirror->schema, err));
    if (mirror->doubt_all) {
        ASH_TRY(capture_everything(mirror, err));
    }

    for (uint32_t i = 0; i < mirror->doubted.count; i++) {
        ASH_TRY(capture_entity(mirror, mirror->doubted.items[i], err));
    }
    for (uint32_t kind = 0; kind < mirror->schema.kinds.count; kind++) {
        ASH_TRY(capture_written(mirror, kind, err));
    }
    ASH_TRY(review_changed(mirror, err));
    return capture_groups(mirror, err);
}

ash_status ash__mirror_look(ash__mirror *mirror, ash_error *err) {
    if (mirror->look == UINT32_MAX) {
        return ash_fail(err, ASH_LIMIT, "the server has used up its 2^32 updates: make a new one");
    }

    mirror->look++;
    const ash_status status = capture_changes(mirror, err);

    mirror->doubted.count = 0;
    mirror->groups.count = 0;
    mirror->doubt_all = status != ASH_OK;
    return status;
}

void ash__mirror_settle(ash__mirror *mirror) {
    for (uint32_t i = 0; i < mirror->changed.count; i++) {
        mirror->slots.items[mirror->changed.items[i]].is_changed = false;
    }
    mirror->changed.count = 0;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < mirror->predicted.count; i++) {
        ash__slot *slot = &mirror->slots.items[mirror->predicted.items[i]];
        slot->is_predicted = slot->record.predictor != 0;
        if (slot->is_predicted) {
            mirror->predicted.items[kept++] = mirror->predicted.items[i];
        }
    }
    mirror->predicted.count = kept;
}

/* ---- Its life ---- */

ash_status ash__mirror_init(ash__mirror *mirror, ash_world *world, const ash_protocol *protocol,
                            ash_error *err) {
    ash__schema *schema = &mirror->schema;
    ASH_TRY(ash__schema_init(schema, world, protocol, err));
    if (!ash_list_reserve(schema->allocator, &mirror->written, schema->kinds.count)) {
        return ash_no_memory(err);
    }

    for (uint32_t kind = 0; kind < schema->kinds.count; kind++) {
        const ash_query_desc desc = {
            .terms = {{schema->kinds.items[kind].component, ASH_TERM_CHANGED}},
            .include_inactive = true,
            .include_parked = true,
        };
        const ash_query query = ash_query_create(world, &desc, err);
        if (!query.bits) {
            return ASH_NO_MEMORY;
        }
        mirror->written.items[mirror->written.count++] = query;
    }

    /* A new changed-only query reports everything, which leaves only ASH_WORLD to ask for. */
    if (!ash_list_push(schema->allocator, &mirror->doubted, ASH_WORLD)) {
        return ash_no_memory(err);
    }
    ASH_TRY(add_slot(mirror, ASH_WORLD, err));
    return ash__watch_begin(mirror, err);
}

void ash__mirror_release(ash__mirror *mirror) {
    const ash_allocator *allocator = mirror->schema.allocator;
    ash__watch_end(mirror);

    for (uint32_t i = 0; i < mirror->slots.count; i++) {
        ash__record_release(&mirror->schema, &mirror->slots.items[i].record);
    }
    for (uint32_t i = 0; i < mirror->written.count; i++) {
        ash_query_destroy(mirror->schema.world, mirror->written.items[i]);
    }

    ash_list_release(allocator, &mirror->slots);
    ash_list_release(allocator, &mirror->slot_of_entity);
    ash_list_release(allocator, &mirror->slot_of_group);
    ash_list_release(allocator, &mirror->changed);
    ash_list_release(allocator, &mirror->predicted);
    ash_list_release(allocator, &mirror->written);
    ash_list_release(allocator, &mirror->doubted);
    ash_list_release(allocator, &mirror->groups);
    ash__schema_release(&mirror->schema);
}
