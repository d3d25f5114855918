/* kinds.c: the world's kinds of block. Each has a tag of its own, which gives it its own table. */
#include "sim/machines/machines_private.h"

enum { PLAIN_HEALTH = 100, CORE_HEALTH = 400 };

static const ash__kind built_in[] = {
    {.name = "armour", .tag = ASH_ID(ash_armour), .health = {PLAIN_HEALTH}},
    {.name = "core", .tag = ASH_ID(ash_core), .health = {CORE_HEALTH}},
    {.name = "gun", .tag = ASH_ID(ash_gun), .health = {PLAIN_HEALTH}},
    {.name = "wheel", .tag = ASH_ID(ash_wheel), .health = {PLAIN_HEALTH}},
    {.name = "seat", .tag = ASH_ID(ash_seat), .health = {PLAIN_HEALTH}},
};

void ash__kinds_start(ash__machines *self) {
    memcpy(self->kinds, built_in, sizeof built_in);
    self->kind_count = ASH_COUNT_OF(built_in);
}

/* Returns `kind_count` when there is none. */
static uint32_t index_of(const ash__machines *self, const char *name) {
    uint32_t index = 0;
    while (index < self->kind_count && strcmp(self->kinds[index].name, name) != 0) {
        index++;
    }
    return index;
}

const ash__kind *ash__kind_find(const ash__machines *self, const char *name, ash_error *err) {
    const uint32_t index = index_of(self, name);
    if (index < self->kind_count) {
        return &self->kinds[index];
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < self->kind_count; i++) {
        ash__nearest_offer(&nearest, self->kinds[i].name);
    }
    ash_error_set(err, ASH_NOT_FOUND, "there is no kind of block \"%.63s\"%s", name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

ash_status ash__kinds_check(const ash__machines *self, const ash__plan *plan, bool by_developer,
                            ash_error *err) {
    for (uint32_t i = 0; i < plan->blueprint.part_count; i++) {
        const ash_part *part = &plan->parts[i];
        const ash__kind *kind = ash__kind_find(self, part->kind, err);
        if (!kind) {
            return ASH_NOT_FOUND;
        }

        if (kind->developer_only && !by_developer) {
            const ash_block_cell cell = plan->cells[part->first];
            return ash_fail(err, ASH_BAD_DATA,
                            "the block at (%u, %u, %u) is a \"%s\", which is for developers only",
                            (unsigned)cell.x, (unsigned)cell.y, (unsigned)cell.z, kind->name);
        }
    }
    return ASH_OK;
}

static bool gives_tag(const ash_world *world, const ash__kind *kind, const ash_component *tag) {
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
                            const ash__kind *kind, ash_error *err) {
    if (!kind->tag || kind->tag->size != 0 || kind->tag->flags != 0) {
        return ash_fail(err, ASH_INVALID, "block kind \"%s\" needs a tag with no flags",
                        kind->name);
    }

    for (uint32_t i = 0; i < self->kind_count; i++) {
        const ash__kind *other = &self->kinds[i];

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

    const ash_machine_totals *totals = ash_resource(world, ash_machine_totals);
    if (totals && totals->built > 0) {
        return ash_fail(err, ASH_INVALID,
                        "block kind \"%s\" comes too late: a machine has been built", desc->name);
    }
    return ASH_OK;
}

ash_status ash_block_kind_add(ash_world *world, const ash_block_kind_desc *desc, ash_error *err) {
    ash__machines *self = ash__machines_require(world, err);
    if (!self) {
        return ASH_INVALID;
    }
    ASH_TRY(check_desc(world, desc, err));

    const uint32_t index = index_of(self, desc->name);
    if (index == ASH_MAX_BLOCK_KINDS) {
        return ash_fail(err, ASH_LIMIT, "a world has at most %d kinds of block",
                        ASH_MAX_BLOCK_KINDS);
    }

    ash__kind kind = {.tag = desc->tag, .health = {PLAIN_HEALTH}};
    if (index < ASH_COUNT_OF(built_in)) {
        kind = built_in[index];
        if (desc->tag && strcmp(desc->tag->name, kind.tag->name) != 0) {
            return ash_fail(err, ASH_INVALID, "block kind \"%s\" keeps its tag, %s", kind.name,
                            kind.tag->name);
        }
    }

    memcpy(kind.name, desc->name, strlen(desc->name) + 1);
    kind.health.points = desc->health ? desc->health : kind.health.points;
    kind.descriptor = desc->descriptor;
    kind.developer_only = desc->developer_only;
    ASH_TRY(check_tag(world, self, &kind, err));
    ASH_TRY(ash_register(world, kind.tag, err));

    self->kinds[index] = kind;
    self->kind_count = ASH_MAX(self->kind_count, index + 1);
    return ASH_OK;
}
