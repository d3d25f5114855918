#!/bin/sh
# A copy of ecs/ compiles cleanly with no flags. The tarball and a fresh clone each install, and
# what they install works once they are gone: the command, pkg-config and CMake.
. test/checks/common.sh
scratch=$(scratch_folder package)

cp -r ecs "$scratch/elsewhere"
for compiler in gcc clang tcc x86_64-w64-mingw32-gcc; do
    (cd "$scratch" && $compiler -Wall -Wextra -Wpedantic -Werror -c elsewhere/*.c) ||
        fail "a copy of ecs/ under $compiler"
done
echo "ok  a copy of ecs/"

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

    cat >"$scratch/CMakeLists.txt" <<'CMAKE'
cmake_minimum_required(VERSION 3.13)
project(hello C)
find_package(ashlar 1.0 REQUIRED)
add_executable(hello hello.c)
target_link_libraries(hello ashlar::ashlar)
CMAKE
    rm -rf "$scratch/cmake"
    cmake -S "$scratch" -B "$scratch/cmake" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    cmake --build "$scratch/cmake" >/dev/null
    "$scratch/cmake/hello" >/dev/null

    for header in $PUBLIC_HEADERS; do
        for compiler in "cc -x c -std=c11" "c++ -x c++ -std=c++17"; do
            echo "#include \"$header\"" | (cd / && $compiler -Wall -Wextra -Wpedantic -Werror \
                -I"$prefix/include/ashlar" -fsyntax-only -) || fail "$header alone, under $compiler"
        done
    done
}

tar -xzf "$TARBALL" -C "$scratch"
check_install "$scratch/$(basename "$TARBALL" .tar.gz)" "$scratch/prefix" PREFIX="$scratch/prefix"
echo "ok  installed from the tarball"

git clone -q . "$scratch/clone"
check_install "$scratch/clone" "$scratch/stage/opt/ashlar" DESTDIR="$scratch/stage" PREFIX=/opt/ashlar
echo "ok  installed from a clone"
