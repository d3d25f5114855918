/* field.c: reflection. It reads and writes one value of a described struct, checks a description,
 * and flattens one that nests structs.
 *
 * In a description that passed the check, the fields are in order, do not overlap, and leave out
 * only padding. Hashes, saves and replication rely on that, and check nothing again. */
#include "field.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    KNOWN_FLAGS =
        ASH__SPARSE_FLAGS | ASH_BUFFER | ASH_REPLICATED | ASH_WITHHELD | ASH_FOR_PREDICTOR,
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

const char *ash__field_type_name(ash_field_type type) {
    static const char names[][8] = {"?",    "bool",   "i8",    "u8",   "i16", "u16",
                                    "i32",  "u32",    "i64",   "u64",  "f32", "f64",
                                    "text", "entity", "group", "asset"};
    return names[(size_t)type < ASH_COUNT_OF(names) ? type : 0];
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

/* ---- Values ----
 *
 * They may be unaligned, as they are in a file or a packet, so every access is a copy. The machine
 * is little-endian, so the low bytes of a word come first. */

uint32_t ash_field_length(const ash_field *field) {
    const uint32_t unit = field->nested ? field->nested->size : ash_field_type_size(field->type);
    return field->type == ASH_TEXT ? 1 : field->size / unit;
}

/* Flipping the sign bit and subtracting it extends the sign, with no shift of a negative number. */
uint64_t ash_field_bits(const ash_field *field, const void *value, uint32_t index) {
    const size_t size = ash_field_type_size(field->type);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)value + field->offset + index * size, size);

    if (!ash_field_is_signed(field)) {
        return bits;
    }
    const uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    return (bits ^ sign) - sign;
}

void ash_field_set_bits(const ash_field *field, void *value, uint32_t index, uint64_t bits) {
    const size_t size = ash_field_type_size(field->type);
    const uint64_t stored = field->type == ASH_BOOL ? bits != 0 : bits;

    memcpy((char *)value + field->offset + index * size, &stored, size);
}

typedef union number_bits {
    uint64_t bits;
    int64_t integer;
    float single;
    double wide;
} number_bits;

double ash_field_number(const ash_field *field, const void *value, uint32_t index) {
    const number_bits number = {ash_field_bits(field, value, index)};

    if (ash_field_is_real(field)) {
        return field->type == ASH_F32 ? (double)number.single : number.wide;
    }
    return ash_field_is_signed(field) ? (double)number.integer : (double)number.bits;
}

static bool set_real(const ash_field *field, void *value, uint32_t index, double number) {
    /* Halfway from the largest float to the next power of two, where rounding gives infinity. */
    const double overflow = 0x1.ffffffp127;
    number_bits stored = {.wide = number};

    if (field->type == ASH_F32) {
        if (fabs(number) >= overflow && fabs(number) <= DBL_MAX) {
            return false;
        }
        stored.single = (float)number;
    }
    ash_field_set_bits(field, value, index, stored.bits);
    return true;
}

bool ash_field_set_integer(const ash_field *field, void *value, uint32_t index, bool negative,
                           uint64_t magnitude) {
    if (ash_field_is_real(field)) {
        return set_real(field, value, index, negative ? -(double)magnitude : (double)magnitude);
    }
    if (field->type > ASH_U64) {
        return false;
    }

    const uint32_t width = field->type == ASH_BOOL ? 1 : 8 * ash_field_type_size(field->type);
    const uint64_t all = UINT64_MAX >> (64 - width);
    const uint64_t most = ash_field_is_signed(field) ? all / 2 + negative : negative ? 0 : all;
    if (magnitude > most) {
        return false;
    }

    ash_field_set_bits(field, value, index, negative ? 0 - magnitude : magnitude);
    return true;
}

bool ash_field_set_number(const ash_field *field, void *value, uint32_t index, double number) {
    if (ash_field_is_real(field)) {
        return set_real(field, value, index, number);
    }

    const double magnitude = fabs(number);
    return magnitude < 0x1p64 && (double)(uint64_t)magnitude == magnitude &&
           ash_field_set_integer(field, value, index, number < 0, (uint64_t)magnitude);
}

void ash__visit_handles(const ash_component *component, ash_field_type type, size_t count,
                        size_t start, void (*visit)(void *user, size_t offset), void *user) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        for (size_t row = 0; (field->type == type || field->nested) && row < count; row++) {
            const size_t offset = start + row * component->size + field->offset;
            if (field->nested) {
                ash__visit_handles(field->nested, type, ash_field_length(field), offset, visit,
                                   user);
            }
            for (uint32_t at = 0; !field->nested && at < field->size; at += sizeof(uint64_t)) {
                visit(user, offset + at);
            }
        }
    }
}

void ash__sanitize_field(const ash_field *field, unsigned char *bytes) {
    for (uint32_t i = 0; field->type == ASH_BOOL && i < field->size; i++) {
        bytes[i] = bytes[i] != 0;
    }
}

/* ---- Checking a description ---- */

static bool is_usable_name(const char *name) {
    return name && name[0] && strlen(name) <= ASH_MAX_NAME;
}

/* Names the bytes and the field before them, which is where the missing member is. */
static ash_status refuse_gap(const ash_component *component, uint32_t index, ash_error *err) {
    const ash__row_range gap = ash__gap_before(component, index);
    return ash_fail(err, ASH_INVALID, "%s: bytes %u to %u are in no field%s%s; list every member",
                    component->name, (unsigned)gap.first, (unsigned)gap.end - 1,
                    index ? ", after " : "", index ? component->fields[index - 1].name : "");
}

/* Bytes in no field stay out of hashes and saves, so only padding may be. */
static ash_status check_gap(const ash_component *component, uint32_t index, ash_error *err) {
    const ash__row_range gap = ash__gap_before(component, index);

    /* What follows may be a nested struct, aligned as strictly as its offset allows. */
    const uint32_t align = ASH_MIN(gap.end & (0U - gap.end), component->align);
    const bool may_be_padding = gap.first == gap.end || gap.end - gap.first < align;
    return may_be_padding || component->flags & ASH_LOCAL ? ASH_OK
                                                          : refuse_gap(component, index, err);
}

/* The compiler marks every member of a zeroed value, so a mark in a gap is a member left out. */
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
        for (ash__row_range gap = ash__gap_before(flat, i); gap.first < gap.end; gap.first++) {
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
    if (field->type == ASH__ADDRESS) {
        return "is a pointer, which cannot be hashed or saved: use an array, a buffer, an asset or "
               "ASH_LOCAL_COMPONENT";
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

/* Only the single field of a nested struct may have no name, so that the struct can stand for
 * it. */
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
    } else if (component->flags & ASH_FOR_PREDICTOR &&
               (component->flags & (ASH__RESOURCE_FLAGS | ASH_REPLICATED)) != ASH_REPLICATED) {
        fault = "ASH_FOR_PREDICTOR needs ASH_REPLICATED, and is not for a resource";
    } else if ((component->flags & ASH_BUFFER) && component->size == 0) {
        fault = "a tag cannot be a buffer";
    } else if ((component->flags & ASH_LOCAL) &&
               (component->flags & (ASH_BUFFER | ASH_REPLICATED | ASH_RULE))) {
        fault = "a local component cannot be a buffer, a rule or replicated";
    } else if (component->field_count > 0 && !component->fields) {
        fault = "its fields are missing";
    } else if (component->was && !is_usable_name(component->was)) {
        fault = "its old name must have 1 to 63 bytes";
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

/* One may have constants that the other lacks. */
static bool same_numbering(const ash_enum *first, const ash_enum *second) {
    for (uint32_t i = 0; first && second && i < first->count; i++) {
        const ash_constant *other = ash_enum_find(second, first->constants[i].name, NULL);
        if (other && other->value != first->constants[i].value) {
            return false;
        }
    }
    return true;
}

/* Defaults and old names may differ: only where the bytes lie and what they mean counts. */
bool ash__same_layout(const ash_component *first, const ash_component *second) {
    bool same = first->size == second->size && first->align == second->align &&
                first->flags == second->flags && first->field_count == second->field_count;

    for (uint32_t i = 0; same && i < first->field_count; i++) {
        const ash_field *a = &first->fields[i];
        const ash_field *b = &second->fields[i];
        same = a->type == b->type && a->offset == b->offset && a->size == b->size &&
               strcmp(a->name, b->name) == 0 && same_numbering(a->names, b->names) &&
               (!a->nested || ash__same_layout(a->nested, b->nested));
    }
    return same;
}

/* ---- Flattening ----
 *
 * Nested structs are spelt out as plain fields, such as "wheels[2].radius", so that hashing, saving
 * and replication need no recursion. */

/* The name of a flat field, and its name in older saves. */
typedef struct path {
    char name[ASH_MAX_NAME + 1];
    char was[ASH_MAX_NAME + 1];
} path;

/* One block holds the description, then its fields, then their paths. */
typedef struct flattener {
    ash_component *flat;
    ash_field *fields;
    path *paths;
    ash_error *err;
} flattener;

static size_t block_size(size_t field_count) {
    return sizeof(ash_component) + field_count * (sizeof(ash_field) + sizeof(path));
}

/* Each element of an array of structs gets fields of its own. An array of numbers stays one
 * field. */
static uint32_t count_fields(const ash_component *component) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        count += field->nested ? ash_field_length(field) * count_fields(field->nested) : 1;
    }
    return count;
}

/* Returns false if the name would be too long. */
static bool extend(char *to, const char *from, const char *name, const char *index) {
    const char *dot = from[0] && name[0] ? "." : "";
    return snprintf(to, ASH_MAX_NAME + 1, "%s%s%s%s", from, dot, name, index) <= ASH_MAX_NAME;
}

static void add_plain_field(flattener *self, ash_field field, uint32_t base, const path *named) {
    path *kept = &self->paths[self->flat->field_count];
    *kept = *named;

    field.name = kept->name;
    field.was = strcmp(kept->was, kept->name) != 0 ? kept->was : NULL;
    field.offset += base;
    self->fields[self->flat->field_count++] = field;
}

static ash_status add_fields(flattener *self, const ash_component *component, uint32_t base,
                             const path *outer) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        const uint32_t count = field->nested ? ash_field_length(field) : 1;

        for (uint32_t element = 0; element < count; element++) {
            char index[16] = "";
            if (count > 1) {
                (void)snprintf(index, sizeof index, "[%u]", (unsigned)element);
            }

            path inner;
            if (!extend(inner.name, outer->name, field->name, index) ||
                !extend(inner.was, outer->was, field->was ? field->was : field->name, index)) {
                return ash_fail(self->err, ASH_INVALID,
                                "%s: the field that starts \"%s\" has a name of over %d bytes",
                                self->flat->name, inner.name, ASH_MAX_NAME);
            }

            if (field->nested) {
                const uint32_t offset = base + field->offset + element * field->nested->size;
                ASH_TRY(add_fields(self, field->nested, offset, &inner));
            } else {
                add_plain_field(self, *field, base, &inner);
            }
        }
    }
    return ASH_OK;
}

ash_status ash__flatten(const ash_allocator *allocator, const ash_component *component,
                        const ash_component **flat, ash_error *err) {
    bool nests = false;
    for (uint32_t i = 0; i < component->field_count; i++) {
        nests |= component->fields[i].nested != NULL;
    }

    *flat = component;
    if (!nests) {
        return ASH_OK;
    }

    const uint32_t count = count_fields(component);
    flattener self = {.flat = ash_obtain(allocator, 1, block_size(count)), .err = err};
    if (!self.flat) {
        return ash_no_memory(err);
    }

    self.fields = (ash_field *)(void *)(self.flat + 1);
    self.paths = (path *)(void *)(self.fields + count);
    *self.flat = *component;
    self.flat->fields = self.fields;
    self.flat->field_count = 0;

    const ash_status status = add_fields(&self, component, 0, &(path){"", ""});
    if (status == ASH_OK) {
        *flat = self.flat;
    } else {
        ash_release(allocator, self.flat, 1, block_size(count));
    }
    return status;
}

void ash__flat_release(const ash_allocator *allocator, const ash_component *component,
                       const ash_component *flat) {
    if (flat != component) {
        ash_release(allocator, flat, 1, block_size(flat->field_count));
    }
}
