/* recipes.h: recipe files, and lists that are sorted by name. */
#ifndef ASH_FORGE_RECIPES_H
#define ASH_FORGE_RECIPES_H

#include "ecs/support.h"
#include "sim/rules/forge.h"

enum { ASH__FORGE_NAME_SIZE = ASH_MAX_FORGE_NAME + 1 };

/* A name and where it was given. Its JSON is good only while the file is being read. */
typedef struct ash__forge_name {
    char name[ASH__FORGE_NAME_SIZE];
    ash_place place;
    const struct ash_json *json;
} ash__forge_name;

typedef ASH_LIST(ash__forge_name) ash__forge_names; /* In order of name. */

/* On failure `recipes` is left empty. Unless `items` is NULL, it gets the file's items, and is the
 * caller's to release. */
ash_status ash__recipes_read(const ash_source *source, ash_recipes *recipes,
                             ash__forge_names *items, ash_error *err);
void ash__recipes_release(const ash_allocator *allocator, ash_recipes *recipes);
const char *ash__station_name(ash_station station);

/* These two return NULL, with the nearest name in `err`, for a name that is not there. */
const ash_recipe *ash__recipe_find(const ash_recipes *recipes, const char *name, ash_error *err);
const ash__forge_name *ash__item_find(const ash__forge_names *items, const char *name,
                                      ash_error *err);

/* Recipes, amounts and names all start with their text. Says whether the sorted list has `name`,
 * and gives its index or the index where it would go. */
bool ash__forge_search(const void *entries, uint32_t count, size_t size, const char *name,
                       uint32_t *at);

/* Counts a list of costs or returns. */
uint32_t ash__amount_count(const ash_amount amounts[ASH_MAX_RECIPE_AMOUNTS]);

#endif
