#!/usr/bin/env bash
# Prints the vision transformer's share of the cores' peak, and that of each op. See README.md.
# usage: bench/transformer.sh [BUILD [BATCH [SIZE...]]]
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build/release} batch=${2:-1} sizes=("${@:3}")
((${#sizes[@]})) || sizes=(vits vitl)

cmake --build "$build" --target check_transformer >&2
cc -O2 -march=native -fopenmp -I. bench/peak.c -lm -o "$build/peak"
peak=$("$build/peak")
echo "peak: $peak"
for size in "${sizes[@]}"; do
    echo "$size, 238x518, batch $batch:"
    "$build/tests/check_transformer" "$size" "$batch" "${peak% *}"
done
