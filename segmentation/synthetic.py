"""Draw pictures that look like dermoscopy, with their masks, for the demo and for tests. None shows real skin."""

import cv2
import numpy as np

from segmentation.arrays import Mask, Pixels, Plane, Shape

KINDS = ("plain", "hair", "dark corners", "faint")


def draw_lesion(seed: int, shape: Shape = (384, 512), kind: str = "plain") -> tuple[Pixels, Mask]:
    """Return a photo of one of `KINDS` and its mask. The same arguments give the same picture."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices(shape, dtype=np.float32)
    y, x = np.array([rows - shape[0] / 2, columns - shape[1] / 2]) / min(shape)

    depth = _depth(random, x, y)
    mottle, grain = _noise(random, shape, 7), _noise(random, shape, 90)
    edge = np.clip(0.5 + depth * 5 + 0.1 * _noise(random, shape, 30), 0, 1)
    network = np.exp(-3 * _noise(random, shape, 55) ** 2)
    pigment = edge * (0.62 + 0.55 * np.clip(depth, 0, 0.7) + 0.14 * mottle + 0.22 * network)
    pigment *= random.uniform(0.2, 0.3) if kind == "faint" else random.uniform(0.7, 1.25)

    skin = np.array([222, 178, 160]) + random.normal(0, 9) + random.normal(0, 5, 3)
    melanin = np.array([0.55, 0.9, 1.12]) + random.normal(0, 0.04, 3)  # It absorbs blue most.
    light = 1 - 0.16 * (x**2 + y**2) + 0.012 * grain + 0.012 * mottle
    colour = skin * np.exp(-pigment[..., None] * melanin) * light[..., None]
    if kind == "hair":
        colour += _hair(random, shape)[..., None] * (np.array([52, 38, 32]) - colour)
    if kind == "dark corners":
        colour *= np.clip((random.uniform(0.62, 0.72) - np.hypot(x, y)) * 18, 0.04, 1)[..., None]
    return np.clip(colour + random.normal(0, 1.5, colour.shape), 0, 255).astype(np.uint8), depth > 0


def _depth(random: np.random.Generator, x: Plane, y: Plane) -> Plane:
    """How far inside a lobed ellipse each pixel lies: 1 at its centre, 0 on its border."""
    x, y = x - random.uniform(-0.08, 0.08), y - random.uniform(-0.05, 0.05)
    angle = np.arctan2(y, x)
    lobes = sum(random.uniform(0.05, 0.3) / k * np.cos(k * angle + random.uniform(0, 7)) for k in (2, 3, 4, 5, 7))
    return np.asarray(1 - np.hypot(x, y) / (random.uniform(0.15, 0.32) * (1 + lobes)), dtype=np.float32)


def _noise(random: np.random.Generator, shape: Shape, cells: int) -> Plane:
    coarse = random.standard_normal((cells, cells * 4 // 3), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), dtype=np.float32)


def _hair(random: np.random.Generator, shape: Shape) -> Plane:
    strands = np.zeros(shape, np.uint8)
    along = np.linspace(0, 1, 40)[:, None]
    for _ in range(random.integers(10, 22)):
        start, bend, end = random.uniform(-0.1, 1.1, (3, 2)) * shape[::-1]
        curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        cv2.polylines(strands, [(curve * 16).astype(np.int32)], False, 200, max(1, max(shape) // 400), cv2.LINE_AA, 4)
    return np.asarray(strands.astype(np.float32) / 255, dtype=np.float32)
