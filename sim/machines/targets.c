/* targets.c: finds the machines and solids near a region, through a tree of bounds when there are
 * many, and otherwise by looking at each. Both ways give the same targets in the same order.
 *
 * A write is stamped when its pointer is handed out, and a pointer lasts for one system. So a watch
 * begins only in the module's own systems, where nobody holds one, and the tree may be trusted
 * until the next stamp. It is built only once a watch has had enough queries to pay for it. */
#include "sim/machines/machines_private.h"

enum { LEAST_TARGETS = 48, QUERIES_BEFORE_TREE = 8, TARGETS_PER_LEAF = 4, CURVE_BITS = 10 };

/* ---- One target ---- */

static float scale_of(const ash_machine *machine) {
    return machine->block_size > 0 ? machine->block_size : 1;
}

static ash__target make_machine_target(ash_entity entity, const ash__plan *plan,
                                       const ash_machine *machine, const ash_transform *transform) {
    const ash__bounds bounds = plan->nodes[1];

    return (ash__target){.entity = entity,
                         .plan = plan,
                         .bounds = bounds,
                         .transform = *transform,
                         .origin = {bounds.high[0] / 2, bounds.high[1] / 2, 0},
                         .scale = scale_of(machine)};
}

bool ash__target_of_machine(const ash_world *world, ash_entity machine, ash__target *target) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const ash_transform *transform = ash_get(world, machine, ash_transform);
    const ash__plan *plan = state ? ash__plan_get(world, state->blueprint) : NULL;
    if (!plan || !transform) {
        return false;
    }

    *target = make_machine_target(machine, plan, state, transform);
    return true;
}

static bool target_of_solid(const ash_world *world, ash_entity entity, ash__target *target) {
    const ash_solid *solid = ash_get(world, entity, ash_solid);
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    if (!solid || !transform || ash_has(world, entity, ash_machine)) {
        return false;
    }

    const ash_vec3 half = solid->half_size;
    *target = (ash__target){.entity = entity,
                            .bounds = {{-half.x, -half.y, -half.z}, {half.x, half.y, half.z}},
                            .transform = *transform,
                            .scale = 1};
    return true;
}

ash__bounds ash__bounds_around(ash_vec3 centre, float reach) {
    return (ash__bounds){{centre.x - reach, centre.y - reach, centre.z - reach},
                         {centre.x + reach, centre.y + reach, centre.z + reach}};
}

/* False where either has a NaN. */
static ASH__HOT bool bounds_meet(const ash__bounds *a, const ash__bounds *b) {
    bool meet = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        meet &= a->low[axis] <= b->high[axis];
        meet &= b->low[axis] <= a->high[axis];
    }
    return meet;
}

/* ---- Looking at each ---- */

typedef void sighting_visitor(void *user, const ash__sighting *sighting);

/* Visits those that may reach into the region, in the order that every query promises. */
static void look_at_each(ash_world *world, const ash__machines *self, const ash__bounds *region,
                         sighting_visitor *visit, void *user) {
    ash_asset blueprint = {0};
    const ash__plan *plan = NULL;

    for (ash_iter it = ash_iterate(world, self->queries[ASH__BUILT_MACHINES]); ash_next(&it);) {
        const ash_machine *machine = ash_read(&it, ash_machine);
        const ash_transform *transform = ash_read(&it, ash_transform);

        ASH_EACH(&it, row) {
            if (machine[row].blueprint.bits != blueprint.bits) {
                blueprint = machine[row].blueprint;
                plan = ash__plan_get(world, blueprint);
            }

            const float reach = plan ? plan->reach * scale_of(&machine[row]) : NAN;
            const ash__bounds bounds = ash__bounds_around(transform[row].position, reach);
            if (bounds_meet(&bounds, region)) {
                visit(user, &(ash__sighting){it.entities[row], bounds, false});
            }
        }
    }

    for (ash_iter it = ash_iterate(world, self->queries[ASH__SOLIDS]); ash_next(&it);) {
        const ash_solid *solid = ash_read(&it, ash_solid);
        const ash_transform *transform = ash_read(&it, ash_transform);

        ASH_EACH(&it, row) {
            const float reach = ash_vec3_length(solid[row].half_size) + 1;
            const ash__bounds bounds = ash__bounds_around(transform[row].position, reach);
            if (bounds_meet(&bounds, region)) {
                visit(user, &(ash__sighting){it.entities[row], bounds, true});
            }
        }
    }
}

/* ---- The tree ---- */

static const ash__bounds nowhere = {{INFINITY, INFINITY, INFINITY},
                                    {-INFINITY, -INFINITY, -INFINITY}};

static uint32_t count_targets(ash_world *world, const ash__machines *self) {
    return ash_count(world, self->queries[ASH__BUILT_MACHINES]) +
           ash_count(world, self->queries[ASH__SOLIDS]);
}

static void keep_sighting(void *user, const ash__sighting *sighting) {
    ash__survey *survey = user;
    survey->sightings.items[survey->sightings.count++] = *sighting;
}

/* Returns the place of a box along a curve that fills `all`, and keeps near things together. */
static uint32_t place_on_curve(const ash__bounds *box, const ash__bounds *all) {
    const float top = (1 << CURVE_BITS) - 1;
    const float side = ASH_MAX(all->high[0] - all->low[0],
                               ASH_MAX(all->high[1] - all->low[1], all->high[2] - all->low[2]));
    uint32_t place = 0;

    for (uint32_t axis = 0; axis < 3; axis++) {
        const float share = side > 0 ? (box->low[axis] - all->low[axis]) / side : 0;
        uint32_t bits = (uint32_t)ash_clamp(share * top, 0, top);

        /* Spreads the bits out to every third place. */
        bits = (bits | bits << 16) & 0x030000ffU;
        bits = (bits | bits << 8) & 0x0300f00fU;
        bits = (bits | bits << 4) & 0x030c30c3U;
        bits = (bits | bits << 2) & 0x09249249U;
        place |= bits << axis;
    }
    return place;
}

static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void fill_tree(ash__survey *survey) {
    const ash__sighting *sightings = survey->sightings.items;
    const uint32_t count = survey->sightings.count;
    ash__bounds *nodes = survey->nodes.items;
    uint64_t *order = survey->order.items;

    ash__bounds all = nowhere;
    for (uint32_t i = 0; i < count; i++) {
        ash__bounds_include(&all, &sightings[i].bounds);
    }
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (uint64_t)place_on_curve(&sightings[i].bounds, &all) << 32 | i;
    }
    ash_sort(order, count, sizeof *order, compare_keys);

    for (uint32_t node = 0; node < 2 * survey->leaf_count; node++) {
        nodes[node] = nowhere;
    }
    for (uint32_t i = 0; i < count; i++) {
        ash__bounds_include(&nodes[survey->leaf_count + i / TARGETS_PER_LEAF],
                            &sightings[(uint32_t)order[i]].bounds);
    }
    for (uint32_t node = 2 * survey->leaf_count - 1; node > 1; node--) {
        ash__bounds_include(&nodes[node / 2], &nodes[node]);
    }
}

/* Gives false when out of memory, which only makes queries slower. */
static bool build_tree(ash_world *world, ash__machines *self) {
    ash__survey *survey = &self->survey;
    const uint32_t count = count_targets(world, self);

    survey->leaf_count = 1;
    while (survey->leaf_count * TARGETS_PER_LEAF < count) {
        survey->leaf_count *= 2;
    }
    if (!ash_list_reserve(&self->allocator, &survey->sightings, count) ||
        !ash_list_reserve(&self->allocator, &survey->order, count) ||
        !ash_list_reserve(&self->allocator, &survey->found, count) ||
        !ash_list_reserve(&self->allocator, &survey->nodes, 2 * (size_t)survey->leaf_count)) {
        return false;
    }

    const ash__bounds everywhere = ash__bounds_around(ash_vec3_make(0, 0, 0), INFINITY);
    survey->sightings.count = 0;
    look_at_each(world, self, &everywhere, keep_sighting, survey);
    fill_tree(survey);
    return true;
}

static void search_tree(ash__survey *survey, const ash__bounds *region, uint32_t node) {
    if (!bounds_meet(&survey->nodes.items[node], region)) {
        return;
    }
    if (node < survey->leaf_count) {
        search_tree(survey, region, 2 * node);
        search_tree(survey, region, 2 * node + 1);
        return;
    }

    const uint32_t first = (node - survey->leaf_count) * TARGETS_PER_LEAF;
    for (uint32_t i = first; i < first + TARGETS_PER_LEAF && i < survey->sightings.count; i++) {
        const uint32_t number = (uint32_t)survey->order.items[i];

        if (bounds_meet(&survey->sightings.items[number].bounds, region)) {
            survey->found.items[survey->found.count++] = number;
        }
    }
}

void ash__survey_release(ash__machines *self) {
    ash_list_release(&self->allocator, &self->survey.sightings);
    ash_list_release(&self->allocator, &self->survey.order);
    ash_list_release(&self->allocator, &self->survey.found);
    ash_list_release(&self->allocator, &self->survey.nodes);
}

/* ---- The watch ---- */

/* Says whether a target has been written, or has come into play, since the last call. */
static bool targets_changed(ash_world *world, const ash__machines *self) {
    bool changed = false;

    for (uint32_t query = ASH__CHANGED_MACHINES; query <= ASH__CHANGED_SOLIDS; query++) {
        for (ash_iter it = ash_iterate(world, self->queries[query]); ash_next(&it);) {
            changed = true;
        }
    }
    return changed;
}

void ash__survey_watch(ash_world *world, ash__machines *self) {
    ash__survey *survey = &self->survey;
    const bool was_watching = survey->watched != NULL;

    survey->watched = count_targets(world, self) >= LEAST_TARGETS ? world : NULL;
    if (survey->watched && (targets_changed(world, self) || !was_watching)) {
        survey->query_count = 0;
    }
}

void ash__run_survey(ash_iter *it) {
    ash__survey_watch(it->world, it->user);
}

/* A parallel piece has a world of its own, and so never touches the survey. */
static bool tree_is_ready(ash_world *world, ash__machines *self) {
    ash__survey *survey = &self->survey;
    if (survey->watched != world) {
        return false;
    }
    if (survey->query_count < QUERIES_BEFORE_TREE) {
        survey->query_count++;
        return false;
    }

    const bool is_built = survey->query_count > QUERIES_BEFORE_TREE;
    if ((!survey->nothing_moves && targets_changed(world, self)) ||
        (!is_built && !build_tree(world, self))) {
        survey->watched = NULL;
        return false;
    }

    survey->query_count = QUERIES_BEFORE_TREE + 1;
    return true;
}

/* ---- Queries ---- */

typedef struct inquiry {
    const ash_world *world;
    ash_hit_filter filter;
    void (*visit)(void *user, const ash__target *target);
    void *user;
} inquiry;

static void offer(void *user, const ash__sighting *sighting) {
    const inquiry *search = user;
    const ash_hit_filter *filter = &search->filter;
    const ash_entity entity = sighting->entity;
    if ((filter->only.bits && filter->only.bits != entity.bits) ||
        filter->ignored.bits == entity.bits ||
        (filter->ignored_team && filter->ignored_team == ash_team_of(search->world, entity))) {
        return;
    }

    ash__target target;
    if (sighting->is_solid ? target_of_solid(search->world, entity, &target)
                           : ash__target_of_machine(search->world, entity, &target)) {
        search->visit(search->user, &target);
    }
}

/* No stamp tells of a target that has left play. */
static bool is_in_play(const ash_world *world, const ash__sighting *sighting) {
    const ash_entity entity = sighting->entity;

    return ash_active(world, entity) && (sighting->is_solid || ash_has(world, entity, ash_hull)) &&
           ash_group_state_of(world, ash_group_of(world, entity)) != ASH_GROUP_PARKED;
}

void ash__targets_visit(ash_world *world, ash__bounds region, const ash_hit_filter *filter,
                        void (*visit)(void *user, const ash__target *target), void *user) {
    ash__machines *self = ash__machines_require(world, NULL);
    const ash_hit_filter everything = {.ignored_team = 0};
    inquiry search = {world, filter ? *filter : everything, visit, user};
    if (!self) {
        return;
    }
    if (!tree_is_ready(world, self)) {
        look_at_each(world, self, &region, offer, &search);
        return;
    }

    ash__survey *survey = &self->survey;
    survey->found.count = 0;
    search_tree(survey, &region, 1);
    ash_sort(survey->found.items, survey->found.count, sizeof(uint64_t), compare_keys);

    for (uint32_t i = 0; i < survey->found.count; i++) {
        const ash__sighting *sighting = &survey->sightings.items[survey->found.items[i]];
        if (is_in_play(world, sighting)) {
            offer(&search, sighting);
        }
    }
}
