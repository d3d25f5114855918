/* hash.c: the state hash, and the canonical bytes that it and saves are made from.
 *
 * The hash is a sum over storages, of sums over pages, so a changed page is taken out and put back,
 * and the order of storages cannot matter. A storage is known by names and indices that are state,
 * never by an id or an address, and an empty one adds nothing. Recordings hold these hashes, so
 * every constant and every cut into chunks here is part of their format. */
#include "error.h"
#include "index.h"

/* ---- Values ---- */

enum { PACK_CHUNK_BYTES = 4096 };

/* CPUs disagree on the sign and payload of a NaN, so state knows only one. */
static void unify_float_nans(unsigned char *floats, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, floats + i * sizeof bits, sizeof bits);
        if ((bits & 0x7fffffffU) > 0x7f800000U) {
            bits = 0x7fc00000U;
            memcpy(floats + i * sizeof bits, &bits, sizeof bits);
        }
    }
}

/* The same for doubles. */
static void unify_double_nans(unsigned char *doubles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, doubles + i * sizeof bits, sizeof bits);
        if ((bits & UINT64_C(0x7fffffffffffffff)) > UINT64_C(0x7ff0000000000000)) {
            bits = UINT64_C(0x7ff8000000000000);
            memcpy(doubles + i * sizeof bits, &bits, sizeof bits);
        }
    }
}

/* Copies one field, or a chunk of one, and makes the copy canonical. */
static ASH__HOT void pack_bytes(ash_field_type type, const unsigned char *from, uint32_t size,
                                unsigned char *packed) {
    ash__copy_cell(packed, from, size);

    if (type == ASH_F32) {
        unify_float_nans(packed, size / sizeof(float));
    } else if (type == ASH_F64) {
        unify_double_nans(packed, size / sizeof(double));
    } else if (type == ASH_TEXT) {
        unsigned char *end = memchr(packed, 0, size);
        if (end) {
            memset(end, 0, size - (size_t)(end - packed));
        }
    }
}

static void pack_value(const ash_component *component, const void *value, unsigned char *packed) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        pack_bytes(field->type, (const unsigned char *)value + field->offset, field->size, packed);
        packed += field->size;
    }
}

/* For a value too large for one chunk. */
static uint64_t hash_by_field(uint64_t hash, const ash_component *component,
                              const unsigned char *value) {
    unsigned char chunk[PACK_CHUNK_BYTES];

    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        const unsigned char *bytes = value + field->offset;
        const unsigned char *nul = field->type == ASH_TEXT ? memchr(bytes, 0, field->size) : NULL;
        const uint32_t size = nul ? (uint32_t)(nul - bytes) + 1 : field->size;

        for (uint32_t done = 0; done < size; done += PACK_CHUNK_BYTES) {
            const uint32_t length = ASH_MIN(size - done, PACK_CHUNK_BYTES);
            pack_bytes(field->type, bytes + done, length, chunk);
            hash = ash__hash_bytes(hash, chunk, length);
        }
    }
    return hash;
}

void ash__pack_values(const ash__type *type, const void *values, size_t count,
                      unsigned char *packed) {
    if (count > 0 && (type->packed || type->only_floats)) {
        memcpy(packed, values, count * type->size);
        unify_float_nans(packed, type->packed ? 0 : count * type->size / sizeof(float));
        return;
    }

    for (size_t i = 0; i < count; i++) {
        pack_value(type->flat, (const unsigned char *)values + i * type->size,
                   packed + i * type->packed_size);
    }
}

/* Values that are canonical as they lie are not copied. Floats are, but for the rare NaN. */
static uint64_t hash_chunk(uint64_t seed, const ash__type *type, const void *values, size_t count) {
    const size_t size = count * type->packed_size;
    if (type->packed) {
        return ash__hash_bytes(seed, values, size);
    }

    if (type->only_floats) {
        bool holds_nan;
        const uint64_t hash = ash__hash_floats(seed, values, size, &holds_nan);
        if (!holds_nan) {
            return hash;
        }
    }

    unsigned char chunk[PACK_CHUNK_BYTES];
    ash__pack_values(type, values, count, chunk);
    return ash__hash_bytes(seed, chunk, size);
}

/* Large values are hashed field by field and small ones in chunks, so the stack that it needs is
 * bounded. */
uint64_t ash__hash_values(uint64_t seed, const ash__type *type, const void *values, size_t count) {
    const unsigned char *next = values;
    uint64_t hash = seed;

    if (type->packed_size > PACK_CHUNK_BYTES) {
        for (size_t i = 0; i < count; i++) {
            hash = hash_by_field(hash, type->flat, next + i * type->size);
        }
        return hash;
    }

    /* The chunks are cut by packed size, so the result does not depend on padding. */
    const size_t per_chunk = PACK_CHUNK_BYTES / ASH_MAX(type->packed_size, 1);
    while (count > 0) {
        const size_t taken = ASH_MIN(count, per_chunk);
        hash = hash_chunk(hash, type, next, taken);
        next += taken * type->size;
        count -= taken;
    }
    return hash;
}

/* ---- The state ---- */

/* A living entity's table id is not state, so it is masked out first. */
static uint64_t hash_records(uint64_t seed, const uint64_t *records, uint32_t count) {
    uint64_t states[ASH__PAGE_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        states[i] = ash__record_state(records[i]);
    }
    return ash__hash_bytes(seed, states, count * sizeof *states);
}

/* By length and content. Where a buffer lies in its heap is not state. */
static uint64_t hash_buffers(uint64_t seed, const ash__type *type, const ash__buffer_span *spans,
                             uint32_t count) {
    uint64_t hash = seed;
    for (uint32_t i = 0; i < count; i++) {
        hash = ash__hash_values(ash__mix(hash + spans[i].count + 1), type,
                                ash__span_elements(type, &spans[i]), spans[i].count);
    }
    return hash;
}

/* The seed holds the page's place, so that two pages that swap their rows change the sum. */
static uint64_t hash_page(const ash__storage *storage, uint32_t number, uint32_t page) {
    const uint32_t first = page * ASH__PAGE_ROWS;
    if (first >= storage->count) {
        return 0;
    }

    const ash__column *column = &storage->columns[number];
    const uint32_t count = ASH_MIN(storage->count - first, ASH__PAGE_ROWS);
    const void *rows = column->data + ash__column_bytes(column, first);
    const uint64_t seed = ash__mix((uint64_t)number << 32 | page);

    switch (column->content) {
    case ASH__RECORDS:
        return hash_records(seed, rows, count);
    case ASH__VALUES:
        return ash__hash_values(seed, column->type, rows, count);
    case ASH__SPANS:
        return hash_buffers(seed, column->type, rows, count);
    case ASH__PLAIN:
    case ASH__BITS:
        break;
    }
    return ash__hash_bytes(seed, rows, ash__column_bytes(column, count));
}

/* Goes as far as the rows that were there last time, to take out the pages that have emptied. */
static uint64_t hash_storage(ash__storage *storage, uint64_t since) {
    const uint32_t limit = ASH_MAX(storage->count, storage->hashed_count);
    uint64_t sum = 0;

    for (uint32_t number = 0; number < storage->column_count; number++) {
        ash__column *column = &storage->columns[number];

        for (ash__row_range run = {0, 0}; ash__next_changed(storage, column, since, limit, &run);) {
            for (uint32_t page = run.first / ASH__PAGE_ROWS; page < ash__pages_for(run.end);
                 page++) {
                const uint64_t hash = hash_page(storage, number, page);
                column->hash += hash - column->page_hashes[page];
                column->page_hashes[page] = hash;
            }
        }
        sum += column->hash;
    }

    storage->hashed_count = storage->count;
    return storage->count ? ash__mix(ash__mix(storage->key + storage->count) + sum) : 0;
}

/* Closing the version makes the next write stamp its page again, and so be seen by the next
 * hash. */
uint64_t ash__hash_state(ash__store *store) {
    const uint64_t since = store->hasher.hashed_at;

    for (ash__storage *storage = store->dirty.newest; storage && storage->newest_stamp > since;
         storage = storage->older) {
        if (storage->key != 0) {
            const uint64_t hash = hash_storage(storage, since);
            store->hasher.sum += hash - storage->hash;
            storage->hash = hash;
        }
    }

    store->hasher.hashed_at = ash__close_version(&store->dirty);
    return ash__hash_bytes(store->hasher.sum, &store->globals, sizeof store->globals);
}

const ash__type *ash__find_stale_hash(const ash__store *store) {
    for (const ash__storage *storage = store->dirty.newest; storage; storage = storage->older) {
        for (uint32_t number = 0; storage->key != 0 && number < storage->column_count; number++) {
            const ash__column *column = &storage->columns[number];

            for (uint32_t page = 0; column->type && page < ash__pages_for(storage->count); page++) {
                if (!ash__page_changed(storage, column, page, store->hasher.hashed_at) &&
                    hash_page(storage, number, page) != column->page_hashes[page]) {
                    return column->type;
                }
            }
        }
    }
    return NULL;
}

uint64_t ash_hash(ash_world *world) {
    return ash__require_main(world, "ash_hash") == ASH_OK ? ash__hash_state(world->store) : 0;
}
