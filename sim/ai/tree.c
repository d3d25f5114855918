/* tree.c: the systems that start agents and tick their trees. */
#include "sim/ai/tree_private.h"

#include "sim/base/fault.h"
#include "sim/base/install_private.h"

ASH_COMPONENT(ash_tree_agent, 0, ASH_FIELD(ash_tree_agent, tree));
ASH_COMPONENT(ash_tree_setting, ASH_BUFFER, ASH_FIELD(ash_tree_setting, key),
              ASH_FIELD(ash_tree_setting, value), ASH_FIELD(ash_tree_setting, entity));
ASH_COMPONENT(ash_tree_state, 0, ASH_FIELD(ash_tree_state, tree), ASH_FIELD(ash_tree_state, result),
              ASH_FIELD(ash_tree_state, memory));
ASH_COMPONENT(ash_tree_word, ASH_BUFFER, ASH_FIELD(ash_tree_word, bits));

/* The state is last, so an agent that has it has them all. */
const ash_component *const ash__tree_parts[4] = {ASH_ID(ash_tree_word), ASH_ID(ash_tree_slot),
                                                 ASH_ID(ash_tree_string), ASH_ID(ash_tree_state)};

/* ---- Starting and stopping ---- */

static void give_parts(ash_iter *it) {
    ASH_EACH(it, row) {
        for (size_t i = 0; i < ASH_COUNT_OF(ash__tree_parts); i++) {
            ash_set_id(it->world, it->entities[row], ash__tree_parts[i], NULL);
        }
    }
}

static void take_parts(ash_iter *it) {
    ASH_EACH(it, row) {
        for (size_t i = 0; i < ASH_COUNT_OF(ash__tree_parts); i++) {
            ash_remove_id(it->world, it->entities[row], ash__tree_parts[i]);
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

static void apply_setting(ash__tree_run *run, ash_tree_setting setting) {
    setting.key[sizeof setting.key - 1] = '\0';
    setting.value[sizeof setting.value - 1] = '\0';

    const ash__tree_key *key = NULL;
    if (ash__tree_root_key(run->program, setting.key, &key, &run->error) == ASH_OK) {
        const ash_tree_value entity = {.type = ASH_TREE_ENTITY, .entity = setting.entity};
        const ash_tree_value value = setting.entity.bits ? entity : ash__tree_guess(setting.value);
        ash__tree_store_entry(run, NULL, key->entry, &value);
    }
}

void ash__tree_begin(ash__tree_run *run, ash_tree_state *state) {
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

static ASH__HOT bool choose_program(ash__tree_run *run, ash_asset tree) {
    if (!run->program || run->program->asset.bits != tree.bits) {
        look_up_program(run, tree);
    }
    return run->program != NULL;
}

/* Points the run at the agent's program and memory. */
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

static ASH__RARE void change_tree(ash__tree_run *run, ash_tree_state *state, ash_asset tree) {
    if (state->result != ASH__TREE_STOPPED) {
        halt_agent(run, state);
        report_fault(run);
    }

    *state = (ash_tree_state){0};
    if (tree.bits != 0 && choose_program(run, tree)) {
        ash__tree_begin(run, state);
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

static ASH__RARE bool stays_stopped(const ash__tree_run *run, const ash_tree_state *state,
                                    ash_asset tree) {
    return state->tree.bits == tree.bits && ash_has(run->call.world, run->call.entity, ash_faulted);
}

static ash_tree_result fail_without_columns(const ash_tree_call *call) {
    (void)call;
    return ASH_TREE_FAILURE;
}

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
            state->result = ash__tree_pass(run, run->program->nodes, run->memory);
        }
        if (ash__tree_faulted(run)) {
            stop_agent(run, state, tree);
        }
    }

    if (!agents) {
        take_parts(it);
    }
}

/* It loops for itself because its query grows with each node type that asks for columns. */
static void tick_agents(ash_iter *system) {
    const ash__trees *trees = system->user;
    ash__tree_input inputs[ASH_MAX_TREE_PORTS];
    ash__tree_run run = {.call.world = system->world, .inputs = inputs};

    for (ash_iter it = ash_iterate(system->world, trees->query); ash_next(&it);) {
        for (uint32_t i = 0; i < trees->hosts.count; i++) {
            ready_host(trees->hosts.items[i], &it);
        }
        tick_batch(&run, &it);
    }
}

/* ---- Installing. Each step is skipped once done, so a call that failed can be made again. ---- */

static ash_status register_all(ash_world *world, ash_error *err) {
    ASH_TRY(ash_faults_install(world, NULL, err));
    ASH_TRY(ash_register_all(world, ash__tree_parts, ASH_COUNT_OF(ash__tree_parts), err));
    ASH_TRY(ash__register_all(world, err, ASH_ID(ash_tree_agent), ASH_ID(ash_tree_setting)));
    return ash_asset_kind_add(world, &ash_tree_kind, err);
}

ash_status ash_tree_install(ash_world *world, const ash_tree_desc *desc, ash_error *err) {
    ash_error ignored;
    err = err ? err : &ignored;
    ash__trees *trees = ash_extension_add(world, &ash__trees_extension);
    if (!trees) {
        return ash_no_memory(err);
    }

    if (desc && trees->query.bits && ASH_MAX(trees->every, 1) != ASH_MAX(desc->every, 1)) {
        return ash__settings_too_late("tree", err);
    }

    if (trees->query.bits == 0) {
        ASH_TRY(register_all(world, err));
        trees->every = desc ? desc->every : 0;
        trees->agents =
            (ash_query_desc){.terms = {ASH_WRITE(ash_tree_state), ASH_OPTIONAL(ash_tree_agent)}};
        trees->query = ash_query_create(world, &trees->agents, err);
        if (trees->query.bits == 0) {
            return err->status;
        }
    }

    const ash_system_desc systems[] = {
        {.name = "tree.start",
         .run = give_parts,
         .query.terms = {ASH_READ(ash_tree_agent), ASH_NONE(ash_tree_state)},
         .before = {"tree.tick"}},
        {.name = "tree.tick",
         .run = tick_agents,
         .user = trees,
         .before = {"?paths.find", "?machines.drive", "?motion.integrate"},
         .every = trees->every},
    };
    for (; trees->systems < ASH_COUNT_OF(systems); trees->systems++) {
        ASH_TRY(ash_system_add(world, &systems[trees->systems], err));
    }
    return ASH_OK;
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_tree_install(world, NULL, err);
}

const ash_module ash_tree_module = {.name = "tree", .setup = set_up_by_hand};
