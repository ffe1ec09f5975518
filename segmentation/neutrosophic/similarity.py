"""The neutrosophic similarity score of NSSLS, reconstructed from one paragraph."""

from typing import cast

import cv2
import numpy as np

from segmentation.arrays import Plane
from segmentation.preprocess.planes import gradient, rescale


def similarity(truth: Plane, indeterminacy: Plane) -> Plane:
    """Return the cosine between (T, I, 1 − T) and the ideal lesion, (1, 0, 0)."""
    return cast(Plane, truth / np.sqrt(truth**2 + indeterminacy**2 + (1 - truth) ** 2))


def criteria(image: Plane, radius: int) -> dict[str, Plane]:
    """Return T for each criterion: how dark a pixel is, how dark its window is, and how uneven its window is."""
    window = (2 * radius + 1,) * 2
    mean = cast(Plane, cv2.blur(image, window))
    spread = cast(Plane, cv2.blur(abs(image - mean), window))
    # Skin is smooth and lesions are not, so the ideal lesion is the least homogeneous.
    return {"Intensity": rescale(-image), "Local mean": rescale(-mean), "Homogeneity": rescale(spread)}


def similarity_scores(image: Plane, radius: int) -> dict[str, Plane]:
    """Score each pixel under each criterion. A criterion is indeterminate where it changes quickly."""
    return {name: similarity(truth, rescale(gradient(truth))) for name, truth in criteria(image, radius).items()}
