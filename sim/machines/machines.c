/* machines.c: the module's components, and its installation. */
#include "sim/base/install_private.h"
#include "sim/machines/machines_private.h"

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
ASH_COMPONENT_WITH(ash_weapon, 0, &plain_weapon, ASH_FIELD(ash_weapon, range),
                   ASH_FIELD(ash_weapon, blast_radius), ASH_FIELD(ash_weapon, damage),
                   ASH_FIELD(ash_weapon, reload_ticks), ASH_FIELD(ash_weapon, ready_tick));

ASH_COMPONENT(ash_shot, ASH_SPARSE | ASH_REPLICATED, ASH_FIELD(ash_shot, tick),
              ASH_FIELD_AS(ash_shot, from, ASH_F32), ASH_FIELD_AS(ash_shot, to, ASH_F32));
ASH_COMPONENT(ash_drive, ASH_REPLICATED, ASH_FIELD(ash_drive, top_speed));
ASH_COMPONENT(ash_solid, ASH_REPLICATED, ASH_FIELD_AS(ash_solid, half_size, ASH_F32));
ASH_COMPONENT(ash_hull, 0, ASH_FIELD(ash_hull, group));

ASH_COMPONENT(ash_machine_totals, ASH_RESOURCE, ASH_FIELD(ash_machine_totals, built),
              ASH_FIELD(ash_machine_totals, reused), ASH_FIELD(ash_machine_totals, evicted),
              ASH_FIELD(ash_machine_totals, blocks_destroyed),
              ASH_FIELD(ash_machine_totals, parked));
ASH_COMPONENT(ash_pool_loan, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD(ash_pool_loan, group),
              ASH_FIELD(ash_pool_loan, blueprint), ASH_FIELD(ash_pool_loan, machine));
ASH_COMPONENT(ash_pool_spare, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD(ash_pool_spare, group),
              ASH_FIELD(ash_pool_spare, blueprint), ASH_FIELD(ash_pool_spare, has_served));
ASH_COMPONENT(ash_blast, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD_AS(ash_blast, centre, ASH_F32),
              ASH_FIELD(ash_blast, radius), ASH_FIELD(ash_blast, damage),
              ASH_FIELD(ash_blast, spared_team), ASH_FIELD(ash_blast, only),
              ASH_FIELD(ash_blast, source));

static const ash_component *const components[] = {
    ASH_ID(ash_block),     ASH_ID(ash_block_health), ASH_ID(ash_armour),
    ASH_ID(ash_core),      ASH_ID(ash_gun),          ASH_ID(ash_wheel),
    ASH_ID(ash_seat),      ASH_ID(ash_machine),      ASH_ID(ash_weapon),
    ASH_ID(ash_shot),      ASH_ID(ash_drive),        ASH_ID(ash_solid),
    ASH_ID(ash_hull),      ASH_ID(ash_blast),        ASH_ID(ash_machine_totals),
    ASH_ID(ash_pool_loan), ASH_ID(ash_pool_spare),
};

static const ash_query_desc queries[ASH__QUERY_COUNT] = {
    [ASH__BLOCKS] = {.terms = {ASH_READ(ash_block), ASH_WRITE(ash_block_health)},
                     .include_inactive = true},
    [ASH__GUNS] = {.terms = {ASH_READ(ash_block), ASH_READ(ash_gun)}, .include_inactive = true},
    [ASH__WHEELS] = {.terms = {ASH_READ(ash_block), ASH_READ(ash_wheel)}, .include_inactive = true},
    [ASH__BUILT_MACHINES] = {.terms = {ASH_READ(ash_machine), ASH_READ(ash_transform),
                                       ASH_READ(ash_hull)}},
    [ASH__BARE_MACHINES] = {.terms = {ASH_READ(ash_machine), ASH_NONE(ash_hull)}},
    [ASH__SOLIDS] = {.terms = {ASH_READ(ash_solid), ASH_READ(ash_transform),
                               ASH_NONE(ash_machine)}},
    [ASH__CHANGED_MACHINES] = {.terms = {ASH_CHANGED(ash_machine), ASH_CHANGED(ash_transform),
                                         ASH_READ(ash_hull)}},
    [ASH__CHANGED_SOLIDS] = {.terms = {ASH_CHANGED(ash_solid), ASH_CHANGED(ash_transform),
                                       ASH_NONE(ash_machine)}},
};

static const ash_system_desc systems[] = {
    {.name = "machines.build",
     .run = ash__run_build,
     .phase = ASH_CREATE,
     .before = {"health.apply"},
     .immediate = true},
    {.name = "machines.wreck",
     .run = ash__run_wreck,
     .query.terms = {ASH_READ(ash_machine), ASH_READ(ash_health)},
     .phase = ASH_CREATE,
     .after = {"health.apply"}},
    {.name = "machines.finish",
     .run = ash__run_finish,
     .query.terms = {ASH_READ(ash_damaged), ASH_READ(ash_machine), ASH_READ(ash_health)},
     .phase = ASH_CREATE,
     .after = {"machines.wreck"}},
    {.name = "machines.survey",
     .run = ash__run_survey,
     .role = ASH_PRESENTATION,
     .before = {"?tree.tick", "machines.drive"}},
    {.name = "machines.resurvey",
     .run = ash__run_survey,
     .role = ASH_PRESENTATION,
     .after = {"motion.integrate"}},
    {.name = "machines.drive",
     .run = ash__run_drive,
     .query.terms = {ASH_READ(ash_machine), ASH_READ(ash_drive), ASH_READ(ash_velocity)},
     .role = ASH_PREDICTED,
     .before = {"motion.integrate"},
     .after = {"?tree.tick"}},
    {.name = "machines.salvage",
     .run = ash__run_salvage,
     .query.terms = {ASH_READ(ash_machine)},
     .phase = ASH_CLEANUP},
    {.name = "machines.settle", .run = ash__run_settle, .phase = ASH_CLEANUP, .immediate = true},
    {.name = "machines.blast", .run = ash__run_blasts, .phase = ASH_CLEANUP},
};

static const ash_listener_desc listeners[] = {
    {.name = "machines.guns_lost",
     .run = ash__hear_guns,
     .on = ASH_ON_DEACTIVATE,
     .terms = {ASH_READ(ash_gun)}},
    {.name = "machines.guns_repaired",
     .run = ash__hear_guns,
     .on = ASH_ON_ACTIVATE,
     .terms = {ASH_READ(ash_gun)}},
    {.name = "machines.wheels_lost",
     .run = ash__hear_wheels,
     .on = ASH_ON_DEACTIVATE,
     .terms = {ASH_READ(ash_wheel)}},
    {.name = "machines.wheels_repaired",
     .run = ash__hear_wheels,
     .on = ASH_ON_ACTIVATE,
     .terms = {ASH_READ(ash_wheel)}},
    {.name = "machines.core_lost",
     .run = ash__hear_cores,
     .on = ASH_ON_DEACTIVATE,
     .terms = {ASH_READ(ash_core)}},
    {.name = "machines.debris",
     .run = ash__hear_debris,
     .on = ASH_ON_DEACTIVATE,
     .terms = {ASH_READ(ash_block)},
     .role = ASH_PRESENTATION},
};

/* ---- The extension ---- */

static void destroy(ash_world *world, void *memory) {
    ash__machines *self = memory;

    (void)world;
    ash__scratch_release(self);
    ash__survey_release(self);
    ash_list_release(&self->allocator, &self->bare_machines);
    ash_release(&self->allocator, self->debris.pieces, self->settings.debris_capacity,
                sizeof *self->debris.pieces);
}

static void forget(ash_world *world, void *memory) {
    ash__machines *self = memory;

    (void)world;
    self->debris.count = 0;
    self->survey.watched = NULL;
}

static void restore(ash_world *world, void *memory, const void *data, size_t size) {
    ash__machines *self = memory;

    (void)data;
    (void)size;
    self->survey.watched = NULL;
    ash__debris_rewind(world, self);
}

static const ash_extension extension = {.name = "machines",
                                        .size = sizeof(ash__machines),
                                        .destroy = destroy,
                                        .forget = forget,
                                        .restore = restore};

ash__machines *ash__machines_require(const ash_world *world, ash_error *err) {
    ash__machines *self = ash_extension_get(world, &extension);
    if (!self || !self->installed) {
        ash_error_set(err, ASH_INVALID, "this world has no machines: call ash_machines_install");
        return NULL;
    }
    return self;
}

ash_status ash__resources_ensure(ash_world *world, ash_error *err) {
    static const ash_component *const resources[] = {ASH_ID(ash_machine_totals),
                                                     ASH_ID(ash_pool_loan), ASH_ID(ash_pool_spare),
                                                     ASH_ID(ash_blast)};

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

/* ---- Installation ---- */

static ash_machines_desc with_defaults(const ash_machines_desc *desc) {
    ash_machines_desc settings = desc ? *desc : (ash_machines_desc){0};

    settings.pool_capacity = settings.pool_capacity ? settings.pool_capacity : 128;
    settings.linger_ticks = settings.linger_ticks ? settings.linger_ticks : 60;
    settings.debris_capacity = settings.debris_capacity ? settings.debris_capacity : 2048;
    settings.debris_ticks = settings.debris_ticks ? settings.debris_ticks : 90;
    return settings;
}

static bool same_settings(ash_machines_desc first, ash_machines_desc second) {
    return first.pool_capacity == second.pool_capacity &&
           first.linger_ticks == second.linger_ticks && first.keep_wrecks == second.keep_wrecks &&
           first.debris_capacity == second.debris_capacity &&
           first.debris_ticks == second.debris_ticks;
}

static ash_status start(const ash_world *world, ash_machines_desc settings, ash__machines *self,
                        ash_error *err) {
    self->settings = settings;
    self->allocator = ash_world_settings(world)->allocator;
    ash__kinds_start(self);

    self->debris.pieces =
        ash_obtain(&self->allocator, settings.debris_capacity, sizeof *self->debris.pieces);
    return self->debris.pieces ? ASH_OK : ash_no_memory(err);
}

static ash_status add_components(ash_world *world, ash_error *err) {
    ASH_TRY(ash_register_all(world, components, ASH_COUNT_OF(components), err));
    ASH_TRY(ash__resources_ensure(world, err));
    return ash_asset_kind_add(world, &ash_blueprint_kind, err);
}

static ash_status add_behaviour(ash_world *world, ash__machines *self, ash_error *err) {
    for (size_t i = 0; i < ASH__QUERY_COUNT; i++) {
        ASH_TRY(ash__query_ensure(world, &queries[i], &self->queries[i], err));
    }

    for (size_t i = 0; i < ASH_COUNT_OF(systems); i++) {
        ash_system_desc system = systems[i];
        system.user = self;
        ASH_TRY(ash__system_ensure(world, &system, err));
    }

    for (; self->listener_count < ASH_COUNT_OF(listeners); self->listener_count++) {
        ash_listener_desc listener = listeners[self->listener_count];
        listener.user = self;
        ASH_TRY(ash_listener_add(world, &listener, err));
    }
    return ASH_OK;
}

ash_status ash_machines_install(ash_world *world, const ash_machines_desc *desc, ash_error *err) {
    ash__machines *self = ash_extension_add(world, &extension);
    if (!self) {
        return ash_no_memory(err);
    }
    if (desc && self->debris.pieces && !same_settings(self->settings, with_defaults(desc))) {
        return ash__settings_too_late("machines", err);
    }
    if (self->installed) {
        return ASH_OK;
    }

    if (!self->debris.pieces) {
        ASH_TRY(start(world, with_defaults(desc), self, err));
    }
    ASH_TRY(ash_motion_install(world, NULL, err));
    ASH_TRY(ash_players_install(world, NULL, err));
    ASH_TRY(ash_health_install(world, NULL, err));
    ASH_TRY(add_components(world, err));
    ASH_TRY(add_behaviour(world, self, err));

    self->installed = true;
    return ASH_OK;
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_machines_install(world, NULL, err);
}

const ash_module ash_machines_module = {.name = "machines", .setup = set_up_by_hand};
