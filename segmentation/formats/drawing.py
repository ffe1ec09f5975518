"""One photo's shapes, whichever tool drew them. They become pixels once the photo's size is known."""

from io import BytesIO

import msgspec
import numpy as np

from segmentation.arrays import Mask, Shape, resize_mask
from segmentation.errors import InputError
from segmentation.formats.parsing import explained
from segmentation.formats.polygons import Patch, fill
from segmentation.formats.rle import checked_coco, paint_columns, paint_runs, unpack_brush, unpack_coco
from segmentation.io.decoding import open_picture, turned_shape
from segmentation.io.limits import Limits
from segmentation.io.masks import DRAWING_SIGNATURE, align_mask, same_aspect
from segmentation.io.questions import DEFAULT_THRESHOLD, Question, Reading

LESION = "lesion"
NO_LESION = "no lesion"
"""Marks a photo that was looked at and has none, in formats where a photo without shapes may just be unfinished."""
BACKGROUNDS = ("background", "_background_", "__background__")
MOST_CLASSES = 32
LONGEST_CLASS_NAME = 100
ELLIPSE_CORNERS = 720


class _Region(msgspec.Struct, tag=True, kw_only=True):
    label: str
    score: float | None = None


class Polygon(_Region):
    points: list[float]
    """x, y, x, y…"""

    def paint(self, canvas: Shape, scale: tuple[float, float]) -> Patch:
        if len(self.points) % 2:
            raise InputError("A polygon has an odd number of coordinates.")
        if len(self.points) < 6:  # A slip of the mouse, which encloses nothing.
            return 0, 0, np.zeros((0, 0), bool)
        return fill(np.fromiter(self.points, float, len(self.points)).reshape(-1, 2) * scale, canvas)


class Ellipse(_Region):
    centre: tuple[float, float]
    radii: tuple[float, float]
    degrees: float = 0
    """Clockwise, as seen."""

    def paint(self, canvas: Shape, scale: tuple[float, float]) -> Patch:
        angles = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)
        upright = self.radii[0] * np.cos(angles) + 1j * self.radii[1] * np.sin(angles)
        turned = upright * np.exp(1j * np.radians(self.degrees))
        return fill((np.column_stack([turned.real, turned.imag]) + self.centre) * scale, canvas)


class ColumnRuns(_Region):
    """COCO's, over the whole canvas."""

    counts: list[int] | str

    def paint(self, canvas: Shape, scale: tuple[float, float]) -> Patch:
        runs = unpack_coco(checked_coco(self.counts)) if isinstance(self.counts, str) else self.counts
        return 0, *paint_columns(runs, canvas)


class RowRuns(_Region):
    """CVAT's, within a box."""

    counts: list[int]
    top: int
    left: int
    shape: tuple[int, int]

    def paint(self, canvas: Shape, scale: tuple[float, float]) -> Patch:
        blank, rows = paint_runs(self.counts, _checked(self.shape))
        return self.top + blank, self.left, rows


class Brush(_Region):
    """Label Studio's, over the whole canvas."""

    content: bytes

    def paint(self, canvas: Shape, scale: tuple[float, float]) -> Patch:
        return 0, 0, unpack_brush(self.content, canvas)


class Bitmap(_Region):
    png: bytes
    top: int = 0
    left: int = 0

    def paint(self, canvas: Shape, scale: tuple[float, float]) -> Patch:
        with open_picture(BytesIO(self.png)) as image:
            levels = np.asarray(image.convert("L"))
        return self.top, self.left, levels > levels.max() // 2


type Region = Polygon | Ellipse | ColumnRuns | RowRuns | Brush | Bitmap


class Drawing(msgspec.Struct):
    regions: list[Region]
    """From back to front."""
    canvas: tuple[int, int] | None = None
    """The rows and columns of the picture that they were drawn on; by default the photo's."""
    fractions: bool = False
    """Coordinates run from 0 to 1."""
    upright: bool = True
    """The tool is known to apply a photo's EXIF rotation before it is drawn on."""

    def encode(self) -> bytes:
        return DRAWING_SIGNATURE + msgspec.msgpack.encode(self)


_DECODER = msgspec.msgpack.Decoder(Drawing)


def rasterise(content: bytes, photo: Shape | None, orientation: int, reading: Reading) -> dict[str, Mask]:
    """Return a mask for each class of an encoded drawing, lined up with a photo of upright shape `photo`."""
    with explained():
        drawing = _DECODER.decode(memoryview(content)[len(DRAWING_SIGNATURE) :])
        drawn_on = reading.drawn_on or ("upright" if drawing.upright else "")
        stored = photo and turned_shape(photo, orientation)
        if not (canvas := drawing.canvas or (stored if drawn_on == "stored" else photo)):
            raise InputError("These annotations do not hold their photo's size, so bring the photo with them.")
        shape = _checked(canvas)
        if all(isinstance(region, Polygon | Ellipse) for region in drawing.regions):  # They lose nothing by scaling.
            shape = next((each for each in (photo, stored) if each and same_aspect(each, canvas)), canvas)
        unit = (1, 1) if drawing.fractions else canvas
        threshold = DEFAULT_THRESHOLD if reading.threshold is None else reading.threshold
        regions = [region for region in drawing.regions if region.score is None or region.score >= threshold]
        masks = _paint(regions, shape, (shape[1] / unit[1], shape[0] / unit[0]))
    if not photo:
        return masks
    if same_aspect(shape, photo) or same_aspect(shape[::-1], photo):
        return {label: align_mask(mask, photo, orientation, drawn_on) for label, mask in masks.items()}
    if not reading.saved_as:
        raise Question(
            "saved_as",
            f"The shapes were drawn at {shape[1]} × {shape[0]}, and the photo is {photo[1]} × {photo[0]}. "
            "Was it stretched to that size, so that they fit as they are, or padded?",
            ("is", "letterboxed", "letterboxed-top-left"),
        )
    if reading.saved_as.startswith("letterboxed"):
        return masks  # The caller cuts the padding off, as it does for any mask.
    return {label: resize_mask(mask, photo) for label, mask in masks.items()}


def _paint(regions: list[Region], shape: Shape, scale: tuple[float, float]) -> dict[str, Mask]:
    labels = dict.fromkeys(region.label for region in regions if region.label.casefold() not in BACKGROUNDS)
    if len(labels) > MOST_CLASSES:
        raise InputError(f"The photo's shapes are of {len(labels):,} classes, over the limit of {MOST_CLASSES}.")
    masks = {label: np.zeros(shape, bool) for label in labels or [""]}
    for region in regions:
        top, left, pixels = region.paint(shape, scale)
        pixels, top, left = pixels[max(0, -top) :, max(0, -left) :], max(0, top), max(0, left)
        pixels = pixels[: max(0, shape[0] - top), : max(0, shape[1] - left)]
        box = np.s_[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        if region.label in labels:
            masks[region.label][box] |= pixels
        else:  # Background drawn on top is how a polygon tool makes a hole.
            for mask in masks.values():
                mask[box] &= ~pixels
    return masks


def _checked(shape: Shape) -> Shape:
    if min(shape) < 1:
        raise InputError(f"The annotations give a size of {shape[1]} × {shape[0]}.")
    Limits.current().check_pixels(shape[1], shape[0])
    return shape
