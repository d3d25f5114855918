/* hull.c: a machine's blocks as rows. Each part of the blueprint is one table of the machine's
 * group, and block `part.first + r` is its row r for as long as the group lasts. */
#include "sim/machines/machines/hull.h"

enum {
    BYTES_PER_TABLE = 1024,
    BYTES_PER_ROW = 40 /* What the store takes for a block with no further components. */
};

/* ---- Memory ---- */

static size_t words_for(uint32_t bits) {
    return ((size_t)bits + 63) / 64;
}

static size_t wound_capacity(const ash__grid *grid) {
    return (size_t)grid->brick_count + ash__spare_wounds(grid);
}

static size_t size_of_arrays(const ash__grid *grid) {
    return sizeof(uint64_t) * (words_for(grid->block_count) + 2 * (size_t)grid->brick_count) +
           sizeof(ash__wound) * wound_capacity(grid) +
           sizeof(uint32_t) * (2 * (size_t)grid->block_count + grid->brick_count);
}

bool ash__scratch_fit(ash__machines *self, const ash__grid *grid) {
    ash__hull_scratch *scratch = &self->scratch;
    const uint32_t blocks = ASH_MAX(grid->block_count, scratch->block_capacity);
    const uint32_t bricks = ASH_MAX(grid->brick_count, scratch->brick_capacity);
    if (blocks == scratch->block_capacity && bricks == scratch->brick_capacity) {
        return true;
    }

    const ash__grid largest = {.brick_count = bricks, .block_count = blocks};
    const size_t size = size_of_arrays(&largest);
    uint64_t *memory = ash__search_fit(&self->allocator, &scratch->search, grid)
                           ? ash_obtain(&self->allocator, 1, size)
                           : NULL;
    if (!memory) {
        return false;
    }
    ash_release(&self->allocator, scratch->marks, 1, scratch->size);

    *scratch = (ash__hull_scratch){blocks, bricks, size, scratch->search, .marks = memory};
    scratch->lost = memory + words_for(blocks);
    scratch->loose = scratch->lost + bricks;
    scratch->wounds = (void *)(scratch->loose + bricks);
    scratch->rows = (void *)(scratch->wounds + wound_capacity(&largest));
    scratch->wear = scratch->rows + blocks;
    scratch->lost_bricks = scratch->wear + blocks;
    return true;
}

/* The mask, and then each part's inactive bits from a new word on. */
static size_t live_words(const ash__layout *layout) {
    return layout->grid.brick_count + words_for(layout->grid.block_count) +
           layout->blueprint.part_count;
}

void ash__hull_release(ash__machines *self, ash_group group) {
    if ((uint32_t)group.bits < self->live.capacity) {
        ash__live *live = &self->live.items[(uint32_t)group.bits];

        ash_release(&self->allocator, live->mask, live->words, sizeof *live->mask);
        *live = (ash__live){0};
    }
}

ash_status ash__hull_reserve(ash__machines *self, const ash__layout *layout, ash_group group) {
    const uint32_t index = (uint32_t)group.bits;
    if (!ash__scratch_fit(self, &layout->grid) ||
        !ash_list_reserve(&self->allocator, &self->live, (size_t)index + 1)) {
        return ASH_NO_MEMORY;
    }

    ash__live *live = &self->live.items[index];
    const size_t words = live_words(layout);
    if (live->words < words) {
        ash__hull_release(self, group);
        live->mask = ash_obtain(&self->allocator, words, sizeof *live->mask);
        live->words = live->mask ? words : 0;
    }
    return live->mask ? ASH_OK : ASH_NO_MEMORY;
}

uint64_t ash_blueprint_bytes(const ash_world *world, ash_asset blueprint) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    if (!layout) {
        return 0;
    }

    const ash__grid *grid = &layout->grid;
    return (uint64_t)sizeof *layout + layout->array_bytes +
           sizeof *grid->bricks * grid->brick_count + sizeof *grid->blocks * grid->block_count +
           size_of_arrays(grid) + ash__search_bytes(grid->brick_count, grid->block_count);
}

uint64_t ash_machine_bytes(const ash_world *world, ash_asset blueprint) {
    const ash__machines *self = ash__machines_require(world, NULL);
    const ash__layout *layout = self ? ash__layout_get(world, blueprint) : NULL;
    uint64_t bytes = layout ? sizeof(uint64_t) * live_words(layout) : 0;

    for (uint32_t i = 0; layout && i < layout->blueprint.part_count; i++) {
        const ash__block_kind *kind = ash__kind_find(self, layout->parts[i].kind, NULL);
        const ash_descriptor_desc *info =
            kind ? ash_descriptor_info(world, kind->descriptor) : NULL;
        uint64_t per_block = BYTES_PER_ROW;

        for (uint32_t k = 0; info && k < info->values.count; k++) {
            const ash_value *value = &info->values.items[k];
            per_block += (uint64_t)value->component->size * ASH_MAX(value->count, 1);
        }
        bytes += BYTES_PER_TABLE + per_block * layout->parts[i].count;
    }
    return bytes;
}

/* ---- Tables ---- */

uint32_t ash__count_living(const uint64_t *inactive, uint32_t count) {
    uint32_t living = 0;
    for (uint32_t word = 0; word < words_for(count); word++) {
        living += ash__count_bits(ash__living_rows(inactive, count, word));
    }
    return living;
}

/* Returns false unless the batch is the whole table of one part. */
static bool part_of_table(const ash__layout *layout, const ash_iter *it, uint32_t *part) {
    const uint32_t first = ash_read(it, ash_block)[0].index;
    if (first >= layout->blueprint.block_count) {
        return false;
    }

    *part = layout->cells[first].part;
    return layout->parts[*part].first == first && layout->parts[*part].count == it->rows.count;
}

ash_iter ash__hull_iterate(const ash__hull *hull) {
    return ash_iterate_group(hull->world, hull->self->blocks, hull->group);
}

ash_status ash__hull_open(ash_world *world, ash_entity machine, ash__hull *hull) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    if (!state) {
        return ash_alive(world, machine) ? ASH_INVALID : ASH_STALE;
    }

    *hull = (ash__hull){.world = world,
                        .self = ash__machines_require(world, NULL),
                        .layout = ash__layout_get(world, state->blueprint),
                        .machine = machine,
                        .blueprint = state->blueprint,
                        .group = ash_machine_group(world, machine)};
    if (!hull->self || !hull->layout || !hull->group.bits) {
        return ASH_INVALID;
    }
    hull->cuts = hull->layout->cuts;

    /* The game can move or despawn a block, so every table is checked before its rows are used. */
    for (ash_iter it = ash__hull_iterate(hull); ash_next(&it);) {
        uint32_t part = 0;
        if (!part_of_table(hull->layout, &it, &part)) {
            return ASH_INVALID;
        }
        hull->inactive[part] = it.inactive;
    }

    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        if (!hull->inactive[part]) {
            return ASH_INVALID;
        }
    }
    return ASH_OK;
}

/* ---- The live mask ---- */

/* The part's inactive bits, as they were when the mask last agreed with them. */
static uint64_t *bits_seen(const ash__hull *hull, uint32_t part) {
    const ash__layout *layout = hull->layout;
    return hull->live->mask + layout->grid.brick_count + layout->parts[part].first / 64 + part;
}

static void make_whole(const ash__hull *hull) {
    const ash__layout *layout = hull->layout;
    ash__live *live = hull->live;

    memset(live->mask, 0, live_words(layout) * sizeof *live->mask);
    for (uint32_t i = 0; i < layout->grid.brick_count; i++) {
        live->mask[i] = layout->grid.bricks[i].cells;
    }

    live->machine = hull->machine;
    live->blueprint = hull->blueprint;
    live->tally = (ash__tally){layout->grid.block_count, layout->core_island_size, true};
}

void ash__live_switch(const ash__hull *hull, uint32_t brick, uint64_t cells, bool alive) {
    const ash__layout *layout = hull->layout;
    ash__live *live = hull->live;
    const uint64_t changed = cells & (alive ? ~live->mask[brick] : live->mask[brick]);
    const uint64_t elsewhere = changed & ~layout->core_island_mask[brick];
    const uint32_t blocks = ash__count_bits(changed);
    const uint32_t with_core = elsewhere ? blocks - ash__count_bits(elsewhere) : blocks;

    live->mask[brick] ^= changed;
    live->tally.blocks += alive ? blocks : 0 - blocks;
    live->tally.with_core += alive ? with_core : 0 - with_core;
    if (changed & layout->anchor_mask[brick] & ~elsewhere) {
        live->tally.core = alive;
    }
}

static void follow_part(const ash__hull *hull, uint32_t part) {
    const ash_part rows = hull->layout->parts[part];
    const uint64_t *inactive = hull->inactive[part];
    uint64_t *seen = bits_seen(hull, part);
    if (memcmp(seen, inactive, words_for(rows.count) * sizeof *seen) == 0) {
        return;
    }

    for (uint32_t word = 0; word < words_for(rows.count); word++) {
        for (uint64_t changed = seen[word] ^ inactive[word]; changed; changed &= changed - 1) {
            const uint32_t row = 64 * word + ash__lowest_bit(changed);
            if (row >= rows.count) {
                break;
            }

            const uint32_t place = hull->layout->places[rows.first + row];
            ash__live_switch(hull, place / ASH__BRICK_CELLS,
                             UINT64_C(1) << place % ASH__BRICK_CELLS, !ash__bit(inactive, row));
        }
        seen[word] = inactive[word];
    }
}

ash_status ash__hull_follow(ash__hull *hull) {
    ASH_TRY(ash__hull_reserve(hull->self, hull->layout, hull->group));
    hull->live = &hull->self->live.items[(uint32_t)hull->group.bits];

    /* A reused group is nearer to whole than to what its last machine left of it. */
    if (hull->live->machine.bits != hull->machine.bits ||
        hull->live->blueprint.bits != hull->blueprint.bits) {
        make_whole(hull);
    }

    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        follow_part(hull, part);
    }
    return ASH_OK;
}

void ash__live_written(const ash__hull *hull, bool succeeded) {
    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        memcpy(bits_seen(hull, part), hull->inactive[part],
               words_for(hull->layout->parts[part].count) * sizeof(uint64_t));
    }
    hull->live->machine = succeeded ? hull->machine : ASH_NO_ENTITY;
}

/* ---- Selections ---- */

void ash__select_marked(const ash__hull *hull, const ash__marking *marking,
                        ash__selection *selection) {
    const ash_part *parts = hull->layout->parts;
    uint32_t part = 0;

    *selection = (ash__selection){.rows = hull->self->scratch.rows};
    for (uint32_t word = marking->lowest; word <= marking->highest; word++) {
        uint64_t marks = marking->marks[word];
        marking->marks[word] = 0;

        /* A part at a time: nearly always the whole word. */
        while (marks) {
            while (64 * word + ash__lowest_bit(marks) >= parts[part].first + parts[part].count) {
                part++;
            }

            const uint32_t first = parts[part].first;
            const uint32_t room = first + parts[part].count - 64 * word;
            const uint64_t own = room < 64 ? marks & ((UINT64_C(1) << room) - 1) : marks;
            uint32_t *rows = selection->rows + first + selection->counts[part];

            selection->counts[part] += ash__list_bits(own, 64 * word - first, rows);
            marks ^= own;
        }
    }
}

uint32_t ash__selection_size(const ash__hull *hull, const ash__selection *selection) {
    uint32_t size = 0;
    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        size += selection->counts[part];
    }
    return size;
}

/* A whole table needs no list of its rows. */
void ash__select_all(const ash__hull *hull, ash__selection *selection) {
    *selection = (ash__selection){.rows = NULL};
    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        selection->counts[part] = hull->layout->parts[part].count;
    }
}

bool ash__next_selected(const ash__hull *hull, const ash__selection *selection, ash_iter *it,
                        uint32_t *part) {
    while (ash_next(it)) {
        if (!part_of_table(hull->layout, it, part) || selection->counts[*part] == 0) {
            continue;
        }

        /* The store treats a whole table a word at a time, so leave that without a list. */
        if (selection->counts[*part] < it->rows.count) {
            it->rows.list = selection->rows + hull->layout->parts[*part].first;
            it->rows.count = selection->counts[*part];
        }
        return true;
    }
    return false;
}

ash_status ash__selection_set_active(const ash__hull *hull, const ash__selection *selection,
                                     bool active) {
    if (ash__selection_size(hull, selection) == 0) {
        return ASH_OK;
    }

    uint32_t part = 0;
    for (ash_iter it = ash__hull_iterate(hull); ash__next_selected(hull, selection, &it, &part);) {
        ASH_TRY(ash_set_rows_active(&it, active));
    }
    return ASH_OK;
}

/* ---- Blocks by index ---- */

ash_entity ash_machine_block(ash_world *world, ash_entity machine, uint32_t index) {
    ash__hull hull;
    if (ash__hull_open(world, machine, &hull) != ASH_OK) {
        return ASH_NO_ENTITY;
    }

    for (ash_iter it = ash__hull_iterate(&hull); ash_next(&it);) {
        const uint32_t row = index - ash_read(&it, ash_block)[0].index;
        if (row < it.rows.count) {
            return it.entities[row];
        }
    }
    return ASH_NO_ENTITY;
}

void ash__hull_write_living(const ash__hull *hull, uint64_t *words) {
    for (uint32_t i = 0; i < hull->layout->blueprint.part_count; i++) {
        const ash_part part = hull->layout->parts[i];
        uint64_t *own = words + part.first / 64;

        for (uint32_t word = 0; word < words_for(part.count); word++) {
            const uint64_t living = ash__living_rows(hull->inactive[i], part.count, word);
            const uint64_t spilled = living >> 1 >> (63 - part.first % 64);

            own[word] |= living << part.first % 64;
            own[word + (spilled != 0)] |= spilled;
        }
    }
}

/* Switches the blocks that `words` wants `alive` and that are not so yet. */
static ash_status switch_to(const ash__hull *hull, const uint64_t *words, bool alive) {
    const uint32_t block_count = hull->layout->blueprint.block_count;
    ash__marking wrong = ash__marking_start(hull);
    ash__selection selection;

    ash__hull_write_living(hull, wrong.marks);
    for (uint32_t word = 0; word < words_for(block_count); word++) {
        const uint64_t now = wrong.marks[word];
        wrong.marks[word] = alive ? words[word] & ~now : now & ~words[word];
    }

    /* The caller's bits past the last block mean nothing. */
    wrong.lowest = 0;
    wrong.highest = (block_count - 1) / 64;
    wrong.marks[wrong.highest] &= UINT64_MAX >> (63 - (block_count - 1) % 64);
    ash__select_marked(hull, &wrong, &selection);
    return ash__selection_set_active(hull, &selection, alive);
}

ash_status ash_machine_set_alive(ash_world *world, ash_entity machine, const uint64_t *words,
                                 uint32_t word_count) {
    ash__hull hull;

    ASH_TRY(ash__hull_open(world, machine, &hull));
    if (word_count != words_for(hull.layout->blueprint.block_count)) {
        return ASH_INVALID;
    }

    ASH_TRY(ash__hull_reserve(hull.self, hull.layout, hull.group));
    ASH_TRY(switch_to(&hull, words, false));
    return switch_to(&hull, words, true);
}
