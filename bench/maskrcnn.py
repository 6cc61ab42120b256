#!/usr/bin/python3
"""Time Mask R-CNN's training step in Cairn and in torchvision, on one batch and from the same weights.

It prints a Markdown table for each load of the mask head, and Cairn's profile. It needs numpy and h5py.
"""

import argparse
import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compare
import h5py  # type: ignore
import numpy as np
from compare import TITLES, Measurement, positive

PEER = Path(__file__).with_name("maskrcnn_peer.py")
CLASSES = 22  # as many as YCB-Video has, with the background
PROFILED_OPS = 16
# torchvision runs the mask head on the positives that it finds, so their number decides the comparison. A fresh
# network finds few. The low threshold fills the quota, as a trained network does in a crowded scene.
LOADS: dict[str, dict[str, float]] = {"fresh": {}, "full": {"box_fg_iou_thresh": 0.2, "box_bg_iou_thresh": 0.2}}


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--run", default=str(compare.ROOT / "run"), help="Cairn's launcher")
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has torchvision")
    parser.add_argument("--avx2", action="store_true", help="limit both sides to AVX2")
    parser.add_argument("--size", type=positive, nargs=2, default=(480, 640), metavar=("H", "W"), help="of an image")
    parser.add_argument("--batch", type=positive, default=2, help="images in a step")
    parser.add_argument("--objects", type=positive, default=8, help="in an image")
    parser.add_argument("--loads", choices=LOADS, nargs="+", default=list(LOADS), help="of the mask head")
    parser.add_argument("--steps", type=positive, default=3, help="timed steps in a round")
    parser.add_argument("--rounds", type=positive, default=2, help="times that each program runs")
    return parser.parse_args()


def write_batch(args: argparse.Namespace, folder: Path) -> None:
    """Coloured ellipses on noise."""
    random = np.random.default_rng(0)
    height, width = args.size
    objects = (args.batch, args.objects)
    radii = random.uniform(0.05, 0.2, (*objects, 2)) * (width, height)
    centres = random.uniform(radii, (width, height) - radii)
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)
    image = random.integers(0, 256, (args.batch, height, width, 3), np.uint8)
    masks = np.zeros((*objects, height, width), np.uint8)
    for at in itertools.product(*map(range, objects)):
        inside = (((pixels - centres[at]) / radii[at]) ** 2).sum(axis=-1) < 1
        masks[at] = inside
        image[at[0], inside] = random.integers(0, 256, 3)
    fields: dict[str, Any] = {
        "image": image,
        "count": np.full(args.batch, args.objects),
        "boxes": np.concatenate([centres - radii, centres + radii], axis=-1).astype(np.float32),
        "labels": random.integers(1, CLASSES, objects),
        "masks": masks,
    }
    np.savez(folder / "batch.npz", **fields)
    with h5py.File(folder / "batch.h5", "w") as file:
        file.update(fields)


def commands(args: argparse.Namespace, folder: Path, load: str) -> dict[str, list[str]]:
    """The peers come first, since they write the weights. The rate is too low to change the proposals."""
    options = {"num_classes": CLASSES, "min_size": min(args.size), "max_size": max(args.size), **LOADS[load]}
    peer = [args.python, "-B", str(PEER), str(folder), json.dumps(options), "--steps", str(args.steps)]
    overrides = [
        *(f"model.{key}={value}" for key, value in options.items()),
        *("dataset=hdf5", f"dataset.path='{folder / 'batch.h5'}'", f"trainer.loadckpt='{folder / 'weights.pth'}'"),
        *(f"dataloader.batch_size={args.batch}", "dataloader.epoch_size=null", "dataloader.shuffle=false"),
        *("optimizer.lr=1e-12", "trainer.device=cpu", f"trainer.steps={args.steps}"),
    ]
    cairn = [args.run, "bench", "model=maskrcnn", *overrides, "--profile", "--json"]
    return {"eager": peer, "channels-last": [*peer, "--channels-last"], "cairn": cairn}


def profile_table(profile: list[dict[str, Any]]) -> Iterator[str]:
    total = sum(op["seconds"] for op in profile)
    yield "| Cairn's op | Calls | ms | Share |"
    yield "|---|--:|--:|--:|"
    for op in profile[:PROFILED_OPS]:
        yield f"| `{op['op']}` | {op['calls']:.0f} | {1e3 * op['seconds']:.0f} | {op['seconds'] / total:.1%} |"


def race(args: argparse.Namespace, folder: Path, load: str) -> Iterator[str]:
    rounds: dict[str, list[Measurement]] = {}
    last: dict[str, Any] = {}
    for _, (program, command) in itertools.product(range(args.rounds), commands(args, folder, load).items()):
        last[program] = result = compare.last_json_line(command)
        print(f"{load}, {TITLES[program]}: {result['step_s']:.3f} s", file=sys.stderr)
        figures = {key: result[key] for key in ("step_s", "first_step_s", "peak_bytes")}
        rounds.setdefault(program, []).append(Measurement(program, load, **figures))
    peer = last["eager"]
    yield (
        f"Training at {args.size[0]}x{args.size[1]}, batch {args.batch}, {args.objects} objects an image, {load} load: "
        f"{peer['positives']} positives of at most {peer['quota']}. torchvision {peer['torchvision']}. "
        f"{compare.machine()}{', AVX2' if args.avx2 else ''}.\n"
    )
    yield from (*compare.table(rounds), "", *compare.speedups(rounds), "", *profile_table(last["cairn"]["profile"]), "")


def main() -> None:
    args = parse_args()
    compare.limit_instructions(args)
    with tempfile.TemporaryDirectory() as folder:
        write_batch(args, Path(folder))
        for load in args.loads:
            print(*race(args, Path(folder), load), sep="\n", flush=True)


if __name__ == "__main__":
    main()
