/* tree_inspect.c: an agent as the host sees it from outside: its nodes and its blackboard. */
#include "sim/ai/tree_private.h"

ash_status ash__tree_root_key(const ash__tree_program *program, const char *name,
                              const ash__tree_key **key, ash_error *err) {
    *key = ash__tree_key_find(program, 0, name);
    if (*key) {
        return ASH_OK;
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < program->keys.count; i++) {
        if (program->keys.items[i]->scope == 0) {
            ash__nearest_offer(&nearest, program->keys.items[i]->name);
        }
    }
    return ash_fail(err, ASH_NOT_FOUND, "%s: the tree has no entry \"%s\"%s",
                    program->outline.nodes[0].file, name, ash__nearest_hint(&nearest));
}

/* Starts a run on the program of the tree that the agent has been given. The world loses its const
 * here, and only ash_tree_set writes through it. */
static ash_status open_agent(ash__tree_run *run, const ash_world *world, ash_entity entity) {
    *run = (ash__tree_run){.call = {.world = (ash_world *)world, .entity = entity}};
    if (!ash_alive(world, entity)) {
        return ash_fail(&run->error, ASH_STALE, "the agent is gone");
    }

    const ash_tree_agent *agent = ash_get(world, entity, ash_tree_agent);
    if (!agent) {
        return ash_fail(&run->error, ASH_NOT_FOUND, "the entity has no ash_tree_agent");
    }

    run->program = ash__tree_program_of(world, agent->tree, &run->error);
    return run->program ? ASH_OK : run->error.status;
}

/* Returns the agent's state if it has started the run's program, or else NULL. */
static const ash_tree_state *started(const ash__tree_run *run) {
    const ash_tree_state *state = ash_get(run->call.world, run->call.entity, ash_tree_state);
    return state && state->tree.bits == run->program->asset.bits ? state : NULL;
}

static ash_tree_value value_of(ash__tree_run *run, const ash__tree_key *key) {
    return started(run) ? ash__tree_load_entry(run, key->entry) : (ash_tree_value){0};
}

static ash_status report(const ash__tree_run *run, ash_error *err) {
    if (err && run->error.status != ASH_OK) {
        *err = run->error;
    }
    return run->error.status;
}

ash_status ash_tree_get(const ash_world *world, ash_entity agent, const char *key,
                        ash_tree_value *value, ash_error *err) {
    ash__tree_run run;
    const ash__tree_key *found = NULL;
    if (open_agent(&run, world, agent) == ASH_OK &&
        ash__tree_root_key(run.program, key, &found, &run.error) == ASH_OK) {
        *value = value_of(&run, found);
    }
    return report(&run, err);
}

/* Does now what the next tick would, unless that includes halting another tree. */
static ash_status start_early(ash__tree_run *run) {
    ash_world *world = run->call.world;
    const ash_tree_state *state = ash_get(world, run->call.entity, ash_tree_state);
    if (ash_deferred(world) || (state && state->tree.bits != 0)) {
        return ash_fail(&run->error, ASH_INVALID,
                        "the agent starts its tree in the next tick; until then, give it an "
                        "ash_tree_setting");
    }

    for (size_t i = 0; i < ASH_COUNT_OF(ash__tree_parts); i++) {
        const ash_status status = ash_set_id(world, run->call.entity, ash__tree_parts[i], NULL);
        if (status != ASH_OK) {
            return ash_fail(&run->error, status, "%s", ash_status_text(status));
        }
    }

    ash__tree_begin(run, ash_edit(world, run->call.entity, ash_tree_state));
    return run->error.status;
}

static ash_status set_entry(ash__tree_run *run, const char *name, const ash_tree_value *value) {
    const ash__tree_key *key = NULL;
    ASH_TRY(ash__tree_root_key(run->program, name, &key, &run->error));

    ash_tree_value checked = {0};
    if (value && !ash__tree_convert(value, ASH_TREE_ANY, &checked, NULL)) {
        return ash_fail(&run->error, ASH_INVALID, "the value for \"%s\" is not a valid %s", name,
                        ash_tree_value_type_name(value->type));
    }

    /* The text may be another agent's, which starting this one would move. */
    ash__tree_text text;
    if (checked.type == ASH_TREE_TEXT) {
        const size_t length = strlen(checked.text);
        if (length > ASH_MAX_TREE_TEXT) {
            return ash_fail(&run->error, ASH_LIMIT, "the entry \"%s\" holds %d bytes of text", name,
                            ASH_MAX_TREE_TEXT);
        }
        checked.text = memcpy(text, checked.text, length + 1);
    }

    if (!started(run)) {
        ASH_TRY(start_early(run));
    }
    ash__tree_store_entry(run, NULL, key->entry, &checked);
    return run->error.status;
}

ash_status ash_tree_set(ash_world *world, ash_entity agent, const char *key,
                        const ash_tree_value *value, ash_error *err) {
    ash__tree_run run;
    if (open_agent(&run, world, agent) == ASH_OK) {
        set_entry(&run, key, value);
    }
    return report(&run, err);
}

static ash_tree_result as_result(uint32_t stored) {
    return stored <= ASH_TREE_SKIPPED ? (ash_tree_result)stored : ASH_TREE_IDLE;
}

ash_tree_result ash_tree_result_of(const ash_world *world, ash_entity agent) {
    const ash_tree_state *state = ash_get(world, agent, ash_tree_state);
    if (!state) {
        return ASH_TREE_IDLE;
    }
    return state->result == ASH__TREE_STOPPED ? ASH_TREE_FAILURE : as_result(state->result);
}

const ash_tree_node *ash_tree_node_at(const ash_world *world, ash_asset tree, uint32_t index) {
    const ash__tree_outline *outline = ash_asset_get(world, tree, &ash_tree_kind);
    return outline && index < outline->count ? &outline->nodes[index] : NULL;
}

/* A node that has melted into a region is running when one of its children is. */
static ash_tree_result state_of(const ash__tree_node *node, const uint8_t *memory) {
    for (uint32_t i = 0; node->melted && i < node->child_count; i++) {
        if (state_of(&node->children[i], memory) == ASH_TREE_RUNNING) {
            return ASH_TREE_RUNNING;
        }
    }
    return as_result(memory[node->status]);
}

ash_tree_result ash_tree_state_at(const ash_world *world, ash_entity agent, uint32_t index) {
    ash__tree_run run;
    if (open_agent(&run, world, agent) != ASH_OK || index >= run.program->outline.count ||
        !started(&run)) {
        return ASH_TREE_IDLE;
    }

    uint32_t words = ASH__TREE_INLINE_WORDS;
    const void *memory = started(&run)->memory;
    if (run.program->memory_words > words) {
        memory = ash_buffer_get(world, agent, ash_tree_word, &words);
    }

    const ash__tree_node *node = &run.program->nodes[run.program->status_of[index]];
    return memory && words >= run.program->memory_words ? state_of(node, memory) : ASH_TREE_IDLE;
}

bool ash_tree_entry_at(const ash_world *world, ash_entity agent, uint32_t index,
                       ash_tree_entry *entry) {
    ash__tree_run run;
    if (open_agent(&run, world, agent) != ASH_OK || index >= run.program->keys.count) {
        return false;
    }

    const ash__tree_key *key = run.program->keys.items[index];
    entry->key = key->name;
    entry->subtree = run.program->scopes.items[key->scope].subtree;
    entry->value = value_of(&run, key);
    return true;
}
