#!/usr/bin/env python3
"""Time Cairn's loader and the usual Pillow + OpenCV + torchvision pipeline on SceneFlow's training pairs.

Both read a pair and its disparity, and augment it as RAFT-Stereo's recipe does. Run it with a Python that has those
three libraries.
"""

import argparse
import json
import random
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import cv2  # type: ignore
import numpy as np
import torch  # type: ignore
from compare import ROOT, machine, positive
from PIL import Image
from torchvision.transforms import ColorJitter  # type: ignore

HEIGHT, WIDTH, BATCH = 320, 720, 8
JITTER = ColorJitter(brightness=0.4, contrast=0.4, saturation=(0, 1.4), hue=0.5 / 3.14)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("root", type=Path, help="the folder that holds FlyingThings3D")
    parser.add_argument("--run", default=str(ROOT / "run"), help="Cairn's launcher")
    parser.add_argument("--batches", type=positive, default=8, help=f"of {BATCH} samples, in a round")
    parser.add_argument("--rounds", type=positive, default=3, help="times that each side runs")
    return parser.parse_args()


def happens(chance: float) -> bool:
    return random.random() < chance


def read_pfm(path: Path) -> Any:
    with path.open("rb") as file:
        _, size, scale = (file.readline() for _ in range(3))
        width, height = map(int, size.split())
        return np.fromfile(file, "<f4" if float(scale) < 0 else ">f4").reshape(height, width)[::-1]


def read_pair(left: Path) -> tuple[list[Any], Any]:
    scene = left.parents[1]
    truth = scene.parents[3].joinpath("disparity", *scene.parts[-3:], "left", f"{left.stem}.pfm")
    return [np.array(Image.open(path))[..., :3] for path in (left, scene / "right" / left.name)], read_pfm(truth)


def recolour(views: list[Any]) -> list[Any]:
    groups = views if happens(0.2) else [np.vstack(views)]
    return list(np.vsplit(np.vstack([np.asarray(JITTER(Image.fromarray(group))) for group in groups]), 2))


def erase(view: Any) -> None:
    mean = cv2.mean(view)[:3]
    for _ in range(random.randint(1, 2)):
        top, left = (random.randrange(size) for size in view.shape[:2])
        view[top : top + random.randrange(50, 100), left : left + random.randrange(50, 100)] = mean


def scale_and_crop(views: list[Any], disparity: Any) -> list[Any]:
    least = max((HEIGHT + 8) / disparity.shape[0], (WIDTH + 8) / disparity.shape[1])
    exponent, stretch = random.uniform(-0.2, 0.4), 0.2 * happens(0.8)
    across, down = (max(2 ** (exponent + random.uniform(-stretch, stretch)), least) for _ in range(2))
    scaled = [cv2.resize(array, None, fx=across, fy=down) for array in (*views, disparity)]
    top, left = random.randint(2, scaled[2].shape[0] - HEIGHT - 2), random.randint(0, scaled[2].shape[1] - WIDTH)
    tops = top, top + random.randint(-2, 2), top
    crops = [array[row : row + HEIGHT, left : left + WIDTH] for array, row in zip(scaled, tops, strict=True)]
    return [crops[0], crops[1], crops[2] * across]


def python_sample(left: Path) -> list[Any]:
    views, disparity = read_pair(left)
    views = recolour(views)
    if happens(0.5):
        erase(views[1])
    fields = scale_and_crop(views, disparity)
    return [*fields, fields[2] < 2**9]


def python_rate(pairs: list[Path], batches: int) -> float:
    """Images stay 8-bit and no batch crosses between processes, which spares this side two of its usual costs."""
    start = time.process_time()
    for _ in range(batches):
        torch.utils.data.default_collate([python_sample(left) for left in random.choices(pairs, k=BATCH)])
    return batches * BATCH / (time.process_time() - start)


def cairn_rate(args: argparse.Namespace) -> float:
    overrides = ["dataset=sceneflow", f"dataset.root={args.root}", "dataset.subsets=[FlyingThings3D]"]
    overrides += [f"dataloader.batch_size={BATCH}", "dataloader.workers=1", "trainer.val_every=0"]
    command = [args.run, "data", *overrides, "--time", str(args.batches), "--json"]
    try:
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return float(json.loads(report)["samples_per_cpu_s"])
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: exit status {error.returncode} from {shlex.join(command)}\n{error.stderr}")
    except (OSError, ValueError, LookupError) as error:
        sys.exit(f"error: {shlex.join(command)} gave no measurement: {error!r}")


def main() -> None:
    args = arguments()
    pairs = sorted(args.root.glob("FlyingThings3D/frames_*pass/TRAIN/*/*/left/*.png"))
    if not pairs:
        sys.exit(f"error: {args.root} has no FlyingThings3D/frames_*pass/TRAIN/*/*/left/*.png")
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    random.seed(0)
    torch.manual_seed(0)
    python_rate(pairs, 1)  # loads what the libraries load on first use

    print("| Round | Cairn | Pillow + OpenCV + torchvision | Ratio |\n|--:|--:|--:|--:|")
    ratios = []
    for number in range(1, args.rounds + 1):
        ours, theirs = cairn_rate(args), python_rate(pairs, args.batches)
        ratios.append(ours / theirs)
        print(f"| {number} | {ours:.1f} | {theirs:.1f} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nCairn makes {statistics.median(ratios):.2f}x the samples per second of CPU time. {machine()}.")


if __name__ == "__main__":
    main()
