/* graph_compile.c: runs the compiler's passes, and keeps its faults and its table of names. */
#include "sim/base/name.h"
#include "sim/rules/graph/compiler.h"

/* Each fault may search every name for the nearest, so their number bounds the cost. */
enum { MAX_FAULTS = 100 };

/* ---- Faults ---- */

/* Puts the unit and port after the place, which the report has already written. */
static void name_the_unit(const ash__compiler *compiler, ash_error *error) {
    const size_t file_length = strlen(compiler->report.file);
    const char *cause =
        strlen(error->message) > file_length ? strstr(error->message + file_length, ": ") : NULL;
    if (!cause || !compiler->unit_id[0] || error->status == ASH_NO_MEMORY) {
        return;
    }

    const bool has_port = compiler->port[0] != '\0';
    ash_error_set(error, error->status, "%.*s: unit \"%s\"%s%s%s%s", (int)(cause - error->message),
                  error->message, compiler->unit_id, has_port ? ", port \"" : "", compiler->port,
                  has_port ? "\"" : "", cause);
}

static void hear_fault(void *user, const ash_error *reported) {
    ash__compiler *compiler = user;
    if (ash__compiler_stopped(compiler)) {
        return;
    }

    ash_error error = *reported;
    name_the_unit(compiler, &error);
    if (compiler->fault_count++ == 0 || error.status == ASH_NO_MEMORY) {
        compiler->first_fault = error;
    }

    if (compiler->file->on_fault) {
        const ash__graph_program *program = compiler->program;
        const bool in_scope = compiler->scope < program->scopes.count;
        const ash_graph_fault fault = {in_scope ? program->scopes.items[compiler->scope].path : "",
                                       compiler->unit_id, compiler->port, &error};
        compiler->file->on_fault(compiler->file->user, &fault);
    }
}

bool ash__compiler_stopped(const ash__compiler *compiler) {
    return compiler->fault_count >= MAX_FAULTS || compiler->first_fault.status == ASH_NO_MEMORY;
}

void ash__compiler_no_memory(ash__compiler *compiler) {
    ash_error error;
    (void)ash_no_memory(&error);
    hear_fault(compiler, &error);
}

void ash__compiler_at_scope(ash__compiler *compiler, uint32_t scope) {
    compiler->scope = scope;
    compiler->report.file = compiler->program->scopes.items[scope].file;
    compiler->unit_id = "";
    compiler->port = "";
}

ash__graph_node *ash__compiler_at_node(ash__compiler *compiler, uint32_t node) {
    ash__graph_node *found = &compiler->program->nodes.items[node];
    ash__compiler_at_scope(compiler, found->scope);
    compiler->unit_id = found->id;
    return found;
}

/* ---- Names ---- */

/* Returns the key that holds the name, or the free one where it would go. */
static uint64_t symbol_key(const ash__compiler *compiler, ash__symbol_kind kind, uint32_t scope,
                           const char *name) {
    uint64_t key = ash__hash_text((uint64_t)scope << 2 | (uint64_t)kind, name) | 1;

    for (;; key += 2) {
        const ash__symbol *symbol = ash__map_get(&compiler->symbols, key);
        if (!symbol ||
            (symbol->kind == kind && symbol->scope == scope && strcmp(symbol->name, name) == 0)) {
            return key;
        }
    }
}

bool ash__symbol_add(ash__compiler *compiler, ash__symbol symbol) {
    const uint64_t key = symbol_key(compiler, symbol.kind, symbol.scope, symbol.name);
    if (ash__map_get(&compiler->symbols, key)) {
        return false;
    }

    /* The name follows the symbol in the same block. */
    const size_t name_size = strlen(symbol.name) + 1;
    ash__symbol *kept = ash_obtain(compiler->allocator, 1, sizeof symbol + name_size);
    if (!kept || !ash__map_put(compiler->allocator, &compiler->symbols, key, kept)) {
        ash_release(compiler->allocator, kept, 1, sizeof symbol + name_size);
        ash__compiler_no_memory(compiler);
        return false;
    }

    *kept = symbol;
    kept->name = memcpy(kept + 1, symbol.name, name_size);
    return true;
}

uint32_t ash__symbol_get(const ash__compiler *compiler, ash__symbol_kind kind, uint32_t scope,
                         const char *name) {
    const ash__symbol *symbol =
        ash__map_get(&compiler->symbols, symbol_key(compiler, kind, scope, name));
    return symbol ? symbol->index : ASH__NO_INDEX;
}

static uint32_t outer_scope(const ash__compiler *compiler, ash__symbol_kind kind, uint32_t scope) {
    return kind == ASH__SYMBOL_NODE ? ASH__NO_INDEX : compiler->program->scopes.items[scope].parent;
}

static void offer_symbols(const ash__compiler *compiler, ash__symbol_kind kind, uint32_t scope,
                          ash__nearest *nearest) {
    for (uint32_t i = 0; i < compiler->symbols.capacity; i++) {
        const struct ash__map_slot *slot = &compiler->symbols.slots[i];
        const ash__symbol *symbol = slot->key ? slot->value : NULL;

        if (symbol && symbol->kind == kind && symbol->scope == scope) {
            ash__nearest_offer(nearest, symbol->name);
        }
    }
}

uint32_t ash__symbol_find(ash__compiler *compiler, ash__symbol_kind kind, const char *name,
                          ash_place place) {
    static const char *const nouns[] = {"unit with the id", "variable", "nested graph"};

    for (uint32_t at = compiler->scope; at != ASH__NO_INDEX; at = outer_scope(compiler, kind, at)) {
        const uint32_t index = ash__symbol_get(compiler, kind, at, name);
        if (index != ASH__NO_INDEX) {
            return index;
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t at = compiler->scope; at != ASH__NO_INDEX; at = outer_scope(compiler, kind, at)) {
        offer_symbols(compiler, kind, at, &nearest);
    }
    ash_report_at(&compiler->report, place, "there is no %s \"%.63s\"%s", nouns[kind], name,
                  ash__nearest_hint(&nearest));
    return ASH__NO_INDEX;
}

/* ---- The passes ---- */

static void find_named_entities(ash__compiler *compiler) {
    const ash__graph_program *program = compiler->program;

    for (uint32_t i = 0; i < program->variables.count && !ash__compiler_stopped(compiler); i++) {
        const ash__graph_variable *variable = &program->variables.items[i];
        ash_error error;

        if (variable->type == ASH_PORT_ENTITY && variable->initial.text[0] &&
            !ash_name_find(compiler->world, variable->initial.text, &error).bits) {
            ash__compiler_at_scope(compiler, variable->scope);
            if (variable->node != ASH__NO_INDEX) {
                (void)ash__compiler_at_node(compiler, variable->node);
            }
            ash_report_error(&compiler->report, variable->place, &error);
        }
    }
}

/* Finds a unit that names the wrong sort of entity, such as an area for a wave. */
static void check_named_entities(ash__compiler *compiler) {
    const ash__graph_program *program = compiler->program;

    for (uint32_t i = 0; i < program->slots.count && !ash__compiler_stopped(compiler); i++) {
        const ash__graph_slot *slot = &program->slots.items[i];
        if (!slot->needs || slot->variable == ASH__NO_INDEX) {
            continue;
        }

        const char *name = program->variables.items[slot->variable].initial.text;
        const ash_entity entity = ash_name_find(compiler->world, name, NULL);
        if (entity.bits && !ash_has_id(compiler->world, entity, slot->needs)) {
            const ash_place place = ash__compiler_at_node(compiler, slot->node)->place;
            ash_report_at(&compiler->report, place, "the entity \"%s\" has no %s", name,
                          slot->needs->name);
        }
    }
}

static void release_compiler(ash__compiler *compiler) {
    const ash_allocator *allocator = compiler->allocator;

    for (uint32_t i = 0; i < compiler->symbols.capacity; i++) {
        const struct ash__map_slot *slot = &compiler->symbols.slots[i];
        if (slot->key) {
            const ash__symbol *symbol = slot->value;
            ash_release(allocator, symbol, 1, sizeof *symbol + strlen(symbol->name) + 1);
        }
    }
    for (uint32_t i = 0; i < compiler->roots.count; i++) {
        ash_json_destroy(compiler->roots.items[i]);
    }

    ash__map_release(allocator, &compiler->symbols);
    ash_list_release(allocator, &compiler->roots);
    ash_list_release(allocator, &compiler->scope_texts);
    ash_list_release(allocator, &compiler->node_texts);
}

ash__graph_program *ash__graph_compile(ash_world *world, const ash_graph_file *file,
                                       ash_error *err) {
    const ash_allocator *allocator = ash_world_allocator(world);
    ash__graph_program *program = ash_obtain(allocator, 1, sizeof *program);
    if (!program) {
        (void)ash_no_memory(err);
        return NULL;
    }

    ash__compiler compiler = {world, allocator, file, program, .unit_id = "", .port = ""};
    compiler.report = (ash_report){
        .file = file->source.name ? file->source.name : "graph",
        .on_error = hear_fault,
        .user = &compiler,
    };

    ash__graph_declare(&compiler);
    ash__graph_link(&compiler);
    ash__graph_check_cycles(&compiler);
    if (file->find_names) {
        find_named_entities(&compiler);
        check_named_entities(&compiler);
    }
    release_compiler(&compiler);

    if (compiler.fault_count > 0) {
        ash__graph_program_destroy(allocator, program);
        ash_error_set(err, compiler.first_fault.status, "%s", compiler.first_fault.message);
        return NULL;
    }
    return program;
}

void ash__graph_program_destroy(const ash_allocator *allocator, ash__graph_program *program) {
    if (!program) {
        return;
    }

    for (uint32_t i = 0; i < program->scopes.count; i++) {
        ash__release_text(allocator, program->scopes.items[i].path);
        ash__release_text(allocator, program->scopes.items[i].file);
    }

    ash_list_release(allocator, &program->scopes);
    ash_list_release(allocator, &program->nodes);
    ash_list_release(allocator, &program->slots);
    ash_list_release(allocator, &program->values);
    ash_list_release(allocator, &program->variables);
    ash_list_release(allocator, &program->events);
    ash_release(allocator, program, 1, sizeof *program);
}
