#!/bin/sh
# Usage: cycles.sh OBJECT...   Prints each loop of calls between the objects' source files.
set -eu

nm -g -A "$@" | awk '
    { file = $1; sub(/:.*/, "", file); sub(/.*\/obj\//, "", file); sub(/\.o$/, ".c", file) }
    $(NF - 1) == "U" { wanted[file " " $NF]; next }
    { home[$NF] = file }

    END {
        for (use in wanted) {
            split(use, part, " ")
            if (part[2] in home) print part[1], home[part[2]]
        }
    }' | sort -u | { tsort 2>&1 >/dev/null || true; } | sed 's/^tsort: //'
