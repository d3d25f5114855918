/* agents.c: the systems that start agents and tick their trees, and an agent as the host sees it
 * from outside. `ash_tree_agent` says which tree an entity should run, and `ash_tree_state` which
 * it has started. Each tick compares the two, so a change of tree needs no hook, however it came
 * about. */
#include "sim/ai/tree/agents.h"

#include "sim/ai/tree/run.h"
#include "sim/base/fault.h"

ASH_COMPONENT(ash_tree_agent, 0, ASH_FIELD(ash_tree_agent, tree));
ASH_COMPONENT(ash_tree_setting, ASH_BUFFER, ASH_FIELD(ash_tree_setting, key),
              ASH_FIELD(ash_tree_setting, value), ASH_FIELD(ash_tree_setting, entity));

/* What an agent is given when it starts. The state is last, so an agent that has it has them
 * all. */
static const ash_component *const parts[] = {ASH_ID(ash_tree_word), ASH_ID(ash_tree_slot),
                                             ASH_ID(ash_tree_string), ASH_ID(ash_tree_state)};

const ash__tree_program *ash__tree_program_of(const ash_world *world, ash_asset tree,
                                              ash_error *err) {
    ash__trees *trees = ash_module_get(world, &ash_tree_module);
    if (!trees || !ash_asset_get(world, tree, &ash_tree_kind)) {
        (void)ash_asset_missing(world, tree, &ash_tree_kind, err);
        return NULL;
    }

    ash__tree_program *program = ash__program_cache_get(&trees->programs, tree);
    if (program) {
        return program;
    }

    program = ash__tree_compile(ash_world_allocator(world), ash_asset_source(world, tree),
                                (ash__tree_compiler){.hosts = &trees->hosts, .err = err});
    if (program) {
        program->asset = tree;
    }
    return ash__program_cache_add(world, &trees->programs, tree, program, NULL, err);
}

/* ---- Starting and stopping ---- */

static void give_parts(ash_iter *it) {
    ASH_EACH(it, row) {
        for (size_t i = 0; i < ASH_COUNT_OF(parts); i++) {
            ash_set_id(it->world, it->entities[row], parts[i], NULL);
        }
    }
}

static void take_parts(ash_iter *it) {
    ASH_EACH(it, row) {
        for (size_t i = 0; i < ASH_COUNT_OF(parts); i++) {
            ash_remove_id(it->world, it->entities[row], parts[i]);
        }
    }
}

/* Leaves the buffer with `count` zeroed elements. */
static bool refill(ash__tree_run *run, const ash_component *buffer, uint32_t count) {
    const ash_status status =
        ash_buffer_splice_id(run->call.world, run->call.entity, buffer, 0, UINT32_MAX, NULL, count);
    if (status != ASH_OK) {
        ash_error_set(&run->error, status, "an agent's %s: %s", buffer->name,
                      ash_status_text(status));
    }
    return status == ASH_OK;
}

/* Takes a copy, so that it can end strings which a save or an inspector left open. */
static void apply_setting(ash__tree_run *run, ash_tree_setting setting) {
    setting.key[sizeof setting.key - 1] = '\0';
    setting.value[sizeof setting.value - 1] = '\0';

    const ash__tree_key *key = NULL;
    if (ash__tree_root_key(run->program, setting.key, &key, &run->error) == ASH_OK) {
        const ash_tree_value entity = {.type = ASH_TREE_ENTITY, .entity = setting.entity};
        const ash_tree_value value =
            setting.entity.bits ? entity : ash__tree_parse_value(setting.value);
        ash__tree_store_entry(run, NULL, key->entry, &value);
    }
}

/* Gives the run's agent, which has the components, a fresh start on the run's program. The state
 * names the tree only if all went well. */
static void begin(ash__tree_run *run, ash_tree_state *state) {
    const ash__tree_program *program = run->program;
    const uint32_t words = program->memory_words;
    *state = (ash_tree_state){0};
    run->slots = NULL;

    if (!refill(run, ASH_ID(ash_tree_word), words > ASH__TREE_INLINE_WORDS ? words : 0) ||
        !refill(run, ASH_ID(ash_tree_slot), program->keys.count) ||
        !refill(run, ASH_ID(ash_tree_string), 0)) {
        return;
    }

    for (uint32_t entry = 0; entry < program->keys.count; entry++) {
        const ash_tree_value *initial = &program->keys.items[entry]->initial;
        if (initial->type != ASH_TREE_ANY) {
            ash__tree_store_entry(run, NULL, entry, initial);
        }
    }

    uint32_t count = 0;
    const ash_tree_setting *settings =
        ash_buffer_get(run->call.world, run->call.entity, ash_tree_setting, &count);
    for (uint32_t i = 0; i < count && !ash__tree_faulted(run); i++) {
        apply_setting(run, settings[i]);
    }
    state->tree.bits = ash__tree_faulted(run) ? 0 : program->asset.bits;
}

/* ---- Ticking ---- */

/* A tree that does not compile came from a world with other node types. That is no fault of the
 * agent, and other peers do not meet it, so it fails the tick. */
static ASH__RARE void look_up_program(ash__tree_run *run, ash_asset tree) {
    run->program = ash__tree_program_of(run->call.world, tree, &run->error);
    if (!run->program && ash_asset_get(run->call.world, tree, &ash_tree_kind)) {
        ash_fail_tick(run->call.world, &run->error);
    }
}

/* Neighbouring agents usually run the same tree, so the last program is tried first. */
static ASH__HOT bool choose_program(ash__tree_run *run, ash_asset tree) {
    if (!run->program || run->program->asset.bits != tree.bits) {
        look_up_program(run, tree);
    }
    return run->program != NULL;
}

/* Points the run at the agent's program and memory. The size of a buffer is checked, since it may
 * have come from a save. */
static ASH__HOT bool resume(ash__tree_run *run, ash_tree_state *state) {
    if (!choose_program(run, state->tree)) {
        return false;
    }

    run->slots = NULL;
    run->loops_left = ASH_MAX_TREE_LOOPS;
    run->memory = (uint8_t *)state->memory;
    if (run->program->memory_words <= ASH__TREE_INLINE_WORDS) {
        return true;
    }

    uint32_t count = 0;
    run->memory =
        (uint8_t *)ash_buffer_edit(run->call.world, run->call.entity, ash_tree_word, &count);
    if (count != run->program->memory_words) {
        ash__tree_fault(run, NULL, "an agent's memory does not match its tree");
        return false;
    }
    return true;
}

static ASH__RARE void halt_agent(ash__tree_run *run, ash_tree_state *state) {
    if (state->tree.bits != 0 && resume(run, state)) {
        ash__tree_reset(run, run->program->nodes, run->memory);
    }
}

static void report_fault(ash__tree_run *run) {
    if (ash__tree_faulted(run)) {
        ash_fault_report(run->call.world, run->call.entity, "tree", &run->error);
        run->error.status = ASH_OK;
    }
}

/* Halts the tree that was started, unless a fault has already, and begins `tree`, which may be
 * null. */
static ASH__RARE void change_tree(ash__tree_run *run, ash_tree_state *state, ash_asset tree) {
    if (state->result != ASH__TREE_STOPPED) {
        halt_agent(run, state);
        report_fault(run);
    }

    *state = (ash_tree_state){0};
    if (tree.bits != 0 && choose_program(run, tree)) {
        begin(run, state);
    }
}

/* What goes wrong in the halt follows from the first fault, so only that one is reported. */
static ASH__RARE void stop_agent(ash__tree_run *run, ash_tree_state *state, ash_asset tree) {
    report_fault(run);
    halt_agent(run, state);

    run->error.status = ASH_OK;
    run->not_running = NULL;
    *state = (ash_tree_state){.tree = tree, .result = ASH__TREE_STOPPED};
}

/* A stopped agent starts again when it is given another tree, or loses ash_faulted. */
static ASH__RARE bool stays_stopped(const ash__tree_run *run, const ash_tree_state *state,
                                    ash_asset tree) {
    return state->tree.bits == tree.bits && ash_has(run->call.world, run->call.entity, ash_faulted);
}

static ash_tree_result fail_without_columns(const ash_tree_call *call) {
    (void)call;
    return ASH_TREE_FAILURE;
}

/* Looks up the columns of a type once a batch. Where one is missing, its function is swapped for
 * one that fails, so that a tick needs no test. */
static void ready_host(ash__tree_host *host, const ash_iter *it) {
    host->usable = true;
    for (uint32_t i = 0; i < ASH_MAX_TREE_TERMS && host->type.terms[i].component; i++) {
        const ash_term *term = &host->type.terms[i];
        host->columns[i] = term->flags & ASH_TERM_WRITE ? ash_write_id(it, term->component)
                                                        : (void *)ash_read_id(it, term->component);
        host->usable = host->usable && (host->columns[i] || term->flags & ASH_TERM_OPTIONAL);
    }
    host->tick[host->site] = host->usable ? host->type.tick : fail_without_columns;
}

static void tick_batch(ash__tree_run *run, ash_iter *it) {
    const ash_tree_agent *agents = ash_read(it, ash_tree_agent);
    ash_tree_state *states = ash_write(it, ash_tree_state);

    ASH_EACH(it, row) {
        ash_tree_state *state = &states[row];
        const ash_asset tree = agents ? agents[row].tree : (ash_asset){0};
        run->call.entity = it->entities[row];
        run->call.row = row;

        if (state->tree.bits != tree.bits || state->result == ASH__TREE_STOPPED) {
            if (stays_stopped(run, state, tree)) {
                continue;
            }
            change_tree(run, state, tree);
        }
        if (state->tree.bits != 0 && resume(run, state)) {
            state->result = ash__tree_tick_and_clear(run, run->program->nodes, run->memory);
        }
        if (ash__tree_faulted(run)) {
            stop_agent(run, state, tree);
        }
    }

    /* These lost their ash_tree_agent, and the loop has just halted them. */
    if (!agents) {
        take_parts(it);
    }
}

/* It loops for itself because its query grows with each node type that asks for columns. */
static void tick_agents(ash_iter *system) {
    const ash__trees *trees = system->user;

    /* One run serves all agents in turn, so that starting on one costs a few stores. */
    ash__tree_input inputs[ASH_MAX_TREE_PORTS];
    ash__tree_run run = {.call.world = system->world, .inputs = inputs};

    for (ash_iter it = ash_iterate(system->world, trees->query); ash_next(&it);) {
        for (uint32_t i = 0; i < trees->hosts.count; i++) {
            ready_host(trees->hosts.items[i].item, &it);
        }
        tick_batch(&run, &it);
    }
}

/* ---- The module ---- */

static const ash_tree_desc every_tick = {.every = 1};
ASH_COMPONENT_WITH(ash_tree_desc, 0, &every_tick, ASH_FIELD(ash_tree_desc, every));

static const ash_query_desc all_agents = {
    .terms = {ASH_WRITE(ash_tree_state), ASH_OPTIONAL(ash_tree_agent)}};

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    ash__trees *trees = self;

    trees->agents = all_agents;
    trees->programs.destroy = ash__tree_ast_destroy;
    trees->arena = ash__tree_arena_create(ash_world_allocator(world), sizeof *trees->arena, err);
    return trees->arena ? ASH_OK : ASH_NO_MEMORY;
}

static void set_period(const void *self, ash_system_desc *system) {
    system->every = system->run == tick_agents ? ((const ash__trees *)self)->settings.every : 0;
}

static void forget(ash_world *world, void *self) {
    ash__program_cache_clear(world, &((ash__trees *)self)->programs);
}

static void destroy(ash_world *world, void *self) {
    forget(world, self);
    ash__tree_arena_destroy(((ash__trees *)self)->arena);
}

const ash_module ash_tree_module = {
    .name = "tree",
    .needs = ASH_NEEDS(&ash_faults_module),
    .size = sizeof(ash__trees),
    .settings = ASH_ID(ash_tree_desc),
    .components = ASH_COMPONENTS(ash_tree_word, ash_tree_slot, ash_tree_string, ash_tree_state,
                                 ash_tree_agent, ash_tree_setting),
    .asset_kinds = ASH_ASSET_KINDS(&ash_tree_kind),
    .queries = ASH_QUERIES({offsetof(ash__trees, query), &all_agents}),
    .setup = set_up,
    .systems = ASH_SYSTEMS({.name = "tree.start",
                            .run = give_parts,
                            .query.terms = {ASH_READ(ash_tree_agent), ASH_NONE(ash_tree_state)},
                            .before = {"tree.tick"}},
                           {.name = "tree.tick",
                            .run = tick_agents,
                            .before = {"?paths.find", "?machines.drive", "?motion.integrate"}}),
    .adjust = set_period,
    .destroy = destroy,
    .forget = forget,
};

ash_status ash_tree_install(ash_world *world, const ash_tree_desc *desc, ash_error *err) {
    return ash_install(world, &ash_tree_module, desc, err);
}

/* ---- An agent from outside ---- */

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

    for (size_t i = 0; i < ASH_COUNT_OF(parts); i++) {
        const ash_status status = ash_set_id(world, run->call.entity, parts[i], NULL);
        if (status != ASH_OK) {
            return ash_fail(&run->error, status, "%s", ash_status_text(status));
        }
    }

    begin(run, ash_edit(world, run->call.entity, ash_tree_state));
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
    const ash__tree_ast *ast = ash_asset_get(world, tree, &ash_tree_kind);
    return ast && index < ast->count ? &ast->nodes[index] : NULL;
}

/* A node that was flattened into a region is running when one of its children is. */
static ash_tree_result state_of(const ash__tree_node *node, const uint8_t *memory) {
    for (uint32_t i = 0; node->flattened && i < node->child_count; i++) {
        if (state_of(&node->children[i], memory) == ASH_TREE_RUNNING) {
            return ASH_TREE_RUNNING;
        }
    }
    return as_result(memory[node->status]);
}

ash_tree_result ash_tree_state_at(const ash_world *world, ash_entity agent, uint32_t index) {
    ash__tree_run run;
    if (open_agent(&run, world, agent) != ASH_OK || index >= run.program->ast.count ||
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
