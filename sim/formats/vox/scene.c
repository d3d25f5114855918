/* scene.c: flattens a .vox scene to distinct cells. The graph is walked twice: once to count and
 * bound the blocks, so that every limit is checked before they get memory, and once to place them.
 */
#include "sim/formats/vox/chunks.h"
#include "sim/formats/vox_private.h"

#include <inttypes.h>

typedef struct walk {
    ash__vox_file *file;
    uint32_t visits;
    uint32_t count;
    int64_t low[3];
    int64_t high[3];
    ash_vox_block *blocks; /* Null in the first walk. */
    uint8_t kind;          /* Of the innermost node that names one. */
} walk;

/* ---- Placing one model ---- */

/* A rotation only swaps and flips axes, so the product is exact in integers. */
static ash__vox_transform combine(const ash__vox_transform *parent,
                                  const ash__vox_transform *child) {
    ash__vox_transform both;
    for (int i = 0; i < 3; i++) {
        const uint8_t via = parent->axis[i];
        both.axis[i] = child->axis[via];
        both.sign[i] = (int16_t)(parent->sign[i] * child->sign[via]);
        both.shift[i] = parent->sign[i] * child->shift[via] + parent->shift[i];
    }
    return both;
}

/* The editor turns a voxel's centre about the middle of the declared size, and rounds down. So a
 * reversed axis lands one cell lower than the same sum on corners would. */
static ash__vox_transform about_pivot(ash__vox_transform transform, const ash__vox_model *model) {
    for (int i = 0; i < 3; i++) {
        const int64_t pivot = model->size[transform.axis[i]] / 2;
        transform.shift[i] += transform.sign[i] > 0 ? -pivot : pivot - 1;
    }
    return transform;
}

/* Two corners are enough, since the transform keeps a box a box. */
static void widen_bounds(walk *scene, const ash__vox_model *model, const ash__vox_transform *to) {
    for (int i = 0; i < 3; i++) {
        const int64_t first = to->shift[i] + to->sign[i] * model->low[to->axis[i]];
        const int64_t second = to->shift[i] + to->sign[i] * model->high[to->axis[i]];
        scene->low[i] = ASH_MIN(scene->low[i], ASH_MIN(first, second));
        scene->high[i] = ASH_MAX(scene->high[i], ASH_MAX(first, second));
    }
}

/* Measured from the scene's lowest corner, and set_bounds has checked that this fits 16 bits. */
static void write_blocks(const walk *scene, const ash__vox_model *model, ash__vox_transform to) {
    ash_vox_block *block = scene->blocks + scene->count;
    const int32_t x = (int32_t)(to.shift[0] - scene->low[0]);
    const int32_t y = (int32_t)(to.shift[1] - scene->low[1]);
    const int32_t z = (int32_t)(to.shift[2] - scene->low[2]);
    const uint8_t kind = scene->kind;

    const unsigned char *end = model->voxels + (size_t)model->count * 4;
    for (const unsigned char *voxel = model->voxels; voxel < end; voxel += 4, block++) {
        block->x = (uint16_t)(x + to.sign[0] * voxel[to.axis[0]]);
        block->y = (uint16_t)(y + to.sign[1] * voxel[to.axis[1]]);
        block->z = (uint16_t)(z + to.sign[2] * voxel[to.axis[2]]);
        block->colour = voxel[3];
        block->kind = kind;
    }
}

static ash_status place_model(walk *scene, const ash__vox_model *model, ash__vox_transform to,
                              size_t offset) {
    if (model->count > ASH_MAX_VOX_BLOCKS - scene->count) {
        return ash__vox_fail(scene->file, ASH_LIMIT, offset,
                             "the scene places more than %d million blocks",
                             ASH_MAX_VOX_BLOCKS / 1000000);
    }

    if (model->count > 0 && scene->blocks) {
        write_blocks(scene, model, to);
    } else if (model->count > 0) {
        widen_bounds(scene, model, &to);
    }
    scene->count += model->count;
    return ASH_OK;
}

/* ---- Walking the graph ---- */

static int compare_id(const void *id, const void *node) {
    return *(const uint32_t *)id > ((const ash__vox_node *)node)->id;
}

static ash__vox_node *find_node(const ash__vox_nodes *nodes, uint32_t id) {
    const size_t at =
        ash_lower_bound(&id, nodes->items, nodes->count, sizeof *nodes->items, compare_id);
    return at < nodes->count && nodes->items[at].id == id ? &nodes->items[at] : NULL;
}

static bool is_hidden(const ash__vox_file *file, const ash__vox_node *node) {
    const ash__vox_node *layer =
        node->layer == ASH__VOX_NO_LAYER ? NULL : find_node(&file->layers, node->layer);
    return node->hidden || (layer && layer->hidden);
}

static ash_status check_node(walk *scene, const ash__vox_node *node, uint32_t depth) {
    const ash__vox_file *file = scene->file;
    if (node->being_walked) {
        return ash__vox_fail(file, ASH_BAD_DATA, node->offset,
                             "the scene graph has a cycle: node %" PRIu32 " is inside itself",
                             node->id);
    }
    if (depth == ASH_MAX_VOX_DEPTH) {
        return ash__vox_fail(file, ASH_LIMIT, node->offset, "the scene graph is more than %d deep",
                             ASH_MAX_VOX_DEPTH);
    }

    /* Shared nodes can make a small file expand exponentially. */
    if (++scene->visits > ASH_MAX_VOX_NODES) {
        return ash__vox_fail(file, ASH_LIMIT, node->offset,
                             "the scene graph expands to more than %d nodes", ASH_MAX_VOX_NODES);
    }
    if (node->has_model && node->model >= file->models.count) {
        return ash__vox_fail(file, ASH_BAD_DATA, node->offset,
                             "node %" PRIu32 " shows model %" PRIu32 ", and the last is %" PRIu32,
                             node->id, node->model, file->models.count - 1);
    }
    return ASH_OK;
}

/* `offset` is that of the chunk that names the node. */
static ash_status walk_node(walk *scene, uint32_t id, const ash__vox_transform *parent,
                            size_t offset, uint32_t depth) {
    const ash__vox_file *file = scene->file;
    ash__vox_node *node = find_node(&file->nodes, id);
    if (!node) {
        return ash__vox_fail(file, ASH_BAD_DATA, offset, "the scene graph has no node %" PRIu32,
                             id);
    }

    ASH_TRY(check_node(scene, node, depth));
    if (is_hidden(file, node)) {
        return ASH_OK;
    }

    const ash__vox_transform transform = combine(parent, &node->transform);
    if (node->has_model) {
        const ash__vox_model *model = &file->models.items[node->model];
        return place_model(scene, model, about_pivot(transform, model), node->offset);
    }

    const uint8_t kind = node->kind ? node->kind : scene->kind;
    node->being_walked = true;
    for (uint32_t i = 0; i < node->child_count; i++) {
        uint32_t child;
        memcpy(&child, node->children + (size_t)i * sizeof child, sizeof child);
        scene->kind = kind;
        ASH_TRY(walk_node(scene, child, &transform, node->offset, depth + 1));
    }
    node->being_walked = false;
    return ASH_OK;
}

/* A file from before scene graphs shows its first model, with no pivot. */
static ash_status walk_scene(walk *scene) {
    enum { MAIN_OFFSET = 8 };
    scene->visits = 0;
    scene->count = 0;
    scene->kind = 0;

    if (scene->file->has_graph) {
        return walk_node(scene, 0, &ASH__VOX_IDENTITY, MAIN_OFFSET, 0);
    }
    return place_model(scene, &scene->file->models.items[0], ASH__VOX_IDENTITY, MAIN_OFFSET);
}

static ash_status set_bounds(const walk *scene, ash_vox *vox) {
    for (int i = 0; i < 3 && scene->count > 0; i++) {
        const int64_t size = scene->high[i] - scene->low[i] + 1;
        if (size > ASH_MAX_VOX_SIZE || scene->low[i] < INT32_MIN || scene->high[i] > INT32_MAX) {
            return ash__vox_fail(scene->file, ASH_LIMIT, 0,
                                 "the scene runs from %c = %" PRId64 " to %" PRId64
                                 ", and may span %d cells within 32 bits",
                                 'x' + i, scene->low[i], scene->high[i], ASH_MAX_VOX_SIZE);
        }
        vox->size[i] = (uint32_t)size;
        vox->origin[i] = (int32_t)scene->low[i];
    }
    return ASH_OK;
}

/* ---- Merging blocks that share a cell ---- */

static uint64_t cell_of(const ash_vox *vox, ash_vox_block block) {
    return ((uint64_t)block.z * vox->size[1] + block.y) * vox->size[0] + block.x;
}

/* Most scenes are dense and have no overlap, which one bit a cell shows cheaply. */
static bool surely_distinct(const ash_allocator *allocator, const ash_vox *vox) {
    const uint64_t words = (uint64_t)vox->size[0] * vox->size[1] * vox->size[2] / 64 + 1;
    uint64_t *taken =
        words <= vox->block_count ? ash_obtain(allocator, (size_t)words, sizeof *taken) : NULL;
    if (!taken) {
        return false;
    }

    for (uint32_t i = 0; i < vox->block_count; i++) {
        const uint64_t cell = cell_of(vox, vox->blocks[i]);
        taken[cell / 64] |= UINT64_C(1) << cell % 64;
    }

    uint32_t cells = 0;
    for (size_t i = 0; i < words; i++) {
        cells += ash__count_bits(taken[i]);
    }
    ash_release(allocator, taken, (size_t)words, sizeof *taken);
    return cells == vox->block_count;
}

/* In place, with an open-addressed set of cells. A cell keeps its first place and its last colour.
 */
static ash_status merge_blocks(const ash__vox_file *file, ash_vox *vox, ash_vox_block *blocks) {
    const ash_source *source = file->source;
    uint32_t capacity = 16;
    while (capacity < vox->block_count * 2) {
        capacity *= 2;
    }

    /* Each slot is a block's index plus one. */
    uint32_t *slots = ash_obtain(&source->allocator, capacity, sizeof *slots);
    if (!slots) {
        return ash_no_memory(file->err);
    }

    /* Seeded by the file, so that none can be made to collide. The result does not depend on it. */
    const uint64_t seed = ash__hash_bytes(0, source->data, source->size);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < vox->block_count; i++) {
        const uint64_t cell = cell_of(vox, blocks[i]);
        uint32_t at = (uint32_t)(ash__mix(seed ^ cell / 8) + cell % 8) & (capacity - 1);
        while (slots[at] != 0 && cell_of(vox, blocks[slots[at] - 1]) != cell) {
            at = (at + 1) & (capacity - 1);
        }

        if (slots[at] == 0) {
            slots[at] = ++kept;
        }
        blocks[slots[at] - 1] = blocks[i];
    }

    vox->block_count = kept;
    ash_release(&source->allocator, slots, capacity, sizeof *slots);
    return ASH_OK;
}

/* ---- The result ---- */

/* The editor's own: a cube of six levels from white down, less black; then ramps of red, green,
 * blue and grey through the levels between. */
static void fill_default_palette(uint8_t palette[256][4]) {
    static const uint8_t ramp[10] = {0xee, 0xdd, 0xbb, 0xaa, 0x88, 0x77, 0x55, 0x44, 0x22, 0x11};
    enum { CUBE = 215 };

    for (int i = 0; i < 255; i++) {
        const int cube[3] = {i / 36, i / 6 % 6, i % 6};
        const int hue = (i - CUBE) / 10;

        for (int channel = 0; channel < 3; channel++) {
            if (i < CUBE) {
                palette[i + 1][channel] = (uint8_t)(0xff - 0x33 * cube[channel]);
            } else if (hue == channel || hue == 3) {
                palette[i + 1][channel] = ramp[(i - CUBE) % 10];
            }
        }
        palette[i + 1][3] = 0xff;
    }
}

static void describe_file(const ash__vox_file *file, ash_vox *vox) {
    vox->version = file->version;
    vox->model_count = file->models.count;
    for (uint32_t i = 0; i < file->models.count; i++) {
        vox->voxel_count += file->models.items[i].count;
    }

    memcpy(vox->kinds, file->kinds, sizeof vox->kinds);

    /* In both chunks, the first entry is for index 1. */
    for (uint32_t i = 1; i < 256; i++) {
        vox->shown_colours[i] = file->palette_order ? file->palette_order[i - 1] : (uint8_t)i;
    }
    if (file->palette) {
        memcpy((unsigned char *)vox->palette + 4, file->palette, sizeof vox->palette - 4);
    } else {
        fill_default_palette(vox->palette);
    }
}

static ash_status measure(ash__vox_file *file, walk *scene, ash_vox *vox) {
    *scene = (walk){.file = file,
                    .low = {INT64_MAX, INT64_MAX, INT64_MAX},
                    .high = {INT64_MIN, INT64_MIN, INT64_MIN}};
    ASH_TRY(ash__vox_read_chunks(file));
    ASH_TRY(walk_scene(scene));

    *vox = (ash_vox){.block_count = scene->count};
    describe_file(file, vox);
    return ASH_OK;
}

/* `result` is set as soon as there is one, for the caller to destroy after a failure. */
static ash_status flatten(ash__vox_file *file, ash_vox **result) {
    const ash_allocator *allocator = &file->source->allocator;
    walk scene;
    ash_vox measured;
    ASH_TRY(measure(file, &scene, &measured));
    ASH_TRY(set_bounds(&scene, &measured));

    ash_vox *vox = ash__arena_create(
        allocator, sizeof *vox + (uint64_t)scene.count * sizeof(ash_vox_block), file->err);
    if (!vox) {
        return ASH_NO_MEMORY;
    }

    *result = vox;
    *vox = measured;
    vox->blocks = scene.blocks = (ash_vox_block *)(vox + 1);
    ASH_TRY(walk_scene(&scene));
    return surely_distinct(allocator, vox) ? ASH_OK : merge_blocks(file, vox, scene.blocks);
}

static void release_chunks(ash__vox_file *file) {
    ash_list_release(&file->source->allocator, &file->models);
    ash_list_release(&file->source->allocator, &file->nodes);
    ash_list_release(&file->source->allocator, &file->layers);
}

static ash_vox *read_file(ash__vox_file file) {
    ash_vox *vox = NULL;
    if (flatten(&file, &vox) != ASH_OK) {
        ash_vox_destroy(vox);
        vox = NULL;
    }

    release_chunks(&file);
    return vox;
}

ash_vox *ash_vox_read(const ash_source *source, ash_error *err) {
    return read_file((ash__vox_file){.source = source, .err = err});
}

ash_vox *ash__vox_read_stored(const ash_source *source, ash_error *err) {
    return read_file((ash__vox_file){.source = source, .err = err, .is_stored = true});
}

ash_status ash__vox_measure(const ash_source *source, ash_vox *vox, ash_error *err) {
    ash__vox_file file = {.source = source, .err = err, .is_measured = true};
    walk scene;
    const ash_status status = measure(&file, &scene, vox);

    release_chunks(&file);
    return status;
}

void ash_vox_destroy(ash_vox *vox) {
    ash__arena_destroy(vox);
}
