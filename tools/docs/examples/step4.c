/* step4.c: one tank shoots the turret off another. */
#include "game.h"
#include "page.h"

static void run_until(ash_world *world, uint64_t tick) {
    while (ash_tick(world) < tick) {
        CHECK(ash_step(world, &error) == ASH_OK);
    }
}

static void print_hit(void *world, const ash_event *event) {
    const ash_hit_event *hit = event->value;
    printf("tick %3d: %s hits a %s\n", (int)event->tick,
           ash_get(world, hit->shooter, ash_name)->text,
           ash_has(world, hit->target, ash_fragment) ? "fragment" : "tank");
}

static void print_fragments(ash_world *world) {
    const ash_query_desc desc = {.terms = {ASH_READ(ash_fragment)}};
    const ash_query fragments = ash_query_create(world, &desc, &error);
    CHECK(fragments.bits && ash_count(world, fragments) == 1);

    for (ash_iter it = ash_iterate(world, fragments); ash_next(&it);) {
        const ash_fragment *fragment = ash_read(&it, ash_fragment);
        ASH_EACH(&it, row) {
            printf("a fragment has %u blocks\n", fragment[row].block_count);
        }
    }
    ash_query_destroy(world, fragments);
}

int main(int argc, char **argv) {
    ash_world *world = create_game(NULL);
    const ash_subscription hits = {
        .type = ASH_ID(ash_hit_event), .handle = print_hit, .user = world};
    CHECK(ash_subscribe(ash_world_bus(world), &hits) == ASH_OK);

    CHECK(ash_submit(world, 1, ash_player_join, {.name = "Ada"}) == ASH_OK);
    CHECK(ash_submit(world, 2, ash_player_join, {.name = "Bob"}) == ASH_OK);
    run_until(world, 60);

    const ash_entity target = tank_of(world, 2);
    const ash_transform *transform = ash_get(world, target, ash_transform);
    const ash_vec3 neck = ash_transform_to_world(transform, ash_vec3_make(-0.5F, 0, 1.25F));
    CHECK(ash_submit(world, 1, Command, {.aim = {.point = neck, .trigger = true}}) == ASH_OK);
    run_until(world, 135);

    const ash_machine *machine = ash_get(world, target, ash_machine);
    printf("Bob has health %d, firepower %g, mobility %g\n",
           ash_get(world, target, ash_health)->current, machine->firepower, machine->mobility);
    CHECK(machine->firepower == 0);
    print_fragments(world);

    if (argc > 1) {
        write_page(world, argv[1]);
    }
    ash_world_destroy(world);
    return 0;
}
