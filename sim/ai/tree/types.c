/* types.c: checks and registers the host's types of node. A type is never removed or changed, so a
 * cached program stays good when another is added. */
#include "sim/ai/tree/agents.h"

/* Returns what is wrong with the port, or NULL. */
static const char *fault_of_port(const ash_tree_type *type, uint32_t index) {
    const ash_tree_port *port = &type->ports[index];
    if (!ash__tree_is_name(port->name) || port->name[0] == '_' || strcmp(port->name, "ID") == 0 ||
        strcmp(port->name, "name") == 0) {
        return "has a name that a port cannot have";
    }
    if ((uint32_t)port->type > ASH_TREE_POINT || (uint32_t)port->direction > ASH_TREE_INOUT) {
        return "has an unknown type or direction";
    }
    if (index > 0 && !type->ports[index - 1].name) {
        return "comes after one with no name, which ends the list";
    }

    const bool repeats = ash_find_named(type->ports, index, sizeof *port, port->name, "port", NULL);
    return repeats ? "is there twice" : NULL;
}

static ash_status check_type(const ash_tree_type *type, ash_error *err) {
    if (!type->name || !type->name[0] || !type->tick || (uint32_t)type->kind > ASH_TREE_CONTROL) {
        return ash_fail(
            err, ASH_INVALID,
            "a node type needs a name, a tick function, and a kind other than a subtree");
    }

    /* A name that only one version has is free, since files of the other may need a host to supply
     * it. */
    if (ash__tree_builtin_find(type->name, ASH__TREE_V3) &&
        ash__tree_builtin_find(type->name, ASH__TREE_V4)) {
        return ash_fail(err, ASH_INVALID, "\"%s\" is a built-in node", type->name);
    }
    if (type->memory_words > ASH_MAX_TREE_WORDS) {
        return ash_fail(err, ASH_LIMIT, "%s: a node has at most %d words of memory", type->name,
                        ASH_MAX_TREE_WORDS);
    }

    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS; i++) {
        const char *fault = type->ports[i].name ? fault_of_port(type, i) : NULL;
        if (fault) {
            return ash_fail(err, ASH_INVALID, "%s: the port \"%s\" %s", type->name,
                            type->ports[i].name, fault);
        }
    }
    return ASH_OK;
}

/* Adds the term to the agents' query. It is optional there, because one query serves the agents of
 * every tree. Two types that name one component share a term, which writes if either does. */
static ash_status merge_term(ash_query_desc *agents, const ash_tree_type *type, ash_term term,
                             ash_error *err) {
    const uint64_t no_column =
        ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL | ASH_BUFFER | ASH_RESOURCE | ASH_RULE;
    if (term.component->size == 0 || term.component->flags & no_column ||
        term.flags & (ASH_TERM_NONE | ASH_TERM_CHANGED)) {
        return ash_fail(err, ASH_INVALID, "%s: the term %s must read or write a table component",
                        type->name, term.component->name);
    }

    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        ash_term *merged = &agents->terms[i];
        if (!merged->component) {
            *merged = (ash_term){term.component, ASH_TERM_OPTIONAL};
        }
        if (strcmp(merged->component->name, term.component->name) == 0) {
            merged->flags |= term.flags & ASH_TERM_WRITE;
            return ASH_OK;
        }
    }
    return ash_fail(err, ASH_LIMIT, "%s: node types may have terms for at most %d components",
                    type->name, ASH_MAX_TERMS - 2);
}

/* Replaces a string, which may be NULL, with a copy. Returns false when out of memory. */
static bool own(ash__tree_arena *arena, const char **text) {
    const char *given = *text;
    *text = ash__copy_text(&arena->allocator, given);
    return *text || !given;
}

static bool copy_type(ash__tree_arena *arena, const ash_tree_type *type, ash_tree_type *copy) {
    *copy = *type;
    bool copied = own(arena, &copy->name) && own(arena, &copy->doc);

    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS && copied; i++) {
        ash_tree_port *port = &copy->ports[i];
        copied = own(arena, &port->name) && own(arena, &port->initial) && own(arena, &port->doc);
    }
    return copied;
}

static ash_status add_host(ash_world *world, ash__trees *trees, const ash_tree_type *type,
                           ash_error *err) {
    ash_query_desc agents = trees->agents;
    for (uint32_t i = 0; i < ASH_MAX_TREE_TERMS && type->terms[i].component; i++) {
        ASH_TRY(merge_term(&agents, type, type->terms[i], err));
    }

    ash__tree_host *host = ash__tree_obtain(trees->arena, 1, sizeof *host);
    if (!host || !copy_type(trees->arena, type, &host->type)) {
        return ash_no_memory(err);
    }
    host->site = trees->hosts.count % ASH__TREE_SITES;

    const ash_query query = ash_query_create(world, &agents, err);
    if (query.bits == 0) {
        return err->status;
    }
    ash_query_destroy(world, trees->query);
    trees->query = query;
    trees->agents = agents;

    return ash_registry_add(&trees->arena->allocator, &trees->hosts, host->type.name, host,
                            "node type", err);
}

ash_status ash_tree_type_add(ash_world *world, const ash_tree_type *type, ash_error *err) {
    ash_error ignored;
    err = err ? err : &ignored;
    ASH_TRY(check_type(type, err));
    if (ash_deferred(world)) {
        return ash_fail(err, ASH_INVALID, "%s: node types are added between ticks", type->name);
    }
    ASH_TRY(ash_tree_install(world, NULL, err));

    ash__trees *trees = ash_module_get(world, &ash_tree_module);
    const ash__tree_host *known = ash_registry_find(&trees->hosts, type->name, "node type", NULL);
    if (!known) {
        return add_host(world, trees, type, err);
    }

    /* A setup that ran out of memory is run again, and adds its types again. */
    return known->type.tick == type->tick && known->type.halt == type->halt &&
                   known->type.user == type->user
               ? ASH_OK
               : ash_fail(err, ASH_INVALID, "there is a node type \"%s\" already", type->name);
}

const ash_tree_type *ash_tree_type_at(const ash_world *world, uint32_t index) {
    const ash__trees *trees = ash_module_get(world, &ash_tree_module);
    const ash__tree_host *host =
        trees && index < trees->hosts.count ? trees->hosts.items[index].item : NULL;

    return host ? &host->type : NULL;
}
