"""Measure a lesion from its photo and mask, as the site's table of measurements does."""

from segmentation.errors import InputError
from segmentation.io.masks import read_mask
from segmentation.io.pictures import PhotoSource, read_photo
from segmentation.lesions.measurements import measure_lesion
from segmentation.metrics.boundary import checked_spacing

SHAPE_TOLERANCE = 0.02
"""A mask may be of another size than its photo, but its ratio of sides may differ only by rounding."""


def measure(image: PhotoSource, mask: PhotoSource, *, spacing: float = 1) -> dict[str, float | None]:
    """Measure a lesion's size, shape and colour.

    Parameters
    ----------
    image : path, file, Pillow image or array
        The photo.
    mask : path, file, Pillow image or array
        The lesion. It may be a larger or smaller copy of the photo's shape.
    spacing : float, optional
        The side of one of the photo's pixels, such as 0.02 for 0.02 mm. By default, lengths are in its pixels.

    Returns
    -------
    dict
        ``area``, ``perimeter`` and ``longest_diameter`` in the unit of `spacing`; ``asymmetry_major`` and
        ``asymmetry_minor``, the share of the lesion that its mirror image about that axis leaves uncovered;
        ``border_irregularity``, perimeter² / (4π × area); and the mean and SD of each RGB and CIELAB channel, as in
        ``red_mean`` and ``lab_l_sd``. An empty mask has an area of 0, and None for the rest.

    Examples
    --------
    A disc 200 pixels across, at 0.02 mm a pixel:

    >>> rows, columns = np.indices((384, 512))
    >>> disc = np.hypot(rows - 192, columns - 256) < 100
    >>> found = segmentation.measure("photo.jpg", disc, spacing=0.02)
    >>> round(found["longest_diameter"], 1), round(found["area"], 1)
    (4.0, 12.6)
    """
    side, other_side = checked_spacing(spacing)
    if side != other_side:
        raise InputError("A lesion is measured on square pixels: give one spacing.")
    photo, lesion = read_photo(image), read_mask(mask)
    down, across = (full / own for full, own in zip(photo.full_shape, lesion.shape, strict=True))
    if abs(down / across - 1) > SHAPE_TOLERANCE:
        raise InputError(
            f"The mask is {lesion.shape[1]} × {lesion.shape[0]} pixels, which is not the shape of the photo, "
            f"{photo.full_shape[1]} × {photo.full_shape[0]}."
        )
    return measure_lesion(photo.pixels, lesion, scale=side * (down * across) ** 0.5)
