/* machines.c: tells replication which group a machine stands for, and runs a client's pool. */
#include "net/sim/machines.h"

#include "ecs/support.h"
#include "sim/machines/machines.h"

static ash_group group_of(void *user, ash_world *world, ash_entity entity) {
    (void)user;
    return ash_machine_group(world, entity);
}

static ash_status give_blocks(ash_channel *channel, ash_entity entity, ash_error *err) {
    if (!ash_has(channel->world, entity, ash_machine) ||
        ash_machine_group(channel->world, entity).bits) {
        return ASH_OK;
    }
    return ash_pool_settle(channel->world, err);
}

static ash_status take_blocks_back(ash_channel *channel, ash_entity entity, ash_error *err) {
    if (!ash_has(channel->world, entity, ash_machine)) {
        return ASH_OK;
    }

    const ash_status status = ash_pool_return(channel->world, entity);
    return status == ASH_OK
               ? ASH_OK
               : ash__fail(err, status, "cannot pool a machine: %s", ash_status_text(status));
}

ash_adapter ash_machines_adapter(void) {
    return (ash_adapter){.name = "machines",
                         .group = group_of,
                         .group_rows = ASH_ID(ash_block),
                         .applied = give_blocks,
                         .vanishing = take_blocks_back};
}
