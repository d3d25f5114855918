#!/bin/sh
# Usage: exports.sh PREPROCESSED-HEADERS OBJECT...
# Prints the linker's version script that exports what the public headers declare, and nothing else.
set -eu

headers=$1
shift
defined=$(${NM:-nm} -gP "$@" | awk '$2 != "U" && $1 ~ /^ash_[^_]/ { print $1 }')

echo '{ global:'
tr -cs 'A-Za-z0-9_' '\n' <"$headers" | sort -u | grep -xF "$defined" | sed 's/$/;/'
echo 'local: *; };'
