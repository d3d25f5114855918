/* write.c: writes cells as a .vox file, in the chunks that chunks.c draws.
 *
 * A model spans at most 256 cells a side and has one name. So space is cut into tiles of that size,
 * and the blocks of one kind in one tile are an object: a model, under a transform that places it.
 *
 *     node 0, a transform -> node 1, a group -> node 2 + 2i, a transform -> 3 + 2i, shape of model
 * i
 */
#include "sim/formats/vox/chunks.h"

#include <inttypes.h>

enum { VERSION = 150, TILE_SIDE = 256, MAX_OBJECTS = ASH_MAX_VOX_NODES / 2 - 1 };

typedef struct object {
    uint32_t first; /* The sorted blocks of its tile, which are of any kind. */
    uint32_t end;
    uint32_t count; /* Those of its own kind. */
    uint32_t low[3];
    uint32_t high[3];
    uint8_t kind;
} object;

typedef struct writer {
    const ash_vox *vox;
    ash_bytes *file;
    ash_error *err;
    ash_vox_block *blocks; /* By tile, and then by z, y and x. */
    ASH_LIST(object) objects;
} writer;

/* ---- Dividing the blocks into objects ---- */

static uint64_t tile_of(const ash_vox_block *block) {
    return (uint64_t)(block->z >> 8) << 16 | (uint64_t)(block->y >> 8) << 8 | block->x >> 8;
}

static uint64_t key_of(const ash_vox_block *block) {
    return tile_of(block) << 24 | (block->z & 255U) << 16 | (block->y & 255U) << 8 |
           (block->x & 255U);
}

static int compare_blocks(const void *first, const void *second) {
    const uint64_t a = key_of(first);
    const uint64_t b = key_of(second);
    return (a > b) - (a < b);
}

static void add_block(object *own, const ash_vox_block *block) {
    const uint32_t cell[3] = {block->x, block->y, block->z};

    for (int axis = 0; axis < 3; axis++) {
        own->low[axis] = own->count ? ASH_MIN(own->low[axis], cell[axis]) : cell[axis];
        own->high[axis] = ASH_MAX(own->high[axis], cell[axis]);
    }
    own->count++;
}

static ash_status check_block(const writer *self, uint32_t index) {
    const ash_vox_block *block = &self->blocks[index];
    const int32_t *origin = self->vox->origin;
    const char *fault = NULL;

    if (index > 0 && key_of(block) == key_of(block - 1)) {
        fault = "has two blocks";
    } else if (block->kind > ASH_MAX_VOX_KINDS) {
        fault = "has a kind past the last";
    } else if (self->vox->kinds[block->kind][ASH_MAX_NAME] != 0) {
        fault = "has a kind whose name does not end";
    } else {
        return ASH_OK;
    }
    return ash_fail(self->err, ASH_INVALID, "the cell (%" PRId64 ", %" PRId64 ", %" PRId64 ") %s",
                    (int64_t)origin[0] + block->x, (int64_t)origin[1] + block->y,
                    (int64_t)origin[2] + block->z, fault);
}

/* Adds the objects of the tile whose blocks start at `*next`, and moves that past them. */
static ash_status divide_tile(writer *self, uint32_t *next) {
    const uint32_t first = *next;
    const uint64_t tile = tile_of(&self->blocks[first]);
    object by_kind[ASH_MAX_VOX_KINDS + 1] = {{0}};

    for (; *next < self->vox->block_count && tile_of(&self->blocks[*next]) == tile; ++*next) {
        ASH_TRY(check_block(self, *next));
        add_block(&by_kind[self->blocks[*next].kind], &self->blocks[*next]);
    }

    for (uint32_t kind = 0; kind <= ASH_MAX_VOX_KINDS; kind++) {
        object own = by_kind[kind];
        own.first = first;
        own.end = *next;
        own.kind = (uint8_t)kind;

        if (own.count > 0 && !ash_list_push(&self->file->allocator, &self->objects, own)) {
            return ash_no_memory(self->err);
        }
    }

    return self->objects.count <= MAX_OBJECTS
               ? ASH_OK
               : ash_fail(self->err, ASH_LIMIT,
                          "the blocks are scattered over more than %d models of %d cells a side",
                          MAX_OBJECTS, TILE_SIDE);
}

static ash_status check_bounds(const writer *self) {
    object all = {0};
    for (uint32_t i = 0; i < self->vox->block_count; i++) {
        add_block(&all, &self->blocks[i]);
    }

    for (int axis = 0; axis < 3; axis++) {
        const int64_t low = (int64_t)self->vox->origin[axis] + all.low[axis];
        const int64_t high = (int64_t)self->vox->origin[axis] + all.high[axis];

        if (high - low >= ASH_MAX_VOX_SIZE || high > INT32_MAX) {
            return ash_fail(self->err, ASH_LIMIT,
                            "the blocks run from %c = %" PRId64 " to %" PRId64
                            ", and may span %d cells within 32 bits",
                            'x' + axis, low, high, ASH_MAX_VOX_SIZE);
        }
    }
    return ASH_OK;
}

static ash_status divide(writer *self) {
    const uint32_t count = self->vox->block_count;

    /* A file needs a model, even an empty one. */
    if (count == 0) {
        return ash_list_push(&self->file->allocator, &self->objects, (object){0})
                   ? ASH_OK
                   : ash_no_memory(self->err);
    }

    self->blocks = ash_obtain(&self->file->allocator, count, sizeof *self->blocks);
    if (!self->blocks) {
        return ash_no_memory(self->err);
    }
    memcpy(self->blocks, self->vox->blocks, count * sizeof *self->blocks);
    ASH_TRY(check_bounds(self));

    ash_sort(self->blocks, count, sizeof *self->blocks, compare_blocks);
    for (uint32_t next = 0; next < count;) {
        ASH_TRY(divide_tile(self, &next));
    }
    return ASH_OK;
}

/* ---- Chunks ---- */

#define PUT_WORDS(file, ...)                                                                       \
    ash__put(file, (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))

/* Stores, at `place`, the number of bytes from `start` to the end. */
static void fill_in_size(ash_bytes *file, size_t place, size_t start) {
    const uint32_t size = (uint32_t)(file->size - start);
    if (!file->failed) {
        memcpy(file->data + place, &size, sizeof size);
    }
}

/* Returns where the content starts, for end_chunk. */
static size_t begin_chunk(ash_bytes *file, const char *id) {
    ash__put(file, id, 4);
    PUT_WORDS(file, 0, 0);
    return file->size;
}

static void end_chunk(ash_bytes *file, size_t content) {
    fill_in_size(file, content - 8, content);
}

/* Starts a DICT of one pair. Returns where its value starts, for end_value. */
static size_t begin_value(ash_bytes *file, const char *key) {
    PUT_WORDS(file, 1, (uint32_t)strlen(key));
    ash__put(file, key, strlen(key));
    PUT_WORDS(file, 0);
    return file->size;
}

static void end_value(ash_bytes *file, size_t value) {
    fill_in_size(file, value - 4, value);
}

static uint32_t side_of(const object *own, int axis) {
    return own->high[axis] - own->low[axis] + 1;
}

static void put_model(const writer *self, const object *own) {
    ash_bytes *file = self->file;
    size_t chunk = begin_chunk(file, "SIZE");
    PUT_WORDS(file, side_of(own, 0), side_of(own, 1), side_of(own, 2));
    end_chunk(file, chunk);

    chunk = begin_chunk(file, "XYZI");
    PUT_WORDS(file, own->count);
    for (uint32_t i = own->first; i < own->end; i++) {
        const ash_vox_block block = self->blocks[i];

        if (block.kind == own->kind) {
            PUT_WORDS(file, (block.x - own->low[0]) | (block.y - own->low[1]) << 8 |
                                (block.z - own->low[2]) << 16 | (uint32_t)block.colour << 24);
        }
    }
    end_chunk(file, chunk);
}

/* A translation places the middle of the model, rounded down. */
static int64_t middle_of(const writer *self, const object *own, int axis) {
    return (int64_t)self->vox->origin[axis] + own->low[axis] + side_of(own, axis) / 2;
}

static void put_object(const writer *self, uint32_t model) {
    ash_bytes *file = self->file;
    const object *own = &self->objects.items[model];
    const uint32_t node = 2 + 2 * model;

    size_t chunk = begin_chunk(file, "nTRN");
    PUT_WORDS(file, node);
    if (own->kind != 0 && self->vox->kinds[own->kind][0]) {
        const size_t name = begin_value(file, "_name");
        ash__put_format(file, ASH__VOX_KIND_PREFIX "%s", self->vox->kinds[own->kind]);
        end_value(file, name);
    } else {
        PUT_WORDS(file, 0);
    }
    PUT_WORDS(file, node + 1, UINT32_MAX, 0, 1);

    const size_t translation = begin_value(file, "_t");
    ash__put_format(file, "%" PRId64 " %" PRId64 " %" PRId64, middle_of(self, own, 0),
                    middle_of(self, own, 1), middle_of(self, own, 2));
    end_value(file, translation);
    end_chunk(file, chunk);

    chunk = begin_chunk(file, "nSHP");
    PUT_WORDS(file, node + 1, 0, 1, model, 0);
    end_chunk(file, chunk);
}

static void put_graph(const writer *self) {
    ash_bytes *file = self->file;
    size_t chunk = begin_chunk(file, "nTRN");
    PUT_WORDS(file, 0, 0, 1, UINT32_MAX, ASH__VOX_NO_LAYER, 1, 0);
    end_chunk(file, chunk);

    chunk = begin_chunk(file, "nGRP");
    PUT_WORDS(file, 1, 0, self->objects.count);
    for (uint32_t model = 0; model < self->objects.count; model++) {
        PUT_WORDS(file, 2 + 2 * model);
    }
    end_chunk(file, chunk);

    for (uint32_t model = 0; model < self->objects.count; model++) {
        put_object(self, model);
    }

    chunk = begin_chunk(file, "LAYR");
    PUT_WORDS(file, 0, 0, UINT32_MAX);
    end_chunk(file, chunk);
}

/* Writes a table of 256 entries, unless they are all zero. The file has entry 0 last. */
static void put_table(ash_bytes *file, const char *id, const void *table, size_t entry_size) {
    static const uint8_t zeros[256 * 4] = {0};
    if (memcmp(table, zeros, 256 * entry_size) == 0) {
        return;
    }

    const size_t chunk = begin_chunk(file, id);
    ash__put(file, (const uint8_t *)table + entry_size, 255 * entry_size);
    ash__put(file, zeros, entry_size);
    end_chunk(file, chunk);
}

static ash_status put_file(const writer *self) {
    ash_bytes *file = self->file;
    ash__put(file, "VOX ", 4);
    PUT_WORDS(file, VERSION);
    const size_t children = begin_chunk(file, "MAIN");

    for (uint32_t model = 0; model < self->objects.count; model++) {
        put_model(self, &self->objects.items[model]);
    }
    put_graph(self);
    put_table(file, "RGBA", self->vox->palette, sizeof *self->vox->palette);
    put_table(file, "IMAP", self->vox->shown_colours, sizeof *self->vox->shown_colours);

    fill_in_size(file, children - 4, children);
    return file->failed ? ash_no_memory(self->err) : ASH_OK;
}

ash_status ash_vox_write(const ash_vox *vox, ash_bytes *file, ash_error *err) {
    if (vox->block_count > ASH_MAX_VOX_BLOCKS) {
        return ash_fail(err, ASH_LIMIT, "%" PRIu32 " blocks are more than the %d million of a file",
                        vox->block_count, ASH_MAX_VOX_BLOCKS / 1000000);
    }

    const ash_bytes before = *file;
    writer self = {.vox = vox, .file = file, .err = err};
    ash_status status = divide(&self);
    if (status == ASH_OK) {
        status = put_file(&self);
    }
    if (status != ASH_OK) {
        file->size = before.size;
        file->failed = before.failed;
    }

    ash_release(&file->allocator, self.blocks, vox->block_count, sizeof *self.blocks);
    ash_list_release(&file->allocator, &self.objects);
    return status;
}
