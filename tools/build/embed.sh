#!/bin/sh
# Usage: embed.sh TABLE FOLDER >FILE.c
# Prints `const ash_page_file TABLE[]`, with every file under FOLDER but C sources, manuals and
# screenshots. Names are relative to FOLDER and in byte order. Each file's data is followed by a NUL
# that its size does not count. It runs no compiled program, so it also works when cross-compiling.
set -eu

table=$1
cd "$2"

files() {
    find . -type f ! -name '*.[ch]' ! -name '*.md' ! -name '*.png' ! -name '.*' ! -name '*~' |
        LC_ALL=C sort
}

echo '/* Made by tools/build/embed.sh. */'
echo '#include "net/inspect/inspect.h"'

index=0
files | while read -r file; do
    index=$((index + 1))
    echo "static const unsigned char file_${index}[] = {"
    od -An -v -tu1 <"$file" | sed 's/[0-9] /&,/g; s/[0-9]$/&,/; s/ //g'
    echo '0};'
done

echo "const ash_page_file ${table}[] = {"
index=0
files | while read -r file; do
    index=$((index + 1))
    echo "    {\"${file#./}\", file_$index, sizeof file_$index - 1},"
done
echo '    {0},'
echo '};'
