/* terrain.c: a body against the ground. Its vertices, and points along its edges, are tested
 * against the surface; and the surface's peaks against its blocks, or they would pierce a flat
 * hull. Each cell of wall is a box, closed where the wall goes on. */
#include "sim/physics/physics/terrain.h"

#include "sim/physics/physics/probe.h"

enum { MAX_EDGE_SAMPLES = 64, PEAK_BATCH = 64 };

/* A wheel that is deeper in the ground than this has no spring, which would launch its machine. */
#define BURIED_DEPTH 0.25F

/* The ground around a body. Positions are in the pair's space. */
typedef struct site {
    ash__manifold *manifold;
    const ash_ground *ground;
    v4 origin;
    const ash__placement *body;

    float travel; /* The furthest that any of its points goes. */
    v4 low;       /* The bounds of all that it may touch. */
    v4 high;
    int32_t first[2]; /* The cells whose middles lie around that. */
    int32_t last[2];

    float top;   /* Of the surface there. */
    float slope; /* No less than its steepest. */
} site;

static site site_of(ash__manifold *manifold, const ash_ground *ground, v4 origin,
                    const ash__placement *body) {
    const v4 half_size = ash__collider_half_size(body->collider);
    const v4 middle = ash__placed(body, ash__collider_middle(body->collider));
    const float radius = v4_length(half_size) + v4_length(v4_sub(middle, body->centre));
    site here = {manifold, ground, origin, body,
                 .travel =
                     v4_length(body->travel.linear) + v4_length(body->travel.angular) * radius};

    const float slack = here.travel + ASH__MARGIN + body->chassis->reach;
    const v4 extent = v4_add(ash__frame_extent(&body->axes, half_size), v4_all(slack));
    here.low = v4_sub(middle, extent);
    here.high = v4_add(middle, extent);

    for (uint32_t axis = 0; axis < 2; axis++) {
        const float start = origin.at[axis] - (axis ? ground->y : ground->x);
        const float end = (float)(axis ? ground->rows : ground->columns) - 1;

        here.first[axis] =
            (int32_t)ash_clamp((start + here.low.at[axis]) / ground->cell_size - 0.5F, 0, end);
        here.last[axis] =
            (int32_t)ash_clamp((start + here.high.at[axis]) / ground->cell_size + 0.5F, 0, end);
    }
    return here;
}

static v4 cell_middle(const site *here, int32_t x, int32_t y, float z) {
    const ash_ground *ground = here->ground;

    return v4_sub(v4_make(ground->x + ((float)x + 0.5F) * ground->cell_size,
                          ground->y + ((float)y + 0.5F) * ground->cell_size, z),
                  here->origin);
}

static uint32_t cell_name(const site *here, int32_t x, int32_t y) {
    return (uint32_t)x + (uint32_t)y * (uint32_t)here->ground->columns;
}

/* ---- The surface ---- */

static void survey(site *here) {
    const ash_ground *ground = here->ground;
    float rise[2] = {0, 0};
    float top = -INFINITY;

    for (int32_t y = here->first[1]; y <= here->last[1]; y++) {
        float before = 0;

        for (int32_t x = here->first[0]; x <= here->last[0]; x++) {
            const float height = ground->cell(ground, x, y).height;
            const float beside =
                y > here->first[1] ? ground->cell(ground, x, y - 1).height : height;

            top = ASH_MAX(top, height);
            rise[0] = ASH_MAX(rise[0], x > here->first[0] ? fabsf(height - before) : 0);
            rise[1] = ASH_MAX(rise[1], fabsf(height - beside));
            before = height;
        }
    }

    here->top = top - here->origin.at[2];
    here->slope = sqrtf(rise[0] * rise[0] + rise[1] * rise[1]) / ground->cell_size;
}

/* Returns how far a point is above the surface. `normal` may be NULL. */
static ASH__HOT float height_above(const site *here, v4 point, v4 *normal) {
    ash_vec3 up = {0, 0, 1};
    const float surface =
        here->slope == 0 ? here->top
                         : ash_ground_height(here->ground, v4_vec3(v4_add(here->origin, point)),
                                             normal ? &up : NULL) -
                               here->origin.at[2];
    if (normal) {
        *normal = v4_of(up);
    }
    return point.at[2] - surface;
}

/* Says whether a sphere is sure to stay off the surface. */
static ASH__HOT bool stays_clear(const site *here, v4 centre, float radius) {
    const float reach = radius + here->travel + ASH__MARGIN;

    return centre.at[2] - reach > here->top ||
           (here->slope > 0 &&
            height_above(here, centre, NULL) > reach * sqrtf(1 + here->slope * here->slope));
}

static ASH__HOT void add_point(const site *here, v4 point, v4 normal, float separation,
                               uint32_t place, uint32_t feature) {
    ash__manifold *manifold = here->manifold;

    ash__manifold_fit(manifold);
    manifold->points[manifold->count++] = (ash__point){
        point, normal, separation, ash__point_key(2 * place, feature), {place, 0}, ASH__RIGID};
}

static ASH__HOT void touch_point(const site *here, v4 point, uint32_t place, uint32_t number) {
    const v4 travel = ash__motion_at(&here->body->travel, v4_sub(point, here->body->centre));
    v4 normal;
    const float gap = height_above(here, point, &normal) * normal.at[2];
    const float opening = v4_dot(travel, normal);

    if (gap + ASH_MIN(opening, 0) < ASH__MARGIN) {
        add_point(here, point, normal, gap, place, 2 * number);
    }
    if (here->slope == 0 || here->travel < ASH__MARGIN) {
        return;
    }

    /* The point may run into a steeper triangle than the one that it is over now. */
    v4 ahead;
    const float last_gap = height_above(here, v4_add(point, travel), &ahead) * ahead.at[2];
    const float first_gap = last_gap - v4_dot(travel, ahead);
    if (last_gap < 0 && first_gap > 0 && v4_dot(ahead, normal) < 0.99F) {
        add_point(here, point, ahead, first_gap, place, 2 * number + 1);
    }
}

/* A ridge can only meet an edge between its ends, so edges are sampled at a quarter of a cell. */
static void touch_edges(const site *here, const ash__frame *half, v4 middle, uint32_t place,
                        uint32_t faces) {
    for (uint32_t left = ash__open_edges(faces); left; left &= left - 1) {
        const uint32_t edge = ash__lowest_bit(left);
        const v4 centre = v4_add(middle, ash__frame_apply(half, ash__edge_outward(edge)));
        const float cells = here->body->collider->pitch.at[edge / 4] / here->ground->cell_size;
        const uint32_t count = (uint32_t)ash_clamp(4 * cells + 0.5F, 1, MAX_EDGE_SAMPLES);

        for (uint32_t i = 0; i < count; i++) {
            const float along = (float)(2 * i + 1) / (float)count - 1;

            touch_point(here, v4_along(centre, half->axes[edge / 4], along), place,
                        8 + MAX_EDGE_SAMPLES * edge + i);
        }
    }
}

/* One of the body's cells, as it is turned. */
typedef struct cube {
    ash__frame half; /* From its middle to those of its faces. */
    v4 vertices[8];
    float radius; /* As far as the surface is concerned. */
} cube;

static void touch_brick(const site *here, const cube *cell, uint32_t number) {
    const ash__placement *body = here->body;
    const ash__collider *collider = body->collider;
    const ash__features *brick = &collider->bricks[number];
    const v4 centre = v4_mul(v4_add(brick->corner, v4_all(2)), collider->pitch);
    const float lowest = here->top + here->travel + ASH__MARGIN;

    uint64_t cells = here->slope > 0 ? brick->edges : brick->corners;
    if (!cells || stays_clear(here, ash__placed(body, centre), 4 * cell->radius)) {
        return;
    }

    for (; cells; cells &= cells - 1) {
        const uint32_t place = ASH__BRICK_CELLS * number + ash__lowest_bit(cells);
        const v4 middle = ash__placed(body, ash__cell_middle(collider, place));
        if (stays_clear(here, middle, cell->radius)) {
            continue;
        }

        const uint32_t faces = ash__open_faces(brick, ash__lowest_bit(cells));
        for (uint32_t left = ash__open_vertices(faces); left; left &= left - 1) {
            const v4 point = v4_add(middle, cell->vertices[ash__lowest_bit(left)]);

            if (point.at[2] < lowest) {
                touch_point(here, point, place, ash__lowest_bit(left));
            }
        }
        if (here->slope > 0) {
            touch_edges(here, &cell->half, middle, place, faces);
        }
    }
}

/* Gives the bounds, in cells, of the part of the body that is low enough to touch. */
static void find_underside(const site *here, int32_t first[3], int32_t last[3]) {
    const ash__collider *collider = here->body->collider;
    const v4 rise = v4_mul(ash__frame_transpose(&here->body->axes).axes[2], collider->pitch);
    const v4 lowest = v4_min(v4_mul(rise, collider->low), v4_mul(rise, collider->high));
    const float room =
        here->top + here->travel + 2 * ASH__MARGIN - here->body->corner.at[2] - v4_sum(lowest);

    for (uint32_t axis = 0; axis < 3; axis++) {
        const float low = collider->low.at[axis];
        const float high = collider->high.at[axis];
        const float reach = rise.at[axis] == 0 ? INFINITY : room / fabsf(rise.at[axis]);

        first[axis] = (int32_t)(rise.at[axis] < 0 ? ash_clamp(high - reach, low, high - 1) : low);
        last[axis] =
            (int32_t)(rise.at[axis] < 0 ? high - 1 : ash_clamp(low + reach, low, high - 1));
    }
}

static void touch_cells(const site *here) {
    const ash__collider *collider = here->body->collider;
    cube cell;

    for (uint32_t axis = 0; axis < 3; axis++) {
        cell.half.axes[axis] = v4_scale(here->body->axes.axes[axis], collider->pitch.at[axis] / 2);
    }
    for (uint32_t vertex = 0; vertex < 8; vertex++) {
        cell.vertices[vertex] =
            ash__frame_apply(&cell.half, ash__outward(ash__vertex_faces(vertex)));
    }

    /* On level ground only height counts, and that is known exactly. */
    cell.radius = here->slope > 0 ? v4_length(collider->pitch) / 2
                                  : ash__frame_extent(&cell.half, v4_all(1)).at[2];

    int32_t first[3];
    int32_t last[3];
    find_underside(here, first, last);

    for (int32_t z = first[2] & ~3; z <= last[2]; z += 4) {
        for (int32_t y = first[1] & ~3; y <= last[1]; y += 4) {
            for (int32_t x = first[0] & ~3; x <= last[0]; x += 4) {
                touch_brick(here, &cell, ash__brick_at(&collider->index, x, y, z));
            }
        }
    }
}

/* Returns false unless the middle of the cell stands above its neighbours along both axes. */
static bool find_peak(const site *here, int32_t x, int32_t y, ash__peak *peak) {
    const ash_ground *ground = here->ground;
    const float height = ground->cell(ground, x, y).height;
    if (height - here->origin.at[2] < here->low.at[2]) {
        return false;
    }

    const float west = ash_ground_cell_at(ground, x - 1, y).height;
    const float east = ash_ground_cell_at(ground, x + 1, y).height;
    const float south = ash_ground_cell_at(ground, x, y - 1).height;
    const float north = ash_ground_cell_at(ground, x, y + 1).height;
    if (!(4 * height - (west + east + south + north) > 0.01F * ground->cell_size)) {
        return false;
    }

    peak->normal = v4_unit(v4_make(west - east, south - north, 2 * ground->cell_size));
    peak->centre =
        v4_along(cell_middle(here, x, y, height), peak->normal, -here->body->collider->radius);
    peak->name = cell_name(here, x, y);
    return true;
}

static void touch_peaks(const site *here) {
    ash__peak peaks[PEAK_BATCH];
    uint32_t count = 0;

    for (int32_t y = here->first[1]; y <= here->last[1]; y++) {
        for (int32_t x = here->first[0]; x <= here->last[0]; x++) {
            count += find_peak(here, x, y, &peaks[count]);

            if (count == PEAK_BATCH) {
                ash__probe_peaks(here->manifold, here->body, peaks, count);
                count = 0;
            }
        }
    }
    ash__probe_peaks(here->manifold, here->body, peaks, count);
}

static void touch_wheels(const site *here) {
    const ash__placement *body = here->body;
    const ash__collider *collider = body->collider;
    const v4 up = body->axes.axes[2];

    for (uint32_t i = 0; body->chassis->rolls && i < collider->wheel_count; i++) {
        const uint32_t place = collider->wheels[i];
        const v4 foot =
            v4_along(ash__placed(body, ash__cell_middle(collider, place)), up, -collider->radius);
        const v4 travel = ash__motion_at(&body->travel, v4_sub(foot, body->centre));
        v4 normal;
        const float clearance = height_above(here, foot, &normal) * normal.at[2];
        const float gap = clearance - body->chassis->reach;

        if (clearance > -BURIED_DEPTH && v4_dot(normal, up) > 0.5F &&
            ASH_MIN(gap, gap + v4_dot(travel, normal)) < 0) {
            ash__manifold_add_spring(
                here->manifold,
                &(ash__point){
                    foot, normal, gap, ash__spring_key(0, i), {place, 0}, ASH__FIRST_SPRING});
        }
    }
}

void ash__touch_surface(ash__manifold *manifold, const ash_ground *ground, v4 origin,
                        const ash__placement *body) {
    site here = site_of(manifold, ground, origin, body);

    survey(&here);
    if (here.top < here.low.at[2]) {
        return;
    }

    touch_wheels(&here);
    touch_cells(&here);
    if (here.slope > 0) {
        touch_peaks(&here);
    }
}

/* ---- Walls ---- */

/* Returns the top of the cell's wall, or minus infinity. */
static float wall_top(const site *here, int32_t x, int32_t y) {
    const ash_ground_cell cell = ash_ground_cell_at(here->ground, x, y);
    return cell.wall > 0 ? cell.height + cell.wall - here->origin.at[2] : -INFINITY;
}

/* A box that stands still, and is gone when the collider and the bricks are. */
static ash__placement place_box(ash__collider *collider, const ash__features bricks[2], v4 low,
                                v4 high) {
    ash__collider_box(collider, v4_sub(high, low), bricks);
    return (ash__placement){collider, NULL, ash__frame_of(ash_quat_identity()), .corner = low};
}

/* Widens `low` and `high` to hold the wall's box, which reaches down to well below the body. */
static void touch_wall(const site *here, int32_t x, int32_t y, float top, v4 *low, v4 *high) {
    const float half = here->ground->cell_size / 2;
    const v4 middle = cell_middle(here, x, y, 0);
    const float headroom = here->high.at[2] + here->ground->cell_size;
    const v4 corners[2] = {
        v4_make(middle.at[0] - half, middle.at[1] - half, here->low.at[2] - 2 * half),
        v4_make(middle.at[0] + half, middle.at[1] + half, ASH_MIN(top, headroom))};

    /* A neighbour hides a side if it is as high, or higher than the body. */
    const float hiding = ASH_MIN(top, here->high.at[2]);
    const ash__features bricks[2] = {
        {.solid = 1,
         .edges = 1,
         .corners = 1,
         .open = {wall_top(here, x + 1, y) < hiding, wall_top(here, x - 1, y) < hiding,
                  wall_top(here, x, y + 1) < hiding, wall_top(here, x, y - 1) < hiding,
                  top < headroom, 0}}};

    ash__collider collider;
    const ash__placement places[2] = {*here->body,
                                      place_box(&collider, bricks, corners[0], corners[1])};
    const uint32_t inside = here->manifold->inside_count;

    ash__probe_shapes(here->manifold, places, cell_name(here, x, y) * 0x2545f491U);
    if (here->manifold->inside_count > inside) {
        *low = v4_min(*low, corners[0]);
        *high = v4_max(*high, v4_make(corners[1].at[0], corners[1].at[1], top));
    }
}

void ash__touch_walls(ash__manifold *manifold, const ash_ground *ground, v4 origin,
                      const ash__placement *body, ash__overlap *overlap, float seconds) {
    const site here = site_of(manifold, ground, origin, body);
    v4 low = v4_all(FLT_MAX);
    v4 high = v4_all(-FLT_MAX);

    for (int32_t y = here.first[1]; y <= here.last[1]; y++) {
        for (int32_t x = here.first[0]; x <= here.last[0]; x++) {
            const ash_ground_cell cell = ground->cell(ground, x, y);
            const float top = cell.height + cell.wall - origin.at[2];

            if (cell.wall > 0 && top > here.low.at[2]) {
                touch_wall(&here, x, y, top, &low, &high);
            }
        }
    }

    /* The walls that it is inside are parted from it as one box, with no way out below. */
    ash__collider collider;
    ash__placement places[2] = {*body};
    if (manifold->inside_count > 0) {
        low.at[2] -= (float)ASH_WORLD_REACH;
        places[1] = place_box(&collider, NULL, low, high);
    }
    ash__manifold_part(manifold, places, overlap, seconds);
}
