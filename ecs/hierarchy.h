/* hierarchy.h: the order in which a query visits parents before their children. */
#ifndef ASH_HIERARCHY_H
#define ASH_HIERARCHY_H

#include "table.h"

/* The rows of one page that have the same number of ancestors. */
typedef struct ash__level {
    ash__table *table;
    uint32_t page;
    uint32_t depth;
    uint32_t origin;     /* The number of the page's first row. */
    ash__row_range rows; /* Its part of the hierarchy's `rows`. */
} ash__level;

/* A cache for a list of tables, whose rows are numbered through from the first to the last. */
typedef struct ash__hierarchy {
    ASH_LIST(ash__level) levels; /* By depth, and then as the tables and pages come. */
    ASH_LIST(uint32_t) rows;     /* Each counted from its page's first. */
    ASH_LIST(uint32_t) parents;  /* By number: the index of the row's parent, or 0. */
    ASH_LIST(uint32_t) depths;   /* Scratch, by row of the set of ash_family. */
    uint64_t sorted_at;          /* 0 while there is no order. */
} ash__hierarchy;

/* Sorts again if a row has moved or a parent has changed. Returns false when out of memory. */
bool ash__hierarchy_update(ash__store *store, ash__hierarchy *hierarchy,
                           const ash__table_list *tables);

void ash__hierarchy_release(const ash_allocator *allocator, ash__hierarchy *hierarchy);

#endif
