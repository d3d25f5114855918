/* fixture.c: the components and helpers that the tests of ecs/ share. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#include <stdio.h>

static const Label default_label = {1, 2.5, "none"};

ASH_COMPONENT(Position, 0, ASH_FIELD(Position, x), ASH_FIELD(Position, y));
ASH_COMPONENT(Health, 0, ASH_FIELD(Health, hp));
ASH_COMPONENT_WITH(Label, 0, &default_label, ASH_FIELD(Label, rank), ASH_FIELD(Label, weight),
                   ASH_FIELD(Label, text));
ASH_COMPONENT(Target, ASH_SPARSE, ASH_FIELD(Target, entity));
ASH_COMPONENT(Waypoint, ASH_BUFFER, ASH_FIELD(Waypoint, x));
ASH_COMPONENT(Score, ASH_RESOURCE, ASH_FIELD(Score, points));
ASH_COMPONENT(Gravity, ASH_RULE, ASH_FIELD(Gravity, pull));
ASH_LOCAL_COMPONENT(Sprite);
ASH_TAG(Enemy, 0);
ASH_TAG(Marked, ASH_SPARSE);
ASH_TAG(Hit, ASH_TRANSIENT);

ash_status register_fixture(ash_world *world) {
    const ash_component *const all[] = {ASH_ID(Position), ASH_ID(Health),   ASH_ID(Label),
                                        ASH_ID(Target),   ASH_ID(Waypoint), ASH_ID(Score),
                                        ASH_ID(Gravity),  ASH_ID(Sprite),   ASH_ID(Enemy),
                                        ASH_ID(Marked),   ASH_ID(Hit)};

    ash_status status = ASH_OK;
    for (size_t i = 0; status == ASH_OK && i < COUNT_OF(all); i++) {
        status = ash_register(world, all[i], NULL);
    }
    return status;
}

ash_world *fixture_world(const ash_world_desc *desc) {
    ash_world *world = ash_world_create(desc, NULL);
    assert_non_null(world);
    assert_ok(register_fixture(world));
    return world;
}

ash_world *harbour_world(const ash_world_desc *desc, uint32_t ticks) {
    ash_world *world = ash_world_create(desc, NULL);

    assert_non_null(world);
    assert_ok(harbour_install(world));
    assert_ok(harbour_open(world));
    assert_ok(harbour_play(world, ticks));
    return world;
}

static void keep_mistake(void *user, const char *message) {
    ash_error *mistake = user;
    mistake->status = ASH_INVALID;
    (void)snprintf(mistake->message, sizeof mistake->message, "%s", message);
}

ash_world *forgiving_world(ash_error *mistake) {
    *mistake = (ash_error){ASH_OK, ""};
    return fixture_world(&(ash_world_desc){.on_mistake = keep_mistake, .user = mistake});
}

ash_entity spawn_health(ash_world *world, int32_t hp) {
    const ash_entity entity = ash_spawn_with(world, ASH_VALUE(Health, {hp}));
    assert_true(entity.bits != 0);
    return entity;
}

int32_t hp_of(const ash_world *world, ash_entity entity) {
    const Health *health = ash_get(world, entity, Health);
    return health ? health->hp : INT32_MIN;
}

void add_task(ash_world *world, const char *name, void (*run)(ash_iter *it), void *user) {
    assert_ok(
        ash_system_add(world, &(ash_system_desc){.name = name, .run = run, .user = user}, NULL));
}

void note_visits(ash_iter *it) {
    visits *seen = it->user;
    seen->calls++;
    seen->group = it->group;

    ASH_EACH(it, row) {
        assert_true(seen->count < MOST_VISITS);
        seen->entities[seen->count++] = it->entities[row];
    }
}

visits visit(ash_world *world, ash_query query) {
    visits seen = {.count = 0};
    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        it.user = &seen;
        note_visits(&it);
    }
    return seen;
}

visits visit_once(ash_world *world, const ash_query_desc *desc) {
    const ash_query query = ash_query_create(world, desc, NULL);
    assert_true(query.bits != 0);

    const visits seen = visit(world, query);
    assert_int_equal(ash_count(world, query), seen.count);
    ash_query_destroy(world, query);
    return seen;
}

void listen_to(ash_world *world, ash_change on, const ash_component *component, visits *heard) {
    const ash_listener_desc desc = {
        .name = "listener", .run = note_visits, .on = on, .terms = {{component, 0}}, .user = heard};
    assert_ok(ash_listener_add(world, &desc, NULL));
}

void spawn_numbered(ash_world *world, ash_group group, uint32_t count, ash_entity *entities) {
    for (uint32_t i = 0; i < count; i++) {
        const ash_entity entity = ash_spawn(
            world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_VALUE(Health, {(int32_t)i})),
                                     .group = group});

        assert_true(entity.bits != 0);
        if (entities) {
            entities[i] = entity;
        }
    }
}

uint64_t cold_hash(ash_world *world) {
    ash_go_cold(world);
    return ash_hash(world);
}

bool put_while_there_is_room(void *user, const void *data, size_t size) {
    size_t *room = user;
    const bool fits = size <= *room;

    (void)data;
    *room -= fits ? size : 0;
    return fits;
}

ash_load_desc file_of(const ash_bytes *bytes) {
    return (ash_load_desc){.data = bytes->data, .size = bytes->size, .name = "test.save"};
}

ash_bytes save_of(ash_world *world) {
    ash_bytes bytes = {.data = NULL};
    assert_ok(
        ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes), .label = "test"}, NULL));
    return bytes;
}

ash_status load_bytes(ash_world *world, const ash_bytes *bytes, ash_error *err) {
    const ash_load_desc file = file_of(bytes);
    return ash_load(world, &file, err);
}
