/* queue.c: the queue of path requests, and the budget that it is served under.
 *
 * The world records only how much work the search at the head of the queue has been granted. Its
 * answer comes on the first tick on which that search, over the terrain as it then is, finishes
 * within its grant. The paused search is a cache: a cold one is first run up to the old grant. The
 * queue itself is not stored, but gathered on each tick from the ash_path components. */
#include "sim/ai/paths/queue.h"

#include "sim/ai/paths/follow.h"

ASH_COMPONENT(ash_path_budget, ASH_RESOURCE, ASH_FIELD(ash_path_budget, work),
              ASH_FIELD(ash_path_budget, crowd));

/* The resource that names the paused search. A flood has no start. */
typedef struct ash__path_search {
    ash_cell start;
    ash_cell goal;
    uint64_t granted;
    bool is_flood;
} ash__path_search;
ASH_COMPONENT(ash__path_search, ASH_RESOURCE, ASH_FIELD_AS(ash__path_search, start, ASH_I32),
              ASH_FIELD_AS(ash__path_search, goal, ASH_I32), ASH_FIELD(ash__path_search, granted),
              ASH_FIELD(ash__path_search, is_flood));

enum {
    DEFAULT_WORK = 4096,
    DEFAULT_CROWD = 8,
    ANSWER_WORK = 16,  /* Charged for writing any answer, so that tiny searches are not free. */
    CHECKS_A_WORK = 4, /* Cells of old paths that may be checked for each unit of the budget. */
    FIELD_MARGIN = 6,  /* Cells by which a field outreaches its crowd, which jostles. */
    FIELD_SWEEP_TICKS = 32
};

/* A waiting path. Those with one goal are linked, from their `first`, which counts them. */
typedef struct request {
    ash_entity entity;
    ash_cell start;
    ash_cell goal;
    uint64_t asked;
    struct request *first;
    struct request *next;
    uint32_t crowd;
    bool answered;
} request;

typedef struct paths {
    ash_allocator allocator;
    ash_query all_paths;
    ash_query all_fields;

    /* The cache: the terrain as last seen, and the search that is paused in it. */
    ash_pathfinder *finder;
    ASH_LIST(uint64_t) blocked;
    ash__path_search paused;

    /* Scratch, for one tick. */
    ash_world *world;
    ash__ground ground;
    ash_path_budget budget;
    uint64_t work_left;
    ASH_LIST(request) requests;
    ASH_LIST(ash_entity) fields;
    ash__map lookup;
} paths;

static void forget(ash_world *world, void *memory) {
    (void)world;
    paths *self = memory;

    ash_pathfinder_destroy(self->finder);
    self->finder = NULL;
}

static void destroy(ash_world *world, void *memory) {
    paths *self = memory;

    forget(world, self);
    ash_list_release(&self->allocator, &self->blocked);
    ash_list_release(&self->allocator, &self->requests);
    ash_list_release(&self->allocator, &self->fields);
    ash__map_release(&self->allocator, &self->lookup);
}

/* ---- The cache ---- */

/* A new pathfinder is all open, as the zeroed copy says, and update_finder then blocks its
 * cells. */
static ash_status create_finder(paths *self) {
    const ash__ground *ground = &self->ground;

    forget(self->world, self);
    if (!ash_list_reserve(&self->allocator, &self->blocked, ground->word_count)) {
        return ASH_NO_MEMORY;
    }
    memset(self->blocked.items, 0, ground->word_count * sizeof(uint64_t));

    self->paused = (ash__path_search){0};
    self->finder = ash_pathfinder_create(&(ash_pathfinder_desc){.width = ground->terrain.width,
                                                                .height = ground->terrain.height,
                                                                .allocator = self->allocator},
                                         NULL);
    return self->finder ? ASH_OK : ASH_NO_MEMORY;
}

/* Compares bits and not counters, which a rollback could bring to the same value another way. */
static ash_status update_finder(paths *self) {
    const ash__ground *ground = &self->ground;
    const uint32_t width = ground->terrain.width;
    if (!self->finder || (uint32_t)self->finder->width != width ||
        (uint32_t)self->finder->height != ground->terrain.height) {
        ASH_TRY(create_finder(self));
    }

    uint64_t *known = self->blocked.items;
    if (memcmp(known, ground->blocked, ground->word_count * sizeof *known) != 0) {
        for (uint32_t word = 0; word < ground->word_count; word++) {
            for (uint64_t flips = known[word] ^ ground->blocked[word]; flips; flips &= flips - 1) {
                const uint32_t at = word * 64 + ash__lowest_bit(flips);
                const ash_cell cell = {(int32_t)(at % width), (int32_t)(at / width)};
                ash_pathfinder_set_open(self->finder, cell, !ash__bit(ground->blocked, at));
            }
            known[word] = ground->blocked[word];
        }
        self->paused = (ash__path_search){0};
    }
    return ash__pathfinder_prepare(self->finder);
}

ash_status ash__paths_regions(ash_world *world, const ash_pathfinder **finder) {
    paths *self = ash_module_get(world, &ash_paths_module);
    *finder = NULL;

    if (ash__ground_of(world, &self->ground)) {
        ASH_TRY(update_finder(self));
        *finder = self->finder;
    }
    return ASH_OK;
}

static bool same_search(const ash__path_search *first, const ash__path_search *second) {
    return first->is_flood == second->is_flood && ash__same_cell(first->start, second->start) &&
           ash__same_cell(first->goal, second->goal);
}

/* Makes the finder hold `search`, and returns the work that earlier ticks granted it. */
static uint64_t resume(paths *self, const ash__path_search *search) {
    const ash__path_search *recorded = ash_resource(self->world, ash__path_search);
    const uint64_t granted = recorded && same_search(recorded, search) ? recorded->granted : 0;
    const bool warm =
        granted > 0 && same_search(&self->paused, search) && self->paused.granted == granted;

    /* A jump search catches up by itself, as its limit counts from its start. A flood must be told,
     * because its crowd may have changed, and a warm one has already gone that far. */
    if (!warm && search->is_flood) {
        ash__flood_start(self->finder, search->goal);
        ash__flood_to_cost(self->finder, UINT64_MAX, granted);
    } else if (!warm) {
        ash__jump_start(self->finder, search->start, search->goal);
    }
    self->paused = (ash__path_search){0};
    return granted;
}

/* Charges the tick for a search, and records how far an unfinished one has come. */
static ash_status account(paths *self, ash__path_search search, uint64_t granted, bool finished) {
    if (self->finder->out_of_memory) {
        return ASH_NO_MEMORY;
    }
    if (!finished) {
        search.granted = granted + self->work_left;
        self->paused = search;
        self->work_left = 0;
        return ash_set(self->world, ASH_WORLD, ash__path_search, search);
    }

    /* After a change of terrain the search may finish in less than it was already granted. */
    const uint64_t spent = ASH_MAX(self->finder->work, granted) - granted + ANSWER_WORK;
    self->work_left -= ASH_MIN(spent, self->work_left);
    return granted > 0 ? ash_set(self->world, ASH_WORLD, ash__path_search, {.granted = 0}) : ASH_OK;
}

/* ---- Answers ---- */

/* The path takes the terrain's count of blockings, so it is not checked until another cell is
 * blocked. */
static void answer(paths *self, request *waiting, ash_path_state state, ash_entity field) {
    ash_path *path = ash_edit(self->world, waiting->entity, ash_path);

    path->state = state;
    path->field = field;
    path->blockings = self->ground.terrain.blockings;
    waiting->answered = true;
}

static ash_status store_waypoints(paths *self, ash_entity entity) {
    ash_route route;
    ASH_TRY(ash__jump_route(self->finder, &route));
    ASH_TRY(ash_add(self->world, entity, ash_waypoint));

    /* The start is left out, unless it is also the goal. */
    const uint32_t skipped = route.corner_count > 1;
    return ash_buffer_splice_id(self->world, entity, ASH_ID(ash_waypoint), 0, UINT32_MAX,
                                route.corners + skipped, route.corner_count - skipped);
}

static ash_status serve_alone(paths *self, request *waiting) {
    const ash__path_search search = {.start = waiting->start, .goal = waiting->goal};
    const uint64_t granted = resume(self, &search);

    ASH_TRY(ash__jump_run(self->finder, granted + self->work_left));
    ASH_TRY(account(self, search, granted, self->finder->finished));
    if (self->finder->finished) {
        ASH_TRY(store_waypoints(self, waiting->entity));
        answer(self, waiting, ASH_PATH_FOUND, ASH_NO_ENTITY);
    }
    return ASH_OK;
}

/* Floods until every member is covered, and then a margin further. Returns false if it paused. */
static bool flood_over(ash_pathfinder *finder, const request *crowd, uint64_t limit) {
    uint64_t farthest = 0;
    for (const request *member = crowd; member; member = member->next) {
        if (!ash__flood_to_cell(finder, member->start, limit)) {
            return false;
        }
        farthest = ASH_MAX(farthest, ash__search_node_at(finder, member->start)->cost);
    }
    return ash__flood_to_cost(finder, farthest + FIELD_MARGIN * ASH_STRAIGHT_COST, limit);
}

static ash_status serve_crowd(paths *self, request *crowd) {
    const ash__path_search search = {.goal = crowd->goal, .is_flood = true};
    const uint64_t granted = resume(self, &search);
    const bool finished = flood_over(self->finder, crowd, granted + self->work_left);

    ASH_TRY(account(self, search, granted, finished));
    if (!finished) {
        return ASH_OK;
    }

    const ash_entity field = ash__flow_field_make(self->world, self->finder, &self->ground.terrain);
    if (field.bits == 0) {
        return ASH_NO_MEMORY;
    }
    for (request *member = crowd; member; member = member->next) {
        answer(self, member, ASH_PATH_FOUND, field);
    }
    return ASH_OK;
}

/* Returns a field that still gives shortest paths and covers the request, or null. */
static ash_entity field_for(paths *self, const request *waiting) {
    const ash_terrain *terrain = &self->ground.terrain;

    for (ash_iter it = ash_iterate(self->world, self->all_fields); ash_next(&it);) {
        const ash__flow_field *fields = ash_read(&it, ash__flow_field);
        ASH_EACH(&it, row) {
            if (ash__same_cell(fields[row].goal, waiting->goal) &&
                fields[row].blockings == terrain->blockings &&
                fields[row].freeings == terrain->freeings &&
                ash__flow_field_covers(self->world, it.entities[row], waiting->start)) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

/* Answers what needs no search, and keeps the rest. */
static void answer_at_once(paths *self, bool has_terrain) {
    const uint64_t tick = ash_tick(self->world);
    uint32_t kept = 0;

    for (uint32_t i = 0; i < self->requests.count; i++) {
        request *waiting = &self->requests.items[i];
        if (!has_terrain || !ash__connected(self->finder, waiting->start, waiting->goal)) {
            answer(self, waiting, ASH_PATH_UNREACHABLE, ASH_NO_ENTITY);
            continue;
        }

        /* Only a new request looks for a field, so that a long queue costs little on later
         * ticks. */
        const ash_entity field = waiting->asked == tick ? field_for(self, waiting) : ASH_NO_ENTITY;
        if (field.bits != 0) {
            answer(self, waiting, ASH_PATH_FOUND, field);
        } else {
            self->requests.items[kept++] = *waiting;
        }
    }
    self->requests.count = kept;
}

/* ---- The queue ---- */

/* One more than the cell's number, because a map has no key 0. */
static uint64_t goal_key(const request *waiting) {
    return (uint64_t)waiting->goal.y * ASH_MAX_GRID_SIDE + (uint64_t)waiting->goal.x + 1;
}

/* `lookup` is shared with the sweep of fields, so it is left empty even after a failure. */
static ash_status link_crowds(paths *self) {
    bool enough_memory = true;
    for (uint32_t i = 0; i < self->requests.count && enough_memory; i++) {
        request *waiting = &self->requests.items[i];
        request *first = ash__map_get(&self->lookup, goal_key(waiting));

        if (first) {
            waiting->next = first->next;
            first->next = waiting;
        } else {
            first = waiting;
            enough_memory = ash__map_put(&self->allocator, &self->lookup, goal_key(first), first);
        }
        waiting->first = first;
        first->crowd++;
    }

    for (uint32_t i = 0; i < self->requests.count; i++) {
        if (self->requests.items[i].crowd > 0) {
            ash__map_remove(&self->lookup, goal_key(&self->requests.items[i]));
        }
    }
    return enough_memory ? ASH_OK : ASH_NO_MEMORY;
}

/* Gives the tick of the oldest request that has no answer, or returns false. */
static bool find_oldest(const paths *self, uint64_t *asked) {
    bool found = false;
    for (uint32_t i = 0; i < self->requests.count; i++) {
        const request *waiting = &self->requests.items[i];
        if (!waiting->answered && (!found || waiting->asked < *asked)) {
            *asked = waiting->asked;
            found = true;
        }
    }
    return found;
}

/* Oldest first, and requests of one tick in query order, which is state. */
static ash_status serve_queue(paths *self) {
    uint64_t oldest = 0;
    self->work_left = self->budget.work;

    while (self->work_left > 0 && find_oldest(self, &oldest)) {
        for (uint32_t i = 0; i < self->requests.count && self->work_left > 0; i++) {
            request *waiting = &self->requests.items[i];
            if (waiting->answered || waiting->asked != oldest) {
                continue;
            }
            ASH_TRY(waiting->first->crowd >= self->budget.crowd ? serve_crowd(self, waiting->first)
                                                                : serve_alone(self, waiting));
        }
    }
    return ASH_OK;
}

/* Asks again for a found path that has been blocked since it was last looked at. */
static void check_path(paths *self, ash_entity entity) {
    ash_path *path = ash_edit(self->world, entity, ash_path);
    uint64_t work = 1;

    path->blockings = self->ground.terrain.blockings;
    if (!ash__path_is_open(self->world, entity, path, &self->ground, &work)) {
        path->state = ASH_PATH_WANTED;
    }
    self->work_left -= ASH_MIN(work, self->work_left);
}

/* `path` points into the column, so it shows each edit made here. A blocked path thus joins the
 * queue in the tick that finds it blocked. */
static ash_status gather(paths *self, ash_entity entity, const ash_path *path) {
    if (path->state == ASH_PATH_FOUND && path->blockings != self->ground.terrain.blockings &&
        self->work_left > 0) {
        check_path(self, entity);
    }
    if (path->state == ASH_PATH_WANTED) {
        *ash_edit(self->world, entity, ash_path) = (ash_path){.state = ASH_PATH_WAITING,
                                                              .start = path->start,
                                                              .goal = path->goal,
                                                              .asked = ash_tick(self->world)};
    }
    if (path->state != ASH_PATH_WAITING) {
        return ASH_OK;
    }

    const request waiting = {
        .entity = entity, .start = path->start, .goal = path->goal, .asked = path->asked};
    return ash_list_push(&self->allocator, &self->requests, waiting) ? ASH_OK : ASH_NO_MEMORY;
}

static ash_status gather_requests(paths *self) {
    self->requests.count = 0;

    /* Checks have a budget of their own. A path that misses its turn is checked on a later tick. */
    self->work_left = (uint64_t)self->budget.work * CHECKS_A_WORK;

    for (ash_iter it = ash_iterate(self->world, self->all_paths); ash_next(&it);) {
        const ash_path *path = ash_read(&it, ash_path);
        ASH_EACH(&it, row) {
            ASH_TRY(gather(self, it.entities[row], &path[row]));
        }
    }
    return ASH_OK;
}

/* ---- Fields that nobody follows ---- */

/* Notes the fields in query order, so that the order of the map never decides which entity is
 * despawned first. */
static bool list_fields(paths *self) {
    self->fields.count = 0;
    for (ash_iter it = ash_iterate(self->world, self->all_fields); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (!ash_list_push(&self->allocator, &self->fields, it.entities[row]) ||
                !ash__map_put(&self->allocator, &self->lookup, it.entities[row].bits, self)) {
                return false;
            }
        }
    }
    return true;
}

/* Mark and sweep. A path can be despawned or rewritten by anyone, so counting references would not
 * work. */
static ash_status sweep_fields(paths *self) {
    ash_status status = list_fields(self) ? ASH_OK : ASH_NO_MEMORY;

    for (ash_iter it = ash_iterate(self->world, self->all_paths); ash_next(&it);) {
        const ash_path *path = ash_read(&it, ash_path);
        ASH_EACH(&it, row) {
            if (path[row].state == ASH_PATH_FOUND && path[row].field.bits != 0) {
                ash__map_remove(&self->lookup, path[row].field.bits);
            }
        }
    }

    for (uint32_t i = 0; i < self->fields.count; i++) {
        const ash_entity field = self->fields.items[i];
        if (status == ASH_OK && ash__map_get(&self->lookup, field.bits)) {
            status = ash_despawn(self->world, field);
        }
        ash__map_remove(&self->lookup, field.bits);
    }
    return status;
}

/* ---- The system ---- */

/* The system is immediate, so that the flow field which it spawns can be named in the same tick. */
static ash_status run_tick(paths *self) {
    const ash_path_budget *budget = ash_resource(self->world, ash_path_budget);
    const bool has_terrain = ash__ground_of(self->world, &self->ground);
    self->budget.work = budget && budget->work > 0 ? budget->work : DEFAULT_WORK;
    self->budget.crowd = budget && budget->crowd > 0 ? budget->crowd : DEFAULT_CROWD;

    if (ash_tick(self->world) % FIELD_SWEEP_TICKS == 0) {
        ASH_TRY(sweep_fields(self));
    }
    ASH_TRY(gather_requests(self));
    if (self->requests.count == 0) {
        return ASH_OK;
    }

    if (has_terrain) {
        ASH_TRY(update_finder(self));
    }
    answer_at_once(self, has_terrain);
    ASH_TRY(link_crowds(self));
    return serve_queue(self);
}

static void find_paths(ash_iter *it) {
    ash_require(it->world, run_tick(it->user));
}

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    (void)err;
    ((paths *)self)->world = world;
    ((paths *)self)->allocator = *ash_world_allocator(world);
    return ASH_OK;
}

const ash_module ash_paths_module = {
    .name = "paths",
    .needs = ASH_NEEDS(&ash_terrain_module),
    .size = sizeof(paths),
    .components = ASH_COMPONENTS(ash_path, ash_waypoint, ash_path_budget, ash__path_search,
                                 ash__flow_field, ash__flow_steps),
    .queries = ASH_QUERIES(ASH_QUERY(paths, all_paths, .terms = {ASH_READ(ash_path)}),
                           ASH_QUERY(paths, all_fields, .terms = {ASH_READ(ash__flow_field)})),
    .setup = set_up,
    .systems = ASH_SYSTEMS({.name = "paths.find", .run = find_paths, .immediate = true}),
    .destroy = destroy,
    .forget = forget,
};

ash_status ash_paths_install(ash_world *world, const ash_paths_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_paths_module, NULL, err);
}
