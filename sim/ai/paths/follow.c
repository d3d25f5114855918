/* follow.c: stores a flood as a flow field, and reads found paths of either kind. A field or a list
 * of waypoints may have come from a damaged save, so every walk along one is bounded. */
#include "sim/ai/paths/follow.h"

ASH_COMPONENT(ash_path, 0, ASH_FIELD(ash_path, state), ASH_FIELD_AS(ash_path, start, ASH_I32),
              ASH_FIELD_AS(ash_path, goal, ASH_I32), ASH_FIELD(ash_path, next),
              ASH_FIELD(ash_path, blockings), ASH_FIELD(ash_path, asked),
              ASH_FIELD(ash_path, field));
ASH_COMPONENT(ash_waypoint, ASH_BUFFER, ASH_FIELD_AS(ash_waypoint, cell, ASH_I32));
ASH_COMPONENT(ash__flow_field, 0, ASH_FIELD_AS(ash__flow_field, goal, ASH_I32),
              ASH_FIELD_AS(ash__flow_field, corner, ASH_I32), ASH_FIELD(ash__flow_field, width),
              ASH_FIELD(ash__flow_field, height), ASH_FIELD(ash__flow_field, blockings),
              ASH_FIELD(ash__flow_field, freeings));
ASH_COMPONENT(ash__flow_steps, ASH_BUFFER, ASH_FIELD(ash__flow_steps, bits));

enum { STEP_BITS = 4, STEPS_A_WORD = 16, STEP_MASK = 15, NOT_COVERED = ASH__NO_DIRECTION + 1 };

/* ---- Flow fields ---- */

static ash__flow_field bounds_of(const ash_pathfinder *finder, const ash_terrain *terrain) {
    ash_cell least = finder->goal;
    ash_cell most = finder->goal;
    for (uint32_t i = 0; i < finder->nodes.count; i++) {
        const ash__search_node *node = &finder->nodes.items[i];
        least = (ash_cell){ASH_MIN(least.x, node->x), ASH_MIN(least.y, node->y)};
        most = (ash_cell){ASH_MAX(most.x, node->x), ASH_MAX(most.y, node->y)};
    }

    return (ash__flow_field){.goal = finder->goal,
                             .corner = least,
                             .width = (uint32_t)(most.x - least.x + 1),
                             .height = (uint32_t)(most.y - least.y + 1),
                             .blockings = terrain->blockings,
                             .freeings = terrain->freeings};
}

ash_entity ash__flow_field_make(ash_world *world, const ash_pathfinder *finder,
                                const ash_terrain *terrain) {
    const ash__flow_field bounds = bounds_of(finder, terrain);
    const uint32_t word_count = (bounds.width * bounds.height + STEPS_A_WORD - 1) / STEPS_A_WORD;
    const ash_entity field =
        ash_spawn_with(world, ASH_VALUE(ash__flow_field, bounds), ASH_DEFAULT(ash__flow_steps));
    if (ash_buffer_splice_id(world, field, ASH_ID(ash__flow_steps), 0, 0, NULL, word_count) !=
        ASH_OK) {
        return ASH_NO_ENTITY;
    }

    /* The new words are zero, which is "not covered". */
    ash__flow_steps *words = ash_buffer_edit(world, field, ash__flow_steps, NULL);
    for (uint32_t i = 0; i < finder->nodes.count; i++) {
        const ash__search_node *node = &finder->nodes.items[i];
        const uint32_t at = (uint32_t)(node->y - bounds.corner.y) * bounds.width +
                            (uint32_t)(node->x - bounds.corner.x);

        /* A cell that was reached but not settled might still have a shorter way, so it is left
         * out. */
        const uint64_t step = node->settled ? node->direction + 1U : 0U;
        words[at / STEPS_A_WORD].bits |= step << at % STEPS_A_WORD * STEP_BITS;
    }
    return field;
}

/* A field with its buffer looked up. One that is gone covers nothing. */
typedef struct flow {
    ash__flow_field bounds;
    const ash__flow_steps *words;
    uint64_t cells; /* No true path is longer, which bounds a loop in a damaged save. */
} flow;

static flow flow_of(const ash_world *world, ash_entity field) {
    const ash__flow_field *bounds = ash_get(world, field, ash__flow_field);
    uint32_t count = 0;
    const ash__flow_steps *words = ash_buffer_get(world, field, ash__flow_steps, &count);
    if (!bounds || (uint64_t)bounds->width * bounds->height > (uint64_t)count * STEPS_A_WORD) {
        return (flow){0};
    }

    return (flow){*bounds, words, (uint64_t)bounds->width * bounds->height};
}

/* Returns the way on from a cell, ASH__NO_DIRECTION at the goal, or NOT_COVERED. */
static uint32_t flow_at(const flow *field, ash_cell cell) {
    const uint32_t x = (uint32_t)cell.x - (uint32_t)field->bounds.corner.x;
    const uint32_t y = (uint32_t)cell.y - (uint32_t)field->bounds.corner.y;
    if (x >= field->bounds.width || y >= field->bounds.height) {
        return NOT_COVERED;
    }

    const uint32_t at = y * field->bounds.width + x;
    const uint64_t word = field->words[at / STEPS_A_WORD].bits;
    const uint32_t step = (uint32_t)(word >> at % STEPS_A_WORD * STEP_BITS) & STEP_MASK;

    /* A step of 0 wraps round, and so is not covered either. */
    return ASH_MIN(step - 1, (uint32_t)NOT_COVERED);
}

bool ash__flow_field_covers(const ash_world *world, ash_entity field, ash_cell cell) {
    const flow found = flow_of(world, field);

    return flow_at(&found, cell) != NOT_COVERED;
}

/* ---- The corners ahead ---- */

/* A field holds one step a cell, so a corner is wherever the direction changes. */
static uint32_t flow_corners(const flow *field, ash_cell cell, ash_cell *corners,
                             uint32_t capacity) {
    uint32_t count = 0;
    uint32_t direction = flow_at(field, cell);
    if (direction == ASH__NO_DIRECTION) {
        corners[count++] = cell;
    }

    for (uint64_t left = field->cells; left > 0 && direction < ASH__DIRECTIONS; left--) {
        cell = ash__cell_step(cell, direction, 1);
        const uint32_t onward = flow_at(field, cell);
        if (onward != direction) {
            corners[count++] = cell;
        }
        if (count == capacity) {
            break;
        }
        direction = onward;
    }
    return count;
}

uint32_t ash__path_corners(const ash_world *world, ash_entity entity, const ash_path *path,
                           ash_cell from, ash_cell *corners, uint32_t capacity) {
    if (path->state != ASH_PATH_FOUND || capacity == 0) {
        return 0;
    }
    if (path->field.bits != 0) {
        const flow field = flow_of(world, path->field);
        return flow_corners(&field, from, corners, capacity);
    }

    uint32_t total = 0;
    uint32_t count = 0;
    const ash_waypoint *waypoints = ash_buffer_get(world, entity, ash_waypoint, &total);
    for (uint32_t i = path->next; i < total && count < capacity; i++) {
        corners[count++] = waypoints[i].cell;
    }
    return count;
}

uint32_t ash_path_corners(const ash_world *world, ash_entity entity, ash_cell from,
                          ash_cell *corners, uint32_t capacity) {
    const ash_path *path = ash_get(world, entity, ash_path);

    return path ? ash__path_corners(world, entity, path, from, corners, capacity) : 0;
}

/* ---- Whether a path is still open ---- */

static bool flow_is_open(const flow *field, ash_cell cell, const ash__ground *ground,
                         uint64_t *work) {
    uint32_t direction = flow_at(field, cell);

    for (uint64_t left = field->cells; left > 0 && direction < ASH__DIRECTIONS; left--) {
        const ash_cell next = ash__cell_step(cell, direction, 1);
        ++*work;
        if (!ash__ground_can_step(ground, cell, next)) {
            return false;
        }
        cell = next;
        direction = flow_at(field, cell);
    }
    return direction == ASH__NO_DIRECTION;
}

static bool leg_is_open(ash_cell cell, ash_cell end, const ash__ground *ground, uint64_t *work) {
    while (!ash__same_cell(cell, end)) {
        const ash_cell heading = ash__heading(cell, end);
        const ash_cell next = {cell.x + heading.x, cell.y + heading.y};
        ++*work;
        if (!ash__ground_can_step(ground, cell, next)) {
            return false;
        }
        cell = next;
    }
    return true;
}

/* Only the part ahead is checked: from `start` along a field, or from the last waypoint passed. */
bool ash__path_is_open(const ash_world *world, ash_entity entity, const ash_path *path,
                       const ash__ground *ground, uint64_t *work) {
    if (!ash__ground_is_open(ground, path->start)) {
        return false;
    }
    if (path->field.bits != 0) {
        const flow field = flow_of(world, path->field);
        return flow_is_open(&field, path->start, ground, work);
    }

    uint32_t count = 0;
    const ash_waypoint *waypoints = ash_buffer_get(world, entity, ash_waypoint, &count);
    for (uint32_t i = path->next; i < count; i++) {
        const ash_cell from = i == 0 ? path->start : waypoints[i - 1].cell;
        if (!leg_is_open(from, waypoints[i].cell, ground, work)) {
            return false;
        }
    }
    return true;
}
