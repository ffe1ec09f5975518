"""Train the network: `python -m training.train ISIC_FOLDER ORIGINALS CHECKPOINT`. Run again to resume."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from cv2.typing import MatLike
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.cases import Case, read_originals, read_split
from training.model import SIDE, Answer, LesionNetwork
from training.views import Subject, View, Views

STEPS_BETWEEN_SAVES = 250
STEPS_BETWEEN_AVERAGES, AVERAGED_STEPS = 5, 750
WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Recipe:
    """The settings that decide the weights."""

    backbone: str = "edgenext_small.usi_in1k"
    steps: int = 4000
    steady_share: float = 0.3
    batch: int = 16
    encoder_rate: float = 3e-4
    decoder_rate: float = 6e-4
    weight_decay: float = 0.05
    seed: int = 0


def train(views: Views, held_out: Sequence[Case], recipe: Recipe, checkpoint: Path, start: Path | None) -> None:
    """Train from an exported network, or else from ImageNet's weights. An earlier save is continued."""
    torch.set_flush_denormal(True)  # Arithmetic on vanishing gradients is slow on a CPU.
    torch.manual_seed(recipe.seed)
    model = LesionNetwork(recipe.backbone, pretrained=not (start or checkpoint.exists()))
    if start:
        model.start_from(start)
    model.to(memory_format=torch.channels_last)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(1 - STEPS_BETWEEN_AVERAGES / AVERAGED_STEPS))
    optimiser = _optimiser(model, recipe)
    parts = {"model": model, "average": average, "optimiser": optimiser}
    identity = {"recipe": asdict(recipe), "cases": [case.name for case in views.cases]}
    step, seconds = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        if any(saved[key] != value for key, value in identity.items()):
            raise ValueError(f"{checkpoint} was started with another recipe or other cases")
        for key, part in parts.items():
            part.load_state_dict(saved[key])
        step, seconds = saved["step"], saved["seconds"]

    print(f"step {step}  one-pass validation Jaccard {_mean_jaccard(average, held_out):.4f}", flush=True)
    began, losses = time.monotonic() - seconds, []
    while (progress := step / recipe.steps) < 1:
        step += 1
        # Seeding each step gives a resumed run the views of an unbroken one.
        rng = np.random.default_rng([recipe.seed, step])
        torch.manual_seed(int(rng.integers(2**31)))
        batch = [views.draw(rng) for _ in range(recipe.batch)]
        answer = model(_images([view.image for view in batch]))
        loss = _losses(answer, batch)
        optimiser.zero_grad()
        loss.sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(step / WARM_UP_STEPS, 1, (1 - progress) / (1 - recipe.steady_share))
        optimiser.step()
        if step % STEPS_BETWEEN_AVERAGES == 0:
            average.update_parameters(model)
        losses.append(loss.detach())
        seconds = time.monotonic() - began
        if step % STEPS_BETWEEN_SAVES == 0 or step == recipe.steps:
            state = {key: part.state_dict() for key, part in parts.items()}
            torch.save(state | identity | {"step": step, "seconds": seconds}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(
                f"step {step}  losses {torch.stack(losses).mean(0).numpy().round(4)}  "
                f"one-pass validation Jaccard {_mean_jaccard(average, held_out):.4f}  "
                f"{seconds:.0f} s, {time.process_time():.0f} s of CPU",
                flush=True,
            )
            losses.clear()


def _losses(answer: Answer, batch: Sequence[View]) -> Tensor:
    """Return a loss for each part of the answer."""
    masks = functional.avg_pool2d(torch.from_numpy(np.stack([view.mask for view in batch]))[:, None] / 255, 2)
    subjects = torch.tensor([view.subject for view in batch])
    styles = torch.tensor([view.style for view in batch], dtype=torch.float32).view(-1, 1, 1, 1)
    styled = answer.lesion + answer.styled[:, :1] + styles * answer.styled[:, 1:]
    reached = _soft_jaccard((answer.lesion > 0).float(), masks)
    has_lesion = (subjects == Subject.LESION).float()
    return torch.stack(
        [
            0.5 * _outline_loss(answer.lesion, masks),
            0.5 * _outline_loss(styled, masks),
            0.2 * functional.cross_entropy(answer.subject, subjects, label_smoothing=0.01),
            0.2 * functional.binary_cross_entropy_with_logits(answer.jaccard[:, 0], reached, has_lesion),
        ]
    )


def _outline_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Add cross-entropy to each picture's soft Jaccard loss, so small lesions count in full."""
    jaccard = _soft_jaccard(logits.sigmoid(), masks)
    return functional.binary_cross_entropy_with_logits(logits, masks) + (1 - jaccard).mean()


def _soft_jaccard(probability: Tensor, masks: Tensor) -> Tensor:
    # This form of the overlap is greatest at probability == mask on the mask's soft edge too.
    both, apart = (probability + masks).sum((1, 2, 3)), (probability - masks).abs().sum((1, 2, 3))
    return (both - apart + 16) / (both + apart + 16)


def _optimiser(model: LesionNetwork, recipe: Recipe) -> torch.optim.AdamW:
    groups = [
        {
            "params": [
                each
                for name, each in model.named_parameters()
                if (name.startswith("encoder"), each.ndim > 1) == (encoder, decays)
            ],
            "peak": recipe.encoder_rate if encoder else recipe.decoder_rate,
            "weight_decay": recipe.weight_decay if decays else 0.0,
        }
        for encoder in (True, False)
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, fused=True)


def _images(pictures: Sequence[MatLike]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()


@torch.no_grad()
def _mean_jaccard(model: nn.Module, cases: Sequence[Case]) -> float:
    model.eval()
    scores = []
    for start in range(0, len(cases), 10):
        batch = cases[start : start + 10]
        images = _images([cv2.resize(case.image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for case in batch])
        truth = torch.from_numpy(np.stack([case.mask > 127 for case in batch]))[:, None]
        logits = model(images).lesion
        found = functional.interpolate(logits, truth.shape[2:], mode="bilinear") > 0
        scores.append((found & truth).sum((1, 2, 3)) / (found | truth).sum((1, 2, 3)))
    return float(torch.cat(scores).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and validation/")
    parser.add_argument("originals", type=Path, help="training cases at full size; every third is kept for testing")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--start", type=Path, help="an exported network to go on from")
    for name, default in asdict(Recipe()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    options = vars(parser.parse_args())
    data, originals, checkpoint, start = map(options.pop, ("data", "originals", "checkpoint", "start"))
    large, _ = read_originals(originals)
    views = Views(read_split(data / "train"), large, SIDE)
    train(views, read_split(data / "validation"), Recipe(**options), checkpoint, start)


if __name__ == "__main__":
    main()
