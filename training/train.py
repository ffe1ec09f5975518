"""Train the network: `python -m training.train ISIC_FOLDER ORIGINALS FOLDER`. Run it again to resume.

Large teachers learn from the references, each without one fold of the cases. The shipped network is then distilled
from them. It learns their mean opinion, which is steadier than any one reference, and it learns to rate an outline
from how well a teacher does on the cases that it never saw.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from training.cases import Case, read_originals, read_split
from training.fitting import DEVICE, Batch, Recipe, fit, outline_loss, soft_jaccard
from training.model import SIDE, LesionNetwork, resized
from training.views import CANVAS, Subject, Views

FOLDS = 4
TEACHERS = (
    Recipe("vit_small_patch14_dinov2.lvd142m", CANVAS, steps=1200, batch=64, encoder_rate=4e-5),
    Recipe("convnext_tiny.fb_in22k", CANVAS, steps=1200, batch=64, encoder_rate=2e-4),
)
STUDENT = Recipe("edgenext_small.usi_in1k", SIDE, steps=9000, batch=128, encoder_rate=6e-4)
REFERENCE_WEIGHT = 0.25
"""The share of the student's outline loss that the references have. The teachers have the rest."""


def teacher_losses(model: LesionNetwork, batch: Batch) -> Tensor:
    """Compare the maps, of unknown and of known style, with the references."""
    answer, masks = model(batch.images), functional.avg_pool2d(batch.masks, 2)
    return torch.stack([outline_loss(maps, masks) for maps in (answer.lesion, answer.in_style(batch.styles))]) / 2


def student_losses(teachers: Sequence[Sequence[LesionNetwork]], model: LesionNetwork, batch: Batch) -> Tensor:
    """Compare the answer with that of one fold's teachers. Over many steps, that is the mean of all folds."""
    fold, styles = int(torch.randint(FOLDS, ())), torch.rand_like(batch.styles) * 2 - 1
    with torch.no_grad():
        answers = [teacher(batch.images) for teacher in teachers[fold]]
        taught = _mean_probability([each.lesion for each in answers])
        taught_in_style = _mean_probability([each.in_style(styles) for each in answers])
    answer, masks = model(batch.small_images), functional.adaptive_avg_pool2d(batch.masks, SIDE // 2)
    from_teachers = _distillation_loss(answer.lesion, taught) + _distillation_loss(
        answer.in_style(styles), taught_in_style
    )
    from_references = outline_loss(answer.lesion, masks) + outline_loss(answer.in_style(batch.styles), masks)
    unseen = (batch.subjects == Subject.LESION) & (batch.cases % FOLDS == fold)
    reached = soft_jaccard((taught > 0.5).float(), masks)
    return torch.stack(
        [
            (1 - REFERENCE_WEIGHT) * from_teachers / 2,
            REFERENCE_WEIGHT * from_references / 2,
            0.1 * functional.cross_entropy(answer.subject, batch.subjects, label_smoothing=0.01),
            0.2 * functional.binary_cross_entropy_with_logits(answer.jaccard[:, 0], reached, unseen * float(FOLDS)),
        ]
    )


def _mean_probability(logits: Sequence[Tensor]) -> Tensor:
    return resized(torch.stack(list(logits)).sigmoid().mean(0), SIDE // 2)


def _distillation_loss(logits: Tensor, taught: Tensor) -> Tensor:
    """Weigh each picture's cross-entropy by the smallness of its lesion, as Jaccard does."""
    entropy = functional.binary_cross_entropy_with_logits(logits, taught, reduction="none").mean((1, 2, 3))
    return (entropy * (1 + 0.7 / (taught.mean((1, 2, 3)) + 0.02))).mean()


def teacher_for(recipe: Recipe, fold: int, views: Views, folder: Path) -> LesionNetwork:
    """Train a teacher without the cases of this fold, or load it if that was done before."""
    path = folder / f"{recipe.backbone}-{fold}.pt"
    if not path.exists():
        print(f"Training {path.name}", flush=True)
        kept = [case for index, case in enumerate(views.cases) if index % FOLDS != fold]
        others = Views(kept, views.originals, SIDE)
        _save(fit(replace(recipe, seed=fold), others, views.cases[fold::FOLDS], teacher_losses), path)
    return load(recipe, path).to(DEVICE, memory_format=torch.channels_last)


def train(views: Views, validation: Sequence[Case], folder: Path) -> None:
    """Write each teacher to `folder`, and then `student.pt`."""
    folder.mkdir(parents=True, exist_ok=True)
    teachers = [[teacher_for(recipe, fold, views, folder) for recipe in TEACHERS] for fold in range(FOLDS)]
    _save(fit(STUDENT, views, validation, partial(student_losses, teachers)), folder / "student.pt")


def load(recipe: Recipe, path: Path) -> LesionNetwork:
    """Read a network that was trained by this recipe."""
    model = LesionNetwork(recipe.backbone, recipe.side, pretrained=False)
    model.load_state_dict(torch.load(path, map_location="cpu"))
    return model.eval()


def _save(model: LesionNetwork, path: Path) -> None:
    torch.save({name: weights.half() for name, weights in model.state_dict().items()}, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and validation/")
    parser.add_argument("originals", type=Path, help="training cases at full size; every third is kept for testing")
    parser.add_argument("folder", type=Path, help="where the trained networks go")
    options = parser.parse_args()
    originals, _ = read_originals(options.originals)
    views = Views(read_split(options.data / "train"), originals, SIDE)
    train(views, read_split(options.data / "validation"), options.folder)


if __name__ == "__main__":
    main()
