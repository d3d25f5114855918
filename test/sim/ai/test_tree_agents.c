/* test_tree_agents.c: agents in a world: the host's nodes, blackboards, saves and rollback. */
#include "test/sim/ai/tree_fixtures.h"
#include "test/sim/base/faults.h"

#include "sim/formats/xml.h"

#include <string.h>

typedef struct Tally {
    int32_t ticks;
    int32_t starts;
    int32_t halts;
} Tally;
ASH_COMPONENT(Tally, 0, ASH_FIELD(Tally, ticks), ASH_FIELD(Tally, starts), ASH_FIELD(Tally, halts));
ASH_TAG(Marked, ASH_SPARSE);

static Tally *tally_of(const ash_tree_call *call) {
    return (Tally *)call->columns[0] + call->row;
}

/* Runs for as many ticks as its port says. */
static ash_tree_result work(const ash_tree_call *call) {
    uint64_t *done = ash_tree_memory(call);
    *done = call->starting ? 1 : *done + 1;
    tally_of(call)->ticks++;
    tally_of(call)->starts += call->starting;
    return (double)*done < ash_tree_input(call, 0)->number ? ASH_TREE_RUNNING : ASH_TREE_SUCCESS;
}

static void halt_work(const ash_tree_call *call) {
    tally_of(call)->halts++;
}

static ash_tree_result copy_to_point(const ash_tree_call *call) {
    ash_tree_output(call, 1, ash_tree_input(call, 0));
    return ASH_TREE_SUCCESS;
}

static ash_tree_result fifth_tick(const ash_tree_call *call) {
    return ash_tick(call->world) + 1 >= 5 ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
}

/* Ticks its last child, and on every third call resets it first. */
static ash_tree_result interrupt(const ash_tree_call *call) {
    const uint32_t last = ash_tree_called_node(call)->child_count - 1;
    if (++*ash_tree_memory(call) % 3 == 0) {
        ash_tree_reset_child(call, last);
    }
    const ash_tree_result result = ash_tree_tick_child(call, last);
    return strcmp(ash_tree_called_node(call)->type, "Interrupt") == 0 ? result : ASH_TREE_IDLE;
}

static ash_tree_result misbehave(const ash_tree_call *call) {
    switch ((int)ash_tree_input(call, 0)->number) {
    case 0:
        return ASH_TREE_IDLE;
    case 1:
        return ash_tree_input(call, 1) ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
    case 2:
        ash_tree_output(call, 0, NULL);
        return ASH_TREE_SUCCESS;
    default:
        return ash_tree_tick_child(call, 0);
    }
}

static const ash_tree_type types[] = {
    {.name = "Work",
     .tick = work,
     .halt = halt_work,
     .doc = "Works <hard> & \"long\".",
     .ports = {{"ticks", ASH_TREE_INTEGER, .initial = "100", .doc = "1 < n"}},
     .memory_words = 1,
     .terms = {ASH_WRITE(Tally)}},
    {.name = "CopyToPoint",
     .tick = copy_to_point,
     .ports = {{.name = "from"}, {"to", ASH_TREE_POINT, .direction = ASH_TREE_OUTPUT}}},
    {.name = "FifthTick", .tick = fifth_tick, .kind = ASH_TREE_CONDITION},
    {.name = "Interrupt", .tick = interrupt, .kind = ASH_TREE_CONTROL, .memory_words = 1},
    {.name = "Misbehave", .tick = misbehave, .ports = {{.name = "how", .type = ASH_TREE_INTEGER}}},
};

static ash_world *with_types(ash_world *world) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_ok(ash_tree_type_add(world, &types[i], NULL));
    }
    return world;
}

static ash_entity spawn_worker(ash_world *world, const char *xml) {
    const ash_entity agent = spawn_agent(with_types(world), xml);
    assert_ok(ash_add(world, agent, Tally));
    return agent;
}

static void assert_tally(const ash_world *world, ash_entity agent, Tally expected) {
    assert_memory_equal(ash_get(world, agent, Tally), &expected, sizeof expected);
}

static void assert_first_tick_fails(const char *xml, const char *part) {
    ash_world *world = ash_world_create(NULL, NULL);
    spawn_worker(world, xml);

    assert_tick_faults(world, part);
    ash_world_destroy(world);
}

static void agents_share_a_tree_and_nothing_else(void **state) {
    const char *xml =
        V4(IN("Sequence", IN("RunOnce", SCRIPT("done:=0")) "<Work ticks='2'/>" SCRIPT("done+=1")));
    const ash_entity early = spawn_worker(*state, xml);
    run_ticks(*state, 3);
    const ash_entity late = spawn_worker(*state, xml);
    run_ticks(*state, 3);

    assert_same(ash_get(*state, early, ash_tree_agent)->tree,
                ash_get(*state, late, ash_tree_agent)->tree);
    assert_true(entry_of(*state, early, "done").number == 3);
    assert_true(entry_of(*state, late, "done").number == 1);
    assert_int_equal(ash_tree_result_of(*state, early), ASH_TREE_SUCCESS);
    assert_int_equal(ash_tree_result_of(*state, late), ASH_TREE_RUNNING);
}

static void unlimited_retry_returns_every_tick_and_succeeds_on_the_fifth(void **state) {
#define RETRY WITH("RetryUntilSuccessful", "num_attempts='-1'", "<FifthTick/>")
    const ash_entity agents[] = {
        spawn_worker(*state, V4(RETRY)), spawn_worker(*state, V3(RETRY)),
        spawn_worker(*state, V3(WITH("RetryUntilSuccessful", "num_attempts='-1'", RETRY)))};

    for (uint32_t tick = 1; tick <= 5; tick++) {
        run_ticks(*state, 1);
        for (size_t i = 0; i < COUNT_OF(agents); i++) {
            assert_int_equal(ash_tree_result_of(*state, agents[i]),
                             tick < 5 ? ASH_TREE_RUNNING : ASH_TREE_SUCCESS);
        }
    }
}

static void loop_that_passes_the_bound_goes_on_in_the_next_tick(void **state) {
    const ash_entity agent =
        spawn_worker(*state, V3(WITH("Repeat", "num_cycles='1500'", "<Work ticks='1'/>")));

    run_ticks(*state, 1);
    assert_int_equal(ash_get(*state, agent, Tally)->ticks, ASH_MAX_TREE_LOOPS + 1);
    run_ticks(*state, 1);

    assert_int_equal(ash_get(*state, agent, Tally)->ticks, 1500);
    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_SUCCESS);
}

static void changing_or_removing_the_tree_halts_it(void **state) {
    const ash_entity agent = spawn_worker(*state, V4("<Work/>"));
    run_ticks(*state, 2);

    ash_edit(*state, agent, ash_tree_agent)->tree = load_tree(*state, V4("<Work ticks='{t}'/>"));
    assert_int_equal(ash_tree_set(*state, agent, "t", NULL, NULL), ASH_INVALID);
    assert_ok(ash_add(*state, agent, ash_tree_setting));
    assert_ok(ash_buffer_push(*state, agent, ash_tree_setting, {.key = "t", .value = "9"}));
    run_ticks(*state, 1);
    assert_tally(*state, agent, (Tally){.ticks = 3, .starts = 2, .halts = 1});

    assert_ok(ash_remove(*state, agent, ash_tree_agent));
    run_ticks(*state, 2);
    assert_tally(*state, agent, (Tally){.ticks = 3, .starts = 2, .halts = 2});
    assert_int_equal(ash_components_of(*state, agent, NULL, 0), 2);
}

static void node_fails_for_an_agent_that_lacks_its_column(void **state) {
    const ash_entity agent = spawn_agent(with_types(*state), V4("<Work/>"));

    run_ticks(*state, 1);

    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_FAILURE);
}

static void host_control_ticks_and_resets_its_children(void **state) {
    const ash_entity agent =
        spawn_worker(*state, V4(IN("Interrupt", "<FifthTick/><Work ticks='3'/>")));

    run_ticks(*state, 4);

    assert_tally(*state, agent, (Tally){.ticks = 4, .starts = 2, .halts = 1});
    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_RUNNING);
}

static void agents_can_think_less_often(void **state) {
    assert_ok(ash_tree_install(*state, &(ash_tree_desc){.every = 4}, NULL));
    const ash_entity agent = spawn_worker(*state, V4("<Work/>"));

    run_ticks(*state, 9);

    assert_int_equal(ash_get(*state, agent, Tally)->ticks, 3);
}

static void ports_convert_to_their_type(void **state) {
    const ash_entity agent = spawn_worker(*state, V4("<CopyToPoint from='1, 2.5,-3' to='{=}'/>"));

    run_ticks(*state, 1);

    const ash_tree_value point = entry_of(*state, agent, "to");
    assert_int_equal(point.type, ASH_TREE_POINT);
    assert_memory_equal(point.point, ((float[]){1, 2.5F, -3}), sizeof point.point);
    assert_first_tick_fails(V4("<CopyToPoint from='1,2' to='{p}'/>"), "cannot take this text");
    assert_first_tick_fails(V4(COUNTING("t:=0.5", "<Sleep msec='{t}'/>")),
                            "cannot take the number in \"t\"");
}

static void mistakes_of_a_node_are_faults(void **state) {
    (void)state;
    assert_first_tick_fails(V4("\n<Misbehave how='0'/>"), "test.xml:2:1: Misbehave: returned 0");
    assert_first_tick_fails(V4("<Misbehave how='1'/>"), "no port 1 to read");
    assert_first_tick_fails(V4("<Misbehave how='2'/>"), "no output port 0");
    assert_first_tick_fails(V4("<Misbehave how='3'/>"), "no child 0");
}

static void faulty_types_are_refused(void **state) {
    const ash_tree_type faulty[] = {
        {.name = "", .tick = work},
        {.name = "Gap", .tick = work, .ports = {[1] = {.name = "lost"}}},
        {.name = "NoTick"},
        {.name = "Sequence", .tick = work},
        {.name = "Work", .tick = misbehave},
        {.name = "Big", .tick = work, .memory_words = ASH_MAX_TREE_WORDS + 1},
        {.name = "Port", .tick = work, .ports = {{.name = "name"}}},
        {.name = "Twice", .tick = work, .ports = {{.name = "a"}, {.name = "a"}}},
        {.name = "Sparse", .tick = work, .terms = {ASH_READ(Marked)}},
    };
    with_types(with_types(*state));

    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_int_not_equal(ash_tree_type_add(*state, &faulty[i], NULL), ASH_OK);
    }
    assert_null(ash_tree_type_at(*state, COUNT_OF(types)));
}

static void settings_start_the_blackboard_and_a_wrong_key_is_named(void **state) {
    const ash_entity friend = ash_spawn(*state, NULL);
    const ash_tree_agent agent = {load_tree(*state, V4("<ScriptCondition code=\"n + 1 == 3 && "
                                                       "who && who == who && mood == 'calm'\"/>"))};
    const ash_tree_setting settings[] = {{.key = "n", .value = "2"},
                                         {.key = "mood", .value = "calm"},
                                         {.key = "who", .entity = friend},
                                         {.key = "mod"}};

    const ash_entity good = ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, agent),
                                           ASH_ARRAY(ash_tree_setting, settings, 3));
    run_ticks(*state, 1);
    assert_int_equal(ash_tree_result_of(*state, good), ASH_TREE_SUCCESS);

    ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, agent),
                   ASH_ARRAY(ash_tree_setting, settings, 4));
    assert_tick_faults(*state, "unknown entry \"mod\"; did you mean \"mood\"?");
}

static void host_sets_entries_before_the_first_tick_and_after(void **state) {
    const ash_entity agent = spawn_agent(*state, V4("<ScriptCondition code=\"order == 'go'\"/>"));
    ash_tree_value order = {.type = ASH_TREE_TEXT, .text = "wait"};
    assert_int_equal(entry_of(*state, agent, "order").type, ASH_TREE_ANY);

    assert_ok(ash_tree_set(*state, agent, "order", &order, NULL));
    run_ticks(*state, 1);
    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_FAILURE);

    order.text = "go";
    assert_ok(ash_tree_set(*state, agent, "order", &order, NULL));
    run_ticks(*state, 1);
    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_SUCCESS);
}

static void refused_write_changes_nothing(void **state) {
    const ash_entity agent = spawn_agent(*state, V4(SCRIPT("x")));
    const ash_entity plain = ash_spawn(*state, NULL);
    char text[ASH_MAX_TREE_TEXT + 2] = "";
    memset(text, 'x', ASH_MAX_TREE_TEXT + 1);
    const ash_tree_value too_long = {.type = ASH_TREE_TEXT, .text = text};
    const ash_tree_value not_whole = {.type = ASH_TREE_INTEGER, .number = 0.5};
    const uint64_t before = ash_hash(*state);

    assert_int_equal(ash_tree_set(*state, agent, "x", &too_long, NULL), ASH_LIMIT);
    assert_int_equal(ash_tree_set(*state, agent, "x", &not_whole, NULL), ASH_INVALID);
    assert_int_equal(ash_tree_set(*state, agent, "y", NULL, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_tree_set(*state, plain, "x", NULL, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_tree_set(*state, ASH_NO_ENTITY, "x", NULL, NULL), ASH_STALE);

    assert_int_equal(ash_hash(*state), before);
}

/* Large enough that its memory is a buffer. It is in mid-action on most ticks. */
static const char busy[] = FILE_V4(
    TREE("Main", COUNTING("log:=''", IN("Parallel", "<SubTree ID='Job' log='{log}' rest='50'/>"
                                                    "<SubTree ID='Job' log='{log}' rest='90'/>")))
        TREE("Job", IN("Sequence", WITH("Timeout", "msec='60'", "<Work ticks='3'/>")
                                       WITH("LoopString", "queue='a;b' value='{v}'",
                                            SCRIPT("log = v .. @n")) "<Sleep msec='{rest}'/>")));

static void inspector_sees_nodes_their_states_and_every_blackboard(void **state) {
    const ash_entity agent = spawn_worker(*state, busy);
    const ash_asset tree = ash_get(*state, agent, ash_tree_agent)->tree;
    assert_int_equal(ash_tree_state_at(*state, agent, 0), ASH_TREE_IDLE);
    run_ticks(*state, 1);

    uint32_t running_work = 0;
    for (uint32_t i = 0; ash_tree_node_at(*state, tree, i); i++) {
        const ash_tree_node *node = ash_tree_node_at(*state, tree, i);
        const bool running = ash_tree_state_at(*state, agent, i) == ASH_TREE_RUNNING;
        running_work += running && node->child_count == 0 && node->depth == 5;
    }
    assert_int_equal(running_work, 2);

    double rests = 0;
    ash_tree_entry entry;
    for (uint32_t i = 0; ash_tree_entry_at(*state, agent, i, &entry); i++) {
        if (strcmp(entry.key, "rest") == 0) {
            assert_string_equal(ash_tree_node_at(*state, tree, entry.subtree)->name, "Job");
            rests += entry.value.number;
        }
    }
    assert_true(rests == 140);
}

static void rollback_in_mid_action_repeats_exactly(void **state) {
    const ash_entity agent = spawn_worker(*state, busy);
    run_ticks(*state, 2);
    assert_ok(ash_checkpoint(*state, NULL));
    run_ticks(*state, 30);
    const uint64_t hash = ash_hash(*state);

    assert_ok(ash_restore(*state, 2, NULL, NULL));
    assert_string_equal(entry_of(*state, agent, "log").text, "");
    run_ticks(*state, 30);

    assert_int_equal(ash_hash(*state), hash);
}

static void save_in_mid_action_goes_on_in_a_world_that_never_saw_the_file(void **state) {
    spawn_worker(*state, busy);
    run_ticks(*state, 7);
    ash_bytes save = {0};
    assert_ok(ash_save(*state, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));

    ash_world *other = with_types(ash_world_create(NULL, NULL));
    assert_ok(ash_load(other, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    for (uint32_t tick = 0; tick < 30; tick++) {
        run_ticks(*state, 1);
        run_ticks(other, 1);
        assert_int_equal(ash_hash(other), ash_hash(*state));
    }

    ash_world_destroy(other);
    ash_bytes_release(&save);
}

static void agents_pass_the_sync_test(void **state) {
    const ash_entity agent = spawn_worker(*state, busy);
    spawn_worker(*state, V4(IN("Interrupt", "<Work/>")));

    run_sync_ticks(*state, 30);

    assert_true(entry_of(*state, agent, "n").number == 30);
}

static void steady_tick_allocates_nothing(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world =
        ash_world_create(&(ash_world_desc){.allocator = test_allocator(&heap)}, NULL);
    spawn_worker(world, busy);
    run_ticks(world, 20);
    const size_t calls = heap.calls;

    run_ticks(world, 100);

    assert_int_equal(heap.calls, calls);
    ash_world_destroy(world);
}

static void palette_lists_each_type_with_its_ports(void **state) {
    ash_bytes text = {0};
    assert_ok(ash_tree_types_xml(with_types(*state), ash_bytes_sink(&text), NULL));

    ash_xml *root = ash_xml_read(&(ash_source){.data = text.data, .size = text.size}, NULL);

    const ash_xml *model = &root->children[0];
    const ash_xml *first = &model->children[0];
    assert_string_equal(model->name, "TreeNodesModel");
    assert_int_equal(model->child_count, COUNT_OF(types));
    assert_string_equal(ash_xml_get(first, "ID"), "Work");
    assert_string_equal(ash_xml_get(&first->children[0], "default"), "100");
    assert_string_equal(first->children[0].text, "1 < n");
    assert_string_equal(ash_xml_get(first->children[1].children, "description"), types[0].doc);
    assert_string_equal(model->children[1].children[1].name, "output_port");
    assert_string_equal(model->children[2].name, "Condition");
    ash_xml_destroy(root);
    ash_bytes_release(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(agents_share_a_tree_and_nothing_else),
        world_test(unlimited_retry_returns_every_tick_and_succeeds_on_the_fifth),
        world_test(loop_that_passes_the_bound_goes_on_in_the_next_tick),
        world_test(changing_or_removing_the_tree_halts_it),
        world_test(node_fails_for_an_agent_that_lacks_its_column),
        world_test(host_control_ticks_and_resets_its_children),
        world_test(agents_can_think_less_often),
        world_test(ports_convert_to_their_type),
        cmocka_unit_test(mistakes_of_a_node_are_faults),
        world_test(faulty_types_are_refused),
        world_test(settings_start_the_blackboard_and_a_wrong_key_is_named),
        world_test(host_sets_entries_before_the_first_tick_and_after),
        world_test(refused_write_changes_nothing),
        world_test(inspector_sees_nodes_their_states_and_every_blackboard),
        world_test(rollback_in_mid_action_repeats_exactly),
        world_test(save_in_mid_action_goes_on_in_a_world_that_never_saw_the_file),
        world_test(agents_pass_the_sync_test),
        cmocka_unit_test(steady_tick_allocates_nothing),
        world_test(palette_lists_each_type_with_its_ports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
