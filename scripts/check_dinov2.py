#!/usr/bin/env python3
"""Check Cairn's vision transformer against Hugging Face's DINOv2, with real weights, on a photo.

It needs torch, transformers, numpy and Pillow.
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

torch, transformers, numpy, Image = map(importlib.import_module, ("torch", "transformers", "numpy", "PIL.Image"))

PATCH, TABLE_SIDE = 14, 37
SIZES = {384: "vits", 768: "vitb", 1024: "vitl"}
SHAPES = [(518, 518), (238, 518)]  # the first takes the table of positions as it is
TOLERANCE = 1e-4  # of the tokens, relative


def published_keys(model: Any) -> dict[str, Any]:
    """The weights as Depth Anything's file names them."""
    embeddings = model.embeddings
    state = {"cls_token": embeddings.cls_token, "pos_embed": embeddings.position_embeddings}
    layers = {"patch_embed.proj": [embeddings.patch_embeddings.projection], "norm": [model.layernorm]}
    for i, block in enumerate(model.encoder.layer):
        query, key, value, output = (m for m in block.attention.modules() if isinstance(m, torch.nn.Linear))
        layers[f"blocks.{i}.attn.qkv"] = [query, key, value]
        layers[f"blocks.{i}.attn.proj"] = [output]
        for name in ("norm1", "norm2", "mlp.fc1", "mlp.fc2"):
            layers[f"blocks.{i}.{name}"] = [block.get_submodule(name)]
        state[f"blocks.{i}.ls1.gamma"] = block.layer_scale1.lambda1
        state[f"blocks.{i}.ls2.gamma"] = block.layer_scale2.lambda1
    for name, parts in layers.items():
        for kind in ("weight", "bias"):
            state[f"{name}.{kind}"] = torch.cat([getattr(part, kind) for part in parts])
    return {f"pretrained.{name}": value for name, value in state.items()}


def resize_positions_as_published(embeddings: Any) -> None:
    """Hugging Face's port leaves out the 0.1 that the authors add to the grid's sides."""

    def positions(_tokens: Any, height: int, width: int) -> Any:
        table = embeddings.position_embeddings
        if height == width == TABLE_SIDE * PATCH:
            return table
        grid = table[:, 1:].unflatten(1, (TABLE_SIDE, TABLE_SIDE)).permute(0, 3, 1, 2)
        factors = [(side // PATCH + 0.1) / TABLE_SIDE for side in (height, width)]
        grid = torch.nn.functional.interpolate(grid, scale_factor=factors, mode="bicubic")
        return torch.cat([table[:, :1], grid.flatten(2).mT], 1)

    embeddings.interpolate_pos_encoding = positions


def read_photo(path: Path, height: int, width: int) -> Any:
    pixels = numpy.asarray(Image.open(path).convert("RGB").resize((width, height))) / 255
    return ((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])[None].astype(numpy.float32)


def distance(program: Path, model: Any, image: Any, folder: Path) -> float:
    files = [folder / name for name in ("weights.pth", "image.npy", "tokens.npy")]
    torch.save(published_keys(model), files[0])
    numpy.save(files[1], image)
    subprocess.run([program, SIZES[model.config.hidden_size], *files], check=True)
    theirs = model(torch.from_numpy(image).permute(0, 3, 1, 2)).last_hidden_state[:, 1:].numpy()
    ours = numpy.load(files[2]).reshape(theirs.shape)
    return float(numpy.linalg.norm(ours - theirs) / numpy.linalg.norm(theirs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the build's tests/check_transformer")
    parser.add_argument("photo", type=Path)
    parser.add_argument("--model", default="facebook/dinov2-small", help="a name on Hugging Face, or a folder")
    args = parser.parse_args()
    model = transformers.Dinov2Model.from_pretrained(args.model).eval().requires_grad_(False)
    resize_positions_as_published(model.embeddings)
    passed = True
    for height, width in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            apart = distance(args.program, model, read_photo(args.photo, height, width), Path(folder))
        print(f"{height}x{width}: the last block's tokens are {apart:.1e} apart")
        passed &= apart < TOLERANCE
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
