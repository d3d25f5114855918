/* queue.h: the changes that wait for a system to return. queue.c writes them; apply.c reads them.
 *
 *     command   then, by its verb:
 *       set, emit   the value, if `flag` is set
 *       set staged  a pointer to the value
 *       splice      an ash__splice, and its elements if `flag` is set
 *       set enabled an ash__disabled
 *       spawn one   the values that its shape is given, packed
 *       spawn       a desc, and `count` handles
 *       reset       the descs
 *     desc      ash_spawn_desc, then for each value: ash_value, and its data if it has any
 *
 * Everything is padded to 8 bytes. */
#ifndef ASH_QUEUE_H
#define ASH_QUEUE_H

#include "component.h"

/* Marks a handle that a parallel piece made up. The rest is its number within that piece. */
#define ASH__PROVISIONAL (UINT64_C(1) << 63)

typedef enum ash__verb {
    ASH__SPAWN_ONE,
    ASH__SPAWN,
    ASH__DESPAWN,
    ASH__SET,
    ASH__SET_STAGED,
    ASH__SPLICE,
    ASH__REMOVE,
    ASH__CLEAR,
    ASH__SET_ACTIVE,
    ASH__SET_PARENT,
    ASH__SET_GROUP,
    ASH__SET_PARKED,
    ASH__DESTROY_GROUP,
    ASH__RESET_GROUP,
    ASH__SET_ENABLED,
    ASH__EMIT
} ash__verb;

typedef struct ash__command {
    uint8_t verb;
    bool flag; /* Its bool argument, that a value follows, or that a child's spawn was queued. */
    uint32_t words; /* Of 8 bytes, from here to the next command. */
    ash_entity entity;
    union {
        ash_entity parent;
        ash_group group;
        const ash_component *component;
        struct ash__shape *shape;
    };
} ash__command;

typedef struct ash__splice {
    uint32_t at, removed, added;
} ash__splice;

/* A queued command that will replace or remove a value that is in the world. */
typedef struct ash__overwrite {
    uint64_t key;
    size_t command;       /* Its offset in the queue. */
    uint64_t fingerprint; /* Of that value, when a set was queued. */
    bool lent;            /* The set's value has changed places with it, for an edit. */
} ash__overwrite;

/* Memory that does not move when the queue grows, for a value that is edited before it is added. */
typedef struct ash__staged {
    void *value;
    uint32_t size;
    uint32_t align;
} ash__staged;

/* Each handle of the world has its own, so that parallel pieces share nothing. */
typedef struct ash__command_queue {
    bool reset_queued;
    uint32_t provisional_count;
    ash_bytes commands;

    ASH_LIST(ash__overwrite) overwrites;
    ash__map last_overwrites; /* By key, of the first `indexed_count`: its number, from 1. */
    uint32_t indexed_count;

    /* Kept for the next system. The first `staged_count` are in use. */
    ASH_LIST(ash__staged) staged;
    uint32_t staged_count;
    ash__map last_changes;      /* By key: the command's offset, plus one. */
    size_t indexed_bytes;       /* It has the changes within so many bytes, */
    size_t indexed_spawn_bytes; /* and the spawns within so many. */
} ash__command_queue;

/* The room that anything takes in the queue. */
static inline size_t ash__padded(size_t size) {
    return (size + 7) / 8 * 8;
}

/* The bytes of data that follow a value of a desc. */
static inline size_t ash__queued_size(const ash_value *value) {
    const bool is_buffer = value->component->flags & ASH_BUFFER;
    const size_t count = is_buffer ? value->count : ASH_MAX(value->count, 1);
    return value->data ? count * value->component->size : 0;
}

/* Appends a command for the caller to finish, with room for `size` bytes after it. Returns NULL if
 * the queue must grow. It takes no whole command, since to copy a struct that was just written
 * field by field stalls the processor. */
static ASH__HOT ash__command *ash__append_command(ash__command_queue *queue, ash__verb verb,
                                                  ash_entity entity, size_t size) {
    const size_t total = ash__padded(sizeof(ash__command) + size);
    if (ASH__UNLIKELY(total > queue->commands.capacity - queue->commands.size)) {
        return NULL;
    }

    ash__command *command = (ash__command *)(void *)(queue->commands.data + queue->commands.size);
    queue->commands.size += total;
    command->verb = (uint8_t)verb;
    command->words = (uint32_t)(total / 8);
    command->entity = entity;
    return command;
}

/* For any command but a set, a removal, a spawn or a reset. `value` is NULL, or one of the
 * command's component. */
ash_status ash__queue(ash_world *world, ash__command command, const void *value);

ash_status ash__queue_set(ash_world *world, ash_entity entity, const ash_component *component,
                          const void *value);
ash_status ash__queue_remove(ash_world *world, ash_entity entity, const ash_component *component);
ash_status ash__queue_despawn(ash_world *world, ash_entity entity);
ash_status ash__queue_spawn(ash_world *world, const ash_spawn_desc *desc, uint32_t count,
                            ash_entity *entities);
ash_status ash__queue_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count);

/* For a type that the entity lacks. Returns the value that the queue will give it, or NULL if it
 * will give it none. For a buffer or a tag, only whether there is one counts. To ask for what a
 * reset will write is a mistake. */
const void *ash__queued_value(ash_world *world, ash_entity entity, const ash__type *type);

/* Takes what that has just returned, and returns it to be written, or NULL when out of memory. */
void *ash__queue_staged(ash_world *world, ash_entity entity, const ash__type *type,
                        const void *queued);

/* For a buffer that the queue will add. */
ash_status ash__queue_splice(ash_world *world, ash_entity entity, const ash_component *component,
                             ash__splice splice, const void *elements);

void ash__queue_release(ash_world *world);

/* Comes before a value that the entity has is changed at once, while commands are queued or
 * presentation is running. */
ash_status ash__prepare_edit(ash_world *world, ash_entity entity, ash__type *type);

/* Comes before the queue is applied. */
void ash__resolve_overwrites(ash_world *world);

#endif
