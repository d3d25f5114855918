/* tree_types.c: what the module keeps beside a world: the host's node types, and the cache of
 * programs that were compiled with them. */
#include "sim/ai/tree_xml_private.h"

#include "sim/base/install_private.h"

static const ash_allocator *allocator_of(const ash_world *world) {
    return ash_world_allocator(world);
}

static void forget_programs(ash_world *world, void *self) {
    ash__trees *trees = self;
    for (uint32_t i = 0; i < trees->programs.count; i++) {
        ash__tree_program_destroy(trees->programs.items[i]);
    }
    ash_list_release(allocator_of(world), &trees->programs);
    ash__map_release(allocator_of(world), &trees->by_asset);
}

static void destroy_trees(ash_world *world, void *self) {
    ash__trees *trees = self;
    forget_programs(world, trees);
    for (uint32_t i = 0; i < trees->hosts.count; i++) {
        ash_release(allocator_of(world), trees->hosts.items[i], 1, sizeof(ash__tree_host));
    }
    ash_list_release(allocator_of(world), &trees->hosts);
}

const ash_extension ash__trees_extension = {"tree", sizeof(ash__trees), .destroy = destroy_trees,
                                            .forget = forget_programs};

/* ---- Programs ---- */

/* Drops those whose assets the world has freed. */
static void drop_orphans(const ash_world *world, ash__trees *trees) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < trees->programs.count; i++) {
        ash__tree_program *program = trees->programs.items[i];
        if (ash_asset_source(world, program->asset)) {
            trees->programs.items[kept++] = program;
        } else {
            ash__map_remove(&trees->by_asset, program->asset.bits);
            ash__tree_program_destroy(program);
        }
    }
    trees->programs.count = kept;
}

const ash__tree_program *ash__tree_program_of(const ash_world *world, ash_asset tree,
                                              ash_error *err) {
    ash__trees *trees = ash_extension_get(world, &ash__trees_extension);
    if (!trees || !ash_asset_get(world, tree, &ash_tree_kind)) {
        (void)ash_asset_missing(world, tree, &ash_tree_kind, err);
        return NULL;
    }

    ash__tree_program *program = ash__map_get(&trees->by_asset, tree.bits);
    if (program) {
        return program;
    }
    if (trees->programs.count == trees->programs.capacity) {
        drop_orphans(world, trees);
    }

    const ash_allocator *allocator = allocator_of(world);
    program = ash__tree_compile(allocator, ash_asset_source(world, tree),
                                (ash__tree_compiler){.trees = trees, .err = err});
    if (!program) {
        return NULL;
    }
    if (!ash_list_reserve(allocator, &trees->programs, (size_t)trees->programs.count + 1) ||
        !ash__map_put(allocator, &trees->by_asset, tree.bits, program)) {
        ash__tree_program_destroy(program);
        (void)ash_no_memory(err);
        return NULL;
    }

    program->asset = tree;
    trees->programs.items[trees->programs.count++] = program;
    return program;
}

/* ---- Types ---- */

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

    for (uint32_t i = 0; i < index; i++) {
        if (strcmp(type->ports[i].name, port->name) == 0) {
            return "is there twice";
        }
    }
    return NULL;
}

static ash_status check_type(const ash_tree_type *type, ash_error *err) {
    if (!type->name || !type->name[0] || !type->tick || (uint32_t)type->kind > ASH_TREE_CONTROL) {
        return ash_fail(
            err, ASH_INVALID,
            "a node type needs a name, a tick function, and a kind other than a subtree");
    }
    if (ash__tree_rule_find(type->name, ASH__TREE_V3) &&
        ash__tree_rule_find(type->name, ASH__TREE_V4)) {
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

/* Adds the term to the agents' query, as an optional one. */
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

static ash_status add_host(ash_world *world, ash__trees *trees, const ash_tree_type *type,
                           ash_error *err) {
    ash_query_desc agents = trees->agents;
    for (uint32_t i = 0; i < ASH_MAX_TREE_TERMS && type->terms[i].component; i++) {
        ASH_TRY(merge_term(&agents, type, type->terms[i], err));
    }

    const ash_allocator *allocator = allocator_of(world);
    if (!ash_list_reserve(allocator, &trees->hosts, (size_t)trees->hosts.count + 1)) {
        return ash_no_memory(err);
    }
    ash__tree_host *host = ash_obtain(allocator, 1, sizeof *host);
    if (!host) {
        return ash_no_memory(err);
    }

    const ash_query query = ash_query_create(world, &agents, err);
    if (query.bits == 0) {
        ash_release(allocator, host, 1, sizeof *host);
        return err->status;
    }

    ash_query_destroy(world, trees->query);
    trees->query = query;
    trees->agents = agents;
    host->type = *type;
    host->site = trees->hosts.count % ASH__TREE_SITES;
    trees->hosts.items[trees->hosts.count++] = host;
    return ASH_OK;
}

ash_status ash_tree_type_add(ash_world *world, const ash_tree_type *type, ash_error *err) {
    ash_error ignored;
    err = err ? err : &ignored;
    ASH_TRY(check_type(type, err));
    if (ash_deferred(world)) {
        return ash_fail(err, ASH_INVALID, "%s: node types are added between ticks", type->name);
    }
    ASH_TRY(ash_tree_install(world, NULL, err));

    ash__trees *trees = ash_extension_get(world, &ash__trees_extension);
    for (uint32_t i = 0; i < trees->hosts.count; i++) {
        const ash_tree_type *known = &trees->hosts.items[i]->type;
        if (strcmp(known->name, type->name) == 0) {
            return known->tick == type->tick && known->halt == type->halt &&
                           known->user == type->user
                       ? ASH_OK
                       : ash_fail(err, ASH_INVALID, "there is a node type \"%s\" already",
                                  type->name);
        }
    }
    return add_host(world, trees, type, err);
}

const ash_tree_type *ash_tree_type_at(const ash_world *world, uint32_t index) {
    const ash__trees *trees = ash_extension_get(world, &ash__trees_extension);
    return trees && index < trees->hosts.count ? &trees->hosts.items[index]->type : NULL;
}
