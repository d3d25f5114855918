/* volley.c: applies the blasts on one machine, with one search for all that they cut off. Between
 * calls, every living block is joined to the anchor of its island, so each piece that a wound
 * leaves has a block beside the wound.
 *
 * The result must be that of one blast after another: each gets the credit for what it cuts off,
 * and does not hurt what has fallen before it. So the volley first takes its damage as if nothing
 * fell, and searches once. Then it rewinds: it gives back what each blast destroyed, from the last
 * to the first, and the blocks that this joins to the machine again are those that the blast cost.
 * All of that happens in the live mask and the scratch memory. The world is written last.
 *
 * A body's pieces become fragments before the rewind, so those take the whole volley's damage. */
#include "sim/machines/machines/volley.h"

#include "sim/machines/machines/connections.h"
#include "sim/machines/machines/fragments.h"

typedef struct volley {
    const ash__hull *hull;
    const ash__layout *layout;
    ash__live *live;
    ash__hull_scratch *scratch;
    const ash_block_health *health[ASH_MAX_BLOCK_KINDS]; /* By part. */

    bool sheds; /* It is a body, and so this parent. */
    ash__parent parent;
    ash_status status; /* Of shedding. */

    ash__tally before;
    uint16_t damage; /* Of the strike in hand. */
    ash__marking worn;
    uint32_t wound_count;
    uint32_t lost_brick_count;
} volley;

/* Takes living cells out of the live mask. */
static void lose(volley *work, uint32_t brick, uint64_t cells) {
    if (cells == 0) {
        return;
    }

    if (work->scratch->lost[brick] == 0) {
        work->scratch->lost_bricks[work->lost_brick_count++] = brick;
    }
    work->scratch->lost[brick] |= cells;
    ash__live_switch(work->hull, brick, cells, false);
}

/* ---- Damage ---- */

/* Wears the listed blocks for as long as they are of one part, and returns how many that is. It
 * takes them out of `cells`, and the survivors out of `destroyed`. */
static uint32_t wear_part(volley *work, const uint32_t *blocks, uint64_t *cells,
                          uint64_t *destroyed) {
    const uint32_t number = work->layout->cells[blocks[0]].part;
    const ash_part part = work->layout->parts[number];
    const ash_block_health *const health = work->health[number];
    const uint32_t damage = work->damage;
    uint32_t *const wear = work->scratch->wear;
    uint64_t *const marks = work->worn.marks;

    const uint32_t *block = blocks;
    uint64_t left = *cells;
    uint64_t spared = 0;

    for (; left && *block - part.first < part.count; left &= left - 1, block++) {
        const uint32_t index = *block;

        marks[index / 64] |= UINT64_C(1) << index % 64;
        wear[index] += damage;
        if (wear[index] < health[index - part.first].points) {
            spared |= left & (0 - left);
        }
    }

    /* A part's blocks ascend within a brick, so these two set the range of the marks. */
    ash__mark(&work->worn, blocks[0]);
    ash__mark(&work->worn, block[-1]);
    *destroyed &= ~spared;
    *cells = left;
    return (uint32_t)(block - blocks);
}

static void wound_brick(void *user, uint32_t brick, uint64_t cells) {
    volley *work = user;
    const uint64_t touched = cells & work->live->mask[brick];
    if (touched == 0) {
        return;
    }

    uint32_t room[ASH__BRICK_CELLS];
    const uint32_t *blocks = ash__blocks_in(&work->layout->grid, brick, touched, room).blocks;
    ash__wound wound = {touched, touched, brick};

    for (uint64_t left = touched; left;) {
        blocks += wear_part(work, blocks, &left, &wound.destroyed);
    }

    work->scratch->wounds[work->wound_count++] = wound;
    lose(work, brick, wound.destroyed);
}

/* Takes the damage of as many strikes as there is room for, and returns how many that is. */
static uint32_t take_damage(volley *work, ash__strike *const *strikes, uint32_t count) {
    const ash__target target = {.layout = work->layout};
    uint32_t taken = 0;

    for (; taken < count && work->wound_count <= ash__spare_wounds(&work->layout->grid); taken++) {
        strikes[taken]->first_wound = work->wound_count;
        work->damage = strikes[taken]->damage;
        ash__shape_visit(&strikes[taken]->shape, &target, wound_brick, work);
    }
    return taken;
}

/* ---- Fall-off ---- */

static void cut_off(volley *work, uint32_t brick, uint64_t cells) {
    work->scratch->loose[brick] |= cells;
    lose(work, brick, cells);
}

static bool has_an_anchor(const volley *work, uint32_t piece) {
    const ash__patch *patches = work->scratch->search.patches;

    for (uint32_t i = piece; i != ASH__NOWHERE; i = patches[i].next) {
        if (patches[i].cells & work->layout->anchor_mask[patches[i].brick]) {
            return true;
        }
    }
    return false;
}

/* The last piece of an island has its anchor, if that is alive and no other piece has it. */
static bool must_have_its_anchor(const volley *work, uint32_t place) {
    const ash__layout *layout = work->layout;
    const uint32_t island = layout->islands[ash__block_at(&layout->grid, place)];
    const uint32_t anchor = layout->places[layout->anchors[island]];

    return ash__bit(work->live->mask, anchor) &&
           !ash__search_has_finished(&work->scratch->search, anchor);
}

static ash__search *begin_search(const volley *work, const uint64_t *mask) {
    ash__search_begin(&work->scratch->search,
                      &(ash__structure){&work->layout->grid, mask, work->hull->cuts});
    return &work->scratch->search;
}

/* Runs a search of the live mask that has its seeds. */
static void cut_off_pieces(volley *work, ash__search *search) {
    const uint32_t last = ash__search_run(search, 1);
    if (last != ASH__NOWHERE && !must_have_its_anchor(work, last)) {
        ash__search_run(search, 0);
    }

    for (uint32_t piece = 0; piece < search->piece_count; piece++) {
        if (has_an_anchor(work, search->pieces[piece])) {
            continue;
        }

        if (work->sheds && work->status == ASH_OK) {
            work->status = ash__shed(&work->parent, search->pieces[piece]);
        }
        for (uint32_t i = search->pieces[piece]; i != ASH__NOWHERE; i = search->patches[i].next) {
            cut_off(work, search->patches[i].brick, search->patches[i].cells);
        }
    }
}

static void search_wounds(volley *work) {
    ash__search *search = begin_search(work, work->live->mask);

    for (uint32_t i = 0; i < work->wound_count; i++) {
        const ash__wound *wound = &work->scratch->wounds[i];
        ash__search_seed_around(search, wound->brick, wound->destroyed);
    }
    cut_off_pieces(work, search);
}

/* A lost core takes its whole island with it, which needs no search. */
static void follow_the_core(volley *work) {
    const ash__layout *layout = work->layout;

    if (work->before.core && !work->live->tally.core) {
        for (uint32_t brick = 0; brick < layout->grid.brick_count; brick++) {
            cut_off(work, brick, work->live->mask[brick] & layout->core_island_mask[brick]);
        }
    }
}

/* A body is searched even then, since each piece of it may be a fragment. */
static void fall_off(volley *work) {
    if (work->sheds) {
        search_wounds(work);
    }

    follow_the_core(work);
    if (!work->sheds && work->live->tally.blocks > 0) {
        search_wounds(work);
    }
}

/* ---- Rewinding ---- */

/* Gives back what some wounds destroyed, and with it the loose blocks that it joins on again. */
static void rejoin(volley *work, const ash__wound *first, const ash__wound *end) {
    uint64_t *loose = work->scratch->loose;

    for (const ash__wound *wound = first; wound < end; wound++) {
        loose[wound->brick] |= wound->destroyed;
    }

    ash__search *search = begin_search(work, loose);
    for (const ash__wound *wound = first; wound < end; wound++) {
        ash__search_seed(search, wound->brick,
                         wound->destroyed & ash__footholds(work->hull, wound->brick));
    }
    ash__search_run(search, 0);

    for (uint32_t piece = 0; piece < search->piece_count; piece++) {
        for (uint32_t i = search->pieces[piece]; i != ASH__NOWHERE; i = search->patches[i].next) {
            loose[search->patches[i].brick] &= ~search->patches[i].cells;
            ash__live_switch(work->hull, search->patches[i].brick, search->patches[i].cells, true);
        }
    }
}

/* Takes up to `damage` off the wear of some cells. */
static void spare(const volley *work, uint32_t brick, uint64_t cells, uint32_t damage) {
    uint32_t room[ASH__BRICK_CELLS];
    const ash__block_list list = ash__blocks_in(&work->layout->grid, brick, cells, room);
    uint32_t *wear = work->scratch->wear;

    for (uint32_t i = 0; i < list.count; i++) {
        wear[list.blocks[i]] -= ASH_MIN(wear[list.blocks[i]], damage);
    }
}

/* Finds what each strike did. Returns false if some lost blocks hung from no anchor even before the
 * first, as they may when the game has deactivated blocks itself. */
static bool give_credit(volley *work, ash__strike *const *strikes, uint32_t count) {
    const ash__wound *end = work->scratch->wounds + work->wound_count;
    const ash__tally *tally = &work->live->tally;

    if (count == 1) {
        strikes[0]->left = *tally;
        strikes[0]->lost = work->before.blocks - tally->blocks;
        return true;
    }

    while (count-- > 0) {
        ash__strike *strike = strikes[count];
        const ash__wound *first = work->scratch->wounds + strike->first_wound;

        strike->left = *tally;
        rejoin(work, first, end);
        strike->lost = tally->blocks - strike->left.blocks;

        /* What is loose even now had fallen before the strike. */
        while (end > first) {
            end--;
            spare(work, end->brick, end->touched & ~work->live->mask[end->brick], strike->damage);
        }
    }

    /* Fragments cannot be taken back, so in a body such blocks are the first strike's. */
    strikes[0]->lost += work->before.blocks - tally->blocks;
    return work->sheds || tally->blocks == work->before.blocks;
}

/* ---- The outcome ---- */

/* Leaves the lost blocks alive or dead in the live mask, and clears the scratch memory of them. */
static void settle_mask(const volley *work, bool alive) {
    for (uint32_t i = 0; i < work->lost_brick_count; i++) {
        const uint32_t brick = work->scratch->lost_bricks[i];

        ash__live_switch(work->hull, brick, work->scratch->lost[brick], alive);
        work->scratch->lost[brick] = work->scratch->loose[brick] = 0;
    }
}

static void write_health(const volley *work) {
    const ash__hull *hull = work->hull;
    ash__selection worn;
    uint32_t part = 0;

    ash__select_marked(hull, &work->worn, &worn);
    for (ash_iter it = ash__hull_iterate(hull); ash__next_selected(hull, &worn, &it, &part);) {
        ash_block_health *health = ash_write(&it, ash_block_health);
        const uint32_t *rows = worn.rows + work->layout->parts[part].first;
        uint32_t *wear = work->scratch->wear + work->layout->parts[part].first;

        for (uint32_t i = 0, count = worn.counts[part]; i < count; i++) {
            const uint32_t row = rows[i];
            const uint32_t points = health[row].points;

            health[row].points = (uint16_t)(points - ASH_MIN(points, wear[row]));
            wear[row] = 0;
        }
    }
}

static void select_lost(const volley *work, ash__selection *selection) {
    ash__marking marking = ash__marking_start(work->hull);

    for (uint32_t i = 0; i < work->lost_brick_count; i++) {
        const uint32_t brick = work->scratch->lost_bricks[i];
        ash__mark_cells(&marking, &work->layout->grid, brick, work->scratch->lost[brick]);
    }
    ash__select_marked(work->hull, &marking, selection);
}

static ash_status commit(const volley *work, ash__tally left) {
    ash__selection lost;

    write_health(work);
    if (left.blocks == 0) {
        ash__select_all(work->hull, &lost);
    } else {
        select_lost(work, &lost);
    }

    const ash_status status = ash__selection_set_active(work->hull, &lost, false);
    settle_mask(work, false);
    ash__live_written(work->hull, status == ASH_OK);
    return status == ASH_OK ? work->status : status;
}

static void abandon(const volley *work) {
    ash__selection unused;

    for (uint32_t i = 0; i < work->wound_count; i++) {
        spare(work, work->scratch->wounds[i].brick, work->scratch->wounds[i].touched, UINT32_MAX);
    }
    ash__select_marked(work->hull, &work->worn, &unused);
    settle_mask(work, true);
}

static void begin(const ash__hull *hull, volley *work) {
    *work = (volley){.hull = hull,
                     .layout = hull->layout,
                     .live = hull->live,
                     .scratch = &hull->self->scratch,
                     .before = hull->live->tally,
                     .worn = ash__marking_start(hull)};

    for (ash_iter it = ash__hull_iterate(hull); ash_next(&it);) {
        const uint32_t part = hull->layout->cells[ash_read(&it, ash_block)[0].index].part;
        work->health[part] = ash_read(&it, ash_block_health);
    }

    work->sheds = ash__parent_of_machine(hull->world, hull->machine, &work->parent);
    work->parent.health = work->health;
}

static ash_status prepare(ash__hull *hull) {
    ASH_TRY(ash__hull_follow(hull));
    return ash__cuts_of(hull->world, hull->machine, hull->layout, &hull->cuts);
}

ash_status ash__volley_apply(ash__hull *hull, ash__strike *const *strikes, uint32_t count) {
    ASH_TRY(prepare(hull));

    for (uint32_t most = count; count > 0;) {
        volley work;
        begin(hull, &work);

        const uint32_t taken = take_damage(&work, strikes, ASH_MIN(count, most));
        fall_off(&work);
        if (!give_credit(&work, strikes, taken)) {
            abandon(&work);
            most = 1;
            continue;
        }

        ASH_TRY(commit(&work, strikes[taken - 1]->left));
        strikes += taken;
        count -= taken;
    }
    return ASH_OK;
}

ash_status ash__volley_sever(ash__hull *hull, uint32_t first, ash__strike *outcome) {
    volley work;
    ASH_TRY(prepare(hull));
    begin(hull, &work);

    uint32_t count = 0;
    const ash_severed *severed = ash_buffer_get(hull->world, hull->machine, ash_severed, &count);
    ash__search *search = begin_search(&work, work.live->mask);

    for (uint32_t i = first, ends[2]; i < count; i++) {
        for (uint32_t end = 0; end < 2 && ash__connection_ends(work.layout, severed[i], ends);
             end++) {
            ash__search_seed(search, ends[end] / ASH__BRICK_CELLS,
                             UINT64_C(1) << ends[end] % ASH__BRICK_CELLS);
        }
    }

    cut_off_pieces(&work, search);
    give_credit(&work, &outcome, 1);
    ASH_TRY(commit(&work, outcome->left));
    return ash__severed_prune(hull);
}
