/* reflect.c: what can be said of a component from its description alone. */
#include "type.h"

enum { KNOWN_FLAGS = ASH__SPARSE_FLAGS | ASH_BUFFER | ASH_REPLICATED, LARGEST_ALIGN = 4096 };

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
    }
    return 0;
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
    ash__describe(err, ASH_NOT_FOUND, "%s has no field \"%.80s\"%s", component->name, name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

static bool is_usable_name(const char *name) {
    return name && name[0] && strlen(name) <= ASH_MAX_NAME;
}

/* Bytes in no field would silently stay out of hashes and saves, so only padding may be. */
static ash_status check_gap(const ash_component *component, uint32_t from, uint32_t to,
                            ash_error *err) {
    /* What follows may be a nested struct, aligned as strictly as its offset allows. */
    const uint32_t align = ASH__MIN(to & (0U - to), component->align);
    if (from == to || to - from < align || (component->flags & ASH_LOCAL)) {
        return ASH_OK;
    }
    return ash__fail(err, ASH_INVALID, "%s: bytes %u to %u are in no field; list every member",
                     component->name, (unsigned)from, (unsigned)to - 1);
}

static ash_status check_field(const ash_component *component, uint32_t index, uint32_t from,
                              ash_error *err) {
    const ash_field *field = &component->fields[index];
    if (!is_usable_name(field->name)) {
        return ash__fail(err, ASH_INVALID, "%s: field %u needs a name of 1 to %d bytes",
                         component->name, (unsigned)index, ASH_MAX_NAME);
    }

    const uint32_t unit = ash_field_type_size(field->type);
    const char *fault = NULL;
    if (unit == 0 || field->size == 0 || field->size % unit != 0) {
        fault = "is not a whole number of values of its type";
    } else if (field->offset > component->size || field->size > component->size - field->offset) {
        fault = "lies outside the component";
    } else if (field->offset < from) {
        fault = "overlaps the field before it, or is out of order";
    } else if (ash_field_find(component, field->name, NULL) != field) {
        fault = "is listed twice";
    }

    return fault ? ash__fail(err, ASH_INVALID, "%s.%s %s", component->name, field->name, fault)
                 : check_gap(component, from, field->offset, err);
}

ash_status ash__check_component(const ash_component *component, ash_error *err) {
    if (!component || !is_usable_name(component->name)) {
        return ash__fail(err, ASH_INVALID, "a component needs a name of 1 to %d bytes",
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
    } else if ((component->flags & ASH_BUFFER) && component->size == 0) {
        fault = "a tag cannot be a buffer";
    } else if ((component->flags & ASH_LOCAL) &&
               (component->flags & (ASH_BUFFER | ASH_REPLICATED | ASH_RULE))) {
        fault = "a local component cannot be a buffer, a rule or replicated";
    } else if (component->field_count > 0 && !component->fields) {
        fault = "its fields are missing";
    }
    if (fault) {
        return ash__fail(err, ASH_INVALID, "%s: %s", component->name, fault);
    }

    uint32_t covered = 0;
    for (uint32_t i = 0; i < component->field_count; i++) {
        ASH__TRY(check_field(component, i, covered, err));
        covered = component->fields[i].offset + component->fields[i].size;
    }
    return check_gap(component, covered, component->size, err);
}

bool ash__same_layout(const ash_component *first, const ash_component *second) {
    bool same = first->size == second->size && first->align == second->align &&
                first->flags == second->flags && first->field_count == second->field_count;

    for (uint32_t i = 0; same && i < first->field_count; i++) {
        const ash_field *a = &first->fields[i];
        const ash_field *b = &second->fields[i];
        same = a->type == b->type && a->offset == b->offset && a->size == b->size &&
               strcmp(a->name, b->name) == 0;
    }
    return same;
}
