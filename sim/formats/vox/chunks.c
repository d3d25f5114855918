/* chunks.c: reads the chunks of a .vox file. Numbers are little-endian and 32 bits wide.
 *
 *     file    "VOX " version, then the chunk MAIN, whose children are all the others
 *     chunk   id, content bytes, children bytes, content, children
 *     DICT    count, then for each pair: length, key, length, value
 *
 *     SIZE    x, y, z                  nTRN   id, DICT, child, unused, layer, n, n DICTs
 *     XYZI    n, n (x y z colour)      nGRP   id, DICT, n, n children
 *     RGBA    256 (r g b a)            nSHP   id, DICT, n, n (model, DICT)
 *     IMAP    256 colours, as shown    LAYR   id, DICT, unused
 */
#include "sim/formats/vox/chunks.h"

#include "sim/formats/text.h"

#include <inttypes.h>

typedef struct chunk {
    char id[5];
    size_t offset;
    ash__reader content;
    ash__reader children;
} chunk;

/* The keys of a DICT that decide where cells go, and what they are. */
typedef struct attributes {
    ash__reader name;
    bool hidden;
    int64_t frame;
    ash__vox_transform transform;
} attributes;

void ash__vox_error_at(const ash__vox_file *file, size_t offset) {
    ash_error *err = file->err;
    if (err) {
        (void)ash__fail_at(err, err->status, file->source->name, ((ash_place){0, 0}),
                           "offset %" PRIu64 ": %s", (uint64_t)offset, err->message);
    }
}

/* Takes `count` items if they are all there, with no overflow where size_t is narrow. */
static ash__reader take_items(ash__reader *from, uint32_t count, size_t size) {
    const bool fits = !from->failed && count <= (from->size - from->at) / size;
    if (!fits) {
        from->failed = true;
        return (ash__reader){from->data, 0, 0, true};
    }
    return (ash__reader){ash__take(from, count * size), count * size, 0, false};
}

/* ---- Dictionaries ---- */

static bool text_is(ash__reader text, const char *word) {
    return text.size == strlen(word) && memcmp(text.data, word, text.size) == 0;
}

/* The values stay within 32 bits, so that their sums down the scene graph fit in 64. */
static bool parse_integers(ash__reader text, int64_t *values, int count) {
    const char *at = (const char *)text.data;
    const char *end = at + text.size;

    for (int i = 0; i < count; i++) {
        while (at < end && *at == ' ') {
            at++;
        }

        const size_t used = ash_text_int64(at, (size_t)(end - at), &values[i]);
        if (used == 0 || values[i] < INT32_MIN || values[i] > INT32_MAX) {
            return false;
        }
        at += used;
    }
    return at == end || *at == ' ' || *at == '\0';
}

/* Bits 0-1 and 2-3 are the axes of the first two rows, and bits 4-6 the three signs. */
static bool parse_rotation(ash__reader text, ash__vox_transform *transform) {
    int64_t value;
    if (!parse_integers(text, &value, 1) || value < 0 || value > 255) {
        return false;
    }

    const uint8_t first = (uint8_t)(value & 3);
    const uint8_t second = (uint8_t)(value >> 2 & 3);
    if (first == 3 || second == 3 || first == second) {
        return false;
    }

    transform->axis[0] = first;
    transform->axis[1] = second;
    transform->axis[2] = (uint8_t)(3 - first - second);
    for (int i = 0; i < 3; i++) {
        transform->sign[i] = value >> (4 + i) & 1 ? -1 : 1;
    }
    return true;
}

/* Returns what the value should have been, or NULL. */
static const char *apply_pair(ash__reader key, ash__reader value, attributes *found) {
    if (text_is(key, "_name")) {
        found->name = value;
    } else if (text_is(key, "_hidden")) {
        found->hidden = text_is(value, "1");
    } else if (text_is(key, "_f") && !parse_integers(value, &found->frame, 1)) {
        return "a frame number";
    } else if (text_is(key, "_t") && !parse_integers(value, found->transform.shift, 3)) {
        return "a translation of three whole numbers";
    } else if (text_is(key, "_r") && !parse_rotation(value, &found->transform)) {
        return "one of the 48 rotations";
    }
    return NULL;
}

/* Running past the chunk's end is left for read_chunk to report. */
static ash_status read_dictionary(const ash__vox_file *file, chunk *from, attributes *found) {
    ash__reader *in = &from->content;
    *found = (attributes){.transform = ASH__VOX_IDENTITY};

    for (uint32_t pairs = ash__take_u32(in); pairs > 0 && !in->failed; pairs--) {
        const ash__reader key = take_items(in, ash__take_u32(in), 1);
        const ash__reader value = take_items(in, ash__take_u32(in), 1);

        const char *wanted = in->failed ? NULL : apply_pair(key, value, found);
        if (wanted) {
            return ash__vox_fail(file, ASH_BAD_DATA, from->offset, "%s: \"%.*s\" is not %s",
                                 from->id, (int)ASH_MIN(value.size, 40), (const char *)value.data,
                                 wanted);
        }
    }
    return ASH_OK;
}

/* ---- The scene graph ---- */

/* Keeps the transform or the model of the earliest frame. */
static ash_status read_frames(const ash__vox_file *file, chunk *from, bool of_models,
                              ash__vox_node *node) {
    ash__reader *in = &from->content;
    int64_t earliest = INT64_MAX;

    for (uint32_t frames = ash__take_u32(in); frames > 0 && !in->failed; frames--) {
        const uint32_t model = of_models ? ash__take_u32(in) : 0;
        attributes found;
        ASH_TRY(read_dictionary(file, from, &found));

        if (found.frame < earliest) {
            earliest = found.frame;
            node->model = model;
            node->has_model = of_models;
            node->transform = of_models ? ASH__VOX_IDENTITY : found.transform;
        }
    }
    return ASH_OK;
}

/* Numbers the kinds in the order in which they are first named. */
static ash_status read_kind(ash__vox_file *file, ash__reader name, ash__vox_node *node) {
    const size_t prefix = strlen(ASH__VOX_KIND_PREFIX);
    if (name.size < prefix || memcmp(name.data, ASH__VOX_KIND_PREFIX, prefix) != 0) {
        return ASH_OK;
    }

    const ash__reader kind = {name.data + prefix, name.size - prefix, 0, false};
    if (kind.size == 0 || kind.size > ASH_MAX_NAME || memchr(kind.data, 0, kind.size)) {
        return ash__vox_fail(file, ASH_BAD_DATA, node->offset,
                             "nTRN: \"%s\" must be followed by a name of 1 to %d bytes",
                             ASH__VOX_KIND_PREFIX, ASH_MAX_NAME);
    }

    for (node->kind = 1; node->kind <= ASH_MAX_VOX_KINDS; node->kind++) {
        char *known = file->kinds[node->kind];
        if (!known[0] || text_is(kind, known)) {
            memcpy(known, kind.data, kind.size);
            return ASH_OK;
        }
    }
    return ash__vox_fail(file, ASH_LIMIT, node->offset, "the objects name more than %d kinds",
                         ASH_MAX_VOX_KINDS);
}

/* Children stay ids, and are looked up in the walk, since a node may name one that comes later. */
static ash_status read_node(ash__vox_file *file, chunk *from, ash__vox_nodes *list) {
    ash__reader *in = &from->content;
    ash__vox_node node = {
        .layer = ASH__VOX_NO_LAYER, .offset = from->offset, .transform = ASH__VOX_IDENTITY};
    node.id = ash__take_u32(in);

    attributes found;
    ASH_TRY(read_dictionary(file, from, &found));
    node.hidden = found.hidden;

    if (strcmp(from->id, "nTRN") == 0) {
        file->has_graph = true;
        node.child_count = 1;
        node.children = ash__take(in, 4);
        (void)ash__take_u32(in);
        node.layer = ash__take_u32(in);
        ASH_TRY(read_frames(file, from, false, &node));
        ASH_TRY(read_kind(file, found.name, &node));
    } else if (strcmp(from->id, "nGRP") == 0) {
        node.child_count = ash__take_u32(in);
        node.children = take_items(in, node.child_count, 4).data;
    } else if (strcmp(from->id, "nSHP") == 0) {
        ASH_TRY(read_frames(file, from, true, &node));
    }

    if (list->count == ASH_MAX_VOX_NODES) {
        return ash__vox_fail(file, ASH_LIMIT, from->offset, "the scene has more than %d nodes",
                             ASH_MAX_VOX_NODES);
    }
    return ash_list_push(&file->source->allocator, list, node) ? ASH_OK : ash_no_memory(file->err);
}

/* Ties go by the place in the file, because ash_sort is not stable. */
static int compare_nodes(const void *first, const void *second) {
    const ash__vox_node *a = first;
    const ash__vox_node *b = second;
    if (a->id != b->id) {
        return a->id < b->id ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static ash_status sort_nodes(ash__vox_file *file) {
    ash_sort(file->layers.items, file->layers.count, sizeof(ash__vox_node), compare_nodes);
    ash_sort(file->nodes.items, file->nodes.count, sizeof(ash__vox_node), compare_nodes);

    for (uint32_t i = 1; i < file->nodes.count; i++) {
        const ash__vox_node *node = &file->nodes.items[i];
        if (node->id == node[-1].id) {
            return ash__vox_fail(file, ASH_BAD_DATA, node->offset,
                                 "a second node has the id %" PRIu32, node->id);
        }
    }
    return ASH_OK;
}

/* ---- Models ---- */

/* Says whether the last SIZE has had no XYZI yet. If none comes, it makes no model. */
static bool awaits_voxels(const ash__vox_file *file) {
    return file->models.count > 0 && !file->models.items[file->models.count - 1].voxels;
}

static ash_status read_size(ash__vox_file *file, chunk *from) {
    ash__vox_model model = {.voxels = NULL};
    for (int axis = 0; axis < 3; axis++) {
        model.size[axis] = ash__take_u32(&from->content);
        if (model.size[axis] > ASH_MAX_VOX_SIZE) {
            return ash__vox_fail(file, ASH_LIMIT, from->offset,
                                 "SIZE: a side of %" PRIu32 " cells is more than %d",
                                 model.size[axis], ASH_MAX_VOX_SIZE);
        }
    }

    file->models.count -= awaits_voxels(file);
    if (file->models.count == ASH_MAX_VOX_NODES) {
        return ash__vox_fail(file, ASH_LIMIT, from->offset, "the file has more than %d models",
                             ASH_MAX_VOX_NODES);
    }
    return ash_list_push(&file->source->allocator, &file->models, model) ? ASH_OK
                                                                         : ash_no_memory(file->err);
}

static void find_bounds(ash__vox_model *model) {
    uint8_t low[3] = {UINT8_MAX, UINT8_MAX, UINT8_MAX};
    uint8_t high[3] = {0, 0, 0};

    /* The axes are spelt out so that the bounds stay in registers. */
    for (size_t i = 0; i < model->count; i++) {
        const uint8_t x = model->voxels[4 * i];
        const uint8_t y = model->voxels[4 * i + 1];
        const uint8_t z = model->voxels[4 * i + 2];
        low[0] = ASH_MIN(low[0], x);
        low[1] = ASH_MIN(low[1], y);
        low[2] = ASH_MIN(low[2], z);
        high[0] = ASH_MAX(high[0], x);
        high[1] = ASH_MAX(high[1], y);
        high[2] = ASH_MAX(high[2], z);
    }

    memcpy(model->low, low, sizeof low);
    memcpy(model->high, high, sizeof high);
}

/* The voxels stay in the file's bytes. Their bounds are checked here, once, so that placing them
 * checks nothing. */
static ash_status read_voxels(ash__vox_file *file, chunk *from) {
    if (!awaits_voxels(file)) {
        return ash__vox_fail(file, ASH_BAD_DATA, from->offset, "XYZI has no SIZE before it");
    }

    ash__vox_model *model = &file->models.items[file->models.count - 1];
    const ash__reader voxels = take_items(&from->content, ash__take_u32(&from->content), 4);
    model->voxels = voxels.data;
    model->count = (uint32_t)(voxels.size / 4);
    if (!file->is_measured) {
        find_bounds(model);
    }

    for (int axis = 0; axis < 3 && model->count > 0; axis++) {
        if (model->high[axis] >= model->size[axis]) {
            return ash__vox_fail(file, ASH_BAD_DATA, from->offset,
                                 "XYZI: a voxel at %c = %d lies outside a model of size %" PRIu32,
                                 'x' + axis, model->high[axis], model->size[axis]);
        }
    }
    return ASH_OK;
}

/* ---- Chunks ---- */

/* `in` may be a part of the file, so the offset for messages is measured from the file's start. */
static ash_status take_chunk(const ash__vox_file *file, ash__reader *in, chunk *taken) {
    const size_t offset = (size_t)(in->data - (const unsigned char *)file->source->data) + in->at;
    const unsigned char *id = ash__take(in, 4);
    const uint32_t content_size = ash__take_u32(in);
    const uint32_t children_size = ash__take_u32(in);
    if (in->failed) {
        return ash__vox_fail(file, ASH_BAD_DATA, offset, "the file ends inside a chunk's header");
    }

    const uint64_t left = in->size - in->at;
    *taken = (chunk){.offset = offset};
    memcpy(taken->id, id, 4);
    taken->content = take_items(in, content_size, 1);
    taken->children = take_items(in, children_size, 1);
    if (in->failed) {
        return ash__vox_fail(file, ASH_BAD_DATA, offset,
                             "the chunk %s is cut short: it needs %" PRIu64 " bytes, and %" PRIu64
                             " remain",
                             taken->id, (uint64_t)content_size + children_size, left);
    }
    return ASH_OK;
}

/* Unknown chunks, such as materials and cameras, are skipped. */
static ash_status read_chunk(ash__vox_file *file, chunk *from) {
    const char *id = from->id;
    if (strcmp(id, "SIZE") == 0) {
        ASH_TRY(read_size(file, from));
    } else if (strcmp(id, "XYZI") == 0) {
        ASH_TRY(read_voxels(file, from));
    } else if (strcmp(id, "RGBA") == 0) {
        file->palette = take_items(&from->content, 255, 4).data;
    } else if (strcmp(id, "IMAP") == 0 && !file->is_stored) {
        file->palette_order = from->content.data;
        if (from->content.size != 256) {
            return ash__vox_fail(file, ASH_BAD_DATA, from->offset,
                                 "IMAP: the palette's order has %" PRIu64 " bytes, not 256",
                                 (uint64_t)from->content.size);
        }
    } else if (strcmp(id, "TDCZ") == 0 && !file->is_stored) {
        return ash__vox_fail(file, ASH_BAD_DATA, from->offset,
                             "TDCZ, Teardown's compressed model, is not supported: save the file "
                             "without compression");
    } else if (strcmp(id, "LAYR") == 0) {
        ASH_TRY(read_node(file, from, &file->layers));
    } else if (strcmp(id, "nTRN") == 0 || strcmp(id, "nGRP") == 0 || strcmp(id, "nSHP") == 0) {
        ASH_TRY(read_node(file, from, &file->nodes));
    }

    if (from->content.failed) {
        return ash__vox_fail(file, ASH_BAD_DATA, from->offset,
                             "what %s lists does not fit in its %" PRIu64 " bytes", id,
                             (uint64_t)from->content.size);
    }
    return ASH_OK;
}

ash_status ash__vox_read_chunks(ash__vox_file *file) {
    ash__reader in = {file->source->data, file->source->size, 0, false};
    if (in.size < 4 || memcmp(ash__take(&in, 4), "VOX ", 4) != 0) {
        return ash__vox_fail(file, ASH_BAD_DATA, 0,
                             "not a MagicaVoxel file: it does not start with \"VOX \"");
    }
    file->version = ash__take_u32(&in);

    chunk top;
    ASH_TRY(take_chunk(file, &in, &top));
    if (strcmp(top.id, "MAIN") != 0) {
        return ash__vox_fail(file, ASH_BAD_DATA, top.offset, "the first chunk is %s, not MAIN",
                             top.id);
    }

    /* Some exporters never go back to fill in the size of MAIN. */
    ash__reader *chunks = top.children.size > 0 ? &top.children : &in;
    while (chunks->at < chunks->size) {
        chunk next;
        ASH_TRY(take_chunk(file, chunks, &next));
        ASH_TRY(read_chunk(file, &next));
    }

    file->models.count -= awaits_voxels(file);
    if (file->models.count == 0) {
        return ash__vox_fail(file, ASH_BAD_DATA, top.offset, "the file holds no model");
    }
    return sort_nodes(file);
}
