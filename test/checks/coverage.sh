#!/bin/sh
# Reports the lines that `make test` runs, and fails below 95% in ecs/ or 90% in sim/ and net/.
# The examples are left out of both the running and the counting.
. test/checks/common.sh
folder=$BUILD/coverage

mkdir -p "$folder"
find "$folder" -name '*.gcda' -delete
build BUILD="$folder" CC=gcc CFLAGS='-O0 --coverage' EXAMPLE_SOURCES= test >"$folder/tests.log"

for source in $(find ecs sim net -name '*.c' -not -path '*/examples/*' | sort); do
    gcov -n -o "$folder/obj/${source%.c}.o" "$source" 2>/dev/null | awk -v source="$source" '
        $1 == "File" { mine = $2 == "'\''" source "'\''" }
        mine && /^Lines executed/ { split($0, parts, /[:% ]+/); print source, parts[3], parts[5]; mine = 0 }'
done >"$folder/files.txt"

awk '
    { split($1, path, "/"); lines[path[1]] += $3; run[path[1]] += $2 * $3 / 100 }
    $2 < 90 { printf "  %-36s %5.1f%% of %d\n", $1, $2, $3 }
    END {
        split("ecs sim net", folders)
        for (i = 1; i <= 3; i++) {
            name = folders[i]
            share = 100 * run[name] / lines[name]
            printf "%s/  %.1f%% of %d lines\n", name, share, lines[name]
            short = short || share < (name == "ecs" ? 95 : 90)
        }
        exit short
    }' "$folder/files.txt"
