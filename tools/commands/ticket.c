/* ticket.c: the files are seats/HASH-N in the user's folder, for a hash of the server's address and
 * the player's name. Each holds the secret's bytes. */
#include "tools/commands/ticket.h"

#include "tools/commands/cli.h"

#include <inttypes.h>
#include <stdio.h>

/* Locks the first file that no client has, of those that exist or else of those that do not. */
static ash_status take_file(ticket *self, uint64_t key, uint8_t secret[ASH_SECRET_SIZE],
                            ash_error *err) {
    char folder[ASH_MAX_FILE_PATH];
    ASH_TRY(cli_own_folder("seats", folder, sizeof folder, err));

    for (uint32_t turn = 0; turn < 2 * ASH_MAX_CLIENTS && !self->file; turn++) {
        snprintf(self->path, sizeof self->path, "%s/%016" PRIx64 "-%" PRIu32, folder, key,
                 turn % ASH_MAX_CLIENTS);

        memset(secret, 0, ASH_SECRET_SIZE);
        if (ash_file_peek(self->path, secret, ASH_SECRET_SIZE) == ASH_SECRET_SIZE ||
            turn >= ASH_MAX_CLIENTS) {
            const ash_file_desc desc = {.path = self->path, .truncate = true, .exclusive = true};
            self->file = ash_file_open(&desc, err);
        }
    }
    return self->file ? ASH_OK : err->status;
}

ash_client *ticket_create_client(ticket *self, ash_client_desc desc, const char *name,
                                 ash_error *err) {
    const uint64_t key = ash__hash_text(ash__hash_bytes(0, &desc.server, sizeof desc.server), name);
    if (take_file(self, key, desc.secret, err) != ASH_OK) {
        cli_note("ashlar: %s: so if this is killed, it cannot take its seat back", err->message);
        memset(desc.secret, 0, ASH_SECRET_SIZE);
    }

    ash_client *client = ash_client_create(&desc, err);
    if (client && self->file) {
        const ash_sink sink = ash_file_sink(self->file);
        (void)sink.put(sink.user, ash_client_info_of(client)->secret, ASH_SECRET_SIZE);
    }
    return client;
}

void ticket_close(ticket *self, const ash_client *client) {
    const ash_client_info *info = client ? ash_client_info_of(client) : NULL;
    const bool is_lost = info && info->stage == ASH_CLIENT_CLOSED && info->self.playing;

    (void)ash_file_close(self->file, NULL);
    if (self->file && !is_lost) {
        (void)remove(self->path);
    }
    self->file = NULL;
}
