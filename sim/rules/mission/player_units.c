/* player_units.c: the script units for what players get and see: scores, rewards and cutscenes. */
#include "sim/rules/checks_private.h"
#include "sim/rules/cutscene.h"
#include "sim/rules/mission/units.h"
#include "sim/rules/rewards.h"
#include "sim/rules/scoreboard.h"

/* ---- Scores and rewards ---- */

enum { WHAT, AMOUNT, TO, TEAM };

/* A null `to` never means everybody, since an attacker may be null. */
static bool is_recipient(const ash_unit_call *call, uint32_t player, uint32_t team) {
    const ash_player *self = ash_get(call->world, call->in[TO].entity, ash_player);
    const uint32_t named = self ? self->id : ash_owner_of(call->world, call->in[TO].entity);

    return (named != 0 && named == player) || (team != 0 && call->in[TEAM].number == team);
}

static ash_unit_result add_score(ash_unit_call *call) {
    ash_world *world = call->world;
    uint32_t category;
    if (ash_score_category_find(world, call->in[WHAT].text, &category, call->error) != ASH_OK) {
        return ASH_UNIT_FAILED;
    }

    const int32_t amount = ash__unit_i32(call->in[AMOUNT].number);
    for (uint32_t id = ash_player_next(world, 0); id; id = ash_player_next(world, id)) {
        if (is_recipient(call, id, ash_team_of(world, ash_player_find(world, id)))) {
            (void)ash_score_add(world, id, category, amount);
        }
    }

    const ash_scorer *scorer = ash_get(world, call->in[TO].entity, ash_scorer);
    if (scorer && ash_owner_of(world, call->in[TO].entity) == 0) {
        (void)ash_score_row_add(world, scorer->row, category, amount);
    }
    return ASH_UNIT_DONE;
}

static ash_unit_result grant_reward(ash_unit_call *call) {
    ash_world *world = call->world;
    const char *item = call->in[WHAT].text;
    ash_status status = ash__reward_check(world, item, call->error);

    for (uint32_t id = ash_player_next(world, 0); id && !status; id = ash_player_next(world, id)) {
        if (is_recipient(call, id, ash_team_of(world, ash_player_find(world, id)))) {
            const uint32_t count = ash__unit_u32(call->in[AMOUNT].number);
            status = ash_reward_grant(world, id, item, count, call->error);
        }
    }
    return ash__unit_status(call, status);
}

/* ---- Cutscenes ---- */

/* `memory` holds the tick at which it would end by itself. */
static ash_unit_result play_cutscene(ash_unit_call *call) {
    const ash_entity cutscene = call->in[0].entity;
    const double now = (double)ash_tick(call->world);

    if (!call->resumed && ash_alive(call->world, cutscene)) {
        if (ash_cutscene_play(call->world, cutscene, call->error) != ASH_OK) {
            return ASH_UNIT_FAILED;
        }

        uint32_t count;
        const ash_camera_key *keys = ash_buffer_get(call->world, cutscene, ash_camera_key, &count);
        call->memory->number = now + keys[count - 1].tick;
    }

    const ash_cutscene_playing *playing = ash_resource(call->world, ash_cutscene_playing);
    if (playing && playing->cutscene.bits == cutscene.bits) {
        return ASH_UNIT_WAIT;
    }
    call->out[0].truth = now < call->memory->number;
    return ASH_UNIT_DONE;
}

/* clang-format off */
#define RECIPIENT_INPUTS                                                                           \
    {"to", ASH_PORT_ENTITY, "A player or a machine. Null means nobody.", .initial = "null"},       \
    {"team", ASH_PORT_NUMBER, "Each player of this team too. 0 means none.", .initial = "0"}

const ash_unit ash__player_units[] = {
    {"add_score", "players", "Adds to a score of the scoreboard.",
     .run = add_score,
     .inputs = {{"category", ASH_PORT_TEXT, .doc = "One of the scene's ash_score_category."},
                {"amount", ASH_PORT_NUMBER, "May be negative.", .initial = "1"},
                RECIPIENT_INPUTS}},

    {"grant_reward", "players", "Gives players an item, which goes to the forge's ledger.",
     .run = grant_reward,
     .inputs = {{"item", ASH_PORT_TEXT, .doc = "One of the items of the scene's recipes."},
                {"count", ASH_PORT_NUMBER, "For each player.", .initial = "1"},
                RECIPIENT_INPUTS}},

    {"play_cutscene", "players", "Plays a cutscene, and waits until it ends or is skipped.",
     .run = play_cutscene,
     .inputs = {{"cutscene", ASH_PORT_ENTITY, "An entity with ash_camera_key.",
                 .needs = ASH_ID(ash_camera_key)}},
     .outputs = {{"skipped", ASH_PORT_BOOL, .doc = "It ended early."}}},

    {0},
};
/* clang-format on */
