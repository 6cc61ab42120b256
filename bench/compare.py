#!/usr/bin/env python3
"""Time a RAFT-Stereo step in Cairn and in PyTorch, in turn, and print a Markdown table."""

import argparse
import json
import os
import platform
import re
import shlex
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CAIRN = "Cairn"
MIB = 2**20


@dataclass(frozen=True)
class Measurement:
    step_s: float
    first_step_s: float
    peak_bytes: float
    torch: str | None = None


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--run", default=str(ROOT / "run"), help="Cairn's launcher")
    parser.add_argument("--peer", default=str(ROOT.parent / "shared/peer/bench.py"), help="the PyTorch benchmark")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has PyTorch")
    parser.add_argument("--size", type=positive, nargs=2, default=(128, 256), metavar=("H", "W"), help="of an image")
    parser.add_argument("--batch", type=positive, default=2, help="image pairs in a step")
    parser.add_argument("--iters", type=positive, default=8, help="disparity updates")
    parser.add_argument("--steps", type=positive, default=5, help="timed steps in a round")
    parser.add_argument("--rounds", type=positive, default=3, help="times that each program runs")
    parser.add_argument("--predict", action="store_true", help="time prediction instead of training")
    return parser.parse_args()


def commands(args: argparse.Namespace) -> dict[str, list[str]]:
    height, width = args.size
    mode = ["--predict"] if args.predict else []
    overrides = [
        f"dataset.crop=[{height},{width}]",
        f"dataloader.batch_size={args.batch}",
        f"model.{'valid' if args.predict else 'train'}_iters={args.iters}",
        f"trainer.steps={args.steps}",
    ]
    flags = f"--size {height} {width} --batch {args.batch} --iters {args.iters} --steps {args.steps}".split()
    peer = [args.python, "-B", args.peer, *flags, *mode]
    return {
        CAIRN: [args.run, "bench", *mode, *overrides, "--json"],
        "PyTorch": peer,
        "PyTorch, channels last": [*peer, "--channels-last"],
    }


def measure(command: list[str]) -> Measurement:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        result = json.loads(done.stdout.splitlines()[-1])
        return Measurement(result["step_s"], result["first_step_s"], result["peak_bytes"], result.get("torch"))
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {shlex.join(command)} exited with {error.returncode}\n{error.stderr}")
    except (OSError, ValueError, LookupError) as error:
        sys.exit(f"error: {shlex.join(command)} gave no measurement: {error!r}")


def measure_in_turn(programs: dict[str, list[str]], rounds: int) -> dict[str, list[Measurement]]:
    """Taking turns spreads a drift in the machine's speed over all programs."""
    results: dict[str, list[Measurement]] = {name: [] for name in programs}
    for number in range(1, rounds + 1):
        for name, command in programs.items():
            results[name].append(measure(command))
            print(f"round {number}, {name}: {results[name][-1].step_s:.3f} s", file=sys.stderr)
    return results


def summarise(rounds: list[Measurement]) -> Measurement:
    return Measurement(
        step_s=statistics.median(m.step_s for m in rounds),
        first_step_s=statistics.median(m.first_step_s for m in rounds),
        peak_bytes=max(m.peak_bytes for m in rounds),
    )


def table(results: dict[str, list[Measurement]]) -> str:
    summaries = {name: summarise(rounds) for name, rounds in results.items()}
    peers = [summary for name, summary in summaries.items() if name != CAIRN]
    best_step, best_peak = min(p.step_s for p in peers), min(p.peak_bytes for p in peers)
    lines = [
        "| | Step (s) | Range (s) | First step (s) | Peak memory (MiB) | Time / best peer | Memory / best peer |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for name, row in summaries.items():
        steps = [m.step_s for m in results[name]]
        lines.append(
            f"| {name} | {row.step_s:.3f} | {min(steps):.3f} to {max(steps):.3f} | {row.first_step_s:.3f} "
            f"| {row.peak_bytes / MIB:.0f} | {row.step_s / best_step:.2f} | {row.peak_bytes / best_peak:.2f} |"
        )
    return "\n".join(lines)


def machine() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def main() -> None:
    args = arguments()
    results = measure_in_turn(commands(args), args.rounds)
    height, width = args.size
    print(table(results), end="\n\n")
    print(
        f"{'Prediction' if args.predict else 'Training'} at {height}x{width}, batch {args.batch}, "
        f"{args.iters} iterations; {args.rounds} rounds of {args.steps} steps. "
        f"PyTorch {results['PyTorch'][0].torch}. {machine()}."
    )


if __name__ == "__main__":
    main()
