/* fall.c: finds the blocks that a wound cuts off from their anchor, without a flood fill.
 *
 * Before the wound, every living block was joined to its island's anchor. So each piece that is
 * left has a block beside the wound. A search starts from each such block; they take turns, a block
 * at a time, and merge where they meet. One that runs out of blocks has found a whole piece. When
 * only one is open and no other has the anchor, that one has it, and need go no further: the cost
 * is that of the pieces that fall, and of getting round the wound. */
#include "sim/machines/machines_private.h"

#define NO_BLOCK UINT32_MAX

typedef struct wound {
    const ash__body *body;
    ash__scratch *scratch;
    bool core_lost; /* Then all of island 0 falls, and is not searched. */
    uint32_t search_count;
    uint32_t seen_count;
} wound;

static uint32_t root_of(ash__search *searches, uint32_t search) {
    while (searches[search].parent != search) {
        searches[search].parent = searches[searches[search].parent].parent;
        search = searches[search].parent;
    }
    return search;
}

/* The block has been visited. */
static uint32_t search_holding(const wound *hit, uint32_t block) {
    return root_of(hit->scratch->searches, hit->scratch->visits[block].search - 1);
}

/* Appends a chain of blocks to a search's queue. */
static void append(ash__scratch *scratch, ash__search *search, uint32_t head, uint32_t tail) {
    if (search->head == NO_BLOCK) {
        search->head = head;
    } else {
        scratch->visits[search->tail].next = head;
    }
    search->tail = tail;
}

static void visit(wound *hit, uint32_t search, uint32_t block) {
    ash__scratch *scratch = hit->scratch;

    scratch->visits[block] = (ash__visit){search + 1, NO_BLOCK};
    scratch->seen[hit->seen_count++] = block;
    append(scratch, &scratch->searches[search], block, block);
}

static void start_beside(wound *hit, uint32_t destroyed) {
    const ash__plan *plan = hit->body->plan;
    ash__scratch *scratch = hit->scratch;
    const uint32_t island = plan->islands[destroyed];
    if (island == 0 && hit->core_lost) {
        return;
    }

    for (uint32_t face = 0; face < ASH__FACES; face++) {
        const uint32_t block = plan->neighbours[destroyed].across[face];
        if (scratch->visits[block].search || !ash__body_alive(hit->body, block)) {
            continue;
        }

        const uint32_t search = hit->search_count++;
        scratch->searches[search] = (ash__search){search, island, NO_BLOCK, NO_BLOCK, false};
        scratch->turns[search] = search;
        scratch->open_searches[island]++;
        visit(hit, search, block);
    }
}

static void start_searches(wound *hit, const ash__selection *destroyed) {
    const ash__plan *plan = hit->body->plan;

    for (uint32_t part = 0; part < plan->blueprint.part_count; part++) {
        const uint32_t first = plan->parts[part].first;
        for (uint32_t i = 0; i < destroyed->counts[part]; i++) {
            start_beside(hit, first + destroyed->rows[first + i]);
        }
    }
}

/* A closed search has met all its neighbours, so `other` is open. */
static void merge(ash__scratch *scratch, uint32_t search, uint32_t other) {
    ash__search *absorbed = &scratch->searches[other];

    absorbed->parent = search;
    append(scratch, &scratch->searches[search], absorbed->head, absorbed->tail);
    scratch->open_searches[absorbed->island]--;
}

static void take_turn(wound *hit, uint32_t search) {
    ash__scratch *scratch = hit->scratch;
    ash__search *own = &scratch->searches[search];
    const uint32_t *across = hit->body->plan->neighbours[own->head].across;

    own->head = scratch->visits[own->head].next;
    for (uint32_t face = 0; face < ASH__FACES; face++) {
        const uint32_t block = across[face];

        if (scratch->visits[block].search) {
            const uint32_t other = search_holding(hit, block);
            if (other != search) {
                merge(scratch, search, other);
            }
        } else if (ash__body_alive(hit->body, block)) {
            visit(hit, search, block);
        }
    }

    if (own->head == NO_BLOCK) {
        own->closed = true;
        scratch->open_searches[own->island]--;
    }
}

/* True when the island's last open search must be the one with the anchor. */
static bool is_settled(const wound *hit, uint32_t island) {
    const uint32_t anchor = hit->body->plan->anchors[island];
    const ash__scratch *scratch = hit->scratch;

    return scratch->open_searches[island] == 1 && ash__body_alive(hit->body, anchor) &&
           !(scratch->visits[anchor].search &&
             scratch->searches[search_holding(hit, anchor)].closed);
}

static void run_searches(wound *hit) {
    ash__scratch *scratch = hit->scratch;

    for (uint32_t playing = hit->search_count; playing > 0;) {
        uint32_t kept = 0;

        for (uint32_t i = 0; i < playing; i++) {
            const uint32_t search = scratch->turns[i];
            const ash__search *own = &scratch->searches[search];

            if (own->parent == search && !own->closed && !is_settled(hit, own->island)) {
                take_turn(hit, search);
                scratch->turns[kept++] = search;
            }
        }
        playing = kept;
    }
}

static bool falls(const wound *hit, uint32_t block) {
    const uint32_t search = search_holding(hit, block);
    const ash__search *own = &hit->scratch->searches[search];
    const uint32_t anchor = hit->body->plan->anchors[own->island];

    return own->closed &&
           !(hit->scratch->visits[anchor].search && search_holding(hit, anchor) == search);
}

/* Lists the blocks that fall in `fallen`, returns their number, and clears up the searches. */
static uint32_t finish_searches(const wound *hit, uint32_t *fallen) {
    ash__scratch *scratch = hit->scratch;
    uint32_t count = 0;

    for (uint32_t i = 0; i < hit->seen_count; i++) {
        if (falls(hit, scratch->seen[i])) {
            fallen[count++] = scratch->seen[i];
        }
    }

    for (uint32_t i = 0; i < hit->seen_count; i++) {
        scratch->visits[scratch->seen[i]].search = 0;
    }
    for (uint32_t i = 0; i < hit->search_count; i++) {
        scratch->open_searches[scratch->searches[i].island] = 0;
    }
    return count;
}

/* Adds the living blocks of the core's island to the list, and returns its new length. */
static uint32_t list_core_island(const ash__body *body, uint32_t *blocks, uint32_t count) {
    const ash__plan *plan = body->plan;

    for (uint32_t i = 0; i < plan->blueprint.part_count; i++) {
        const ash_part part = plan->parts[i];

        for (uint32_t word = 0; 64 * word < part.count; word++) {
            uint64_t living = ash__living_rows(body->inactive[i], part.count, word);

            for (; living; living &= living - 1) {
                const uint32_t block = part.first + 64 * word + ash__lowest_bit(living);
                if (plan->islands[block] == 0) {
                    blocks[count++] = block;
                }
            }
        }
    }
    return count;
}

void ash__select_cut_off(const ash__body *body, ash__selection *selection) {
    wound hit = {.body = body,
                 .scratch = &body->self->scratch,
                 .core_lost = ash__selects_core(body->plan, selection)};

    start_searches(&hit, selection);
    run_searches(&hit);

    uint32_t *fallen = hit.scratch->turns; /* The searches are over. */
    uint32_t count = finish_searches(&hit, fallen);
    if (hit.core_lost) {
        count = list_core_island(body, fallen, count);
    }

    *selection = (ash__selection){.rows = selection->rows};
    ash__select_list(body, fallen, count, selection);
}
