"""Trains, loses a checkpoint, resumes, and holds what TensorBoard reads to the logdir's own files.

usage: check_tensorboard.py RUN
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator  # type: ignore
from tensorboard.util.tensor_util import make_ndarray  # type: ignore

RECIPE = """model.train_iters=1 model.valid_iters=1 model.hidden_dims=[16,16,16] model.shared_backbone=true
    model.base_width=8 model.n_downsample=3 model.n_gru_layers=1
    dataset.crop=[32,64] dataset.max_disparity=4 dataset.val_samples=2
    trainer.steps=6 trainer.log_every=1 trainer.val_every=2 trainer.save_every=2 trainer.keep_last=0
    trainer.device=cpu"""
COSTS = {"data_s", "step_s", "forward_s", "backward_s", "optimizer_s", "peak_bytes"}

Series = dict[str, list[tuple[int, Any]]]


def scalars_and_pictures(logdir: Path) -> Series:
    series: Series = {}
    for text in (logdir / "metrics.jsonl").read_text().splitlines():
        line = json.loads(text)
        group = f"val/{line['dataset']}" if line["split"] == "val" else "train"
        for key in line.keys() - {"step", "split", "dataset", "samples"}:
            tag = f"{'cost' if key in COSTS else group}/{key}"
            series.setdefault(tag, []).append((line["step"], float(np.float32(line[key]))))
    for path in sorted((logdir / "pictures").iterdir()):
        _, step, name = path.stem.split("-", 2)
        png = path.read_bytes()
        size = [str(int.from_bytes(png[at : at + 4], "big")).encode() for at in (16, 20)]
        series.setdefault(f"val/synthetic_stereo/pictures/{name}", []).append((int(step), [*size, png]))
    return series


def config_of(logdir: Path) -> bytes:
    return b"".join(b"    " + line for line in (logdir / "config.yaml").read_bytes().splitlines(keepends=True))


def check(reader: Any, expected: Series, what: str) -> None:
    reader.Reload()
    for tag in sorted({*reader.Tags()["tensors"], *expected}):
        seen = [(event.step, make_ndarray(event.tensor_proto).tolist()) for event in reader.Tensors(tag)]
        if seen != expected.get(tag):
            sys.exit(f"{what} has other values for {tag} than the logdir, at steps {[step for step, _ in seen]}")
    if {*reader.ActivePlugins()} != {"scalars", "images", "text"}:
        sys.exit(f"{what} would show these dashboards: {reader.ActivePlugins()}")
    print(f"{what} agrees with the logdir on {len(expected)} tags")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str) -> None:
            subprocess.run([Path(sys.argv[1]).resolve(), *arguments], cwd=folder, check=True, capture_output=True)

        logdir = Path(folder) / "logs" / "raftstereo#0"
        run("train", *RECIPE.split(), "trainer.stop_after=4")
        configs = [(1, config_of(logdir))]
        running = EventAccumulator(str(logdir), size_guidance={"tensors": 0})
        check(running, {**scalars_and_pictures(logdir), "config": configs}, "TensorBoard")

        (logdir / "checkpoints" / "step-00000004.h5").unlink()
        (logdir / "best.h5").unlink()
        run("resume", "optimizer.lr=1e-3")
        expected = {**scalars_and_pictures(logdir), "config": [*configs, (3, config_of(logdir))]}
        check(running, expected, "a TensorBoard that ran through the resume")
        fresh = EventAccumulator(str(logdir), size_guidance={"tensors": 0}, purge_orphaned_data=False)
        check(fresh, expected, "a new TensorBoard")


if __name__ == "__main__":
    main()
