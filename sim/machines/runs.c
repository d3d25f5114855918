/* runs.c: finds a blueprint's blocks by place. A tree of bounds over runs of blocks stands in for a
 * grid: it costs memory by the runs, and hands out rows in order, many at a time. */
#include "sim/machines/blueprint_private.h"

enum { RUNS_PER_LEAF = 4 };

static bool continues(ash_block_cell last, ash_block_cell cell) {
    return cell.x == last.x + 1 && cell.y == last.y && cell.z == last.z && cell.part == last.part;
}

/* Returns the number of runs, and writes them unless `runs` is NULL. */
static uint32_t cut_runs(const ash__plan *plan, const uint32_t *order, ash__run *runs) {
    uint32_t count = 0;

    for (uint32_t i = 0; i < plan->blueprint.block_count; i++) {
        const ash_block_cell cell = plan->cells[order[i]];
        if (i == 0 || !continues(plan->cells[order[i - 1]], cell)) {
            if (runs) {
                runs[count] = (ash__run){.start = cell, .first = order[i]};
            }
            count++;
        }

        if (runs) {
            runs[count - 1].length++;
        }
    }
    return count;
}

ash__bounds ash__run_bounds(const ash__run *run) {
    const float x = run->start.x;
    const float y = run->start.y;
    const float z = run->start.z;

    return (ash__bounds){{x, y, z}, {x + (float)run->length, y + 1, z + 1}};
}

static void include(ash__bounds *bounds, const ash__bounds *other) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        bounds->low[axis] = ASH__MIN(bounds->low[axis], other->low[axis]);
        bounds->high[axis] = ASH__MAX(bounds->high[axis], other->high[axis]);
    }
}

static void fill_nodes(ash__plan *plan) {
    const ash__bounds empty = {{FLT_MAX, FLT_MAX, FLT_MAX}, {0, 0, 0}};

    for (uint32_t node = 0; node < 2 * plan->leaf_count; node++) {
        plan->nodes[node] = empty;
    }
    for (uint32_t i = 0; i < plan->run_count; i++) {
        const ash__bounds bounds = ash__run_bounds(&plan->runs[i]);
        include(&plan->nodes[plan->leaf_count + i / RUNS_PER_LEAF], &bounds);
    }
    for (uint32_t node = 2 * plan->leaf_count - 1; node > 1; node--) {
        include(&plan->nodes[node / 2], &plan->nodes[node]);
    }
}

bool ash__runs_build(const ash_allocator *allocator, const uint32_t *order, ash__plan *plan) {
    plan->run_count = cut_runs(plan, order, NULL);
    plan->leaf_count = 1;
    while (plan->leaf_count * RUNS_PER_LEAF < plan->run_count) {
        plan->leaf_count *= 2;
    }

    plan->runs = ash__obtain(allocator, plan->run_count, sizeof *plan->runs);
    plan->nodes = ash__obtain(allocator, 2 * plan->leaf_count, sizeof *plan->nodes);
    if (!plan->runs || !plan->nodes) {
        return false;
    }

    cut_runs(plan, order, plan->runs);
    fill_nodes(plan);
    return true;
}

void ash__runs_release(const ash_allocator *allocator, ash__plan *plan) {
    ash__release(allocator, plan->runs, plan->run_count, sizeof *plan->runs);
    ash__release(allocator, plan->nodes, 2 * plan->leaf_count, sizeof *plan->nodes);
}

static void visit_node(const ash__plan *plan, const ash__run_visitor *visitor, uint32_t node) {
    const ash__bounds *bounds = &plan->nodes[node];
    if (bounds->low[0] > bounds->high[0] || !visitor->enters(visitor->user, bounds)) {
        return;
    }

    if (node < plan->leaf_count) {
        visit_node(plan, visitor, 2 * node);
        visit_node(plan, visitor, 2 * node + 1);
        return;
    }

    const uint32_t first = (node - plan->leaf_count) * RUNS_PER_LEAF;
    const uint32_t end = ASH__MIN(first + RUNS_PER_LEAF, plan->run_count);
    for (uint32_t i = first; i < end; i++) {
        visitor->visit(visitor->user, &plan->runs[i]);
    }
}

void ash__runs_visit(const ash__plan *plan, const ash__run_visitor *visitor) {
    visit_node(plan, visitor, 1);
}
