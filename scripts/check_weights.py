#!/usr/bin/env python3
"""Check that files from torch.save load, predict as the PyTorch peer does, and come back from `run export` unchanged.

It needs torch, numpy, h5py and safetensors, and the peer and parity cases in ../shared.
"""

import argparse
import collections
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path[:0] = [str(SHARED / "peer"), str(SHARED / "parity")]
torch, numpy, h5py, safetensors, formula, peer = map(
    importlib.import_module, ("torch", "numpy", "h5py", "safetensors.torch", "formula", "raftstereo")
)

ITERATIONS = 4
TOLERANCE = 1e-4  # of the prediction, relative
CASES: dict[str, dict[str, Any]] = {
    "raftstereo": {},
    "raftstereo-realtime": {"shared_backbone": True, "n_downsample": 3, "n_gru_layers": 2, "slow_fast_gru": True},
}

State = dict[str, Any]


def convert(state: State, change: Any) -> State:
    return {key: change(value) if value.is_floating_point() else value for key, value in state.items()}


def views_of_one_storage(state: State) -> State:
    """Each tensor lies at an offset, with its axes in reverse order and a gap after each value."""
    free = [torch.zeros(2 * sum(value.numel() for value in state.values()) + 1)[1::2]]

    def view(value: Any) -> Any:
        place, free[0] = free[0][: value.numel()], free[0][value.numel() :]
        return place.view(value.shape[::-1]).permute(*reversed(range(value.dim()))).copy_(value)

    return convert(state, view)


def ways_to_save(state: State) -> Iterator[tuple[str, object, State, State]]:
    """A file's name, what it holds, the weights in that, and the options of torch.save."""
    legacy = {"_use_new_zipfile_serialization": False}
    wrapped = collections.OrderedDict((f"module.{key}", value) for key, value in state.items())
    beside = {
        "args": argparse.Namespace(lr=2e-4, name="é"),
        "best": numpy.float64(0.5),
        "history": numpy.arange(5),
        "optimizer": {"state": {0: {"step": torch.tensor(3.0), "other": torch.zeros(2, dtype=torch.complex64)}}},
    }
    yield "data_parallel.pth", wrapped, state, {}
    yield "legacy.pth", wrapped, state, legacy
    yield "model.pt", {**beside, "model": state}, state, {}
    yield "state_dict.pth.tar", {**beside, "state_dict": wrapped}, state, legacy
    yield "protocol5.ckpt", {**beside, "state_dict": state}, state, {"pickle_protocol": 5}
    yield "parameters.pth", convert(state, torch.nn.Parameter), state, {}
    yield "views.pth", views_of_one_storage(state), state, {}
    yield "legacy_views.pth", views_of_one_storage(state), state, legacy
    for name in ("half", "bfloat16", "double"):
        cast = convert(state, getattr(torch.Tensor, name))
        yield f"{name}.pth", cast, convert(cast, torch.Tensor.float), {}


def run(program: Path, *words: object) -> None:
    done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)


def distance(model: Any, batch: Path, predicted: Path) -> float:
    with h5py.File(batch) as file:
        left, right = (torch.from_numpy(file[view][()]).permute(0, 3, 1, 2).float() for view in ("left", "right"))
    height, width = left.shape[2:]
    rows, columns = -height % 32, -width % 32
    margins = (columns // 2, columns - columns // 2, rows // 2, rows - rows // 2)
    with torch.no_grad():
        padded = model(*(torch.nn.functional.pad(view, margins, mode="replicate") for view in (left, right)))
    want = padded[:, margins[2] : margins[2] + height, margins[0] : margins[0] + width]
    with h5py.File(predicted) as file:
        return float((torch.from_numpy(file["disparity"][()]) - want).norm() / want.norm())


def peer_model(state: State, options: State) -> Any:
    model = peer.RaftStereo(state, **options)
    return lambda left, right: model(left, right, ITERATIONS, every=False)[-1]


def published_model(checkout: Path, state: State, options: State) -> Any:
    sys.path.insert(0, str(checkout))
    defaults = {"hidden_dims": [128] * 3, "corr_implementation": "reg", "mixed_precision": False}
    settings = argparse.Namespace(**defaults, **vars(peer.RaftStereo({}, **options)))
    model = importlib.import_module("core.raft_stereo").RAFTStereo(settings).eval()
    model.load_state_dict(state, strict=True)
    return lambda left, right: -model(left, right, iters=ITERATIONS, test_mode=True)[1][:, 0]


def same(got: State, want: State) -> bool:
    return got.keys() == want.keys() and all(got[k].dtype == v.dtype and got[k].equal(v) for k, v in want.items())


def check_case(args: argparse.Namespace, case: str, folder: Path) -> Iterator[bool]:
    options, batch = CASES[case], SHARED / "parity" / case / "batch.h5"
    manifest = formula.read_manifest(batch.with_name("params.tsv"))
    state = {key: torch.from_numpy(value) for key, value in formula.weights(manifest).items()}
    overrides = [f"model.{key}={json.dumps(value)}" for key, value in {**options, "valid_iters": ITERATIONS}.items()]
    overrides += ["dataset=hdf5", f"dataset.path={batch}"]
    exported, predicted = folder / "exported.safetensors", folder / "predicted.h5"
    for name, content, weights, how in ways_to_save(state):
        torch.save(content, folder / name, **how)
        run(args.run, "predict", folder / name, *overrides, "-o", predicted)
        run(args.run, "export", folder / name, *overrides, "-o", exported)
        (folder / name).unlink()
        back = safetensors.load_file(exported)
        models = [peer_model(weights, options)]
        models += [published_model(args.published, back, options)] if args.published else []
        apart, exact = max(distance(model, batch, predicted) for model in models), same(back, weights)
        print(f"{case:20} {name:20} prediction off by {apart:.1e}, export {'exact' if exact else 'DIFFERS'}")
        yield exact and apart < TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="Cairn's program")
    parser.add_argument("--published", type=Path, help="a checkout of RAFT-Stereo, to load each export strictly")
    args = parser.parse_args()
    args.run = args.run.absolute()
    with tempfile.TemporaryDirectory() as folder:
        results = [ok for case in CASES for ok in check_case(args, case, Path(folder))]
    sys.exit(0 if all(results) else f"{results.count(False)} of {len(results)} files failed")


if __name__ == "__main__":
    main()
