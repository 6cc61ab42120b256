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
echo "${NVIDIA_TF32_OVERRIDE-unset}" >tf32
sed -n "$(wc -l <calls)p" answers
"""


class Compare(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.mock = self.folder / "mock"
        self.mock.write_text(MOCK)
        self.mock.chmod(0o755)

    def compare(self, answers: list[tuple[float, int]], *flags: str) -> subprocess.CompletedProcess[str]:
        names = {"torch": "9.9", "device": "Mock 100" if "--device=cuda" in flags else "cpu"}
        rows = [{"step_s": s, "first_step_s": 2 * s, "peak_bytes": mib * 2**20, **names} for s, mib in answers]
        (self.folder / "calls").unlink(missing_ok=True)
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
        self.assertIn("Speed of Cairn: 4.00x eager, 2.00x channels-last.", output)
        self.assertIn("Training at 128x256, batch 2, 8 iterations, fp32, cpu; 5 steps a round. PyTorch 9.9.", output)

    def test_the_programs_take_turns_at_the_same_job(self) -> None:
        self.compare([(1.0, 1)] * 6, "--rounds", "2")
        ours = "bench dataset.crop=[128,256] dataloader.batch_size=2 model.train_iters=8 trainer.steps=5"
        ours += " trainer.device=cpu trainer.precision=fp32 --json"
        peer = "-B peer.py --size 128 256 --batch 2 --iters 8 --steps 5 --device cpu"
        self.assertEqual(self.calls(), [ours, peer, f"{peer} --channels-last"] * 2)

    def test_flags_reach_both_sides(self) -> None:
        self.compare([(1.0, 1)] * 3, "--rounds=1", "--predict", "--size", "32", "64", "--batch=1", "--iters=3")
        ours, peer, _ = self.calls()
        self.assertIn("--predict dataset.crop=[32,64] dataloader.batch_size=1 model.valid_iters=3", ours)
        self.assertIn("--size 32 64 --batch 1 --iters 3 --steps 5 --predict", peer)

    def test_on_a_gpu_neither_cairn_counts_as_a_peer(self) -> None:
        answers = [(2.0, 100), (1.0, 100), (8.0, 200), (6.0, 200), (4.0, 200)]
        output = self.compare(answers, "--rounds=1", "--device=cuda", "--precision=bf16", "--compile", "a.b=c").stdout
        ours, free, eager, _, compiled = self.calls()
        self.assertIn("trainer.device=cuda trainer.precision=bf16 a.b=c", ours)
        self.assertEqual(free, f"{ours} trainer.deterministic=false")
        self.assertTrue(eager.endswith("--device cuda --autocast bfloat16"))
        self.assertEqual(compiled, f"{eager} --compile")
        self.assertIn("| Cairn | 2.000 | 2.000 to 2.000 | 4.000 | 100 | 0.50 | 0.50 |", output)
        self.assertIn("Speed of Cairn, not deterministic: 8.00x eager, 6.00x channels-last, 4.00x compiled.", output)
        self.assertIn("bf16, cuda, a.b=c; 5 steps a round. PyTorch 9.9. Mock 100.", output)

    def test_fp32_forbids_the_peer_tf32(self) -> None:
        for precision, override in (("fp32", "0\n"), ("tf32", "unset\n")):
            self.compare([(1.0, 1)], "--rounds=1", "--only=eager", "--precision", precision)
            self.assertEqual((self.folder / "tf32").read_text(), override)

    def test_a_record_outlasts_a_failure_and_keeps_settings_apart(self) -> None:
        record = ["--rounds=1", "--record", str(self.folder / "record")]
        self.assertEqual(self.compare([(1.0, 100)], *record).returncode, 1)
        other = self.compare([(9.0, 100)], *record, "--only=cairn", "--batch=7").stdout
        self.assertIn("| Cairn | 9.000 | 9.000 to 9.000 | 18.000 | 100 | - | - |", other)
        output = self.compare([(4.0, 200)], *record, "--only=compiled").stdout
        self.assertIn("| Cairn | 1.000 | 1.000 to 1.000 | 2.000 | 100 | 0.25 | 0.50 |", output)

    def test_another_file_is_no_record_and_stays_as_it_was(self) -> None:
        self.assertIn("as a record", self.compare([(1.0, 1)], "--record", str(self.mock)).stderr)
        self.assertEqual(self.mock.read_text(), MOCK)

    def test_a_program_that_fails_or_says_nothing_gives_no_table(self) -> None:
        silent = self.compare([(1.0, 1)])
        self.assertEqual((silent.returncode, silent.stdout), (1, ""))
        self.assertIn("gave no measurement", silent.stderr)
        self.mock.write_text("#!/bin/sh\necho no torch >&2\nexit 3\n")
        self.assertRegex(self.compare([]).stderr, "exit status 3 from .*\nno torch")
