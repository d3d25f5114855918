/* recipes.c: reads a recipe file into a list sorted by name. Every item that a recipe names is in
 * the file's "items", so a misspelt one is found at once. */
#include "sim/rules/forge/recipes.h"

#include "sim/formats/json.h"

static const char *const stations[] = {[ASH_FORGE] = "forge", [ASH_ATOMISER] = "atomiser", NULL};

const char *ash__station_name(ash_station station) {
    return stations[station];
}

uint32_t ash__amount_count(const ash_amount amounts[ASH_MAX_RECIPE_AMOUNTS]) {
    uint32_t count = 0;
    while (count < ASH_MAX_RECIPE_AMOUNTS && amounts[count].item[0]) {
        count++;
    }
    return count;
}

static int compare_text(const void *name, const void *entry) {
    return strcmp(name, entry);
}

bool ash__forge_search(const void *entries, uint32_t count, size_t size, const char *name,
                       uint32_t *at) {
    *at = (uint32_t)ash_lower_bound(name, entries, count, size, compare_text);
    return *at < count && strcmp((const char *)entries + *at * size, name) == 0;
}

static const void *find(const void *entries, uint32_t count, size_t size, const char *name,
                        const char *key, ash_error *err) {
    uint32_t at;
    if (ash__forge_search(entries, count, size, name, &at)) {
        return (const char *)entries + at * size;
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; err && i < count; i++) {
        ash__nearest_offer(&nearest, (const char *)entries + i * size);
    }
    ash_error_set(err, ASH_NOT_FOUND, "\"%.63s\" is not in \"%s\"%s", name, key,
                  ash__nearest_hint(&nearest));
    return NULL;
}

const ash_recipe *ash__recipe_find(const ash_recipes *recipes, const char *name, ash_error *err) {
    return find(recipes->items, recipes->count, sizeof(ash_recipe), name, "recipes", err);
}

const ash__forge_name *ash__item_find(const ash__forge_names *items, const char *name,
                                      ash_error *err) {
    return find(items->items, items->count, sizeof(ash__forge_name), name, "items", err);
}

void ash__recipes_release(const ash_allocator *allocator, ash_recipes *recipes) {
    ash_release(allocator, recipes->items, recipes->count, sizeof(ash_recipe));
    *recipes = (ash_recipes){0};
}

/* ---- Reading. It stops at the first fault, so a hint's search is made at most once. ---- */

typedef ash__forge_name entry;
typedef ash__forge_names entries;

/* Equal names keep the order of the file, so that the later is the one reported. */
static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    const int order = strcmp(a->name, b->name);

    return order ? order : (a->json > b->json) - (a->json < b->json);
}

/* Lists the names in an array of strings or, if `named_by` is a key, of objects. */
static void list_names(ash_report *report, const ash_allocator *allocator, const ash_json *array,
                       const char *named_by, uint32_t limit, entries *names) {
    if (array->count > limit) {
        ash_report_at(report, array->place, "\"%s\" has %u entries, and the limit is %u",
                      array->key, (unsigned)array->count, (unsigned)limit);
        return;
    }
    if (!ash_list_reserve(allocator, names, array->count)) {
        ash_report_error(report, (ash_place){0}, &(ash_error){ASH_NO_MEMORY, "out of memory"});
        return;
    }

    for (uint32_t i = 0; i < array->count && report->count == 0; i++) {
        const ash_json *name = &array->items[i];
        entry *next = &names->items[names->count++];
        next->json = name;

        if (named_by) {
            name = ash_json_expect(report, name, ASH_JSON_OBJECT)
                       ? ash_json_required(report, name, named_by, ASH_JSON_STRING)
                       : NULL;
        }
        if (name && ash_json_text(report, name, next->name, sizeof next->name)) {
            next->place = name->place;
            if (name->length == 0) {
                ash_report_at(report, name->place, "a name cannot be empty");
            }
        }
    }

    ash_sort(names->items, names->count, sizeof(entry), compare_entries);
    for (uint32_t i = 1; i < names->count && report->count == 0; i++) {
        const entry *later = &names->items[i];
        if (strcmp(later[-1].name, later->name) == 0) {
            ash_report_at(report, later->place, "\"%s\" is already on line %u", later->name,
                          (unsigned)later[-1].place.line);
        }
    }
}

static bool check_item(ash_report *report, const entries *items, const ash_json *amount) {
    ash_error cause = {ASH_OK, "an item's name cannot hold \\u0000"};
    const bool is_listed =
        strlen(amount->key) == amount->key_length && ash__item_find(items, amount->key, &cause);
    if (!is_listed) {
        ash_report_at(report, amount->key_place, "%s", cause.message);
    }
    return is_listed;
}

static void read_amounts(ash_report *report, const entries *items, const ash_json *recipe,
                         const char *key, ash_amount amounts[ASH_MAX_RECIPE_AMOUNTS]) {
    const ash_json *object = ash_json_required(report, recipe, key, ASH_JSON_OBJECT);
    if (object && object->count > ASH_MAX_RECIPE_AMOUNTS) {
        ash_report_at(report, object->place, "\"%s\" has %u items, and the limit is %d", key,
                      (unsigned)object->count, ASH_MAX_RECIPE_AMOUNTS);
    }

    for (uint32_t i = 0; object && i < object->count && report->count == 0; i++) {
        const ash_json *amount = &object->items[i];
        if (!check_item(report, items, amount)) {
            return;
        }

        if (ash_json_get(object, amount->key) != amount) {
            ash_report_at(report, amount->key_place, "\"%s\" has \"%s\" twice", key, amount->key);
        }
        memcpy(amounts[i].item, amount->key, amount->key_length);
        ash_json_uint64(report, amount, 1, UINT64_MAX, &amounts[i].count);
    }
}

static void read_recipe(ash_report *report, const entries *items, const entry *named,
                        ash_recipe *recipe) {
    static const char *const keys[] = {"name", "station", "seconds", "costs", "returns", NULL};
    const ash_json *json = named->json;
    uint32_t station = ASH_FORGE;

    ash_json_check_keys(report, json, keys);
    ash_json_choice(report, ash_json_get(json, "station"), stations, &station);
    ash_json_uint32(report, ash_json_get(json, "seconds"), 0, UINT32_MAX, &recipe->seconds);
    read_amounts(report, items, json, "costs", recipe->costs);
    read_amounts(report, items, json, "returns", recipe->returns);

    memcpy(recipe->name, named->name, sizeof recipe->name);
    recipe->station = (ash_station)station;
}

static void read_root(ash_report *report, const ash_allocator *allocator, const ash_json *root,
                      ash_recipes *recipes, entries *items) {
    if (!ash_json_check_keys(report, root, (const char *const[]){"items", "recipes", NULL})) {
        return;
    }

    const ash_json *item_array = ash_json_required(report, root, "items", ASH_JSON_ARRAY);
    const ash_json *recipe_array = ash_json_required(report, root, "recipes", ASH_JSON_ARRAY);
    if (!item_array || !recipe_array) {
        return;
    }

    entries names = {0};
    list_names(report, allocator, item_array, NULL, ASH_MAX_ITEM_KINDS, items);
    list_names(report, allocator, recipe_array, "name", ASH_MAX_RECIPES, &names);

    if (report->count == 0 && names.count > 0) {
        ash_recipe *list = ash_obtain(allocator, names.count, sizeof *list);
        if (list) {
            *recipes = (ash_recipes){list, names.count};
        } else {
            ash_report_error(report, (ash_place){0}, &(ash_error){ASH_NO_MEMORY, "out of memory"});
        }

        for (uint32_t i = 0; list && i < names.count && report->count == 0; i++) {
            read_recipe(report, items, &names.items[i], &list[i]);
        }
    }

    ash_list_release(allocator, &names);
}

/* Clients read the file that their forge sends with this too, so its size is limited. */
ash_status ash__recipes_read(const ash_source *source, ash_recipes *recipes, entries *items,
                             ash_error *err) {
    ash_report report = {.file = source->name ? source->name : "input"};
    *recipes = (ash_recipes){0};

    if (source->size > ASH_MAX_RECIPE_BYTES) {
        return ash_fail(err, ASH_LIMIT, "%s: a recipe file is at most %d bytes", report.file,
                        ASH_MAX_RECIPE_BYTES);
    }

    ash_error cause;
    ash_json *root = ash_json_read(source, ASH_JSON_TYPED, &cause);
    if (!root) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    entries unkept = {0};
    read_root(&report, &source->allocator, root, recipes, items ? items : &unkept);
    ash_list_release(&source->allocator, &unkept);
    ash_json_destroy(root);

    if (report.count > 0) {
        ash__recipes_release(&source->allocator, recipes);
    }
    return ash_report_status(&report, err);
}
