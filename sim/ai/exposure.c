/* exposure.c: answers whether a position is in sight of an enemy team. It runs after "fog.update",
 * so an answer agrees with what ash_fog_exposed says between ticks. */
#include "sim/ai/exposure.h"

ASH_COMPONENT(ash_exposure, 0, ASH_FIELD_AS(ash_exposure, position, ASH_F32),
              ASH_FIELD(ash_exposure, team), ASH_FIELD(ash_exposure, in_sight));

typedef struct exposure {
    ash_query viewers;
} exposure;

/* With no terrain there is no fog to read, so every viewer is tested by distance. */
static bool near_an_enemy(ash_world *world, const exposure *self, const ash_exposure *question) {
    for (ash_iter it = ash_iterate(world, self->viewers); ash_next(&it);) {
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);
        const ash_sight *sight = ash_read(&it, ash_sight);

        ASH_EACH(&it, row) {
            ash_vec3 offset = ash_vec3_sub(question->position, transform[row].position);
            offset.z = 0;
            if (ash_teams_hostile(question->team, team[row].id) &&
                ash_vec3_length(offset) <= sight[row].radius) {
                return true;
            }
        }
    }
    return false;
}

static void answer(ash_iter *it) {
    const bool has_terrain = ash_has(it->world, ASH_WORLD, ash_terrain);
    ash_exposure *question = ash_write(it, ash_exposure);

    ASH_EACH(it, row) {
        question[row].in_sight =
            has_terrain ? ash_fog_exposed(it->world, question[row].team, question[row].position)
                        : near_an_enemy(it->world, it->user, &question[row]);
        ash_request_finish(it->world, it->entities[row], true);
    }
}

const ash_module ash_exposure_module = {
    .name = "exposure",
    .needs = ASH_NEEDS(&ash_fog_module, &ash_requests_module),
    .size = sizeof(exposure),
    .components = ASH_COMPONENTS(ash_exposure),
    .queries = ASH_QUERIES(
        ASH_QUERY(exposure, viewers,
                  .terms = {ASH_READ(ash_sight), ASH_READ(ash_team), ASH_READ(ash_transform)})),
    .systems = ASH_SYSTEMS({.name = "exposure.answer",
                            .run = answer,
                            .query.terms = {ASH_WRITE(ash_exposure), ASH_READ(ash_pending)},
                            .phase = ASH_CLEANUP,
                            .after = {"fog.update"}}),
};

ash_status ash_exposure_install(ash_world *world, const ash_exposure_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_exposure_module, NULL, err);
}
