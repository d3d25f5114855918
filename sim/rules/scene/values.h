/* values.h: builds the values of a plan's entries, in one draft at a time. */
#ifndef ASH_SCENE_VALUES_H
#define ASH_SCENE_VALUES_H

#include "sim/rules/scene/plan.h"

/* Gives the values of the scene's descriptor of that name, or else the world's.
 * It may need the draft, so call it before ash__scene_draft_begin. */
bool ash__scene_descriptor_values(ash__scene_plan *plan, const char *name, ash_place place,
                                  ash__scene_span *values);

/* Returns the component if a scene may set it: as a resource, or else on an entity. */
const ash_component *ash__scene_component(ash__scene_plan *plan, const char *name, ash_place place,
                                          bool as_resource);

void ash__scene_draft_begin(ash__scene_plan *plan, ash__scene_span inherited);
ash__scene_span ash__scene_draft(const ash__scene_plan *plan);

/* Returns the draft's own value of a component that is no buffer, added if need be; or NULL. It is
 * good until the next call. */
void *ash__scene_draft_edit(ash__scene_plan *plan, const ash_component *component);

/* The same for a buffer, which is replaced by one of `count` defaults. */
void *ash__scene_draft_buffer(ash__scene_plan *plan, const ash_component *component,
                              uint32_t count);

/* These read one component or one baker's settings; an object of components; and the "components"
 * and "bake" of an entity or a descriptor. */
void ash__scene_draft_value(ash__scene_plan *plan, const ash_component *component,
                            const ash_baker *baker, const ash_json *json);
void ash__scene_draft_components(ash__scene_plan *plan, const ash_json *object, bool as_resources);
void ash__scene_draft_body(ash__scene_plan *plan, const ash_json *json);

/* Returns the data of a component among the values, or NULL. */
const void *ash__scene_value_get(const ash__scene_plan *plan, ash__scene_span values,
                                 const ash_component *component);

/* Makes the draft the entry's values, with its name and its side's tag. */
void ash__scene_entry_finish(ash__scene_plan *plan, ash__scene_entry *entry);

bool ash__scene_has_baker(const ash__scene_plan *plan, ash__scene_span values);

#endif
