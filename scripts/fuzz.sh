#!/usr/bin/env bash
# Fuzzes overrides, interpolation and composition under AddressSanitizer and UndefinedBehaviorSanitizer. The corpus and
# any failing input stay in build/fuzz.
# usage: fuzz.sh [SECONDS [LIBFUZZER_FLAG...]]
set -euo pipefail
cd -P -- "${BASH_SOURCE[0]%/*}/.."
root=$PWD
work=$root/build/fuzz
mkdir -p "$work/corpus"

# Clang does not define __SANITIZE_ADDRESS__, by which the arena lets the sanitizer see each allocation.
read -ra libraries < <(pkg-config --cflags --libs yaml-0.1 libcjson)
clang -std=c11 -g -O1 -Wall -Wextra -Werror -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    -I. -D_GNU_SOURCE -D__SANITIZE_ADDRESS__ -DCAIRN_SOURCE_DIR='"."' \
    tests/fuzz/config.c runner/config/*.c core/{arena,error,files,options,random,suggest}.c \
    "${libraries[@]}" -lm -o "$work/config"

cd "$work"
exec ./config -max_total_time="${1:-600}" -max_len=2048 -timeout=25 "${@:2}" corpus "$root/tests/fuzz/seeds"
