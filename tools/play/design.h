/* design.h: a machine as the garage edits it: a list of cells, and a palette. */
#ifndef TOOLS_PLAY_DESIGN_H
#define TOOLS_PLAY_DESIGN_H

#include "sim/machines/builder.h"
#include "tools/play/workshop.h"

/* All zero is empty. Each cell's `kind` is one of the names in workshop_kinds. */
typedef struct design {
    ASH_LIST(ash_design_cell) cells;
    uint8_t palette[256][4];
    int32_t mirror; /* The mirror image of a cell's y is this less y. */
} design;

extern const char *const design_stock_names[4];

/* These replace the design with one that stands on the floor, about the origin. */
ash_status design_read(design *self, ash_world *world, ash_blueprint_file file, ash_error *err);
ash_status design_read_stock(design *self, ash_world *world, uint32_t stock, ash_error *err);

bool design_copy(design *to, const design *from);
void design_release(design *self);

/* Returns the index of the cell at that place, or the count of cells. */
uint32_t design_find(const design *self, ash_design_cell place);

/* Returns false when out of memory. */
bool design_add(design *self, ash_design_cell cell, uint32_t rgb);

/* Turns it a quarter of the way round. */
void design_turn(design *self);

void design_count(const design *self, uint32_t counts[PROFILE_KINDS]);

ash_asset design_make(const design *self, ash_world *world, ash_error *err);

#endif
