/* patches.c: a quadtree on each face, in which neighbours are always within one level, so the
 * surface is closed after every step. Children that have been merged stay with their parent, as the
 * cache, until their room is wanted. */
#include "sim/planet/planet/mesh.h"

enum { FACES = 6, EDGES = 4, CHILDREN = 4 };

#define QUARTER_TURN 1.5707963267948966
#define MERGE_MARGIN 1.15

typedef struct node {
    ash_planet_patch patch;
    ash__square square;
    struct family *children;
    bool is_split;
    uint64_t drawn_in; /* The last update that drew it. */
} node;

typedef struct family {
    node members[CHILDREN];
    node *parent;
    uint64_t used_in;
} family;

typedef struct candidate {
    double distance;
    node *leaf;
} candidate;

struct ash_patches {
    const ash_planet *planet;
    ash_patches_desc desc;
    uint32_t max_level;
    uint64_t update;
    ash_dvec3 eye;
    bool lacks_memory;

    node faces[FACES];
    ASH_LIST(family *) families;

    /* Each has room for `max_patches`, so that an update cannot fail halfway. */
    ASH_LIST(candidate) candidates;
    ASH_LIST(node *) unbuilt;
    ASH_LIST(const ash_planet_patch *) drawn;
    ASH_LIST(const ash_planet_patch *) added;
    ASH_LIST(uint64_t) removed;
};

/* ---- Finding ---- */

/* Returns the node of that square, or the leaf that covers it. */
static node *covering(ash_patches *self, ash__square square) {
    node *found = &self->faces[square.face];

    while (found->is_split && found->square.level < square.level) {
        uint32_t child = 0;
        for (uint32_t which = 0; which < 2; which++) {
            const uint32_t axis = ash__face_axis(square.face, which);
            child |= (uint32_t)(square.centre[axis] > found->square.centre[axis]) << which;
        }
        found = &found->children->members[child];
    }
    return found;
}

static node *beside(ash_patches *self, const node *of, uint32_t edge) {
    return covering(self, ash__square_beside(of->square, edge));
}

static double distance_to(const ash_patches *self, const node *of) {
    return ash__length(ash__along(self->eye, of->patch.origin, -1)) - of->patch.bound;
}

static double split_distance(const ash_patches *self, const node *of) {
    return self->desc.detail * QUARTER_TURN * self->planet->desc.radius /
           (double)(1U << of->square.level);
}

/* ---- The cache ---- */

static bool is_spare(const ash_patches *self, const family *kin) {
    bool is_free = !kin->parent->is_split;

    /* What the last frame drew is the caller's until it has been told. */
    for (size_t i = 0; i < CHILDREN; i++) {
        is_free &= !kin->members[i].children && kin->members[i].drawn_in + 1 != self->update;
    }
    return is_free;
}

/* Returns NULL if all the room is in use. */
static family *make_room(ash_patches *self) {
    if (self->families.count < (self->desc.max_patches - FACES) / CHILDREN) {
        family *fresh = ash_obtain(&self->planet->desc.allocator, 1, sizeof *fresh);
        self->lacks_memory |= !fresh;
        return fresh ? (self->families.items[self->families.count++] = fresh) : NULL;
    }

    family *oldest = NULL;
    for (uint32_t i = 0; i < self->families.count; i++) {
        family *kin = self->families.items[i];
        oldest = (!oldest || kin->used_in < oldest->used_in) && !kin->parent->is_split &&
                         is_spare(self, kin)
                     ? kin
                     : oldest;
    }
    if (oldest) {
        oldest->parent->children = NULL;
    }
    return oldest;
}

static bool give_children(ash_patches *self, node *parent) {
    family *kin = self->unbuilt.count + CHILDREN <= self->desc.budget ? make_room(self) : NULL;
    if (!kin) {
        return false;
    }

    for (uint32_t i = 0; i < CHILDREN; i++) {
        node *child = &kin->members[i];
        child->patch.id = parent->patch.id * CHILDREN + i;
        child->square = parent->square;
        child->drawn_in = 0;

        const int32_t half = ash__half_side(++child->square.level);
        for (uint32_t which = 0; which < 2; which++) {
            child->square.centre[ash__face_axis(child->square.face, which)] +=
                i >> which & 1 ? half : -half;
        }
        self->unbuilt.items[self->unbuilt.count++] = child;
    }

    kin->parent = parent;
    parent->children = kin;
    return true;
}

/* ---- Splitting and merging ---- */

/* A coarser neighbour is split first. False when the budget or the room has run out. */
static bool split(ash_patches *self, node *leaf) {
    for (uint32_t edge = 0; edge < EDGES; edge++) {
        node *other = beside(self, leaf, edge);
        if (other->square.level < leaf->square.level && !split(self, other)) {
            return false;
        }
    }

    leaf->is_split = leaf->children || give_children(self, leaf);
    return leaf->is_split;
}

static bool may_merge(ash_patches *self, const node *parent) {
    for (uint32_t i = 0; i < CHILDREN * EDGES; i++) {
        if (beside(self, &parent->children->members[i / EDGES], i % EDGES)->is_split) {
            return false;
        }
    }
    return true;
}

static void merge_far(ash_patches *self, node *parent) {
    if (!parent->is_split) {
        return;
    }

    for (size_t i = 0; i < CHILDREN; i++) {
        merge_far(self, &parent->children->members[i]);
    }
    parent->children->used_in = self->update;
    parent->is_split = distance_to(self, parent) <= MERGE_MARGIN * split_distance(self, parent) ||
                       !may_merge(self, parent);
}

static void find_candidates(ash_patches *self, node *at) {
    const double distance = distance_to(self, at);

    for (size_t i = 0; at->is_split && i < CHILDREN; i++) {
        find_candidates(self, &at->children->members[i]);
    }
    if (!at->is_split && at->square.level < self->max_level &&
        distance < split_distance(self, at)) {
        self->candidates.items[self->candidates.count++] = (candidate){distance, at};
    }
}

static int compare_candidates(const void *first, const void *second) {
    const candidate *a = first;
    const candidate *b = second;

    if (a->distance != b->distance) {
        return a->distance < b->distance ? -1 : 1;
    }
    return (a->leaf->patch.id > b->leaf->patch.id) - (a->leaf->patch.id < b->leaf->patch.id);
}

static void build_one(void *context, uint32_t index) {
    const ash_patches *self = context;
    node *target = self->unbuilt.items[index];
    ash__patch_build(self->planet, target->square, &target->patch);
}

static void build(ash_patches *self) {
    const ash_workers *workers = &self->desc.workers;

    if (workers->run && self->unbuilt.count > 0) {
        workers->run(workers->user, build_one, self, self->unbuilt.count);
        return;
    }
    for (uint32_t i = 0; i < self->unbuilt.count; i++) {
        build_one(self, i);
    }
}

static void list_candidates(ash_patches *self) {
    self->candidates.count = 0;
    for (size_t face = 0; face < FACES; face++) {
        find_candidates(self, &self->faces[face]);
    }
}

/* ---- The frame ---- */

/* It also goes through the cache, where what has just been merged is. */
static void list_frame(ash_patches *self, node *at, bool is_in_tree) {
    const bool was_drawn = at->drawn_in > 0 && at->drawn_in + 1 == self->update;

    if (is_in_tree && !at->is_split) {
        at->patch.stitch = 0;
        for (uint32_t edge = 0; edge < EDGES; edge++) {
            at->patch.stitch |= (uint32_t)(beside(self, at, edge)->square.level < at->square.level)
                                << edge;
        }

        at->drawn_in = self->update;
        self->drawn.items[self->drawn.count++] = &at->patch;
        if (!was_drawn) {
            self->added.items[self->added.count++] = &at->patch;
        }
    } else if (was_drawn) {
        self->removed.items[self->removed.count++] = at->patch.id;
    }

    for (size_t i = 0; at->children && i < CHILDREN; i++) {
        list_frame(self, &at->children->members[i], is_in_tree && at->is_split);
    }
}

ash_status ash_patches_update(ash_patches *patches, ash_dvec3 eye, ash_planet_frame *frame,
                              ash_error *err) {
    const double least = patches->planet->desc.radius - patches->planet->desc.relief;
    if (!isfinite(ash__length(eye)) || ash__length(eye) < least) {
        return ash_fail(err, ASH_INVALID,
                        "the eye must be finite and outside the planet, and so at least %.10g from "
                        "its centre: it is at %g, %g, %g",
                        least, eye.x, eye.y, eye.z);
    }

    patches->update++;
    patches->eye = eye;
    patches->lacks_memory = false;
    patches->unbuilt.count = patches->drawn.count = patches->added.count = patches->removed.count =
        0;
    for (size_t face = 0; face < FACES; face++) {
        merge_far(patches, &patches->faces[face]);
    }

    /* One that is in the cache costs nothing, so a failure does not end the list. */
    list_candidates(patches);
    ash_sort(patches->candidates.items, patches->candidates.count, sizeof(candidate),
             compare_candidates);
    for (uint32_t i = 0; i < patches->candidates.count; i++) {
        (void)split(patches, patches->candidates.items[i].leaf);
    }
    build(patches);

    list_candidates(patches);
    for (size_t face = 0; face < FACES; face++) {
        list_frame(patches, &patches->faces[face], true);
    }

    *frame = (ash_planet_frame){patches->drawn.items,   patches->drawn.count,
                                patches->added.items,   patches->added.count,
                                patches->removed.items, patches->removed.count,
                                patches->unbuilt.count, patches->candidates.count == 0};
    return patches->lacks_memory ? ash_no_memory(err) : ASH_OK;
}

/* ---- Its life ---- */

static ash_status set_up(ash_patches *self, ash_error *err) {
    const ash_allocator *allocator = &self->planet->desc.allocator;
    const double widest = QUARTER_TURN * self->planet->desc.radius / (ASH_PATCH_SIDE - 1);
    ash_patches_desc *desc = &self->desc;

    desc->cell_size = desc->cell_size == 0 ? 1 : desc->cell_size;
    desc->detail = desc->detail == 0 ? 1.5 : desc->detail;
    desc->budget = desc->budget ? desc->budget : 8;
    desc->max_patches = desc->max_patches ? desc->max_patches : 3072;
    if (!(desc->detail > 0 && desc->detail <= 8) || desc->budget < CHILDREN ||
        desc->max_patches < 32 || desc->max_patches > 1 << 20) {
        return ash_fail(err, ASH_INVALID,
                        "patches need a detail of up to 8, a budget of at least 4, and max_patches "
                        "from 32 to 1,048,576");
    }

    while (self->max_level <= ASH__MAX_LEVEL &&
           !(widest / (double)(1U << self->max_level) <= 1.42 * desc->cell_size)) {
        self->max_level++;
    }
    if (self->max_level > ASH__MAX_LEVEL) {
        return ash_fail(err, ASH_INVALID, "this planet's cell_size must be at least %g, and is %g",
                        widest / (1 << ASH__MAX_LEVEL), desc->cell_size);
    }

    const uint32_t most = desc->max_patches;
    return ash_list_reserve(allocator, &self->families, most / CHILDREN) &&
                   ash_list_reserve(allocator, &self->candidates, most) &&
                   ash_list_reserve(allocator, &self->unbuilt, most) &&
                   ash_list_reserve(allocator, &self->drawn, most) &&
                   ash_list_reserve(allocator, &self->added, most) &&
                   ash_list_reserve(allocator, &self->removed, most)
               ? ASH_OK
               : ash_no_memory(err);
}

ash_patches *ash_patches_create(const ash_planet *planet, const ash_patches_desc *desc,
                                ash_error *err) {
    ash_patches *self = ash_obtain(&planet->desc.allocator, 1, sizeof *self);
    if (!self) {
        (void)ash_no_memory(err);
        return NULL;
    }

    self->planet = planet;
    self->desc = desc ? *desc : (ash_patches_desc){0};
    if (set_up(self, err) != ASH_OK) {
        ash_patches_destroy(self);
        return NULL;
    }

    /* An id is the face after a leading bit, and then two bits for each level. */
    for (uint32_t face = 0; face < FACES; face++) {
        node *root = &self->faces[face];
        root->patch.id = 8 + face;
        root->square.face = face;
        root->square.centre[face / 2] = face % 2 ? -ASH__CUBE : ASH__CUBE;
        self->unbuilt.items[self->unbuilt.count++] = root;
    }
    build(self);
    return self;
}

void ash_patches_destroy(ash_patches *patches) {
    if (!patches) {
        return;
    }

    const ash_allocator *allocator = &patches->planet->desc.allocator;
    for (uint32_t i = 0; i < patches->families.count; i++) {
        ash_release(allocator, patches->families.items[i], 1, sizeof(family));
    }
    ash_list_release(allocator, &patches->families);
    ash_list_release(allocator, &patches->candidates);
    ash_list_release(allocator, &patches->unbuilt);
    ash_list_release(allocator, &patches->drawn);
    ash_list_release(allocator, &patches->added);
    ash_list_release(allocator, &patches->removed);
    ash_release(allocator, patches, 1, sizeof *patches);
}
