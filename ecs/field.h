/* field.h: what can be said of a component from its description alone. It knows no world. */
#ifndef ASH_FIELD_H
#define ASH_FIELD_H

#include "storage.h"

enum {
    ASH__SPARSE_FLAGS = ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL | ASH_RESOURCE | ASH_RULE,
    ASH__RESOURCE_FLAGS = ASH_RESOURCE | ASH_RULE
};

/* Refuses a description that is malformed, or that has a gap too wide to be padding. */
ash_status ash__check_component(const ash_component *component, ash_error *err);

/* Refuses a flat description that leaves out a member, if its `mark_members` can tell. */
ash_status ash__check_members(const ash_allocator *allocator, const ash_component *flat,
                              ash_error *err);

/* The bytes of a flat description that come before the field of that index and are in no field.
 * An index of `field_count` gives those at the end. */
static inline ash__row_range ash__gap_before(const ash_component *flat, uint32_t index) {
    const ash_field *previous = index > 0 ? &flat->fields[index - 1] : NULL;
    return (ash__row_range){previous ? previous->offset + previous->size : 0,
                            index < flat->field_count ? flat->fields[index].offset : flat->size};
}

bool ash__same_layout(const ash_component *first, const ash_component *second);

/* Gives `component` itself if it nests nothing, or on failure. */
ash_status ash__flatten(const ash_allocator *allocator, const ash_component *component,
                        const ash_component **flat, ash_error *err);
void ash__flat_release(const ash_allocator *allocator, const ash_component *component,
                       const ash_component *flat);

/* Calls `visit` with the offset of each handle of one field type, in `count` values that begin at
 * the offset `start`. */
void ash__visit_handles(const ash_component *component, ash_field_type type, size_t count,
                        size_t start, void (*visit)(void *user, size_t offset), void *user);

/* Makes bytes from outside a valid value of the field: a bool holds only 0 or 1. */
void ash__sanitize_field(const ash_field *field, unsigned char *bytes);

/* The bytes that an input or an event takes among others, so that the next is aligned too. */
static inline size_t ash__value_room(const ash_component *type) {
    return ((size_t)type->size / ASH__CACHE_LINE + 1) * ASH__CACHE_LINE;
}

#endif
