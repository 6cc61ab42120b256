#!/usr/bin/env bash
# Tests what CMake makes of a missing, broken or moved part of CUDA. It configures, and builds nothing.
set -euo pipefail

source_dir=$(realpath -- "${BASH_SOURCE[0]%/*}/../..")
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"
unset CAIRN_CUDA CUDACXX CUDAHOSTCXX CUDNN_ROOT

# usage: expect STATUS PATTERN [OPTION...]
expect() {
    local status=0
    cmake -S "$source_dir" -B build -DCAIRN_TESTS=OFF "${@:3}" >log 2>&1 || status=$?
    [[ $status == "$1" && $(tr -s ' \n' ' ' <log) =~ $2 ]] && return
    printf 'line %s: expected status %s and "%s" in:\n' "${BASH_LINENO[0]}" "$1" "$2" && cat log && exit 1
}

printf '#!/bin/sh\necho "host_config.h: error: #error -- unsupported GNU version!"\nexit 1\n' >nvcc
chmod +x nvcc

CAIRN_CUDA=off expect 0 'building for the CPU only: CAIRN_CUDA is OFF'
expect 1 "must be AUTO, ON or OFF, not 'maybe'" -DCAIRN_CUDA=maybe
CUDACXX=$PWD/nvcc expect 0 'CPU only: .*nvcc does not work .*unsupported GNU version.*CUDAHOSTCXX' -DCAIRN_CUDA=AUTO
CUDACXX=$PWD/absent expect 0 'CPU only: .*absent does not work .status: No such file'
CUDACXX=$PWD/nvcc expect 1 'CAIRN_CUDA is ON, but .*unsupported GNU version' -DCAIRN_CUDA=ON

expect 0 'building for' -DCAIRN_CUDA=AUTO
grep -q 'building for the CPU and CUDA' log || { echo "SKIPPED the rest: CUDA is not installed" && exit; }

# As pip lays it out, with no unversioned link.
mkdir -p nvidia/cudnn/{lib,include}
touch nvidia/cudnn/{include/cudnn.h,lib/libcudnn{,_graph,_ops}.so.9}
expect 0 'CPU only: cuDNN .* was not found in CUDNN_ROOT' -DCUDNN_ROOT="$PWD/nvidia"
expect 0 'CPU only: cuDNN in .* lacks libcudnn_cnn.so.9' -DCUDNN_ROOT="$PWD/nvidia/cudnn"
touch nvidia/cudnn/lib/libcudnn_cnn.so.9
expect 0 "building for the CPU and CUDA .* with $PWD/nvidia/cudnn/lib/libcudnn.so.9"
