#!/bin/sh
# The top level, the layers, the symbols and the public API are as promised, and each module links
# from just the files that its manual lists.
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

# Usage: includes_beyond FOLDER ALLOWED-PATTERN [FIND-ARGUMENT...]
includes_beyond() {
    folder=$1 pattern=$2
    shift 2
    find "$folder" "$@" -name '*.[ch]' -not -path '*/examples/*' -exec grep -H '^#include "' {} + |
        grep -vE "#include \"($pattern)"
}

private_includes() {
    find tools/games ecs/examples sim net -name '*.[ch]' \( -path 'tools/*' -o -path '*/examples/*' \) \
        -exec grep -HE '^#include "(ecs/support|(sim|net)/.*_private)\.h"' {} +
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

allowed='ecs/ecs\.h|ecs/support\.h'
none "ecs/ includes from outside" includes_beyond ecs '[a-z_]+\.h'
none "net/ includes more than ecs/" includes_beyond net "$allowed|net/" -not -path 'net/sim/*'
none "net/ includes its adapters" grep -l '#include "net/sim/' net/*.[ch] net/inspect/*.[ch]
for layer in base formats machines ai rules; do
    allowed="$allowed|sim/$layer/"
    none "sim/$layer includes from a later layer" includes_beyond "sim/$layer" "$allowed"
done
none "net/sim includes from a later layer" includes_beyond net/sim "$allowed|net/"
none "tools/ includes from a later layer" includes_beyond tools "$allowed|net/|tools/"
none "a sample reaches past the public headers" private_includes
echo "ok  layers"

none "symbols without the prefix" foreign_symbols
none "mutable globals" mutable_globals
echo "ok  symbols"

[ -s test/checks/api.txt ] || fail "test/checks/api.txt is missing"
sh test/checks/api.sh >"$scratch/api.txt"
none "public declarations have changed or gone: give the upgrade step, and run \`make api\`" env LC_ALL=C comm -23 test/checks/api.txt "$scratch/api.txt"
none "new public declarations: run \`make api\`" env LC_ALL=C comm -13 test/checks/api.txt "$scratch/api.txt"
echo "ok  $(wc -l <test/checks/api.txt) public declarations"

echo 'int main(void) { return 0; }' >"$scratch/main.c"
find sim net -name '*.md' -exec grep -H '^Files:' {} + >"$scratch/modules"
while IFS=: read -r manual _ files; do
    objects=
    for source in ecs/*.c $(echo "$files" | grep -o '`[^`]*\.c`' | tr -d '`'); do
        objects="$objects $BUILD/obj/${source%.c}.o"
    done
    cc "$scratch/main.c" $(echo "$objects" | tr ' ' '\n' | sort -u) -lm -pthread -o "$scratch/module" ||
        fail "$manual lists too few files:$files"
done <"$scratch/modules"
echo "ok  $(wc -l <"$scratch/modules") modules link alone"
