#!/usr/bin/env python3
"""Measure Cairn against each of its targets for speed and memory, and print one Markdown table."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import compare
from compare import MIB, PEERS, TITLES, Measurement

RECOMPUTE = "trainer.recompute=true"
FLAT_STEPS = 1000
FORECAST_TOLERANCE = 0.1
GROWTH_TOLERANCE = 0.02
TINY_MODEL = [
    *("model.hidden_dims=[16,16,16]", "model.shared_backbone=true", "model.n_downsample=3", "model.n_gru_layers=1"),
    *("model.corr_levels=2", "model.valid_iters=1", "dataset.max_disparity=4", "dataset.val_samples=2"),
]

Rounds = dict[str, list[Measurement]]  # by program


@dataclass(frozen=True)
class Job:
    height: int = 128
    width: int = 256
    batch: int = 2
    iters: int = 8

    def __str__(self) -> str:
        return f"{self.height}x{self.width}, batch {self.batch}, {self.iters} iterations"

    def flags(self) -> list[str]:
        return f"--size {self.height} {self.width} --batch {self.batch} --iters {self.iters}".split()

    def overrides(self) -> list[str]:
        crop = f"dataset.crop=[{self.height},{self.width}]"
        return [crop, f"dataloader.batch_size={self.batch}", f"model.train_iters={self.iters}", "trainer.device=cpu"]


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    against: str
    result: str
    target: str
    met: bool

    def __str__(self) -> str:
        cells = self.what, self.ours, self.against, self.result, self.target, "yes" if self.met else "NO"
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Training:
    start_s: float  # until the first step begins
    peak_bytes: float
    steps: list[dict[str, Any]]  # the lines of metrics.jsonl


class Bench:
    """Runs both sides, with the command line's settings."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.torches: set[str] = set()

    def measure(self, program: str, job: Job, *words: str) -> Measurement:
        args = self.args
        common = ["--run", args.run, "--peer", args.peer, "--python", args.python, "--steps", str(args.steps)]
        result = compare.measure(program, compare.full_parser().parse_args([*common, *job.flags(), *words]))
        print(f"{' '.join([TITLES[program], *words])} at {job}: {result.step_s:.3f} s", file=sys.stderr)
        self.torches |= {f"PyTorch {result.torch}"} if program in PEERS else set()
        return result

    def race(self, job: Job, variants: list[list[str]], *flags: str) -> tuple[list[list[Measurement]], Rounds]:
        """Cairn's variants and the peers take turns. Only the fastest peer goes on after the first round."""
        ours: list[list[Measurement]] = [[] for _ in variants]
        peers: Rounds = {peer: [] for peer in PEERS if peer != "compiled" or self.args.compile}
        entrants = list(peers)
        for _ in range(self.args.rounds):
            for rounds, overrides in zip(ours, variants, strict=True):
                rounds.append(self.measure("cairn", job, *flags, *overrides))
            for peer in entrants:
                peers[peer].append(self.measure(peer, job, *flags))
            entrants = [min(entrants, key=lambda peer: peers[peer][0].step_s)]
        return ours, peers

    def plan(self, overrides: list[str]) -> dict[str, Any]:
        plan: dict[str, Any] = compare.last_json_line([self.args.run, "plan", *overrides, "--json"])
        return plan

    def train(self, overrides: list[str]) -> Training:
        with tempfile.TemporaryDirectory() as folder:
            command = [self.args.run, "train", "trainer.log_every=1", *overrides, f"trainer.logdir='{folder}'"]
            started = time.perf_counter()
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                lines = [(time.perf_counter() - started, line) for line in process.stderr or []]
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"error: {shlex.join(command)} failed\n{''.join(line for _, line in lines)}")
            metrics = map(json.loads, next(Path(folder).glob("*/metrics.jsonl")).read_text().splitlines())
            steps = [line for line in metrics if line["split"] == "train"]
        first_done = next(seconds for seconds, line in lines if line.startswith("step 1/"))
        return Training(first_done - steps[0]["step_s"], 1024 * usage.ru_maxrss, steps)


def spread(values: list[float], unit: str) -> str:
    return f"{statistics.median(values):.2f}{unit} ({min(values):.2f} to {max(values):.2f})"


def speed_row(what: str, ours: list[Measurement], peers: Rounds, least: float) -> Row:
    """Each ratio is within one round, so that a drift in the machine's speed cancels."""
    name = min(peers, key=lambda peer: peers[peer][0].step_s)
    ratios = [theirs.step_s / mine.step_s for theirs, mine in zip(peers[name], ours, strict=True)]
    times = [spread([m.step_s for m in rounds], " s") for rounds in (ours, peers[name])]
    met = statistics.median(ratios) >= least
    return Row(what, times[0], f"{TITLES[name]}: {times[1]}", spread(ratios, "x"), f"{least}x the speed", met)


def memory_row(what: str, ours: float, peers: Rounds, parts: int) -> Row:
    peaks = {peer: compare.summarise(rounds).peak_bytes for peer, rounds in peers.items()}
    name = min(peaks, key=peaks.__getitem__)
    against, share = f"{TITLES[name]}: {peaks[name] / MIB:.0f} MiB", ours / peaks[name]
    return Row(what, f"{ours / MIB:.0f} MiB", against, f"{share:.2f}", f"1/{parts}", share <= 1 / parts)


def training(bench: Bench) -> Iterator[Row]:
    (plain, lean), peers = bench.race(Job(), [[], [RECOMPUTE]])
    yield speed_row(f"Training step, {Job()}", plain, peers, 3)
    yield memory_row("Its peak memory", compare.summarise(plain).peak_bytes, peers, 2)
    yield speed_row("The step with recomputation", lean, peers, 2)
    yield memory_row("Its peak memory", compare.summarise(lean).peak_bytes, peers, 3)


def prediction(bench: Bench) -> Iterator[Row]:
    job = Job(384, 640, batch=1)
    (ours,), peers = bench.race(job, [[]], "--predict")
    yield speed_row(f"Prediction, {job}", ours, peers, 3)


def forecast_row(bench: Bench, what: str, overrides: list[str], peak: float) -> Row:
    planned = bench.plan(overrides)["peak_bytes"]
    error = planned / peak - 1
    cells = (
        f"{planned / MIB:.0f} MiB",
        f"measured: {peak / MIB:.0f} MiB",
        f"{error:+.1%}",
        f"within {FORECAST_TOLERANCE:.0%}",
    )
    return Row(f"`run plan`'s peak, {what}", *cells, abs(error) <= FORECAST_TOLERANCE)


def large(bench: Bench) -> Iterator[Row]:
    job = Job(320, 720, bench.args.large_batch, 22)
    overrides = [*job.overrides(), RECOMPUTE, "trainer.steps=1", "trainer.val_every=0"]
    peak = bench.train(overrides).peak_bytes
    peers = {"eager": [bench.measure("eager", job, "--steps=1")]}
    yield memory_row(f"Peak memory with recomputation, {job}", peak, peers, 5)
    yield forecast_row(bench, "for that", overrides, peak)


def start(bench: Bench) -> Iterator[Row]:
    overrides = [*Job().overrides(), "trainer.steps=1", "trainer.val_every=0"]
    runs = [bench.train(overrides) for _ in range(bench.args.rounds)]
    seconds = [run.start_s for run in runs]
    yield Row("Process start to first step", spread(seconds, " s"), "", "", "under 1 s", statistics.median(seconds) < 1)
    yield forecast_row(bench, str(Job()), overrides, max(run.peak_bytes for run in runs))


def scaling(bench: Bench) -> Iterator[Row]:
    base = Job(64, 64, 1, 4)
    jobs = {"pixels": Job(128, 320, 1, 4), "batch": Job(64, 64, 10, 4), "iterations": Job(64, 64, 1, 40)}
    small, small_flops = bench.measure("cairn", base), bench.plan(base.overrides())["flops"]
    for name, job in jobs.items():
        grown, arithmetic = bench.measure("cairn", job), bench.plan(job.overrides())["flops"] / small_flops
        factors = grown.step_s / small.step_s, grown.peak_bytes / small.peak_bytes
        yield Row(
            f"10x the {name} of {base}",
            f"{factors[0]:.1f}x the time, {factors[1]:.1f}x the memory",
            f"{arithmetic:.1f}x the arithmetic",
            f"{max(factors) / arithmetic:.2f}",
            "at most 1",
            max(factors) <= arithmetic,
        )


def flatness(bench: Bench) -> Iterator[Row]:
    """By a third of the run it has validated and saved three times, so it has met all that takes memory."""
    every = [f"trainer.{key}={FLAT_STEPS // 10}" for key in ("val_every", "save_every")]
    steps = bench.train([*Job(32, 32, 1, 1).overrides(), *TINY_MODEL, *every, f"trainer.steps={FLAT_STEPS}"]).steps
    early, last = steps[len(steps) // 3], steps[-1]
    growth = last["peak_bytes"] / early["peak_bytes"] - 1
    cells = f"{last['peak_bytes'] / MIB:.1f} MiB", f"at step {early['step']}: {early['peak_bytes'] / MIB:.1f} MiB"
    what = f"Peak memory after {FLAT_STEPS} steps of a small model"
    yield Row(what, *cells, f"{growth:+.1%}", f"within {GROWTH_TOLERANCE:.0%}", growth <= GROWTH_TOLERANCE)


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "train": training,
    "predict": prediction,
    "large": large,
    "start": start,
    "scaling": scaling,
    "flat": flatness,
}


def arguments() -> argparse.Namespace:
    parser = compare.common_parser(__doc__)
    parser.add_argument("--rows", nargs="+", choices=GROUPS, default=list(GROUPS), help="the groups of rows")
    parser.add_argument("--steps", type=compare.positive, default=2, help="timed steps in a round")
    parser.add_argument("--rounds", type=compare.positive, default=2, help="times that each side runs")
    parser.add_argument("--large-batch", type=compare.positive, default=1, help="at 320x720; PyTorch needs much memory")
    parser.add_argument("--compile", action="store_true", help="also race torch.compile, which takes minutes to start")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    compare.limit_instructions(args)
    bench = Bench(args)
    print("| | Cairn | Against | Result | Target | Met |\n|---|---|---|---|---|---|")
    for group in args.rows:
        for row in GROUPS[group](bench):
            print(row, flush=True)
    setting = f"RAFT-Stereo in float32; medians and ranges of {args.rounds} rounds of {args.steps} steps"
    machine = compare.machine() + (", limited to AVX2" if args.avx2 else "")
    print(f"\n{'. '.join([setting, *sorted(bench.torches), machine])}.")


if __name__ == "__main__":
    main()
