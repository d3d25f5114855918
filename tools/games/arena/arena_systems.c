/* arena_systems.c: the arena's components and rules. Steering and the walls are predicted, so they
 * read only the input, the rule book and the fighter itself. All else is the server's to decide. */
#include "tools/games/arena/arena.h"

#include "sim/base/requests.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scoreboard.h"

/* A request for a fighter, raised for a player's entity. */
ASH_STRUCT(arena_spawn, (uint64_t, due_tick));

ASH_STRUCT(arena_gun, (uint64_t, ready_tick));

ASH_DEFINE(arena_rules, ASH_RULE);
ASH_DEFINE(arena_match, ASH_RESOURCE | ASH_REPLICATED);
ASH_DEFINE(arena_sticks, 0);
ASH_TAG(arena_fighter, ASH_REPLICATED);
ASH_DEFINE(arena_bolt, ASH_REPLICATED);
ASH_DEFINE(arena_spawn, 0);
ASH_DEFINE(arena_gun, 0);

/* Returns 0 for someone who has left, and so has no score to change. */
static uint32_t id_of(const ash_world *world, ash_entity player) {
    const ash_player *found = ash_get(world, player, ash_player);
    return found ? found->id : 0;
}

/* ---- Coming and going ---- */

static void request_fighter(ash_world *world, ash_entity player) {
    const uint64_t due = ash_tick(world) + ash_resource(world, arena_rules)->respawn_ticks;
    if (player.bits) {
        ash_request_raise(world, player, arena_spawn, {due});
    }
}

static void welcome(ash_iter *it) {
    ASH_EACH(it, row) {
        request_fighter(it->world, it->entities[row]);
    }
}

static void spawn_fighter(ash_world *world, ash_entity player) {
    const arena_rules *rules = ash_resource(world, arena_rules);
    ash_rng rng = ash_rng_open(world, "arena.spawn", player);

    /* Somewhere on a ring, facing the middle. */
    const ash_quat facing = ash_quat_yaw(ash_rng_float(&rng, -ASH_PI, ASH_PI));
    const ash_vec3 place = ash_quat_rotate(facing, ash_vec3_make(-0.9F * rules->half_size, 0, 0));
    const ash_health health = {.current = rules->fighter_health, .maximum = rules->fighter_health};

    const ash_entity fighter = ash_spawn_with(
        world, ASH_DEFAULT(arena_fighter), ASH_DEFAULT(arena_gun),
        ASH_VALUE(ash_transform, {place, facing}), ASH_DEFAULT(ash_velocity),
        ASH_VALUE(ash_owner, {id_of(world, player)}),
        ASH_VALUE(ash_team, {ash_team_of(world, player)}), ASH_VALUE(ash_health, health),
        ASH_VALUE(ash_collector, {.radius = rules->fighter_radius}));
    ash_set_parent(world, fighter, player);
}

/* Nobody polls these requests, so answering one also ends it. */
static void answer_spawns(ash_iter *it) {
    const arena_spawn *wanted = ash_read(it, arena_spawn);
    const ash_request *request = ash_read(it, ash_request);

    ASH_EACH(it, row) {
        if (ash_tick(it->world) >= wanted[row].due_tick && id_of(it->world, request[row].caller)) {
            spawn_fighter(it->world, request[row].caller);
            ash_request_cancel(it->world, it->entities[row]);
        }
    }
}

/* The attacker is a player's entity, so a kill still counts if the shooter has died since. */
static void bury(ash_iter *it) {
    const ash_owner *owner = ash_read(it, ash_owner);
    const ash_health *health = ash_read(it, ash_health);
    ash_world *world = it->world;

    ASH_EACH(it, row) {
        ash_score_add(world, id_of(world, health[row].attacker), ARENA_KILLS, 1);
        ash_score_add(world, owner[row].player, ARENA_DEATHS, 1);
        ash_despawn(world, it->entities[row]);
        request_fighter(world, ash_player_find(world, owner[row].player));
    }
}

/* ---- Steering ---- */

static arena_sticks sticks_of(const ash_world *world, uint32_t player) {
    ASH_EACH_INPUT(world, arena_sticks, input) {
        if (input->player == player) {
            return *(const arena_sticks *)input->value;
        }
    }
    return (arena_sticks){0};
}

/* At most 1 long, so that no input buys speed, not even a corner of the stick's square. */
static ash_vec3 tilt_of(const int8_t stick[2]) {
    const ash_vec3 tilt =
        ash_vec3_make((float)stick[0] / ARENA_FULL_TILT, (float)stick[1] / ARENA_FULL_TILT, 0);
    return ash_vec3_length(tilt) > 1 ? ash_vec3_normalize(tilt) : tilt;
}

static void steer(ash_iter *it) {
    const arena_rules *rules = ash_resource(it->world, arena_rules);
    const ash_owner *owner = ash_read(it, ash_owner);
    ash_velocity *velocity = ash_write(it, ash_velocity);
    ash_transform *transform = ash_write(it, ash_transform);

    ASH_EACH(it, row) {
        const arena_sticks sticks = sticks_of(it->world, owner[row].player);

        velocity[row].linear = ash_vec3_scale(tilt_of(sticks.move), rules->fighter_speed);
        if (sticks.aim[0] != 0 || sticks.aim[1] != 0) {
            transform[row].rotation = ash_quat_yaw(ash_atan2(sticks.aim[1], sticks.aim[0]));
        }
    }
}

static void confine(ash_iter *it) {
    const arena_rules *rules = ash_resource(it->world, arena_rules);
    const float reach = rules->half_size - rules->fighter_radius;
    ash_transform *transform = ash_write(it, ash_transform);

    ASH_EACH(it, row) {
        ash_vec3 *position = &transform[row].position;
        position->x = ash_clamp(position->x, -reach, reach);
        position->y = ash_clamp(position->y, -reach, reach);
    }
}

/* ---- Fighting ---- */

static void fire(ash_iter *it) {
    ash_world *world = it->world;
    const arena_rules *rules = ash_resource(world, arena_rules);
    const uint64_t tick = ash_tick(world);
    const ash_owner *owner = ash_read(it, ash_owner);
    const ash_team *team = ash_read(it, ash_team);
    const ash_transform *transform = ash_read(it, ash_transform);
    arena_gun *gun = ash_write(it, arena_gun);

    ASH_EACH(it, row) {
        const arena_sticks sticks = sticks_of(world, owner[row].player);
        if (tick < gun[row].ready_tick || ash_vec3_length(tilt_of(sticks.aim)) <= 0.5F) {
            continue;
        }

        const ash_vec3 speed =
            ash_quat_rotate(transform[row].rotation, ash_vec3_make(rules->bolt_speed, 0, 0));
        const arena_bolt bolt = {ash_player_find(world, owner[row].player),
                                 tick + rules->bolt_ticks};

        gun[row].ready_tick = tick + rules->reload_ticks;
        ash_spawn_with(world, ASH_VALUE(arena_bolt, bolt), ASH_VALUE(ash_team, team[row]),
                       ASH_VALUE(ash_transform, transform[row]),
                       ASH_VALUE(ash_velocity, {.linear = speed}));
    }
}

/* A bolt flies less than a fighter's radius in a tick, so testing its position is enough. */
static ash_entity fighter_hit(ash_world *world, ash_vec3 position, uint32_t bolt_team) {
    const arena_queries *queries = ash_module_get(world, &arena_module);
    const float radius = ash_resource(world, arena_rules)->fighter_radius;

    for (ash_iter it = ash_iterate(world, queries->fighters); ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            if (ash_teams_hostile(bolt_team, team[row].id) &&
                ash_vec3_distance(transform[row].position, position) <= radius) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

static void strike(ash_iter *it) {
    ash_world *world = it->world;
    const arena_rules *rules = ash_resource(world, arena_rules);
    const arena_bolt *bolt = ash_read(it, arena_bolt);
    const ash_team *team = ash_read(it, ash_team);
    const ash_transform *transform = ash_read(it, ash_transform);

    ASH_EACH(it, row) {
        const ash_vec3 position = transform[row].position;
        const ash_entity victim = fighter_hit(world, position, team[row].id);
        if (victim.bits) {
            ash_damage(world, victim, rules->bolt_damage, bolt[row].shooter);
            ash_score_add(world, id_of(world, bolt[row].shooter), ARENA_DAMAGE, rules->bolt_damage);
        }

        const bool outside =
            fabsf(position.x) > rules->half_size || fabsf(position.y) > rules->half_size;
        if (victim.bits || outside || ash_tick(world) >= bolt[row].last_tick) {
            ash_despawn(world, it->entities[row]);
        }
    }
}

/* ---- Scoring ---- */

/* The pickups module counts kits on the collector, which dies. The scoreboard outlives it. */
static void count_kits(ash_iter *it) {
    const ash_owner *owner = ash_read(it, ash_owner);
    ash_collector *collector = ash_write(it, ash_collector);

    ASH_EACH(it, row) {
        if (collector[row].kits > 0) {
            ash_score_add(it->world, owner[row].player, ARENA_KITS, (int32_t)collector[row].kits);
            collector[row].kits = 0;
        }
    }
}

/* A tie for the most kills is a draw. */
static void judge(ash_iter *it) {
    ash_world *world = it->world;
    const arena_rules *rules = ash_resource(world, arena_rules);
    const arena_match *match = ash_resource(world, arena_match);
    if (!match || match->over || rules->kills_to_win == 0) {
        return;
    }

    uint32_t leader = 0;
    uint32_t most = 0;
    for (uint32_t player = ash_player_next(world, 0); player;
         player = ash_player_next(world, player)) {
        const uint32_t kills =
            ash_score_get(world, ash_scoreboard_find(world, player), ARENA_KILLS);
        if (kills >= most) {
            leader = kills > most ? player : 0;
            most = kills;
        }
    }

    if (most >= rules->kills_to_win || ash_tick(world) + 1 >= rules->last_tick) {
        ash_set(world, ASH_WORLD, arena_match, {.over = true, .winner = leader});
    }
}

/* ---- Installing ---- */

static const ash_system_desc systems[] = {
    {.name = "arena.welcome",
     .run = welcome,
     .query.terms = {ASH_READ(ash_player_joined)},
     .phase = ASH_CREATE,
     .after = {"players.admit"}},
    {.name = "arena.bury",
     .run = bury,
     .query.terms = {ASH_READ(ash_dead), ASH_READ(ash_owner), ASH_READ(ash_health)},
     .phase = ASH_CREATE,
     .after = {"health.apply"}},
    {.name = "arena.spawn",
     .run = answer_spawns,
     .query.terms = {ASH_READ(arena_spawn), ASH_READ(ash_request), ASH_READ(ash_pending)},
     .phase = ASH_CREATE},
    {.name = "arena.steer",
     .run = steer,
     .query.terms = {ASH_READ(arena_fighter), ASH_READ(ash_owner), ASH_WRITE(ash_velocity),
                     ASH_WRITE(ash_transform)},
     .role = ASH_PREDICTED,
     .before = {"motion.integrate"}},
    {.name = "arena.confine",
     .run = confine,
     .query.terms = {ASH_READ(arena_fighter), ASH_WRITE(ash_transform)},
     .role = ASH_PREDICTED,
     .after = {"motion.integrate"},
     .before = {"pickups.collect"}},
    {.name = "arena.strike",
     .run = strike,
     .query.terms = {ASH_READ(arena_bolt), ASH_READ(ash_team), ASH_READ(ash_transform)},
     .after = {"arena.confine"}},
    {.name = "arena.fire",
     .run = fire,
     .query.terms = {ASH_WRITE(arena_gun), ASH_READ(ash_owner), ASH_READ(ash_team),
                     ASH_READ(ash_transform)},
     .after = {"arena.strike"}},
    {.name = "arena.count_kits",
     .run = count_kits,
     .query.terms = {ASH_WRITE(ash_collector), ASH_READ(ash_owner)},
     .after = {"pickups.collect"}},
    {.name = "arena.judge", .run = judge, .phase = ASH_CLEANUP},
    {.name = NULL},
};

const ash_module arena_module = {
    .name = "arena",
    .needs = ASH_NEEDS(&ash_scoreboard_module, &ash_pickups_module, &ash_requests_module),
    .size = sizeof(arena_queries),
    .components = ASH_COMPONENTS(arena_rules, arena_match, arena_sticks, arena_fighter, arena_bolt,
                                 arena_spawn, arena_gun),
    .queries = ASH_QUERIES(ASH_QUERY(arena_queries, fighters,
                                     .terms = {ASH_READ(arena_fighter), ASH_READ(ash_owner),
                                               ASH_READ(ash_team), ASH_READ(ash_transform)}),
                           ASH_QUERY(arena_queries, kits,
                                     .terms = {ASH_READ(ash_health_kit), ASH_READ(ash_transform)})),
    .systems = systems,
};
