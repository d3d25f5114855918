/* scores.c: the score message. Both ends keep the same table of the rows that have been sent,
 * and a row is named by its place there, so its values may arrive before its entity does.
 *
 *   message   [digest:32 { 1 narrow:1 } 0 in the first] { 1 row } 0
 *   row       place:N2 new:1 [index:N8 generation:N1 if new] changed:1 for each category,
 *             then each changed value in 8 or 16 bits
 *
 * A new row's values start at zero. The digest is of the names and sizes of the categories that
 * were installed, in order. Those of the rule book may reach a client after the first message, so
 * that gives the width of every category. */
#include "net/sim/scores.h"

#include "net/bits_private.h"
#include "sim/rules/scoreboard.h"

typedef struct sent_row {
    uint64_t id;
    ash_scores scores;
} sent_row;

typedef struct score_state {
    ASH_LIST(sent_row) sent;
    bool begun; /* The first message has gone, or come. */
    uint32_t category_count;
    uint8_t bits[ASH_MAX_CATEGORIES];
    uint64_t sent_tick;
    ash_bytes message;
} score_state;

/* The query is kept by the world and not by a channel, because the hash may have no channel. */
static const ash_extension rows_extension = {.name = "net.scores", .size = sizeof(ash_query)};

/* Returns null when out of memory, which it cannot be once any client has entered. */
static ash_query rows_query(ash_world *world) {
    ash_query *rows = ash_extension_add(world, &rows_extension);
    if (rows && !rows->bits) {
        *rows =
            ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_score_row)}}, NULL);
    }
    return rows ? *rows : (ash_query){0};
}

/* Categories are not in the manifest, so the first message carries this check of them. */
static uint32_t digest_of(const ash_world *world) {
    const ash_score_category *first_added =
        ash_buffer_get(world, ASH_WORLD, ash_score_category, NULL);
    const ash_score_category *category;
    uint64_t digest = 0;

    for (uint32_t i = 0; (category = ash_score_category_at(world, i)) && category != first_added;
         i++) {
        digest = ash__hash_text(digest + category->bits, category->name);
    }
    return (uint32_t)digest;
}

static ash_scores scores_of(const ash_world *world, ash_entity row) {
    const ash_scores *scores = ash_get(world, row, ash_scores);
    return scores ? *scores : (ash_scores){{0}};
}

static sent_row *find_sent(const score_state *state, uint64_t id) {
    for (uint32_t place = 0; place < state->sent.count; place++) {
        if (state->sent.items[place].id == id) {
            return &state->sent.items[place];
        }
    }
    return NULL;
}

static ash_status enter(ash_channel *channel, ash_error *err) {
    score_state *state = channel->state;
    state->message.allocator = *ash_world_allocator(channel->world);

    return rows_query(channel->world).bits ? ASH_OK : ash_no_memory(err);
}

static void leave(ash_channel *channel) {
    score_state *state = channel->state;
    ash_list_release(ash_world_allocator(channel->world), &state->sent);
    ash_bytes_release(&state->message);
}

/* Rows are summed, because the two ends hold them in different orders. */
static uint64_t hash(const ash_channel *channel) {
    const ash_query rows = rows_query(channel->world);
    if (!rows.bits) {
        return 0;
    }

    uint64_t sum = 0;
    for (ash_iter it = ash_iterate(channel->world, rows); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const uint64_t id = ash_channel_entity_id(channel, it.entities[row]);
            const ash_scores scores = scores_of(channel->world, it.entities[row]);
            sum += id ? ash__hash_bytes(id, &scores, sizeof scores) : 0;
        }
    }
    return sum;
}

/* ---- The server ---- */

/* Returns a place for a new row: that of one which has gone, or else one more. */
static sent_row *make_place(ash_channel *channel) {
    score_state *state = channel->state;
    for (uint32_t place = 0; place < state->sent.count; place++) {
        if (!ash_alive(channel->world, (ash_entity){state->sent.items[place].id})) {
            return &state->sent.items[place];
        }
    }

    const bool added =
        ash_list_push(ash_world_allocator(channel->world), &state->sent, (sent_row){0});
    return added ? &state->sent.items[state->sent.count - 1] : NULL;
}

static void put_categories(ash_bit_writer *writer, const ash_world *world, score_state *state) {
    const ash_score_category *category;
    ash_put_bits(writer, digest_of(world), 32);

    for (state->category_count = 0;
         (category = ash_score_category_at(world, state->category_count));
         state->category_count++) {
        ash__put_flag(writer, true);
        state->bits[state->category_count] = ash__put_flag(writer, category->bits == 8) ? 8 : 16;
    }
    ash__put_flag(writer, false);
}

static void put_values(ash_bit_writer *writer, const score_state *state, const ash_scores *old,
                       const ash_scores *now) {
    for (uint32_t i = 0; i < state->category_count; i++) {
        ash__put_flag(writer, now->values[i] != old->values[i]);
    }
    for (uint32_t i = 0; i < state->category_count; i++) {
        if (now->values[i] != old->values[i]) {
            ash_put_bits(writer, now->values[i], state->bits[i]);
        }
    }
}

/* Returns whether the row had changed. */
static bool put_row(ash_channel *channel, ash_bit_writer *writer, ash_entity row) {
    const score_state *state = channel->state;
    const uint64_t id = ash_channel_entity_id(channel, row);
    const ash_scores scores = scores_of(channel->world, row);
    sent_row *sent = find_sent(state, id);
    const bool is_new = !sent;
    if (id == 0 || (sent && memcmp(&sent->scores, &scores, sizeof scores) == 0)) {
        return false;
    }

    sent = is_new ? make_place(channel) : sent;
    if (!sent) {
        writer->bytes->failed = true;
        return true;
    }

    ash__put_flag(writer, true);
    ash_put_number(writer, (uint64_t)(sent - state->sent.items), 2);
    if (ash__put_flag(writer, is_new)) {
        *sent = (sent_row){.id = id};
        ash__put_entity(writer, id);
    }
    put_values(writer, state, &sent->scores, &scores);
    sent->scores = scores;
    return true;
}

/* Scores go at most once a second, since nothing is predicted from them. The last update of a match
 * goes at once, so that the final hashes agree. */
static ash_status update(ash_channel *channel, ash_error *err) {
    ash_world *world = channel->world;
    score_state *state = channel->state;
    if (state->begun && !channel->ending &&
        ash_tick(world) - state->sent_tick < ash_world_settings(world)->tick_rate) {
        return ASH_OK;
    }

    ash_bit_writer writer = {.bytes = &state->message};
    state->message.size = 0;
    if (!state->begun) {
        put_categories(&writer, world, state);
    }

    bool changed = false;
    for (ash_iter it = ash_iterate(world, rows_query(world)); ash_next(&it);) {
        ASH_EACH(&it, row) {
            changed |= put_row(channel, &writer, it.entities[row]);
        }
    }
    ash__put_flag(&writer, false);

    if (state->message.failed) {
        return ash_no_memory(err);
    }
    if (!changed) {
        return ASH_OK;
    }
    state->begun = true;
    state->sent_tick = ash_tick(world);
    return ash_channel_send(channel, ASH_RELIABLE, state->message.data, state->message.size, err);
}

/* ---- The client ---- */

/* The scores may have come before the entity, so they are set from the table whenever a row is
 * applied. */
static ash_status applied(ash_channel *channel, ash_entity entity, ash_error *err) {
    if (!ash_has(channel->world, entity, ash_score_row)) {
        const bool was_row = ash_has(channel->world, entity, ash_scores);
        return was_row && ash_remove(channel->world, entity, ash_scores) != ASH_OK
                   ? ash_no_memory(err)
                   : ASH_OK;
    }

    const sent_row *sent = find_sent(channel->state, ash_channel_entity_id(channel, entity));
    const ash_scores scores = sent ? sent->scores : (ash_scores){{0}};
    return ash_set(channel->world, entity, ash_scores, scores) == ASH_OK ? ASH_OK
                                                                         : ash_no_memory(err);
}

static void take_values(ash_bit_reader *reader, const score_state *state, ash_scores *scores) {
    uint32_t changed = 0;
    for (uint32_t i = 0; i < state->category_count; i++) {
        changed |= (uint32_t)ash__take_flag(reader) << i;
    }
    for (uint32_t i = 0; i < state->category_count; i++) {
        if (changed >> i & 1) {
            scores->values[i] = (uint16_t)ash_take_bits(reader, state->bits[i]);
        }
    }
}

/* A place may be one past the last and no further, so the table grows only by what was sent. */
static ash_status take_row(ash_channel *channel, ash_bit_reader *reader, ash_error *err) {
    score_state *state = channel->state;
    const uint32_t place = ash__take_below(reader, 2, (uint64_t)state->sent.count + 1);
    if (place == state->sent.count &&
        !ash_list_push(ash_world_allocator(channel->world), &state->sent, (sent_row){0})) {
        return ash_no_memory(err);
    }

    sent_row *sent = &state->sent.items[place];
    if (ash__take_flag(reader)) {
        *sent = (sent_row){.id = ash__take_entity(reader)};
    }
    take_values(reader, state, &sent->scores);
    return reader->failed ? ASH_OK : applied(channel, ash_channel_entity(channel, sent->id), err);
}

static ash_status receive(ash_channel *channel, const void *data, size_t size, ash_error *err) {
    score_state *state = channel->state;
    ash_bit_reader reader = {.data = data, .size = size};
    if (channel->on_server) {
        return ash_fail(err, ASH_BAD_DATA, "only the server sends scores");
    }
    if (!state->begun && ash_take_bits(&reader, 32) != digest_of(channel->world)) {
        return ash_fail(err, ASH_BAD_DATA,
                        "the server's score categories differ from the client's");
    }
    while (!state->begun && ash__take_flag(&reader) && state->category_count < ASH_MAX_CATEGORIES) {
        state->bits[state->category_count++] = ash__take_flag(&reader) ? 8 : 16;
    }
    state->begun = true;

    while (ash__take_flag(&reader)) {
        ASH_TRY(take_row(channel, &reader, err));
    }
    return ash_bits_finished(&reader) ? ASH_OK
                                      : ash_fail(err, ASH_BAD_DATA, "a score message is malformed");
}

ash_adapter ash_scores_adapter(void) {
    return (ash_adapter){
        .name = "scores",
        .state_size = sizeof(score_state),
        .enter = enter,
        .leave = leave,
        .receive = receive,
        .hash = hash,
        .update = update,
        .applied = applied,
    };
}
