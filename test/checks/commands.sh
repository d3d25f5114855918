#!/bin/sh
# The reference of the command has a section for each command, whose tables list the flags that the
# command's help does and no others.
. test/checks/common.sh
reference=tools/docs/commands.md

flags_under() {
    awk -v heading="$1" '/^#/ { inside = $0 == heading } inside' "$reference" >"$BUILD/section.md"
    [ -s "$BUILD/section.md" ] || fail "$reference has no \"$1\""

    grep '^| `--' "$BUILD/section.md" | grep -v '` key |' | cut -d'|' -f2 | grep -o -- '--[a-z-]*' || true
    if grep -q '(#match-flags)' "$BUILD/section.md"; then
        flags_under '### Match flags'
    fi
}

for command in $("$BUILD/ashlar" --help | awk '/^$/ { inside = 0 } inside { print $1 } /^Commands:/ { inside = 1 }'); do
    listed=$(flags_under "## $command")
    real=$("$BUILD/ashlar" "$command" --help | awk '/^  --/ { print $1 }' | sort)
    [ "$(echo "$listed" | sort)" = "$real" ] || fail "$reference and \`ashlar $command --help\` differ in:
$(printf '%s\n' "$listed" "$real" | sort | uniq -u)"
done
echo "ok  $reference"
