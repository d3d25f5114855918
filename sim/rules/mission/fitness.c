/* fitness.c: finds the slips that leave a fighter standing still or firing short, in silence. */
#include "sim/rules/mission/fitness.h"

#include "sim/ai/leaves.h"
#include "sim/ai/movement.h"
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

ash_status ash__tree_names_check(const ash_world *world, ash_asset tree, ash_error *err) {
    const ash_tree_node *node;

    for (uint32_t i = 0; (node = ash_tree_node_at(world, tree, i)); i++) {
        const char *kind = attribute_of(node, "kind");
        if (strcmp(node->type, "FindObjective") == 0 && kind && kind[0] != '{') {
            ASH_TRY(ash__objective_kind_check(world, kind, err));
        }
    }
    return ASH_OK;
}

static bool moves(const ash_tree_node *node) {
    static const char *const leaves[] = {"MoveTo", "Follow", "KeepAway", "TakeCover", "Patrol"};
    return ash_find_named(leaves, ASH_COUNT_OF(leaves), sizeof *leaves, node->type, "", NULL);
}

/* Finds a tree whose only move is to approach what it fires at, and which stops out of range. */
static ash_status check_approach(const ash_world *world, ash_entity entity, ash_asset tree,
                                 const ash_tree_node *shot, ash_error *err) {
    const float range = ash_get(world, entity, ash_weapon)->range;
    const char *mark = attribute_of(shot, "target");
    const ash_tree_node *node;
    long stop = 0;

    for (uint32_t i = 0; mark && (node = ash_tree_node_at(world, tree, i)); i++) {
        const char *target = attribute_of(node, "target");
        const char *gap =
            attribute_of(node, strcmp(node->type, "Follow") == 0 ? "distance" : "within");
        if (!moves(node)) {
            continue;
        }

        stop = gap && target && strcmp(target, mark) == 0 ? strtol(gap, NULL, 10) : 0;
        if ((float)stop <= range) {
            return ASH_OK;
        }
    }
    if (stop == 0) {
        return ASH_OK;
    }
    return ash_fail(err, ASH_BAD_DATA, "its tree stops %ld from its target, but its range is %.0f",
                    stop, (double)range);
}

static ash_status check_node(const ash__survey *survey, ash_entity entity, ash_asset tree,
                             const ash_tree_node *node, ash_error *err) {
    const ash_world *world = survey->world;
    const char *fraction = attribute_of(node, "fraction");
    const bool is_machine = ash_has(world, entity, ash_wave) || ash_has(world, entity, ash_machine);

    if (strcmp(node->type, "FireAt") == 0 && !ash_has(world, entity, ash_weapon)) {
        return ash_fail(err, ASH_BAD_DATA, "its tree fires, but it has no ash_weapon");
    }
    if (strcmp(node->type, "FireAt") == 0 && !is_machine) {
        return ash_fail(err, ASH_BAD_DATA, "its tree fires, but only a machine can");
    }
    if (strcmp(node->type, "FireAt") == 0) {
        ASH_TRY(check_approach(world, entity, tree, node, err));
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

    for (uint32_t i = 0; i < node->attribute_count; i++) {
        char key[ASH_MAX_NAME + 1];
        if (sscanf(node->attributes[i].value, "{%63[^}=@]}", key) == 1 &&
            only_reads(world, node, node->attributes[i].name) &&
            !may_be_set(survey, entity, tree, key)) {
            return ash_fail(err, ASH_BAD_DATA, "its tree's %s reads {%s}, which nothing sets",
                            node->type, key);
        }
    }
    if (moves(node) && !is_machine && !ash_has(world, entity, ash_mover)) {
        return ash_fail(err, ASH_BAD_DATA,
                        "its tree moves it, but it is no machine and has no ash_mover");
    }
    return ASH_OK;
}

/* ---- Values ---- */

static ash_status check_values(const ash_world *world, ash_entity entity, ash_error *err) {
    const ash_weapon *weapon = ash_get(world, entity, ash_weapon);
    const ash_ballistics *shell = ash_get(world, entity, ash_ballistics);
    const ash_kit_spawner *kits = ash_get(world, entity, ash_kit_spawner);
    const ash_handling *handling = ash_get(world, entity, ash_handling);
    const ash_health *health = ash_get(world, entity, ash_health);
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_blueprint *model = machine ? ash_blueprint_get(world, machine->blueprint) : NULL;

    if (shell && shell->spread > ASH_PI / 4) {
        return ash_fail(err, ASH_BAD_DATA, "ash_ballistics.spread is in radians, not degrees");
    }
    if (handling && handling->turn_rate > 4 * ASH_PI) {
        return ash_fail(err, ASH_BAD_DATA,
                        "ash_handling.turn_rate is in radians a second, not degrees");
    }
    if (health && health->current > health->maximum) {
        return ash_fail(err, ASH_BAD_DATA, "ash_health.current is above its maximum");
    }
    if (health && model && health->maximum > (int64_t)model->block_count) {
        return ash_fail(err, ASH_BAD_DATA,
                        "a machine's health counts its blocks, so it cannot be above %u",
                        (unsigned)model->block_count);
    }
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
    return ASH_OK;
}

/* Only a solid that is meant to be shot has to stand out of the ground. */
static ash_status check_place(const ash_world *world, ash_entity entity, ash_error *err) {
    const ash_transform *pose = ash_get(world, entity, ash_transform);
    const ash_solid *solid = ash_get(world, entity, ash_solid);
    const ash_ground ground = ash_ground_get(world);
    if (!pose || !ground.has_edges) {
        return ASH_OK;
    }

    const float column = (pose->position.x - ground.x) / ground.cell_size;
    const float row = (pose->position.y - ground.y) / ground.cell_size;
    const bool is_on_map =
        column >= 0 && row >= 0 && column < (float)ground.columns && row < (float)ground.rows;
    if (!is_on_map && ash_has(world, entity, ash_wave)) {
        return ash_fail(
            err, ASH_BAD_DATA, "this wave is off the map, which spans %g by %g from %g, %g",
            (double)((float)ground.columns * ground.cell_size),
            (double)((float)ground.rows * ground.cell_size), (double)ground.x, (double)ground.y);
    }
    if (!is_on_map || !solid || !ash_has(world, entity, ash_health)) {
        return ASH_OK;
    }

    const float wall = ash_ground_cell_at(&ground, (int32_t)column, (int32_t)row).wall;
    if (pose->position.z + solid->half_size.z <=
        ash_ground_height(&ground, pose->position, NULL) + wall) {
        return ash_fail(err, ASH_BAD_DATA, "it is %s, where no shot can reach it",
                        wall > 0 ? "inside a wall" : "under a hill");
    }
    return ASH_OK;
}

ash_status ash__fitness_check(const ash__survey *survey, ash_entity entity, ash_asset tree,
                              ash_error *err) {
    const ash_tree_node *node;

    for (uint32_t i = 0; (node = ash_tree_node_at(survey->world, tree, i)); i++) {
        ASH_TRY(check_node(survey, entity, tree, node, err));
    }
    ASH_TRY(check_place(survey->world, entity, err));
    return check_values(survey->world, entity, err);
}
