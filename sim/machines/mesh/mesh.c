/* mesh.c: keeps a mesh in step with an entity. It remembers the living cells of each brick, and
 * compares them with those of today, so it needs no word of what happened between: a blast, a
 * repair, a rollback, a load and another machine are all just differences.
 *
 * A chunk that is not stale is what those remembered cells give.
 */
#include "sim/machines/machines/mass.h"
#include "sim/machines/mesh/merge.h"

enum { SIDE = ASH_MESH_CHUNK_SIDE, KEY_BITS = 20 };

/* Bricks are known by place and not by number, since a fragment's grid shrinks with it. */
typedef struct seen_brick {
    uint64_t key;
    uint64_t cells;
} seen_brick;

typedef struct chunk {
    uint64_t key;
    ash__quads quads;
    ash__boxes boxes;
    ash__moments moments;
    bool is_stale;
    bool is_unreported;
} chunk;

/* All that the picture depends on, apart from which cells live. */
typedef struct subject {
    ash_asset blueprint;
    ash_vec3 origin;
    float block_size;
    ash__masses masses;
} subject;

typedef struct mesher {
    ash_mesh mesh;
    ash_mesh_desc desc;

    subject shown;
    ash_mass given_mass;       /* The ash_mass that the entity had, or zero. */
    ASH_LIST(seen_brick) seen; /* In order of key. */
    ASH_LIST(chunk) chunks;
    uint32_t placed_count; /* These first chunks are in order of key, and the rest are empty. */
    bool has_work;         /* Some chunk is stale or unreported. */

    ASH_LIST(ash_mesh_chunk) views;
    ASH_LIST(uint32_t) changed;

    ash__excerpt excerpt;
    ash__quads new_quads;
    ash__boxes new_boxes;
    ash__moments new_moments;
} mesher;

/* ---- Places ---- */

/* Rises with z, y and x. Each has spare bits, so a step off the grid gives a key that is unused. */
static uint64_t key_of(const ash__brick *brick) {
    return (uint64_t)brick->corner[2] << 2 * KEY_BITS | (uint64_t)brick->corner[1] << KEY_BITS |
           brick->corner[0];
}

static uint64_t chunk_key(uint64_t brick_key) {
    const uint64_t within = SIDE - 1;
    return brick_key & ~(within << 2 * KEY_BITS | within << KEY_BITS | within);
}

/* A chunk and a seen brick both start with their key. */
static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void make_stale(mesher *self, uint64_t key) {
    const size_t at =
        ash_lower_bound(&key, self->chunks.items, self->placed_count, sizeof(chunk), compare_keys);

    if (at < self->placed_count && self->chunks.items[at].key == key) {
        self->chunks.items[at].is_stale = self->has_work = true;
    }
}

/* ---- Finding what has changed ---- */

/* A cell that comes or goes also covers or opens faces in the bricks beside it. */
static void note_change(mesher *self, uint64_t key, uint64_t cells) {
    make_stale(self, chunk_key(key));

    for (uint32_t face = 0; face < ASH__FACES && !self->desc.no_quads; face++) {
        const uint64_t step = (uint64_t)ASH__BRICK_SIDE << face / 2 * KEY_BITS;
        const uint64_t beside = face % 2 ? key - step : key + step;

        if (cells & ash__face_cells[face] && chunk_key(beside) != chunk_key(key)) {
            make_stale(self, chunk_key(beside));
        }
    }
}

/* Both lists of bricks are in order, so one pass merges them. Returns false if the grid has a brick
 * that was never seen, as a fragment has after a rollback to when it was larger. */
static bool follow_cells(mesher *self, const ash__blocks *blocks) {
    const ash__grid *grid = blocks->grid;
    uint32_t next = 0;

    for (uint32_t i = 0; i < self->seen.count; i++) {
        seen_brick *seen = &self->seen.items[i];
        const bool is_there = next < grid->brick_count && key_of(&grid->bricks[next]) == seen->key;
        const uint64_t cells = is_there ? blocks->live[next++] : 0;

        if (cells != seen->cells) {
            note_change(self, seen->key, cells ^ seen->cells);
            seen->cells = cells;
        }
    }
    return next == grid->brick_count;
}

/* Makes room for that many chunks. The arrays that the user sees may move. */
static bool fit_chunks(mesher *self, uint32_t count) {
    const ash_allocator *allocator = &self->desc.allocator;
    const bool fits = ash_list_reserve(allocator, &self->chunks, count) &&
                      ash_list_reserve(allocator, &self->views, count) &&
                      ash_list_reserve(allocator, &self->changed, count);

    self->mesh.chunks = self->views.items;
    self->mesh.changed = self->changed.items;
    if (fits) {
        self->mesh.chunk_count = self->chunks.count = ASH_MAX(self->chunks.count, count);
    }
    return fits;
}

/* Gives each chunk a place. It sorts their keys in `seen`, and leaves that for the caller to fill.
 */
static bool place_chunks(mesher *self, const ash__grid *grid) {
    seen_brick *keys = self->seen.items;
    for (uint32_t i = 0; i < grid->brick_count; i++) {
        keys[i].key = chunk_key(key_of(&grid->bricks[i]));
    }
    ash_sort(keys, grid->brick_count, sizeof *keys, compare_keys);

    uint32_t count = 0;
    for (uint32_t i = 0; i < grid->brick_count; i++) {
        if (count == 0 || keys[i].key != keys[count - 1].key) {
            keys[count++] = keys[i];
        }
    }
    if (!fit_chunks(self, count)) {
        return false;
    }

    for (; self->placed_count < count; self->placed_count++) {
        self->chunks.items[self->placed_count].key = keys[self->placed_count].key;
        self->chunks.items[self->placed_count].is_stale = self->has_work = true;
    }
    return true;
}

/* Leaves it a mesh of nothing, once its chunks are rebuilt. */
static void forget(mesher *self) {
    for (uint32_t i = 0; i < self->placed_count; i++) {
        self->chunks.items[i].is_stale = self->has_work = true;
    }
    self->shown = (subject){0};
    self->placed_count = self->seen.count = 0;
}

static bool is_same(const subject *a, const subject *b) {
    return a->blueprint.bits == b->blueprint.bits && a->block_size == b->block_size &&
           a->origin.x == b->origin.x && a->origin.y == b->origin.y && a->origin.z == b->origin.z &&
           memcmp(a->masses.of_part, b->masses.of_part, sizeof a->masses.of_part) == 0;
}

static bool follow(mesher *self, const ash_world *world, const ash__blocks *blocks) {
    const ash__grid *grid = blocks->grid;
    subject now = {blocks->blueprint, blocks->origin, .block_size = blocks->block_size};
    if (self->desc.boxes) {
        now.masses = ash__masses_of(world, blocks->layout);
    }
    if (is_same(&self->shown, &now) && follow_cells(self, blocks)) {
        return true;
    }

    forget(self);
    if (!ash_list_reserve(&self->desc.allocator, &self->seen, grid->brick_count) ||
        !place_chunks(self, grid)) {
        return false;
    }

    for (uint32_t i = 0; i < grid->brick_count; i++) {
        self->seen.items[i] = (seen_brick){key_of(&grid->bricks[i]), blocks->live[i]};
    }
    self->seen.count = grid->brick_count;
    self->shown = now;
    return true;
}

/* Another ash_mass changes what every chunk weighs, though none has to be rebuilt. */
static ash_status follow_mass(mesher *self, const ash_mass *given, ash_error *err) {
    ASH_TRY(given ? ash__mass_check(given, err) : ASH_OK);

    const ash_mass now = given ? *given : (ash_mass){0};
    for (uint32_t i = 0; now.kilograms != self->given_mass.kilograms && i < self->placed_count;
         i++) {
        self->chunks.items[i].is_unreported = self->has_work = true;
    }
    self->given_mass = now;
    return ASH_OK;
}

/* ---- Rebuilding ---- */

/* Makes one list a copy of another, for which it has room, and says whether that changed it. */
static bool adopt(void *items, uint32_t *count, const void *new_items, uint32_t new_count,
                  size_t size) {
    const bool differs =
        *count != new_count || (new_count > 0 && memcmp(items, new_items, new_count * size) != 0);

    if (differs && new_count > 0) {
        memcpy(items, new_items, new_count * size);
    }
    *count = new_count;
    return differs;
}

/* Fills the mesher's new quads, boxes and moments. */
static bool merge_chunk(mesher *self, const ash__blocks *blocks, uint64_t key) {
    const ash_allocator *allocator = &self->desc.allocator;
    ash__region region = {.blocks = blocks};

    for (uint32_t axis = 0; axis < 3; axis++) {
        region.corner[axis] = (uint16_t)(key >> axis * KEY_BITS);
    }
    ash__region_find(&region);

    for (uint32_t i = 0; self->desc.boxes && i < region.brick_count; i++) {
        const uint32_t brick = region.bricks[i];
        ash__moments_change(&self->new_moments, &self->shown.masses, blocks->layout, blocks->grid,
                            brick, blocks->live[brick], true);
    }
    return (self->desc.no_quads || ash__merge_quads(allocator, &region, &self->new_quads)) &&
           (!self->desc.boxes || ash__merge_boxes(allocator, &region, &self->new_boxes));
}

static bool rebuild(mesher *self, const ash__blocks *blocks, uint32_t index) {
    const ash_allocator *allocator = &self->desc.allocator;
    chunk *own = &self->chunks.items[index];
    const ash__quads *quads = &self->new_quads;
    const ash__boxes *boxes = &self->new_boxes;

    self->new_moments = (ash__moments){0};
    self->new_quads.count = self->new_boxes.count = 0;
    own->is_stale = !((index >= self->placed_count || merge_chunk(self, blocks, own->key)) &&
                      ash_list_reserve(allocator, &own->quads, quads->count) &&
                      ash_list_reserve(allocator, &own->boxes, boxes->count));

    if (!own->is_stale) {
        own->is_unreported |= memcmp(&own->moments, &self->new_moments, sizeof own->moments) != 0;
        own->moments = self->new_moments;
        own->is_unreported |= adopt(own->quads.items, &own->quads.count, quads->items, quads->count,
                                    sizeof(ash_quad));
        own->is_unreported |=
            adopt(own->boxes.items, &own->boxes.count, boxes->items, boxes->count, sizeof(ash_box));
    }
    self->views.items[index] =
        (ash_mesh_chunk){own->quads.items, own->boxes.items, own->quads.count, own->boxes.count};
    return !own->is_stale;
}

static ash_vec3 scaled(const double vector[3], double factor) {
    return ash_vec3_make((float)(vector[0] * factor), (float)(vector[1] * factor),
                         (float)(vector[2] * factor));
}

static ash_mass_properties mass_of(const mesher *self, const ash__moments *moments) {
    const subject *shown = &self->shown;
    const float side = shown->block_size;
    ash__mass mass = ash__mass_from(moments, ash_vec3_make(side, side, side), shown->origin);
    if (self->given_mass.kilograms > 0 && moments->mass > 0) {
        mass.kilograms = ash__mass_share(&self->given_mass, &shown->masses, moments);
    }

    ash_mass_properties properties = {.mass = (float)mass.kilograms};
    properties.centre = scaled(mass.centre, moments->mass > 0);
    for (uint32_t row = 0; row < 3; row++) {
        properties.inertia[row] = scaled(mass.inertia[row], mass.kilograms);
    }
    return properties;
}

static void report(mesher *self) {
    ash__moments moments = {0};

    for (uint32_t i = 0; i < self->chunks.count; i++) {
        chunk *own = &self->chunks.items[i];

        if (own->is_unreported) {
            self->changed.items[self->mesh.changed_count++] = i;
        }
        own->is_unreported = false;
        ash__moments_add(&moments, &own->moments);
    }

    self->mesh.blueprint = self->shown.blueprint;
    self->mesh.mass = mass_of(self, &moments);
    self->has_work = false;
}

/* ---- Meshes ---- */

ash_status ash_mesh_update(ash_mesh *mesh, ash_world *world, ash_entity entity, ash_error *err) {
    mesher *self = (mesher *)mesh;
    mesh->changed_count = 0;

    if (!ash__machines_require(world, err)) {
        return ASH_INVALID;
    }
    if (!ash_alive(world, entity)) {
        return ash_fail(err, ASH_STALE, "the entity of this mesh is gone");
    }
    if (!ash_has(world, entity, ash_machine) && !ash_has(world, entity, ash_fragment)) {
        return ash_fail(err, ASH_INVALID, "a mesh needs a machine or a fragment");
    }

    ASH_TRY(follow_mass(self, self->desc.boxes ? ash_get(world, entity, ash_mass) : NULL, err));

    ash__blocks blocks;
    const ash_status found =
        ash__blocks_of(world, entity, &self->desc.allocator, &self->excerpt, &blocks);
    if (found == ASH_OK && !(blocks.block_size > 0 && isfinite(blocks.block_size))) {
        return ash_fail(err, ASH_INVALID, "a mesh needs a block_size above 0, and has %g",
                        (double)blocks.block_size);
    }
    if (found == ASH_NO_MEMORY || (found == ASH_OK && !follow(self, world, &blocks))) {
        return ash_no_memory(err);
    }
    if (found != ASH_OK) {
        forget(self);
    }

    if (self->has_work) {
        for (uint32_t i = 0; i < self->chunks.count; i++) {
            if (self->chunks.items[i].is_stale && !rebuild(self, &blocks, i)) {
                return ash_no_memory(err);
            }
        }
        report(self);
    }
    return ASH_OK;
}

ash_mesh *ash_mesh_create(const ash_mesh_desc *desc, ash_error *err) {
    const ash_mesh_desc settings = desc ? *desc : (ash_mesh_desc){0};
    if (settings.no_quads && !settings.boxes) {
        ash_error_set(err, ASH_INVALID, "a mesh with no_quads needs boxes, or it would be empty");
        return NULL;
    }

    mesher *self = ash_obtain(&settings.allocator, 1, sizeof *self);
    if (!self) {
        (void)ash_no_memory(err);
        return NULL;
    }
    self->desc = settings;
    return &self->mesh;
}

void ash_mesh_destroy(ash_mesh *mesh) {
    mesher *self = (mesher *)mesh;
    if (!self) {
        return;
    }

    const ash_allocator allocator = self->desc.allocator;
    for (uint32_t i = 0; i < self->chunks.count; i++) {
        ash_list_release(&allocator, &self->chunks.items[i].quads);
        ash_list_release(&allocator, &self->chunks.items[i].boxes);
    }
    ash_list_release(&allocator, &self->seen);
    ash_list_release(&allocator, &self->chunks);
    ash_list_release(&allocator, &self->views);
    ash_list_release(&allocator, &self->changed);
    ash_list_release(&allocator, &self->new_quads);
    ash_list_release(&allocator, &self->new_boxes);
    ash__excerpt_release(&allocator, &self->excerpt);
    ash_release(&allocator, self, 1, sizeof *self);
}
