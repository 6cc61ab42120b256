#!/usr/bin/env bash
# Tests gpu_check.sh in a toy checkout, where one mock stands for every tool, and its jobs on real processes.
set -euo pipefail

source_dir=$(realpath -- "${BASH_SOURCE[0]%/*}/../..")
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT

# The mock records its call, and then does what the test has put into the file `behaviour`.
set_up() {
    export MOCKS=$scratch/$1/mocks
    mkdir -p "$MOCKS" "$scratch/$1"/{"my checkout"/configs/model,shared/parity/{known,unknown}}
    cd "$scratch/$1/my checkout"
    cp -r "$source_dir/scripts" .
    touch configs/model/known.yaml "$MOCKS/behaviour"
    echo '"model=known",' >../shared/parity/known/case.json
    echo '"model=unknown",' >../shared/parity/unknown/case.json
    cat >"$MOCKS/mock" <<'EOF'
#!/usr/bin/env bash
call="${0##*/} $*"
echo "$call" >>"$MOCKS/calls"
source "$MOCKS/behaviour"
case $call in
nvidia-smi*) echo "Mock 100" ;;
ctest*) echo "  Test  #1: simulated_ops" ;;
ninja*) mkdir -p "$2/tests" && ln -s "$MOCKS/mock" "$2/run" && ln -s "$MOCKS/mock" "$2/tests/ops" ;;
esac
EOF
    chmod +x "$MOCKS/mock"
    for tool in nvidia-smi cmake ctest ninja python3 compute-sanitizer; do
        ln -s mock "$MOCKS/$tool"
    done
}

check() {
    PATH=$MOCKS:$PATH scripts/gpu_check.sh out "$@" >output 2>&1 && echo 0 || echo $?
}

expect_equal() {
    [[ $1 == "$2" ]] || { printf 'line %s: got "%s", expected "%s"\n' "${BASH_LINENO[0]}" "$1" "$2" && exit 1; }
}

expect_in() {
    grep -qE -- "$2" "$1" || { printf 'line %s: expected "%s" in:\n' "${BASH_LINENO[0]}" "$2" && cat "$1" && exit 1; }
}

test_without_a_gpu_nothing_is_built() {
    echo 'echo "No devices were found"; exit 6' >"$MOCKS/behaviour"
    expect_equal "$(check) $(wc -l <"$MOCKS/calls")" "2 1"
    expect_in output 'no GPU.*No devices were found'
}

test_only_the_named_checks_run_on_the_cases_of_known_models() {
    expect_equal "$(check parity a.b=c)" 0
    expect_equal "$(grep -c -e ^python3 -e ^run -e ^ops "$MOCKS/calls")" 1
    expect_in "$MOCKS/calls" '/run [^ ]+ checkout/../shared/parity/known -- trainer.device=cuda a.b=c$'
    expect_equal "$(check partiy)" 2
}

test_a_check_that_cannot_run_does_not_pass() {
    rm -r ../shared
    expect_equal "$(check parity)" 1
    expect_in out/summary.txt 'parity +NOT RUN'
}

test_a_simulated_gpu_never_passes() {
    touch "$MOCKS/libcairn_cuda.so"
    expect_equal "$(LD_LIBRARY_PATH=/nowhere:$MOCKS check doctor)" 1
    expect_in out/summary.txt '^NO GPU WAS CHECKED'
    expect_equal "$(grep -c 'Mock 100' out/summary.txt)" 0
}

test_checks_go_on_after_failures_and_the_summary_stays_short() {
    cat >"$MOCKS/behaviour" <<'EOF'
[[ $call =~ ^(nvidia-smi|cmake|ctest|ninja) ]] || { printf 'error %0500d\n' {1..200} && exit 3; }
EOF
    expect_equal "$(check) $(grep -c 'FAILED with status 3' out/summary.txt)" "1 14"
    expect_in out/summary.txt 'FOLDER compiled$'
    expect_equal "$(($(wc -c <out/summary.txt) < 8000))" 1
}

test_a_failed_build_ends_the_run_at_once() {
    cat >"$MOCKS/behaviour" <<'EOF'
[[ $call != *"--only compiled" ]] || sleep 600
[[ $call != ninja* ]] || { echo "a.c:1: error: no" && exit 1; }
EOF
    expect_equal "$(check) $(grep -c -e --record -e doctor "$MOCKS/calls")" "1 0"
    expect_in out/summary.txt '^a.c:1: error: no'
    expect_in out/summary.txt '^compile ahead +STOPPED'
}

test_the_table_outlasts_a_later_failure() {
    cat >"$MOCKS/behaviour" <<'EOF'
[[ $call != *"--only eager"* ]] || echo "| the table |"
[[ $call != *"--only channels-last"* ]] || exit 1
EOF
    expect_equal "$(check bench)" 1
    expect_in out/summary.txt '^\| the table'
}

test_compiling_ahead_stands_still_while_steps_are_timed() {
    cat >"$MOCKS/behaviour" <<'EOF'
case $call in
*"--only compiled") echo $$ >"$MOCKS/compiler" && until [[ -e $MOCKS/benched ]]; do sleep 0.01; done ;;
cmake*) until [[ -s $MOCKS/compiler ]]; do sleep 0.01; done ;;
*"--only eager"*) until grep -q stopped "/proc/$(<"$MOCKS/compiler")/status"; do sleep 0.01; done ;;
"run bench"*) touch "$MOCKS/benched" ;;
esac
EOF
    expect_equal "$(check bench compiled)" 0
    expect_equal "$(grep -c -e '--only compiled --record' "$MOCKS/calls")" 1
}

test_a_job_that_hangs_is_ended_with_all_its_processes() {
    # shellcheck source=scripts/gpu_jobs.sh
    source scripts/gpu_jobs.sh . log 600
    set +e
    start_job 1 hang bash -c "(trap '' TERM; flock held sleep 600) & sleep 600" >/dev/null
    start_job 600 other echo finished >/dev/null
    wait_for_jobs
    expect_in log '^== hang: OUT OF TIME'
    expect_in log '^finished'
    expect_equal "$(flock --wait 60 held echo free)" free
}

for name in $(compgen -A function test_); do
    echo "$name"
    (
        set_up "$name"
        "$name"
    )
done
