/* resources.h: sets resources for a scene, in a way that its unload can undo. */
#ifndef ASH_SCENE_RESOURCES_H
#define ASH_SCENE_RESOURCES_H

#include "sim/rules/scene/plan.h"

/* Returns a component's elements: one, or those of a buffer. */
unsigned char *ash__edit_elements(ash_world *world, ash_entity entity,
                                  const ash_component *component, uint32_t *count);

/* Notes on the scene what the resource holds, and then gives it the plan's value. */
ash_status ash__scene_set_resource(const ash__scene_plan *plan, ash_entity scene,
                                   const ash__scene_value *value);

/* Gives back what each resource held, the last first. A frozen rule stays as it is. */
ash_status ash__scene_restore_resources(ash_world *world, ash_entity scene);

#endif
