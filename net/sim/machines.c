/* machines.c: tells replication which group a machine stands for, and runs a client's pool.
 *
 *   message   { 1 name digest:32 } 0     the server's kinds of block, once, as the client enters */
#include "net/sim/machines.h"

#include "net/bits_private.h"
#include "net/sim/machines/pushed.h"
#include "sim/machines/machines/state.h"

/* ---- Kinds of block ---- */

/* A kind's components set the place of its table, and so which block an active bit is for. Its
 * mass and joins decide how a predicted machine moves. */
static uint32_t digest_of(const ash_world *world, const ash__block_kind *kind) {
    const ash_descriptor_desc *more = ash_descriptor_info(world, kind->descriptor);
    const uint64_t build = (uint64_t)ASH_MAX(kind->mass, 1) << 8 | kind->joins;
    uint64_t digest = ash__hash_text(0, kind->tag->name) + ash__mix(build);

    for (uint32_t i = 0; more && i < more->values.count; i++) {
        const ash_component *component = more->values.items[i].component;
        if (!(component->flags & (ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL))) {
            digest += ash__hash_text(0, component->name);
        }
    }
    return (uint32_t)digest;
}

static ash_status send_kinds(ash_channel *channel, const ash__machines *self, ash_error *err) {
    ash_bytes message = {.allocator = self->allocator};
    ash_bit_writer writer = {.bytes = &message};
    for (uint32_t i = 0; ash__put_flag(&writer, i < self->kind_count); i++) {
        ash_put_text(&writer, self->kinds[i].name);
        ash_put_bits(&writer, digest_of(channel->world, &self->kinds[i]), 32);
    }

    const ash_status status =
        message.failed ? ash_no_memory(err)
                       : ash_channel_send(channel, ASH_RELIABLE, message.data, message.size, err);
    ash_bytes_release(&message);
    return status;
}

/* A kind that the client lacks is refused with the first blueprint to use it. */
static ash_status check_kinds(ash_channel *channel, const void *data, size_t size, ash_error *err) {
    const ash__machines *self = ash__machines_require(channel->world, err);
    ash_bit_reader reader = {.data = data, .size = size, .failed = channel->on_server};

    while (ash__take_flag(&reader)) {
        char name[ASH_MAX_NAME + 1];
        ash_take_text(&reader, name, sizeof name);
        const uint64_t digest = ash_take_bits(&reader, 32);

        const ash__block_kind *kind = reader.failed ? NULL : ash__kind_find(self, name, NULL);
        if (kind && digest_of(channel->world, kind) != digest) {
            return ash_fail(err, ASH_INVALID,
                            "blocks of the kind \"%s\" have other components, mass or joins on the "
                            "server: give ash_block_kind_add the same at both ends",
                            name);
        }
    }
    return ash_bits_finished(&reader)
               ? ASH_OK
               : ash_fail(err, ASH_BAD_DATA, "a list of kinds of block is malformed");
}

/* ---- Groups ---- */

static ash_group group_of(void *user, ash_world *world, ash_entity entity) {
    (void)user;
    return ash_machine_group(world, entity);
}

/* After a load on the server, the same handle may be another machine's, or no machine's. */
static ash_status give_blocks(ash_channel *channel, ash_entity entity, ash_error *err) {
    ash_world *world = channel->world;
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_group group = ash_machine_group(world, entity);
    const ash_pool_loan *loans = ash_buffer_get(world, ASH_WORLD, ash_pool_loan, NULL);
    const uint64_t held = group.bits ? loans[(uint32_t)group.bits].blueprint.bits : 0;
    if (held == (machine ? machine->blueprint.bits : 0)) {
        return ASH_OK;
    }

    if (group.bits && ash_remove(world, entity, ash_hull) != ASH_OK) {
        return ash_no_memory(err);
    }
    return ash_pool_settle(world, err);
}

static ash_status take_blocks_back(ash_channel *channel, ash_entity entity, ash_error *err) {
    if (!ash_has(channel->world, entity, ash_machine)) {
        return ASH_OK;
    }

    const ash_status status = ash_pool_return(channel->world, entity);
    return status == ASH_OK
               ? ASH_OK
               : ash_fail(err, status, "cannot pool a machine: %s", ash_status_text(status));
}

/* ---- Shells ---- */

static bool flight_of(void *user, const ash_world *world, ash_entity entity, float from[2],
                      float to[2]) {
    const ash_shell *shell = ash_get(world, entity, ash_shell);
    (void)user;

    if (shell) {
        from[0] = shell->from.x;
        from[1] = shell->from.y;
        to[0] = from[0] + shell->velocity.x * shell->seconds;
        to[1] = from[1] + shell->velocity.y * shell->seconds;
    }
    return shell != NULL;
}

/* ---- The adapter ---- */

static ash_status enter(ash_channel *channel, ash_error *err) {
    const ash__machines *self = ash__machines_require(channel->world, err);
    if (!self) {
        return ASH_INVALID;
    }
    return channel->on_server ? send_kinds(channel, self, err)
                              : ash__pushed_begin(channel->world, err);
}

static ash_status applied(ash_channel *channel, ash_entity entity, ash_error *err) {
    ASH_TRY(give_blocks(channel, entity, err));
    return ash__pushed_note(channel->world, entity, err);
}

ash_adapter ash_machines_adapter(void) {
    return (ash_adapter){.name = "machines",
                         .enter = enter,
                         .receive = check_kinds,
                         .group = group_of,
                         .group_rows = ASH_ID(ash_block),
                         .applied = applied,
                         .vanishing = take_blocks_back,
                         .path = flight_of,
                         .favoured = ASH_ID(ash_machine),
                         .events = {ASH_ID(ash_hit_event), ASH_ID(ash_kill_event)},
                         .interpolated = {ASH_ID(ash_transform), .jumps = ash_transform_jumps,
                                          .advance = ash__pushed_advance}};
}
