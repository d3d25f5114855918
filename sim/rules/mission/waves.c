/* waves.c: turns a wave's entity into machines from the pool, in formation. A wave keeps no count
 * of its own: its survivors are those of its children that are still machines with health. */
#include "sim/rules/mission/waves.h"

#include "sim/ai/movement.h"
#include "sim/ai/tree.h"
#include "sim/base/fault.h"
#include "sim/base/motion_private.h"
#include "sim/machines/machines/footprint.h"
#include "sim/physics/physics/state.h"
#include "sim/rules/drivers.h"
#include "sim/rules/graph/units.h"
#include "sim/rules/pickups.h"
#include "sim/rules/scene.h"

ASH_COMPONENT(ash_mission_rules, ASH_RULE | ASH_REPLICATED, ASH_FIELD(ash_mission_rules, scale),
              ASH_FIELD(ash_mission_rules, endless));

ASH_COMPONENT(ash_wave, 0, ASH_FIELD(ash_wave, blueprint), ASH_FIELD(ash_wave, tree),
              ASH_FIELD(ash_wave, script), ASH_FIELD(ash_wave, team), ASH_FIELD(ash_wave, size),
              ASH_FIELD(ash_wave, toughness), ASH_FIELD(ash_wave, radius), ASH_FIELD(ash_wave, arc),
              ASH_FIELD(ash_wave, turn), ASH_FIELD(ash_wave, scatter),
              ASH_FIELD(ash_wave, unscaled));

#define SPACING 1.25F /* Machine lengths between the middles of two that stand abreast. */

/* Its health, tree and script go with the copies. */
enum { MAX_VALUES = ASH_MAX_WAVE_COMPONENTS + 3 };

static ash_status find_blueprint(const ash_world *world, ash_entity entity,
                                 const ash_blueprint **blueprint, ash_error *err) {
    const ash_wave *wave = ash_get(world, entity, ash_wave);
    *blueprint = wave ? ash_blueprint_get(world, wave->blueprint) : NULL;

    if (!*blueprint) {
        return ash_fail(err, ASH_INVALID, "a wave needs an ash_wave whose blueprint is a model");
    }
    return ASH_OK;
}

ash_status ash__wave_size(const ash_world *world, ash_entity wave, double count, uint32_t *size,
                          ash_error *err) {
    const ash_blueprint *blueprint;
    ASH_TRY(find_blueprint(world, wave, &blueprint, err));

    const ash_mission_rules *rules = ash_resource(world, ash_mission_rules);
    const bool scales = rules && rules->scale > 0 && !ash_get(world, wave, ash_wave)->unscaled;

    /* In floats, so that 10 times 0.1 is 1 and not a hair more. */
    const float wanted = (float)ash__unit_u32(count) * (scales ? rules->scale : 1);
    *size = ash__unit_u32(-floorf(-wanted));
    if (*size > ASH_MAX_WAVE_SIZE) {
        return ash_fail(err, ASH_LIMIT, "a wave has at most %d machines", ASH_MAX_WAVE_SIZE);
    }
    return ASH_OK;
}

uint32_t ash__wave_survivors(const ash_world *world, ash_entity wave, ash_entity *oldest) {
    /* Children are listed from the newest, so the last survivor met is the oldest. */
    const ash_family *family = ash_get(world, wave, ash_family);
    ash_entity child = family ? family->first_child : ASH_NO_ENTITY;
    uint32_t count = 0;

    for (; child.bits; child = ash_get(world, child, ash_family)->next_sibling) {
        const ash_health *health = ash_get(world, child, ash_health);
        if (ash_has(world, child, ash_machine) && health && health->current > 0) {
            *oldest = child;
            count++;
        }
    }
    return count;
}

/* ---- Formation ---- */

static float longest_side(const ash_blueprint *model) {
    return (float)ASH_MAX(model->size[0], ASH_MAX(model->size[1], model->size[2]));
}

float ash__wave_block_size(const ash_wave *wave, const ash_blueprint *model) {
    return wave->size > 0 ? wave->size / longest_side(model) : 1;
}

ash_transform ash__wave_origin(const ash_world *world, ash_entity wave) {
    const ash_transform *found = ash_get(world, wave, ash_transform);
    return found ? *found : (ash_transform){.rotation = ash_quat_identity()};
}

static void place_in_formation(const ash_world *world, ash_entity entity, const ash__muster *muster,
                               float length, ash_machine_desc *desc) {
    const ash_wave *wave = ash_get(world, entity, ash_wave);
    const ash_transform origin = muster->origin;
    const uint32_t place = muster->place;
    const uint32_t count = muster->count;

    const float from_middle = (float)place - (float)(count - 1) / 2;
    const float arc = (wave->arc != 0 ? wave->arc : 360) * ASH__DEGREE;
    const float angle = wave->radius != 0 ? arc * from_middle / (float)count : 0;
    const float abreast = wave->radius != 0 ? 0 : from_middle * length * SPACING;
    ash_vec3 offset = ash_quat_rotate(ash_quat_yaw(angle), ash_vec3_make(wave->radius, abreast, 0));

    /* Each place has a stream of its own, since several machines may spawn in one tick. */
    ash_rng rng = ash_rng_open(world, "wave", (ash_entity){entity.bits ^ (uint64_t)place << 40});
    offset.x += ash_rng_float(&rng, -wave->scatter, wave->scatter);
    offset.y += ash_rng_float(&rng, -wave->scatter, wave->scatter);

    desc->position = ash_transform_to_world(&origin, offset);
    desc->rotation = ash_quat_mul(origin.rotation, ash_quat_yaw(angle + wave->turn * ASH__DEGREE));
}

/* ---- Components ---- */

/* Not what makes the entity a wave or places it, and nothing that the kit keeps for itself. */
static bool is_inherited(const ash_component *component) {
    static const ash_component *const not_copied[] = {
        ASH_ID(ash_wave),    ASH_ID(ash_name),        ASH_ID(ash_transform),   ASH_ID(ash_area),
        ASH_ID(ash_script),  ASH_ID(ash_spawn_point), ASH_ID(ash_server_only), ASH_ID(ash_family),
        ASH_ID(ash_faulted), ASH_ID(ash_simulated),   ASH_ID(ash_body_state),  ASH_ID(ash_contact),
        ASH_ID(ash__impulse)};

    for (size_t i = 0; i < ASH_COUNT_OF(not_copied); i++) {
        if (component == not_copied[i]) {
            return false;
        }
    }
    return !(component->flags & (ASH_LOCAL | ASH_TRANSIENT)) &&
           strncmp(component->name, "ash__", 5) != 0;
}

/* The values point to copies in the module's memory, since the spawn may move the wave's own. */
static ash_status copy_components(ash_world *world, ash_entity wave, ash_value *values,
                                  uint32_t *count, ash_error *err) {
    const ash_component *components[ASH_MAX_WAVE_COMPONENTS];
    const uint32_t total = ash_components_of(world, wave, components, ASH_MAX_WAVE_COMPONENTS);
    if (total > ASH_MAX_WAVE_COMPONENTS) {
        return ash_fail(err, ASH_LIMIT, "a wave has at most %d components",
                        ASH_MAX_WAVE_COMPONENTS);
    }

    ash_bytes *copies = ash_module_get(world, &ash__waves_module);
    size_t ends[ASH_MAX_WAVE_COMPONENTS + 1] = {0};
    copies->allocator = *ash_world_allocator(world);
    copies->size = 0;
    copies->failed = false;

    for (uint32_t i = 0; i < total; i++) {
        const ash_component *component = components[i];
        if (!is_inherited(component)) {
            continue;
        }

        uint32_t length = 0;
        if (component->flags & ASH_BUFFER) {
            const void *elements = ash_buffer_get_id(world, wave, component, &length);
            ash__put(copies, elements, (size_t)length * component->size);
        } else if (component->size > 0) {
            ash__put(copies, ash_get_id(world, wave, component), component->size);
        }
        values[*count] = (ash_value){component, NULL, length};
        ends[++*count] = copies->size;
    }

    /* The pointers are taken last, since the copies move as they grow. */
    for (uint32_t i = 0; i < *count && !copies->failed; i++) {
        values[i].data = ends[i + 1] > ends[i] ? copies->data + ends[i] : NULL;
    }
    return copies->failed ? ash_no_memory(err) : ASH_OK;
}

static ash_status spawn(ash_world *world, ash_entity entity, const ash__muster *muster,
                        ash_entity *machine, ash_error *err) {
    const ash_blueprint *blueprint;
    ash_value values[MAX_VALUES];
    uint32_t used = 0;
    ASH_TRY(find_blueprint(world, entity, &blueprint, err));
    ASH_TRY(copy_components(world, entity, values, &used, err));

    ash_wave wave = *ash_get(world, entity, ash_wave);
    if (ash_blueprint_get(world, muster->blueprint)) {
        wave.blueprint = muster->blueprint;
        blueprint = ash_blueprint_get(world, wave.blueprint);
    }

    /* A machine's health is counted in blocks, and is at least 1. */
    const int32_t points = 1 + ash__unit_i32(wave.toughness * (double)(blueprint->block_count - 1));
    const ash_health health = {.current = points, .maximum = points};
    const ash_tree_agent agent = {wave.tree};
    const ash_script script = {wave.script};

    if (wave.toughness > 0 && wave.toughness < 1) {
        values[used++] = (ash_value){ASH_ID(ash_health), &health, 0};
    }
    if (wave.tree.bits) {
        values[used++] = (ash_value){ASH_ID(ash_tree_agent), &agent, 0};
    }
    if (wave.script.bits) {
        values[used++] = (ash_value){ASH_ID(ash_script), &script, 0};
    }

    const float length = wave.size > 0 ? wave.size : longest_side(blueprint);
    ash_machine_desc desc = {wave.blueprint, .block_size = ash__wave_block_size(&wave, blueprint),
                             .team = wave.team, .values = {values, used}};
    place_in_formation(world, entity, muster, length, &desc);

    /* On a bare plane, machines that nothing drives pass through each other: any place is free. */
    if (ash__has_scenery(world) || ash_has(world, entity, ash_body) ||
        ash_has(world, entity, ash_mover) || ash_has(world, entity, ash_controls) ||
        ash_has(world, ASH_WORLD, ash_player_team)) {
        ASH_TRY(ash_machine_place(world, &desc, err));
    }

    *machine = ash_pool_take(world, &desc, err);
    return machine->bits ? ASH_OK : err->status;
}

/* A machine that cannot become the wave's child would never be counted, so it goes back to the
 * pool. */
ash_entity ash__wave_muster(ash_world *world, ash_entity wave, const ash__muster *muster,
                            ash_error *err) {
    ash_error error = {ASH_INVALID, "a wave's place must be below its count, in a mission's world"};
    ash_entity machine = ASH_NO_ENTITY;

    if (muster->place < muster->count && ash_module_get(world, &ash__waves_module) &&
        spawn(world, wave, muster, &machine, &error) == ASH_OK) {
        if (ash_set_parent(world, machine, wave) == ASH_OK) {
            return machine;
        }
        (void)ash_pool_return(world, machine);
        (void)ash_no_memory(&error);
    }

    ash_error_set(err, error.status, "%s", error.message);
    return ASH_NO_ENTITY;
}

ash_entity ash_wave_spawn(ash_world *world, ash_entity wave, uint32_t place, uint32_t count,
                          ash_error *err) {
    const ash__muster muster = {ash__wave_origin(world, wave), place, count, {0}};
    return ash__wave_muster(world, wave, &muster, err);
}

/* ---- The baker. It needs no undo, since the machines go with their parent. ---- */

/* The machines in play when the scene has loaded, and those then parked in the pool. */
ASH_STRUCT(ash__wave_opening, (uint32_t, count), (uint32_t, reserve));
ASH_DEFINE(ash__wave_opening, 0);

static ash_status bake_wave(ash_bake *bake, ash_error *err) {
    const ash__wave_opening *opening = bake->settings;
    uint32_t count;
    uint32_t reserve;
    ASH_TRY(ash__wave_size(bake->world, bake->entity, opening->count, &count, err));
    ASH_TRY(ash__wave_size(bake->world, bake->entity, opening->reserve, &reserve, err));

    for (uint32_t place = 0; place < count; place++) {
        if (!ash_wave_spawn(bake->world, bake->entity, place, count, err).bits) {
            return err->status;
        }
    }

    /* A reserve only saves time later, so one that the pool cannot hold is no fault. */
    const ash_asset blueprint = ash_get(bake->world, bake->entity, ash_wave)->blueprint;
    const ash_status status = ash_pool_warm(bake->world, blueprint, reserve, err);
    return status == ASH_LIMIT ? ASH_OK : status;
}

static ash_status add_baker(ash_world *world, void *self, ash_error *err) {
    static const ash_baker baker = {"wave", ASH_ID(ash__wave_opening), .bake = bake_wave};
    (void)self;
    return ash_baker_add(world, &baker, err);
}

/* These are for a wave's machines. The wave itself stays where it is. */
static void pin(ash_iter *it) {
    ASH_EACH(it, row) {
        const ash_entity wave = it->entities[row];

        if (ash_has(it->world, wave, ash_mover) || ash_has(it->world, wave, ash_body) ||
            ash_has(it->world, wave, ash_collector)) {
            ash_add(it->world, wave, ash__template);
        }
    }
}

static void destroy(ash_world *world, void *copies) {
    (void)world;
    ash_bytes_release(copies);
}

const ash_module ash__waves_module = {
    .name = "waves",
    .size = sizeof(ash_bytes),
    .components = ASH_COMPONENTS(ash_wave, ash_mission_rules),
    .setup = add_baker,
    .systems = ASH_SYSTEMS({.name = "waves.pin",
                            .run = pin,
                            .query.terms = {ASH_READ(ash_wave), ASH_NONE(ash__template)},
                            .phase = ASH_CREATE,
                            .before = {"physics.admit"}}),
    .destroy = destroy,
};
