#!/bin/sh
# Every C or C++ example in a manual compiles, and runs if it has a main. The tutorial shows its real
# sources and output. Every link leads somewhere.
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

# The tutorial is followed as a reader would follow it, in an empty folder beside a checkout. A block
# that is fenced as "c file=NAME" is appended to that file. In a "console" block, each line after "$ "
# is run, and must print the lines below it. The files must end up as those in tools/docs/examples.
mkdir -p "$scratch/tanks" "$scratch/ashlar/build"
ln -s "$PWD/ecs" "$PWD/sim" "$PWD/net" "$PWD/tools" "$scratch/ashlar"
cp "$BUILD/libashlar.a" "$scratch/ashlar/build"

awk -v expected="$scratch/expected" '
    /^```/ && block { if (block == "file") print "END_OF_BLOCK"; block = ""; next }
    /^```.* file=/ { block = "file"; print "cat >>" substr($2, 6) " <<\\END_OF_BLOCK"; next }
    /^```console$/ { block = "console"; next }
    block == "file" { print }
    block == "console" { print >expected }
    block == "console" && /^\$ / {
        print "cat <<\\END_OF_BLOCK\n" $0 "\nEND_OF_BLOCK"
        print substr($0, 3) " || echo exit status $?"
    }' tools/docs/tutorial.md >"$scratch/reader.sh"

(unset MAKEFLAGS MAKELEVEL && cd "$scratch/tanks" && sh ../reader.sh >../printed 2>&1 </dev/null)
diff -u "$scratch/expected" "$scratch/printed" || fail "the tutorial's commands print something else"
for source in tools/docs/examples/*; do
    diff -uB "$scratch/tanks/${source##*/}" "$source" || fail "the tutorial differs from $source"
done
echo "ok  the tutorial"

anchors_in() {
    sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

for manual in $manuals; do
    for link in $(grep -o '\]([^): ]*)' "$manual" | sed 's/^](//; s/)$//'); do
        case $link in
        \#*) target=$manual ;;
        *) target=$(dirname "$manual")/${link%%#*} ;;
        esac

        [ -e "$target" ] && { [ "$link" = "${link#*#}" ] || anchors_in "$target" | grep -qx -- "${link#*#}"; } ||
            fail "$manual links to $link"
    done
done
echo "ok  links"
