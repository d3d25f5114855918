/* record.c: keeps an entity's parts, finds which fields changed, and codes those.
 *
 *   record    inactive:1 { 1 kind_gap:N0 present:1 [part] } 0  has_rows:1 [rows]
 *   part      element                                      for a value or a tag
 *             count:N3 { 1 element_gap:N0 element } 0      for a buffer
 *   element   for each field: changed:1 [value]
 *
 * Nk is a number of order k. A gap counts what was skipped since the one before. */
#include "net/common/record.h"

static const ash_component *type_of(const ash__schema *schema, const ash__part *part) {
    return schema->kinds.items[part->kind].component;
}

/* ---- Memory ---- */

static size_t images_size(const ash_component *type, uint32_t capacity) {
    return ((size_t)capacity * type->size + 3) / 4 * 4;
}

static size_t block_size(const ash_component *type, uint32_t capacity) {
    return images_size(type, capacity) + (size_t)capacity * type->field_count * sizeof(uint32_t);
}

static uint32_t *versions_of(const ash_component *type, const ash__part *part, uint32_t element) {
    uint32_t *first = (uint32_t *)(void *)(part->images + images_size(type, part->capacity));
    return first + (size_t)element * type->field_count;
}

static unsigned char *image_of(const ash_component *type, const ash__part *part, uint32_t element) {
    return part->images + (size_t)element * type->size;
}

static bool grow_part(const ash__schema *schema, ash__part *part, uint32_t wanted) {
    const ash_component *type = type_of(schema, part);
    ash__part grown = *part;
    grown.capacity = ASH_MAX(wanted, part->capacity + part->capacity / 2);
    grown.images = ash_obtain(schema->allocator, block_size(type, grown.capacity), 1);
    if (!grown.images) {
        return false;
    }

    if (part->count > 0) {
        memcpy(grown.images, part->images, (size_t)part->count * type->size);
        memcpy(versions_of(type, &grown, 0), versions_of(type, part, 0),
               (size_t)part->count * type->field_count * sizeof(uint32_t));
    }
    ash_release(schema->allocator, part->images, block_size(type, part->capacity), 1);
    *part = grown;
    return true;
}

/* New elements are zero, with `look` as the version of every field. */
static ash_status resize_part(const ash__schema *schema, ash__part *part, uint32_t count,
                              uint32_t look, ash_error *err) {
    const ash_component *type = type_of(schema, part);
    if ((uint64_t)count * type->size > ASH__MAX_PART_SIZE) {
        return ash_fail(err, ASH_LIMIT, "a buffer of \"%s\" is past the %d bytes that can travel",
                        type->name, ASH__MAX_PART_SIZE);
    }
    if (count > part->capacity && !grow_part(schema, part, count)) {
        return ash_no_memory(err);
    }

    for (uint32_t element = part->count; element < count; element++) {
        memset(image_of(type, part, element), 0, type->size);
        for (uint32_t field = 0; field < type->field_count; field++) {
            versions_of(type, part, element)[field] = look;
        }
    }
    part->count = count;
    return ASH_OK;
}

ash__part *ash__record_find(const ash__record *record, uint32_t kind) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        if (record->parts.items[i].kind == kind) {
            return &record->parts.items[i];
        }
    }
    return NULL;
}

/* Returns the part, adding an absent one if need be, or NULL when out of memory. */
static ash__part *add_part(const ash__schema *schema, ash__record *record, uint32_t kind) {
    ash__part *found = ash__record_find(record, kind);
    if (found || !ash_list_reserve(schema->allocator, &record->parts, record->parts.count + 1)) {
        return found;
    }

    uint32_t at = record->parts.count++;
    for (; at > 0 && record->parts.items[at - 1].kind > kind; at--) {
        record->parts.items[at] = record->parts.items[at - 1];
    }
    record->parts.items[at] = (ash__part){.kind = kind};
    return &record->parts.items[at];
}

static void remove_part(ash__part *part) {
    part->present = false;
    part->count = 0;
}

void ash__record_empty(ash__record *record) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        remove_part(&record->parts.items[i]);
    }
    record->rows.group = ASH_DEFAULT_GROUP;
    record->rows.count = 0;
}

void ash__record_release(const ash__schema *schema, ash__record *record) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const ash__part *part = &record->parts.items[i];
        ash_release(schema->allocator, part->images,
                    block_size(type_of(schema, part), part->capacity), 1);
    }
    ash_list_release(schema->allocator, &record->parts);
    ash__rows_release(schema->allocator, &record->rows);
}

/* ---- Capturing ---- */

static bool capture_element(const ash__schema *schema, const ash__part *part, uint32_t element,
                            const unsigned char *value, bool exact, uint32_t look) {
    const ash_component *type = type_of(schema, part);
    unsigned char *image = image_of(type, part, element);

    /* An image packs to itself, so this settles most of what the stamps over-report. */
    if (memcmp(image, value, type->size) == 0) {
        return false;
    }
    ash__image_pack(type, value, exact, (ash__translator){0}, schema->scratch);

    bool changed = false;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        if (memcmp(image + field->offset, schema->scratch + field->offset, field->size) != 0) {
            memcpy(image + field->offset, schema->scratch + field->offset, field->size);
            versions_of(type, part, element)[i] = look;
            changed = true;
        }
    }
    return changed;
}

ash_status ash__part_capture(const ash__schema *schema, ash__record *record, uint32_t kind,
                             uint32_t look, ash_error *err) {
    const ash__kind *about = &schema->kinds.items[kind];
    uint32_t count;
    const unsigned char *values = ash__kind_values(schema, about, record->entity, &count);

    if (count == 0 && !ash_has_id(schema->world, record->entity, about->component)) {
        ash__part *gone = ash__record_find(record, kind);
        if (gone && gone->present) {
            remove_part(gone);
            gone->version = record->version = look;
        }
        return ASH_OK;
    }

    ash__part *part = add_part(schema, record, kind);
    if (!part) {
        return ash_no_memory(err);
    }
    bool changed = !part->present || part->count != count;
    ASH_TRY(resize_part(schema, part, count, look, err));
    part->present = true;

    for (uint32_t element = 0; element < count; element++) {
        changed |= capture_element(schema, part, element,
                                   values + (size_t)element * about->component->size,
                                   record->predictor != 0, look);
    }
    if (changed) {
        part->version = record->version = look;
    }
    return ASH_OK;
}

/* ---- References ---- */

static bool image_names(const ash_component *type, const unsigned char *image,
                        ash__translator entities) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];

        for (size_t at = 0; field->type == ASH_ENTITY && at < field->size;
             at += sizeof(ash_entity)) {
            ash_entity entity;
            memcpy(&entity, image + field->offset + at, sizeof entity);
            if (entity.bits && entities.translate(entities.user, entity.bits)) {
                return true;
            }
        }
    }
    return false;
}

bool ash__record_names(const ash__schema *schema, const ash__record *record,
                       ash__translator entities) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const ash__part *part = &record->parts.items[i];
        const ash__kind *kind = &schema->kinds.items[part->kind];

        for (uint32_t element = 0; kind->names_entities && element < part->count; element++) {
            if (image_names(kind->component, image_of(kind->component, part, element), entities)) {
                return true;
            }
        }
    }
    return false;
}

/* ---- Writing ---- */

static bool field_is_needed(const ash_component *type, const ash__part *part, uint32_t element,
                            uint32_t field, const ash__need *need) {
    return versions_of(type, part, element)[field] > need->since ||
           (need->references && type->fields[field].type == ASH_ENTITY);
}

static bool element_is_needed(const ash_component *type, const ash__part *part, uint32_t element,
                              const ash__need *need) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (field_is_needed(type, part, element, i, need)) {
            return true;
        }
    }
    return false;
}

static bool part_is_needed(const ash__schema *schema, const ash__part *part,
                           const ash__need *need) {
    if (need->since == 0) {
        return part->present;
    }
    return part->version > need->since ||
           (need->references && part->present && schema->kinds.items[part->kind].names_entities);
}

static void put_element(ash_bit_writer *writer, const ash__schema *schema, const ash__part *part,
                        uint32_t element, const ash__need *need) {
    const ash_component *type = type_of(schema, part);
    if (type->size == 0) {
        return;
    }

    const unsigned char *image = image_of(type, part, element);
    if (need->entities.translate && schema->kinds.items[part->kind].names_entities) {
        ash__image_unpack(type, image, need->entities, schema->scratch);
        image = schema->scratch;
    }

    for (uint32_t i = 0; i < type->field_count; i++) {
        if (ash__put_flag(writer, field_is_needed(type, part, element, i, need))) {
            ash__field_put(writer, &type->fields[i], need->exact, image);
        }
    }
}

static void put_part(ash_bit_writer *writer, const ash__schema *schema, const ash__part *part,
                     const ash__need *need) {
    if (!schema->kinds.items[part->kind].is_buffer) {
        put_element(writer, schema, part, 0, need);
        return;
    }

    ash_put_number(writer, part->count, 3);
    uint32_t next = 0;
    for (uint32_t element = 0; element < part->count; element++) {
        if (element_is_needed(type_of(schema, part), part, element, need)) {
            ash__put_flag(writer, true);
            ash_put_number(writer, element - next, 0);
            put_element(writer, schema, part, element, need);
            next = element + 1;
        }
    }
    ash__put_flag(writer, false);
}

void ash__record_put(ash_bit_writer *writer, const ash__schema *schema, const ash__record *record,
                     const ash__need *need) {
    ash__put_flag(writer, record->inactive);

    uint32_t next = 0;
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const ash__part *part = &record->parts.items[i];
        if (!part_is_needed(schema, part, need)) {
            continue;
        }

        ash__put_flag(writer, true);
        ash_put_number(writer, part->kind - next, 0);
        next = part->kind + 1;
        if (ash__put_flag(writer, part->present)) {
            put_part(writer, schema, part, need);
        }
    }
    ash__put_flag(writer, false);

    const ash__rows *rows = &record->rows;
    if (ash__put_flag(writer, need->since == 0 ? rows->count > 0 : rows->version > need->since)) {
        ash__rows_put(writer, rows, need->since);
    }
}

/* ---- Reading ---- */

static void take_element(ash_bit_reader *reader, const ash_component *type, const ash__part *part,
                         uint32_t element, bool exact) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (ash__take_flag(reader)) {
            ash__field_take(reader, &type->fields[i], exact, image_of(type, part, element));
        }
    }
}

static ash_status take_part(ash_bit_reader *reader, const ash__schema *schema, ash__part *part,
                            bool exact, ash_error *err) {
    const ash__kind *kind = &schema->kinds.items[part->kind];
    part->present = true;

    if (!kind->is_buffer) {
        ASH_TRY(resize_part(schema, part, kind->component->size > 0, 0, err));
        take_element(reader, kind->component, part, 0, exact);
        return ASH_OK;
    }

    /* Each new element is listed, so the bits that are left bound how many there can be. */
    const uint64_t most = ASH_MIN(part->count + ash__bits_left(reader), ASH_MAX_BUFFER_LENGTH);
    ASH_TRY(resize_part(schema, part, ash__take_below(reader, 3, most + 1), 0, err));

    for (uint32_t next = 0; ash__take_flag(reader); next++) {
        next += ash__take_below(reader, 0, part->count - next);
        if (!reader->failed) {
            take_element(reader, kind->component, part, next, exact);
        }
    }
    return ASH_OK;
}

ash_status ash__record_take(ash_bit_reader *reader, const ash__schema *schema, ash__record *record,
                            uint32_t look, ash_error *err) {
    record->inactive = ash__take_flag(reader);
    record->version = look;

    for (uint32_t next = 0; ash__take_flag(reader); next++) {
        next += ash__take_below(reader, 0, schema->kinds.count - next);
        if (reader->failed) {
            return ASH_OK;
        }

        ash__part *part = add_part(schema, record, next);
        if (!part) {
            return ash_no_memory(err);
        }
        part->version = look;
        if (ash__take_flag(reader)) {
            ASH_TRY(take_part(reader, schema, part, record->predictor != 0, err));
        } else {
            remove_part(part);
        }
    }

    if (!ash__take_flag(reader)) {
        return ASH_OK;
    }
    record->rows.version = look;
    return ash__rows_take(reader, schema->allocator, &record->rows, err);
}
