/* terrain.c: stores the terrain grid. Blocked cells change in play, so they are a buffer of bits.
 * Heights do not, so they are an asset, which no hash or checkpoint has to read again. The scale
 * is a resource of its own, so that a terrain without one hashes as its stored form always has. */
#include "sim/ai/terrain_private.h"

ASH_COMPONENT(ash_cell, 0, {.name = "", .type = ASH_I32, .size = sizeof(ash_cell)});
ASH_COMPONENT(ash_terrain, ASH_RESOURCE | ASH_REPLICATED, ASH_FIELD(ash_terrain, width),
              ASH_FIELD(ash_terrain, height), ASH_FIELD(ash_terrain, cell_size),
              ASH_FIELD_AS(ash_terrain, origin, ASH_F32), ASH_FIELD(ash_terrain, heights),
              ASH_FIELD(ash_terrain, blockings), ASH_FIELD(ash_terrain, freeings));
ASH_COMPONENT(ash_terrain_scale, ASH_RESOURCE | ASH_REPLICATED,
              ASH_FIELD(ash_terrain_scale, level_height),
              ASH_FIELD(ash_terrain_scale, wall_height));

typedef struct ash__blocked_cells {
    uint64_t bits;
} ash__blocked_cells;
ASH_COMPONENT(ash__blocked_cells, ASH_RESOURCE | ASH_BUFFER | ASH_REPLICATED,
              ASH_FIELD(ash__blocked_cells, bits));

/* It points into the bytes of its asset, which the world keeps for as long as the decoded form. */
typedef struct height_map {
    const uint8_t *levels;
    size_t count;
} height_map;

static void *decode_heights(const ash_allocator *allocator, const ash_asset_desc *source,
                            ash_error *err) {
    height_map *map = ash_obtain(allocator, 1, sizeof *map);
    if (!map) {
        (void)ash_no_memory(err);
        return NULL;
    }

    *map = (height_map){source->data, source->size};
    return map;
}

static void destroy_heights(const ash_allocator *allocator, void *map) {
    ash_release(allocator, map, 1, sizeof(height_map));
}

static const ash_asset_kind height_map_kind = {"height_map", decode_heights, destroy_heights};

/* ---- Terrain as the world's ground ---- */

enum { BLOCKED, LEVELS };                  /* A ground's `data`. */
enum { FLOOR, LEVEL_HEIGHT, WALL_HEIGHT }; /* Its `numbers`. */

static ash_terrain_scale scale_of(const ash_world *world) {
    const ash_terrain_scale *scale = ash_resource(world, ash_terrain_scale);
    return scale ? *scale : (ash_terrain_scale){0};
}

/* A save or an inspector may have put anything in the scale. */
static float height_or(float height, float otherwise) {
    return ash_clamp(height > 0 ? height : otherwise, 0, ASH_MAX_TERRAIN_HEIGHT);
}

static ash_ground_cell ground_cell(const ash_ground *ground, int32_t column, int32_t row) {
    const size_t index = (size_t)row * (size_t)ground->columns + (size_t)column;
    const uint8_t *levels = ground->data[LEVELS];
    const float level = levels ? (float)levels[index] : 0;
    const float *numbers = ground->numbers;

    return (ash_ground_cell){numbers[FLOOR] + level * numbers[LEVEL_HEIGHT],
                             ash__bit(ground->data[BLOCKED], index) ? numbers[WALL_HEIGHT] : 0};
}

static bool provide_ground(const ash_world *world, ash_ground *ground) {
    ash__ground grid;
    const ash_terrain *terrain = &grid.terrain;
    if (!ash__ground_of(world, &grid) ||
        !isfinite(terrain->origin.x + terrain->origin.y + terrain->origin.z + terrain->cell_size)) {
        return false;
    }

    const ash_terrain_scale scale = scale_of(world);
    *ground = (ash_ground){
        .x = terrain->origin.x,
        .y = terrain->origin.y,
        .cell_size = terrain->cell_size,
        .columns = (int32_t)terrain->width,
        .rows = (int32_t)terrain->height,
        .has_edges = true,
        .cell = ground_cell,
        .data = {[BLOCKED] = grid.blocked, [LEVELS] = ash__ground_heights(world, &grid)},
        .numbers = {[FLOOR] = terrain->origin.z,
                    [LEVEL_HEIGHT] = height_or(scale.level_height, terrain->cell_size / 2),
                    [WALL_HEIGHT] = height_or(scale.wall_height, terrain->cell_size * 4)}};

    /* The terrain's counts stand for its blocked cells, and its asset for its heights. */
    _Static_assert(sizeof *terrain == 40, "padding would be hashed");
    ground->revision =
        ash__hash_bytes(ash__hash_bytes(0, terrain, sizeof *terrain), &scale, sizeof scale);
    return true;
}

/* ---- The module ---- */

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_ground_provide(world, provide_ground, err);
}

const ash_module ash_terrain_module = {
    .name = "terrain",
    .components = ASH_COMPONENTS(ash_terrain, ash__blocked_cells, ash_terrain_scale),
    .asset_kinds = ASH_ASSET_KINDS(&height_map_kind),
    .setup = set_up,
};

ash_status ash_terrain_install(ash_world *world, const ash_terrain_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_terrain_module, NULL, err);
}

/* ---- Setting the terrain ---- */

static ash_status check_height(float height, const char *name, ash_error *err) {
    if (!(height >= 0 && height <= (float)ASH_MAX_TERRAIN_HEIGHT)) {
        return ash_fail(err, ASH_INVALID, "the terrain's %s must be from 0 to %d", name,
                        ASH_MAX_TERRAIN_HEIGHT);
    }
    return ASH_OK;
}

static ash_status check_map(const ash_terrain_map *map, ash_error *err) {
    ASH_TRY(ash__check_grid_size(map->width, map->height, err));
    if (!(map->cell_size >= 0) || !isfinite(map->cell_size)) {
        return ash_fail(err, ASH_INVALID, "the terrain's cell size must be positive and finite");
    }
    if (!isfinite(map->origin.x) || !isfinite(map->origin.y) || !isfinite(map->origin.z)) {
        return ash_fail(err, ASH_INVALID, "the terrain's origin must be finite");
    }
    ASH_TRY(check_height(map->level_height, "level_height", err));
    return check_height(map->wall_height, "wall_height", err);
}

static ash_status store_scale(ash_world *world, ash_terrain_scale scale) {
    return scale.level_height != 0 || scale.wall_height != 0
               ? ash_set(world, ASH_WORLD, ash_terrain_scale, scale)
               : ash_remove(world, ASH_WORLD, ash_terrain_scale);
}

static ash_status remove_terrain(ash_world *world) {
    ASH_TRY(ash_remove(world, ASH_WORLD, ash_terrain));
    ASH_TRY(ash_remove(world, ASH_WORLD, ash_terrain_scale));
    return ash_remove(world, ASH_WORLD, ash__blocked_cells);
}

/* The splice is the last step that can fail, so a failure leaves the old terrain whole. */
static ash_status store(ash_world *world, const ash_terrain *terrain, ash_terrain_scale scale,
                        const ash__blocked_cells *words, uint32_t word_count) {
    const bool had_terrain = ash_has(world, ASH_WORLD, ash_terrain);
    const ash_terrain_scale old_scale = scale_of(world);

    if (store_scale(world, scale) != ASH_OK || ash_add(world, ASH_WORLD, ash_terrain) != ASH_OK ||
        ash_add(world, ASH_WORLD, ash__blocked_cells) != ASH_OK ||
        ash_buffer_splice(world, ASH_WORLD, ash__blocked_cells, 0, UINT32_MAX, words, word_count) !=
            ASH_OK) {
        (void)(had_terrain ? store_scale(world, old_scale) : remove_terrain(world));
        return ASH_NO_MEMORY;
    }

    *ash_edit(world, ASH_WORLD, ash_terrain) = *terrain;
    return ASH_OK;
}

static ash_status store_map(ash_world *world, const ash_terrain_map *map, ash_asset heights) {
    const ash_allocator *allocator = ash_world_allocator(world);
    const uint32_t cells = map->width * map->height;
    const uint32_t word_count = (cells + 63) / 64;
    ash__blocked_cells *words = ash_obtain(allocator, word_count, sizeof *words);
    if (!words) {
        return ASH_NO_MEMORY;
    }
    for (uint32_t cell = 0; map->open && cell < cells; cell++) {
        words[cell / 64].bits |= (uint64_t)(map->open[cell] == 0) << cell % 64;
    }

    /* The counts start from the map's content, so that paths made on another map look stale. */
    const uint32_t count = (uint32_t)ash__hash_bytes(map->width, words, word_count * sizeof *words);
    const ash_terrain terrain = {.width = map->width,
                                 .height = map->height,
                                 .cell_size = map->cell_size > 0 ? map->cell_size : 1,
                                 .origin = map->origin,
                                 .heights = heights,
                                 .blockings = count,
                                 .freeings = count};

    const ash_terrain_scale scale = {map->level_height, map->wall_height};
    const ash_status status = store(world, &terrain, scale, words, word_count);
    ash_release(allocator, words, word_count, sizeof *words);
    return status;
}

ash_status ash_terrain_set(ash_world *world, const ash_terrain_map *map, ash_error *err) {
    if (ash_deferred(world)) {
        return ash_fail(err, ASH_INVALID, "terrain cannot be set while changes are queued");
    }
    if (!map) {
        return remove_terrain(world) == ASH_OK ? ASH_OK : ash_no_memory(err);
    }
    ASH_TRY(check_map(map, err));
    ASH_TRY(ash_terrain_install(world, NULL, err));

    ash_asset heights = {0};
    if (map->heights) {
        const ash_asset_desc source = {.kind = &height_map_kind,
                                       .data = map->heights,
                                       .size = (size_t)map->width * map->height,
                                       .name = "terrain heights"};
        heights = ash_asset_load(world, &source, err);
        if (heights.bits == 0) {
            return ash_no_memory(err);
        }
    }
    return store_map(world, map, heights) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

/* ---- Cells ---- */

bool ash__ground_of(const ash_world *world, ash__ground *ground) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    *ground = (ash__ground){.terrain.cell_size = 1};
    if (!terrain || ash__check_grid_size(terrain->width, terrain->height, NULL) != ASH_OK) {
        return false;
    }

    uint32_t count = 0;
    const ash__blocked_cells *words = ash_buffer_get(world, ASH_WORLD, ash__blocked_cells, &count);
    if (count != (terrain->width * terrain->height + 63) / 64 || !(terrain->cell_size > 0)) {
        return false;
    }

    *ground = (ash__ground){*terrain, (const uint64_t *)words, count};
    return true;
}

const uint8_t *ash__ground_heights(const ash_world *world, const ash__ground *ground) {
    const height_map *map = ash_asset_get(world, ground->terrain.heights, &height_map_kind);
    const size_t cells = (size_t)ground->terrain.width * ground->terrain.height;

    return map && map->count == cells ? map->levels : NULL;
}

ash_status ash_terrain_set_open(ash_world *world, ash_cell cell, bool open) {
    ash__ground ground;
    if (!ash__ground_of(world, &ground) || !ash__ground_holds(&ground, cell)) {
        return ASH_INVALID;
    }
    if (ash__ground_is_open(&ground, cell) == open) {
        return ASH_OK;
    }

    const size_t index = ash__ground_index(&ground, cell);
    ash__blocked_cells *words = ash_buffer_edit(world, ASH_WORLD, ash__blocked_cells, NULL);
    ash_terrain *terrain = ash_edit(world, ASH_WORLD, ash_terrain);
    if (!words || !terrain) {
        return ASH_INVALID;
    }

    words[index / 64].bits ^= UINT64_C(1) << index % 64;

    /* Paths compare these counts with their own, and so need no list of who crosses the cell. */
    terrain->freeings += open;
    terrain->blockings += !open;
    return ASH_OK;
}

bool ash_terrain_is_open(const ash_world *world, ash_cell cell) {
    ash__ground ground;

    return ash__ground_of(world, &ground) && ash__ground_is_open(&ground, cell);
}

uint8_t ash_terrain_height(const ash_world *world, ash_cell cell) {
    ash__ground ground;
    if (!ash__ground_of(world, &ground) || !ash__ground_holds(&ground, cell)) {
        return 0;
    }

    const uint8_t *heights = ash__ground_heights(world, &ground);
    return heights ? heights[ash__ground_index(&ground, cell)] : 0;
}

/* Follows the line from cell to cell. Through an exact corner it needs both cells beside it. Each
 * step moves towards the last cell, so rounding cannot make the walk miss its end. */
bool ash__ground_walkable(const ash__ground *ground, ash_vec3 from, ash_vec3 to) {
    const ash_terrain *terrain = &ground->terrain;
    const ash_cell end = ash_terrain_cell(terrain, to);
    ash_cell cell = ash_terrain_cell(terrain, from);
    if (!ash__ground_is_open(ground, cell) || !ash__ground_is_open(ground, end)) {
        return false;
    }

    const ash_cell heading = ash__heading(cell, end);
    const float width = fabsf(to.x - from.x);
    const float height = fabsf(to.y - from.y);
    const float x = (from.x - terrain->origin.x) / terrain->cell_size;
    const float y = (from.y - terrain->origin.y) / terrain->cell_size;

    while (!ash__same_cell(cell, end)) {
        /* How soon the line meets the cell's next column and next row, in one arbitrary unit. */
        const float column = fabsf((float)(cell.x + (heading.x > 0)) - x) * height;
        const float row = fabsf((float)(cell.y + (heading.y > 0)) - y) * width;

        ash_cell next = cell;
        if (cell.x != end.x && (cell.y == end.y || !(row < column))) {
            next.x += heading.x;
        }
        if (cell.y != end.y && (cell.x == end.x || !(column < row))) {
            next.y += heading.y;
        }
        if (!ash__ground_can_step(ground, cell, next)) {
            return false;
        }
        cell = next;
    }
    return true;
}

bool ash_terrain_walkable(const ash_world *world, ash_vec3 from, ash_vec3 to) {
    ash__ground ground;

    return !ash__ground_of(world, &ground) || ash__ground_walkable(&ground, from, to);
}
