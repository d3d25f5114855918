/* players.c: turns a client's coming and going into inputs, and says what it predicts. */
#include "net/sim/players.h"

#include "sim/ai/fog.h"
#include "sim/base/attachments.h"
#include "sim/base/players.h"

/* The clients that have gone, whom a load may bring back as players. It outlives the load, and so
 * is kept beside the world. */
typedef ASH_LIST(struct leaver {
    uint32_t player;
    ash_entity entity;
}) leavers;

static void destroy_leavers(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), (leavers *)self);
}

static const ash_extension leavers_extension = {
    .name = "net.leavers", .size = sizeof(leavers), .destroy = destroy_leavers};

/* ---- A team of one's own ---- */

static void mark_teams(ash_world *world, ash_query members, bool taken[ASH_MAX_FOG_TEAM + 1]) {
    for (ash_iter it = ash_iterate(world, members); ash_next(&it);) {
        const ash_team *team = ash_read(&it, ash_team);
        ASH_EACH(&it, row) {
            taken[team[row].id <= ASH_MAX_FOG_TEAM ? team[row].id : 0] = true;
        }
    }

    ASH_EACH_INPUT(world, ash_player_join, input) {
        const uint32_t team = ((const ash_player_join *)input->value)->team;
        taken[team <= ASH_MAX_FOG_TEAM ? team : 0] = true;
    }
}

/* Player numbers only rise, and in time they pass the teams that can see through fog. */
static ash_status find_unused_team(ash_world *world, uint32_t *team, ash_error *err) {
    const ash_query_desc desc = {
        .terms = {ASH_READ(ash_team)}, .include_inactive = true, .include_parked = true};
    const ash_query members = ash_query_create(world, &desc, err);
    if (!members.bits) {
        return err->status;
    }

    bool taken[ASH_MAX_FOG_TEAM + 1] = {false};
    mark_teams(world, members, taken);
    ash_query_destroy(world, members);

    for (*team = ASH_MAX_FOG_TEAM; *team > 0; --*team) {
        if (!taken[*team]) {
            return ASH_OK;
        }
    }
    return ash_fail(err, ASH_LIMIT, "cannot join: all %d teams that fog allows are in use",
                    ASH_MAX_FOG_TEAM);
}

/* ---- What players predict ---- */

/* Any system may write a component by handle, so only Ashlar's own can be ruled out. */
static bool may_apply_inputs(const ash_system_desc *system) {
    static const char *const movers[] = {"attachments.", "machines.", "motion.", "physics."};
    bool is_mover = false;

    for (size_t i = 0; i < ASH_COUNT_OF(movers); i++) {
        is_mover |= strncmp(system->name, movers[i], strlen(movers[i])) == 0;
    }
    return system->role == ASH_PREDICTED && !is_mover;
}

/* Controls that only the server sets would answer a round trip late, with a correction each time.
 */
static ash_status check_predicted(const ash_world *world, const ash_component *predicted,
                                  ash_error *err) {
    if (!(predicted->flags & ASH_REPLICATED)) {
        return ash_fail(err, ASH_INVALID,
                        "%s marks what players predict, so it needs ASH_REPLICATED",
                        predicted->name);
    }

    bool is_set = strcmp(predicted->name, "ash_controls") != 0;
    const ash_system_desc *system;
    for (uint32_t i = 0; !is_set && (system = ash_system_at(world, i)); i++) {
        is_set = may_apply_inputs(system);
    }
    return is_set ? ASH_OK
                  : ash_fail(err, ASH_INVALID,
                             "players predict ash_controls, but no predicted system sets them: "
                             "give the system that applies inputs .role = ASH_PREDICTED");
}

/* ---- Coming and going ---- */

static ash_status check_submitted(ash_status status, ash_error *err) {
    return status == ASH_OK ? ASH_OK
                            : ash_fail(err, status, "cannot join: %s", ash_status_text(status));
}

/* With no teams in the match, each player is a team of their own. */
static ash_status submit_join(const ash_channel *channel, ash_error *err) {
    const ash_member *member = channel->member;
    ash_player_join join = {.team = member->team ? member->team : member->player,
                            .avatar = member->avatar,
                            .frame = member->frame,
                            .banner = member->banner};
    memcpy(join.name, member->name, sizeof member->name);

    if (!member->team && join.team > ASH_MAX_FOG_TEAM &&
        ash_component_find(channel->world, "ash_sight", NULL)) {
        ASH_TRY(find_unused_team(channel->world, &join.team, err));
    }
    return check_submitted(ash_submit(channel->world, member->player, ash_player_join, join), err);
}

static ash_status enter(ash_channel *channel, ash_error *err) {
    if (channel->user) {
        ASH_TRY(check_predicted(channel->world, channel->user, err));
    }
    if (!channel->on_server || channel->resuming) {
        return ASH_OK;
    }
    if (!ash_module_get(channel->world, &ash_players_module)) {
        return ash_fail(err, ASH_INVALID, "the server has no players: call ash_players_install");
    }

    leavers *gone = ash_extension_add(channel->world, &leavers_extension);
    if (!gone) {
        return ash_no_memory(err);
    }

    /* A server that is made after a load may give out a number that left after the save. */
    for (uint32_t i = gone->count; i > 0; i--) {
        if (gone->items[i - 1].player == channel->member->player) {
            gone->items[i - 1] = gone->items[--gone->count];
        }
    }
    return submit_join(channel, err);
}

/* Nobody leaves at the end of a match, when no tick is to come that would take the input. */
static void leave(ash_channel *channel) {
    ash_world *world = channel->world;
    leavers *gone = ash_extension_get(world, &leavers_extension);
    if (!channel->on_server || channel->ending || channel->resuming || !gone) {
        return;
    }

    const uint32_t player = channel->member->player;
    const struct leaver noted = {player, ash_player_find(world, player)};
    if (noted.entity.bits) {
        (void)ash_list_push(ash_world_allocator(world), gone, noted);
    }
    (void)ash_submit(world, player, ash_player_leave, {ASH_PLAYER_DISCONNECTED});
}

/* Makes the players of the loaded world match the clients. A second leave is dropped. */
static ash_status reloaded(ash_channel *channel, ash_error *err) {
    ash_world *world = channel->world;
    const leavers *gone = ash_extension_get(world, &leavers_extension);

    for (uint32_t i = 0; i < gone->count; i++) {
        const struct leaver *noted = &gone->items[i];
        if (ash_player_find(world, noted->player).bits == noted->entity.bits) {
            ASH_TRY(check_submitted(
                ash_submit(world, noted->player, ash_player_leave, {ASH_PLAYER_DISCONNECTED}),
                err));
        }
    }
    return ash_player_find(world, channel->member->player).bits ? ASH_OK
                                                                : submit_join(channel, err);
}

static ash_player_status player_status(void *user, ash_world *world, uint32_t player) {
    (void)user;

    /* Without the module, `enter` refuses the client by name. */
    if (!ash_module_get(world, &ash_players_module)) {
        return ASH_PLAYER_UNKNOWN;
    }
    if (ash_player_has_left(world, player)) {
        return ASH_PLAYER_GONE;
    }
    return ash_player_find(world, player).bits ? ASH_PLAYER_PRESENT : ASH_PLAYER_UNKNOWN;
}

/* What is attached goes with what carries it, or it would be drawn a round trip behind. */
static uint32_t predictor(void *predicted, const ash_world *world, ash_entity entity) {
    const ash_family *family;
    while (!ash_has_id(world, entity, predicted) && ash_has(world, entity, ash_attachment) &&
           (family = ash_get(world, entity, ash_family)) && family->parent.bits) {
        entity = family->parent;
    }
    return ash_has_id(world, entity, predicted) ? ash_owner_of(world, entity) : 0;
}

ash_adapter ash_players_adapter(const ash_component *predicted) {
    return (ash_adapter){
        .name = "players",
        .user = (void *)predicted,
        .enter = enter,
        .leave = leave,
        .predictor = predicted ? predictor : NULL,
        .reloaded = reloaded,
        .player_status = player_status,
    };
}
