/* connections.c: a block's neighbours, and the connections that a game severs. The blueprint says
 * which faces join, and an entity's ash_severed lists the exceptions. That list may come from a
 * save or a server, so no entry is trusted. */
#include "sim/machines/machines/connections.h"

bool ash__connection_ends(const ash__layout *layout, ash_severed connection, uint32_t ends[2]) {
    if (connection.block >= layout->blueprint.block_count || connection.face >= ASH_FACES) {
        return false;
    }

    ends[0] = layout->places[connection.block];
    ends[1] = ash__grid_neighbour(&layout->grid, ends[0], connection.face);
    return ends[1] != ASH__NOWHERE;
}

/* ---- The list as masks ---- */

/* Returns NULL when out of memory. */
static ash__cuts *spread_cuts(ash_world *world, ash_entity entity, const ash__layout *layout) {
    ash__machines *self = ash__machines_require(world, NULL);
    if (!ash_list_reserve(&self->allocator, &self->cuts, layout->grid.brick_count)) {
        return NULL;
    }

    ash__cuts *cuts = self->cuts.items;
    if (layout->cuts) {
        memcpy(cuts, layout->cuts, layout->grid.brick_count * sizeof *cuts);
    } else {
        memset(cuts, 0, layout->grid.brick_count * sizeof *cuts);
    }

    uint32_t count = 0;
    const ash_severed *severed = ash_buffer_get(world, entity, ash_severed, &count);
    for (uint32_t i = 0, ends[2]; i < count; i++) {
        if (ash__connection_ends(layout, severed[i], ends)) {
            ash__sever(&layout->grid, cuts, ends[0], severed[i].face);
        }
    }
    return cuts;
}

ash_status ash__cuts_of(ash_world *world, ash_entity entity, const ash__layout *layout,
                        const ash__cuts **cuts) {
    if (!ash_buffer_get(world, entity, ash_severed, NULL)) {
        *cuts = layout->cuts;
        return ASH_OK;
    }

    *cuts = spread_cuts(world, entity, layout);
    return *cuts ? ASH_OK : ASH_NO_MEMORY;
}

/* ---- Changing the list ---- */

ash_status ash__connections_cut(ash_world *world, ash_entity entity, const ash__living *living,
                                const ash__sever_request *requests, uint32_t count) {
    const ash__layout *layout = living->layout;
    ash__cuts *cuts = spread_cuts(world, entity, layout);
    if (!cuts) {
        return ASH_NO_MEMORY;
    }

    for (uint32_t i = 0, ends[2]; i < count; i++) {
        const ash_severed connection = {requests[i].block, requests[i].face};

        if (ash__connection_ends(layout, connection, ends) &&
            !ash__is_cut(cuts, ends[0], connection.face) &&
            ash__is_living(living, connection.block) &&
            ash__is_living(living, ash__block_at(&layout->grid, ends[1]))) {
            ASH_TRY(ash_buffer_push(world, entity, ash_severed, connection));
            ash__sever(&layout->grid, cuts, ends[0], connection.face);
        }
    }
    return ASH_OK;
}

uint32_t ash__severed_within(const ash__layout *layout, const uint64_t *mask,
                             const ash_severed *all, uint32_t count, ash_severed *kept) {
    uint32_t found = 0;

    for (uint32_t i = 0, ends[2]; i < count; i++) {
        if (ash__connection_ends(layout, all[i], ends) && ash__bit(mask, ends[0]) &&
            ash__bit(mask, ends[1])) {
            kept[found++] = all[i];
        }
    }
    return found;
}

ash_status ash__severed_prune(const ash__hull *hull) {
    uint32_t count = 0;
    ash_severed *severed = ash_buffer_edit(hull->world, hull->machine, ash_severed, &count);
    const uint32_t kept =
        ash__severed_within(hull->layout, hull->live->mask, severed, count, severed);

    return kept == count ? ASH_OK
                         : ash_buffer_splice(hull->world, hull->machine, ash_severed, kept,
                                             count - kept, NULL, 0);
}

/* ---- For a game ---- */

ash_status ash_block_neighbours(ash_world *world, ash_entity entity, uint32_t block,
                                ash_neighbours *neighbours) {
    ash__living living;
    ASH_TRY(ash__living_open(world, entity, &living));

    const ash__layout *layout = living.layout;
    if (block >= layout->blueprint.block_count || !ash__is_living(&living, block)) {
        return ASH_NOT_FOUND;
    }

    for (uint32_t face = 0; face < ASH_FACES; face++) {
        const uint32_t place = ash__grid_neighbour(&layout->grid, layout->places[block], face);
        const uint32_t other =
            place == ASH__NOWHERE ? ASH_NO_BLOCK : ash__block_at(&layout->grid, place);
        const bool is_there = other != ASH_NO_BLOCK && ash__is_living(&living, other);

        neighbours->blocks[face] = is_there ? other : ASH_NO_BLOCK;
        neighbours->joined[face] =
            is_there && !ash__is_cut(layout->cuts, layout->places[block], face);
    }

    uint32_t count = 0;
    const ash_severed *severed = ash_buffer_get(world, entity, ash_severed, &count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t face = severed[i].face;

        if (face < ASH_FACES && severed[i].block == block) {
            neighbours->joined[face] = false;
        } else if (face < ASH_FACES && severed[i].block == neighbours->blocks[face ^ 1]) {
            neighbours->joined[face ^ 1] = false;
        }
    }
    return ASH_OK;
}

ash_status ash_block_sever(ash_world *world, ash_entity entity, uint32_t block, ash_face face,
                           ash_entity source) {
    ash__living living;
    ASH_TRY(ash__living_open(world, entity, &living));
    if ((uint32_t)face >= ASH_FACES) {
        return ASH_INVALID;
    }

    uint32_t ends[2];
    if (!ash__connection_ends(living.layout, (ash_severed){block, (uint8_t)face}, ends)) {
        return ASH_NOT_FOUND;
    }
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    /* The system that takes the request queues its changes, so it could not add the list. */
    if (!ash_has(world, entity, ash_severed)) {
        ASH_TRY(ash_add(world, entity, ash_severed));
    }

    const ash__sever_request request = {entity, source, block, (uint8_t)face};
    const ash_spawn_desc desc = {.values = ASH_VALUES(ASH_VALUE(ash__sever_request, request)),
                                 .count = 1};
    return ash_spawn_many(world, &desc, NULL);
}
