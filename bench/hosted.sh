#!/usr/bin/env bash
# Serves 30 s of an encrypted clash to 16 clients on loopback, and prints what the server used. For Linux.
set -eu
ashlar=$(realpath "${1:-build/ashlar}")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

"$ashlar" token --new-key key
"$ashlar" serve clash --port 0 --players 16 --ticks 1860 --token-key-file key >summary 2>log &
server=$!
until address=$(grep -om1 '127.0.0.1:[0-9]*' log); do sleep 0.1; done

for id in $(seq 16); do
    "$ashlar" token --key-file key --client-id "$id" --server "$address" --out "$id.token"
    "$ashlar" join --token "$id.token" >/dev/null 2>&1 &
done
until grep -q 'has started' log; do sleep 0.1; done

before=$(cut -d' ' -f1 "/proc/$server/schedstat")
sleep 30
echo "CPU: $((($(cut -d' ' -f1 "/proc/$server/schedstat") - before) / 30000000)) ms a second"
grep VmHWM "/proc/$server/status"
wait
grep traffic summary
