/* map_terrain.c: turns the tile layers of a Tiled map into a plan's terrain. The map's x and y are
 * the world's, so row 0 of the map is row 0 of the grid. The layers are painted twice: once to
 * measure the grid, and once to fill it. */
#include "sim/rules/scene/read.h"

#include <inttypes.h>

ash_tiled_point ash__in_tiles(const ash_tiled *tiled, ash_tiled_point pixels) {
    /* On an isometric map, Tiled measures both axes in tile heights. */
    const double across = ash__is_isometric(tiled) ? tiled->tile_height : tiled->tile_width;
    return (ash_tiled_point){pixels.x / across, pixels.y / tiled->tile_height};
}

/* The cells from `low` up to but not including `high`. Cell (0, 0) starts at `shift`, in tiles. */
typedef struct grid {
    int64_t low[2];
    int64_t high[2];
    ash_tiled_point shift;
    uint8_t *cells; /* NULL while it is being measured. */
} grid;

/* Returns the name of the tile layers that the key chooses, or NULL. */
static const char *layer_name(const ash__map_import *from, const char *key) {
    const ash_tiled *tiled = from->map->tiled;
    const ash_json *name =
        ash_json_optional(&from->plan->report, from->map->json, key, ASH_JSON_STRING);
    if (!name) {
        return NULL;
    }

    ash_error error;
    if (!ash_find_named(tiled->tile_layers, tiled->tile_layer_count, sizeof *tiled->tile_layers,
                        name->text, "tile layer", &error)) {
        ash_report_at(&from->plan->report, name->place, "%s: %s", from->map->path, error.message);
        return NULL;
    }
    return name->text;
}

static bool is_named(const ash_tiled_layer *layer, const char *name) {
    return name && strcmp(layer->name, name) == 0;
}

/* A half goes towards zero. What is further off than any terrain reaches stays that far off. */
static int64_t nearest_cell(double tiles) {
    const double size = tiles < 0 ? -tiles : tiles;
    const int64_t whole = size < INT32_MAX ? (int64_t)size : INT32_MAX;
    return (whole + (size - (double)whole > 0.5)) * (tiles < 0 ? -1 : 1);
}

/* Returns the fraction of a cell by which a layer is off the map's grid. */
static ash_tiled_point fraction_off(const ash_tiled *tiled, const ash_tiled_layer *layer,
                                    ash_tiled_point shift) {
    const ash_tiled_point offset = ash__in_tiles(tiled, layer->offset);
    const ash_tiled_point off = {offset.x - shift.x, offset.y - shift.y};

    return (ash_tiled_point){off.x - (double)nearest_cell(off.x),
                             off.y - (double)nearest_cell(off.y)};
}

/* Shifts the grid to fit the layers that make the terrain, which must agree on that. */
static bool align_grid(const ash__map_import *from, const char *walls, const char *hills,
                       grid *ground) {
    const double tolerance = 1.0 / 1024;
    const ash_tiled *tiled = from->map->tiled;
    const ash_tiled_layer *first = NULL;

    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        const ash_tiled_layer *layer = &tiled->tile_layers[i];
        if (!is_named(layer, walls) && !is_named(layer, hills)) {
            continue;
        }

        const ash_tiled_point off = fraction_off(tiled, layer, ground->shift);
        const double distance_squared = off.x * off.x + off.y * off.y;

        /* Only an offset that nearest_cell had to clamp, or NaN, leaves more than a fraction. */
        if (!(distance_squared <= 1)) {
            ash_report_at(&from->plan->report, from->map->json->place,
                          "%s: the layer \"%.63s\" is too far away", from->map->path, layer->name);
            return false;
        }

        if (!first) {
            first = layer;
            ground->shift = off;
        } else if (distance_squared > tolerance * tolerance) {
            ash_report_at(
                &from->plan->report, from->map->json->place,
                "%s: the offsets of the layers \"%.40s\" and \"%.40s\" differ by part of a "
                "tile, and terrain has one grid",
                from->map->path, first->name, layer->name);
            return false;
        }
    }
    return true;
}

static void include_cells(grid *ground, int64_t x, int64_t y, uint32_t width, uint32_t height) {
    ground->low[0] = ASH_MIN(ground->low[0], x);
    ground->low[1] = ASH_MIN(ground->low[1], y);
    ground->high[0] = ASH_MAX(ground->high[0], x + width);
    ground->high[1] = ASH_MAX(ground->high[1], y + height);
}

/* Gives the cell of a chunk's first tile. */
static void find_corner(const ash_tiled *tiled, const ash_tiled_layer *layer,
                        const ash_tiled_chunk *chunk, const grid *ground, int64_t corner[2]) {
    const ash_tiled_point offset = ash__in_tiles(tiled, layer->offset);

    corner[0] = chunk->x + nearest_cell(offset.x - ground->shift.x);
    corner[1] = chunk->y + nearest_cell(offset.y - ground->shift.y);
}

/* The grid covers every tile layer, since an infinite map has no chunk where a layer is empty. */
static void cover_map(const ash_tiled *tiled, grid *ground) {
    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        const ash_tiled_layer *layer = &tiled->tile_layers[i];
        for (uint32_t k = 0; k < layer->chunk_count; k++) {
            int64_t corner[2];
            find_corner(tiled, layer, &layer->chunks[k], ground, corner);
            include_cells(ground, corner[0], corner[1], layer->chunks[k].width,
                          layer->chunks[k].height);
        }
    }
    if (!tiled->infinite || ground->low[0] > ground->high[0]) {
        include_cells(ground, 0, 0, tiled->width, tiled->height);
    }
}

/* Returns how far a tileset's offset moves a wall, in tiles. Most such offsets only line the art up
 * with its cell, so a tile that is still drawn over the middle of its cell stays there. */
static ash_tiled_point drift_of(const ash_tiled *tiled, const ash_tiled_tileset *tileset) {
    const double right = tiled->tile_width / 2.0 - tileset->offset.x;
    const double up = tiled->tile_height / 2.0 + tileset->offset.y;

    if (right > 0 && right < tileset->tile_size.x && up > 0 && up < tileset->tile_size.y) {
        return (ash_tiled_point){0, 0};
    }
    return ash__in_tiles(tiled, ash_tiled_unproject(tiled, tileset->offset));
}

/* Makes ash_lower_bound count the tilesets that start at or before a tile. */
static int starts_by(const void *gid, const void *first_gid) {
    return *(const uint32_t *)first_gid <= *(const uint32_t *)gid;
}

/* Returns the tile's number in its tileset, counted from 1, and adds that tileset's drift. */
static uint32_t level_of(const ash_tiled *tiled, uint32_t gid, int64_t cell[2]) {
    const size_t low =
        ash_lower_bound(&gid, tiled->first_gids, tiled->tileset_count, sizeof gid, starts_by);
    if (low == 0) {
        return gid;
    }

    const ash_tiled_tileset *tileset = &tiled->tilesets[low - 1];
    if (tileset->offset.x != 0 || tileset->offset.y != 0) {
        const ash_tiled_point drift = drift_of(tiled, tileset);
        cell[0] += nearest_cell(drift.x);
        cell[1] += nearest_cell(drift.y);
    }
    return gid - tiled->first_gids[low - 1] + 1;
}

/* An empty tile leaves its cell alone, so a later layer of the same name covers only what it draws.
 */
static uint32_t paint_chunk(const ash_tiled *tiled, const ash_tiled_layer *layer,
                            const ash_tiled_chunk *chunk, grid *ground) {
    const int64_t width = ground->high[0] - ground->low[0];
    uint32_t highest = 0;
    int64_t corner[2];

    find_corner(tiled, layer, chunk, ground, corner);
    for (uint32_t i = 0; i < chunk->width * chunk->height; i++) {
        const uint32_t gid = chunk->tiles[i] & ASH_TILED_GID;
        if (gid == 0) {
            continue;
        }

        int64_t cell[2] = {corner[0] + i % chunk->width, corner[1] + i / chunk->width};
        const uint32_t level = level_of(tiled, gid, cell);
        highest = ASH_MAX(highest, level);
        if (ground->cells) {
            ground->cells[(cell[1] - ground->low[1]) * width + cell[0] - ground->low[0]] =
                (uint8_t)ASH_MIN(level, UINT8_MAX);
        } else {
            include_cells(ground, cell[0], cell[1], 1, 1);
        }
    }
    return highest;
}

/* Writes the level of each tile in the layers of that name to its cell, at most 255, and returns
 * the highest. A grid that has no cells yet grows to hold them instead. */
static uint32_t paint_levels(const ash_tiled *tiled, const char *name, grid *ground) {
    uint32_t highest = 0;

    for (uint32_t i = 0; i < tiled->tile_layer_count; i++) {
        const ash_tiled_layer *layer = &tiled->tile_layers[i];
        const uint32_t count = is_named(layer, name) ? layer->chunk_count : 0;

        for (uint32_t k = 0; k < count; k++) {
            const uint32_t level = paint_chunk(tiled, layer, &layer->chunks[k], ground);
            highest = ASH_MAX(highest, level);
        }
    }
    return highest;
}

/* Checked before the cells get memory, since two far-off chunks can span a huge grid. */
static bool can_make_terrain(const ash__map_import *from, bool is_wanted, int64_t width,
                             int64_t height) {
    ash__scene_plan *plan = from->plan;
    const ash_place place = from->map->json->place;

    if (is_wanted && (plan->terrain.open || ash_resource(plan->world, ash_terrain))) {
        ash_report_at(&plan->report, place, "a world has one terrain, and there is one already");
        return false;
    }
    if (width < 1 || height < 1 || width > ASH_MAX_GRID_SIDE || height > ASH_MAX_GRID_SIDE ||
        width * height > ASH_MAX_GRID_CELLS) {
        ash_report_at(&plan->report, place,
                      "the tiles span %" PRId64 " by %" PRId64
                      " cells; terrain has 1 to %d a side, and %d in all",
                      width, height, ASH_MAX_GRID_SIDE, ASH_MAX_GRID_CELLS);
        return false;
    }
    return true;
}

static void read_height(ash_report *report, const ash_json *json, const char *name, float *height) {
    if (ash_json_float(report, json, height) &&
        !(*height > 0 && *height <= (float)ASH_MAX_TERRAIN_HEIGHT)) {
        ash_report_at(report, json->place, "\"%s\" must be more than 0, and at most %d", name,
                      ASH_MAX_TERRAIN_HEIGHT);
    }
}

/* Returns the scene's key, or else the map's own property, or else 0. The property has its
 * component's name in front, so that it cannot be one that a game uses for something else. */
static float scale_height(const ash__map_import *from, const char *property) {
    ash_report *report = &from->plan->report;
    const ash_tiled *tiled = from->map->tiled;
    const char *scene_file = report->file;
    const char *key = strchr(property, '.') + 1;
    float height = 0;

    report->file = from->map->path;
    for (uint32_t i = 0; i < tiled->property_count; i++) {
        if (strcmp(tiled->properties[i].name, property) == 0) {
            read_height(report, tiled->properties[i].value, property, &height);
        }
    }
    report->file = scene_file;

    read_height(report, ash_json_get(from->map->json, key), key, &height);
    return height;
}

void ash__scene_import_terrain(ash__map_import *from, bool is_wanted) {
    ash__scene_plan *plan = from->plan;
    const ash_tiled *tiled = from->map->tiled;
    const char *walls = layer_name(from, "navigation");
    const char *hills = layer_name(from, "heights");
    const float level_height = scale_height(from, "ash_terrain_scale.level_height");
    const float wall_height = scale_height(from, "ash_terrain_scale.wall_height");

    /* It starts inside out, so that the first cell sets both bounds. */
    grid ground = {.low = {INT32_MAX, INT32_MAX}, .high = {INT32_MIN, INT32_MIN}};
    if ((!walls && !hills) || !align_grid(from, walls, hills, &ground)) {
        return;
    }

    cover_map(tiled, &ground);
    (void)paint_levels(tiled, walls, &ground);
    if (paint_levels(tiled, hills, &ground) > UINT8_MAX) {
        ash_report_at(
            &plan->report, from->map->json->place,
            "heights come from the first %d tiles of a tileset, and \"%.63s\" uses a later one",
            UINT8_MAX, hills);
    }

    const int64_t width = ground.high[0] - ground.low[0];
    const int64_t height = ground.high[1] - ground.low[1];
    if (!can_make_terrain(from, is_wanted, width, height)) {
        return;
    }

    /* One block holds which cells are open, and then their heights. */
    const size_t cells = (size_t)(width * height);
    uint8_t *open = ash_obtain(&plan->allocator, cells, 2);
    if (!open) {
        (void)ash__scene_has_memory(plan, false);
        return;
    }

    ash__scene_charge(plan, 2 * (uint64_t)cells); /* For the world's copy. */
    ground.cells = open + cells;
    (void)paint_levels(tiled, hills, &ground);
    ground.cells = open;
    (void)paint_levels(tiled, walls, &ground);
    for (size_t i = 0; i < cells; i++) {
        open[i] = !open[i];
    }

    const ash_vec3 corner = {(float)((double)ground.low[0] + ground.shift.x) * from->cell_size,
                             (float)((double)ground.low[1] + ground.shift.y) * from->cell_size, 0};
    from->terrain = (ash_terrain_map){(uint32_t)width,
                                      (uint32_t)height,
                                      open,
                                      hills ? open + cells : NULL,
                                      from->cell_size,
                                      ash_vec3_add(from->origin, corner),
                                      level_height,
                                      wall_height};
    plan->terrain = is_wanted ? from->terrain : plan->terrain;
}

float ash__scene_hill_at(const ash__map_import *from, ash_vec3 position) {
    const ash_terrain_map *map = &from->terrain;
    const ash_cell cell = ash_terrain_cell(
        &(ash_terrain){.cell_size = from->cell_size, .origin = map->origin}, position);
    if (!map->heights || (uint32_t)cell.x >= map->width || (uint32_t)cell.y >= map->height) {
        return 0;
    }

    const float level = map->level_height > 0 ? map->level_height : from->cell_size / 2;
    return level * (float)map->heights[(size_t)cell.y * map->width + (size_t)cell.x];
}
