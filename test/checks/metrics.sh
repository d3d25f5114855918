#!/bin/sh
# Prometheus's own checker accepts the metrics of a match that has a client and has refused another.
. test/checks/common.sh
scratch=$(scratch_folder metrics)
export ASHLAR_HOME="$scratch"

# Usage: await FILE PATTERN   Prints the number that ends the first match.
await() {
    for _ in $(seq 600); do
        grep -oE "$2" "$1" | grep -oE '[0-9]+$' && return
        sleep 0.1
    done
    fail "no \"$2\" in $1"
}

echo secret >"$scratch/password"
"$BUILD/ashlar" serve arena --port 0 --metrics-port 0 --endless --password-file "$scratch/password" \
    >/dev/null 2>"$scratch/log" &
server=$!
trap 'kill $server' EXIT

port=$(await "$scratch/log" 'on 127.0.0.1:[0-9]+')
metrics=$(await "$scratch/log" 'TCP port [0-9]+')
"$BUILD/ashlar" join "127.0.0.1:$port" 2>/dev/null && fail "a client joined with no password"
"$BUILD/ashlar" join "127.0.0.1:$port" --password-file "$scratch/password" >/dev/null 2>"$scratch/join" &
await "$scratch/join" 'as player [0-9]+' >/dev/null

curl -fsS --noproxy '*' "http://127.0.0.1:$metrics/metrics" >"$scratch/metrics"
grep -q '^ashlar_refusals_total{cause="wrong_password"}' "$scratch/metrics" || fail "no refusal is counted"
promtool check metrics <"$scratch/metrics"
echo "ok  promtool accepts the metrics"
