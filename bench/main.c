/* main.c: runs the workloads, and prints them as tables or as tab-separated lines. */
#define _POSIX_C_SOURCE 200809L
#include "bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const workload machine_workloads[];
extern const workload mesh_workloads[];
extern const workload destruction_workloads[];
extern const workload brawl_workloads[];
extern const workload small_workloads[];
extern const workload game_workloads[];
extern const workload operation_workloads[];
extern const workload rollback_workloads[];
extern const workload growth_workloads[];
extern const workload thread_workloads[];
extern const workload tree_workloads[];
extern const workload nearest_workloads[];
extern const workload path_workloads[];
extern const workload skirmish_workloads[];
extern const workload soak_workloads[];
extern const workload battle_workloads[];
extern const workload scene_workloads[];
extern const workload replication_workloads[];
extern const workload crowd_workloads[];
extern const workload planet_workloads[];

static const struct section {
    const char *title;
    const workload *workloads;
} sections[] = {
    {"Machines, through sim/", machine_workloads},
    {"Meshes", mesh_workloads},
    {"Machines, on the ECS alone", destruction_workloads},
    {"Rigid bodies", brawl_workloads},
    {"Small entities", small_workloads},
    {"Games", game_workloads},
    {"Small operations", operation_workloads},
    {"Snapshots and rollback", rollback_workloads},
    {"Growth", growth_workloads},
    {"Threads, by the wall clock", thread_workloads},
    {"Behaviour trees", tree_workloads},
    {"Finding the nearest enemy", nearest_workloads},
    {"Paths", path_workloads},
    {"Skirmish", skirmish_workloads},
    {"Many machines", battle_workloads},
    {"Siege", soak_workloads},
    {"Loading", scene_workloads},
    {"Replication", replication_workloads},
    {"A crowd of clients", crowd_workloads},
    {"Planets", planet_workloads},
};

enum { SECTIONS = sizeof sections / sizeof *sections, MOST_RESULTS = 256, MOST_PEERS = 8 };

/* Another driver, and the ratios to it since the last summary. */
typedef struct peer {
    const char *program;
    double log_sum;
    uint32_t ratio_count;
} peer;

typedef struct session {
    bench_options options;
    peer peers[MOST_PEERS];
    uint32_t peer_count;
    bool tsv;

    const workload *measured[MOST_RESULTS];
    bench_result results[MOST_RESULTS];
    uint32_t result_count;
} session;

static const char usage[] =
    "Usage: bench [--tsv] [--maps DIR] [--peer PROGRAM]... [--list] [WORKLOAD...]\n\n"
    "Runs the named workloads, or all but the slowest. A name may end in *, as in 'op_*'.\n\n"
    "  --tsv           print name, workload, value, unit and checksum, separated by tabs\n"
    "  --maps DIR      find paths on the Moving AI maps in DIR, and not on generated ones\n"
    "  --peer PROGRAM  compare times and checksums with another driver; give up to eight\n"
    "  --list          name the workloads\n";

static bool matches(const char *name, const char *pattern) {
    const size_t stem = strcspn(pattern, "*");
    return strcmp(pattern + stem, "*") == 0 ? strncmp(name, pattern, stem) == 0
                                            : strcmp(name, pattern) == 0;
}

/* Returns the workload that matches after `skipped` others have, or NULL. */
static const workload *find_workload(const char *pattern, uint32_t skipped) {
    for (size_t i = 0; i < SECTIONS; i++) {
        for (const workload *work = sections[i].workloads; work->name; work++) {
            if (matches(work->name, pattern) && skipped-- == 0) {
                return work;
            }
        }
    }
    return NULL;
}

/* Runs a workload the first time that it is asked for. */
static bench_result measure(session *bench, const char *name) {
    const workload *work = find_workload(name, 0);
    REQUIRE(work && bench->result_count < MOST_RESULTS);

    for (uint32_t i = 0; i < bench->result_count; i++) {
        if (bench->measured[i] == work) {
            return bench->results[i];
        }
    }

    bench->options.variant = work->variant;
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
        if (checksum != our_checksum) {
            fprintf(stderr, "\nbench: %s has the checksum %llu, but %llu in %s\n", work->name,
                    (unsigned long long)our_checksum, checksum, program);
            exit(1);
        }
        best = best == 0 || value < best ? value : best;
    }
    pclose(output);
    return best;
}

static const char *peer_name(const peer *other) {
    const char *slash = strrchr(other->program, '/');
    return slash ? slash + 1 : other->program;
}

static void print_ratio(peer *other, const workload *work, bench_result ours) {
    const double theirs = ask_peer(other->program, work, ours.checksum);
    if (theirs > 0) {
        printf("  %6.2f x %s (%.3f)", ours.value / theirs, peer_name(other), theirs);
        other->log_sum += log(ours.value / theirs);
        other->ratio_count++;
    }
}

/* Sums up the ratios since the last call. */
static void print_means(session *bench) {
    for (peer *other = bench->peers; other < bench->peers + bench->peer_count; other++) {
        if (other->ratio_count > 1) {
            printf("  geometric mean of %u ratios: %.2f x %s\n", (unsigned)other->ratio_count,
                   exp(other->log_sum / other->ratio_count), peer_name(other));
        }
        *other = (peer){.program = other->program};
    }
}

static void print_row(session *bench, const workload *work) {
    const bench_result result = measure(bench, work->name);
    if (bench->tsv) {
        printf("ashlar\t%s\t%.3f\t%s\t%llu\n", work->name, result.value, work->unit,
               (unsigned long long)result.checksum);
        return;
    }

    printf("  %-26s %11.3f  %-13s", work->name, result.value, work->unit);
    for (uint32_t i = 0; i < bench->peer_count; i++) {
        print_ratio(&bench->peers[i], work, result);
    }
    if (work->against) {
        printf("  (%.3g x %s)", result.value / measure(bench, work->against).value, work->against);
    }
    printf("\n");
    fflush(stdout);
}

static void print_section(session *bench, const struct section *section) {
    if (!bench->tsv) {
        printf("\n%s\n", section->title);
    }

    for (const workload *work = section->workloads; work->name; work++) {
        if (!work->on_request) {
            print_row(bench, work);
        }
    }
    print_means(bench);
}

static void print_headline(session *bench) {
    const double swap = measure(bench, "frame_swap").value;
    const double bit = measure(bench, "frame_destroy").value;
    const double cut = measure(bench, "cut_worst").value;
    const double cold = measure(bench, "spawn_cold").value;
    const double pooled = measure(bench, "spawn_pooled").value;
    const double alone = measure(bench, "tick_unparked").value;
    const double parked = measure(bench, "tick_parked").value;

    printf("Machines of 10,000 blocks                    Ashlar, in us                   Robocraft "
           "2*\n");
    printf("  blast: the core, then the worst cut   %8.1f to %6.1f  %5.1f x the time\n", bit, cut,
           cut / bit);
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
            bench->peers[bench->peer_count++].program = argv[++i];
        } else if (find_workload(argv[i], 0)) {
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
        for (uint32_t k = 0; find_workload(argv[i], k); k++) {
            print_row(&bench, find_workload(argv[i], k));
        }
    }
    print_means(&bench);

    if (names == 0 && !bench.tsv) {
        print_headline(&bench);
    }
    for (size_t i = 0; names == 0 && i < SECTIONS; i++) {
        print_section(&bench, &sections[i]);
    }
    return 0;
}
