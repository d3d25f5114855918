#!/bin/sh
# Every sample game gives one hash on every platform, and each platform's save is, byte for byte,
# the save that all of them then load and play to that same end. Their recordings are equal too.
# On Debian this needs:
#     clang lld qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross wasi-libc
#     libclang-rt-14-dev-wasm32 nodejs gcc-mingw-w64-x86-64-win32 wine wine64
. test/checks/common.sh
scratch=$(scratch_folder platforms)
folder=$BUILD/platforms
save_tick=200
MESH="planet --seed 3 --eye 30000000,1,2 --obj"
limit="--ticks ${PLATFORM_TICKS:-2600}" # The end of the short games. Under an emulator, the long ones take minutes.

export WINEDEBUG=-all WINEPREFIX="$scratch/../wine" WINEDLLOVERRIDES='mscoree,mshtml='
llvm_ar=$(command -v llvm-ar || clang -print-prog-name=llvm-ar)

# Usage: check_platform NAME RUNNER PROGRAM MAKE-ARGUMENT...
check_platform() {
    name=$1 runner=$2 program=$folder/$1/$3
    shift 3
    build BUILD="$folder/$name" "$@" "$program"

    for game in $GAMES; do
        save=$BUILD/checks/platforms/$game-$name.save
        hash_of $runner "$program" run "$game" --ticks $save_tick --save "$save" >/dev/null
        cmp "$save" "$scratch/$game.save" || fail "$game: the save from $name is different"

        recording=$BUILD/checks/platforms/$game-$name.recording
        hash_of $runner "$program" run "$game" $limit --record "$recording" >/dev/null
        cmp "$recording" "$scratch/$game.recording" || fail "$game: the recording from $name is different"

        [ "$(hash_of $runner "$program" run $limit --load "$BUILD/checks/platforms/$game.save")" = "$(cat "$scratch/$game.hash")" ] ||
            fail "$game ends with another hash on $name"
    done
    [ "$(hash_of $runner "$program" $BODIES)" = "$(hash_of "$BUILD/ashlar" $BODIES)" ] ||
        fail "the bodies end with another hash on $name"
    [ "$(hash_of $runner "$program" $PLANET)" = "$(hash_of "$BUILD/ashlar" $PLANET)" ] ||
        fail "the drive on a planet ends with another hash on $name"

    $runner "$program" $MESH "$BUILD/checks/platforms/$name.obj" 2>/dev/null
    cmp "$scratch/$name.obj" "$scratch/planet.obj" || fail "the planet's mesh from $name is different"
    echo "ok  $name"
}

# Usage: check_told MESSAGE RUNNER COMPILER FLAG...
# A build with these flags must stop with the message: as it compiles, or else as it starts.
check_told() {
    message=$1 runner=$2
    shift 2
    if "$@" -I. test/checks/floats.c ecs/*.c sim/base/maths.c sim/base/motion.c -lm \
        -o "$scratch/floats" 2>"$scratch/floats.log" &&
        $runner "$scratch/floats" 2>"$scratch/floats.log"; then
        fail "a build with $* is not told"
    fi
    grep -q "$message" "$scratch/floats.log" || fail "$*: $(cat "$scratch/floats.log")"
    echo "ok  told of $*"
}

check_told "not deterministic under fast-math" "" gcc -O2 -ffast-math
check_told "not deterministic under fast-math" "" clang -Ofast
# Every ARM64 processor has the instruction, so this does not depend on the one that tests.
check_told "uses fused multiply-add" qemu-aarch64 aarch64-linux-gnu-gcc -O2 -static \
    -ffp-contract=fast

for game in $GAMES; do
    hash_of "$BUILD/ashlar" run "$game" $limit --record "$scratch/$game.recording" >"$scratch/$game.hash"
    hash_of "$BUILD/ashlar" run "$game" --ticks $save_tick --save "$scratch/$game.save" >/dev/null
    echo "$game $(cat "$scratch/$game.hash")"
done

"$BUILD/ashlar" $MESH "$scratch/planet.obj" 2>/dev/null

check_platform gcc-O0 "" ashlar CC=gcc CFLAGS='-O0 -Werror'
check_platform gcc-O3-native "" ashlar CC=gcc CFLAGS='-O3 -march=native'
check_platform clang-O3 "" ashlar CC=clang CFLAGS='-O3 -Werror'
check_platform aarch64 qemu-aarch64 ashlar CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
    CFLAGS=-O2 LDFLAGS=-static

# Node 20 can crash if it collects garbage during a fast call to WASI.
check_platform wasm32 "node --no-warnings --no-turbo-fast-api-calls test/checks/wasi.mjs" ashlar AR="$llvm_ar" \
    CC='clang --target=wasm32-wasi' CFLAGS=-O2
check_platform windows wine ashlar.exe CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar \
    CFLAGS=-O2
