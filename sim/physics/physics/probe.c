/* probe.c: block against block. Each shape's corners are spheres, tested against the other's cells,
 * and the finer one's edges are capsules, tested against the other's edges. Both lie just inside
 * the shape, and a normal only ever leaves a cell by its open faces.
 *
 * A probe is sampled along its travel, in steps that its centre cannot pass a surface in unseen.
 * What a later sample finds is carried back to the start, as a gap that the solver may close. */
#include "sim/physics/physics/probe.h"

#define STEP 0.6F /* Between samples, in radii. */
enum { MAX_SAMPLES = 512, SPHERE_FEATURES = 28, MAX_CROSSINGS = 6 };

/* How one edge of a probe can meet one edge of any of the target's cells. */
typedef struct crossing {
    v4 normal;
    v4 offset;    /* Of the middle of the target's edge, from the corner of its cell. */
    v4 along_own; /* These turn the gap between the two middles into where on each they meet. */
    v4 along_target;
    uint32_t edge; /* The target's. */
} crossing;

/* One shape's probes against a target. Vectors are in the target's space. */
typedef struct probing {
    ash__manifold *manifold;
    const ash__placement *place; /* The target's. */
    const ash__collider *target;
    const ash__collider *own;
    uint32_t side; /* Of the pair, that the probes belong to. */
    uint32_t salt;
    float radius;
    float margin;

    ash__frame back;    /* From the pair's space. */
    ash__frame axes;    /* Of the probes' own space. */
    v4 corner;          /* Its origin. */
    ash__motion travel; /* Relative to the target, and about its origin. */

    /* By edge of a probe, worked out when first needed. */
    uint32_t known_edges;
    uint32_t crossing_counts[ASH__EDGES];
    crossing crossings[ASH__EDGES][MAX_CROSSINGS];
} probing;

typedef struct probe {
    v4 start;
    v4 extent; /* Half the size of a box that holds the axes of its capsules. */
    uint32_t place;
    uint32_t name;
    bool is_sphere;
    uint32_t edges; /* A bit for each capsule. */
    uint32_t faces; /* The open ones of its cell. */
    const v4 *only; /* If not NULL, it takes only normals within 60 degrees of this. */

    /* The sample in hand. */
    v4 centre;
    v4 step;
    float sample;
    uint32_t first_point;
} probe;

/* ---- Points ---- */

/* `distance` is from `at`, a point on the probe's axis, to the target along `normal`. */
static void add_point(probing *scan, const probe *tip, uint32_t feature, v4 at, v4 normal,
                      float distance, uint32_t target_place) {
    ash__manifold *manifold = scan->manifold;
    const uint32_t key = ash__point_key(tip->name, feature);
    if (manifold->count == tip->first_point + ASH__PROBE_POINTS ||
        (tip->only && v4_dot(normal, *tip->only) < 0.5F)) {
        return;
    }
    for (uint32_t i = tip->first_point; i < manifold->count; i++) {
        if (manifold->points[i].key == key) {
            return;
        }
    }

    ash__point *point = &manifold->points[manifold->count++];
    const float gap = distance - scan->radius - tip->sample * v4_dot(normal, tip->step);
    const v4 surface = v4_along(v4_along(at, tip->step, -tip->sample), normal, -scan->radius);

    point->position = ash__placed(scan->place, surface);
    point->normal = v4_scale(ash__frame_apply(&scan->place->axes, normal), scan->side ? -1 : 1);
    point->separation = tip->sample > 0 ? ASH_MAX(gap, 0) : gap;
    point->key = key;
    point->places[scan->side] = tip->place;
    point->places[!scan->side] = target_place;
    point->kind = ASH__RIGID;
}

/* Past the first sample, only what the probe is heading into counts. */
static ASH__HOT bool comes_close(const probing *scan, const probe *tip, v4 normal, float distance) {
    const float opening = v4_dot(normal, tip->step);

    return distance + ASH_MIN(opening, 0) < scan->radius + scan->margin &&
           (tip->sample == 0 || opening < 0);
}

/* The probe's centre starts inside a cell, so it leaves by the nearest open face, if any. */
static void add_exit(probing *scan, const probe *tip, uint32_t place) {
    const ash__collider *target = scan->target;
    const uint32_t faces =
        ash__open_faces(&target->bricks[place / ASH__BRICK_CELLS], place % ASH__BRICK_CELLS);
    const v4 offset = v4_sub(tip->centre, ash__cell_middle(target, place));
    v4 exit = v4_all(0);
    float depth = faces ? INFINITY : 0;

    for (uint32_t face = 0; face < ASH__FACES; face++) {
        const v4 outward = ash__outward(1U << face);
        const float way = target->pitch.at[face / 2] / 2 - v4_dot(offset, outward);

        if (faces >> face & 1 && way < depth) {
            depth = way;
            exit = outward;
        }
    }

    if (faces) {
        add_point(scan, tip, SPHERE_FEATURES - 1, tip->centre, exit, -depth, place);
    }

    ash__manifold *manifold = scan->manifold;
    manifold->inside_count++;
    manifold->is_buried = manifold->is_buried || !faces;
    manifold->exits =
        v4_along(manifold->exits, ash__frame_apply(&scan->place->axes, exit), scan->side ? -1 : 1);

    if (depth + scan->radius > manifold->depth) {
        manifold->depth = depth + scan->radius;
        manifold->inside_position = ash__placed(scan->place, tip->centre);
        manifold->inside_places[scan->side] = tip->place;
        manifold->inside_places[!scan->side] = place;
    }
}

/* ---- Spheres ---- */

/* A sphere stands for a cube. So that it slides over the seam between two level shapes, a cell that
 * it nearly clears along one axis pushes along that axis, and one that it clears along two not at
 * all. */
static ASH__HOT void touch_cell(probing *scan, const probe *tip, uint32_t place, float reach) {
    const v4 low = v4_mul(ash__cell_of(scan->target, place), scan->target->pitch);
    const v4 gap =
        v4_sub(tip->centre, v4_clamp(tip->centre, low, v4_add(low, scan->target->pitch)));
    const float square = v4_dot(gap, gap);
    if (!(square < reach * reach && square > 0)) {
        return;
    }

    const float clear = 0.9F * scan->radius;
    uint32_t cleared = 0;
    uint32_t feature = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        cleared |= (uint32_t)(gap.at[axis] >= clear) << 2 * axis;
        cleared |= (uint32_t)(gap.at[axis] <= -clear) << (2 * axis + 1);
        feature = 3 * feature + (gap.at[axis] > 0) + 2U * (gap.at[axis] < 0);
    }
    if (cleared & (cleared - 1)) {
        return;
    }

    const float distance = sqrtf(square);
    const v4 normal = cleared ? ash__outward(cleared) : v4_scale(gap, 1 / distance);
    if (comes_close(scan, tip, normal, distance)) {
        add_point(scan, tip, feature, tip->centre, normal, distance, place);
    }
}

/* ---- Capsules ---- */

/* Says whether a direction leaves by the edge between two faces, give or take a few degrees. */
static bool leaves_by(uint32_t edge, v4 direction) {
    const v4 out = v4_mul(direction, ash__edge_outward(edge));
    return v4_least(out) > -0.1F;
}

static void list_crossings(probing *scan, uint32_t own_edge) {
    const v4 own_axis = scan->axes.axes[own_edge / 4];
    const ash__frame to_own = ash__frame_transpose(&scan->axes);
    uint32_t count = 0;

    for (uint32_t axis = 0; axis < 3; axis++) {
        const v4 target_axis = v4_axis(axis, 1);
        const v4 across = v4_cross(own_axis, target_axis);
        const float square = v4_dot(across, across);
        if (square < 4e-4F) {
            continue;
        }

        const v4 seen = ash__frame_apply(&to_own, across);
        const float scale =
            (v4_dot(seen, ash__edge_outward(own_edge)) > 0 ? -1 : 1) / sqrtf(square);
        if (!leaves_by(own_edge, v4_scale(seen, -scale))) {
            continue;
        }

        const float cosine = own_axis.at[axis];
        for (uint32_t edge = 4 * axis; edge < 4 * axis + 4 && count < MAX_CROSSINGS; edge++) {
            if (leaves_by(edge, v4_scale(across, scale))) {
                scan->crossings[own_edge][count++] = (crossing){
                    v4_scale(across, scale),
                    v4_mul(v4_along(v4_all(0.5F), ash__edge_outward(edge), 0.5F),
                           scan->target->pitch),
                    v4_scale(v4_along(own_axis, target_axis, -cosine), -1 / square),
                    v4_scale(v4_along(target_axis, own_axis, -cosine), 1 / square), edge};
            }
        }
    }

    scan->crossing_counts[own_edge] = count;
    scan->known_edges |= 1U << own_edge;
}

/* A capsule stops a radius short of an open end, where the corner's sphere takes over. */
static ASH__HOT void touch_edge(probing *scan, const probe *tip, uint32_t own_edge,
                                const crossing *way, uint32_t place) {
    const ash__collider *target = scan->target;
    const v4 middle = v4_add(v4_mul(ash__cell_of(target, place), target->pitch), way->offset);
    const v4 gap = v4_sub(tip->centre, middle);
    const float distance = v4_dot(gap, way->normal);
    if (!(distance > -scan->radius) || !comes_close(scan, tip, way->normal, distance) ||
        !(fabsf(v4_dot(gap, way->along_target)) <= target->pitch.at[way->edge / 4] / 2)) {
        return;
    }

    const uint32_t axis = own_edge / 4;
    const float along = v4_dot(gap, way->along_own);
    const bool is_open = tip->faces >> (2 * axis + (along < 0)) & 1;
    if (fabsf(along) <= scan->own->pitch.at[axis] / 2 - (is_open ? scan->radius : 0)) {
        add_point(scan, tip, SPHERE_FEATURES + ASH__EDGES * own_edge + way->edge,
                  v4_along(tip->centre, scan->axes.axes[axis], along), way->normal, distance,
                  place);
    }
}

static ASH__HOT void touch_edges(probing *scan, const probe *tip, uint32_t number, uint64_t cells) {
    const uint64_t *open = scan->target->bricks[number].open;

    for (uint32_t left = tip->edges; left; left &= left - 1) {
        const uint32_t own_edge = ash__lowest_bit(left);
        if (!(scan->known_edges >> own_edge & 1)) {
            list_crossings(scan, own_edge);
        }

        const crossing *way = scan->crossings[own_edge];
        for (const crossing *end = way + scan->crossing_counts[own_edge]; way < end; way++) {
            const uint8_t *faces = ash__edge_faces[way->edge];

            for (uint64_t some = cells & open[faces[0]] & open[faces[1]]; some; some &= some - 1) {
                touch_edge(scan, tip, own_edge, way,
                           ASH__BRICK_CELLS * number + ash__lowest_bit(some));
            }
        }
    }
}

/* ---- Samples ---- */

typedef struct cell_at {
    int32_t at[4];
} cell_at;

/* Rounds down, to no less than `low` - 1 and no more than `high`. */
static ASH__HOT cell_at floor_within(v4 cells, v4 low, v4 high) {
    const v4 one = v4_all(1);
    const v4 raised = v4_add(v4_clamp(cells, v4_sub(low, one), high), one);
    cell_at cell;

    for (int i = 0; i < 4; i++) {
        cell.at[i] = (int32_t)raised.at[i] - 1;
    }
    return cell;
}

/* `cells` is a point in cells, from the corner of the map. */
static ASH__HOT bool is_marked(const ash__clearance *clearance, const uint64_t *map, v4 cells) {
    const v4 at = v4_clamp(cells, v4_all(0), clearance->last);

    return ash__bit(map, (uint32_t)(int32_t)at.at[0] +
                             (uint32_t)(int32_t)at.at[1] * clearance->strides[1] +
                             (uint32_t)(int32_t)at.at[2] * clearance->strides[2]);
}

static ASH__HOT v4 on_map(const ash__collider *target, v4 point) {
    return v4_add(v4_mul(point, target->per_metre), ash__clearance_margin);
}

/* Returns the cells of the brick that starts at `corner`, from a coordinate on. */
static ASH__HOT uint64_t cells_from(uint32_t axis, int32_t coordinate, int32_t corner) {
    return ash__cells_from[axis][ASH_MAX(0, ASH_MIN(coordinate - corner, ASH__BRICK_SIDE))];
}

/* A box of cells, with both ends included, and the cell that a probe's centre is in. */
typedef struct cell_range {
    cell_at first;
    cell_at last;
    cell_at home;
} cell_range;

static ASH__HOT uint64_t cells_in(const cell_range *range, uint32_t axis, int32_t corner) {
    return cells_from(axis, range->first.at[axis], corner) &
           ~cells_from(axis, range->last.at[axis] + 1, corner);
}

/* Returns the cells that are level with the probe along an axis, or open towards it. */
static ASH__HOT uint64_t cells_facing(const ash__features *brick, const cell_range *range,
                                      uint32_t axis, int32_t corner) {
    const int32_t home = range->home.at[axis];

    return (cells_from(axis, home, corner) | brick->open[2 * axis]) &
           (~cells_from(axis, home + 1, corner) | brick->open[2 * axis + 1]);
}

/* Returns false when the box misses the collider's bounds. */
static ASH__HOT bool find_range(const ash__collider *collider, v4 middle, v4 extent,
                                cell_range *range) {
    const v4 top = v4_sub(collider->high, v4_all(1));
    const v4 low = v4_mul(v4_sub(middle, extent), collider->per_metre);
    const v4 high = v4_mul(v4_add(middle, extent), collider->per_metre);

    range->first = floor_within(v4_max(low, collider->low), collider->low, collider->high);
    range->last = floor_within(high, collider->low, top);
    return range->first.at[0] <= range->last.at[0] && range->first.at[1] <= range->last.at[1] &&
           range->first.at[2] <= range->last.at[2];
}

/* Returns the place of the living cell that the probe's centre is in, or ASH__NOWHERE. */
static ASH__HOT uint32_t find_home(const ash__collider *target, const cell_range *range) {
    const int32_t *home = range->home.at;

    for (uint32_t axis = 0; axis < 3; axis++) {
        if (home[axis] < range->first.at[axis] || home[axis] > range->last.at[axis]) {
            return ASH__NOWHERE;
        }
    }

    const uint32_t brick = ash__brick_at(&target->index, home[0], home[1], home[2]);
    const uint32_t cell = (uint32_t)((home[0] & 3) + 4 * (home[1] & 3) + 16 * (home[2] & 3));
    return target->bricks[brick].solid >> cell & 1 ? ASH__BRICK_CELLS * brick + cell : ASH__NOWHERE;
}

static ASH__HOT void touch_brick(probing *scan, const probe *tip, const cell_range *range,
                                 const int32_t corner[3], uint64_t cells, float reach) {
    const uint32_t number = ash__brick_at(&scan->target->index, corner[0], corner[1], corner[2]);
    const ash__features *brick = &scan->target->bricks[number];

    if (tip->is_sphere && cells & brick->solid) {
        uint64_t left = cells & brick->solid & cells_facing(brick, range, 0, corner[0]) &
                        cells_facing(brick, range, 1, corner[1]) &
                        cells_facing(brick, range, 2, corner[2]);

        for (; left; left &= left - 1) {
            touch_cell(scan, tip, ASH__BRICK_CELLS * number + ash__lowest_bit(left), reach);
        }
    }
    if (tip->edges && cells & brick->edges) {
        touch_edges(scan, tip, number, cells);
    }
}

/* Returns false once the probe's centre is inside the target. */
static ASH__HOT bool sample(probing *scan, const probe *tip, float reach) {
    const ash__collider *target = scan->target;
    cell_range range;
    if (!find_range(target, tip->centre, v4_add(tip->extent, v4_all(reach)), &range)) {
        return true;
    }

    range.home = floor_within(v4_mul(tip->centre, target->per_metre), target->low, target->high);
    const uint32_t home = find_home(target, &range);
    if (home != ASH__NOWHERE) {
        if (tip->sample == 0 && tip->only) {
            add_point(scan, tip, 0, tip->centre, *tip->only, 0, home);
        } else if (tip->sample == 0) {
            add_exit(scan, tip, home);
        }
        return false;
    }

    for (int32_t z = range.first.at[2] & ~3; z <= range.last.at[2]; z += 4) {
        const uint64_t layers = cells_in(&range, 2, z);

        for (int32_t y = range.first.at[1] & ~3; y <= range.last.at[1]; y += 4) {
            const uint64_t rows = layers & cells_in(&range, 1, y);

            for (int32_t x = range.first.at[0] & ~3; x <= range.last.at[0]; x += 4) {
                touch_brick(scan, tip, &range, (const int32_t[]){x, y, z},
                            rows & cells_in(&range, 0, x), reach);
            }
        }
    }
    return true;
}

static void sweep(probing *scan, probe *tip, v4 travel) {
    const ash__clearance *clearance = &scan->target->clearance;
    const float length = v4_length(travel);
    const uint32_t samples =
        1 + (uint32_t)ash_clamp(length / (STEP * scan->radius), 0, MAX_SAMPLES - 1);
    const float share = 1 / (float)samples;
    const float reach = scan->radius + scan->margin + ASH_MIN(length * share, scan->radius);

    ash__manifold_fit(scan->manifold);
    tip->first_point = scan->manifold->count;
    tip->step = v4_scale(travel, share);

    for (uint32_t i = 0; i < samples; i++) {
        tip->sample = (float)i;
        tip->centre = v4_along(tip->start, tip->step, tip->sample);

        const bool is_near = !clearance->near || is_marked(clearance, clearance->near,
                                                           on_map(scan->target, tip->centre));
        if (is_near && !sample(scan, tip, reach)) {
            return;
        }
    }
}

static ASH__HOT void sweep_travel(probing *scan, probe *tip) {
    sweep(scan, tip, ash__motion_at(&scan->travel, tip->start));
}

/* ---- A shape's probes ---- */

static ASH__HOT v4 in_target(const probing *scan, v4 own_point) {
    return v4_add(scan->corner, ash__frame_apply(&scan->axes, own_point));
}

static ASH__HOT uint32_t probe_name(const probing *scan, uint32_t place, uint32_t number) {
    return scan->salt + 2 * (32 * place + number) + scan->side;
}

static v4 edge_extent(const probing *scan, uint32_t axis) {
    return v4_abs(v4_scale(scan->axes.axes[axis], scan->own->pitch.at[axis] / 2));
}

/* A cell that is wider than a probe has one at each open vertex, and along each open edge. */
static void probe_wide_cell(probing *scan, uint32_t place, bool with_edges) {
    const ash__collider *own = scan->own;
    const uint32_t faces =
        ash__open_faces(&own->bricks[place / ASH__BRICK_CELLS], place % ASH__BRICK_CELLS);
    const v4 middle = ash__cell_middle(own, place);
    const v4 inset = v4_sub(v4_scale(own->pitch, 0.5F), v4_all(scan->radius));

    for (uint32_t left = ash__open_vertices(faces); left; left &= left - 1) {
        const uint32_t vertex = ash__lowest_bit(left);
        const v4 outward = ash__outward(ash__vertex_faces(vertex));

        sweep_travel(scan, &(probe){in_target(scan, v4_add(middle, v4_mul(inset, outward))),
                                    .place = place, .name = probe_name(scan, place, vertex),
                                    .is_sphere = true});
    }

    for (uint32_t left = with_edges ? ash__open_edges(faces) : 0; left; left &= left - 1) {
        const uint32_t edge = ash__lowest_bit(left);
        const v4 start = in_target(scan, v4_add(middle, v4_mul(inset, ash__edge_outward(edge))));

        sweep_travel(scan, &(probe){start, edge_extent(scan, edge / 4), place,
                                    probe_name(scan, place, 8 + edge), .edges = 1U << edge,
                                    .faces = faces});
    }
}

/* What the bricks of one shape have in common. */
typedef struct brick_plan {
    bool with_edges;
    bool is_snug; /* A cell is as wide as a probe, so its sphere and capsules share a centre. */
    bool culls_bricks; /* The clearance maps reach far enough for the travel. */
    bool culls_cells;
    ash__frame cell_axes; /* From the shape's cells to the target's map. */
    v4 first_cell;
    v4 extents[8]; /* By the set of axes along which a cell has edges. */
} brick_plan;

static ASH__HOT void probe_snug_cell(probing *scan, const brick_plan *plan, uint32_t place) {
    const ash__features *brick = &scan->own->bricks[place / ASH__BRICK_CELLS];
    const uint32_t faces = ash__open_faces(brick, place % ASH__BRICK_CELLS);
    const uint32_t edges = plan->with_edges ? ash__open_edges(faces) : 0;
    const uint32_t axes = (edges % 16 != 0) + 2U * (edges / 16 % 16 != 0) + 4U * (edges >= 256);
    probe tip;

    tip.start = in_target(scan, ash__cell_middle(scan->own, place));
    tip.extent = plan->extents[axes];
    tip.place = place;
    tip.name = probe_name(scan, place, 0);
    tip.is_sphere = brick->corners >> place % ASH__BRICK_CELLS & 1;
    tip.edges = edges;
    tip.faces = faces;
    tip.only = NULL;
    sweep_travel(scan, &tip);
}

static ASH__HOT void probe_brick(probing *scan, const brick_plan *plan, uint32_t number,
                                 uint64_t cells) {
    const ash__features *brick = &scan->own->bricks[number];
    const ash__clearance *clearance = &scan->target->clearance;

    cells &= plan->with_edges ? brick->edges : brick->corners;
    if (!cells) {
        return;
    }

    const v4 first = v4_add(plan->first_cell, ash__frame_apply(&plan->cell_axes, brick->corner));
    const v4 middle = v4_add(first, ash__frame_apply(&plan->cell_axes, v4_all(1.5F)));
    if (plan->culls_bricks && !is_marked(clearance, clearance->far, middle)) {
        return;
    }

    for (; cells; cells &= cells - 1) {
        const uint32_t cell = ash__lowest_bit(cells);
        const v4 at = v4_add(first, ash__frame_apply(&plan->cell_axes, ash__cell_offsets[cell]));

        if (plan->culls_cells && !is_marked(clearance, clearance->near, at)) {
            continue;
        }
        if (plan->is_snug) {
            probe_snug_cell(scan, plan, ASH__BRICK_CELLS * number + cell);
        } else {
            probe_wide_cell(scan, ASH__BRICK_CELLS * number + cell, plan->with_edges);
        }
    }
}

/* A box in a collider's space. */
typedef struct region {
    v4 middle;
    v4 half_size;
} region;

static void plan_bricks(const probing *scan, const region *where, brick_plan *plan) {
    const ash__collider *own = scan->own;
    const ash__collider *target = scan->target;
    const float travel = v4_length(ash__motion_at(&scan->travel, in_target(scan, where->middle))) +
                         v4_length(scan->travel.angular) * v4_length(where->half_size);
    const float reach = scan->radius + scan->margin + travel;

    plan->is_snug = v4_most(own->pitch) == 2 * scan->radius;
    plan->first_cell = on_map(target, in_target(scan, v4_scale(own->pitch, 0.5F)));
    plan->extents[0] = v4_all(0);

    for (uint32_t axis = 0; axis < 3; axis++) {
        plan->cell_axes.axes[axis] =
            v4_mul(v4_scale(scan->axes.axes[axis], own->pitch.at[axis]), target->per_metre);

        for (uint32_t set = 0; set < 1U << axis; set++) {
            plan->extents[set + (1U << axis)] = v4_max(plan->extents[set], edge_extent(scan, axis));
        }
    }

    const bool has_maps = target->clearance.near && plan->is_snug;
    plan->culls_cells = has_maps && reach < target->pitch.at[0];
    plan->culls_bricks = has_maps && reach + 5.6F * scan->radius < 4 * target->pitch.at[0];
}

static void probe_region(probing *scan, const region *where, bool with_edges) {
    cell_range range;
    if (!find_range(scan->own, where->middle, where->half_size, &range)) {
        return;
    }

    brick_plan plan;
    plan.with_edges = with_edges;
    plan_bricks(scan, where, &plan);

    for (int32_t z = range.first.at[2] & ~3; z <= range.last.at[2]; z += 4) {
        const uint64_t layers = cells_in(&range, 2, z);

        for (int32_t y = range.first.at[1] & ~3; y <= range.last.at[1]; y += 4) {
            const uint64_t rows = layers & cells_in(&range, 1, y);

            for (int32_t x = range.first.at[0] & ~3; x <= range.last.at[0]; x += 4) {
                probe_brick(scan, &plan, ash__brick_at(&scan->own->index, x, y, z),
                            rows & cells_in(&range, 0, x));
            }
        }
    }
}

/* A wheel is a sphere that sweeps down the length of its spring, and rests on the first it meets.
 */
static void probe_wheels(probing *scan, const ash__chassis *chassis) {
    const ash__collider *own = scan->own;
    const v4 *up = &scan->axes.axes[2];
    ash__manifold *manifold = scan->manifold;

    for (uint32_t i = 0; chassis && chassis->rolls && i < own->wheel_count; i++) {
        const v4 hub = v4_along(ash__cell_middle(own, own->wheels[i]), v4_make(0, 0, 1),
                                scan->radius - own->radius);
        probe tip = {in_target(scan, hub), .place = own->wheels[i], .is_sphere = true, .only = up};

        sweep(scan, &tip, v4_scale(*up, -chassis->reach));
        while (manifold->count > tip.first_point) {
            ash__point *spring = &manifold->points[--manifold->count];

            spring->separation -= chassis->reach;
            spring->key = ash__spring_key(scan->side, i);
            spring->kind = scan->side ? ASH__SECOND_SPRING : ASH__FIRST_SPRING;
            ash__manifold_add_spring(manifold, spring);
        }
    }
}

/* ---- Pairs ---- */

static void start_probing(probing *scan, ash__manifold *manifold, const ash__placement *own,
                          const ash__placement *target, float radius) {
    const ash__frame back = ash__frame_transpose(&target->axes);
    const v4 drift =
        v4_sub(ash__motion_at(&own->travel, v4_sub(target->corner, own->centre)),
               ash__motion_at(&target->travel, v4_sub(target->corner, target->centre)));

    scan->manifold = manifold;
    scan->place = target;
    scan->target = target->collider;
    scan->own = own->collider;
    scan->radius = radius;
    scan->margin = ASH_MIN(ASH__MARGIN, 0.3F * radius);

    scan->back = back;
    scan->axes = ash__frame_mul(&back, &own->axes);
    scan->corner = ash__frame_apply(&back, v4_sub(own->corner, target->corner));
    scan->travel.linear = ash__frame_apply(&back, drift);
    scan->travel.angular =
        ash__frame_apply(&back, v4_sub(own->travel.angular, target->travel.angular));
    scan->known_edges = 0;
}

/* Narrows a region of the target to what the other's region comes near. False if that is nothing.
 */
static bool narrow(const probing *scan, const region *own, region *target) {
    const v4 middle = in_target(scan, own->middle);
    const float slack = scan->margin + v4_length(scan->travel.angular) * v4_length(own->half_size);
    const v4 extent = v4_add(v4_add(ash__frame_extent(&scan->axes, own->half_size), v4_all(slack)),
                             v4_abs(ash__motion_at(&scan->travel, middle)));

    const v4 low = v4_max(v4_sub(middle, extent), v4_sub(target->middle, target->half_size));
    const v4 high = v4_min(v4_add(middle, extent), v4_add(target->middle, target->half_size));

    *target = (region){v4_scale(v4_add(low, high), 0.5F), v4_scale(v4_sub(high, low), 0.5F)};
    return v4_least(target->half_size) >= 0;
}

/* Edges come from blocks before a box, and from the smaller blocks. */
static uint32_t side_with_edges(const ash__collider *first, const ash__collider *second) {
    const bool is_box = !first->clearance.near;

    return is_box != !second->clearance.near ? is_box
                                             : v4_most(second->pitch) < v4_most(first->pitch);
}

void ash__probe_shapes(ash__manifold *manifold, const ash__placement places[2], uint32_t salt) {
    const float radius = ASH_MIN(places[0].collider->radius, places[1].collider->radius);
    probing scans[2];
    region regions[2];

    for (uint32_t side = 0; side < 2; side++) {
        const ash__collider *collider = places[side].collider;

        start_probing(&scans[side], manifold, &places[side], &places[!side], radius);
        scans[side].side = side;
        scans[side].salt = salt;
        probe_wheels(&scans[side], places[side].chassis);
        regions[side] = (region){ash__collider_middle(collider), ash__collider_half_size(collider)};
    }

    for (uint32_t round = 0; round < 6; round++) {
        if (!narrow(&scans[round % 2], &regions[round % 2], &regions[1 - round % 2])) {
            return;
        }
    }

    const uint32_t edgy = side_with_edges(places[0].collider, places[1].collider);
    probe_region(&scans[0], &regions[0], edgy == 0);
    probe_region(&scans[1], &regions[1], edgy == 1);
}

void ash__probe_peaks(ash__manifold *manifold, const ash__placement *body, const ash__peak *peaks,
                      uint32_t count) {
    const ash__placement ground = {.axes = ash__frame_of(ash_quat_identity())};
    probing scan;

    start_probing(&scan, manifold, &ground, body, body->collider->radius);
    scan.side = 1;

    for (uint32_t i = 0; i < count; i++) {
        const v4 into = v4_scale(ash__frame_apply(&scan.back, peaks[i].normal), -1);

        sweep_travel(&scan,
                     &(probe){in_target(&scan, peaks[i].centre), .name = 2 * peaks[i].name + 1,
                              .is_sphere = true, .only = &into});
    }
}
