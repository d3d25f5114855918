/* profile.c: reads and writes profile.json. */
#include "tools/play/profile.h"

#define FILE_NAME "profile.json"

void profile_copy_name(char to[ASH_MAX_MEMBER_NAME + 1], const char *name) {
    size_t length = ASH_MIN(strlen(name), ASH_MAX_MEMBER_NAME);
    while (((unsigned char)name[length] & 0xC0) == 0x80) {
        length--;
    }

    memcpy(to, name, length);
    to[length] = '\0';
}

static void read_bay(ash_report *report, const ash_json *value, profile_bay *bay) {
    const ash_json *counts = ash_json_required(report, value, "came_with", ASH_JSON_ARRAY);
    (void)ash_json_text(report, ash_json_get(value, "name"), bay->name, sizeof bay->name);

    for (uint32_t i = 0; counts && i < ASH_MIN(counts->count, PROFILE_KINDS); i++) {
        (void)ash_json_uint32(report, &counts->items[i], 0, ASH_MAX_BLOCKS, &bay->came_with[i]);
    }
}

static ash_status read_profile(profile *self, const ash_json *root, ash_error *err) {
    ash_report report = {.file = FILE_NAME};
    const ash_json *bays = ash_json_required(&report, root, "bays", ASH_JSON_ARRAY);

    (void)ash_json_text(&report, ash_json_get(root, "name"), self->name, sizeof self->name);
    (void)ash_json_uint32(&report, ash_json_get(root, "avatar"), 0, UINT32_MAX, &self->avatar);
    (void)ash_json_uint32(&report, ash_json_get(root, "frame"), 0, UINT32_MAX, &self->frame);
    (void)ash_json_uint32(&report, ash_json_get(root, "banner"), 0, UINT32_MAX, &self->banner);
    for (uint32_t i = 0; bays && i < ASH_MIN(bays->count, PROFILE_BAYS); i++) {
        read_bay(&report, &bays->items[i], &self->bays[i]);
    }
    return ash_report_status(&report, err);
}

ash_status profile_load(profile *self, ash_error *err) {
    ash_bytes file = {0};
    ash_status status = self->platform->load(self->platform->user, FILE_NAME, &file, err);
    *self = (profile){self->platform, .name = "Guest"};

    if (status == ASH_OK) {
        const ash_source source = {file.data, file.size, .name = FILE_NAME};
        ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, err);

        status = root ? read_profile(self, root, err) : err->status;
        ash_json_destroy(root);
    }

    ash_bytes_release(&file);
    self->is_loaded = status == ASH_OK || status == ASH_NOT_FOUND;
    return self->is_loaded ? ASH_OK : status;
}

void profile_write(const profile *self, ash__json *json, const char *key) {
    ash__json_open(json, key, '{');
    ash__json_string(json, "name", self->name);
    ash__json_uint(json, "avatar", self->avatar);
    ash__json_uint(json, "frame", self->frame);
    ash__json_uint(json, "banner", self->banner);

    ash__json_open(json, "bays", '[');
    for (const profile_bay *bay = self->bays; bay < self->bays + PROFILE_BAYS; bay++) {
        ash__json_open(json, NULL, '{');
        ash__json_string(json, "name", bay->name);
        ash__json_open(json, "came_with", '[');
        for (size_t kind = 0; kind < PROFILE_KINDS; kind++) {
            ash__json_uint(json, NULL, bay->came_with[kind]);
        }
        ash__json_close(json, ']');
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

ash_status profile_store(const profile *self, ash_error *err) {
    ash_bytes file = {0};
    profile_write(self, &(ash__json){.out = &file, .spaced = true}, NULL);

    const ash_status status = file.failed ? ash_no_memory(err)
                                          : self->platform->store(self->platform->user, FILE_NAME,
                                                                  file.data, file.size, err);
    ash_bytes_release(&file);
    return status;
}

ash_status profile_change(profile *self, const talk *asked) {
    profile_copy_name(self->name,
                      *talk_text(asked, "name") ? talk_text(asked, "name") : self->name);
    self->avatar = talk_count(asked, "avatar", self->avatar);
    self->frame = talk_count(asked, "frame", self->frame);
    self->banner = talk_count(asked, "banner", self->banner);
    return profile_store(self, asked->err);
}
