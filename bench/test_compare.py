"""Runs compare.py on mocks that record their arguments and print fixed measurements."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMPARE = Path(__file__).with_name("compare.py")

# Each call prints the next line of the file `answers`.
MOCK = """#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >>calls
sed -n "$(wc -l <calls)p" answers
"""


class Compare(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.mock = self.folder / "mock"
        self.mock.write_text(MOCK)
        self.mock.chmod(0o755)

    def compare(self, answers: list[tuple[float, int]], *flags: str) -> subprocess.CompletedProcess[str]:
        rows = [{"step_s": s, "first_step_s": 2 * s, "peak_bytes": mib * 2**20, "torch": "9.9"} for s, mib in answers]
        (self.folder / "answers").write_text("".join(json.dumps(row) + "\n" for row in rows))
        paths = ["--run", str(self.mock), "--python", str(self.mock), "--peer", "peer.py"]
        return subprocess.run([sys.executable, COMPARE, *paths, *flags], capture_output=True, text=True, check=False)

    def calls(self) -> list[str]:
        return (self.folder / "calls").read_text().splitlines()

    def test_each_ratio_is_to_the_peer_that_is_better_at_it(self) -> None:
        answers = [answer for ours in (1.0, 9.0, 0.5) for answer in ((ours, 100), (4.0, 400), (2.0, 800))]
        output = self.compare(answers).stdout
        self.assertIn("| Cairn | 1.000 | 0.500 to 9.000 | 2.000 | 100 | 0.50 | 0.25 |", output)
        self.assertIn("| PyTorch | 4.000 | 4.000 to 4.000 | 8.000 | 400 | 2.00 | 1.00 |", output)
        self.assertIn("Training at 128x256, batch 2, 8 iterations; 3 rounds of 5 steps. PyTorch 9.9.", output)

    def test_the_programs_take_turns_at_the_same_job(self) -> None:
        self.compare([(1.0, 1)] * 6, "--rounds", "2")
        ours = "bench dataset.crop=[128,256] dataloader.batch_size=2 model.train_iters=8 trainer.steps=5 --json"
        peer = "-B peer.py --size 128 256 --batch 2 --iters 8 --steps 5"
        self.assertEqual(self.calls(), [ours, peer, f"{peer} --channels-last"] * 2)

    def test_flags_reach_both_sides(self) -> None:
        self.compare([(1.0, 1)] * 3, "--rounds=1", "--predict", "--size", "32", "64", "--batch=1", "--iters=3")
        ours, peer, _ = self.calls()
        self.assertIn("--predict dataset.crop=[32,64] dataloader.batch_size=1 model.valid_iters=3", ours)
        self.assertIn("--size 32 64 --batch 1 --iters 3 --steps 5 --predict", peer)

    def test_a_program_that_fails_or_says_nothing_gives_no_table(self) -> None:
        silent = self.compare([(1.0, 1)])
        self.assertEqual((silent.returncode, silent.stdout), (1, ""))
        self.assertIn("gave no measurement", silent.stderr)
        self.mock.write_text("#!/bin/sh\necho no torch >&2\nexit 3\n")
        self.assertIn("exited with 3\nno torch", self.compare([]).stderr)
