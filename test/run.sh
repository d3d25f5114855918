#!/bin/sh
# Usage: run.sh BUILD PROGRAM...
# Runs each program with an empty folder in SCRATCH, and shows the output of those that fail.
# A program that is not a cmocka one, such as an example, counts as one test.
set -u

build=$1
shift
passed=0
failed=0

for program in "$@"; do
    export SCRATCH="$program.scratch"
    rm -rf "$SCRATCH"
    mkdir -p "$SCRATCH"

    "$program" >"$program.log" 2>&1 </dev/null
    status=$?
    good=$(grep -c '^\[ *OK *\]' "$program.log")

    if [ "$status" -eq 0 ]; then
        [ "$good" -gt 0 ] || good=1
        printf 'ok    %4d  %s\n' "$good" "${program#"$build"/}"
        rm -rf "$SCRATCH"
    else
        grep -v -e '^\[ *OK *\]' "$program.log" | tail -n 80
        printf 'FAILED      %s\n' "${program#"$build"/}"
        failed=$((failed + 1))
    fi
    passed=$((passed + good))
done

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
