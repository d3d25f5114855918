/* attachments.c: sets each attached child's transform from its parent's. Parents come first, so a
 * chain of any length is in place after one pass. */
#include "sim/base/attachments.h"

static const ash_attachment at_the_parent = {.rotation.w = 1};

ASH_COMPONENT_WITH(ash_attachment, ASH_REPLICATED, &at_the_parent,
                   ASH_FIELD_AS(ash_attachment, position, ASH_F32),
                   ASH_FIELD_AS(ash_attachment, rotation, ASH_F32));

static void add_transforms(ash_iter *it) {
    ASH_EACH(it, row) {
        ash_add(it->world, it->entities[row], ash_transform);
    }
}

static ash_transform placed_on(const ash_transform *parent, const ash_attachment *attachment) {
    return (ash_transform){
        ash_transform_to_world(parent, attachment->position),
        ash_quat_normalize(ash_quat_mul(parent->rotation, attachment->rotation))};
}

static void follow(ash_iter *it) {
    ash_transform *transform = ash_write(it, ash_transform);
    const ash_attachment *attachment = ash_read(it, ash_attachment);

    const ash_transform *parent[ASH_BATCH_ROWS];
    ash_read_parents(it, ash_transform, parent);

    ASH_EACH(it, row) {
        if (parent[row]) {
            transform[row] = placed_on(parent[row], &attachment[row]);
        }
    }
}

const ash_module ash_attachments_module = {
    .name = "attachments",
    .needs = ASH_NEEDS(&ash_motion_module),
    .components = ASH_COMPONENTS(ash_attachment),
    .systems = ASH_SYSTEMS({.name = "attachments.prepare",
                            .run = add_transforms,
                            .query.terms = {ASH_READ(ash_attachment), ASH_NONE(ash_transform)},
                            .phase = ASH_CLEANUP,
                            .role = ASH_PREDICTED},
                           {.name = "attachments.follow",
                            .run = follow,
                            .query = {.terms = {ASH_WRITE(ash_transform), ASH_READ(ash_attachment)},
                                      .order = ASH_PARENTS_FIRST},
                            .phase = ASH_CLEANUP,
                            .role = ASH_PREDICTED,
                            .before = {"?machines.blast", "?fog.update", "?exposure.answer"},
                            .after = {"attachments.prepare"}}),
};

ash_status ash_attachments_install(ash_world *world, const ash_attachments_desc *desc,
                                   ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_attachments_module, NULL, err);
}
