#!/usr/bin/env bash
# Brings build/release up to date: the binary alone, or the tests too. It installs packages only if CMake misses one.
# usage: [CAIRN_WERROR=ON] build.sh run|tests
set -euo pipefail

purpose=$1
cd -P -- "${BASH_SOURCE[0]%/*}/.."
build=build/release
log=build/release.log
inputs=(CMakeLists.txt cmake cairn.h cairn core formats kernels tasks models datasets optim runner packaging)

# The checkout's path, then a checksum of each source. Contents decide, since files can arrive with old times.
fingerprint() {
    echo "$PWD"
    find "${inputs[@]}" "$@" -type f ! -name '.*' -exec md5sum -- {} + | LC_ALL=C sort
}

# `checked` is older than the last comparison that succeeded. Unlike a file's usual time, the time of its last change of
# status cannot be set back, so while none is later, the sources need not be read.
is_untouched() {
    local checkout
    [[ -f $build/checked ]] && read -r checkout <$build/built && [[ $checkout == "$PWD" ]] &&
        [[ -z $(find "${inputs[@]}" -cnewer $build/checked -print -quit) ]]
}

# By the file system's own clock, which may tick only once a second. A checkout may be read-only.
stamp() {
    { touch "$1" && touch -r "$1" -d '-2 seconds' "$1"; } 2>/dev/null
}

is_current() {
    [[ $purpose == run && -x $build/run && -f $build/built ]] || return
    is_untouched && return
    stamp $build/checking.$$
    if [[ $(<$build/built) != "$(fingerprint)" ]]; then
        rm -f $build/checking.$$
        return 1
    fi
    [[ ! -f $build/checking.$$ ]] || mv $build/checking.$$ $build/checked
}

# CMake's files hold absolute paths.
forget_another_checkout() {
    [[ -f $build/attempted && $(head -n 1 $build/attempted) == "$PWD" ]] || rm -rf $build
    mkdir -p $build
}

# The build tool goes by times, so it would miss a source that changed but is older than what was made from it.
touch_backdated_sources() {
    local file
    [[ -f $build/attempted ]] || return 0
    while read -r _ file; do
        [[ -z $(find $build -type f -newer "$file" -print -quit) ]] || touch -c -- "$file"
    done < <(grep -vxFf $build/attempted <<<"$1")
}

configure() {
    local tests=OFF generator="Unix Makefiles"
    [[ $purpose == run ]] || tests=ON
    ! command -v ninja >/dev/null || generator=Ninja
    CMAKE_GENERATOR=$generator cmake -S . -B $build -DCAIRN_TESTS=$tests -DCAIRN_WERROR="${CAIRN_WERROR:-OFF}" >$log 2>&1 && return
    rm -f $build/CMakeCache.txt # it remembers what it did not find
    return 1
}

compile() {
    local target=run jobs
    [[ $purpose == run ]] || target=all
    jobs=$(env -u OMP_NUM_THREADS nproc)
    local command=(cmake --build "$build" --target "$target" --parallel "$jobs")
    if [[ -t 2 ]]; then
        : >$log
        "${command[@]}" >&2
    else
        "${command[@]}" >$log 2>&1
    fi
}

fail() {
    cat $log >&2
    rm -f $build/CMakeCache.txt # so that the next try notices a library that has gone
    echo "error: Cairn could not be built" >&2
    exit 1
}

# `attempted` is what the objects may have been made from. `built` exists only while the binary matches it.
build_once() {
    local sources
    sources=$(fingerprint tests)
    rm -f $build/built $build/checked
    touch_backdated_sources "$sources"
    echo "$sources" >$build/attempted
    if ! configure; then
        scripts/packages.sh "$purpose" || { echo "  what CMake missed is in $PWD/$log" >&2 && exit 1; }
        configure || fail
    fi
    grep -oE 'building (for|without) .*' $log >&2 || true # with CUDA or why not, and what is left out
    compile || fail
    [[ $sources != "$(fingerprint tests)" ]] || grep -v '^[0-9a-f]*  tests/' <<<"$sources" >$build/built
}

is_current && exit

mkdir -p build
exec 9>build/lock
flock -n 9 || { echo "waiting for another build" >&2 && flock 9; }
is_current && exit

echo "building Cairn in $PWD/$build" >&2
forget_another_checkout
build_once
until [[ -f $build/built ]]; do
    echo "a source changed meanwhile; building again" >&2
    build_once
done
