/* blueprint.c: the asset made from a .vox file and a mapping of its colours to kinds.
 *
 * The mapping is the asset's options: for each colour that is not armour, in ascending order,
 *     colour (1 byte) | kind name (1 to ASH_MAX_NAME bytes) | 0
 * so that one mapping has one spelling, and so one factory id. Its colours are those that the file
 * stores: the indices that the editor shows are turned into these once, when the model is loaded.
 */
#include "sim/formats/vox_private.h"
#include "sim/machines/machines_private.h"

enum {
    COLOURS = 256,
    PEAK_BYTES_A_BLOCK = 192, /* While loading a model in which no two blocks form a run. */
    BYTES_A_TABLE = 1024,
    BYTES_A_ROW = 40 /* What the store takes for a block with no further components. */
};

_Static_assert((long)ASH_MAX_VOX_BLOCKS <= (long)ASH_MAX_BLOCKS, "the reader enforces our limit");

/* The kinds that a mapping names, in name order, and the one that each colour has. */
typedef struct kind_table {
    const char *names[ASH_MAX_BLOCK_KINDS];
    uint32_t count;
    uint8_t of_colour[COLOURS];
    uint8_t core;
} kind_table;

static const char *name_for_messages(const char *name) {
    return name ? name : "blueprint";
}

/* ---- The mapping ---- */

/* Returns the place where the name is, or belongs. */
static uint32_t place_of(const kind_table *kinds, const char *name) {
    uint32_t place = 0;
    while (place < kinds->count && strcmp(kinds->names[place], name) < 0) {
        place++;
    }
    return place;
}

static bool insert_name(kind_table *kinds, const char *name) {
    const uint32_t place = place_of(kinds, name);
    if (place < kinds->count && strcmp(kinds->names[place], name) == 0) {
        return true;
    }
    if (kinds->count == ASH_MAX_BLOCK_KINDS) {
        return false;
    }

    memmove(&kinds->names[place + 1], &kinds->names[place],
            (kinds->count++ - place) * sizeof *kinds->names);
    kinds->names[place] = name;
    return true;
}

static ash_status read_mapping(const ash_asset_desc *source, kind_table *kinds, ash_error *err) {
    const char *options = source->options;
    const char *names[COLOURS] = {0};
    int previous = -1;

    *kinds = (kind_table){.names = {"armour", "core"}, .count = 2};
    for (size_t at = 0; at < source->options_size;) {
        const uint8_t colour = (uint8_t)options[at];
        const char *name = options + at + 1;
        const char *end = memchr(name, 0, source->options_size - at - 1);

        if (colour <= previous || !end || end == name || end - name > ASH_MAX_NAME ||
            !insert_name(kinds, name)) {
            return ash_fail(err, ASH_BAD_DATA, "%s: the mapping is malformed at offset %lu",
                            name_for_messages(source->name), (unsigned long)at);
        }
        names[colour] = name;
        previous = colour;
        at = (size_t)(end - options) + 1;
    }

    const uint32_t armour = place_of(kinds, "armour");
    for (uint32_t colour = 0; colour < COLOURS; colour++) {
        kinds->of_colour[colour] =
            (uint8_t)(names[colour] ? place_of(kinds, names[colour]) : armour);
    }
    kinds->core = (uint8_t)place_of(kinds, "core");
    return ASH_OK;
}

static ash_status write_mapping(const ash__machines *self, const ash_blueprint_file *file,
                                const ash_vox *vox, ash_bytes *options, ash_error *err) {
    const char *names[COLOURS] = {0};

    for (uint32_t i = 0; i < file->mapping_count; i++) {
        const ash_block_mapping mapping = file->mappings[i];
        ash_error cause;

        if (!ash__kind_find(self, mapping.kind ? mapping.kind : "", &cause)) {
            return ash_fail(err, cause.status, "%s: colour %u: %s",
                            name_for_messages(file->source.name), (unsigned)mapping.colour,
                            cause.message);
        }
        names[vox->shown_colours[mapping.colour]] = mapping.kind;
    }

    for (uint32_t colour = 0; colour < COLOURS; colour++) {
        if (names[colour] && strcmp(names[colour], "armour") != 0) {
            ash__put_u8(options, (uint8_t)colour);
            ash__put(options, names[colour], strlen(names[colour]) + 1);
        }
    }
    return options->failed ? ash_no_memory(err) : ASH_OK;
}

/* ---- From a model to a plan ---- */

/* Core blocks outrank all others, and then the deeper outranks the shallower. */
static uint32_t rank_as_anchor(const ash__model *model, const kind_table *kinds, uint32_t cell) {
    return model->depths[cell] + (model->cells[cell].part == kinds->core ? ASH_MAX_BLOCKS : 0);
}

/* Leaves each cell's kind in its `part`, and the anchors as places in the model. */
static void choose_kinds_and_anchors(ash__model *model, const kind_table *kinds,
                                     uint32_t *anchors) {
    memset(anchors, 0xff, model->island_count * sizeof *anchors);

    for (uint32_t i = 0; i < model->count; i++) {
        uint32_t *anchor = &anchors[model->islands[i]];

        model->cells[i].part = kinds->of_colour[model->cells[i].colour];
        if (*anchor == UINT32_MAX ||
            rank_as_anchor(model, kinds, i) > rank_as_anchor(model, kinds, *anchor)) {
            *anchor = i;
        }
    }
    model->cells[anchors[0]].part = kinds->core;
}

/* Makes a part of each kind in use, and writes the block index of each place in the model. */
static void number_blocks(const ash__model *model, const kind_table *kinds, ash__plan *plan,
                          uint32_t *order) {
    uint32_t counts[ASH_MAX_BLOCK_KINDS] = {0};
    uint8_t part_of[ASH_MAX_BLOCK_KINDS] = {0};

    for (uint32_t i = 0; i < model->count; i++) {
        counts[model->cells[i].part]++;
    }

    for (uint32_t kind = 0, first = 0; kind < kinds->count; first += counts[kind++]) {
        if (counts[kind] > 0) {
            part_of[kind] = (uint8_t)plan->blueprint.part_count++;
            plan->parts[part_of[kind]] = (ash_part){.kind = kinds->names[kind], .first = first};
        }
    }

    for (uint32_t i = 0; i < model->count; i++) {
        ash_block_cell cell = model->cells[i];

        cell.part = part_of[cell.part];
        order[i] = plan->parts[cell.part].first + plan->parts[cell.part].count++;
        plan->cells[order[i]] = cell;
    }
}

static void renumber(const ash__model *model, const uint32_t *order, ash__plan *plan) {
    for (uint32_t i = 0; i < model->count; i++) {
        plan->numbers[i].index = i;
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            plan->neighbours[order[i]].across[face] = order[model->neighbours[i].across[face]];
        }
    }

    for (uint32_t island = 0; island < model->island_count; island++) {
        plan->anchors[island] = order[plan->anchors[island]];
    }
}

static bool obtain_arrays(const ash_allocator *allocator, const ash__model *model,
                          ash__plan *plan) {
    plan->cells = ash_obtain(allocator, model->count, sizeof *plan->cells);
    plan->numbers = ash_obtain(allocator, model->count, sizeof *plan->numbers);
    plan->neighbours = ash_obtain(allocator, model->count, sizeof *plan->neighbours);
    plan->anchors = ash_obtain(allocator, model->island_count, sizeof *plan->anchors);

    plan->blueprint.cells = plan->cells;
    plan->blueprint.block_count = model->count;
    plan->blueprint.parts = plan->parts;
    plan->blueprint.anchors = plan->anchors;
    plan->blueprint.island_count = model->island_count;
    return plan->cells && plan->numbers && plan->neighbours && plan->anchors;
}

static bool fill_plan(const ash_allocator *allocator, const ash_vox *vox, const kind_table *kinds,
                      ash__plan *plan) {
    ash__model model;
    bool filled =
        ash__model_build(allocator, vox, &model) && obtain_arrays(allocator, &model, plan);

    if (filled) {
        choose_kinds_and_anchors(&model, kinds, plan->anchors);

        uint32_t *order = model.depths; /* They have served their purpose. */
        number_blocks(&model, kinds, plan, order);
        renumber(&model, order, plan);
        filled = ash__runs_build(allocator, &model, order, plan);
    }

    const ash_vec3 corner = {(float)vox->size[0] / 2, (float)vox->size[1] / 2, (float)vox->size[2]};
    plan->reach = ash_vec3_length(corner) + 1;
    memcpy(plan->blueprint.size, vox->size, sizeof vox->size);
    memcpy(plan->blueprint.palette, vox->palette, sizeof vox->palette);
    ash__model_release(allocator, &model);
    return filled;
}

/* ---- The asset ---- */

static void destroy(const ash_allocator *allocator, void *decoded) {
    ash__plan *plan = decoded;
    if (!plan) {
        return;
    }

    const uint32_t count = plan->blueprint.block_count;
    ash__runs_release(allocator, plan);
    ash_release(allocator, plan->cells, count, sizeof *plan->cells);
    ash_release(allocator, plan->numbers, count, sizeof *plan->numbers);
    ash_release(allocator, plan->neighbours, count, sizeof *plan->neighbours);
    ash_release(allocator, plan->anchors, plan->blueprint.island_count, sizeof *plan->anchors);
    ash_release(allocator, plan, 1, sizeof *plan);
}

static ash__plan *make_plan(const ash_allocator *allocator, const ash_vox *vox,
                            const kind_table *kinds, const char *name, ash_error *err) {
    if (vox->block_count == 0) {
        ash_error_set(err, ASH_BAD_DATA, "%s: the model has no visible blocks", name);
        return NULL;
    }

    ash__plan *plan = ash_obtain(allocator, 1, sizeof *plan);
    if (!plan || !fill_plan(allocator, vox, kinds, plan)) {
        destroy(allocator, plan);
        (void)ash_no_memory(err);
        return NULL;
    }
    return plan;
}

static void *decode(const ash_allocator *allocator, const ash_asset_desc *source, ash_error *err) {
    kind_table kinds;
    if (read_mapping(source, &kinds, err) != ASH_OK) {
        return NULL;
    }

    ash_source file = {source->data, source->size, name_for_messages(source->name), {0}};
    if (allocator) {
        file.allocator = *allocator;
    }

    ash_vox *vox = ash__vox_read_stored(&file, err);
    ash__plan *plan = vox ? make_plan(allocator, vox, &kinds, file.name, err) : NULL;
    ash_vox_destroy(vox);
    return plan;
}

const ash_asset_kind ash_blueprint_kind = {"blueprint", decode, destroy};

const ash__plan *ash__plan_get(const ash_world *world, ash_asset blueprint) {
    return ash_asset_get(world, blueprint, &ash_blueprint_kind);
}

const ash_blueprint *ash_blueprint_get(const ash_world *world, ash_asset blueprint) {
    const ash__plan *plan = ash__plan_get(world, blueprint);
    return plan ? &plan->blueprint : NULL;
}

uint64_t ash_blueprint_bytes(const ash_world *world, ash_asset blueprint) {
    const ash__plan *plan = ash__plan_get(world, blueprint);
    if (!plan) {
        return 0;
    }

    const uint64_t for_a_block = sizeof *plan->cells + sizeof *plan->numbers +
                                 sizeof *plan->neighbours + sizeof *plan->run_of;
    const uint64_t for_a_run = sizeof *plan->runs + sizeof *plan->link_starts;

    return sizeof *plan + for_a_block * plan->blueprint.block_count + for_a_run * plan->run_count +
           (uint64_t)sizeof *plan->links * plan->link_count +
           (uint64_t)sizeof *plan->nodes * 2 * plan->leaf_count +
           (uint64_t)sizeof *plan->anchors * plan->blueprint.island_count +
           ash__scratch_size(plan->blueprint.block_count, plan->most_strips);
}

uint64_t ash_machine_bytes(const ash_world *world, ash_asset blueprint) {
    const ash__machines *self = ash__machines_require(world, NULL);
    const ash__plan *plan = self ? ash__plan_get(world, blueprint) : NULL;
    uint64_t bytes = 0;

    for (uint32_t i = 0; plan && i < plan->blueprint.part_count; i++) {
        const ash__kind *kind = ash__kind_find(self, plan->parts[i].kind, NULL);
        const ash_descriptor_desc *info =
            kind ? ash_descriptor_info(world, kind->descriptor) : NULL;
        uint64_t for_a_block = BYTES_A_ROW;

        for (uint32_t k = 0; info && k < info->values.count; k++) {
            const ash_value *value = &info->values.items[k];
            for_a_block += (uint64_t)value->component->size * ASH_MAX(value->count, 1);
        }
        bytes += BYTES_A_TABLE + for_a_block * plan->parts[i].count;
    }
    return bytes;
}

static ash_status measure(const ash__machines *self, const ash_blueprint_file *file, ash_vox *vox,
                          ash_error *err) {
    const ash_source source = {file->source.data, file->source.size,
                               name_for_messages(file->source.name), self->allocator};
    ASH_TRY(ash__vox_measure(&source, vox, err));

    const uint64_t peak = source.size + (uint64_t)PEAK_BYTES_A_BLOCK * vox->block_count;
    if (file->max_bytes != 0 && peak > file->max_bytes) {
        return ash_fail(err, ASH_LIMIT,
                        "%s: its %lu blocks may take %lu MiB to load, and the memory limit leaves "
                        "%lu MiB",
                        source.name, (unsigned long)vox->block_count,
                        (unsigned long)(peak >> 20) + 1, (unsigned long)(file->max_bytes >> 20));
    }
    return ASH_OK;
}

ash_asset ash_blueprint_load(ash_world *world, const ash_blueprint_file *file, ash_error *err) {
    const ash__machines *self = ash__machines_require(world, err);
    ash_vox vox;
    if (!self || measure(self, file, &vox, err) != ASH_OK) {
        return (ash_asset){0};
    }

    ash_bytes options = {.allocator = self->allocator};
    ash_asset asset = {0};
    if (write_mapping(self, file, &vox, &options, err) == ASH_OK) {
        const ash_asset_desc source = {&ash_blueprint_kind, file->source.data, file->source.size,
                                       options.data,        options.size,      file->source.name};
        asset = ash_asset_load(world, &source, err);
    }
    ash_bytes_release(&options);

    ash_error cause;
    const ash__plan *plan = ash__plan_get(world, asset);
    if (plan && ash__kinds_check(self, plan, file->by_developer, &cause) != ASH_OK) {
        ash_error_set(err, cause.status, "%s: %s", name_for_messages(file->source.name),
                      cause.message);
        return (ash_asset){0};
    }
    return asset;
}
