"""Fit the click tool's head: `python -m training.clicks ISIC_FOLDER`.

A simulated user corrects outlines of `train`. Each round learns from the states that the last round's head led to.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from segmentation.arrays import Mask
from segmentation.clicks.features import DEFAULTS, Mark, describe, scene_of
from segmentation.clicks.head import WEIGHTS, Head
from segmentation.clicks.refining import Click, Refiner
from segmentation.clicks.simulation import GOAL, deepest_click, error_depth, jaccard_by_click
from segmentation.methods import get_method
from segmentation.methods.network import NETWORK
from segmentation.metrics.overlap import jaccard
from segmentation.photo import Photo
from segmentation.segmenting import apply_method
from training.cases import Case, read_split

ROUNDS = ((0.0, 0.15, 1), (0.15, 0.4, 4), (0.4, 1.0, 6))
"""The share of the cases at which each round starts and stops, and its most clicks on a case."""

CELLS_A_CLICK = 160
CARELESS_SHARE = 0.2
"""People do not find the deepest point. This share of the clicks falls anywhere in an error, likelier where deep."""

WIDTH = 96
EPOCHS, BATCH = 6, 1024

type Examples = tuple[NDArray[np.float32], NDArray[np.bool_]]


def starts(photo: Photo, random: np.random.Generator) -> Iterator[Mask | None]:
    """Yield the network's outline and a worse one, for the network errs more on photos that it has not learned."""
    yield None
    if random.random() < 0.2:
        method = get_method(str(random.choice(["threshold", "otsu"])))
        yield apply_method(photo, method, method.defaults).mask
    else:
        changes = {"threshold": random.uniform(0.1, 0.9), "margin": random.uniform(-0.12, 0.08)}
        yield apply_method(photo, NETWORK, DEFAULTS.model_copy(update=changes)).mask


def examples(case: Case, head: Head, most: int, random: np.random.Generator) -> Iterator[Examples]:
    photo, reference = Photo.from_pixels(case.image), case.mask > 127
    for start in starts(photo, random):
        refiner = Refiner(photo, start, drawn=False, head=head)
        clicks: list[Click] = []
        while len(clicks) < most and jaccard(mask := refiner.after(clicks).to_mask(), reference) < GOAL + 0.02:
            click = deepest_click(mask, reference)
            if random.random() < CARELESS_SHARE:
                weights = error_depth(mask, reference).ravel().astype(float) ** 2
                y, x = divmod(int(random.choice(len(weights), p=weights / weights.sum())), mask.shape[1])
                click = Click(x, y, bool(reference[y, x]))
            clicks.append(click)
            state, sign = refiner.state, 1 if click.is_lesion else -1
            mark = Mark(click.x, click.y, sign, -sign * float(state.depth[click.y, click.x]))
            if not mask.any() or mark.gap <= 0:
                continue
            described = describe(photo.shared(scene_of), state.depth, state.earlier, (*state.marks, mark))
            lesion = cv2.resize(case.mask[described.window], described.band.shape[::-1]) > 127
            if len(described.features):
                chosen = random.integers(len(described.features), size=CELLS_A_CLICK)
                yield described.features[chosen], lesion[described.band][chosen] == click.is_lesion


def fit(found: Sequence[Examples]) -> Head:
    features, targets = (torch.from_numpy(np.concatenate(each)) for each in zip(*found, strict=True))
    layers = [nn.Linear(features.shape[1], WIDTH), nn.Linear(WIDTH, WIDTH // 2), nn.Linear(WIDTH // 2, 1)]
    model = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, EPOCHS * -(-len(targets) // BATCH))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(targets)).split(BATCH):
            loss = nn.functional.binary_cross_entropy_with_logits(model(features[batch])[:, 0], targets[batch].float())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers]


def clicks_needed(case: Case, head: Head) -> int:
    refiner = Refiner(Photo.from_pixels(case.image), head=head)
    start = refiner.after([]).to_mask()
    return len(jaccard_by_click(lambda clicks: refiner.after(clicks).to_mask(), start, case.mask > 127)) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isic", type=Path, help="the folder with train/ and validation/")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="default: the shipped head")
    options, random = parser.parse_args(), np.random.default_rng(0)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    cases, held_out = read_split(options.isic / "train"), read_split(options.isic / "validation")
    order = random.permutation(len(cases))
    head: Head = []
    found: list[Examples] = []
    for start, stop, most in ROUNDS:
        for index in order[round(start * len(cases)) : round(stop * len(cases))]:
            found += examples(cases[index], head, most, random)
        head = fit(found)
        needed = np.mean([clicks_needed(case, head) for case in held_out])
        print(f"Learned from {len(found)} clicks; validation takes {needed:.2f} to reach {GOAL}.", flush=True)
        np.savez(options.out, *head)


if __name__ == "__main__":
    main()
