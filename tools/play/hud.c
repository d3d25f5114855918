/* hud.c: what the page writes over the picture: the player's own state, name tags, objectives, the
 * kill feed, the scoreboard and the outcome. */
#include "sim/rules/cutscene.h"
#include "sim/rules/objectives.h"
#include "sim/rules/rewards.h"
#include "sim/rules/scoreboard.h"
#include "tools/play/battle.h"

enum { MOST_ROWS = 64 };

#define FEED_NS UINT64_C(7000000000)

static float health_of(const ash_world *world, ash_entity entity) {
    const ash_health *health = ash_get(world, entity, ash_health);
    return health && health->maximum > 0 ? (float)health->current / (float)health->maximum : 0;
}

static double seconds_until(const battle *self, uint64_t tick) {
    return ASH_MAX((double)tick - (double)ash_tick(self->world), 0) / self->info->tick_rate;
}

static ash_entity own_player(const battle *self) {
    return ash_player_find(self->world, self->info->self.player);
}

static uint32_t own_team(const battle *self) {
    return ash_team_of(self->world, own_player(self));
}

/* ---- The player ---- */

static void write_own(const battle *self, ash_entity own, ash__json *json) {
    const ash_transform pose = battle_pose(self, own);
    const ash_machine *machine = ash_get(self->world, own, ash_machine);
    const ash_weapon *weapon = ash_get(self->world, own, ash_weapon);
    const ash_velocity *velocity = ash_get(self->world, own, ash_velocity);

    ash__json_open(json, "own", '{');
    ash__json_id(json, "id", own.bits);
    talk_point(json, "at", pose.position);
    ash__json_real(json, "heading", ash_quat_heading(pose.rotation), true);
    ash__json_coarse(json, "health", health_of(self->world, own));
    ash__json_coarse(json, "speed", velocity ? ash_vec3_length(velocity->linear) : 0);

    if (machine && weapon) {
        const ash_blueprint *model = ash_blueprint_get(self->world, machine->blueprint);

        ash__json_uint(json, "blocks", model ? model->block_count : 0);
        ash__json_coarse(json, "guns", machine->firepower);
        ash__json_coarse(json, "wheels", machine->mobility);
        ash__json_coarse(json, "reload", seconds_until(self, weapon->ready_tick));
        ash__json_boolean(json, "inRange",
                          ash_vec3_distance(pose.position, self->wishes.point) <= weapon->range);
    }
    ash__json_close(json, '}');
}

static void write_driver(const battle *self, const ash_driver *driver, ash__json *json) {
    const ash_player_team *team = ash_player_team_find(self->world, own_team(self));

    ash__json_coarse(json, "respawn", seconds_until(self, driver->spawn_tick));
    ash__json_open(json, "choices", '[');
    for (size_t i = 0; team && i < ASH_MAX_TEAM_MACHINES && team->machines[i].bits; i++) {
        ash__json_open(json, NULL, '{');
        ash__json_string(json, "name", battle_name_of(self->world, team->machines[i], 0).text);
        ash__json_boolean(json, "chosen", team->machines[i].bits == driver->choice.bits);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

/* ---- Others ---- */

static void write_tag(const battle *self, ash_entity entity, ash__json *json) {
    ash_world *world = self->world;
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_blueprint *model = machine ? ash_blueprint_get(world, machine->blueprint) : NULL;
    const uint32_t owner = ash_owner_of(world, entity);
    const uint32_t team = ash_team_of(world, entity);

    ash__json_open(json, NULL, '{');
    ash__json_id(json, "id", entity.bits);
    talk_point(json, "at", battle_pose(self, entity).position);
    ash__json_coarse(json, "height", model ? (float)model->size[2] * machine->block_size : 2);
    ash__json_string(json, "name", battle_name_of(world, entity, owner).text);
    ash__json_uint(json, "team", battle_style_of(self) == STYLE_STICKS ? owner : team);
    ash__json_coarse(json, "health", health_of(world, entity));
    ash__json_boolean(json, "hostile", ash_teams_hostile(own_team(self), team));
    ash__json_close(json, '}');
}

static void write_tags(const battle *self, ash_entity own, ash__json *json) {
    ash__json_open(json, "tags", '[');

    for (ash_iter it = ash_iterate(self->world, self->placed); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const skirmish_unit *unit = ash_get(self->world, it.entities[row], skirmish_unit);
            if (it.entities[row].bits != own.bits && health_of(self->world, it.entities[row]) > 0 &&
                (!unit || unit->kind == SKIRMISH_BASE)) {
                write_tag(self, it.entities[row], json);
            }
        }
    }
    ash__json_close(json, ']');
}

/* The page tells by these which squads a drag has caught. */
static void write_units(const battle *self, ash__json *json) {
    ash__json_open(json, "units", '"');

    for (ash_iter it = ash_iterate(self->world, self->placed); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const skirmish_unit *unit = ash_get(self->world, it.entities[row], skirmish_unit);
            if (unit && unit->kind < SKIRMISH_BASE &&
                ash_team_of(self->world, it.entities[row]) == own_team(self)) {
                ash__json_pack(json, ash_read(&it, ash_transform)[row].position.x);
                ash__json_pack(json, ash_read(&it, ash_transform)[row].position.y);
                ash__json_pack(json, unit->squad);
            }
        }
    }
    ash__json_close(json, '"');
}

/* ---- The match ---- */

static void write_objective(const battle *self, ash_entity entity, const ash_objective *objective,
                            ash__json *json) {
    const ash_entity mark = ash_objective_subject(self->world, entity, objective);
    const uint32_t left =
        objective->time_limit - ASH_MIN(objective->elapsed, objective->time_limit);

    ash__json_open(json, NULL, '{');
    ash__json_string_within(json, "title", objective->title, sizeof objective->title);
    ash__json_uint(json, "state", objective->state);
    ash__json_uint(json, "team", objective->team);
    ash__json_uint(json, "count", objective->count);
    ash__json_uint(json, "goal", objective->goal);
    ash__json_uint(json, "seconds", left / self->info->tick_rate);
    ash__json_coarse(json, "progress", objective->progress);

    if (objective->state == ASH_OBJECTIVE_ACTIVE && ash_has(self->world, mark, ash_transform)) {
        talk_point(json, "at", battle_pose(self, mark).position);
    }
    ash__json_close(json, '}');
}

static void write_mission(const battle *self, ash__json *json) {
    ash__json_open(json, "objectives", '[');
    for (ash_iter it = ash_iterate(self->world, self->objectives); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (ash_read(&it, ash_objective)[row].state != ASH_OBJECTIVE_WAITING) {
                write_objective(self, it.entities[row], &ash_read(&it, ash_objective)[row], json);
            }
        }
    }
    ash__json_close(json, ']');

    ash_cutscene_frame frame;
    const float fraction = (float)(self->info->due_tick - (double)ash_tick(self->world));
    if (ash_cutscene_frame_at(self->world, ash_clamp(fraction, 0, 1), &frame)) {
        ash__json_open(json, "cutscene", '{');
        talk_point(json, "eye", frame.position);
        talk_point(json, "at", frame.look_at);
        ash__json_string_within(json, "caption", frame.caption, ASH_MAX_CAPTION);
        ash__json_close(json, '}');
    }
}

static void write_feed(const battle *self, ash__json *json) {
    const battle_news *news = &self->news;
    ash__json_open(json, "feed", '[');

    for (uint32_t i = news->kill_count - ASH_MIN(news->kill_count, BATTLE_FEED);
         i < news->kill_count; i++) {
        const struct battle_kill *line = &news->feed[i % BATTLE_FEED];
        if (self->now_ns - line->at_ns < FEED_NS) {
            ash__json_open(json, NULL, '{');
            ash__json_string(json, "killer", line->names[0].text);
            ash__json_uint(json, "killerTeam", line->teams[0]);
            ash__json_string(json, "victim", line->names[1].text);
            ash__json_uint(json, "victimTeam", line->teams[1]);
            ash__json_close(json, '}');
        }
    }
    ash__json_close(json, ']');
}

static void write_scoreboard(ash_world *world, ash__json *json) {
    ash_entity rows[MOST_ROWS];
    const uint32_t count = ash_scoreboard_rows(world, rows, MOST_ROWS);

    ash__json_open(json, "categories", '[');
    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        ash__json_string_within(json, NULL, ash_score_category_at(world, i)->name,
                                ASH_MAX_CATEGORY_NAME);
    }
    ash__json_close(json, ']');

    ash__json_open(json, "rows", '[');
    for (uint32_t i = 0; i < ASH_MIN(count, MOST_ROWS); i++) {
        ash__json_open(json, NULL, '{');
        ash__json_struct(json, "who", ash_component_flat(world, ASH_ID(ash_score_row)),
                         ash_get(world, rows[i], ash_score_row));
        ash__json_open(json, "scores", '[');
        for (uint32_t category = 0; ash_score_category_at(world, category); category++) {
            ash__json_uint(json, NULL, ash_score_get(world, rows[i], category));
        }
        ash__json_close(json, ']');
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

/* The games name their winners each in their own way. */
static const char *verdict_of(const battle *self, const char *outcome) {
    const ash_match_result *mission = ash_resource(self->world, ash_match_result);
    const arena_match *arena = ash_resource(self->world, arena_match);
    const skirmish_result *skirmish = ash_resource(self->world, skirmish_result);
    const uint32_t winner = mission    ? mission->winner
                            : arena    ? arena->winner
                            : skirmish ? skirmish->winner
                                       : 0;

    return winner == 0                                                    ? outcome
           : winner == (arena ? self->info->self.player : own_team(self)) ? "victory"
                                                                          : "defeat";
}

static void write_ending(const battle *self, const char *outcome, ash__json *json) {
    uint32_t count;
    const ash_reward *totals = ash_buffer_get(self->world, ASH_WORLD, ash_reward, &count);

    ash__json_string_within(json, "outcome", verdict_of(self, outcome), ASH_MAX_NAME);
    ash__json_open(json, "rewards", '[');
    for (uint32_t i = 0; i < count; i++) {
        if (totals[i].player == self->info->self.player) {
            ash__json_open(json, NULL, '{');
            ash__json_string_within(json, "item", totals[i].item, sizeof totals[i].item);
            ash__json_uint(json, "count", totals[i].count);
            ash__json_close(json, '}');
        }
    }
    ash__json_close(json, ']');
}

void battle_write_hud(const battle *self, const talk *asked) {
    static const char *const styles[] = {"drive", "sticks", "orders", "strike"};
    ash_world *world = self->world;
    ash__json *json = asked->reply;
    const ash_entity own = battle_own(self);
    const ash_driver *driver = ash_get(world, own_player(self), ash_driver);
    const siege_recharge *recharge = ash_get(world, own_player(self), siege_recharge);
    const arena_rules *arena = ash_resource(world, arena_rules);
    const char *outcome = self->game->outcome(world);

    ash__json_string(json, "style", styles[battle_style_of(self)]);
    ash__json_uint(json, "hits", self->news.hits);
    ash__json_uint(json, "wounds", self->news.wounds);
    ash__json_coarse(json, "recharge", recharge ? seconds_until(self, recharge->ready_tick) : 0);
    ash__json_coarse(json, "bounds", arena ? arena->half_size : 0);
    ash__json_boolean(
        json, "onEnemy",
        ash_teams_hostile(own_team(self), ash_team_of(world, self->wishes.pointed_at)));
    write_tags(self, own, json);
    write_feed(self, json);

    if (own.bits) {
        write_own(self, own, json);
    }
    if (driver) {
        write_driver(self, driver, json);
    }
    if (self->objectives.bits) {
        write_mission(self, json);
    }
    if (battle_style_of(self) == STYLE_ORDERS) {
        write_units(self, json);
        ash__json_uint(json, "squads", ash__count_bits(self->wishes.squads));
    }
    if (outcome || self->info->stage == ASH_CLIENT_FINISHED) {
        write_ending(self, outcome ? outcome : "stopped", json);
    }
    if (ash_score_category_at(world, 0) && (outcome || talk_flag(asked, "scores"))) {
        write_scoreboard(world, json);
    }
}
