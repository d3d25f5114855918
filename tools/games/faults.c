/* faults.c: keeps a match's first faults, and counts the rest. The list is not state: it is what
 * this process has heard, so a load or a restore does not change it. */
#include "tools/games/faults.h"

typedef struct watch {
    faults list;
    ash_query marked;
} watch;

static bool is_kept(const faults *list, ash_entity entity, uint64_t tick) {
    for (uint64_t i = 0; i < ASH_MIN(list->count, (uint64_t)FAULTS_KEPT); i++) {
        if (list->kept[i].entity.bits == entity.bits && list->kept[i].tick == tick) {
            return true;
        }
    }
    return false;
}

static void keep(faults *list, const ash_fault *fault) {
    if (list->count < FAULTS_KEPT) {
        list->kept[list->count] = *fault;
    }
    list->count++;
}

static void hear(void *user, const ash_fault *fault) {
    faults *list = user;
    if (list->count < FAULTS_KEPT) {
        ash_fault_print(NULL, fault);
    }
    keep(list, fault);
}

static ash_status subscribe(ash_world *world, void *self, ash_error *err) {
    return ash_faults_install(world, &(ash_faults_desc){hear, &((watch *)self)->list}, err);
}

const ash_module fault_list_module = {
    .name = "fault list",
    .needs = ASH_NEEDS(&ash_faults_module),
    .size = sizeof(watch),
    .queries = ASH_QUERIES(
        ASH_QUERY(watch, marked, .terms = {ASH_READ(ash_faulted)}, .include_inactive = true)),
    .setup = subscribe,
};

const faults *faults_of_match(ash_world *world) {
    static const ash_error earlier = {
        ASH_INVALID, "a fault from before the save or key frame that this run started from"};
    watch *self = ash_module_get(world, &fault_list_module);

    /* Past the list's end, a mark that has been counted cannot be told from one that has not. */
    if (self->list.count > FAULTS_KEPT) {
        return &self->list;
    }

    for (ash_iter it = ash_iterate(world, self->marked); ash_next(&it);) {
        ASH_EACH(&it, row) {
            ash_fault fault = ash_fault_make(world, it.entities[row], "entity", &earlier);
            fault.tick = ash_get(world, fault.entity, ash_faulted)->tick;
            if (!is_kept(&self->list, fault.entity, fault.tick)) {
                keep(&self->list, &fault);
            }
        }
    }
    return &self->list;
}
