/* talk.h: one request of the page's, and the reply in the making. */
#ifndef TOOLS_PLAY_TALK_H
#define TOOLS_PLAY_TALK_H

#include "net/inspect/view_private.h"
#include "sim/formats/json.h"
#include "tools/play/picture.h"

typedef struct talk {
    const ash_json *request;
    ash_source file; /* What follows the request's JSON. */
    uint64_t now_ns;

    ash__json *reply; /* An open object. */
    picture *picture;
    ash_bytes *download; /* A file for the page to offer. */
    ash_error *err;
} talk;

/* What is missing or of another type reads as "", false, 0 or the fallback. */
const char *talk_text(const talk *self, const char *key);
bool talk_flag(const talk *self, const char *key);
uint32_t talk_count(const talk *self, const char *key, uint32_t fallback);
float talk_real(const talk *self, const char *key, uint32_t index); /* Of a list. */

/* Gives the line of sight through the pointer, or returns false if the request has none. */
bool talk_ray(const talk *self, float length, ash_ray *ray);

/* Whether the request's "do" is this. */
bool talk_is(const talk *self, const char *verb);

void talk_point(ash__json *json, const char *key, ash_vec3 point);

#endif
