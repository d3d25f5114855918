/* blueprint.c: the asset made from a .vox file and a mapping of its colours to kinds.
 *
 * The mapping is the asset's options: for each colour that is not armour, in ascending order,
 *     colour (1 byte) | kind name (1 to ASH_MAX_NAME bytes) | 0
 * then, unless the model faces +x and nothing follows,
 *     0 | 0 | ash_forward (1 byte)
 * and last, unless all of them are 0, for each kind that the mapping or the model names, by name,
 *     a bit for each face on which it does not join (1 byte)
 * so that one mapping has one spelling, and so one factory id. Its colours are those that the file
 * stores: the indices that the editor shows are turned into these once, when the model is loaded.
 */
#include "sim/formats/vox_private.h"
#include "sim/machines/machines/layout.h"
#include "sim/machines/machines/model.h"
#include "sim/machines/machines/state.h"

enum {
    COLOURS = 256,
    PEAK_BYTES_PER_BLOCK = 192 /* More than loading takes, even if no two blocks share a brick. */
};

_Static_assert((long)ASH_MAX_VOX_BLOCKS <= (long)ASH_MAX_BLOCKS, "the reader enforces our limit");

/* The kinds that a mapping or its model names, in name order, and which of them a cell has. */
typedef struct kind_table {
    const char *names[ASH_MAX_BLOCK_KINDS];
    uint32_t count;
    uint8_t of_colour[COLOURS];
    uint8_t of_object[ASH_MAX_VOX_KINDS + 1]; /* By ash_vox_block.kind. */
    uint8_t core;
    uint8_t quarter_turns; /* By which the model faces away from +x. */
    ash__closed_faces closed;
    bool has_closed_faces;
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

static ash_status malformed(const ash_asset_desc *source, size_t at, ash_error *err) {
    return ash_fail(err, ASH_BAD_DATA, "%s: the mapping is malformed at offset %lu",
                    name_for_messages(source->name), (unsigned long)at);
}

/* Reads what follows the colours, into a table that has all else. Returns false if it is wrong. */
static bool read_ending(const uint8_t *bytes, size_t size, kind_table *kinds) {
    if (size < 3 || bytes[0] != 0 || bytes[2] > ASH_FORWARD_MINUS_Y) {
        return false;
    }

    const uint8_t *closed = bytes + 3;
    uint32_t any = 0;
    for (size_t i = 0; i < size - 3; i++) {
        any |= closed[i];
    }

    kinds->quarter_turns = bytes[2];
    kinds->has_closed_faces = size == 3 + kinds->count && any > 0 && any <= ASH_ALL_FACES;
    for (uint32_t i = 0; kinds->has_closed_faces && i < COLOURS; i++) {
        kinds->closed.of_colour[i] = closed[kinds->of_colour[i]];
    }
    for (uint32_t i = 1; kinds->has_closed_faces && i <= ASH_MAX_VOX_KINDS; i++) {
        kinds->closed.of_object[i] = closed[kinds->of_object[i]];
    }
    return kinds->has_closed_faces || (size == 3 && kinds->quarter_turns > 0);
}

/* A mapping may come from a save or a server, so nothing about it is trusted. */
static ash_status read_mapping(const ash_asset_desc *source, const ash_vox *vox, kind_table *kinds,
                               ash_error *err) {
    const char *options = source->options;
    const char *names[COLOURS] = {0};
    int previous = -1;
    size_t at = 0;

    *kinds = (kind_table){.names = {"armour", "core"}, .count = 2};
    while (at < source->options_size) {
        const uint8_t colour = (uint8_t)options[at];
        const char *name = options + at + 1;
        const char *end = memchr(name, 0, source->options_size - at - 1);

        if (end == name) {
            break;
        }
        if (colour <= previous || !end || end - name > ASH_MAX_NAME || !insert_name(kinds, name)) {
            return malformed(source, at, err);
        }
        names[colour] = name;
        previous = colour;
        at = (size_t)(end - options) + 1;
    }

    for (uint32_t i = 1; i <= ASH_MAX_VOX_KINDS && vox->kinds[i][0]; i++) {
        if (!insert_name(kinds, vox->kinds[i])) {
            return ash_fail(err, ASH_LIMIT, "%s: a blueprint has at most %d kinds of block",
                            name_for_messages(source->name), ASH_MAX_BLOCK_KINDS);
        }
    }
    for (uint32_t i = 1; i <= ASH_MAX_VOX_KINDS; i++) {
        kinds->of_object[i] = (uint8_t)place_of(kinds, vox->kinds[i]);
    }

    const uint32_t armour = place_of(kinds, "armour");
    for (uint32_t colour = 0; colour < COLOURS; colour++) {
        kinds->of_colour[colour] =
            (uint8_t)(names[colour] ? place_of(kinds, names[colour]) : armour);
    }
    kinds->core = (uint8_t)place_of(kinds, "core");

    return at == source->options_size ||
                   read_ending((const uint8_t *)options + at, source->options_size - at, kinds)
               ? ASH_OK
               : malformed(source, at, err);
}

/* Gives the faces on which each of the table's kinds does not join, and says whether there are any.
 */
static bool list_closed_faces(const ash__machines *self, const ash_blueprint_file *file,
                              const kind_table *kinds, uint8_t *closed) {
    bool any = false;

    for (uint32_t i = 0; i < kinds->count; i++) {
        const ash__block_kind *kind = ash__kind_find(self, kinds->names[i], NULL);
        uint32_t faces = kind ? kind->joins : 0;

        for (uint32_t k = 0; k < file->join_count; k++) {
            faces =
                strcmp(file->joins[k].kind, kinds->names[i]) == 0 ? file->joins[k].faces : faces;
        }
        closed[i] = (uint8_t)(faces ? faces ^ ASH_ALL_FACES : 0);
        any = any || closed[i];
    }
    return any;
}

/* The options hold the colours. */
static ash_status write_ending(const ash__machines *self, const ash_blueprint_file *file,
                               const ash_vox *vox, ash_bytes *options, ash_error *err) {
    for (uint32_t i = 0; i < file->join_count; i++) {
        const ash_block_joins joins = file->joins[i];
        ash_error cause;

        if (!joins.kind) {
            return ash_fail(err, ASH_INVALID, "%s: joins[%lu] names no kind",
                            name_for_messages(file->source.name), (unsigned long)i);
        }
        if (!ash__kind_find(self, joins.kind, &cause) ||
            ash__faces_check(joins.kind, joins.faces, &cause) != ASH_OK) {
            return ash_fail(err, cause.status, "%s: joins: %s",
                            name_for_messages(file->source.name), cause.message);
        }
    }

    const ash_asset_desc so_far = {
        .options = options->data, .options_size = options->size, .name = file->source.name};
    kind_table kinds;
    uint8_t closed[ASH_MAX_BLOCK_KINDS];
    ASH_TRY(read_mapping(&so_far, vox, &kinds, err));

    const bool any = list_closed_faces(self, file, &kinds, closed);
    if (any || file->forward != ASH_FORWARD_X) {
        ash__put(options, (const uint8_t[]){0, 0, (uint8_t)file->forward}, 3);
        ash__put(options, closed, any ? kinds.count : 0);
    }
    return options->failed ? ash_no_memory(err) : ASH_OK;
}

static ash_status write_mapping(const ash__machines *self, const ash_blueprint_file *file,
                                const ash_vox *vox, ash_bytes *options, ash_error *err) {
    const char *names[COLOURS] = {0};
    if ((uint32_t)file->forward > ASH_FORWARD_MINUS_Y) {
        return ash_fail(err, ASH_INVALID, "%s: %d is no ash_forward",
                        name_for_messages(file->source.name), (int)file->forward);
    }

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
    return options->failed ? ash_no_memory(err) : write_ending(self, file, vox, options, err);
}

/* ---- From a model to a layout ---- */

static uint8_t kind_given(const kind_table *kinds, ash_vox_block cell) {
    return cell.kind ? kinds->of_object[cell.kind] : kinds->of_colour[cell.colour];
}

/* Core blocks outrank all others, and then the deeper outranks the shallower. */
static uint32_t rank_as_anchor(const ash__model *model, const kind_table *kinds, uint32_t cell) {
    const bool is_core = kind_given(kinds, model->cells[cell]) == kinds->core;
    return model->depths[cell] + (is_core ? ASH_MAX_BLOCKS : 0);
}

/* Leaves the anchors as cells of the model. */
static void choose_anchors(const ash__model *model, const kind_table *kinds, uint32_t *anchors) {
    memset(anchors, 0xff, model->island_count * sizeof *anchors);

    for (uint32_t i = 0; i < model->count; i++) {
        uint32_t *anchor = &anchors[model->islands[i]];

        if (*anchor == UINT32_MAX ||
            rank_as_anchor(model, kinds, i) > rank_as_anchor(model, kinds, *anchor)) {
            *anchor = i;
        }
    }
}

/* Every machine has a core, whatever the mapping says. */
static uint8_t kind_of(const ash__model *model, const kind_table *kinds, uint32_t core,
                       uint32_t cell) {
    return cell == core ? kinds->core : kind_given(kinds, model->cells[cell]);
}

/* Makes a part of each kind in use, and writes the block index of each cell of the model. */
static void number_blocks(const ash__model *model, const kind_table *kinds, ash__layout *layout,
                          uint32_t *order) {
    const uint32_t core = layout->anchors[0];
    uint32_t counts[ASH_MAX_BLOCK_KINDS] = {0};
    uint8_t part_of[ASH_MAX_BLOCK_KINDS] = {0};

    for (uint32_t i = 0; i < model->count; i++) {
        counts[kind_of(model, kinds, core, i)]++;
    }

    for (uint32_t kind = 0, first = 0; kind < kinds->count; first += counts[kind++]) {
        memcpy(layout->kind_names[kind], kinds->names[kind], strlen(kinds->names[kind]));
        if (counts[kind] > 0) {
            part_of[kind] = (uint8_t)layout->blueprint.part_count++;
            layout->parts[part_of[kind]] = (ash_part){layout->kind_names[kind], .first = first};
        }
    }
    layout->core_given_as = layout->kind_names[kind_given(kinds, model->cells[core])];

    for (uint32_t i = 0; i < model->count; i++) {
        const ash_vox_block cell = model->cells[i];
        const uint8_t part = part_of[kind_of(model, kinds, core, i)];
        const uint32_t block = layout->parts[part].first + layout->parts[part].count++;

        order[i] = block;
        layout->cells[block] = (ash_block_cell){cell.x, cell.y, cell.z, cell.colour, part};
        layout->numbers[block].index = block;
        layout->islands[block] = model->islands[i];
    }
}

/* Turns the grid's blocks and the anchors from cells of the model into block indices. */
static void renumber(const uint32_t *order, ash__layout *layout) {
    uint32_t *block = layout->grid.blocks;

    for (uint32_t brick = 0; brick < layout->grid.brick_count; brick++) {
        uint64_t with_core = 0;

        for (uint64_t left = layout->grid.bricks[brick].cells; left; left &= left - 1, block++) {
            *block = order[*block];
            layout->places[*block] = ASH__BRICK_CELLS * brick + ash__lowest_bit(left);
            with_core |= layout->islands[*block] == 0 ? left & (0 - left) : 0;
        }
        layout->core_island_mask[brick] = with_core;
        layout->core_island_size += ash__count_bits(with_core);
    }

    for (uint32_t island = 0; island < layout->blueprint.island_count; island++) {
        layout->anchors[island] = order[layout->anchors[island]];

        const uint32_t place = layout->places[layout->anchors[island]];
        layout->anchor_mask[place / ASH__BRICK_CELLS] |= UINT64_C(1) << place % ASH__BRICK_CELLS;
    }
}

static void cut_closed_faces(const ash__model *model, const uint32_t *order, ash__layout *layout) {
    for (uint32_t i = 0; layout->cuts && i < model->count; i++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            if (ash__is_closed(model->closed, model->cells[i], face)) {
                ash__sever(&layout->grid, layout->cuts, layout->places[order[i]], face);
            }
        }
    }
}

/* The layout's own arrays are one allocation, which `anchor_mask` starts. */
static size_t size_of_arrays(const ash__layout *layout, bool has_cuts) {
    const size_t per_brick = 2 * sizeof(uint64_t) + (has_cuts ? sizeof *layout->cuts : 0);
    const size_t per_block = sizeof *layout->cells + sizeof *layout->numbers +
                             sizeof *layout->places + sizeof *layout->islands;

    return per_brick * layout->grid.brick_count + per_block * layout->grid.block_count +
           sizeof *layout->anchors * layout->blueprint.island_count;
}

static bool obtain_arrays(const ash_allocator *allocator, const ash__model *model,
                          ash__layout *layout) {
    layout->blueprint.block_count = model->count;
    layout->blueprint.island_count = model->island_count;
    layout->array_bytes = size_of_arrays(layout, model->closed);
    layout->anchor_mask = ash_obtain(allocator, 1, layout->array_bytes);
    if (!layout->anchor_mask) {
        return false;
    }

    layout->core_island_mask = layout->anchor_mask + layout->grid.brick_count;
    ash__cuts *cuts = (void *)(layout->core_island_mask + layout->grid.brick_count);
    layout->cuts = model->closed ? cuts : NULL;
    layout->cells = (void *)(model->closed ? cuts + layout->grid.brick_count : cuts);
    layout->numbers = (void *)(layout->cells + model->count);
    layout->places = (void *)(layout->numbers + model->count);
    layout->islands = layout->places + model->count;
    layout->anchors = layout->islands + model->count;

    layout->blueprint.cells = layout->cells;
    layout->blueprint.parts = layout->parts;
    layout->blueprint.anchors = layout->anchors;
    return true;
}

static bool fill_layout(const ash_allocator *allocator, const ash_vox *vox, const kind_table *kinds,
                        ash__layout *layout) {
    ash__model model;
    const ash__closed_faces *closed = kinds->has_closed_faces ? &kinds->closed : NULL;
    const bool filled = ash__model_build(allocator, vox, closed, &model, &layout->grid) &&
                        obtain_arrays(allocator, &model, layout);

    if (filled) {
        choose_anchors(&model, kinds, layout->anchors);

        uint32_t *order = model.depths; /* The depths are no longer needed. */
        number_blocks(&model, kinds, layout, order);
        renumber(order, layout);
        cut_closed_faces(&model, order, layout);
    }

    const ash_vec3 corner = {(float)vox->size[0] / 2, (float)vox->size[1] / 2, (float)vox->size[2]};
    layout->reach = ash_vec3_length(corner) + 1;
    memcpy(layout->blueprint.size, vox->size, sizeof vox->size);
    memcpy(layout->blueprint.origin, vox->origin, sizeof vox->origin);
    memcpy(layout->blueprint.palette, vox->palette, sizeof vox->palette);
    ash__model_release(allocator, &model);
    return filled;
}

/* ---- The asset ---- */

static void destroy(const ash_allocator *allocator, void *decoded) {
    ash__layout *layout = decoded;
    if (!layout) {
        return;
    }

    ash_release(allocator, layout->anchor_mask, 1, layout->array_bytes);
    ash__grid_release(allocator, &layout->grid);
    ash_release(allocator, layout, 1, sizeof *layout);
}

static ash__layout *make_layout(const ash_allocator *allocator, const ash_vox *vox,
                                const kind_table *kinds, const char *name, ash_error *err) {
    if (vox->block_count == 0) {
        ash_error_set(err, ASH_BAD_DATA, "%s: the model has no visible blocks", name);
        return NULL;
    }

    ash__layout *layout = ash_obtain(allocator, 1, sizeof *layout);
    if (!layout || !fill_layout(allocator, vox, kinds, layout)) {
        destroy(allocator, layout);
        (void)ash_no_memory(err);
        return NULL;
    }
    return layout;
}

/* Turns the model so that its +y becomes +x. Its blocks are the reader's, and so ours. */
static void turn_right(ash_vox *vox) {
    ash_vox_block *blocks = (ash_vox_block *)vox->blocks;
    const uint32_t length = vox->size[0];

    for (uint32_t i = 0; i < vox->block_count; i++) {
        const uint16_t x = blocks[i].x;

        blocks[i].x = blocks[i].y;
        blocks[i].y = (uint16_t)(length - 1 - x);
    }
    vox->size[0] = vox->size[1];
    vox->size[1] = length;

    const int32_t last_x = vox->origin[0] + (int32_t)(length - 1);
    vox->origin[0] = vox->origin[1];
    vox->origin[1] = -1 - last_x;
}

/* Knows no world, so kinds are only names here. They are checked when the asset is used. */
static void *decode(const ash_allocator *allocator, const ash_asset_desc *source, ash_error *err) {
    ash_source file = {source->data, source->size, name_for_messages(source->name), {0}};
    if (allocator) {
        file.allocator = *allocator;
    }

    kind_table kinds;
    ash_vox *vox = ash__vox_read_stored(&file, err);
    if (!vox || read_mapping(source, vox, &kinds, err) != ASH_OK) {
        ash_vox_destroy(vox);
        return NULL;
    }

    for (uint32_t turn = 0; turn < kinds.quarter_turns; turn++) {
        turn_right(vox);
    }

    ash__layout *layout = make_layout(allocator, vox, &kinds, file.name, err);
    ash_vox_destroy(vox);
    return layout;
}

const ash_asset_kind ash_blueprint_kind = {"blueprint", decode, destroy};

const ash_blueprint *ash_blueprint_get(const ash_world *world, ash_asset blueprint) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    return layout ? &layout->blueprint : NULL;
}

/* Finds the editor's palette order, and applies the limits before any block gets memory. */
static ash_status measure(const ash__machines *self, const ash_blueprint_file *file, ash_vox *vox,
                          ash_error *err) {
    const ash_source source = {file->source.data, file->source.size,
                               name_for_messages(file->source.name), self->allocator};
    ASH_TRY(ash__vox_measure(&source, vox, err));

    if (file->max_blocks != 0 && vox->block_count > file->max_blocks) {
        return ash_fail(err, ASH_LIMIT, "%s: it places %lu blocks, and the limit is %lu",
                        source.name, (unsigned long)vox->block_count,
                        (unsigned long)file->max_blocks);
    }

    const uint64_t peak = source.size + (uint64_t)PEAK_BYTES_PER_BLOCK * vox->block_count;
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
    ash__machines *self = ash__machines_require(world, err);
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
    const ash__layout *layout = ash__layout_get(world, asset);
    if (layout &&
        ash__kinds_check(self, &layout->blueprint, file->by_developer, &cause) != ASH_OK) {
        ash_error_set(err, cause.status, "%s: %s", name_for_messages(file->source.name),
                      cause.message);
        return (ash_asset){0};
    }

    self->has_loaded |= layout != NULL;
    return asset;
}
