#!/usr/bin/env python3
"""Time a RAFT-Stereo step on one rank and on several, each with one thread, and print the ratio of throughputs."""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

from compare import ROOT, machine, positive


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--run", default=str(ROOT / "run"), help="Cairn's launcher")
    parser.add_argument("--ranks", type=positive, default=2, help="to compare with one")
    parser.add_argument("--size", type=positive, nargs=2, default=(128, 256), metavar=("H", "W"), help="of an image")
    parser.add_argument("--batch", type=positive, default=4, help="image pairs in a step, over all ranks")
    parser.add_argument("--iters", type=positive, default=8, help="disparity updates")
    parser.add_argument("--steps", type=positive, default=3, help="timed steps in a round")
    parser.add_argument("--rounds", type=positive, default=3, help="times that each side runs")
    parser.add_argument("--traffic", action="store_true", help="count the bytes that a step sends instead")
    parser.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="for both sides")
    return parser.parse_args()


def step_seconds(args: argparse.Namespace, ranks: int, steps: int) -> float:
    height, width = args.size
    overrides = [
        f"dataset.crop=[{height},{width}]",
        f"dataloader.batch_size={args.batch}",
        f"model.train_iters={args.iters}",
        f"trainer.steps={steps}",
        f"dist.nproc={ranks}",
        "trainer.threads=1",
        "trainer.device=cpu",
    ]
    command = [args.run, "bench", *overrides, *args.overrides, "--json"]
    try:
        return float(json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)["step_s"])
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: exit status {error.returncode} from {shlex.join(command)}\n{error.stderr}")
    except (OSError, ValueError, LookupError) as error:
        sys.exit(f"error: {shlex.join(command)} gave no measurement: {error!r}")


def loopback_bytes() -> int:
    lines = (line.replace(":", " ").split() for line in Path("/proc/net/dev").read_text().splitlines())
    return next(int(fields[1]) for fields in lines if fields[0] == "lo")


def traffic(args: argparse.Namespace, steps: int) -> int:
    before = loopback_bytes()
    step_seconds(args, args.ranks, steps)
    return loopback_bytes() - before


def print_traffic(args: argparse.Namespace) -> None:
    """The difference between two runs leaves out what their starts send."""
    each = (traffic(args, 1 + args.steps) - traffic(args, 1)) / args.steps / args.ranks
    print(f"Each of {args.ranks} ranks sends {each / 1e6:.1f} MB a step, with TCP's headers.")


def print_throughput(args: argparse.Namespace) -> None:
    """Taking turns spreads a drift in the machine's speed over both sides."""
    print(f"| Round | 1 rank (s) | {args.ranks} ranks (s) | Throughput ratio |\n|--:|--:|--:|--:|")
    ratios = []
    for number in range(1, args.rounds + 1):
        one, several = step_seconds(args, 1, args.steps), step_seconds(args, args.ranks, args.steps)
        ratios.append(one / several)
        print(f"| {number} | {one:.3f} | {several:.3f} | {ratios[-1]:.2f} |", flush=True)
    height, width = args.size
    setting = ", ".join(
        [f"{height}x{width}", f"global batch {args.batch}", f"{args.iters} iterations", *args.overrides]
    )
    print(f"\n{args.ranks} ranks have {statistics.median(ratios):.2f}x the throughput of one. {setting}. {machine()}.")


def main() -> None:
    args = arguments()
    (print_traffic if args.traffic else print_throughput)(args)


if __name__ == "__main__":
    main()
