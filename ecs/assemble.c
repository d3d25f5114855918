/* assemble.c: putting a frame together from its span of the page stream, which frames.c draws. */
#include "assemble.h"

#include "frames.h"

typedef struct assembler {
    ash__file *span;
    const ash_allocator *allocator;
    ash__map latest;                       /* The entry of each head and page. */
    ASH_LIST(const unsigned char *) parts; /* Their heads. */
} assembler;

static ash__entry entry_at(const unsigned char *place) {
    ash__entry head;
    memcpy(&head, place, sizeof head);
    return head;
}

static uint64_t name_of(uint64_t key, uint32_t kind, uint32_t column, uint32_t page) {
    return ash__mix(ash__mix(ash__mix(key) + kind) + ((uint64_t)column << 32 | page)) | 1;
}

/* A page must have bytes to share an entry, so the map stays in proportion to the span. */
static ash_status take_entry(assembler *self) {
    ash__reader *reader = &self->span->reader;
    const unsigned char *place = ash__take(reader, sizeof(ash__entry));
    const ash__entry head = place ? entry_at(place) : (ash__entry){.kind = ASH__PART_KINDS};
    const uint32_t count = head.kind == ASH__NO_PART ? head.pages : 1;

    if (head.kind >= ASH__PART_KINDS || count == 0 ||
        (count > 1 && head.size < ASH__SMALLEST_PAGE) ||
        head.size > (reader->size - reader->at) / count) {
        return ash__bad_file(self->span, "a frame has a malformed entry");
    }
    ash__take(reader, (size_t)head.size * count);

    for (uint32_t i = 0; i < count; i++) {
        const uint64_t name = head.kind == ASH__NO_PART ? name_of(head.key, ASH__NO_PART,
                                                                  head.column, head.first_page + i)
                                                        : name_of(head.key, head.kind, 0, 0);
        if (!ash__map_put(self->allocator, &self->latest, name, (void *)place)) {
            return ash_no_memory(self->span->err);
        }
    }
    return ASH_OK;
}

static int compare_parts(const void *first, const void *second) {
    const ash__entry a = entry_at(*(const unsigned char *const *)first);
    const ash__entry b = entry_at(*(const unsigned char *const *)second);
    return a.kind != b.kind ? (a.kind > b.kind) - (a.kind < b.kind)
                            : (a.key > b.key) - (a.key < b.key);
}

static ash_status list_parts(assembler *self) {
    for (uint32_t i = 0; i < self->latest.capacity; i++) {
        const unsigned char *place = self->latest.slots[i].value;
        if (place && entry_at(place).kind != ASH__NO_PART && entry_at(place).size > 0 &&
            !ash_list_push(self->allocator, &self->parts, place)) {
            return ash_no_memory(self->span->err);
        }
    }

    ash_sort(self->parts.items, self->parts.count, sizeof *self->parts.items, compare_parts);
    return ASH_OK;
}

/* Each page is taken out of the map, so no state is larger than its span. */
static ash_status put_part(assembler *self, const unsigned char *place, ash_bytes *state) {
    const ash__entry head = entry_at(place);
    ash__put(state, place + sizeof head, (size_t)head.size);

    for (uint32_t column = 0; head.pages > 0 && column < head.column; column++) {
        for (uint32_t page = 0; page < head.pages; page++) {
            const uint64_t name = name_of(head.key, ASH__NO_PART, column, page);
            const unsigned char *found = ash__map_get(&self->latest, name);
            const ash__entry run = found ? entry_at(found) : head;
            if (run.kind != ASH__NO_PART || page - run.first_page >= run.pages) {
                return ash__bad_file(self->span, "a frame lacks one of its pages");
            }

            const size_t size = (size_t)run.size;
            ash__put(state, found + sizeof run + (page - run.first_page) * size, size);
            ash__map_remove(&self->latest, name);
        }
    }
    return ASH_OK;
}

/* A save counts its layouts, its tables, and its sets and logs together. */
static ash_status put_parts(assembler *self, ash_bytes *state) {
    static const ash__part_kind ends[] = {ASH__LAYOUT_PART, ASH__TABLE_PART, ASH__SET_PART,
                                          ASH__PART_KINDS};
    uint32_t next = 0;

    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        uint32_t end = next;
        while (end < self->parts.count && entry_at(self->parts.items[end]).kind < ends[i]) {
            end++;
        }

        if (i > 0) {
            ash__put_u32(state, end - next);
        }
        for (; next < end; next++) {
            ASH_TRY(put_part(self, self->parts.items[next], state));
        }
    }

    ash__put_u32(state, 0); /* Assets have records of their own. */
    return state->failed ? ash_no_memory(self->span->err) : ASH_OK;
}

static ash_status assemble(assembler *self, ash_bytes *state) {
    while (self->span->reader.at < self->span->reader.size) {
        ASH_TRY(take_entry(self));
    }

    ASH_TRY(list_parts(self));
    return put_parts(self, state);
}

ash_status ash__assemble_state(ash__file *span, ash_bytes *state) {
    assembler self = {.span = span, .allocator = &state->allocator};
    const ash_status status = assemble(&self, state);

    ash__map_release(self.allocator, &self.latest);
    ash_list_release(self.allocator, &self.parts);
    return status;
}
