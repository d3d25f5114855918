/* players.c: turns join and leave inputs into player entities. At most one entity that is not
 * leaving has a given id. */
#include "sim/base/players.h"

ASH_COMPONENT(ash_player, ASH_REPLICATED, ASH_FIELD(ash_player, id), ASH_FIELD(ash_player, avatar),
              ASH_FIELD(ash_player, frame), ASH_FIELD(ash_player, banner));
ASH_TAG(ash_player_joined, ASH_TRANSIENT);
ASH_TAG(ash_player_leaving, ASH_TRANSIENT);
ASH_COMPONENT(ash_owner, ASH_REPLICATED, ASH_FIELD(ash_owner, player));
ASH_COMPONENT(ash_team, ASH_REPLICATED, ASH_FIELD(ash_team, id));

ASH_COMPONENT(ash_player_join, 0, ASH_FIELD(ash_player_join, name),
              ASH_FIELD(ash_player_join, team), ASH_FIELD(ash_player_join, avatar),
              ASH_FIELD(ash_player_join, frame), ASH_FIELD(ash_player_join, banner));
ASH_COMPONENT(ash_player_leave, 0, ASH_FIELD(ash_player_leave, reason));

/* A buffer resource, in ascending order. A world gets it with its first disconnection. */
ASH_STRUCT(ash__leaver, (uint32_t, player));
ASH_DEFINE(ash__leaver, ASH_RESOURCE | ASH_BUFFER);

typedef struct players {
    ash_query staying;
} players;

/* Returns the player with the least id from `least` up, or null. */
static ash_entity first_from(ash_world *world, uint64_t least, uint32_t *id) {
    const players *self = ash_module_get(world, &ash_players_module);
    ash_entity found = ASH_NO_ENTITY;

    *id = 0;
    if (!self || !self->staying.bits) {
        return found;
    }

    for (ash_iter it = ash_iterate(world, self->staying); ash_next(&it);) {
        const ash_player *player = ash_read(&it, ash_player);
        ASH_EACH(&it, row) {
            if (player[row].id >= least && (!found.bits || player[row].id < *id)) {
                found = it.entities[row];
                *id = player[row].id;
            }
        }
    }
    return found;
}

ash_entity ash_player_find(ash_world *world, uint32_t player) {
    uint32_t id;
    const ash_entity found = first_from(world, player, &id);
    return id == player ? found : ASH_NO_ENTITY;
}

/* By id and not by row, so the order does not change as players gain components. */
uint32_t ash_player_next(ash_world *world, uint32_t player) {
    uint32_t id;
    first_from(world, (uint64_t)player + 1, &id);
    return id;
}

static int compare_leaver(const void *player, const void *leaver) {
    return *(const uint32_t *)player > ((const ash__leaver *)leaver)->player;
}

/* Gives the place where the player is among the leavers, or belongs. */
static bool find_leaver(const ash_world *world, uint32_t player, uint32_t *at) {
    uint32_t count = 0;
    const ash__leaver *leavers = ash_buffer_get(world, ASH_WORLD, ash__leaver, &count);

    *at = (uint32_t)ash_lower_bound(&player, leavers, count, sizeof *leavers, compare_leaver);
    return *at < count && leavers[*at].player == player;
}

bool ash_player_has_left(const ash_world *world, uint32_t player) {
    uint32_t at;
    return find_leaver(world, player, &at);
}

uint32_t ash_owner_of(const ash_world *world, ash_entity entity) {
    const ash_owner *owner = ash_get(world, entity, ash_owner);
    return owner ? owner->player : 0;
}

uint32_t ash_team_of(const ash_world *world, ash_entity entity) {
    const ash_team *team = ash_get(world, entity, ash_team);
    return team ? team->id : 0;
}

static ash_status join(ash_world *world, uint32_t id, const ash_player_join *wish) {
    if (id == 0 || ash_player_find(world, id).bits) {
        return ASH_OK;
    }

    /* The input may have come off the wire with no NUL. */
    char text[sizeof wish->name + 1] = {0};
    memcpy(text, wish->name, sizeof wish->name);

    const ash_spawn_desc player = {
        .values = ASH_VALUES(ASH_VALUE(ash_player, {id, wish->avatar, wish->frame, wish->banner}),
                             ASH_VALUE(ash_name, ash_name_make(text)),
                             ASH_VALUE(ash_team, {wish->team}), ASH_DEFAULT(ash_player_joined)),
        .count = 1,
    };
    return ash_spawn_many(world, &player, NULL);
}

static ash_status leave(ash_world *world, uint32_t id, const ash_player_leave *input) {
    const ash_entity player = ash_player_find(world, id);
    if (!player.bits) {
        return ASH_OK;
    }

    uint32_t at;
    if (input->reason == ASH_PLAYER_DISCONNECTED && !find_leaver(world, id, &at)) {
        ASH_TRY(ash_add(world, ASH_WORLD, ash__leaver));
        ASH_TRY(ash_buffer_splice(world, ASH_WORLD, ash__leaver, at, 0, &(ash__leaver){id}, 1));
    }
    return ash_add(world, player, ash_player_leaving);
}

/* Immediate, so that each input sees those before it: a player may leave and return in one tick. */
static void admit(ash_iter *it) {
    ash_world *world = it->world;

    for (const ash_input *input = ash_next_input(world, NULL, NULL); input;
         input = ash_next_input(world, NULL, input)) {
        if (strcmp(input->type->name, ASH_ID(ash_player_join)->name) == 0) {
            ash_require(world, join(world, input->player, input->value));
        } else if (strcmp(input->type->name, ASH_ID(ash_player_leave)->name) == 0) {
            ash_require(world, leave(world, input->player, input->value));
        }
    }
}

/* In the cleanup phase, so that every system of the last tick sees who is leaving. */
static void dismiss(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_despawn(it->world, it->entities[row]);
    }
}

const ash_module ash_players_module = {
    .name = "players",
    .needs = ASH_NEEDS(&ash_name_module),
    .size = sizeof(players),
    .components = ASH_COMPONENTS(ash_player, ash_player_joined, ash_player_leaving, ash_owner,
                                 ash_team, ash_player_join, ash_player_leave, ash__leaver),
    .queries = ASH_QUERIES(
        ASH_QUERY(players, staying, .terms = {ASH_READ(ash_player), ASH_NONE(ash_player_leaving)})),
    .systems =
        ASH_SYSTEMS({.name = "players.admit", .run = admit, .phase = ASH_CREATE, .immediate = true},
                    {.name = "players.dismiss",
                     .run = dismiss,
                     .query.terms = {ASH_READ(ash_player_leaving)},
                     .phase = ASH_CLEANUP}),
};

ash_status ash_players_install(ash_world *world, const ash_players_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_players_module, NULL, err);
}
