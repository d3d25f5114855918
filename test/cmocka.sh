#!/bin/sh
# Prints the flags that compile against cmocka on one line, and those that link it on the next.
# Where it is missing on Debian or Ubuntu, unpacks it into the build folder, which needs no root.
set -eu

folder="$1/cmocka"
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

cat >"$folder/probe.c" <<'PROBE'
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
int main(void) { assert_true(1); return 0; }
PROBE

finish_if_usable() {
    # The flags are meant to split into words.
    if ${CC:-cc} $1 "$folder/probe.c" $2 -o "$folder/probe" 2>/dev/null; then
        printf '%s\n%s\n' "$1" "$2"
        exit 0
    fi
}

finish_if_usable "" -lcmocka
finish_if_usable "$(pkg-config --cflags cmocka 2>/dev/null)" "$(pkg-config --libs cmocka 2>/dev/null)"

if command -v apt-get >/dev/null; then
    echo "cmocka is missing: unpacking it into $folder" >&2

    # With package lists of its own, in case the system's are absent or old.
    mkdir -p "$folder/lists/partial"
    own_lists="-o Dir::State::Lists=$folder/lists -o Dir::Cache=$folder -o Debug::NoLocking=1"
    if (cd "$folder" && {
        apt-get download libcmocka0 libcmocka-dev ||
            { apt-get $own_lists update && apt-get $own_lists download libcmocka0 libcmocka-dev; }
    }) >/dev/null 2>&1; then
        for package in "$folder"/*.deb; do
            dpkg -x "$package" "$folder"
        done
        libraries=$(dirname "$(find "$folder" -name libcmocka.so)")
        finish_if_usable "-isystem $folder/usr/include" "-L$libraries -Wl,-rpath,$libraries -lcmocka"
    fi
fi

cat >&2 <<'HELP'
The tests need cmocka. Install it with one of:
    apt-get install libcmocka-dev      (Debian, Ubuntu)
    dnf install libcmocka-devel        (Fedora)
    pacman -S cmocka                   (Arch)
    brew install cmocka pkg-config     (macOS)
HELP
exit 1
