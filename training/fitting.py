"""The optimisation loop and the losses, which the teachers and the shipped network share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from training.cases import Case
from training.model import LesionNetwork
from training.views import Views

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WARM_UP_SHARE, STEADY_SHARE, AVERAGED_SHARE = 0.04, 0.25, 0.08
"""Shares of the steps: the learning rate rises, holds, and then falls to 0; the weights are a moving average."""
STEPS_BETWEEN_AVERAGES = 5
DECODER_RATE, WEIGHT_DECAY = 1.5e-3, 0.05
REPORTS = 5


@dataclass(frozen=True)
class Recipe:
    """The settings that decide one network's weights."""

    backbone: str
    side: int
    steps: int
    batch: int
    encoder_rate: float
    seed: int = 0


class Batch(NamedTuple):
    """Stacked `training.views.View`s. Pictures are floats in 0..255, and masks in 0..1, with channels first."""

    images: Tensor
    small_images: Tensor
    masks: Tensor
    subjects: Tensor
    styles: Tensor
    cases: Tensor


class Draws(Dataset[tuple[Tensor, ...]]):
    """A batch for each step. Seeding each makes the views the same however many processes draw them."""

    def __init__(self, views: Views, recipe: Recipe) -> None:
        self.views, self.recipe = views, recipe

    def __len__(self) -> int:
        return self.recipe.steps

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng([self.recipe.seed, step])
        drawn = [self.views.draw(rng) for _ in range(self.recipe.batch)]
        return tuple(torch.from_numpy(np.array(column)) for column in zip(*drawn, strict=True))


def fit(
    recipe: Recipe, views: Views, held_out: Sequence[Case], losses: Callable[[LesionNetwork, Batch], Tensor]
) -> LesionNetwork:
    """Train from the backbone's pretrained weights to lessen the sum of `losses`."""
    torch.manual_seed(recipe.seed)
    torch.backends.cudnn.benchmark = True
    cv2.setNumThreads(0)
    model = LesionNetwork(recipe.backbone, recipe.side, pretrained=True).to(DEVICE, memory_format=torch.channels_last)
    memory = max(1 - STEPS_BETWEEN_AVERAGES / (AVERAGED_SHARE * recipe.steps), 0)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(memory))
    optimiser = _optimiser(model, recipe)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _share_of_peak_rate((step + 1) / recipe.steps))
    workers = max(torch.multiprocessing.cpu_count() - 2, 1)
    for step, drawn in enumerate(DataLoader(Draws(views, recipe), None, num_workers=workers, pin_memory=True), 1):
        images, small_images, masks, subjects, styles, cases = (each.to(DEVICE, non_blocking=True) for each in drawn)
        batch = Batch(_planes(images), _planes(small_images), masks[:, None] / 255, subjects, styles.float(), cases)
        with torch.autocast(DEVICE.type, torch.bfloat16):
            loss = losses(model, batch)
        optimiser.zero_grad()
        loss.sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % STEPS_BETWEEN_AVERAGES == 0:
            average.update_parameters(model)
        if step % (recipe.steps // REPORTS) == 0:
            reached = jaccards(predict(average.module, held_out), held_out).mean()
            print(f"step {step}: losses {loss.detach().cpu().numpy().round(3)}, held out {reached:.4f}", flush=True)
    trained: LesionNetwork = average.module.eval()
    return trained


def outline_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Add cross-entropy to each picture's soft Jaccard loss, so that small lesions count in full."""
    jaccard = soft_jaccard(logits.sigmoid(), targets)
    return functional.binary_cross_entropy_with_logits(logits, targets) + (1 - jaccard).mean()


def soft_jaccard(probability: Tensor, targets: Tensor) -> Tensor:
    """Return each picture's overlap, in a form that is greatest at `probability == targets` on a soft edge too."""
    both, apart = (probability + targets).sum((1, 2, 3)), (probability - targets).abs().sum((1, 2, 3))
    return (both - apart + 16) / (both + apart + 16)


@torch.no_grad()
def predict(model: LesionNetwork, cases: Sequence[Case]) -> Tensor:
    """Return each case's map of logits, from one pass."""
    squares = [cv2.resize(case.image, (model.side,) * 2, interpolation=cv2.INTER_AREA) for case in cases]
    pictures = _planes(torch.from_numpy(np.stack(squares)).to(DEVICE))
    with torch.autocast(DEVICE.type, torch.bfloat16):
        return torch.cat([model.eval()(batch).lesion for batch in pictures.split(50)])


def jaccards(logits: Tensor, cases: Sequence[Case]) -> Tensor:
    """Score each map against its case's mask."""
    truth = torch.from_numpy(np.stack([case.mask > 127 for case in cases])).to(logits.device)[:, None]
    found = functional.interpolate(logits, truth.shape[2:], mode="bilinear") > 0
    return (found & truth).sum((1, 2, 3)) / (found | truth).sum((1, 2, 3))


def _planes(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2).float()


def _share_of_peak_rate(progress: float) -> float:
    return max(min(progress / WARM_UP_SHARE, 1, (1 - progress) / (1 - STEADY_SHARE)), 0)


def _optimiser(model: LesionNetwork, recipe: Recipe) -> torch.optim.AdamW:
    groups = [
        {
            "params": [
                each
                for name, each in model.named_parameters()
                if (name.startswith("encoder"), each.ndim > 1) == (encoder, decays)
            ],
            "lr": recipe.encoder_rate if encoder else DECODER_RATE,
            "weight_decay": WEIGHT_DECAY if decays else 0.0,
        }
        for encoder in (True, False)
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, fused=True)
