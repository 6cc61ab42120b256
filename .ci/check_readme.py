#!/usr/bin/env python3
"""Runs the README's commands in order, in a scratch folder with made-up data, each cut down by further overrides.

usage: check_readme.py README PROGRAM
"""

import random
import re
import shlex
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

WIDTH, HEIGHT, DISPARITY = 96, 64, 3
SMALL = "dataset.crop=[32,32] dataloader.batch_size=1 model.train_iters=1 model.valid_iters=1 model.n_gru_layers=1"
SHORT = "trainer.steps=2 trainer.val_every=0"

# What is appended to a command, by its first words. A single run stops early, so that there is one to resume.
CUTS = {
    "./run train -m": f"{SMALL} {SHORT} model.hidden_dims=[16,16,16]",
    "./run train": f"{SMALL} {SHORT} trainer.stop_after=1",
    "./run resume": "",
    "./run eval": "",
    "./run predict": "",
    "./run export": "",
    "./run report": "",
    "./run ls": "",
}
CHECKED_ELSEWHERE = {"make test": "tests"}


def commands(readme: Path) -> list[str]:
    """The lines of all fenced blocks, whatever their language, without comments."""
    blocks = re.findall(r"^```.*?\n(.*?)^```", readme.read_text(), flags=re.MULTILINE | re.DOTALL)
    text = re.sub(r"(^|\s)#.*", "", "".join(blocks), flags=re.MULTILINE)
    return [line.strip() for line in re.sub(r"\s*\\\n\s*", " ", text).splitlines() if line.strip()]


def png(rows: list[bytes], bits: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, bits, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def write_data(folder: Path) -> None:
    draws = random.Random(0)
    texture = [draws.randbytes(WIDTH + DISPARITY) for _ in range(HEIGHT)]
    left, right = png([row[:WIDTH] for row in texture], 8), png([row[DISPARITY:] for row in texture], 8)
    scene, kitti = "data/middlebury/MiddEval3/trainingQ/Noise", "data/kitti/training"
    files = {
        "left.png": left,
        "right.png": right,
        f"{scene}/im0.png": left,
        f"{scene}/im1.png": right,
        f"{scene}/disp0GT.pfm": f"Pf\n{WIDTH} {HEIGHT}\n-1\n".encode() + struct.pack("<f", DISPARITY) * WIDTH * HEIGHT,
        f"{kitti}/image_2/000000_10.png": left,
        f"{kitti}/image_3/000000_10.png": right,
        f"{kitti}/disp_occ_0/000000_10.png": png([struct.pack(">H", 256 * DISPARITY) * WIDTH] * HEIGHT, 16),
    }
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def run(command: str, folder: Path) -> None:
    if command in CHECKED_ELSEWHERE:
        print(f"{command}: see `.ci/run {CHECKED_ELSEWHERE[command]}`")
        return
    start = next((start for start in CUTS if f"{command} ".startswith(f"{start} ")), None)
    if start is None:
        sys.exit(f"{Path(__file__).name} does not know how to run the README's `{command}`")
    print(command, flush=True)
    line = f"{command} {shlex.join(CUTS[start].split())}"
    done = subprocess.run(["bash", "-euc", line], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}exit status {done.returncode} from: {line}")


def main() -> None:
    readme, program = map(Path, sys.argv[1:])
    found = commands(readme)
    if not found:
        sys.exit(f"{readme} has no commands")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "run").symlink_to(program.resolve())
        write_data(folder)
        for command in found:
            run(command, folder)


if __name__ == "__main__":
    main()
