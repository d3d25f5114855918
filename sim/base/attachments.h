/* attachments.h: makes a child entity follow its parent, as a turret follows its hull.
 *
 *     ash_attachments_install(world, NULL, NULL);
 *     ash_entity turret = ash_spawn_with(world, ASH_VALUE(ash_attachment, {.position.z = 2}));
 *     ash_set_parent(world, turret, hull);
 *     ash_step(world, NULL);
 *     ash_vec3 muzzle = ash_get(world, turret, ash_transform)->position;
 *
 * The predicted system "attachments.follow" runs in ASH_CLEANUP, after everything that moves in
 * ASH_UPDATE. If a cleanup system of yours moves a parent, run it `before` that system. If it reads
 * the children's transforms, run it `after`.
 */
#ifndef ASH_ATTACHMENTS_H
#define ASH_ATTACHMENTS_H

#include "motion.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The entity's position and rotation relative to its parent. Every tick computes the entity's
 * ash_transform from this, and adds one if it is missing. The entity stays where it is if it has no
 * parent, or the parent has no transform. Replicated. */
typedef struct ash_attachment {
    ash_vec3 position;
    ash_quat rotation;
} ash_attachment;
ASH_DECLARE(ash_attachment);

/* This module has no settings, so pass NULL. */
typedef struct ash_attachments_desc ash_attachments_desc;

/* Installs this module and the motion module. Installing it again does nothing. */
ash_status ash_attachments_install(ash_world *world, const ash_attachments_desc *desc,
                                   ash_error *err);
extern const ash_module ash_attachments_module;

#ifdef __cplusplus
}
#endif

#endif
