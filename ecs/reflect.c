/* reflect.c: what can be said of a component from its description alone. */
#include "type.h"

enum {
    KNOWN_FLAGS = ASH__SPARSE_FLAGS | ASH_BUFFER | ASH_REPLICATED | ASH_WITHHELD,
    LARGEST_ALIGN = 4096
};

_Static_assert(sizeof(ash_status) == 4,
               "enums would hash differently: build without -fshort-enums");

uint32_t ash_field_type_size(ash_field_type type) {
    switch (type) {
    case ASH_BOOL:
    case ASH_I8:
    case ASH_U8:
    case ASH_TEXT:
        return 1;
    case ASH_I16:
    case ASH_U16:
        return 2;
    case ASH_I32:
    case ASH_U32:
    case ASH_F32:
        return 4;
    case ASH_I64:
    case ASH_U64:
    case ASH_F64:
    case ASH_ENTITY:
    case ASH_GROUP:
    case ASH_ASSET:
        return 8;
    case ASH_NESTED:
        break;
    }
    return 0;
}

const char *ash_enum_name(const ash_enum *names, int64_t value) {
    for (uint32_t i = 0; names && i < names->count; i++) {
        if (names->constants[i].value == value) {
            return names->constants[i].name;
        }
    }
    return NULL;
}

const ash_constant *ash_enum_find(const ash_enum *names, const char *name, ash_error *err) {
    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < names->count; i++) {
        if (strcmp(names->constants[i].name, name) == 0) {
            return &names->constants[i];
        }
        ash__nearest_offer(&nearest, names->constants[i].name);
    }

    ash_error_set(err, ASH_NOT_FOUND, "%s has no constant \"%.80s\"%s", names->name, name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

const ash_field *ash_field_find(const ash_component *component, const char *name, ash_error *err) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        if (strcmp(component->fields[i].name, name) == 0) {
            return &component->fields[i];
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; err && i < component->field_count; i++) {
        ash__nearest_offer(&nearest, component->fields[i].name);
    }
    ash_error_set(err, ASH_NOT_FOUND, "%s has no field \"%.80s\"%s", component->name, name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

static bool is_usable_name(const char *name) {
    return name && name[0] && strlen(name) <= ASH_MAX_NAME;
}

static ash_status refuse_gap(const ash_component *component, uint32_t index, ash_error *err) {
    const ash__run gap = ash__gap_before(component, index);
    return ash_fail(err, ASH_INVALID, "%s: bytes %u to %u are in no field%s%s; list every member",
                    component->name, (unsigned)gap.first, (unsigned)gap.end - 1,
                    index ? ", after " : "", index ? component->fields[index - 1].name : "");
}

/* Bytes in no field stay out of hashes and saves, so only padding may be. */
static ash_status check_gap(const ash_component *component, uint32_t index, ash_error *err) {
    const ash__run gap = ash__gap_before(component, index);

    /* What follows may be a nested struct, aligned as strictly as its offset allows. */
    const uint32_t align = ASH_MIN(gap.end & (0U - gap.end), component->align);
    const bool may_be_padding = gap.first == gap.end || gap.end - gap.first < align;
    return may_be_padding || component->flags & ASH_LOCAL ? ASH_OK
                                                          : refuse_gap(component, index, err);
}

ash_status ash__check_members(const ash_allocator *allocator, const ash_component *flat,
                              ash_error *err) {
    if (!flat->mark_members || flat->flags & ASH_LOCAL) {
        return ASH_OK;
    }

    unsigned char *marks = ash__obtain_aligned(allocator, flat->size, flat->align);
    if (!marks) {
        return ash_no_memory(err);
    }
    flat->mark_members(memset(marks, 0, flat->size));

    ash_status status = ASH_OK;
    for (uint32_t i = 0; i <= flat->field_count; i++) {
        for (ash__run gap = ash__gap_before(flat, i); gap.first < gap.end; gap.first++) {
            status = status == ASH_OK && marks[gap.first] ? refuse_gap(flat, i, err) : status;
        }
    }

    ash__release_aligned(allocator, marks, flat->size, flat->align);
    return status;
}

static ash_status check_description(const ash_component *component, bool is_nested, ash_error *err);

/* Returns what is wrong with the field, or NULL. */
static const char *fault_of(const ash_component *component, uint32_t index) {
    const ash_field *field = &component->fields[index];
    const ash_component *nested = field->nested;
    const uint32_t unit = nested ? nested->size : ash_field_type_size(field->type);

    if (field->type == 0) {
        return "has no type. long and size_t differ between platforms: use int64_t or uint64_t";
    }
    if (field->type == ASH__INTEGER_AS_FLOAT) {
        return "is an integer, but is described as a float";
    }
    if ((field->type == ASH_NESTED) != (nested != NULL) || (nested && nested->flags & ASH_LOCAL)) {
        return "needs both the type ASH_NESTED and a struct with fields, or neither";
    }
    if (unit == 0 || field->size == 0 || field->size % unit != 0) {
        return "is not a whole number of values of its type";
    }
    if (field->names && (field->type < ASH_I8 || field->type > ASH_U64)) {
        return "has the names of an enum, but is no integer";
    }
    if (field->offset > component->size || field->size > component->size - field->offset) {
        return "lies outside the component";
    }
    if (field->offset < ash__gap_before(component, index).first) {
        return "overlaps the field before it, or is out of order";
    }
    return ash_field_find(component, field->name, NULL) != field ? "is listed twice" : NULL;
}

static ash_status check_field(const ash_component *component, uint32_t index, bool is_nested,
                              ash_error *err) {
    const ash_field *field = &component->fields[index];
    const bool may_be_nameless = is_nested && component->field_count == 1 && field->name;
    if (!is_usable_name(field->name) && !may_be_nameless) {
        return ash_fail(err, ASH_INVALID, "%s: field %u needs a name of 1 to %d bytes",
                        component->name, (unsigned)index, ASH_MAX_NAME);
    }

    const char *fault = fault_of(component, index);
    if (fault) {
        return ash_fail(err, ASH_INVALID, "%s.%s %s", component->name, field->name, fault);
    }

    ASH_TRY(check_gap(component, index, err));
    return field->nested ? check_description(field->nested, true, err) : ASH_OK;
}

static ash_status check_description(const ash_component *component, bool is_nested,
                                    ash_error *err) {
    if (!component || !is_usable_name(component->name)) {
        return ash_fail(err, ASH_INVALID, "a component needs a name of 1 to %d bytes",
                        ASH_MAX_NAME);
    }

    const uint32_t align = component->align;
    const char *fault = NULL;
    if (align == 0 || align > LARGEST_ALIGN || (align & (align - 1)) || component->size % align) {
        fault = "its alignment must be a power of two, up to 4096, that divides its size";
    } else if (component->size > ASH_MAX_COMPONENT_SIZE) {
        fault = "it is larger than 65535 bytes; use a buffer or an asset";
    } else if (component->flags & ~(uint64_t)KNOWN_FLAGS) {
        fault = "it has an unknown flag";
    } else if (component->flags & ASH_WITHHELD &&
               component->flags & (ASH__RESOURCE_FLAGS | ASH_LOCAL)) {
        fault = "ASH_WITHHELD is for entities' state, so not for a resource or a local component";
    } else if ((component->flags & ASH_BUFFER) && component->size == 0) {
        fault = "a tag cannot be a buffer";
    } else if ((component->flags & ASH_LOCAL) &&
               (component->flags & (ASH_BUFFER | ASH_REPLICATED | ASH_RULE))) {
        fault = "a local component cannot be a buffer, a rule or replicated";
    } else if (component->field_count > 0 && !component->fields) {
        fault = "its fields are missing";
    }
    if (fault) {
        return ash_fail(err, ASH_INVALID, "%s: %s", component->name, fault);
    }

    for (uint32_t i = 0; i < component->field_count; i++) {
        ASH_TRY(check_field(component, i, is_nested, err));
    }
    return check_gap(component, component->field_count, err);
}

ash_status ash__check_component(const ash_component *component, ash_error *err) {
    return check_description(component, false, err);
}

bool ash__same_layout(const ash_component *first, const ash_component *second) {
    bool same = first->size == second->size && first->align == second->align &&
                first->flags == second->flags && first->field_count == second->field_count;

    for (uint32_t i = 0; same && i < first->field_count; i++) {
        const ash_field *a = &first->fields[i];
        const ash_field *b = &second->fields[i];
        same = a->type == b->type && a->offset == b->offset && a->size == b->size &&
               strcmp(a->name, b->name) == 0 &&
               (!a->nested || ash__same_layout(a->nested, b->nested));
    }
    return same;
}
