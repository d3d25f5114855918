# What the checks share. They run from the top of the checkout, through test/checks.mk.
set -eu

GAMES="canyon clash siege skirmish arena"

# Rigid bodies that drive, ram and tumble among hills and walls.
BODIES="run test/checks/bodies/scene.json --ticks 400"
PLANET="run test/checks/bodies/planet.json --ticks 400"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Gives an empty folder, as an absolute path.
scratch_folder() {
    rm -rf "$BUILD/checks/$1"
    mkdir -p "$BUILD/checks/$1"
    (cd "$BUILD/checks/$1" && pwd)
}

# Runs a command with --json, and prints the state hash that it reports.
hash_of() {
    result=$("$@" --json) || fail "$*"
    echo "$result" | sed -n 's/.*"hash": *"\([0-9a-f]\{16\}\)".*/\1/p' | grep . || fail "no hash from $*"
}

build() {
    $MAKE -s --no-print-directory -j"$JOBS" "$@" 2>"$BUILD/last-build.log" ||
        fail "make $*: $(grep -v '^  cc ' "$BUILD/last-build.log")"
}
