/* runs.c: finds a blueprint's blocks by place. A tree of bounds over runs of blocks stands in for a
 * grid: it costs memory by the runs, and hands out rows in order, many at a time. */
#include "sim/machines/blueprint_private.h"

enum { RUNS_PER_LEAF = 4 };

static bool continues(ash_block_cell last, ash_block_cell cell) {
    return cell.x == last.x + 1 && cell.y == last.y && cell.z == last.z && cell.part == last.part;
}

/* Fills in `run_of`, and returns the number of runs. */
static uint32_t cut_runs(ash__plan *plan, const uint32_t *order) {
    uint32_t count = 0;
    uint32_t length = 0;

    for (uint32_t i = 0; i < plan->blueprint.block_count; i++) {
        if (i == 0 || length == ASH__LONGEST_RUN ||
            !continues(plan->cells[order[i - 1]], plan->cells[order[i]])) {
            count++;
            length = 0;
        }
        plan->run_of[order[i]] = count - 1;
        length++;
    }
    return count;
}

static void fill_runs(ash__plan *plan, const ash__model *model, const uint32_t *order) {
    for (uint32_t i = 0; i < model->count; i++) {
        ash__run *run = &plan->runs[plan->run_of[order[i]]];

        if (run->length == 0) {
            *run = (ash__run){plan->cells[order[i]], order[i], 0, model->islands[i]};
        }
        plan->most_strips += run->length++ % 2 == 0;
        plan->core_island_size += run->island == 0;
    }
}

/* Counts on from `count` the runs that touch a run across one face, and writes their links unless
 * `links` is NULL. */
static uint32_t link_face(const ash__plan *plan, uint32_t run, uint32_t face, ash__link *links,
                          uint32_t count) {
    const ash__run *own = &plan->runs[run];

    for (uint32_t place = 0; place < own->length;) {
        const uint32_t block = plan->neighbours[own->first + place].across[face];
        const uint32_t other = plan->run_of[block];
        if (other == run) {
            place++;
            continue;
        }

        const uint32_t there = block - plan->runs[other].first;
        const uint32_t common = ASH_MIN(place, there);
        if (links) {
            links[count] = (ash__link){other, (uint8_t)(place - common), (uint8_t)(there - common)};
        }
        count++;
        place += plan->runs[other].length - there;
    }
    return count;
}

static uint32_t link_runs(ash__plan *plan, ash__link *links) {
    uint32_t count = 0;

    for (uint32_t run = 0; run < plan->run_count; run++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            count = link_face(plan, run, face, links, count);
        }
        plan->link_starts[run + 1] = count;
    }
    return count;
}

static void fill_nodes(ash__plan *plan) {
    const ash__bounds empty = {{FLT_MAX, FLT_MAX, FLT_MAX}, {0, 0, 0}};

    for (uint32_t node = 0; node < 2 * plan->leaf_count; node++) {
        plan->nodes[node] = empty;
    }
    for (uint32_t i = 0; i < plan->run_count; i++) {
        const ash__bounds bounds = ash__run_bounds(&plan->runs[i]);
        ash__bounds_include(&plan->nodes[plan->leaf_count + i / RUNS_PER_LEAF], &bounds);
    }
    for (uint32_t node = 2 * plan->leaf_count - 1; node > 1; node--) {
        ash__bounds_include(&plan->nodes[node / 2], &plan->nodes[node]);
    }
}

bool ash__runs_build(const ash_allocator *allocator, const ash__model *model, const uint32_t *order,
                     ash__plan *plan) {
    plan->run_of = ash_obtain(allocator, model->count, sizeof *plan->run_of);
    if (!plan->run_of) {
        return false;
    }

    plan->run_count = cut_runs(plan, order);
    plan->leaf_count = 1;
    while (plan->leaf_count * RUNS_PER_LEAF < plan->run_count) {
        plan->leaf_count *= 2;
    }

    plan->runs = ash_obtain(allocator, plan->run_count, sizeof *plan->runs);
    plan->nodes = ash_obtain(allocator, 2 * plan->leaf_count, sizeof *plan->nodes);
    plan->link_starts = ash_obtain(allocator, plan->run_count + 1, sizeof *plan->link_starts);
    if (!plan->runs || !plan->nodes || !plan->link_starts) {
        return false;
    }
    fill_runs(plan, model, order);
    fill_nodes(plan);

    /* One spare, so that a model with no links still has an array. */
    plan->link_count = link_runs(plan, NULL);
    plan->links = ash_obtain(allocator, plan->link_count + 1, sizeof *plan->links);
    if (plan->links) {
        link_runs(plan, plan->links);
    }
    return plan->links != NULL;
}

void ash__runs_release(const ash_allocator *allocator, ash__plan *plan) {
    ash_release(allocator, plan->run_of, plan->blueprint.block_count, sizeof *plan->run_of);
    ash_release(allocator, plan->link_starts, plan->run_count + 1, sizeof *plan->link_starts);
    ash_release(allocator, plan->links, plan->link_count + 1, sizeof *plan->links);
    ash_release(allocator, plan->runs, plan->run_count, sizeof *plan->runs);
    ash_release(allocator, plan->nodes, 2 * plan->leaf_count, sizeof *plan->nodes);
}

static void visit_node(const ash__plan *plan, const ash__run_visitor *visitor, uint32_t node) {
    const ash__bounds *bounds = &plan->nodes[node];
    if (bounds->low[0] > bounds->high[0] || !visitor->enters(visitor->user, bounds)) {
        return;
    }

    if (node < plan->leaf_count) {
        visit_node(plan, visitor, 2 * node + visitor->from_the_top);
        visit_node(plan, visitor, 2 * node + !visitor->from_the_top);
        return;
    }

    const uint32_t first = (node - plan->leaf_count) * RUNS_PER_LEAF;
    const uint32_t end = ASH_MIN(first + RUNS_PER_LEAF, plan->run_count);
    for (uint32_t i = first; i < end; i++) {
        visitor->visit(visitor->user, &plan->runs[i]);
    }
}

void ash__runs_visit(const ash__plan *plan, const ash__run_visitor *visitor) {
    visit_node(plan, visitor, 1);
}
