/* fog.c: keeps each team's fog in tiles of 64 by 64 cells. A tile is made when it is first seen and
 * written only when it changes, so that a hash or a checkpoint reads little.
 *
 * What a viewer sees is cached, as rows of bits, until it changes cell. Each tick ORs those rows
 * together afresh, so a viewer that has gone or been rolled back leaves nothing to undo. */
#include "sim/ai/fog/sight.h"
#include "sim/ai/fog_private.h"
#include "sim/base/fault.h"

ASH_COMPONENT(ash_sight, 0, ASH_FIELD(ash_sight, radius), ASH_FIELD(ash_sight, elevation));

enum { TILE_SIDE = 64, SPARE_VIEWERS = 64, LOOK_AHEAD = 6, ROWS_A_CACHE_LINE = 8 };

/* The resource that says which terrain the tiles belong to. */
typedef struct ash__fog_map {
    uint32_t width;
    uint32_t height;
    ash_asset heights;
} ash__fog_map;
ASH_COMPONENT(ash__fog_map, ASH_RESOURCE, ASH_FIELD(ash__fog_map, width),
              ASH_FIELD(ash__fog_map, height), ASH_FIELD(ash__fog_map, heights));

/* The buffer resource that finds a tile: team 1's tiles row by row, then team 2's, and so on. */
typedef struct ash__fog_tile {
    ash_entity rows;
    bool lit; /* Some of it is visible. */
} ash__fog_tile;
ASH_COMPONENT(ash__fog_tile, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD(ash__fog_tile, rows),
              ASH_FIELD(ash__fog_tile, lit));

/* The buffer of a tile's entity: a bit a cell. */
typedef struct ash__fog_row {
    uint64_t visible;
    uint64_t seen;
} ash__fog_row;
ASH_COMPONENT(ash__fog_row, ASH_BUFFER, ASH_FIELD(ash__fog_row, visible),
              ASH_FIELD(ash__fog_row, seen));

/* ---- The cache of what each viewer sees ---- */

typedef struct viewer {
    uint32_t entity_index;
    uint32_t last_pass;
    ash__viewpoint view;
    size_t first_word; /* Of its sight. */
} viewer;

/* What is visible of one tile in this tick. */
typedef struct canvas {
    uint32_t tile;
    uint64_t rows[TILE_SIDE];
} canvas;

typedef struct fog {
    ash_query all_viewers;

    /* The cache, and the terrain that it was made on. Each `_of` list is a sparse set: its number
     * counts only if that item points back. */
    ash__fog_map map;
    ASH_LIST(viewer) viewers;
    ASH_LIST(uint32_t) viewer_of;
    ASH_LIST(uint64_t) sight; /* The viewers' windows, in their order. */
    size_t sight_words;
    uint32_t pass;

    /* Scratch, for one tick. */
    const ash_allocator *allocator;
    ash__ground ground;
    const uint8_t *heights;
    uint32_t tile_count; /* Past the last tile of the highest team that has a viewer. */
    ASH_LIST(ash__shadow) shadows;
    ASH_LIST(canvas) canvases;
    ASH_LIST(uint32_t) canvas_of;
} fog;

static bool map_matches(const ash__fog_map *map, const ash_terrain *terrain) {
    return map && map->width == terrain->width && map->height == terrain->height &&
           map->heights.bits == terrain->heights.bits;
}

static uint32_t tiles_in(uint32_t cells) {
    return (cells + TILE_SIDE - 1) / TILE_SIDE;
}

static uint32_t tile_at(const ash_terrain *terrain, uint32_t team, uint32_t x, uint32_t y) {
    return ((team - 1) * tiles_in(terrain->height) + y / TILE_SIDE) * tiles_in(terrain->width) +
           x / TILE_SIDE;
}

static void drop_all_viewers(fog *self) {
    self->viewers.count = 0;
    self->sight_words = 0;
}

/* Returns NULL when out of memory. */
static viewer *add_viewer(fog *self, uint32_t index, int32_t radius) {
    const size_t end = self->sight_words + ash__window_words(&self->ground.terrain, radius);
    const viewer added = {index, .view = {{-1, -1}, radius, 0}, .first_word = self->sight_words};
    if (!ash_list_reserve(self->allocator, &self->sight, end) ||
        !ash_list_reserve(self->allocator, &self->shadows, ash__most_shadows(radius)) ||
        !ash_list_push(self->allocator, &self->viewers, added)) {
        return NULL;
    }

    self->sight_words = end;
    self->viewer_of.items[index] = self->viewers.count - 1;
    return &self->viewers.items[self->viewers.count - 1];
}

/* Returns the viewer's sight, cast again only if its view differs; or NULL when out of memory. The
 * key is the viewpoint, not the entity, so an index that is reused needs no care. */
static const uint64_t *cached_sight(fog *self, ash_entity entity, const ash__viewpoint *view) {
    const uint32_t index = (uint32_t)entity.bits;
    if (!ash_list_reserve(self->allocator, &self->viewer_of, (size_t)index + 1)) {
        return NULL;
    }

    const uint32_t number = self->viewer_of.items[index];
    viewer *all = self->viewers.items;
    const bool is_kept = number < self->viewers.count && all[number].entity_index == index &&
                         all[number].view.radius == view->radius;

    viewer *found = is_kept ? &all[number] : add_viewer(self, index, view->radius);
    if (!found) {
        return NULL;
    }

    uint64_t *words = self->sight.items + found->first_word;
    if (memcmp(&found->view, view, sizeof *view) != 0) {
        found->view = *view;
        ash__sight_cast(&self->ground, self->heights, view, self->shadows.items, words);
    }
    found->last_pass = self->pass;
    return words;
}

/* Viewers come and go, so their rows are in no order, and those of an army do not fit in the
 * processor's cache. */
static ASH__HOT void prefetch_viewer(const fog *self, ash_entity entity) {
    const uint32_t index = (uint32_t)entity.bits;
    const uint32_t number =
        index < self->viewer_of.capacity ? self->viewer_of.items[index] : UINT32_MAX;
    if (number >= self->viewers.count) {
        return;
    }

    const viewer *next = &self->viewers.items[number];
    const int32_t rows = 2 * ASH_MIN(next->view.radius, TILE_SIDE / 2) + ROWS_A_CACHE_LINE;
    for (int32_t row = 0; row < rows; row += ROWS_A_CACHE_LINE) {
        ASH__PREFETCH(self->sight.items +
                      ASH_MIN(next->first_word + (size_t)row, self->sight_words));
    }
}

/* Closes the gaps of those that this pass did not meet. */
static void drop_absent_viewers(fog *self) {
    const uint32_t count = self->viewers.count;
    drop_all_viewers(self);

    for (uint32_t i = 0; i < count; i++) {
        viewer kept = self->viewers.items[i];
        const size_t words = ash__window_words(&self->ground.terrain, kept.view.radius);
        if (kept.last_pass != self->pass) {
            continue;
        }

        memmove(self->sight.items + self->sight_words, self->sight.items + kept.first_word,
                words * sizeof(uint64_t));
        kept.first_word = self->sight_words;
        self->sight_words += words;
        self->viewer_of.items[kept.entity_index] = self->viewers.count;
        self->viewers.items[self->viewers.count++] = kept;
    }
}

/* ---- Painting this tick's sight ---- */

static canvas *find_canvas(const fog *self, uint32_t tile) {
    const uint32_t number = tile < self->tile_count ? self->canvas_of.items[tile] : UINT32_MAX;

    return number < self->canvases.count && self->canvases.items[number].tile == tile
               ? &self->canvases.items[number]
               : NULL;
}

static canvas *add_canvas(fog *self, uint32_t tile) {
    canvas *found = find_canvas(self, tile);
    if (found) {
        return found;
    }
    if (!ash_list_reserve(self->allocator, &self->canvas_of, (size_t)tile + 1) ||
        !ash_list_push(self->allocator, &self->canvases, (canvas){.tile = tile})) {
        return NULL;
    }

    self->tile_count = ASH_MAX(self->tile_count, tile + 1);
    self->canvas_of.items[tile] = self->canvases.count - 1;
    return &self->canvases.items[self->canvases.count - 1];
}

/* ORs a strip's rows into the tile whose first cell is `corner`, which it overlaps. */
static void paint(canvas *onto, ash_cell corner, ash__window strip, const uint64_t *rows) {
    const int32_t left = strip.corner.x - corner.x;
    const int32_t bottom = strip.corner.y - corner.y;
    const int32_t end = ASH_MIN(bottom + strip.height, TILE_SIDE);
    const int32_t raised = ASH_MAX(left, 0);
    const int32_t lowered = raised - left;

    for (int32_t y = ASH_MAX(bottom, 0); y < end; y++) {
        onto->rows[y] |= rows[y - bottom] >> lowered << raised;
    }
}

static ash_status paint_strip(fog *self, uint32_t team, ash__window strip, const uint64_t *rows) {
    const ash_cell first = {strip.corner.x & -TILE_SIDE, strip.corner.y & -TILE_SIDE};

    for (int32_t y = first.y; y < strip.corner.y + strip.height; y += TILE_SIDE) {
        for (int32_t x = first.x; x < strip.corner.x + strip.width; x += TILE_SIDE) {
            canvas *onto =
                add_canvas(self, tile_at(&self->ground.terrain, team, (uint32_t)x, (uint32_t)y));
            if (!onto) {
                return ASH_NO_MEMORY;
            }
            paint(onto, (ash_cell){x, y}, strip, rows);
        }
    }
    return ASH_OK;
}

static ash_status paint_window(fog *self, uint32_t team, ash__window window,
                               const uint64_t *words) {
    for (int32_t x = 0; x < window.width; x += 64, words += window.height) {
        const ash__window strip = {
            {window.corner.x + x, window.corner.y}, ASH_MIN(window.width - x, 64), window.height};
        ASH_TRY(paint_strip(self, team, strip, words));
    }
    return ASH_OK;
}

/* Only once, or it would be reported on every tick. */
static void report_blind(ash_world *world, ash_entity entity, uint32_t team) {
    if (!ash_has(world, entity, ash_faulted)) {
        ash_error cause;
        ash_error_set(&cause, ASH_LIMIT, "its team is %lu, and only teams 1 to %d can see",
                      (unsigned long)team, ASH_MAX_FOG_TEAM);
        ash_fault_report(world, entity, "sight", &cause);
    }
}

static ash_status paint_batch(fog *self, const ash_iter *it) {
    const ash_terrain *terrain = &self->ground.terrain;
    const ash_transform *transform = ash_read(it, ash_transform);
    const ash_sight *sight = ash_read(it, ash_sight);
    const ash_team *team = ash_read(it, ash_team);
    const float furthest = (float)(terrain->width + terrain->height);

    ASH_EACH(it, row) {
        if (row + LOOK_AHEAD < it->rows.count) {
            prefetch_viewer(self, it->entities[row + LOOK_AHEAD]);
        }

        const float cells = sight[row].radius / terrain->cell_size;
        const ash__viewpoint view = {ash_terrain_cell(terrain, transform[row].position),
                                     (int32_t)ash_clamp(cells, 0, furthest), sight[row].elevation};
        if (team[row].id > ASH_MAX_FOG_TEAM) {
            report_blind(it->world, it->entities[row], team[row].id);
            continue;
        }
        if (team[row].id == 0 || !ash__ground_holds(&self->ground, view.cell)) {
            continue;
        }

        const uint64_t *words = cached_sight(self, it->entities[row], &view);
        ASH_TRY(words ? paint_window(self, team[row].id, ash__window_of(terrain, &view), words)
                      : ASH_NO_MEMORY);
    }
    return ASH_OK;
}

static ash_status paint_viewers(ash_world *world, fog *self) {
    const ash_terrain *terrain = &self->ground.terrain;
    if (!map_matches(&self->map, terrain)) {
        self->map = (ash__fog_map){terrain->width, terrain->height, terrain->heights};
        drop_all_viewers(self);
    }
    self->allocator = ash_world_allocator(world);
    self->heights = ash__ground_heights(world, &self->ground);
    self->canvases.count = 0;
    self->tile_count = 0;
    self->pass++;

    size_t present = 0;
    for (ash_iter it = ash_iterate(world, self->all_viewers); ash_next(&it);) {
        ASH_TRY(paint_batch(self, &it));
        present += it.rows.count;
    }
    if (self->viewers.count > present + present / 4 + SPARE_VIEWERS) {
        drop_absent_viewers(self);
    }

    /* Room for those who will come and go, so that the lists do not move in mid-battle. */
    const size_t room = present + present / 2 + 2 * SPARE_VIEWERS;
    const size_t usual =
        ASH_MIN(self->sight_words / ASH_MAX(self->viewers.count, 1), 2 * TILE_SIDE);
    return ash_list_reserve(self->allocator, &self->viewers, room) &&
                   ash_list_reserve(self->allocator, &self->sight, room * usual)
               ? ASH_OK
               : ASH_NO_MEMORY;
}

/* ---- Tiles ---- */

/* Returns NULL for a tile that was never made, or that a save holds with another size. */
static const ash__fog_row *rows_of(const ash_world *world, ash_entity tile) {
    uint32_t count = 0;
    const ash__fog_row *rows = ash_buffer_get(world, tile, ash__fog_row, &count);

    return count == TILE_SIDE ? rows : NULL;
}

static bool shows(const ash__fog_row *rows, const canvas *now) {
    uint64_t differences = 0;
    for (size_t y = 0; y < TILE_SIDE; y++) {
        differences |= now->rows[y] ^ rows[y].visible;
    }
    return differences == 0;
}

static ash_status store_tile(ash_world *world, uint32_t number, ash__fog_tile tile,
                             const canvas *now, bool lit) {
    const ash__fog_row *old = rows_of(world, tile.rows);
    if (!old) {
        const ash__fog_row blank[TILE_SIDE] = {{0}};
        tile.rows = ash_spawn_with(world, ASH_ARRAY(ash__fog_row, blank, TILE_SIDE));
        if (tile.rows.bits == 0) {
            return ASH_NO_MEMORY;
        }
    }
    if (!old || tile.lit != lit) {
        ash_buffer_edit(world, ASH_WORLD, ash__fog_tile, NULL)[number] =
            (ash__fog_tile){tile.rows, lit};
    }

    /* An edit marks the tile as changed, so it is compared first. */
    if (!old || !shows(old, now)) {
        ash__fog_row *rows = ash_buffer_edit(world, tile.rows, ash__fog_row, NULL);
        for (size_t y = 0; y < TILE_SIDE; y++) {
            rows[y] = (ash__fog_row){now->rows[y], rows[y].seen | now->rows[y]};
        }
    }
    return ASH_OK;
}

/* Tiles are stored in order of number and not of painting, since each new one takes an entity. One
 * that was lit and has no canvas now must go dark. */
static ash_status store_tiles(ash_world *world, const fog *self) {
    static const canvas dark = {0};
    uint32_t count = 0;
    (void)ash_buffer_get(world, ASH_WORLD, ash__fog_tile, &count);
    if (count < self->tile_count) {
        ASH_TRY(ash_buffer_splice_id(world, ASH_WORLD, ASH_ID(ash__fog_tile), count, 0, NULL,
                                     self->tile_count - count));
    }

    const ash__fog_tile *tiles = ash_buffer_get(world, ASH_WORLD, ash__fog_tile, &count);
    for (uint32_t number = 0; number < count; number++) {
        const canvas *now = find_canvas(self, number);
        if (now || tiles[number].lit) {
            ASH_TRY(store_tile(world, number, tiles[number], now ? now : &dark, now != NULL));
        }
    }
    return ASH_OK;
}

/* Forgets what was seen of another terrain. With none, whose size is 0, nothing is left. */
static ash_status reset_tiles(ash_world *world, const ash_terrain *terrain) {
    uint32_t count = 0;
    const ash__fog_tile *tiles = ash_buffer_get(world, ASH_WORLD, ash__fog_tile, &count);
    for (uint32_t number = 0; number < count; number++) {
        if (ash_alive(world, tiles[number].rows)) {
            ASH_TRY(ash_despawn(world, tiles[number].rows));
        }
    }

    ASH_TRY(ash_remove(world, ASH_WORLD, ash__fog_tile));
    if (terrain->width == 0) {
        return ash_remove(world, ASH_WORLD, ash__fog_map);
    }
    ASH_TRY(ash_add(world, ASH_WORLD, ash__fog_tile));
    return ash_set(world, ASH_WORLD, ash__fog_map,
                   {terrain->width, terrain->height, terrain->heights});
}

static ash_status run_tick(ash_world *world, fog *self) {
    const bool has_terrain = ash__ground_of(world, &self->ground);
    const ash__fog_map *map = ash_resource(world, ash__fog_map);
    if ((has_terrain || map) && !map_matches(map, &self->ground.terrain)) {
        ASH_TRY(reset_tiles(world, &self->ground.terrain));
    }
    if (!has_terrain) {
        return ASH_OK;
    }

    ASH_TRY(paint_viewers(world, self));
    return store_tiles(world, self);
}

/* It is immediate, because a new tile is spawned and written in the same tick. */
static void update(ash_iter *it) {
    ash_require(it->world, run_tick(it->world, it->user));
}

static void forget(ash_world *world, void *self) {
    (void)world;
    drop_all_viewers(self);
}

static void destroy(ash_world *world, void *memory) {
    fog *self = memory;
    const ash_allocator *allocator = ash_world_allocator(world);

    ash_list_release(allocator, &self->viewers);
    ash_list_release(allocator, &self->viewer_of);
    ash_list_release(allocator, &self->sight);
    ash_list_release(allocator, &self->shadows);
    ash_list_release(allocator, &self->canvases);
    ash_list_release(allocator, &self->canvas_of);
}

const ash_module ash_fog_module = {
    .name = "fog",
    .needs = ASH_NEEDS(&ash_terrain_module, &ash_faults_module),
    .size = sizeof(fog),
    .components = ASH_COMPONENTS(ash_transform, ash_team, ash_sight, ash__fog_map, ash__fog_tile,
                                 ash__fog_row),
    .queries = ASH_QUERIES(
        ASH_QUERY(fog, all_viewers,
                  .terms = {ASH_READ(ash_transform), ASH_READ(ash_team), ASH_READ(ash_sight)})),
    .systems =
        ASH_SYSTEMS({.name = "fog.update", .run = update, .phase = ASH_CLEANUP, .immediate = true}),
    .destroy = destroy,
    .forget = forget,
};

ash_status ash_fog_install(ash_world *world, const ash_fog_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_fog_module, NULL, err);
}

/* ---- Reading the fog ---- */

typedef struct reader {
    const ash_world *world;
    ash__ground ground;
    const ash__fog_tile *tiles;
    uint32_t tile_count;
} reader;

/* Returns false when the world has no fog. */
static bool open_reader(const ash_world *world, reader *from) {
    *from = (reader){.world = world};
    if (!ash__ground_of(world, &from->ground) || !ash_module_get(world, &ash_fog_module) ||
        ash_world_settings(world)->replica) {
        return false;
    }

    /* Tiles of a terrain that was replaced since the last tick count as never seen. */
    if (map_matches(ash_resource(world, ash__fog_map), &from->ground.terrain)) {
        from->tiles = ash_buffer_get(world, ASH_WORLD, ash__fog_tile, &from->tile_count);
    }
    return true;
}

/* Returns the tile's row that holds the cell, which is blank if the team has never seen it. */
static ash__fog_row row_at(const reader *from, uint32_t team, ash_cell cell) {
    if (team > ASH_MAX_FOG_TEAM || !ash__ground_holds(&from->ground, cell)) {
        return (ash__fog_row){0};
    }

    const uint32_t tile = tile_at(&from->ground.terrain, team, (uint32_t)cell.x, (uint32_t)cell.y);
    const ash__fog_row *rows =
        tile < from->tile_count ? rows_of(from->world, from->tiles[tile].rows) : NULL;
    return rows ? rows[cell.y % TILE_SIDE] : (ash__fog_row){0};
}

static ash_fog_state state_in(ash__fog_row row, int32_t x) {
    const uint64_t bit = UINT64_C(1) << (uint32_t)x % TILE_SIDE;
    if (row.visible & bit) {
        return ASH_FOG_VISIBLE;
    }
    return row.seen & bit ? ASH_FOG_SEEN : ASH_FOG_UNSEEN;
}

static bool sees(const reader *from, uint32_t team, ash_vec3 position) {
    const ash_cell cell = ash_terrain_cell(&from->ground.terrain, position);

    return state_in(row_at(from, team, cell), cell.x) == ASH_FOG_VISIBLE;
}

ash_fog_state ash_fog_at(const ash_world *world, uint32_t team, ash_cell cell) {
    reader from;
    if (team == 0 || !open_reader(world, &from)) {
        return ASH_FOG_VISIBLE;
    }
    return state_in(row_at(&from, team, cell), cell.x);
}

ash_status ash_fog_copy(const ash_world *world, uint32_t team, uint8_t *states, size_t count) {
    reader from;
    const bool has_fog = open_reader(world, &from) && team != 0;
    const ash_terrain *terrain = &from.ground.terrain;
    if (count != (size_t)terrain->width * terrain->height) {
        return ASH_INVALID;
    }

    ash__fog_row row = {UINT64_MAX, UINT64_MAX};
    for (int32_t y = 0; y < (int32_t)terrain->height; y++) {
        for (int32_t x = 0; x < (int32_t)terrain->width; x++) {
            if (has_fog && x % TILE_SIDE == 0) {
                row = row_at(&from, team, (ash_cell){x, y});
            }
            *states++ = (uint8_t)state_in(row, x);
        }
    }
    return ASH_OK;
}

bool ash_fog_hidden(const ash_world *world, uint32_t team, ash_entity entity) {
    const ash_team *theirs = ash_get(world, entity, ash_team);
    if (!theirs || !ash_teams_hostile(team, theirs->id)) {
        return false;
    }

    const ash_transform *transform = ash_get(world, entity, ash_transform);
    reader from;
    return transform && open_reader(world, &from) && !sees(&from, team, transform->position);
}

bool ash__fog_present(const ash_world *world) {
    reader from;
    return open_reader(world, &from);
}

/* A team that has never seen anything has no tiles, so only those up to the last tile are tried. */
uint64_t ash__fog_watchers(const ash_world *world, uint32_t team, ash_vec3 position) {
    reader from;
    if (!open_reader(world, &from)) {
        return team != 0 ? UINT64_MAX : 0;
    }

    const ash_terrain *terrain = &from.ground.terrain;
    const ash_cell cell = ash_terrain_cell(terrain, position);
    uint64_t watchers = 0;

    for (uint32_t other = 1; tile_at(terrain, other, 0, 0) < from.tile_count; other++) {
        if (ash_teams_hostile(team, other) &&
            state_in(row_at(&from, other, cell), cell.x) == ASH_FOG_VISIBLE) {
            watchers |= ash__fog_bit(other);
        }
    }
    return watchers;
}

bool ash_fog_exposed(const ash_world *world, uint32_t team, ash_vec3 position) {
    return ash__fog_watchers(world, team, position) != 0;
}
