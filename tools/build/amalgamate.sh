#!/bin/sh
# Prints all of ecs/ but ecs.h as one C file. Each header goes where it is first included.
set -eu

echo "/* ecs.c: all of Ashlar's ECS in one file, made by \`make dist\`. It goes beside ecs.h. */"
echo '#include "ecs.h"'

awk '
    function paste(file,    line, part) {
        if (seen[file]++) return
        print ""
        while ((getline line <file) > 0) {
            if (line !~ /^#include "/) print line
            else if (split(line, part, "\"")) paste("ecs/" part[2])
        }
    }

    BEGIN {
        seen["ecs/ecs.h"] = 1
        for (i = 1; i < ARGC; i++) paste(ARGV[i])
    }' ecs/*.c
