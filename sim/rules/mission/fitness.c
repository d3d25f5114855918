/* fitness.c: finds the slips that leave a fighter standing still or firing short, in silence. */
#include "sim/rules/mission/fitness.h"

#include "sim/ai/leaves.h"
#include "sim/base/ground.h"
#include "sim/machines/machines.h"
#include "sim/rules/checks_private.h"
#include "sim/rules/mission.h"
#include "sim/rules/pickups.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Trees ---- */

static const char *attribute_of(const ash_tree_node *node, const char *name) {
    const ash_tree_attribute *found =
        ash_find_named(node->attributes, node->attribute_count, sizeof *found, name, "", NULL);
    return found ? found->value : NULL;
}

static bool only_reads(const ash_world *world, const ash_tree_node *node, const char *name) {
    const ash_tree_type *type;
    for (uint32_t i = 0; (type = ash_tree_type_at(world, i)); i++) {
        if (strcmp(type->name, node->type) == 0) {
            const ash_tree_port *port =
                ash_find_named(type->ports, ASH_MAX_TREE_PORTS, sizeof *port, name, "", NULL);
            return port && port->direction == ASH_TREE_INPUT && !port->optional;
        }
    }
    return false;
}

/* Any other mention of the key counts, as in a script, a subtree's ports or a graph. */
static bool may_be_set(const ash__survey *survey, ash_entity entity, ash_asset tree,
                       const char *key) {
    uint32_t count;
    const ash_tree_setting *settings =
        ash_buffer_get(survey->world, entity, ash_tree_setting, &count);
    bool found = false;

    for (uint32_t i = 0; i < count; i++) {
        found |= strncmp(settings[i].key, key, sizeof settings->key) == 0;
    }
    for (uint32_t i = 0; i < survey->sites.count; i++) {
        const ash__site *site = &survey->sites.items[i];
        const uint64_t named =
            ash__site_is(site, "set_blackboard") ? ash__site_subject(site, "key") : 0;
        found |= named == ASH__ANYTHING || named == ash__hash_text(0, key);
    }

    const ash_tree_node *node;
    for (uint32_t i = 0; !found && (node = ash_tree_node_at(survey->world, tree, i)); i++) {
        for (uint32_t k = 0; k < node->attribute_count; k++) {
            const ash_tree_attribute *given = &node->attributes[k];
            found |= (strstr(given->value, key) || strcmp(given->name, key) == 0) &&
                     !only_reads(survey->world, node, given->name);
        }
    }
    return found;
}

static ash_status check_objective_kind(const ash_world *world, const char *kind, ash_error *err) {
    ash_error cause;
    if (!kind || kind[0] == '{' || ash__objective_kind_check(world, kind, &cause) == ASH_OK) {
        return ASH_OK;
    }
    return ash_fail(err, ASH_BAD_DATA, "its tree's FindObjective: %s", cause.message);
}

static ash_status check_node(const ash__survey *survey, ash_entity entity, ash_asset tree,
                             const ash_tree_node *node, ash_error *err) {
    const ash_world *world = survey->world;
    const char *fraction = attribute_of(node, "fraction");

    if (strcmp(node->type, "FireAt") == 0 && !ash_has(world, entity, ash_weapon)) {
        return ash_fail(err, ASH_BAD_DATA, "its tree fires, but it has no ash_weapon");
    }
    if (strcmp(node->type, "Patrol") == 0 && !attribute_of(node, "route") &&
        !ash_has(world, entity, ash_patrol_point)) {
        return ash_fail(
            err, ASH_BAD_DATA,
            "its tree patrols, but it has no route: give Patrol one, or it ash_patrol_point");
    }
    if (strcmp(node->type, "HealthBelow") == 0 && fraction && strtol(fraction, NULL, 10) > 1) {
        return ash_fail(err, ASH_BAD_DATA, "its tree's HealthBelow takes a fraction from 0 to 1");
    }
    if (strcmp(node->type, "FindObjective") == 0) {
        ASH_TRY(check_objective_kind(world, attribute_of(node, "kind"), err));
    }

    for (uint32_t i = 0; i < node->attribute_count; i++) {
        char key[ASH_MAX_NAME + 1];
        if (sscanf(node->attributes[i].value, "{%63[^}=@]}", key) == 1 &&
            only_reads(world, node, node->attributes[i].name) &&
            !may_be_set(survey, entity, tree, key)) {
            return ash_fail(err, ASH_BAD_DATA, "its tree's %s reads {%s}, which nothing sets",
                            node->type, key);
        }
    }
    return ASH_OK;
}

/* ---- All of it ---- */

static ash_status check_values(const ash_world *world, ash_entity entity, ash_error *err) {
    const ash_weapon *weapon = ash_get(world, entity, ash_weapon);
    const ash_ballistics *shell = ash_get(world, entity, ash_ballistics);
    const ash_kit_spawner *kits = ash_get(world, entity, ash_kit_spawner);
    const ash_transform *pose = ash_get(world, entity, ash_transform);

    if (weapon && shell && shell->speed > 0 &&
        2 * shell->speed * shell->speed < shell->drop * weapon->range) {
        return ash_fail(
            err, ASH_BAD_DATA,
            "its shells carry %.0f, under half of its range: raise ash_ballistics.speed",
            (double)(shell->speed * shell->speed / shell->drop));
    }
    if (kits && !(kits->share > 0 && kits->share <= 1)) {
        return ash_fail(err, ASH_BAD_DATA,
                        "ash_kit_spawner.share is a share, above 0 and at most 1");
    }

    const ash_ground ground = ash_ground_get(world);
    const float column = pose ? (pose->position.x - ground.x) / ground.cell_size : 0;
    const float row = pose ? (pose->position.y - ground.y) / ground.cell_size : 0;
    if (ground.has_edges && ash_has(world, entity, ash_wave) &&
        (column < 0 || row < 0 || column >= (float)ground.columns || row >= (float)ground.rows)) {
        return ash_fail(err, ASH_BAD_DATA, "this wave is off the map");
    }
    return ASH_OK;
}

ash_status ash__fitness_check(const ash__survey *survey, ash_entity entity, ash_asset tree,
                              ash_error *err) {
    const ash_tree_node *node;

    for (uint32_t i = 0; (node = ash_tree_node_at(survey->world, tree, i)); i++) {
        ASH_TRY(check_node(survey, entity, tree, node, err));
    }
    return check_values(survey->world, entity, err);
}
