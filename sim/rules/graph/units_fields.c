/* units_fields.c: the units that reach any component and field through reflection. The
 * compiler has narrowed a node's field to one value, or to the three floats of a vector. */
#include "sim/rules/graph/units.h"

enum { COMPONENT = 0, FIELD = 1, ENTITY = 2, INDEX = 3, VALUE = 4 };

/* ---- Between a field and a value ---- */

/* For these types, a field has the same bytes as this member of a value. */
static const size_t member_offsets[] = {
    [ASH_PORT_BOOL] = offsetof(ash_graph_value, truth),
    [ASH_PORT_VECTOR] = offsetof(ash_graph_value, vector),
    [ASH_PORT_ENTITY] = offsetof(ash_graph_value, entity),
    [ASH_PORT_ASSET] = offsetof(ash_graph_value, asset),
    [ASH_PORT_GROUP] = offsetof(ash_graph_value, group),
};

/* Rounds towards zero, and stops at the ends of the field's type. NaN gives 0. */
static uint64_t integer_bits(const ash_field *field, double number) {
    const bool is_signed = ash_field_is_signed(field);
    const uint64_t most = UINT64_MAX >> (64 - 8 * field->size + is_signed);
    const uint64_t bound = number > 0 ? most : is_signed ? most + 1 : 0;
    const double size = fabs(number);

    const uint64_t clamped = size >= (double)bound ? bound : size > 0 ? (uint64_t)size : 0;
    return number < 0 ? 0 - clamped : clamped;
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

static void read_field(const ash__graph_node *node, const char *element, ash_graph_value *value) {
    const ash_field *field = &node->field;

    if (node->field_type == ASH_PORT_NUMBER) {
        value->number = ash_field_number(field, element, 0);
    } else if (node->field_type == ASH_PORT_TEXT) {
        copy_text(value->text, sizeof value->text, element + field->offset, field->size);
    } else {
        memcpy((char *)value + member_offsets[node->field_type], element + field->offset,
               field->size);
    }
}

static void write_field(const ash__graph_node *node, char *element, const ash_graph_value *value) {
    const ash_field *field = &node->field;

    if (node->field_type == ASH_PORT_TEXT) {
        copy_text(element + field->offset, field->size, value->text, sizeof value->text);
    } else if (node->field_type != ASH_PORT_NUMBER) {
        memcpy(element + field->offset, (const char *)value + member_offsets[node->field_type],
               field->size);
    } else if (ash_field_is_real(field)) {
        /* Rounded first, so that a number too large for a float is stored as an infinity. */
        const double number = field->type == ASH_F32 ? (float)value->number : value->number;
        (void)ash_field_set_number(field, element, 0, number);
    } else {
        ash_field_set_bits(field, element, 0, integer_bits(field, value->number));
    }
}

/* ---- Fields ---- */

/* A resource is always on ASH_WORLD, whatever the entity input says. */
static ash_entity holder_of(const ash_unit_call *call, ash_entity entity) {
    return call->component->flags & (ASH_RESOURCE | ASH_RULE) ? ASH_WORLD : entity;
}

/* Gives the offset of the chosen element among `count`, or returns false if there is none. */
static bool locate(const ash_unit_call *call, uint32_t count, size_t *offset) {
    const double index = call->in[INDEX].number;
    *offset = (size_t)ash__unit_u32(index) * call->component->size;
    return index >= 0 && index < count;
}

static ash_unit_result get_field(ash_unit_call *call) {
    const ash_entity entity = holder_of(call, call->in[ENTITY].entity);
    uint32_t count = 1;
    const char *bytes = call->component->flags & ASH_BUFFER
                            ? ash_buffer_get_id(call->world, entity, call->component, &count)
                            : ash_get_id(call->world, entity, call->component);

    size_t offset;
    if (bytes && locate(call, count, &offset)) {
        read_field(ash__runner_of(call)->node, bytes + offset, &call->out[0]);
        call->out[1].truth = true;
    }
    return ASH_UNIT_DONE;
}

static ash_unit_result refuse(ash_unit_call *call, const char *reason) {
    ash_error_set(call->error, ASH_INVALID, "%s %s", call->component->name, reason);
    return ASH_UNIT_FAILED;
}

/* The store keeps the links of ash_family consistent, so a script may read them but not write them.
 */
static ash_unit_result set_field(ash_unit_call *call) {
    if (call->component == ASH_ID(ash_family) || call->component->flags & ASH_RULE) {
        return refuse(call, "is read-only");
    }

    const ash_entity entity = holder_of(call, call->in[ENTITY].entity);
    uint32_t count = 1;
    char *bytes = call->component->flags & ASH_BUFFER
                      ? ash_buffer_edit_id(call->world, entity, call->component, &count)
                      : ash_edit_id(call->world, entity, call->component);

    size_t offset;
    if (bytes && locate(call, count, &offset)) {
        write_field(ash__runner_of(call)->node, bytes + offset, &call->in[VALUE]);
    } else if (ash_alive(call->world, entity)) {
        return refuse(call, "is not on that entity, or has no such element");
    }
    return ASH_UNIT_DONE;
}

/* ---- Components ---- */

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

    {"add_component", "fields", "Adds a component, with its default value.",
     .run = add_component, COMPONENT_INPUTS},

    {"remove_component", "fields", "Removes a component from an entity.",
     .run = remove_component, COMPONENT_INPUTS},

    {0},
};
/* clang-format on */
