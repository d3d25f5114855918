/* profile.h: what is kept of the player: who they are, and the list of their machines. */
#ifndef TOOLS_PLAY_PROFILE_H
#define TOOLS_PLAY_PROFILE_H

#include "net/adapter.h"
#include "tools/play/play.h"
#include "tools/play/talk.h"

enum { PROFILE_BAYS = 8, PROFILE_KINDS = 5 };

typedef struct profile_bay {
    char name[ASH_MAX_MEMBER_NAME + 1]; /* Empty for a bay with no machine. */
    uint32_t came_with[PROFILE_KINDS];  /* The blocks of each kind that it needs no forge for. */
} profile_bay;

typedef struct profile {
    const play_platform *platform;
    bool is_loaded;
    char name[ASH_MAX_MEMBER_NAME + 1];
    uint32_t avatar, frame, banner;
    profile_bay bays[PROFILE_BAYS];
} profile;

/* A file that cannot be read is an error, and is never written over. */
ash_status profile_load(profile *self, ash_error *err);
ash_status profile_store(const profile *self, ash_error *err);

/* Takes the request's name and looks. */
ash_status profile_change(profile *self, const talk *asked);

void profile_write(const profile *self, ash__json *json, const char *key);

/* Copies a name, cut to fit at the end of a character. */
void profile_copy_name(char to[ASH_MAX_MEMBER_NAME + 1], const char *name);

#endif
