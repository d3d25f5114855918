/* scene_names.c: the tables of names in a plan, and the handles that names stand for. */
#include "sim/rules/scene/plan.h"

/* A hint looks at every name, so a file of nothing but bad names would cost their square. */
enum { MOST_HINTS = 32 };

static struct ash__scene_name *slot_for(const ash__scene_names *names, const char *text,
                                        uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        struct ash__scene_name *slot = &names->slots[at & (names->capacity - 1)];
        if (!slot->text || (slot->hash == hash && strcmp(slot->text, text) == 0)) {
            return slot;
        }
    }
}

static bool grow_names(ash__scene_plan *plan, ash__scene_names *names) {
    ash__scene_names grown = {NULL, names->count, ASH_MAX(names->capacity * 2, 16)};
    grown.slots = ash_obtain(plan->allocator, grown.capacity, sizeof *grown.slots);
    if (!ash__scene_has_memory(plan, grown.slots != NULL)) {
        return false;
    }

    for (uint32_t i = 0; i < names->capacity; i++) {
        const struct ash__scene_name *name = &names->slots[i];
        if (name->text) {
            *slot_for(&grown, name->text, name->hash) = *name;
        }
    }
    ash__scene_names_release(plan, names);
    *names = grown;
    return true;
}

struct ash__scene_name *ash__scene_name_add(ash__scene_plan *plan, ash__scene_names *names,
                                            const char *text, uint32_t index) {
    if (names->count >= names->capacity / 2 && !grow_names(plan, names)) {
        return NULL;
    }

    const uint32_t hash = (uint32_t)ash__hash_text(plan->seed, text);
    struct ash__scene_name *slot = slot_for(names, text, hash);
    if (!slot->text) {
        *slot = (struct ash__scene_name){text, hash, index};
        names->count++;
    }
    return slot;
}

const struct ash__scene_name *ash__scene_name_get(const ash__scene_plan *plan,
                                                  const ash__scene_names *names, const char *text) {
    if (names->count == 0) {
        return NULL;
    }

    const struct ash__scene_name *slot =
        slot_for(names, text, (uint32_t)ash__hash_text(plan->seed, text));
    return slot->text ? slot : NULL;
}

void ash__scene_names_release(const ash__scene_plan *plan, ash__scene_names *names) {
    ash_release(plan->allocator, names->slots, names->capacity, sizeof *names->slots);
    *names = (ash__scene_names){NULL, 0, 0};
}

void ash__scene_report_unknown(ash__scene_plan *plan, const ash__scene_names *names,
                               const char *what, const char *name, ash_place place) {
    ash__nearest nearest = {.wanted = name};
    const bool gets_hint = plan->hints_given++ < MOST_HINTS;

    for (uint32_t i = 0; gets_hint && i < names->capacity; i++) {
        if (names->slots[i].text) {
            ash__nearest_offer(&nearest, names->slots[i].text);
        }
    }
    for (uint32_t i = 1; gets_hint && names == &plan->descriptor_names; i++) {
        const ash_descriptor_desc *info = ash_descriptor_info(plan->world, (ash_descriptor){i});
        if (!info) {
            break;
        }
        ash__nearest_offer(&nearest, info->name ? info->name : "");
    }

    ash_report_at(&plan->report, place, "unknown %s \"%.63s\"%s", what, name,
                  ash__nearest_hint(&nearest));
}

static bool find_index(ash__scene_plan *plan, const ash__scene_names *names, const char *what,
                       const ash_json *name, uint32_t *index) {
    const struct ash__scene_name *slot = ash__scene_name_get(plan, names, name->text);
    if (!slot) {
        ash__scene_report_unknown(plan, names, what, name->text, name->place);
        return false;
    }
    if (slot->index == ASH__SCENE_AMBIGUOUS) {
        ash_report_at(&plan->report, name->place, "more than one %s is named \"%.63s\"", what,
                      name->text);
        return false;
    }

    *index = slot->index;
    return true;
}

bool ash__scene_find_entry(ash__scene_plan *plan, const ash_json *name, uint32_t *index) {
    return ash_json_expect(&plan->report, name, ASH_JSON_STRING) &&
           find_index(plan, &plan->entity_names, "entity", name, index);
}

static bool find_handle(void *user, ash_report *report, ash_field_type type, const ash_json *name,
                        uint64_t *bits) {
    ash__scene_plan *plan = user;
    uint32_t index = 0;

    if (type == ASH_ASSET) {
        const bool found = ash_json_expect(report, name, ASH_JSON_STRING) &&
                           find_index(plan, &plan->asset_names, "asset", name, &index);
        *bits = found ? plan->assets.items[index].asset.bits : 0;
        return found;
    }

    /* Tiled names an object by its id, and none by 0. */
    const bool is_id = name->type == ASH_JSON_NUMBER && plan->object_ids.count > 0;
    if (is_id && strcmp(name->text, "0") == 0) {
        *bits = 0;
        return true;
    }

    const bool found = is_id ? find_index(plan, &plan->object_ids, "object", name, &index)
                             : ash__scene_find_entry(plan, name, &index);
    if (found && plan->entries.items[index].is_classless) {
        ash_report_at(report, name->place, "object %s is no entity: only one with a class is",
                      name->text);
        return false;
    }

    *bits = ASH__SCENE_LINK + index;
    return found;
}

ash_handle_names ash__scene_handle_names(ash__scene_plan *plan) {
    return (ash_handle_names){find_handle, plan};
}
