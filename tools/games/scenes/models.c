/* models.c: draws each machine as a list of simple shapes, and writes that as a .vox file. */
#include "tools/games/scenes/models.h"

#include <string.h>

enum { LENGTH = 56, WIDTH = 28, HEIGHT = 24 };

/* Palette indices, which a scene maps to kinds of block. The first four make a livery. */
enum {
    EMPTY,
    HULL,
    SHADE,
    LIGHT,
    STRIPE,
    TYRE,
    HUB,
    BARREL,
    MUZZLE,
    GLASS,
    LAMP,
    STEEL,
    REACTOR,
    CARGO,
    COLOUR_COUNT
};

static const uint32_t common_colours[COLOUR_COUNT] = {
    [TYRE] = 0x26282e,   [HUB] = 0x8d949e,     [BARREL] = 0x555c68,
    [MUZZLE] = 0xe8e3d6, [GLASS] = 0x8fe3f5,   [LAMP] = 0xffe98a,
    [STEEL] = 0x41464f,  [REACTOR] = 0x7dffb0, [CARGO] = 0xb48cff,
};

typedef enum form {
    END,
    BOX,
    NOSE,   /* A box whose top slopes down to the front. */
    TUBE,   /* A cylinder along x, */
    WHEEL,  /* along y, */
    TURRET, /* and along z. */
    TRACK,  /* A box with round ends, seen from the side. */
    PAINT   /* Recolours what is in the box. */
} form;

/* Ranges include their start but not their end. y counts from the centre line, and every shape is
 * mirrored across that. A later shape overwrites an earlier one. */
typedef struct shape {
    form form;
    int colour;
    int x[2];
    int y[2];
    int z[2];
} shape;

static const shape guardian[] = {
    {TRACK, TYRE, {0, 40}, {8, 13}, {0, 8}},      {WHEEL, HUB, {2, 8}, {12, 14}, {1, 7}},
    {WHEEL, HUB, {10, 15}, {12, 14}, {1, 6}},     {WHEEL, HUB, {17, 23}, {12, 14}, {1, 6}},
    {WHEEL, HUB, {25, 30}, {12, 14}, {1, 6}},     {WHEEL, HUB, {32, 38}, {12, 14}, {1, 7}},
    {BOX, SHADE, {2, 37}, {0, 8}, {2, 8}},        {BOX, HULL, {1, 32}, {0, 13}, {8, 10}},
    {NOSE, HULL, {32, 42}, {0, 13}, {7, 10}},     {NOSE, SHADE, {37, 41}, {0, 8}, {3, 8}},
    {BOX, STEEL, {2, 8}, {1, 8}, {10, 11}},       {TUBE, SHADE, {0, 9}, {9, 13}, {10, 13}},
    {TURRET, SHADE, {11, 27}, {-8, 8}, {10, 11}}, {TURRET, LIGHT, {9, 29}, {-9, 9}, {11, 15}},
    {TURRET, HULL, {11, 27}, {-7, 7}, {15, 16}},  {BOX, SHADE, {26, 31}, {0, 6}, {11, 15}},
    {TUBE, BARREL, {31, 49}, {2, 5}, {12, 15}},   {BOX, MUZZLE, {49, 52}, {2, 5}, {12, 15}},
    {TURRET, GLASS, {14, 20}, {-3, 3}, {16, 17}}, {TURRET, LIGHT, {14, 20}, {-3, 3}, {17, 18}},
    {BOX, STEEL, {12, 13}, {4, 5}, {15, 23}},     {PAINT, STRIPE, {0, 29}, {6, 9}, {13, 14}},
    {PAINT, STRIPE, {31, 42}, {0, 2}, {7, 10}},   {BOX, LAMP, {36, 38}, {9, 12}, {8, 10}},
    {BOX, EMPTY, {3, 13}, {0, 6}, {3, 8}},        {BOX, EMPTY, {23, 34}, {0, 6}, {3, 8}},
    {BOX, REACTOR, {16, 20}, {0, 2}, {5, 9}},     {.form = END},
};

static const shape raider[] = {
    {BOX, SHADE, {2, 42}, {0, 8}, {3, 9}},        {BOX, HULL, {0, 32}, {0, 11}, {9, 13}},
    {BOX, HULL, {1, 31}, {0, 9}, {13, 14}},       {NOSE, HULL, {32, 47}, {0, 11}, {8, 13}},
    {NOSE, SHADE, {42, 46}, {0, 8}, {4, 9}},      {WHEEL, TYRE, {1, 10}, {8, 12}, {0, 9}},
    {WHEEL, TYRE, {11, 20}, {8, 12}, {0, 9}},     {WHEEL, TYRE, {23, 32}, {8, 12}, {0, 9}},
    {WHEEL, TYRE, {33, 42}, {8, 12}, {0, 9}},     {WHEEL, HUB, {3, 8}, {11, 13}, {2, 7}},
    {WHEEL, HUB, {13, 18}, {11, 13}, {2, 7}},     {WHEEL, HUB, {25, 30}, {11, 13}, {2, 7}},
    {WHEEL, HUB, {35, 40}, {11, 13}, {2, 7}},     {NOSE, GLASS, {31, 36}, {1, 7}, {12, 15}},
    {TURRET, LIGHT, {10, 24}, {-7, 7}, {14, 18}}, {TURRET, SHADE, {13, 19}, {-3, 3}, {18, 19}},
    {BOX, SHADE, {22, 27}, {0, 3}, {14, 18}},     {TUBE, BARREL, {27, 44}, {-2, 2}, {15, 18}},
    {BOX, MUZZLE, {44, 47}, {0, 2}, {15, 18}},    {TUBE, BARREL, {12, 22}, {6, 10}, {15, 19}},
    {TUBE, MUZZLE, {22, 23}, {6, 10}, {15, 19}},  {BOX, STEEL, {2, 8}, {1, 7}, {14, 15}},
    {BOX, STEEL, {1, 3}, {8, 10}, {13, 18}},      {PAINT, STRIPE, {0, 36}, {10, 11}, {11, 12}},
    {PAINT, STRIPE, {37, 47}, {3, 5}, {8, 13}},   {BOX, LAMP, {44, 46}, {7, 10}, {8, 10}},
    {BOX, EMPTY, {3, 14}, {0, 7}, {5, 12}},       {BOX, EMPTY, {22, 31}, {0, 7}, {5, 12}},
    {BOX, REACTOR, {16, 20}, {0, 2}, {6, 10}},    {.form = END},
};

static const shape launcher[] = {
    {BOX, STEEL, {1, 44}, {0, 7}, {3, 9}},       {WHEEL, TYRE, {2, 11}, {7, 11}, {0, 9}},
    {WHEEL, TYRE, {12, 21}, {7, 11}, {0, 9}},    {WHEEL, TYRE, {32, 41}, {7, 11}, {0, 9}},
    {WHEEL, HUB, {4, 9}, {10, 12}, {2, 7}},      {WHEEL, HUB, {14, 19}, {10, 12}, {2, 7}},
    {WHEEL, HUB, {34, 39}, {10, 12}, {2, 7}},    {TUBE, LIGHT, {23, 30}, {6, 11}, {3, 8}},
    {BOX, SHADE, {0, 29}, {0, 10}, {9, 11}},     {BOX, HULL, {29, 44}, {0, 10}, {9, 13}},
    {BOX, HULL, {29, 38}, {0, 9}, {13, 17}},     {NOSE, GLASS, {38, 42}, {1, 8}, {13, 17}},
    {PAINT, GLASS, {33, 37}, {8, 9}, {14, 16}},  {BOX, LIGHT, {29, 39}, {0, 9}, {17, 18}},
    {BOX, STEEL, {44, 46}, {0, 10}, {6, 9}},     {BOX, SHADE, {44, 45}, {0, 5}, {9, 12}},
    {BOX, LAMP, {44, 45}, {6, 9}, {10, 12}},     {TURRET, STEEL, {7, 19}, {-6, 6}, {11, 15}},
    {BOX, HULL, {2, 21}, {0, 9}, {15, 21}},      {PAINT, STRIPE, {5, 7}, {0, 9}, {15, 21}},
    {PAINT, STRIPE, {16, 18}, {0, 9}, {15, 21}}, {TUBE, BARREL, {12, 26}, {1, 4}, {18, 22}},
    {TUBE, BARREL, {12, 26}, {5, 8}, {18, 22}},  {NOSE, MUZZLE, {26, 29}, {1, 4}, {19, 22}},
    {NOSE, MUZZLE, {26, 29}, {5, 8}, {19, 22}},  {BOX, EMPTY, {30, 37}, {0, 7}, {10, 16}},
    {BOX, EMPTY, {3, 11}, {0, 8}, {16, 20}},     {BOX, EMPTY, {17, 36}, {0, 5}, {4, 8}},
    {BOX, REACTOR, {11, 15}, {0, 2}, {6, 10}},   {.form = END},
};

static const shape hauler[] = {
    {BOX, STEEL, {1, 50}, {0, 7}, {3, 8}},     {WHEEL, TYRE, {2, 11}, {7, 11}, {0, 9}},
    {WHEEL, TYRE, {12, 21}, {7, 11}, {0, 9}},  {WHEEL, TYRE, {38, 47}, {7, 11}, {0, 9}},
    {WHEEL, HUB, {4, 9}, {10, 12}, {2, 7}},    {WHEEL, HUB, {14, 19}, {10, 12}, {2, 7}},
    {WHEEL, HUB, {40, 45}, {10, 12}, {2, 7}},  {BOX, SHADE, {0, 37}, {0, 9}, {8, 10}},
    {TUBE, CARGO, {2, 35}, {-6, 6}, {10, 22}}, {TUBE, LIGHT, {6, 8}, {-7, 7}, {9, 23}},
    {TUBE, LIGHT, {17, 20}, {-7, 7}, {9, 23}}, {TUBE, LIGHT, {29, 31}, {-7, 7}, {9, 23}},
    {BOX, HULL, {37, 51}, {0, 9}, {8, 13}},    {BOX, HULL, {37, 46}, {0, 8}, {13, 17}},
    {NOSE, GLASS, {46, 50}, {1, 7}, {13, 17}}, {PAINT, STRIPE, {37, 51}, {8, 9}, {11, 12}},
    {BOX, LAMP, {51, 52}, {5, 8}, {9, 11}},    {BOX, EMPTY, {38, 45}, {0, 7}, {9, 16}},
    {BOX, REACTOR, {22, 26}, {0, 2}, {5, 9}},  {.form = END},
};

static const shape reactor[] = {
    {TURRET, SHADE, {0, 28}, {-14, 14}, {0, 3}},    {TURRET, HULL, {3, 25}, {-11, 11}, {3, 10}},
    {TURRET, STRIPE, {2, 26}, {-12, 12}, {10, 11}}, {TURRET, REACTOR, {8, 20}, {-6, 6}, {3, 19}},
    {BOX, STEEL, {5, 8}, {5, 8}, {11, 19}},         {BOX, STEEL, {20, 23}, {5, 8}, {11, 19}},
    {TURRET, LIGHT, {3, 25}, {-11, 11}, {19, 21}},  {TURRET, HULL, {7, 21}, {-7, 7}, {21, 23}},
    {TURRET, LAMP, {12, 16}, {-2, 2}, {23, 24}},    {.form = END},
};

static const shape citadel[] = {
    {BOX, SHADE, {2, 42}, {0, 12}, {0, 4}},       {BOX, HULL, {4, 34}, {0, 10}, {4, 10}},
    {NOSE, HULL, {34, 42}, {0, 10}, {4, 10}},     {TURRET, STEEL, {0, 8}, {6, 14}, {0, 14}},
    {TURRET, STEEL, {32, 40}, {6, 14}, {0, 12}},  {TURRET, LAMP, {2, 6}, {8, 12}, {14, 15}},
    {TURRET, LIGHT, {10, 28}, {-9, 9}, {10, 17}}, {TURRET, SHADE, {14, 24}, {-5, 5}, {17, 22}},
    {PAINT, GLASS, {20, 24}, {0, 5}, {19, 21}},   {PAINT, STRIPE, {8, 32}, {9, 10}, {7, 8}},
    {TUBE, BARREL, {26, 44}, {2, 6}, {12, 16}},   {TUBE, MUZZLE, {44, 46}, {2, 6}, {12, 16}},
    {BOX, EMPTY, {6, 14}, {0, 6}, {2, 9}},        {BOX, EMPTY, {24, 33}, {0, 8}, {2, 9}},
    {BOX, REACTOR, {17, 21}, {0, 2}, {5, 9}},     {.form = END},
};

static const struct design {
    const char *name;
    const shape *shapes;
    uint32_t livery[4];
} designs[MODEL_COUNT] = {
    {"guardian.vox", guardian, {0x3b74c4, 0x274c85, 0x6fa3e6, 0xf2f5fa}},
    {"raider.vox", raider, {0xc23f35, 0x7d2723, 0xe2705c, 0xf6c445}},
    {"launcher.vox", launcher, {0xe08a2e, 0x8f5420, 0xf3c37c, 0x33353b}},
    {"hauler.vox", hauler, {0x3aa6a0, 0x25625f, 0xd9e6e8, 0xf2f5fa}},
    {"reactor.vox", reactor, {0x3b74c4, 0x39455a, 0xb9cbe3, 0xf2f5fa}},
    {"citadel.vox", citadel, {0x8c2f39, 0x43232b, 0xc2554f, 0xf6c445}},
    {"scout.vox", raider, {0x3b74c4, 0x274c85, 0x6fa3e6, 0xf2f5fa}},
    {"ranger.vox", launcher, {0x3b74c4, 0x274c85, 0x6fa3e6, 0xf2f5fa}},
    {"brute.vox", guardian, {0xc23f35, 0x7d2723, 0xe2705c, 0xf6c445}},
};

/* ---- Drawing ---- */

typedef struct canvas {
    uint8_t colours[HEIGHT][WIDTH][LENGTH];
} canvas;

static int span(const int range[2]) {
    return range[1] - range[0];
}

/* Tests a cell's centre against the ellipse that fills two ranges, in integers. */
static bool in_ellipse(int a, const int a_range[2], int b, const int b_range[2]) {
    const int from_a = (2 * a + 1 - a_range[0] - a_range[1]) * span(b_range);
    const int from_b = (2 * b + 1 - b_range[0] - b_range[1]) * span(a_range);
    const int rim = span(a_range) * span(b_range);

    return from_a * from_a + from_b * from_b <= rim * rim;
}

static bool in_track(const shape *track, int x, int z) {
    const int height = span(track->z);
    const int rear[2] = {track->x[0], track->x[0] + height};
    const int front[2] = {track->x[1] - height, track->x[1]};

    return (x >= rear[1] - height / 2 && x < front[0] + height / 2) ||
           in_ellipse(x, rear, z, track->z) || in_ellipse(x, front, z, track->z);
}

/* The cell is within the shape's ranges, and has the colour `under` so far. */
static bool covers(const shape *part, int x, int y, int z, uint8_t under) {
    switch (part->form) {
    case NOSE:
        return (z - part->z[0]) * span(part->x) < (part->x[1] - x) * span(part->z);
    case TUBE:
        return in_ellipse(y, part->y, z, part->z);
    case WHEEL:
        return in_ellipse(x, part->x, z, part->z);
    case TURRET:
        return in_ellipse(x, part->x, y, part->y);
    case TRACK:
        return in_track(part, x, z);
    case PAINT:
        return under != EMPTY;
    default:
        return true;
    }
}

static void draw(const shape *part, canvas *model) {
    for (int z = part->z[0]; z < part->z[1]; z++) {
        for (int y = part->y[0]; y < part->y[1]; y++) {
            uint8_t *left = model->colours[z][WIDTH / 2 + y];
            uint8_t *right = model->colours[z][WIDTH / 2 - 1 - y];

            for (int x = part->x[0]; x < part->x[1]; x++) {
                if (covers(part, x, y, z, left[x])) {
                    left[x] = right[x] = (uint8_t)part->colour;
                }
            }
        }
    }
}

/* ---- The file ---- */

enum { CELLS = LENGTH * WIDTH * HEIGHT, CHUNK_HEADER = 12, PALETTE_SIZE = 256 * 4 };

static bool put_word(ash_sink sink, uint32_t word) {
    const uint8_t bytes[4] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16),
                              (uint8_t)(word >> 24)};
    return sink.put(sink.user, bytes, sizeof bytes);
}

static bool put_chunk(ash_sink sink, const char *id, uint32_t content, uint32_t children) {
    return sink.put(sink.user, id, 4) && put_word(sink, content) && put_word(sink, children);
}

static bool put_voxels(ash_sink sink, const uint8_t *colours, uint32_t count) {
    bool written = put_chunk(sink, "XYZI", 4 + 4 * count, 0) && put_word(sink, count);

    for (uint32_t i = 0; written && i < CELLS; i++) {
        const uint8_t voxel[4] = {(uint8_t)(i % LENGTH), (uint8_t)(i / LENGTH % WIDTH),
                                  (uint8_t)(i / LENGTH / WIDTH), colours[i]};
        written = colours[i] == EMPTY || sink.put(sink.user, voxel, sizeof voxel);
    }
    return written;
}

/* The file's first entry is that of colour 1. */
static bool put_palette(ash_sink sink, const uint32_t livery[4]) {
    uint8_t palette[256][4] = {{0}};

    for (int colour = HULL; colour < COLOUR_COUNT; colour++) {
        const uint32_t rgb = colour <= STRIPE ? livery[colour - HULL] : common_colours[colour];
        const uint8_t entry[4] = {(uint8_t)(rgb >> 16), (uint8_t)(rgb >> 8), (uint8_t)rgb, 255};
        memcpy(palette[colour - 1], entry, sizeof entry);
    }
    return put_chunk(sink, "RGBA", PALETTE_SIZE, 0) && sink.put(sink.user, palette, PALETTE_SIZE);
}

const char *model_name(model_id model) {
    return designs[model].name;
}

/* The chunks are MAIN, which holds SIZE, XYZI and RGBA. Each starts with its id, the size of its
 * content and the size of its children. The bytes decide the asset's id, and so every hash. */
bool model_write(model_id model, ash_sink sink) {
    canvas drawing = {0};
    for (const shape *part = designs[model].shapes; part->form != END; part++) {
        draw(part, &drawing);
    }

    const uint8_t *colours = (const uint8_t *)&drawing;
    uint32_t count = 0;
    for (uint32_t i = 0; i < CELLS; i++) {
        count += colours[i] != EMPTY;
    }

    const uint32_t children = 3 * CHUNK_HEADER + 12 + (4 + 4 * count) + PALETTE_SIZE;
    return sink.put(sink.user, "VOX ", 4) && put_word(sink, 150) &&
           put_chunk(sink, "MAIN", 0, children) && put_chunk(sink, "SIZE", 12, 0) &&
           put_word(sink, LENGTH) && put_word(sink, WIDTH) && put_word(sink, HEIGHT) &&
           put_voxels(sink, colours, count) && put_palette(sink, designs[model].livery);
}
