#!/bin/sh
# Usage: embed.sh FILE...
# Prints the C source of the table in tools/embedded.h. It needs only od and sed, so it works
# unchanged when cross-compiling.
set -eu

echo '/* Made by tools/embed.sh. */'
echo '#include "tools/embedded.h"'

index=0
for file in "$@"; do
    bytes=$(od -An -v -tu1 <"$file")
    echo "static const unsigned char file_$index[] = {"
    echo "$bytes" | sed 's/[0-9] /&,/g; s/[0-9]$/&,/; s/ //g'
    echo '0};'
    index=$((index + 1))
done

echo 'const embedded_file embedded_files[] = {'
index=0
for file in "$@"; do
    echo "    {\"$file\", file_$index, sizeof file_$index - 1},"
    index=$((index + 1))
done
echo '    {0},'
echo '};'
