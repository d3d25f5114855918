/* pool.c: lends groups of blocks to machines, and keeps the spare ones parked.
 *
 * A group is either on loan to one machine or spare. A machine's own entity is not in the group:
 * it is despawned on return, which is what makes every stored reference to it go stale. */
#include "sim/base/fault.h"
#include "sim/machines/machines/damage.h"
#include "sim/machines/machines/hull.h"

enum { BLOCK_VALUES = 3, MAX_OWN_VALUES = 8, MAX_GIVEN_VALUES = 56, AUDIT_TICKS = 8 };

/* A bare machine has an ash_machine and no blocks yet. */
typedef struct machine_pool {
    ash_query bare_machines;
    ASH_LIST(ash_entity) to_build;
} machine_pool;

static ash_status explain(ash_error *err, ash_status status) {
    return status == ASH_OK
               ? ASH_OK
               : ash_fail(err, status, "cannot build a machine: %s", ash_status_text(status));
}

static ash_machine_totals *edit_totals(ash_world *world) {
    return ash_edit(world, ASH_WORLD, ash_machine_totals);
}

/* ---- Loans ---- */

/* Loans are indexed by group, which the world numbers densely. */
static ash_status make_room_for_loan(ash_world *world, ash_group group) {
    uint32_t count = 0;
    const uint32_t index = (uint32_t)group.bits;

    ash_buffer_get(world, ASH_WORLD, ash_pool_loan, &count);
    return index < count ? ASH_OK
                         : ash_buffer_splice(world, ASH_WORLD, ash_pool_loan, count, 0, NULL,
                                             index + 1 - count);
}

static void write_loan(ash_world *world, uint32_t index, ash_pool_loan loan) {
    uint32_t count = 0;
    ash_pool_loan *loans = ash_buffer_edit(world, ASH_WORLD, ash_pool_loan, &count);

    if (index < count) {
        loans[index] = loan;
    }
}

/* ---- Groups of blocks ---- */

/* The spawns that fill a group. Given to a reset, the same ones make it as new. */
typedef struct spawn_list {
    ash_spawn_desc spawns[ASH_MAX_BLOCK_KINDS];
    ash_value values[ASH_MAX_BLOCK_KINDS][BLOCK_VALUES];
} spawn_list;

/* The layout's kinds have been checked. */
static void list_spawns(const ash__machines *self, const ash__layout *layout, ash_group group,
                        spawn_list *list) {
    for (uint32_t i = 0; i < layout->blueprint.part_count; i++) {
        const ash_part part = layout->parts[i];
        const ash__block_kind *kind = ash__kind_find(self, part.kind, NULL);
        ash_value *values = list->values[i];

        values[0] = (ash_value)ASH_ARRAY(ash_block, layout->numbers + part.first, part.count);
        values[1] = (ash_value){ASH_ID(ash_block_health), &kind->health, 0};
        values[2] = (ash_value){kind->tag, NULL, 0};
        list->spawns[i] =
            (ash_spawn_desc){kind->descriptor, {values, BLOCK_VALUES}, group, part.count, true};
    }
}

static ash_status build_group(ash_world *world, ash__machines *self, const ash__layout *layout,
                              ash_group *group) {
    *group = ash_group_create(world);
    if (!group->bits) {
        return ASH_NO_MEMORY;
    }

    spawn_list list;
    list_spawns(self, layout, *group, &list);

    ash_status status = ash__hull_reserve(self, layout, *group);
    status = status == ASH_OK ? make_room_for_loan(world, *group) : status;
    for (uint32_t i = 0; status == ASH_OK && i < layout->blueprint.part_count; i++) {
        status = ash_spawn_many(world, &list.spawns[i], NULL);
    }

    if (status != ASH_OK) {
        ash_group_destroy(world, *group);
        return status;
    }
    edit_totals(world)->built++;
    return ASH_OK;
}

static ash_status renew_group(ash_world *world, const ash__machines *self,
                              const ash__layout *layout, ash_group group) {
    spawn_list list;

    list_spawns(self, layout, group, &list);
    ASH_TRY(ash_group_reset(world, group, list.spawns, layout->blueprint.part_count));
    return ash_set_parked(world, group, false);
}

/* ---- Spares ---- */

static ash_status splice_spares(ash_world *world, uint32_t at, uint32_t removed,
                                const ash_pool_spare *added) {
    ASH_TRY(ash_buffer_splice(world, ASH_WORLD, ash_pool_spare, at, removed, added, added ? 1 : 0));
    ash_buffer_get(world, ASH_WORLD, ash_pool_spare, &edit_totals(world)->parked);
    return ASH_OK;
}

static ash_status evict(ash_world *world, uint32_t at) {
    const ash_group group = ash_buffer_get(world, ASH_WORLD, ash_pool_spare, NULL)[at].group;

    if (ash_group_state_of(world, group) != ASH_GROUP_GONE) {
        ASH_TRY(ash_group_destroy(world, group));
    }
    ash__hull_release(ash__machines_require(world, NULL), group);
    edit_totals(world)->evicted++;
    return splice_spares(world, at, 1, NULL);
}

static ash_status keep_spare(ash_world *world, ash_pool_spare spare) {
    ASH_TRY(splice_spares(world, UINT32_MAX, 0, &spare));

    const ash_status status = ash_set_parked(world, spare.group, true);
    if (status != ASH_OK) {
        splice_spares(world, ash_resource(world, ash_machine_totals)->parked - 1, 1, NULL);
    }
    return status;
}

/* Evicts the longest parked until the rest fit, but none of the blueprint `kept`. */
static ash_status trim_spares(ash_world *world, const ash__machines *self, ash_asset kept) {
    for (uint32_t at = 0;;) {
        uint32_t count = 0;
        const ash_pool_spare *spares = ash_buffer_get(world, ASH_WORLD, ash_pool_spare, &count);

        if (count <= self->settings.pool_capacity || at == count) {
            return ASH_OK;
        }
        if (spares[at].blueprint.bits == kept.bits) {
            at++;
        } else {
            ASH_TRY(evict(world, at));
        }
    }
}

/* Gives the group last parked, whose memory is the likeliest to be warm, or else a new one. */
static ash_status obtain_group(ash_world *world, ash__machines *self, ash_asset blueprint,
                               ash_group *group) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    uint32_t at = 0;

    ash_buffer_get(world, ASH_WORLD, ash_pool_spare, &at);
    while (at-- > 0) {
        const ash_pool_spare spare = ash_buffer_get(world, ASH_WORLD, ash_pool_spare, NULL)[at];
        if (spare.blueprint.bits != blueprint.bits) {
            continue;
        }

        const ash_status status = renew_group(world, self, layout, spare.group);
        if (status == ASH_OK) {
            *group = spare.group;
            edit_totals(world)->reused += spare.has_served;
            return splice_spares(world, at, 1, NULL);
        }

        /* The game has taken a block out of it, or destroyed it. */
        ASH_TRY(status == ASH_NO_MEMORY ? status : evict(world, at));
    }
    return build_group(world, self, layout, group);
}

/* The machine already has an ash_hull, with no group. */
static ash_status lend_group(ash_world *world, ash__machines *self, ash_entity machine) {
    const ash_asset blueprint = ash_get(world, machine, ash_machine)->blueprint;
    ash_group group;

    ASH_TRY(obtain_group(world, self, blueprint, &group));
    write_loan(world, (uint32_t)group.bits, (ash_pool_loan){group, blueprint, machine});
    ash_edit(world, machine, ash_hull)->group = group;
    return ASH_OK;
}

static ash_status end_loan(ash_world *world, uint32_t index) {
    const ash_pool_loan loan = ash_buffer_get(world, ASH_WORLD, ash_pool_loan, NULL)[index];

    if (ash_group_state_of(world, loan.group) != ASH_GROUP_GONE) {
        ASH_TRY(keep_spare(world, (ash_pool_spare){loan.group, loan.blueprint, true}));
    }
    write_loan(world, index, (ash_pool_loan){0});
    return ASH_OK;
}

/* ---- Taking and returning ---- */

static ash_status check_blueprint(const ash_world *world, const ash__machines *self,
                                  ash_asset blueprint, uint32_t player, ash_error *err) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    if (!layout) {
        return ash_asset_missing(world, blueprint, &ash_blueprint_kind, err);
    }
    return ash__kinds_check(self, &layout->blueprint, player == 0, err);
}

static const ash_value *find_value(ash_values values, const ash_component *component) {
    for (uint32_t i = 0; i < values.count; i++) {
        if (strcmp(values.items[i].component->name, component->name) == 0) {
            return &values.items[i];
        }
    }
    return NULL;
}

/* Returns what the desc's values give the component, or else its descriptor if `inherits`. */
static const ash_value *given_value(const ash_world *world, const ash_machine_desc *desc,
                                    const ash_component *component, bool inherits) {
    const ash_value *value = find_value(desc->values, component);
    const ash_descriptor_desc *info = !value && inherits && desc->descriptor.bits
                                          ? ash_descriptor_info(world, desc->descriptor)
                                          : NULL;

    return info ? find_value(info->values, component) : value;
}

static ash_status check_block_size(float block_size, ash_error *err) {
    return block_size >= 0 && isfinite(block_size)
               ? ASH_OK
               : ash_fail(err, ASH_INVALID, "a machine's block_size must be finite and positive");
}

static ash_status check_desc(const ash_world *world, const ash__machines *self,
                             const ash_machine_desc *desc, ash_error *err) {
    ASH_TRY(check_block_size(desc->block_size, err));
    if (desc->descriptor.bits && !ash_descriptor_info(world, desc->descriptor)) {
        return ash_fail(err, ASH_INVALID, "this world has no such descriptor for a machine");
    }
    if (desc->values.count > MAX_GIVEN_VALUES) {
        return ash_fail(err, ASH_LIMIT, "a machine takes at most %d values: use a descriptor",
                        MAX_GIVEN_VALUES);
    }

    const ash_value *given = given_value(world, desc, ASH_ID(ash_owner), desc->player == 0);
    const ash_owner *owner = given ? given->data : NULL;
    return check_blueprint(world, self, desc->blueprint, owner ? owner->player : desc->player, err);
}

static ash_health full_health(const ash_world *world, ash_asset blueprint) {
    const int32_t blocks = (int32_t)ash_blueprint_get(world, blueprint)->block_count;
    return (ash_health){.current = blocks, .maximum = blocks};
}

/* The desc's values come first, then its own fields, then its descriptor, and last the defaults. */
static ash_entity spawn_machine(ash_world *world, const ash_machine_desc *desc) {
    const ash_machine machine = {.blueprint = desc->blueprint,
                                 .block_size = desc->block_size > 0 ? desc->block_size : 1,
                                 .firepower = 1,
                                 .mobility = 1};
    const ash_transform transform = {desc->position, ash_quat_normalize(desc->rotation)};
    const ash_health health = full_health(world, desc->blueprint);
    const struct {
        ash_value value;
        bool is_default; /* Then the descriptor's value comes first. */
    } own[] = {{ASH_VALUE(ash_transform, transform), false},
               {ASH_DEFAULT(ash_velocity), true},
               {ASH_VALUE(ash_owner, {desc->player}), desc->player == 0},
               {ASH_VALUE(ash_team, {desc->team}), desc->team == 0},
               {ASH_VALUE(ash_health, health), true}};

    ash_value values[MAX_OWN_VALUES + MAX_GIVEN_VALUES];
    uint32_t count = 0;
    for (size_t i = 0; i < ASH_COUNT_OF(own); i++) {
        if (!given_value(world, desc, own[i].value.component, own[i].is_default)) {
            values[count++] = own[i].value;
        }
    }
    for (uint32_t i = 0; i < desc->values.count; i++) {
        values[count++] = desc->values.items[i];
    }

    values[count++] = (ash_value){ASH_ID(ash_machine), &machine, 0};

    /* A queued machine stays bare, which is how ash_pool_settle finds it. */
    if (!ash_deferred(world)) {
        values[count++] = (ash_value)ASH_DEFAULT(ash_hull);
    }
    return ash_spawn(world,
                     &(ash_spawn_desc){.descriptor = desc->descriptor, .values = {values, count}});
}

ash_entity ash_pool_take(ash_world *world, const ash_machine_desc *desc, ash_error *err) {
    ash__machines *self = ash__machines_require(world, err);
    if (!self || check_desc(world, self, desc, err) != ASH_OK ||
        ash__resources_ensure(world, err) != ASH_OK) {
        return ASH_NO_ENTITY;
    }

    const ash_entity machine = spawn_machine(world, desc);
    if (!machine.bits) {
        const bool full =
            ash_world_stats(world).entities >= ash_world_settings(world)->max_entities;
        explain(err, full ? ASH_LIMIT : ASH_NO_MEMORY);
        return ASH_NO_ENTITY;
    }

    if (!ash_deferred(world) && explain(err, lend_group(world, self, machine)) != ASH_OK) {
        ash_despawn(world, machine);
        return ASH_NO_ENTITY;
    }
    return machine;
}

ash_status ash_pool_return(ash_world *world, ash_entity machine) {
    const ash__machines *self = ash__machines_require(world, NULL);
    if (!ash_alive(world, machine)) {
        return ASH_STALE;
    }
    if (!self || !ash_has(world, machine, ash_machine)) {
        return ASH_INVALID;
    }
    ASH_TRY(ash__resources_ensure(world, NULL));

    /* Where despawns are queued, a machine outlives its loan until the system returns. */
    const ash_group group = ash_machine_group(world, machine);
    if (!group.bits && ash_has(world, machine, ash_hull) && ash_deferred(world)) {
        return ASH_STALE;
    }

    if (group.bits) {
        ASH_TRY(end_loan(world, (uint32_t)group.bits));
    }
    ASH_TRY(ash_despawn(world, machine));
    return trim_spares(world, self, (ash_asset){0});
}

/* ---- Work that cannot be queued ---- */

static ash__machines *require_immediate(const ash_world *world, const char *call, ash_error *err) {
    if (ash_deferred(world)) {
        ash_error_set(err, ASH_INVALID,
                      "%s cannot be queued: call it between ticks, or from an immediate system",
                      call);
        return NULL;
    }
    return ash__machines_require(world, err);
}

static ash_status add_spare(ash_world *world, ash__machines *self, ash_asset blueprint) {
    ash_group group;
    ASH_TRY(build_group(world, self, ash__layout_get(world, blueprint), &group));

    const ash_status status = keep_spare(world, (ash_pool_spare){group, blueprint, false});
    if (status != ASH_OK) {
        ash_group_destroy(world, group);
        return status;
    }
    return trim_spares(world, self, blueprint);
}

ash_status ash_pool_warm(ash_world *world, ash_asset blueprint, uint32_t count, ash_error *err) {
    ash__machines *self = require_immediate(world, "ash_pool_warm", err);
    if (!self) {
        return ASH_INVALID;
    }
    if (count > self->settings.pool_capacity) {
        return ash_fail(err, ASH_LIMIT, "cannot warm %lu machines: the pool's capacity is %lu",
                        (unsigned long)count, (unsigned long)self->settings.pool_capacity);
    }
    ASH_TRY(check_blueprint(world, self, blueprint, 0, err));
    ASH_TRY(ash__resources_ensure(world, err));

    uint32_t spare_count = 0;
    uint32_t ready = 0;
    const ash_pool_spare *spares = ash_buffer_get(world, ASH_WORLD, ash_pool_spare, &spare_count);
    for (uint32_t i = 0; i < spare_count; i++) {
        ready += spares[i].blueprint.bits == blueprint.bits;
    }

    for (; ready < count; ready++) {
        ASH_TRY(explain(err, add_spare(world, self, blueprint)));
    }
    return ASH_OK;
}

/* Takes back the groups of machines that were despawned and not returned. */
static ash_status end_abandoned_loans(ash_world *world) {
    uint32_t count = 0;
    const ash_pool_loan *loans = ash_buffer_get(world, ASH_WORLD, ash_pool_loan, &count);

    for (uint32_t i = 0; i < count; i++) {
        if (loans[i].machine.bits && !ash_has(world, loans[i].machine, ash_hull)) {
            ASH_TRY(end_loan(world, i));
        }
    }
    return ASH_OK;
}

/* Gives a bare machine what ash_pool_take would have. A replica gets that from its server. */
static ash_status complete_machine(ash_world *world, ash_entity machine, ash_asset blueprint) {
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    /* A value written in C has zero for the fields that it leaves out. */
    ash_machine *state = ash_edit(world, machine, ash_machine);
    state->block_size = state->block_size > 0 ? state->block_size : 1;
    state->firepower = state->mobility = state->wrecked ? 0 : 1;

    ASH_TRY(ash_add(world, machine, ash_transform));
    ASH_TRY(ash_add(world, machine, ash_velocity));
    ASH_TRY(ash_add(world, machine, ash_owner));
    ASH_TRY(ash_add(world, machine, ash_team));
    return ash_has(world, machine, ash_health)
               ? ASH_OK
               : ash_set(world, machine, ash_health, full_health(world, blueprint));
}

static ash_status check_bare_machine(const ash_world *world, const ash__machines *self,
                                     ash_entity machine, ash_error *err) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const uint32_t player = ash_world_settings(world)->replica ? 0 : ash_owner_of(world, machine);

    ASH_TRY(check_blueprint(world, self, state->blueprint, player, err));
    return check_block_size(state->block_size, err);
}

/* With `faults`, a machine's own mistake is its fault alone, and `err` is not NULL. */
static ash_status build_bare_machine(ash_world *world, ash__machines *self, ash_entity machine,
                                     bool faults, ash_error *err) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    if (!state) {
        return ASH_OK; /* It was in a group that has since been evicted. */
    }

    const ash_asset blueprint = state->blueprint;
    const bool replica = ash_world_settings(world)->replica;
    const bool is_loaded = ash__layout_get(world, blueprint) != NULL;
    if (replica && !is_loaded) {
        return ASH_OK; /* The blueprint is still on its way. */
    }

    const ash_status checked = check_bare_machine(world, self, machine, err);
    if (checked != ASH_OK) {
        /* Other peers may have a kind of block that this world lacks, and would meet no fault. */
        if (!faults || replica || (is_loaded && checked == ASH_NOT_FOUND)) {
            return checked;
        }
        ash_fault_report(world, machine, "machine", err);
        return explain(err, ash_remove(world, machine, ash_machine));
    }

    ASH_TRY(explain(err, complete_machine(world, machine, blueprint)));
    ASH_TRY(explain(err, ash_add(world, machine, ash_hull)));

    const ash_status status = lend_group(world, self, machine);
    if (status != ASH_OK) {
        ash_remove(world, machine, ash_hull);
    }
    return explain(err, status);
}

static ash_status settle_pool(ash_world *world, bool faults, ash_error *err) {
    ash__machines *self = require_immediate(world, "ash_pool_settle", err);
    if (!self) {
        return ASH_INVALID;
    }
    ASH_TRY(ash__resources_ensure(world, err));
    ASH_TRY(explain(err, end_abandoned_loans(world)));

    /* Building moves rows, so it waits for the end of the loop. */
    machine_pool *pool = ash_module_get(world, &ash__pool_module);
    pool->to_build.count = 0;
    for (ash_iter it = ash_iterate(world, pool->bare_machines); ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (!ash_list_push(&self->allocator, &pool->to_build, it.entities[row])) {
                return ash_no_memory(err);
            }
        }
    }

    for (uint32_t i = 0; i < pool->to_build.count; i++) {
        ASH_TRY(build_bare_machine(world, self, pool->to_build.items[i], faults, err));
    }
    return explain(err, trim_spares(world, self, (ash_asset){0}));
}

ash_status ash_pool_settle(ash_world *world, ash_error *err) {
    return settle_pool(world, false, err);
}

/* ---- Systems ---- */

/* Rays pass through a machine whose blocks the game has disturbed, so that is a fault. Loans take
 * turns, since looking at all would make every machine cost every tick. */
static void audit_loan(ash_world *world) {
    uint32_t count = 0;
    const ash_pool_loan *loans = ash_buffer_get(world, ASH_WORLD, ash_pool_loan, &count);
    if (count == 0 || ash_tick(world) % AUDIT_TICKS != 0 || ash_world_settings(world)->replica) {
        return;
    }

    const ash_pool_loan loan = loans[ash_tick(world) / AUDIT_TICKS % count];
    const ash_machine *state = ash_get(world, loan.machine, ash_machine);
    ash__hull hull;
    if (state && (state->blueprint.bits != loan.blueprint.bits ||
                  ash__hull_open(world, loan.machine, &hull) != ASH_OK)) {
        ash__wreck_disturbed(world, loan.machine);
    }
}

static void salvage(ash_iter *it) {
    const ash__machines *self = ash_module_get(it->world, &ash__machines_state_module);
    const ash_machine *machine = ash_read(it, ash_machine);
    const uint64_t tick = ash_tick(it->world);

    /* "machines.settle" comes next, and parks the blocks. */
    ASH_EACH(it, row) {
        if (machine[row].wrecked && !self->settings.keep_wrecks &&
            tick - machine[row].wrecked_tick >= self->settings.linger_ticks) {
            ash_despawn(it->world, it->entities[row]);
        }
    }
}

static void settle(ash_iter *it) {
    ash_error err;

    if (settle_pool(it->world, true, &err) != ASH_OK) {
        ash_fail_tick(it->world, &err);
    }
}

static void build(ash_iter *it) {
    settle(it);
    audit_loan(it->world);
}

static void destroy(ash_world *world, void *memory) {
    machine_pool *pool = memory;
    ash_list_release(ash_world_allocator(world), &pool->to_build);
}

const ash_module ash__pool_module = {
    .name = "machines.pool",
    .size = sizeof(machine_pool),
    .queries = ASH_QUERIES(ASH_QUERY(machine_pool, bare_machines,
                                     .terms = {ASH_READ(ash_machine), ASH_NONE(ash_hull)})),
    .systems = ASH_SYSTEMS(
        {.name = "machines.build",
         .run = build,
         .phase = ASH_CREATE,
         .before = {"health.apply"},
         .immediate = true},
        {.name = "machines.salvage",
         .run = salvage,
         .query.terms = {ASH_READ(ash_machine)},
         .phase = ASH_CLEANUP},
        {.name = "machines.settle", .run = settle, .phase = ASH_CLEANUP, .immediate = true}),
    .destroy = destroy,
};
