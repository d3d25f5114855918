/* match.c: reads a command's GAME argument and its password file. */
#include "tools/commands/match.h"

#include "sim/base/file.h"
#include "sim/formats/text.h"
#include "tools/commands/sniff.h"

enum { MAX_PASSWORD_FILE = 1 << 16 };

/* Returns what to do with a file whose name says that it is no scene, or NULL. */
static const char *advice_on(const char *path) {
    switch (sniff(&(ash_source){.name = path})) {
    case SNIFF_VOX:
        return "a model, not a scene: put it in play with `siege --machine FILE`";
    case SNIFF_TILED:
        return "a Tiled map, not a scene: name it under a scene's \"maps\"";
    case SNIFF_TREE:
        return "a behaviour tree, not a scene: try it with `ashlar tree`";
    default:
        return NULL;
    }
}

const game *match_choose(const char *argument, game_options *options, ash_error *err) {
    if (!strpbrk(argument, "./\\")) {
        return game_find(argument, err);
    }

    const char *advice = advice_on(argument);
    if (advice) {
        ash_error_set(err, ASH_INVALID, "%.250s: this is %s", argument, advice);
        return NULL;
    }

    options->scene = argument;
    return game_for_scenes();
}

static ash_status take_first_line(const ash_bytes *text, const char *path, char *password,
                                  ash_error *err) {
    const size_t length = text->size ? strcspn((const char *)text->data, "\n") : 0;

    /* An empty one would leave the server open, which is not what the flag asks for. */
    if (length == 0 || length > MATCH_MAX_PASSWORD) {
        return ash_fail(err, ASH_BAD_DATA,
                        "%s:1: the first line must be a password of 1 to %d bytes", path,
                        MATCH_MAX_PASSWORD);
    }

    memcpy(password, text->data, length);
    password[length] = '\0';
    return ASH_OK;
}

ash_status match_read_password(const char *path, char password[MATCH_MAX_PASSWORD + 1],
                               ash_error *err) {
    password[0] = '\0';
    if (!path) {
        return ASH_OK;
    }

    ash_bytes file = {0};
    ash_bytes text = {0};
    ash_status status = ash_file_read(path, MAX_PASSWORD_FILE, &file, err);
    if (status == ASH_OK) {
        const ash_source source = {.data = file.data, .size = file.size, .name = path};
        status = ash_text_read(&source, &text, err);
    }
    if (status == ASH_OK) {
        status = take_first_line(&text, path, password, err);
    }

    ash_bytes_release(&file);
    ash_bytes_release(&text);
    return status;
}
