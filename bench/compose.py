#!/usr/bin/env python3
"""Time composing the shipped configs in Cairn and in Hydra, in turn, and print a Markdown table."""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from compare import ROOT, machine, positive

JOBS = 1000
OVERRIDES = ["model=raftstereo", "optimizer=sgd", "optimizer.lr=2e-4"]
HYDRA_APP = """import hydra

hydra.main(version_base="1.3", config_name="train")(lambda config: None)()
"""


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    configs: int = 1


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--run", type=Path, default=ROOT / "run", help="Cairn's launcher")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/release/run", help="what the launcher builds")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has Hydra")
    parser.add_argument("--rounds", type=positive, default=9, help="timed runs of each command")
    return parser.parse_args()


def programs(args: argparse.Namespace, app: Path) -> list[Program]:
    """Hydra comes first, and the launcher before the binary that it builds."""
    launcher, binary = str(args.run.absolute()), str(args.binary.absolute())
    one = [*OVERRIDES, "--cfg", "job"]
    sweep = ["-m", *OVERRIDES, f"trainer.seed=range({JOBS})"]
    return [
        Program("Hydra, `--cfg job`", [args.python, str(app), "-cp", str(ROOT / "configs"), *one]),
        Program("`./run train --cfg job`, with its check for changed sources", [launcher, "train", *one]),
        Program("The binary, `train --cfg job`", [binary, "train", *one]),
        Program(f"The binary, `config -m` of {JOBS:,} jobs", [binary, "config", *sweep], JOBS),
        Program(f"The binary, `train -m --dry-run` of {JOBS:,} jobs", [binary, "train", "--dry-run", *sweep], JOBS),
    ]


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {shlex.join(command)} exited with {error.returncode}\n{error.stderr}")
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
    return time.perf_counter() - started


def table(timed: list[Program], rounds: list[list[float]]) -> str:
    columns = list(zip(*rounds, strict=True))
    hydra = statistics.median(columns[0])
    lines = ["| | Time (ms) | Range (ms) | Hydra's time / time, for one config |", "|---|--:|--:|--:|"]
    for program, times in zip(timed, columns, strict=True):
        median = statistics.median(times)
        lines.append(
            f"| {program.name} | {1e3 * median:.1f} | {1e3 * min(times):.1f} to {1e3 * max(times):.1f} "
            f"| {hydra * program.configs / median:.0f} |"
        )
    return "\n".join(lines)


def main() -> None:
    args = arguments()
    with tempfile.TemporaryDirectory() as folder:
        app = Path(folder, "app.py")
        app.write_text(HYDRA_APP)
        timed = programs(args, app)
        _warm_up, *rounds = [[seconds(program.command) for program in timed] for _ in range(1 + args.rounds)]
    print(table(timed, rounds), end="\n\n")
    print(f"Whole processes, the median of {args.rounds} rounds. {machine()}.")


if __name__ == "__main__":
    main()
