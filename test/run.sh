#!/bin/sh
# Usage: run.sh BUILD PROGRAM...
# Runs the programs, JOBS at a time, each with an empty folder in SCRATCH, and shows the output of those
# that fail.
# A program that is not a cmocka one, such as an example, counts as one test.
set -u

build=$1
shift
passed=0
failed=0

printf '%s\n' "$@" | xargs -P "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" -n 1 sh -c '
    export SCRATCH="$0.scratch"
    rm -rf "$SCRATCH" "$0.passed"
    mkdir -p "$SCRATCH"
    "$0" >"$0.log" 2>&1 </dev/null && : >"$0.passed"
    exit 0'

for program in "$@"; do
    good=$(grep -c '^\[ *OK *\]' "$program.log")

    if [ -e "$program.passed" ]; then
        grep -q '^\[=====' "$program.log" || good=1
        printf 'ok    %4d  %s\n' "$good" "${program#"$build"/}"
        rm -rf "$program.scratch"
    else
        grep -v -e '^\[ *OK *\]' "$program.log" | tail -n 80
        printf 'FAILED      %s\n' "${program#"$build"/}"
        failed=$((failed + 1))
    fi
    passed=$((passed + good))
done

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
