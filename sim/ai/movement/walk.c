/* walk.c: takes each mover one step towards its aim, out of its neighbours and along walls. A mover
 * reads the others only from a broad phase that is built before anyone steps, and writes only
 * itself, so the result does not depend on threads.
 *
 * A walker is a mover that is on its way, and an obstacle is a mover of speed 0. "Others" are
 * movers that do not share a walker's order. */
#include "sim/ai/movement/steer.h"

#include "sim/ai/movement/pilot.h"
#include "sim/ai/paths/queue.h"
#include "sim/base/motion_private.h"
#include "sim/machines/machines.h"

/* On a walker that an obstacle has hindered, or others against a wall: where it was, and when. */
typedef struct ash__stall {
    uint64_t tick;
    ash_vec3 position;
    bool stalled;
} ash__stall;
ASH_COMPONENT(ash__stall, ASH_SPARSE, ASH_FIELD(ash__stall, tick),
              ASH_FIELD_AS(ash__stall, position, ASH_F32), ASH_FIELD(ash__stall, stalled));

enum {
    MAX_NEIGHBOURS = 24, /* Bounds the cost of a pile. */
    SETTLE_SECONDS = 5   /* Then a stopped mover is still, even in a crowd that has no room. */
};

/* Stopped movers leave alone an overlap below this share of their radii, and so come to rest. */
static const float tolerated_overlap = 0.1F;

/* The most of its step that others can take from a walker, so that no two crowds lock. */
static const float most_hindrance = 0.75F;

/* A walker goes round an obstacle at this share of their radii, and so stays in touch with it. */
static const float ring_share = 0.99F;

typedef struct movement {
    ash_movement_desc settings;
    ash_query movers;
    ash_spatial *broad_phase;
    const ash_pathfinder *finder;
    float largest_radius;
    float tick_seconds;
    uint16_t settle_ticks;
} movement;

/* ---- The broad phase ---- */

/* The layers of the broad phase. */
enum { WALKING = 1 << 0, ARRIVED = 1 << 1, FIXED = 1 << 2 };

/* What the `value` of a point in the broad phase holds. */
typedef struct body {
    float radius;
    uint32_t order;
} body;

static body body_of(const ash_spatial_point *point) {
    body unpacked;
    memcpy(&unpacked, &point->value, sizeof unpacked);
    return unpacked;
}

static ash_spatial_point point_of(ash_entity entity, ash_vec3 position, const ash_mover *mover) {
    const body packed = {mover->radius, mover->order};
    ash_spatial_point point = {.x = position.x, .y = position.y, .entity = entity};

    point.layers |= mover->state == ASH_MOVE_WALKING ? WALKING : 0;
    point.layers |= mover->state == ASH_MOVE_ARRIVED ? ARRIVED : 0;
    point.layers |= mover->speed > 0 ? 0 : FIXED;
    memcpy(&point.value, &packed, sizeof packed);
    return point;
}

static ash_status build_broad_phase(ash_world *world, movement *self) {
    ash_spatial_clear(self->broad_phase);
    self->largest_radius = 0;
    self->finder = NULL;
    uint64_t layers = 0;

    for (ash_iter it = ash_iterate(world, self->movers); ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_mover *mover = ash_read(&it, ash_mover);
        ASH_EACH(&it, row) {
            const ash_spatial_point point =
                point_of(it.entities[row], transform[row].position, &mover[row]);
            ASH_TRY(ash_spatial_add(self->broad_phase, &point));
            self->largest_radius = ASH_MAX(mover[row].radius, self->largest_radius);
            layers |= point.layers;
        }
    }

    /* Pieces cannot bring the regions up to date, so that is done here, and only if one may ask. */
    if (layers & WALKING) {
        ASH_TRY(ash__paths_regions(world, &self->finder));
    }
    return ash_spatial_build(self->broad_phase,
                             self->largest_radius > 0 ? 2 * self->largest_radius : 1);
}

static void survey(ash_iter *it) {
    movement *self = it->user;
    const uint64_t rate = ash_world_settings(it->world)->tick_rate;
    self->tick_seconds = ash_tick_seconds(it->world);
    self->settle_ticks = (uint16_t)ASH_MIN(rate * SETTLE_SECONDS, UINT16_MAX);

    ash_require(it->world, build_broad_phase(it->world, self));
}

/* ---- Going round obstacles ----
 *
 * Paths know nothing of obstacles, and an obstacle never gives way, so a push alone can pin a
 * walker between it and a wall. The walker follows a ring of fixed points instead, on a side that
 * is clear all the way round. Because the points are fixed, each tick chooses the same side with
 * nothing remembered. */

typedef struct obstacle {
    ash_entity entity;
    ash_vec3 centre;
    float ring; /* How far from the centre the walker goes round. */
} obstacle;

static ash_vec3 over_ground(ash_vec3 from, ash_vec3 to) {
    return ash_vec3_make(to.x - from.x, to.y - from.y, 0);
}

enum { RING_POINTS = 16 };

/* As shares of the radius: half the gap between two points, and how near counts as on one. */
static const float half_gap = 0.2F;
static const float on_point = 0.02F;

/* A sine is the cosine of three quarters of a turn later. */
static ash_vec3 ring_direction(uint32_t index) {
    static const float cosines[RING_POINTS] = {
        1,  0.92388F,  0.70711F,  0.38268F,  0, -0.38268F, -0.70711F, -0.92388F,
        -1, -0.92388F, -0.70711F, -0.38268F, 0, 0.38268F,  0.70711F,  0.92388F};

    return ash_vec3_make(cosines[index % RING_POINTS], cosines[(index + 12) % RING_POINTS], 0);
}

/* True when going on round the obstacle would bring a walker at `point` no nearer its aim. */
static bool is_passed(const obstacle *fixed, ash_vec3 point, ash_vec3 aim) {
    const float aim_to_ring = fabsf(ash_vec3_length(over_ground(fixed->centre, aim)) - fixed->ring);

    return ash_vec3_dot(over_ground(point, aim), over_ground(fixed->centre, point)) >= 0 ||
           ash__within(point, aim, aim_to_ring + half_gap * fixed->ring);
}

static bool is_clear(const ash__walker *walker, ash_vec3 from, ash_vec3 to) {
    return !walker->ground || ash__ground_walkable(walker->ground, from, to);
}

typedef struct probe {
    const obstacle *fixed;
    ash_vec3 point;
    float radius;
} probe;

static bool is_in_the_way(void *user, const ash_spatial_point *other) {
    const probe *at = user;

    return other->entity.bits != at->fixed->entity.bits &&
           ash__within(at->point, ash_vec3_make(other->x, other->y, 0),
                       at->radius + body_of(other).radius);
}

static bool meets_another_obstacle(const ash__walker *walker, const obstacle *fixed,
                                   ash_vec3 point) {
    probe at = {fixed, point, walker->mover->radius};
    const ash_spatial_area area = {.x = point.x,
                                   .y = point.y,
                                   .radius = at.radius + walker->largest_radius,
                                   .layers = FIXED,
                                   .accept = is_in_the_way,
                                   .user = &at};
    const ash_spatial_point *other = NULL;

    return ash_spatial_within(walker->broad_phase, &area, &other, 1) > 0;
}

/* Returns the first point of the ring that lies ahead of a direction from its centre. */
static uint32_t first_point(ash_vec3 direction, bool clockwise) {
    uint32_t nearest = 0;
    for (uint32_t i = 1; i < RING_POINTS; i++) {
        if (ash_vec3_dot(direction, ring_direction(i)) >
            ash_vec3_dot(direction, ring_direction(nearest))) {
            nearest = i;
        }
    }

    const float turn = ash_vec3_cross(direction, ring_direction(nearest)).z;
    if (clockwise) {
        return turn < -on_point ? nearest : nearest + RING_POINTS - 1;
    }
    return turn > on_point ? nearest : nearest + 1;
}

/* Follows the ring until the obstacle is passed, and gives its first point. */
static bool side_is_clear(const ash__walker *walker, const obstacle *fixed, bool clockwise,
                          ash_vec3 *next) {
    const ash_vec3 aim = walker->mover->aim;
    ash_vec3 from = walker->position;
    uint32_t index = first_point(ash_vec3_normalize(over_ground(fixed->centre, from)), clockwise);

    for (uint32_t passed = 0; passed < RING_POINTS; passed++) {
        const ash_vec3 to =
            ash_vec3_add(fixed->centre, ash_vec3_scale(ring_direction(index), fixed->ring));
        if (!is_clear(walker, from, to) || meets_another_obstacle(walker, fixed, to)) {
            return false;
        }

        *next = passed == 0 ? to : *next;
        if (is_passed(fixed, to, aim)) {
            return is_clear(walker, to, aim);
        }
        from = to;
        index += clockwise ? RING_POINTS - 1 : 1;
    }
    return false;
}

/* Gives the next point on the way round, or returns false if both sides are barred. */
static bool way_round(const ash__walker *walker, const obstacle *fixed, ash_vec3 *next) {
    const bool clockwise_is_shorter = ash_vec3_cross(over_ground(fixed->centre, walker->position),
                                                     over_ground(fixed->centre, walker->mover->aim))
                                          .z < 0;

    return side_is_clear(walker, fixed, clockwise_is_shorter, next) ||
           side_is_clear(walker, fixed, !clockwise_is_shorter, next);
}

/* ---- Separation ---- */

/* What a mover's neighbours do to it this tick. */
typedef struct contacts {
    ash_vec3 from_own_order;
    ash_vec3 from_others;
    ash_vec3 from_obstacles;
    obstacle fixed; /* The first that a walker has yet to pass, or else any that it touches. */
    bool touches_arrived; /* One of its own order. */
    bool touches_walker;
} contacts;

static ash_vec3 capped(ash_vec3 vector, float length) {
    const float squared = ash_vec3_dot(vector, vector);

    return squared > length * length ? ash_vec3_scale(vector, length / sqrtf(squared)) : vector;
}

/* Two movers on the very same spot part along a line that depends on who they are. */
static ash_vec3 parting_line(ash_entity self, ash_entity other) {
    const uint64_t bits = ash__mix(self.bits + other.bits);
    const float x = (float)(bits & 255) - 127.5F;
    const float y = (float)(bits >> 8 & 255) - 127.5F;
    const float sign = self.bits < other.bits ? 1.0F : -1.0F;

    return ash_vec3_scale(ash_vec3_make(x, y, 0), sign / sqrtf(x * x + y * y));
}

/* The share of an overlap that this mover gives way by. Those who stand yield to those who walk. */
static float share_of(bool walking, uint64_t other) {
    if (other & FIXED) {
        return 1;
    }
    if (walking == ((other & WALKING) != 0)) {
        return 0.4F;
    }
    return walking ? 0.25F : 0.55F;
}

static void touch_obstacle(const ash__walker *walker, obstacle fixed, contacts *found) {
    if (found->fixed.entity.bits == 0 ||
        is_passed(&found->fixed, walker->position, walker->mover->aim)) {
        found->fixed = fixed;
    }
}

/* Adds the push of one neighbour. Pushes are summed by source, because a walker treats each source
 * differently. The test is written so that a NaN counts as no contact. */
static void touch(const ash__walker *walker, const ash_spatial_point *other, contacts *found) {
    const ash_mover *mover = walker->mover;
    const body theirs = body_of(other);

    const ash_vec3 offset = {walker->position.x - other->x, walker->position.y - other->y, 0};
    const float distance = ash_vec3_length(offset);
    const float radii = mover->radius + theirs.radius;
    const bool walking = mover->state == ASH_MOVE_WALKING;
    const float tolerated = walking || (other->layers & WALKING) ? 0 : radii * tolerated_overlap;
    if (!(radii - distance > tolerated)) {
        return;
    }

    const bool own_order = mover->order != 0 && mover->order == theirs.order;
    const ash_vec3 away = distance > 1e-6F ? ash_vec3_scale(offset, 1 / distance)
                                           : parting_line(walker->entity, other->entity);
    const float push = (radii - distance) * share_of(walking, other->layers);
    ash_vec3 *sum = own_order ? &found->from_own_order : &found->from_others;
    if (walking && (other->layers & FIXED)) {
        const ash_vec3 centre = {other->x, other->y, walker->position.z};
        touch_obstacle(walker, (obstacle){other->entity, centre, radii * ring_share}, found);
        sum = &found->from_obstacles;
    }

    *sum = ash_vec3_add(*sum, ash_vec3_scale(away, push));
    found->touches_arrived |= own_order && (other->layers & ARRIVED);
    found->touches_walker |= (other->layers & WALKING) != 0;
}

/* A mover that has come to rest heeds only walkers, which makes a settled crowd cheap and still. */
static contacts contacts_of(const movement *self, const ash__walker *walker) {
    const bool at_rest = walker->mover->rested >= self->settle_ticks;
    const ash_spatial_area area = {.x = walker->position.x,
                                   .y = walker->position.y,
                                   .radius = walker->mover->radius + self->largest_radius,
                                   .layers = at_rest ? WALKING : 0};
    const ash_spatial_point *near[MAX_NEIGHBOURS];
    const uint32_t count = ash_spatial_within(self->broad_phase, &area, near, MAX_NEIGHBOURS);

    contacts found = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (near[i]->entity.bits != walker->entity.bits) {
            touch(walker, near[i], &found);
        }
    }
    return found;
}

/* ---- Walking ---- */

/* Others in the way turn a walker aside: to the side that it already leans to, or when they
 * meet head on to its right, so that both pass. */
static ASH__HOT ash_vec3 stride_of(const ash__walker *walker, const contacts *found, ash_vec3 aim,
                                   float reach) {
    const ash_vec3 way = over_ground(walker->position, aim);
    const float distance = ash_vec3_length(way);
    if (!(distance > 1e-6F)) {
        return ash_vec3_add(found->from_own_order, found->from_others);
    }

    const ash_vec3 ahead = ash_vec3_scale(way, 1 / distance);
    const ash_vec3 right = {ahead.y, -ahead.x, 0};
    const float wanted = ASH_MIN(distance, reach);
    const float hindrance =
        ash_clamp(-ash_vec3_dot(found->from_others, ahead), 0, wanted * most_hindrance);
    const float lean = ash_vec3_dot(found->from_others, right);
    const float aside = ash_clamp(lean < 0 ? lean - hindrance : lean + hindrance, -reach, reach);

    return ash_vec3_add(
        found->from_own_order,
        ash_vec3_add(ash_vec3_scale(ahead, wanted - hindrance), ash_vec3_scale(right, aside)));
}

/* Returns where a step ends, having slid along any wall in its way. */
static ash_vec3 slide(const ash__walker *walker, ash_vec3 step) {
    const ash__ground *ground = walker->ground;
    const ash_vec3 from = walker->position;
    const ash_vec3 to = {from.x + step.x, from.y + step.y, from.z};
    if (!ground) {
        return to;
    }

    const ash_cell cell = ash_terrain_cell(&ground->terrain, from);
    if (ash__same_cell(cell, ash_terrain_cell(&ground->terrain, to)) ||
        !ash__ground_is_open(ground, cell) || ash__ground_walkable(ground, from, to)) {
        return to;
    }

    /* Otherwise it keeps one axis of the step, the longer if it can. */
    const ash_vec3 along[2] = {{to.x, from.y, from.z}, {from.x, to.y, from.z}};
    const size_t longer = fabsf(step.y) > fabsf(step.x);

    /* A wall in the way means that the aim is out of date, so another is chosen soon. */
    walker->mover->aimed = ASH_MIN(walker->mover->aimed, 2);
    if (ash__ground_walkable(ground, from, along[longer])) {
        return along[longer];
    }
    return ash__ground_walkable(ground, from, along[1 - longer]) ? along[1 - longer] : from;
}

/* Notes where a hindered walker is, once a second. It has stalled when it has covered less than the
 * share of its way that others must leave it, and it stays so until a second passes unhindered.
 */
static bool has_stalled(const ash__walker *walker) {
    const uint64_t now = ash_tick(walker->world);
    const ash__stall *last = ash_get(walker->world, walker->entity, ash__stall);
    const bool is_recent = last && now - last->tick < ash_world_settings(walker->world)->tick_rate;
    if (is_recent && !last->stalled) {
        return false;
    }

    const float least_way = walker->mover->speed * (1 - most_hindrance);
    const bool stalled =
        is_recent || (last && ash__within(walker->position, last->position, least_way));
    ash_set(walker->world, walker->entity, ash__stall, {now, walker->position, stalled});
    return stalled;
}

/* Pushes can balance for ever against an obstacle or a wall, so one that has stalled heeds none. */
static ASH__RARE ash_vec3 creep(const ash__walker *walker, float reach) {
    const ash_vec3 way = over_ground(walker->position, walker->mover->aim);
    return slide(walker, capped(way, reach * (1 - most_hindrance)));
}

/* Where neither side is clear, the obstacle turns the walker aside as any other would. */
static ASH__RARE ash_vec3 pass_obstacle(const ash__walker *walker, contacts found, float reach) {
    ash_mover *mover = walker->mover;
    ash_vec3 next;
    const bool goes_round = !is_passed(&found.fixed, walker->position, mover->aim) &&
                            way_round(walker, &found.fixed, &next);
    if (!goes_round) {
        found.from_others = ash_vec3_add(found.from_others, found.from_obstacles);
        next = mover->aim;
    }

    /* A side is chosen for one aim, so it looks for no other on the way round. */
    mover->aimed = goes_round ? ASH_MAX(mover->aimed, 2) : mover->aimed;
    return slide(walker, capped(stride_of(walker, &found, next, reach), reach));
}

/* True when an obstacle stands on the goal, and the walker has come as near as that allows. */
static bool is_stopped_by_obstacle(const ash__walker *walker, const obstacle *fixed) {
    const ash_mover *mover = walker->mover;
    const float depth = fixed->ring - (mover->range > 0 ? mover->range : mover->radius);

    return fixed->entity.bits != 0 && depth > 0 && ash__within(mover->goal, fixed->centre, depth) &&
           ash__within(mover->aim, mover->goal, 2 * mover->radius) &&
           is_passed(fixed, walker->position, mover->goal);
}

/* Returns where the mover ends this tick. Arrival spreads by touch, a tick at a time, because
 * neighbours are read as they were before anyone stepped. */
static ash_vec3 walk_one(const movement *self, const ash__walker *walker) {
    ash_mover *mover = walker->mover;
    const contacts found = contacts_of(self, walker);
    if (mover->state == ASH_MOVE_WALKING) {
        const bool is_there = found.touches_arrived || is_stopped_by_obstacle(walker, &found.fixed);
        mover->state = is_there ? ASH_MOVE_ARRIVED : ash__steer(walker);
        if (mover->state != ASH_MOVE_WALKING) {
            walker->path->state = ASH_PATH_NONE;
        }
    }

    const bool walking = mover->state == ASH_MOVE_WALKING;
    if (walking || found.touches_walker) {
        mover->rested = 0;
    } else if (mover->rested < self->settle_ticks) {
        mover->rested++;
    }

    const float reach = mover->speed * self->tick_seconds;
    if (!(reach > 0)) {
        return walker->position;
    }
    if (walking && found.fixed.entity.bits != 0) {
        return has_stalled(walker) ? creep(walker, reach) : pass_obstacle(walker, found, reach);
    }

    const ash_vec3 step = walking ? stride_of(walker, &found, mover->aim, reach)
                                  : ash_vec3_add(found.from_own_order, found.from_others);
    if (step.x == 0 && step.y == 0) {
        return walker->position;
    }

    const ash_vec3 stride = capped(step, reach);
    const ash_vec3 end = slide(walker, stride);
    const bool is_pushed = found.from_others.x != 0 || found.from_others.y != 0;
    if (!walking || !is_pushed) {
        return end;
    }

    /* Only a walker that is pushed against a wall can be pinned, so only that one is watched. */
    const bool met_wall =
        end.x != walker->position.x + stride.x || end.y != walker->position.y + stride.y;
    const bool is_watched = met_wall || ash_has(walker->world, walker->entity, ash__stall);
    return is_watched && has_stalled(walker) ? creep(walker, reach) : end;
}

/* Keeps a walker as high above the ground as it was before its step. */
static void follow_ground(const ash_ground *surface, ash_vec3 from, ash_vec3 *to) {
    to->z += ash_ground_height(surface, *to, NULL) - ash_ground_height(surface, from, NULL);
}

static void walk(ash_iter *it) {
    ash_transform *transform = ash_write(it, ash_transform);
    ash_mover *mover = ash_write(it, ash_mover);
    ash_path *path = ash_write(it, ash_path);
    ash__ground ground;
    const bool has_terrain = ash__ground_of(it->world, &ground);

    /* Only a solid can be hit, so the others are spared the cost of the heights. */
    const bool is_solid = ash_read(it, ash_solid) != NULL;
    const ash_ground surface = ash_ground_get(it->world);

    const movement *self = it->user;
    ash__walker walker = {.world = it->world,
                          .ground = has_terrain ? &ground : NULL,
                          .finder = self->finder,
                          .broad_phase = self->broad_phase,
                          .largest_radius = self->largest_radius};

    ASH_EACH(it, row) {
        walker.entity = it->entities[row];
        walker.position = transform[row].position;
        walker.mover = &mover[row];
        walker.path = &path[row];
        transform[row].position = walk_one(self, &walker);
        if (is_solid) {
            follow_ground(&surface, walker.position, &transform[row].position);
        }
    }
}

/* A mover needs a path to write to, and a parallel piece cannot add one in time. */
static void equip(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_add(it->world, it->entities[row], ash_path);
        ash_add(it->world, it->entities[row], ash_waypoint);
    }
}

/* ---- Orders ---- */

ash_status ash_move(ash_world *world, ash_entity entity, const ash_move_desc *desc) {
    const ash_module *module = ash__module_to_move(world, entity);
    if (!ash_module_get(world, module)) {
        /* A stop that has no effect is no mistake. */
        if (desc) {
            (void)ash_module_require(world, &ash_movement_module, "ash_move");
        }
        return ASH_INVALID;
    }
    if (desc && !(isfinite(desc->goal.x) && isfinite(desc->goal.y))) {
        return ASH_INVALID;
    }
    if (module == &ash__pilot_module) {
        return ash__pilot_order(world, entity, desc);
    }

    const ash_transform *transform = ash_get(world, entity, ash_transform);
    ash_mover *mover = transform ? ash_edit(world, entity, ash_mover) : NULL;
    if (!mover) {
        return ash_alive(world, entity) ? ASH_NOT_FOUND : ASH_STALE;
    }

    /* A chase keeps its aim and its path, and anything else starts afresh. */
    const bool nudged = desc && mover->state == ASH_MOVE_WALKING && desc->order == mover->order &&
                        ash__within(desc->goal, mover->goal, 2 * mover->radius);
    if (!nudged) {
        ash_path *path = ash_edit(world, entity, ash_path);
        if (path) {
            path->state = ASH_PATH_NONE;
        }
        mover->aim = transform->position;
        mover->aimed = 0;
    }

    mover->state = desc ? ASH_MOVE_WALKING : ASH_MOVE_IDLE;
    if (desc) {
        mover->goal = desc->goal;
        mover->range = desc->range;
        mover->order = desc->order;
        mover->rested = 0;
    }

    const bool forgets_stall = !nudged && ash_has(world, entity, ash__stall);
    return forgets_stall ? ash_remove(world, entity, ash__stall) : ASH_OK;
}

/* ---- The module ---- */

ASH_COMPONENT(ash_movement_desc, 0, ASH_FIELD(ash_movement_desc, piece_rows));

static ash_status set_up(ash_world *world, void *memory, ash_error *err) {
    movement *self = memory;
    ASH_TRY(ash_floats_check(err));

    const ash_spatial_desc desc = {.allocator = *ash_world_allocator(world), .short_range = true};
    self->broad_phase = ash_spatial_create(&desc, err);
    return self->broad_phase ? ASH_OK : ASH_NO_MEMORY;
}

/* The other two systems are serial. */
static void set_piece_rows(const void *self, ash_system_desc *system) {
    system->piece_rows = system->run == walk ? ((const movement *)self)->settings.piece_rows : 0;
}

static void destroy(ash_world *world, void *self) {
    (void)world;
    ash_spatial_destroy(((movement *)self)->broad_phase);
}

#define WALKER_TERMS ASH_NONE(ash_machine), ASH_NONE(ash__template)

const ash_module ash_movement_module = {
    .name = "movement",
    .needs = ASH_NEEDS(&ash_paths_module, &ash__pilot_module),
    .size = sizeof(movement),
    .settings = ASH_ID(ash_movement_desc),
    .components = ASH_COMPONENTS(ash_transform, ash_mover, ash__stall, ash__template),
    .queries = ASH_QUERIES(ASH_QUERY(
        movement, movers,
        .terms = {ASH_READ(ash_transform), ASH_READ(ash_mover), ASH_NONE(ash__template)})),
    .setup = set_up,
    .systems =
        ASH_SYSTEMS({.name = "movement.equip",
                     .run = equip,
                     .query.terms = {ASH_READ(ash_mover), ASH_NONE(ash_path), WALKER_TERMS},
                     .after = {"paths.find"}},
                    {.name = "movement.survey", .run = survey, .after = {"movement.equip"}},
                    {.name = "movement.walk",
                     .run = walk,
                     .query.terms = {ASH_WRITE(ash_transform), ASH_WRITE(ash_mover),
                                     ASH_WRITE(ash_path), ASH_OPTIONAL(ash_solid), WALKER_TERMS},
                     .after = {"movement.survey"}}),
    .adjust = set_piece_rows,
    .destroy = destroy,
};

ash_status ash_movement_install(ash_world *world, const ash_movement_desc *desc, ash_error *err) {
    return ash_install(world, &ash_movement_module, desc, err);
}
