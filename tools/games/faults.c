/* faults.c: keeps a match's first faults, and counts the rest. */
#include "tools/games/faults.h"

#include "sim/base/install_private.h"

typedef struct watch {
    faults list;
    ash_query marked;
} watch;

static const ash_extension watch_extension = {.name = "fault list", .size = sizeof(watch)};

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

ash_status faults_watch(ash_world *world, ash_error *err) {
    watch *self = ash_extension_add(world, &watch_extension);
    if (!self) {
        return ash_no_memory(err);
    }

    const ash_query_desc marked = {.terms = {ASH_READ(ash_faulted)}, .include_inactive = true};
    ASH_TRY(ash_faults_install(world, &(ash_faults_desc){hear, &self->list}, err));
    return ash__query_ensure(world, &marked, &self->marked, err);
}

const faults *faults_of_match(ash_world *world) {
    static const ash_error earlier = {
        ASH_INVALID, "a fault from before the save or key frame that this run started from"};
    watch *self = ash_extension_get(world, &watch_extension);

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
