/* fixture.h: the components and helpers that the tests of ecs/ share. */
#ifndef TEST_ECS_FIXTURE_H
#define TEST_ECS_FIXTURE_H

#include "test/support/test.h"

#include <string.h>

typedef struct Position {
    float x, y;
} Position;

typedef struct Health {
    int32_t hp;
} Health;

/* With padding, text and a default. */
typedef struct Label {
    uint8_t rank;
    double weight;
    char text[6];
} Label;

typedef struct Target { /* Sparse. */
    ash_entity entity;
} Target;

typedef struct Waypoint { /* A buffer. */
    int16_t x;
} Waypoint;

typedef struct Score { /* A resource. */
    uint32_t points;
} Score;

typedef struct Gravity { /* A rule. */
    float pull;
} Gravity;

typedef struct Sprite { /* Local. */
    int *object;
} Sprite;

ASH_DECLARE(Position);
ASH_DECLARE(Health);
ASH_DECLARE(Label);
ASH_DECLARE(Target);
ASH_DECLARE(Waypoint);
ASH_DECLARE(Score);
ASH_DECLARE(Gravity);
ASH_DECLARE(Sprite);
ASH_DECLARE(Enemy);  /* A tag in the table. */
ASH_DECLARE(Marked); /* A sparse tag. */
ASH_DECLARE(Hit);    /* A transient tag. */

ash_status register_fixture(ash_world *world);

/* A world with all of the above registered. `desc` may be NULL. */
ash_world *fixture_world(const ash_world_desc *desc);

/* A world of harbour.h that has played this many ticks. `desc` may be NULL. */
ash_world *harbour_world(const ash_world_desc *desc, uint32_t ticks);

/* A world whose mistakes are kept in `message`, and end nothing. */
ash_world *forgiving_world(ash_error *mistake);

ash_entity spawn_health(ash_world *world, int32_t hp);
int32_t hp_of(const ash_world *world, ash_entity entity);

/* Adds a system with no terms. */
void add_task(ash_world *world, const char *name, void (*run)(ash_iter *it), void *user);

enum { MOST_VISITS = 2048 };

/* What a loop, a system or a listener was shown. */
typedef struct visits {
    ash_entity entities[MOST_VISITS];
    uint32_t count;
    uint32_t calls;
    ash_group group; /* Of the last call. */
} visits;

/* For a system or listener whose user is a `visits`. */
void note_visits(ash_iter *it);
visits visit(ash_world *world, ash_query query);
visits visit_once(ash_world *world, const ash_query_desc *desc);
void listen_to(ash_world *world, ash_change on, const ash_component *component, visits *heard);

/* Exactly these entities, in this order. */
#define assert_visited(seen, ...)                                                                  \
    do {                                                                                           \
        const ash_entity expected_[] = {__VA_ARGS__};                                              \
        const visits seen_ = (seen);                                                               \
        assert_int_equal(seen_.count, COUNT_OF(expected_));                                        \
        assert_memory_equal(seen_.entities, expected_, sizeof expected_);                          \
    } while (0)

#define visit_terms(world, ...) visit_once(world, &(ash_query_desc){.terms = {__VA_ARGS__}})
#define add_system(world, ...)                                                                     \
    assert_ok(ash_system_add(world, &(ash_system_desc){__VA_ARGS__}, NULL))
#define add_listener(world, ...)                                                                   \
    assert_ok(ash_listener_add(world, &(ash_listener_desc){__VA_ARGS__}, NULL))

/* Spawns entities whose hp counts up from 0. `entities` may be NULL. */
void spawn_numbered(ash_world *world, ash_group group, uint32_t count, ash_entity *entities);

/* The hash, worked out from nothing. */
uint64_t cold_hash(ash_world *world);

/* A sink's `put` that takes as many bytes as the size_t at `user` allows. */
bool put_while_there_is_room(void *user, const void *data, size_t size);

ash_load_desc file_of(const ash_bytes *bytes);

/* The caller releases the bytes. */
ash_bytes save_of(ash_world *world);
ash_status load_bytes(ash_world *world, const ash_bytes *bytes, ash_error *err);

#endif
