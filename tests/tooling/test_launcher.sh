#!/usr/bin/env bash
# Tests ./run in a toy checkout. PATH holds only the basic tools and mocks of cmake, dpkg-query, apt-get, sudo and id.
set -euo pipefail

source_dir=$(realpath -- "${BASH_SOURCE[0]%/*}/../..")
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT

mkdir "$scratch/tools"
for tool in bash cat chmod env find flock grep head md5sum mkdir mv nproc realpath rm sleep sort touch true; do
    ln -s "$(type -P $tool)" "$scratch/tools/"
done

mock() {
    { echo '#!/usr/bin/env bash' && cat; } >"$MOCKS/$1"
    chmod +x "$MOCKS/$1"
}

# The mock compiler turns runner/main.c, a shell script, into the binary. Like the real tools it goes by file times.
set_up() {
    export MOCKS=$scratch/$1/mocks
    checkout="$scratch/$1/my checkout"
    mkdir -p "$MOCKS" "$checkout"/{core,formats,kernels,tasks,models,datasets,optim,runner,packaging,tests}
    cp -r "$source_dir"/{run,scripts,cmake,CMakeLists.txt,cairn.h,cairn} "$checkout"
    cd "$scratch/$1"
    write_main 'echo first'
    touch "$MOCKS"/{calls,missing,during_build}
    mock cmake <<'EOF'
echo "cmake $*" >>"$MOCKS/calls"
cat >/dev/null
if [[ $1 != --build ]]; then
    [[ ! -s $MOCKS/missing ]] || exit 1
    [[ ! -f $4/CMakeCache.txt || $(<"$4/CMakeCache.txt") == "$PWD" ]] || exit 1
    echo "$PWD" >"$4/CMakeCache.txt"
    echo "-- building for the CPU only: nvcc was not found"
    exit
fi
echo "compiler chatter"
code=$(<runner/main.c)
[[ $code != *broken* ]] || { echo "main.c:1: syntax error" && exit 1; }
[[ runner/main.c -nt $2/run ]] || exit 0
source "$MOCKS/during_build"
printf '#!/usr/bin/env bash\n%s\n' "$code" >"$2/run"
chmod +x "$2/run"
sleep 0.02 # file times advance in ticks of a few milliseconds
EOF
    mock dpkg-query <<'EOF'
echo "dpkg-query $*" >>"$MOCKS/calls"
! grep -qx -- "${!#}" "$MOCKS/missing" && echo "install ok installed"
EOF
    mock apt-get <<'EOF'
echo "apt-get $*" >>"$MOCKS/calls"
echo "apt chatter"
[[ $* != *" install "* ]] || : >"$MOCKS/missing"
EOF
    mock id <<<'echo 0'
}

write_main() {
    echo "$1" >"$checkout/runner/main.c"
}

launch() {
    PATH=$MOCKS:$scratch/tools "${launcher:-$checkout/run}" "$@" 2>>stderr
}

expect_equal() {
    [[ $1 == "$2" ]] || { printf 'line %s: got "%s", expected "%s"\n' "${BASH_LINENO[0]}" "$1" "$2" && exit 1; }
}

expect_in() {
    grep -qE -- "$2" "$1" || { printf 'line %s: expected "%s" in:\n' "${BASH_LINENO[0]}" "$2" && cat "$1" && exit 1; }
}

builds() {
    grep -c -- '--build' "$MOCKS/calls"
}

test_the_binary_gets_arguments_stdin_and_folder_through_a_symlink() {
    write_main "printf '[%s]' \"\$@\" \"\$PWD\" \"\$(cat)\"; exit 7"
    ln -s "$checkout/run" link
    expect_equal "$(launcher=./link launch 'a b' '' '*' <<<input || echo " $?")" "[a b][][*][$PWD][input] 7"
}

test_the_binary_replaces_the_launcher_and_holds_no_lock() {
    write_main "flock -n '$checkout/build/lock' true && echo \$\$"
    PATH=$MOCKS:$scratch/tools "$checkout/run" >pid 2>stderr &
    wait
    expect_equal "$(<pid)" $!
}

test_it_builds_only_the_binary_and_only_once() {
    expect_equal "$(launch)" first
    expect_in "$MOCKS/calls" 'CAIRN_TESTS=OFF'
    expect_in "$MOCKS/calls" '--target run '
    : >stderr
    touch "$checkout"/{runner/main.c,tests/new.c}
    expect_equal "$(launch) $(builds) $(<stderr)" "first 1 "
}

test_a_build_says_why_it_has_no_cuda() {
    expect_equal "$(launch)" first
    expect_in stderr '^building for the CPU only: nvcc was not found$'
    touch "$checkout/cmake/new.cmake"
    expect_equal "$(launch) $(builds)" "first 2"
}

test_an_added_removed_or_changed_source_is_built() {
    expect_equal "$(launch)" first
    touch "$checkout/core/new.h"
    expect_equal "$(launch) $(builds)" "first 2"
    rm "$checkout/core/new.h"
    expect_equal "$(launch) $(builds)" "first 3"
    write_main 'echo second'
    expect_equal "$(launch)" second
}

test_a_change_with_an_old_time_is_built() {
    expect_equal "$(launch)" first
    write_main 'echo other'
    touch -d 2001-01-01 "$checkout/runner/main.c"
    expect_equal "$(launch)" other
}

test_an_untouched_checkout_is_not_read_but_any_change_is_seen() {
    mock md5sum <<<"echo md5sum >>\"\$MOCKS/calls\"; exec '$scratch/tools/md5sum' \"\$@\""
    local change changes=('mv core/a.h core/b.h' 'echo >>core/b.h; touch -d 2001-01-01 core/b.h')
    touch "$checkout/core/a.h"
    expect_equal "$(launch)" first
    for change in "${changes[@]}"; do
        sleep 2.1 # until then, a source counts as just changed
        launch >/dev/null
        : >"$MOCKS/calls"
        expect_equal "$(launch) $(<"$MOCKS/calls")" "first "
        (cd "$checkout" && eval "$change")
        expect_equal "$(launch) $(builds)" "first 1"
    done
}

test_a_change_during_the_build_is_built() {
    echo "echo 'echo later' >runner/main.c; sleep 0.02; : >'$MOCKS/during_build'" >"$MOCKS/during_build"
    expect_equal "$(launch)" later
}

test_a_moved_checkout_is_built_afresh() {
    expect_equal "$(launch)" first
    mv "$checkout" moved
    expect_equal "$(launcher=moved/run launch) $(builds)" "first 2"
}

test_a_failed_build_shows_why_and_never_runs_the_old_binary() {
    expect_equal "$(launch)" first
    write_main broken
    expect_equal "$(launch || echo $?) $(launch || echo $?) $(builds)" "1 1 3"
    expect_in stderr 'main.c:1: syntax error'
    write_main 'echo mended'
    expect_equal "$(launch)" mended
}

test_an_interrupted_build_is_retried() {
    echo "kill -KILL \$PPID; exit" >"$MOCKS/during_build"
    expect_equal "$(launch || echo stopped)" stopped
    : >"$MOCKS/during_build"
    expect_equal "$(launch)" first
}

test_launchers_at_once_share_one_build() {
    echo 'sleep 0.2' >"$MOCKS/during_build"
    expect_equal "$(for _ in 1 2 3 4; do launch & done | grep -c first) $(builds)" "4 1"
}

test_no_package_is_asked_about_if_cmake_finds_everything() {
    expect_equal "$(launch)" first
    expect_equal "$(grep -vc ^cmake "$MOCKS/calls")" 0
}

test_root_installs_just_what_is_missing() {
    printf '%s\n' libyaml-dev libdnnl-dev libcmocka-dev >"$MOCKS/missing"
    expect_equal "$(launch)" first
    expect_in stderr '^installing libyaml-dev libdnnl-dev$'
    expect_in "$MOCKS/calls" '^apt-get .* install .*recommends libyaml-dev libdnnl-dev$'
}

test_a_user_installs_through_sudo() {
    echo libpng-dev >"$MOCKS/missing"
    mock id <<<'echo 1000'
    mock sudo <<'EOF'
echo "sudo $*" >>"$MOCKS/calls"
[[ $1 == -n ]] || "$@"
EOF
    expect_equal "$(launch)" first
    expect_in "$MOCKS/calls" '^sudo .* install .* libpng-dev$'
}

test_a_user_without_the_right_is_given_the_command() {
    echo cmake >"$MOCKS/missing"
    rm "$MOCKS/cmake"
    mock id <<<'echo 1000'
    mock sudo <<<'exit 1'
    expect_equal "$(launch || echo $?) $(grep -c ^apt-get "$MOCKS/calls")" "1 0"
    expect_in stderr 'sudo apt-get install -y cmake$'
}

test_a_system_without_apt_is_given_the_list() {
    echo libpng-dev >"$MOCKS/missing"
    rm "$MOCKS"/{apt-get,dpkg-query}
    expect_equal "$(launch || echo $?)" 1
    expect_in stderr 'Debian packages: gcc .*libpng-dev'
}

for name in $(compgen -A function test_); do
    echo "$name"
    (
        set_up "$name"
        "$name"
    ) </dev/null
done
