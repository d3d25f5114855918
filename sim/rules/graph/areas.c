/* graph_areas.c: keeps the list of who is in each area, and who came and went this tick. */
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/rules/graph/runner.h"

ASH_COMPONENT(ash_area, ASH_REPLICATED, ASH_FIELD_AS(ash_area, half_size, ASH_F32),
              ASH_FIELD(ash_area, radius));

ASH_COMPONENT(ash__area_occupant, ASH_BUFFER | ASH_SPARSE, ASH_FIELD(ash__area_occupant, entity),
              ASH_FIELD(ash__area_occupant, presence), ASH_FIELD(ash__area_occupant, team));

static float overhang(float offset, float half_size) {
    const float beyond = fabsf(offset) - half_size;
    return beyond <= 0 ? 0 : beyond;
}

static bool contains(const ash_area *area, const ash_transform *transform, ash_vec3 point) {
    const ash_vec3 local = ash_transform_to_local(transform, point);
    const ash_vec3 outside = {overhang(local.x, area->half_size.x),
                              overhang(local.y, area->half_size.y),
                              overhang(local.z, area->half_size.z)};
    return ash_vec3_length(outside) <= area->radius;
}

static int compare_occupants(const void *first, const void *second) {
    const uint64_t a = ((const ash__area_occupant *)first)->entity.bits;
    const uint64_t b = ((const ash__area_occupant *)second)->entity.bits;
    return (a > b) - (a < b);
}

/* Lists in `seen` who is inside now, each as a newcomer. */
static bool look_inside(ash_world *world, ash__graphs *graphs, ash_entity entity) {
    const ash_area *area = ash_get(world, entity, ash_area);
    const ash_transform *place = ash_get(world, entity, ash_transform);
    graphs->seen.count = 0;

    for (ash_iter it = ash_iterate(world, graphs->visitors); place && ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const ash__area_occupant visitor = {it.entities[row], ASH__ENTERED, team[row].id};
            if (visitor.entity.bits != entity.bits &&
                contains(area, place, transform[row].position) &&
                !ash_list_push(graphs->allocator, &graphs->seen, visitor)) {
                return false;
            }
        }
    }

    ash_sort(graphs->seen.items, graphs->seen.count, sizeof *graphs->seen.items, compare_occupants);
    return true;
}

/* Merges last tick's list with `seen`, into `occupants`, which has room for both. */
static void merge(ash__graphs *graphs, const ash__area_occupant *before, uint32_t before_count) {
    const ash__area_occupant *now = graphs->seen.items;
    uint32_t b = 0;
    uint32_t n = 0;
    graphs->occupants.count = 0;

    while (b < before_count || n < graphs->seen.count) {
        if (b < before_count && before[b].presence == ASH__LEFT) {
            b++;
            continue;
        }

        const int order = b == before_count         ? 1
                          : n == graphs->seen.count ? -1
                                                    : compare_occupants(&before[b], &now[n]);
        ash__area_occupant occupant = order < 0 ? before[b] : now[n];
        occupant.presence = order < 0 ? ASH__LEFT : order > 0 ? ASH__ENTERED : ASH__INSIDE;

        graphs->occupants.items[graphs->occupants.count++] = occupant;
        b += order <= 0;
        n += order >= 0;
    }
}

static bool watch_area(ash_world *world, ash__graphs *graphs, ash_entity area) {
    if (ash_add(world, area, ash__area_occupant) != ASH_OK || !look_inside(world, graphs, area)) {
        return false;
    }

    uint32_t count;
    const ash__area_occupant *before = ash_buffer_get(world, area, ash__area_occupant, &count);
    if (count + graphs->seen.count == 0) {
        return true;
    }
    if (!ash_list_reserve(graphs->allocator, &graphs->occupants, count + graphs->seen.count)) {
        return false;
    }

    merge(graphs, before, count);
    return ash_buffer_splice(world, area, ash__area_occupant, 0, count, graphs->occupants.items,
                             graphs->occupants.count) == ASH_OK;
}

ash_status ash__graph_watch_areas(ash_world *world, ash__graphs *graphs) {
    ASH_TRY(ash__graph_gather(world, graphs, ASH_ID(ash_area)));

    for (uint32_t i = 0; i < graphs->found.count; i++) {
        if (!watch_area(world, graphs, graphs->found.items[i])) {
            return ash_no_memory(&graphs->error);
        }
    }
    return ASH_OK;
}
