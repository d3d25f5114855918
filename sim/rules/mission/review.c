/* review.c: finds what would stall a sound mission, or make it play other than as it reads. It
 * reports a cause once, and not what follows from it. It changes no state. */
#include "ecs/arena.h"
#include "sim/ai/fog.h"
#include "sim/ai/leaves.h"
#include "sim/ai/tree/agents.h"
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/physics/physics.h"
#include "sim/rules/checks_private.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/drivers/parts.h"
#include "sim/rules/mission.h"
#include "sim/rules/mission/fitness.h"
#include "sim/rules/mission/routes.h"
#include "sim/rules/mission/units.h"
#include "sim/rules/pickups.h"
#include "sim/rules/rewards.h"
#include "sim/rules/scene.h"
#include "sim/rules/scoreboard.h"

/* Some questions take a survey for each unit, so a huge graph is not asked them all. */
enum { MOST_WORK = 1 << 20 };

typedef struct review {
    ash_world *world;
    ash_report *report;
    ash__survey *survey;
    ASH_LIST(ash_entity) members; /* Of every loaded scene. */
    ASH_LIST(ash_scene_asset) assets;
    ASH_LIST(uint32_t) teams; /* Those that have fighters or waves. */
    bool has_objectives;
    bool has_collectors;
    bool has_heights; /* Something may stand at another z than it was given. */
} review;

/* ---- Findings ---- */

static const char *name_of(const review *self, ash_entity entity) {
    const ash_name *name = ash_get(self->world, entity, ash_name);
    return name ? name->text : "";
}

static void fault_entity(const review *self, ash_entity entity, const char *fault) {
    ash_error error;
    ash_error_set(&error, ASH_BAD_DATA, "%s: entity \"%s\": %s",
                  self->report->file ? self->report->file : "mission", name_of(self, entity),
                  fault);
    ash_report_error(self->report, (ash_place){0, 0}, &error);
}

static void fault_scene(const review *self, const char *fault) {
    ash_error error;
    ash_error_set(&error, ASH_BAD_DATA, "%s: %s",
                  self->report->file ? self->report->file : "mission", fault);
    ash_report_error(self->report, (ash_place){0, 0}, &error);
}

static void fault_unit(const review *self, const ash__site *site, const char *fault) {
    const char *scene = self->report->file;

    self->report->file = site->program->scopes.items[site->node->scope].file;
    ash_report_at(self->report, site->node->place, "unit \"%s\": %s", site->node->id, fault);
    self->report->file = scene;
}

static bool finds(const review *self, ash__deed deed, ash_entity entity) {
    return ash__survey_finds(self->survey, deed, entity.bits);
}

/* ---- Teams ---- */

static uint32_t side_of(const review *self, ash_entity entity) {
    const ash_wave *wave = ash_get(self->world, entity, ash_wave);
    return wave ? wave->team : ash_team_of(self->world, entity);
}

static bool can_fall(const review *self, ash_entity entity) {
    return ash_has(self->world, entity, ash_wave) || ash_has(self->world, entity, ash_machine) ||
           ash_has(self->world, entity, ash_health);
}

/* True for a wave that a team's players get their machines from. */
static bool is_for_players(const review *self, ash_entity wave) {
    uint32_t count;
    const ash_player_team *teams = ash_buffer_get(self->world, ASH_WORLD, ash_player_team, &count);
    bool found = false;

    for (uint32_t i = 0; i < count && !found; i++) {
        found = ash__team_offers(&teams[i], wave);
    }
    return found;
}

static bool has_team(const review *self, uint32_t team) {
    bool found = finds(self, ASH__RECRUITED, ASH_NO_ENTITY);
    for (uint32_t i = 0; i < self->teams.count && !found; i++) {
        found = self->teams.items[i] == team;
    }
    return found;
}

static bool has_enemies(const review *self, uint32_t team) {
    bool found = team != 0 && finds(self, ASH__RECRUITED, ASH_NO_ENTITY);
    for (uint32_t i = 0; i < self->teams.count && !found; i++) {
        found = ash_teams_hostile(team, self->teams.items[i]);
    }
    return found;
}

/* ---- Waves, agents and cutscenes ---- */

static ash_asset tree_of(const review *self, ash_entity entity) {
    const ash_wave *wave = ash_get(self->world, entity, ash_wave);
    const ash_tree_agent *agent = ash_get(self->world, entity, ash_tree_agent);
    return wave ? wave->tree : agent ? agent->tree : (ash_asset){0};
}

static bool tree_has(const review *self, ash_asset tree, const char *type) {
    const ash_tree_node *node;
    for (uint32_t i = 0; (node = ash_tree_node_at(self->world, tree, i)); i++) {
        if (strcmp(node->type, type) == 0) {
            return true;
        }
    }
    return false;
}

/* A machine sees by itself. */
static bool is_blind(const review *self, uint32_t team) {
    bool sees = team == 0 || !ash_has(self->world, ASH_WORLD, ash_terrain) ||
                ash_player_team_find(self->world, team) ||
                finds(self, ASH__RECRUITED, ASH_NO_ENTITY);

    for (uint32_t i = 0; i < self->members.count && !sees; i++) {
        const ash_entity other = self->members.items[i];
        const ash_sight *sight = ash_get(self->world, other, ash_sight);
        sees =
            side_of(self, other) == team && (sight ? sight->radius > 0
                                                   : ash_has(self->world, other, ash_wave) ||
                                                         ash_has(self->world, other, ash_machine));
    }
    return !sees;
}

static bool has_guns(const ash_blueprint *model) {
    return model &&
           ash_find_named(model->parts, model->part_count, sizeof *model->parts, "gun", "", NULL);
}

static void review_fighter(const review *self, ash_entity entity) {
    const ash_family *family = ash_get(self->world, entity, ash_family);
    const uint32_t team = side_of(self, entity);

    if (ash_has(self->world, entity, ash_wave) && !(family && family->first_child.bits) &&
        !finds(self, ASH__SPAWNED, entity) && !is_for_players(self, entity)) {
        fault_entity(self, entity,
                     "this wave is never spawned: use spawn_wave, or the baker \"wave\"");
    }
    if (ash_has(self->world, entity, ash_wave) && is_for_players(self, entity) &&
        !ash_has(self->world, entity, ash_weapon) &&
        has_guns(
            ash_blueprint_get(self->world, ash_get(self->world, entity, ash_wave)->blueprint))) {
        fault_entity(self, entity,
                     "its model has guns, but its players cannot fire: give it ash_weapon");
    }
    if (tree_has(self, tree_of(self, entity), "FindNearestEnemy") && !has_enemies(self, team)) {
        fault_entity(self, entity,
                     team == 0 ? "its tree looks for enemies, but team 0 is neutral and has none"
                               : "its tree looks for enemies, but no other team has a fighter");
    }
    if (tree_has(self, tree_of(self, entity), "FindNearestEnemy") && is_blind(self, team)) {
        fault_entity(
            self, entity,
            "its tree looks for enemies, but terrain brings fog and its team sees nothing: "
            "give it ash_sight with a radius");
    }
}

/* By asset, since a tree may belong only to what a script spawns. */
static void review_trees(const review *self) {
    for (uint32_t i = 0; i < self->assets.count; i++) {
        const ash_scene_asset *tree = &self->assets.items[i];
        ash_error error;

        if (ash__tree_names_check(self->world, tree->asset, &error) != ASH_OK) {
            ash_error_set(&error, ASH_BAD_DATA, "tree \"%s\": FindObjective: %s", tree->name,
                          error.message);
            fault_scene(self, error.message);
        }
    }
}

/* ---- Routes ---- */

/* Where a script picks the target, it is one of those whose tree follows a route. The smallest is
 * tried, so that a finding holds for them all. */
static ash_entity escorted_by(const review *self, ash_entity escort) {
    const ash_objective *objective = ash_get(self->world, escort, ash_objective);
    if (!objective || !finds(self, ASH__RETARGETED, escort)) {
        return objective ? ash_objective_target(escort, objective) : ASH_NO_ENTITY;
    }

    ash_entity smallest = ASH_NO_ENTITY;
    for (uint32_t i = 0; i < self->members.count; i++) {
        const ash_entity other = self->members.items[i];
        if (tree_has(self, tree_of(self, other), "NextRoutePoint") &&
            (!smallest.bits || ash__steering_radius(self->world, other) <
                                   ash__steering_radius(self->world, smallest))) {
            smallest = other;
        }
    }
    return smallest;
}

static void review_route(const review *self, ash__itinerary route) {
    ash_error error;
    const ash_status status = ash__route_check(self->world, &route, &error);

    self->survey->out_of_memory |= status == ASH_NO_MEMORY;
    if (status != ASH_OK && status != ASH_NO_MEMORY) {
        fault_entity(self, route.owner, error.message);
    }
}

static bool starts_in_place(const review *self, ash_entity entity) {
    const ash_wave *wave = ash_get(self->world, entity, ash_wave);
    return !finds(self, ASH__MOVED, entity) && (!wave || wave->radius == 0);
}

static void review_routes(const review *self, ash_entity entity) {
    if (ash_has(self->world, entity, ash_patrol_point)) {
        review_route(self, (ash__itinerary){entity, ASH_ID(ash_patrol_point), entity,
                                            starts_in_place(self, entity)});
    }

    /* Key frames carry a target through anything. */
    if (ash_has(self->world, entity, ash_escort_point) &&
        !ash_has(self->world, entity, ash_key_frame)) {
        const ash_entity escorted = escorted_by(self, entity);
        const bool is_certain = !finds(self, ASH__RETARGETED, entity);
        review_route(self, (ash__itinerary){entity, ASH_ID(ash_escort_point), escorted,
                                            is_certain && starts_in_place(self, escorted)});
    }
}

/* ---- Scores ---- */

static void review_categories(const review *self) {
    uint32_t count;
    const ash_score_category *categories =
        ash_buffer_get(self->world, ASH_WORLD, ash_score_category, &count);

    for (uint32_t i = 0; i < count; i++) {
        ash__nearest tally = {.wanted = categories[i].name};
        for (uint32_t k = 0; k < ASH__TALLIES; k++) {
            ash__nearest_offer(&tally, ash__tally_names[k]);
        }
        if (strcmp(tally.best, tally.wanted) == 0 ||
            ash__survey_finds(self->survey, ASH__SCORED, ash__hash_text(0, tally.wanted))) {
            continue;
        }

        ash_error error;
        ash_error_set(&error, ASH_BAD_DATA, "nothing adds to the score category \"%s\"%s",
                      tally.wanted,
                      tally.distance <= 2 ? ash__nearest_hint(&tally) : ": use add_score");
        fault_scene(self, error.message);
    }
}

/* ---- Objectives ---- */

static bool is_kind(const ash_objective *objective, const char *kind) {
    return strcmp(objective->kind, kind) == 0;
}

static bool can_travel(const review *self, ash_entity entity) {
    const ash_wave *wave = ash_get(self->world, entity, ash_wave);
    const ash_family *family = ash_get(self->world, entity, ash_family);
    if (wave) {
        return wave->tree.bits || wave->script.bits || is_for_players(self, entity);
    }

    /* A body may be pushed, and a child carried. */
    return tree_of(self, entity).bits || ash_has(self->world, entity, ash_script) ||
           ash_has(self->world, entity, ash_velocity) || ash_has(self->world, entity, ash_body) ||
           (family && family->parent.bits) || finds(self, ASH__MOVED, entity);
}

static const char *fault_of_key_frames(const review *self, ash_entity entity, ash_entity target) {
    const ash_body *body = ash_get(self->world, target, ash_body);
    const ash_transform *pose = ash_get(self->world, target, ash_transform);
    uint32_t count;
    const ash_key_frame *frames = ash_buffer_get(self->world, entity, ash_key_frame, &count);

    if (count > 0 && body && body->type == ASH_DYNAMIC) {
        return "key frames and gravity would both move its target: make that body ASH_KINEMATIC";
    }
    for (uint32_t i = 0; i < count && pose && pose->rotation.z != 0; i++) {
        const ash_quat turn = frames[i].rotation;
        if (turn.x == 0 && turn.y == 0 && turn.z == 0 && turn.w == 0) {
            return "a key frame with no rotation would turn its target to a yaw of 0";
        }
    }
    return NULL;
}

static const char *fault_of_target(const review *self, ash_entity entity,
                                   const ash_objective *objective) {
    const ash_entity target = ash_objective_target(entity, objective);
    const ash_family *family = ash_get(self->world, target, ash_family);
    const ash_wave *wave = ash_get(self->world, target, ash_wave);
    const uint32_t side = side_of(self, target);
    const bool falls = can_fall(self, target) || (family && family->first_child.bits) ||
                       finds(self, ASH__DESPAWNED, target);
    const char *frames = fault_of_key_frames(self, entity, target);

    if (frames) {
        return frames;
    }
    if (is_kind(objective, "attack") && !falls && !finds(self, ASH__WON, entity)) {
        return "its target has no health, so the attack can never succeed";
    }
    if (is_kind(objective, "attack") && side != 0 && side == objective->team) {
        return "its target is on its own team";
    }
    if (is_kind(objective, "defend") && objective->target.bits && !falls) {
        return "its target has no health, so the defence can never fail";
    }
    if (is_kind(objective, "extermination") && objective->target.bits) {
        return "an extermination counts every enemy and ignores its target: use an attack";
    }
    if (!is_kind(objective, "defend") && !is_kind(objective, "escort")) {
        return NULL;
    }

    if (ash_teams_hostile(objective->team, side)) {
        return "its target is an enemy of its team";
    }
    if (is_kind(objective, "escort") && !ash_has(self->world, entity, ash_key_frame)) {
        if (!wave && !ash_has(self->world, target, ash_transform)) {
            return "there is nothing to escort: give it a target that has a position";
        }
        if (!can_travel(self, target) && !finds(self, ASH__MOVED, entity)) {
            return "its target has no tree to drive it along the route";
        }
    }
    return NULL;
}

static void review_objective(const review *self, ash_entity entity,
                             const ash_objective *objective) {
    const char *fault =
        finds(self, ASH__RETARGETED, entity) ? NULL : fault_of_target(self, entity, objective);
    if (fault) {
        fault_entity(self, entity, fault);
    }

    if (objective->time_limit > 0 &&
        objective->time_limit <= ash_world_settings(self->world)->tick_rate / 2) {
        fault_entity(self, entity, "its time_limit is half a second or less: it is in ticks");
    }
    if (is_kind(objective, "extermination") && !has_enemies(self, objective->team)) {
        fault_entity(self, entity,
                     objective->team == 0
                         ? "it needs a team, since team 0 is neutral and has no enemies"
                         : "there is nothing to exterminate: no other team has a fighter");
    }

    if (objective->state == ASH_OBJECTIVE_WAITING && !finds(self, ASH__STARTED, entity)) {
        fault_entity(
            self, entity,
            "this objective is never started: use set_objective, or wait_objective with \"start\"");
    } else if (self->survey->sites.count > 0 && !finds(self, ASH__AWAITED, entity)) {
        fault_entity(self, entity,
                     "nothing follows from this objective: use wait_objective or "
                     "on_objective_changed");
    }
}

static void review_entity(const review *self, ash_entity entity) {
    const ash_objective *objective = ash_get(self->world, entity, ash_objective);
    const ash_area *area = ash_get(self->world, entity, ash_area);

    ash_error lack;
    if (ash__fitness_check(self->survey, entity, tree_of(self, entity), &lack) != ASH_OK) {
        fault_entity(self, entity, lack.message);
    }

    review_fighter(self, entity);
    review_routes(self, entity);
    if (objective) {
        review_objective(self, entity, objective);
    }
    if (area && area->radius == 0 && (area->half_size.x == 0 || area->half_size.y == 0)) {
        fault_entity(self, entity, "nothing can enter this area: give it a radius or a half_size");
    } else if (area && area->radius == 0 && area->half_size.z == 0 && self->has_heights) {
        fault_entity(self, entity,
                     "this area is flat, so machines pass over it: give its half_size a z");
    }
    if ((ash_has(self->world, entity, ash_kit_spawner) ||
         ash_has(self->world, entity, ash_health_kit)) &&
        !self->has_collectors && self->teams.count > 0 &&
        !finds(self, ASH__RECRUITED, ASH_NO_ENTITY)) {
        fault_entity(self, entity, "nobody can take its kits: give a fighter ash_collector");
    }
    if (ash_has(self->world, entity, ash_camera_key) && !finds(self, ASH__PLAYED, entity)) {
        fault_entity(self, entity, "this cutscene is never played: use play_cutscene");
    }
}

/* ---- Units ---- */

static bool is_zero(const ash__site *site, const char *input) {
    const ash_graph_value *value = ash__site_literal(site, input);
    return value && value->number == 0 && !value->truth && !value->text[0];
}

static const char *fault_of_wait(const review *self, const ash__site *site) {
    const ash_entity entity = {ash__site_subject(site, "objective")};
    const ash_objective *objective = ash_get(self->world, entity, ash_objective);
    const ash_graph_value *condition = ash__site_literal(site, "condition");

    if (ash__site_is(site, "wait_objective") && objective && is_kind(objective, "defend") &&
        objective->time_limit == 0 && !finds(self, ASH__WON, entity) &&
        site->node->next[0] != ASH__NO_INDEX) {
        return "this defence never succeeds: give it a time_limit, or win it with set_objective";
    }
    if (ash__site_is(site, "wait_until") && is_zero(site, "condition") &&
        is_zero(site, "timeout") && site->node->next[0] != ASH__NO_INDEX) {
        return "nothing can end this wait: its condition is always false";
    }
    if (ash__site_is(site, "while") && condition && condition->truth &&
        site->node->next[1] != ASH__NO_INDEX) {
        return "this loop is never done: its condition is always true";
    }
    if (ash__site_is(site, "on_signal") && ash__site_stalls(self->survey, site)) {
        return "no script or tree raises this signal";
    }
    if (ash__site_is(site, "signal") && ash__site_subject(site, "name") != ASH__ANYTHING &&
        !ash__survey_finds(self->survey, ASH__HEARD, ash__site_subject(site, "name"))) {
        return "no script hears this signal";
    }
    return NULL;
}

static ash_status check_payment(const review *self, const ash__site *site, ash_error *err) {
    const ash_graph_value *category = ash__site_literal(site, "category");
    const ash_graph_value *item = ash__site_literal(site, "item");
    const ash_graph_value *team = ash__site_literal(site, "team");
    const ash_graph_value *count = ash__site_literal(site, "count");
    const bool scores = ash__site_is(site, "add_score");
    const bool rewards = ash__site_is(site, "grant_reward");

    if (scores && category) {
        ASH_TRY(ash_score_category_find(self->world, category->text, &(uint32_t){0}, err));
    }
    if (rewards && !ash_scene_recipes(self->world).data) {
        return ash_fail(err, ASH_BAD_DATA,
                        "the reward can reach no ledger: add an asset of the kind \"recipes\"");
    }
    if (rewards && item) {
        ASH_TRY(ash__reward_check(self->world, item->text, err));
    }
    if ((scores || rewards) && is_zero(site, "to") && is_zero(site, "team")) {
        return ash_fail(err, ASH_BAD_DATA, "nobody gets it: give \"to\" or \"team\"");
    }
    if ((scores || rewards) &&
        ash_has(self->world, (ash_entity){ash__site_subject(site, "to")}, ash_wave)) {
        return ash_fail(err, ASH_BAD_DATA, "nobody gets it: a wave is no player, so name its team");
    }
    if (rewards && team && team->number >= 1 && team->number <= UINT32_MAX &&
        ash_has(self->world, ASH_WORLD, ash_player_team) &&
        !ash_player_team_find(self->world, (uint32_t)team->number)) {
        return ash_fail(err, ASH_BAD_DATA, "nobody gets it: team %.0f takes no players",
                        team->number);
    }
    if (rewards && count && count->number < 1) {
        return ash_fail(err, ASH_BAD_DATA, "its count must be at least 1");
    }
    return ASH_OK;
}

static ash_status check_event(const review *self, const ash__site *site, ash_error *err) {
    const ash_graph_value *team = ash__site_literal(site, "team");
    const bool watches = ash__site_is(site, "on_died") || ash__site_is(site, "on_damaged");
    const bool guards = ash__site_is(site, "on_area_entered") || ash__site_is(site, "on_area_left");

    if ((watches || guards) && team && team->number >= 1 && team->number <= UINT32_MAX &&
        !has_team(self, (uint32_t)team->number)) {
        return ash_fail(err, ASH_BAD_DATA, "it never fires: team %.0f has no fighter",
                        team->number);
    }

    const ash_entity victim = {watches ? ash__site_subject(site, "entity") : 0};
    if (ash_has(self->world, victim, ash_wave)) {
        return ash_fail(err, ASH_BAD_DATA,
                        "it never fires: a wave has no health, so name its team or a machine");
    }
    return ASH_OK;
}

static ash_status check_log(const ash__site *site, ash_error *err) {
    const ash_graph_value *line = ash__site_literal(site, "text");

    for (const char *at = line ? line->text : ""; (at = strchr(at, '{')); at++) {
        const int length = (int)strcspn(at + 1, "{} ");
        if (length > 0 && at[length + 1] == '}' && strstr(at, "{number}") != at &&
            strstr(at, "{entity}") != at) {
            return ash_fail(err, ASH_BAD_DATA,
                            "its text has {%.*s}, but only {number} and {entity} are filled in",
                            length, at + 1);
        }
    }

    if (line && strstr(line->text, "{number}") && is_zero(site, "number")) {
        return ash_fail(err, ASH_BAD_DATA, "its text has {number}: give it the input \"number\"");
    }
    if (line && strstr(line->text, "{entity}") && is_zero(site, "entity")) {
        return ash_fail(err, ASH_BAD_DATA, "its text has {entity}: give it the input \"entity\"");
    }
    return ASH_OK;
}

static ash_status check_blackboard(const review *self, const ash__site *site, ash_error *err) {
    const ash_graph_value *key = ash__site_literal(site, "key");
    const ash_asset tree = tree_of(self, (ash_entity){ash__site_subject(site, "agent")});
    if (!key || !tree.bits) {
        return ASH_OK;
    }

    const ash__tree_program *program = ash__tree_program_of(self->world, tree, err);
    return program ? ash__tree_root_key(program, key->text, &(const ash__tree_key *){NULL}, err)
                   : err->status;
}

/* Checks the names, teams and texts that a unit is given in its file. */
static ash_status check_literals(const review *self, const ash__site *site, ash_error *err) {
    const ash_graph_value *name = ash__site_literal(site, "name");

    if (ash__site_is(site, "scene_asset") && name) {
        return ash__scene_asset_find(self->world, name->text, err).bits ? ASH_OK : err->status;
    }
    if (ash__site_is(site, "log")) {
        return check_log(site, err);
    }
    if (ash__site_is(site, "set_blackboard")) {
        return check_blackboard(self, site, err);
    }
    ASH_TRY(check_payment(self, site, err));
    return check_event(self, site, err);
}

static void review_unit(const review *self, const ash__site *site) {
    const char *fault = fault_of_wait(self, site);
    ash_error error;
    const ash_status status = fault ? ASH_BAD_DATA : check_literals(self, site, &error);

    self->survey->out_of_memory |= status == ASH_NO_MEMORY;
    if (status != ASH_OK && status != ASH_NO_MEMORY) {
        fault_unit(self, site, fault ? fault : error.message);
    }
}

/* Each is then made to pass, so that what it would have done is not missed as well. */
static void review_loose_ends(const review *self) {
    ash__survey *survey = self->survey;
    bool *is_led_to = ash_obtain(ash__arena_allocator(survey), survey->sites.count + 1, 1);
    survey->out_of_memory |= !is_led_to;

    for (uint32_t i = 0; is_led_to && i < survey->sites.count; i++) {
        const ash__site *site = &survey->sites.items[i];
        for (uint32_t exit = 0; exit < site->node->exit_count; exit++) {
            const uint32_t next = site->node->next[exit];
            is_led_to[next == ASH__NO_INDEX ? survey->sites.count : site->first + next] = true;
        }
    }

    for (uint32_t i = 0; is_led_to && i < survey->sites.count; i++) {
        const ash__site *site = &survey->sites.items[i];
        if (!is_led_to[i] && site->node->unit->kind == ASH_UNIT_ACTION) {
            fault_unit(self, site, "it never runs: no unit has it as \"next\"");
        }
    }
}

/* ---- The flow as a whole ---- */

/* Finds a wait for what happens only after it. */
static void review_deadlocks(const review *self) {
    ash__survey *survey = self->survey;

    for (ash__survey_run(survey, true); survey->stalled.count > 0 && survey->work < MOST_WORK;
         ash__survey_run(survey, true)) {
        ash__site *site = &survey->sites.items[survey->stalled.items[0]];
        for (uint32_t i = 0; i < survey->stalled.count && ash__site_is(site, "on_signal"); i++) {
            site = &survey->sites.items[survey->stalled.items[i]];
        }

        site->passes = true;
        fault_unit(self, site, "nothing can end this wait: what it waits for comes only after it");
    }
}

static bool fails_unheard(const review *self, const ash__site *site) {
    const ash_entity entity = {ash__site_subject(site, "objective")};
    const ash_objective *objective = ash_get(self->world, entity, ash_objective);
    if (!ash__site_is(site, "wait_objective") || !objective ||
        finds(self, ASH__FAILURE_HEARD, entity)) {
        return false;
    }

    const bool can_lose_target = (objective->target.bits || finds(self, ASH__RETARGETED, entity)) &&
                                 !finds(self, ASH__DEATH_HEARD, objective->target);
    if (is_kind(objective, "defend")) {
        return can_lose_target;
    }
    return objective->time_limit > 0 || (is_kind(objective, "escort") && can_lose_target);
}

/* An objective that is only for a bonus may fail in silence. One on the way to an ending may not.
 */
static void review_failures(const review *self) {
    ash__survey *survey = self->survey;
    const uint32_t endings = survey->endings;

    for (uint32_t i = 0; i < survey->sites.count && survey->work < MOST_WORK; i++) {
        ash__site *site = &survey->sites.items[i];
        if (!site->reached || !fails_unheard(self, site)) {
            continue;
        }

        site->fails = true;
        ash__survey_run(survey, false);
        if (survey->endings < endings) {
            fault_unit(self, site, "the mission stalls if this objective fails: link \"failed\"");
        }
        site->fails = false;
        ash__survey_run(survey, false);
    }
}

static void review_all(const review *self) {
    ash__survey *survey = self->survey;
    const uint32_t faults = self->report->count;

    /* What a loose unit would have done is missing too, but that is only its echo. */
    review_loose_ends(self);
    ash__survey_run(survey, false);
    if (self->report->count > faults || survey->out_of_memory) {
        return;
    }

    for (uint32_t i = 0; i < self->members.count; i++) {
        review_entity(self, self->members.items[i]);
    }
    for (uint32_t i = 0; i < survey->sites.count; i++) {
        ash__site *site = &survey->sites.items[i];
        site->passes = ash__site_stalls(survey, site);
        if (site->reached) {
            review_unit(self, site);
        }
    }

    if (survey->endings == 0 &&
        (self->has_objectives || finds(self, ASH__OBJECTIVE_MADE, ASH_NO_ENTITY))) {
        fault_scene(self,
                    "it has objectives, but no way to an outcome: no script reaches end_match");
    }
    review_trees(self);
    review_categories(self);
    review_failures(self);
    review_deadlocks(self);
}

/* ---- Gathering ---- */

static void gather_entity(review *self, ash_entity entity) {
    const ash_allocator *allocator = ash__arena_allocator(self->survey);
    const uint32_t team = side_of(self, entity);
    const bool is_new_team = can_fall(self, entity) && !has_team(self, team);

    self->survey->out_of_memory |= !ash_list_push(allocator, &self->members, entity) ||
                                   (is_new_team && !ash_list_push(allocator, &self->teams, team));
    self->has_objectives |= ash_has(self->world, entity, ash_objective);
    self->has_heights |=
        ash_has(self->world, entity, ash_body) || ash_has(self->world, ASH_WORLD, ash_terrain);
    self->has_collectors |= ash_has(self->world, entity, ash_collector);
}

static void gather_players(review *self) {
    uint32_t count;
    const ash_player_team *teams = ash_buffer_get(self->world, ASH_WORLD, ash_player_team, &count);

    for (uint32_t i = 0; i < count; i++) {
        self->survey->out_of_memory |=
            !ash_list_push(ash__arena_allocator(self->survey), &self->teams, teams[i].team);
        self->has_collectors = true;
    }
}

/* Every graph and tree of a scene counts, since a script may give one to an entity in play. */
static void gather_scene(review *self, ash_entity scene) {
    uint32_t count;
    const ash_scene_member *members = ash_buffer_get(self->world, scene, ash_scene_member, &count);
    for (uint32_t i = 0; i < count; i++) {
        gather_entity(self, members[i].entity);
    }

    const ash_scene_asset *assets = ash_buffer_get(self->world, scene, ash_scene_asset, &count);
    for (uint32_t i = 0; i < count; i++) {
        self->survey->out_of_memory |=
            !ash_list_push(ash__arena_allocator(self->survey), &self->assets, assets[i]);
        ash__survey_add_graph(self->survey, assets[i].asset);
        ash__survey_add_tree(self->survey, assets[i].asset);
    }
}

static bool has_script(const review *self) {
    bool found = false;
    for (uint32_t i = 0; i < self->members.count && !found; i++) {
        const ash_wave *wave = ash_get(self->world, self->members.items[i], ash_wave);
        found =
            ash_has(self->world, self->members.items[i], ash_script) || (wave && wave->script.bits);
    }
    return found;
}

void ash_mission_review(ash_world *world, ash_report *report) {
    const ash_query_desc desc = {.terms = {ASH_READ(ash_scene)}};
    const ash_query scenes = ash_query_create(world, &desc, NULL);
    review self = {world, report,
                   .survey =
                       ash__arena_create(ash_world_allocator(world), sizeof *self.survey, NULL)};

    if (scenes.bits && self.survey) {
        self.survey->world = world;
        gather_players(&self);
        for (ash_iter it = ash_iterate(world, scenes); ash_next(&it);) {
            ASH_EACH(&it, row) {
                gather_scene(&self, it.entities[row]);
            }
        }

        if (self.survey->sites.count > 0 && !self.survey->out_of_memory && !has_script(&self)) {
            fault_unit(&self, self.survey->sites.items,
                       "its graph never runs: give it to an entity as ash_script");
        } else if (!self.survey->out_of_memory) {
            review_all(&self);
        }
    }

    if (!scenes.bits || !self.survey || self.survey->out_of_memory) {
        ash_report_error(report, (ash_place){0, 0}, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
    ash_query_destroy(world, scenes);
    ash__arena_destroy(self.survey);
}
