#!/usr/bin/env bash
# Trains on two network namespaces, which stand for two machines, and cuts the link between them.
# usage: test_machines.sh PROGRAM
set -euo pipefail

if [[ ${2-} != inside ]]; then
    if ! command -v ip >/dev/null || ! unshare -rn ip link add one type veth peer name two; then
        echo "SKIPPED: this needs iproute2, and the right to make network namespaces"
        exit 77
    fi
    exec unshare -rn bash "$0" "$(realpath -- "$1")" inside
fi

program=$1
scratch=$(mktemp -d)
pids=()
trap 'kill -KILL "${pids[@]}" 2>/dev/null || true; rm -rf -- "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "line ${BASH_LINENO[-2]}: $1" && tail -n 20 rank*.log && exit 1
}

unshare -n sleep infinity &
far=$!
disown
pids+=("$far")
until [[ $(readlink "/proc/$far/ns/net") != "$(readlink /proc/self/ns/net)" ]]; do sleep 0.01; done
ip link add wire type veth peer name wire netns "$far"
ip address add 192.0.2.1/24 dev wire
ip link set lo up
ip link set wire up
nsenter -t "$far" -n sh -ec 'ip address add 192.0.2.2/24 dev wire; ip link set lo up; ip link set wire up'

# Ranks 0 and 1 are on one machine, and rank 2 on the other. As on Debian, the first knows itself as 127.0.1.1.
start() {
    local shared=(env OMP_NUM_THREADS=1 SLURM_STEP_NUM_TASKS=3 SLURM_STEP_NUM_NODES=2 SLURM_JOB_ID=1 SLURM_STEP_ID=0)
    "${shared[@]}" SLURM_PROCID=0 SLURM_STEP_NODELIST=127.0.1.1 "$program" "$@" >rank0.log 2>&1 &
    ranks=($!)
    "${shared[@]}" SLURM_PROCID=1 SLURM_STEP_NODELIST=127.0.1.1 "$program" "$@" >rank1.log 2>&1 &
    ranks+=($!)
    nsenter -t "$far" -n "${shared[@]}" SLURM_PROCID=2 SLURM_LOCALID=0 'SLURM_STEP_NODELIST=192.0.2.[1-2]' \
        "$program" "$@" >rank2.log 2>&1 &
    ranks+=($!)
    pids=("$far" "${ranks[@]}")
}

expect_status() {
    local pid status
    for pid in "${ranks[@]}"; do
        wait "$pid" && status=0 || status=$?
        ((status == $1)) || fail "a rank ended with status $status, not $1"
    done
    pids=("$far")
}

expect_in() {
    grep -q -- "$2" "$1" || fail "$1 lacks \"$2\""
}

logdir='logs/raftstereo#0'
start train model.train_iters=1 model.base_width=8 'model.hidden_dims=[16,16,16]' model.shared_backbone=true model.n_downsample=3 \
    model.n_gru_layers=1 model.corr_levels=2 'dataset.crop=[32,32]' dataset.max_disparity=4 dataloader.batch_size=3 \
    trainer.val_every=0 trainer.log_every=1 trainer.save_every=1 trainer.steps=100000 dist.timeout=4
until [[ $(grep -cs . "$logdir/metrics.jsonl") -ge 3 && -n $(ls "$logdir/checkpoints") ]]; do
    kill -0 "${ranks[0]}" 2>/dev/null || fail "the run ended early"
    sleep 0.05
done
nsenter -t "$far" -n ip link set wire down
expect_status 1
expect_in rank0.log '^error: rank 2 (.*) stalled at step .*cut off'
expect_in rank2.log '^error: rank 0 (.*) stalled at step .*cut off'
[[ ! -s rank1.log ]] || fail "rank 1 repeats what rank 0 has said"
expect_in "$logdir/run.json" '"failed"'

nsenter -t "$far" -n ip link set wire up
start resume dist.timeout=600 dist.interface=wire "trainer.stop_after=$(($(wc -l <"$logdir/metrics.jsonl") + 2))"
expect_status 0
expect_in rank0.log 'resuming after step'
