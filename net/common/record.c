/* record.c: keeps an entity's components, finds which fields changed, and codes those.
 *
 *   record    inactive:1 has_parent:1 [entity] { 1 type_gap:N0 present:1 [part] } 0  has_rows:1
 * [rows] part      element                                      for a value or a tag count:N3 { 1
 * element_gap:N0 element } 0      for a buffer element   for each field: changed:1 [value]
 *
 * Nk is a number of order k. A gap counts what was skipped since the one before. */
#include "net/common/record.h"

static const ash_component *type_of(const ash__schema *schema, const ash__record_part *part) {
    return schema->types.items[part->type_id].component;
}

/* ---- Memory ---- */

static size_t values_size(const ash_component *type, uint32_t capacity) {
    return ((size_t)capacity * type->size + 3) / 4 * 4;
}

/* A part's block is its values, padded to four bytes, and then a version for each field of each. */
static size_t block_size(const ash_component *type, uint32_t capacity) {
    return values_size(type, capacity) + (size_t)capacity * type->field_count * sizeof(uint32_t);
}

static uint32_t *versions_of(const ash_component *type, const ash__record_part *part,
                             uint32_t element) {
    uint32_t *first = (uint32_t *)(void *)(part->values + values_size(type, part->capacity));
    return first + (size_t)element * type->field_count;
}

static unsigned char *value_of(const ash_component *type, const ash__record_part *part,
                               uint32_t element) {
    return part->values + (size_t)element * type->size;
}

/* The versions start where the capacity ends, so they move, and are copied apart from the
 * values. */
static bool grow_part(const ash__schema *schema, ash__record_part *part, uint32_t wanted) {
    const ash_component *type = type_of(schema, part);
    ash__record_part grown = *part;
    grown.capacity = ASH_MAX(wanted, part->capacity + part->capacity / 2);
    grown.values = ash_obtain(schema->allocator, block_size(type, grown.capacity), 1);
    if (!grown.values) {
        return false;
    }

    if (part->count > 0) {
        memcpy(grown.values, part->values, (size_t)part->count * type->size);
        memcpy(versions_of(type, &grown, 0), versions_of(type, part, 0),
               (size_t)part->count * type->field_count * sizeof(uint32_t));
    }
    ash_release(schema->allocator, part->values, block_size(type, part->capacity), 1);
    *part = grown;
    return true;
}

/* New elements are zero, and each of their fields takes `version`. */
static ash_status resize_part(const ash__schema *schema, ash__record_part *part, uint32_t count,
                              uint32_t version, ash_error *err) {
    const ash_component *type = type_of(schema, part);
    if ((uint64_t)count * type->size > ASH__MAX_BUFFER_BYTES) {
        return ash_fail(err, ASH_LIMIT, "a buffer of \"%s\" is past the %d bytes that can travel",
                        type->name, ASH__MAX_BUFFER_BYTES);
    }
    if (count > part->capacity && !grow_part(schema, part, count)) {
        return ash_no_memory(err);
    }

    for (uint32_t element = part->count; element < count; element++) {
        memset(value_of(type, part, element), 0, type->size);
        for (uint32_t field = 0; field < type->field_count; field++) {
            versions_of(type, part, element)[field] = version;
        }
    }
    part->count = count;
    return ASH_OK;
}

/* An entity has few parts, so a scan is enough. */
ash__record_part *ash__record_find(const ash__entity_record *record, uint32_t type_id) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        if (record->parts.items[i].type_id == type_id) {
            return &record->parts.items[i];
        }
    }
    return NULL;
}

/* Returns the part, adding an absent one if need be, or NULL when out of memory. */
static ash__record_part *add_part(const ash__schema *schema, ash__entity_record *record,
                                  uint32_t type_id) {
    ash__record_part *found = ash__record_find(record, type_id);
    if (found || !ash_list_reserve(schema->allocator, &record->parts, record->parts.count + 1)) {
        return found;
    }

    uint32_t at = record->parts.count++;
    for (; at > 0 && record->parts.items[at - 1].type_id > type_id; at--) {
        record->parts.items[at] = record->parts.items[at - 1];
    }
    record->parts.items[at] = (ash__record_part){.type_id = type_id};
    return &record->parts.items[at];
}

/* The part keeps its place and memory: its version is what tells clients of the removal. */
static void remove_part(ash__record_part *part) {
    part->present = false;
    part->count = 0;
}

void ash__record_empty(ash__entity_record *record) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        remove_part(&record->parts.items[i]);
    }
    record->parent = ASH_NO_ENTITY;
    record->rows.group = ASH_DEFAULT_GROUP;
    record->rows.count = 0;
}

/* ---- Capturing ---- */

/* Returns whether any field changed. A float that moves by less than its quantum may not have. */
static bool capture_element(const ash__schema *schema, const ash__record_part *part,
                            uint32_t element, const unsigned char *value, bool exact,
                            uint32_t version) {
    const ash_component *type = type_of(schema, part);
    unsigned char *quantised = value_of(type, part, element);

    /* A quantised value quantises to itself, so this settles most of what the stamps
     * over-report. */
    if (memcmp(quantised, value, type->size) == 0) {
        return false;
    }
    ash__quantise(type, value, exact, (ash__entity_map){0}, schema->scratch);

    bool changed = false;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        if (memcmp(quantised + field->offset, schema->scratch + field->offset, field->size) != 0) {
            memcpy(quantised + field->offset, schema->scratch + field->offset, field->size);
            versions_of(type, part, element)[i] = version;
            changed = true;
        }
    }
    return changed;
}

/* A removal has a version too, so that the delta tells it to every client that had the
 * component. */
ash_status ash__part_capture(const ash__schema *schema, ash__entity_record *record,
                             uint32_t type_id, uint32_t version, ash_error *err) {
    const ash__replicated_type *info = &schema->types.items[type_id];
    uint32_t count;
    const unsigned char *values = ash__replicated_values(schema, info, record->entity, &count);

    if (count == 0 && !ash_has_id(schema->world, record->entity, info->component)) {
        ash__record_part *gone = ash__record_find(record, type_id);
        if (gone && gone->present) {
            remove_part(gone);
            gone->version = record->version = version;
        }
        return ASH_OK;
    }

    ash__record_part *part = add_part(schema, record, type_id);
    if (!part) {
        return ash_no_memory(err);
    }
    bool changed = !part->present || part->count != count;
    ASH_TRY(resize_part(schema, part, count, version, err));
    part->present = true;

    for (uint32_t element = 0; element < count; element++) {
        changed |=
            capture_element(schema, part, element, values + (size_t)element * info->component->size,
                            record->predictor != 0, version);
    }
    if (changed) {
        part->version = record->version = version;
    }
    return ASH_OK;
}

/* ---- References ---- */

static ash_status visit_value(const ash_component *type, const unsigned char *quantised,
                              const ash__handle_visitor *visitor, ash_error *err) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];

        for (uint32_t k = 0; field->type == visitor->field_type && k < ash_field_length(field);
             k++) {
            const uint64_t bits = ash_field_bits(field, quantised, k);
            ASH_TRY(bits ? visitor->visit(visitor->user, bits, err) : ASH_OK);
        }
    }
    return ASH_OK;
}

ash_status ash__record_visit(const ash__schema *schema, const ash__entity_record *record,
                             uint32_t since, const ash__handle_visitor *visitor, ash_error *err) {
    if (visitor->field_type == ASH_ENTITY && record->parent.bits) {
        ASH_TRY(visitor->visit(visitor->user, record->parent.bits, err));
    }

    for (uint32_t i = 0; i < record->parts.count; i++) {
        const ash__record_part *part = &record->parts.items[i];
        const ash__replicated_type *info = &schema->types.items[part->type_id];
        const bool has_any =
            visitor->field_type == ASH_ENTITY ? info->has_entities : info->has_assets;

        for (uint32_t k = 0; has_any && part->version > since && k < part->count; k++) {
            ASH_TRY(visit_value(info->component, value_of(info->component, part, k), visitor, err));
        }
    }
    return ASH_OK;
}

/* ---- Writing ---- */

static bool field_is_needed(const ash_component *type, const ash__record_part *part,
                            uint32_t element, uint32_t field, const ash__delta *delta) {
    return versions_of(type, part, element)[field] > delta->since ||
           (delta->references && type->fields[field].type == ASH_ENTITY);
}

static bool element_is_needed(const ash_component *type, const ash__record_part *part,
                              uint32_t element, const ash__delta *delta) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (field_is_needed(type, part, element, i, delta)) {
            return true;
        }
    }
    return false;
}

/* A whole record leaves out what is absent. A delta must report it, as a removal. */
static bool part_is_needed(const ash__schema *schema, const ash__record_part *part,
                           const ash__delta *delta) {
    if (schema->types.items[part->type_id].is_for_predictor && !delta->exact) {
        return false;
    }
    if (delta->since == 0) {
        return part->present;
    }
    return part->version > delta->since ||
           (delta->references && part->present && schema->types.items[part->type_id].has_entities);
}

/* The record is shared by all clients, so references to hidden entities are nulled in a copy. */
static void put_element(ash_bit_writer *writer, const ash__schema *schema,
                        const ash__record_part *part, uint32_t element, const ash__delta *delta) {
    const ash_component *type = type_of(schema, part);
    if (type->size == 0) {
        return;
    }

    const unsigned char *quantised = value_of(type, part, element);
    if (delta->entities.translate && schema->types.items[part->type_id].has_entities) {
        ash__dequantise(type, quantised, delta->entities, schema->scratch);
        quantised = schema->scratch;
    }

    for (uint32_t i = 0; i < type->field_count; i++) {
        if (ash__put_flag(writer, field_is_needed(type, part, element, i, delta))) {
            ash__field_put(writer, &type->fields[i], delta->exact, quantised);
        }
    }
}

/* A buffer sends its length and then only the elements that changed, so one edit to a long buffer
 * costs one element. */
static void put_part(ash_bit_writer *writer, const ash__schema *schema,
                     const ash__record_part *part, const ash__delta *delta) {
    if (!schema->types.items[part->type_id].is_buffer) {
        put_element(writer, schema, part, 0, delta);
        return;
    }

    ash_put_number(writer, part->count, 3);
    uint32_t next = 0;
    for (uint32_t element = 0; element < part->count; element++) {
        if (element_is_needed(type_of(schema, part), part, element, delta)) {
            ash__put_flag(writer, true);
            ash_put_number(writer, element - next, 0);
            put_element(writer, schema, part, element, delta);
            next = element + 1;
        }
    }
    ash__put_flag(writer, false);
}

/* Parts are sorted by type id, so each is named by a gap, which is mostly zero and takes one
 * bit. */
void ash__record_put(ash_bit_writer *writer, const ash__schema *schema,
                     const ash__entity_record *record, const ash__delta *delta) {
    ash__put_flag(writer, record->inactive);

    const uint64_t parent = record->parent.bits;
    const bool is_news = delta->since > 0 && record->parent_version > delta->since;
    if (ash__put_flag(writer, is_news || (parent && (delta->since == 0 || delta->references)))) {
        const ash__entity_map map = delta->entities;
        ash__put_entity(writer, parent && map.translate ? map.translate(map.user, parent) : parent);
    }

    uint32_t next = 0;
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const ash__record_part *part = &record->parts.items[i];
        if (!part_is_needed(schema, part, delta)) {
            continue;
        }

        ash__put_flag(writer, true);
        ash_put_number(writer, part->type_id - next, 0);
        next = part->type_id + 1;
        if (ash__put_flag(writer, part->present)) {
            put_part(writer, schema, part, delta);
        }
    }
    ash__put_flag(writer, false);

    const ash__group_bits *rows = &record->rows;
    if (ash__put_flag(writer, delta->since == 0 ? rows->count > 0 : rows->version > delta->since)) {
        ash__group_bits_put(writer, rows, delta->since);
    }
}

/* ---- Reading ---- */

/* A field that did not come keeps the value that it had. */
static void take_element(ash_bit_reader *reader, const ash_component *type,
                         const ash__record_part *part, uint32_t element, bool exact) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (ash__take_flag(reader)) {
            ash__field_take(reader, &type->fields[i], exact, value_of(type, part, element));
        }
    }
}

/* The count comes from the other end, so it is bounded before any memory is spent on it. */
static ash_status take_part(ash_bit_reader *reader, const ash__schema *schema,
                            ash__record_part *part, bool exact, ash_error *err) {
    const ash__replicated_type *info = &schema->types.items[part->type_id];
    part->present = true;

    if (!info->is_buffer) {
        ASH_TRY(resize_part(schema, part, info->component->size > 0, 0, err));
        take_element(reader, info->component, part, 0, exact);
        return ASH_OK;
    }

    /* Each new element is listed, so the bits that are left bound how many there can be. */
    const uint64_t limit = ASH_MIN(part->count + ash__bits_left(reader), ASH_MAX_BUFFER_LENGTH);
    ASH_TRY(resize_part(schema, part, ash__take_below(reader, 3, limit + 1), 0, err));

    for (uint32_t next = 0; ash__take_flag(reader); next++) {
        next += ash__take_below(reader, 0, part->count - next);
        if (!reader->failed) {
            take_element(reader, info->component, part, next, exact);
        }
    }
    return ASH_OK;
}

/* A malformed record sets reader->failed, for the caller to report. Only a limit or a lack of
 * memory is returned here. */
ash_status ash__record_take(ash_bit_reader *reader, const ash__schema *schema,
                            ash__entity_record *record, uint32_t version, ash_error *err) {
    record->inactive = ash__take_flag(reader);
    record->version = version;
    if (ash__take_flag(reader)) {
        record->parent.bits = ash__take_entity(reader);
    }

    for (uint32_t next = 0; ash__take_flag(reader); next++) {
        next += ash__take_below(reader, 0, schema->types.count - next);
        if (reader->failed) {
            return ASH_OK;
        }

        ash__record_part *part = add_part(schema, record, next);
        if (!part) {
            return ash_no_memory(err);
        }
        part->version = version;
        if (ash__take_flag(reader)) {
            ASH_TRY(take_part(reader, schema, part, record->predictor != 0, err));
        } else {
            remove_part(part);
        }
    }

    if (!ash__take_flag(reader)) {
        return ASH_OK;
    }
    record->rows.version = version;
    return ash__group_bits_take(reader, schema->allocator, &record->rows, err);
}
