/* connectivity.c: finds the blocks that a wound cuts off, and those that a repair may bring back.
 * Between calls, every living block is joined to the anchor of its island.
 *
 * So each piece that a wound leaves has a block beside the wound, and no flood fill is needed. A
 * search starts from each such place; they take turns, and merge where they meet. One that runs out
 * of blocks has found a whole piece. When only one is open and no other has the anchor, that one
 * has it, and need go no further: the cost is that of the pieces that fall, and of getting round
 * the wound.
 *
 * A turn takes a strip: the unbroken living blocks of one run, as the bits of one word. */
#include "sim/machines/machines/connectivity.h"

#define NONE UINT32_MAX

/* One of the searches that spread from a wound. */
typedef struct search_state {
    uint32_t parent; /* The search that it has merged into, or itself. */
    uint32_t island;
    uint32_t head; /* Its queue of strips. */
    uint32_t tail;
    bool closed;   /* It has been through all that it can reach. */
    bool anchored; /* It has been through the anchor. */
} search_state;

/* Living blocks that follow each other in one run. */
typedef struct block_strip {
    uint64_t blocks; /* A bit for each, from the run's first. */
    uint32_t run;
    uint32_t search; /* The one that reached it first. */
    uint32_t next;   /* In that search's queue. */
} block_strip;

typedef struct strip_range {
    uint32_t first;
    uint32_t end;
} strip_range;

typedef struct island_state {
    uint32_t open_searches;
    bool anchor_enclosed; /* A closed search has the anchor. */
} island_state;

/* No array has more items than there can be strips. `strips_of_run` and `islands` are all zero
 * between wounds. */
typedef struct wound {
    const ash__hull *hull;
    const ash__layout *layout;
    bool core_lost; /* Then all of island 0 falls, and is not searched. */

    block_strip *strips; /* Of the runs visited. */
    uint32_t strip_count;
    strip_range *strips_of_run;

    search_state *searches; /* In the order started. */
    uint32_t search_count;
    uint32_t *turns; /* The searches that still take turns. */
    island_state *islands;
} wound;

_Static_assert(sizeof(block_strip) + sizeof(strip_range) + sizeof(search_state) + sizeof(uint32_t) +
                       sizeof(island_state) <=
                   ASH__SEARCH_BYTES,
               "the arrays fit in the scratch memory");

/* ---- Strips ---- */

/* Returns the run's strips, cutting it up on the first visit. A dead run has one, empty. */
static ASH__HOT strip_range strips_of(wound *hit, uint32_t run) {
    strip_range *strips = &hit->strips_of_run[run];
    if (strips->end > 0) {
        return *strips;
    }

    uint64_t left = ash__living_in_run(hit->hull, &hit->layout->runs[run]);
    strips->first = hit->strip_count;
    do {
        /* Adding the lowest bit carries through the lowest strip, and clears it. */
        const uint64_t rest = left & (left + (left & (0 - left)));

        hit->strips[hit->strip_count++] = (block_strip){left ^ rest, run, NONE, NONE};
        left = rest;
    } while (left);

    strips->end = hit->strip_count;
    return *strips;
}

/* Turns blocks of a run into those that they touch in the linked one. */
static ASH__HOT uint64_t across(const ash__run_link *link, uint64_t blocks) {
    return blocks >> link->down << link->up;
}

/* ---- Searches ---- */

/* Union-find, with path halving. */
static ASH__HOT uint32_t root_of(search_state *searches, uint32_t search) {
    while (searches[search].parent != search) {
        searches[search].parent = searches[searches[search].parent].parent;
        search = searches[search].parent;
    }
    return search;
}

/* Appends a chain of strips to a search's queue. */
static ASH__HOT void append(wound *hit, search_state *search, uint32_t head, uint32_t tail) {
    if (search->head == NONE) {
        search->head = head;
    } else {
        hit->strips[search->tail].next = head;
    }
    search->tail = tail;
}

static ASH__HOT void visit(wound *hit, uint32_t search, uint32_t strip) {
    hit->strips[strip].search = search;
    append(hit, &hit->searches[search], strip, strip);
}

/* Starts a search from each strip of the run that has one of the blocks, and no search yet. */
static ASH__HOT void start_from(wound *hit, uint32_t run, uint64_t blocks) {
    const strip_range strips = strips_of(hit, run);

    for (uint32_t i = strips.first; i < strips.end; i++) {
        const block_strip *strip = &hit->strips[i];
        if (!(strip->blocks & blocks) || strip->search != NONE) {
            continue;
        }

        const uint32_t search = hit->search_count++;
        const uint32_t island = hit->layout->runs[run].island;
        hit->searches[search] = (search_state){search, island, NONE, NONE, false, false};
        hit->turns[search] = search;
        hit->islands[island].open_searches++;
        visit(hit, search, i);
    }
}

static void start_beside(wound *hit, uint32_t run, uint64_t destroyed) {
    const ash__layout *layout = hit->layout;
    if (layout->runs[run].island == 0 && hit->core_lost) {
        return;
    }

    start_from(hit, run, destroyed << 1 | destroyed >> 1);
    for (uint32_t i = layout->link_starts[run]; i < layout->link_starts[run + 1]; i++) {
        const uint64_t touched = across(&layout->links[i], destroyed);
        if (touched) {
            start_from(hit, layout->links[i].run, touched);
        }
    }
}

/* Gathers the destroyed rows into a word for each run, and starts searches beside those. */
static void start_searches(wound *hit, const ash__selection *destroyed) {
    const ash__layout *layout = hit->layout;

    for (uint32_t part = 0; part < layout->blueprint.part_count; part++) {
        const uint32_t first = layout->parts[part].first;
        const uint32_t *row = destroyed->rows + first;
        const uint32_t *const end = row + destroyed->counts[part];

        while (row < end) {
            const uint32_t run = layout->run_of[first + *row];
            const uint32_t first_row = layout->runs[run].first - first;
            const uint32_t length = layout->runs[run].length;
            uint64_t blocks = 0;

            for (; row < end && *row - first_row < length; row++) {
                blocks |= UINT64_C(1) << (*row - first_row);
            }
            start_beside(hit, run, blocks);
        }
    }
}

/* A closed search has met all its neighbours, so `other` is open. */
static ASH__HOT void merge(wound *hit, uint32_t search, uint32_t other) {
    search_state *own = &hit->searches[search];
    search_state *absorbed = &hit->searches[other];

    absorbed->parent = search;
    own->anchored |= absorbed->anchored;
    append(hit, own, absorbed->head, absorbed->tail);
    hit->islands[own->island].open_searches--;
}

static ASH__HOT void spread_to(wound *hit, uint32_t search, uint32_t run, uint64_t blocks) {
    const strip_range strips = strips_of(hit, run);

    for (uint32_t i = strips.first; i < strips.end; i++) {
        const block_strip *strip = &hit->strips[i];
        if (!(strip->blocks & blocks)) {
            continue;
        }

        if (strip->search == NONE) {
            visit(hit, search, i);
            continue;
        }
        const uint32_t other = root_of(hit->searches, strip->search);
        if (other != search) {
            merge(hit, search, other);
        }
    }
}

static void take_turn(wound *hit, uint32_t search) {
    const ash__layout *layout = hit->layout;
    search_state *own = &hit->searches[search];
    const block_strip strip = hit->strips[own->head];
    const uint32_t to_anchor = layout->anchors[own->island] - layout->runs[strip.run].first;

    own->head = strip.next;
    own->anchored |= to_anchor < 64 && (strip.blocks >> to_anchor & 1);
    for (uint32_t i = layout->link_starts[strip.run]; i < layout->link_starts[strip.run + 1]; i++) {
        const uint64_t touched = across(&layout->links[i], strip.blocks);
        if (touched) {
            spread_to(hit, search, layout->links[i].run, touched);
        }
    }

    if (own->head == NONE) {
        own->closed = true;
        hit->islands[own->island].open_searches--;
        hit->islands[own->island].anchor_enclosed |= own->anchored;
    }
}

/* True when the island's last open search must be the one with the anchor. */
static bool is_settled(const wound *hit, uint32_t island) {
    const island_state *state = &hit->islands[island];

    return state->open_searches == 1 && !state->anchor_enclosed &&
           ash__hull_alive(hit->hull, hit->layout->anchors[island]);
}

/* Round robin, so that a small piece is finished before the search of a large one gets far. */
static void run_searches(wound *hit) {
    uint32_t *turns = hit->turns;

    for (uint32_t active = hit->search_count; active > 0;) {
        uint32_t kept = 0;

        for (uint32_t i = 0; i < active; i++) {
            const uint32_t search = turns[i];
            const search_state *own = &hit->searches[search];

            if (own->parent == search && !own->closed && !is_settled(hit, own->island)) {
                take_turn(hit, search);
                turns[kept++] = search;
            }
        }
        active = kept;
    }
}

/* ---- What falls ---- */

static bool falls(const wound *hit, const block_strip *strip) {
    if (strip->search == NONE) {
        return false;
    }

    const search_state *own = &hit->searches[root_of(hit->searches, strip->search)];
    return own->closed && !own->anchored;
}

/* Marks the blocks that fall, and clears up the searches. */
static void finish_searches(const wound *hit, ash__marking *fallen) {
    for (uint32_t i = 0; i < hit->strip_count; i++) {
        const block_strip *strip = &hit->strips[i];

        if (falls(hit, strip)) {
            ash__mark(fallen, hit->layout->runs[strip->run].first, strip->blocks);
        }
        hit->strips_of_run[strip->run] = (strip_range){0};
    }

    for (uint32_t i = 0; i < hit->search_count; i++) {
        hit->islands[hit->searches[i].island] = (island_state){0};
    }
}

static void mark_core_island(const ash__hull *hull, ash__marking *fallen) {
    for (uint32_t i = 0; i < hull->layout->run_count; i++) {
        const ash__block_run *run = &hull->layout->runs[i];

        if (run->island == 0) {
            ash__mark(fallen, run->first, ash__living_in_run(hull, run));
        }
    }
}

void ash__select_cut_off(const ash__hull *hull, ash__selection *selection) {
    const uint32_t capacity = hull->self->scratch.strip_capacity;
    ash__marking fallen = ash__marking_start(hull);
    wound hit = {.hull = hull,
                 .layout = hull->layout,
                 .core_lost = ash__selects_core(hull->layout, selection),
                 .strips = hull->self->scratch.searches};

    hit.strips_of_run = (void *)(hit.strips + capacity);
    hit.searches = (void *)(hit.strips_of_run + capacity);
    hit.islands = (void *)(hit.searches + capacity);
    hit.turns = (void *)(hit.islands + capacity);

    start_searches(&hit, selection);
    run_searches(&hit);
    finish_searches(&hit, &fallen);
    if (hit.core_lost) {
        mark_core_island(hull, &fallen);
    }

    ash__select_marked(hull, &fallen, selection);
}

/* ---- Regrowth: breadth first from the living blocks, or from a lost anchor ---- */

/* The blocks to bring back, in the order found. Those listed are marked. */
typedef struct growth {
    const ash__hull *hull;
    ash__marking marking;
    uint32_t *blocks;
    uint32_t count;
    uint32_t wanted;
} growth;

static void grow_into(growth *patch, uint32_t block) {
    if (patch->count < patch->wanted && !ash__bit(patch->marking.marks, block) &&
        !ash__hull_alive(patch->hull, block)) {
        ash__mark(&patch->marking, block, 1);
        patch->blocks[patch->count++] = block;
    }
}

static bool has_foothold(const ash__hull *hull, uint32_t block) {
    for (uint32_t face = 0; face < ASH__FACES; face++) {
        if (ash__hull_alive(hull, hull->layout->neighbours[block].across[face])) {
            return true;
        }
    }

    const ash__layout *layout = hull->layout;
    return layout->anchors[layout->runs[layout->run_of[block]].island] == block;
}

static void find_footholds(growth *patch, uint32_t part_index) {
    const ash_part part = patch->hull->layout->parts[part_index];

    for (uint32_t word = 0; 64 * word < part.count && patch->count < patch->wanted; word++) {
        for (uint64_t dead = patch->hull->inactive[part_index][word]; dead; dead &= dead - 1) {
            const uint32_t row = 64 * word + ash__lowest_bit(dead);

            if (row < part.count && has_foothold(patch->hull, part.first + row)) {
                grow_into(patch, part.first + row);
            }
        }
    }
}

void ash__select_regrowth(const ash__hull *hull, uint32_t wanted, ash__selection *selection) {
    growth patch = {hull, ash__marking_start(hull), hull->self->scratch.queue, 0, wanted};

    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        find_footholds(&patch, part);
    }

    for (uint32_t at = 0; at < patch.count && patch.count < wanted; at++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            grow_into(&patch, hull->layout->neighbours[patch.blocks[at]].across[face]);
        }
    }

    ash__select_marked(hull, &patch.marking, selection);
}
