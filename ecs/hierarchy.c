/* hierarchy.c: sorting the rows of some tables by their depth in the families.
 *
 * The order follows from the rows and the links alone, so it is the same whenever it is worked out.
 * It takes in inactive and parked rows, which a loop drops as it goes, and so lasts until a row
 * moves or a link changes. */
#include "store.h"

static const ash_family *family_at(const ash__set *families, uint32_t member) {
    return ash__cell(&families->columns[ASH__VALUE_COLUMN], member);
}

static uint32_t parent_of(const ash__set *families, uint32_t member) {
    return ash__set_find(families, family_at(families, member)->parent);
}

/* Counts a root as 1, since 0 in `depths` means unknown. It climbs to the first ancestor that is
 * known and notes all on the way, so a chain of any length is climbed twice in all. */
static uint32_t depth_of(const ash__set *families, uint32_t *depths, uint32_t member) {
    uint32_t unknown = 0;
    uint32_t above = member;
    for (; above != ASH__ABSENT && depths[above] == 0; unknown++) {
        above = parent_of(families, above);
    }

    const uint32_t known = above == ASH__ABSENT ? 0 : depths[above];
    for (uint32_t next = member; unknown > 0; unknown--) {
        depths[next] = known + unknown;
        next = unknown > 1 ? parent_of(families, next) : next;
    }
    return depths[member];
}

/* Adds the level of these rows that is `level.depth` deep, and returns the next depth or 0. The
 * room is reserved. */
static uint32_t add_level(ash__hierarchy *hierarchy, ash__level level, const uint32_t *depths,
                          uint32_t count) {
    uint32_t *rows = hierarchy->rows.items;
    uint32_t end = hierarchy->rows.count;
    uint32_t next = UINT32_MAX;

    for (uint32_t row = 0; row < count; row++) {
        rows[end] = row;
        end += depths[row] == level.depth;
        next = depths[row] > level.depth ? ASH_MIN(next, depths[row]) : next;
    }

    level.rows = (ash__row_range){hierarchy->rows.count, end};
    hierarchy->rows.count = end;
    hierarchy->levels.items[hierarchy->levels.count++] = level;
    return next == UINT32_MAX ? 0 : next;
}

static bool add_page(const ash__store *store, ash__hierarchy *hierarchy, ash__table *table,
                     uint32_t page) {
    const ash__set *families = &store->types.family->set;
    const uint32_t first = page * ASH__PAGE_ROWS;
    const uint32_t count = ASH_MIN(table->storage.count - first, ASH__PAGE_ROWS);
    if (!ash_list_reserve(ash__allocator(store), &hierarchy->levels,
                          hierarchy->levels.count + count)) {
        return false;
    }

    ash__level level = {table, page, UINT32_MAX, hierarchy->rows.count, {0, 0}};
    uint32_t *parents = hierarchy->parents.items + level.origin;
    uint32_t depths[ASH__PAGE_ROWS];

    for (uint32_t row = 0; row < count; row++) {
        const uint32_t member = ash__set_find(families, ash__table_entities(table)[first + row]);
        const bool alone = member == ASH__ABSENT;

        parents[row] = alone ? 0 : ash__index_of(family_at(families, member)->parent);
        depths[row] = alone ? 1 : depth_of(families, hierarchy->depths.items, member);
        level.depth = ASH_MIN(level.depth, depths[row]);
    }

    while (level.depth != 0) {
        level.depth = add_level(hierarchy, level, depths, count);
    }
    return true;
}

static int compare_levels(const void *first, const void *second) {
    const ash__level *a = first;
    const ash__level *b = second;
    if (a->depth != b->depth) {
        return a->depth < b->depth ? -1 : 1;
    }
    return (a->origin > b->origin) - (a->origin < b->origin);
}

static bool sort_rows(const ash__store *store, ash__hierarchy *hierarchy,
                      const ash__table_list *tables, uint32_t total) {
    const ash_allocator *allocator = ash__allocator(store);
    const uint32_t members = store->types.family->set.storage.count;
    if (!ash_list_reserve(allocator, &hierarchy->rows, total + 1) ||
        !ash_list_reserve(allocator, &hierarchy->parents, total) ||
        !ash_list_reserve(allocator, &hierarchy->depths, members + 1)) {
        return false;
    }

    memset(hierarchy->depths.items, 0, members * sizeof *hierarchy->depths.items);
    for (uint32_t i = 0; i < tables->count; i++) {
        for (uint32_t page = 0; page < ash__pages_for(tables->items[i]->storage.count); page++) {
            if (!add_page(store, hierarchy, tables->items[i], page)) {
                return false;
            }
        }
    }

    ash_sort(hierarchy->levels.items, hierarchy->levels.count, sizeof(ash__level), compare_levels);
    return true;
}

/* A table that was emptied has left the list with its stamps, so the rows are counted as well. */
bool ash__hierarchy_update(ash__store *store, ash__hierarchy *hierarchy,
                           const ash__table_list *tables) {
    uint64_t newest = 0;
    uint32_t total = 0;
    for (uint32_t i = 0; i < tables->count; i++) {
        newest = ASH_MAX(newest, tables->items[i]->columns[ASH__ENTITY_COLUMN].newest_stamp);
        total += tables->items[i]->storage.count;
    }

    newest = ASH_MAX(newest, store->types.family->set.storage.newest_stamp);
    if (newest <= hierarchy->sorted_at && total == hierarchy->rows.count) {
        return true;
    }

    hierarchy->levels.count = hierarchy->rows.count = 0;
    const bool sorted = total == 0 || sort_rows(store, hierarchy, tables, total);
    hierarchy->sorted_at = sorted ? ash__close_version(&store->dirty) : 0;
    return sorted;
}

void ash__hierarchy_release(const ash_allocator *allocator, ash__hierarchy *hierarchy) {
    ash_list_release(allocator, &hierarchy->levels);
    ash_list_release(allocator, &hierarchy->rows);
    ash_list_release(allocator, &hierarchy->parents);
    ash_list_release(allocator, &hierarchy->depths);
    hierarchy->sorted_at = 0;
}
