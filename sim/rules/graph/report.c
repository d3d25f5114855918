/* report.c: the compiler's faults. The passes say which graph, unit and port they are at, and each
 * fault that they report is given that place. */
#include "sim/rules/graph/compiler.h"

/* Each fault may search every name for the nearest, so their number bounds the cost. */
enum { MAX_FAULTS = 100 };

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

void ash__compiler_on_error(void *user, const ash_error *reported) {
    ash__compiler *compiler = user;
    if (ash__compiler_stopped(compiler)) {
        return;
    }

    ash_error error = *reported;
    name_the_unit(compiler, &error);

    /* Running out of memory replaces the first fault, since it must not pass for a bad graph. */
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

bool ash__compiler_has_memory(ash__compiler *compiler, bool obtained) {
    if (!obtained) {
        ash__compiler_on_error(compiler, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
    return obtained;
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

/* Variables and nested graphs are seen from the graphs inside theirs, but units are not. */
static uint32_t outer_scope(const ash__compiler *compiler, ash__symbol_kind kind, uint32_t scope) {
    return kind == ASH__SYMBOL_NODE ? ASH__NO_INDEX : compiler->program->scopes.items[scope].parent;
}

uint32_t ash__symbol_find(ash__compiler *compiler, ash__symbol_kind kind, const char *name,
                          ash_place place) {
    static const char *const nouns[] = {"unit with the id", "variable", "nested graph"};
    const ash__scope_text *scopes = compiler->scope_texts.items;

    for (uint32_t at = compiler->scope; at != ASH__NO_INDEX; at = outer_scope(compiler, kind, at)) {
        const uint32_t index = ash__index_of(&scopes[at].symbols[kind], name);
        if (index != ASH__NO_INDEX) {
            return index;
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t at = compiler->scope; at != ASH__NO_INDEX; at = outer_scope(compiler, kind, at)) {
        ash__offer_names(&nearest, &scopes[at].symbols[kind]);
    }
    ash_report_at(&compiler->report, place, "there is no %s \"%.63s\"%s", nouns[kind], name,
                  ash__nearest_hint(&nearest));
    return ASH__NO_INDEX;
}
