/* siphash.h: the keyed hash behind every MAC and derived key. */
#ifndef ASH_NET_COMMON_SIPHASH_H
#define ASH_NET_COMMON_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

typedef struct ash__key {
    uint64_t words[2];
} ash__key;

uint64_t ash__siphash(const ash__key *key, const void *data, size_t size);

#endif
