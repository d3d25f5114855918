/* design.c: turns files into designs, edits them, and turns them into blueprints. */
#include "tools/play/design.h"

#include "tools/games/scenes/models.h"

enum { ARMOUR, WHEEL, GUN, SEAT, CORE };

const char *const design_stock_names[4] = {"Kart", "Scout", "Guardian", "Ranger"};

static uint32_t kind_named(const char *name) {
    uint32_t kind = PROFILE_KINDS - 1;
    while (kind > ARMOUR && strcmp(workshop_kinds[kind].name, name) != 0) {
        kind--;
    }
    return kind;
}

void design_release(design *self) {
    ash_list_release(NULL, &self->cells);
}

bool design_copy(design *to, const design *from) {
    if (!ash_list_reserve(NULL, &to->cells, from->cells.count + 1)) {
        return false;
    }

    to->cells.count = from->cells.count;
    to->mirror = from->mirror;
    memcpy(to->cells.items, from->cells.items, from->cells.count * sizeof *to->cells.items);
    memcpy(to->palette, from->palette, sizeof to->palette);
    return true;
}

/* ---- Editing ---- */

uint32_t design_find(const design *self, ash_design_cell place) {
    uint32_t at = 0;
    for (; at < self->cells.count; at++) {
        const ash_design_cell *cell = &self->cells.items[at];
        if (cell->x == place.x && cell->y == place.y && cell->z == place.z) {
            break;
        }
    }
    return at;
}

/* Returns the palette's entry of that colour, or else paints one that no cell uses. */
static uint8_t find_colour(design *self, uint32_t rgb) {
    const uint8_t wanted[4] = {(uint8_t)(rgb >> 16), (uint8_t)(rgb >> 8), (uint8_t)rgb, 255};
    bool is_used[256] = {true};
    uint8_t spare = 0;

    for (uint32_t i = 0; i < self->cells.count; i++) {
        is_used[self->cells.items[i].colour] = true;
    }
    for (uint8_t entry = UINT8_MAX; entry > 0; entry--) {
        if (memcmp(self->palette[entry], wanted, sizeof wanted) == 0) {
            return entry;
        }
        spare = is_used[entry] ? spare : entry;
    }

    memcpy(self->palette[spare], wanted, sizeof wanted);
    return spare;
}

bool design_add(design *self, ash_design_cell cell, uint32_t rgb) {
    cell.colour = find_colour(self, rgb);
    return ash_list_push(NULL, &self->cells, cell);
}

static void stand_on_floor(design *self) {
    ash_design_cell low = {INT32_MAX, INT32_MAX, .z = INT32_MAX};
    ash_design_cell high = {INT32_MIN, .y = INT32_MIN};

    for (uint32_t i = 0; i < self->cells.count; i++) {
        const ash_design_cell cell = self->cells.items[i];
        low = (ash_design_cell){ASH_MIN(low.x, cell.x), ASH_MIN(low.y, cell.y),
                                .z = ASH_MIN(low.z, cell.z)};
        high = (ash_design_cell){ASH_MAX(high.x, cell.x), .y = ASH_MAX(high.y, cell.y)};
    }

    for (uint32_t i = 0; i < self->cells.count; i++) {
        ash_design_cell *cell = &self->cells.items[i];
        cell->x -= low.x + (high.x - low.x + 1) / 2;
        cell->y -= low.y + (high.y - low.y + 1) / 2;
        cell->z -= low.z;
        self->mirror = -((high.y - low.y) % 2);
    }
}

void design_turn(design *self) {
    for (uint32_t i = 0; i < self->cells.count; i++) {
        ash_design_cell *cell = &self->cells.items[i];
        *cell = (ash_design_cell){-cell->y, cell->x, cell->z, cell->colour, cell->kind};
    }
    stand_on_floor(self);
}

void design_count(const design *self, uint32_t counts[PROFILE_KINDS]) {
    memset(counts, 0, PROFILE_KINDS * sizeof *counts);
    for (uint32_t i = 0; i < self->cells.count; i++) {
        counts[kind_named(self->cells.items[i].kind)]++;
    }
}

ash_asset design_make(const design *self, ash_world *world, ash_error *err) {
    const ash_design cells = {self->cells.items, self->cells.count, self->palette,
                              .name = "the machine"};
    return ash_blueprint_make(world, &cells, err);
}

/* ---- Reading ---- */

ash_status design_read(design *self, ash_world *world, ash_blueprint_file file, ash_error *err) {
    const ash_asset asset = ash_blueprint_load(world, &file, err);
    const ash_blueprint *model = ash_blueprint_get(world, asset);
    if (!model) {
        return err->status;
    }
    if (!ash_list_reserve(NULL, &self->cells, model->block_count)) {
        return ash_no_memory(err);
    }

    for (self->cells.count = 0; self->cells.count < model->block_count; self->cells.count++) {
        ash_design_cell cell = ash_blueprint_cell(world, asset, self->cells.count);
        cell.kind = workshop_kinds[kind_named(cell.kind)].name;
        self->cells.items[self->cells.count] = cell;
    }

    memcpy(self->palette, model->palette, sizeof self->palette);
    stand_on_floor(self);
    return ASH_OK;
}

/* Small enough for every block to matter. `side` is 0 beside the centre line. */
static int32_t kart_kind_at(int32_t x, int32_t side, int32_t z) {
    if (side == 4) {
        return z < 3 && (x % 10 >= 1 && x % 10 <= 3) ? WHEEL : -1;
    }
    if (z == 1 || z == 2) {
        return z == 2 && side == 0 && (x == 6 || x == 7) ? CORE : z == 2 && x > 13 ? -1 : ARMOUR;
    }
    if (z == 3 && side < 3 && x >= 2 && x <= 9) {
        return x == 9 && side < 2 ? SEAT : ARMOUR;
    }
    return z == 4 && side == 1 && x >= 4 && x <= 12 ? (x < 8 ? ARMOUR : GUN) : -1;
}

static ash_status build_kart(design *self, ash_error *err) {
    self->cells.count = 0;

    for (int32_t cell = 0; cell < 16 * 10 * 5; cell++) {
        const int32_t y = cell / 16 % 10 - 5;
        const int32_t kind = kart_kind_at(cell % 16, y < 0 ? -1 - y : y, cell / 160);

        if (kind >= 0 &&
            !design_add(self,
                        (ash_design_cell){cell % 16, y, cell / 160, 0, workshop_kinds[kind].name},
                        workshop_kinds[kind].colour)) {
            return ash_no_memory(err);
        }
    }

    stand_on_floor(self);
    return ASH_OK;
}

ash_status design_read_stock(design *self, ash_world *world, uint32_t stock, ash_error *err) {
    static const model_id models[] = {MODEL_SCOUT, MODEL_GUARDIAN, MODEL_RANGER};
    static const ash_block_mapping kinds[] = {{5, "wheel"}, {6, "wheel"}, {7, "gun"},
                                              {8, "gun"},   {9, "seat"},  {12, "core"}};
    if (stock == 0) {
        return build_kart(self, err);
    }

    ash_bytes file = {0};
    ash_status status =
        model_write(models[stock - 1], ash_bytes_sink(&file)) ? ASH_OK : ash_no_memory(err);
    if (status == ASH_OK) {
        const ash_blueprint_file model = {
            {file.data, .size = file.size}, kinds, .mapping_count = ASH_COUNT_OF(kinds)};
        status = design_read(self, world, model, err);
    }

    ash_bytes_release(&file);
    return status;
}
