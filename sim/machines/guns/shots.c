/* shots.c: judges shots, flies shells, and tells of hits and kills. Hitscan is one stretch, and a
 * shell one a tick, each from where the last ended, so nothing lies between two. */
#include "sim/machines/guns/shots.h"

#include "sim/machines/guns/ballistics.h"
#include "sim/machines/machines/queries.h"
#include "sim/machines/machines/state.h"

ASH_DEFINE(ash_shell, ASH_REPLICATED);
ASH_DEFINE(ash__shell_owner, 0);
ASH_DEFINE(ash_hit_event, 0);
ASH_DEFINE(ash_kill_event, 0);

/* Rounding can leave the point of a hit just outside what it hit. */
#define LEAST_RADIUS (1.0F / 256)

/* Long enough for a client to draw the end of its flight. */
#define LINGER_SECONDS 0.5F

typedef struct shots {
    ASH_LIST(ash_hit_event) hits; /* Of the running tick, on an authority. */
    ash_query dead;
} shots;

/* ---- Hits ---- */

/* The source of some damage may be a shell that stands in for its shooter: see fly_one. */
static ash_entity shooter_behind(const ash_world *world, ash_entity source) {
    const ash_shell *shell = ash_get(world, source, ash_shell);
    return shell ? shell->shooter : source;
}

static void report_hit(ash_world *world, const ash_hit_event *event) {
    shots *self = ash_module_get(world, &ash__shots_module);

    if (!ash_world_settings(world)->replica &&
        !ash_list_push(ash_world_allocator(world), &self->hits, *event)) {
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

    *hit = (ash_hit){
        .entity = shot->target, .block = ASH_NO_BLOCK, .point = point, .point_now = point};
    return true;
}

static ash_status burst(ash_world *world, const ash_shell *shot, const ash_hit *hit) {
    /* A client cannot foresee a hit on a wreck, which the server may have cleared away by then. */
    const ash_machine *machine = ash_get(world, hit->entity, ash_machine);
    if (machine && machine->wrecked && ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    if (hit->entity.bits) {
        const ash_entity shooter = shooter_behind(world, shot->shooter);
        report_hit(world, &(ash_hit_event){shooter, hit->entity, hit->block, hit->point});
        ASH_TRY(ash__is_shapeless(world, hit->entity)
                    ? ash_damage(world, hit->entity, shot->damage, shot->shooter)
                    : ASH_OK);
    }

    const ash_blast blast = {.centre = hit->point_now,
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

static ash_vec3 place_after(const ash_shell *shell, float seconds) {
    return ash__flight_at(&(ash__flight){shell->from, shell->velocity, shell->drop, 0}, seconds);
}

bool ash_shell_at(const ash_world *world, const ash_shell *shell, double tick, ash_vec3 *position) {
    const float seconds = (float)(tick - (double)shell->tick) * ash_tick_seconds(world);

    *position = place_after(shell, ash_clamp(seconds, 0, shell->seconds));
    return seconds >= 0 && seconds < shell->seconds;
}

/* It writes by handle, so that a shell in flight is not stamped. */
static void fly_one(ash_world *world, ash_entity entity, const ash_shell *shell) {
    const float start = (float)(ash_tick(world) - shell->tick) * ash_tick_seconds(world);
    const float end = ASH_MIN(start + ash_tick_seconds(world), shell->seconds);
    if (start >= shell->seconds + LINGER_SECONDS && !ash_world_settings(world)->replica) {
        ash_despawn(world, entity);
    }
    if (shell->landed || !(start < end)) {
        return;
    }

    ash_ray ray = {place_after(shell, start), place_after(shell, end)};
    const float length = ash_vec3_distance(ray.from, ray.to);

    /* Scores go to the owner and team of the damage's source, so a shell whose shooter has been
     * despawned becomes that source itself. */
    const bool stands_in = !ash_alive(world, shell->shooter) && !ash_world_settings(world)->replica;
    ash_shell shot = *shell;
    shot.shooter = stands_in ? entity : shell->shooter;
    if (!ash__shot_judge(world, &shot, &ray, end - start, true)) {
        return;
    }

    ash_shell *spent = ash_edit(world, entity, ash_shell);
    const float share = ash_clamp(ash_vec3_distance(ray.from, ray.to) / length, 0, 1);
    spent->seconds = ash_lerp(start, end, share);
    spent->landed = true;

    if (stands_in) {
        const ash__shell_owner *owner = ash_get(world, entity, ash__shell_owner);
        ash_require(world, ash_set(world, entity, ash_owner, {owner ? owner->player : 0}));
        ash_require(world, ash_set(world, entity, ash_team, {shot.team}));
    }
}

static void fly(ash_iter *it) {
    const ash_shell *shell = ash_read(it, ash_shell);

    ASH_EACH(it, row) {
        fly_one(it->world, it->entities[row], &shell[row]);
    }
}

/* ---- Kills ---- */

static void report_kills(ash_iter *system) {
    shots *self = system->user;

    for (ash_iter it = ash_iterate(system->world, self->dead); ash_next(&it);) {
        const ash_health *health = ash_read(&it, ash_health);

        ASH_EACH(&it, row) {
            const ash_entity source = health[row].attacker;
            const ash_entity victim = it.entities[row];

            ash_emit(it.world, ash_kill_event,
                     {shooter_behind(it.world, source), victim, ash_owner_of(it.world, source),
                      ash_owner_of(it.world, victim)});
        }
    }
    self->hits.count = 0;
}

/* ---- The part ---- */

static void destroy(ash_world *world, void *memory) {
    shots *self = memory;
    ash_list_release(ash_world_allocator(world), &self->hits);
}

const ash_module ash__shots_module = {
    .name = "machines.shots",
    .size = sizeof(shots),
    .components =
        ASH_COMPONENTS(ash_shell, ash__shell_owner, ash_spawn_key, ash_hit_event, ash_kill_event),
    .queries =
        ASH_QUERIES(ASH_QUERY(shots, dead, .terms = {ASH_READ(ash_dead), ASH_READ(ash_health)})),
    .systems = ASH_SYSTEMS({.name = "machines.kills",
                            .run = report_kills,
                            .phase = ASH_CREATE,
                            .after = {"health.apply"}},
                           {.name = "machines.shells",
                            .run = fly,
                            .query.terms = {ASH_READ(ash_shell)},
                            .phase = ASH_CLEANUP,
                            .role = ASH_PREDICTED,
                            .before = {"machines.blast"}}),
    .destroy = destroy,
};
