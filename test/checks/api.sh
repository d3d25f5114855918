#!/bin/sh
# Prints each public declaration on a line: functions, macros, constants, and struct members with
# their positions. Parameter names are kept, since the headers' comments refer to them.
set -eu

for header in $PUBLIC_HEADERS; do
    # Comments go, and continued lines are joined.
    sed -e ':join' -e '/\\$/{N;s/\\\n//;b join' -e '}' "$header" |
        gcc -x c -w -fpreprocessed -dD -E -P - | awk -v header="$header" '
        function show(text) {
            gsub(/[ \t]+/, " ", text)
            gsub(/^ | $/, "", text)
            gsub(/\( /, "(", text)
            if (text != "" && text !~ /(ash|ASH)__/) print header ": " text
        }

        /^#ifdef __cplusplus/ { for_cpp = 1; next }
        /^#(else|endif)/ { for_cpp = 0; next }
        for_cpp { next }
        /^#define/ {
            match($0, /^#define [A-Za-z_0-9]+(\([^)]*\))?/)
            if ($2 !~ /_H$/) show(substr($0, 1, RLENGTH))
        }
        /^#/ { next }
        { source = source " " $0 }

        END {
            for (i = 1; i <= length(source); i++) {
                letter = substr(source, i, 1)
                in_enum = depth > 0 && scope[depth] ~ /enum/

                if (letter == "{" && (in_body || text ~ /\) *$/)) {
                    if (!in_body++) show(text)
                } else if (in_body) {
                    in_body -= letter == "}"
                    text = ""
                } else if (letter == "{") {
                    scope[++depth] = text
                    position[depth] = 0
                    text = ""
                } else if (letter == ";" || letter == "}" || (letter == "," && in_enum)) {
                    if (depth == 0) show(text)
                    else if (in_enum && text ~ /=/) show("constant " text)
                    else if (text ~ /[a-zA-Z]/) show(scope[depth] " [" position[depth]++ "] " text)
                    depth -= letter == "}"
                    text = ""
                } else {
                    text = text letter
                }
            }
        }'
done | LC_ALL=C sort -u
