#!/bin/sh
# The top level, the layers, the symbols and the public API are as promised, and the drop of each
# module is whole.
. test/checks/common.sh
scratch=$(scratch_folder structure)

# Usage: none MESSAGE COMMAND...   The command must print nothing.
none() {
    message=$1
    shift
    "$@" >"$scratch/found" || true
    [ ! -s "$scratch/found" ] || fail "$message:
$(cat "$scratch/found")"
}

strays() {
    git ls-files | cut -d/ -f1 | sort -u | grep -vxE '\..*|Makefile|README.md|ecs|sim|net|tools|test|bench'
}

# Prints "FILE INCLUDED" for each include in the folders, with both paths from the top.
includes() {
    find "$@" -name '*.[ch]' -not -path '*/node_modules/*' -exec grep -H '^#include "' {} + | awk -F'"' '{
        file = substr($1, 1, index($1, ":") - 1)
        path = file
        sub(/[^\/]*$/, $2, path)
        while (sub(/[^\/.]+\/\.\.\//, "", path)) {}
        print file, $2 ~ /^(ecs|sim|net|tools|test|bench)\// ? $2 : path
    }'
}

# Usage: includes_beyond FOLDER ALLOWED-PATTERN
includes_beyond() {
    includes "$1" | grep -vE " ($2)"
}

net_includes_beyond() {
    includes net | grep -vE '^net/sim/|/examples/' | grep -E ' (sim|tools|net/sim)/'
}

# Samples and tests are customers: of the library's headers, they include only the public ones.
private_includes() {
    includes tools/games test $(find ecs sim net -name examples) | grep -v '^test/fuzz/' |
        grep -v " .*/examples/" |
        awk -v public=" $PUBLIC_HEADERS " '$2 ~ /^(ecs|sim|net)\// && !index(public, " " $2 " ")'
}

crowded_folders() {
    git ls-files | sed 's|/[^/]*$||' | grep -vx ecs | sort | uniq -c | awk '$1 > 42'
}

# Prints "CALLER CALLED" for each pair of sources in the folders.
calls() {
    nm -gPA $(find "$@" -name '*.c' -not -path '*/examples/*' -not -name web.c | sed "s|^|$BUILD/obj/|; s|c$|o|") | awk '
        { sub(/.*\/obj\//, "", $1); sub(/o:$/, "c", $1) }
        $3 == "U" { used[$1 " " $2]; next }
        { home[$2] = $1 }
        END { for (use in used) if (split(use, part, " ") && part[2] in home) print part[1], home[part[2]] }'
}

# tsort names the files of a loop on standard error.
call_loops() {
    calls ecs sim net tools | { tsort >/dev/null; } 2>&1
}

calls_against_the_map() {
    calls ecs | sort -u | awk '
        NR == FNR { if (/^\|/ && split($0, part, "`") > 2) row["ecs/" part[2]] = NR; next }
        !row[$2] || row[$1] <= row[$2]' ecs/architecture.md -
}

foreign_symbols() {
    nm -g --defined-only "$BUILD/libashlar.a" | awk 'NF == 3 && $3 !~ /^ash_/'
}

# Constants that hold addresses are in .data.rel.ro, which is written only by the loader.
mutable_globals() {
    objdump -t "$BUILD/libashlar.a" | grep -E '[[:space:]]O[[:space:]]+(\.data|\.bss|\*COM\*)|\.t(data|bss)' |
        grep -v '\.data\.rel\.ro'
}

none "outside the top level" strays

allowed='ecs/(ecs|module|support|arena|heap|json_writer)\.h'
none "ecs/ includes from outside" includes_beyond ecs ecs/
none "net/ includes more than ecs/" net_includes_beyond
for layer in base formats planet machines physics ai rules; do
    allowed="$allowed|sim/$layer/"
    none "sim/$layer includes from a later layer" includes_beyond "sim/$layer" "$allowed"
done
none "net/ includes from a later layer" includes_beyond net "$allowed|net/"
none "tools/ includes from a later layer" includes_beyond tools "$allowed|net/|tools/"
none "a sample or a test reaches past the public headers" private_includes
none "source files call each other in a loop" call_loops
none "a call goes against the table in ecs/architecture.md" calls_against_the_map
none "a folder holds too many files" crowded_folders
echo "ok  layers"

none "symbols without the prefix" foreign_symbols
none "mutable globals" mutable_globals
echo "ok  symbols"

[ -s test/checks/api.txt ] || fail "test/checks/api.txt is missing"
sh test/checks/api.sh >"$scratch/api.txt"
none "public declarations have changed or gone: give the upgrade step, and run \`make api\`" env LC_ALL=C comm -23 test/checks/api.txt "$scratch/api.txt"
none "new public declarations: run \`make api\`" env LC_ALL=C comm -13 test/checks/api.txt "$scratch/api.txt"
echo "ok  $(wc -l <test/checks/api.txt) public declarations"

# The drop is worked out from the objects, so linking those is as good as compiling it again.
echo 'int main(void) { return 0; }' >"$scratch/main.c"
cc -c "$scratch/main.c" -o "$scratch/main.o"
for header in $PUBLIC_HEADERS; do
    build BUILD="$BUILD" drop MODULES="$header" >/dev/null
    objects=$(cd "$BUILD/drop" && find . -name '*.c' -not -path ./net/inspect/page.c | sed "s|^.|$BUILD/obj|; s|c$|o|")
    cc "$scratch/main.o" $objects "$BUILD/obj/$BUILD/viewer_page.o" -lm -pthread -o "$scratch/module" ||
        fail "the drop of $header does not link"
done
echo "ok  each module's drop links"
