#!/bin/sh
# Every C or C++ example in a manual compiles, and runs if it has a main. Every link leads to a file.
. test/checks/common.sh
scratch=$(scratch_folder manuals)
manuals=$(git ls-files '*.md')

awk -v scratch="$scratch" '
    /^```/ && file { close(file); file = ""; next }
    /^```c(pp)?$/ {
        name = FILENAME
        gsub(/[\/.]/, "_", name)
        file = scratch "/" name "_" FNR "." substr($0, 4)
        print "#line " FNR + 1 " \"" FILENAME "\"" >file
        next
    }
    file { print >file }' $manuals

flags="-std=c11 -I. -ffp-contract=off -Wall -Wextra -Wpedantic -Werror -Wno-unused-function"
for example in "$scratch"/*.c; do
    if grep -q '^int main(' "$example"; then
        cc $flags "$example" "$BUILD/libashlar.a" -lm -pthread -o "${example%.c}"
        (cd "$scratch" && timeout 20 "${example%.c}" >/dev/null </dev/null) || fail "$(head -n 1 "$example")"
    else
        cc $flags -fsyntax-only "$example"
    fi
done
c++ -std=c++17 -I. -Wall -Wextra -Wpedantic -Werror -fsyntax-only "$scratch"/*.cpp
echo "ok  $(ls "$scratch"/*.c "$scratch"/*.cpp | wc -l) examples"

cpp="c++ -std=c++17 -I. -Wall -Wextra -Wpedantic -Werror test/checks/macros.cpp"
$cpp "$BUILD/libashlar.a" -o "$scratch/macros"
"$scratch/macros" || fail "the macros, from C++"
! $cpp -fsyntax-only -DKEEP_A_TEMPORARY 2>/dev/null || fail "C++ can keep a value that dangles"
! $cpp -fsyntax-only -DLIST_TWO_TEXTS 2>/dev/null || fail "C++ takes two texts for one"
echo "ok  C++"

for manual in $manuals; do
    for link in $(grep -o '\]([^)#:][^):]*)' "$manual" | sed 's/^](//; s/[#)].*//'); do
        [ -e "$(dirname "$manual")/$link" ] || fail "$manual links to $link"
    done
done
echo "ok  links"
