/* test_model.c: random operations on the world and on a naive ECS, which must agree: directly,
 * queued, in a system, and across checkpoints, sync tests, saves and compaction. */
#include "test/ecs/fixture.h"

#include <stdlib.h>

enum { SLOTS = 700, GROUPS = 4, MOST_WAYPOINTS = 20, RING = 4, QUERIES = 12, NOBODY = -1 };
enum { HEALTH, POSITION, ENEMY, TARGET, MARKED, WAYPOINT, KINDS };

static const ash_component *const kinds[KINDS] = {ASH_ID(Health), ASH_ID(Position),
                                                  ASH_ID(Enemy),  ASH_ID(Target),
                                                  ASH_ID(Marked), ASH_ID(Waypoint)};

typedef struct model_entity {
    ash_entity handle; /* Kept after its death, to try as a stale one. */
    bool alive;
    bool active;
    bool told_active;
    bool has[KINDS];
    int32_t value[KINDS];
    Waypoint waypoints[MOST_WAYPOINTS];
    uint32_t waypoint_count;
    uint32_t group;
    int parent;
    uint32_t spawned_in; /* A run of operations. */
    uint32_t lost_waypoints_in;
} model_entity;

typedef struct model {
    model_entity entities[SLOTS];
    ash_group groups[GROUPS]; /* The first is the default one. */
    bool parked[GROUPS];
    int32_t healths_told; /* Additions heard, less removals heard. */
} model;

typedef struct trial {
    ash_world *world;
    ash_rng rng;
    model now;
    ash_query queries[QUERIES];
    uint32_t run;             /* Counts the runs of operations. */
    uint32_t slots_in_use;    /* By this run. With few, its operations meet each other. */
    uint32_t owed_operations; /* By the next tick's system. */

    model kept[RING];
    uint64_t kept_hashes[RING];
    uint64_t kept_ticks[RING];
    uint32_t kept_count;
} trial;

static const ash_query_desc query_descs[QUERIES] = {
    {.terms = {ASH_READ(Health)}},
    {.terms = {ASH_READ(Health), ASH_NONE(Enemy), ASH_OPTIONAL(Position)}},
    {.terms = {ASH_READ(Position), ASH_READ(Marked)}},
    {.terms = {ASH_READ(Enemy), ASH_NONE(Target)}, .include_parked = true},
    {.terms = {ASH_READ(Target), ASH_NONE(Marked)}, .include_inactive = true},
    {.include_inactive = true, .include_parked = true},
    {.terms = {ASH_READ(Health), ASH_OPTIONAL(Target)}},
    {.terms = {ASH_READ(Marked), ASH_READ(Target)}},
    {.terms = {ASH_READ(Target), ASH_NONE(Marked)}, .order = ASH_TABLE_ORDER},
    {.terms = {ASH_READ(Health)}, .order = ASH_PARENTS_FIRST},
    {.terms = {ASH_READ(Target), ASH_NONE(Enemy)}, .order = ASH_PARENTS_FIRST},
    {.include_inactive = true, .include_parked = true, .order = ASH_PARENTS_FIRST},
};

static uint32_t below(trial *test, uint32_t bound) {
    return ash_rng_below(&test->rng, bound);
}

/* ---- Operations ---- */

static void kill_in_model(model *now, int slot) {
    now->entities[slot].alive = false;
    for (int child = 0; child < SLOTS; child++) {
        if (now->entities[child].alive && now->entities[child].parent == slot) {
            kill_in_model(now, child);
        }
    }
}

static void spawn_into(trial *test, model_entity *entity) {
    const int32_t hp = (int32_t)below(test, 1000);
    const uint32_t group = below(test, 3) ? 0 : below(test, GROUPS);
    const bool marked = below(test, 4) == 0;
    const bool has_path = marked && below(test, 2);
    const ash_value values[] = {ASH_VALUE(Health, {hp}), ASH_DEFAULT(Marked),
                                ASH_ARRAY(Waypoint, (&(Waypoint){7}), 1)};

    const ash_spawn_desc desc = {.values = {values, 1U + marked + has_path},
                                 .group = test->now.groups[group]};
    *entity = (model_entity){.handle = ash_spawn(test->world, &desc),
                             .alive = true,
                             .active = true,
                             .told_active = true,
                             .has = {[HEALTH] = true, [MARKED] = marked, [WAYPOINT] = has_path},
                             .value = {hp},
                             .waypoints = {{7}},
                             .waypoint_count = has_path,
                             .group = group,
                             .parent = NOBODY,
                             .spawned_in = test->run};
}

static ash_status set_kind(trial *test, model_entity *entity, uint32_t kind) {
    const int32_t value = (int32_t)below(test, 1000);
    const Health health = {value};
    const Position position = {(float)value, 0};
    const Target target = {{(uint64_t)value}};
    const void *const data[KINDS] = {&health, &position, NULL, &target, NULL, NULL};

    entity->waypoint_count = kind == WAYPOINT && !entity->has[kind] ? 0 : entity->waypoint_count;
    entity->has[kind] = true;
    entity->value[kind] = value;
    return ash_set_id(test->world, entity->handle, kinds[kind], data[kind]);
}

static void add_kind(trial *test, model_entity *entity, uint32_t kind) {
    if (!entity->has[kind]) {
        entity->value[kind] = 0;
        entity->waypoint_count = kind == WAYPOINT ? 0 : entity->waypoint_count;
    }
    entity->has[kind] = true;
    assert_ok(ash_set_id(test->world, entity->handle, kinds[kind], NULL));
}

/* Whatever is queued, an edit starts from the value that direct calls would have left. */
static void edit_kind(trial *test, model_entity *entity, uint32_t kind, bool ensures) {
    ash_world *world = test->world;
    void *value = (ensures ? ash_ensure_id : ash_edit_id)(world, entity->handle, kinds[kind]);
    if (!entity->has[kind] && !ensures) {
        /* A value whose removal is queued is still there. */
        assert_int_equal(value != NULL, ash_has_id(world, entity->handle, kinds[kind]));
        return;
    }

    const int32_t old = entity->has[kind] ? entity->value[kind] : 0;
    entity->has[kind] = true;
    entity->value[kind] = old + 1;

    assert_non_null(value);
    if (kind == HEALTH) {
        assert_int_equal(((Health *)value)->hp++, old);
    } else {
        assert_int_equal(((Target *)value)->entity.bits++, old);
    }
}

static void splice_waypoints(trial *test, model_entity *entity) {
    const bool is_there = ash_has(test->world, entity->handle, Waypoint);
    if (!entity->has[WAYPOINT] && !is_there) {
        assert_int_equal(ash_buffer_push(test->world, entity->handle, Waypoint, {1}),
                         ASH_NOT_FOUND);
        return;
    }

    /* To edit a buffer that the queue will replace is a mistake. */
    if (is_there && ash_deferred(test->world) && entity->lost_waypoints_in == test->run) {
        return;
    }

    const uint32_t at = below(test, entity->waypoint_count + 1);
    const uint32_t removed = below(test, entity->waypoint_count - at + 1);
    const uint32_t added = below(test, MOST_WAYPOINTS - entity->waypoint_count + removed + 1);

    Waypoint *gap = entity->waypoints + at;
    memmove(gap + added, gap + removed, (entity->waypoint_count - at - removed) * sizeof *gap);
    for (uint32_t i = 0; i < added; i++) {
        gap[i].x = (int16_t)below(test, 1000);
    }
    entity->waypoint_count += added - removed;
    assert_ok(ash_buffer_splice(test->world, entity->handle, Waypoint, at, removed, gap, added));
}

static void set_parent(trial *test, int child) {
    model_entity *entities = test->now.entities;
    const int parent = below(test, 5) ? (int)below(test, test->slots_in_use) : NOBODY;
    if (parent != NOBODY && !entities[parent].alive) {
        /* If the parent's despawn is only queued, a new child goes with it. */
        const bool is_queued = ash_alive(test->world, entities[parent].handle);
        if (is_queued) {
            assert_ok(ash_set_parent(test->world, entities[child].handle, entities[parent].handle));
        }
        if (is_queued && entities[child].spawned_in == test->run) {
            kill_in_model(&test->now, child);
        }
        return;
    }

    int ancestor = parent;
    while (ancestor != NOBODY && ancestor != child) {
        ancestor = entities[ancestor].parent;
    }

    const ash_status status =
        ash_set_parent(test->world, entities[child].handle,
                       parent == NOBODY ? ASH_NO_ENTITY : entities[parent].handle);
    assert_int_equal(status,
                     ancestor == child && !ash_deferred(test->world) ? ASH_INVALID : ASH_OK);
    entities[child].parent = ancestor == child ? entities[child].parent : parent;
}

static void change_group(trial *test, uint32_t group) {
    model *now = &test->now;
    if (below(test, 10)) {
        now->parked[group] = below(test, 2);
        assert_ok(ash_set_parked(test->world, now->groups[group], now->parked[group]));
        return;
    }

    assert_ok(ash_group_destroy(test->world, now->groups[group]));
    now->groups[group] = ash_group_create(test->world);
    now->parked[group] = false;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (now->entities[slot].alive && now->entities[slot].group == group) {
            kill_in_model(now, slot);
        }
    }
}

static void operate_on(trial *test, int slot) {
    ash_world *world = test->world;
    model_entity *entity = &test->now.entities[slot];
    const uint32_t kind = below(test, KINDS);
    const uint32_t choice = below(test, 140);

    if (choice < 35) {
        assert_ok(set_kind(test, entity, kind));
    } else if (choice < 50) {
        entity->has[kind] = false;
        entity->lost_waypoints_in = kind == WAYPOINT ? test->run : entity->lost_waypoints_in;
        assert_ok(ash_remove_id(world, entity->handle, kinds[kind]));
    } else if (choice < 56) {
        kill_in_model(&test->now, slot);
        assert_ok(ash_despawn(world, entity->handle));
    } else if (choice < 58) {
        memset(entity->has, 0, sizeof entity->has);
        entity->lost_waypoints_in = test->run;
        assert_ok(ash_clear(world, entity->handle));
    } else if (choice < 73) {
        entity->active = below(test, 2);
        assert_ok(ash_set_active(world, entity->handle, entity->active));
    } else if (choice < 78) {
        entity->group = below(test, GROUPS);
        assert_ok(ash_set_group(world, entity->handle, test->now.groups[entity->group]));
    } else if (choice < 82) {
        set_parent(test, slot);
    } else if (choice < 83) {
        change_group(test, 1 + below(test, GROUPS - 1));
    } else if (choice < 100) {
        splice_waypoints(test, entity);
    } else if (choice < 110) {
        add_kind(test, entity, kind);
    } else {
        edit_kind(test, entity, kind % 2 ? TARGET : HEALTH, choice < 120);
    }
}

static void operate(trial *test, uint32_t count) {
    test->run++;
    test->slots_in_use = below(test, 2) ? SLOTS : 2 + below(test, 30);

    for (uint32_t i = 0; i < count; i++) {
        const int slot = (int)below(test, test->slots_in_use);
        model_entity *entity = &test->now.entities[slot];

        if (entity->alive) {
            operate_on(test, slot);
        } else {
            /* Refused, or queued and dropped: either way it touches nobody. */
            (void)ash_set(test->world, entity->handle, Health, {-1});
            spawn_into(test, entity);
        }
    }
}

static void operate_in_a_system(ash_iter *it) {
    trial *test = it->user;
    operate(test, test->owed_operations);
    test->owed_operations = 0;
}

/* ---- Checks ---- */

static model_entity *entity_with(trial *test, ash_entity handle) {
    for (int slot = 0; slot < SLOTS; slot++) {
        if (test->now.entities[slot].handle.bits == handle.bits && test->now.entities[slot].alive) {
            return &test->now.entities[slot];
        }
    }
    fail_msg("the world has an entity that the model lacks");
    return test->now.entities;
}

static void check_entity(const trial *test, const model_entity *entity) {
    const ash_world *world = test->world;
    const ash_entity handle = entity->handle;
    assert_int_equal(ash_alive(world, handle), entity->alive);

    for (uint32_t kind = 0; kind < KINDS; kind++) {
        assert_int_equal(ash_has_id(world, handle, kinds[kind]),
                         entity->alive && entity->has[kind]);
    }
    if (!entity->alive) {
        return;
    }

    assert_int_equal(ash_active(world, handle), entity->active);
    assert_same(ash_group_of(world, handle), test->now.groups[entity->group]);
    assert_true(!entity->has[HEALTH] || hp_of(world, handle) == entity->value[HEALTH]);
    assert_true(!entity->has[POSITION] ||
                ash_get(world, handle, Position)->x == (float)entity->value[POSITION]);
    assert_true(!entity->has[TARGET] ||
                ash_get(world, handle, Target)->entity.bits == (uint64_t)entity->value[TARGET]);

    uint32_t count;
    const Waypoint *waypoints = ash_buffer_get(world, handle, Waypoint, &count);
    assert_int_equal(count, entity->has[WAYPOINT] ? entity->waypoint_count : 0);
    assert_true(count == 0 || memcmp(waypoints, entity->waypoints, count * sizeof *waypoints) == 0);

    const ash_family *family = ash_get(world, handle, ash_family);
    assert_int_equal(family ? family->parent.bits : 0,
                     entity->parent == NOBODY ? 0 : test->now.entities[entity->parent].handle.bits);
}

static bool should_match(const model *now, const model_entity *entity, const ash_query_desc *desc) {
    bool matches = entity->alive && (entity->active || desc->include_inactive) &&
                   (!now->parked[entity->group] || desc->include_parked);

    for (const ash_term *term = desc->terms; term->component; term++) {
        for (uint32_t kind = 0; kind < KINDS; kind++) {
            if (kinds[kind] == term->component && term->flags != ASH_TERM_OPTIONAL) {
                matches &= entity->has[kind] == (term->flags != ASH_TERM_NONE);
            }
        }
    }
    return matches;
}

static ash_entity parent_of(const ash_world *world, ash_entity entity) {
    const ash_family *family = ash_get(world, entity, ash_family);
    return family ? family->parent : ASH_NO_ENTITY;
}

static uint32_t depth_of(const ash_world *world, ash_entity entity) {
    return entity.bits ? 1 + depth_of(world, parent_of(world, entity)) : 0;
}

/* The order is that of the same query by tables, sorted by depth. */
static void check_parents_first(ash_world *world, const visits *seen, ash_query_desc desc) {
    desc.order = ASH_TABLE_ORDER;
    const visits by_table = visit_once(world, &desc);

    for (uint32_t depth = 1, next = 0; next < by_table.count; depth++) {
        for (uint32_t i = 0; i < by_table.count; i++) {
            if (depth_of(world, by_table.entities[i]) == depth) {
                assert_same(seen->entities[next++], by_table.entities[i]);
            }
        }
    }
}

static void check_parents(const ash_iter *it) {
    const Health *health[ASH_BATCH_ROWS];
    const Target *target[ASH_BATCH_ROWS];
    ash_read_parents(it, Health, health);
    ash_read_parents(it, Target, target);

    ASH_EACH(it, row) {
        const ash_entity parent = parent_of(it->world, it->entities[row]);
        assert_ptr_equal(health[row], ash_get(it->world, parent, Health));
        assert_ptr_equal(target[row], ash_get(it->world, parent, Target));
    }
}

static void check_sparse_values(const ash_iter *it) {
    const Target *target[ASH_BATCH_ROWS];
    ash_read_sparse(it, Target, target);

    ASH_EACH(it, row) {
        assert_ptr_equal(target[row], ash_get(it->world, it->entities[row], Target));
    }
}

static void check_batch(const ash_iter *it, const ash_query_desc *desc) {
    for (const ash_term *term = desc->terms; term->component; term++) {
        if (term->component == ASH_ID(Target) && term->flags != ASH_TERM_NONE) {
            check_sparse_values(it);
        }
    }
    if (desc->order == ASH_PARENTS_FIRST) {
        check_parents(it);
    }
    for (uint32_t i = 1; it->rows.list && i < it->rows.count; i++) {
        assert_true(it->rows.list[i - 1] < it->rows.list[i]);
    }
}

static void check_query(trial *test, uint32_t number) {
    const visits seen = visit(test->world, test->queries[number]);
    uint8_t times[4 * SLOTS] = {0};
    for (uint32_t i = 0; i < seen.count; i++) {
        times[(uint32_t)seen.entities[i].bits]++;
    }

    uint32_t expected = 0;
    for (const model_entity *entity = test->now.entities; entity < test->now.entities + SLOTS;
         entity++) {
        if (should_match(&test->now, entity, &query_descs[number])) {
            assert_int_equal(times[(uint32_t)entity->handle.bits], 1);
            expected++;
        }
    }
    assert_int_equal(seen.count, expected);
    assert_int_equal(ash_count(test->world, test->queries[number]), expected);

    for (ash_iter it = ash_iterate(test->world, test->queries[number]); ash_next(&it);) {
        check_batch(&it, &query_descs[number]);
    }
    if (query_descs[number].order == ASH_PARENTS_FIRST) {
        check_parents_first(test->world, &seen, query_descs[number]);
    }
}

static void check_everything(trial *test) {
    for (int slot = 0; slot < SLOTS; slot++) {
        check_entity(test, &test->now.entities[slot]);
    }
    for (uint32_t number = 0; number < COUNT_OF(test->queries); number++) {
        check_query(test, number);
    }
}

static void hear_activity(ash_iter *it) {
    ASH_EACH(it, row) {
        model_entity *entity = entity_with(it->user, it->entities[row]);
        assert_int_not_equal(entity->told_active, entity->active);
        entity->told_active = entity->active;
    }
}

static void hear_added(ash_iter *it) {
    ((trial *)it->user)->now.healths_told += (int32_t)it->rows.count;
}

static void hear_removed(ash_iter *it) {
    ((trial *)it->user)->now.healths_told -= (int32_t)it->rows.count;
}

static void step_and_check_listeners(trial *test) {
    run_ticks(test->world, 1);

    int32_t healths = 0;
    for (const model_entity *entity = test->now.entities; entity < test->now.entities + SLOTS;
         entity++) {
        healths += entity->alive && entity->has[HEALTH];
        assert_true(!entity->alive || entity->told_active == entity->active);
    }
    assert_int_equal(test->now.healths_told, healths);
}

/* ---- Trials ---- */

static void open_world(trial *test) {
    test->world = fixture_world(&(ash_world_desc){.checkpoints = RING});
    test->kept_count = 0;
    add_task(test->world, "operate", operate_in_a_system, test);

    const ash_listener_desc listeners[] = {
        {"off", hear_activity, ASH_ON_DEACTIVATE, .user = test},
        {"on", hear_activity, ASH_ON_ACTIVATE, .user = test},
        {"added", hear_added, ASH_ON_ADD, {ASH_READ(Health)}, .user = test},
        {"removed", hear_removed, ASH_ON_REMOVE, {ASH_READ(Health)}, .user = test},
    };
    for (size_t i = 0; i < COUNT_OF(listeners); i++) {
        assert_ok(ash_listener_add(test->world, &listeners[i], NULL));
    }
    for (size_t i = 0; i < COUNT_OF(query_descs); i++) {
        test->queries[i] = ash_query_create(test->world, &query_descs[i], NULL);
    }
}

static void keep(trial *test) {
    const uint64_t tick = ash_tick(test->world);
    test->kept_count -= test->kept_count > 0 && test->kept_ticks[test->kept_count - 1] == tick;

    if (test->kept_count == RING) {
        test->kept_count--;
        memmove(test->kept, test->kept + 1, (RING - 1) * sizeof *test->kept);
        memmove(test->kept_hashes, test->kept_hashes + 1, (RING - 1) * sizeof(uint64_t));
        memmove(test->kept_ticks, test->kept_ticks + 1, (RING - 1) * sizeof(uint64_t));
    }

    assert_ok(ash_checkpoint(test->world, NULL));
    test->kept[test->kept_count] = test->now;
    test->kept_ticks[test->kept_count] = tick;
    test->kept_hashes[test->kept_count++] = ash_hash(test->world);
}

static void go_back(trial *test) {
    const uint32_t which = below(test, test->kept_count);
    const uint32_t before = ash_world_stats(test->world).entities;

    ash_restore_report report;
    assert_ok(ash_restore(test->world, test->kept_ticks[which], &report, NULL));
    assert_int_equal(ash_hash(test->world), test->kept_hashes[which]);
    assert_int_equal(before + report.revived_count - report.removed_count,
                     ash_world_stats(test->world).entities);

    test->now = test->kept[which];
    test->kept_count = which + 1;
}

/* Goes on in a new world, or in the same one, from a save. */
static void reload(trial *test) {
    const uint64_t hash = ash_hash(test->world);
    ash_bytes save = save_of(test->world);

    if (below(test, 2)) {
        ash_world_destroy(test->world);
        open_world(test);
    } else {
        const model saved = test->now;
        operate(test, 50);
        test->now = saved;
        test->kept_count = 0;
    }

    assert_ok(load_bytes(test->world, &save, NULL));
    assert_int_equal(ash_hash(test->world), hash);
    ash_bytes_release(&save);
}

static void take_a_turn(trial *test) {
    const uint32_t choice = below(test, 20);

    if (choice < 5) {
        operate(test, 1 + below(test, 400));
    } else if (choice < 8) {
        ash_defer(test->world);
        operate(test, 1 + below(test, 400));
        assert_ok(ash_flush(test->world, NULL));
    } else if (choice < 11) {
        test->owed_operations = below(test, 400);
        step_and_check_listeners(test);

        /* Now that the listeners have nothing to hear, a tick may run many times. */
        if (choice == 10) {
            assert_ok(ash_sync_test(test->world, NULL, NULL, NULL));
        }
    } else if (choice < 14) {
        keep(test);
    } else if (choice < 16 && test->kept_count > 0) {
        go_back(test);
    } else if (choice == 16) {
        reload(test);
    } else if (choice == 17) {
        assert_ok(ash_compact(test->world));
    } else {
        const uint64_t incremental = ash_hash(test->world);
        ash_go_cold(test->world);
        assert_int_equal(ash_hash(test->world), incremental);
    }
}

static void the_world_agrees_with_a_naive_model(void **state) {
    (void)state;
    const char *asked = getenv("MODEL_SEEDS");
    const uint64_t seeds = asked ? strtoull(asked, NULL, 10) : 4;

    for (uint64_t seed = 1; seed <= seeds; seed++) {
        trial *test = test_calloc(1, sizeof *test);
        test->rng.state = seed;
        open_world(test);
        for (uint32_t group = 1; group < GROUPS; group++) {
            test->now.groups[group] = ash_group_create(test->world);
        }

        for (uint32_t turn = 0; turn < 200; turn++) {
            take_a_turn(test);
            check_everything(test);
        }
        ash_world_destroy(test->world);
        test_free(test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_world_agrees_with_a_naive_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
