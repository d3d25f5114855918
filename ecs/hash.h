/* hash.h: the canonical bytes of values, and the hash of all state. */
#ifndef ASH_HASH_H
#define ASH_HASH_H

#include "component.h"

typedef struct ash__hasher {
    uint64_t sum;       /* Of every storage's hash. */
    uint64_t hashed_at; /* It is right but for the pages stamped after this version. */
} ash__hasher;

/* Writes the fields one after another, packed_size bytes a value, with no padding, nothing after a
 * NUL, and one kind of NaN. Equal state gives equal bytes. */
void ash__pack_values(const ash__type *type, const void *values, size_t count,
                      unsigned char *packed);

/* The hash of the packed values. It needs no memory, however large they are. */
uint64_t ash__hash_values(uint64_t seed, const ash__type *type, const void *values, size_t count);

uint64_t ash__hash_state(ash__store *store);

/* Returns a component of which a page has changed since the last hash with no stamp, or NULL. */
const ash__type *ash__find_stale_hash(const ash__store *store);

#endif
