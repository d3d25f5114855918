/* ghosts.c: works out what one client sees. With no relevance hook, that costs what has changed
 * near the client, and the cells that its focus has gained and lost. */
#include "net/server/ghosts.h"

#define NO_SLOT UINT32_MAX
#define FAVOUR 64.0F

void ash__ghosts_init(ash__ghosts *self, ash__snapshot *snapshot, ash__endpoint *endpoint,
                      uint32_t player, uint32_t shift) {
    const ash__schema *schema = &snapshot->schema;
    *self = (ash__ghosts){snapshot, endpoint, player, shift, .focus = ASH__EVERYWHERE};

    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        self->is_filtered |= schema->protocol.adapters[i].relevance != NULL;
    }
}

/* ---- The table ---- */

ash__ghost_status *ash__ghost_of(const ash__ghosts *self, uint32_t slot) {
    if (!self->snapshot->schema.locator) {
        return slot < self->all.count ? &self->all.items[slot] : NULL;
    }

    const uint32_t number = ash__number_get(&self->by_slot, (uint64_t)slot + 1);
    return number ? &self->all.items[number - 1] : NULL;
}

/* A ghost is in each list at most once, so with this much room nothing later has to allocate. */
static bool reserve(ash__ghosts *self, size_t count) {
    const ash_allocator *allocator = &self->endpoint->arena.allocator;
    return ash_list_reserve(allocator, &self->all, count) &&
           ash_list_reserve(allocator, &self->pending, count) &&
           (!self->snapshot->schema.locator || ash_list_reserve(allocator, &self->spare, count));
}

/* An acknowledgement that is still on its way for a spare ghost's last slot does no harm: it is of
 * a snapshot before the new one enters. Returns NULL when out of memory. */
static ash__ghost_status *add_ghost(ash__ghosts *self, uint32_t slot) {
    const uint32_t number =
        self->spare.count ? self->spare.items[self->spare.count - 1] : self->all.count;
    if (!reserve(self, (size_t)number + 1) ||
        !ash__number_put(&self->endpoint->arena.allocator, &self->by_slot, (uint64_t)slot + 1,
                         number + 1)) {
        return NULL;
    }

    self->all.count += self->spare.count == 0;
    self->spare.count -= self->spare.count > 0;
    self->all.items[number] = (ash__ghost_status){.slot = slot};
    return &self->all.items[number];
}

void ash__ghost_review(ash__ghosts *self, ash__ghost_status *ghost) {
    const uint32_t number = (uint32_t)(ghost - self->all.items);
    if (ghost->is_pending) {
        return;
    }

    if (ash__ghost_needs(self, ghost) > ghost->acknowledged) {
        ghost->is_pending = true;
        self->pending.items[self->pending.count++] = number;
    } else if (!ghost->in_reach && self->snapshot->schema.locator) {
        ash__map_remove(&self->by_slot, (uint64_t)ghost->slot + 1);
        *ghost = (ash__ghost_status){.slot = NO_SLOT};
        self->spare.items[self->spare.count++] = number;
    }
}

/* ---- One slot ---- */

/* Returns the product of the adapters' weights, or 0 if any hides the entity. */
static float relevance_of(const ash__ghosts *self, ash_entity entity) {
    float weight = 1;
    if (!self->is_filtered || entity.bits == ASH_WORLD.bits) {
        return weight;
    }

    for (uint32_t i = 0; i < self->endpoint->entered; i++) {
        const ash__channel *channel = &self->endpoint->channels[i];
        const float factor =
            channel->adapter->relevance ? channel->adapter->relevance(&channel->base, entity) : 1;
        if (!(factor > 0)) {
            return 0;
        }

        /* The weight is bounded, so that every entity that waits gets its turn. */
        weight = ASH_MIN(ASH_MAX(weight * factor, 1 / ASH__MAX_WEIGHT), ASH__MAX_WEIGHT);
    }
    return weight;
}

static float favour_of(const ash__schema *schema, ash_entity entity) {
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_component *favoured = schema->protocol.adapters[i].favoured;
        if (favoured && ash_has_id(schema->world, entity, favoured)) {
            return FAVOUR;
        }
    }
    return 1;
}

static bool is_in_reach(const ash__ghosts *self, uint32_t slot, bool was) {
    const ash__entity_record *record = &self->snapshot->slots.items[slot].record;
    if (!record->live || !self->snapshot->schema.locator) {
        return record->live;
    }

    ash__grid_cell cell = self->snapshot->grid.entries.items[slot].cell;
    ash__grid_path path;
    if (ash__same_grid_cell(cell, ASH__ON_A_PATH) &&
        ash__snapshot_path(self->snapshot, record->entity, &path)) {
        cell = ash__grid_cell_on(&path, self->focus, self->snapshot->schema.locator->reach);
    }
    return ash__grid_within(cell, self->focus, was ? ASH__OUTER_SQUARED : ASH__INNER_SQUARED) ||
           ash__same_grid_cell(cell, ASH__EVERYWHERE) || record->predictor == self->player;
}

/* `entered` also moves when the slot has a new entity or predictor, since what the client
 * acknowledged before is then no base for a delta. Returns false when out of memory. */
static bool look_at(ash__ghosts *self, uint32_t slot) {
    const ash__entity_record *record = &self->snapshot->slots.items[slot].record;
    ash__ghost_status *ghost = ash__ghost_of(self, slot);
    const bool in_reach = is_in_reach(self, slot, ghost && ghost->in_reach);
    ghost = !ghost && in_reach ? add_ghost(self, slot) : ghost;
    if (!ghost) {
        return !in_reach;
    }

    const float weight = in_reach ? relevance_of(self, record->entity) : 0;
    const bool visible = weight > 0;
    if (visible != ghost->visible || (visible && record->born > ghost->entered)) {
        ghost->visible = visible;
        ghost->entered = self->snapshot->number;
        self->any_entered |= visible;
    }

    /* A despawn is cheap, and sending it first lets the client reuse what the entity held. */
    ghost->weight =
        visible ? weight * favour_of(&self->snapshot->schema, record->entity) : ASH__MAX_WEIGHT;
    ghost->in_reach = in_reach;
    ash__ghost_review(self, ghost);
    return true;
}

uint64_t ash__ghosts_shown(const void *user, uint64_t bits) {
    const ash__ghosts *self = user;
    const uint32_t slot = ash__snapshot_slot_of(self->snapshot, (ash_entity){bits});
    const ash__ghost_status *ghost = slot != NO_SLOT ? ash__ghost_of(self, slot) : NULL;

    return ghost && ghost->visible && ash__ghost_record(self, ghost)->entity.bits == bits ? bits
                                                                                          : 0;
}

uint64_t ash__ghosts_visible(const void *user, uint64_t bits) {
    const ash__ghosts *self = user;
    const ash_entity entity = {bits};

    if (self->snapshot->schema.locator) {
        const uint32_t slot = ash__snapshot_slot_of(self->snapshot, entity);
        const ash__ghost_status *ghost = slot != NO_SLOT ? ash__ghost_of(self, slot) : NULL;
        if (!ghost || !ghost->in_reach) {
            return 0;
        }
    }
    return ash__snapshot_replicates(self->snapshot, entity) && relevance_of(self, entity) > 0 ? bits
                                                                                              : 0;
}

/* ---- References ---- */

typedef struct referrer {
    ash__ghosts *ghosts;
    ash__ghost_status *ghost;
} referrer;

/* Marks the referrer for resending if the entity that it names has just come into view. */
static ash_status check_reference(void *user, uint64_t bits, ash_error *err) {
    const referrer *from = user;
    ash__ghosts *self = from->ghosts;
    const uint32_t target = ash__snapshot_slot_of(self->snapshot, (ash_entity){bits});
    (void)err;

    if (ash__ghosts_shown(self, bits) &&
        ash__ghost_of(self, target)->entered == self->snapshot->number) {
        from->ghost->relinked = self->snapshot->number;
        ash__ghost_review(self, from->ghost);
    }
    return ASH_OK;
}

/* A reference to a hidden entity is sent as null, so it is sent again once that is visible. */
static void resend_references(ash__ghosts *self) {
    for (uint32_t i = 0; i < self->all.count; i++) {
        ash__ghost_status *ghost = &self->all.items[i];

        if (ghost->has_blanks && ghost->visible) {
            const ash__handle_visitor visitor = {ASH_ENTITY, check_reference,
                                                 &(referrer){self, ghost}};
            (void)ash__record_visit(&self->snapshot->schema, ash__ghost_record(self, ghost), 0,
                                    &visitor, NULL);
        }
    }
}

/* ---- By distance ---- */

static bool look_at_cell(ash__ghosts *self, ash__grid_cell cell) {
    const ash__place_grid *grid = &self->snapshot->grid;
    bool fits = true;

    for (uint32_t at = ash__grid_first(grid, cell); at && fits;
         at = grid->entries.items[at - 1].next) {
        fits = look_at(self, at - 1);
    }
    return fits;
}

/* Looks at the cells that are within a distance of one centre, and not of another. */
static bool look_at_crescent(ash__ghosts *self, ash__grid_cell centre, ash__grid_cell other,
                             int32_t squared) {
    bool fits = true;
    if (ash__same_grid_cell(centre, ASH__EVERYWHERE)) {
        return fits;
    }

    for (int32_t y = centre.y - ASH__OUTER; y <= centre.y + ASH__OUTER; y++) {
        for (int32_t x = centre.x - ASH__OUTER; x <= centre.x + ASH__OUTER && fits; x++) {
            const ash__grid_cell cell = {x, y};
            if (ash__grid_within(cell, centre, squared) &&
                !ash__grid_within(cell, other, squared)) {
                fits = look_at_cell(self, cell);
            }
        }
    }
    return fits;
}

static bool move_focus(ash__ghosts *self) {
    const ash__schema *schema = &self->snapshot->schema;
    const ash_adapter *adapter = schema->locator;
    const ash__grid_cell old = self->focus;
    float place[2];

    if (adapter->focus(&self->endpoint->channels[adapter - schema->protocol.adapters].base,
                       place)) {
        self->focus = ash__grid_cell_at(place, adapter->reach);
    }
    return ash__same_grid_cell(old, self->focus) ||
           (look_at_crescent(self, old, self->focus, ASH__OUTER_SQUARED) &&
            look_at_crescent(self, self->focus, old, ASH__INNER_SQUARED));
}

/* Most of a large world's news is of what was far away, and still is. */
static bool may_concern(const ash__ghosts *self, uint32_t slot) {
    const ash__grid_entry *entry = &self->snapshot->grid.entries.items[slot];

    return ash__grid_within(entry->cell, self->focus, ASH__OUTER_SQUARED) ||
           entry->moved > self->followed || ash__same_grid_cell(entry->cell, ASH__EVERYWHERE);
}

static bool look_near(ash__ghosts *self) {
    const ash__snapshot *snapshot = self->snapshot;
    const ash__indices *news = &snapshot->news[self->shift];
    const bool is_first = self->followed == 0;
    bool fits = !is_first || (look_at(self, 0) && look_at_cell(self, ASH__EVERYWHERE));

    fits = fits && move_focus(self) && look_at_cell(self, ASH__ON_A_PATH);
    for (uint32_t i = 0; fits && !is_first && i < news->count; i++) {
        fits = !may_concern(self, news->items[i]) || look_at(self, news->items[i]);
    }
    for (uint32_t i = 0; fits && i < snapshot->predicted.count; i++) {
        fits = snapshot->predicted.items[i].player != self->player ||
               look_at(self, snapshot->predicted.items[i].slot);
    }
    return fits;
}

/* ---- Following a snapshot ---- */

static bool look_everywhere(ash__ghosts *self) {
    const ash__indices *news = &self->snapshot->news[self->shift];
    const uint32_t known = self->all.count;
    if (!reserve(self, self->snapshot->slots.count)) {
        return false;
    }

    for (; self->all.count < self->snapshot->slots.count;) {
        self->all.items[self->all.count].slot = self->all.count;
        (void)look_at(self, self->all.count++);
    }
    for (uint32_t i = 0; known > 0 && !self->is_filtered && i < news->count; i++) {
        (void)look_at(self, news->items[i]);
    }
    return true;
}

ash_status ash__ghosts_follow(ash__ghosts *self, ash_error *err) {
    const uint32_t known = self->all.count;
    self->any_entered = false;
    if (!(self->snapshot->schema.locator ? look_near(self) : look_everywhere(self))) {
        return ash_no_memory(err);
    }

    /* Relevance can change while an entity does not. */
    for (uint32_t i = 0; self->is_filtered && i < known; i++) {
        if (self->all.items[i].slot != NO_SLOT) {
            (void)look_at(self, self->all.items[i].slot);
        }
    }

    if (ash__ghosts_hide(self) && self->any_entered) {
        resend_references(self);
    }
    self->followed = self->snapshot->number;
    return ASH_OK;
}
