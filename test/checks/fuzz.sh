#!/bin/sh
# Usage: fuzz.sh SECONDS PROGRAM
# Runs one libFuzzer target from its seeds. With 0 seconds it runs each seed once. Copy a finding
# into the target's seeds once it is fixed, and CI keeps trying it.
set -u

seconds=$1
program=$2
name=${program##*/fuzz_}
limit="-max_total_time=$seconds"
[ "$seconds" -gt 0 ] || limit=-runs=0

mkdir -p "$program.corpus"
if "$program" "$limit" -timeout=10 -rss_limit_mb=2048 -artifact_prefix="$program-" \
    "$program.corpus" "test/fuzz/seeds/$name" >"$program.log" 2>&1; then
    printf 'ok      %-14s %s\n' "$name" "$(grep '^Done' "$program.log")"
else
    tail -n 40 "$program.log"
    printf 'FAILED  %s\n' "$name"
    exit 1
fi
