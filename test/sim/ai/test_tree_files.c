/* test_tree_files.c: loading: includes, errors, limits, summaries, outlines and the asset. */
#include "test/sim/ai/tree_fixtures.h"

#include <stdio.h>

/* `user` is a list of paths and texts, ended by NULL. */
static ash_status read_listed(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    for (const char *const *file = user; *file; file += 2) {
        if (strcmp(file[0], path) == 0) {
            ash_bytes_sink(bytes).put(bytes, file[1], strlen(file[1]));
            return ASH_OK;
        }
    }
    return ash_fail(err, ASH_NOT_FOUND, "%s: no such file", path);
}

static const char *library[] = {
    "parts/a.xml",
    "<root><include path='b.xml'/>" TREE("A", "<SubTree ID='B'/>") "</root>",
    "parts/b.xml",
    "<root>\n" TREE("B", SCRIPT("@x := 'from b'")) "</root>",
    "parts/bad.xml",
    "<root>\n\n" TREE("Bad", "<Bark/>") "</root>",
    "loop.xml",
    "<root><include path='./test.xml'/></root>",
    NULL};

static const char with_includes[] =
    FILE_V4("<include path='parts/a.xml'/><include path='./parts/../parts/b.xml'/>" TREE(
        "Main", IN("Sequence", "<SubTree ID='A'/><Sleep msec='100'/>")));

static ash_tree_file with_library(const char *xml) {
    ash_tree_file file = tree_file(xml);
    file.files = (ash_files){read_listed, library};
    return file;
}

static ash_error error_of(ash_world *world, const char *xml) {
    ash_error err = {0};
    const ash_tree_file file = with_library(xml);
    assert_int_equal(ash_tree_load(world, &file, &err).bits, 0);
    return err;
}

static void includes_are_relative_to_their_file_and_may_repeat(void **state) {
    const ash_tree_file file = with_library(with_includes);
    const ash_asset tree = ash_tree_load(*state, &file, NULL);
    const ash_entity agent = ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, {tree}));

    run_ticks(*state, 1);

    assert_string_equal(entry_of(*state, agent, "x").text, "from b");
    assert_string_equal(ash_tree_node_at(*state, tree, 3)->file, "parts/b.xml");
    assert_int_equal(ash_tree_node_at(*state, tree, 3)->place.line, 2);
}

static void asset_alone_is_enough_for_another_world(void **state) {
    const ash_tree_file file = with_library(with_includes);
    const ash_asset tree = ash_tree_load(*state, &file, NULL);
    ash_world *other = ash_world_create(NULL, NULL);
    assert_ok(ash_tree_install(other, NULL, NULL));

    assert_same(ash_asset_load(other, ash_asset_source(*state, tree), NULL), tree);
    const ash_entity agent = ash_spawn_with(other, ASH_VALUE(ash_tree_agent, {tree}));
    run_ticks(other, 1);

    assert_string_equal(entry_of(other, agent, "x").text, "from b");
    ash_world_destroy(other);
}

static void asset_does_not_depend_on_the_path_or_the_line_ends(void **state) {
    ash_tree_file moved = tree_file("\xef\xbb\xbf" V4("\r\n<AlwaysSuccess/>\r\n"));
    moved.source.name = "elsewhere/other.xml";

    assert_same(ash_tree_load(*state, &moved, NULL), load_tree(*state, V4("\n<AlwaysSuccess/>\n")));
}

static void damaged_asset_is_refused(void **state) {
    const ash_tree_file file = with_library(with_includes);
    ash_asset_desc desc = *ash_asset_source(*state, ash_tree_load(*state, &file, NULL));
    ash_error err;

    while (desc.size-- > 0) {
        assert_int_equal(ash_asset_load(*state, &desc, &err).bits, 0);
        assert_int_equal(err.status, ASH_BAD_DATA);
    }

    desc.data = with_includes;
    desc.size = sizeof with_includes;
    assert_int_equal(ash_asset_load(*state, &desc, &err).bits, 0);
    assert_contains(err.message, "XML goes through ash_tree_load");
}

static void host_picks_the_main_tree_and_supplies_subtrees(void **state) {
    ash_tree_file file =
        with_library(FILE_V4(TREE("Main", "<Bark/>") TREE("Other", "<SubTree ID='B'/>")));
    file.main = "Other";
    file.includes = (const char *const[]){"parts/b.xml"};
    file.include_count = 1;

    const ash_asset tree = ash_tree_load(*state, &file, NULL);

    assert_string_equal(ash_tree_node_at(*state, tree, 0)->name, "B");
}

static void faults_of_includes_name_the_right_file(void **state) {
    assert_contains(error_of(*state, FILE_V4("\n<include path='gone.xml'/>")).message,
                    "test.xml:2:1: gone.xml: no such file");
    assert_contains(error_of(*state, FILE_V4("<include path='loop.xml'/>")).message,
                    "loop.xml:1:7: \"./test.xml\" ends up including itself");
    assert_contains(error_of(*state, FILE_V4("<include path='parts/bad.xml'/>" TREE(
                                         "Main", "<SubTree ID='Bad'/>")))
                        .message,
                    "parts/bad.xml:3:24: unknown node \"Bark\"");
}

static void unknown_names_get_the_line_and_the_nearest(void **state) {
    (void)state;
    assert_refused(V4("\n\n  <Action ID='Scriptd'/>"), "test.xml:3:3: unknown node \"Scriptd\"");
    assert_refused(V4(IN("Sequnce", LEAF("a", "S"))), "did you mean \"Sequence\"?");
    assert_refused(V4("<Sleep msecs='1'/>"), "no port \"msecs\"; did you mean \"msec\"?");
    assert_refused(V4("<SubTree ID='Mian'/>"), "unknown subtree \"Mian\"; did you mean \"Main\"?");
    assert_refused(FILE_V4(TREE("Mane", LEAF("a", "S"))), "did you mean \"Mane\"?");
}

static void each_version_knows_only_its_own_nodes(void **state) {
    (void)state;
    assert_refused(V3(SCRIPT("1")), "it needs BTCPP_format=\"4\"");
    assert_refused(V4(IN("SequenceStar", LEAF("a", "S"))), "belongs to version 3");
    assert_refused(V3(IN("RetryUntilSuccesful", LEAF("a", "S"))), "\"RetryUntilSuccessful\"?");
}

static void malformed_trees_are_refused(void **state) {
    (void)state;
    assert_refused("<root><BehaviorTree>", "test.xml:1:");
    assert_refused("<tree/>", "starts with <root>");
    assert_refused("<root BTCPP_format='5'/>", "must be 3 or 4");
    assert_refused("<root>" TREE("A", "<X/>") TREE("B", "<X/>") "</root>", "there are 2 trees");
    assert_refused(FILE_V4("<include/>"), "needs a path");
    assert_refused(V4(""), "takes 1 child, and this has 0");
    assert_refused(V4("<Action/>"), "<Action> needs an ID");
    assert_refused(V4("<Inverter/>"), "Inverter takes 1 child, and has 0");
    assert_refused(V4(IN("IfThenElse", LEAF("a", "S"))), "takes 2 to 3 children, and has 1");
    assert_refused(V4(WITH("SubTree", "ID='X'", LEAF("a", "S"))), "takes no children");
    assert_refused(V4(IN("Repeat", LEAF("a", "S"))), "needs the port \"num_cycles\"");
    assert_refused(V4("<Sleep msec='soon'/>"), "of type integer, and cannot be \"soon\"");
    assert_refused(V4(WITH("LoopInt", "queue='1' value='v'", LEAF("a", "S"))), "write \"{v}\"");
    assert_refused(FILE_V4(TREE("Main", "<SubTree ID='B' _autoremap='yes'/>") TREE("B", "<X/>")),
                   "must be true or false");
    assert_refused(FILE_V4(TREE("Main", "<SubTree ID='B'/>") TREE("B", "<SubTree ID='Main'/>")),
                   "\"Main\" ends up running itself");
}

/* Each of `levels` trees uses the next `uses` times. */
static ash_error error_of_chain(ash_world *world, uint32_t levels, uint32_t uses) {
    ash_bytes xml = {0};
    append(&xml, "<root main_tree_to_execute='T0'>");
    for (unsigned level = 0; level < levels; level++) {
        append(&xml, "<BehaviorTree ID='T%u'><Sequence>", level);
        for (uint32_t use = 0; use < uses; use++) {
            append(&xml, "<SubTree ID='T%u'/>", level + 1);
        }
        append(&xml, "</Sequence></BehaviorTree>");
    }
    append(&xml, TREE("T%u", "<AlwaysSuccess/>") "</root>", (unsigned)levels);

    ash_error err = {0};
    const ash_tree_file file = tree_file((const char *)xml.data);
    ash_tree_load(world, &file, &err);
    ash_bytes_release(&xml);
    return err;
}

static void expansion_is_limited_in_size_and_depth(void **state) {
    assert_ok(error_of_chain(*state, 127, 1).status);
    assert_contains(error_of_chain(*state, 128, 1).message, "more than 256 nodes deep");
    assert_int_equal(error_of_chain(*state, 5000, 1).status, ASH_LIMIT);
    assert_ok(error_of_chain(*state, 8, 2).status);
    assert_contains(error_of_chain(*state, 60, 2).message, "more than 65535 nodes");
    assert_int_equal(error_of_chain(*state, 1, ASH_MAX_TREE_CHILDREN + 1).status, ASH_LIMIT);
}

static const char for_a_host[] = "<root BTCPP_format='4'><include path='parts/bad.xml'/>" TREE(
    "One", IN("Recover", "<Wag/><Action ID='Wag' speed='2'/><SubTree ID='Trick'/>"))
    TREE("Two", "<SubTree ID='One'/>") "</root>";

static void summary_counts_the_file_and_lists_what_the_host_must_supply(void **state) {
    (void)state;
    const ash_tree_file file = with_library(for_a_host);

    ash_tree_summary *summary = ash_tree_summary_read(&file, NULL);

    assert_int_equal(summary->format, 4);
    assert_int_equal(summary->trees, 2);
    assert_int_equal(summary->nodes, 5);
    assert_int_equal(summary->host_node_count, 3);
    assert_string_equal(summary->host_nodes[0], "Bark");
    assert_string_equal(summary->host_nodes[1], "Recover");
    assert_string_equal(summary->host_nodes[2], "Wag");
    assert_int_equal(summary->host_subtree_count, 1);
    assert_string_equal(summary->host_subtrees[0], "Trick");
    ash_tree_summary_destroy(summary);
}

static void summary_finds_a_fault_in_a_tree_that_nothing_runs(void **state) {
    (void)state;
    ash_error err;
    const ash_tree_file file =
        tree_file(FILE_V4(TREE("Main", "<Wag/>") TREE("Spare", "\n<Wag _while='1 +'/>")));

    assert_null(ash_tree_summary_read(&file, &err));
    assert_contains(err.message, "test.xml:2:1: expected a value");
}

static ash_error error_of_check(const char *xml) {
    ash_error err = {0};
    const ash_tree_file file = tree_file(xml);
    ash_tree_summary_destroy(ash_tree_summary_read(&file, &err));
    return err;
}

static void summary_refuses_what_no_host_could_load(void **state) {
    static const char *const cases[][2] = {
        {V4(IN("Sequence", "<Wag/>" IN("Wag", "<Bark/>"))), "Wag is used both with children and"},
        {V4("<Script code='{later}'/>"), "must be a script"},
        {V4("<Action ID='SubTree'/>"), "SubTree takes 1 child"},
        {V3("<Wag _skipIf='1 +'/>"), "expected a value"},
        {"<root BTCPP_format='4'>" TREE("A", "<SubTree ID='B'/>")
             TREE("B", "<Wag/>") "<TreeNodesModel><SubTree ID='B'><input_port "
                                 "name='p'/></SubTree></TreeNodesModel></root>",
         "needs the port \"p\""},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(error_of_check(cases[i][0]).message, cases[i][1]);
    }
}

static ash_tree_result add_up_ports(const ash_tree_call *call) {
    const ash_tree_value *inputs[ASH_MAX_TREE_PORTS];
    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS; i++) {
        inputs[i] = ash_tree_input(call, i);
    }
    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS; i++) {
        *(double *)call->user += inputs[i]->number;
    }
    return ASH_TREE_SUCCESS;
}

static void a_node_has_32_ports_and_a_check_counts_them_over_all_its_uses(void **state) {
    char names[32][4];
    double sum = 0;
    ash_tree_type wide = {.name = "Wide", .tick = add_up_ports, .user = &sum};
    ash_tree_line lines[] = {
        {.type = "Sequence"}, {1, "Script", {{"code", "two := 2"}}}, {.depth = 1, .type = "Wide"}};
    ash_bytes xml = {0};

    append(&xml, "<root><BehaviorTree><Sequence>");
    for (unsigned i = 0; i < 32; i++) {
        (void)snprintf(names[i], sizeof names[i], "p%u", i);
        wide.ports[i] = (ash_tree_port){.name = names[i], .type = ASH_TREE_NUMBER};
        lines[2].attributes[i] = (ash_tree_attribute){names[i], i % 2 ? "{two}" : "1"};
        append(&xml, "<Wide p0='1' q%u='1' ui:x='1' name='n'/>", i % 31);
    }

    assert_ok(ash_tree_type_add(*state, &wide, NULL));
    const ash_asset tree = ash_tree_build(*state, &(ash_tree_outline){lines, 3, NULL}, NULL);
    ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, {tree}));
    run_ticks(*state, 1);
    assert_true(sum == 48);

    const size_t open_size = xml.size;
    append(&xml, "</Sequence></BehaviorTree></root>");
    assert_ok(error_of_check((const char *)xml.data).status);

    xml.size = open_size;
    append(&xml, "<Wide more='1'/></Sequence></BehaviorTree></root>");
    assert_contains(error_of_check((const char *)xml.data).message, "more than 32 ports");
    ash_bytes_release(&xml);
}

static ash_tree_result succeed(const ash_tree_call *call) {
    (void)call;
    return ASH_TREE_SUCCESS;
}

static void any_name_that_a_file_can_use_can_be_supplied(void **state) {
    const ash_tree_type type = {.name = "nav::Open door",
                                .tick = succeed,
                                .ports = {{.name = "ui:x"}, {.name = "h\xc3\xb6he"}}};
    const char *xml = V4("<Action ID='nav::Open door' ui:x='1' h\xc3\xb6he='2'/>");

    assert_ok(error_of_check(xml).status);
    assert_ok(ash_tree_type_add(*state, &type, NULL));
    load_tree(*state, xml);
}

static void an_editors_attributes_need_no_port_and_conditions_need_no_version(void **state) {
    (void)state;
    assert_trace(V4(WITH("Sequence", "ui:x='4' xmlns:ui='u'", LEAF_WITH("a", "S", "ui:y='2'"))),
                 "a=S -> S|");
    assert_trace(V3(IN("Sequence", LEAF_WITH("a", "F", "_skipIf='1'") LEAF("b", "S"))),
                 "b=S -> S|");
}

static const ash_tree_line counter[] = {
    {0, "BehaviorTree", {{"ID", "Main"}}},
    {.depth = 1, .type = "Sequence"},
    {2, "Script", {{"code", "text := '<\"a\" &amp; b>'"}}},
    {2, "SubTree", {{"ID", "Count"}, {"total", "{sum}"}}},
    {0, "BehaviorTree", {{"ID", "Count"}}},
    {1, "Script", {{"code", "total := 1 +\n 2"}}},
};

static void tree_built_in_c_runs_like_a_file(void **state) {
    const ash_asset tree = ash_tree_build(*state, &(ash_tree_outline){counter, 6, NULL}, NULL);
    const ash_entity agent = ash_spawn_with(*state, ASH_VALUE(ash_tree_agent, {tree}));

    run_ticks(*state, 1);

    assert_string_equal(entry_of(*state, agent, "text").text, "<\"a\" &amp; b>");
    assert_true(entry_of(*state, agent, "sum").number == 3);
}

static void faults_of_an_outline_name_its_line(void **state) {
    const struct {
        ash_tree_line second;
        const char *message;
    } cases[] = {
        {{.depth = 1, .type = "Nope"}, "mine:2:1: unknown node"},
        {{.depth = 2, .type = "AlwaysSuccess"}, "mine:2: the depth"},
        {{.depth = 1, .type = "a b"}, "mine:2: the type"},
        {{1, "Sleep", {{"msec", NULL}}}, "mine:2: an attribute"},
    };
    ash_error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_tree_line lines[] = {{.type = "Sequence"}, cases[i].second};
        assert_int_equal(ash_tree_build(*state, &(ash_tree_outline){lines, 2, "mine"}, &err).bits,
                         0);
        assert_contains(err.message, cases[i].message);
    }
    assert_int_equal(ash_tree_build(*state, &(ash_tree_outline){0}, &err).bits, 0);
}

static ash_status load_run_and_summarise(ash_allocator allocator, void *user) {
    (void)user;
    ash_error err = {0};
    ash_tree_file file = with_library(for_a_host);
    file.source.allocator = allocator;
    ash_tree_summary_destroy(ash_tree_summary_read(&file, &err));

    const ash_world_desc desc = {.allocator = allocator};
    ash_world *world = err.status == ASH_OK ? ash_world_create(&desc, &err) : NULL;
    file = with_library(with_includes);
    if (world && ash_tree_build(world, &(ash_tree_outline){counter, 6, NULL}, &err).bits) {
        const ash_tree_agent agent = {ash_tree_load(world, &file, &err)};
        if (agent.tree.bits && ash_spawn_with(world, ASH_VALUE(ash_tree_agent, agent)).bits) {
            ash_step(world, &err);
        }
    }

    ash_world_destroy(world);
    return err.status;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(load_run_and_summarise, NULL);
}

static ash_tree_result expect_seven(const ash_tree_call *call) {
    return ash_tree_input(call, 0)->number == 7 ? ASH_TREE_SUCCESS : ASH_TREE_FAILURE;
}

static void type_keeps_no_pointer_to_its_strings(void **state) {
    char texts[][8] = {"Count", "amount", "7", "Counts."};
    const ash_tree_type type = {
        .name = texts[0],
        .tick = expect_seven,
        .doc = texts[3],
        .ports = {{texts[1], ASH_TREE_INTEGER, .initial = texts[2], .doc = texts[3]}}};
    assert_ok(ash_tree_type_add(*state, &type, NULL));

    memset(texts, 0, sizeof texts);
    const ash_entity agent = spawn_agent(*state, V4(IN("Sequence", "<Count/><Count amount='7'/>")));
    run_ticks(*state, 1);

    assert_int_equal(ash_tree_result_of(*state, agent), ASH_TREE_SUCCESS);
    assert_string_equal(ash_tree_type_at(*state, 0)->doc, "Counts.");
    assert_string_equal(ash_tree_type_at(*state, 0)->ports[0].doc, "Counts.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(includes_are_relative_to_their_file_and_may_repeat),
        world_test(asset_alone_is_enough_for_another_world),
        world_test(asset_does_not_depend_on_the_path_or_the_line_ends),
        world_test(damaged_asset_is_refused),
        world_test(host_picks_the_main_tree_and_supplies_subtrees),
        world_test(faults_of_includes_name_the_right_file),
        cmocka_unit_test(unknown_names_get_the_line_and_the_nearest),
        cmocka_unit_test(each_version_knows_only_its_own_nodes),
        cmocka_unit_test(malformed_trees_are_refused),
        world_test(expansion_is_limited_in_size_and_depth),
        cmocka_unit_test(summary_counts_the_file_and_lists_what_the_host_must_supply),
        cmocka_unit_test(summary_finds_a_fault_in_a_tree_that_nothing_runs),
        world_test(tree_built_in_c_runs_like_a_file),
        world_test(faults_of_an_outline_name_its_line),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(summary_refuses_what_no_host_could_load),
        world_test(a_node_has_32_ports_and_a_check_counts_them_over_all_its_uses),
        world_test(any_name_that_a_file_can_use_can_be_supplied),
        cmocka_unit_test(an_editors_attributes_need_no_port_and_conditions_need_no_version),
        world_test(type_keeps_no_pointer_to_its_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
