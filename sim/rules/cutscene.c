/* cutscene.c: plays cutscenes. The picture is a function of the keys and of the tick at which the
 * cutscene started, so playing one writes nothing. */
#include "sim/rules/cutscene.h"

#include "sim/rules/checks_private.h"

ASH_COMPONENT(ash_camera_key, ASH_BUFFER | ASH_REPLICATED, ASH_FIELD(ash_camera_key, tick),
              ASH_FIELD_AS(ash_camera_key, position, ASH_F32),
              ASH_FIELD_AS(ash_camera_key, look_at, ASH_F32));

ASH_COMPONENT(ash_caption, ASH_BUFFER | ASH_REPLICATED, ASH_FIELD(ash_caption, tick),
              ASH_FIELD(ash_caption, text));

ASH_COMPONENT(ash_cutscene_playing, ASH_RESOURCE | ASH_REPLICATED,
              ASH_FIELD(ash_cutscene_playing, cutscene), ASH_FIELD(ash_cutscene_playing, start));

/* ---- Starting and ending ---- */

ash_status ash__cutscene_check(const ash_world *world, ash_entity cutscene, ash_error *err) {
    uint32_t count;
    const ash_camera_key *keys = ash_buffer_get(world, cutscene, ash_camera_key, &count);
    const uint32_t length = count > 0 ? keys[count - 1].tick : 0;

    for (uint32_t i = 1; i < count; i++) {
        if (keys[i].tick < keys[i - 1].tick) {
            return ash_fail(err, ASH_BAD_DATA, "camera key %u has an earlier tick than key %u",
                            (unsigned)i, (unsigned)i - 1);
        }
    }
    if (length == 0) {
        return ash_fail(err, ASH_BAD_DATA,
                        "a cutscene needs an ash_camera_key with a tick above 0, at which it ends");
    }

    const ash_caption *captions = ash_buffer_get(world, cutscene, ash_caption, &count);
    for (uint32_t i = 0; i < count; i++) {
        const bool is_hidden = i + 1 < count && captions[i + 1].tick <= captions[i].tick;
        if (is_hidden || (captions[i].tick >= length && captions[i].text[0])) {
            return ash_fail(err, ASH_BAD_DATA, "caption %u is never shown: %s", (unsigned)i,
                            is_hidden ? "the ticks of captions must rise"
                                      : "the cutscene ends at its last camera key");
        }
    }
    return ASH_OK;
}

ash_status ash_cutscene_play(ash_world *world, ash_entity cutscene, ash_error *err) {
    ASH_TRY(ash__cutscene_check(world, cutscene, err));
    if (!ash_module_get(world, &ash_cutscene_module)) {
        return ash_fail(err, ASH_INVALID, "cutscenes are not installed");
    }
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    const ash_cutscene_playing playing = {cutscene, ash_tick(world)};
    return ash_set(world, ASH_WORLD, ash_cutscene_playing, playing) == ASH_OK ? ASH_OK
                                                                              : ash_no_memory(err);
}

ash_status ash_cutscene_skip(ash_world *world) {
    if (!ash_cutscene_holds_input(world) || ash_world_settings(world)->replica) {
        return ASH_OK;
    }
    return ash_remove(world, ASH_WORLD, ash_cutscene_playing);
}

bool ash_cutscene_holds_input(const ash_world *world) {
    return ash_resource(world, ash_cutscene_playing) != NULL;
}

/* One whose entity has gone has no keys, and so ends too. */
static void end_when_over(ash_iter *it) {
    const ash_cutscene_playing *playing = ash_resource(it->world, ash_cutscene_playing);
    if (!playing) {
        return;
    }

    uint32_t count;
    const ash_camera_key *keys =
        ash_buffer_get(it->world, playing->cutscene, ash_camera_key, &count);
    if (count == 0 || ash_tick(it->world) - playing->start >= keys[count - 1].tick) {
        (void)ash_require(it->world, ash_cutscene_skip(it->world));
    }
}

/* ---- The picture ---- */

typedef struct track {
    const ash_camera_key *keys;
    uint32_t count;
    bool is_gaze; /* It follows `look_at`, and not `position`. */
} track;

static ash_vec3 point_at(const track *path, uint32_t key) {
    return path->is_gaze ? path->keys[key].look_at : path->keys[key].position;
}

/* Units a tick, as in a Catmull-Rom spline. The camera is at rest at the ends and at a cut. */
static ash_vec3 velocity_at(const track *path, uint32_t key) {
    const ash_camera_key *keys = path->keys;
    if (key == 0 || key + 1 == path->count || keys[key - 1].tick >= keys[key].tick ||
        keys[key].tick >= keys[key + 1].tick) {
        return ash_vec3_make(0, 0, 0);
    }
    return ash_vec3_scale(ash_vec3_sub(point_at(path, key + 1), point_at(path, key - 1)),
                          1 / (float)(keys[key + 1].tick - keys[key - 1].tick));
}

static ash_vec3 sample(const track *path, double time) {
    uint32_t next = 0;
    while (next < path->count && path->keys[next].tick <= time) {
        next++;
    }
    if (next == 0 || next == path->count) {
        return point_at(path, next == 0 ? 0 : next - 1);
    }

    const float span = (float)(path->keys[next].tick - path->keys[next - 1].tick);
    const float t = (float)(time - path->keys[next - 1].tick) / span;
    const ash_vec3 eased =
        ash_vec3_lerp(point_at(path, next - 1), point_at(path, next), t * t * (3 - 2 * t));
    const ash_vec3 drift = ash_vec3_sub(ash_vec3_scale(velocity_at(path, next - 1), 1 - t),
                                        ash_vec3_scale(velocity_at(path, next), t));
    return ash_vec3_add(eased, ash_vec3_scale(drift, span * t * (1 - t)));
}

bool ash_cutscene_frame_at(const ash_world *world, float fraction, ash_cutscene_frame *frame) {
    const ash_cutscene_playing *playing = ash_resource(world, ash_cutscene_playing);
    const ash_entity cutscene = playing ? playing->cutscene : ASH_NO_ENTITY;
    uint32_t count;
    const ash_camera_key *keys = ash_buffer_get(world, cutscene, ash_camera_key, &count);
    if (!playing || count == 0) {
        return false;
    }

    const double time = (double)ash_tick(world) - (double)playing->start + fraction;
    *frame = (ash_cutscene_frame){
        .position = sample(&(track){keys, count, false}, time),
        .look_at = sample(&(track){keys, count, true}, time),
        .caption = "",
        .progress = ash_clamp((float)(time / ASH_MAX(keys[count - 1].tick, 1U)), 0, 1),
    };

    const ash_caption *captions = ash_buffer_get(world, cutscene, ash_caption, &count);
    for (uint32_t i = 0; i < count && captions[i].tick <= time; i++) {
        frame->caption = captions[i].text;
    }
    return true;
}

/* ---- The module ---- */

const ash_module ash_cutscene_module = {
    .name = "cutscene",
    .components = ASH_COMPONENTS(ash_camera_key, ash_caption, ash_cutscene_playing),
    .systems = ASH_SYSTEMS({.name = "cutscene.end", .run = end_when_over, .phase = ASH_CREATE}),
};

ash_status ash_cutscene_install(ash_world *world, const ash_cutscene_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_cutscene_module, NULL, err);
}
