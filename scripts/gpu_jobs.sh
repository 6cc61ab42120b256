# shellcheck shell=bash
# Named background commands, each with a time limit, its own output and a verdict.
# usage: source gpu_jobs.sh EMPTY_FOLDER LOG SECONDS_IN_ALL

job_folder=$1 job_log=$2 job_deadline=$3
job_names=() job_pids=()

# A fraction, such as 1/2, of the seconds that remain. A job that hangs then leaves some for those after it.
time_left() {
    echo $(((job_deadline - SECONDS) * $1))
}

job_output() {
    echo "$job_folder/$1.output"
}

job_verdict() {
    cat -- "$job_folder/$1.verdict" 2>/dev/null
}

job_passed() {
    [[ $(job_verdict "$1") == ok* ]]
}

all_jobs_passed() {
    local name
    for name in "${job_names[@]}"; do
        job_passed "$name" || return
    done
}

print_verdict() {
    printf '%-32s %s\n' "$1" "$(job_verdict "$1")"
}

print_verdicts() {
    local name
    for name in "${job_names[@]}"; do
        print_verdict "$name"
    done
}

# usage: record_verdict NAME VERDICT [COMMAND...]
record_verdict() {
    echo "$2" >"$job_folder/$1.verdict"
    touch "$(job_output "$1")"
    print_verdict "$1"
    {
        flock 1
        printf '\n== %s: %s\n$ %s\n' "$1" "$2" "${*:3}"
        tail -c 400K "$(job_output "$1")"
    } >>"$job_log"
}

skip_job() {
    job_names+=("$1")
    record_verdict "$1" "NOT RUN: $2"
}

# It reaches all of the job's processes, since `timeout` leads a group of its own.
signal_job() {
    [[ ! -f $job_folder/$2.group ]] || kill -s "$1" -- "-$(<"$job_folder/$2.group")" 2>/dev/null
}

run_job() {
    local limit=$1 name=$2 started=$SECONDS status verdict
    ((limit > 0)) || { record_verdict "$name" "NOT RUN: no time was left" && return 1; }
    trap '' INT TERM HUP # stop_jobs ends the command, and its output is still to be logged
    timeout --kill-after 2 "$limit" "${@:3}" >"$(job_output "$name")" 2>&1 </dev/null 9>&- &
    echo $! >"$job_folder/$name.group"
    wait $! 2>/dev/null
    status=$?
    signal_job KILL "$name" # what it left behind would keep the GPU busy
    rm "$job_folder/$name.group"
    if ((status == 0)); then
        verdict=ok
    elif [[ -e $job_folder/stopping ]]; then
        verdict=STOPPED
    elif ((status == 124 || (status == 137 && SECONDS - started >= limit))); then
        verdict="OUT OF TIME"
    else
        verdict="FAILED with status $status"
    fi
    record_verdict "$name" "$verdict, $((SECONDS - started)) s" "${@:3}"
    return "$status"
}

# usage: start_job SECONDS NAME COMMAND...
start_job() {
    job_names+=("$2")
    run_job "$@" &
    job_pids+=($!)
}

# Its status is that of the job started last.
wait_for_jobs() {
    local pids=("${job_pids[@]}")
    job_pids=()
    ((${#pids[@]} == 0)) || wait "${pids[@]}"
}

# It keeps at it, since a job that has only just been started cannot yet be reached.
stop_jobs() {
    local name
    touch "$job_folder/stopping"
    while [[ -n $(jobs -rp) ]]; do
        for name in "${job_names[@]}"; do
            signal_job TERM "$name"
            signal_job CONT "$name"
        done
        sleep 0.1
    done
    wait
}

# The first lines that tell of trouble, which are mostly the cause of the rest, and the last lines.
excerpt() {
    grep -a . "$1" | awk '{ line[NR] = substr($0, 1, 200) }
         tolower($0) ~ /error|fail|invalid|differ|not supported/ && !first { first = NR }
         END { for (i = 1; i <= NR; i++) if ((first && i >= first - 1 && i < first + 5) || i > NR - 3) print line[i] }'
}

# usage: print_failures CHARACTERS_IN_ALL
print_failures() {
    local name failed=()
    for name in "${job_names[@]}"; do
        job_passed "$name" || [[ ! -s $(job_output "$name") ]] || failed+=("$name")
    done
    for name in "${failed[@]}"; do
        printf '\n%s\n' "$({ echo "== $name" && excerpt "$(job_output "$name")"; } | head -c $(($1 / ${#failed[@]})))"
    done
}
