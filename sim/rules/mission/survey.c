/* survey.c: follows the flow of graphs without running them. Whatever it cannot know, it takes to
 * be possible, so what it finds impossible is so on every seed. */
#include "sim/rules/mission/survey.h"

#include "ecs/arena.h"
#include "sim/ai/tree.h"
#include "sim/base/motion.h"
#include "sim/base/name.h"
#include "sim/base/players.h"
#include "sim/rules/graph/graph_private.h"
#include "sim/rules/mission.h"
#include "sim/rules/scoreboard.h"

#define push(survey, list, ...)                                                                    \
    ((survey)->out_of_memory |=                                                                    \
     !ash_list_push(ash__arena_allocator(survey), &(survey)->list, __VA_ARGS__))

/* ---- A unit's inputs ---- */

bool ash__site_is(const ash__site *site, const char *unit) {
    return strcmp(site->node->unit->name, unit) == 0;
}

static uint32_t slot_of(const ash__site *site, const char *input) {
    const ash_port *ports = site->node->unit->inputs;
    const ash_port *port =
        ash_find_named(ports, ASH_MAX_UNIT_PORTS, sizeof *ports, input, "", NULL);
    const uint32_t slot = port ? site->node->first_input + (uint32_t)(port - ports) : ASH__NO_INDEX;

    return port && site->program->slots.items[slot].source == ASH__NO_INDEX ? slot : ASH__NO_INDEX;
}

const ash_graph_value *ash__site_literal(const ash__site *site, const char *input) {
    const uint32_t slot = slot_of(site, input);
    return slot == ASH__NO_INDEX ? NULL : &site->program->values.items[slot];
}

uint64_t ash__site_subject(const ash__site *site, const char *input) {
    const uint32_t index = slot_of(site, input);
    if (index == ASH__NO_INDEX) {
        return ASH__ANYTHING;
    }

    const ash__graph_slot *slot = &site->program->slots.items[index];
    if (slot->type != ASH_PORT_ENTITY) {
        return ash__hash_text(0, site->program->values.items[index].text);
    }
    return slot->variable == ASH__NO_INDEX ? 0 : site->entities[slot->variable].bits;
}

/* ---- What is surveyed ---- */

void ash__survey_add_graph(ash__survey *survey, ash_asset graph) {
    for (uint32_t i = 0; i < survey->sites.count;
         i += survey->sites.items[i].program->nodes.count) {
        if (survey->sites.items[i].program->asset.bits == graph.bits) {
            return;
        }
    }

    const ash__graph_program *program = ash__graph_program_of(survey->world, graph, NULL);
    ash_entity *entities = program ? ash_obtain(ash__arena_allocator(survey),
                                                program->variables.count + 1, sizeof *entities)
                                   : NULL;
    if (!entities) {
        survey->out_of_memory |= ash_asset_get(survey->world, graph, &ash_graph_kind) != NULL;
        return;
    }

    for (uint32_t i = 0; i < program->variables.count; i++) {
        const ash__graph_variable *variable = &program->variables.items[i];
        if (variable->type == ASH_PORT_ENTITY && variable->initial.text[0]) {
            entities[i] = ash_name_find(survey->world, variable->initial.text, NULL);
        }
    }

    const uint32_t first = survey->sites.count;
    for (uint32_t i = 0; i < program->nodes.count; i++) {
        push(survey, sites,
             (ash__site){program, &program->nodes.items[i], entities, .first = first});
    }
}

void ash__survey_add_tree(ash__survey *survey, ash_asset tree) {
    const ash_tree_node *node;

    for (uint32_t i = 0; (node = ash_tree_node_at(survey->world, tree, i)); i++) {
        for (uint32_t k = 0; strcmp(node->type, "RaiseSignal") == 0 && k < node->attribute_count;
             k++) {
            const ash_tree_attribute *given = &node->attributes[k];
            if (strcmp(given->name, "signal") == 0) {
                push(survey, tree_signals,
                     given->value[0] == '{' ? ASH__ANYTHING : ash__hash_text(0, given->value));
            }
        }
    }
}

/* ---- Deeds ---- */

static uint64_t key_of(ash__deed deed, uint64_t subject) {
    return ash__hash_bytes(deed, &subject, sizeof subject) | 1;
}

static void note(ash__survey *survey, ash__deed deed, uint64_t subject) {
    survey->out_of_memory |=
        !ash__map_put(ash__arena_allocator(survey), &survey->deeds, key_of(deed, subject), survey);
}

bool ash__survey_finds(const ash__survey *survey, ash__deed deed, uint64_t subject) {
    return ash__map_get(&survey->deeds, key_of(deed, subject)) ||
           ash__map_get(&survey->deeds, key_of(deed, ASH__ANYTHING));
}

static bool chooses(const ash__site *site, const char *input, const char *choice) {
    const ash_graph_value *value = ash__site_literal(site, input);
    return value && strcmp(value->text, choice) == 0;
}

/* To an event, a null entity means any. */
static uint64_t or_anything(uint64_t subject) {
    return subject ? subject : ASH__ANYTHING;
}

static void note_objective_deeds(ash__survey *survey, const ash__site *site) {
    const uint64_t objective = ash__site_subject(site, "objective");
    const bool hears = ash__site_is(site, "on_objective_changed");
    const bool waits = ash__site_is(site, "wait_objective");
    const ash_graph_value *start = ash__site_literal(site, "start");

    if (waits ? !start || start->truth
              : ash__site_is(site, "set_objective") && !chooses(site, "state", "waiting")) {
        note(survey, ASH__STARTED, objective);
    }
    if (ash__site_is(site, "set_objective") && chooses(site, "state", "succeeded")) {
        note(survey, ASH__WON, objective);
    }
    if (ash__site_is(site, "set_objective") && ash__site_subject(site, "target")) {
        note(survey, ASH__RETARGETED, objective);
    }
    if (waits || hears) {
        note(survey, ASH__AWAITED, or_anything(objective));
    }
    if (waits ? site->node->next[1] != ASH__NO_INDEX
              : hears && (chooses(site, "state", "failed") || chooses(site, "state", "any"))) {
        note(survey, ASH__FAILURE_HEARD, or_anything(objective));
    }
}

/* A unit that works on a component by its name may do anything that the component can say. */
static void note_component_deeds(ash__survey *survey, const ash__site *site) {
    const uint64_t entity = ash__site_subject(site, "entity");
    const ash_component *component = site->node->component;
    const bool writes = site->node->unit->kind == ASH_UNIT_ACTION;

    if (component == ASH_ID(ash_objective) && !writes) {
        note(survey, ASH__AWAITED, entity);
        note(survey, ASH__FAILURE_HEARD, entity);
    } else if (component == ASH_ID(ash_objective)) {
        note(survey, ASH__STARTED, entity);
        note(survey, ASH__WON, entity);
        note(survey, ASH__RETARGETED, entity);
    } else if (writes && (component == ASH_ID(ash_team) || component == ASH_ID(ash_wave))) {
        note(survey, ASH__RECRUITED, ASH__ANYTHING);
    } else if (writes && component == ASH_ID(ash_transform)) {
        note(survey, ASH__MOVED, entity);
    } else if (writes && component == ASH_ID(ash_scores)) {
        note(survey, ASH__SCORED, ASH__ANYTHING);
    }
}

static bool spawns_in_place(const ash__site *site) {
    const ash_graph_value *offset = ash__site_literal(site, "offset");
    return !ash__site_subject(site, "at") && offset && ash_vec3_length(offset->vector) == 0;
}

static void note_deeds(ash__survey *survey, const ash__site *site) {
    static const struct {
        const char *unit;
        const char *input;
        ash__deed deed;
    } plain[] = {
        {"spawn_wave", "wave", ASH__SPAWNED},
        {"despawn", "entity", ASH__DESPAWNED},
        {"play_cutscene", "cutscene", ASH__PLAYED},
        {"signal", "name", ASH__RAISED},
        {"on_signal", "name", ASH__HEARD},
        {"on_died", "entity", ASH__DEATH_HEARD},
        {"move_objective", "objective", ASH__MOVED},
        {"add_score", "category", ASH__SCORED},
        {"spawn", "", ASH__RECRUITED},
        {"create_objective", "", ASH__OBJECTIVE_MADE},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(plain); i++) {
        if (ash__site_is(site, plain[i].unit)) {
            note(survey, plain[i].deed, or_anything(ash__site_subject(site, plain[i].input)));
        }
    }
    if (ash__site_is(site, "spawn_wave") && !spawns_in_place(site)) {
        note(survey, ASH__MOVED, ash__site_subject(site, "wave"));
    }
    survey->endings += ash__site_is(site, "end_match");
    note_objective_deeds(survey, site);
    note_component_deeds(survey, site);
}

/* ---- Following the flow ---- */

bool ash__site_stalls(const ash__survey *survey, const ash__site *site) {
    if (ash__site_is(site, "on_signal")) {
        const uint64_t name = ash__site_subject(site, "name");
        return name != ASH__ANYTHING && !ash__survey_finds(survey, ASH__RAISED, name);
    }
    if (!ash__site_is(site, "wait_objective")) {
        return false;
    }

    const ash_entity entity = {ash__site_subject(site, "objective")};
    const ash_objective *objective = ash_get(survey->world, entity, ash_objective);
    return objective && objective->state == ASH_OBJECTIVE_WAITING &&
           !ash__survey_finds(survey, ASH__STARTED, entity.bits) &&
           !ash__survey_finds(survey, ASH__DESPAWNED, entity.bits);
}

static void reach(ash__survey *survey, uint32_t first, uint32_t node) {
    ash__site *site = node == ASH__NO_INDEX ? NULL : &survey->sites.items[first + node];

    if (site && !site->reached) {
        site->reached = true;
        note_deeds(survey, site);
        push(survey, pending, first + node);
    }
}

static void follow(ash__survey *survey, uint32_t index, bool waits) {
    const ash__site *site = &survey->sites.items[index];
    const ash__graph_node *node = site->node;
    survey->work++;

    if (waits && !site->passes && ash__site_stalls(survey, site)) {
        push(survey, stalled, index);
        return;
    }

    if (node->callee != ASH__NO_INDEX) {
        reach(survey, site->first, site->program->scopes.items[node->callee].entry);
    }
    for (uint32_t exit = site->fails; exit < node->exit_count; exit++) {
        reach(survey, site->first, node->next[exit]);
    }
}

void ash__survey_run(ash__survey *survey, bool waits) {
    ash__map_release(ash__arena_allocator(survey), &survey->deeds);
    survey->stalled.count = 0;
    survey->endings = 0;
    for (uint32_t i = 0; i < survey->tree_signals.count; i++) {
        note(survey, ASH__RAISED, survey->tree_signals.items[i]);
    }

    for (uint32_t i = 0; i < survey->sites.count; i++) {
        ash__site *site = &survey->sites.items[i];
        site->reached = false;
        if (site->node->unit->kind != ASH_UNIT_ACTION && !ash__site_is(site, "enter")) {
            reach(survey, site->first, i - site->first);
        }
    }

    /* What has been reached since a unit stalled may be what it waits for. */
    while (survey->pending.count > 0 && !survey->out_of_memory) {
        while (survey->pending.count > 0) {
            follow(survey, survey->pending.items[--survey->pending.count], waits);
        }

        uint32_t left = 0;
        for (uint32_t i = 0; i < survey->stalled.count; i++) {
            const uint32_t index = survey->stalled.items[i];
            if (ash__site_stalls(survey, &survey->sites.items[index])) {
                survey->stalled.items[left++] = index;
            } else {
                push(survey, pending, index);
            }
        }
        survey->stalled.count = left;
    }
}
