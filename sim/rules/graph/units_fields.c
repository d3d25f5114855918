/* graph_units_fields.c: the units that reach any component and field through reflection. */
#include "sim/rules/graph/runner.h"

enum { COMPONENT = 0, FIELD = 1, ENTITY = 2, INDEX = 3, VALUE = 4 };

/* ---- Between a field and a value. Both rely on little-endian integers. ---- */

static bool is_signed(ash_field_type type) {
    return type == ASH_I8 || type == ASH_I16 || type == ASH_I32 || type == ASH_I64;
}

static double read_integer(const ash_field *field, const unsigned char *bytes) {
    const bool negative = is_signed(field->type) && bytes[field->size - 1] >= 0x80;
    uint64_t bits = negative ? UINT64_MAX : 0;

    memcpy(&bits, bytes, field->size);
    return negative ? -(double)(0 - bits) : (double)bits;
}

/* Rounds towards zero, and stops at the ends of the type. NaN gives 0. */
static void write_integer(const ash_field *field, unsigned char *bytes, double number) {
    const uint64_t most = UINT64_MAX >> (64 - 8 * field->size + is_signed(field->type));
    const uint64_t bound = number > 0 ? most : is_signed(field->type) ? most + 1 : 0;
    const double size = fabs(number);

    const uint64_t clamped = size >= (double)bound ? bound : size > 0 ? (uint64_t)size : 0;
    const uint64_t bits = number < 0 ? 0 - clamped : clamped;
    memcpy(bytes, &bits, field->size);
}

/* Copies as many whole characters as fit, and zeroes the rest. */
static void copy_text(char *to, size_t capacity, const char *from, size_t size) {
    const char *end = memchr(from, '\0', size);
    const size_t whole = end ? (size_t)(end - from) : size;
    size_t length = ASH_MIN(whole, capacity - 1);

    while (length > 0 && length < whole && ((unsigned char)from[length] & 0xc0) == 0x80) {
        length--;
    }
    memset(to, 0, capacity);
    memcpy(to, from, length);
}

/* Returns the offset of the member that has the field's very bytes, or false if they convert. */
static bool find_same_member(const ash_field *field, size_t *offset) {
    switch (field->type) {
    case ASH_BOOL:
        *offset = offsetof(ash_graph_value, truth);
        return true;
    case ASH_F64:
        *offset = offsetof(ash_graph_value, number);
        return true;
    case ASH_ENTITY:
        *offset = offsetof(ash_graph_value, entity);
        return true;
    case ASH_GROUP:
        *offset = offsetof(ash_graph_value, group);
        return true;
    case ASH_ASSET:
        *offset = offsetof(ash_graph_value, asset);
        return true;
    default:
        *offset = offsetof(ash_graph_value, vector);
        return field->type == ASH_F32 && field->size == sizeof(ash_vec3);
    }
}

static void read_field(const ash_field *field, const unsigned char *bytes, ash_graph_value *value) {
    size_t offset;

    if (find_same_member(field, &offset)) {
        memcpy((unsigned char *)value + offset, bytes, field->size);
    } else if (field->type == ASH_TEXT) {
        copy_text(value->text, sizeof value->text, (const char *)bytes, field->size);
    } else if (field->type == ASH_F32) {
        float number;
        memcpy(&number, bytes, sizeof number);
        value->number = number;
    } else {
        value->number = read_integer(field, bytes);
    }
}

static void write_field(const ash_field *field, unsigned char *bytes,
                        const ash_graph_value *value) {
    size_t offset;

    if (find_same_member(field, &offset)) {
        memcpy(bytes, (const unsigned char *)value + offset, field->size);
    } else if (field->type == ASH_TEXT) {
        copy_text((char *)bytes, field->size, value->text, sizeof value->text);
    } else if (field->type == ASH_F32) {
        const float number = (float)value->number;
        memcpy(bytes, &number, sizeof number);
    } else {
        write_integer(field, bytes, value->number);
    }
}

/* ---- Fields ---- */

static ash_entity holder_of(const ash_unit_call *call, ash_entity entity) {
    return call->component->flags & (ASH_RESOURCE | ASH_RULE) ? ASH_WORLD : entity;
}

/* Returns the offset of the field in a component or a buffer of `count`, or false past its end. */
static bool locate(ash_unit_call *call, uint32_t count, size_t *offset) {
    const double index = call->in[INDEX].number;
    *offset = (size_t)ash__unit_u32(index) * call->component->size +
              ash__graphs_of(call)->node->field.offset;
    return index >= 0 && index < count;
}

static ash_unit_result get_field(ash_unit_call *call) {
    const ash_entity entity = holder_of(call, call->in[ENTITY].entity);
    uint32_t count = 1;
    const unsigned char *bytes =
        call->component->flags & ASH_BUFFER
            ? ash_buffer_get_id(call->world, entity, call->component, &count)
            : ash_get_id(call->world, entity, call->component);

    size_t offset;
    if (bytes && locate(call, count, &offset)) {
        read_field(&ash__graphs_of(call)->node->field, bytes + offset, &call->out[0]);
        call->out[1].truth = true;
    }
    return ASH_UNIT_DONE;
}

static ash_unit_result refuse(ash_unit_call *call, const char *reason) {
    ash_error_set(call->error, ASH_INVALID, "%s %s", call->component->name, reason);
    return ASH_UNIT_FAILED;
}

static ash_unit_result set_field(ash_unit_call *call) {
    if (call->component == ASH_ID(ash_family) || call->component->flags & ASH_RULE) {
        return refuse(call, "is read-only");
    }

    const ash_entity entity = holder_of(call, call->in[ENTITY].entity);
    uint32_t count = 1;
    unsigned char *bytes = call->component->flags & ASH_BUFFER
                               ? ash_buffer_edit_id(call->world, entity, call->component, &count)
                               : ash_edit_id(call->world, entity, call->component);

    size_t offset;
    if (bytes && locate(call, count, &offset)) {
        write_field(&ash__graphs_of(call)->node->field, bytes + offset, &call->in[VALUE]);
    } else if (ash_alive(call->world, entity)) {
        return refuse(call, "is not on that entity, or has no such element");
    }
    return ASH_UNIT_DONE;
}

/* ---- Components ---- */

bool ash__unit_may_restructure(ash_unit_call *call) {
    if (call->component == ASH_ID(ash_family) ||
        call->component->flags & (ASH_RESOURCE | ASH_RULE)) {
        (void)refuse(call, "cannot be added or removed by a script");
        return false;
    }
    return true;
}

static ash_unit_result has_component(ash_unit_call *call) {
    const ash_entity entity = holder_of(call, call->in[1].entity);
    call->out[0].truth = ash_has_id(call->world, entity, call->component);

    uint32_t count = call->out[0].truth;
    if (call->component->flags & ASH_BUFFER) {
        (void)ash_buffer_get_id(call->world, entity, call->component, &count);
    }
    call->out[1].number = count;
    return ASH_UNIT_DONE;
}

static ash_unit_result add_component(ash_unit_call *call) {
    if (!ash__unit_may_restructure(call)) {
        return ASH_UNIT_FAILED;
    }
    return ash__unit_status(call,
                            ash_set_id(call->world, call->in[1].entity, call->component, NULL));
}

static ash_unit_result remove_component(ash_unit_call *call) {
    if (!ash__unit_may_restructure(call)) {
        return ASH_UNIT_FAILED;
    }
    return ash__unit_status(call, ash_remove_id(call->world, call->in[1].entity, call->component));
}

/* clang-format off */
#define FIELD_INPUTS                                                                               \
    {"component", ASH_PORT_COMPONENT, .doc = "Any that is registered."},                           \
    {"field", ASH_PORT_FIELD, .doc = "Such as \"current\", \"position\" or \"rotation[3]\"."},     \
    {"entity", ASH_PORT_ENTITY, "Leave it out for a resource.", .initial = "null"},                \
    {"index", ASH_PORT_NUMBER, "The element of a buffer.", .initial = "0"}

#define COMPONENT_INPUTS                                                                           \
    .inputs = {{"component", ASH_PORT_COMPONENT, .doc = "Any that is registered."},                \
               {"entity", ASH_PORT_ENTITY, .doc = "One that is gone is no error."}}

const ash_unit ash__field_units[] = {
    {"get_field", "fields", "Reads a reflected field.",
     .kind = ASH_UNIT_VALUE, .run = get_field, .inputs = {FIELD_INPUTS},
     .outputs = {{"value", ASH_PORT_ANY, .doc = "Zero when it is not there."},
                 {"found", ASH_PORT_BOOL, .doc = "Whether it is there."}}},

    {"set_field", "fields", "Writes a reflected field, unless the entity has gone.",
     .run = set_field,
     .inputs = {FIELD_INPUTS,
                {"value", ASH_PORT_ANY,
                 .doc = "An integer field rounds it to zero and clamps it."}}},

    {"has_component", "fields", "Says whether an entity has a component.",
     .kind = ASH_UNIT_VALUE, .run = has_component, COMPONENT_INPUTS,
     .outputs = {{"value", ASH_PORT_BOOL, .doc = "Whether it has."},
                 {"length", ASH_PORT_NUMBER, .doc = "The elements in a buffer, or else 0 or 1."}}},

    {"add_component", "fields", "Gives an entity a component with its default value.",
     .run = add_component, COMPONENT_INPUTS},

    {"remove_component", "fields", "Takes a component from an entity.",
     .run = remove_component, COMPONENT_INPUTS},

    {0},
};
/* clang-format on */
