/* state.c: reads and writes an agent's blackboard, by entry and by port. The buffers may have come
 * from a save or an inspector, so nothing in them is trusted: a mismatch is a fault of the
 * agent. */
#include "sim/ai/tree/state.h"

ASH_COMPONENT(ash_tree_state, 0, ASH_FIELD(ash_tree_state, tree), ASH_FIELD(ash_tree_state, result),
              ASH_FIELD(ash_tree_state, memory));
ASH_COMPONENT(ash_tree_word, ASH_BUFFER, ASH_FIELD(ash_tree_word, bits));
ASH_COMPONENT(ash_tree_slot, ASH_BUFFER, ASH_FIELD(ash_tree_slot, type),
              ASH_FIELD(ash_tree_slot, writes), ASH_FIELD(ash_tree_slot, number),
              ASH_FIELD(ash_tree_slot, entity), ASH_FIELD(ash_tree_slot, point),
              ASH_FIELD(ash_tree_slot, string));
ASH_COMPONENT(ash_tree_string, ASH_BUFFER, ASH_FIELD(ash_tree_string, text));

/* Only the first fault is kept, since those after it are its consequences. */
ash_tree_result ash__tree_fault(ash__tree_run *run, const ash__tree_node *node, const char *format,
                                ...) {
    if (ash__tree_faulted(run)) {
        return ASH_TREE_RUNNING;
    }

    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&run->error, ASH_BAD_DATA, format, arguments);
    va_end(arguments);

    if (node) {
        ash_error_set(&run->error, ASH_BAD_DATA, "%s: %s", node->source->type, run->error.message);
        ash__tree_locate(node->source->file, node->source->place, &run->error);
    }
    return ASH_TREE_RUNNING;
}

/* ---- Entries ---- */

/* The buffer is looked up on first use, so an agent that reads no entry pays nothing. */
static const ash_tree_slot *slot_of(ash__tree_run *run, uint32_t entry) {
    if (!run->slots) {
        uint32_t count = 0;
        const ash_tree_slot *slots =
            ash_buffer_get(run->call.world, run->call.entity, ash_tree_slot, &count);
        if (count != run->program->keys.count) {
            ash__tree_fault(run, NULL, "an agent's blackboard does not match its tree");
            return NULL;
        }
        run->slots = slots;
    }
    return &run->slots[entry];
}

static const char *text_of(const ash__tree_run *run, const ash_tree_slot *slot) {
    uint32_t count = 0;
    const ash_tree_string *strings =
        ash_buffer_get(run->call.world, run->call.entity, ash_tree_string, &count);
    if (slot->string == 0 || slot->string > count) {
        return NULL;
    }

    const char *text = strings[slot->string - 1].text;
    return memchr(text, '\0', sizeof strings->text) ? text : NULL;
}

ash_tree_value ash__tree_load_entry(ash__tree_run *run, uint32_t entry) {
    const ash_tree_slot *slot = slot_of(run, entry);
    if (!slot || slot->type > ASH_TREE_POINT) {
        return (ash_tree_value){0};
    }

    ash_tree_value value = {.type = (ash_tree_value_type)slot->type,
                            .point = {slot->point[0], slot->point[1], slot->point[2]},
                            .number = slot->number,
                            .entity = slot->entity};
    if (value.type == ASH_TREE_TEXT) {
        value.text = text_of(run, slot);
        value.type = value.text ? ASH_TREE_TEXT : ASH_TREE_ANY;
    }
    return value;
}

/* An entry keeps its place in the buffer of strings for good, so rewriting it allocates nothing. */
static bool store_text(ash__tree_run *run, const ash__tree_node *node, uint32_t entry,
                       const char *text, ash_tree_slot *slot) {
    const size_t length = strlen(text);
    if (length > ASH_MAX_TREE_TEXT) {
        ash__tree_fault(run, node, "the entry \"%s\" holds %d bytes of text, and was given %lu",
                        run->program->keys.items[entry]->name, ASH_MAX_TREE_TEXT,
                        (unsigned long)length);
        return false;
    }

    /* Copied first: the text may lie in the buffer that is about to grow. */
    ash_tree_string string = {{0}};
    memcpy(string.text, text, length);

    uint32_t count = 0;
    ash_world *world = run->call.world;
    ash_tree_string *strings = ash_buffer_edit(world, run->call.entity, ash_tree_string, &count);
    if (slot->string > 0 && slot->string <= count) {
        strings[slot->string - 1] = string;
        return true;
    }

    const ash_status status = ash_buffer_push(world, run->call.entity, ash_tree_string, string);
    if (status != ASH_OK && run->error.status == ASH_OK) {
        ash_error_set(&run->error, status, "a blackboard cannot grow: %s", ash_status_text(status));
    }
    slot->string = count + 1;
    return status == ASH_OK;
}

bool ash__tree_store_entry(ash__tree_run *run, const ash__tree_node *node, uint32_t entry,
                           const ash_tree_value *value) {
    const ash_tree_slot *old = slot_of(run, entry);
    if (!old) {
        return false;
    }

    /* Only what belongs to the type is kept, since all of a slot is hashed. */
    ash_tree_slot slot = {.type = value->type, .writes = old->writes + 1, .string = old->string};
    if (ash__tree_numeric(value)) {
        slot.type = value->type == ASH_TREE_BOOL ? ASH_TREE_INTEGER : value->type;
        slot.number = value->number;
    } else if (value->type == ASH_TREE_ENTITY) {
        slot.entity = value->entity;
    } else if (value->type == ASH_TREE_POINT) {
        memcpy(slot.point, value->point, sizeof slot.point);
    } else if (value->type == ASH_TREE_TEXT && !store_text(run, node, entry, value->text, &slot)) {
        return false;
    }

    ash_tree_slot *slots = ash_buffer_edit(run->call.world, run->call.entity, ash_tree_slot, NULL);
    slots[entry] = slot;
    run->slots = slots;
    return true;
}

/* It compares counts of writes and not values, so writing the same value again is an update. */
bool ash__tree_entry_updated(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory) {
    const ash_tree_slot *slot = slot_of(run, node->entry);
    if (!slot || slot->type == ASH_TREE_ANY) {
        return false;
    }

    const bool updated = memcmp(&memory[node->memory], &slot->writes, sizeof slot->writes) != 0;
    memcpy(&memory[node->memory], &slot->writes, sizeof slot->writes);
    return updated;
}

/* ---- Ports ---- */

bool ash__tree_read_port(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage) {
    const ash__tree_operand *operand = &node->operands[port];
    if (operand->entry == ASH__NO_INDEX) {
        *value = operand->literal;
        return value->type != ASH_TREE_ANY;
    }

    *value = ash__tree_load_entry(run, operand->entry);
    if (value->type == ASH_TREE_ANY) {
        return false;
    }
    if (!ash__tree_convert(value, operand->port->type, value, storage)) {
        ash__tree_fault(
            run, node, "the port \"%s\" is of type %s, and cannot take the %s in \"%s\"",
            operand->port->name, ash_tree_value_type_name(operand->port->type),
            ash_tree_value_type_name(value->type), run->program->keys.items[operand->entry]->name);
        return false;
    }

    /* The text lies in the buffer of strings, which the next write may move. */
    if (value->type == ASH_TREE_TEXT && storage) {
        value->text = memmove(storage, value->text, strlen(value->text) + 1);
    }
    return true;
}

bool ash__tree_need_port(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage) {
    if (ash__tree_read_port(run, node, port, value, storage)) {
        return true;
    }

    /* A port that is needed was given something, or the tree would not have compiled. */
    const ash__tree_operand *operand = &node->operands[port];
    ash__tree_fault(run, node, "the entry \"%s\", for the port \"%s\", is not set",
                    run->program->keys.items[operand->entry]->name, operand->port->name);
    return false;
}

bool ash__tree_need_number(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                           double *number) {
    ash_tree_value value;
    const bool found = ash__tree_need_port(run, node, port, &value, NULL);
    *number = value.number;
    return found;
}

bool ash__tree_deadline(ash__tree_run *run, const ash__tree_node *node, uint64_t *tick) {
    double milliseconds = 0;
    if (!ash__tree_need_number(run, node, 0, &milliseconds)) {
        return false;
    }
    if (milliseconds < 0 || milliseconds > UINT32_MAX) {
        ash__tree_fault(run, node, "a time must be from 0 to 4294967295 milliseconds");
        return false;
    }

    /* Rounded up, so that a wait is never shorter than asked. */
    const uint64_t rate = ash_world_settings(run->call.world)->tick_rate;
    *tick = ash_tick(run->call.world) + ((uint64_t)milliseconds * rate + 999) / 1000;
    return true;
}
