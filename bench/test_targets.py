"""Runs targets.py on a mock of both sides, whose figures follow from its arguments."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TARGETS = Path(__file__).with_name("targets.py")

MOCK = """#!/bin/sh
echo "$* ${ONEDNN_MAX_CPU_ISA-} ${ATEN_CPU_CAPABILITY-}" >>"$(dirname "$0")/calls"
case "$*" in
*recompute*) set -- 3 100 ;;
bench*) set -- 1 500 ;;
*--compile*) set -- 2 2000 ;;
*--channels-last*) set -- 4 900 ;;
*) set -- 5 800 ;;
esac
echo '{"step_s":'$1',"first_step_s":9,"peak_bytes":'$(($2 << 20))',"torch":"9.9"}'
"""


class Targets(unittest.TestCase):
    def targets(self, *flags: str) -> tuple[str, list[str]]:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        mock = folder / "mock"
        mock.write_text(MOCK)
        mock.chmod(0o755)
        command = [sys.executable, str(TARGETS), "--run", str(mock), "--python", str(mock), *flags]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return output, (folder / "calls").read_text().splitlines()

    def test_speed_is_against_the_fastest_peer_and_memory_against_the_leanest(self) -> None:
        output, calls = self.targets("--rows", "train")
        self.assertIn("channels last: 4.00 s (4.00 to 4.00) | 4.00x (4.00 to 4.00) | 3x the speed | yes |", output)
        self.assertIn("| 500 MiB | PyTorch: 800 MiB | 0.62 | 1/2 | NO |", output)
        self.assertIn("| 1.33x (1.33 to 1.33) | 2x the speed | NO |", output)
        self.assertIn("| 100 MiB | PyTorch: 800 MiB | 0.12 | 1/3 | yes |", output)
        self.assertEqual([call.startswith("bench") for call in calls], [True, True, False, False, True, True, False])

    def test_the_options_reach_both_sides(self) -> None:
        output, calls = self.targets("--rows", "predict", "--avx2", "--compile", "--rounds=1")
        self.assertTrue(all("--predict" in call and call.endswith("AVX2 avx2") for call in calls))
        self.assertIn("PyTorch, compiled: 2.00 s", output)
        self.assertRegex(output, "PyTorch 9.9. .* cores, limited to AVX2.")
