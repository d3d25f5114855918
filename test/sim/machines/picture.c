/* picture.c: a renderer that redraws only changed chunks, checked cell by cell. */
#include "test/sim/machines/picture.h"

#include "test/sim/machines/rig.h"

#include <math.h>
#include <stdlib.h>

enum { IN_A_BOX = 1 << ASH_FACES };

/* An entity's living blocks, in a dense grid with an empty border. */
typedef struct model {
    const ash_blueprint *blueprint;
    double block_size;
    double origin[3];
    size_t strides[3];
    uint32_t *blocks; /* By cell: the index plus one. */
    uint8_t *drawn;   /* By block: a bit for each face, and IN_A_BOX. */
    uint64_t *alive;
} model;

picture *picture_create(const ash_allocator *allocator) {
    picture *self = test_calloc(1, sizeof *self);
    const ash_mesh_desc desc = {.boxes = true,
                                .allocator = allocator ? *allocator : (ash_allocator){0}};

    self->mesh = ash_mesh_create(&desc, NULL);
    assert_non_null(self->mesh);
    return self;
}

void picture_destroy(picture *self) {
    for (uint32_t i = 0; i < PICTURE_CHUNKS; i++) {
        ash_bytes_release(&self->quads[i]);
        ash_bytes_release(&self->boxes[i]);
    }
    ash_mesh_destroy(self->mesh);
    test_free(self);
}

/* Returns whether that changed the copy. */
static bool upload(ash_bytes *copy, const void *data, size_t size) {
    const bool differs = copy->size != size || (size > 0 && memcmp(copy->data, data, size) != 0);

    copy->size = 0;
    rig_put(copy, data, size);
    return differs;
}

void picture_redraw(picture *self) {
    const ash_mesh *mesh = self->mesh;
    assert_in_range(mesh->chunk_count, 0, PICTURE_CHUNKS);

    for (uint32_t i = 0; i < mesh->changed_count; i++) {
        const uint32_t index = mesh->changed[i];
        assert_true(index < mesh->chunk_count && (i == 0 || mesh->changed[i - 1] < index));

        const ash_mesh_chunk chunk = mesh->chunks[index];
        const bool quads =
            upload(&self->quads[index], chunk.quads, chunk.quad_count * sizeof(ash_quad));
        const bool boxes =
            upload(&self->boxes[index], chunk.boxes, chunk.box_count * sizeof(ash_box));
        assert_true(quads || boxes);
    }
}

/* ---- The model ---- */

static size_t place_of(const model *truth, size_t x, size_t y, size_t z) {
    return x + 1 + (y + 1) * truth->strides[1] + (z + 1) * truth->strides[2];
}

static bool is_alive(const model *truth, uint32_t block) {
    return truth->alive[block / 64] >> block % 64 & 1;
}

/* The frames are those that machines.h gives. */
static model frame_of(const ash_world *world, ash_entity entity) {
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    if (machine) {
        const ash_blueprint *blueprint = ash_blueprint_get(world, machine->blueprint);
        return (model){blueprint, machine->block_size,
                       .origin = {blueprint->size[0] / 2.0, blueprint->size[1] / 2.0, 0}};
    }

    const ash_fragment *fragment = ash_get(world, entity, ash_fragment);
    model truth = {ash_blueprint_get(world, fragment->blueprint),
                   .block_size = fragment->block_size};
    for (int axis = 0; axis < 3; axis++) {
        truth.origin[axis] = (fragment->low[axis] + fragment->high[axis] + 1) / 2.0;
    }
    return truth;
}

static model model_of(ash_world *world, ash_entity entity) {
    model truth = frame_of(world, entity);
    const ash_blueprint *blueprint = truth.blueprint;
    const uint32_t words = (blueprint->block_count + 63) / 64;

    truth.strides[0] = 1;
    truth.strides[1] = blueprint->size[0] + 2;
    truth.strides[2] = truth.strides[1] * (blueprint->size[1] + 2);
    truth.blocks = test_calloc(truth.strides[2] * (blueprint->size[2] + 2), sizeof *truth.blocks);
    truth.drawn = test_calloc(blueprint->block_count, 1);
    truth.alive = test_calloc(words, sizeof *truth.alive);
    assert_ok(ash_machine_get_alive(world, entity, truth.alive, words));

    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        const ash_block_cell cell = blueprint->cells[i];
        truth.blocks[place_of(&truth, cell.x, cell.y, cell.z)] = is_alive(&truth, i) ? i + 1 : 0;
    }
    return truth;
}

/* The point must be a corner of the grid. */
static void find_corner(const model *truth, ash_vec3 point, size_t corner[3]) {
    const double along[3] = {point.x, point.y, point.z};

    for (int axis = 0; axis < 3; axis++) {
        const double cells = along[axis] / truth->block_size + truth->origin[axis];
        assert_true(fabs(cells - round(cells)) < 0.001);
        assert_in_range(lround(cells), 0, truth->blueprint->size[axis]);
        corner[axis] = (size_t)lround(cells);
    }
}

/* Each cell must have a living block that lacks the mark so far, and looks like any quad given. */
static void mark_cells(const model *truth, const size_t low[3], const size_t high[3], uint32_t mark,
                       const ash_quad *quad) {
    assert_true(low[0] < high[0] && low[1] < high[1] && low[2] < high[2]);
    const size_t length = high[0] - low[0];
    const size_t width = high[1] - low[1];

    for (size_t i = 0; i < length * width * (high[2] - low[2]); i++) {
        const uint32_t block =
            truth->blocks[place_of(truth, low[0] + i % length, low[1] + i / length % width,
                                   low[2] + i / length / width)] -
            1;
        assert_true(block != UINT32_MAX && !(truth->drawn[block] & mark));
        truth->drawn[block] |= (uint8_t)mark;

        const ash_block_cell cell = truth->blueprint->cells[block];
        assert_true(!quad ||
                    (quad->part == cell.part &&
                     memcmp(quad->colour, truth->blueprint->palette[cell.colour], 4) == 0));
    }
}

static void mark_quad(const model *truth, const ash_quad *quad) {
    const int axis = quad->face / 2;
    size_t low[3];
    size_t high[3];

    find_corner(truth, quad->low, low);
    find_corner(truth, quad->high, high);
    assert_true(quad->face < ASH_FACES && low[axis] == high[axis]);
    low[axis] -= quad->face % 2 == 0;
    high[axis] = low[axis] + 1;
    mark_cells(truth, low, high, 1U << quad->face, quad);
}

static void mark_box(const model *truth, const ash_box *box) {
    size_t low[3];
    size_t high[3];

    find_corner(truth, ash_vec3_sub(box->centre, box->half_size), low);
    find_corner(truth, ash_vec3_add(box->centre, box->half_size), high);
    mark_cells(truth, low, high, IN_A_BOX, NULL);
}

static uint32_t marks_wanted(const model *truth, uint32_t block) {
    const ash_block_cell cell = truth->blueprint->cells[block];
    const size_t place = place_of(truth, cell.x, cell.y, cell.z);
    uint32_t marks = IN_A_BOX;

    for (uint32_t face = 0; face < ASH_FACES; face++) {
        const size_t step = truth->strides[face / 2];
        marks |= (uint32_t)(truth->blocks[face % 2 ? place - step : place + step] == 0) << face;
    }
    return is_alive(truth, block) ? marks : 0;
}

/* ---- Mass ---- */

/* Returns a block's kilograms, and writes where its centre is. */
static double weigh_block(const picture *self, const model *truth, uint32_t block, double at[3]) {
    const ash_block_cell cell = truth->blueprint->cells[block];
    const double corner[3] = {cell.x, cell.y, cell.z};
    const bool is_heavy =
        self->heavy_kind && strcmp(truth->blueprint->parts[cell.part].kind, self->heavy_kind) == 0;

    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (corner[axis] + 0.5 - truth->origin[axis]) * truth->block_size;
    }
    return is_alive(truth, block) * (is_heavy ? self->heavy_mass : 1) * 64.0 *
           pow(truth->block_size, 3);
}

static void assert_near(ash_vec3 found, const double wanted[3], double tolerance) {
    assert_true(fabs(found.x - wanted[0]) <= tolerance && fabs(found.y - wanted[1]) <= tolerance &&
                fabs(found.z - wanted[2]) <= tolerance);
}

static void check_mass(const picture *self, const model *truth) {
    double total = 0;
    double centre[3] = {0};
    double inertia[3][3] = {{0}};
    double at[3];

    for (uint32_t block = 0; block < truth->blueprint->block_count; block++) {
        const double mass = weigh_block(self, truth, block, at);
        total += mass;
        for (int axis = 0; axis < 3 && mass > 0; axis++) {
            centre[axis] += (at[axis] - centre[axis]) * mass / total;
        }
    }

    for (uint32_t block = 0; block < truth->blueprint->block_count; block++) {
        const double mass = weigh_block(self, truth, block, at);
        const double arm[3] = {at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]};
        const double diagonal = arm[0] * arm[0] + arm[1] * arm[1] + arm[2] * arm[2] +
                                truth->block_size * truth->block_size / 6;

        for (int i = 0; i < 9; i++) {
            inertia[i / 3][i % 3] += mass * ((i / 3 == i % 3) * diagonal - arm[i / 3] * arm[i % 3]);
        }
    }

    const ash_mass_properties *found = &self->mesh->mass;
    assert_true(fabs(found->mass - total) <= total * 1e-6);
    assert_near(found->centre, centre, 1e-4);
    for (int row = 0; row < 3; row++) {
        assert_near(found->inertia[row], inertia[row], (inertia[0][0] + inertia[1][1]) * 1e-6);
    }
}

void picture_check(const picture *self, ash_world *world, ash_entity entity) {
    const model truth = model_of(world, entity);

    for (uint32_t chunk = 0; chunk < PICTURE_CHUNKS; chunk++) {
        const ash_quad *quads = (const void *)self->quads[chunk].data;
        const ash_box *boxes = (const void *)self->boxes[chunk].data;

        for (size_t i = 0; i < self->quads[chunk].size / sizeof *quads; i++) {
            mark_quad(&truth, &quads[i]);
        }
        for (size_t i = 0; i < self->boxes[chunk].size / sizeof *boxes; i++) {
            mark_box(&truth, &boxes[i]);
        }
    }

    for (uint32_t block = 0; block < truth.blueprint->block_count; block++) {
        assert_int_equal(truth.drawn[block], marks_wanted(&truth, block));
    }
    check_mass(self, &truth);

    test_free(truth.blocks);
    test_free(truth.drawn);
    test_free(truth.alive);
}

uint32_t picture_follow(picture *self, ash_world *world, ash_entity entity) {
    assert_ok(ash_mesh_update(self->mesh, world, entity, NULL));
    picture_redraw(self);
    picture_check(self, world, entity);
    return self->mesh->changed_count;
}
