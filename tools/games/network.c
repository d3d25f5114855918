/* network.c: a sample game's protocol, and the password file. */
#include "tools/games/network.h"

#include "ecs/support.h"
#include "net/sim/fog.h"
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "net/sim/scene.h"
#include "net/sim/scores.h"
#include "sim/base/file.h"
#include "sim/formats/text.h"
#include "sim/machines/machines.h"

enum { MAX_PASSWORD_FILE = 1 << 16 };

static bool has_component(const ash_world *world, const char *name) {
    return ash_component_find(world, name, NULL) != NULL;
}

ash_protocol network_protocol(const game *chosen, const ash_world *world) {
    const game_net net = chosen->net ? *chosen->net : (game_net){0};
    ash_protocol protocol = {.version = ASH_VERSION};
    memcpy(protocol.inputs, chosen->inputs, sizeof chosen->inputs);

    ash_adapter *next = protocol.adapters;
    *next++ = ash_players_adapter(net.predicted);
    if (has_component(world, "ash_score_row")) {
        *next++ = ash_scores_adapter();
    }
    if (has_component(world, "ash_machine")) {
        *next++ = ash_machines_adapter();
    }
    if (has_component(world, "ash_server_only")) {
        *next++ = ash_scene_adapter(&ash_blueprint_kind);
    }
    if (net.fog) {
        *next = ash_fog_adapter();
    }
    return protocol;
}

static ash_status take_first_line(const ash_bytes *text, const char *path, char *password,
                                  ash_error *err) {
    const size_t length = text->size ? strcspn((const char *)text->data, "\n") : 0;

    /* An empty one would leave the server open, which is not what the flag asks for. */
    if (length == 0 || length > NETWORK_MAX_PASSWORD) {
        return ash_fail(err, ASH_BAD_DATA,
                        "%s:1: the first line must be a password of 1 to %d bytes", path,
                        NETWORK_MAX_PASSWORD);
    }

    memcpy(password, text->data, length);
    password[length] = '\0';
    return ASH_OK;
}

ash_status network_read_password(const char *path, char password[NETWORK_MAX_PASSWORD + 1],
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
