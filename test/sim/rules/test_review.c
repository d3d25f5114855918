/* test_review.c: each slip that would stall or mislead a mission is one finding, and no more. */
#include "test/sim/rules/mission_files.h"

/* clang-format off */
#define FOES BARS("foes", "'team':2")
#define HUNT OBJECTIVE("goal", "extermination", "'team':1")
#define BASE "{'name':'base','position':[0,0,0],'components':{'ash_team':1,'ash_health':{}}},"
#define SOLID(more) "{'name':'base','position':[6,2,1],'yaw':90,'components':{" more "'ash_solid':[1,1,1],'ash_team':1,'ash_health':{}}},"
#define CARRY(frame)                                                                               \
    "{'name':'goal','descriptor':'objective.attack','components':{"                                \
    "'ash_objective':{'team':2,'target':'base'},'ash_key_frame':[" frame "]}},"
#define SHOOT(move) "<Sequence><FindObjective kind='attack' target='{e}'/>" move "<FireAt target='{e}'/></Sequence>"
#define AGENT(more) "{'position':[0,0,0],'components':{" more "'ash_tree_agent':'tree'}},"
#define GUN(more) "{'name':'gun','position':[0,0,0],'components':{" more "'ash_machine':{'blueprint':'bar'}}},"
#define BEGIN(next) UNIT("begin", "set_objective", "'objective':'goal'", "'" next "'")
#define SPAWN(next) UNIT("spawn", "spawn_wave", "'wave':'foes'", "'" next "'")
#define AWAIT(next) UNIT("await", "wait_objective", "'objective':'goal'", next)
#define WIN VALUE("win", "end_match", "'outcome':'won'")
#define BOTH "{'succeeded':'win','failed':'win'}"
#define PLAY GRAPH(START("begin") BEGIN("await") AWAIT(BOTH) WIN)
#define FIGHT GRAPH(START("spawn") SPAWN("begin") BEGIN("await") AWAIT(BOTH) WIN)
#define DO(unit, inputs) GRAPH(START("it") VALUE("it", unit, inputs))
#define SCORES(names) "'resources':{'ash_score_category':[" names "]},"

/* Two rooms, with a door 4 metres wide between them. */
#define ROOMS ".....#.....\n.....#.....\n...........\n.....#.....\n.....#.....\n"
#define CONVOY(size, more)                                                                         \
    "{'name':'foes','position':[10,10,0],'components':{" more                                      \
    "'ash_wave':{'blueprint':'tank','team':1,'tree':'tree','size':" size "}}},"
#define ROAD(fields, points)                                                                       \
    "{'name':'goal','descriptor':'objective.escort','components':{"                                \
    "'ash_objective':{'team':1" fields "},'ash_escort_point':[" points "]}},"
#define WEST "{'position':[10,10,0]},"
#define EAST "{'position':[34,10,0]},"
#define FOLLOW_ROUTE "<NextRoutePoint point='{next}'/>"

typedef struct slip {
    const char *finding;
    mission_files files;
} slip;

static const slip slips[] = {
    {"entity \"goal\": this objective is never started",
     {FOES HUNT, .graph = GRAPH(START("spawn") SPAWN("await") AWAIT(BOTH) WIN)}},
    {"nothing follows from this objective",
     {FOES HUNT, .graph = GRAPH(START("spawn") SPAWN("begin") BEGIN("win") WIN)}},
    {"script.json:4:1: unit \"await\": nothing can end this wait",
     {FOES HUNT, .graph = GRAPH(START("spawn") SPAWN("await") AWAIT("'begin'") BEGIN("win") WIN)}},
    {"no way to an outcome",
     {FOES HUNT, .graph = GRAPH(START("spawn") SPAWN("begin") BEGIN("await") AWAIT("null"))}},
    {"entity \"foes\": this wave is never spawned", {FOES HUNT, .graph = PLAY}},
    {"unit \"spawn\": it never runs",
     {FOES HUNT, .graph = GRAPH(SPAWN("begin") BEGIN("await") AWAIT(BOTH) WIN)}},
    {"nothing to exterminate", {BARS("foes", "'team':1") HUNT, .graph = FIGHT}},
    {"team 0 is neutral", {FOES OBJECTIVE("goal", "extermination", ""), .graph = FIGHT}},
    {"its tree looks for enemies, but no other team",
     {BARS("foes", "'team':2,'tree':'tree'"), DO("spawn_wave", "'wave':'foes'"),
      .tree = "<FindNearestEnemy/>"}},
    {"stalls if this objective fails",
     {BASE OBJECTIVE("goal", "defend", "'team':1,'target':'base','time_limit':90"),
      .graph = GRAPH(START("begin") BEGIN("await") AWAIT("'win'") WIN)}},
    {"this defence never succeeds",
     {BASE OBJECTIVE("goal", "defend", "'team':1,'target':'base'"), .graph = PLAY}},
    {"the defence can never fail",
     {"{'name':'rock'}," OBJECTIVE("goal", "defend", "'target':'rock','time_limit':90"), .graph = PLAY}},
    {"the attack can never succeed", {OBJECTIVE("goal", "attack", "'team':1"), .graph = PLAY}},
    {"on its own team", {BASE OBJECTIVE("goal", "attack", "'team':1,'target':'base'"), .graph = PLAY}},
    {"an enemy of its team",
     {BASE OBJECTIVE("goal", "defend", "'team':2,'target':'base','time_limit':90"), .graph = PLAY}},
    {"no tree to drive it",
     {FOES "{'name':'goal','descriptor':'objective.escort','components':{"
           "'ash_objective':{'team':2,'target':'foes'},'ash_escort_point':[{}]}},", .graph = FIGHT}},
    {"nobody can take its kits",
     {BASE "{'position':[0,0,0],'components':{'ash_kit_spawner':{}}},", .graph = NULL}},
    {"its team sees nothing",
     {"{'components':{'ash_team':2,'ash_tree_agent':'tree'}}," BASE, .tree = "<FindNearestEnemy/>",
      .map = "..\n..\n"}},
    {"it has no ash_weapon", {AGENT(""), .tree = "<Sequence><FindObjective kind='attack' target='{e}'/><FireAt target='{e}'/></Sequence>"}},
    {"it has no route", {AGENT(""), .tree = "<Patrol/>"}},
    {"a fraction from 0 to 1", {AGENT(""), .tree = "<HealthBelow fraction='60'/>"}},
    {"Follow reads {enemy}, which nothing sets", {AGENT(""), .tree = "<Follow target='{enemy}'/>"}},
    {"its team sees nothing",
     {"{'components':{'ash_team':2,'ash_sight':{},'ash_tree_agent':'tree'}}," BASE,
      .tree = "<FindNearestEnemy/>", .map = "..\n..\n"}},
    {"its shells carry 10", {"{'components':{'ash_weapon':{},'ash_ballistics':{'speed':10,'drop':10}}},", .graph = NULL}},
    {"share is a share", {"{'position':[0,0,0],'components':{'ash_kit_spawner':{'share':25}}},", .graph = NULL}},
    {"walls cut ash_escort_point[1] off",
     {"{'components':{'ash_escort_point':[{'position':[1,1,0]},{'position':[9,1,0]}]}},", .map = ".#.\n.#.\n"}},
    {"the way to ash_escort_point[1] from the one before is too narrow",
     {CONVOY("7", "") ROAD(",'target':'foes'", WEST EAST), FIGHT, .map = ROOMS}},
    {"ash_escort_point[0] from where its traveller starts is too narrow",
     {CONVOY("7", "") ROAD(",'target':'foes'", EAST), FIGHT, .map = ROOMS}},
    {"a gap of about 5.4",
     {CONVOY("7", "") ROAD("", WEST EAST), .tree = FOLLOW_ROUTE, .map = ROOMS,
      .graph = GRAPH(START("spawn") SPAWN("begin") AWAIT(BOTH) WIN
                     UNIT("begin", "set_objective", "'objective':'goal','target':" FROM("spawn"), "'await'"))}},
    {"ash_patrol_point[1] from the one before is too narrow",
     {CONVOY("7", "'ash_patrol_point':[" WEST EAST "],"), DO("spawn_wave", "'wave':'foes'"),
      .tree = "<Patrol/>", .map = ROOMS}},
    {"unknown kind of objective \"defence\"; did you mean \"defend\"?",
     {.tree = "<FindObjective kind='defence'/>"}},
    {"nothing adds to the score category \"Kills\"; did you mean \"kills\"?",
     {.sections = SCORES("{'name':'Kills'}")}},
    {"nothing adds to the score category \"points\": use add_score",
     {.sections = SCORES("{'name':'points'}")}},
    {"its text has {name}, but only", {.graph = DO("log", "'text':'{name} is here'")}},
    {"give it the input \"number\"", {.graph = DO("log", "'text':'{number} left'")}},
    {"give it the input \"entity\"", {.graph = DO("log", "'text':'{entity} is here'")}},
    {"no asset \"tnak\"; did you mean \"tank\"?",
     {.graph = GRAPH(VALUE("it", "scene_asset", "'name':'tnak'"))}},
    {"did you mean \"next\"?",
     {BARS("foes", "'tree':'tree'"), .tree = FOLLOW_ROUTE,
      .graph = GRAPH(START("spawn") SPAWN("say") VALUE("say", "set_blackboard", "'agent':'foes','key':'nxt','value':1"))}},
    {"team 3 has no fighter", {BASE, .graph = GRAPH(UNIT("a", "on_area_entered", "'team':3", "'win'") WIN)}},
    {"ignores its target", {FOES OBJECTIVE("goal", "extermination", "'team':1,'target':'foes'"), .graph = FIGHT}},
    {"only a machine can", {AGENT("'ash_weapon':{},"), .tree = SHOOT("")}},
    {"has no ash_mover", {AGENT(""), .tree = "<MoveTo goal='1,1,0'/>"}},
    {"stops 40 from its target, but its range is 20",
     {GUN("'ash_weapon':{'range':20},'ash_tree_agent':'tree',"), .tree = SHOOT("<MoveTo target='{e}' within='40'/>")}},
    {"no tree to drive it", {BASE ROAD(",'target':'base'", EAST), .graph = PLAY}},
    {"cannot be above 4", {GUN("'ash_health':{'maximum':5000},"), .graph = NULL}},
    {"above its maximum", {"{'components':{'ash_health':{'current':9,'maximum':5}}},", .graph = NULL}},
    {"spread is in radians", {GUN("'ash_ballistics':{'spread':3},"), .graph = NULL}},
    {"turn_rate is in radians", {GUN("'ash_handling':{'turn_rate':90},"), .graph = NULL}},
    {"it is in ticks", {BASE OBJECTIVE("goal", "defend", "'team':1,'target':'base','time_limit':15"), .graph = PLAY}},
    {"under a hill", {SOLID(""), .map = "666\n666\n"}},
    {"inside a wall", {SOLID(""), .map = ".#.\n...\n"}},
    {"which spans 8 by 4 from 0, 0", {FOES, DO("spawn_wave", "'wave':'foes'"), .map = "..\n"}},
    {"this area is flat", {"{'position':[0,0,0],'components':{'ash_area':{'half_size':[9,9,0]}}},", .map = "..\n"}},
    {"to a yaw of 0", {SOLID("") CARRY("{}"), .graph = PLAY}},
    {"ASH_KINEMATIC", {SOLID("'ash_body':{},") CARRY("{'rotation':[0,0,0,1]}"), .graph = PLAY}},
    {"its players cannot fire",
     {"{'name':'ride','components':{'ash_wave':{'blueprint':'tank'}}},",
      .sections = "'resources':{'ash_player_team':[{'team':1,'machines':['ride']}]},"}},
    {"a wave is no player",
     {FOES, .graph = GRAPH(START("spawn") SPAWN("pay") VALUE("pay", "grant_reward", "'item':'gem','to':'foes'"))}},
    {"at least 1", {.graph = DO("grant_reward", "'item':'gem','team':1,'count':-5")}},
    {"always false", {.graph = GRAPH(START("w") UNIT("w", "wait_until", "'condition':false", "'win'") WIN)}},
    {"always true", {.graph = GRAPH(START("w") UNIT("w", "while", "'condition':true", "{'done':'win'}") WIN)}},
    {"no script or tree raises", {.graph = GRAPH(UNIT("s", "on_signal", "'name':'go'", "'win'") WIN)}},
    {"no script hears", {.graph = DO("signal", "'name':'go'")}},
    {"comes only after it",
     {.graph = GRAPH(UNIT("s", "on_signal", "'name':'go'", "'r'") VALUE("r", "signal", "'name':'go'"))}},
    {"unknown score category \"kils\"", {.graph = DO("add_score", "'category':'kils','team':1")}},
    {"did you mean \"gem\"?", {.graph = DO("grant_reward", "'item':'gems','team':1")}},
    {"nobody gets it", {.graph = DO("grant_reward", "'item':'gem'")}},
    {"team 3 has no fighter", {BASE, .graph = GRAPH(UNIT("d", "on_died", "'team':3", "'win'") WIN)}},
    {"a wave has no health",
     {FOES, .graph = GRAPH(UNIT("d", "on_died", "'entity':'foes'", "'spawn'") SPAWN("win") WIN)}},
    {"nothing can enter", {"{'position':[0,0,0],'components':{'ash_area':{}}},", .graph = GRAPH("")}},
    {"never played", {"{'components':{'ash_camera_key':[{'tick':9}]}},", .graph = GRAPH("")}},
};

static const mission_files sound[] = {
    {FOES HUNT, .graph = FIGHT},
    {BASE, .graph = GRAPH("")},
    {CONVOY("3", "") ROAD(",'target':'foes'", WEST EAST), FIGHT, .map = ROOMS},
    {BASE, .graph = DO("log", "'text':'{ {entity}: {number} }','entity':'base','number':2")},
    {.graph = DO("add_score", "'category':'Kills','team':1"),
     .sections = SCORES("{'name':'Kills'},{'name':'deaths'}")},

    /* A machine gets its health as it is built, and one unit can start an objective and wait. */
    {GUN("'ash_team':2,") OBJECTIVE("goal", "attack", "'team':1,'target':'gun'"),
     .graph = GRAPH(START("await") UNIT("await", "wait_objective", "'objective':'goal','start':true", BOTH) WIN)},
    {GUN("'ash_weapon':{'range':20},'ash_tree_agent':'tree',"), .tree = SHOOT("<MoveTo target='{e}' within='15'/>")},

    /* The machine starts on the far side of the door. */
    {CONVOY("7", "") ROAD(",'target':'foes'", EAST), .map = ROOMS,
     .graph = GRAPH(START("spawn") UNIT("spawn", "spawn_wave", "'wave':'foes','offset':[24,0,0]", "'begin'")
                    BEGIN("await") AWAIT(BOTH) WIN)},

    /* A tree's signal starts the objective that another coroutine waits for. */
    {BARS("foes", "'team':2,'tree':'tree'") HUNT,
     GRAPH(START("spawn") SPAWN("await") AWAIT(BOTH) WIN UNIT("s", "on_signal", "'name':'go'", "'b'")
           VALUE("b", "set_objective", "'objective':'goal'")),
     .tree = "<RaiseSignal signal='go'/>"},

    /* An objective for a bonus may fail in silence. */
    {BASE OBJECTIVE("goal", "defend", "'team':1,'state':1,'target':'base','time_limit':90"),
     .graph = GRAPH(START("f") UNIT("f", "fork", "", "{'then':'await','also':'win'}") WIN
                    AWAIT("'pay'") VALUE("pay", "grant_reward", "'item':'gem','team':1"))},

    {AGENT("'ash_mover':{},'ash_tree_setting':[{'key':'enemy','entity':'base'}],") BASE, .tree = "<Follow target='{enemy}'/>"},

    /* What a linked input names cannot be known. */
    {FOES, .graph = GRAPH(START("e") UNIT("e", "for_each", "'with':'ash_wave'", "'go'")
                          VALUE("go", "spawn_wave", "'wave':" FROM("e")))},
};
/* clang-format on */

static ash_report review(const mission_files *files) {
    ash_world *world = ash_world_create(NULL, NULL);
    ash_report report = {.file = "scene.json"};
    load_files(world, files);

    const uint64_t hash = ash_hash(world);
    ash_mission_review(world, &report);
    assert_int_equal(ash_hash(world), hash);
    ash_world_destroy(world);
    return report;
}

static void each_slip_is_reported_once(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(slips); i++) {
        const ash_report report = review(&slips[i].files);
        assert_contains(report.first.message, slips[i].finding);
        if (report.count != 1) {
            fail_msg("%u findings for \"%s\"", (unsigned)report.count, slips[i].finding);
        }
    }
}

static void a_sound_mission_has_no_findings(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(sound); i++) {
        assert_string_equal(review(&sound[i]).first.message, "");
    }
}

static uint32_t outcome_of_escort(const mission_files *files) {
    ash_world *world = ash_world_create(NULL, NULL);
    load_files(world, files);
    run_ticks(world, 1200);

    const uint32_t state = ash_get(world, named(world, "goal"), ash_objective)->state;
    ash_world_destroy(world);
    return state;
}

static void a_route_is_too_narrow_just_when_the_machine_cannot_drive_it(void **state) {
    static const char *const convoys[] = {
        CONVOY("3", "'ash_drive':8,") ROAD(",'target':'foes'", EAST),
        CONVOY("5", "'ash_drive':8,") ROAD(",'target':'foes'", EAST),
        CONVOY("7", "'ash_drive':8,") ROAD(",'target':'foes'", EAST)};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(convoys); i++) {
        const mission_files files = {convoys[i], FIGHT, .map = ROOMS,
                                     .tree = "<Sequence>" FOLLOW_ROUTE
                                             "<MoveTo goal='{next}'/></Sequence>"};
        assert_int_equal(review(&files).count == 0,
                         outcome_of_escort(&files) == ASH_OBJECTIVE_SUCCEEDED);
    }
}

static void running_out_of_memory_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world =
        ash_world_create(&(ash_world_desc){.allocator = test_allocator(&heap)}, NULL);
    load_files(world, &sound[2]);

    size_t refused = 0;
    do {
        ash_report report = {.file = "scene.json"};
        heap.fail_at = heap.calls + ++refused;
        heap.refused = false;
        ash_mission_review(world, &report);
        assert_int_equal(report.first.status, heap.refused ? ASH_NO_MEMORY : ASH_OK);
    } while (heap.refused);

    ash_world_destroy(world);
    assert_int_equal(heap.live_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_slip_is_reported_once),
        cmocka_unit_test(a_sound_mission_has_no_findings),
        cmocka_unit_test(a_route_is_too_narrow_just_when_the_machine_cannot_drive_it),
        cmocka_unit_test(running_out_of_memory_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
