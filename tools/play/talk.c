/* talk.c: reads a request's values. The page is the player's own, so nothing here is an error. */
#include "tools/play/talk.h"

const char *talk_text(const talk *self, const char *key) {
    const ash_json *value = ash_json_get(self->request, key);
    return value && value->type == ASH_JSON_STRING ? value->text : "";
}

bool talk_flag(const talk *self, const char *key) {
    bool flag = false;
    (void)ash_json_bool(&(ash_report){0}, ash_json_get(self->request, key), &flag);
    return flag;
}

uint32_t talk_count(const talk *self, const char *key, uint32_t fallback) {
    (void)ash_json_uint32(&(ash_report){0}, ash_json_get(self->request, key), 0, UINT32_MAX,
                          &fallback);
    return fallback;
}

float talk_real(const talk *self, const char *key, uint32_t index) {
    const ash_json *list = ash_json_get(self->request, key);
    float value = 0;

    if (list && index < list->count) {
        (void)ash_json_float(&(ash_report){0}, &list->items[index], &value);
    }
    return ash_clamp(value, -1e6F, 1e6F);
}

static ash_vec3 vector_at(const talk *self, const char *key) {
    return ash_vec3_make(talk_real(self, key, 0), talk_real(self, key, 1), talk_real(self, key, 2));
}

bool talk_ray(const talk *self, float length, ash_ray *ray) {
    const ash_vec3 way = vector_at(self, "direction");

    ray->from = vector_at(self, "origin");
    ray->to = ash_vec3_add(ray->from, ash_vec3_scale(ash_vec3_normalize(way), length));
    return ash_vec3_length(way) > 0;
}

bool talk_is(const talk *self, const char *verb) {
    return strcmp(talk_text(self, "do"), verb) == 0;
}

void talk_point(ash__json *json, const char *key, ash_vec3 point) {
    ash__json_floats(json, key, (const float[]){point.x, point.y, point.z}, 3);
}
