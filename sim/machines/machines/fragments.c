/* fragments.c: makes, splits and ends fragments. A fragment is one entity and one connected piece.
 * It borrows nothing of its machine but the blueprint: its blocks are spans of that one's bricks,
 * and only the worn ones have a health. So the pool gets the whole machine back at any time. */
#include "sim/machines/machines/fragments.h"

#include "sim/machines/machines/connections.h"
#include "sim/machines/machines/debris.h"

/* A fragment's place in the order in which the cap takes them. */
typedef struct standing {
    uint64_t end_tick;
    uint32_t block_count;
    ash_entity entity;
} standing;

typedef struct ash__fragments {
    ash_query all;
    ASH_LIST(standing) standings;

    /* The piece in hand. Its mask is all zero between pieces. */
    ASH_LIST(uint64_t) mask;
    ASH_LIST(ash__span) spans;
    ASH_LIST(ash__fragment_wear) wear;
    ASH_LIST(ash_severed) severed;
} ash__fragments;

static ash_fragment_rule rule_of(const ash_world *world) {
    const ash_fragment_rule *plain = ASH_ID(ash_fragment_rule)->initial;
    const ash_fragment_rule *given = ash_resource(world, ash_fragment_rule);

    return !given ? *plain
                  : (ash_fragment_rule){given->capacity ? given->capacity : plain->capacity,
                                        given->ticks ? given->ticks : plain->ticks,
                                        given->least_blocks ? given->least_blocks
                                                            : plain->least_blocks};
}

static void list_full_health(const ash__machines *shared, const ash__layout *layout,
                             uint32_t full[ASH_MAX_BLOCK_KINDS]) {
    for (uint32_t part = 0; part < layout->blueprint.part_count; part++) {
        const ash__block_kind *kind = ash__kind_find(shared, layout->parts[part].kind, NULL);
        full[part] = kind ? kind->health.points : 0;
    }
}

/* ---- From a piece to a fragment ---- */

/* Widens the bounds to hold some cells of a brick. */
static void include_cells(ash_fragment *fragment, const ash__brick *brick, uint64_t cells) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        for (uint32_t layer = 0; layer < ASH__BRICK_SIDE; layer++) {
            const uint16_t at = (uint16_t)(brick->corner[axis] + layer);

            if (cells & ash__layer_cells(axis, layer)) {
                fragment->low[axis] = ASH_MIN(fragment->low[axis], at);
                fragment->high[axis] = ASH_MAX(fragment->high[axis], at);
            }
        }
    }
}

static uint32_t count_blocks(const ash__patch *patches, uint32_t piece) {
    uint32_t count = 0;

    for (uint32_t i = piece; i != ASH__NOWHERE; i = patches[i].next) {
        count += ash__count_bits(patches[i].cells);
    }
    return count;
}

/* Returns false for a piece that is to be debris. A rod one block thick would roll for ever. */
static bool measure(const ash__parent *parent, uint32_t piece, ash_fragment *fragment) {
    const ash__patch *patches = ash__machines_require(parent->world, NULL)->scratch.search.patches;
    const ash__brick *bricks = parent->target.layout->grid.bricks;

    *fragment = parent->heir;
    fragment->block_count = count_blocks(patches, piece);
    if (fragment->block_count < parent->least_blocks) {
        return false;
    }

    memset(fragment->low, 0xff, sizeof fragment->low);
    memset(fragment->high, 0, sizeof fragment->high);
    for (uint32_t i = piece; i != ASH__NOWHERE; i = patches[i].next) {
        include_cells(fragment, &bricks[patches[i].brick], patches[i].cells);
    }

    uint32_t thin_axes = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        thin_axes += fragment->low[axis] == fragment->high[axis];
    }
    return thin_axes < 2;
}

/* Adds a brick that comes after those in the spans, which have room. */
static void extend_spans(ash__fragments *memory, uint32_t brick, uint64_t missing) {
    ash__span *end = memory->spans.items + memory->spans.count;

    if (memory->spans.count > 0 && end[-1].first + end[-1].count == brick &&
        end[-1].missing == missing) {
        end[-1].count++;
    } else {
        *end = (ash__span){brick, 1, missing};
        memory->spans.count++;
    }
}

/* Adds the worn ones among some cells to the list, which has room. */
static void note_wear(const ash__parent *parent, const uint32_t *wear, const uint32_t *full,
                      ash__block_list list) {
    const ash__layout *layout = parent->target.layout;
    ash__fragments *memory = parent->memory;

    for (uint32_t i = 0; i < list.count; i++) {
        const uint32_t block = list.blocks[i];
        const uint32_t part = layout->cells[block].part;
        const uint32_t had = parent->health
                                 ? parent->health[part][block - layout->parts[part].first].points
                                 : full[part];
        const uint32_t left = had - ASH_MIN(had, wear[block]);

        if (left < full[part]) {
            memory->wear.items[memory->wear.count++] =
                (ash__fragment_wear){block, (uint16_t)(full[part] - left)};
        }
    }
}

/* Fills the lists with the buffers that the piece is to have. */
static ash_status describe(const ash__parent *parent, uint32_t piece, uint32_t block_count) {
    const ash__machines *shared = ash__machines_require(parent->world, NULL);
    const ash__patch *patches = shared->scratch.search.patches;
    const ash__layout *layout = parent->target.layout;
    ash__fragments *memory = parent->memory;

    uint32_t severed_count = 0;
    const ash_severed *severed =
        ash_buffer_get(parent->world, parent->target.entity, ash_severed, &severed_count);
    if (!ash_list_reserve(&shared->allocator, &memory->mask, layout->grid.brick_count) ||
        !ash_list_reserve(&shared->allocator, &memory->spans, layout->grid.brick_count) ||
        !ash_list_reserve(&shared->allocator, &memory->wear, block_count) ||
        !ash_list_reserve(&shared->allocator, &memory->severed, severed_count)) {
        return ASH_NO_MEMORY;
    }

    /* The patches come in any order, and the mask sorts them. */
    uint64_t *mask = memory->mask.items;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (uint32_t i = piece; i != ASH__NOWHERE; i = patches[i].next) {
        mask[patches[i].brick] |= patches[i].cells;
        first = ASH_MIN(first, patches[i].brick);
        last = ASH_MAX(last, patches[i].brick);
    }

    uint32_t full[ASH_MAX_BLOCK_KINDS];
    list_full_health(shared, layout, full);
    memory->spans.count = memory->wear.count = 0;
    memory->severed.count =
        ash__severed_within(layout, mask, severed, severed_count, memory->severed.items);

    for (uint32_t brick = first, room[ASH__BRICK_CELLS]; brick <= last; brick++) {
        if (mask[brick]) {
            extend_spans(memory, brick, layout->grid.bricks[brick].cells & ~mask[brick]);
            note_wear(parent, shared->scratch.wear, full,
                      ash__blocks_in(&layout->grid, brick, mask[brick], room));
            mask[brick] = 0;
        }
    }
    return ASH_OK;
}

/* ASH_LIMIT for a piece that is to be debris, or that the world has no room for. */
static ash_status launch(const ash__parent *parent, uint32_t piece) {
    ash_fragment fragment;
    if (!measure(parent, piece, &fragment)) {
        return ASH_LIMIT;
    }
    ASH_TRY(describe(parent, piece, fragment.block_count));

    const ash__fragments *memory = parent->memory;
    const ash__target *target = &parent->target;
    const ash_vec3 offset = ash_vec3_scale(
        ash_vec3_sub(ash__fragment_origin(&fragment), target->origin), target->scale);

    ash_value values[ASH__MAX_FRAGMENT_VALUES] = {
        ASH_VALUE(ash_fragment, fragment),
        ASH_ARRAY(ash__fragment_span, memory->spans.items, memory->spans.count),
        ASH_ARRAY(ash__fragment_wear, memory->wear.count ? memory->wear.items : NULL,
                  memory->wear.count),
        ASH_ARRAY(ash_severed, memory->severed.items, memory->severed.count)};

    /* ash_block_sever adds the last when it is needed. */
    return ash__machines_require(parent->world, NULL)
        ->launch(parent->world, target->entity, offset, values, memory->severed.count ? 4 : 3);
}

static bool is_body(const ash_world *world, ash_entity entity) {
    const ash_component *body = ash__machines_require(world, NULL)->body;
    return body && ash_has_id(world, entity, body);
}

bool ash__parent_of_machine(ash_world *world, ash_entity machine, ash__parent *parent) {
    if (!is_body(world, machine) || !ash__target_of_machine(world, machine, &parent->target)) {
        return false;
    }

    const ash_fragment_rule rule = rule_of(world);
    parent->world = world;
    parent->memory = ash_module_get(world, &ash__fragments_module);
    parent->least_blocks = rule.least_blocks;
    parent->heir = (ash_fragment){.blueprint = ash_get(world, machine, ash_machine)->blueprint,
                                  .block_size = parent->target.scale,
                                  .machine = machine,
                                  .end_tick = ash_tick(world) + rule.ticks};
    return true;
}

ash_status ash__shed(const ash__parent *parent, uint32_t piece) {
    const ash_status status = launch(parent, piece);
    return status == ASH_LIMIT ? ASH_OK : status;
}

/* ---- Breaking a fragment ---- */

/* Its blocks are spread out in the scratch memory: the living in `lost`, and their wear. */
typedef struct breakage {
    ash__parent parent;
    ash__hull_scratch *scratch;
    uint32_t full[ASH_MAX_BLOCK_KINDS];
    uint32_t brick_count; /* In the scratch memory's `lost_bricks`. */
    uint16_t damage;      /* Of the strike in hand. */
    bool is_changed;
} breakage;

static void spread_out(breakage *work, ash__spans spans) {
    const ash__layout *layout = work->parent.target.layout;
    ash__hull_scratch *scratch = work->scratch;

    for (ash__patch patch; ash__spans_next(&spans, &patch);) {
        scratch->lost[patch.brick] = patch.cells;
        scratch->lost_bricks[work->brick_count++] = patch.brick;
    }

    uint32_t count = 0;
    const ash__fragment_wear *wear =
        ash_buffer_get(work->parent.world, work->parent.target.entity, ash__fragment_wear, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (wear[i].block < layout->blueprint.block_count &&
            ash__bit(scratch->lost, layout->places[wear[i].block])) {
            scratch->wear[wear[i].block] = wear[i].damage;
        }
    }
}

static void clear_away(const breakage *work) {
    ash__hull_scratch *scratch = work->scratch;

    for (uint32_t i = 0, room[ASH__BRICK_CELLS]; i < work->brick_count; i++) {
        const uint32_t brick = scratch->lost_bricks[i];
        const ash__block_list list =
            ash__blocks_in(&work->parent.target.layout->grid, brick, scratch->lost[brick], room);

        for (uint32_t k = 0; k < list.count; k++) {
            scratch->wear[list.blocks[k]] = 0;
        }
        scratch->lost[brick] = 0;
    }
}

static void wound_brick(void *user, uint32_t brick, uint64_t cells) {
    breakage *work = user;
    const ash__layout *layout = work->parent.target.layout;
    uint32_t *wear = work->scratch->wear;
    uint64_t destroyed = 0;

    for (uint64_t left = cells & work->scratch->lost[brick]; left; left &= left - 1) {
        const uint32_t block =
            ash__block_at(&layout->grid, ASH__BRICK_CELLS * brick + ash__lowest_bit(left));

        wear[block] += work->damage;
        if (wear[block] >= work->full[layout->cells[block].part]) {
            wear[block] = 0;
            destroyed |= left & (0 - left);
        }
        work->is_changed = true;
    }

    if (destroyed) {
        work->scratch->lost[brick] ^= destroyed;
        ash__debris_throw(work->parent.world, &work->parent.target, brick, destroyed);
    }
}

static void crumble(const breakage *work, uint32_t piece) {
    const ash__patch *patches = work->scratch->search.patches;

    for (uint32_t i = piece; i != ASH__NOWHERE; i = patches[i].next) {
        ash__debris_throw(work->parent.world, &work->parent.target, patches[i].brick,
                          patches[i].cells);
    }
}

/* Leaves the fragment's entity with just that piece, which may be none. */
static ash_status keep(const breakage *work, uint32_t piece) {
    const ash__fragments *memory = work->parent.memory;
    ash_world *world = work->parent.world;
    const ash_entity entity = work->parent.target.entity;
    ash_fragment measured;

    /* The despawn is queued, and with no spans the rest of the tick's blasts find nothing. */
    if (!measure(&work->parent, piece, &measured)) {
        crumble(work, piece);
        ASH_TRY(ash_buffer_splice(world, entity, ash__fragment_span, 0, UINT32_MAX, NULL, 0));
        return ash_despawn(world, entity);
    }

    ASH_TRY(describe(&work->parent, piece, measured.block_count));
    ash_edit(world, entity, ash_fragment)->block_count = measured.block_count;

    const ash_value buffers[] = {
        ASH_ARRAY(ash__fragment_span, memory->spans.items, memory->spans.count),
        ASH_ARRAY(ash__fragment_wear, memory->wear.items, memory->wear.count),
        ASH_ARRAY(ash_severed, memory->severed.items, memory->severed.count)};
    for (size_t i = 0; i < ASH_COUNT_OF(buffers); i++) {
        if (ash_has_id(world, entity, buffers[i].component)) {
            ASH_TRY(ash_buffer_splice_id(world, entity, buffers[i].component, 0, UINT32_MAX,
                                         buffers[i].data, buffers[i].count));
        }
    }
    return ASH_OK;
}

/* The largest piece keeps the entity. */
static ash_status split(const breakage *work) {
    const ash__parent *parent = &work->parent;
    ash__search *search = &work->scratch->search;
    ash__structure structure = {&parent->target.layout->grid, work->scratch->lost, NULL};

    ASH_TRY(
        ash__cuts_of(parent->world, parent->target.entity, parent->target.layout, &structure.cuts));
    ash__search_begin(search, &structure);
    for (uint32_t i = 0; i < work->brick_count; i++) {
        ash__search_seed(search, work->scratch->lost_bricks[i], UINT64_MAX);
    }
    ash__search_run(search, 0);

    uint32_t largest = ASH__NOWHERE;
    for (uint32_t i = 0, most = 0; i < search->piece_count; i++) {
        const uint32_t blocks = count_blocks(search->patches, search->pieces[i]);

        largest = blocks > most ? search->pieces[i] : largest;
        most = ASH_MAX(most, blocks);
    }

    const bool sheds = is_body(parent->world, parent->target.entity);
    for (uint32_t i = 0; i < search->piece_count; i++) {
        if (search->pieces[i] == largest) {
            continue;
        }

        const ash_status status = sheds ? launch(parent, search->pieces[i]) : ASH_LIMIT;
        if (status == ASH_LIMIT) {
            crumble(work, search->pieces[i]);
        } else {
            ASH_TRY(status);
        }
    }
    return keep(work, largest);
}

ash_status ash__fragment_break(ash_world *world, ash_entity fragment, ash__strike *const *strikes,
                               uint32_t count) {
    ash__machines *shared = ash__machines_require(world, NULL);
    breakage work = {.parent = {.world = world,
                                .memory = ash_module_get(world, &ash__fragments_module),
                                .least_blocks = rule_of(world).least_blocks},
                     .scratch = &shared->scratch,
                     .is_changed = count == 0};
    if (!ash__target_of_fragment(world, fragment, &work.parent.target)) {
        return ASH_OK;
    }

    const ash__layout *layout = work.parent.target.layout;
    if (!ash__scratch_fit(shared, &layout->grid)) {
        return ASH_NO_MEMORY;
    }

    work.parent.heir = *ash_get(world, fragment, ash_fragment);
    list_full_health(shared, layout, work.full);
    spread_out(&work, ash__spans_of(world, fragment, &layout->grid));

    for (uint32_t i = 0; i < count; i++) {
        work.damage = strikes[i]->damage;
        ash__shape_visit(&strikes[i]->shape, &work.parent.target, wound_brick, &work);
    }

    const ash_status status = work.is_changed && work.brick_count > 0 ? split(&work) : ASH_OK;
    clear_away(&work);
    return status;
}

/* ---- The lifetime and the cap ---- */

/* Those with the least time left come first, and of those the smallest. */
static int compare_standings(const void *first, const void *second) {
    const standing *a = first;
    const standing *b = second;

    if (a->end_tick != b->end_tick) {
        return a->end_tick < b->end_tick ? -1 : 1;
    }
    return (a->block_count > b->block_count) - (a->block_count < b->block_count);
}

static void expire(ash_iter *system) {
    ash_world *world = system->world;
    ash__fragments *memory = system->user;

    memory->standings.count = 0;
    for (ash_iter it = ash_iterate(world, memory->all); ash_next(&it);) {
        const ash_fragment *fragment = ash_read(&it, ash_fragment);

        ASH_EACH(&it, row) {
            const standing own = {fragment[row].end_tick, fragment[row].block_count,
                                  it.entities[row]};

            if (own.end_tick <= ash_tick(world)) {
                ash_despawn(world, own.entity);
            } else if (!ash_list_push(ash_world_allocator(world), &memory->standings, own)) {
                ash_require(world, ASH_NO_MEMORY);
                return;
            }
        }
    }

    const uint32_t count = memory->standings.count;
    const uint32_t excess = count ? count - ASH_MIN(count, rule_of(world).capacity) : 0;
    if (excess > 0) {
        ash_sort(memory->standings.items, count, sizeof(standing), compare_standings);
    }
    for (uint32_t i = 0; i < excess; i++) {
        ash_despawn(world, memory->standings.items[i].entity);
    }
}

/* ---- The part ---- */

static void destroy(ash_world *world, void *self) {
    const ash_allocator *allocator = ash_world_allocator(world);
    ash__fragments *memory = self;

    ash_list_release(allocator, &memory->standings);
    ash_list_release(allocator, &memory->mask);
    ash_list_release(allocator, &memory->spans);
    ash_list_release(allocator, &memory->wear);
    ash_list_release(allocator, &memory->severed);
}

const ash_module ash__fragments_module = {
    .name = "machines.fragments",
    .size = sizeof(ash__fragments),
    .queries = ASH_QUERIES(ASH_QUERY(ash__fragments, all, .terms = {ASH_READ(ash_fragment)})),
    .systems = ASH_SYSTEMS({.name = "machines.expire",
                            .run = expire,
                            .phase = ASH_CLEANUP,
                            .after = {"machines.blast"}}),
    .destroy = destroy,
};
