/* entity.c: one entity's reflected fields, and edits to them. */
#include "net/inspect/inspect_private.h"

#include <inttypes.h>
#include <stdio.h>

enum { SHOWN_ELEMENTS = 64, MAX_EDITED_TEXT = 1024 };

static const char *type_name(const ash_field *field) {
    static const char *const names[] = {"",     "bool",   "i8",    "u8",   "i16", "u16",
                                        "i32",  "u32",    "i64",   "u64",  "f32", "f64",
                                        "text", "entity", "group", "asset"};
    return field->names ? field->names->name : names[field->type];
}

/* The bytes in one of the field's values. */
static uint32_t value_size(const ash_field *field) {
    return field->type == ASH_TEXT ? field->size : ash_field_type_size(field->type);
}

ash_status ash__view_components(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    (void)err;
    ash__put_u8(json, '[');

    const ash_component *component = NULL;
    for (uint32_t i = 0; (component = ash_component_at(request->world, i)) != NULL; i++) {
        component = ash_component_flat(request->world, component);
        ash__json_next(json);
        ash__put_format(json, "{\"name\":");
        ash__json_text(json, component->name);
        ash__put_format(json, ",\"size\":%" PRIu32 ",\"flags\":%" PRIu32 ",\"fields\":[",
                        component->size, (uint32_t)component->flags);

        for (uint32_t f = 0; f < component->field_count; f++) {
            ash__json_next(json);
            ash__put_format(json, "{\"name\":");
            ash__json_text(json, component->fields[f].name);
            ash__put_format(json, ",\"type\":");
            ash__json_text(json, type_name(&component->fields[f]));
            ash__put_u8(json, '}');
        }
        ash__put_format(json, "]}");
    }

    ash__put_u8(json, ']');
    return ASH_OK;
}

const unsigned char *ash__elements_of(const ash_world *world, ash_entity entity,
                                      const ash_component *component, uint32_t *count) {
    if (component->flags & ASH_BUFFER) {
        return ash_buffer_get_id(world, entity, component, count);
    }

    *count = 1;
    return component->size > 0 ? ash_get_id(world, entity, component) : NULL;
}

/* A list of fields, each a list of its values. */
static void write_element(ash_bytes *json, const ash_component *component,
                          const unsigned char *element) {
    ash__json_next(json);
    ash__put_u8(json, '[');

    for (uint32_t f = 0; f < component->field_count; f++) {
        const ash_field *field = &component->fields[f];
        const uint32_t size = value_size(field);

        ash__json_next(json);
        ash__put_u8(json, '[');
        for (uint32_t at = 0; at < field->size; at += size) {
            ash__json_next(json);
            ash__json_scalar(json, field, element + field->offset + at, size);
        }
        ash__put_u8(json, ']');
    }

    ash__put_u8(json, ']');
}

static void write_component(ash_bytes *json, const ash_view_request *request,
                            const ash_component *component, uint64_t from) {
    uint32_t count = 0;
    const unsigned char *elements =
        ash__elements_of(request->world, request->entity, component, &count);
    const uint32_t first = from < count ? (uint32_t)from : 0;

    ash__json_next(json);
    ash__put_format(json, "{\"name\":");
    ash__json_text(json, component->name);
    ash__put_format(json, ",\"count\":%" PRIu32 ",\"from\":%" PRIu32 ",\"elements\":[", count,
                    first);

    for (uint32_t i = first; elements && i < count && i - first < SHOWN_ELEMENTS; i++) {
        write_element(json, component, elements + (size_t)i * component->size);
    }
    ash__put_format(json, "]}");
}

/* Takes `from`: the first element to show of each buffer that is long enough. */
ash_status ash__view_entity(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    uint64_t from = 0;
    ASH_TRY(ash__number_parameter(request->user, "from", 0, &from, err));

    const ash__naming naming = ash__naming_of(request->world);
    ash__put_u8(json, '{');
    ash__json_entity_head(json, &naming, request->world, request->entity);

    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = ash__shown_components(request->world, request->entity, components);

    ash__put_format(json, ",\"values\":[");
    for (uint32_t i = 0; i < count; i++) {
        write_component(json, request, components[i], from);
    }
    ash__put_format(json, "]}");
    return ASH_OK;
}

/* ---- Edits ---- */

typedef struct edit {
    const ash_component *component;
    const ash_field *field;
    uint64_t element;
    uint64_t index;
} edit;

static ash_status find_edited_field(const ash_view_request *request, edit *target, ash_error *err) {
    const ash_inspector *inspector = request->user;
    char component[ASH_MAX_NAME + 1];
    char field[ASH_MAX_NAME + 1];

    if (!ash__http_parameter(inspector->request, "component", component, sizeof component) ||
        !ash__http_parameter(inspector->request, "field", field, sizeof field)) {
        return ash_fail(err, ASH_INVALID, "the name of the component or field is malformed");
    }

    target->component =
        ash_component_flat(request->world, ash_component_find(request->world, component, err));
    target->field = target->component ? ash_field_find(target->component, field, err) : NULL;
    if (!target->field) {
        return ASH_NOT_FOUND;
    }

    ASH_TRY(ash__number_parameter(inspector, "element", 0, &target->element, err));
    return ash__number_parameter(inspector, "index", 0, &target->index, err);
}

/* The world would drop such a patch silently, so say why here. */
static ash_status check_editable(const ash_view_request *request, const edit *target,
                                 ash_error *err) {
    const ash_component *component = target->component;
    if (component->flags & (ASH_RULE | ASH_LOCAL | ASH_TRANSIENT) ||
        component == ASH_ID(ash_family)) {
        return ash_fail(err, ASH_INVALID, "%s cannot be edited", component->name);
    }

    uint32_t count = 0;
    if (!ash__elements_of(request->world, request->entity, component, &count)) {
        return ash_fail(err, ASH_STALE, "the entity is gone, or has no %s", component->name);
    }
    if (target->element >= count ||
        target->index >= target->field->size / value_size(target->field)) {
        return ash_fail(err, ASH_INVALID, "%s.%s has no such element or index", component->name,
                        target->field->name);
    }
    return ASH_OK;
}

static ash_status submit(const ash_view_request *request, const edit *target,
                         const unsigned char *value, size_t size, ash_error *err) {
    ash_patch patch = {.entity = request->entity, .element = (uint32_t)target->element};
    (void)snprintf(patch.component, sizeof patch.component, "%s", target->component->name);
    (void)snprintf(patch.field, sizeof patch.field, "%s", target->field->name);

    for (size_t at = 0; at < size; at += sizeof patch.bytes) {
        patch.offset = (uint16_t)(target->index * size + at);
        patch.size = (uint16_t)ASH_MIN(size - at, sizeof patch.bytes);
        memcpy(patch.bytes, value + at, patch.size);

        const ash_status status = ash_submit_id(request->world, 0, ASH_ID(ash_patch), &patch);
        if (status != ASH_OK) {
            return ash_fail(err, status, "cannot submit the edit: %s", ash_status_text(status));
        }
    }
    return ASH_OK;
}

/* Takes `component`, `field`, `element` and `index`; the body is the value as text. */
ash_status ash__view_edit(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    const ash__timeline *timeline = &((const ash_inspector *)request->user)->timeline;
    if (timeline->shown != timeline->live || !timeline->is_paused) {
        return ash_fail(err, ASH_INVALID, "pause a live game at its latest tick to edit it");
    }

    edit target = {0};
    ASH_TRY(find_edited_field(request, &target, err));
    ASH_TRY(check_editable(request, &target, err));

    char text[MAX_EDITED_TEXT] = {0};
    if (request->body_size >= sizeof text || memchr(request->body, '\0', request->body_size)) {
        return ash_fail(err, ASH_LIMIT, "a value is text of under %d bytes", MAX_EDITED_TEXT);
    }
    memcpy(text, request->body, request->body_size);

    unsigned char value[MAX_EDITED_TEXT];
    const size_t size = ASH_MIN(value_size(target.field), sizeof value);
    ASH_TRY(ash__read_scalar(text, target.field, value, size, err));
    ASH_TRY(submit(request, &target, value, size, err));

    ash__put_format(json, "{\"value\":");
    ash__json_scalar(json, target.field, value, size);
    ash__put_u8(json, '}');
    return ASH_OK;
}
