"""Train the network: `python -m training.train ISIC_FOLDER CHECKPOINT`. Run again to resume."""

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

from training.augment import random_view
from training.cases import Case, read_split
from training.model import SIDE, LesionNetwork

# Cases from this one on are photographed and outlined more like later ISIC collections.
FIRST_RECENT_CASE = "ISIC_0012000"
# A side and a share of close-ups. Early views cost little more than half as much; late ones look more like photos.
EARLY_VIEWS, LATE_VIEWS = (96, 0.45), (SIDE, 0.2)
AVERAGED_EPOCHS = 3


@dataclass(frozen=True)
class Recipe:
    """The settings that decide the weights."""

    backbone: str = "edgenext_small.usi_in1k"
    epochs: int = 50
    early_epochs: int = 32
    steady_epochs: int = 20
    batch: int = 16
    encoder_rate: float = 4e-4
    decoder_rate: float = 2e-3
    weight_decay: float = 0.05
    recent_weight: float = 2.0
    seed: int = 0


def train(cases: Sequence[Case], held_out: Sequence[Case], recipe: Recipe, checkpoint: Path) -> None:
    """Train to the recipe's last epoch, saving after each; an earlier save is continued."""
    torch.set_flush_denormal(True)  # Arithmetic on vanishing gradients is slow on a CPU.
    torch.manual_seed(recipe.seed)
    model = LesionNetwork(recipe.backbone, pretrained=not checkpoint.exists())
    model.to(memory_format=torch.channels_last)
    steps = len(cases) // recipe.batch
    average = AveragedModel(
        model, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / (AVERAGED_EPOCHS * steps)), use_buffers=True
    )
    optimiser = _optimiser(model, recipe)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: rate_factor((step + 1) / steps, recipe))
    parts = {"model": model, "average": average, "optimiser": optimiser, "schedule": schedule}
    identity = {"recipe": asdict(recipe), "cases": [case.name for case in cases]}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        if any(saved[key] != value for key, value in identity.items()):
            raise ValueError(f"{checkpoint} was started with another recipe or other cases")
        for key, part in parts.items():
            part.load_state_dict(saved[key])
        done = saved["epoch"]

    odds = np.where([case.name >= FIRST_RECENT_CASE for case in cases], recipe.recent_weight, 1)
    for epoch in range(done + 1, recipe.epochs + 1):
        # Seeding each epoch makes a resumed run equal to an unbroken one.
        rng = np.random.default_rng([recipe.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        side, close_up_share = EARLY_VIEWS if epoch <= recipe.early_epochs else LATE_VIEWS
        started, total = time.monotonic(), 0.0
        for batch in rng.choice(len(cases), (steps, recipe.batch), p=odds / odds.sum()).tolist():
            images, masks = _tensors([random_view(cases[index], side, close_up_share, rng) for index in batch])
            loss = outline_loss(model(images), functional.avg_pool2d(masks, 2))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            average.update_parameters(model)
            total += loss.item()
        state = {key: part.state_dict() for key, part in parts.items()}
        torch.save(state | identity | {"epoch": epoch}, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        print(
            f"epoch {epoch}  loss {total / steps:.4f}  "
            f"one-pass validation Jaccard {_mean_jaccard(average, held_out):.4f}  "
            f"{time.monotonic() - started:.0f} s",
            flush=True,
        )


def rate_factor(epoch: float, recipe: Recipe) -> float:
    """Rise over the first epoch, hold until `steady_epochs`, then fall in a straight line to nothing."""
    return min(epoch, 1, (recipe.epochs - epoch) / (recipe.epochs - recipe.steady_epochs))


def outline_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Add cross-entropy to each picture's soft Jaccard loss, so small lesions count in full."""
    chance = logits.sigmoid()
    # This form of the overlap is least at chance == mask on the mask's soft edge too.
    both, apart = (chance + masks).sum((1, 2, 3)), (chance - masks).abs().sum((1, 2, 3))
    jaccard = (both - apart + 16) / (both + apart + 16)
    return functional.binary_cross_entropy_with_logits(logits, masks) + (1 - jaccard).mean()


def _optimiser(model: LesionNetwork, recipe: Recipe) -> torch.optim.AdamW:
    groups = [
        {
            "params": [parameter],
            "lr": recipe.encoder_rate if name.startswith("encoder") else recipe.decoder_rate,
            "weight_decay": recipe.weight_decay if parameter.ndim > 1 else 0.0,
        }
        for name, parameter in model.named_parameters()
    ]
    return torch.optim.AdamW(groups, fused=True)


def _tensors(views: Sequence[tuple[MatLike, MatLike]]) -> tuple[Tensor, Tensor]:
    images, masks = (torch.from_numpy(np.stack(planes)) for planes in zip(*views, strict=True))
    return images.permute(0, 3, 1, 2).float(), masks[:, None] / 255


@torch.no_grad()
def _mean_jaccard(model: nn.Module, cases: Sequence[Case]) -> float:
    model.eval()
    scores = []
    for start in range(0, len(cases), 10):
        images, masks = _tensors(
            [
                (cv2.resize(case.image, (SIDE, SIDE), interpolation=cv2.INTER_AREA), case.mask)
                for case in cases[start : start + 10]
            ]
        )
        found = functional.interpolate(model(images), masks.shape[2:], mode="bilinear") > 0
        truth = masks > 0.5
        scores.append((found & truth).sum((1, 2, 3)) / (found | truth).sum((1, 2, 3)))
    return float(torch.cat(scores).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and validation/")
    parser.add_argument("checkpoint", type=Path)
    for name, default in asdict(Recipe()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    options = vars(parser.parse_args())
    data, checkpoint = options.pop("data"), options.pop("checkpoint")
    train(read_split(data / "train"), read_split(data / "validation"), Recipe(**options), checkpoint)


if __name__ == "__main__":
    main()
