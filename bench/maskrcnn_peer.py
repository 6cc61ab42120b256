"""torchvision's side of maskrcnn.py: it saves its first weights beside the batch, and times its training step."""

import argparse
import json
import resource
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch  # type: ignore
import torchvision  # type: ignore

WARM_UP_STEPS = 1


def fresh_model(options: dict[str, Any]) -> Any:
    """With frozen norms, as a pretrained one has them. The low gains keep its values in range."""
    torch.manual_seed(0)
    detection = torchvision.models.detection
    backbone = detection.backbone_utils.resnet_fpn_backbone(backbone_name="resnet50", weights=None)
    for name, buffer in backbone.named_buffers():
        if name.endswith("bn3.weight"):
            buffer.fill_(0.25)
    return detection.MaskRCNN(backbone, **options)


def read_batch(path: Path) -> tuple[list[Any], list[dict[str, Any]]]:
    batch = {name: torch.from_numpy(array) for name, array in np.load(path).items()}
    images = list(batch["image"].permute(0, 3, 1, 2) / 255)
    return images, [{name: batch[name][i] for name in ("boxes", "labels", "masks")} for i in range(len(images))]


def time_steps(model: Any, folder: Path, steps: int) -> list[float]:
    images, targets = read_batch(folder / "batch.npz")
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.SGD(trained, lr=1e-12, momentum=0.9, weight_decay=1e-4)
    seconds = []
    for _ in range(steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss: Any = sum(model(images, targets).values())
        loss.backward()
        optimizer.step()
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that holds batch.npz")
    parser.add_argument("options", type=json.loads, help="MaskRCNN's, as JSON")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--channels-last", action="store_true")
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    model = fresh_model(args.options)
    torch.save(model.state_dict(), args.folder / "weights.pth")
    if args.channels_last:
        model.to(memory_format=torch.channels_last)
    positives: list[int] = []
    model.roi_heads.mask_head.register_forward_pre_hook(lambda _, inputs: positives.append(len(inputs[0])))
    seconds = time_steps(model, args.folder, WARM_UP_STEPS + args.steps)
    sampler = model.roi_heads.fg_bg_sampler
    images = len(np.load(args.folder / "batch.npz")["count"])
    result = {
        "step_s": statistics.median(seconds[WARM_UP_STEPS:]),
        "first_step_s": seconds[0],
        "peak_bytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        "positives": positives[-1],
        "quota": images * int(sampler.batch_size_per_image * sampler.positive_fraction),
        "torchvision": torchvision.__version__,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
