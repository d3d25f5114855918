/* random.c: random streams, by splitmix64. A stream is opened from state that the world already
 * has, so there is none to save, and no order of draws to keep between systems or threads. */
#include "store.h"

ash_rng ash_rng_open(const ash_world *world, const char *name, ash_entity entity) {
    const ash__globals *globals = &world->store->globals;
    const uint64_t stream = ash__hash_text(globals->seed, name ? name : "");
    const ash_entity original = ash__original(world->store, entity);
    const uint64_t key = original.bits ? original.bits : entity.bits;
    return (ash_rng){ash__mix(ash__mix(stream + globals->tick) + key)};
}

uint64_t ash_rng_next(ash_rng *rng) {
    rng->state += UINT64_C(0x9e3779b97f4a7c15);
    return ash__mix(rng->state);
}

uint32_t ash_rng_below(ash_rng *rng, uint32_t bound) {
    /* With 64 bits to draw from, the bias is below one part in four billion. */
    const uint64_t draw = ash_rng_next(rng);
    return bound ? (uint32_t)(draw % bound) : 0;
}
