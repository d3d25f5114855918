/* state.c: what the module keeps for a world: its components, whose names and fields are a stored
 * format, and the kinds of block. Each kind has a tag of its own, which gives it its own table. */
#include "sim/machines/machines/state.h"

#include "sim/machines/machines/driving.h"

/* ---- Components ---- */

ASH_COMPONENT(ash_block, 0, ASH_FIELD(ash_block, index));
ASH_COMPONENT(ash_block_health, 0, ASH_FIELD(ash_block_health, points));
ASH_TAG(ash_armour, 0);
ASH_TAG(ash_core, 0);
ASH_TAG(ash_gun, 0);
ASH_TAG(ash_wheel, 0);
ASH_TAG(ash_seat, 0);

static const ash_machine whole_machine = {.block_size = 1, .firepower = 1, .mobility = 1};
ASH_COMPONENT_WITH(ash_machine, ASH_REPLICATED, &whole_machine, ASH_FIELD(ash_machine, blueprint),
                   ASH_FIELD(ash_machine, block_size), ASH_FIELD(ash_machine, firepower),
                   ASH_FIELD(ash_machine, mobility), ASH_FIELD(ash_machine, wrecked),
                   ASH_FIELD(ash_machine, wrecked_tick));

static const ash_weapon plain_weapon = {
    .range = 100, .blast_radius = 2, .damage = 100, .reload_ticks = 30};
ASH_COMPONENT_WITH(ash_weapon, ASH_REPLICATED, &plain_weapon, ASH_FIELD(ash_weapon, range),
                   ASH_FIELD(ash_weapon, blast_radius), ASH_FIELD(ash_weapon, damage),
                   ASH_FIELD(ash_weapon, reload_ticks), ASH_FIELD(ash_weapon, ready_tick));

ASH_COMPONENT(ash_shot, ASH_SPARSE | ASH_REPLICATED, ASH_FIELD(ash_shot, tick),
              ASH_FIELD_AS(ash_shot, from, ASH_F32), ASH_FIELD_AS(ash_shot, to, ASH_F32));
static const ash_drive plain_drive = {ASH__PLAIN_TOP_SPEED};

ASH_COMPONENT_WITH(ash_drive, ASH_REPLICATED, &plain_drive, ASH_FIELD(ash_drive, top_speed));
ASH_DEFINE(ash_controls, ASH_REPLICATED | ASH_FOR_PREDICTOR);
ASH_DEFINE(ash_handling, ASH_REPLICATED);
ASH_COMPONENT(ash_solid, ASH_REPLICATED, ASH_FIELD_AS(ash_solid, half_size, ASH_F32));
ASH_COMPONENT(ash_hull, 0, ASH_FIELD(ash_hull, group));

static const ash_mass one_kilogram = {1};
ASH_DEFINE_WITH(ash_mass, ASH_REPLICATED, &one_kilogram);

ASH_DEFINE(ash_severed, ASH_SPARSE | ASH_BUFFER | ASH_REPLICATED);
ASH_DEFINE(ash__sever_request, 0);

static const ash_fragment_rule plain_rule = {.capacity = 128, .ticks = 600, .least_blocks = 8};
ASH_DEFINE_WITH(ash_fragment_rule, ASH_RESOURCE, &plain_rule);
ASH_DEFINE(ash_fragment, ASH_REPLICATED);
ASH_DEFINE(ash__fragment_wear, ASH_BUFFER);
ASH_COMPONENT(ash__fragment_span, ASH_BUFFER | ASH_REPLICATED, ASH_FIELD(ash__fragment_span, first),
              ASH_FIELD(ash__fragment_span, count), ASH_FIELD(ash__fragment_span, missing));

ASH_COMPONENT(ash_machine_totals, ASH_RESOURCE, ASH_FIELD(ash_machine_totals, built),
              ASH_FIELD(ash_machine_totals, reused), ASH_FIELD(ash_machine_totals, evicted),
              ASH_FIELD(ash_machine_totals, blocks_destroyed),
              ASH_FIELD(ash_machine_totals, parked));
ASH_COMPONENT(ash_pool_loan, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD(ash_pool_loan, group),
              ASH_FIELD(ash_pool_loan, blueprint), ASH_FIELD(ash_pool_loan, machine));
ASH_COMPONENT(ash_pool_spare, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD(ash_pool_spare, group),
              ASH_FIELD(ash_pool_spare, blueprint), ASH_FIELD(ash_pool_spare, has_served));

static const ash_field blast_fields[] = {ASH_FIELD_AS(ash__raised_blast, centre, ASH_F32),
                                         ASH_FIELD(ash__raised_blast, radius),
                                         ASH_FIELD(ash__raised_blast, damage),
                                         ASH_FIELD(ash__raised_blast, spared_team),
                                         ASH_FIELD(ash__raised_blast, only),
                                         ASH_FIELD(ash__raised_blast, source)};
const ash_component ash__raised_blast_component = {.name = "ash_blast",
                                                   .size = sizeof(ash__raised_blast),
                                                   .align = _Alignof(ash__raised_blast),
                                                   .flags = ASH_RESOURCE | ASH_BUFFER,
                                                   .fields = blast_fields,
                                                   .field_count = ASH_COUNT_OF(blast_fields)};

ash_status ash__resources_ensure(ash_world *world, ash_error *err) {
    static const ash_component *const resources[] = {ASH_ID(ash_machine_totals),
                                                     ASH_ID(ash_pool_loan), ASH_ID(ash_pool_spare),
                                                     ASH_ID(ash__raised_blast)};

    for (size_t i = 0; i < ASH_COUNT_OF(resources); i++) {
        if (ash_has_id(world, ASH_WORLD, resources[i])) {
            continue;
        }

        if (ash_deferred(world)) {
            return ash_fail(err, ASH_INVALID, "%s is missing until \"machines.build\" has run",
                            resources[i]->name);
        }
        if (ash_set_id(world, ASH_WORLD, resources[i], NULL) != ASH_OK) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

/* The loan is the authority: a copy of a machine's entity has its ash_hull, but not its blocks. */
ash_group ash_machine_group(const ash_world *world, ash_entity machine) {
    const ash_hull *hull = ash_get(world, machine, ash_hull);

    return hull && ash_group_machine(world, hull->group).bits == machine.bits ? hull->group
                                                                              : ASH_DEFAULT_GROUP;
}

ash_entity ash_group_machine(const ash_world *world, ash_group group) {
    uint32_t count = 0;
    const ash_pool_loan *loans = ash_buffer_get(world, ASH_WORLD, ash_pool_loan, &count);
    const uint32_t index = (uint32_t)group.bits;

    return index < count && loans[index].group.bits == group.bits ? loans[index].machine
                                                                  : ASH_NO_ENTITY;
}

/* ---- The shared memory ---- */

enum { PLAIN_HEALTH = 100, CORE_HEALTH = 400 };

static const ash__block_kind built_in[] = {
    {.name = "armour", .tag = ASH_ID(ash_armour), .health = {PLAIN_HEALTH}},
    {.name = "core", .tag = ASH_ID(ash_core), .health = {CORE_HEALTH}},
    {.name = "gun", .tag = ASH_ID(ash_gun), .health = {PLAIN_HEALTH}},
    {.name = "wheel", .tag = ASH_ID(ash_wheel), .health = {PLAIN_HEALTH}, .is_wheel = true},
    {.name = "seat", .tag = ASH_ID(ash_seat), .health = {PLAIN_HEALTH}},
};

static const ash_machines_desc defaults = {
    .pool_capacity = 128, .linger_ticks = 60, .debris_capacity = 2048, .debris_ticks = 90};
ASH_COMPONENT_WITH(ash_machines_desc, 0, &defaults, ASH_FIELD(ash_machines_desc, pool_capacity),
                   ASH_FIELD(ash_machines_desc, linger_ticks),
                   ASH_FIELD(ash_machines_desc, keep_wrecks),
                   ASH_FIELD(ash_machines_desc, debris_capacity),
                   ASH_FIELD(ash_machines_desc, debris_ticks));

static ash_status setup(ash_world *world, void *memory, ash_error *err) {
    ash__machines *self = memory;

    self->allocator = *ash_world_allocator(world);
    memcpy(self->kinds, built_in, sizeof built_in);
    self->kind_count = ASH_COUNT_OF(built_in);
    return ash__resources_ensure(world, err);
}

static void destroy(ash_world *world, void *memory) {
    const ash_allocator *allocator = ash_world_allocator(world);
    ash__machines *self = memory;

    for (uint32_t i = 0; i < self->live.capacity; i++) {
        const ash__live *live = &self->live.items[i];
        ash_release(allocator, live->mask, live->words, sizeof *live->mask);
    }
    ash_list_release(allocator, &self->live);
    ash_list_release(allocator, &self->cuts);
    ash__search_release(allocator, &self->scratch.search);
    ash_release(allocator, self->scratch.marks, 1, self->scratch.size);
}

const ash_module ash__machines_state_module = {
    .name = "machines.state",
    .size = sizeof(ash__machines),
    .settings = ASH_ID(ash_machines_desc),
    .components = ASH_COMPONENTS(ash_block, ash_block_health, ash_armour, ash_core, ash_gun,
                                 ash_wheel, ash_seat, ash_machine, ash_weapon, ash_shot, ash_drive,
                                 ash_controls, ash_handling, ash_solid, ash_hull, ash__raised_blast,
                                 ash_machine_totals, ash_pool_loan, ash_pool_spare, ash_severed,
                                 ash__sever_request, ash_fragment_rule, ash_fragment,
                                 ash__fragment_span, ash__fragment_wear, ash_mass),
    .queries = ASH_QUERIES(ASH_QUERY(ash__machines, blocks,
                                     .terms = {ASH_READ(ash_block), ASH_WRITE(ash_block_health)},
                                     .include_inactive = true)),
    .setup = setup,
    .destroy = destroy,
};

ash__machines *ash__machines_require(const ash_world *world, ash_error *err) {
    ash__machines *self = ash_module_get(world, &ash__machines_state_module);
    if (!self || !self->installed) {
        ash_error_set(err, ASH_INVALID, "this world has no machines: call ash_machines_install");
        return NULL;
    }
    return self;
}

/* ---- Kinds of block ---- */

const ash__block_kind *ash__kind_find(const ash__machines *self, const char *name, ash_error *err) {
    return ash_find_named(self->kinds, self->kind_count, sizeof *self->kinds, name, "kind of block",
                          err);
}

ash_status ash__faces_check(const char *kind, uint32_t faces, ash_error *err) {
    return faces <= ASH_ALL_FACES
               ? ASH_OK
               : ash_fail(err, ASH_INVALID, "block kind \"%s\" joins on a face that is no ash_face",
                          kind);
}

ash_status ash__kinds_check(const ash__machines *self, const ash_blueprint *blueprint,
                            bool by_developer, ash_error *err) {
    for (uint32_t i = 0; i < blueprint->part_count; i++) {
        const ash_part *part = &blueprint->parts[i];
        const ash__block_kind *kind = ash__kind_find(self, part->kind, err);
        if (!kind) {
            return ASH_NOT_FOUND;
        }

        if (kind->developer_only && !by_developer) {
            const ash_block_cell cell = blueprint->cells[part->first];
            const int32_t *origin = blueprint->origin;
            return ash_fail(
                err, ASH_BAD_DATA,
                "the block at (%ld, %ld, %ld) is a \"%s\", which is for developers only",
                (long)origin[0] + cell.x, (long)origin[1] + cell.y, (long)origin[2] + cell.z,
                kind->name);
        }
    }
    return ASH_OK;
}

static bool gives_tag(const ash_world *world, const ash__block_kind *kind,
                      const ash_component *tag) {
    const ash_descriptor_desc *info = ash_descriptor_info(world, kind->descriptor);

    for (uint32_t i = 0; info && i < info->values.count; i++) {
        if (strcmp(info->values.items[i].component->name, tag->name) == 0) {
            return true;
        }
    }
    return strcmp(kind->tag->name, tag->name) == 0;
}

/* Two kinds that each gave the other's tag could share a table. */
static ash_status check_tag(const ash_world *world, const ash__machines *self,
                            const ash__block_kind *kind, ash_error *err) {
    if (!kind->tag || kind->tag->size != 0 || kind->tag->flags != 0) {
        return ash_fail(err, ASH_INVALID, "block kind \"%s\" needs a tag with no flags",
                        kind->name);
    }

    for (uint32_t i = 0; i < self->kind_count; i++) {
        const ash__block_kind *other = &self->kinds[i];

        if (strcmp(other->name, kind->name) != 0 && gives_tag(world, other, kind->tag) &&
            gives_tag(world, kind, other->tag)) {
            return ash_fail(err, ASH_INVALID,
                            "block kind \"%s\" needs a tag of its own: \"%s\" has %s too",
                            kind->name, other->name, kind->tag->name);
        }
    }
    return ASH_OK;
}

static ash_status check_desc(const ash_world *world, const ash_block_kind_desc *desc,
                             ash_error *err) {
    if (!desc->name || !desc->name[0] || strlen(desc->name) > ASH_MAX_NAME) {
        return ash_fail(err, ASH_INVALID, "a block kind needs a name of 1 to %d bytes",
                        ASH_MAX_NAME);
    }
    if (desc->descriptor.bits && !ash_descriptor_info(world, desc->descriptor)) {
        return ash_fail(err, ASH_INVALID, "block kind \"%s\": this world has no such descriptor",
                        desc->name);
    }

    /* Groups that are already built would keep the old health and components. */
    const ash_machine_totals *totals = ash_resource(world, ash_machine_totals);
    if (totals && totals->built > 0) {
        return ash_fail(err, ASH_INVALID,
                        "block kind \"%s\" comes too late: a machine has been built", desc->name);
    }
    return ash__faces_check(desc->name, desc->joins, err);
}

ash_status ash_block_kind_add(ash_world *world, const ash_block_kind_desc *desc, ash_error *err) {
    ash__machines *self = ash__machines_require(world, err);
    if (!self) {
        return ASH_INVALID;
    }
    ASH_TRY(check_desc(world, desc, err));

    const ash__block_kind *known = ash__kind_find(self, desc->name, NULL);
    const uint32_t index = known ? (uint32_t)(known - self->kinds) : self->kind_count;
    if (index == ASH_MAX_BLOCK_KINDS) {
        return ash_fail(err, ASH_LIMIT, "a world has at most %d kinds of block",
                        ASH_MAX_BLOCK_KINDS);
    }

    if (known && self->has_loaded && known->joins != desc->joins) {
        return ash_fail(err, ASH_INVALID,
                        "block kind \"%s\" changes its faces too late: a blueprint has been loaded",
                        desc->name);
    }

    ash__block_kind kind = {.name = desc->name, .tag = desc->tag, .health = {PLAIN_HEALTH}};
    if (index < ASH_COUNT_OF(built_in)) {
        kind = built_in[index];
        if (desc->tag && strcmp(desc->tag->name, kind.tag->name) != 0) {
            return ash_fail(err, ASH_INVALID, "block kind \"%s\" keeps its tag, %s", kind.name,
                            kind.tag->name);
        }
    }

    kind.health.points = desc->health ? desc->health : kind.health.points;
    kind.descriptor = desc->descriptor;
    kind.developer_only = desc->developer_only;
    kind.mass = desc->mass;
    kind.joins = desc->joins;
    ASH_TRY(check_tag(world, self, &kind, err));
    kind.is_wheel = gives_tag(world, &kind, ASH_ID(ash_wheel));
    ASH_TRY(ash_register(world, kind.tag, err));

    kind.name = memcpy(self->kind_names[index], desc->name, strlen(desc->name) + 1);
    self->kinds[index] = kind;
    self->kind_count = ASH_MAX(self->kind_count, index + 1);
    return ASH_OK;
}
