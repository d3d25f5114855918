/* tables.c: the view of tables and memory. Tables with the same components, of which there is one
 * for each group, are added up. */
#include "net/inspect/inspect_private.h"

#include <inttypes.h>

typedef struct archetype {
    ash_entity sample;
    uint32_t tables;
    uint32_t rows;
    uint32_t active;
    uint32_t parked;
} archetype;

typedef struct census {
    const ash_allocator *allocator;
    ASH_LIST(archetype *) archetypes;
    ash__map by_components;
    bool failed;
} census;

static uint32_t table_components(const ash_world *world, ash_entity entity,
                                 const ash_component **components) {
    const uint32_t count = ash__shown_components(world, entity, components);

    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (ash__is_in_table(components[i])) {
            components[kept++] = components[i];
        }
    }
    return kept;
}

static archetype *archetype_of(census *state, const ash_world *world, ash_entity entity) {
    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = table_components(world, entity, components);
    const uint64_t key = ash__hash_bytes(0, components, count * sizeof *components) | 1;

    archetype *found = ash__map_get(&state->by_components, key);
    if (found) {
        return found;
    }

    found = ash_obtain(state->allocator, 1, sizeof *found);
    if (!found || !ash_list_push(state->allocator, &state->archetypes, found)) {
        ash_release(state->allocator, found, 1, sizeof *found);
        return NULL;
    }

    found->sample = entity;
    return ash__map_put(state->allocator, &state->by_components, key, found) ? found : NULL;
}

static void count_table(const ash_iter *it, void *context) {
    census *state = context;
    archetype *sum = archetype_of(state, it->world, it->entities[0]);
    if (!sum) {
        state->failed = true;
        return;
    }

    sum->tables++;
    sum->rows += it->rows.count;
    if (ash_group_state_of(it->world, it->group) == ASH_GROUP_PARKED) {
        sum->parked += it->rows.count;
        return;
    }

    sum->active += it->rows.count;
    for (uint32_t row = 0; it->inactive && row < it->rows.count; row += 64) {
        const uint32_t rows_here = ASH_MIN(it->rows.count - row, 64);
        sum->active -= ash__count_bits(it->inactive[row / 64] << (64 - rows_here));
    }
}

static void write_archetype(ash_bytes *json, const ash_world *world, const archetype *sum) {
    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = table_components(world, sum->sample, components);

    uint64_t row_size = sizeof(ash_entity);
    for (uint32_t i = 0; i < count; i++) {
        row_size += components[i]->flags & ASH_BUFFER ? 0 : components[i]->size;
    }

    ash__json_next(json);
    ash__put_u8(json, '{');
    ash__json_components(json, components, count);
    ash__put_format(json,
                    ",\"tables\":%" PRIu32 ",\"rows\":%" PRIu32 ",\"active\":%" PRIu32
                    ",\"parked\":%" PRIu32 ",\"bytes\":%" PRIu64 "}",
                    sum->tables, sum->rows, sum->active, sum->parked, row_size * sum->rows);
}

ash_status ash__view_tables(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    const ash_inspector *inspector = request->user;
    const ash__timeline *timeline = &inspector->timeline;
    const ash_stats stats = ash_world_stats(request->world);

    const ash_query_desc every_table = {.include_inactive = true, .include_parked = true};
    census state = {.allocator = &inspector->allocator};
    const ash_status status =
        ash__each_batch(request->world, &every_table, count_table, &state, err);

    ash__put_format(json,
                    "{\"entities\":%" PRIu32 ",\"tables\":%" PRIu32 ",\"groups\":%" PRIu32
                    ",\"assets\":%" PRIu32 ",\"bytes\":%" PRIu64 ",\"history\":%" PRIu64
                    ",\"archetypes\":[",
                    stats.entities, stats.tables, stats.groups, stats.assets, (uint64_t)stats.bytes,
                    (uint64_t)timeline->older.bytes.size + timeline->newer.bytes.size);
    for (uint32_t i = 0; i < state.archetypes.count; i++) {
        write_archetype(json, request->world, state.archetypes.items[i]);
        ash_release(state.allocator, state.archetypes.items[i], 1, sizeof(archetype));
    }
    ash__put_format(json, "]}");

    ash_list_release(state.allocator, &state.archetypes);
    ash__map_release(state.allocator, &state.by_components);
    return state.failed ? ash_no_memory(err) : status;
}
