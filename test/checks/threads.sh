#!/bin/sh
# Every sample game gives one hash on 1, 2 and 7 threads, and ThreadSanitizer finds no race.
. test/checks/common.sh

build BUILD="$BUILD/tsan" CFLAGS='-O1 -g -fsanitize=thread' "$BUILD/tsan/ashlar"
export TSAN_OPTIONS=halt_on_error=1

# Older runtimes cannot start under the address randomisation of newer kernels.
unrandomised="setarch $(uname -m) -R"
$unrandomised true 2>/dev/null || unrandomised=

for game in $GAMES; do
    expected=$(hash_of "$BUILD/ashlar" run "$game" --threads 1)
    for threads in 2 7; do
        [ "$(hash_of "$BUILD/ashlar" run "$game" --threads $threads)" = "$expected" ] ||
            fail "$game differs on $threads threads"
    done

    short=$(hash_of "$BUILD/ashlar" run "$game" --ticks 300)
    [ "$(hash_of $unrandomised "$BUILD/tsan/ashlar" run "$game" --ticks 300 --threads 7)" = "$short" ] ||
        fail "$game under ThreadSanitizer"
    echo "ok  $game $expected"
done

[ "$(hash_of $unrandomised "$BUILD/tsan/ashlar" $BODIES --threads 7)" = "$(hash_of "$BUILD/ashlar" $BODIES)" ] ||
    fail "the bodies under ThreadSanitizer"

for only in base/test_threads base/test_stream planet; do
    $unrandomised $MAKE -s --no-print-directory -j"$JOBS" BUILD="$BUILD/tsan" \
        CFLAGS='-O1 -g -fsanitize=thread' test ONLY=test/sim/$only 2>&1 | tail -n 20 |
        grep ' 0 failed' || fail "test/sim/$only under ThreadSanitizer"
done
