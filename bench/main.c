/* main.c: runs the workloads, and prints them as tables or as tab-separated lines. */
#define _POSIX_C_SOURCE 200809L
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const workload machine_workloads[];
extern const workload destruction_workloads[];
extern const workload small_workloads[];
extern const workload rollback_workloads[];
extern const workload growth_workloads[];
extern const workload thread_workloads[];
extern const workload tree_workloads[];
extern const workload path_workloads[];
extern const workload skirmish_workloads[];
extern const workload soak_workloads[];
extern const workload battle_workloads[];
extern const workload scene_workloads[];
extern const workload replication_workloads[];

static const struct section {
    const char *title;
    const workload *workloads;
    bool has_peers;
} sections[] = {
    {"Machines, through sim/", machine_workloads, false},
    {"Machines, on the ECS alone", destruction_workloads, true},
    {"Small entities", small_workloads, true},
    {"Snapshots and rollback", rollback_workloads, true},
    {"Growth", growth_workloads, false},
    {"Threads, by the wall clock", thread_workloads, false},
    {"Behaviour trees", tree_workloads, false},
    {"Paths", path_workloads, false},
    {"Skirmish", skirmish_workloads, false},
    {"Many machines", battle_workloads, false},
    {"An endless siege", soak_workloads, false},
    {"Loading", scene_workloads, false},
    {"Replication", replication_workloads, false},
};

enum { SECTIONS = sizeof sections / sizeof *sections, MOST_RESULTS = 256, MOST_PEERS = 2 };

typedef struct session {
    bench_options options;
    const char *peers[MOST_PEERS];
    uint32_t peer_count;
    bool tsv;

    const workload *measured[MOST_RESULTS];
    bench_result results[MOST_RESULTS];
    uint32_t result_count;
} session;

static const char usage[] =
    "Usage: bench [--tsv] [--maps DIR] [--peer PROGRAM]... [--list] [WORKLOAD...]\n\n"
    "Runs the named workloads, or all but the slowest.\n\n"
    "  --tsv           print name, workload, value, unit and checksum, separated by tabs\n"
    "  --maps DIR      find paths on the Moving AI maps in DIR, and not on generated ones\n"
    "  --peer PROGRAM  add a column from another driver; give it up to twice\n"
    "  --list          name the workloads\n";

static const workload *find_workload(const char *name) {
    for (size_t i = 0; i < SECTIONS; i++) {
        for (const workload *work = sections[i].workloads; work->name; work++) {
            if (strcmp(work->name, name) == 0) {
                return work;
            }
        }
    }
    return NULL;
}

/* Runs a workload the first time that it is asked for. */
static bench_result measure(session *bench, const char *name) {
    const workload *work = find_workload(name);
    REQUIRE(work && bench->result_count < MOST_RESULTS);

    for (uint32_t i = 0; i < bench->result_count; i++) {
        if (bench->measured[i] == work) {
            return bench->results[i];
        }
    }
    bench->measured[bench->result_count] = work;
    return bench->results[bench->result_count++] = work->run(&bench->options);
}

/* Returns the best of a peer's means for the workload, or 0 if it has none. */
static double ask_peer(const char *program, const workload *work, uint64_t our_checksum) {
    char line[1024];
    REQUIRE(!strchr(program, '\''));
    REQUIRE(snprintf(line, sizeof line, "'%s' %s 2>/dev/null", program, work->name) <
            (int)sizeof line);
    FILE *output = popen(line, "r");
    REQUIRE(output);

    double best = 0;
    while (fgets(line, sizeof line, output)) {
        double value;
        unsigned long long checksum;
        REQUIRE(sscanf(line, "%*s %*s %lf %*[^\t] %llu", &value, &checksum) == 2);
        REQUIRE(checksum == our_checksum);
        best = best == 0 || value < best ? value : best;
    }
    pclose(output);
    return best;
}

static void print_row(session *bench, const workload *work, bool with_peers) {
    const bench_result result = measure(bench, work->name);
    if (bench->tsv) {
        printf("ashlar\t%s\t%.3f\t%s\t%llu\n", work->name, result.value, work->unit,
               (unsigned long long)result.checksum);
        return;
    }

    printf("  %-26s %11.3f", work->name, result.value);
    for (uint32_t i = 0; with_peers && i < bench->peer_count; i++) {
        const double value = ask_peer(bench->peers[i], work, result.checksum);
        printf(value > 0 ? " %11.3f" : "           -", value);
    }

    printf("  %s", work->unit);
    if (work->against) {
        printf("  (%.3g x %s)", result.value / measure(bench, work->against).value, work->against);
    }
    printf("\n");
    fflush(stdout);
}

static void print_section(session *bench, const struct section *section) {
    const workload *first = section->workloads;
    while (first->on_request) {
        first++;
    }

    if (!bench->tsv && first->name) {
        printf("\n%-28s %11s", section->title, "ashlar");
        for (uint32_t i = 0; section->has_peers && i < bench->peer_count; i++) {
            const char *slash = strrchr(bench->peers[i], '/');
            printf(" %11s", slash ? slash + 1 : bench->peers[i]);
        }
        printf("\n");
    }

    for (const workload *work = section->workloads; work->name; work++) {
        if (!work->on_request) {
            print_row(bench, work, section->has_peers);
        }
    }
}

static void print_headline(session *bench) {
    const double swap = measure(bench, "frame_swap").value;
    const double bit = measure(bench, "frame_destroy").value;
    const double cold = measure(bench, "spawn_cold").value;
    const double pooled = measure(bench, "spawn_pooled").value;
    const double alone = measure(bench, "tick_unparked").value;
    const double parked = measure(bench, "tick_parked").value;

    printf("Machines of 10,000 blocks                    Ashlar, in us                   Robocraft "
           "2*\n");
    printf("  destroy: group swap, then active bit  %8.1f to %6.1f  %5.1f x faster   150 to 15 ms, "
           "10 x\n",
           swap, bit, swap / bit);
    printf("  spawn: cold, then pooled              %8.1f to %6.1f  %5.1f x faster   200 to 17 ms, "
           "12 x\n",
           cold, pooled, cold / pooled);
    printf("  tick: alone, then with 99 parked      %8.1f to %6.1f  %+5.1f %% time     8 ms more a "
           "frame\n",
           alone, parked, (parked / alone - 1) * 100);
    printf("  * Published figures from another engine on other hardware: the ratios compare, the "
           "times do not.\n");
    fflush(stdout);
}

static void list_workloads(void) {
    for (size_t i = 0; i < SECTIONS; i++) {
        for (const workload *work = sections[i].workloads; work->name; work++) {
            printf("%s\n", work->name);
        }
    }
}

/* Leaves the names of workloads at the front of argv. Returns their number, or -1 after an error.
 */
static int read_arguments(session *bench, int argc, char **argv) {
    int names = 0;

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--tsv") == 0) {
            bench->tsv = true;
        } else if (strcmp(argv[i], "--maps") == 0 && i + 1 < argc) {
            bench->options.maps = argv[++i];
        } else if (strcmp(argv[i], "--peer") == 0 && i + 1 < argc &&
                   bench->peer_count < MOST_PEERS) {
            bench->peers[bench->peer_count++] = argv[++i];
        } else if (find_workload(argv[i])) {
            argv[names++] = argv[i];
        } else {
            fprintf(stderr, "bench: argument %d is no workload, or a flag without its value\n\n%s",
                    i, usage);
            return -1;
        }
    }
    return names;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        fputs(usage, stdout);
        return 0;
    }
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        list_workloads();
        return 0;
    }

    session bench = {.tsv = false};
    const int names = read_arguments(&bench, argc, argv);
    if (names < 0) {
        return 2;
    }

    keep_heap_warm();
    for (int i = 0; i < names; i++) {
        print_row(&bench, find_workload(argv[i]), true);
    }
    if (names == 0 && !bench.tsv) {
        print_headline(&bench);
    }
    for (size_t i = 0; names == 0 && i < SECTIONS; i++) {
        print_section(&bench, &sections[i]);
    }
    return 0;
}
