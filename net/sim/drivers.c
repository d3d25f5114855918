/* drivers.c: checks a player's model, and submits it as an input, so that a recording holds it. */
#include "net/sim/drivers.h"

#include "sim/rules/drivers.h"

enum { DEFAULT_BLOCKS = 40000, DEFAULT_BYTES = 256 << 20 };

/* An asset stays in its world until ash_compact, whoever has left. */
typedef ASH_LIST(ash_asset) uploads;

static void destroy_uploads(ash_world *world, void *self) {
    ash_list_release(ash_world_allocator(world), (uploads *)self);
}

static const ash_extension uploads_extension = {
    .name = "net.uploads", .size = sizeof(uploads), .destroy = destroy_uploads};

/* Forgets those that the world no longer holds, and `again`. */
static uint64_t bytes_held(const ash_world *world, uploads *all, ash_asset again) {
    uint64_t total = 0;

    for (uint32_t i = all->count; i-- > 0;) {
        const ash_asset_desc *source = ash_asset_source(world, all->items[i]);
        if (!source || all->items[i].bits == again.bits) {
            all->items[i] = all->items[--all->count];
        } else {
            total += source->size + ash_blueprint_bytes(world, all->items[i]);
        }
    }
    return total;
}

static ash_status check_shape(const ash_blueprint *model, ash_error *err) {
    const uint32_t side = ASH_MAX(model->size[0], ASH_MAX(model->size[1], model->size[2]));

    return side > ASH_MAX_MODEL_SIDE
               ? ash_fail(err, ASH_LIMIT, "the model is %lu blocks long, and the limit is %d",
                          (unsigned long)side, ASH_MAX_MODEL_SIDE)
               : ASH_OK;
}

static ash_asset take_model(void *user, ash_world *world, const void *data, size_t size,
                            ash_error *err) {
    const ash_model_limits limits = user ? *(const ash_model_limits *)user : (ash_model_limits){0};
    const ash_blueprint_file file = {.source = {data, size, .name = "the model"},
                                     .max_blocks =
                                         limits.max_blocks ? limits.max_blocks : DEFAULT_BLOCKS};
    uploads *all = ash_extension_add(world, &uploads_extension);
    if (!all || !ash_list_reserve(ash_world_allocator(world), all, all->count + 1)) {
        (void)ash_no_memory(err);
        return (ash_asset){0};
    }
    if (!ash_has(world, ASH_WORLD, ash_player_team)) {
        ash_error_set(err, ASH_INVALID, "this game's players have no machines");
        return (ash_asset){0};
    }
    if (bytes_held(world, all, (ash_asset){0}) >
        (limits.max_bytes ? limits.max_bytes : DEFAULT_BYTES)) {
        ash_error_set(err, ASH_LIMIT,
                      "the server has no room for more models until its next round");
        return (ash_asset){0};
    }

    const ash_asset model = ash_blueprint_load(world, &file, err);
    if (!model.bits) {
        return model;
    }

    (void)bytes_held(world, all, model);
    all->items[all->count++] = model;
    return check_shape(ash_blueprint_get(world, model), err) == ASH_OK ? model : (ash_asset){0};
}

static ash_status submit_model(ash_channel *channel, ash_error *err) {
    const ash_member *member = channel->member;
    if (!channel->on_server || !ash_blueprint_get(channel->world, member->upload)) {
        return ASH_OK;
    }
    return ash_submit(channel->world, member->player, ash_driver_model, {member->upload}) == ASH_OK
               ? ASH_OK
               : ash_no_memory(err);
}

ash_adapter ash_drivers_adapter(const ash_model_limits *limits) {
    return (ash_adapter){.name = "drivers",
                         .user = (void *)limits,
                         .enter = submit_model,
                         .reloaded = submit_model,
                         .upload = take_model,
                         .max_upload = ASH_MAX_MODEL_FILE};
}
