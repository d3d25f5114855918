/* roadmap.c: plans a machine's way. Obstacles are grown by the machine's radius on a grid that is
 * finer than the machine, so the pathfinder can treat it as a point. The terrain's part of a grid
 * is kept for each size. Obstacles are drawn in for one search and rubbed out after it, so a kept
 * grid depends on the terrain alone, and no result on whether it was kept. */
#include "sim/ai/movement/roadmap.h"

#include "sim/ai/movement.h"
#include "sim/ai/pathfinder/grid.h"
#include "sim/ai/terrain_private.h"

#include <stdlib.h>

enum { MAX_SIDE = 2048, PLAIN_SIDE = 256 }; /* In points. */

#define POINTS_A_RADIUS 2.5F /* At least. */
#define STANDING_SPEED 0.5F
#define HEEDED_RADII 12 /* Machines further than this from both ends will have moved on. */

static ash_vec3 over_ground(ash_vec3 from, ash_vec3 to) {
    return ash_vec3_make(to.x - from.x, to.y - from.y, 0);
}

static float distance(ash_vec3 from, ash_vec3 to) {
    return ash_vec3_length(over_ground(from, to));
}

/* ---- Points ---- */

static int32_t nearest_along(const ash__roadmap *map, float offset, int32_t count) {
    return (int32_t)ash_clamp(offset / map->spacing + 0.5F, 0, (float)(count - 1));
}

static ash_cell point_near(const ash__roadmap *map, ash_vec3 place) {
    return (ash_cell){nearest_along(map, place.x - map->origin.x, map->finder->width),
                      nearest_along(map, place.y - map->origin.y, map->finder->height)};
}

static ash_vec3 place_of(const ash__roadmap *map, ash_cell point) {
    return ash_vec3_make(map->origin.x + (float)point.x * map->spacing,
                         map->origin.y + (float)point.y * map->spacing, 0);
}

static bool is_open(const ash__roadmap *map, ash_cell point) {
    return point.x >= 0 && point.y >= 0 && point.x < map->finder->width &&
           point.y < map->finder->height && ash__cell_is_open(map->finder, point);
}

static bool is_clear(const ash__roadmap *map, ash_vec3 from, ash_vec3 to) {
    const uint32_t steps =
        (uint32_t)ash_clamp(2 * distance(from, to) / map->spacing, 0, 4 * MAX_SIDE) + 1;

    for (uint32_t i = 0; i <= steps; i++) {
        if (!is_open(map, point_near(map, ash_vec3_lerp(from, to, (float)i / (float)steps)))) {
            return false;
        }
    }
    return true;
}

/* Finds the open point nearest a place and within `reach` of it; with a `home`, only among those
 * that a way joins to that. It searches square rings until none could hold a nearer one. */
static bool find_open(const ash__roadmap *map, ash_vec3 place, float reach, const ash_cell *home,
                      ash_cell *found) {
    const ash_cell centre = point_near(map, place);
    const int32_t rings = ASH_MAX(map->finder->width, map->finder->height);
    float least = INFINITY;

    for (int32_t ring = 0; ring < rings && (float)(ring - 1) * map->spacing < ASH_MIN(reach, least);
         ring++) {
        for (int32_t dy = -ring; dy <= ring; dy++) {
            for (int32_t dx = -ring; dx <= ring; dx += abs(dy) == ring ? 1 : 2 * ring) {
                const ash_cell point = {centre.x + dx, centre.y + dy};
                const float gap = distance(place, place_of(map, point));
                if (!is_open(map, point) || gap > reach ||
                    (home && !ash__connected(map->finder, *home, point))) {
                    continue;
                }

                /* Of two sides that are about as near, it takes the traveller's. */
                const float cost =
                    gap + (home ? ASH_MIN(distance(place_of(map, *home), place_of(map, point)) -
                                              distance(place_of(map, *home), place) + gap,
                                          2 * gap) /
                                      4
                                : 0);
                *found = cost < least ? point : *found;
                least = ASH_MIN(cost, least);
            }
        }
    }
    return least < INFINITY;
}

/* ---- Drawing ---- */

/* Closes the points within the map's radius of a box. With a cache, it notes them there. */
static bool draw(const ash__roadmap *map, const ash__footprint *box, ash__roadmaps *notes) {
    const ash_vec3 *edges = box->edges;
    const bool is_on_end = distance(edges[0], (ash_vec3){0}) < distance(edges[1], (ash_vec3){0});
    const ash_vec3 along = ash_vec3_normalize(over_ground((ash_vec3){0}, edges[is_on_end]));
    const ash_vec3 across = {-along.y, along.x, 0};
    const float length = ash__footprint_reach(box, along);
    const float width = ash__footprint_reach(box, across);

    const ash_vec3 span = {ash__footprint_reach(box, (ash_vec3){1, 0, 0}) + map->radius,
                           ash__footprint_reach(box, (ash_vec3){0, 1, 0}) + map->radius, 0};
    const ash_cell low = point_near(map, ash_vec3_sub(box->centre, span));
    const ash_cell high = point_near(map, ash_vec3_add(box->centre, span));

    for (ash_cell point = low; point.y <= high.y; point.y++) {
        for (point.x = low.x; point.x <= high.x; point.x++) {
            if (!ash__cell_is_open(map->finder, point)) {
                continue;
            }

            const ash_vec3 offset = over_ground(box->centre, place_of(map, point));
            const float x = ASH_MAX(fabsf(ash_vec3_dot(offset, along)) - length, 0);
            const float y = ASH_MAX(fabsf(ash_vec3_dot(offset, across)) - width, 0);
            if (x * x + y * y >= map->radius * map->radius) {
                continue;
            }

            if (notes && !ash_list_push(&map->finder->allocator, &notes->closed, point)) {
                return false;
            }
            ash_pathfinder_set_open(map->finder, point, false);
        }
    }
    return true;
}

/* Looks at the two triangles between the middle of a cell and those of the next in x and y. */
static bool is_steep(const ash_ground *ground, int32_t column, int32_t row) {
    const float low = ash_ground_cell_at(ground, column, row).height;
    const float high = ash_ground_cell_at(ground, column + 1, row + 1).height;
    const float limit = ASH__GENTLE_SLOPE * ground->cell_size;

    for (int32_t side = 0; side < 2; side++) {
        const float corner = ash_ground_cell_at(ground, column + side, row + 1 - side).height;
        if ((corner - low) * (corner - low) + (high - corner) * (high - corner) > limit * limit) {
            return true;
        }
    }
    return false;
}

/* The cells just outside the grid count as walls. */
static void draw_ground(const ash__roadmap *map, const ash_ground *ground) {
    const float size = ground->cell_size;

    for (int32_t row = -1; row <= ground->rows; row++) {
        for (int32_t column = -1; column <= ground->columns; column++) {
            const float x = ground->x + ((float)column + 0.5F) * size;
            const float y = ground->y + ((float)row + 0.5F) * size;
            const ash__footprint cell = ash__square_footprint(x, y, size);
            const ash__footprint slope = ash__square_footprint(x + size / 2, y + size / 2, size);

            if (row < 0 || column < 0 || row == ground->rows || column == ground->columns ||
                ash_ground_cell_at(ground, column, row).wall > 0) {
                (void)draw(map, &cell, NULL);
            }
            if (map->is_gentle && is_steep(ground, column, row)) {
                (void)draw(map, &slope, NULL);
            }
        }
    }
}

static bool draw_obstacles(const ash__roadmap *map, ash__roadmaps *maps, const ash__trip *trip,
                           bool with_machines) {
    ash__nearby search = trip->traveller;
    search.reach = INFINITY;

    for (const ash__obstacle *other; (other = ash__nearby_next(&search));) {
        const float gap = ASH_MIN(distance(other->box.centre, search.position),
                                  distance(other->box.centre, trip->goal));
        const bool is_heeded = !other->is_machine ||
                               (with_machines && gap < HEEDED_RADII * trip->radius + other->radius);

        if (is_heeded && ash_vec3_length(other->velocity) < STANDING_SPEED &&
            !draw(map, &other->box, maps)) {
            return false;
        }
    }
    return true;
}

/* ---- The cache ---- */

static ash_pathfinder *create_finder(ash_world *world, float width, float height) {
    const ash_pathfinder_desc desc = {.width = (uint32_t)ash_clamp(width, 1, MAX_SIDE + 1),
                                      .height = (uint32_t)ash_clamp(height, 1, MAX_SIDE + 1),
                                      .allocator = *ash_world_allocator(world)};
    return ash_pathfinder_create(&desc, NULL);
}

/* Doubles or halves a spacing until it is the widest that suits the radius and is not below
 * `least`. Half a cell, so halved, puts points on the middle line of every corridor. */
static void set_scale(ash__roadmap *map, float spacing, float radius, float least) {
    const float widest = ash_clamp(ASH_MAX(radius / POINTS_A_RADIUS, 2 * least), 1e-6F, 1e30F);

    spacing = ash_clamp(spacing, 1e-6F, 1e30F);
    while (spacing <= widest) {
        spacing *= 2;
    }
    while (spacing > widest) {
        spacing /= 2;
    }

    /* Rounded up, so that machines of about one size share a map. */
    map->spacing = spacing;
    map->radius = ASH_MAX(floorf(4 * radius / spacing) + 1, 3) * spacing / 4;
}

/* With no terrain, the map is a window about the trip. */
static bool open_plain(ash_world *world, ash__roadmaps *maps, const ash__trip *trip,
                       ash__roadmap *map) {
    const ash_vec3 from = trip->traveller.position;
    const ash_vec3 middle = ash_vec3_lerp(from, trip->goal, 0.5F);
    maps->plain = maps->plain ? maps->plain : create_finder(world, PLAIN_SIDE, PLAIN_SIDE);

    *map = (ash__roadmap){.finder = maps->plain};
    set_scale(map, 1, trip->radius, 1.5F * distance(from, trip->goal) / (float)PLAIN_SIDE);
    map->origin.x = (floorf(middle.x / map->spacing) - (float)PLAIN_SIDE * 0.5F) * map->spacing;
    map->origin.y = (floorf(middle.y / map->spacing) - (float)PLAIN_SIDE * 0.5F) * map->spacing;
    return map->finder != NULL;
}

/* Returns false when out of memory. */
static bool open_map(ash_world *world, ash__roadmaps *maps, const ash__trip *trip, bool is_gentle,
                     ash__roadmap *map) {
    const ash_ground ground = ash_ground_get(world);
    if (!ground.has_edges) {
        return open_plain(world, maps, trip, map);
    }

    /* After a rollback, a revision may come to stand for other blocked cells. */
    ash__ground grid;
    const uint64_t terrain =
        ash__ground_of(world, &grid)
            ? ash__hash_bytes(ground.revision, grid.blocked, grid.word_count * sizeof(uint64_t))
            : ground.revision;

    const float width = (float)ground.columns * ground.cell_size;
    const float height = (float)ground.rows * ground.cell_size;
    *map = (ash__roadmap){
        .origin = {ground.x, ground.y, 0}, .is_gentle = is_gentle, .terrain = terrain};
    set_scale(map, ground.cell_size, trip->radius, ASH_MAX(width, height) / (float)MAX_SIDE);

    if (maps->list.count > 0 && maps->list.items[0].terrain != terrain) {
        ash__roadmaps_release(ash_world_allocator(world), maps);
    }
    for (uint32_t i = 0; i < maps->list.count; i++) {
        const ash__roadmap *kept = &maps->list.items[i];
        if (kept->spacing == map->spacing && kept->radius == map->radius &&
            kept->is_gentle == is_gentle) {
            *map = *kept;
            return true;
        }
    }

    map->finder = create_finder(world, width / map->spacing + 1, height / map->spacing + 1);
    if (!map->finder || !ash_list_push(ash_world_allocator(world), &maps->list, *map)) {
        ash_pathfinder_destroy(map->finder);
        return false;
    }
    draw_ground(map, &ground);
    return true;
}

void ash__roadmaps_release(const ash_allocator *allocator, ash__roadmaps *maps) {
    for (uint32_t i = 0; i < maps->list.count; i++) {
        ash_pathfinder_destroy(maps->list.items[i].finder);
    }
    ash_list_release(allocator, &maps->list);
    ash_list_release(allocator, &maps->closed);
    ash_pathfinder_destroy(maps->plain);
    maps->plain = NULL;
}

/* ---- Planning ---- */

/* What one attempt at a plan keeps clear of. Each is less choosy than the last. The first three
 * leave room to turn on the spot, and the fourth only room to pass. */
typedef enum attempt { SLOPES_AND_MACHINES, MACHINES, ONLY_SCENERY, NARROW_GAPS, ATTEMPTS } attempt;

/* Returns the furthest place on the route that has a clear line from its start. If the route goes
 * on from there, it also gives the direction in which it does. */
static ash_vec3 furthest_in_sight(const ash__roadmap *map, const ash_route *route,
                                  ash_vec3 *onward) {
    const ash_vec3 from = place_of(map, route->corners[0]);
    ash_vec3 seen = from;

    for (uint32_t i = 1; i < route->corner_count; i++) {
        ash_vec3 hidden = place_of(map, route->corners[i]);
        if (i == 1 || is_clear(map, from, hidden)) {
            seen = hidden;
            continue;
        }

        *onward = ash_vec3_normalize(over_ground(seen, hidden));
        while (distance(seen, hidden) > map->spacing) {
            const ash_vec3 middle = ash_vec3_lerp(seen, hidden, 0.5F);
            if (distance(middle, seen) == 0 || distance(middle, hidden) == 0) {
                break;
            }
            *(is_clear(map, from, middle) ? &seen : &hidden) = middle;
        }
        break;
    }
    return seen;
}

/* A machine that comes at a narrow gap from the side would jam in its mouth, so it first goes to a
 * place in front of the gap where it has room to turn. */
static ash_vec3 line_up(const ash__roadmap *map, const ash__trip *trip, ash_vec3 from,
                        ash_vec3 mouth, ash_vec3 onward) {
    const ash_vec3 before = ash_vec3_sub(mouth, ash_vec3_scale(onward, 1.5F * trip->radius));
    const ash_vec3 way = over_ground(from, mouth);
    const float aside = fabsf(ash_vec3_cross(way, onward).z);
    const bool is_in_line = aside < ASH_MAX(trip->radius / 2, ash_vec3_dot(way, onward) / 3);

    return !is_in_line && is_clear(map, from, before) ? before : mouth;
}

/* Finds where to go: the goal, or for one with no room, the nearest place that has. An open goal
 * that is cut off has no such stand-in, unless the traveller can come within range. */
static bool find_end(const ash__roadmap *map, const ash__trip *trip, ash_cell start, float shift,
                     ash_cell *end) {
    const ash_vec3 goal = place_of(map, point_near(map, trip->goal));
    if (!find_open(map, goal, ASH_MAX(shift, trip->range), NULL, end)) {
        return false;
    }

    const float gap = distance(goal, place_of(map, *end));
    const float reach = gap > 0 ? gap + 2 * map->radius : 0;
    return find_open(map, goal, ASH_MAX(reach, trip->range - map->spacing), &start, end);
}

static ash_status plan_on(const ash__roadmap *map, const ash__trip *trip, attempt kind, float shift,
                          ash__leg *leg) {
    const ash_vec3 position = trip->traveller.position;
    ash_cell start = {0};
    ash_cell end = {0};

    /* From a spot too tight for any plan, it can only try the straight way. */
    if (!find_open(map, position, map->radius * (kind == NARROW_GAPS ? 3 : 1), NULL, &start)) {
        *leg = (ash__leg){trip->goal, kind == NARROW_GAPS ? ASH__LEG_LAST : ASH__LEG_NONE};
        return ASH_OK;
    }

    const ash_vec3 from = place_of(map, start);
    const ash_vec3 back = over_ground(trip->goal, from);
    const float short_by = ash_clamp(trip->range - map->spacing, 0, ash_vec3_length(back));
    const ash_vec3 in_range =
        ash_vec3_add(trip->goal, ash_vec3_scale(ash_vec3_normalize(back), short_by));
    if (is_clear(map, from, in_range)) {
        *leg = (ash__leg){trip->goal, ASH__LEG_LAST};
        return ASH_OK;
    }

    ASH_TRY(ash__pathfinder_prepare(map->finder));
    *leg = (ash__leg){position, ASH__LEG_NONE};
    if (!find_end(map, trip, start, shift, &end)) {
        return ASH_OK;
    }

    /* Where only a slope keeps it from the goal, it takes the slope from there. */
    const ash_vec3 last = place_of(map, end);
    if (map->is_gentle && distance(position, last) < 2 * map->radius + distance(last, trip->goal)) {
        const bool falls_short = !ash__same_cell(end, point_near(map, trip->goal));
        if (falls_short) {
            return ASH_OK;
        }
    }

    ash_route route;
    ASH_TRY(ash_pathfinder_find(map->finder, start, end, &route));

    ash_vec3 onward = {0, 0, 0};
    leg->end = furthest_in_sight(map, &route, &onward);
    leg->kind = distance(leg->end, last) == 0 ? ASH__LEG_LAST : ASH__LEG_ONWARD;
    if (kind == NARROW_GAPS && leg->kind == ASH__LEG_ONWARD) {
        leg->end = line_up(map, trip, from, leg->end, onward);
    }

    /* A goal that the grid only rounds away from is driven to exactly. */
    if (leg->kind == ASH__LEG_LAST && distance(last, trip->goal) <= map->spacing) {
        leg->end = trip->goal;
    }
    return ASH_OK;
}

/* Two ways round a crowd take turns at being the shorter, as it shifts. A machine that turned back
 * each time would get nowhere. */
static void keep_course(const ash__roadmap *map, const ash__trip *trip, ash__leg *leg) {
    const ash_vec3 position = trip->traveller.position;
    ash_cell start = {0};
    if (!trip->course || leg->kind == ASH__LEG_NONE ||
        !find_open(map, position, map->radius, NULL, &start)) {
        return;
    }

    const float agreement = ash_vec3_dot(ash_vec3_normalize(over_ground(position, *trip->course)),
                                         ash_vec3_normalize(over_ground(position, leg->end)));
    if (agreement < 0.5F && is_clear(map, place_of(map, start), *trip->course)) {
        *leg = (ash__leg){*trip->course, ASH__LEG_ONWARD};
    }
}

ash_status ash__first_leg(ash_world *world, ash__roadmaps *maps, const ash__trip *trip,
                          ash__leg *leg) {
    const ash_ground ground = ash_ground_get(world);
    const float cells = ground.has_edges ? ground.cell_size * (float)ASH_MAX_GOAL_SHIFT : 0;
    const float shift = ASH_MAX(cells, (float)ASH_MAX_GOAL_SHIFT * trip->radius);
    ash_status status = ASH_OK;
    leg->kind = ASH__LEG_NONE;

    for (attempt kind = ground.has_edges ? SLOPES_AND_MACHINES : MACHINES;
         kind < ATTEMPTS && leg->kind == ASH__LEG_NONE && status == ASH_OK; kind++) {
        ash__trip sized = *trip;
        if (kind == NARROW_GAPS) {
            sized.radius = ASH_MIN(trip->radius, ASH__SQUEEZE * trip->traveller.half.y);
        }

        ash__roadmap map;
        if (!open_map(world, maps, &sized, kind == SLOPES_AND_MACHINES, &map)) {
            return ASH_NO_MEMORY;
        }

        status = draw_obstacles(&map, maps, trip, kind < ONLY_SCENERY)
                     ? plan_on(&map, trip, kind, shift, leg)
                     : ASH_NO_MEMORY;
        keep_course(&map, trip, leg);
        while (maps->closed.count > 0) {
            ash_pathfinder_set_open(map.finder, maps->closed.items[--maps->closed.count], true);
        }
    }
    return status;
}
