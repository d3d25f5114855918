/* test_graph_layout.c: a script's cells are a stored format. Release 1.0 gave these figures, and a
 * change to them would misread every save of a script in mid-wait. */
#include "sim/base/motion.h"
#include "sim/rules/mission.h"
#include "test/sim/rules/scripts.h"

#include <stdio.h>
#include <string.h>

/* Those of a later revision are numbered apart. */
static unsigned count_ports(const ash_port *ports) {
    unsigned count = 0;
    while (count < ASH_MAX_UNIT_PORTS && ports[count].name && ports[count].revision == 0) {
        count++;
    }
    return count;
}

/* A saved output is known by how many ports come before it, in all the units of its graph. */
static void released_units_keep_their_numbers_of_inputs_and_outputs(void **state) {
    char released[] =
        "on_start:0:0 on_update:1:0 on_damaged:2:2 on_died:2:2 on_area_entered:2:2 "
        "on_area_left:2:2 on_signal:1:2 signal:3:0 announce:3:0 branch:1:0 sequence:0:0 "
        "fork:0:0 while:1:0 repeat:1:1 wait_ticks:1:0 wait_until:2:0 wait_request:2:0 "
        "get_variable:1:1 set_variable:2:0 add:2:1 subtract:2:1 multiply:2:1 divide:2:1 "
        "modulo:2:1 min:2:1 max:2:1 function:2:1 select:3:1 tick:0:1 random:3:1 compare:3:1 "
        "equals:2:1 and:2:1 or:2:1 not:1:1 vector:3:1 split_vector:1:3 add_vectors:3:1 "
        "distance:2:1 count:3:1 nearest:4:2 for_each:3:1 self:0:1 find:1:1 entity_info:1:4 "
        "spawn:3:1 despawn:1:0 change_health:3:0 raise_request:1:1 get_field:4:2 set_field:5:0 "
        "has_component:2:2 add_component:2:0 remove_component:2:0 stop:0:0 call:1:0 enter:0:0 "
        "return:0:0 on_objective_changed:2:2 create_objective:7:1 set_objective:3:0 "
        "wait_objective:1:0 adjust_objective:3:0 move_objective:4:0 add_route_point:3:0 "
        "end_match:2:0 spawn_wave:4:1 wave_info:1:2 blast:5:0 repair:2:1 cast_ray:3:3 "
        "in_enemy_sight:2:0 ";
    char present[4096] = "";
    assert_ok(ash_mission_install(*state, NULL, NULL));

    for (uint32_t i = 0; ash_unit_at(*state, i); i++) {
        const ash_unit *unit = ash_unit_at(*state, i);
        const size_t used = strlen(present);
        (void)snprintf(present + used, sizeof present - used, " %s:%u:%u ", unit->name,
                       count_ports(unit->inputs), count_ports(unit->outputs));
    }

    for (const char *unit = strtok(released, " "); unit; unit = strtok(NULL, " ")) {
        char wanted[64];
        (void)snprintf(wanted, sizeof wanted, " %s ", unit);
        assert_contains(present, wanted);
    }
}

/* clang-format off */
static void a_script_that_waits_inside_loops_and_a_call_keeps_its_cells(void **state) {
    ash_world *world = *state;
    start_script(world, GRAPH_WITH(
        "'variables':{'n':{'type':'number','value':3},'t':{'type':'text','value':'hi'}},"
        "'graphs':{'rest':{'inputs':{'ticks':{'type':'number'}},'units':["
            UNIT("in", "enter", "", "'w'") VALUE("w", "wait_ticks", "'ticks':" FROM("in.ticks"))
        "]}}",
        START("steps") UNIT("steps", "sequence", "", "{'first':'twice','second':'last'}")
        UNIT("twice", "repeat", "'count':2", "'each'")
        UNIT("each", "for_each", "'with':'ash_velocity'", "'rest'")
        UNIT("rest", "call", "'graph':'rest','ticks':2", "'keep'")
        VALUE("keep", "set_variable", "'variable':'n','value':" FROM("twice.index"))
        VALUE("last", "wait_until", "'condition':false")));
    for (int i = 0; i < 3; i++) {
        ash_spawn_with(world, ASH_DEFAULT(ash_velocity));
    }

    uint64_t hash = 0;
    for (uint32_t tick = 0; tick < 16; tick++) {
        run_ticks(world, 1);
        hash = hash * 31 + ash_hash(world);
    }
    assert_int_equal(hash, UINT64_C(0xabc401e17b292cad));
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(released_units_keep_their_numbers_of_inputs_and_outputs),
        world_test(a_script_that_waits_inside_loops_and_a_call_keeps_its_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
