#!/bin/sh
# Usage: exports.sh ARCHIVE <PREPROCESSED-HEADERS
# Prints the linker's version script that exports what the public headers declare, and nothing else.
set -eu

defined=$(${NM:-nm} -gP "$1" | awk '$2 != "U" && $1 ~ /^ash_[^_]/ { print $1 }')

echo '{ global:'
tr -cs 'A-Za-z0-9_' '\n' | sort -u | grep -xF "$defined" | sed 's/$/;/'
echo 'local: *; };'
