/* broad_phase.c: finds the targets near a region, through a BVH when there are many,
 * and otherwise by testing each. Both ways give the same targets in the same order, so the tree is
 * a cache and not state.
 *
 * A write is stamped when its pointer is handed out, and a pointer lasts for one system. So a watch
 * begins only in the module's own systems, where nobody holds one, and the tree may be trusted
 * until the next stamp. It is built only once a watch has had enough queries to pay for it. */
#include "sim/machines/machines/broad_phase.h"

#include "sim/machines/machines/state.h"

enum { MIN_TARGETS = 48, QUERIES_BEFORE_TREE = 8 };

typedef enum target_kind { MACHINE, FRAGMENT, SOLID, TARGET_KINDS } target_kind;

/* A target, and a box in the world that holds it however it is turned. */
typedef struct proxy {
    ash_entity entity;
    ash__bounds bounds;
    target_kind kind;
} proxy;

typedef struct broad_phase {
    ash_query targets[TARGET_KINDS];
    ash_query changed[TARGET_KINDS];

    const ash_world *watched; /* NULL once a target may have moved. */
    bool frozen;
    uint32_t query_count; /* Since the last change, until the tree is built. */

    ASH_LIST(proxy) proxies;  /* In the order that queries promise. */
    ASH_LIST(uint64_t) order; /* The tree's items: a Morton code above the index of a proxy. */
    ASH_LIST(uint64_t) found;
    ash__bvh tree;
} broad_phase;

/* ---- Testing each ---- */

typedef void proxy_visitor(void *user, const proxy *entry);

static float reach_of(const ash_fragment *fragment) {
    const ash_vec3 corner = {fragment->low[0], fragment->low[1], fragment->low[2]};
    return (ash_vec3_distance(corner, ash__fragment_origin(fragment)) + 1) * fragment->block_size;
}

/* Visits those that may reach into the region, in the order that every query promises. */
static void test_each(ash_world *world, const broad_phase *self, const ash__bounds *region,
                      proxy_visitor *visit, void *user) {
    ash_asset blueprint = {0};
    const ash__layout *layout = NULL;

    for (ash_iter it = ash_iterate(world, self->targets[MACHINE]); ash_next(&it);) {
        const ash_machine *machine = ash_read(&it, ash_machine);
        const ash_transform *transform = ash_read(&it, ash_transform);

        ASH_EACH(&it, row) {
            if (machine[row].blueprint.bits != blueprint.bits) {
                blueprint = machine[row].blueprint;
                layout = ash__layout_get(world, blueprint);
            }

            const float reach = layout ? layout->reach * ash__block_size(&machine[row]) : NAN;
            const ash__bounds bounds = ash__bounds_around(transform[row].position, reach);
            if (ash__bounds_meet(&bounds, region)) {
                visit(user, &(proxy){it.entities[row], bounds, MACHINE});
            }
        }
    }

    for (ash_iter it = ash_iterate(world, self->targets[FRAGMENT]); ash_next(&it);) {
        const ash_fragment *fragment = ash_read(&it, ash_fragment);
        const ash_transform *transform = ash_read(&it, ash_transform);

        ASH_EACH(&it, row) {
            const ash__bounds bounds =
                ash__bounds_around(transform[row].position, reach_of(&fragment[row]));
            if (ash__bounds_meet(&bounds, region)) {
                visit(user, &(proxy){it.entities[row], bounds, FRAGMENT});
            }
        }
    }

    for (ash_iter it = ash_iterate(world, self->targets[SOLID]); ash_next(&it);) {
        const ash_solid *solid = ash_read(&it, ash_solid);
        const ash_transform *transform = ash_read(&it, ash_transform);

        ASH_EACH(&it, row) {
            const float reach = ash_vec3_length(solid[row].half_size) + 1;
            const ash__bounds bounds = ash__bounds_around(transform[row].position, reach);
            if (ash__bounds_meet(&bounds, region)) {
                visit(user, &(proxy){it.entities[row], bounds, SOLID});
            }
        }
    }
}

/* ---- The tree ---- */

static uint32_t count_targets(ash_world *world, const broad_phase *self) {
    return ash_count(world, self->targets[MACHINE]) + ash_count(world, self->targets[FRAGMENT]) +
           ash_count(world, self->targets[SOLID]);
}

static void keep_proxy(void *user, const proxy *entry) {
    broad_phase *self = user;
    self->proxies.items[self->proxies.count++] = *entry;
}

static void fill_tree(broad_phase *self) {
    const proxy *proxies = self->proxies.items;
    const uint32_t count = self->proxies.count;
    uint64_t *order = self->order.items;

    ash__bounds all = ash__no_bounds;
    for (uint32_t i = 0; i < count; i++) {
        ash__bounds_include(&all, &proxies[i].bounds);
    }
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (uint64_t)ash__morton_code(&proxies[i].bounds, &all) << 32 | i;
    }
    ash_sort(order, count, sizeof *order, ash__compare_keys);

    for (uint32_t i = 0; i < count; i++) {
        ash__bvh_add(&self->tree, i, proxies[(uint32_t)order[i]].bounds);
    }
    ash__bvh_refit(&self->tree);
}

/* Returns false when out of memory, which only makes queries slower. */
static bool build_tree(ash_world *world, broad_phase *self) {
    const ash_allocator *allocator = ash_world_allocator(world);
    const uint32_t count = count_targets(world, self);

    if (!ash_list_reserve(allocator, &self->proxies, count) ||
        !ash_list_reserve(allocator, &self->order, count) ||
        !ash_list_reserve(allocator, &self->found, count) ||
        !ash__bvh_reset(allocator, &self->tree, count)) {
        return false;
    }

    const ash__bounds everywhere = ash__bounds_around(ash_vec3_make(0, 0, 0), INFINITY);
    self->proxies.count = 0;
    test_each(world, self, &everywhere, keep_proxy, self);
    fill_tree(self);
    return true;
}

static void search_tree(broad_phase *self, const ash__bounds *region, uint32_t node) {
    if (!ash__bounds_meet(&self->tree.nodes.items[node], region)) {
        return;
    }
    if (node < self->tree.leaf_count) {
        search_tree(self, region, 2 * node);
        search_tree(self, region, 2 * node + 1);
        return;
    }

    const uint32_t first = (node - self->tree.leaf_count) * ASH__LEAF_ITEMS;
    for (uint32_t i = first; i < first + ASH__LEAF_ITEMS && i < self->proxies.count; i++) {
        const uint32_t number = (uint32_t)self->order.items[i];

        if (ash__bounds_meet(&self->proxies.items[number].bounds, region)) {
            self->found.items[self->found.count++] = number;
        }
    }
}

/* ---- The watch ---- */

/* Says whether a target has been written, or has come into play, since the last call. Each loop
 * goes to its end, because only a whole one makes the query forget the changes. */
static bool targets_changed(ash_world *world, const broad_phase *self) {
    bool changed = false;

    for (uint32_t kind = 0; kind < TARGET_KINDS; kind++) {
        for (ash_iter it = ash_iterate(world, self->changed[kind]); ash_next(&it);) {
            changed = true;
        }
    }
    return changed;
}

static void watch(ash_world *world, broad_phase *self) {
    const bool was_watching = self->watched != NULL;

    self->watched = count_targets(world, self) >= MIN_TARGETS ? world : NULL;
    if (self->watched && (targets_changed(world, self) || !was_watching)) {
        self->query_count = 0;
    }
}

static void survey(ash_iter *it) {
    watch(it->world, it->user);
}

void ash__broad_phase_freeze(ash_world *world, bool frozen) {
    broad_phase *self = ash_module_get(world, &ash__broad_phase_module);

    self->frozen = frozen;
    if (frozen) {
        watch(world, self);
    }
}

/* A parallel piece has a world of its own, and so never touches the tree. */
static bool tree_is_ready(ash_world *world, broad_phase *self) {
    if (self->watched != world) {
        return false;
    }
    if (self->query_count < QUERIES_BEFORE_TREE) {
        self->query_count++;
        return false;
    }

    const bool is_built = self->query_count > QUERIES_BEFORE_TREE;
    if ((!self->frozen && targets_changed(world, self)) ||
        (!is_built && !build_tree(world, self))) {
        self->watched = NULL;
        return false;
    }

    self->query_count = QUERIES_BEFORE_TREE + 1;
    return true;
}

/* ---- Queries ---- */

typedef struct region_query {
    const ash_world *world;
    ash_hit_filter filter;
    void (*visit)(void *user, const ash__target *target);
    void *user;
} region_query;

static bool is_ignored(const ash_world *world, const ash_hit_filter *filter, ash_entity entity) {
    for (uint32_t i = 0; i < filter->also_ignored_count; i++) {
        if (filter->also_ignored[i].bits == entity.bits) {
            return true;
        }
    }
    return (filter->only.bits && filter->only.bits != entity.bits) ||
           filter->ignored.bits == entity.bits ||
           (filter->ignored_team && filter->ignored_team == ash_team_of(world, entity));
}

static void offer(void *user, const proxy *entry) {
    const region_query *search = user;
    const ash_entity entity = entry->entity;
    if (is_ignored(search->world, &search->filter, entity)) {
        return;
    }

    static bool (*const openers[TARGET_KINDS])(const ash_world *, ash_entity, ash__target *) = {
        ash__target_of_machine, ash__target_of_fragment, ash__target_of_solid};
    ash__target target;
    if (openers[entry->kind](search->world, entity, &target)) {
        search->visit(search->user, &target);
    }
}

/* No stamp tells of a target that has left play. */
static bool is_in_play(const ash_world *world, const proxy *entry) {
    const ash_entity entity = entry->entity;

    return ash_active(world, entity) &&
           (entry->kind != MACHINE || ash_has(world, entity, ash_hull)) &&
           ash_group_state_of(world, ash_group_of(world, entity)) != ASH_GROUP_PARKED;
}

void ash__targets_visit(ash_world *world, ash__bounds region, const ash_hit_filter *filter,
                        void (*visit)(void *user, const ash__target *target), void *user) {
    broad_phase *self = ash_module_get(world, &ash__broad_phase_module);
    const ash_hit_filter everything = {.ignored_team = 0};
    region_query search = {world, filter ? *filter : everything, visit, user};
    if (!self) {
        return;
    }
    if (!tree_is_ready(world, self)) {
        test_each(world, self, &region, offer, &search);
        return;
    }

    self->found.count = 0;
    search_tree(self, &region, 1);

    /* Back into the order of the proxies, which is the order of test_each. */
    ash_sort(self->found.items, self->found.count, sizeof(uint64_t), ash__compare_keys);

    for (uint32_t i = 0; i < self->found.count; i++) {
        const proxy *entry = &self->proxies.items[self->found.items[i]];
        if (is_in_play(world, entry)) {
            offer(&search, entry);
        }
    }
}

/* ---- The part ---- */

static void forget(ash_world *world, void *memory) {
    broad_phase *self = memory;

    (void)world;
    self->watched = NULL;
}

static void restore(ash_world *world, void *memory, const void *data, size_t size) {
    (void)data;
    (void)size;
    forget(world, memory);
}

static void destroy(ash_world *world, void *memory) {
    const ash_allocator *allocator = ash_world_allocator(world);
    broad_phase *self = memory;

    ash_list_release(allocator, &self->proxies);
    ash_list_release(allocator, &self->order);
    ash_list_release(allocator, &self->found);
    ash_list_release(allocator, &self->tree.nodes);
}

/* An entity that could be two kinds of target is the first. */
#define MACHINE_TERMS(USE) .terms = {USE(ash_machine), USE(ash_transform), ASH_READ(ash_hull)}
#define FRAGMENT_TERMS(USE) .terms = {USE(ash_fragment), USE(ash_transform), ASH_NONE(ash_machine)}
#define SOLID_TERMS(USE)                                                                           \
    .terms = {USE(ash_solid), USE(ash_transform), ASH_NONE(ash_machine), ASH_NONE(ash_fragment)}

const ash_module ash__broad_phase_module = {
    .name = "machines.broad_phase",
    .size = sizeof(broad_phase),
    .queries = ASH_QUERIES(ASH_QUERY(broad_phase, targets[MACHINE], MACHINE_TERMS(ASH_READ)),
                           ASH_QUERY(broad_phase, targets[FRAGMENT], FRAGMENT_TERMS(ASH_READ)),
                           ASH_QUERY(broad_phase, targets[SOLID], SOLID_TERMS(ASH_READ)),
                           ASH_QUERY(broad_phase, changed[MACHINE], MACHINE_TERMS(ASH_CHANGED)),
                           ASH_QUERY(broad_phase, changed[FRAGMENT], FRAGMENT_TERMS(ASH_CHANGED)),
                           ASH_QUERY(broad_phase, changed[SOLID], SOLID_TERMS(ASH_CHANGED))),
    .systems = ASH_SYSTEMS({.name = "machines.survey",
                            .run = survey,
                            .role = ASH_PRESENTATION,
                            .before = {"?tree.tick", "machines.drive"}},
                           {.name = "machines.resurvey",
                            .run = survey,
                            .role = ASH_PRESENTATION,
                            .after = {"motion.integrate"}}),
    .destroy = destroy,
    .forget = forget,
    .restore = restore,
};
