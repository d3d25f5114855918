/* attachments.h: a child that follows its parent, as a turret does its hull.
 *
 *     ash_attachments_install(world, NULL, NULL);
 *     ash_entity turret = ash_spawn_with(world, ASH_VALUE(ash_attachment, {.position.z = 2}));
 *     ash_set_parent(world, turret, hull);
 *     ash_step(world, NULL);
 *     ash_vec3 muzzle = ash_get(world, turret, ash_transform)->position;
 *
 * The system "attachments.follow" runs in ASH_CLEANUP, after all that moves in ASH_UPDATE, and is
 * ASH_PREDICTED. A cleanup system that moves a parent names it in `before`, and one that needs the
 * children's places names it in `after`.
 */
#ifndef ASH_ATTACHMENTS_H
#define ASH_ATTACHMENTS_H

#include "motion.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The entity's transform in its parent's space. In each tick its ash_transform is set from this,
 * and added if it is missing. With no parent, or one that has no transform, it stays put.
 * Replicated. */
typedef struct ash_attachment {
    ash_vec3 position;
    ash_quat rotation;
} ash_attachment;
ASH_DECLARE(ash_attachment);

/* There are no settings. */
typedef struct ash_attachments_desc ash_attachments_desc;

/* `desc` is NULL. Installing again changes nothing. */
ash_status ash_attachments_install(ash_world *world, const ash_attachments_desc *desc,
                                   ash_error *err);
extern const ash_module ash_attachments_module;

#ifdef __cplusplus
}
#endif

#endif
