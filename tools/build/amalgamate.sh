#!/bin/sh
# Prints all of ecs/ but ecs.h as one C file.
set -eu

echo "/* ecs.c: all of Ashlar's ECS in one file, made by \`make dist\`. It goes beside ecs.h. */"
echo '#include "ecs.h"'

# The private headers, each after those that it includes.
for file in ecs/support.h ecs/sheet.h ecs/type.h ecs/table.h ecs/store.h ecs/history.h \
    ecs/format.h ecs/*.c; do
    echo
    grep -v '^#include "' "$file"
done
