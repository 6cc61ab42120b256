# shellcheck shell=bash
# What the tests of plug-ins share. Each is given the program, and works in a folder of its own.
set -euo pipefail

program=$(realpath -- "$1")
root=$(realpath -- "${BASH_SOURCE[0]%/*}/../..")
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"
export OMP_NUM_THREADS=1

run() {
    "$program" "$@"
}

fail() {
    printf 'line %s: %s\n' "${BASH_LINENO[-3]}" "$1" >&2
    exit 1
}

# usage: exits STATUS PATTERN COMMAND...
exits() {
    local status=0
    output=$("${@:3}" 2>&1) || status=$?
    ((status == $1)) || fail "${*:3} exited with $status:"$'\n'"$output"
    [[ $output =~ $2 ]] || fail "expected \"$2\" in:"$'\n'"$output"
}

# usage: compile NAME SOURCE [FLAG...], which makes libNAME.so. The program itself supplies Cairn's functions.
compile() {
    "${CC:-cc}" -std=c11 -Wall -Wextra -Werror -shared -fPIC -I"$root" -o "lib$1.so" "${@:2}" -lm
}

# usage: template KIND NAME [SED_SCRIPT], which makes libNAME.so from a template of `run new`.
template() {
    sed "s/@NAME@/$2/; ${3-}" "$root/runner/templates/$1.c" >"$2.c"
    compile "$2" "$2.c" -Wno-unused
}

# usage: curve LOGDIR SPLIT NAME, and likewise for its last and first values
curve() {
    grep -oP "\"split\":\"$2\".*\"$3\":\K[^,}]+" "$1/metrics.jsonl"
}

metric() {
    curve "$@" | tail -n 1
}

first_metric() {
    curve "$@" | sed -n 1p
}

# usage: holds CONDITION, on numbers
holds() {
    awk "BEGIN { exit !($1) }" || fail "expected $1"
}
