/* harbour.c: a small game that uses every kind of state. Its systems accept any state at all, since
 * the fuzzers run them on whatever loads. */
#include "test/ecs/harbour.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const ash_status status_ = (call);                                                         \
        if (status_ != ASH_OK) {                                                                   \
            return status_;                                                                        \
        }                                                                                          \
    } while (0)

enum { BUOYS = 5, MOST_CRATES = 6 };

static const Hull new_hull = {12, 2.5, true, "sloop"};

ASH_COMPONENT(Keel, 0, ASH_FIELD(Keel, x), ASH_FIELD(Keel, y));
ASH_COMPONENT_WITH(Hull, 0, &new_hull, ASH_FIELD(Hull, planks), ASH_FIELD(Hull, mass),
                   ASH_FIELD(Hull, tarred), ASH_FIELD(Hull, name));
ASH_COMPONENT(Crate, ASH_BUFFER, ASH_FIELD(Crate, weight));
ASH_COMPONENT(Tow, ASH_SPARSE, ASH_FIELD(Tow, tug));
ASH_COMPONENT(Port, ASH_RESOURCE, ASH_FIELD(Port, dock), ASH_FIELD(Port, chart),
              ASH_FIELD(Port, news));
ASH_COMPONENT(Tide, ASH_RULE, ASH_FIELD(Tide, pull));
ASH_COMPONENT(Salvo, 0, ASH_FIELD(Salvo, chart), ASH_FIELD(Salvo, damage));
ASH_COMPONENT(Sinking, 0, ASH_FIELD(Sinking, ship));
ASH_TAG(Afloat, 0);
ASH_TAG(Struck, ASH_TRANSIENT);
ASH_TAG(Pennant, ASH_LOCAL);

static const ash_value buoy_values[] = {ASH_DEFAULT(Keel)};

/* ---- Charts ---- */

static void *decode_chart(const ash_allocator *allocator, const ash_asset_desc *source,
                          ash_error *err) {
    const unsigned char *bytes = source->data;
    if (source->size > 0 && bytes[0] == '!') {
        err->status = ASH_BAD_DATA;
        (void)snprintf(err->message, sizeof err->message, "%s is no chart", source->name);
        return NULL;
    }

    uint32_t *sum = allocator->obtain ? allocator->obtain(allocator->user, sizeof *sum, 4)
                                      : malloc(sizeof *sum);
    if (sum) {
        *sum = 0;
        for (size_t i = 0; i < source->size; i++) {
            *sum += bytes[i];
        }
    }
    return sum;
}

static void destroy_chart(const ash_allocator *allocator, void *decoded) {
    if (allocator->release) {
        allocator->release(allocator->user, decoded, sizeof(uint32_t), 4);
    } else {
        free(decoded);
    }
}

const ash_asset_kind harbour_chart_kind = {"chart", decode_chart, destroy_chart};

ash_asset harbour_load_chart(ash_world *world, const char *text, ash_error *err) {
    const ash_asset_desc desc = {
        .kind = &harbour_chart_kind, .data = text, .size = strlen(text), .name = "bay.chart"};
    return ash_asset_load(world, &desc, err);
}

/* ---- Systems ---- */

static void hear(ash_world *world, uint32_t news) {
    Port *port = ash_edit(world, ASH_WORLD, Port);
    if (port) {
        port->news = port->news * 31 + news;
    }
}

static void launch(ash_iter *it) {
    ash_world *world = it->world;
    const ash_entity ship =
        ash_spawn(world, &(ash_spawn_desc){.descriptor = ash_descriptor_find(world, "ship", NULL)});
    const ash_entity barge = ash_spawn_with(world, ASH_DEFAULT(Keel), ASH_VALUE(Tow, {ship}));

    ash_set_parent(world, barge, ship);
    ash_add(world, ship, Pennant);
}

static void drift(ash_iter *it) {
    const Tide *tide = ash_resource(it->world, Tide);
    Keel *keel = ash_write(it, Keel);

    ASH_EACH(it, row) {
        ash_rng rng = ash_rng_open(it->world, "drift", it->entities[row]);
        keel[row].x += (float)ash_rng_below(&rng, 4);
        keel[row].y += tide ? tide->pull : 0;

        if (keel[row].x > 9 && it->group.bits) {
            ash_set_active(it->world, it->entities[row], false);
        }
    }
}

static void weather(ash_iter *it) {
    Hull *hull = ash_write(it, Hull);
    uint32_t damage = 1;

    ASH_EACH_INPUT(it->world, Salvo, input) {
        const Salvo *salvo = input->value;
        const uint32_t *chart = ash_asset_get(it->world, salvo->chart, &harbour_chart_kind);
        damage += salvo->damage;
        hear(it->world, input->player + (chart ? *chart : 0));
    }

    ASH_EACH(it, row) {
        hull[row].planks = (uint8_t)(hull[row].planks > damage ? hull[row].planks - damage : 0);
        ash_buffer_push(it->world, it->entities[row], Crate, {hull[row].planks});
        ash_buffer_splice(it->world, it->entities[row], Crate, MOST_CRATES, 2, NULL, 0);
        ash_add(it->world, it->entities[row], Struck);
    }
}

static void sink(ash_iter *it) {
    const Hull *hull = ash_read(it, Hull);

    ASH_EACH(it, row) {
        if (hull[row].planks == 0) {
            ash_emit(it->world, Sinking, {it->entities[row]});
            ash_despawn(it->world, it->entities[row]);
        }
    }
}

static void work_the_dock(ash_iter *it) {
    const ash_group dock = ash_resource(it->world, Port)->dock;
    const bool was_parked = ash_group_state_of(it->world, dock) == ASH_GROUP_PARKED;

    ash_set_parked(it->world, dock, !was_parked);
    if (was_parked) {
        ash_group_reset(it->world, dock,
                        &(ash_spawn_desc){.values = {buoy_values, 1}, .count = BUOYS}, 1);
    }
}

static void hear_rows(ash_iter *it) {
    hear(it->world, (uint32_t)it->group.bits);
    ASH_EACH(it, row) {
        hear(it->world, (uint32_t)it->entities[row].bits);
    }
}

/* ---- Setting up and playing ---- */

static ash_status add_systems(ash_world *world) {
    const ash_system_desc systems[] = {
        {.name = "launch", .run = launch, .phase = ASH_CREATE, .every = 2},
        {.name = "drift", .run = drift, .query.terms = {ASH_WRITE(Keel)}, .piece_rows = 4},
        {.name = "weather", .run = weather, .query.terms = {ASH_WRITE(Hull), ASH_READ(Afloat)}},
        {.name = "sink",
         .run = sink,
         .query.terms = {ASH_READ(Hull), ASH_READ(Struck)},
         .after = {"weather"}},
        {.name = "dock",
         .run = work_the_dock,
         .query.terms = {ASH_READ(Port)},
         .every = 8,
         .offset = 7},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        TRY(ash_system_add(world, &systems[i], NULL));
    }

    for (ash_change on = ASH_ON_REMOVE; on <= ASH_ON_ACTIVATE; on++) {
        const ash_listener_desc desc = {.name = "news",
                                        .run = hear_rows,
                                        .on = on,
                                        .terms = {{on <= ASH_ON_ADD ? ASH_ID(Hull) : NULL, 0}}};
        TRY(on == ASH_ON_RELEASE ? ASH_OK : ash_listener_add(world, &desc, NULL));
    }
    return ASH_OK;
}

ash_status harbour_install(ash_world *world) {
    const ash_component *const components[] = {ASH_ID(Tow), ASH_ID(Tide), ASH_ID(Salvo),
                                               ASH_ID(Pennant)};
    for (size_t i = 0; i < sizeof components / sizeof *components; i++) {
        TRY(ash_register(world, components[i], NULL));
    }
    TRY(ash_asset_kind_add(world, &harbour_chart_kind, NULL));

    ash_error err = {ASH_OK, ""};
    const ash_descriptor_desc ship = {.name = "ship",
                                      .values =
                                          ASH_VALUES(ASH_VALUE(Keel, {1, -1}), ASH_DEFAULT(Hull),
                                                     ASH_DEFAULT(Crate), ASH_DEFAULT(Afloat))};
    return ash_descriptor_add(world, &ship, &err).bits ? add_systems(world) : err.status;
}

ash_status harbour_open(ash_world *world) {
    const ash_group dock = ash_group_create(world);
    const ash_asset chart = harbour_load_chart(world, "shoals", NULL);
    if (!dock.bits || !chart.bits) {
        return ASH_NO_MEMORY;
    }

    const ash_spawn_desc buoys = {.values = {buoy_values, 1}, .group = dock, .count = BUOYS};
    TRY(ash_spawn_many(world, &buoys, NULL));
    TRY(ash_set(world, ASH_WORLD, Port, {dock, chart, 0}));
    TRY(ash_set(world, ASH_WORLD, Tide, {0.25F}));
    ash_freeze(world);
    return ASH_OK;
}

ash_status harbour_submit(ash_world *world) {
    if (ash_tick(world) % 5 != 3) {
        return ASH_OK;
    }

    const ash_asset chart = harbour_load_chart(world, "reefs", NULL);
    return chart.bits ? ash_submit(world, 2, Salvo, {chart, 2}) : ASH_NO_MEMORY;
}

ash_status harbour_play(ash_world *world, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        TRY(harbour_submit(world));
        TRY(ash_step(world, NULL));
    }
    return ASH_OK;
}
