#!/usr/bin/env bash
# Builds Cairn and makes every check that needs a GPU, within a time limit. See docs/development.md.
set -uo pipefail

all_checks=(bench doctor tests parity curves resume sanitizer compiled)
usage="usage: gpu_check.sh [--seconds N] [--bench HxW,BATCH,ITERATIONS] FOLDER [CHECK...] [OVERRIDE...]
  FOLDER    gets summary.txt, checks.log and bench.jsonl
  CHECK     ${all_checks[*]} (default: all)
  OVERRIDE  KEY=VALUE, for Cairn's commands
  defaults: --seconds 560 --bench 320x720,4,22"

refuse() {
    printf 'error: %s\n' "$1" >&2
    exit 2
}

is_among() {
    printf '%s\n' "${@:2}" | grep -xF -- "$1" >/dev/null
}

read_arguments() {
    local shape=320x720,4,22 word
    seconds=560 checks=() overrides=()
    while [[ ${1-} == -* ]]; do
        case $1 in
        --seconds) seconds=${2-} ;;
        --bench) shape=${2-} ;;
        -h | --help) echo "$usage" && exit ;;
        *) refuse "$1 is not an option"$'\n'"$usage" ;;
        esac
        shift 2 || break
    done
    [[ $seconds =~ ^[1-9][0-9]{0,5}$ ]] || refuse "--seconds takes a whole number from 1 to 999999"
    [[ $shape =~ ^([0-9]+)x([0-9]+),([0-9]+),([0-9]+)$ ]] || refuse "--bench takes the form 320x720,4,22"
    height=${BASH_REMATCH[1]} width=${BASH_REMATCH[2]} batch=${BASH_REMATCH[3]} iterations=${BASH_REMATCH[4]}
    if [[ -z ${1-} || $1 == *=* ]] || is_among "$1" "${all_checks[@]}"; then
        refuse "name a folder for the logs first"$'\n'"$usage"
    fi
    folder=$(realpath -m -- "$1")
    for word in "${@:2}"; do
        [[ $word == [^-]*=* ]] && overrides+=("$word") && continue
        is_among "$word" "${all_checks[@]}" || refuse "$word is not a check"$'\n'"$usage"
        checks+=("$word")
    done
    ((${#checks[@]})) || checks=("${all_checks[@]}")
}

wanted() {
    is_among "$1" "${checks[@]}"
}

ask_gpus() {
    timeout 20 nvidia-smi --format=csv,noheader --query-gpu="$1"
}

# The tests' simulated GPU takes the back end's place through LD_LIBRARY_PATH.
is_simulated() {
    local places place
    IFS=: read -ra places <<<"${LD_LIBRARY_PATH-}"
    for place in "${places[@]}"; do
        [[ ! -e $place/libcairn_cuda.so ]] || return 0
    done
    return 1
}

prepare_folders() {
    mkdir -p build -- "$folder" || refuse "cannot make $folder"
    exec 9>build/gpu-check.lock
    flock -n 9 || refuse "another gpu_check.sh is running in this checkout"
    rm -rf -- "$work" "$folder"/{summary.txt,checks.log,bench.jsonl}
    mkdir -p "$work"/{jobs,tmp}
    touch "$folder/checks.log" || refuse "cannot write in $folder"
}

use_pack_if_present() {
    shared=$PWD/../shared
    [[ -f build/gpu-pack/pack.tar.gz ]] || return 0
    mkdir "$work/pack"
    tar -C "$work/pack" --no-same-owner -xzf build/gpu-pack/pack.tar.gz ||
        refuse "build/gpu-pack is damaged; make it again with scripts/gpu_pack.sh"
    shared=$work/pack/shared
    export CMAKE_PREFIX_PATH=$work/pack${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

# usage: compare SECONDS NAME PROGRAM [OPTION...]
compare() {
    start_job "$1" "$2" python3 bench/compare.py --run "$run" --peer "$shared/peer/bench.py" --device cuda \
        --precision bf16 --size "$height" "$width" --batch "$batch" --iters "$iterations" --steps 20 --rounds 1 \
        --only "${@:3}" "${overrides[@]}"
}

# Each run prints the table of all that have succeeded so far.
time_program() {
    compare "$1" "bench $2" "$2" --record "$folder/bench.jsonl"
    wait_for_jobs && sed -n '/^|/,$p' "$(job_output "bench $2")" >"$work/table"
}

# From nothing, since a copied tree's file times cannot be trusted, and for this machine's GPUs alone.
build() {
    export CUDAARCHS=${CUDAARCHS:-$(ask_gpus compute_cap | tr -d . | sort -u | paste -sd ';')}
    export CUDAFLAGS="${CUDAFLAGS-} -lineinfo" # so that the sanitizer names lines
    start_job "$(time_left 1/4)" configure cmake -S . -B "$work/cmake" -G Ninja -DCAIRN_CUDA=ON
    wait_for_jobs || return
    # The tests that CI also runs on its simulated GPU are those that obey CAIRN_TEST_DEVICE.
    mapfile -t op_tests < <(ctest --test-dir "$work/cmake" -N 2>/dev/null | sed -n 's/.*#[0-9]*: simulated_//p')
    local targets=(run cairn_cuda)
    if wanted tests || wanted sanitizer; then
        targets+=("${op_tests[@]}")
    fi
    start_job "$(time_left 1/2)" build ninja -C "$work/cmake" "${targets[@]}"
    wait_for_jobs
}

check_bench() {
    local program
    for program in cairn nondeterministic eager channels-last; do
        time_program "$(time_left 1/6)" $program
    done
    start_job "$(time_left 1/6)" profile "$run" bench --profile trainer.precision=bf16 "dataset.crop=[$height,$width]" \
        "dataloader.batch_size=$batch" "model.train_iters=$iterations" "${on_gpu[@]}"
    wait_for_jobs
}

# usage: start_op_tests SECONDS CHECK [WRAPPER...]
start_op_tests() {
    local name
    ((${#op_tests[@]})) || skip_job "$2" "CTest lists no test that runs on a GPU"
    for name in "${op_tests[@]}"; do
        start_job "$1" "$2 $name" env CAIRN_TEST_DEVICE=cuda "${@:3}" "$work/cmake/tests/$name"
    done
}

# A case counts once its model has a config.
start_parity() {
    local case model cases=()
    for case in "$shared"/parity/*/case.json; do
        model=$(grep -soP '"model=\K[^"]+' "$case")
        [[ ! -f configs/model/$model.yaml ]] || cases+=("${case%/*}")
    done
    if ((${#cases[@]})); then
        start_job "$1" parity python3 "$shared/parity/check.py" "$run" "${cases[@]}" -- "${on_gpu[@]}"
    else
        skip_job parity "there are no cases in $shared/parity"
    fi
}

check_results() {
    local limit check
    limit=$(time_left 1/2)
    wanted doctor && start_job "$limit" doctor "${doctor[@]}"
    wanted tests && start_op_tests "$limit" tests
    wanted parity && start_parity "$limit"
    for check in curves resume; do
        wanted $check && start_job "$limit" $check python3 scripts/gpu_training.py $check "$run" "${on_gpu[@]}"
    done
    wait_for_jobs
}

# Cairn tests each call's status itself, and NVIDIA's libraries make calls that are meant to fail. Without
# --error-exitcode the tool would pass on the program's status, whatever it had found.
check_sanitizer() {
    local limit tool=(compute-sanitizer --tool memcheck --error-exitcode 86 --report-api-errors no --padding 256
        --print-limit 10 --max-connections 100)
    limit=$(time_left "$(wanted compiled && echo 1/2 || echo 1)")
    start_job "$limit" "sanitizer doctor" "${tool[@]}" "${doctor[@]}"
    start_op_tests "$limit" sanitizer "${tool[@]}"
    wait_for_jobs
}

# torch.compile takes minutes, mostly on one core, so a first run fills its cache while the other checks go on. That
# run's time and its choices among kernels come from a busy GPU, and are thrown away.
start_warm_up() {
    compare "$(time_left 1)" "compile ahead" compiled
    warm_up=$!
    job_pids=()
}

check_compiled() {
    if [[ -v warm_up ]]; then
        wait "$warm_up"
        find "$TORCHINDUCTOR_CACHE_DIR" -name '*.best_config' -delete 2>/dev/null
    fi
    time_program "$(time_left 1)" compiled
}

run_checks() {
    if [[ ${checks[*]} != compiled ]]; then
        wanted compiled && start_warm_up
        build || { skip_job "the checks" "the build failed" && return; }
    fi
    if wanted bench; then
        signal_job STOP "compile ahead"
        check_bench
        signal_job CONT "compile ahead"
    fi
    # Many programs now share the cores.
    export OMP_WAIT_POLICY=passive
    check_results
    wanted sanitizer && check_sanitizer
    unset OMP_WAIT_POLICY
    wanted compiled && check_compiled
}

print_findings() {
    local check
    for check in doctor parity curves resume profile; do
        job_passed $check && printf '\n== %s\n%s\n' $check "$(head -n 24 "$(job_output $check)" | head -c 1300)"
    done
    [[ ! -f $work/table ]] || printf '\n== bench\n%s\n' "$(<"$work/table")"
}

print_summary() {
    print_failures 3500
    print_findings
    printf '\n== %s\n' "$machine"
    print_verdicts
    if wanted compiled && ! job_passed "bench compiled"; then
        echo "torch.compile was not measured. This runs it alone, and reuses what it has compiled on this machine:"
        echo "  scripts/gpu_check.sh --bench ${height}x$width,$batch,$iterations FOLDER compiled"
    fi
    echo "$1 after $SECONDS s (${checks[*]}${overrides[*]:+; ${overrides[*]}}). The full output is in $folder/checks.log."
}

finish() {
    local status=1 verdict="NOT PASSED"
    stop_jobs
    if is_simulated; then
        verdict="NO GPU WAS CHECKED"
    elif [[ $1 == complete ]] && all_jobs_passed; then
        status=0 verdict=PASSED
    fi
    print_summary "$verdict" | tee "$folder/summary.txt"
    exit $status
}

read_arguments "$@"
cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/.." || exit
machine=$(ask_gpus name,memory.total,driver_version 2>&1) || refuse "there is no GPU to check; nvidia-smi: $machine"
machine=$(sort -u <<<"$machine")
is_simulated && machine="SIMULATED: LD_LIBRARY_PATH replaces the CUDA back end, so none of this is a GPU's result"

work=$PWD/build/gpu-check
run=$work/cmake/run
on_gpu=(trainer.device=cuda "${overrides[@]}")
mapfile -t doctor_takes < <(printf '%s\n' "${on_gpu[@]}" | grep -E '^trainer\.(device|cuda_graph|threads)=')
doctor=("$run" doctor "${doctor_takes[@]}")
prepare_folders
use_pack_if_present
export TMPDIR=$work/tmp TORCHINDUCTOR_CACHE_DIR=$PWD/build/gpu-check-cache PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
# The toolkit's folder is often not on the PATH.
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

# shellcheck source=scripts/gpu_jobs.sh
source scripts/gpu_jobs.sh "$work/jobs" "$folder/checks.log" "$seconds"
echo "$machine" | tee "$folder/checks.log"
trap 'finish interrupted' INT TERM HUP
run_checks
finish complete
