#!/bin/sh
# Every sample game passes the sync test from start to end, with the hash of a plain run, and its
# recording plays back to that hash.
. test/checks/common.sh
scratch=$(scratch_folder games)

limit=${SYNC_TICKS:+--ticks $SYNC_TICKS} # The long missions take minutes under the sync test.

check_game() {
    plain=$(hash_of "$BUILD/ashlar" run "$1" --record "$scratch/$1.recording")
    [ "$(hash_of "$BUILD/ashlar" replay "$scratch/$1.recording")" = "$plain" ] || fail "$1: replay"
    [ "$(hash_of "$BUILD/ashlar" run "$1" $limit --sync-test)" = "$(hash_of "$BUILD/ashlar" run "$1" $limit)" ] ||
        fail "$1: sync test"
    echo "ok  $1 $plain"
}

jobs=
for game in $GAMES; do
    check_game "$game" &
    jobs="$jobs $!"
done

status=0
for job in $jobs; do
    wait "$job" || status=1
done
exit "$status"
