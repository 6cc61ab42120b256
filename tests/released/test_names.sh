#!/usr/bin/env bash
# Every command, flag, key, choice and config in names.txt was released, and must still be there. With `add`, it adds
# the program's new ones to that file instead.
# usage: test_names.sh PROGRAM [add]
set -euo pipefail
export LC_ALL=C

program=$1
released=$(dirname -- "$0")/names.txt

commands_and_flags() {
    local command
    for command in $("$program" --help | sed -nE '/^commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
        echo "run $command"
        "$program" "$command" --help |
            sed -nE "/^flags:/,/^$/{s/^  (-[a-z]+), (--[a-z-]+).*/run $command \1\nrun $command \2/p;t;s/^  (--[a-z-]+).*/run $command \1/p}"
    done
}

# "model=odtformer model.loss" for each key, and "model=odtformer model.loss=bce" for each of its fixed choices.
keys_of() {
    "$program" list "$@" | awk -v owner="${2:+$1=$2 }" '/^  [a-z]/ {
        key = substr($1, 1, index($1, "=") - 1)
        print owner key
        if (match($0, /\([^ ]+\|[^ ]+\)$/) && split(substr($0, RSTART + 1, RLENGTH - 2), choices, "|"))
            for (i in choices) print owner key "=" choices[i]
    }'
}

keys() {
    local group name
    "$program" config | sed -nE 's/^([a-z]+):.*/\1/p' # those at the root, of which `plugins` has no table
    "$program" list | awk '!NF { done = 1 } done { next } /^ / { print group, $1; next } { group = $1 } NF > 1 { print group }' |
        while read -r group name; do
            keys_of "$group" ${name:+"$name"}
        done
}

# The files in tuned/ and family/ are chosen by other files, not by users.
configs() {
    "$program" list | tr -d , |
        awk '/^config groups/ { on = 1; next } on && $1 !~ /^(tuned|family)/ { for (i = 2; i <= NF; i++) print $1 "=" $i }'
}

present=$({ commands_and_flags && keys && configs; } | sort -u)
if [[ ${2-} == add ]]; then
    sort -u -o "$released" "$released" - <<<"$present"
    exit
fi
[[ -s $released ]]
gone=$(comm -13 - <(sort "$released") <<<"$present")
[[ -z $gone ]] || { printf 'these were released, and must keep working:\n%s\n' "$gone" && exit 1; }
