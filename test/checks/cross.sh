#!/bin/sh
# The command compiles and links, with no warning, for the systems that zig has headers for. The
# build for musl also runs here, and must give the same hashes.
. test/checks/common.sh

for target in aarch64-macos x86_64-freebsd x86_64-netbsd x86_64-linux-musl; do
    build BUILD="$BUILD/cross/$target" CC="zig cc -target $target" AR="zig ar" \
        CFLAGS='-O0 -g0 -fno-sanitize=undefined -Werror' "$BUILD/cross/$target/ashlar"
    echo "ok  $target"
done

for game in $GAMES; do
    [ "$(hash_of "$BUILD/cross/x86_64-linux-musl/ashlar" run "$game" --ticks 200)" = \
        "$(hash_of "$BUILD/ashlar" run "$game" --ticks 200)" ] || fail "$game has another hash with musl"
done
