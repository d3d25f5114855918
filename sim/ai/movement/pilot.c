/* pilot.c: drives a machine where its ash_mover is bound, by working its controls as a player
 * would. It never moves a machine itself, so it is the same with a body and without.
 *
 * A few times a second the roadmap gives it an aim. On every tick it takes the heading nearest that
 * aim which runs into nobody, and a speed from which it can stop. When it stalls it backs out, or
 * has the other give way, and when that does not help the move fails. */
#include "sim/ai/movement/pilot.h"

#include "sim/ai/movement/roadmap.h"
#include "sim/ai/movement/steer.h"
#include "sim/machines/machines/driving.h"

/* clang-format off */
ASH_STRUCT(ash__pilot,
    (float, speed),       /* Of the order. 0 means all that it has. */
    (uint32_t, leg),      /* An ash__leg_kind, for the mover's aim. */
    (ash_vec3, anchor),   /* Where it last made headway, */
    (float, waited),      /* and the seconds since. */
    (ash_vec3, stall),    /* Where it last stalled, */
    (uint32_t, stalls),   /* and how many times running. */
    (ash_vec3, escape),   /* The way that it is backing out or giving way, */
    (float, escaping),    /* and for how many more seconds. */
    (bool, has_course));  /* The aim is a step towards the present goal. */
/* clang-format on */
ASH_DEFINE(ash__pilot, 0);

enum { MAX_NEIGHBOURS = 24, MAX_STALLS = 3 };

#define PLAN_SECONDS 0.25F
#define FORESIGHT_SECONDS 2.0F
#define STALL_SECONDS 1.25F
#define ESCAPE_SECONDS 1.25F
#define ELBOW_ROOM 0.12F /* Kept from other machines, as a share of the radius. */
#define BRAKING 0.8F     /* The share of its acceleration that it counts on for slowing down. */

static const ash_controls parked = {.brake = 1};

typedef struct pilots {
    ash_query all;
    ash__roadmaps maps;
} pilots;

/* One machine, as it steers. */
typedef struct driver {
    ash_world *world;
    ash_mover *mover;
    ash__pilot *pilot;
    ash__nearby self; /* Its entity, position and size. */
    ash_ground ground;
    ash__engine engine;
    float radius;
    float heading;
    float speed;  /* Along its heading. */
    float cruise; /* The most that it will do. */

    const ash__obstacle *neighbours[MAX_NEIGHBOURS];
    uint32_t neighbour_count;
} driver;

static ash_vec3 way_to(const driver *self, ash_vec3 place) {
    return ash_vec3_make(place.x - self->self.position.x, place.y - self->self.position.y, 0);
}

static float distance_to(const driver *self, ash_vec3 place) {
    return ash_vec3_length(way_to(self, place));
}

static ash_vec3 direction_of(float heading) {
    return ash_vec3_make(ash_cos(heading), ash_sin(heading), 0);
}

/* Returns the shorter turn from the machine's heading to another. */
static float turn_to(const driver *self, float heading) {
    const float turn = heading - self->heading;
    return turn - 2 * ASH_PI * floorf(turn / (2 * ASH_PI) + 0.5F);
}

/* ---- Other machines ---- */

/* Of too many, it keeps the nearest. */
static void find_neighbours(driver *self) {
    ash__nearby search = self->self;
    search.reach = 2 * self->radius + 1.5F * self->cruise * FORESIGHT_SECONDS;

    for (const ash__obstacle *other; (other = ash__nearby_next(&search));) {
        const float distance = distance_to(self, other->box.centre);
        uint32_t at = self->neighbour_count;
        self->neighbour_count += at < MAX_NEIGHBOURS;

        for (; at > 0 && distance_to(self, self->neighbours[at - 1]->box.centre) > distance; at--) {
            if (at < MAX_NEIGHBOURS) {
                self->neighbours[at] = self->neighbours[at - 1];
            }
        }
        if (at < MAX_NEIGHBOURS) {
            self->neighbours[at] = other;
        }
    }
}

/* Returns the seconds until it would run into someone, on a heading at a speed, and gives whom. */
static float time_to_crash(const driver *self, float heading, float speed, ash_entity *whom) {
    const float room = ELBOW_ROOM * self->radius;
    const ash_vec3 ahead = direction_of(heading);
    const ash_vec3 velocity = ash_vec3_scale(ahead, speed);
    const ash__footprint box = {
        self->self.position,
        {ash_vec3_scale(ahead, self->self.half.x + room),
         ash_vec3_scale(ash_vec3_make(-ahead.y, ahead.x, 0), self->self.half.y + room)}};
    float soonest = INFINITY;

    for (uint32_t i = 0; i < self->neighbour_count; i++) {
        const ash__obstacle *other = self->neighbours[i];

        /* Whoever comes from behind has to look out. */
        if (ash_vec3_dot(way_to(self, other->box.centre), velocity) <= 0) {
            continue;
        }

        const float time =
            ash__footprint_sweep(&box, ash_vec3_sub(velocity, other->velocity), &other->box);
        if (time < soonest && whom) {
            *whom = other->entity;
        }
        soonest = ASH_MIN(soonest, time);
    }
    return soonest;
}

/* The roadmap has vouched only for the line to the aim, so any other is looked at first. */
static bool leads_into_wall(const driver *self, float heading) {
    ash_transform pose = {self->self.position, ash_quat_yaw(heading)};
    const ash_vec3 stride = ash_vec3_scale(direction_of(heading), self->radius);
    const float stopping = self->speed * self->speed / (2 * self->engine.acceleration);
    const uint32_t strides = (uint32_t)ash_clamp(stopping / self->radius + 1, 1, 6);
    float height = ash_ground_height(&self->ground, pose.position, NULL);
    ash_vec3 push;

    for (uint32_t i = 0; i < strides; i++) {
        pose.position = ash_vec3_add(pose.position, stride);
        const ash__footprint box = ash__machine_footprint(&pose, self->self.half);
        const float rise = ash_ground_height(&self->ground, pose.position, NULL) - height;

        if (fabsf(rise) > ASH__GENTLE_SLOPE * self->radius ||
            ash__ground_push(&self->ground, &box, &push)) {
            return true;
        }
        height += rise;
    }
    return false;
}

/* Tries ever wider swerves, the right before the left, so that two who meet head on both pass.
 * Turning costs a little, which keeps it to the side that it has begun on. */
static float choose_heading(const driver *self, float bearing, float distance) {
    static const float swerves[] = {0,    -0.25F, 0.3F,  -0.5F, 0.6F, -0.8F,
                                    0.9F, -1.15F, 1.25F, -1.5F, 1.6F};
    const float horizon = ASH_MIN(FORESIGHT_SECONDS, distance / self->cruise);
    float best = bearing;
    float least = INFINITY;

    for (size_t i = 0; i < ASH_COUNT_OF(swerves) && fabsf(swerves[i]) < least; i++) {
        const float heading = bearing + swerves[i];
        const float time = time_to_crash(self, heading, self->cruise, NULL);
        if (i == 0 && time >= horizon) {
            break;
        }

        const float cost = fabsf(swerves[i]) + 0.4F * fabsf(turn_to(self, heading)) +
                           3 * (1 - ash_clamp(time / horizon, 0, 1));
        if (cost < least && (i == 0 || !leads_into_wall(self, heading))) {
            best = heading;
            least = cost;
        }
    }
    return best;
}

/* ---- Controls ---- */

/* Returns the speed from which it can slow to `last` within a distance. */
static float speed_for(const driver *self, float distance, float last) {
    return sqrtf(last * last + 2 * BRAKING * self->engine.acceleration * ASH_MAX(distance, 0));
}

/* Returns 1 or -1 if it must creep forwards or back before it has room to turn, and can; or 0. */
static float way_to_room(const driver *self, float turn) {
    const ash_transform turned = {self->self.position,
                                  ash_quat_yaw(self->heading + ash_clamp(turn, -0.3F, 0.3F))};
    const ash__footprint box = ash__machine_footprint(&turned, self->self.half);

    for (uint32_t i = 0; i < self->neighbour_count; i++) {
        const ash__obstacle *other = self->neighbours[i];
        if (!ash__footprint_push(&box, &other->box, &(ash_vec3){0})) {
            continue;
        }

        const bool is_ahead =
            ash_vec3_dot(way_to(self, other->box.centre), direction_of(self->heading)) > 0;
        const float heading = self->heading + (is_ahead ? ASH_PI : 0);
        const bool is_free = time_to_crash(self, heading, self->radius, NULL) > 0.25F &&
                             !leads_into_wall(self, heading);
        return !is_free ? 0 : is_ahead ? -1.0F : 1.0F;
    }
    return 0;
}

/* Turns by `turn` at up to `speed`, which is negative in reverse. */
static ash_controls controls_for(const driver *self, float turn, float speed) {
    const float sign = speed < 0 ? -1 : 1;
    const float pace = ASH_MAX(fabsf(self->speed), self->cruise / 2);
    const float room = pace * time_to_crash(self, self->heading, sign * pace, NULL);

    const float creep = fabsf(turn) > 0.5F ? way_to_room(self, turn) : 0;
    if (creep != 0) {
        return (ash_controls){creep * ASH_MIN(self->cruise, self->radius) / self->engine.top_speed,
                              0, 0};
    }

    /* It turns on the spot until it faces roughly the right way. */
    float wanted = ASH_MIN(fabsf(speed), speed_for(self, room / 2, 0));
    wanted *= ash_clamp(1.2F - 1.5F * fabsf(turn), 0, 1);

    const bool brakes = wanted == 0 || sign * self->speed > 1.1F * wanted + 0.1F;
    return (ash_controls){.throttle = brakes ? 0 : sign * wanted / self->engine.top_speed,
                          .steer = ash_clamp(3 * turn / self->engine.turn_rate, -1, 1),
                          .brake = brakes ? 1.0F : 0};
}

static float arrival_range(const driver *self) {
    return self->mover->range > 0 ? self->mover->range : self->radius / 8;
}

static ash_controls drive_to_aim(const driver *self) {
    const ash_vec3 way = way_to(self, self->mover->aim);
    const float distance = ash_vec3_length(way);
    const float to_go = distance_to(self, self->mover->goal) - arrival_range(self);
    const float heading = choose_heading(self, ash_atan2(way.y, way.x), ASH_MIN(distance, to_go));
    const float turn = turn_to(self, heading);

    const float acceleration = self->engine.acceleration;
    const float cornering =
        self->pilot->leg == ASH__LEG_LAST ? 0 : sqrtf(acceleration * self->radius);
    float speed = ASH_MIN(self->cruise, speed_for(self, distance, cornering));
    speed = ASH_MIN(speed, speed_for(self, to_go, 0.25F));

    /* Any faster, and it would circle its aim. */
    const float arc = distance / ASH_MAX(3 * fabsf(turn), 1e-3F);
    speed = ASH_MIN(speed, ASH_MIN(arc * self->engine.turn_rate, sqrtf(arc * acceleration)));
    return controls_for(self, turn, speed);
}

/* It goes forwards or in reverse, whichever is the less turning. */
static ash_controls escape(const driver *self) {
    const ash_vec3 way = self->pilot->escape;
    const float sign = ash_vec3_dot(way, direction_of(self->heading)) < 0 ? -1 : 1;

    return controls_for(self, turn_to(self, ash_atan2(sign * way.y, sign * way.x)),
                        sign * self->cruise);
}

/* ---- Stalls ---- */

static void start_escape(ash__pilot *pilot, ash_vec3 way, float seconds) {
    pilot->escape = way;
    pilot->escaping = seconds;
    pilot->waited = 0;
}

/* One that its pilot has parked gives way, and of two that are on their way the newer does. */
static bool ask_to_give_way(const driver *self) {
    const ash_vec3 way = ash_vec3_normalize(way_to(self, self->mover->aim));
    ash_entity other = ASH_NO_ENTITY;
    if (time_to_crash(self, ash_atan2(way.y, way.x), self->radius, &other) > 1.5F) {
        return false;
    }

    const ash_mover *mover = ash_get(self->world, other, ash_mover);
    const ash_controls *controls = ash_get(self->world, other, ash_controls);
    ash__pilot *pilot = ash_edit(self->world, other, ash__pilot);
    if (!mover || !controls || !pilot || !ash__engine_of(self->world, other).runs ||
        !(mover->state == ASH_MOVE_WALKING ? other.bits > self->self.machine.bits
                                           : controls->brake == parked.brake)) {
        return false;
    }

    const ash_vec3 away = way_to(self, ash_get(self->world, other, ash_transform)->position);
    start_escape(pilot, ash_vec3_add(way, ash_vec3_normalize(away)), 2 * ESCAPE_SECONDS);
    return true;
}

/* Returns false once it has stalled too often in one place. */
static bool watch_headway(const driver *self, float seconds) {
    ash__pilot *pilot = self->pilot;
    const ash_vec3 position = self->self.position;
    if (distance_to(self, pilot->anchor) > ASH_MIN(self->radius, self->cruise) / 2) {
        pilot->anchor = position;
        pilot->waited = 0;
    }

    /* Turning and gathering speed are headway of a kind, but not for ever. */
    const float spin = ash_get(self->world, self->self.machine, ash_velocity)->angular.z;
    const bool is_busy =
        fabsf(spin) > self->engine.turn_rate / 5 || fabsf(self->speed) > self->cruise / 10;
    pilot->waited += is_busy ? seconds / 4 : seconds;
    if (pilot->waited < STALL_SECONDS * ASH_MAX(1.5F / self->engine.turn_rate, 1)) {
        return true;
    }

    pilot->stalls = distance_to(self, pilot->stall) < self->radius ? pilot->stalls + 1 : 1;
    pilot->stall = position;
    pilot->waited = 0;

    /* It backs out to one side and then the other, so as not to come back the same way. */
    if (!ask_to_give_way(self) || pilot->stalls > 1) {
        const float slant = pilot->stalls % 2 ? 0.4F : -0.4F;
        start_escape(pilot, direction_of(self->heading + ASH_PI + slant), ESCAPE_SECONDS);
    }
    return pilot->stalls % MAX_STALLS != 0;
}

/* ---- One machine ---- */

static bool is_at_aim(const driver *self) {
    return distance_to(self, self->mover->aim) <= self->radius / 4;
}

/* The wait differs by entity, so that the machines of a wave do not all plan in one tick. */
static ash_status plan(const driver *self, ash__roadmaps *maps) {
    ash_mover *mover = self->mover;
    if (mover->aimed > 0 && !(self->pilot->leg == ASH__LEG_ONWARD && is_at_aim(self))) {
        mover->aimed--;
        return ASH_OK;
    }

    const bool is_under_way =
        self->pilot->has_course && distance_to(self, mover->aim) > self->radius;
    const ash__trip trip = {self->self, self->radius, mover->goal, mover->range,
                            is_under_way ? &mover->aim : NULL};
    ash__leg leg;
    ASH_TRY(ash__first_leg(self->world, maps, &trip, &leg));

    const float ticks = PLAN_SECONDS / ash_tick_seconds(self->world);
    mover->aim = leg.end;
    mover->aimed = (uint16_t)((uint32_t)ash_clamp(ticks, 0, 1e4F) + self->self.machine.bits % 4);
    self->pilot->leg = leg.kind;
    self->pilot->has_course = leg.kind == ASH__LEG_ONWARD;
    return ASH_OK;
}

static ash_move_state advance(const driver *self, ash__roadmaps *maps) {
    const ash_mover *mover = self->mover;
    if (distance_to(self, mover->goal) <= arrival_range(self)) {
        return ASH_MOVE_ARRIVED;
    }

    const bool is_plan_due = mover->aimed == 0;
    if (!(self->cruise > 0) || !ash_require(self->world, plan(self, maps))) {
        return ASH_MOVE_UNREACHABLE;
    }

    /* An order that is given again waits for the next plan, since a way may have opened. */
    if (self->pilot->leg == ASH__LEG_NONE) {
        return is_plan_due ? ASH_MOVE_UNREACHABLE : ASH_MOVE_WALKING;
    }

    const bool is_stand_in = !ash__within(mover->aim, mover->goal, 0);
    if (self->pilot->leg == ASH__LEG_LAST && is_stand_in && is_at_aim(self)) {
        return ASH_MOVE_ARRIVED;
    }
    return self->pilot->escaping > 0 || watch_headway(self, ash_tick_seconds(self->world))
               ? ASH_MOVE_WALKING
               : ASH_MOVE_UNREACHABLE;
}

static driver driver_of(ash_world *world, ash_entity entity, const ash__obstacles *obstacles,
                        ash_mover *mover, ash__pilot *pilot) {
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_transform *pose = ash_get(world, entity, ash_transform);
    const ash_vec3 half = ash__half_size(world, machine->blueprint, machine->block_size);
    driver self = {.world = world,
                   .mover = mover,
                   .pilot = pilot,
                   .ground = ash_ground_get(world),
                   .self = {obstacles, entity, pose->position, .half = half},
                   .engine = ash__engine_of(world, entity),
                   .heading = ash_quat_heading(pose->rotation)};

    /* Written back, for the walkers that keep out of its way. */
    self.radius = ash_clamp(self.mover->radius, ash__turning_radius(half), 1e9F);
    self.mover->radius = self.radius;

    self.speed =
        ash_vec3_dot(ash_get(world, entity, ash_velocity)->linear, direction_of(self.heading));
    self.cruise =
        ASH_MIN(self.engine.top_speed, self.pilot->speed > 0 ? self.pilot->speed : FLT_MAX);
    if (!(half.x > 0) || !isfinite(self.speed + ash_vec3_length(pose->position))) {
        self.cruise = 0;
    }
    return self;
}

static ash_controls steer_one(driver *self, ash__roadmaps *maps) {
    find_neighbours(self);
    if (self->mover->state == ASH_MOVE_WALKING) {
        self->mover->state = advance(self, maps);
    }

    if (self->pilot->escaping > 0) {
        self->pilot->escaping -= ash_tick_seconds(self->world);
        self->pilot->anchor = self->self.position;
        if (self->pilot->escaping > 0 && self->cruise > 0) {
            return escape(self);
        }
    }

    const bool has_way =
        self->mover->state == ASH_MOVE_WALKING && self->pilot->leg != ASH__LEG_NONE;
    return has_way ? drive_to_aim(self) : parked;
}

/* A machine with nowhere to go is left alone, so others may work its controls. */
static void steer(ash_iter *system) {
    pilots *self = system->user;
    ash_world *world = system->world;
    const ash__obstacles *obstacles = NULL;

    for (ash_iter it = ash_iterate(world, self->all); ash_next(&it);) {
        const ash_mover *mover = ash_read(&it, ash_mover);
        const ash__pilot *pilot = ash_read(&it, ash__pilot);

        ASH_EACH(&it, row) {
            if (mover[row].state != ASH_MOVE_WALKING && !(pilot[row].escaping > 0)) {
                continue;
            }

            obstacles = obstacles ? obstacles : ash__obstacles_gather(world);
            if (!obstacles) {
                ash_require(world, ASH_NO_MEMORY);
                return;
            }

            const ash_entity machine = it.entities[row];
            driver one = driver_of(world, machine, obstacles, ash_edit(world, machine, ash_mover),
                                   ash_edit(world, machine, ash__pilot));
            *ash_edit(world, machine, ash_controls) = steer_one(&one, &self->maps);
        }
    }
}

ash_status ash_move_controls(ash_world *world, ash_entity machine, const ash_move_desc *desc,
                             ash_controls *controls) {
    pilots *self = ash_module_get(world, &ash__pilot_module);
    const bool can_drive =
        self && ash_has(world, machine, ash_machine) && ash_has(world, machine, ash_transform) &&
        ash_has(world, machine, ash_velocity) && isfinite(ash_vec3_length(desc->goal));
    const ash__obstacles *obstacles = can_drive ? ash__obstacles_gather(world) : NULL;
    *controls = parked;
    if (!obstacles) {
        return can_drive ? ASH_NO_MEMORY : ASH_INVALID;
    }

    ash_mover mover = {.state = ASH_MOVE_WALKING, .range = desc->range, .goal = desc->goal};
    driver one = driver_of(world, machine, obstacles, &mover, &(ash__pilot){.speed = desc->speed});
    ASH_TRY(one.cruise > 0 ? plan(&one, &self->maps) : ASH_OK);
    *controls = steer_one(&one, &self->maps);
    return ASH_OK;
}

/* ---- Orders ---- */

/* At once where it can be, so that a stop later in the same system comes after it. */
static ash_status put(ash_world *world, ash_entity entity, const ash_component *component,
                      const void *value) {
    void *stored = ash_edit_id(world, entity, component);
    if (!stored) {
        return ash_set_id(world, entity, component, value);
    }

    memcpy(stored, value, component->size);
    return ASH_OK;
}

/* Without an ash_drive it goes at its mover's speed, and is given one if that is more than a
 * plain engine does. */
static ash_status equip(ash_world *world, ash_entity machine, float mover_speed,
                        ash__pilot *pilot) {
    if (!ash_has(world, machine, ash_drive)) {
        pilot->speed = pilot->speed > 0 ? pilot->speed : mover_speed;
        if (pilot->speed > ASH__PLAIN_TOP_SPEED || !(pilot->speed > 0)) {
            ASH_TRY(ash_set(world, machine, ash_drive, {pilot->speed}));
        }
    }
    if (!ash_has(world, machine, ash_controls)) {
        ASH_TRY(ash_set(world, machine, ash_controls, parked));
    }
    return put(world, machine, ASH_ID(ash__pilot), pilot);
}

/* For a machine whose mover came with its order in it, as from a scene or a save. */
static void equip_walkers(ash_iter *it) {
    const ash_mover *mover = ash_read(it, ash_mover);

    ASH_EACH(it, row) {
        if (mover[row].state == ASH_MOVE_WALKING) {
            ash_require(it->world,
                        equip(it->world, it->entities[row], mover[row].speed, &(ash__pilot){0}));
        }
    }
}

static ash_status stop(ash_world *world, ash_entity machine) {
    const ash_mover *mover = ash_get(world, machine, ash_mover);
    if (mover && mover->state == ASH_MOVE_WALKING && ash_has(world, machine, ash_controls)) {
        *ash_edit(world, machine, ash_controls) = parked;
    }
    if (mover) {
        ash_edit(world, machine, ash_mover)->state = ASH_MOVE_IDLE;
    }
    return ASH_OK;
}

ash_status ash__pilot_order(ash_world *world, ash_entity machine, const ash_move_desc *desc) {
    if (!desc) {
        return stop(world, machine);
    }

    const ash_mover *old_mover = ash_get(world, machine, ash_mover);
    const ash__pilot *old_pilot = ash_get(world, machine, ash__pilot);
    ash_mover mover = old_mover ? *old_mover : *(const ash_mover *)ASH_ID(ash_mover)->initial;
    ash__pilot pilot = old_pilot ? *old_pilot : (ash__pilot){0};

    /* A chase keeps its plan until the next is due, and so does an order that is only repeated. */
    const bool was_direct = pilot.leg == ASH__LEG_LAST && ash__within(mover.aim, mover.goal, 0);
    if (!ash__within(desc->goal, mover.goal, mover.radius / 4) || mover.state == ASH_MOVE_IDLE) {
        mover.aimed = 0;
        pilot.has_course = false;
    } else if (was_direct) {
        mover.aim = desc->goal;
    }

    mover.state = ASH_MOVE_WALKING;
    mover.goal = desc->goal;
    mover.range = desc->range;
    mover.order = desc->order;
    pilot.speed = desc->speed;
    ASH_TRY(equip(world, machine, mover.speed, &pilot));
    return put(world, machine, ASH_ID(ash_mover), &mover);
}

/* ---- The module ---- */

static void destroy(ash_world *world, void *self) {
    ash__roadmaps_release(ash_world_allocator(world), &((pilots *)self)->maps);
}

const ash_module ash__pilot_module = {
    .name = "movement.pilot",
    .needs = ASH_NEEDS(&ash__obstacles_module),
    .size = sizeof(pilots),
    .components = ASH_COMPONENTS(ash_mover, ash__pilot),
    .queries = ASH_QUERIES(ASH_QUERY(pilots, all,
                                     .terms = {ASH_READ(ash_mover), ASH_READ(ash__pilot),
                                               ASH_READ(ash_machine), ASH_READ(ash_transform),
                                               ASH_READ(ash_velocity), ASH_READ(ash_controls)})),
    .systems = ASH_SYSTEMS(
        {.name = "movement.board",
         .run = equip_walkers,
         .query.terms = {ASH_READ(ash_mover), ASH_READ(ash_machine), ASH_NONE(ash__pilot)},
         .phase = ASH_CREATE},
        {.name = "movement.steer",
         .run = steer,
         .before = {"?motion.integrate"},
         .after = {"?tree.tick"}}),
    .destroy = destroy,
    .forget = destroy,
};
