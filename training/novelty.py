"""Fit the detector of pictures that are not skin: `python -m training.novelty ISIC_FOLDER FOLDER`.

Training on lesions makes the main network forget what a cat looks like, and it knows few other things to begin with.
A small network that keeps its ImageNet weights has not forgotten, and a Gaussian fitted to its features of skin needs
no examples of anything else.
"""

import argparse
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from cv2.typing import MatLike
from torch import Tensor, nn

from training.cases import Case, read_split
from training.export import write_onnx
from training.model import SIDE
from training.views import Subject, Views

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
RANDOM_VIEWS = 2000
FRAMED_SHARE = 0.15
SHRINKAGE = 0.02
"""This share of the features' mean variance is added to each one's."""


class Novelty(nn.Module):
    """Map RGB in 0..255 to the Mahalanobis distance from skin, scaled so that a typical photo of skin is near 1."""

    centre: Tensor
    whitening: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encoder = timm.create_model(BACKBONE, pretrained=True)

    def features(self, images: Tensor) -> Tensor:
        """Average the last feature map."""
        mean, spread = (255 * torch.tensor(self.encoder.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
        pooled: Tensor = self.encoder.forward_features((images - mean) / spread).mean((2, 3))
        return pooled

    def fit(self, features: Tensor) -> None:
        """Take the mean and covariance of skin's features."""
        variances, axes = torch.linalg.eigh(features.T.cov())
        self.register_buffer("centre", features.mean(0))
        self.register_buffer("whitening", axes / (variances + SHRINKAGE * variances.mean()).sqrt())

    def forward(self, images: Tensor) -> Tensor:
        return ((self.features(images) - self.centre) @ self.whitening).square().mean(1).sqrt()


def pictures_of_skin(cases: list[Case]) -> Iterator[MatLike]:
    """Yield each photo, and then random views. Some get a plain frame, as a screenshot or a figure has."""
    rng, views = np.random.default_rng(0), Views(cases, cases, SIDE)
    drawn = (views.draw(rng) for _ in range(RANDOM_VIEWS))
    for image in (
        *(case.image for case in cases),
        *(view.image for view in drawn if view.subject != Subject.NOT_SKIN),
    ):
        down, across = (rng.uniform(0, 0.3, 2) * (rng.random(2) < 0.7) * len(image)).astype(int).tolist()
        colour, framed = [int(rng.choice([0, 255, rng.integers(256)]))] * 3, image
        if rng.random() < FRAMED_SHARE:
            framed = cv2.copyMakeBorder(image, down, down, across, across, cv2.BORDER_CONSTANT, value=colour)
        yield cv2.resize(framed, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/")
    parser.add_argument("folder", type=Path, help="segmentation/methods/weights replaces the built-in detector")
    options = parser.parse_args()
    model = Novelty().eval()
    with torch.no_grad():
        batches = batched(pictures_of_skin(read_split(options.data / "train")), 32, strict=False)
        model.fit(
            torch.cat(
                [model.features(torch.from_numpy(np.stack(each)).permute(0, 3, 1, 2).float()) for each in batches]
            )
        )
    write_onnx(model, ["novelty"], options.folder / "novelty.onnx")


if __name__ == "__main__":
    main()
