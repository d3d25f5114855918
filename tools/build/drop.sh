#!/bin/sh
# Usage: drop.sh FOLDER "MODULE..." "PUBLIC-HEADER..." OBJECT-FOLDER OBJECT...
# Copies to FOLDER all of ecs/, and the files that the modules need. A source needs the headers that
# it includes and the sources that define what it uses. A public header needs the sources of all
# that it declares, so that whatever a drop shows also links.
set -eu

folder=$1 modules=$2 headers=$3 objects=$4
shift 4

${NM:-nm} -gPA "$@" | awk -v folder="$folder" -v modules="$modules" -v headers="$headers" \
    -v objects="$objects/" -v ecs="$(echo ecs/*.[ch])" '
    function folder_of(path) {
        sub(/[^\/]*$/, "", path)
        return path
    }

    function exists(path,    line, found) {
        found = (getline line <path) >= 0
        close(path)
        return found
    }

    # An include is relative to its own file, or else to the top.
    function resolve(file, name,    path) {
        path = folder_of(file) name
        while (sub(/[^\/.]+\/\.\.\//, "", path)) {}
        return exists(path) ? path : name
    }

    function need(file) {
        if (!(file in needed)) queue[needed[file] = ++queued] = file
    }

    function need_definitions(text,    count, word, i) {
        count = split(text, word, /[^A-Za-z0-9_]+/)
        for (i = 1; i <= count; i++) {
            if (word[i] ~ /^ASH_(DECLARE|STRUCT)$/) word[i + 1] = word[i + 1] "_component"
            if (word[i] in home) need(home[word[i]])
        }
    }

    # Includes become relative, so that the drop compiles with no include path.
    function copy(file,    target, up, line, part, in_comment) {
        target = (file in placed) ? placed[file] : file
        up = folder_of(target)
        gsub(/[^\/]+/, "..", up)
        if (!made[folder_of(target)]++) system("mkdir -p \"" folder "/" folder_of(target) "\"")

        while ((getline line <file) > 0) {
            if (line ~ /^#include "/ && split(line, part, "\"")) {
                need(resolve(file, part[2]))
                if (resolve(file, part[2]) == part[2]) line = "#include \"" up part[2] "\"" part[3]
            }
            print line >(folder "/" target)

            if (file in public) {
                if (in_comment) line = "/*" line
                gsub(/\/\*([^*]|\*[^\/])*\*\//, "", line)
                in_comment = sub(/\/\*.*/, "", line)
                need_definitions(line)
            }
        }
        close(file)
        close(folder "/" target)
        need_definitions(uses[file])
    }

    # A name is the end of a path. Where two headers end alike, the one in sim/ is meant.
    function header_named(name,    i, path) {
        sub(/\.h$/, "", name)
        for (i = 1; i <= header_count; i++) {
            path = "/" header[i]
            if (substr(path, length(path) - length(name) - 2) != "/" name ".h") continue
            if (header[i] !~ /^net\/sim\// || !exists_in_sim(name)) return header[i]
        }
    }

    function refuse(cause,    names) {
        names = headers
        gsub(/\.h/, "", names)
        print cause " Set MODULES to some of these, or to the ends of their paths:\n" names | "fold -s >&2"
        exit 1
    }

    function exists_in_sim(name) {
        return name !~ /\// && headers ~ ("(^| )sim/[a-z]+/" name "\\.h")
    }

    {
        source = substr($1, length(objects) + 1)
        sub(/o:$/, "c", source)
        sub(/^_/, "", $2)
    }
    source !~ /^(ecs|sim|net)\// { placed[source] = "net/inspect/page.c" }
    $3 == "U" { uses[source] = uses[source] " " $2; next }
    $2 ~ /^ash_/ { home[$2] = source }

    END {
        header_count = split(headers, header, " ")
        for (i = 1; i <= header_count; i++) public[header[i]]

        gsub(/,/, " ", modules)
        count = split(modules, module, " ")
        if (count == 0) refuse("No module is given.")
        for (i = 1; i <= count; i++) {
            if (!header_named(module[i])) refuse("No module is named \"" module[i] "\".")
            need(header_named(module[i]))
        }

        system("rm -rf \"" folder "\"")
        count = split(ecs, module, " ")
        for (i = 1; i <= count; i++) need(module[i])
        for (done = 1; done <= queued; done++) copy(queue[done])
        print "Wrote " queued " files to " folder ". Compile every .c file there with -ffp-contract=off."
    }'
