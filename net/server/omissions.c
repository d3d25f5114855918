/* omissions.c: the handshake cannot catch an adapter that both ends forget. A module that is merely
 * installed proves nothing, since modules install each other, so these checks wait for the harm.
 * net/ does not link with sim/, and so knows its components and adapters only by name. */
#include "net/server/omissions.h"

static bool has_adapter(const ash__schema *schema, const char *name) {
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        if (strcmp(schema->protocol.adapters[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Returns NULL unless the world has such a replicated component. */
static const ash__replicated_type *type_named(const ash__schema *schema, const char *name) {
    const ash_component *component = ash_component_find(schema->world, name, NULL);
    const uint32_t type_id = component ? ash__schema_find_type(schema, component) : UINT32_MAX;
    return type_id == UINT32_MAX ? NULL : &schema->types.items[type_id];
}

/* ---- Machines and scores ---- */

static ash_status check_served(const ash__snapshot *snapshot, const char *component,
                               const char *adapter, const char *harm, ash_error *err) {
    const ash__schema *schema = &snapshot->schema;
    const ash__replicated_type *type =
        has_adapter(schema, adapter) ? NULL : type_named(schema, component);
    if (!type) {
        return ASH_OK;
    }

    for (ash_iter it = ash_iterate(schema->world, type->holders); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (ash__snapshot_replicates(snapshot, it.entities[row])) {
                return ash_fail(err, ASH_INVALID, "%s: add ash_%s_adapter() to the protocol", harm,
                                adapter);
            }
        }
    }
    return ASH_OK;
}

ash_status ash__check_entities_served(const ash__snapshot *snapshot, ash_error *err) {
    ASH_TRY(check_served(snapshot, "ash_machine", "machines",
                         "a machine would reach clients without its blocks", err));
    return check_served(snapshot, "ash_score_row", "scores",
                        "a scoreboard would reach clients with every score 0", err);
}

/* ---- Players ---- */

static bool expects_players(const ash_world *world) {
    const ash_system_desc *system;

    for (uint32_t i = 0; (system = ash_system_at(world, i)); i++) {
        for (uint32_t k = 0; k < ASH_MAX_TERMS; k++) {
            const ash_component *term = system->query.terms[k].component;
            if (term && (strcmp(term->name, "ash_player") == 0 ||
                         strcmp(term->name, "ash_player_joined") == 0)) {
                return true;
            }
        }
    }
    return false;
}

/* The id is the first field of an ash_player. */
static bool has_player(ash_world *world, const ash__replicated_type *players, uint32_t id) {
    for (ash_iter it = ash_iterate(world, players->holders); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const void *player = ash_get_id(world, it.entities[row], players->component);
            if (ash_field_bits(players->component->fields, player, 0) == id) {
                return true;
            }
        }
    }
    return false;
}

/* A spectator sends no inputs, and a host that submits joins itself has a second to do so. */
ash_status ash__check_player_joined(ash__peer *peer, ash_error *err) {
    const ash_server *server = peer->server;
    if (peer->player_check_tick == 0 && peer->input_buffer.newest > 0) {
        peer->player_check_tick = server->tick + ash_world_settings(server->world)->tick_rate;
    }
    if (peer->player_check_tick == 0 || server->tick < peer->player_check_tick) {
        return ASH_OK;
    }
    peer->player_check_tick = UINT64_MAX;

    const ash__schema *schema = &server->snapshot.schema;
    const ash__replicated_type *players = type_named(schema, "ash_player");
    if (players && !has_adapter(schema, "players") && expects_players(server->world) &&
        !has_player(server->world, players, peer->seat.member.player)) {
        return ash_fail(err, ASH_INVALID,
                        "the game has players, but none joined for this client: add "
                        "ash_players_adapter() to the protocol");
    }
    return ASH_OK;
}
