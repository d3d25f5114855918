/* hull.c: a machine's blocks as rows. Each part of the blueprint is one table of the machine's
 * group, and block `part.first + r` is its row r for as long as the group lasts. */
#include "sim/machines/machines/hull.h"

/* ---- Scratch memory ---- */

static size_t words_for(uint32_t bits) {
    return ((size_t)bits + 63) / 64;
}

ash_status ash__scratch_fit(ash__machines *self, const ash__layout *layout) {
    ash__hull_scratch *scratch = &self->scratch;
    const uint32_t blocks = ASH_MAX(layout->blueprint.block_count, scratch->block_capacity);
    const uint32_t strips = ASH_MAX(layout->max_strips, scratch->strip_capacity);
    if (blocks == scratch->block_capacity && strips == scratch->strip_capacity) {
        return ASH_OK;
    }

    const size_t size = ash__scratch_size(blocks, strips);
    uint64_t *memory = ash_obtain(&self->allocator, 1, size);
    if (!memory) {
        return ASH_NO_MEMORY;
    }
    ash_release(&self->allocator, scratch->marks, 1, scratch->size);

    *scratch = (ash__hull_scratch){blocks, strips, size, .marks = memory};
    scratch->searches = memory + words_for(blocks);
    scratch->rows = (void *)((char *)scratch->searches + (size_t)ASH__SEARCH_BYTES * strips);
    scratch->queue = scratch->rows + blocks;
    return ASH_OK;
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
                        .group = ash_machine_group(world, machine)};
    if (!hull->self || !hull->layout || !hull->group.bits) {
        return ASH_INVALID;
    }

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

/* ---- Selections ---- */

void ash__mark_living(const ash__hull *hull, ash__marking *marking) {
    for (uint32_t i = 0; i < hull->layout->blueprint.part_count; i++) {
        const ash_part part = hull->layout->parts[i];

        for (uint32_t word = 0; word < words_for(part.count); word++) {
            ash__mark(marking, part.first + 64 * word,
                      ash__living_rows(hull->inactive[i], part.count, word));
        }
    }
}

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

bool ash__selects_core(const ash__layout *layout, const ash__selection *selection) {
    const uint32_t part = layout->cells[layout->anchors[0]].part;
    const uint32_t first = layout->parts[part].first;

    for (uint32_t i = 0; i < selection->counts[part]; i++) {
        if (first + selection->rows[first + i] == layout->anchors[0]) {
            return true;
        }
    }
    return false;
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

static ash_status open_for_words(ash_world *world, ash_entity machine, uint32_t word_count,
                                 ash__hull *hull) {
    ASH_TRY(ash__hull_open(world, machine, hull));
    return word_count == words_for(hull->layout->blueprint.block_count) ? ASH_OK : ASH_INVALID;
}

ash_status ash_machine_get_alive(ash_world *world, ash_entity machine, uint64_t *words,
                                 uint32_t word_count) {
    ash__hull hull;

    ASH_TRY(open_for_words(world, machine, word_count, &hull));
    memset(words, 0, word_count * sizeof *words);
    ash__mark_living(&hull, &(ash__marking){.marks = words});
    return ASH_OK;
}

/* Switches the blocks that `words` wants `alive` and that are not so yet. */
static ash_status switch_to(const ash__hull *hull, const uint64_t *words, bool alive) {
    const uint32_t block_count = hull->layout->blueprint.block_count;
    ash__marking wrong = ash__marking_start(hull);
    ash__selection selection;

    ash__mark_living(hull, &wrong);
    for (uint32_t word = 0; word < words_for(block_count); word++) {
        const uint64_t now = wrong.marks[word];
        wrong.marks[word] = alive ? words[word] & ~now : now & ~words[word];
    }

    /* The caller's bits past the last block mean nothing. */
    wrong.highest = (block_count - 1) / 64;
    wrong.marks[wrong.highest] &= UINT64_MAX >> (63 - (block_count - 1) % 64);
    ash__select_marked(hull, &wrong, &selection);
    return ash__selection_set_active(hull, &selection, alive);
}

ash_status ash_machine_set_alive(ash_world *world, ash_entity machine, const uint64_t *words,
                                 uint32_t word_count) {
    ash__hull hull;

    ASH_TRY(open_for_words(world, machine, word_count, &hull));
    ASH_TRY(ash__scratch_fit(hull.self, hull.layout));
    ASH_TRY(switch_to(&hull, words, false));
    return switch_to(&hull, words, true);
}
