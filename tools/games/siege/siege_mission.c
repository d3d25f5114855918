/* siege_mission.c: sends in the waves, mends the defenders, and decides the match. */
#include "tools/games/siege/siege.h"

ASH_COMPONENT(siege_rules, ASH_RULE, ASH_FIELD(siege_rules, defender),
              ASH_FIELD(siege_rules, attackers), ASH_FIELD(siege_rules, defender_count),
              ASH_FIELD(siege_rules, wave_size), ASH_FIELD(siege_rules, waves),
              ASH_FIELD(siege_rules, field_size));
ASH_COMPONENT(siege_match, ASH_RESOURCE | ASH_REPLICATED, ASH_FIELD(siege_match, waves_beaten),
              ASH_FIELD(siege_match, arrived), ASH_FIELD(siege_match, won),
              ASH_FIELD(siege_match, lost));

#define MACHINE_SIZE 12.0F /* Any model is scaled to this, along its longest side. */

enum {
    TICKS_BETWEEN_ARRIVALS = 4,
    TICKS_BETWEEN_REPAIRS = 30,
    REPAIRS_TO_REBUILD = 64,
    PERCENT_LOST_IN_A_WRECK = 40
};

typedef struct side {
    uint32_t team;
    float ring;   /* How far from the middle it arrives. */
    float facing; /* From straight outwards. */
    float standoff;
    ash_drive drive;
    ash_weapon weapon;
} side;

static const side defenders = {
    .team = SIEGE_DEFENDERS,
    .ring = 20,
    .standoff = 40,
    .drive = {4},
    .weapon = {.range = 48, .blast_radius = 0.9F, .damage = 100, .reload_ticks = 10}};

static const side attackers = {
    .team = SIEGE_ATTACKERS,
    .ring = 76,
    .facing = ASH_PI,
    .standoff = 22,
    .drive = {12},
    .weapon = {.range = 40, .blast_radius = 0.7F, .damage = 100, .reload_ticks = 24}};

static float block_size_of(const ash_blueprint *blueprint) {
    uint32_t longest = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        longest = blueprint->size[axis] > longest ? blueprint->size[axis] : longest;
    }
    return MACHINE_SIZE / (float)longest;
}

/* `turns` says where on the side's ring, from 0 to 1. */
static ash_status deploy(ash_world *world, const side *army, ash_asset factory_id, float turns,
                         ash_error *err) {
    const ash_blueprint *blueprint = ash_blueprint_get(world, factory_id);
    const int32_t health = 1 + (int32_t)(blueprint->block_count * PERCENT_LOST_IN_A_WRECK / 100);
    const float angle = 2 * ASH_PI * turns;
    const float radius = army->ring * ash_resource(world, siege_rules)->field_size;
    const ash_vec3 post = {radius * ash_cos(angle), radius * ash_sin(angle), 0};

    const ash_machine_desc desc = {
        .blueprint = factory_id,
        .position = post,
        .rotation = ash_quat_yaw(angle + army->facing),
        .block_size = block_size_of(blueprint),
        .team = army->team,
        .values = ASH_VALUES(ASH_VALUE(ash_health, {.current = health, .maximum = health}),
                             ASH_VALUE(ash_weapon, army->weapon), ASH_VALUE(ash_drive, army->drive),
                             ASH_VALUE(siege_pilot, {post, army->standoff})),
    };
    return ash_pool_take(world, &desc, err).bits ? ASH_OK : err->status;
}

static ash_status send_attacker(ash_world *world, ash_error *err) {
    const siege_rules *rules = ash_resource(world, siege_rules);
    const uint32_t place = ash_edit(world, ASH_WORLD, siege_match)->arrived++;
    ash_rng rng = ash_rng_open(world, "siege.arrival", (ash_entity){place});
    const float turns = ((float)place + ash_rng_float(&rng, 0, 0.6F)) / (float)rules->wave_size;

    return deploy(world, &attackers, rules->attackers[place % 2], turns, err);
}

/* Puts a defender at each post that has none. */
static ash_status man_the_posts(ash_world *world, ash_error *err) {
    const siege_rules rules = *ash_resource(world, siege_rules);
    ash_status status = ASH_OK;

    for (uint32_t i = 0; status == ASH_OK && i < rules.defender_count; i++) {
        const float turns = (float)i / (float)rules.defender_count;
        const ash_vec3 post = ash_quat_rotate(ash_quat_yaw(2 * ASH_PI * turns),
                                              (ash_vec3){defenders.ring * rules.field_size, 0, 0});
        bool manned = false;

        const siege_queries *queries = ash_extension_get(world, &siege_extension);
        for (ash_iter it = ash_iterate(world, queries->machines); ash_next(&it);) {
            ASH_EACH(&it, row) {
                const siege_pilot *pilot = ash_get(world, it.entities[row], siege_pilot);
                manned |= pilot && ash_vec3_distance(pilot->post, post) < 1;
            }
        }

        if (!manned) {
            status = deploy(world, &defenders, rules.defender, turns, err);
        }
    }
    return status;
}

/* Wrecks count, so a wave is over only when all of it is back in the pool. */
static uint32_t count_team(ash_world *world, uint32_t team) {
    const siege_queries *queries = ash_extension_get(world, &siege_extension);
    uint32_t count = 0;

    for (ash_iter it = ash_iterate(world, queries->machines); ash_next(&it);) {
        const ash_team *teams = ash_read(&it, ash_team);
        ASH_EACH(&it, row) {
            count += teams[row].id == team;
        }
    }
    return count;
}

static ash_status advance_match(ash_world *world, ash_error *err) {
    const siege_rules *rules = ash_resource(world, siege_rules);
    const siege_match *match = ash_resource(world, siege_match);
    if (!match || match->won || match->lost) {
        return ASH_OK;
    }

    if (count_team(world, SIEGE_DEFENDERS) == 0) {
        if (rules->waves == 0) {
            return man_the_posts(world, err);
        }
        ash_edit(world, ASH_WORLD, siege_match)->lost = true;
        return ASH_OK;
    }

    if (match->arrived < rules->wave_size) {
        return send_attacker(world, err);
    }
    if (count_team(world, SIEGE_ATTACKERS) > 0) {
        return ASH_OK;
    }

    siege_match *next = ash_edit(world, ASH_WORLD, siege_match);
    next->arrived = 0;
    next->won = ++next->waves_beaten == rules->waves;
    return next->won ? ASH_OK : man_the_posts(world, err);
}

static void run_mission(ash_iter *it) {
    ash_error err;

    if (advance_match(it->world, &err) != ASH_OK) {
        ash_fail_tick(it->world, &err);
    }
}

static void mend_defenders(ash_iter *it) {
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_team *team = ash_read(it, ash_team);

    ASH_EACH(it, row) {
        if (team[row].id != SIEGE_DEFENDERS || machine[row].wrecked) {
            continue;
        }

        const uint32_t blocks = ash_blueprint_get(it->world, machine[row].blueprint)->block_count;
        if (ash_machine_repair(it->world, it->entities[row], 1 + blocks / REPAIRS_TO_REBUILD,
                               NULL) == ASH_NO_MEMORY) {
            ash_fail_tick(it->world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
        }
    }
}

ash_status siege_add_mission(ash_world *world, ash_error *err) {
    const ash_system_desc mission = {.name = "siege.mission",
                                     .run = run_mission,
                                     .phase = ASH_CREATE,
                                     .every = TICKS_BETWEEN_ARRIVALS,
                                     .immediate = true};
    const ash_system_desc mend = {.name = "siege.mend",
                                  .run = mend_defenders,
                                  .query.terms = {ASH_READ(ash_machine), ASH_READ(ash_team)},
                                  .every = TICKS_BETWEEN_REPAIRS};

    ash_status status = ash_register(world, ASH_ID(siege_rules), err);
    if (status == ASH_OK) {
        status = ash_register(world, ASH_ID(siege_match), err);
    }
    if (status == ASH_OK) {
        status = ash_system_add(world, &mission, err);
    }
    return status == ASH_OK ? ash_system_add(world, &mend, err) : status;
}

ash_status siege_start_mission(ash_world *world, ash_error *err) {
    ash_error cause = {ASH_NO_MEMORY, "out of memory"};
    ash_status status = ash_add(world, ASH_WORLD, siege_match);

    if (status == ASH_OK) {
        status = man_the_posts(world, &cause);
    }
    for (uint32_t i = 0; status == ASH_OK && i < ash_resource(world, siege_rules)->wave_size; i++) {
        status = send_attacker(world, &cause);
    }

    if (status != ASH_OK && err) {
        *err = cause;
    }
    return status;
}
