/* support.h: the tools that Ashlar's readers, writers and inner loops share, beyond those that
 * module.h gives every module. It knows no world. It is not public: a game should not include it.
 */
#ifndef ASH_SUPPORT_H
#define ASH_SUPPORT_H

#include "module.h"

#include <stdarg.h>

#if defined(__GNUC__)
#define ASH__RARE __attribute__((noinline, cold))
#define ASH__HOT inline __attribute__((always_inline))
#define ASH__OUT_OF_LINE __attribute__((noinline))
#define ASH__PREFETCH(address) __builtin_prefetch((const void *)(address))
#else
#define ASH__RARE
#define ASH__HOT inline
#define ASH__OUT_OF_LINE
#define ASH__PREFETCH(address) ((void)(address))
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Ashlar's hashes and files assume a little-endian machine"
#endif

/* ---- Errors and names ---- */

/* ash_error_set, for a function that takes a format itself. */
void ash__error_set_list(ash_error *err, ash_status status, const char *format, va_list arguments)
    ASH__PRINTF(3, 0);

/* Finds the known name nearest to a misspelt one: set `wanted`, offer each, then take the hint. */
typedef struct ash__nearest {
    const char *wanted;
    const char *best;
    size_t distance;
    char hint[96];
} ash__nearest;

void ash__nearest_offer(ash__nearest *nearest, const char *name);

/* Returns `; did you mean "name"?`, or "" when nothing was offered. */
const char *ash__nearest_hint(ash__nearest *nearest);

/* Returns a field type's short name, such as "u16", or "?" for ASH_NESTED or no such type. */
const char *ash__field_type_name(ash_field_type type);

/* ---- Memory. A null allocator means libc. ---- */

void *ash__obtain_aligned(const ash_allocator *allocator, size_t size, size_t align);
void ash__release_aligned(const ash_allocator *allocator, void *block, size_t size, size_t align);

/* Accept NULL, and return it. */
char *ash__copy_text(const ash_allocator *allocator, const char *text);
void ash__release_text(const ash_allocator *allocator, const char *text);

/* A hash map from a non-zero key to a non-null pointer. Its order must never reach state. */
typedef struct ash__map {
    struct ash__map_slot {
        uint64_t key;
        void *value;
    } * slots;
    uint32_t count;
    uint32_t capacity;
} ash__map;

/* A product alone would crowd keys that are evenly spaced, as the addresses of descriptions are.
 * key * (2 * key + 1) is one to one, and spaces them unevenly. */
static inline uint32_t ash__map_home(const ash__map *map, uint64_t key) {
    const uint64_t spread = key * UINT64_C(0x9e3779b97f4a7c15) * (2 * key + 1);
    return (uint32_t)(spread >> 32) & (map->capacity - 1);
}

static inline void *ash__map_get(const ash__map *map, uint64_t key) {
    if (ASH__UNLIKELY(map->count == 0)) {
        return NULL;
    }

    uint32_t at = ash__map_home(map, key);
    while (ASH__UNLIKELY(map->slots[at].key != key) && map->slots[at].key != 0) {
        at = (at + 1) & (map->capacity - 1);
    }
    return map->slots[at].value;
}

bool ash__map_put(const ash_allocator *allocator, ash__map *map, uint64_t key, void *value);
void ash__map_remove(ash__map *map, uint64_t key);
void ash__map_release(const ash_allocator *allocator, ash__map *map);

void ash__swap(void *one, void *other, size_t size);

/* ---- Bits and hashes ---- */

/* `word` is not zero. */
static inline uint32_t ash__lowest_bit(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#else
    uint32_t bit = 0;
    while (!(word >> bit & 1)) {
        bit++;
    }
    return bit;
#endif
}

/* Writes the positions of the set bits of `word`, from `base`, and returns how many. */
static inline uint32_t ash__list_bits(uint64_t word, uint32_t base, uint32_t *rows) {
    if (word == UINT64_MAX) {
        for (uint32_t i = 0; i < 64; i++) {
            rows[i] = base + i;
        }
        return 64;
    }

    uint32_t count = 0;
    for (; word; word &= word - 1) {
        rows[count++] = base + ash__lowest_bit(word);
    }
    return count;
}

static inline uint32_t ash__count_bits(uint64_t word) {
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (uint32_t)((word * UINT64_C(0x0101010101010101)) >> 56);
}

static inline bool ash__bit(const uint64_t *words, size_t index) {
    return words[index / 64] >> index % 64 & 1;
}

/* Scrambles one word, one to one: the finaliser of splitmix64. */
static inline uint64_t ash__mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

/* The hash behind state hashes, asset ids and file checksums. It resists accidents, not attacks. */
uint64_t ash__hash_bytes(uint64_t seed, const void *data, size_t size);
uint64_t ash__hash_text(uint64_t seed, const char *text);

/* The same hash of some floats, for which it also notes whether one is a NaN. */
uint64_t ash__hash_floats(uint64_t seed, const void *data, size_t size, bool *holds_nan);

/* ---- Writing bytes, little-endian. Check `failed` once, at the end. ---- */

/* Appends `size` bytes for the caller to fill, or returns NULL. */
unsigned char *ash__put_space(ash_bytes *bytes, size_t size);
void ash__put(ash_bytes *bytes, const void *data, size_t size);
void ash__put_u8(ash_bytes *bytes, uint8_t value);
void ash__put_u16(ash_bytes *bytes, uint16_t value);
void ash__put_u32(ash_bytes *bytes, uint32_t value);
void ash__put_u64(ash_bytes *bytes, uint64_t value);

/* Gives all the bytes to the sink, and empties them. */
ash_status ash__drain(ash_bytes *bytes, ash_sink sink, ash_error *err);

/* Appends formatted text, with no NUL. Floats go through json_writer.h instead. */
void ash__put_format(ash_bytes *bytes, const char *format, ...) ASH__PRINTF(2, 3);

/* Returns the length of the UTF-8 character at `text`, or 0 if it is malformed. */
size_t ash__utf8_length(const char *text, size_t left);

/* Reads text that is all digits of `base`, which is at most 16. Returns false if it is empty, has
 * anything else, or does not fit. */
bool ash__parse_digits(const char *text, size_t size, uint32_t base, uint64_t *number);

/* ---- Describing where two values differ ---- */

/* Finds the first field in which two values differ. `element` is UINT32_MAX except in a buffer. */
bool ash__diff_values(const ash_component *flat, const void *first, const void *second,
                      uint32_t element, ash_difference *difference);

/* Words the difference as an error, after `lead`, and returns ASH_DESYNC. */
ash_status ash__fail_with_difference(const ash_difference *difference, const char *lead,
                                     ash_error *err);

/* ---- Reading bytes. Past the end, `failed` is set and reads give zero or NULL. ---- */

typedef struct ash__reader {
    const unsigned char *data;
    size_t size;
    size_t at;
    bool failed;
} ash__reader;

const unsigned char *ash__take(ash__reader *reader, size_t size);
uint8_t ash__take_u8(ash__reader *reader);
uint16_t ash__take_u16(ash__reader *reader);
uint32_t ash__take_u32(ash__reader *reader);
uint64_t ash__take_u64(ash__reader *reader);

#endif
