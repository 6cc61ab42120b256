#!/usr/bin/env bash
# Runs the libFuzzer target tests/fuzz/NAME.c, or each of them, for SECONDS under AddressSanitizer and
# UndefinedBehaviorSanitizer. Its corpus and any failing input stay in build/fuzz/work/NAME.
# usage: fuzz.sh [NAME|all [SECONDS [LIBFUZZER_FLAG...]]]
set -euo pipefail
cd -P -- "${BASH_SOURCE[0]%/*}/.."
root=$PWD

mapfile -t names < <(basename -s .c tests/fuzz/*.c)
if [[ ${1:-all} != all ]]; then
    [[ -f tests/fuzz/$1.c ]] || { echo "error: there is no target '$1'; choose from: all ${names[*]}" >&2 && exit 2; }
    names=("$1")
fi

CC=clang cmake -S . -B build/fuzz -G Ninja --log-level=WARNING \
    -DCAIRN_FUZZ=ON -DCAIRN_SANITIZE=ON -DCAIRN_WERROR=ON -DCAIRN_CUDA=OFF
ninja -C build/fuzz -j "$(nproc)" --quiet "${names[@]/#/fuzz_}"

failed=()
for name in "${names[@]}"; do
    echo "fuzzing $name"
    mkdir -p "build/fuzz/work/$name/corpus"
    env -C "build/fuzz/work/$name" "$root/build/fuzz/tests/fuzz/fuzz_$name" \
        -max_total_time="${2:-300}" -max_len=4096 -timeout=25 "${@:3}" corpus "$root/tests/fuzz/seeds/$name" ||
        failed+=("$name")
done
((${#failed[@]} == 0)) || { echo "failed: ${failed[*]}" >&2 && exit 1; }
