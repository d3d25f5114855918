/* body.c: a machine's blocks as rows. Each part of the blueprint is one table of the machine's
 * group, and block `part.first + r` is its row r for as long as the group lasts. */
#include "sim/machines/machines_private.h"

/* ---- Scratch memory ---- */

static size_t words_for(uint32_t bits) {
    return ((size_t)bits + 63) / 64;
}

size_t ash__scratch_size(uint32_t blocks, uint32_t strips) {
    const size_t for_a_strip = sizeof(ash__strip) + sizeof(ash__range) + sizeof(ash__search) +
                               sizeof(uint32_t) + sizeof(ash__island_search);

    return words_for(blocks) * sizeof(uint64_t) + 2 * sizeof(uint32_t) * blocks +
           for_a_strip * strips;
}

void ash__scratch_release(ash__machines *self) {
    const ash__scratch *scratch = &self->scratch;

    ash_release(&self->allocator, scratch->memory, 1,
                ash__scratch_size(scratch->block_capacity, scratch->strip_capacity));
    self->scratch = (ash__scratch){0};
}

bool ash__scratch_fit(ash__machines *self, const ash__plan *plan) {
    ash__scratch *scratch = &self->scratch;
    const uint32_t blocks = ASH_MAX(plan->blueprint.block_count, scratch->block_capacity);
    const uint32_t strips = ASH_MAX(plan->most_strips, scratch->strip_capacity);
    if (blocks == scratch->block_capacity && strips == scratch->strip_capacity) {
        return true;
    }

    void *memory = ash_obtain(&self->allocator, 1, ash__scratch_size(blocks, strips));
    if (!memory) {
        return false;
    }
    ash__scratch_release(self);

    *scratch = (ash__scratch){blocks, strips, memory, .marks = memory};
    scratch->strips = (void *)(scratch->marks + words_for(blocks));
    scratch->strips_of_run = (void *)(scratch->strips + strips);
    scratch->searches = (void *)(scratch->strips_of_run + strips);
    scratch->islands = (void *)(scratch->searches + strips);
    scratch->turns = (void *)(scratch->islands + strips);
    scratch->rows = scratch->turns + strips;
    scratch->seen = scratch->rows + blocks;
    return true;
}

/* ---- Tables ---- */

uint32_t ash__count_living(const uint64_t *inactive, uint32_t count) {
    uint32_t living = 0;
    for (uint32_t word = 0; word < words_for(count); word++) {
        living += ash__count_bits(ash__living_rows(inactive, count, word));
    }
    return living;
}

/* Gives false unless the batch is the whole table of one part. */
static bool part_of_table(const ash__plan *plan, const ash_iter *it, uint32_t *part) {
    const uint32_t first = ash_read(it, ash_block)[0].index;
    if (first >= plan->blueprint.block_count) {
        return false;
    }

    *part = plan->cells[first].part;
    return plan->parts[*part].first == first && plan->parts[*part].count == it->rows.count;
}

ash_iter ash__body_iterate(const ash__body *body) {
    return ash_iterate_group(body->world, body->self->queries[ASH__BLOCKS], body->group);
}

ash_status ash__body_open(ash_world *world, ash_entity machine, ash__body *body) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    if (!state) {
        return ash_alive(world, machine) ? ASH_INVALID : ASH_STALE;
    }

    *body = (ash__body){.world = world,
                        .self = ash__machines_require(world, NULL),
                        .plan = ash__plan_get(world, state->blueprint),
                        .group = ash_machine_group(world, machine)};
    if (!body->self || !body->plan || !body->group.bits) {
        return ASH_INVALID;
    }

    for (ash_iter it = ash__body_iterate(body); ash_next(&it);) {
        uint32_t part = 0;
        if (!part_of_table(body->plan, &it, &part)) {
            return ASH_INVALID;
        }
        body->inactive[part] = it.inactive;
    }

    for (uint32_t part = 0; part < body->plan->blueprint.part_count; part++) {
        if (!body->inactive[part]) {
            return ASH_INVALID;
        }
    }
    return ASH_OK;
}

/* ---- Selections ---- */

static void select_block(const ash__body *body, uint32_t block, ash__selection *selection) {
    const uint32_t part = body->plan->cells[block].part;
    const uint32_t first = body->plan->parts[part].first;

    selection->rows[first + selection->counts[part]++] = block - first;
}

void ash__select_marked(const ash__body *body, const ash__marking *marking,
                        ash__selection *selection) {
    const ash_part *parts = body->plan->parts;
    uint32_t part = 0;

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

uint32_t ash__selection_size(const ash__body *body, const ash__selection *selection) {
    uint32_t size = 0;
    for (uint32_t part = 0; part < body->plan->blueprint.part_count; part++) {
        size += selection->counts[part];
    }
    return size;
}

bool ash__selects_core(const ash__plan *plan, const ash__selection *selection) {
    const uint32_t part = plan->cells[plan->anchors[0]].part;
    const uint32_t first = plan->parts[part].first;

    for (uint32_t i = 0; i < selection->counts[part]; i++) {
        if (first + selection->rows[first + i] == plan->anchors[0]) {
            return true;
        }
    }
    return false;
}

bool ash__next_selected(const ash__body *body, const ash__selection *selection, ash_iter *it,
                        uint32_t *part) {
    while (ash_next(it)) {
        if (!part_of_table(body->plan, it, part) || selection->counts[*part] == 0) {
            continue;
        }

        /* The store treats a whole table a word at a time, so leave that without a list. */
        if (selection->counts[*part] < it->rows.count) {
            it->rows.list = selection->rows + body->plan->parts[*part].first;
            it->rows.count = selection->counts[*part];
        }
        return true;
    }
    return false;
}

ash_status ash__selection_set_active(const ash__body *body, const ash__selection *selection,
                                     bool active) {
    if (ash__selection_size(body, selection) == 0) {
        return ASH_OK;
    }

    uint32_t part = 0;
    for (ash_iter it = ash__body_iterate(body); ash__next_selected(body, selection, &it, &part);) {
        ASH_TRY(ash_set_rows_active(&it, active));
    }
    return ASH_OK;
}

/* ---- Blocks by index ---- */

ash_entity ash_machine_block(ash_world *world, ash_entity machine, uint32_t index) {
    ash__body body;
    if (ash__body_open(world, machine, &body) != ASH_OK) {
        return ASH_NO_ENTITY;
    }

    for (ash_iter it = ash__body_iterate(&body); ash_next(&it);) {
        const uint32_t row = index - ash_read(&it, ash_block)[0].index;
        if (row < it.rows.count) {
            return it.entities[row];
        }
    }
    return ASH_NO_ENTITY;
}

static ash_status open_for_words(ash_world *world, ash_entity machine, uint32_t word_count,
                                 ash__body *body) {
    ASH_TRY(ash__body_open(world, machine, body));
    return word_count == words_for(body->plan->blueprint.block_count) ? ASH_OK : ASH_INVALID;
}

static void gather_alive(const ash__body *body, uint64_t *words) {
    memset(words, 0, words_for(body->plan->blueprint.block_count) * sizeof *words);

    for (uint32_t i = 0; i < body->plan->blueprint.part_count; i++) {
        const ash_part part = body->plan->parts[i];
        const uint32_t shift = part.first % 64;
        uint64_t *to = words + part.first / 64;

        for (uint32_t word = 0; word < words_for(part.count); word++) {
            const uint64_t living = ash__living_rows(body->inactive[i], part.count, word);
            const uint64_t spilled = shift ? living >> (64 - shift) : 0;

            to[word] |= living << shift;
            if (spilled) {
                to[word + 1] |= spilled;
            }
        }
    }
}

ash_status ash_machine_get_alive(ash_world *world, ash_entity machine, uint64_t *words,
                                 uint32_t word_count) {
    ash__body body;

    ASH_TRY(open_for_words(world, machine, word_count, &body));
    gather_alive(&body, words);
    return ASH_OK;
}

/* Switches the blocks that `words` wants `alive` and that are not so yet. */
static ash_status switch_to(const ash__body *body, const uint64_t *words, bool alive) {
    const uint32_t block_count = body->plan->blueprint.block_count;
    uint64_t *now = body->self->scratch.marks;
    ash__selection selection = {.rows = body->self->scratch.rows};

    gather_alive(body, now);
    for (uint32_t word = 0; word < words_for(block_count); word++) {
        uint64_t wrong = (now[word] ^ words[word]) & (alive ? words[word] : now[word]);

        for (now[word] = 0; wrong; wrong &= wrong - 1) {
            const uint32_t block = 64 * word + ash__lowest_bit(wrong);
            if (block < block_count) {
                select_block(body, block, &selection);
            }
        }
    }
    return ash__selection_set_active(body, &selection, alive);
}

ash_status ash_machine_set_alive(ash_world *world, ash_entity machine, const uint64_t *words,
                                 uint32_t word_count) {
    ash__body body;

    ASH_TRY(open_for_words(world, machine, word_count, &body));
    if (!ash__scratch_fit(body.self, body.plan)) {
        return ASH_NO_MEMORY;
    }

    ASH_TRY(switch_to(&body, words, false));
    return switch_to(&body, words, true);
}
