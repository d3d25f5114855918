/* flatten.c: spells out a description's nested structs as plain fields, such as "wheels[2].radius",
 * so that hashing, saving and replication need no recursion. */
#include "type.h"

#include <stdio.h>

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

static uint32_t count_fields(const ash_component *component) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        count += field->nested ? ash_field_length(field) * count_fields(field->nested) : 1;
    }
    return count;
}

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
