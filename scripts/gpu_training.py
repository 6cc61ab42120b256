#!/usr/bin/env python3
"""Train briefly and judge the runs, for gpu_check.sh.

curves: each precision follows fp32's loss curve.
resume: a stopped and resumed run has the bits of an unbroken one.
"""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-not-found]

PARTS = 4  # of a curve
FIRST_LOSS_TOLERANCE = 0.01
PART_TOLERANCE = 0.05
LEAST_FALL = 0.3
MOST_SKIPPED = 0.05

Line = dict[str, Any]
Finding = tuple[str, list[str]]  # what was seen, and what is wrong with it


@dataclass(frozen=True)
class Trainer:
    run: str
    overrides: list[str]
    folder: Path

    def call(self, *words: str) -> None:
        command = [self.run, *words]
        done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=self.folder)
        if done.returncode:
            last_lines = done.stderr.splitlines()[-5:]
            raise RuntimeError("\n".join([f"exit status {done.returncode} from {shlex.join(command)}", *last_lines]))

    def train(self, name: str, precision: str, *recipe: str) -> Path:
        common = ["model=raftstereo", "trainer.log_every=1", "trainer.save_every=0", f"trainer.precision={precision}"]
        self.call("train", *common, *recipe, *self.overrides, "trainer.logdir=.", f"trainer.logdir_name={name}")
        return self.folder / f"{name}#0"


def read_metrics(logdir: Path) -> list[Line]:
    """Without the times, which differ between any two runs."""
    lines = map(json.loads, (logdir / "metrics.jsonl").read_text().splitlines())
    return [{key: value for key, value in line.items() if not key.endswith("_s")} for line in lines]


def losses(lines: list[Line]) -> list[float]:
    return [math.nan if line["loss"] is None else line["loss"] for line in lines]


def part_means(lines: list[Line]) -> list[float]:
    """Rounding sends runs on different paths, so single steps cannot be compared."""
    values = losses(lines)
    return [statistics.fmean(values[i * len(values) // PARTS : (i + 1) * len(values) // PARTS]) for i in range(PARTS)]


def judge_curve(lines: list[Line], reference: list[Line]) -> Finding:
    first, means = losses(lines)[0], part_means(lines)
    first_gap = abs(first / losses(reference)[0] - 1)
    gaps = [abs(mean / wanted - 1) for mean, wanted in zip(means, part_means(reference), strict=True)]
    skipped = sum(line.get("skipped", False) for line in lines)
    rules = {
        "a loss is not finite": all(map(math.isfinite, means)),
        f"the first loss is {first_gap:.1%} from fp32's": first_gap <= FIRST_LOSS_TOLERANCE,
        f"a mean is {max(gaps):.1%} from fp32's": max(gaps) <= PART_TOLERANCE,
        "the loss hardly falls": means[-1] <= (1 - LEAST_FALL) * means[0],
        "too many steps were skipped": skipped <= MOST_SKIPPED * len(lines),
    }
    seen = f"first loss {first:.4f}, means {' '.join(f'{mean:.3f}' for mean in means)}, {skipped} skipped"
    return seen, [fault for fault, holds in rules.items() if not holds]


def read_tensors(logdir: Path) -> dict[str, bytes]:
    with h5py.File(max((logdir / "checkpoints").glob("step-*.h5"))) as file:
        groups = [file["model"], *file["optimizer"].values()]
        return {tensor.name: tensor[()].tobytes() for group in groups for tensor in group.values()}


def judge_resume(resumed: Path, unbroken: Path) -> Finding:
    got, wanted = read_tensors(resumed), read_tensors(unbroken)
    lines, wanted_lines = read_metrics(resumed), read_metrics(unbroken)
    faults = []
    if differing := sorted(name for name in got | wanted if got.get(name) != wanted.get(name)):
        faults.append(f"{len(differing)} tensors differ, among them {differing[0]}")
    if lines != wanted_lines:
        step = min(line["step"] for line in lines + wanted_lines if lines.count(line) != wanted_lines.count(line))
        faults.append(f"the metrics differ from step {step}")
    if all(line.get("skipped") for line in lines if line["split"] == "train"):
        faults.append("no step made an update")
    return f"compared {len(wanted)} tensors and {len(wanted_lines)} lines of metrics", faults


def train_curve(trainer: Trainer, precision: str) -> Finding:
    # On fresh samples at the usual rate, rounding alone moves a mean by 14%. Learning four by heart is steady.
    recipe = ["trainer.steps=60", "dataset.train_samples=4", "optimizer.lr=5e-5", "trainer.val_every=0"]
    recipe += ["trainer.loss_scale=1024"]  # from higher up, fp16 would skip steps and lag
    lines = read_metrics(trainer.train(precision, precision, *recipe))
    return judge_curve(lines, read_metrics(trainer.folder / "fp32#0"))


def stop_and_resume(trainer: Trainer, precision: str) -> Finding:
    # The scale starts low and grows after the stop, so that fp16 makes updates and must restore its count.
    recipe = ["trainer.steps=8", "trainer.val_every=8", "trainer.val_first=false", "dataset.val_samples=2"]
    recipe += ["trainer.loss_scale=16", "trainer.loss_scale_interval=5"]
    unbroken = trainer.train(f"{precision}-unbroken", precision, *recipe)
    resumed = trainer.train(f"{precision}-resumed", precision, *recipe, "trainer.stop_after=3")
    trainer.call("resume", str(resumed))
    return judge_resume(resumed, unbroken)


CHECKS = {
    "curves": (train_curve, ["fp32", "bf16", "fp16", "tf32"]),
    "resume": (stop_and_resume, ["fp32", "bf16", "fp16"]),
}


def findings(name: str, trainer: Trainer) -> Iterator[tuple[str, Finding]]:
    check, precisions = CHECKS[name]
    for precision in precisions:
        try:
            yield precision, check(trainer, precision)
        except (RuntimeError, OSError) as error:
            yield precision, ("no result", [str(error)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("run", type=Path, help="Cairn's launcher or binary")
    parser.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="such as trainer.device=cuda")
    args = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(str(args.run.absolute()), args.overrides, Path(folder))
        for precision, (seen, faults) in findings(args.check, trainer):
            print(f"{'FAIL' if faults else 'ok'} {precision}: {seen}", *faults, sep="\n  ", flush=True)
            failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
