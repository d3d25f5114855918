#!/bin/sh
# Each way into a game works: a copy of ecs/, a drop of modules, the shared library, FetchContent,
# and an install from the tarball or from a fresh clone, once those are gone.
. test/checks/common.sh
scratch=$(scratch_folder package)

cp -r ecs "$scratch/elsewhere"
for compiler in gcc clang tcc x86_64-w64-mingw32-gcc; do
    (cd "$scratch" && $compiler -Wall -Wextra -Wpedantic -Werror -c elsewhere/*.c) ||
        fail "a copy of ecs/ under $compiler"
done
echo "ok  a copy of ecs/"

build BUILD="$BUILD" drop MODULES="machines tree inspect" >/dev/null
cp -r "$BUILD/drop" "$scratch/drop"
[ ! -e "$scratch/drop/sim/rules" ] && [ ! -e "$scratch/drop/net/server.h" ] || fail "the drop has too much"
cc $(find "$scratch/drop" -name '*.c') -I"$scratch/drop" -ffp-contract=off sim/machines/examples/crane.c \
    -lm -pthread -o "$scratch/crane"
"$scratch/crane" >/dev/null
! $MAKE -s BUILD="$BUILD" drop MODULES=machine 2>"$scratch/log" && grep -q 'No module is named' "$scratch/log" ||
    fail "a misspelt module is not refused"
[ -e "$BUILD/drop/sim/ai/tree.h" ] || fail "a refused drop deleted the last one"
echo "ok  a drop"

python3 ecs/examples/hello.py "$BUILD/libashlar.so" >/dev/null
! nm -D --defined-only "$BUILD/libashlar.so" | grep -v ' ash_[^_]' || fail "private symbols are exported"
nm -D --defined-only "$BUILD/libashlar.so" | grep -q ' ash_quat_rotate$' || fail "inline functions are not exported"
cc -I. -ffp-contract=off sim/machines/examples/crane.c -L"$BUILD" -lashlar -lm -o "$scratch/crane"
LD_LIBRARY_PATH=$BUILD "$scratch/crane" >/dev/null
echo "ok  the shared library, from C and from Python"

# Usage: build_game NAME SED-SCRIPT   Prints the path of the library.
build_game() {
    sed "$2" ecs/examples/reload/game.c >"$scratch/$1.c"
    cc -Wall -Wextra -Werror -I. -Iecs/examples/reload -shared -fPIC "$scratch/$1.c" -o "$scratch/$1.so"
    echo "$scratch/$1.so"
}

cc -Wall -Wextra -Werror -I. ecs/examples/reload/host.c -L"$BUILD" -lashlar -ldl -o "$scratch/host"
{
    build_game first ''
    build_game new_rule 's/+= 1/+= 10/'
    build_game new_field 's/+= 1/+= 100/; s/(int32_t, coins)/(int32_t, gems), &/'
    build_game lost_field 's/coins/gold/g'
} >"$scratch/builds"
LD_LIBRARY_PATH=$BUILD "$scratch/host" <"$scratch/builds" >"$scratch/log"
[ "$(cut -d : -f 1 "$scratch/log" | tr '\n' ,)" = \
    "new world,1 coins,same world,11 coins,new world,111 coins,refused,211 coins," ] ||
    fail "hot reload: $(cat "$scratch/log")"
echo "ok  hot reload"

# Usage: check_cmake LINES CMAKE-ARGUMENT...   The game has a net/transport.h of its own.
check_cmake() {
    game=$scratch/game lines=$1
    shift
    rm -rf "$game"
    mkdir -p "$game/net"
    cp ecs/examples/hello.c "$game"
    echo '#error "this is the header of the game"' >"$game/net/transport.h"
    printf '%s\n' '#include <ashlar/net/server.h>' '#include <ashlar/sim/base/health.h>' \
        'int start(ash_world *world) { return ash_health_install(world, 0, 0); }' >"$game/plugin.c"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(hello C)' "$lines" \
        'link_libraries(ashlar::ashlar)' 'include_directories(.)' 'add_executable(hello hello.c)' \
        'add_library(plugin MODULE plugin.c)' >"$game/CMakeLists.txt"

    cmake -S "$game" -B "$game/build" -Wno-dev "$@" >/dev/null
    cmake --build "$game/build" -j "$JOBS" >/dev/null
    "$game/build/hello" >/dev/null
}

check_cmake "include(FetchContent)
$(sed -n '/^FetchContent_/p' tools/docs/embedding.md)" -DASHLAR_TARBALL="$(realpath "$TARBALL")"
echo "ok  FetchContent"

# Usage: check_install SOURCE PREFIX MAKE-ARGUMENT...
check_install() {
    source=$1 prefix=$2
    shift 2
    cp "$source/ecs/examples/hello.c" "$scratch"

    # Unoptimised only to keep this quick.
    build -C "$source" BUILD=build CFLAGS=-O0 "$@" install >/dev/null
    rm -rf "$source"

    (cd / && hash_of "$prefix/bin/ashlar" run siege --ticks 20 >/dev/null)
    cc "$scratch/hello.c" $(PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config --cflags --libs ashlar) \
        -o "$scratch/hello"
    "$scratch/hello" >/dev/null

    check_cmake "find_package(ashlar 1.0 REQUIRED)" -DCMAKE_PREFIX_PATH="$prefix"

    for header in $PUBLIC_HEADERS; do
        for compiler in "cc -x c -std=c11" "c++ -x c++ -std=c++17"; do
            echo "#include <ashlar/$header>" | (cd / && $compiler -Wall -Wextra -Wpedantic -Werror \
                -I"$prefix/include" -fsyntax-only -) || fail "$header alone, under $compiler"
        done
    done
}

tar -xzf "$TARBALL" -C "$scratch"
check_install "$scratch/$(basename "$TARBALL" .tar.gz)" "$scratch/prefix" PREFIX="$scratch/prefix"
echo "ok  installed from the tarball"

git clone -q . "$scratch/clone"
check_install "$scratch/clone" "$scratch/stage/opt/ashlar" DESTDIR="$scratch/stage" PREFIX=/opt/ashlar
echo "ok  installed from a clone"
