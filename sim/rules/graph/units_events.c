/* units_events.c: the units that start coroutines, and those that send signals. An event
 * unit is polled once a tick, and finds what has happened in the world's state. */
#include "ecs/json_writer.h"
#include "sim/base/health_private.h"
#include "sim/base/players.h"
#include "sim/rules/graph/areas.h"
#include "sim/rules/graph/units.h"

ASH_COMPONENT(ash_signal, 0, ASH_FIELD(ash_signal, name), ASH_FIELD(ash_signal, entity),
              ASH_FIELD(ash_signal, number));

ASH_COMPONENT(ash_log_line, 0, ASH_FIELD(ash_log_line, text));

static ash_unit_result on_start(ash_unit_call *call) {
    if (ash__runner_of(call)->starting) {
        ash_unit_fire(call);
    }
    return ASH_UNIT_DONE;
}

/* It goes by the world's tick and not the script's age, so it needs no state. */
static ash_unit_result on_update(ash_unit_call *call) {
    if (ash_tick(call->world) % ASH_MAX(ash__unit_u32(call->in[0].number), 1U) == 0) {
        ash_unit_fire(call);
    }
    return ASH_UNIT_DONE;
}

/* The first two inputs of these events narrow them to one entity and one team. */
static bool is_wanted(const ash_unit_call *call, ash_entity entity, uint32_t team) {
    return (!call->in[0].entity.bits || call->in[0].entity.bits == entity.bits) &&
           (call->in[1].number == 0 || call->in[1].number == team);
}

static void fire_for_victim(ash_unit_call *call, ash_entity victim) {
    const ash_health *health = ash_get(call->world, victim, ash_health);

    if (is_wanted(call, victim, ash_team_of(call->world, victim))) {
        call->out[0].entity = victim;
        call->out[1].entity = health ? health->attacker : ASH_NO_ENTITY;
        ash_unit_fire(call);
    }
}

static void fire_for_damage(ash_unit_call *call, ash_entity victim) {
    call->out[2].number = (double)ash__damage_taken(call->world, victim);
    fire_for_victim(call, victim);
}

static ash_unit_result on_damaged(ash_unit_call *call) {
    (void)ash__unit_visit(call, ASH_ID(ash_damaged), fire_for_damage);
    return ASH_UNIT_DONE;
}

static ash_unit_result on_died(ash_unit_call *call) {
    (void)ash__unit_visit(call, ASH_ID(ash_dead), fire_for_victim);
    return ASH_UNIT_DONE;
}

static void fire_for_player(ash_unit_call *call, ash_entity entity) {
    const ash_player *player = ash_get(call->world, entity, ash_player);
    const uint32_t team = ash_team_of(call->world, entity);

    if (player && (call->in[0].number == 0 || call->in[0].number == team)) {
        call->out[0].entity = entity;
        call->out[1].number = player->id;
        call->out[2].number = team;
        ash_unit_fire(call);
    }
}

static ash_unit_result on_player_joined(ash_unit_call *call) {
    (void)ash__unit_visit(call, ASH_ID(ash_player_joined), fire_for_player);
    return ASH_UNIT_DONE;
}

static void fire_for_occupants(ash_unit_call *call, ash_entity area, ash__presence presence) {
    uint32_t count;
    const ash__area_occupant *occupants =
        ash_buffer_get(call->world, area, ash__area_occupant, &count);

    for (uint32_t i = 0; i < count; i++) {
        if (occupants[i].presence == presence && is_wanted(call, area, occupants[i].team)) {
            call->out[0].entity = occupants[i].entity;
            call->out[1].entity = area;
            ash_unit_fire(call);
        }
    }
}

static void fire_for_arrivals(ash_unit_call *call, ash_entity area) {
    fire_for_occupants(call, area, ASH__ENTERED);
}

static void fire_for_departures(ash_unit_call *call, ash_entity area) {
    fire_for_occupants(call, area, ASH__LEFT);
}

static ash_unit_result on_area_entered(ash_unit_call *call) {
    (void)ash__unit_visit(call, ASH_ID(ash_area), fire_for_arrivals);
    return ASH_UNIT_DONE;
}

static ash_unit_result on_area_left(ash_unit_call *call) {
    (void)ash__unit_visit(call, ASH_ID(ash_area), fire_for_departures);
    return ASH_UNIT_DONE;
}

static ash_unit_result on_signal(ash_unit_call *call) {
    const ash__runner *runner = ash__runner_of(call);

    for (uint32_t i = 0; i < runner->signals.count; i++) {
        const ash_signal *signal = &runner->signals.items[i];
        if (strcmp(signal->name, call->in[0].text) == 0) {
            call->out[0].entity = signal->entity;
            call->out[1].number = signal->number;
            ash_unit_fire(call);
        }
    }
    return ASH_UNIT_DONE;
}

static ash_signal signal_of(const ash_unit_call *call) {
    ash_signal signal = {.entity = call->in[1].entity, .number = call->in[2].number};
    memcpy(signal.name, call->in[0].text, sizeof signal.name);
    return signal;
}

/* A signal waits for the next tick as an entity, so that it is saved and rolled back. */
static ash_unit_result raise_signal(ash_unit_call *call) {
    const ash_entity signal = ash_spawn_with(call->world, ASH_VALUE(ash_signal, signal_of(call)));
    return ash__unit_status(call, signal.bits ? ASH_OK : ASH_NO_MEMORY);
}

static ash_unit_result announce(ash_unit_call *call) {
    return ash__unit_status(call, ash_emit(call->world, ash_signal, signal_of(call)));
}

/* An entity with no name goes by its parent's, as a machine does by its wave's. */
static const char *name_in_log(const ash_world *world, ash_entity entity) {
    const ash_family *family = ash_get(world, entity, ash_family);
    const ash_name *name = ash_get(world, entity, ash_name);

    name = name || !family ? name : ash_get(world, family->parent, ash_name);
    return name ? name->text : ash_alive(world, entity) ? "an entity" : "nobody";
}

/* What is put in is not searched again, so a player's name stays as it is. */
static ash_unit_result log_line(ash_unit_call *call) {
    ash_bytes *text = &ash__runner_of(call)->text;
    text->allocator = *ash_world_allocator(call->world);
    text->size = 0;
    text->failed = false;

    for (const char *at = call->in[0].text; *at; at++) {
        if (strncmp(at, "{number}", strlen("{number}")) == 0) {
            ash__json_real(&(ash__json){.out = text}, NULL, call->in[1].number, false);
        } else if (strncmp(at, "{entity}", strlen("{entity}")) == 0) {
            ash__put_format(text, "%s", name_in_log(call->world, call->in[2].entity));
        } else {
            ash__put_u8(text, (uint8_t)*at);
            continue;
        }
        at = strchr(at, '}');
    }
    ash__put_u8(text, 0);
    if (text->failed) {
        return ash__unit_status(call, ASH_NO_MEMORY);
    }

    ash_log_line line = {""};
    ash_error printable;
    ash_error_set(&printable, ASH_OK, "%.*s", (int)sizeof line.text - 1, (const char *)text->data);
    memcpy(line.text, printable.message, strlen(printable.message));
    return ash__unit_status(call, ash_emit(call->world, ash_log_line, line));
}

/* clang-format off */
#define VICTIM_INPUTS                                                                              \
    .inputs = {{"entity", ASH_PORT_ENTITY, "Only this one. Null means any.", .initial = "null"},   \
               {"team", ASH_PORT_NUMBER, "Only those of this team. 0 means any.", .initial = "0"}}

#define VICTIM_OUTPUTS                                                                             \
    {"entity", ASH_PORT_ENTITY, .doc = "The victim."},                                             \
    {"attacker", ASH_PORT_ENTITY, .doc = "The source of the last damage."}

#define AREA_PORTS                                                                                 \
    .inputs = {{"area", ASH_PORT_ENTITY, "An entity with ash_area. Null means any.",               \
                .initial = "null", .needs = ASH_ID(ash_area)},                                     \
               {"team", ASH_PORT_NUMBER, "Only visitors of this team. 0 means any.",               \
                .initial = "0"}},                                                                  \
    .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "The visitor."},                                \
                {"area", ASH_PORT_ENTITY, .doc = "The area."}}

#define SIGNAL_INPUTS                                                                              \
    .inputs = {{"name", ASH_PORT_TEXT, .doc = "What has happened."},                               \
               {"entity", ASH_PORT_ENTITY, "Sent with the signal.", .initial = "null"},                    \
               {"number", ASH_PORT_NUMBER, "Sent with the signal.", .initial = "0"}}

const ash_unit ash__event_units[] = {
    {"on_start", "events", "Fires on the script's first tick.",
     .kind = ASH_UNIT_EVENT, .run = on_start},

    {"on_update", "events", "Fires on every tick, or on one in several.",
     .kind = ASH_UNIT_EVENT, .run = on_update,
     .inputs = {{"every", ASH_PORT_NUMBER, "Fires when the tick is a multiple of this.",
                 .initial = "1"}}},

    {"on_damaged", "events", "Fires once for each entity that lost health this tick.",
     .kind = ASH_UNIT_EVENT, .run = on_damaged, VICTIM_INPUTS,
     .outputs = {VICTIM_OUTPUTS,
                 {"amount", ASH_PORT_NUMBER, "The health that it lost.", .revision = 1}}},

    {"on_died", "events", "Fires once for each entity whose health reached 0 this tick.",
     .kind = ASH_UNIT_EVENT, .run = on_died, VICTIM_INPUTS, .outputs = {VICTIM_OUTPUTS}},

    {"on_player_joined", "events", "Fires for each player who came into the match this tick.",
     .kind = ASH_UNIT_EVENT, .run = on_player_joined,
     .inputs = {{"team", ASH_PORT_NUMBER, "Only those of this team. 0 means any.", .initial = "0"}},
     .outputs = {{"player", ASH_PORT_ENTITY, .doc = "The entity with ash_player."},
                 {"id", ASH_PORT_NUMBER, .doc = "Their number, as in ash_owner."},
                 {"team", ASH_PORT_NUMBER, .doc = "Their team."}}},

    {"on_area_entered", "events", "Fires when an entity that has a team comes into an area.",
     .kind = ASH_UNIT_EVENT, .run = on_area_entered, AREA_PORTS},

    {"on_area_left", "events", "Fires when a visitor leaves an area, or is despawned in it.",
     .kind = ASH_UNIT_EVENT, .run = on_area_left, AREA_PORTS},

    {"on_signal", "events", "Fires for each signal of this name, from a script, a tree or the game.",
     .kind = ASH_UNIT_EVENT, .run = on_signal,
     .inputs = {{"name", ASH_PORT_TEXT, .doc = "The signal to hear."}},
     .outputs = {{"entity", ASH_PORT_ENTITY, .doc = "Sent with the signal."},
                 {"number", ASH_PORT_NUMBER, .doc = "Sent with the signal."}}},

    {"signal", "events", "Raises a signal, which every script hears in the next tick.",
     .run = raise_signal, SIGNAL_INPUTS},

    {"announce", "events", "Tells the host: emits an ash_signal on the world's bus.",
     .run = announce, SIGNAL_INPUTS},

    {"log", "events", "Writes a line for the host to show: emits an ash_log_line.",
     .run = log_line,
     .inputs = {{"text", ASH_PORT_TEXT, .doc = "It may hold {number} and {entity}."},
                {"number", ASH_PORT_NUMBER, "Stands for {number}.", .initial = "0"},
                {"entity", ASH_PORT_ENTITY, "Its name stands for {entity}.", .initial = "null"}}},

    {0},
};
/* clang-format on */
