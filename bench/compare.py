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
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MIB = 2**20
CAIRNS = {"cairn": "Cairn", "nondeterministic": "Cairn, not deterministic"}
PEERS = {"eager": "PyTorch", "channels-last": "PyTorch, channels last", "compiled": "PyTorch, compiled"}
TITLES = CAIRNS | PEERS
AUTOCAST = {"fp32": [], "tf32": [], "bf16": ["--autocast", "bfloat16"], "fp16": ["--autocast", "float16"]}
# For oneDNN, which Cairn follows; for PyTorch's own kernels; and for either library of its matrix products.
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


@dataclass(frozen=True)
class Measurement:
    program: str
    setting: str
    step_s: float
    first_step_s: float
    peak_bytes: float
    torch: str | None = None
    device: str | None = None


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def common_parser(about: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--run", default=str(ROOT / "run"), help="Cairn's launcher")
    parser.add_argument("--peer", default=str(ROOT.parent / "shared/peer/bench.py"), help="the PyTorch benchmark")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has PyTorch")
    parser.add_argument("--avx2", action="store_true", help="limit both sides to AVX2")
    return parser


def full_parser() -> argparse.ArgumentParser:
    parser = common_parser(__doc__)
    parser.add_argument("--size", type=positive, nargs=2, default=(128, 256), metavar=("H", "W"), help="of an image")
    parser.add_argument("--batch", type=positive, default=2, help="image pairs in a step")
    parser.add_argument("--iters", type=positive, default=8, help="disparity updates")
    parser.add_argument("--steps", type=positive, default=5, help="timed steps in a round")
    parser.add_argument("--rounds", type=positive, default=3, help="times that each program runs")
    parser.add_argument("--predict", action="store_true", help="time prediction instead of training")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="where all programs compute")
    parser.add_argument("--precision", choices=AUTOCAST, default="fp32", help="PyTorch autocasts to bf16 and fp16")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--compile", action="store_true", help="also time torch.compile, which takes minutes to start")
    choice.add_argument("--only", choices=TITLES, action="append", help="time just this program; may be repeated")
    parser.add_argument("--record", type=Path, help="add each measurement to this file, and tabulate its others too")
    parser.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="for Cairn")
    return parser


def limit_instructions(args: argparse.Namespace) -> None:
    """For every program that this one starts."""
    if args.avx2:
        os.environ.update(AVX2)


def chosen(args: argparse.Namespace) -> list[str]:
    optional = {"nondeterministic": args.device == "cuda", "compiled": args.compile}
    return args.only or [program for program in TITLES if optional.get(program, True)]


def describe(args: argparse.Namespace) -> str:
    """All that must be equal for two measurements to stand in one table."""
    height, width = args.size
    device = f"{args.device} with AVX2" if args.avx2 else args.device
    return (
        f"{'Prediction' if args.predict else 'Training'} at {height}x{width}, batch {args.batch}, "
        f"{args.iters} iterations, {', '.join([args.precision, device, *args.overrides])}; "
        f"{args.steps} steps a round"
    )


def commands(args: argparse.Namespace) -> dict[str, list[str]]:
    height, width = args.size
    mode = ["--predict"] if args.predict else []
    overrides = [
        f"dataset.crop=[{height},{width}]",
        f"dataloader.batch_size={args.batch}",
        f"model.{'valid' if args.predict else 'train'}_iters={args.iters}",
        f"trainer.steps={args.steps}",
        f"trainer.device={args.device}",
        f"trainer.precision={args.precision}",
    ]
    cairn = [args.run, "bench", *mode, *overrides, *args.overrides, "--json"]
    flags = f"--size {height} {width} --batch {args.batch} --iters {args.iters} --steps {args.steps}".split()
    peer = [args.python, "-B", args.peer, *flags, *mode, "--device", args.device, *AUTOCAST[args.precision]]
    return {
        "cairn": cairn,
        "nondeterministic": [*cairn, "trainer.deterministic=false"],
        "eager": peer,
        "channels-last": [*peer, "--channels-last"],
        "compiled": [*peer, "--compile"],
    }


def last_json_line(command: list[str], environment: dict[str, str] | None = None) -> Any:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
        return json.loads(done.stdout.splitlines()[-1])
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: exit status {error.returncode} from {shlex.join(command)}\n{error.stderr}")
    except (OSError, ValueError, LookupError) as error:
        sys.exit(f"error: {shlex.join(command)} gave no measurement: {error!r}")


def measure(program: str, args: argparse.Namespace) -> Measurement:
    # Left alone, PyTorch lets cuDNN use TF32 for float32.
    environment = os.environ | ({"NVIDIA_TF32_OVERRIDE": "0"} if args.precision == "fp32" else {})
    result = last_json_line(commands(args)[program], environment)
    figures = {key: result[key] for key in ("step_s", "first_step_s", "peak_bytes")}
    return Measurement(program, describe(args), **figures, torch=result.get("torch"), device=result.get("device"))


def measure_in_turn(args: argparse.Namespace) -> Iterator[Measurement]:
    """Taking turns spreads a drift in the machine's speed over all programs."""
    for number in range(1, args.rounds + 1):
        for program in chosen(args):
            measurement = measure(program, args)
            print(f"round {number}, {TITLES[program]}: {measurement.step_s:.3f} s", file=sys.stderr)
            yield measurement


def measure_into_record(args: argparse.Namespace) -> list[Measurement]:
    """Each measurement is written at once, so that a later failure or hang does not lose it."""
    try:
        with args.record.open("a+", buffering=1) as file:
            file.seek(0)
            results = [Measurement(**json.loads(line)) for line in file if line.strip()]
            for measurement in measure_in_turn(args):
                print(json.dumps(asdict(measurement)), file=file)
                results.append(measurement)
    except (OSError, ValueError, TypeError) as error:
        sys.exit(f"error: cannot use {args.record} as a record of measurements: {error}")
    return [m for m in results if m.setting == describe(args)]


def summarise(rounds: list[Measurement]) -> Measurement:
    return replace(
        rounds[0],
        step_s=statistics.median(m.step_s for m in rounds),
        first_step_s=statistics.median(m.first_step_s for m in rounds),
        peak_bytes=max(m.peak_bytes for m in rounds),
    )


def to_best(value: float, peers: list[float]) -> str:
    return f"{value / min(peers):.2f}" if peers else "-"


def table(by_program: dict[str, list[Measurement]]) -> Iterator[str]:
    peers = [summarise(rounds) for program, rounds in by_program.items() if program in PEERS]
    yield "| | Step (s) | Range (s) | First step (s) | Peak memory (MiB) | Time / best peer | Memory / best peer |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for program, rounds in by_program.items():
        row, steps = summarise(rounds), [m.step_s for m in rounds]
        yield (
            f"| {TITLES[program]} | {row.step_s:.3f} | {min(steps):.3f} to {max(steps):.3f} | {row.first_step_s:.3f} "
            f"| {row.peak_bytes / MIB:.0f} | {to_best(row.step_s, [p.step_s for p in peers])} "
            f"| {to_best(row.peak_bytes, [p.peak_bytes for p in peers])} |"
        )


def speedups(by_program: dict[str, list[Measurement]]) -> Iterator[str]:
    step_s = {program: summarise(rounds).step_s for program, rounds in by_program.items()}
    peers = [program for program in step_s if program in PEERS]
    for program, seconds in step_s.items():
        if program in CAIRNS and peers:
            factors = ", ".join(f"{step_s[peer] / seconds:.2f}x {peer}" for peer in peers)
            yield f"Speed of {TITLES[program]}: {factors}."


def machine() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def caption(results: list[Measurement]) -> str:
    torches = sorted({f"PyTorch {m.torch}" for m in results if m.program in PEERS})
    gpus = sorted({m.device for m in results if m.device and m.device != "cpu"})
    return ". ".join([results[0].setting, *torches, *gpus, machine()]) + "."


def main() -> None:
    args = full_parser().parse_args()
    limit_instructions(args)
    results = measure_into_record(args) if args.record else list(measure_in_turn(args))
    by_program = {program: rounds for program in TITLES if (rounds := [m for m in results if m.program == program])}
    print(*table(by_program), "", *speedups(by_program), caption(results), sep="\n")


if __name__ == "__main__":
    main()
