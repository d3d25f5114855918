/* store.h: the world, and what the files of ecs/ call in each other. */
#ifndef ASH_STORE_H
#define ASH_STORE_H

#include "table.h"

/* ---- The entity index ----
 *
 * A record is generation (18 bits), table (20) and row (26). A free record is in the dead table,
 * holds the generation that it will give next, and uses its row to name the next free index.
 * Index 0 is ASH_WORLD, so 0 can end that list. */

enum { ASH__ROW_BITS = 26, ASH__TABLE_BITS = 20, ASH__LAST_GENERATION = (1 << 18) - 1 };

/* Tables with no columns and no rows, so that a record always leads to some table. */
enum { ASH__DEAD_TABLE = 0, ASH__UNPLACED_TABLE = 1, ASH__WORLD_TABLE = 2, ASH__FIRST_TABLE = 3 };

static inline uint64_t ash__record(uint32_t generation, uint32_t table, uint32_t row) {
    return ((uint64_t)generation << ASH__TABLE_BITS | table) << ASH__ROW_BITS | row;
}

static inline uint32_t ash__record_generation(uint64_t record) {
    return (uint32_t)(record >> (ASH__TABLE_BITS + ASH__ROW_BITS));
}

static inline uint32_t ash__record_table(uint64_t record) {
    return (uint32_t)(record >> ASH__ROW_BITS) & ((1U << ASH__TABLE_BITS) - 1);
}

static inline uint32_t ash__record_row(uint64_t record) {
    return (uint32_t)record & ((1U << ASH__ROW_BITS) - 1);
}

/* A record without what is not state: where a living entity is, which its table says already. */
static inline uint64_t ash__record_state(uint64_t record) {
    return ash__record_table(record) == ASH__DEAD_TABLE
               ? record
               : ash__record(ash__record_generation(record), ASH__UNPLACED_TABLE, 0);
}

static inline uint64_t ash__handle(uint32_t generation, uint32_t index) {
    return (uint64_t)generation << 32 | index;
}

/* Returns null for a free slot. */
static inline ash_entity ash__living_handle(uint64_t record, uint32_t index) {
    const bool lives = ash__record_table(record) != ASH__DEAD_TABLE;
    return (ash_entity){lives ? ash__handle(ash__record_generation(record), index) : 0};
}

/* ---- The rest of the state ---- */

/* Small enough to be copied and hashed whole. It has no padding. */
typedef struct ash__globals {
    uint64_t tick;
    uint64_t seed;
    uint32_t free_entity;
    uint32_t entity_count;
    uint32_t free_group;
    uint32_t frozen;
} ash__globals;

/* Row 0 is the default group. It has no padding. */
typedef struct ash__group_row {
    uint32_t generation;
    uint32_t next_free;
    uint8_t alive;
    uint8_t parked;
    uint8_t told_parked;
    uint8_t reset_untold;
} ash__group_row;

/* ---- What is kept beside the state ---- */

typedef struct ash__group_cache {
    ash__table_list tables; /* In order. They outlast the group, for the next in its slot. */
    bool noticed;
} ash__group_cache;

/* One component of a spawn. */
typedef struct ash__part {
    ash__type *type;
    const void *data;
    uint32_t count;
    bool lasting; /* `data` stays where it is and as it is, so a reset may skip by it. */
} ash__part;

typedef struct ash__descriptor {
    ash_descriptor handle;
    ash_descriptor_desc info;
    ash__part *parts;
    ash_bytes storage;
} ash__descriptor;

typedef struct ash__system {
    ash_system_desc desc;
    ash__query *query; /* NULL when it has no terms. */
    bool constrained;
    bool placed;
} ash__system;

typedef struct ash__listener {
    ash_listener_desc desc;
    ash__query *query;
} ash__listener;

typedef struct ash__attached {
    const void *key; /* The ash_extension or ash_module that it was made from. */
    ash_extension extension;
    void *memory;
    uint32_t steps; /* Of a module's install, those taken. */
    bool installing;
} ash__attached;

typedef struct ash__asset {
    ash_asset_desc source;
    void *decoded;
    ash_asset id;
    bool marked;
} ash__asset;

/* Some rows of one table, or of a list of its rows. */
typedef struct ash__stretch {
    ash__table *table;
    ash__run rows;
} ash__stretch;

/* The last spawn, if it only gave values for plain columns: the next is likely to be the same. */
typedef struct ash__last_spawn {
    ash__table *table; /* NULL when there is none, or it may no longer hold. */
    ash_group group;
    uint32_t value_count;
    const ash__column *columns[16];
} ash__last_spawn;

/* What a tick knows of a recorder. The rest is in record.c. */
typedef struct ash__recorder {
    void (*before_tick)(ash__store *store);
    void (*after_tick)(ash__store *store);
    void (*destroy)(ash__store *store);
} ash__recorder;

typedef struct ash__events ash__events;
typedef struct ash__history ash__history;
typedef ASH_LIST(ash__type *) ash__type_list;
typedef ASH_LIST(ash_entity) ash__entity_list;

/* In a world's `deferrals`, above the count of ash_defer calls. One test of that word takes a call
 * off its short path, for either reason. */
enum {
    ASH__SCHEDULED = 1 << 29, /* A system or listener is running, whose changes wait for it. */
    ASH__PRESENTING = 1 << 30 /* One is running that may change no state. */
};

/* A queued command that will replace or remove a value that is in the world. */
typedef struct ash__overwrite {
    uint64_t key;
    size_t command;       /* Its offset in the queue. */
    uint64_t fingerprint; /* Of that value, when a set was queued. */
    bool lent;            /* The set's value has changed places with it, for an edit. */
} ash__overwrite;

/* Topics of a debt, above the ids of components. */
enum { ASH__INACTIVITY = 1 << 16, ASH__PARKING, ASH__RESETTING };

/* One way in which a restore left the world unlike what presentation listeners were told. */
typedef struct ash__debt {
    uint64_t subject; /* An entity or a group. */
    size_t value;     /* The offset of a component's value that went. */
    uint32_t topic;
    int32_t weight; /* Above 0 where it came, and below where it went. */
} ash__debt;

typedef struct ash__picture {
    ASH_LIST(ash__debt) debts; /* By topic, then by subject. */
    ash_bytes values;
    uint64_t ticks; /* Counts those that presentation listeners took part in. */
    uint32_t heard; /* A bit for each ash_change that one of them is `on`. */
    bool due;       /* The next tick starts by telling them. */
    bool replaced;  /* After a load: all that they knew went, and all that is there came. */
    bool telling;
} ash__picture;

/* The handle that callers hold. A parallel piece has its own, over the same store. */
struct ash_world {
    ash__store *store;
    uint32_t deferrals; /* Calls go to the queue while this is not 0. */
    bool is_piece;
    bool reset_queued;
    uint32_t provisional_count;
    ash__run stretches; /* What is left of a piece's share of the store's. */
    ash_bytes commands;

    ASH_LIST(ash__overwrite) overwrites;
    ash__map last_overwrites; /* By key, of the first `indexed_count`: its number, from 1. */
    uint32_t indexed_count;

    ash_error failure;
};

struct ash__store {
    ash__book book;
    ash__globals globals;

    ash__sheet index;
    ash__column index_column;
    ash__table_list tables; /* By id, with NULL where one was freed. */
    uint32_t first_free_table;
    ash__map tables_by_key;
    ash__map archetypes;
    ash__archetype world_archetype; /* Not in that map, so no query lists ASH_WORLD. */
    ash__table *unsettled;
    ash__table *untold;

    ash__map types_by_address;
    ash__map types_by_name;

    /* By ash__likely_slot: components with no guard, heap or journal, whose coming and going
     * touches their own column or set and nothing else. Any may be missing. */
    ash__type *simple_types[ASH__LIKELY_COLUMNS];
    ash__last_spawn last_spawn;

    ash__type_list types;
    ash__type_list sparse_types; /* But for resources. */
    ash__type_list transient_types;
    ash__type_list journaled_types;
    bool journals_table_types;
    ash__type *family;

    ash__sheet groups;
    ash__column group_column;
    ASH_LIST(ash__group_cache) group_caches;
    ASH_LIST(uint32_t) noticed_groups;

    uint64_t moves;       /* Counts the changes that a running loop would trip over. */
    uint64_t lending;     /* Rises when no loop can be running. */
    uint64_t revealed_at; /* The last version in which something was activated or woken. */
    uint64_t plans;
    uint32_t restores;

    ASH_LIST(ash__query *) queries; /* By handle, with NULL where one was destroyed. */
    ASH_LIST(ash__query *) unanchored_queries;
    ASH_LIST(ash__descriptor *) descriptors;
    ash__map descriptors_by_name;
    ASH_LIST(ash__system *) systems; /* As added. */
    ASH_LIST(ash__system *) schedule;
    ASH_LIST(ash__listener) listeners;
    ASH_LIST(ash__attached) extensions;
    ASH_LIST(const ash_asset_kind *) asset_kinds;
    ash__map assets;

    ASH_LIST(ash_input) inputs;
    ash_bytes input_values;

    ash_world_desc settings;
    ash_timing timing;
    const char *running; /* The name of the system or listener. */
    bool ticking;
    bool announcing; /* The world's bus is being told. */
    bool rehearsing; /* The sync test will undo this tick, so nothing outside hears of it. */
    bool broken;
    bool names_unchecked;  /* Of the systems' constraints. */
    uint64_t unspent_time; /* In nanoseconds times the tick rate. */

    ash_upstream upstream;
    bool guessing; /* A predicted system is running, and there is an upstream. */
    ash__entity_list guessed_entities;
    ASH_LIST(ash_group) guessed_groups;

    /* Called before and after each system and listener, for the sync test. */
    void (*probe)(void *user, bool after);
    void *probe_user;

    uint64_t hash;
    uint64_t hashed_at;
    ash__events *events;
    ash__history *history;
    ash__recorder *recorder;
    ash__picture picture;

    /* Scratch memory, kept so that a steady tick allocates nothing. */
    ASH_LIST(ash__part) plan;
    ash__type_list scratch_types;
    ash__entity_list provisional;
    ash__entity_list scratch_entities;
    ASH_LIST(ash_value) scratch_values;
    ASH_LIST(ash_spawn_desc) scratch_spawns;
    ASH_LIST(uint32_t) scratch_rows;
    ASH_LIST(ash__stretch) stretches;
    ASH_LIST(ash_world *) pieces;
    ASH_LIST(ash__asset *) marked_assets;

    ash_world main;
};

/* Parking or waking adds this to `moves`, so a loop can tell it from a moved row and go on. */
#define ASH__PARKING_MOVE (UINT64_C(1) << 32)

/* ---- Finding things ---- */

static inline const ash_allocator *ash__allocator(const ash__store *store) {
    return &store->settings.allocator;
}

static inline uint64_t *ash__records(const ash__store *store) {
    return (uint64_t *)(void *)store->index_column.data;
}

/* Returns the entity's record, or 0, which leads to the dead table. */
static ASH__HOT uint64_t ash__record_of(const ash__store *store, ash_entity entity) {
    if (ASH__UNLIKELY(ash__index_of(entity) >= store->index.count)) {
        return 0;
    }

    const uint64_t record = ash__records(store)[ash__index_of(entity)];
    return ASH__UNLIKELY(ash__record_generation(record) != entity.bits >> 32) ? 0 : record;
}

/* Fails for a dead entity, for ASH_WORLD, and for a handle whose spawn is still queued. */
static ASH__HOT ash_status ash__require_placed(uint64_t record) {
    if (ash__record_table(record) >= ASH__FIRST_TABLE) {
        return ASH_OK;
    }
    return ash__record_table(record) == ASH__DEAD_TABLE ? ASH_STALE : ASH_INVALID;
}

static ASH__HOT ash__table *ash__table_of(const ash__store *store, uint64_t record) {
    return store->tables.items[ash__record_table(record)];
}

static ASH__HOT void ash__place(ash__store *store, ash_entity entity, uint32_t table,
                                uint32_t row) {
    ash__records(store)[ash__index_of(entity)] =
        ash__record((uint32_t)(entity.bits >> 32), table, row);
    ash__stamp_at(&store->index, &store->index_column, ash__index_of(entity), store->book.now);
}

/* Counts in one row that the caller reserved and wrote. */
static ASH__HOT void ash__row_added(ash__store *store, ash__table *table) {
    const uint32_t row = table->sheet.count++;
    table->active_rows_valid = false;
    store->moves++;

    ash__stamp_at(&table->sheet, table->columns, row, store->book.now);
    if (ASH__UNLIKELY(row == 0)) {
        ash__table_unsettle(store, table);
    }
}

/* Returns NULL for a component that the world has not met. */
static ASH__HOT ash__type *ash__type_of(const ash__store *store, const ash_component *component) {
    ash__type *type = ash__map_get(&store->types_by_address, (uintptr_t)component);
    return type || !component ? type : ash__type_named(store, component->name);
}

ash_status ash__register_in_use(ash__store *store, const ash_component *component);

/* The same, but registers it. */
static ASH__HOT ash_status ash__type_for(ash__store *store, const ash_component *component,
                                         ash__type **type) {
    while (ASH__UNLIKELY(!(*type = ash__map_get(&store->types_by_address, (uintptr_t)component)))) {
        ASH_TRY(ash__register_in_use(store, component));
    }
    return ASH_OK;
}

static inline ash__group_row *ash__group_rows(const ash__store *store) {
    return (ash__group_row *)(void *)store->group_column.data;
}

/* Returns NULL for a group that is gone. */
static inline ash__group_row *ash__group_row_of(const ash__store *store, ash_group group) {
    if ((uint32_t)group.bits >= store->groups.count) {
        return NULL;
    }

    ash__group_row *row = &ash__group_rows(store)[(uint32_t)group.bits];
    return row->alive && row->generation == group.bits >> 32 ? row : NULL;
}

static inline ash_group ash__group_at(const ash__store *store, uint32_t index) {
    return (ash_group){ash__handle(ash__group_rows(store)[index].generation, index)};
}

/* Where one entity's component is. `sheet` is NULL if it has none, and `column` for a tag too. */
typedef struct ash__spot {
    ash__sheet *sheet;
    ash__column *column;
    uint32_t row;
} ash__spot;

static ASH__HOT ash__spot ash__locate(const ash__store *store, ash_entity entity, ash__type *type) {
    if (type->sparse) {
        const uint32_t row = ash__set_find(&type->set, entity);
        return (ash__spot){row == ASH__ABSENT ? NULL : &type->set.sheet,
                           type->size ? &type->set.columns[ASH__VALUE_COLUMN] : NULL, row};
    }

    const uint64_t record = ash__record_of(store, entity);
    ash__table *table = ash__table_of(store, record);
    const uint32_t number = ash__column_number(table, type);
    return (ash__spot){number == ASH__LACKS ? NULL : &table->sheet,
                       number > ASH__HAS_TAG ? &table->columns[number] : NULL,
                       ash__record_row(record)};
}

/* ---- world.c ---- */

/* Reports a programmer's mistake, naming the running system, and gives ASH_INVALID. */
#define ash__mistake(store, ...) (ash__report_mistake(store, __VA_ARGS__), (ash_status)ASH_INVALID)
ASH__RARE void ash__report_mistake(const ash__store *store, const char *format, ...)
    ASH__PRINTF(2, 3);

/* Gives ASH_NO_MEMORY, and fails the tick if one is running: a system that carried on without its
 * change would leave this world out of step with its peers. */
ASH__RARE ash_status ash__out_of_memory(ash_world *world);

/* Fails unless no tick is running and nothing is queued. */
ash_status ash__require_rest(const ash_world *world, const char *call, ash_error *err);

/* Fails in a parallel piece, for a call that acts at once. */
static inline ash_status ash__require_main(const ash_world *world, const char *call) {
    return world->is_piece ? ash__mistake(world->store,
                                          "%s acts at once, so no parallel piece may call it", call)
                           : ASH_OK;
}

/* Fails in a presentation system or listener, for a call that changes state. */
static inline ash_status ash__require_author(const ash_world *world, const char *what) {
    return world->deferrals & ASH__PRESENTING
               ? ash__mistake(world->store,
                              "presentation may change only local components, and not %s", what)
               : ASH_OK;
}

/* ---- entity.c and change.c ---- */

/* Whether a caller may add, write or remove the component there, by the rules for resources and
 * ash_family. */
ash_status ash__check_change(const ash__store *store, ash_entity entity, const ash_component *what);

/* Makes room for `total` entities to gain the part, and for the slots of `entities`. */
bool ash__reserve_part(const ash__part *part, size_t total, const ash_entity *entities,
                       uint32_t count);

/* Adds or overwrites with no such check. `count` is for a buffer. */
ash_status ash__put_component(ash__store *store, ash_entity entity, ash__type *type,
                              const void *data, uint32_t count);

/* These two need room in the journals. */
void ash__drop_sparse(ash__type *type, uint32_t row, uint64_t needed_by);
void ash__retire_table_values(ash__table *table, uint32_t row);

/* Removes a sparse component from every entity. */
ash_status ash__clear_sparse(ash__type *type);

/* ---- spawn.c ---- */

/* Resolves a desc into store->plan, and gives the key of its archetype. */
ash_status ash__plan_spawn(ash__store *store, const ash_spawn_desc *desc, uint32_t count,
                           uint64_t *key);

/* Writes a part into rows of a column. The part's row 0 is the column's row `origin`. */
void ash__write_part(const ash__part *part, ash__column *column, uint32_t origin, ash__run rows);

/* Notes that the whole table now holds what the plan gives. */
void ash__remember_sources(ash__store *store, ash__table *table);

/* Gives out handles that have no table yet, and places them later. */
ash_status ash__reserve_entities(ash__store *store, uint32_t count, ash_entity *entities);
ash_status ash__spawn_reserved(ash__store *store, const ash_spawn_desc *desc,
                               const ash_entity *entities);

/* ---- despawn.c ---- */

void ash__free_handle(ash__store *store, ash_entity entity);

/* Removal comes in two steps, so that only the first can fail. */
void ash__begin_removals(ash__store *store);
bool ash__promise_despawn(ash__store *store, ash_entity root);
void ash__despawn_promised(ash__store *store, ash_entity root);

/* ---- family.c ---- */

const ash_family *ash__family_of(const ash__store *store, ash_entity entity);
void ash__leave_parent(ash__store *store, ash_entity child);

/* Steps through `root` and its descendants, and returns null after the last. */
ash_entity ash__next_descendant(const ash__store *store, ash_entity root, ash_entity current);

/* For links that came from a file. */
bool ash__families_are_sound(const ash__store *store);

/* ---- group.c and reset.c ---- */

bool ash__reserve_groups(ash__store *store, uint32_t count);

/* Has queries and listeners look again at a group whose row was written. */
void ash__group_changed(ash__store *store, uint32_t index);

ash_status ash__reset_group(ash__store *store, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count);

/* ---- command.c ---- */

/* Marks a handle that a parallel piece made up. The rest is its number within that piece. */
#define ASH__PROVISIONAL (UINT64_C(1) << 63)

typedef enum ash__verb {
    ASH__SPAWN,
    ASH__DESPAWN,
    ASH__SET,
    ASH__REMOVE,
    ASH__CLEAR,
    ASH__SET_ACTIVE,
    ASH__SET_PARENT,
    ASH__SET_GROUP,
    ASH__SET_PARKED,
    ASH__DESTROY_GROUP,
    ASH__RESET_GROUP,
    ASH__EMIT
} ash__verb;

typedef struct ash__command {
    ash__verb verb;
    uint32_t number; /* A flag, or the count of what follows it in the queue. */
    ash_entity entity;
    ash_entity parent;
    ash_group group;
    const ash_component *component;
} ash__command;

/* The room that anything takes in the queue. */
static inline size_t ash__padded(size_t size) {
    return (size + 7) / 8 * 8;
}

/* `value` is NULL, or one of the command's component. */
ash_status ash__queue(ash_world *world, ash__command command, const void *value);
ash_status ash__queue_spawn(ash_world *world, const ash_spawn_desc *desc, uint32_t count,
                            ash_entity *entities);
ash_status ash__queue_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count);

/* Applies the handle's queue to the store, and empties it. A failure goes to main.failure. */
void ash__apply_queue(ash_world *world);

void ash__queue_release(ash_world *world);

/* ---- overwrite.c ---- */

/* Looks at the command just put at that offset, and returns false when out of memory. */
bool ash__note_overwrite(ash_world *world, size_t command);

/* Returns the type if the entity has the component, and a queued command will remove it. */
const ash__type *ash__doomed_type(ash_world *world, ash_entity entity,
                                  const ash_component *component);

/* Comes before the queue is applied. */
void ash__settle_overwrites(ash_world *world);

ash_status ash__prepare_edit(ash_world *world, ash_entity entity, ash__type *type);

/* In guess.c. Fails the tick if the entity has the component, and no guess may change it. */
void ash__check_guess(ash_world *world, ash_entity entity, const ash_component *component);

/* Comes before a value or a buffer that the entity has is changed at once. */
static ASH__HOT ash_status ash__begin_edit(ash_world *world, ash_entity entity, ash__type *type) {
    if (ASH__UNLIKELY(world->store->guessing)) {
        ash__check_guess(world, entity, type->component);
    }
    return ASH__UNLIKELY(world->overwrites.count || (world->deferrals & ASH__PRESENTING))
               ? ash__prepare_edit(world, entity, type)
               : ASH_OK;
}

/* ---- iterate.c and piece.c ---- */

void ash__iter_start(ash_iter *it, ash_world *world, ash__query *query);

/* The whole loop: start, and call `run` for each batch. */
void ash__for_each_batch(ash_iter *it, ash_world *world, ash__query *query,
                         void (*run)(ash_iter *it));

/* Starts a loop over some rows of one table, as a piece of the loop `whole`. */
void ash__iter_start_piece(ash_iter *it, ash_world *world, const ash_iter *whole,
                           ash__stretch stretch);

bool ash__walks_a_piece(const ash_iter *it);

/* Makes `it` the batch of these rows, counted from `first_row`. */
static inline void ash__show_batch(ash_iter *it, ash__table *table, uint32_t first_row,
                                   ash_rows rows) {
    it->cursor.table = table;
    it->cursor.first_row = first_row;
    it->entities = ash__table_entities(table) + first_row;
    it->group = ash__group_at(it->world->store, table->group);
    it->rows = rows;
    it->inactive = first_row == 0 ? ash__bits_of(table, ASH__INACTIVE_COLUMN) : NULL;
}

/* The table's rows from the first of a batch to its last. The batch is not empty. */
static inline ash__run ash__batch_run(const ash_iter *it) {
    const uint32_t origin = it->cursor.first_row;
    const uint32_t *list = it->rows.list;
    return list ? (ash__run){origin + list[0], origin + list[it->rows.count - 1] + 1}
                : (ash__run){origin, origin + it->rows.count};
}

/* Steps a loop to its next table, and returns NULL after the last. */
ash__table *ash__next_table(ash_iter *it);

void ash__run_in_pieces(ash__store *store, const ash__system *system);
void ash__pieces_release(ash__store *store);

/* ---- system.c, listener.c, input.c and tick.c ---- */

/* Fails if a constraint names a system that is missing and not optional. */
ash_status ash__check_constraints(ash__store *store, ash_error *err);

void ash__systems_release(ash__store *store);
void ash__listeners_release(ash__store *store);
void ash__descriptors_release(ash__store *store);

/* Whether a system or listener of this role runs in this tick. */
static inline bool ash__role_runs(const ash__store *store, ash_role role) {
    if (role == ASH_AUTHORITY) {
        return !store->settings.replica;
    }
    return role != ASH_PRESENTATION || !store->rehearsing;
}

/* ash_write skips its checks for a column stamped in this version, so presentation starts
 * another. */
static inline void ash__begin_presenting(ash__store *store) {
    store->main.deferrals |= ASH__PRESENTING;
    ash__close_version(&store->book);
}

/* These bracket each system and listener. */
static inline void ash__begin_running(ash__store *store, const char *name) {
    store->running = name;
    store->lending++;
    if (store->probe) {
        store->probe(store->probe_user, false);
    }
    if (store->timing.begin && !store->rehearsing) {
        store->timing.begin(store->timing.user, name);
    }
}

static inline void ash__end_running(ash__store *store) {
    if (store->timing.end && !store->rehearsing) {
        store->timing.end(store->timing.user, store->running);
    }
    if (store->probe) {
        store->probe(store->probe_user, true);
    }
    store->running = NULL;
}

void ash__tell_listeners(ash__store *store);

/* Tells presentation listeners what restores and loads have changed. */
void ash__tell_debts(ash__store *store);

/* Tells the release listeners of the host objects that no checkpoint from `oldest` on needs. */
void ash__release_links(ash__store *store, uint64_t oldest);

/* The same for every host object, linked or not, as the world ends. It needs no memory. */
void ash__release_all_links(ash__store *store);

void ash__apply_patches(ash__store *store);
void ash__drop_inputs(ash__store *store);

/* ---- guess.c ---- */

/* Returns the upstream's handle for the entity, or null. */
ash_entity ash__original(const ash__store *store, ash_entity entity);
bool ash__is_upstreams(const ash__store *store, ash_entity entity);

/* Whether a guess may change the component there. */
bool ash__may_guess(const ash__store *store, ash_entity entity, const ash_component *component);

/* Removes the entity's replicated components. */
ash_status ash__guess_clear(ash__store *store, ash_entity entity);

/* What has just been made, by store->plan for a spawn, is noted if it is a guess, and withdrawn
 * when the system or the round of listeners ends. */
void ash__note_spawn(ash__store *store, const ash_entity *entities, uint32_t count);
void ash__note_group(ash__store *store, ash_group group);
void ash__withdraw_guesses(ash__store *store);

/* ---- picture.c ---- */

/* For a restore that will copy the pages stamped after `since` from the shadows. Reserve first. */
bool ash__reserve_debts(ash__store *store, uint64_t since);
void ash__picture_restore(ash__store *store, uint64_t since);

/* These go round a load, and change nothing if they fail. The second waits for the next tick. */
bool ash__picture_before_load(ash__store *store);
bool ash__picture_after_load(ash__store *store);

/* The first debt that is not before this topic and subject. */
uint32_t ash__debt_rank(const ash__picture *picture, uint32_t topic, uint64_t subject);

/* ---- asset.c ---- */

void ash__unmark_assets(ash__store *store);
void ash__mark_assets_in(ash__store *store, const ash__type *type, const void *values,
                         size_t count);

/* Marks those that the state names. */
void ash__mark_named_assets(ash__store *store);
void ash__free_unmarked_assets(ash__store *store);

/* Fills store->marked_assets, by id. */
bool ash__list_marked_assets(ash__store *store);

/* ---- event.c ---- */

bool ash__events_create(ash__store *store);
void ash__events_destroy(ash__store *store);

/* Raises and cancels for the tick that just ran; or forgets what it emitted. */
void ash__announce_tick(ash__store *store, uint64_t tick);
void ash__forget_emitted(ash__store *store);

/* Confirms the events that no checkpoint can undo. */
void ash__confirm_events(ash__store *store);

/* After a load: confirms the events before `tick`, which the world had reached, and cancels the
 * rest. */
void ash__end_timeline(ash__store *store, uint64_t tick);

/* ---- hash.c and checkpoint.c ---- */

uint64_t ash__hash_state(ash__store *store);

/* Returns a component of which a page has changed since the last hash with no stamp, or NULL. */
const ash__type *ash__find_stale_hash(const ash__store *store);

/* Checkpoints are numbered from 1. With none, the newest is 0 and the oldest is the maximum. */
uint64_t ash__newest_checkpoint(const ash__store *store);
uint64_t ash__oldest_checkpoint(const ash__store *store);

/* The earliest tick that a restore can reach. */
uint64_t ash__earliest_tick(const ash__store *store);
size_t ash__history_bytes(const ash__store *store);
void ash__history_destroy(ash__store *store);

#endif
