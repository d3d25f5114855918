/* islands.c: an island is a set of dynamic bodies whose bounds meet. It sleeps once all of them
 * have rested, and a body's rest ends when the digest of its surroundings changes. So islands are
 * found afresh in each tick, and nothing that disturbs a sleeper has to say so. */
#include "sim/physics/physics/islands.h"

#include "sim/physics/physics/bodies.h"

enum { STEPS_BETWEEN_SORTS = 32 };

/* ---- The tree ---- */

static bool sort_bodies(ash__physics *self) {
    const uint32_t count = self->bodies.count - 1;
    if (self->order.count == count && self->step_count % STEPS_BETWEEN_SORTS != 0) {
        return true;
    }
    if (!ash_list_reserve(self->stage.allocator, &self->order, count) ||
        !ash_list_reserve(self->stage.allocator, &self->found, count)) {
        return false;
    }

    ash__bounds all = ash__no_bounds;
    for (uint32_t i = 1; i <= count; i++) {
        ash__bounds_include(&all, &self->bodies.items[i].bounds);
    }
    for (uint32_t i = 1; i <= count; i++) {
        self->order.items[i - 1] =
            (uint64_t)ash__morton_code(&self->bodies.items[i].bounds, &all) << 32 | i;
    }

    ash_sort(self->order.items, count, sizeof(uint64_t), ash__compare_keys);
    self->order.count = count;
    return true;
}

static bool build_tree(ash__physics *self) {
    if (!sort_bodies(self) ||
        !ash__bvh_reset(self->stage.allocator, &self->tree, self->order.count)) {
        return false;
    }

    for (uint32_t i = 0; i < self->order.count; i++) {
        ash__bvh_add(&self->tree, i, self->bodies.items[(uint32_t)self->order.items[i]].bounds);
    }
    ash__bvh_refit(&self->tree);
    return true;
}

static void search(ash__physics *self, const ash__bounds *region, uint32_t node) {
    if (node < self->tree.leaf_count) {
        for (uint32_t child = 2 * node; child < 2 * node + 2; child++) {
            if (ash__bounds_meet(&self->tree.nodes.items[child], region)) {
                search(self, region, child);
            }
        }
        return;
    }

    const uint32_t first = (node - self->tree.leaf_count) * ASH__LEAF_ITEMS;
    for (uint32_t i = first; i < first + ASH__LEAF_ITEMS && i < self->order.count; i++) {
        const uint32_t number = (uint32_t)self->order.items[i];

        if (ash__bounds_meet(&self->bodies.items[number].bounds, region)) {
            self->found.items[self->found.count++] = number;
        }
    }
}

/* ---- Encounters ---- */

/* Of two dynamic bodies, the first is the one with the lower handle, wherever its row goes. */
static bool list_encounters_of(ash__physics *self, uint32_t number) {
    const ash__rigid *body = &self->bodies.items[number];

    self->found.count = 0;
    search(self, &body->bounds, 1);
    ash_sort(self->found.items, self->found.count, sizeof(uint64_t), ash__compare_keys);

    for (uint32_t i = 0; i < self->found.count; i++) {
        const ash__encounter both = {{number, (uint32_t)self->found.items[i]}};
        const ash__rigid *other = &self->bodies.items[both.bodies[1]];

        const bool counts = other->is_dynamic
                                ? other->entity.bits > body->entity.bits
                                : other->mass > 0 && other->carrier.bits != body->entity.bits;
        if (counts && !ash_list_push(self->stage.allocator, &self->encounters, both)) {
            return false;
        }
    }
    return true;
}

static bool list_encounters(ash__physics *self) {
    bool listed = build_tree(self);

    self->encounters.count = 0;
    for (uint32_t i = 0; listed && i < self->bodies.count; i++) {
        listed = !self->bodies.items[i].is_dynamic || list_encounters_of(self, i);
    }
    return listed;
}

/* A body that is rammed may go as far as the other within the tick. Returns whether any might. */
static bool widen_rammed(ash__physics *self) {
    bool widened = false;

    for (uint32_t i = 0; i < 2 * self->encounters.count; i++) {
        const uint32_t *numbers = self->encounters.items[i / 2].bodies;
        ash__rigid *body = &self->bodies.items[numbers[i % 2]];
        const v4 closing =
            v4_sub(self->bodies.items[numbers[1 - i % 2]].velocity.linear, body->velocity.linear);
        const v4 travel = v4_scale(closing, self->stage.tick);

        if (body->is_dynamic && v4_most(v4_abs(travel)) > 2 * body->collider->radius) {
            for (uint32_t axis = 0; axis < 3; axis++) {
                body->bounds.low[axis] += ASH_MIN(travel.at[axis], 0);
                body->bounds.high[axis] += ASH_MAX(travel.at[axis], 0);
            }
            widened = true;
        }
    }
    return widened;
}

/* ---- Islands ---- */

static uint32_t root_of(ash__rigid *bodies, uint32_t number) {
    while (bodies[number].island != number) {
        number = bodies[number].island = bodies[bodies[number].island].island;
    }
    return number;
}

static void join_bodies(ash__physics *self) {
    ash__rigid *bodies = self->bodies.items;

    for (uint32_t i = 0; i < self->bodies.count; i++) {
        bodies[i].island = i;
        bodies[i].first_pair = bodies[i].island_number = ASH__NOWHERE;
    }

    for (uint32_t i = 0; i < self->encounters.count; i++) {
        const uint32_t *both = self->encounters.items[i].bodies;

        bodies[both[0]].surroundings += bodies[both[1]].digest;
        if (bodies[both[1]].is_dynamic) {
            const uint32_t root = root_of(bodies, both[0]);

            bodies[both[1]].surroundings += bodies[both[0]].digest;
            bodies[root_of(bodies, both[1])].island = root;
        }
    }
}

/* Starts an island for each root that has a restless body. */
static bool list_islands(ash__physics *self) {
    ash__rigid *bodies = self->bodies.items;

    self->islands.count = 0;
    for (uint32_t i = 0; i < self->bodies.count; i++) {
        ash__rigid *body = &bodies[i];
        ash__rigid *root = &bodies[root_of(bodies, i)];

        if (body->surroundings != body->state.surroundings) {
            body->state.rest = 0;
        }
        if (body->is_dynamic && !(body->state.rest >= ASH__SLEEP_SECONDS) &&
            root->island_number == ASH__NOWHERE) {
            root->island_number = self->islands.count;

            if (!ash_list_push(self->stage.allocator, &self->islands,
                               (ash__island){ASH__NOWHERE, ASH__NOWHERE})) {
                return false;
            }
        }
    }
    return true;
}

/* Returns NULL if it sleeps. */
static ash__island *island_of(ash__physics *self, uint32_t body) {
    const uint32_t number = self->bodies.items[root_of(self->bodies.items, body)].island_number;
    return number == ASH__NOWHERE ? NULL : &self->islands.items[number];
}

/* The pair goes to the front of its island's list, and of each of its dynamic bodies'. */
static void add_pair(ash__physics *self, ash__island *island, uint32_t first, uint32_t second,
                     bool with_walls) {
    const uint32_t number = self->pairs.count++;
    ash__pair *pair = &self->pairs.items[number];

    *pair = (ash__pair){{first, second}, with_walls, .next_in_island = island->first_pair};
    island->first_pair = number;

    for (uint32_t side = 0; side < 2; side++) {
        ash__rigid *body = &self->bodies.items[pair->bodies[side]];

        pair->next_of_body[side] = body->first_pair;
        body->first_pair = body->is_dynamic ? number : ASH__NOWHERE;
    }
}

/* The ground is solved last, so that it has the last word. */
static void fill_islands(const ash_world *world, ash__physics *self) {
    self->pairs.count = 0;

    for (uint32_t i = self->bodies.count; i-- > 0;) {
        ash__island *island = island_of(self, i);

        if (island) {
            ash__body_awaken(world, &self->stage, &self->bodies.items[i]);
            self->bodies.items[i].next_in_island = island->first_body;
            island->first_body = i;
            add_pair(self, island, i, ASH__GROUND, false);
            add_pair(self, island, i, ASH__GROUND, true);
        }
    }

    for (uint32_t i = self->encounters.count; i-- > 0;) {
        const uint32_t *both = self->encounters.items[i].bodies;
        ash__island *island = island_of(self, both[0]);

        if (island) {
            add_pair(self, island, both[0], both[1], false);
        }
    }
}

ash_status ash__islands_find(const ash_world *world, ash__physics *self) {
    if (!list_encounters(self) || (widen_rammed(self) && !list_encounters(self))) {
        return ASH_NO_MEMORY;
    }
    join_bodies(self);

    if (!list_islands(self) ||
        !ash_list_reserve(self->stage.allocator, &self->pairs,
                          self->encounters.count + 2 * (size_t)self->bodies.count)) {
        return ASH_NO_MEMORY;
    }

    self->stage.pairs = self->pairs.items;
    fill_islands(world, self);
    return ASH_OK;
}
