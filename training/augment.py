"""Random changes to a case: the framings, cameras and clutter that users' photos bring."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.random import Generator

from training.cases import Case

MAX_ZOOM = 4.0
# How strongly melanin absorbs red, green and blue, relative to blue.
MELANIN = np.array([0.6, 0.85, 1.0])


def reframe(case: Case, side: int, close_up_share: float, rng: Generator) -> tuple[MatLike, MatLike]:
    """Turn, mirror, stretch and zoom: roughly the whole photo, or a close-up of the lesion."""
    size = np.array(case.mask.shape[::-1], float)
    left, top, width, height = cv2.boundingRect(case.mask)
    middle = np.array([left + width / 2, top + height / 2])
    if rng.random() < close_up_share:
        extent = max(width / size[0], height / size[1])
        span = np.clip(extent * log_uniform(1.0, 3.2, rng), 1 / MAX_ZOOM, 1.1)
        centre = middle + rng.normal(0, 0.06, 2) * span * size
    else:
        span = log_uniform(0.75, 1.25, rng)
        centre = size / 2 + np.clip(rng.normal(0, 0.09, 2), -0.25, 0.25) * size
    angle = rng.integers(4) * np.pi / 2 + (rng.uniform(-0.8, 0.8) if rng.random() < 0.6 else 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = log_uniform(0.82, 1.22, rng)
    linear = np.diag(size * span / side) @ turn @ np.diag([stretch * rng.choice([-1, 1]), 1 / stretch])
    to_source = np.column_stack([linear, centre - 0.5 - linear @ np.full(2, (side - 1) / 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image, mask = (
        cv2.warpAffine(plane, to_source, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        for plane in (case.image, case.mask)
    )
    return image, mask


def add_lesion(image: MatLike, mask: MatLike, donor: Case, rng: Generator) -> tuple[MatLike, MatLike]:
    """Stain free skin with another case's lesion. Where there is no room, nothing changes."""
    left, top, width, height = cv2.boundingRect(donor.mask)
    pad = max(width, height) // 4 + 2
    if min(left, top) < pad or left + width + pad > donor.mask.shape[1] or top + height + pad > donor.mask.shape[0]:
        return image, mask
    around = np.s_[top - pad : top + height + pad, left - pad : left + width + pad]
    side = int(len(image) * rng.uniform(0.18, 0.5))
    patch, shape = (
        cv2.resize(plane[around], (side, side), interpolation=cv2.INTER_AREA) for plane in (donor.image, donor.mask)
    )
    feather = np.clip(cv2.GaussianBlur(shape, (0, 0), side / 16) / 255 * 4, 0, 1)[..., None]
    skin = np.median(patch[shape == 0], axis=0).clip(min=1)
    darkening = patch / skin - 1
    transmitted = 1 + darkening * feather
    for row, column in rng.integers(len(image) - side, size=(10, 2)):
        place = np.s_[row : row + side, column : column + side]
        if not mask[place].any() and image[place].mean() > 70:
            image, mask = image.copy(), mask.copy()
            image[place], mask[place] = np.clip(image[place] * transmitted, 0, 255), shape
            break
    return image, mask


def darken_skin(image: MatLike, rng: Generator) -> MatLike:
    """Put a layer of melanin over everything, and make up for part of the lost light as a camera would."""
    depth = rng.uniform(0.2, 1.3)
    gains = np.exp(depth * (rng.uniform(0, 0.4) - MELANIN))
    return cv2.transform(image, np.diag(gains))


def recolour(image: MatLike, rng: Generator) -> MatLike:
    """Change exposure, white balance, contrast and saturation."""
    levels = np.linspace(0, 1, 256)[:, None] ** (log_uniform(0.75, 1.35, rng) * rng.normal(1, 0.04, 3))
    levels = (levels - 0.6) * log_uniform(0.7, 1.35, rng) + 0.6
    levels *= log_uniform(0.75, 1.2, rng) * rng.normal(1, 0.06, 3)
    table = np.clip(levels * 255 + 0.5, 0, 255).astype(np.uint8)
    saturation = 0.0 if rng.random() < 0.02 else log_uniform(0.6, 1.5, rng)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    return cv2.transform(cv2.LUT(image, table[None]), mix)


def retexture(image: MatLike, rng: Generator) -> MatLike:
    """Blur, sharpen or add grain, so that nothing depends on one camera or one JPEG encoder."""
    choice = rng.random()
    if choice < 0.4:
        sharpening = rng.uniform(-1, 1.2)
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.1))
        image = cv2.addWeighted(image, 1 + sharpening, blurred, -sharpening, 0)
    if 0.3 < choice < 0.55:
        grain = rng.standard_normal((*image.shape[:2], rng.choice([1, 3])), np.float32)
        image = np.clip(image + grain * rng.uniform(0.5, 4) + 0.5, 0, 255).astype(np.uint8)
    return image


def darken_corners(image: MatLike, mask: MatLike, rng: Generator) -> tuple[MatLike, MatLike]:
    """Look through a dermatoscope's round field; what it hides is no longer lesion."""
    axis = np.linspace(-1, 1, len(image), dtype=np.float32)
    across, down = ((axis + rng.normal(0, 0.04)) * rng.uniform(0.8, 1.15) for _ in range(2))
    distance = np.hypot(across[None], down[:, None])
    light = np.clip((rng.uniform(0.9, 1.35) - distance) / log_uniform(0.02, 0.3, rng) + 0.5, 0, 1)
    surround = rng.uniform(0, 30) if rng.random() < 0.9 else 255
    lit = (image - np.float32(surround)) * light[..., None] + surround
    return lit.astype(np.uint8), mask * (light > 0.25)


def draw_hair(image: MatLike, rng: Generator) -> MatLike:
    """Draw curved dark strands across the picture."""
    along = np.linspace(0, 1, 20)[:, None]
    colour = (np.array([1.0, 0.75, 0.6]) * rng.uniform(10, 120)).tolist()
    for _ in range(rng.integers(2, 25)):
        start, bend, end = rng.uniform(-0.2, 1.2, (3, 2)) * len(image)
        curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        cv2.polylines(image, [(curve * 16).astype(np.int32)], False, colour, 1, cv2.LINE_AA, 4)
    return image


def draw_ruler(image: MatLike, rng: Generator) -> MatLike:
    """Draw a row of dark ticks, every fifth one longer."""
    start, angle = rng.uniform(0.05, 0.95, 2) * len(image), rng.uniform(0, 2 * np.pi)
    along = np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(3, 14)
    across = np.array([-np.sin(angle), np.cos(angle)]) * rng.uniform(3, 10)
    thickness = int(rng.integers(1, 3))
    for tick in range(-10, 11):
        foot = start + tick * along
        line = np.array([foot, foot + across * (1 if tick % 5 else 1.8)], np.int32)
        cv2.polylines(image, [line], False, (20, 20, 20), thickness, cv2.LINE_AA)
    return image


def draw_bubbles(image: MatLike, rng: Generator) -> MatLike:
    """Draw air bubbles in gel: a bright ring inside a dark one."""
    for _ in range(rng.integers(2, 18)):
        centre = rng.integers(len(image), size=2).tolist()
        radius = int(log_uniform(1.5, 16, rng))
        cv2.circle(image, centre, radius + 1, (120, 105, 100), 1, cv2.LINE_AA)
        cv2.circle(image, centre, radius, (245, 245, 245), 1, cv2.LINE_AA)
    return image


def draw_ink(image: MatLike, mask: MatLike, rng: Generator) -> MatLike:
    """Stain the skin beside the lesion with strokes of a violet, blue or black marker."""
    strokes = np.zeros(mask.shape, np.uint8)
    for _ in range(rng.integers(1, 5)):
        path = rng.uniform(0, len(image), 2) + rng.normal(0, 12, (3, 2)).cumsum(axis=0)
        cv2.polylines(strokes, [path.astype(np.int32)], False, (255,), int(rng.integers(4, 16)))
    stain = cv2.GaussianBlur(cv2.subtract(strokes, mask), (0, 0), 2) * (rng.uniform(0.5, 1) / 255)
    absorbed = np.array([(0.55, 0.7, 0.2), (0.8, 0.6, 0.15), (0.75, 0.72, 0.62)])[rng.integers(3)]
    return (image * (1 - stain[..., None] * absorbed)).astype(np.uint8)


def log_uniform(low: float, high: float, rng: Generator) -> float:
    """Draw a factor, with halving as likely as doubling."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
