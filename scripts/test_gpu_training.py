"""Gives the rules of gpu_training.py runs that they must accept and runs that they must refuse."""

import json
import tempfile
import unittest
from pathlib import Path

from gpu_training import Line, h5py, judge_curve, judge_resume  # type: ignore[attr-defined]


def curve(*means: float, first: float | None = 20.0, skipped: int = 0) -> list[Line]:
    values = [first, *[mean for mean in means for _ in range(25)][1:]]
    return [{"loss": loss, "skipped": step < skipped} for step, loss in enumerate(values)]


class Curves(unittest.TestCase):
    def faults(self, lines: list[Line]) -> str:
        return "; ".join(judge_curve(lines, curve(10, 6, 5, 4))[1])

    def test_small_gaps_pass(self) -> None:
        self.assertEqual(self.faults(curve(10.3, 6.2, 4.8, 4.1, first=20.1, skipped=2)), "")

    def test_each_fault_is_named(self) -> None:
        self.assertEqual(self.faults(curve(10, 6, 5, 4, first=21)), "the first loss is 5.0% from fp32's")
        self.assertEqual(self.faults(curve(10, 6, 4.5, 4)), "a mean is 10.0% from fp32's")
        self.assertEqual(self.faults(curve(10, 6, 5, 4, skipped=8)), "too many steps were skipped")
        self.assertIn("not finite", self.faults(curve(10, 6, 5, 4, first=None)))

    def test_two_runs_that_learn_nothing_do_not_pass_by_agreeing(self) -> None:
        flat = curve(20, 20, 20, 20)
        self.assertEqual(judge_curve(flat, flat)[1], ["the loss hardly falls"])


class Resume(unittest.TestCase):
    def logdir(self, moment: float = 0.0, steps: tuple[int, ...] = (1, 2), seconds: float = 1) -> Path:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        lines = [{"step": step, "split": "train", "loss": 3.0, "step_s": seconds} for step in steps]
        (folder / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        (folder / "checkpoints").mkdir()
        with h5py.File(folder / "checkpoints/step-00000002.h5", "w") as file:
            file["model/weight"], file["optimizer/exp_avg/weight"] = [1.0], [moment]
        return folder

    def faults(self, resumed: Path) -> list[str]:
        return judge_resume(resumed, self.logdir())[1]

    def test_only_the_times_may_differ(self) -> None:
        self.assertEqual(self.faults(self.logdir(seconds=2)), [])
        self.assertEqual(self.faults(self.logdir(steps=(1, 2, 2))), ["the metrics differ from step 2"])
        self.assertIn("/optimizer/exp_avg/weight", self.faults(self.logdir(moment=-0.0))[0])
