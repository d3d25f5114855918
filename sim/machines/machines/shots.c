/* shots.c: judges shots, flies shells, and tells of hits and kills. Hitscan is one stretch, and a
 * shell one a tick, each from where the last ended, so nothing lies between two. */
#include "sim/machines/machines/shots.h"

#include "sim/machines/machines/ballistics.h"
#include "sim/machines/machines/queries.h"
#include "sim/machines/machines/state.h"

ASH_DEFINE(ash_shell, ASH_REPLICATED);
ASH_DEFINE(ash_hit_event, 0);
ASH_DEFINE(ash_kill_event, 0);

/* Rounding can leave the point of a hit just outside what it hit. */
#define LEAST_RADIUS (1.0F / 256)

/* The hits whose damage "health.apply" has yet to see. They give a kill's event its block, and no
 * state depends on them. */
typedef struct shots {
    ASH_LIST(ash_hit_event) hits;
    ash_query dead;
} shots;

/* ---- Hits ---- */

static void report_hit(ash_world *world, const ash_hit_event *event) {
    shots *self = ash_module_get(world, &ash__shots_module);

    if (!ash_list_push(ash_world_allocator(world), &self->hits, *event)) {
        ash_require(world, ASH_NO_MEMORY);
    } else if (ash_ticking(world)) {
        ash_emit(world, ash_hit_event, *event);
    } else {
        ash_publish(ash_world_bus(world), ash_hit_event, *event);
    }
}

const ash_hit_event *ash__hits(const ash_world *world, uint32_t *count) {
    const shots *self = ash_module_get(world, &ash__shots_module);

    *count = self->hits.count;
    return self->hits.items;
}

/* A shot bursts where it comes closest to a target with no shape, if its blast reaches that and no
 * more than the ground stops it first. */
static bool meets_shapeless(const ash_world *world, const ash_shell *shot, const ash_ray *ray,
                            bool stopped, ash_hit *hit) {
    const ash_transform *there = ash_get(world, shot->target, ash_transform);
    if (!there || !ash__is_shapeless(world, shot->target)) {
        return false;
    }

    const ash_vec3 along = ash_vec3_sub(ray->to, ray->from);
    const float closest =
        ash_vec3_dot(ash_vec3_sub(there->position, ray->from), along) / ash_vec3_dot(along, along);
    const float end = stopped ? hit->fraction : 1;
    if (closest > end + LEAST_RADIUS && !(stopped && !hit->entity.bits && hit->normal.z > 0)) {
        return false;
    }

    const ash_vec3 point = ash_vec3_lerp(ray->from, ray->to, ash_clamp(closest, 0, end));
    if (!(ash_vec3_distance(point, there->position) <= shot->blast_radius + LEAST_RADIUS)) {
        return false;
    }

    *hit = (ash_hit){.entity = shot->target, .block = ASH_NO_BLOCK, .point = point};
    return true;
}

static ash_status burst(ash_world *world, const ash_shell *shot, const ash_hit *hit) {
    if (hit->entity.bits) {
        report_hit(world, &(ash_hit_event){shot->shooter, hit->entity, hit->block, hit->point});
        ASH_TRY(ash__is_shapeless(world, hit->entity)
                    ? ash_damage(world, hit->entity, shot->damage, shot->shooter)
                    : ASH_OK);
    }

    const ash_blast blast = {.centre = hit->point,
                             .radius = ash_clamp(shot->blast_radius, LEAST_RADIUS, FLT_MAX),
                             .damage = shot->damage,
                             .spared_team = shot->team,
                             .source = shot->shooter,
                             .push = shot->push};
    return ash_blast_raise(world, &blast);
}

bool ash__shot_judge(ash_world *world, const ash_shell *shot, ash_ray *ray, float seconds,
                     bool ground) {
    const ash_hit_filter filter = ash__shot_filter(shot, ground);
    ash_hit hit;

    const bool stopped = ash__sweep_ray(world, ray, seconds, &filter, &hit);
    if (!meets_shapeless(world, shot, ray, stopped, &hit) && !stopped) {
        return false;
    }

    ray->to = hit.point;
    if (burst(world, shot, &hit) == ASH_NO_MEMORY) {
        ash_require(world, ASH_NO_MEMORY);
    }
    return true;
}

/* ---- Shells ---- */

static void fly(ash_iter *it) {
    const ash_shell *shell = ash_read(it, ash_shell);
    ash_transform *transform = ash_write(it, ash_transform);
    ash_velocity *velocity = ash_write(it, ash_velocity);
    const float seconds = ash_tick_seconds(it->world);

    ASH_EACH(it, row) {
        const ash__flight flight = {transform[row].position, velocity[row].linear, shell[row].drop,
                                    seconds};
        ash_ray ray = {flight.from, ash__flight_at(&flight, seconds)};
        const bool landed = ash__shot_judge(it->world, &shell[row], &ray, seconds, true);

        transform[row].position = ray.to;
        velocity[row].linear.z -= flight.drop * seconds;
        if (landed || ash_tick(it->world) >= shell[row].end_tick) {
            ash_despawn(it->world, it->entities[row]);
        }
    }
}

/* ---- Kills ---- */

static uint32_t last_block_hit(const shots *self, ash_entity killer, ash_entity victim) {
    for (uint32_t i = self->hits.count; i-- > 0;) {
        const ash_hit_event *hit = &self->hits.items[i];

        if (hit->target.bits == victim.bits && hit->shooter.bits == killer.bits) {
            return hit->block;
        }
    }
    return ASH_NO_BLOCK;
}

static void report_kills(ash_iter *system) {
    shots *self = system->user;

    for (ash_iter it = ash_iterate(system->world, self->dead); ash_next(&it);) {
        const ash_health *health = ash_read(&it, ash_health);

        ASH_EACH(&it, row) {
            const ash_entity killer = health[row].attacker;
            const ash_entity victim = it.entities[row];

            ash_emit(it.world, ash_kill_event,
                     {killer, victim, last_block_hit(self, killer, victim)});
        }
    }
    self->hits.count = 0;
}

/* ---- The part ---- */

static bool checkpoint(ash_world *world, void *memory, ash_sink sink) {
    const shots *self = memory;

    (void)world;
    return self->hits.count == 0 ||
           sink.put(sink.user, self->hits.items, self->hits.count * sizeof(ash_hit_event));
}

/* The list never shrinks, so what it once held fits. */
static void restore(ash_world *world, void *memory, const void *data, size_t size) {
    shots *self = memory;

    (void)world;
    self->hits.count = (uint32_t)ASH_MIN(size / sizeof(ash_hit_event), self->hits.capacity);
    if (self->hits.count > 0) {
        memcpy(self->hits.items, data, self->hits.count * sizeof(ash_hit_event));
    }
}

static void destroy(ash_world *world, void *memory) {
    shots *self = memory;
    ash_list_release(ash_world_allocator(world), &self->hits);
}

const ash_module ash__shots_module = {
    .name = "machines.shots",
    .size = sizeof(shots),
    .components = ASH_COMPONENTS(ash_shell, ash_hit_event, ash_kill_event),
    .queries =
        ASH_QUERIES(ASH_QUERY(shots, dead, .terms = {ASH_READ(ash_dead), ASH_READ(ash_health)})),
    .systems = ASH_SYSTEMS(
        {.name = "machines.kills",
         .run = report_kills,
         .phase = ASH_CREATE,
         .after = {"health.apply"}},
        {.name = "machines.shells",
         .run = fly,
         .query.terms = {ASH_READ(ash_shell), ASH_WRITE(ash_transform), ASH_WRITE(ash_velocity)},
         .phase = ASH_CLEANUP,
         .before = {"machines.blast"}}),
    .destroy = destroy,
    .checkpoint = checkpoint,
    .restore = restore,
};
