#!/usr/bin/env bash
# Writes format-N/ beside this script, for the format that the program has. Run it once, after raising
# CAIRN_FORMAT_VERSION; a released folder never changes. It needs a python3 with h5py and numpy.
# usage: write_format.sh PROGRAM
set -euo pipefail

here=$(dirname -- "$(realpath -- "$0")")
program=$(realpath -- "$1")
work=/tmp/cairn-released # saved configs hold the data's full path, so it must say nothing of this machine
mkdir "$work"
trap 'rm -rf -- "$work"' EXIT
cd "$work"
run() {
    (exec -a ./run "$program" "$@")
}

"${PYTHON:-python3}" - <<'PYTHON'
import h5py
import numpy as np

random = np.random.default_rng(0)
pairs, points = 4, 6
descriptors = random.normal(size=(pairs, points, 4))
with h5py.File("keypoints.h5", "w") as file:
    for image in "01":
        file[f"keypoints{image}"] = random.uniform(0, 16, (pairs, points, 2)).astype("f4")
        file[f"scores{image}"] = random.uniform(size=(pairs, points)).astype("f4")
        file[f"descriptors{image}"] = (descriptors + random.normal(0, 0.3, descriptors.shape)).astype("f4")
        file[f"size{image}"] = np.full((pairs, 2), 16, "i4")
        file[f"count{image}"] = np.full(pairs, points, "i4")
        file[f"matches{image}"] = np.tile(np.arange(points, dtype="i4"), (pairs, 1))
PYTHON

# SuperGlue on given keypoints is the smallest model, and no generator's later changes can touch its data.
tiny=(model=superglue model.descriptor_dim=4 'model.keypoint_encoder=[4]' 'model.GNN_layers=[cross]'
    dataset=hdf5 dataset.path=keypoints.h5 dataloader.batch_size=3 optimizer.lr=0.03 scheduler=cosine
    trainer.steps=5 trainer.log_every=1 trainer.val_every=2 trainer.monitor=loss trainer.threads=1 trainer.device=cpu)
run train "${tiny[@]}" hydra.run.dir=run trainer.stop_after=2
run train "${tiny[@]}" hydra.run.dir=unbroken
mv unbroken/metrics.jsonl unbroken.jsonl
rm -r unbroken

# One job is under way, and one has not begun.
run train -m "${tiny[@]}" hydra.sweep.dir=sweep trainer.val_every=0 trainer.seed=0,1 trainer.stop_after=2
rm -r sweep/1

find . -name run.json -exec sed -i -E 's/("(host|cpu)":[[:space:]]*)"[^"]*"/\1"example"/' {} +
version=$(sed -nE 's/.*"format_version":[[:space:]]*([0-9]+).*/\1/p' run/run.json)
mkdir "$here/format-$version"
cp -r . "$here/format-$version"
