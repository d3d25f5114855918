/* runs.c: finds a blueprint's blocks by place. A tree of bounds over runs of blocks stands in for a
 * grid: its memory follows the runs, and it hands out rows in order, many at a time. */
#include "sim/machines/machines/layout.h"

static bool continues(ash_block_cell last, ash_block_cell cell) {
    return cell.x == last.x + 1 && cell.y == last.y && cell.z == last.z && cell.part == last.part;
}

/* Fills in `run_of`, and returns the number of runs. */
static uint32_t cut_runs(ash__layout *layout, const uint32_t *order) {
    uint32_t count = 0;
    uint32_t length = 0;

    for (uint32_t i = 0; i < layout->blueprint.block_count; i++) {
        if (i == 0 || length == ASH__MAX_RUN ||
            !continues(layout->cells[order[i - 1]], layout->cells[order[i]])) {
            count++;
            length = 0;
        }
        layout->run_of[order[i]] = count - 1;
        length++;
    }
    return count;
}

static void fill_runs(ash__layout *layout, const ash__structure *model, const uint32_t *order) {
    for (uint32_t i = 0; i < model->count; i++) {
        ash__block_run *run = &layout->runs[layout->run_of[order[i]]];

        if (run->length == 0) {
            *run = (ash__block_run){layout->cells[order[i]], order[i], 0, model->islands[i]};
        }

        /* At worst every other block of a run is left. */
        layout->max_strips += run->length++ % 2 == 0;
        layout->core_island_size += run->island == 0;
    }
}

/* Counts on from `count` the runs that touch a run across one face, and writes their links unless
 * `links` is NULL. */
static uint32_t link_face(const ash__layout *layout, uint32_t run, uint32_t face,
                          ash__run_link *links, uint32_t count) {
    const ash__block_run *own = &layout->runs[run];

    for (uint32_t place = 0; place < own->length;) {
        const uint32_t block = layout->neighbours[own->first + place].across[face];
        const uint32_t other = layout->run_of[block];
        if (other == run) {
            place++;
            continue;
        }

        const uint32_t there = block - layout->runs[other].first;
        const uint32_t common = ASH_MIN(place, there);
        if (links) {
            links[count] =
                (ash__run_link){other, (uint8_t)(place - common), (uint8_t)(there - common)};
        }
        count++;
        place += layout->runs[other].length - there;
    }
    return count;
}

/* Runs twice: with no `links` to count them, and then to write them. */
static uint32_t link_runs(ash__layout *layout, ash__run_link *links) {
    uint32_t count = 0;

    for (uint32_t run = 0; run < layout->run_count; run++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            count = link_face(layout, run, face, links, count);
        }
        layout->link_starts[run + 1] = count;
    }
    return count;
}

bool ash__runs_build(const ash_allocator *allocator, const ash__structure *model,
                     const uint32_t *order, ash__layout *layout) {
    layout->run_of = ash_obtain(allocator, model->count, sizeof *layout->run_of);
    if (!layout->run_of) {
        return false;
    }

    layout->run_count = cut_runs(layout, order);
    layout->runs = ash_obtain(allocator, layout->run_count, sizeof *layout->runs);
    layout->link_starts = ash_obtain(allocator, layout->run_count + 1, sizeof *layout->link_starts);
    if (!layout->runs || !layout->link_starts ||
        !ash__bvh_reset(allocator, &layout->tree, layout->run_count)) {
        return false;
    }

    fill_runs(layout, model, order);
    for (uint32_t i = 0; i < layout->run_count; i++) {
        ash__bvh_add(&layout->tree, i, ash__run_bounds(&layout->runs[i]));
    }
    ash__bvh_refit(&layout->tree);

    /* One spare, so that a model with no links still has an array. */
    layout->link_count = link_runs(layout, NULL);
    layout->links = ash_obtain(allocator, layout->link_count + 1, sizeof *layout->links);
    if (layout->links) {
        link_runs(layout, layout->links);
    }
    return layout->links != NULL;
}

void ash__runs_release(const ash_allocator *allocator, ash__layout *layout) {
    ash_release(allocator, layout->run_of, layout->blueprint.block_count, sizeof *layout->run_of);
    ash_release(allocator, layout->link_starts, layout->run_count + 1, sizeof *layout->link_starts);
    ash_release(allocator, layout->links, layout->link_count + 1, sizeof *layout->links);
    ash_release(allocator, layout->runs, layout->run_count, sizeof *layout->runs);
    ash_list_release(allocator, &layout->tree.nodes);
}

static void visit_node(const ash__layout *layout, const ash__run_visitor *visitor, uint32_t node) {
    const ash__bounds *bounds = &layout->tree.nodes.items[node];
    if (bounds->low[0] > bounds->high[0] || !visitor->enters(visitor->user, bounds)) {
        return;
    }

    if (node < layout->tree.leaf_count) {
        visit_node(layout, visitor, 2 * node + visitor->from_the_top);
        visit_node(layout, visitor, 2 * node + !visitor->from_the_top);
        return;
    }

    const uint32_t first = (node - layout->tree.leaf_count) * ASH__LEAF_ITEMS;
    const uint32_t end = ASH_MIN(first + ASH__LEAF_ITEMS, layout->run_count);
    for (uint32_t i = first; i < end; i++) {
        visitor->visit(visitor->user, &layout->runs[i]);
    }
}

void ash__runs_visit(const ash__layout *layout, const ash__run_visitor *visitor) {
    visit_node(layout, visitor, 1);
}
