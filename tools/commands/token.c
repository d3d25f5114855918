/* token.c: `ashlar token` does what a studio's backend would: it makes a key, and connect tokens.
 */
#include "sim/base/file.h"
#include "tools/commands/match.h"
#include "tools/commands/outputs.h"
#include "tools/commands/serve/door.h"

#include <stdio.h>
#include <time.h>

typedef struct token_flags {
    const char *new_key;
    const char *key_file;
    const char *servers;
    const char *user_data;
    const char *out;
    uint32_t lifetime;
    uint32_t timeout;
    bool has_client_id;
} token_flags;

static ash_status write_key(const char *path, ash_error *err) {
    if (ash_file_is_stored(path)) {
        return ash_fail(err, ASH_INVALID, "%.250s is there already, and may be a key in use", path);
    }

    uint8_t key[ASH_KEY_SIZE];
    char text[2 * ASH_KEY_SIZE + 1];
    if (!ash__http_random(key, sizeof key)) {
        return ash_fail(err, ASH_IO, "the system gave no random bytes");
    }
    for (size_t i = 0; i < sizeof key; i++) {
        (void)snprintf(text + 2 * i, 3, "%02x", key[i]);
    }

    text[sizeof text - 1] = '\n';
    const ash_status status = ash_file_replace(path, text, sizeof text, err);
    ash_wipe(key, sizeof key);
    ash_wipe(text, sizeof text);
    return status;
}

static ash_status read_servers(const char *list, ash_token_servers *servers, ash_error *err) {
    for (ash__slice rest = {list, strlen(list)}; rest.size > 0; servers->count++) {
        const ash__slice item = ash__slice_cut(&rest, ',');
        char text[300];
        (void)snprintf(text, sizeof text, "%.*s", (int)item.size, item.data);

        if (servers->count == ASH_MAX_TOKEN_SERVERS) {
            return ash_fail(err, ASH_LIMIT, "a token names up to %d servers",
                            ASH_MAX_TOKEN_SERVERS);
        }
        ASH_TRY(ash_udp_address_read(text, MATCH_PORT, &servers->addresses[servers->count], err));
    }
    return ASH_OK;
}

static bool draw(void *user, void *data, size_t size) {
    (void)user;
    return ash__http_random(data, size);
}

/* All that is secret, so that it can be wiped together. */
typedef struct secrets {
    ash_token token;
    uint8_t key[ASH_KEY_SIZE];
    uint8_t bytes[ASH_TOKEN_SIZE];
} secrets;

static ash_status write_token(const token_flags *flags, secrets *made, ash_error *err) {
    ash_token *token = &made->token;
    token->created = (uint64_t)time(NULL);
    token->expires = token->created + flags->lifetime;
    token->timeout = (int32_t)flags->timeout;
    memcpy(token->identity.user_data, flags->user_data, strlen(flags->user_data));

    ASH_TRY(read_servers(flags->servers, &token->servers, err));
    ASH_TRY(door_read_key(flags->key_file, made->key, err));
    ASH_TRY(ash_token_draw_keys(token, &(ash_transport){.entropy = draw}, err));
    ASH_TRY(ash_token_write(NULL, made->key, token, made->bytes, err));

    /* Replacing an old file would keep its permissions. */
    if (ash_file_is_stored(flags->out)) {
        (void)remove(flags->out);
    }
    return ash_file_replace(flags->out, made->bytes, sizeof made->bytes, err);
}

int token_command(int argc, char **argv) {
    token_flags flags = {.user_data = "", .lifetime = 300, .timeout = 5};
    secrets made = {0};
    const cli_option options[] = {
        {"--new-key", "FILE", "write a new key there, and no token", .text = &flags.new_key},
        {"--key-file", "FILE", "the key that the server has", .text = &flags.key_file},
        {"--protocol-id", "N", "the server's (default 0)", .u64 = &made.token.protocol_id},
        {"--client-id", "N", "who the player is", .u64 = &made.token.identity.client_id,
         .given = &flags.has_client_id},
        {"--server", "ADDRESS", "its public address; several, with commas, are tried in order",
         .text = &flags.servers},
        {"--user-data", "TEXT", "up to 256 bytes for the game", .text = &flags.user_data},
        {"--expires-in", "SECONDS", "how long the client has to connect (default 300)",
         .u32 = &flags.lifetime, .least = 1},
        {"--silence", "SECONDS", "the silence that ends its connection (default 5)",
         .u32 = &flags.timeout, .least = 1, .most = INT32_MAX},
        {"--out", "FILE", "where to write the token", .text = &flags.out},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv, "Makes a key, or a connect token for `ashlar join --token`.",
                   options, &status)) {
        return status;
    }

    const bool is_whole = flags.key_file && flags.has_client_id && flags.servers && flags.out;
    if (flags.new_key ? flags.key_file || flags.out : !is_whole) {
        return cli_usage("token", "give --new-key alone, or all of --key-file, --client-id, "
                                  "--server and --out");
    }
    if (strlen(flags.user_data) > ASH_USER_DATA_SIZE) {
        return cli_usage("token", "--user-data takes up to %d bytes", ASH_USER_DATA_SIZE);
    }

    ash_error err = {0};
    outputs written = {.list = {{"--out", .path = flags.out}}};
    outputs_spare(&written, flags.key_file);
    cli_keep_files_private();

    const bool is_done = outputs_check(&written, &err) == ASH_OK &&
                         (flags.new_key ? write_key(flags.new_key, &err)
                                        : write_token(&flags, &made, &err)) == ASH_OK;
    ash_wipe(&made, sizeof made);
    return is_done ? CLI_DONE : outputs_fail(&written, "token", &err);
}
