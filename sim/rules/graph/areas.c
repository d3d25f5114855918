/* areas.c: keeps the list of who is in each area. One that has left stays in the list for that
 * tick, marked as such, so that every script hears of it. */
#include "sim/rules/graph/areas.h"

#include "sim/base/motion.h"
#include "sim/base/players.h"

ASH_COMPONENT(ash_area, ASH_REPLICATED, ASH_FIELD_AS(ash_area, half_size, ASH_F32),
              ASH_FIELD(ash_area, radius));

ASH_DEFINE(ash__area_occupant, ASH_BUFFER | ASH_SPARSE);

static float overhang(float offset, float half_size) {
    const float beyond = fabsf(offset) - half_size;
    return beyond <= 0 ? 0 : beyond;
}

/* The area is its box, grown by its radius. So a zero box is a sphere, and a zero radius a box. */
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

/* Lists in `inside` who is inside now, each as a newcomer. */
static bool list_inside(ash_world *world, ash__areas *areas, ash_entity entity) {
    const ash_area *area = ash_get(world, entity, ash_area);
    const ash_transform *place = ash_get(world, entity, ash_transform);
    areas->inside.count = 0;

    for (ash_iter it = ash_iterate(world, areas->visitors); place && ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const ash__area_occupant visitor = {it.entities[row], ASH__ENTERED, team[row].id};
            if (visitor.entity.bits != entity.bits &&
                contains(area, place, transform[row].position) &&
                !ash_list_push(ash_world_allocator(world), &areas->inside, visitor)) {
                return false;
            }
        }
    }

    /* By handle, since rows move from one tick to the next. */
    ash_sort(areas->inside.items, areas->inside.count, sizeof *areas->inside.items,
             compare_occupants);
    return true;
}

/* Merges last tick's list with `inside`, into `merged`, which has room for both. */
static void merge(ash__areas *areas, const ash__area_occupant *before, uint32_t before_count) {
    const ash__area_occupant *now = areas->inside.items;
    uint32_t b = 0;
    uint32_t n = 0;
    areas->merged.count = 0;

    while (b < before_count || n < areas->inside.count) {
        if (b < before_count && before[b].presence == ASH__LEFT) {
            b++;
            continue;
        }

        const int order = b == before_count          ? 1
                          : n == areas->inside.count ? -1
                                                     : compare_occupants(&before[b], &now[n]);
        ash__area_occupant occupant = order < 0 ? before[b] : now[n];
        occupant.presence = order < 0 ? ASH__LEFT : order > 0 ? ASH__ENTERED : ASH__INSIDE;

        areas->merged.items[areas->merged.count++] = occupant;
        b += order <= 0;
        n += order >= 0;
    }
}

/* An empty area that stays empty is not written to. */
bool ash__area_update(ash_world *world, ash__areas *areas, ash_entity area) {
    if (ash_add(world, area, ash__area_occupant) != ASH_OK || !list_inside(world, areas, area)) {
        return false;
    }

    uint32_t count;
    const ash__area_occupant *before = ash_buffer_get(world, area, ash__area_occupant, &count);
    if (count + areas->inside.count == 0) {
        return true;
    }
    if (!ash_list_reserve(ash_world_allocator(world), &areas->merged,
                          count + areas->inside.count)) {
        return false;
    }

    merge(areas, before, count);
    return ash_buffer_splice(world, area, ash__area_occupant, 0, count, areas->merged.items,
                             areas->merged.count) == ASH_OK;
}
