/* names.c: finds things by name, and for a name that is not there, the nearest one that is. */
#include "support.h"

#include <stdio.h>

/* ---- The nearest name ---- */

static int fold_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool same_letter(char first, char second) {
    return fold_case(first) == fold_case(second);
}

/* The insertions, deletions, replacements and swaps of two neighbours that lie between the first
 * ASH_MAX_NAME bytes, ignoring case. */
static size_t edit_distance(const char *first, const char *second) {
    const size_t rows = ASH_MIN(strlen(first), (size_t)ASH_MAX_NAME);
    const size_t columns = ASH_MIN(strlen(second), (size_t)ASH_MAX_NAME);

    /* A swap looks two rows back, so three are kept. */
    size_t costs[3][ASH_MAX_NAME + 1] = {{0}};
    for (size_t j = 0; j <= columns; j++) {
        costs[0][j] = j;
    }

    for (size_t i = 1; i <= rows; i++) {
        size_t *row = costs[i % 3];
        const size_t *above = costs[(i + 2) % 3];
        const size_t *two_above = costs[(i + 1) % 3];

        row[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            const size_t replace = above[j - 1] + !same_letter(first[i - 1], second[j - 1]);
            const size_t insert_or_delete = ASH_MIN(row[j - 1], above[j]) + 1;
            row[j] = ASH_MIN(replace, insert_or_delete);

            if (i > 1 && j > 1 && same_letter(first[i - 1], second[j - 2]) &&
                same_letter(first[i - 2], second[j - 1])) {
                row[j] = ASH_MIN(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return costs[rows % 3][columns];
}

/* A private name is of no use to whoever made the mistake. */
void ash__nearest_offer(ash__nearest *nearest, const char *name) {
    if (strncmp(name, "ash__", 5) == 0) {
        return;
    }

    const size_t distance = edit_distance(nearest->wanted, name);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

/* A name of several letters that differs in all of them would only mislead. */
const char *ash__nearest_hint(ash__nearest *nearest) {
    nearest->hint[0] = '\0';
    if (nearest->best && nearest->distance < ASH_MAX(strlen(nearest->wanted), 2)) {
        (void)snprintf(nearest->hint, sizeof nearest->hint, "; did you mean \"%.63s\"?",
                       nearest->best);
    }
    return nearest->hint;
}

/* ---- Arrays ---- */

static const char *name_at(const void *items, size_t index, size_t size) {
    const char *name;
    memcpy(&name, (const char *)items + index * size, sizeof name);
    return name;
}

static void fail_unknown(const void *items, size_t count, size_t size, const char *name,
                         const char *what, ash_error *err) {
    if (!err) {
        return;
    }

    ash__nearest nearest = {.wanted = name};
    for (size_t i = 0; i < count && name_at(items, i, size); i++) {
        ash__nearest_offer(&nearest, name_at(items, i, size));
    }
    ash_error_set(err, ASH_NOT_FOUND, "unknown %s \"%.80s\"%s", what, name,
                  ash__nearest_hint(&nearest));
}

const void *ash_find_named(const void *items, size_t count, size_t size, const char *name,
                           const char *what, ash_error *err) {
    for (size_t i = 0; i < count && name_at(items, i, size); i++) {
        if (strcmp(name_at(items, i, size), name) == 0) {
            return (const char *)items + i * size;
        }
    }

    fail_unknown(items, count, size, name, what, err);
    return NULL;
}

/* ---- Registries. A slot holds an entry's index plus one, and at most half are in use. ---- */

static size_t slot_count(const ash_registry *registry) {
    return 2 * (size_t)registry->capacity;
}

/* Returns the name's slot, or the empty one where it would go. */
static uint32_t *slot_of(const ash_registry *registry, const char *name) {
    const size_t mask = slot_count(registry) - 1;
    size_t at = (size_t)ash__hash_text(0, name) & mask;

    while (registry->slots[at] &&
           strcmp(registry->items[registry->slots[at] - 1].name, name) != 0) {
        at = (at + 1) & mask;
    }
    return &registry->slots[at];
}

static void append(ash_registry *registry, ash_registry_entry entry) {
    uint32_t *slot = slot_of(registry, entry.name);
    registry->items[registry->count++] = entry;
    *slot = registry->count;
}

static bool grow_registry(const ash_allocator *allocator, ash_registry *registry) {
    ash_registry grown = {.capacity = ASH_MAX(2 * registry->capacity, 8)};
    grown.items = ash_obtain(allocator, grown.capacity, sizeof *grown.items);
    grown.slots = ash_obtain(allocator, slot_count(&grown), sizeof *grown.slots);

    if (!grown.items || !grown.slots || grown.capacity <= registry->count) {
        ash_registry_release(allocator, &grown);
        return false;
    }

    for (uint32_t i = 0; i < registry->count; i++) {
        append(&grown, registry->items[i]);
    }
    ash_registry_release(allocator, registry);
    *registry = grown;
    return true;
}

ash_status ash_registry_add(const ash_allocator *allocator, ash_registry *registry,
                            const char *name, const void *item, const char *what, ash_error *err) {
    if (!name || !item) {
        return ash_fail(err, ASH_INVALID, "every %s needs a name and a value", what);
    }
    if (ash_registry_find(registry, name, what, NULL)) {
        return ash_fail(err, ASH_INVALID, "the %s \"%.80s\" is there already", what, name);
    }
    if (registry->count == registry->capacity && !grow_registry(allocator, registry)) {
        return ash_no_memory(err);
    }

    /* As with bsearch, the caller knows whether the item is constant. */
    ash_registry_entry entry = {name, NULL};
    memcpy(&entry.item, &item, sizeof item);
    append(registry, entry);
    return ASH_OK;
}

void *ash_registry_find(const ash_registry *registry, const char *name, const char *what,
                        ash_error *err) {
    const uint32_t number = registry->count > 0 ? *slot_of(registry, name) : 0;
    if (number > 0) {
        return registry->items[number - 1].item;
    }

    fail_unknown(registry->items, registry->count, sizeof *registry->items, name, what, err);
    return NULL;
}

void ash_registry_release(const ash_allocator *allocator, ash_registry *registry) {
    ash_release(allocator, registry->items, registry->capacity, sizeof *registry->items);
    ash_release(allocator, registry->slots, slot_count(registry), sizeof *registry->slots);
    *registry = (ash_registry){NULL, 0, 0, NULL};
}
