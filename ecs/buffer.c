/* buffer.c: buffer components. A component's buffers share one heap of power-of-two blocks, and a
 * free block holds the link to the next of its size. */
#include "store.h"

/* Four elements, even of one byte, have room for that link. */
enum { SMALLEST_BLOCK = 4, BLOCK_SIZES = 32 };

bool ash__heap_create(ash__type *type, ash__book *book) {
    ash__heap *heap = type->heap = ash_obtain(book->allocator, 1, sizeof *heap);
    if (!heap) {
        return false;
    }

    heap->columns[0] = (ash__column){
        .size = type->size, .content = ASH__VALUES, .align = type->component->align, .type = type};
    heap->columns[1] = ash__plain_column(sizeof(uint32_t));
    ash__sheet_init(&heap->elements, book, &heap->columns[0], 1);
    ash__sheet_init(&heap->free_blocks, book, &heap->columns[1], 1);
    return ash__sheet_reserve(&heap->free_blocks, BLOCK_SIZES);
}

void ash__heap_destroy(ash__type *type, const ash_allocator *allocator) {
    if (type->heap) {
        ash__sheet_release(&type->heap->elements);
        ash__sheet_release(&type->heap->free_blocks);
        ash_release(allocator, type->heap, 1, sizeof *type->heap);
    }
}

uint32_t ash__span_capacity(uint32_t length) {
    uint32_t capacity = length ? SMALLEST_BLOCK : 0;
    while (capacity < length) {
        capacity *= 2;
    }
    return capacity;
}

bool ash__heap_reserve(ash__heap *heap, uint64_t extra_elements) {
    const uint64_t total = heap->elements.count + extra_elements;
    return total <= UINT32_MAX && ash__sheet_reserve(&heap->elements, (size_t)total);
}

/* Returns the head of the free list for blocks of this capacity, stamped as written. */
static uint32_t *free_list(ash__heap *heap, uint32_t capacity) {
    ash__sheet *lists = &heap->free_blocks;
    if (lists->count == 0) {
        memset(lists->columns->data, 0, BLOCK_SIZES * sizeof(uint32_t));
        lists->count = BLOCK_SIZES;
    }

    ash__stamp(lists, lists->columns, 0);
    return ash__cell(lists->columns, ash__lowest_bit(capacity));
}

static ash__span take_block(ash__heap *heap, uint32_t count) {
    ash__span span = {heap->elements.count, count, ash__span_capacity(count)};
    uint32_t *head = free_list(heap, span.capacity);

    if (*head != 0) {
        span.offset = *head - 1;
        memcpy(head, ash__cell(heap->columns, span.offset), sizeof *head);
        ash__stamp_rows(&heap->elements, heap->columns, span.offset, span.offset + count);
    } else {
        /* The sync test compares whole pages, so even unused elements need a known value. */
        memset(ash__cell(heap->columns, span.offset), 0,
               (size_t)span.capacity * heap->columns->size);
        ash__sheet_resize(&heap->elements, span.offset + span.capacity);
    }
    return span;
}

ash__span ash__span_make(ash__type *type, const void *elements, uint32_t count) {
    const ash__span span = count ? take_block(type->heap, count) : (ash__span){0, 0, 0};
    if (count > 0 && elements) {
        memcpy(ash__cell(type->heap->columns, span.offset), elements, (size_t)count * type->size);
    }
    return span;
}

void ash__span_release(ash__type *type, const ash__span *span) {
    ash__heap *heap = type->heap;
    if (span->capacity > 0) {
        uint32_t *head = free_list(heap, span->capacity);
        memcpy(ash__cell(heap->columns, span->offset), head, sizeof *head);
        ash__stamp_rows(&heap->elements, heap->columns, span->offset,
                        span->offset + SMALLEST_BLOCK);
        *head = span->offset + 1;
    }
}

/* Finds the entity's span. `writer` is the world again if the caller means to write, or NULL. */
static ASH__HOT ash_status find_span(const ash_world *world, ash_entity entity,
                                     const ash_component *component, ash_world *writer,
                                     ash__type **type, ash__span **span) {
    const ash__store *store = world->store;
    if (!(component->flags & ASH_BUFFER)) {
        return ash__mistake(store, "%s is not a buffer", component->name);
    }

    *type = ash__type_of(store, component);
    const ash__spot spot = *type ? ash__locate(store, entity, *type) : (ash__spot){NULL, NULL, 0};
    if (!spot.sheet || !spot.column) {
        return ash_alive(world, entity) ? ASH_NOT_FOUND : ASH_STALE;
    }

    if (writer) {
        ASH_TRY(ash__require_main(world, "editing a buffer"));
        if ((*type)->guarded) {
            ASH_TRY(ash__check_change(store, entity, component));
        }
        ASH_TRY(ash__begin_edit(writer, entity, *type));
        ash__stamp(spot.sheet, spot.column, spot.row);
    }
    *span = ash__cell(spot.column, spot.row);
    return ASH_OK;
}

static ASH__HOT void *open_buffer(const ash_world *world, ash_entity entity,
                                  const ash_component *component, ash_world *writer,
                                  uint32_t *count) {
    ash__type *type = NULL;
    ash__span *span = NULL;
    (void)find_span(world, entity, component, writer, &type, &span);

    if (count) {
        *count = span ? span->count : 0;
    }
    if (span && writer) {
        ash__heap *heap = type->heap;
        ash__stamp_rows(&heap->elements, heap->columns, span->offset, span->offset + span->count);
    }
    return span ? ash__span_elements(type, span) : NULL;
}

const void *ash_buffer_get_id(const ash_world *world, ash_entity entity,
                              const ash_component *component, uint32_t *count) {
    return open_buffer(world, entity, component, NULL, count);
}

void *ash_buffer_edit_id(ash_world *world, ash_entity entity, const ash_component *component,
                         uint32_t *count) {
    return open_buffer(world, entity, component, world, count);
}

/* Copies the buffer to another block, and leaves the old one for the caller to release. */
static bool move_span(ash__type *type, ash__span *span, uint32_t length) {
    if (!ash__heap_reserve(type->heap, ash__span_capacity(length))) {
        return false;
    }

    ash__span moved = take_block(type->heap, length);
    moved.count = span->count;
    if (span->count > 0) {
        memcpy(ash__cell(type->heap->columns, moved.offset),
               ash__cell(type->heap->columns, span->offset), (size_t)span->count * type->size);
    }
    *span = moved;
    return true;
}

static bool span_holds(const ash__type *type, const ash__span *span, const void *elements) {
    return (uintptr_t)elements - (uintptr_t)ash__span_elements(type, span) <
           (size_t)span->count * type->size;
}

ash_status ash_buffer_splice_id(ash_world *world, ash_entity entity, const ash_component *component,
                                uint32_t at, uint32_t removed, const void *elements,
                                uint32_t added) {
    ash__type *type = NULL;
    ash__span *span = NULL;
    ASH_TRY(find_span(world, entity, component, world, &type, &span));

    at = ASH_MIN(at, span->count);
    removed = ASH_MIN(removed, span->count - at);
    if (added > ASH_MAX_BUFFER_LENGTH - (span->count - removed)) {
        return ASH_LIMIT;
    }

    /* Elements from this very buffer are read from its old block, where they do not shift. */
    const ash__span old = *span;
    const uint32_t length = span->count - removed + added;
    const bool moves = length > span->capacity || span_holds(type, span, elements);
    if (moves && !move_span(type, span, ASH_MAX(length, span->count))) {
        return ash__out_of_memory(world);
    }

    if (length > 0) {
        ash__heap *heap = type->heap;
        unsigned char *gap = ash__cell(heap->columns, span->offset + at);
        const size_t size = type->size;

        memmove(gap + added * size, gap + removed * size, (span->count - at - removed) * size);
        if (elements) {
            memmove(gap, elements, added * size);
        } else {
            ash__fill(gap, type->initial, type->size, added);
        }

        const uint32_t written_end = added == removed ? at + added : length;
        ash__stamp_rows(&heap->elements, heap->columns, span->offset + at,
                        span->offset + written_end);
    }

    if (moves) {
        ash__span_release(type, &old);
    }
    span->count = length;
    ash__finish_growing(&world->store->book);
    return ASH_OK;
}
