/* movement.c: takes each mover one step towards its aim, out of its neighbours and along walls.
 * A mover reads the others only from a survey taken before anyone steps, and writes only itself,
 * so the result does not depend on the order of rows or on threads. */
#include "sim/ai/movement_private.h"
#include "sim/base/install_private.h"

static const ash_mover default_mover = {.speed = 4, .radius = 0.4F};
ASH_COMPONENT_WITH(ash_mover, 0, &default_mover, ASH_FIELD(ash_mover, speed),
                   ASH_FIELD(ash_mover, radius), ASH_FIELD(ash_mover, state),
                   ASH_FIELD(ash_mover, order), ASH_FIELD(ash_mover, range),
                   ASH_FIELD_AS(ash_mover, goal, ASH_F32), ASH_FIELD_AS(ash_mover, aim, ASH_F32),
                   ASH_FIELD(ash_mover, aimed), ASH_FIELD(ash_mover, rested));

/* On a walker that a post has hindered, or strangers against a wall: where it was, and when. */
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

/* The most of its step that strangers can take from a walker, so that no two crowds lock. */
static const float most_hindrance = 0.75F;

/* A walker goes round a post at this share of their radii, and so stays in touch with it. */
static const float ring_share = 0.99F;

typedef struct movement {
    ash_query movers;
    ash_spatial *survey;
    const ash_pathfinder *finder;
    float largest_radius;
    float tick_seconds;
    uint16_t settle_ticks;
} movement;

static void destroy(ash_world *world, void *self) {
    (void)world;
    ash_spatial_destroy(((movement *)self)->survey);
}

static const ash_extension movement_extension = {
    .name = "movement", .size = sizeof(movement), .destroy = destroy};

/* ---- The survey ---- */

static ash_spatial_point point_of(ash_entity entity, ash_vec3 position, const ash_mover *mover) {
    const ash__mover_body packed = {mover->radius, mover->order};
    ash_spatial_point point = {.x = position.x, .y = position.y, .entity = entity};

    point.layers |= mover->state == ASH_MOVE_WALKING ? ASH__WALKING : 0;
    point.layers |= mover->state == ASH_MOVE_ARRIVED ? ASH__ARRIVED : 0;
    point.layers |= mover->speed > 0 ? 0 : ASH__FIXED;
    memcpy(&point.value, &packed, sizeof packed);
    return point;
}

static ash_status fill_survey(ash_world *world, movement *self) {
    ash_spatial_clear(self->survey);
    self->largest_radius = 0;
    self->finder = NULL;
    uint64_t layers = 0;

    for (ash_iter it = ash_iterate(world, self->movers); ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_mover *mover = ash_read(&it, ash_mover);
        ASH_EACH(&it, row) {
            const ash_spatial_point point =
                point_of(it.entities[row], transform[row].position, &mover[row]);
            ASH_TRY(ash_spatial_add(self->survey, &point));
            self->largest_radius = ASH_MAX(mover[row].radius, self->largest_radius);
            layers |= point.layers;
        }
    }

    if (layers & ASH__WALKING) {
        ASH_TRY(ash__paths_regions(world, &self->finder));
    }
    return ash_spatial_build(self->survey, self->largest_radius > 0 ? 2 * self->largest_radius : 1);
}

static void survey(ash_iter *it) {
    movement *self = it->user;
    const uint64_t rate = ash_world_settings(it->world)->tick_rate;
    self->tick_seconds = ash_tick_seconds(it->world);
    self->settle_ticks = (uint16_t)ASH_MIN(rate * SETTLE_SECONDS, UINT16_MAX);

    ash_require(it->world, fill_survey(it->world, self));
}

/* ---- Separation ---- */

/* What a mover's neighbours do to it this tick. */
typedef struct contacts {
    ash_vec3 from_own_order;
    ash_vec3 from_strangers;
    ash_vec3 from_posts;
    ash__post post; /* The first that a walker has yet to pass, or else any that it touches. */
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
    if (other & ASH__FIXED) {
        return 1;
    }
    if (walking == ((other & ASH__WALKING) != 0)) {
        return 0.4F;
    }
    return walking ? 0.25F : 0.55F;
}

static void touch_post(const ash__walker *walker, ash__post post, contacts *found) {
    if (found->post.entity.bits == 0 ||
        ash__post_is_passed(&found->post, walker->position, walker->mover->aim)) {
        found->post = post;
    }
}

static void touch(const ash__walker *walker, const ash_spatial_point *other, contacts *found) {
    const ash_mover *mover = walker->mover;
    const ash__mover_body theirs = ash__body_of(other);

    const ash_vec3 offset = {walker->position.x - other->x, walker->position.y - other->y, 0};
    const float distance = ash_vec3_length(offset);
    const float radii = mover->radius + theirs.radius;
    const bool walking = mover->state == ASH_MOVE_WALKING;
    const float tolerated =
        walking || (other->layers & ASH__WALKING) ? 0 : radii * tolerated_overlap;
    if (!(radii - distance > tolerated)) {
        return;
    }

    const bool own_order = mover->order != 0 && mover->order == theirs.order;
    const ash_vec3 away = distance > 1e-6F ? ash_vec3_scale(offset, 1 / distance)
                                           : parting_line(walker->entity, other->entity);
    const float push = (radii - distance) * share_of(walking, other->layers);
    ash_vec3 *sum = own_order ? &found->from_own_order : &found->from_strangers;
    if (walking && (other->layers & ASH__FIXED)) {
        const ash_vec3 centre = {other->x, other->y, walker->position.z};
        touch_post(walker, (ash__post){other->entity, centre, radii * ring_share}, found);
        sum = &found->from_posts;
    }

    *sum = ash_vec3_add(*sum, ash_vec3_scale(away, push));
    found->touches_arrived |= own_order && (other->layers & ASH__ARRIVED);
    found->touches_walker |= (other->layers & ASH__WALKING) != 0;
}

static contacts contacts_of(const movement *self, const ash__walker *walker) {
    const bool at_rest = walker->mover->rested >= self->settle_ticks;
    const ash_spatial_area area = {.x = walker->position.x,
                                   .y = walker->position.y,
                                   .radius = walker->mover->radius + self->largest_radius,
                                   .layers = at_rest ? ASH__WALKING : 0};
    const ash_spatial_point *near[MAX_NEIGHBOURS];
    const uint32_t count = ash_spatial_within(self->survey, &area, near, MAX_NEIGHBOURS);

    contacts found = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (near[i]->entity.bits != walker->entity.bits) {
            touch(walker, near[i], &found);
        }
    }
    return found;
}

/* ---- Walking ---- */

/* Strangers in the way turn a walker aside: to the side that it already leans to, or when they
 * meet head on to its right, so that both pass. */
static ASH__HOT ash_vec3 stride_of(const ash__walker *walker, const contacts *found, ash_vec3 aim,
                                   float reach) {
    const ash_vec3 way = {aim.x - walker->position.x, aim.y - walker->position.y, 0};
    const float distance = ash_vec3_length(way);
    if (!(distance > 1e-6F)) {
        return ash_vec3_add(found->from_own_order, found->from_strangers);
    }

    const ash_vec3 ahead = ash_vec3_scale(way, 1 / distance);
    const ash_vec3 right = {ahead.y, -ahead.x, 0};
    const float wanted = ASH_MIN(distance, reach);
    const float hindrance =
        ash_clamp(-ash_vec3_dot(found->from_strangers, ahead), 0, wanted * most_hindrance);
    const float lean = ash_vec3_dot(found->from_strangers, right);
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

    const ash_vec3 along[2] = {{to.x, from.y, from.z}, {from.x, to.y, from.z}};
    const size_t longer = fabsf(step.y) > fabsf(step.x);
    walker->mover->aimed = ASH_MIN(walker->mover->aimed, 2);
    if (ash__ground_walkable(ground, from, along[longer])) {
        return along[longer];
    }
    return ash__ground_walkable(ground, from, along[1 - longer]) ? along[1 - longer] : from;
}

/* Notes where a hindered walker is, once a second. It has stalled when it has covered less than the
 * share of its way that strangers must leave it, and it stays so until a second passes unhindered.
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

/* Pushes can balance for ever against a post or a wall, so one that has stalled heeds none. */
static ASH__RARE ash_vec3 creep(const ash__walker *walker, float reach) {
    const ash_vec3 aim = walker->mover->aim;
    const ash_vec3 way = {aim.x - walker->position.x, aim.y - walker->position.y, 0};
    return slide(walker, capped(way, reach * (1 - most_hindrance)));
}

/* Where neither side is clear, the post turns the walker aside as a stranger would. */
static ASH__RARE ash_vec3 pass_post(const ash__walker *walker, contacts found, float reach) {
    ash_mover *mover = walker->mover;
    ash_vec3 next;
    const bool goes_round = !ash__post_is_passed(&found.post, walker->position, mover->aim) &&
                            ash__way_round(walker, &found.post, &next);
    if (!goes_round) {
        found.from_strangers = ash_vec3_add(found.from_strangers, found.from_posts);
        next = mover->aim;
    }

    /* A side is chosen for one aim, so it looks for no other on the way round. */
    mover->aimed = goes_round ? ASH_MAX(mover->aimed, 2) : mover->aimed;
    return slide(walker, capped(stride_of(walker, &found, next, reach), reach));
}

/* True when a post stands on the goal, and the walker has come as near as that allows. */
static bool is_stopped_by_post(const ash__walker *walker, const ash__post *post) {
    const ash_mover *mover = walker->mover;
    const float depth = post->ring - (mover->range > 0 ? mover->range : mover->radius);

    return post->entity.bits != 0 && depth > 0 && ash__within(mover->goal, post->centre, depth) &&
           ash__within(mover->aim, mover->goal, 2 * mover->radius) &&
           ash__post_is_passed(post, walker->position, mover->goal);
}

static ash_vec3 walk_one(const movement *self, const ash__walker *walker) {
    ash_mover *mover = walker->mover;
    const contacts found = contacts_of(self, walker);
    if (mover->state == ASH_MOVE_WALKING) {
        const bool is_there = found.touches_arrived || is_stopped_by_post(walker, &found.post);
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
    if (walking && found.post.entity.bits != 0) {
        return has_stalled(walker) ? creep(walker, reach) : pass_post(walker, found, reach);
    }

    const ash_vec3 step = walking ? stride_of(walker, &found, mover->aim, reach)
                                  : ash_vec3_add(found.from_own_order, found.from_strangers);
    if (step.x == 0 && step.y == 0) {
        return walker->position;
    }

    const ash_vec3 stride = capped(step, reach);
    const ash_vec3 end = slide(walker, stride);
    const bool is_pushed = found.from_strangers.x != 0 || found.from_strangers.y != 0;
    if (!walking || !is_pushed) {
        return end;
    }

    const bool met_wall =
        end.x != walker->position.x + stride.x || end.y != walker->position.y + stride.y;
    const bool is_watched = met_wall || ash_has(walker->world, walker->entity, ash__stall);
    return is_watched && has_stalled(walker) ? creep(walker, reach) : end;
}

static void walk(ash_iter *it) {
    ash_transform *transform = ash_write(it, ash_transform);
    ash_mover *mover = ash_write(it, ash_mover);
    ash_path *path = ash_write(it, ash_path);
    ash__ground ground;
    const bool has_terrain = ash__ground_of(it->world, &ground);

    const movement *self = it->user;
    ash__walker walker = {.world = it->world,
                          .ground = has_terrain ? &ground : NULL,
                          .finder = self->finder,
                          .survey = self->survey,
                          .largest_radius = self->largest_radius};

    ASH_EACH(it, row) {
        walker.entity = it->entities[row];
        walker.position = transform[row].position;
        walker.mover = &mover[row];
        walker.path = &path[row];
        transform[row].position = walk_one(self, &walker);
    }
}

static void equip(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_add(it->world, it->entities[row], ash_path);
        ash_add(it->world, it->entities[row], ash_waypoint);
    }
}

ash_status ash_move(ash_world *world, ash_entity entity, const ash_move_desc *desc) {
    if (!ash_extension_get(world, &movement_extension)) {
        return ASH_INVALID;
    }
    if (desc && !(isfinite(desc->goal.x) && isfinite(desc->goal.y))) {
        return ASH_INVALID;
    }

    ash_mover *mover = ash_edit(world, entity, ash_mover);
    if (!mover) {
        return ash_alive(world, entity) ? ASH_NOT_FOUND : ASH_STALE;
    }

    /* A chase keeps its aim and its path, and anything else starts afresh. */
    const bool nudged = desc && mover->state == ASH_MOVE_WALKING && desc->order == mover->order &&
                        ash__within(desc->goal, mover->goal, 2 * mover->radius);
    const ash_transform *transform = ash_get(world, entity, ash_transform);
    if (!nudged && transform) {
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

static ash_status add_systems(ash_world *world, movement *self, uint32_t piece_rows,
                              ash_error *err) {
    const ash_system_desc systems[] = {
        {.name = "movement.equip",
         .run = equip,
         .query.terms = {ASH_READ(ash_mover), ASH_NONE(ash_path)},
         .after = {"paths.find"}},
        {.name = "movement.survey", .run = survey, .user = self, .after = {"movement.equip"}},
        {.name = "movement.walk",
         .run = walk,
         .user = self,
         .query.terms = {ASH_WRITE(ash_transform), ASH_WRITE(ash_mover), ASH_WRITE(ash_path)},
         .after = {"movement.survey"},
         .piece_rows = piece_rows},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(systems); i++) {
        ASH_TRY(ash__system_ensure(world, &systems[i], err));
    }
    return ASH_OK;
}

ash_status ash_movement_install(ash_world *world, const ash_movement_desc *desc, ash_error *err) {
    const ash_system_desc *added = ash__system_find(world, "movement.walk");
    if (desc && added && added->piece_rows != desc->piece_rows) {
        return ash__settings_too_late("movement", err);
    }

    ASH_TRY(ash_paths_install(world, NULL, err));
    movement *self = ash_extension_add(world, &movement_extension);
    if (!self) {
        return ash_no_memory(err);
    }

    ASH_TRY(ash_floats_check(err));
    ASH_TRY(ash__register_all(world, err, ASH_ID(ash_transform), ASH_ID(ash_mover),
                              ASH_ID(ash__stall)));
    if (!self->survey) {
        const ash_allocator allocator = ash_world_settings(world)->allocator;
        self->survey = ash_spatial_create(&(ash_spatial_desc){allocator}, err);
    }
    if (!self->survey) {
        return ASH_NO_MEMORY;
    }

    const ash_query_desc movers = {.terms = {ASH_READ(ash_transform), ASH_READ(ash_mover)}};
    ASH_TRY(ash__query_ensure(world, &movers, &self->movers, err));
    return add_systems(world, self, desc ? desc->piece_rows : 0, err);
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_movement_install(world, NULL, err);
}

const ash_module ash_movement_module = {.name = "movement", .setup = set_up_by_hand};
