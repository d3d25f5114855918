/* edit.c: the action that edits one value of a field. It never writes to the world: it submits an
 * ash_patch input, so that the edit is recorded and replayed like any other change. */
#include "net/inspect/inspect_private.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_EDITED_TEXT = 1024 };

/* ---- From text to a value. `slot` describes one value of the field, at offset 0. ---- */

static ash_field slot_of(const ash_field *field) {
    ash_field slot = *field;
    slot.offset = 0;
    slot.size = ASH_MIN(field->size / ash_field_length(field), MAX_EDITED_TEXT);
    return slot;
}

static ash_status read_integer(const char *text, const ash_field *slot, void *value,
                               ash_error *err) {
    const bool is_negative = text[0] == '-';
    uint64_t magnitude = 0;
    if (ash__parse_digits(text + is_negative, strlen(text + is_negative), 10, &magnitude) &&
        ash_field_set_integer(slot, value, 0, is_negative, magnitude)) {
        return ASH_OK;
    }

    const bool is_signed = ash_field_is_signed(slot);
    const uint64_t highest = UINT64_MAX >> (64 - 8 * ash_field_type_size(slot->type) + is_signed);
    return ash_fail(err, ASH_INVALID, "\"%s\" is not a whole number from %s%" PRIu64 " to %" PRIu64,
                    text, is_signed ? "-" : "", is_signed ? highest + 1 : 0, highest);
}

static ash_status read_float(const char *text, const ash_field *slot, void *value, ash_error *err) {
    /* strtod wants the locale's decimal point, which is what printf puts between 0 and 5. */
    char half[16];
    const int point_size = snprintf(half, sizeof half, "%.1f", 0.5) - 2;
    const size_t whole = strcspn(text, ".");

    char local[96];
    const int size =
        snprintf(local, sizeof local, "%.*s%.*s%s", (int)whole, text, text[whole] ? point_size : 0,
                 half + 1, text[whole] ? text + whole + 1 : "");

    char *end = local;
    const double wide = strtod(local, &end);
    const bool is_plain = size > 0 && text[strspn(text, "0123456789+-.eE")] == '\0';
    if (!is_plain || end - local != size || !(fabs(wide) <= DBL_MAX) ||
        !ash_field_set_number(slot, value, 0, wide)) {
        return ash_fail(err, ASH_INVALID, "\"%s\" is not a number that the field can hold", text);
    }
    return ASH_OK;
}

/* The rest of the field is zeroed, so that nothing of the old text stays in the state. */
static ash_status read_text(const char *text, void *data, size_t size, ash_error *err) {
    const size_t length = strlen(text);
    if (length >= size) {
        return ash_fail(err, ASH_LIMIT, "the field holds %u bytes of text, not %u",
                        (unsigned)size - 1, (unsigned)length);
    }

    for (size_t at = 0; at < length;) {
        const size_t character = ash__utf8_length(text + at, length - at);
        if (character == 0) {
            return ash_fail(err, ASH_INVALID, "the text is not UTF-8");
        }
        at += character;
    }

    memset(data, 0, size);
    memcpy(data, text, length + 1);
    return ASH_OK;
}

/* A field with named constants takes a name or a number. */
static ash_status read_value(const char *text, const ash_field *slot, void *value, ash_error *err) {
    uint64_t bits = 0;

    if (slot->names && !strchr("-0123456789", text[0])) {
        const ash_constant *constant = ash_enum_find(slot->names, text, err);
        if (!constant) {
            return ASH_INVALID;
        }
        bits = (uint64_t)constant->value;
    } else if (slot->type == ASH_BOOL) {
        bits = strcmp(text, "true") == 0;
        if (!bits && strcmp(text, "false") != 0) {
            return ash_fail(err, ASH_INVALID, "\"%s\" is neither true nor false", text);
        }
    } else if (slot->type == ASH_ENTITY || slot->type == ASH_GROUP) {
        if (!ash__read_handle(text, &bits)) {
            return ash_fail(err, ASH_INVALID, "\"%s\" is not a handle, such as 12:1", text);
        }
    } else if (slot->type == ASH_ASSET) {
        return ash_fail(err, ASH_INVALID, "an asset cannot be edited");
    } else if (slot->type == ASH_TEXT) {
        return read_text(text, value, slot->size, err);
    } else {
        return ash_field_is_real(slot) ? read_float(text, slot, value, err)
                                       : read_integer(text, slot, value, err);
    }

    ash_field_set_bits(slot, value, 0, bits);
    return ASH_OK;
}

/* ---- The action ---- */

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

    if (!ash__http_parameter(inspector->query, "component", component, sizeof component) ||
        !ash__http_parameter(inspector->query, "field", field, sizeof field)) {
        return ash_fail(err, ASH_INVALID, "the name of the component or field is malformed");
    }

    target->component =
        ash_component_flat(request->world, ash_component_find(request->world, component, err));
    target->field = target->component ? ash_field_find(target->component, field, err) : NULL;
    if (!target->field) {
        return ASH_NOT_FOUND;
    }

    ASH_TRY(ash__http_number(inspector->query, "element", &target->element, err));
    return ash__http_number(inspector->query, "index", &target->index, err);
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
    if (target->element >= count || target->index >= ash_field_length(target->field)) {
        return ash_fail(err, ASH_INVALID, "%s.%s has no such element or index", component->name,
                        target->field->name);
    }
    return ASH_OK;
}

/* Text may be longer than one patch. All of its patches apply when the same tick starts. */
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
ash_status ash__view_edit(const ash_view_request *request, ash_bytes *out, ash_error *err) {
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
    const ash_field slot = slot_of(target.field);
    ASH_TRY(read_value(text, &slot, value, err));
    ASH_TRY(submit(request, &target, value, slot.size, err));

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_element(&json, "value", &slot, value, 0);
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- Edits that wait. The world's inputs are the only record of them. ---- */

static const ash_field *patched_field(const ash_world *world, const ash_patch *patch) {
    const ash_component *component =
        ash_component_flat(world, ash_component_find(world, patch->component, NULL));
    return component ? ash_field_find(component, patch->field, NULL) : NULL;
}

/* A long text comes in several patches, and is written at the last of them. */
static void write_patch(ash__json *json, const ash_field *field, const ash_patch *patch,
                        unsigned char value[MAX_EDITED_TEXT]) {
    const ash_field slot = slot_of(field);
    const uint32_t at = patch->offset % slot.size;
    if (patch->size > sizeof patch->bytes || at + patch->size > slot.size) {
        return;
    }

    memcpy(value + at, patch->bytes, patch->size);
    if (at + patch->size == slot.size) {
        ash__json_open(json, NULL, '{');
        ash__json_id(json, "id", patch->entity.bits);
        ash__json_string(json, "component", patch->component);
        ash__json_string(json, "field", patch->field);
        ash__json_uint(json, "element", patch->element);
        ash__json_uint(json, "index", patch->offset / slot.size);
        ash__json_element(json, "value", &slot, value, 0);
        ash__json_close(json, '}');
    }
}

void ash__json_edits(ash__json *json, const ash_world *world) {
    unsigned char value[MAX_EDITED_TEXT] = {0};
    ash__json_open(json, "edits", '[');

    if (world) {
        ASH_EACH_INPUT(world, ash_patch, input) {
            const ash_field *field = patched_field(world, input->value);
            if (field) {
                write_patch(json, field, input->value, value);
            }
        }
    }
    ash__json_close(json, ']');
}
