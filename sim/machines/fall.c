/* fall.c: finds the blocks that a wound cuts off from their anchor, without a flood fill.
 *
 * Before the wound, every living block was joined to its island's anchor. So each piece that is
 * left has a block beside the wound. A search starts from each such place; they take turns, and
 * merge where they meet. One that runs out of blocks has found a whole piece. When only one is open
 * and no other has the anchor, that one has it, and need go no further: the cost is that of the
 * pieces that fall, and of getting round the wound.
 *
 * A turn takes a strip: the unbroken living blocks of one run, as the bits of one word. */
#include "sim/machines/machines_private.h"

#define NONE UINT32_MAX

typedef struct wound {
    const ash__body *body;
    const ash__plan *plan;
    ash__scratch scratch;
    bool core_lost; /* Then all of island 0 falls, and is not searched. */
    uint32_t search_count;
    uint32_t strip_count;
} wound;

/* ---- Strips ---- */

static ASH__HOT uint64_t living_in(const ash__body *body, const ash__run *run) {
    return ash__living_span(body, run->start.part, run->first, run->length);
}

/* Returns the run's strips, cutting it up on the first visit. One with no life has an empty one. */
static ASH__HOT ash__range strips_of(wound *hit, uint32_t run) {
    ash__range *strips = &hit->scratch.strips_of_run[run];
    if (strips->end > 0) {
        return *strips;
    }

    uint64_t left = living_in(hit->body, &hit->plan->runs[run]);
    strips->first = hit->strip_count;
    do {
        /* Adding the lowest bit carries through the lowest strip, and clears it. */
        const uint64_t rest = left & (left + (left & (0 - left)));

        hit->scratch.strips[hit->strip_count++] = (ash__strip){left ^ rest, run, NONE, NONE};
        left = rest;
    } while (left);

    strips->end = hit->strip_count;
    return *strips;
}

/* Turns blocks of a run into those that they touch in the linked one. */
static ASH__HOT uint64_t across(const ash__link *link, uint64_t blocks) {
    return blocks >> link->down << link->up;
}

/* ---- Searches ---- */

static ASH__HOT uint32_t root_of(ash__search *searches, uint32_t search) {
    while (searches[search].parent != search) {
        searches[search].parent = searches[searches[search].parent].parent;
        search = searches[search].parent;
    }
    return search;
}

/* Appends a chain of strips to a search's queue. */
static ASH__HOT void append(wound *hit, ash__search *search, uint32_t head, uint32_t tail) {
    if (search->head == NONE) {
        search->head = head;
    } else {
        hit->scratch.strips[search->tail].next = head;
    }
    search->tail = tail;
}

static ASH__HOT void visit(wound *hit, uint32_t search, uint32_t strip) {
    hit->scratch.strips[strip].search = search;
    append(hit, &hit->scratch.searches[search], strip, strip);
}

/* Starts a search from each strip of the run that has one of the blocks, and no search yet. */
static ASH__HOT void start_from(wound *hit, uint32_t run, uint64_t blocks) {
    const ash__range strips = strips_of(hit, run);

    for (uint32_t i = strips.first; i < strips.end; i++) {
        const ash__strip *strip = &hit->scratch.strips[i];
        if (!(strip->blocks & blocks) || strip->search != NONE) {
            continue;
        }

        const uint32_t search = hit->search_count++;
        const uint32_t island = hit->plan->runs[run].island;
        hit->scratch.searches[search] = (ash__search){search, island, NONE, NONE, false, false};
        hit->scratch.turns[search] = search;
        hit->scratch.islands[island].open_searches++;
        visit(hit, search, i);
    }
}

static void start_beside(wound *hit, uint32_t run, uint64_t destroyed) {
    const ash__plan *plan = hit->plan;
    if (plan->runs[run].island == 0 && hit->core_lost) {
        return;
    }

    start_from(hit, run, destroyed << 1 | destroyed >> 1);
    for (uint32_t i = plan->link_starts[run]; i < plan->link_starts[run + 1]; i++) {
        const uint64_t touched = across(&plan->links[i], destroyed);
        if (touched) {
            start_from(hit, plan->links[i].run, touched);
        }
    }
}

static void start_searches(wound *hit, const ash__selection *destroyed) {
    const ash__plan *plan = hit->plan;

    for (uint32_t part = 0; part < plan->blueprint.part_count; part++) {
        const uint32_t first = plan->parts[part].first;
        const uint32_t *row = destroyed->rows + first;
        const uint32_t *const end = row + destroyed->counts[part];

        while (row < end) {
            const uint32_t run = plan->run_of[first + *row];
            const uint32_t first_row = plan->runs[run].first - first;
            const uint32_t length = plan->runs[run].length;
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
    ash__search *own = &hit->scratch.searches[search];
    ash__search *absorbed = &hit->scratch.searches[other];

    absorbed->parent = search;
    own->anchored |= absorbed->anchored;
    append(hit, own, absorbed->head, absorbed->tail);
    hit->scratch.islands[own->island].open_searches--;
}

static ASH__HOT void spread_to(wound *hit, uint32_t search, uint32_t run, uint64_t blocks) {
    const ash__range strips = strips_of(hit, run);

    for (uint32_t i = strips.first; i < strips.end; i++) {
        const ash__strip *strip = &hit->scratch.strips[i];
        if (!(strip->blocks & blocks)) {
            continue;
        }

        if (strip->search == NONE) {
            visit(hit, search, i);
            continue;
        }
        const uint32_t other = root_of(hit->scratch.searches, strip->search);
        if (other != search) {
            merge(hit, search, other);
        }
    }
}

static void take_turn(wound *hit, uint32_t search) {
    const ash__plan *plan = hit->plan;
    ash__search *own = &hit->scratch.searches[search];
    const ash__strip strip = hit->scratch.strips[own->head];
    const uint32_t to_anchor = plan->anchors[own->island] - plan->runs[strip.run].first;

    own->head = strip.next;
    own->anchored |= to_anchor < 64 && (strip.blocks >> to_anchor & 1);
    for (uint32_t i = plan->link_starts[strip.run]; i < plan->link_starts[strip.run + 1]; i++) {
        const uint64_t touched = across(&plan->links[i], strip.blocks);
        if (touched) {
            spread_to(hit, search, plan->links[i].run, touched);
        }
    }

    if (own->head == NONE) {
        own->closed = true;
        hit->scratch.islands[own->island].open_searches--;
        hit->scratch.islands[own->island].anchor_enclosed |= own->anchored;
    }
}

/* True when the island's last open search must be the one with the anchor. */
static bool is_settled(const wound *hit, uint32_t island) {
    const ash__island_search *state = &hit->scratch.islands[island];

    return state->open_searches == 1 && !state->anchor_enclosed &&
           ash__body_alive(hit->body, hit->plan->anchors[island]);
}

static void run_searches(wound *hit) {
    uint32_t *turns = hit->scratch.turns;

    for (uint32_t playing = hit->search_count; playing > 0;) {
        uint32_t kept = 0;

        for (uint32_t i = 0; i < playing; i++) {
            const uint32_t search = turns[i];
            const ash__search *own = &hit->scratch.searches[search];

            if (own->parent == search && !own->closed && !is_settled(hit, own->island)) {
                take_turn(hit, search);
                turns[kept++] = search;
            }
        }
        playing = kept;
    }
}

/* ---- What falls ---- */

static bool falls(const wound *hit, const ash__strip *strip) {
    if (strip->search == NONE) {
        return false;
    }

    const ash__search *own = &hit->scratch.searches[root_of(hit->scratch.searches, strip->search)];
    return own->closed && !own->anchored;
}

/* Marks the blocks that fall, and clears up the searches. */
static void finish_searches(const wound *hit, ash__marking *fallen) {
    for (uint32_t i = 0; i < hit->strip_count; i++) {
        const ash__strip *strip = &hit->scratch.strips[i];

        if (falls(hit, strip)) {
            ash__mark(fallen, hit->plan->runs[strip->run].first, strip->blocks);
        }
        hit->scratch.strips_of_run[strip->run] = (ash__range){0};
    }

    for (uint32_t i = 0; i < hit->search_count; i++) {
        hit->scratch.islands[hit->scratch.searches[i].island] = (ash__island_search){0};
    }
}

static void mark_core_island(const ash__body *body, ash__marking *fallen) {
    for (uint32_t i = 0; i < body->plan->run_count; i++) {
        const ash__run *run = &body->plan->runs[i];

        if (run->island == 0) {
            ash__mark(fallen, run->first, living_in(body, run));
        }
    }
}

void ash__select_cut_off(const ash__body *body, ash__selection *selection) {
    wound hit = {.body = body,
                 .plan = body->plan,
                 .scratch = body->self->scratch,
                 .core_lost = ash__selects_core(body->plan, selection)};
    ash__marking fallen = ash__marking_start(body);

    start_searches(&hit, selection);
    run_searches(&hit);
    finish_searches(&hit, &fallen);
    if (hit.core_lost) {
        mark_core_island(body, &fallen);
    }

    *selection = (ash__selection){.rows = selection->rows};
    ash__select_marked(body, &fallen, selection);
}
